import json

import pytest

import pimviz
from pimviz import PimvizError
from pimviz.analysis.scheduling import extraction, has_tasks
from tests.shared import CORPUS, needs_corpus

# Line 3 defines task 0, whose results are 64 + 16 bytes.
DUMP = """\
func.func private @other(%x: tensor<4xf32>) { %n = spat.compute[] (%x) : [] (tensor<4xf32>) -> tensor<4xf32> { ^bb0(%i: tensor<4xf32>): spat.yield %i : tensor<4xf32> } return }
func.func @main_graph(%arg: tensor<16xf32>, %w: tensor<16x16xf32>, %n: index) {
  %a:2 = spat.compute[%w] (%arg) : [tensor<16x16xf32>] (tensor<16xf32>) -> tensor<16xf32>, tensor<4xf32> {
  ^bb0(%x: tensor<16xf32>):
    %y = spat.vmm %x {weightIndex = 0 : i32} : tensor<16xf32> -> tensor<16xf32>
    %z = tensor.extract_slice %y[0] [4] [1] : tensor<16xf32> to tensor<4xf32>
    spat.yield %y, %z : tensor<16xf32>, tensor<4xf32>
  }
  %half = tensor.extract_slice %a#0[0] [8] [1] : tensor<16xf32> to tensor<8xf32>
  %two = tensor.extract_slice %half[0] [2] [1] : tensor<8xf32> to tensor<2xf32>
  %b = spat.compute[] (%two, %two, %a#1) : [] (tensor<2xf32>, tensor<2xf32>, tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%p: tensor<2xf32>, %q: tensor<2xf32>, %x: tensor<4xf32>):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.addi %c3, %c1 : index
    scf.for %i = %c0 to %c4 step %c1 {
      scf.for %j = %c0 to %i step %c1 {
        %r = spat.relu %x : tensor<4xf32> -> tensor<4xf32>
      }
    }
    %nested = spat.compute[] (%p) : [] (tensor<2xf32>) -> tensor<2xf32> {
    ^bb0(%s: tensor<2xf32>):
      %t = spat.relu %s : tensor<2xf32> -> tensor<2xf32>
      spat.yield %t : tensor<2xf32>
    }
    spat.yield %x : tensor<4xf32>
  }
  %square = tensor.expand_shape %b [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>
  %row = tensor.extract_slice %square[0, 0] [1, 2] [1, 1] : tensor<2x2xf32> to tensor<1x2xf32>
  %c = "spat.compute_batch"(%a#0, %row) <{operandSegmentSizes = array<i32: 1, 1>, laneCount = 4 : i32}> ({
  ^bb0(%x: tensor<1x2xf32>):
    "spat.yield"(%x) : (tensor<1x2xf32>) -> ()
  }) : (tensor<16xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  spat.compute[%c] (%a#0, %half, %a#1) : [tensor<1x2xf32>] (tensor<16xf32>, tensor<8xf32>, tensor<4xf32>) -> () {
  ^bb0(%x: tensor<16xf32>, %y: tensor<8xf32>, %z: tensor<4xf32>):
    spat.yield
  }
  return
}
"""  # noqa: E501


@pytest.fixture
def write(tmp_path):
    def written(text, name="spatial0.mlir"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    return written


def test_raptors_rule_worked_by_hand(write):
    graph = pimviz.task_graph(write(DUMP))
    # A product of 64 B; 0 + 1 + 2 + 3 passes over 16 B and one over 8 B; and twice nothing.
    assert graph.tasks[["id", "weight", "line"]].to_numpy().tolist() == [
        [0, 164, 3],
        [1, 104, 11],
        [2, 1, 31],
        [3, 1, 35],
    ]
    assert list(graph.edges) == ["source", "target", "weight", "bytes", "used_bytes"]
    assert graph.edges.to_numpy().tolist() == [[0, 1, 80, 80, 8 + 16], [0, 3, 80, 80, 80]]
    assert graph.hidden_edges.to_numpy().tolist() == [
        [0, 2, 80, 64, "weights", 31],
        [1, 2, 16, 8, "tensor.expand_shape", 29],
        [2, 3, 8, 8, "weights", 35],
    ]
    assert graph.summarised == 1
    for fact in ("estimated", "overestimates 1 edge", "misses 3 dependencies", "1 batch summarised"):
        assert fact in repr(graph)


def test_hidden_edges_and_other_weights(write):
    dump = pimviz.read_ir(write(DUMP))
    graph = pimviz.task_graph(dump, hidden_edges=True, weights=[1, 2, 3, 4.5], cost_per_byte=0.5)
    assert graph.edges[["source", "target", "weight"]].to_numpy().tolist() == [
        [0, 1, 40], [0, 2, 40], [0, 3, 40], [1, 2, 8], [2, 3, 4],
    ]  # fmt: skip
    assert not graph.estimated
    assert pimviz.schedule(graph).makespan == 10.5
    assert pimviz.task_graph(dump, weights={1: 7}).tasks["weight"].tolist() == [164, 7, 1, 1]
    for options, message in [
        ({"weights": [1]}, "4 tasks, but 1 weight"),
        ({"weights": {4: 1}}, "names task '4'"),
        ({"weights": {2: -1}}, "task 2: the weight is -1"),
        ({"cost_per_byte": -1}, "cost_per_byte"),
    ]:
        with pytest.raises(PimvizError, match=message):
            pimviz.task_graph(dump, **options)


@pytest.mark.parametrize(("old", "new", "line"), [("tensor<4xf32>", "tensor<?xf32>", 3), ("<1x2xf32>", "<*xf32>", 31)])
def test_a_dynamic_shape_names_its_line(write, old, new, line):
    with pytest.raises(PimvizError, match="dynamic shape") as caught:
        pimviz.task_graph(write(DUMP.replace(old, new)))
    assert caught.value.line == line


def test_loops_that_cannot_be_counted(write):
    graph = pimviz.task_graph(write(DUMP.replace("to %i step", "to %n step")))
    assert graph.tasks["weight"][1] == 4 * 16 + 8
    assert "1 loop or if not static, counted once (line 18)" in repr(graph)
    endless = write(DUMP.replace("constant 3 :", "constant 3000000000 :"))
    with pytest.raises(PimvizError, match="runs too often"):
        pimviz.task_graph(endless)
    assert pimviz.task_graph(endless, weights={1: 5}).tasks["weight"].sum() == 171


def test_a_workspace_and_a_pass_log_give_their_dump_with_tasks(write):
    lowered = (pimviz.example("strided_fault") / "dialects/pim1_buff.mlir").read_text()
    write(DUMP, "dialects/spatial0.mlir")
    path = write(lowered, "dialects/pim1_buff.mlir")
    assert pimviz.schedule(path.parent.parent).tasks["line"].tolist() == [3, 11, 31, 35]
    log = write(
        "".join(f"// -----// IR Dump After Pass (p) //----- //\n{text}" for text in (DUMP, lowered)), "log.mlir"
    )
    assert pimviz.task_graph(log).tasks["line"].tolist() == [4, 12, 32, 36]
    assert not has_tasks(pimviz.read_ir(path))
    for source in (path, write(lowered, "other/pim1_buff.mlir").parent):
        with pytest.raises(PimvizError, match="compute op"):
            pimviz.task_graph(source)


def test_the_example_shows_what_it_should():
    graph = pimviz.task_graph(pimviz.example("task_graph"))
    assert (graph.edges["used_bytes"] < graph.edges["bytes"]).any()
    assert graph.hidden_edges["through"].tolist() == ["tensor.concat"] * 2
    assert graph.dump.problems == []


@needs_corpus
def test_the_corpus():
    cases = [case for case in json.loads((CORPUS / "workspaces/expected.json").read_text()) if case.get("task_graph")]
    assert cases
    for case in cases:
        graph = pimviz.task_graph(CORPUS / "workspaces" / case["name"])
        assert len(graph.tasks) == case["task_graph"]["tasks"]
        assert graph.edges.drop(columns="weight").to_dict("records") == case["task_graph"]["edges"]


def test_the_limit_on_dependencies(tmp_path, monkeypatch):
    (tmp_path / "d.mlir").write_text(DUMP)
    monkeypatch.setattr(extraction, "MAX_DEPENDENCIES", 3)
    with pytest.raises(PimvizError, match="limit of 3 dependencies") as caught:
        pimviz.task_graph(tmp_path / "d.mlir")
    assert caught.value.line == 11


def test_a_task_has_the_layer_of_its_op_or_of_one_inside(tmp_path):
    compute = '%{} = "spat.compute"() ({{\n"x.y"() : () -> () {}\n}}) : () -> tensor<4xf32> {}\n'
    layers = [("", 'loc("conv2")'), ('loc("conv1")', ""), ("", "")]
    body = "".join(compute.format(number, *places) for number, places in enumerate(layers))
    (path := tmp_path / "spat.mlir").write_text(f"func.func @main() {{\n{body}return\n}}\n")
    graph = pimviz.task_graph(path)
    for tasks in (graph.tasks, pimviz.schedule(graph, 1, "heft").tasks):
        assert tasks["layer"].cat.categories.tolist() == ["conv2", "conv1"]
        assert tasks["layer"].cat.codes.tolist() == [0, 1, -1]
