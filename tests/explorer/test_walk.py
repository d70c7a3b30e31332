"""Seeded walks over every screen, by its links, controls, marks and zooms. At each stop the copied Python is run."""

import json
import math
import random
import runpy
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest

import pimviz
from pimviz.explorer import answers
from pimviz.explorer.catalog import SCREENS
from pimviz.explorer.parts import pictures_in
from pimviz.explorer.selection import settle
from pimviz.explorer.session import session_of
from pimviz.explorer.wire import Parcel
from pimviz.plots.theme import as_figure
from tests.explorer.scripts import run_script
from tests.explorer.views import parts_in, view_of

STOPS = 5
GRID = {"core_config.rob_size": [1, 8], "core_config.matrix_config.adc_count": [1, 4]}


def swept(folder):
    workspace = pimviz.load(pimviz.example("pipeline"))
    pimviz.sweep(workspace.program, workspace.chip, GRID, output=folder / "sweep.jsonl")
    return folder / "sweep.jsonl"


def edited_chip(_):
    workspace = pimviz.load(pimviz.example("pipeline"))
    edited = pimviz.simulate(workspace.program, workspace.chip.replace({"core_config.rob_size": 1}))
    return pimviz.diff(workspace.trace, edited)


def saved_trace(folder):
    pimviz.load(pimviz.example("hang")).trace.save(folder / "run.csv")
    return folder / "run.csv"


MADE = {
    "sweep_file": swept,
    "edited_chip": edited_chip,
    "saved_trace": saved_trace,
    "named_runs": lambda _: {name: pimviz.example(name) for name in ("pipeline", "hang", "tiled_conv")},
    "typed": lambda _: "memref<16x32xf32> [14, 0] [4, 32] [1, 1]",
    "own_weights": lambda _: pimviz.schedule(pimviz.task_graph(pimviz.example("task_graph"), hidden_edges=True), 3),
}
WALKS = {
    "overview": ["strided_fault", "network", "edited_chip"],
    "layers": ["network"],
    "crossbars": ["network", "tiled_conv"],
    "source": ["strided_fault", "pass_log", "network"],
    "strided": ["strided_fault", "typed"],
    "memory": ["strided_fault", "network", "sweep_file"],
    "timeline": ["network", "hang", "tiled_conv", "saved_trace"],
    "traffic": ["network", "edited_chip"],
    "schedule": ["task_graph", "own_weights"],
    "compare": ["pass_log", "edited_chip", "named_runs"],
    "values": ["strided_fault", "network_fault"],
    "patterns": ["intrinsic", "tiled_conv"],
    "generators": ["generator"],
    "sweep": ["sweep_file"],
}


def setting(explorer, target, value):
    if isinstance(target, str):
        return {target: value}
    return {target[0]: explorer.selection.get(target[0], {}) | {target[1]: value}}


def mark_clicks(spec, rng):
    for trace in spec["data"]:
        if "selects" not in trace.get("meta", {}) or not len(trace.get("customdata", ())):
            continue
        keys, row = trace["meta"]["selects"], rng.choice(list(trace["customdata"]))
        row = rng.choice(list(row)) if trace["type"] == "heatmap" else row
        if row is not None:
            values = [None if isinstance(v, float) and math.isnan(v) else v for v in (row if keys[1:] else [row])]
            whole = [int(v) if isinstance(v, float) and v.is_integer() else v for v in values]  # as JSON gives it
            yield trace["meta"]["also"] | dict(zip(keys, whole, strict=False))


def moves(explorer, view, rng):
    """The patches that the page offers, by kind."""
    content, session = [view.detail, view.body, view.inspector], session_of(explorer)
    kinds = [[part.arguments[0] for part in parts_in(content, "go")], [key.patch or {} for key in view.shortcuts]]
    for part in parts_in(content, "picker", "segments", "slider"):
        _, target, options, *_, also = part.arguments
        values = range(options[0], options[0] + options[1] * options[2], options[1]) if part.kind == "slider" else None
        kinds.append([also | setting(explorer, target, rng.choice(values or [value for value, _ in options]))])
    for picture in pictures_in(content):
        kinds.append(list(mark_clicks(session.value(picture.figure), rng)))
        for zoom in picture.zooms:
            start = rng.uniform(*zoom.whole)
            kinds.append([{zoom.key: [start, start + max(zoom.least, (zoom.whole[1] - start) * rng.random() ** 3)]}])
    settled = settle(session, explorer.selection)
    for key, expression in answers.context(settled.scene)["limits"].items():
        if key in SCREENS[settled.screen].keys and (members := session.value(expression).members):
            kinds.append([{key: rng.choice(list(members))}])
    tab = explorer.selection["tab"]
    return [own for kind in kinds if (own := [patch for patch in kind if patch.get("tab", tab) == tab])]


def keys_of(value, path=""):
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in keys_of(item, f"{path}.{key}")}
    if isinstance(value, list | tuple) and value and isinstance(value[0], dict):
        return {found for item in value for found in keys_of(item, path)}
    return set() if value is None or (isinstance(value, list | tuple) and not value) else {path}


def check_stop(explorer, view, folder):
    session = session_of(explorer)
    (folder / "copied.py").write_text(explorer.code, encoding="utf-8")
    copied = runpy.run_path(str(folder / "copied.py"))
    if view.frame is not None:
        pd.testing.assert_frame_equal(copied["frame"], explorer.frame)
    assert (copied["figure"] is None) == (explorer.figure is None) == (not pictures_in(view.body))
    if view.figure is not None:
        assert json.loads(copied["figure"].to_json()) == json.loads(explorer.figure.to_json())
        assert view.figure.key in [picture.figure.key for picture in pictures_in(view.body)]
    for picture in pictures_in([view.body, view.inspector]):
        # The page draws the spec as it is, so plotly's validation must have nothing to put right.
        spec = session.value(picture.figure)
        valid = as_figure(spec)
        drawn = {"data": [trace.to_plotly_json() for trace in valid.data], "layout": valid.layout.to_plotly_json()}
        assert keys_of(spec) <= keys_of(drawn), picture.name
    Parcel(lambda expression: expression.key).add(view)


def check_csv(frame, folder):
    lines = run_script("shell/csv.js", "({csvLines}, frame) => csvLines(frame)", frame)
    (folder / "frame.csv").write_text("".join(lines), encoding="utf-8", newline="")
    read = pd.read_csv(folder / "frame.csv", keep_default_na=False, na_values=[""], skip_blank_lines=False)
    assert (list(read.columns), len(read)) == ([str(name) for name in frame.columns], len(frame))
    for name in frame.select_dtypes("number") if len(frame) else ():
        np.testing.assert_allclose(read[str(name)].astype(float), frame[name].astype(float), rtol=1e-12)


def test_every_screen_is_walked():
    assert set(WALKS) == {screen.tab for screen in SCREENS.values()}


@pytest.mark.parametrize(("tab", "source"), [(tab, source) for tab, sources in WALKS.items() for source in sources])
def test_the_copied_python_and_the_csv_give_what_is_on_screen(tab, source, tmp_path):
    rng = random.Random(f"{tab} {source}")
    explorer = pimviz.explore(MADE[source](tmp_path) if source in MADE else pimviz.example(source))
    explorer.select(tab=tab)
    for _ in range(STOPS):
        assert explorer.selection["tab"] == tab
        view = view_of(explorer)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pimviz.PimvizWarning)  # A move may outdate an earlier one.
            check_stop(explorer, view, tmp_path)
            if kinds := moves(explorer, view, rng):
                explorer.select(**rng.choice(rng.choice(kinds)))
                frame = explorer.frame
    if kinds and frame is not None:
        check_csv(frame, tmp_path)


def test_the_copied_python_runs_in_a_new_process(tmp_path):
    explorer = pimviz.explore(pimviz.example("pipeline"), selection={"tab": "traffic", "window": (0, 20_000)})
    script = tmp_path / "copied.py"
    script.write_text(f"{explorer.code}print(frame.to_csv(), figure.layout.title.text)", encoding="utf-8")
    printed = subprocess.run([sys.executable, "-X", "utf8", script], capture_output=True, check=True).stdout.decode()
    assert printed.splitlines() == f"{explorer.frame.to_csv()} {explorer.figure.layout.title.text}".splitlines()
