import runpy
import shutil

import pandas as pd

import pimviz
from pimviz.explorer.screens.sweep.results import Studies
from pimviz.explorer.session import session_of
from tests.explorer.reports import outline_of
from tests.explorer.views import parts_in, text_of, view_of

ROB, ADC = "core_config.rob_size", "core_config.matrix_config.adc_count"
PIPELINE = pimviz.example("pipeline")


def finished(explorer):
    view_of(explorer)
    for work in session_of(explorer).keep(Studies).works.values():
        work.join()
    return explorer.frame


def tabs(explorer):
    return {tab["name"] for tab in explorer._answer_outline()["tabs"]}


def test_every_screen_follows_a_point_of_the_second_program():
    programs = {"pipeline": PIPELINE / "program.json", "hang": pimviz.example("hang") / "program.json"}
    explorer = pimviz.explore(pimviz.sweep(programs, PIPELINE / "chip.json", {ROB: [0, 2]}))
    assert "1 has an invalid chip" in text_of(view_of(explorer).detail)
    explorer.select(swept_program="hang", point="rob_size=2")
    assert explorer.frame["program"].unique().tolist() == ["hang"]
    explorer.select(**next(parts_in(view_of(explorer).inspector, "go")).arguments[0])
    assert (explorer.selection["tab"], explorer.selection["changes"]) == ("timeline", {ROB: 2})
    for tab in ("overview", "source", "memory"):
        explorer.select(tab=tab)
        assert "hang" in explorer.code and "pipeline/program.json" not in explorer.code, tab
    explorer.select(tab="overview")
    assert "reorder buffer 2" in text_of(view_of(explorer).inspector)


def test_a_stopped_sweep_says_how_much_is_missing(tmp_path):
    workspace = pimviz.load(PIPELINE)
    pimviz.sweep(workspace.program, workspace.chip, {ROB: [1, 2, 3]}, output=(path := tmp_path / "sweep.jsonl"))
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert "2 points (the grid has 3)" in view_of(pimviz.explore(path)).note


def test_reload_keeps_the_grid_and_its_results_or_runs_it_again(tmp_path):
    folder = shutil.copytree(PIPELINE, tmp_path / "net")
    explorer = pimviz.explore(folder, selection={"tab": "sweep", "swept": {ROB: "1, 2"}})
    first = finished(explorer)
    assert explorer.workspace.sweep[ROB].tolist() == [1, 2]
    explorer.reload()
    pd.testing.assert_frame_equal(explorer.frame, first)
    shutil.copy(pimviz.example("hang") / "program.json", folder / "program.json")
    explorer.reload()
    assert finished(explorer)["status"].tolist() == ["stuck", "stuck"]


def test_some_rows_of_a_sweep_are_copied_as_those_rows(tmp_path):
    frame = pimviz.sweep(PIPELINE / "program.json", PIPELINE / "chip.json", {ROB: [1, 2], ADC: [8, 16]})
    explorer = pimviz.explore(frame.iloc[[3, 0]])
    (tmp_path / "copied.py").write_text(explorer.code, encoding="utf-8")
    copied = runpy.run_path(tmp_path / "copied.py")["frame"]
    assert (
        copied["latency_ns"].tolist() == frame["latency_ns"][[3, 0]].tolist() == explorer.frame["latency_ns"].tolist()
    )


def test_a_sweep_whose_program_is_gone_still_shows_its_results(tmp_path):
    shutil.copy(PIPELINE / "program.json", tmp_path / "net.json")
    pimviz.sweep(tmp_path / "net.json", PIPELINE / "chip.json", {ROB: [1]}, output=tmp_path / "out.jsonl")
    assert {"sweep", "timeline"} <= tabs(pimviz.explore(tmp_path / "out.jsonl"))
    (tmp_path / "net.json").unlink()
    explorer = pimviz.explore(tmp_path / "out.jsonl")
    assert "timeline" not in tabs(explorer) and "is gone or has changed" in text_of(view_of(explorer).inspector)
    assert outline_of(pimviz.write_report(explorer, tmp_path / "report.html"))["selection"]["tab"] == "sweep"
