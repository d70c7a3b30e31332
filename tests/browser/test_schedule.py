import csv
import json
import re

import pytest
from playwright.sync_api import expect

import pimviz
from tests.analysis.scheduling.graphs import make_graph
from tests.browser.harness import run_python

HOSTILE = "</script><img src=x onerror=alert(1)>"


def picture(screen, name):
    return screen.body.get_by_role("img", name=name)


def labelled(screen, name, task):
    return picture(screen, name).locator("text.pv-middle").get_by_text(str(task), exact=True).first


def click_on(screen, locator):
    box = locator.bounding_box()
    screen.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return screen.settle()


def exported(screen):
    return list(csv.DictReader(screen.download("CSV").decode().splitlines()))


def test_graph_gantt_source_and_replay(report):
    graph = pimviz.task_graph(pimviz.example("task_graph"))
    dcp = pimviz.schedule(graph, 4, "dcp")
    screen = report(pimviz.schedule(graph, 4, "heft"))
    assert screen.headline.inner_text() == pimviz.schedule(graph, 4, "heft")._headline()
    assert f"lower bound {dcp.lower_bound:,.0f}" in screen.body.inner_text()
    assert screen.body.locator(".pv-schedule-overestimated, .pv-schedule-missed").count() == 2

    click_on(screen, labelled(screen, "Task graph", 12))
    assert screen.chips == [f"line {graph.tasks['line'][12]}", "task 12"]
    assert "%a_wide = spat.compute" in screen.strip.inner_text()
    frame, bar = picture(screen, "Gantt chart").locator(".pv-schedule-chosen"), labelled(screen, "Gantt chart", 12)
    assert (
        frame.bounding_box()["x"] < bar.bounding_box()["x"] < frame.bounding_box()["x"] + frame.bounding_box()["width"]
    )
    click_on(screen, labelled(screen, "Gantt chart", 4))
    assert screen.inspector.inner_text().startswith("task 4 on core")
    screen.jump(str(graph.tasks["line"][9] + 3)).tab("Schedule")
    assert screen.inspector.inner_text().startswith("task 9 on core")

    screen.press("DCP")
    for column in ("start", "slack"):
        assert [float(row[column]) for row in exported(screen)] == dcp.tasks[column].tolist()
    critical = set()
    for step in (1, 12, 20, 34):
        screen.root.get_by_label("Replay DCP").fill(str(step))
        decision = dcp.decisions.iloc[step - 1]
        assert f"task {decision['id']:.0f} on core {decision['core']:.0f}" in screen.settle().headline.inner_text()
        assert screen.headline.inner_text().endswith(f"{decision['length']:,.0f}")
        critical.add(screen.body.locator(".pv-schedule-critical-edges").get_attribute("d"))
    assert len(critical) >= 3
    screen.press("Play")
    expect(screen.headline).to_contain_text(re.compile(r"Step [12]?\d:"))  # From the start again, and moving on.
    screen.press("Pause").press("HEFT").choose("Cores", "2").choose("Edges", "with those it misses")
    complete = pimviz.task_graph(graph.dump, hidden_edges=True)
    assert screen.headline.inner_text() == pimviz.schedule(complete, 2, "heft")._headline()


def test_a_large_graph_zooms_to_single_tasks_and_ids_stay_text(report, tmp_path):
    content = make_graph("layered", 2000)
    content["tasks"] += [{"id": HOSTILE, "weight": 5}, {"id": "=1+1", "weight": 5}]
    (path := tmp_path / "graph.json").write_text(json.dumps(content))
    result = pimviz.schedule(path, 16, "heft")
    screen = report(result, width=900, selection={"task": HOSTILE})
    assert HOSTILE in screen.inspector.inner_text()
    assert exported(screen)[-1]["id"] == "'=1+1"
    assert "2,002 tasks" in screen.footer.inner_text() and "none left out" in screen.footer.inner_text()

    gantt = picture(screen.press("Tall lanes"), "Gantt chart")
    gantt.hover(position={"x": 300, "y": 30})
    for _ in range(2):
        screen.page.mouse.wheel(0, -600)
        screen.settle()
    label = gantt.locator("svg text").first
    task = int(label.text_content())
    click_on(screen, label)
    assert screen.inspector.inner_text().startswith(f"task {task} on core {result.tasks['core'][task]}")
    screen.choose("Show", "around this task")
    parents = {str(edge["source"]) for edge in content["edges"] if edge["target"] == task}
    assert parents and parents < set(picture(screen, "Task graph").locator("text").all_text_contents())


def test_in_jupyterlab_any_count_of_cores_is_scheduled(lab):
    screen = lab("import pimviz\nview = pimviz.explore(pimviz.task_graph(pimviz.example('task_graph')))\nview")
    assert "34 tasks on 3 cores" in screen.choose("Cores", "3").headline.inner_text()
    click_on(screen, labelled(screen, "Task graph", 7))
    assert run_python(screen.page, "print(view.selection['task']); view.select(cores=1)") == "7"
    expect(screen.headline).to_contain_text("on 1 core: no schedule can be shorter")


@pytest.mark.parametrize("tasks", [[], [{"id": 0, "weight": 0}]])
def test_the_smallest_graphs(report, tmp_path, tasks):
    (path := tmp_path / "graph.json").write_text(json.dumps({"tasks": tasks}))
    assert report(path, selection={"tab": "schedule"}).headline.inner_text().startswith("Makespan 0 for")
