import re
import struct
import sys

import numpy as np
import plotly.graph_objects as go
import pytest

import pimviz
from pimviz import PimvizError, plots
from pimviz.plots.saving import for_print

ADCS = "core_config.matrix_config.adc_count"


def on(workspace, **changes):
    return pimviz.simulate(workspace.program, workspace.chip.replace(changes))


@pytest.fixture(scope="module")
def runs():
    network = pimviz.load(pimviz.example("network"))
    return {"base": network, "few": on(network, **{ADCS: 4}), "many": on(network, **{ADCS: 64})}


@pytest.fixture(scope="module")
def traces(runs):
    return [runs["base"].trace, runs["few"], runs["many"]]


def test_totals_follow_their_formulas(runs):
    trace = runs["base"].trace
    seconds, joules = trace.latency_ns * 1e-9, trace.energy_pj * 1e-12
    operations = pimviz.layers(runs["base"])["operations"].sum()
    found = pimviz.totals(runs).query("run == 'base'").set_index("quantity")["value"]
    assert found.to_dict() == pytest.approx(
        {
            "latency": trace.latency_ns,
            "energy": trace.energy_pj,
            "power": joules / seconds * 1e3,
            "inferences_per_s": 1 / seconds,
            "operations": operations,
            "tops": operations / seconds / 1e12,
            "tops_per_w": operations / seconds / 1e12 / (joules / seconds),
            "energy_delay_product": joules * seconds,
        },
        rel=1e-9,
        abs=0,
    )


def test_totals_are_for_one_inference_and_leave_out_what_no_model_gives():
    pipeline = pimviz.load(pimviz.example("pipeline"))
    rounds = on(pipeline, **{"sim_config.sim_mode": 0, "sim_config.sim_time": 4e-6 * pipeline.trace.latency_ns})
    found = pimviz.totals(rounds).set_index("quantity")["value"]
    assert rounds.outputs > 1 and found["energy"] == pytest.approx(rounds.energy_pj / rounds.outputs)
    assert found[["operations", "tops", "tops_per_w"]].isna().all()
    power = pimviz.power(rounds)
    assert (power["mw"] * (power["end_ns"] - power["start_ns"])).sum() == pytest.approx(rounds.energy_pj)


def test_a_run_that_hangs_has_no_totals():
    with pytest.raises(PimvizError, match=r"has only dumps, and no run: simulate\(lower"):
        pimviz.totals(pimviz.example("tiled_conv"))
    with pytest.raises(PimvizError, match="the run 'mine' never finishes"):
        plots.latency_and_energy({"mine": pimviz.example("hang")})


@pytest.mark.parametrize("bins", [1, 7, 1000])
def test_power_is_each_instructions_energy_spread_over_its_work(bins):
    trace = pimviz.load(pimviz.example("pipeline")).trace
    power = pimviz.power(trace, bins).assign(pj=lambda rows: rows.mw * (rows.end_ns - rows.start_ns))
    assert power["pj"].sum() == pytest.approx(trace.energy_pj)
    reads, matrix = trace.events.query("unit == 'matrix'"), power.query("unit == 'matrix'")
    start, end = (reads[name].to_numpy()[:, None] for name in ("start_ns", "end_ns"))
    overlap = (np.minimum(end, matrix["end_ns"].to_numpy()) - np.maximum(start, matrix["start_ns"].to_numpy())).clip(0)
    np.testing.assert_allclose(matrix["pj"], reads["energy_pj"] @ (overlap / (end - start)), atol=1e-6)


def test_latency_and_energy_are_relative_with_a_geometric_mean(runs, traces):
    latency, energy = (bars.x for bars in plots.latency_and_energy(runs, baseline="few").data)
    for drawn, total in ((latency, "latency_ns"), (energy, "energy_pj")):
        base, few, many = (getattr(trace, total) for trace in traces)
        assert list(drawn) == pytest.approx([base / few, 1, many / few, (base / few * many / few) ** 0.5])
    swapped = {"base": runs["few"], "few": runs["base"]}
    figure = plots.latency_and_energy({"one": {name: runs[name] for name in swapped}, "two": swapped})
    ratio = traces[1].latency_ns / traces[0].latency_ns
    assert list(figure.data[1].x) == pytest.approx([ratio, 1 / ratio, 1])
    with pytest.raises(PimvizError, match="there is no run 'absent'; there are base, few, many"):
        plots.latency_and_energy(runs, "absent")


def test_the_parts_add_up_to_each_run(runs, traces):
    def stacked(figure):
        return list(np.sum([bars.x for bars in figure.data], axis=0))

    assert stacked(plots.energy_by_component(runs)) == pytest.approx([trace.energy_pj / 1e6 for trace in traces])
    assert stacked(plots.time_by_cause(runs)) == pytest.approx([trace.latency_ns / 1e6 for trace in traces])
    dynamic = pimviz.energy(traces[1]).query("kind == 'dynamic'")["pj"].sum()
    assert sum(plots.energy_by_layer(runs).data[1].x) == pytest.approx(dynamic / 1e6)
    areas = [np.diff(area.x) @ area.y[:-1] for area in plots.power_over_time(runs).data if area.yaxis == "y2"]
    assert sum(areas) == pytest.approx(traces[1].energy_pj / 1e6)  # mW × ms
    first = pimviz.layers(runs["base"]).iloc[0]
    assert plots.crossbar_utilisation(runs).data[0].x[0] == pytest.approx(100 * first.cells / first.crossbars / 128**2)


def test_a_saved_figure_has_its_true_width(runs, tmp_path):
    figure = plots.latency_and_energy(runs)
    box = re.search(rb"/MediaBox \[0 0 ([\d.]+)", pdf := plots.save(figure, tmp_path / "a.pdf").read_bytes())
    assert float(box[1]) == pytest.approx(85 / 25.4 * 72, abs=0.5) and b"/Subtype /Image" not in pdf
    svg = plots.save(figure, tmp_path / "a.svg", "page").read_text(encoding="utf-8")
    points_a_pixel = 178 / 25.4 * 72 / float(re.search(r'viewBox="0 0 (\d+)', svg)[1])
    assert (
        'width="178mm"' in svg and 7 <= min(map(float, re.findall(r"font-size: (\d+)px", svg))) * points_a_pixel < 7.2
    )
    png = plots.save(figure, tmp_path / "a.png", 50).read_bytes()
    per_metre = struct.unpack_from(">I", png, png.index(b"pHYs") + 4)[0]
    assert struct.unpack_from(">I", png, 16)[0] / per_metre == pytest.approx(0.05, rel=0.005)


@pytest.mark.parametrize("tab", ["layers", "crossbars", "memory", "timeline"])
def test_a_printed_legend_can_be_read_in_grey(runs, tab):
    def keys(traces):
        listed = [each for each in traces if "name" in each and each.get("showlegend", 1) and each.get("visible", 1)]
        fills = {each["name"]: each.get("fillcolor") or each.get("marker", {}).get("color") for each in listed}
        return {name: list(bytes.fromhex(fill[1:])) for name, fill in fills.items() if fill and fill[0] == "#"}

    def least_step(traces):
        return np.diff(np.sort(np.dot(list(keys(traces).values()), [0.299, 0.587, 0.114]))).min()

    figure = pimviz.explore(runs["base"], selection={"tab": tab}).figure
    printed = for_print(figure, 375, False)["data"]
    assert least_step(figure.to_plotly_json()["data"]) < 20 < least_step(printed)
    if tab == "layers":
        assert len({each["marker"]["pattern"]["shape"] for each in printed if "name" in each}) == len(keys(printed))
    if tab in ("memory", "timeline"):  # The binned marks are in the legend's colours still.
        shades = [shade for _, shade in printed[0]["colorscale"]]
        assert "rgba({},{},{},1)".format(*keys(printed)["crossbar"]) in shades


def test_a_printed_axis_keeps_the_labels_that_fit():
    ticks = {"tickvals": np.arange(39), "ticktext": [f"layer {at}" for at in range(39)]}
    figure = go.Figure(layout={"xaxis": ticks})
    column, page = (for_print(figure, pixels, False)["layout"]["xaxis"] for pixels in (375, 787))
    assert list(column["ticktext"]) == [f"layer {at}" for at in column["tickvals"]] == ticks["ticktext"][::2]
    assert len(page["ticktext"]) == 39


def test_what_cannot_be_saved_says_why(runs, tmp_path, monkeypatch):
    figure = plots.energy_by_component(runs)
    with pytest.raises(PimvizError, match=r"must end in \.svg, \.png or \.pdf"):
        plots.save(figure, tmp_path / "a.eps")
    with pytest.raises(PimvizError, match="not 'wide'"):
        plots.save(figure, tmp_path / "a.pdf", "wide")
    with pytest.raises(PimvizError, match="cannot be written"):
        plots.save(figure, tmp_path / "absent/a.pdf")
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "absent"))
    with pytest.raises(PimvizError, match="needs Chrome or Chromium"):
        plots.save(figure, tmp_path / "a.pdf")
    monkeypatch.setitem(sys.modules, "kaleido", None)
    with pytest.raises(PimvizError, match=r'pip install "\.\[figures\]"'):
        plots.save(figure, tmp_path / "a.pdf")
    assert list(tmp_path.iterdir()) == []


def test_totals_on_the_default_chip_say_so():
    program = pimviz.read_program(pimviz.example("pipeline"))
    with pytest.warns(pimviz.PimvizWarning, match="'mine' has no chip file"):
        pimviz.totals({"mine": pimviz.simulate(program)})
