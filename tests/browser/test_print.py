"""Figures laid out as `plots.save` lays them out have no label that is cut off, too small or on top of another."""

from importlib import resources

import plotly.io
import pytest

import pimviz
from pimviz import plots
from pimviz.plots.saving import for_print

COLUMN, PAGE = 375, 787  # pixels
PAPER_FIGURES = (
    "latency_and_energy energy_by_component energy_by_layer time_by_cause crossbar_utilisation power_over_time"
)
FAULTS = """async (text) => {
  const graph = document.getElementById("graph");
  await Plotly.newPlot(graph, JSON.parse(text));
  const frame = graph.querySelector("svg").getBoundingClientRect();
  const labels = [...graph.querySelectorAll("text")]
    .map((label) => ({ words: label.textContent.trim(), box: label.getBoundingClientRect(), label }))
    .filter(({ words, box }) => words && box.width > 0.5);
  const across = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left);
  const down = (a, b) => Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  return labels.flatMap(({ words, box, label }, at) => {
    const { a, b } = label.getScreenCTM();
    const cut = across(box, frame) < box.width - 1 || down(box, frame) < box.height - 2;
    const small = parseFloat(getComputedStyle(label).fontSize) * Math.hypot(a, b) < 10.95;
    const under = labels.slice(at + 1).find((other) => across(box, other.box) > 1 && down(box, other.box) > 3);
    const faults = [cut && "cut", small && "small", under && `under ${under.words}`];
    return faults.filter(Boolean).map((fault) => `${words} is ${fault}`);
  });
}"""


@pytest.fixture(scope="module")
def faults(browser):
    page = browser.new_page()
    page.set_content('<div id="graph"></div>')
    page.add_script_tag(path=str(resources.files("plotly") / "package_data" / "plotly.min.js"))
    yield lambda figure, width: page.evaluate(FAULTS, plotly.io.to_json(for_print(figure, width, True), validate=False))
    page.close()


def test_the_check_finds_faults(faults):
    figure = plots.instruction_mix(pimviz.example("pipeline"))
    for words, x in (("one", 0.5), ("two", 0.5), ("three", 1.4)):
        figure.add_annotation(text=words, x=x, y=0.02, xref="paper", yref="paper", showarrow=False, xanchor="left")
    assert {"one is under two", "three is cut"} <= set(faults(figure, COLUMN))


def test_the_figures_for_papers_fit_a_column(faults):
    network = pimviz.load(pimviz.example("network"))
    chips = {
        f"{count} ADCs, with a rather long name": network.chip.replace({"core_config.matrix_config.adc_count": count})
        for count in (4, 16, 64)
    }
    runs = {name: pimviz.simulate(network.program, chip) for name, chip in chips.items()}
    found = {
        name: [faults(getattr(plots, name)(given), COLUMN) for given in (runs, network)]
        for name in PAPER_FIGURES.split()
    }
    assert found == {name: [[], []] for name in found}


@pytest.mark.parametrize("example", ["network_fault", "strided_fault", "generator"])
def test_each_screens_figure_fits_a_column_and_a_page(faults, example):
    explorer, found = pimviz.explore(pimviz.example(example)), {}
    for tab in explorer._answer_outline()["tabs"]:
        explorer.select(tab=tab["name"])
        if (figure := explorer.figure) is not None:
            found |= {(tab["name"], width): faults(figure, width) for width in (COLUMN, PAGE)}
    assert found and {place: listed for place, listed in found.items() if listed} == {}
