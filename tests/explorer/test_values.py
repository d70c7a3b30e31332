import random

import numpy as np
import onnx
import pytest

import pimviz
from pimviz.core.execution.grids import Grid
from pimviz.explorer import answers
from pimviz.explorer.expression import Expression
from pimviz.explorer.opening import open_session
from pimviz.explorer.parts import Picture
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.values_network.view import REPORT_SHADES, verdict
from tests.core.execution.planting import NETWORKS, copied, first, shift
from tests.dumps.small import copy, one_core, weight
from tests.explorer.scripts import run_script
from tests.explorer.views import parts_in, text_of, view_of

SECRETS = np.arange(8, dtype=np.float32).reshape(2, 4) + 1000.5
VALUES = {"tab": "values"}


def reported(source, screen="values", selection=(), **options):
    """A view as a report has it, with the function that gives an expression's value."""
    session = open_session(source, **options)
    session.live, session.selection = False, {**session.selection, **dict(selection)}
    return answers.view_of(screen, Scene(session, session.selection)), session.value


def numbers(content, value):
    """Every float that goes to the page."""
    if isinstance(content, Expression):
        return numbers(value(content), value)
    if hasattr(content, "items"):
        return {number for _, part in content.items() for number in numbers(part, value)}
    if isinstance(content, list | tuple):
        return {number for part in content for number in numbers(part, value)}
    if isinstance(content, Picture):
        return numbers(content.figure, value)
    return set(np.ravel(content).tolist()) if np.asarray(content).dtype.kind == "f" else set()


def patches(content, tab):
    return [go.arguments[0] for go in parts_in(content, "go") if go.arguments[0].get("tab") == tab]


def copied_frame(explorer):
    exec(explorer.code, names := {})  # noqa: S102
    return names["frame"]


@pytest.mark.parametrize("reference", [None, np.zeros((2, 2))])
@pytest.mark.parametrize("output", [-1, 0])
def test_a_report_holds_no_weight_even_where_the_wrong_op_copies_one(reference, output):
    view = "2x2xf32, strided<[4, 1]>"
    body = f"""%v = memref.subview %w[0, 0] [2, 2] [1, 1] : <2x4xf32> to <{view}>
        {copy("hd", "%r", "2x2xf32", "%v", view)}
        pim.vvmul(%r, %a, %r)"""
    dump = one_core(["2x2xf32"], "2x2xf32", body, **weight("2x4xf32", SECRETS))
    assert 1004.5 in pimviz.explore(dump, selection=VALUES).frame["expected"].tolist()

    view, value = reported(dump, selection={"output": output}, reference=reference)
    held = numbers([view.body, view.data, view.frame], value)
    assert "no weights" in text_of(view.inspector)
    assert held and not held & set(SECRETS.ravel().tolist())
    assert not any(f"{secret:g}" in text_of(view.body) for secret in SECRETS.flat)


def test_a_report_holds_the_values_around_the_element_that_it_opens_on_and_its_way_back():
    size = 300_000
    dump, inputs = one_core([f"{size}xf32"], f"{size}xf32", "pim.vrelu(%a, %r)"), [np.arange(size)]
    view, value = reported(pimviz.trace_output(dump, np.zeros(size), inputs, index=size - 1))
    exact = value(view.data["exact"])
    assert view.headline == f"Output 0 differs from the reference in {size - 1:,} of {size:,} elements"
    assert (len(exact["actual"]), exact["actual"][-1]) == (1 << 17, size - 1)
    assert value(view.frame)["index"].tolist() == [f"[{size - 1}]"] * 3


def test_a_typed_reference_and_the_picked_element_are_in_the_copied_python(tmp_path):
    dump = pimviz.example("strided_fault")
    (right,) = pimviz.execute(dump, flat=True)
    right.flat[5] += 1
    np.save(path := tmp_path / "a right.npy", right)
    explorer = pimviz.explore(dump, selection={**VALUES, "reference": str(path)})
    assert view_of(explorer).headline == "Output 0 differs from the reference in 1 of 48 elements"
    explorer.select(element=7)
    assert "This element is as expected" in text_of(view_of(explorer).body)
    assert copied_frame(explorer).equals(explorer.frame)
    for key, bad in (("element", 48), ("output", 3), ("element", "x")):
        assert key in answers.view_of("values", Scene(open_session(dump), {"output": 0, key: bad})).refused
    explorer.select(reference="absent.npy", element=None)
    assert "absent.npy" in text_of(view_of(explorer).body)


def test_a_wrong_element_of_a_network_leads_to_source_and_memory():
    folder = pimviz.example("network_fault")
    explorer = pimviz.explore(folder, selection={**VALUES, "inputs": str(folder / "input.npy")})
    view = view_of(explorer)
    assert view.headline == "Values first go wrong in conv1, where the program gets 56 of 6,912 elements wrong"
    assert explorer.frame["wrong"].tolist() == [56, 41, 468, 52, 19, 7]
    for tab in ("source", "memory"):
        assert {"core": 1, "pc": 565}.items() <= patches(view.inspector, tab)[0].items()

    explorer.select(layer="fc2", element=3)
    view = view_of(explorer)
    assert (view.headline, "wrong values of fc1" in text_of(view.detail)) == (
        "The program gets 7 of 7 elements of fc2 wrong",
        True,
    )
    assert copied_frame(explorer).equals(explorer.frame)
    listed = {(each["core"], each["pc"]) for each in patches(view.body, "source")}
    assert listed == set(zip(explorer.frame["core"], explorer.frame["pc"], strict=True))


def test_a_result_opens_on_its_element_and_findings_are_listed(tmp_path):
    folder = copied(NETWORKS / "branches_element", tmp_path)
    shift(folder, first(folder, "VVMUL", skip=1), "source_1", 1, notes=False)
    with pytest.warns(pimviz.PimvizWarning):
        found = pimviz.first_divergence(folder, seed=3)
    explorer = pimviz.explore(found)
    assert explorer.frame.equals(found.origins)
    assert (view_of(explorer).headline, "notes-differ" in text_of(view_of(explorer).inspector)) == (
        found.headline,
        True,
    )
    assert verdict(Scene(open_session(folder), {})).is_fault
    assert verdict(Scene(open_session(NETWORKS / "branches_element"), {})) == (
        "All 8 layers agree with onnxruntime",
        False,
    )
    assert verdict(Scene(open_session(pimviz.example("tiled_conv")), {})) is None


def test_a_networks_report_has_no_weight_and_few_exact_values():
    folder = pimviz.example("network_fault")
    view, value = reported(folder, "values_network", {"layer": "conv1"})
    weights = {
        w for each in onnx.load(folder / "model.onnx").graph.initializer for w in onnx.numpy_helper.to_array(each).flat
    }
    assert not numbers([view.body, view.data["exact"], view.frame], value) & weights
    assert len(np.unique([trace["z"] for trace in value(view.figure)["data"][:2]])) <= REPORT_SHADES
    assert len(view.data["ways"]) == 44
    assert len(value(view.data["exact"])["actual"]) < 100


def test_the_script_finds_the_same_bins_and_indices():
    rng, cases = random.Random(0), []
    for _ in range(30):
        grid = Grid.of([rng.choice([1, 3, 40, 333]) for _ in range(rng.randint(1, 3))])
        cases.append((grid, rng.randrange(grid.rows * grid.columns)))
    function = "(m, cases) => cases.map(([grid, at]) => [m.binOf(grid, at), m.unravel(at, grid.shape)])"
    got = run_script("screens/values/grid.js", function, [(grid._asdict(), at) for grid, at in cases])
    assert got == [[list(grid.bin_of(at)), list(np.unravel_index(at, grid.shape))] for grid, at in cases]
