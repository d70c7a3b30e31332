import csv
import json
import re

from playwright.sync_api import expect

import pimviz
from pimviz.analysis.scheduling.schedules import headline
from tests.analysis.scheduling.graphs import make_graph
from tests.browser.harness import run_python

HOSTILE = "</script><img src=x onerror=alert(1)>"


def middle(screen, name, task):
    """The middle of a task's box in a picture."""
    for bars in screen.picture(name).figure()["data"]:
        if task in (names := bars.get("text", [])):
            at = names.index(task)
            return bars["base"][at] + bars["x"][at] / 2, bars["y"][at]
    raise AssertionError(f"{name} has no task {task}")


def click_on(screen, name, task):
    return screen.picture(name).click(*middle(screen, name, str(task)))


def exported(screen):
    return list(csv.DictReader(screen.download("CSV").decode().splitlines()))


def test_graph_gantt_source_and_replay(report):
    graph = pimviz.task_graph(pimviz.example("task_graph"))
    dcp = pimviz.schedule(graph, 4, "dcp")
    screen = report(pimviz.schedule(graph, 4, "heft"), selection={"tab": "overview"}).tab("Schedule")
    assert screen.headline.inner_text() == headline(pimviz.schedule(graph, 4, "heft"))

    click_on(screen, "Task graph", 12)
    assert screen.chips == [f"line {graph.tasks['line'][12]}", "task 12"]
    assert "%a_wide = spat.compute" in screen.strip.inner_text()
    frame = screen.picture("Gantt chart").figure()["layout"]["shapes"][-1]
    assert (frame["x0"] + frame["x1"]) / 2 == middle(screen, "Gantt chart", "12")[0]
    assert "task 4 %" in screen.picture("Gantt chart").hover(*middle(screen, "Gantt chart", "4"))
    assert click_on(screen, "Gantt chart", 4).inspector.inner_text().startswith("task 4 on core")
    screen.jump(str(graph.tasks["line"][9] + 3))
    expect(screen.inspector).to_contain_text("task 9 on core")
    screen.jump("task 20")
    expect(screen.root.locator(".pv-chip")).to_have_text(["task 20 ×"])

    screen.picture("Methods side by side").click(1000, 2)
    for column in ("start", "slack"):
        assert [float(row[column]) for row in exported(screen)] == dcp.tasks[column].tolist()
    for step in (1, 20):
        screen.root.get_by_label("Replay DCP").fill(str(step))
        assert screen.settle().headline.inner_text() == headline(dcp.replay(step))
    screen.press("Play")
    expect(screen.headline).to_contain_text(re.compile(r"Step (2[1-9]|3\d):"))
    screen.press("HEFT").choose("Cores", "2").choose("Edges", "with those it misses")
    complete = pimviz.task_graph(graph.dump, hidden_edges=True)
    assert screen.headline.inner_text() == headline(pimviz.schedule(complete, 2, "heft"))


def test_a_large_graph_zooms_to_single_tasks_and_ids_stay_text(report, tmp_path):
    content = make_graph("layered", 600)
    content["tasks"] += [{"id": HOSTILE, "weight": 5}, {"id": "=1+1", "weight": 5}]
    (path := tmp_path / "graph.json").write_text(json.dumps(content))
    result = pimviz.schedule(path, 16, "heft")
    screen = report(result, width=900, selection={"task": HOSTILE, "effort": 0})
    assert HOSTILE in screen.inspector.inner_text()
    assert exported(screen)[-1]["id"] == "'=1+1"
    assert "602 tasks" in screen.footer.inner_text() and "none left out" in screen.footer.inner_text()

    task = result.tasks.iloc[300]
    screen.press("Tall lanes").picture("Gantt chart").wheel(task["start"], task["core"], -600)
    window = screen.picture("Gantt chart").figure()["layout"]["xaxis"]["range"]
    assert len(exported(screen)) == len(result.within(window)) < 300
    assert click_on(screen, "Gantt chart", 300).inspector.inner_text().startswith(f"task 300 on core {task['core']}")
    traces = screen.choose("Show", "around this task").picture("Task graph").figure()["data"]
    parents = {str(edge["source"]) for edge in content["edges"] if edge["target"] == 300}
    assert parents and parents < {name for trace in traces for name in trace.get("text", [])}


def test_in_jupyterlab_any_count_of_cores_is_scheduled_with_own_weights(lab):
    screen = lab("import pimviz\nview = pimviz.explore(pimviz.task_graph(pimviz.example('task_graph')))\nview")
    assert "34 tasks on 3 cores" in screen.choose("Cores", "3").headline.inner_text()
    box = click_on(screen, "Task graph", 7).inspector.get_by_label("Own weight")
    box.fill("500000")
    box.press("Enter")
    expect(screen.headline).to_contain_text(re.compile(r"Makespan 5\d\d,\d\d\d"))
    assert run_python(screen.page, "print(view.selection['task']); view.select(cores=1)") == "7"
    expect(screen.headline).to_contain_text("on 1 core: no schedule can be shorter")
