import gzip
import json
import random
from pathlib import Path

import pandas as pd
import pytest

import pimviz
from pimviz import PimvizError


def tasks(*ids):
    return [{"id": task, "weight": 1} for task in ids]


def edges(*pairs):
    return [{"source": source, "target": target, "weight": 1} for source, target in pairs]


def test_ids_in_any_order_and_repeated_edges(graph_of):
    repeated = [{"source": "a", "target": 7, "weight": weight} for weight in (2, 9.5, 3)]
    graph = graph_of({"tasks": tasks(7, "7", "a"), "edges": repeated + edges(("7", 7.0))})
    assert graph.tasks["id"].tolist() == [7, "7", "a"]
    assert graph.edges.to_numpy().tolist() == [["a", 7, 9.5], ["7", 7, 1]]
    assert repr(graph) == "<TaskGraph: 3 tasks, 2 edges>"
    assert pimviz.schedule(graph, 1).tasks["start"].tolist()[0] == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            {"tasks": tasks(*"abcde"), "edges": edges("ea", "bc", "cd", "db", "de")},
            "3 tasks: 'b' -> 'c' -> 'd' -> 'b'$",
        ),
        ({"tasks": tasks(1), "edges": edges((1, 1))}, "cycle of 1 task: 1 -> 1"),
        ({"tasks": tasks(*range(99)), "edges": edges(*((n, (n + 1) % 99) for n in range(99)))}, r"\(79 more\) -> 0"),
        ({"tasks": tasks(1, 2), "edges": edges((1, "2"))}, "edge from task 1 to task '2': there is no task '2'"),
        ({"tasks": [], "edges": edges((1, 2))}, "there is no task 1"),
        ({"tasks": tasks(1, 2, 1, 2, 3)}, "more than one task has the id 1, 2$"),
        *(
            ({"tasks": [{"id": "x", "weight": weight}]}, "task 'x': the weight is")
            for weight in (-1, float("nan"), float("inf"), "3", None, True, [1], 10**400, 1e200)
        ),
        ({"tasks": tasks(1, 2), "edges": [{"source": 1, "target": 2}]}, "from task 1 to task 2: the weight is missing"),
        *(({"tasks": tasks(bad)}, r"tasks\[0\]: \"id\" is") for bad in (1.5, None, True, [1], 2**64, "\ud800")),
        ({"tasks": [{"weight": 1}]}, r'tasks\[0\]: has no "id"'),
        ({"tasks": tasks(1), "edges": [[1, 1, 1]]}, r'edges\[0\]: has no "source"'),
        ({"tasks": {"a": 1}}, '"tasks" must be a list'),
        ({"tasks": tasks(1, 2), "links": edges((1, 2))}, "has 'links', but no \"edges\""),
        ([1, 2], "is not a task graph"),
    ],
)
def test_a_bad_graph_names_its_tasks(graph_of, content, message):
    with pytest.raises(PimvizError, match=message) as caught:
        graph_of(content)
    assert caught.value.file.endswith("graph.json")


def test_files_as_people_save_them(tmp_path):
    text = json.dumps({"tasks": tasks("é", 2), "edges": edges(("é", 2))}, indent=1, ensure_ascii=False)
    (path := tmp_path / "graph.gz").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig")))
    assert pimviz.schedule(str(path)).makespan == 2


def test_a_graph_made_of_frames_is_saved_and_read(tmp_path):
    graph = pimviz.TaskGraph(pd.DataFrame(tasks("a", "b")), pd.DataFrame(edges("ab")))
    graph.save(tmp_path / "saved.json")
    again = pimviz.read_graph(tmp_path / "saved.json")
    assert again.tasks.equals(graph.tasks) and again.edges.equals(graph.edges)
    with pytest.raises(PimvizError, match="the edges have no column 'weight'"):
        pimviz.TaskGraph(graph.tasks, graph.edges[["source", "target"]])


def test_a_graph_saved_as_version_1_opens_and_a_newer_one_is_refused(tmp_path):
    sample = Path(__file__).with_name("version_1.json")
    graph = pimviz.read_graph(sample)
    assert graph.tasks.values.tolist() == [[0, 80], ["b", 40]] and graph.edges.values.tolist() == [[0, "b", 120]]
    graph.save(path := tmp_path / "saved.json")
    assert json.loads(path.read_text()) == json.loads(sample.read_text())
    path.write_text(sample.read_text().replace('"pimviz_version": 1', '"pimviz_version": "1"'))
    assert pimviz.read_graph(path).tasks.equals(graph.tasks)
    path.write_text(sample.read_text().replace('"pimviz_version": 1', '"pimviz_version": 2'))
    with pytest.raises(PimvizError, match="of version 2, but this pimviz reads up to 1"):
        pimviz.read_graph(path)


def test_any_values_give_a_schedule_or_an_error(graph_of):
    rng, outcomes = random.Random(0), set()
    for _ in range(200):
        content = {"tasks": tasks(0, 1, 2), "edges": edges((0, 1), (1, 2))}
        for entry in rng.sample(content["tasks"] + content["edges"], rng.randint(1, 2)):
            entry[rng.choice(list(entry))] = rng.choice([0, 2, 1e30, 5e-324, -0.0, 2**63 - 1, "", "1", {}, None])
        try:
            outcomes.add(pimviz.schedule(graph_of(content), 2, rng.choice(["dcp", "best"])).makespan >= 0)
        except PimvizError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
