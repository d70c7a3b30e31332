import dataclasses
import json
import statistics

import pytest

import pimviz
from pimviz import PimvizError
from pimviz.analysis.scheduling import methods
from pimviz.analysis.scheduling.graph import network_of
from pimviz.support.compiling import always_compiled, never_compiled
from tests.analysis.scheduling.checker import Naive, faults
from tests.analysis.scheduling.graphs import KINDS, awkward_graph, make_graph
from tests.shared import CORPUS, needs_corpus

ALGORITHMS = ["best", "heft", "dcp"]
GRAPHS = CORPUS / "graphs"


def content_of(weights, *edges):
    return {
        "tasks": [{"id": task, "weight": weight} for task, weight in enumerate(weights)],
        "edges": [dict(zip(("source", "target", "weight"), edge, strict=True)) for edge in edges],
    }


DIAMOND = content_of([2, 10, 10, 3], (0, 1, 1), (0, 2, 1), (1, 3, 4), (2, 3, 4))


def places(result):
    return list(zip(result.tasks["core"], result.tasks["start"], strict=True))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_diamond_worked_by_hand(graph_of, algorithm):
    # One branch moves to a second core and starts at 3. The join follows it, and waits until 12 + 4 for the other.
    result = pimviz.schedule(graph_of(DIAMOND), 2, algorithm)
    assert (result.makespan, result.lower_bound, result.cores_used) == (19, 15, 2)
    assert sorted(result.tasks["start"]) == [0, 2, 3, 16]
    assert sorted(result.tasks["slack"]) == [0, 0, 0, 3]
    assert "Makespan 19 for 4 tasks on 2 cores: 27% above the lower bound of 15" in repr(result)
    assert pimviz.schedule(graph_of(DIAMOND), 1, algorithm).makespan == 25


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"core": [0, 0, 0, 1]}, "overlap"),
        ({"core": [0, 0, 1, 0]}, "before the data"),
        ({"core": [0, 0, 2, 2]}, "numbered"),
        ({"finish": [2, 11, 13, 19]}, "its weight"),
        ({"id": [0, 1, 1, 3]}, "once"),
        ({"start": [0, 2, 3, 17], "finish": [2, 12, 13, 20]}, "makespan"),
    ],
)
def test_the_checker_finds_each_fault(graph_of, change, fault):
    good = pimviz.schedule(graph_of(DIAMOND), 2, "heft")
    assert faults(DIAMOND, good, 2) == []
    assert fault in " ".join(faults(DIAMOND, dataclasses.replace(good, tasks=good.tasks.assign(**change)), 2))


@pytest.mark.parametrize("seed", range(60))
def test_heft_and_dcp_take_the_published_steps(graph_of, seed):
    content, cores = awkward_graph(seed), [None, 2, 3][seed % 3]
    graph, naive = graph_of(content), Naive(content)
    heft, dcp, best = (pimviz.schedule(graph, cores, name, effort=0.1) for name in ("heft", "dcp", "best"))
    assert [faults(content, result, cores) for result in (heft, dcp, best)] == [[], [], []]
    assert places(heft) == naive.heft(cores)
    expected, steps = naive.dcp(cores)
    assert places(dcp) == expected
    assert list(zip(dcp.decisions["id"], dcp.decisions["length"], strict=True)) == [
        (content["tasks"][task]["id"], length) for task, length in steps
    ]
    assert best.lower_bound <= best.makespan <= min(heft.makespan, dcp.makespan, graph.tasks["weight"].sum())


@pytest.mark.parametrize(("kind", "cores"), [("sparse", None), ("out_tree", 70), ("in_tree", None), ("sparse", 3)])
def test_heft_on_many_cores_and_many_gaps(graph_of, kind, cores):
    content = make_graph(kind, 400, lightest=0)
    result = pimviz.schedule(graph_of(content), cores, "heft")
    assert places(result) == Naive(content).heft(cores)
    assert cores == 3 or result.cores_used > 64


@pytest.mark.parametrize("kind", KINDS)
def test_best_finds_the_optimum_of_small_graphs(graph_of, kind):
    content = make_graph(kind, 6, ratio=2)
    assert pimviz.schedule(graph_of(content), 2).makespan == Naive(content).optimum(2)


def test_best_beats_the_greedy_rules_and_repeats_itself(graph_of):
    content = make_graph("stencil", 150, ratio=5)
    graph = graph_of(content)
    first, second = (pimviz.schedule(graph, 4, effort=0.3) for _ in range(2))
    assert faults(content, first, 4) == []
    assert first.tasks.equals(second.tasks)
    assert first.makespan < 0.95 * min(pimviz.schedule(graph, 4, name).makespan for name in ("heft", "dcp"))
    assert first.method.startswith("local search from ")
    assert not pimviz.schedule(graph, 4, effort=0).method.startswith("local search")


def test_best_keeps_dear_communication_on_one_core(graph_of):
    result = pimviz.schedule(graph_of(content_of([5, 5, 1], (0, 2, 100), (1, 2, 100))))
    assert (result.makespan, result.method) == (11, "one core")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("scale", [0.1, 1e-9, 1e12])
def test_weights_need_not_be_whole(graph_of, algorithm, scale):
    content = make_graph("layered", 40)
    whole = pimviz.schedule(graph_of(content), 3, "dcp")
    for entry in content["tasks"] + content["edges"]:
        entry["weight"] *= scale
    result = pimviz.schedule(graph_of(content), 3, algorithm, effort=0.1)
    assert faults(content, result, 3) == []
    assert result.tasks["slack"].min() == 0
    if algorithm == "dcp":  # Rounding decides no tie.
        assert result.tasks["core"].equals(whole.tasks["core"])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("weights", "makespan"), [([], 0), ([7], 7), ([0, 0], 0), ([3, 4, 5], 5)])
def test_graphs_without_edges(graph_of, algorithm, weights, makespan):
    result = pimviz.schedule(graph_of(content_of(weights)), 10**12, algorithm)
    assert faults(content_of(weights), result, None) == []
    assert result.makespan == result.lower_bound == makespan
    assert "no schedule can be shorter" in result._repr_html_()


def test_a_large_graph(graph_of):
    content = make_graph("layered", 6000)
    graph = graph_of(content)
    heft, best = pimviz.schedule(graph, 16, "heft"), pimviz.schedule(graph, 16, effort=0.1)
    assert faults(content, heft, 16) == faults(content, best, 16) == []
    assert best.makespan <= heft.makespan
    assert len(repr(best) + best._repr_html_() + graph._repr_html_()) < 6000
    with pytest.raises(PimvizError, match="DCP takes at most 5,000 tasks"):
        pimviz.schedule(graph, 16, "dcp")


def test_edited_weights_are_used_and_checked(graph_of):
    graph = graph_of(DIAMOND)
    graph.edges["weight"] = 0
    assert pimviz.schedule(graph).makespan == 15
    graph.tasks.loc[2, "weight"] = -1
    with pytest.raises(PimvizError, match="task 2: the weight is -1"):
        pimviz.schedule(graph)


@pytest.mark.parametrize(
    "arguments", [{"cores": 0}, {"cores": 2.5}, {"cores": True}, {"algorithm": "fastest"}, {"effort": float("nan")}]
)
def test_bad_arguments(graph_of, arguments):
    with pytest.raises(PimvizError, match=next(iter(arguments))):
        pimviz.schedule(graph_of(DIAMOND), **arguments)


def test_the_command(cli, graph_of, tmp_path):
    path = graph_of(DIAMOND | {"tasks": [*DIAMOND["tasks"], {"id": "=1+1", "weight": 1}]}).path
    status, out, _ = cli("schedule", path, "--cores", 2, "--algorithm", "DCP", "--csv", tmp_path / "tasks.csv")
    assert (status, out.splitlines()[1]) == (0, "Made by DCP.")
    assert out.startswith("Makespan 19 for 5 tasks on 2 cores")
    assert "\n'=1+1," in (tmp_path / "tasks.csv").read_text()
    answer = json.loads(cli("schedule", path, "-c", 1, "--json").out)
    assert (answer["makespan"], answer["lower_bound"], len(answer["tasks"])) == (26, 26, 5)
    assert "added here" in cli("schedule", pimviz.example("task_graph"), "--hidden-edges", "--effort", 0).out
    path.write_text(json.dumps(content_of([1, 1], (0, 1, 1), (1, 0, 1))))
    status, _, err = cli("schedule", path)
    assert (status, err) == (2, f"error: {path}: the graph has a cycle of 2 tasks: 0 -> 1 -> 0\n")


def corpus_runs(name, algorithm):
    for row in json.loads((GRAPHS / name).read_text()):
        result = pimviz.schedule(GRAPHS / row["graph"], row["cores"], algorithm)
        assert faults(json.loads((GRAPHS / row["graph"]).read_text()), result, row["cores"]) == [], row
        yield row, result


@needs_corpus
def test_dcp_on_the_corpus():
    assert [row for row, result in corpus_runs("dcp.json", "dcp") if result.makespan != row["makespan"]] == []


@needs_corpus
def test_best_on_the_corpus():
    runs = list(corpus_runs("expected.json", "best"))
    assert [row for row, result in runs if result.makespan > row["peer_makespan"]] == []
    assert [row for row, result in runs if result.lower_bound != row["lower_bound"]] == []
    assert 1 <= statistics.mean(result.makespan / row["optimum"] for row, result in runs if row["optimum"]) <= 1.002


@pytest.mark.parametrize("seed", range(3))
def test_schedules_are_the_same_compiled_or_not(graph_of, seed):
    graph, found = graph_of(make_graph(list(KINDS)[seed], 12, 2.0, seed)), []
    for way in (always_compiled, never_compiled):
        with way():
            found.append([pimviz.schedule(graph, 3, name, effort=0.03) for name in ALGORITHMS])
    for compiled, plain in zip(*found, strict=True):
        assert (compiled.method, places(compiled)) == (plain.method, places(plain))


@pytest.mark.parametrize("seed", range(14))
def test_the_calendar_changes_no_choice_of_heft(graph_of, seed, monkeypatch):
    monkeypatch.setattr(methods, "_USUAL_CORES", 200)
    graph = graph_of(make_graph(list(KINDS)[seed % 7], 3000, [0.3, 3][seed % 2], seed, lightest=seed % 3))
    graph.tasks["weight"] *= [1, 0.1][seed // 7]
    (net, order), cores = network_of(graph), [3000, 70][seed % 4 == 3]
    with always_compiled():
        order = methods.sorted_by(-net.weight - methods.rests(net, methods.apart(order)), order)
        assert (methods.heft(net, order, cores).core == methods.list_schedule(net, order, cores).core).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_replay_has_the_length_of_each_step_and_ends_as_the_schedule(graph_of, seed):
    result = pimviz.schedule(graph_of(awkward_graph(seed)), seed % 4 or None, "dcp")
    steps = [result.replay(step) for step in result.decisions["step"]]
    assert [step.makespan for step in steps] == result.decisions["length"].tolist()
    assert steps[-1].tasks.equals(result.tasks)
    with pytest.raises(PimvizError, match="from 0 to"):
        result.replay(len(steps) + 1)
