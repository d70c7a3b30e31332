"""A program carries its layers to its instructions and events, and finds them only when they are asked for."""

import pickle

import numpy as np

import pimviz
from pimviz.core.isa import Layers, attach_layers, has_layers, layers_of
from pimviz.core.trace import event_layers
from tests.core.sim.cases import chip, looping, op, program
from tests.dumps.small import one_core

FILL = op("lldi", len=16)
NAMES = ("stem", "unused", "head")


def two_cores(calls):
    made = program([FILL, FILL, FILL], [FILL, FILL])
    attach_layers(made, lambda: calls.append(1) or Layers(NAMES, np.array([0, -1, 2, 2, 0])))
    return made


def test_layers_are_found_once_and_only_for_the_column():
    made = two_cores(calls := [])
    trace = pimviz.simulate(made, chip())
    for analysis in (repr, pimviz.stalls, pimviz.critical_path, pimviz.traffic, pimviz.energy):
        analysis(trace)
    assert has_layers(made)
    assert layers_of(pickle.loads(pickle.dumps(made))) is None  # noqa: S301
    assert calls == []
    for frame in (trace.events, made.instructions):
        assert frame["layer"].cat.codes.tolist() == [0, -1, 2, 2, 0]
        assert tuple(frame["layer"].cat.categories) == NAMES
    assert calls == [1]


def test_every_round_has_its_layers_also_when_reopened(tmp_path):
    trace = pimviz.simulate(two_cores([]), chip(looping(60)))
    trace.save(tmp_path / "t.parquet")
    again = pimviz.read_trace(tmp_path / "t.parquet")
    events = again.events
    assert events["round"].max() > 0
    assert event_layers(again).names == NAMES
    assert event_layers(again).codes.tolist() == [[0, -1, 2, 2, 0][row] for row in 3 * events["core"] + events["pc"]]
    assert layers_of(again.program).codes.tolist() == [0, -1, 2, 2, 0]


def test_without_layers_there_is_no_column():
    trace = pimviz.simulate(program([FILL]), chip())
    assert event_layers(trace) is None
    assert "layer" not in {*trace.events, *trace.program.instructions}


def test_a_lowered_instruction_has_the_layer_of_its_op():
    dump = one_core(["4xf32"], "4xf32", 'pim.vrelu(%a, %r) {onnx_node_name = "relu1"}')
    layers = pimviz.lower(dump).instructions["layer"]
    assert layers.cat.codes.tolist() == [-1] * 3 + [0] * 3 + [-1] * 2
    assert layers.cat.categories.tolist() == ["relu1"]
