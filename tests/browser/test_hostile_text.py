import csv
import io
from xml.etree import ElementTree

import pytest

from tests import hostile
from tests.browser.harness import run_python

# Has plotly show the label of the first marks of each trace, and gives the text of those labels.
HOVER = """(root) => {
  const labels = [];
  for (const graph of root.querySelectorAll(".js-plotly-plot")) {
    graph.data.forEach(({ hovertext, hovertemplate, xaxis = "x", yaxis = "y", x, type }, curveNumber) => {
      for (let at = 0; (hovertext || hovertemplate) && type !== "heatmap" && at < Math.min(3, x?.length); at++) {
        Plotly.Fx.unhover(graph);
        Plotly.Fx.hover(graph, [{ curveNumber, pointNumber: at }], xaxis + yaxis);
        labels.push(graph.querySelector(".hoverlayer").textContent);
      }
    });
  }
  return labels.join();
}"""


def walk(screen):
    """Open, hover over and save every tab. Gives the text that was shown, that of hover labels, and the CSV's cells."""
    shown, labels, cells = "", "", []
    for tab in screen.tabs:
        labels += screen.tab(tab).root.evaluate(HOVER)
        shown += screen.root.text_content()
        assert screen.root.locator("img, script").count() == 0, tab
        offers = screen.footer.get_by_role("button").all_inner_texts()
        if "CSV" in offers:
            cells += [cell for row in csv.reader(io.StringIO(screen.download("CSV").decode())) for cell in row]
        if "SVG" in offers:
            tags = {element.tag.rpartition("}")[2] for element in ElementTree.fromstring(screen.download("SVG")).iter()}
            assert not tags & {"img", "script"}, tab
    assert [cell for cell in cells if cell.startswith(("=", "+", "@"))] == []
    return shown, labels, cells


@pytest.mark.parametrize("make", hostile.MAKERS)
def test_text_stays_text_in_a_report(report, tmp_path, make):
    screen = report(make(tmp_path))
    shown, labels, cells = walk(screen)
    assert hostile.FILE_NAME in screen.page.title()
    assert hostile.FILE_NAME in shown and hostile.MARKUP in shown + labels
    assert any(hostile.MARKUP in cell for cell in cells)
    if make in (hostile.trace_file, hostile.graph_file):
        assert "<img src=x" in shown + labels
        assert f"'{hostile.TEXT}" in cells


def test_text_stays_text_in_a_notebook(lab, tmp_path):
    paths = [str(make(tmp_path)) for make in hostile.MAKERS]
    screen = lab(
        f"import pimviz\nfolder, trace, graph, generator = {paths!r}\nexplorer = pimviz.explore(folder)\nexplorer",
        "workspace = pimviz.load(folder)\ndump, run = workspace.dumps['pim1_buff'], pimviz.read_trace(trace)\n"
        "display(workspace, dump, dump.ops, run, pimviz.diff(*workspace.dumps.values()), pimviz.diff(run, run))\n"
        "display(pimviz.read_graph(graph), pimviz.schedule(graph, 2, 'heft'), pimviz.read_generator(generator))",
    )
    assert hostile.TEXT in walk(screen)[0]
    run_python(screen.page, f"explorer.selection = {{'value': {hostile.MARKUP!r}}}")
    screen.root.get_by_role("status").filter(has_text="</script>").wait_for()
    assert screen.page.locator(".jp-OutputArea img").count() == 0
