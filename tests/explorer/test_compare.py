"""The Compare screen, with no browser."""

import json
import random
import re
import runpy
import shutil

import numpy as np
import pandas as pd
import pytest

import pimviz
from pimviz.explorer.screens.compare.runs import lanes_data
from pimviz.explorer.screens.timeline import packing
from pimviz.explorer.screens.timeline.view import plan_data
from pimviz.explorer.session import session_of
from pimviz.plots.comparison_runs import comparison_of
from pimviz.support.units import format_ns
from tests.analysis.diff.runs import GLOBAL_READ, LOAD, RELU, foreign, pipeline, run
from tests.explorer.scripts import FOLDER, run_script
from tests.explorer.timeline_runs import assert_same_figure, run_of, some_window
from tests.explorer.views import parts_in, text_of, view_of
from tests.shared import CORPUS, needs_corpus

ROB = "core_config.rob_size"
SEND, RECV = {"op": "send", "core": 1, "size": 32}, {"op": "recv", "core": 0, "size": 32}
FILL = """async ({ runsFigure }, { folder, packed, plan, figure, choices }) => {
  const { Model, Run } = Object.assign({}, await import(`${folder}/model.js`), await import(`${folder}/run.js`));
  const models = packed.map((each) => new Model(each.plan, each.spans, new Run(each.events), null));
  return choices.map((choice) => runsFigure(figure, plan, models, choice));
}"""


def copied(explorer, tmp_path):
    """What the copied Python sets, which must be what is on screen."""
    (tmp_path / "copied.py").write_text(explorer.code, encoding="utf-8")
    made = runpy.run_path(tmp_path / "copied.py")
    pd.testing.assert_frame_equal(made["frame"], explorer.frame)
    assert (made["figure"] and made["figure"].to_json()) == (explorer.figure and explorer.figure.to_json())
    return made


def follow(explorer, label):
    view = view_of(explorer)
    link = next(part for part in parts_in([view.detail, view.inspector], "link") if part.arguments[0] == label)
    explorer.select(**link.arguments[1].arguments[0])
    return view_of(explorer)


def test_the_copy_keeps_an_edited_chip(tmp_path):
    result = pimviz.diff(pipeline(**{ROB: 1}), pimviz.load(pimviz.example("pipeline")).trace)
    explorer = pimviz.explore(result)
    assert view_of(explorer).headline == result.headline == copied(explorer, tmp_path)["result"].headline
    assert result.headline.startswith("43% faster")
    assert f"The run takes {format_ns(result.a.latency_ns)}" in text_of(follow(explorer, "Timeline of A").detail)
    explorer.select(tab="compare")
    assert view_of(explorer).headline.startswith("75% slower")


@pytest.mark.parametrize("seed", range(6))
def test_the_headline_the_inspector_and_the_frame_agree(seed):
    rng = random.Random(seed)
    work = [[rng.choice([LOAD, RELU]) for _ in range(rng.randint(1, 6))] for _ in range(3)]
    cores = [[*work[0], SEND], [RECV, *work[1]], work[2]]
    keys = rng.sample([GLOBAL_READ, ROB, "core_config.vector_latency_cycle"], 2)
    a, b = (run(*cores, **{key: rng.randint(1, 90) for key in keys}) for _ in "ab")
    explorer = pimviz.explore(result := pimviz.diff(a, b))
    view, frame = view_of(explorer), explorer.frame
    verdict, reason = view.headline.split(": ")
    amount, direction = re.search(r"([\d.,]+ [nµ]s) (more|less)", reason).groups()
    sign = 1 if direction == "more" else -1
    assert verdict.endswith("slower" if b.latency_ns > a.latency_ns else "faster")
    assert f"latency {format_ns(a.latency_ns)} {format_ns(b.latency_ns)} {verdict}" in text_of(view.inspector)
    assert f"{'+' if sign > 0 else '−'}{amount}" in text_of(view.inspector)
    path = result.critical_path.set_index("cause")["change_ns"] * sign
    of_cores = frame[frame["state"] == path.idxmax()].groupby("core")["change_ns"].sum() * sign
    assert amount == format_ns(path.max() if "critical path" in reason else of_cores.max())
    bars = [trace for trace in explorer.figure.data if trace.uid.startswith("change") and trace.x]
    assert sum(sum(bar.x) for bar in bars) == pytest.approx(frame.query("state != 'finished'")["change_ns"].sum())


@pytest.mark.parametrize("colour", ["unit", "cause"])
def test_no_colour_has_two_meanings(colour):
    pairs = [
        (pipeline(), pipeline(**{ROB: 1})),
        (foreign((0, "x", "pe", 0, 1), (0, "y", "dma", 1, 2)), foreign((0, "x", "dma", 0, 3), (0, "y", "alu", 3, 4))),
    ]
    for a, b in pairs:
        figure = pimviz.plots.compare_runs(a, b, colour=colour)
        keys = [trace for trace in figure.data if trace.uid.startswith("key") and trace.visible is not False]
        meanings = {trace.marker.color or trace.line.color: trace.name for trace in keys}
        assert len(meanings) == len(set(meanings.values())) == len(keys)
        for bar in (trace for trace in figure.data if trace.uid.startswith("change") and trace.x):
            assert meanings[bar.marker.color] in bar.hovertext[0]


def test_a_run_that_hangs_saves_no_time():
    explorer = pimviz.explore({"good": run([SEND], [LOAD, LOAD, RECV]), "bad": run([SEND], [RELU])})
    view = view_of(explorer)
    assert view.headline.startswith("bad hangs after")
    assert not re.search("faster|less|−", text_of([view.headline, view.inspector]))
    assert not any(trace.x for trace in explorer.figure.data if trace.uid.startswith("change"))


def test_named_runs(tmp_path):
    runs = {"base": pipeline(**{ROB: 2}), "narrow": pipeline(**{ROB: 1}), "wide": pipeline()}
    explorer = pimviz.explore(runs)
    latency = explorer.frame.query("quantity == 'latency'").set_index("run")["value"]
    saved = 1 - latency["wide"] / latency["base"]
    assert view_of(explorer).headline == f"Of 3 runs, {latency.idxmin()} is the fastest: {saved:.1%} faster than base"
    copied(explorer, tmp_path)
    explorer.select(half="runs")
    assert [each.text.split("</b>")[0] for each in explorer.figure.layout.annotations] == [f"<b>{n}" for n in runs]
    explorer.select(program="narrow", against="wide")
    assert view_of(explorer).headline.startswith("75% slower")
    assert copied(explorer, tmp_path)["result"].names == ("wide", "narrow")
    assert "cannot be shown" in repr(pimviz.explore({"base": 3}))


def test_no_screen_shows_one_named_source_as_another():
    runs = {"right": pimviz.example("network"), "wrong": pimviz.example("network_fault")}
    explorer = pimviz.explore(runs, selection={"tab": "overview"})
    assert view_of(explorer).headline.startswith("Values first go wrong") and "“wrong”" in view_of(explorer).note
    explorer.select(program="right")
    assert "wrong" not in view_of(explorer).headline and "“right”" in view_of(explorer).note
    explorer = pimviz.explore({"old": pimviz.example("tiled_conv"), "new": pimviz.example("strided_fault")})
    explorer.select(tab="timeline", program="old")
    assert explorer.selection["program"] == "old"
    with pytest.warns(pimviz.PimvizWarning, match="not that of old"):
        explorer.select(tab="memory", program="old")


def test_the_change_by_layer(tmp_path):
    workspace = pimviz.load(pimviz.example("network"))
    wide = pimviz.simulate(workspace.program, workspace.chip.replace({ROB: 16}))
    explorer = pimviz.explore({"base": workspace, "wide": wide}, selection={"half": "layers"})
    frame = explorer.frame.set_index("layer")
    for side, source in zip("ab", (workspace, wide), strict=True):
        own = pimviz.layers(source).set_index("layer").reindex(frame.index)
        np.testing.assert_allclose(
            frame[[f"{side}_critical_ns", f"{side}_energy_pj"]], own[["critical_ns", "energy_pj"]]
        )
    change = frame["change_critical_ns"]
    assert change.sum() == pytest.approx(wide.latency_ns - workspace.trace.latency_ns)
    most = change.abs().idxmax()
    assert view_of(explorer).headline.startswith(f"{most} changes most: it takes {format_ns(abs(change[most]))}")
    assert pimviz.diff(workspace, workspace).layers["layer"].tolist() == frame.index.tolist()
    workspace.trace.save(tmp_path / "base.csv")  # It keeps the layers, but no critical path.
    title = pimviz.plots.compare_layers(tmp_path / "base.csv", wide).layout.title.text
    assert "No layer changes in energy; one trace does not give time" in title


def test_a_typed_chip_is_watched_and_read_again(tmp_path):
    chip = json.loads((pimviz.example("pipeline") / "chip.json").read_text(encoding="utf-8"))
    folder = shutil.copytree(pimviz.example("pipeline"), tmp_path / "other")

    def save(size):
        chip["chip_config"]["core_config"]["rob_size"] = size
        (folder / "chip.json").write_text(json.dumps(chip) + " " * size, encoding="utf-8")

    save(1)
    explorer = pimviz.explore(pimviz.example("pipeline"), selection={"tab": "compare"})
    for path in (folder, folder / "chip.json"):
        explorer.select(against=str(path))
        assert view_of(explorer).headline == copied(explorer, tmp_path)["result"].headline
        assert view_of(explorer).headline.startswith("43% faster")
    save(4)
    assert session_of(explorer).files.changed()
    explorer.reload()
    assert view_of(explorer).headline == "The runs are the same"
    explorer.select(against=str(tmp_path / "absent"))
    assert "absent" in text_of(list(parts_in(view_of(explorer).body, "errorBox")))


def test_reload_reads_the_baseline_again(tmp_path):
    old = shutil.copytree(pimviz.example("pipeline"), tmp_path / "old")
    explorer = pimviz.explore(pimviz.diff(old, pimviz.example("pipeline")))
    assert view_of(explorer).headline == "The runs are the same"
    chip = json.loads((old / "chip.json").read_text(encoding="utf-8"))
    chip["chip_config"]["core_config"]["rob_size"] = 1
    (old / "chip.json").write_text(json.dumps(chip), encoding="utf-8")
    assert session_of(explorer).files.changed()
    explorer.reload()
    assert view_of(explorer).headline.startswith("43% faster")


def test_points_of_a_sweep_are_named_by_what_differs():
    against = {"stage": "program", "program": None, "changes": {ROB: 1, GLOBAL_READ: 9}}
    selection = {"tab": "compare", "changes": {ROB: 4, GLOBAL_READ: 9}, "against": against}
    explorer = pimviz.explore(pimviz.example("pipeline"), selection=selection)
    assert "That is rob_size = 4 against rob_size = 1" in text_of(view_of(explorer).detail)
    follow(explorer, "Timeline of rob_size = 1")
    assert (explorer.selection["changes"][ROB], explorer.selection["against"]["changes"][ROB]) == (1, 4)
    with pytest.warns(pimviz.PimvizWarning, match="to compare with"):
        explorer.select(tab="compare", against={"stage": "none such"})
    assert explorer.frame is not None


def test_a_pass_is_held_against_the_stage_before(tmp_path):
    explorer = pimviz.explore(pimviz.example("pass_log"), selection={"tab": "compare", "stage": "3 CSE"})
    assert view_of(explorer).headline == "CSE: 1 op removed, 1 changed"
    assert copied(explorer, tmp_path)["frame"]["change"].tolist() == ["removed", "changed"]


@needs_corpus
def test_a_section_of_one_function_removes_no_other():
    explorer = pimviz.explore(CORPUS / "mlir/iree/gpu_matmul_whole_pipeline.log.txt")
    stage = next(name for name in explorer.workspace.dumps if name.startswith("249 "))
    explorer.select(tab="compare", stage=stage)
    removed = explorer.frame.query("change == 'removed'")["op"].astype(str)
    assert "stream.cmd.execute" in set(removed)
    assert removed.str.startswith("stream.").all()


@pytest.mark.parametrize("kinds", [("fractions", "lowered"), ("stuck", "foreign", "throughput"), ("empty", "deadlock")])
def test_the_page_has_python_s_figure(kinds):
    runs, rng = {kind: run_of(kind) for kind in kinds}, random.Random(kinds[0])
    plan = comparison_of(runs)
    choices = [
        {
            "colour": colour,
            "arrange": arrange,
            "window": some_window(runs[kinds[0]], rng),
            "core": rng.choice(plan.cores),
        }
        for colour, arrange in (("unit", "cores"), ("cause", "runs"))
    ]
    packed = [
        {"plan": plan_data(each), "spans": packing.packed_spans(each), "events": packing.packed_events(each)}
        for each in runs.values()
    ]
    data = {"folder": (FOLDER / "screens/timeline").as_uri(), "packed": packed, "plan": lanes_data(plan)}
    data |= {"figure": pimviz.plots.compare_runs.spec(runs), "choices": choices}
    for choice, figure in zip(choices, run_script("screens/compare/runs.js", FILL, data), strict=True):
        assert_same_figure(pimviz.plots.compare_runs.spec(runs, **choice), figure)
