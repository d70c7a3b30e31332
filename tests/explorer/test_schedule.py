import json
import os
import random
import re
import runpy
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import pimviz
from tests.analysis.scheduling.graphs import awkward_graph
from tests.explorer.views import text_of, view_of

EXAMPLE = pimviz.example("task_graph")


def copied(explorer, folder):
    (folder / "copied.py").write_text(explorer.code, encoding="utf-8")
    return runpy.run_path(folder / "copied.py")["frame"]


@pytest.mark.parametrize("weights", [{3: 50_000, 7: 0.5}, list(range(1, 35))])
def test_a_result_opens_on_its_settings_and_reload_keeps_them(tmp_path, weights):
    path = shutil.copy(EXAMPLE, tmp_path)
    graph = pimviz.task_graph(path, hidden_edges=True, weights=weights, cost_per_byte=0.25)
    result = pimviz.schedule(graph, 3, effort=0)
    explorer = pimviz.explore(result)
    assert {key: explorer.selection[key] for key in ("tab", "cores", "hidden_edges")} == {
        "tab": "schedule",
        "cores": 3,
        "hidden_edges": True,
    }
    pd.testing.assert_frame_equal(explorer.frame, result.tasks)
    pd.testing.assert_frame_equal(copied(explorer, tmp_path), result.tasks)
    (tmp_path / EXAMPLE.name).write_text("// A new line.\n" + EXAMPLE.read_text())
    explorer.reload()
    pd.testing.assert_frame_equal(explorer.frame, result.tasks.assign(line=result.tasks["line"] + 1))


def test_a_graph_that_was_edited_or_made_in_memory_is_copied_whole(tmp_path):
    edited = pimviz.task_graph(EXAMPLE)
    edited.edges["weight"] = 1
    made = pimviz.TaskGraph({"id": ["a", "b"], "weight": [1, 2]}, {"source": ["a"], "target": ["b"], "weight": [5]})
    for graph in (edited, made):
        result = pimviz.schedule(graph, 2, "heft")
        explorer = pimviz.explore(result, selection={"effort": 0})
        pd.testing.assert_frame_equal(explorer.frame, result.tasks)
        pd.testing.assert_frame_equal(copied(explorer, tmp_path), result.tasks)
    explorer.select(weights={"b": "7"})
    assert explorer.frame["finish"].tolist() == [1, 8]
    explorer.select(weights={"b": "heavy"})
    assert "the own weight of task b is 'heavy'" in text_of(view_of(explorer).body)


def test_a_task_is_selected_by_its_id_or_a_line_and_what_is_not_there_is_refused():
    explorer = pimviz.explore(EXAMPLE, selection={"tab": "schedule", "effort": 0, "line": 151})
    assert text_of(view_of(explorer).inspector).startswith("task 12 on core")
    explorer.select(task=20)
    assert text_of(view_of(explorer).inspector).startswith("task 20 on core")
    task, frame = explorer.frame.iloc[20], explorer.figure.layout.shapes[-1]
    assert (frame.x0, frame.x1) == (task["start"], task["finish"])
    for key, value in {"task": 34, "cores": 1.5, "algorithm": [], "replay": 35, "gantt_window": [1e9, 2e9]}.items():
        with pytest.warns(pimviz.PimvizWarning):
            explorer.select(**{key: value})
            assert len(explorer.frame) == 34
        assert key not in explorer.selection
    explorer.select(gantt_window=(0, 8000))
    assert explorer.frame["id"].tolist() == [0, 1, 2, 3, 33]


@pytest.mark.parametrize("seed", range(8))
def test_the_headline_is_true_of_the_frame(tmp_path, seed):
    rng, content = random.Random(seed), awkward_graph(seed)
    (path := tmp_path / "graph.json").write_text(json.dumps(content))
    explorer = pimviz.explore(path, selection={"cores": rng.randint(0, 3), "algorithm": "heft", "effort": 0})
    frame = explorer.frame
    expected = [frame["finish"].max(), len(frame), frame["core"].nunique()]
    assert [float(n) for n in re.findall(r"\d+", view_of(explorer).headline)[:3]] == expected
    explorer.select(replay=(step := rng.randint(1, len(frame))))
    frame, headline = explorer.frame.set_index("id"), view_of(explorer).headline
    task, core, length = re.fullmatch(rf"Step {step}: DCP puts task (\w+) on core (\d+);.* (\d+)", headline).groups()
    assert (frame["core"][task], frame["finish"].max(), (frame["core"] >= 0).sum()) == (int(core), int(length), step)


def test_the_report_of_the_bundled_graph_compiles_nothing(tmp_path):
    code = "import pimviz, sys; pimviz.write_report(*sys.argv[1:])"
    command = [sys.executable, "-c", code, EXAMPLE, tmp_path / "report.html"]
    done = subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, capture_output=True, check=True)
    assert (list(tmp_path.rglob("*.nbc")), done.stderr) == ([], b"")


@pytest.mark.parametrize("tasks", [[], [{"id": 0, "weight": 0}]])
def test_the_smallest_graphs(tmp_path, caplog, tasks):
    (path := tmp_path / "graph.json").write_text(json.dumps({"tasks": tasks}))
    assert view_of(pimviz.explore(path)).headline.startswith("Makespan 0 for")
    pimviz.write_report(path, tmp_path / "report.html")
    assert not caplog.records


def test_reload_keeps_the_task_and_own_weights_on_their_ops(tmp_path, monkeypatch):
    path, text = tmp_path / EXAMPLE.name, EXAMPLE.read_text()
    first = (
        "%new = spat.compute[] () : [] () -> tensor<1xf32> {\n%e = tensor.empty() : tensor<1xf32>\nspat.yield %e\n}\n"
    )
    path.write_text(text)
    explorer, sent = pimviz.explore(path), []
    monkeypatch.setattr(explorer, "send", sent.append)
    explorer.select(task=7, weights={7: 50_000}, algorithm="heft")
    assert "weight 50,000" in text_of(view_of(explorer).inspector)  # It is no estimate.
    path.write_text(text.replace("%stem_x0 =", first + "%stem_x0 ="))
    explorer.reload()
    assert (explorer.selection["task"], explorer.selection["weights"]) == (8, {"8": 50_000})
    explorer.select(task=0, weights={0: 1, 8: 2})
    path.write_text(text)
    explorer.reload()
    assert "task" not in explorer.selection and explorer.selection["weights"] == {"7": 2}
    assert all("task 0" in notice for notice in sent[-1]["notices"]) and len(sent[-1]["notices"]) == 2


def test_select_warns_of_what_only_the_screen_refuses():
    explorer = pimviz.explore(EXAMPLE)
    with pytest.warns(pimviz.PimvizWarning, match="algorithm is 'fast'"):
        explorer.select(tab="schedule", algorithm="fast", effort=0)
    assert "algorithm" not in explorer.selection
