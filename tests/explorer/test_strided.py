import random

import numpy as np
import pytest

import pimviz
from pimviz import plots
from pimviz.analysis.strided.cases import cases_of
from pimviz.explorer.parts import pictures_in
from tests.explorer.twins import assert_same, assert_same_figure, in_page, some_range, views
from tests.explorer.views import text_of, view_of
from tests.shared import CORPUS, needs_corpus

FAULT = pimviz.example("strided_fault")
LOOPS = """
func.func @main(%open: memref<?xf32>, %n: index) {
  %a = memref.alloc() : memref<3x4x6x8xf32>
  %b = memref.alloc() : memref<8x8xf32>
  %wide = memref.alloc() : memref<300x700xi8>
  %band = memref.subview %wide[120, 3] [200, 300] [1, 2]
      : memref<300x700xi8> to memref<200x300xi8, strided<[700, 2], offset: 84003>>
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 3 {
      %p = memref.subview %a[%i, %j, 1, 2] [1, 2, 3, 4] [1, 1, 2, 1]
          : memref<3x4x6x8xf32> to memref<1x2x3x4xf32, strided<[192, 48, 16, 1], offset: ?>>
      %x = memref.load %p[%j, %j, %j, %j] : memref<1x2x3x4xf32, strided<[192, 48, 16, 1], offset: ?>>
      %k = affine.apply affine_map<(d0) -> (d0 * 3)>(%j)
      %from = memref.subview %b[%i, %k] [2, 4] [1, 1] : memref<8x8xf32> to memref<2x4xf32, strided<[8, 1], offset: ?>>
      %to = memref.subview %b[2, 2] [2, 4] [1, 1] : memref<8x8xf32> to memref<2x4xf32, strided<[8, 1], offset: 18>>
      memref.copy %from, %to
          : memref<2x4xf32, strided<[8, 1], offset: ?>> to memref<2x4xf32, strided<[8, 1], offset: 18>>
      %some = memref.subview %open[%k] [%j] [2] : memref<?xf32> to memref<?xf32, strided<[2], offset: ?>>
      %any = memref.subview %b[%n, 0] [2, 4] [1, 1] : memref<8x8xf32> to memref<2x4xf32, strided<[8, 1], offset: ?>>
    }
  }
  return
}
"""
MODULES = [*(f"strided/{name}.js" for name in ("script", "cases", "cells", "fill")), "memory/spans.js"]
IN_REPORT = """async (page, {data, selections}, load) => {
  const [{cases}, held, results] = [load(data.index), load(data.held), []];
  for (const selection of selections) {
    const found = await page.selectedCase(cases, (id) => page.loadCase(load, data, cases, id), selection);
    const [refused, iteration] = [page.refusedKey(found, selection), page.iterationOf(found, selection)];
    const form = load(held.forms[page.inIteration(held.chosen[found.id], iteration)]);
    const {offset, terms} = page.termsOf(found, iteration, form);
    const error = form.is_fault || !found.error ? [] : [found.error];
    const words = page.withTerms([error, form.headline, error.map(() => "."), form.detail, form.inspector], terms);
    results.push({refused, words});
    if (refused || !form.drawing) continue;
    const cells = page.cellsOf(form.drawing.geometry, offset ?? 0);
    const {element = page.firstPick(cells), dims = {}} = selection;
    const {arrays} = page.stridedArrays(form.drawing, cells, element, dims, selection);
    const frame = cells.fates.length < 5000 && page.frameOf(cells, offset !== null, form.words.fates);
    results.at(-1).frame = frame && {...frame, verdict: [...cells.fates].map((fate) => frame.verdict.names[fate])};
    results.at(-1).figures = Object.entries(form.blanks).map(([part, blank]) => page.filled(load(blank), arrays[part]));
  }
  return results;
}"""


def legend(figure):
    return [trace.name for trace in figure.data if trace.name]


def seeded_selection(rng, cases, view):
    case = rng.randrange(len(cases.uses))
    use, (cores, steps) = cases.uses[case], cases.places(case)
    at = rng.randrange(max(use.scope.count, 1))
    line = rng.choice([use.line, use.line, use.view.value.line, use.line + 1])
    whole = {"line": line, "value": use.name, "operand": use.operand and use.operand.position, "iteration": at}
    whole |= {"core": int(cores[at]), "step": int(steps[at])} if len(steps) else {}
    selection = {key: value for key, value in whole.items() if value is not None and rng.random() < 0.75}
    form = view(selection).data.get("form")
    if form is None or form.drawing is None or rng.random() < 0.3:
        return selection
    more = {"element": rng.randrange(form.drawing.geometry.size)}
    more["dims"] = {
        "buffer": rng.randrange(4),
        "view": rng.randrange(3),
        f"buffer {rng.randrange(2)}": rng.randrange(3),
    }
    more |= {zoom.key: some_range(rng, zoom.whole) for picture in pictures_in(form.body) for zoom in picture.zooms}
    return selection | {key: value for key, value in more.items() if value is not None}


def plain(content):
    if isinstance(content, dict):
        return plain(content["of"])
    return "".join(map(plain, content)) if isinstance(content, list) else str(content or "").replace(" ", "")


def check_report(source, count):
    session, view = views(source, "strided")
    rng, cases = random.Random(1), cases_of(session.value(session.dump(session.default_stage.name)))
    selections = [{}, *(seeded_selection(rng, cases, view) for _ in range(count))]
    made = in_page(session, MODULES, IN_REPORT, {"data": view({}, live=False).data, "selections": selections})
    for selection, own in zip(selections, made, strict=True):
        expected = view(selection)
        assert own.get("refused") == next(iter(expected.refused), None), selection
        if expected.refused:
            continue
        assert plain(own["words"]) == text_of([expected.headline, expected.detail, expected.inspector]).replace(" ", "")
        for figure, picture in zip(own.get("figures", []), pictures_in(expected.body), strict=True):
            assert_same_figure(figure, session.value(picture.figure), str(selection))
        if own.get("frame"):
            assert_same(own["frame"], session.value(expected.frame), str(selection))


def test_a_report_says_and_draws_what_python_does(tmp_path):
    (tmp_path / "loops.mlir").write_text(LOOPS)
    check_report(tmp_path / "loops.mlir", 30)
    check_report(FAULT, 8)


@pytest.mark.parametrize(
    ("text", "headline", "entries"),
    [
        (
            "memref<16x32xf32> [14, 0] [4, 32] [1, 1]",
            "64 of 128 elements lie outside the buffer",
            ["in the view and read (64)", "in the view, outside the buffer (64)"],
        ),
        (
            "memref<4x4xf32> [0, 2] [1, 4] [1, 1]",
            "2 of 4 elements run past the edge of the view's source",
            ["in the view and read (2)", "in the view, outside its source (2)"],
        ),
        (
            "memref<4x4xf32> [-1, 0] [2, 2]",  # -4 and -3 are outside; 0 and 1 are meant, but -2 and -1 are read.
            "2 of 4 elements lie outside the buffer",
            ["in the view, missed (2)", "read, outside the view (2)", "in the view, outside the buffer (2)"],
        ),
        (
            "memref<4x6xf32> [2, 5] [1, 6] [1, -1]",
            "5 of 6 elements come from the wrong address",
            ["in the view and read (1)", "in the view, missed (5)", "read, outside the view (5)"],
        ),
        (
            "memref<4x6xf32> [1, 0] [2, 6]",
            "The view is one run of 48 B, 24 B into the buffer",
            ["in the view and read (12)"],
        ),
    ],
)
def test_a_typed_view_has_one_verdict(text, headline, entries):
    explorer = pimviz.explore(text)
    assert view_of(explorer).headline == headline
    for figure in (explorer.figure, plots.strided_view(text)):
        assert (figure.layout.title.text, legend(figure)) == (f"<b>{headline}</b>", entries)


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        ("memref<2x0xf32>", "The view is empty, at the start of the buffer"),
        ("memref<?xf32>", "That is not a view that can be drawn"),
        ("memref<100000x100000xf32>", "The view cannot be drawn: it spans more than 67,108,864 elements"),
    ],
)
def test_what_cannot_be_drawn_is_said(text, headline):
    explorer = pimviz.explore(text)
    assert (view_of(explorer).headline, explorer.figure) == (headline, None)


def test_every_elements_verdict_and_the_headline_agree_with_numpy():
    rng = np.random.default_rng(0)
    for _ in range(60):
        shape = rng.integers(1, 7, rng.integers(1, 4))
        offsets, sizes, steps = (
            rng.integers(-1, shape),
            rng.integers(1, 4, len(shape)),
            rng.choice([1, 1, 2, -1], len(shape)),
        )
        text = f"{'x'.join(map(str, shape))} {offsets.tolist()} {sizes.tolist()} {steps.tolist()}"
        index = offsets + np.indices(sizes).reshape(len(shape), -1).T * steps
        address = index @ (np.empty(shape, np.int8).strides)
        tests = {
            "outside the buffer": (address < 0) | (address >= shape.prod()),
            "outside its source": ((index < 0) | (index >= shape)).any(axis=1),
            "wrong address": address != address[0] + np.arange(len(address)),
        }
        frame, title = pimviz.view_elements(text), plots.strided_view.spec(text)["layout"]["title"]["text"]
        assert frame["offset_meant"].tolist() == address.tolist()
        assert frame["verdict"].tolist() == np.select(list(tests.values()), list(tests), "right").tolist()
        worst = next((test.sum() for test in tests.values() if test.any()), None)
        assert title.startswith(f"<b>{worst} of {len(address)} element" if worst else "<b>The view is one run"), text


def test_overlapping_operands_are_drawn(tmp_path):
    (tmp_path / "loops.mlir").write_text(LOOPS)
    explorer = pimviz.explore(tmp_path / "loops.mlir", selection={"tab": "strided", "value": "%from", "step": 9})
    assert view_of(explorer).headline == "3 of 8 elements are also written through %to"  # Row 2, columns 3 to 5.
    assert legend(explorer.figure) == ["in the view (5)", "both read and written (3)", "the other operand (5)"]
    assert explorer.frame.query("verdict == 'overlaps'")["offset_meant"].tolist() == [19, 20, 21]


def test_a_step_alone_opens_its_op_and_what_does_not_fit_is_refused():
    _, view = views(FAULT, "strided")
    access = pimviz.accesses(FAULT).query("value == '%window'").iloc[-1]
    found = view({"core": int(access.core), "step": int(access.step)})
    assert found.line == access.line
    assert f"{access.byte_offset:,} B" in text_of(found.inspector)
    assert view({"line": 1}).refused == {"line": "Line 1 has no memref"}
    assert list(view({"line": int(access.line), "core": 2}).refused) == ["core"]
    assert list(view({"element": 72}).refused) == ["element"]
    assert list(view({"dims": 3, "bytes": "all"}).refused) == ["bytes", "dims"]


@needs_corpus
@pytest.mark.parametrize(
    ("name", "headline"),
    [
        ("fault_non_contiguous_operand", "15 of 16 elements come from the wrong address"),
        ("fault_overlapping_operands", "24 of 28 elements are also read through %subview"),
        ("fault_out_of_bounds", "4 of 8 elements lie outside %alloc_0"),
    ],
)
def test_it_opens_on_the_planted_fault(name, headline):
    assert views(CORPUS / "workspaces" / name, "strided")[1]({}).headline == headline


@needs_corpus
@pytest.mark.parametrize(
    ("name", "headline"),
    [
        ("m_in_bounds_lie", "2 of 4 elements lie outside %a"),
        ("m_for_unsigned", "1 of 1 element lies outside %a"),
        ("m_collapse_gap", "Line 4: shape mismatch"),
    ],
)
def test_it_opens_on_the_iteration_of_a_fault_and_never_reassures_of_an_error(name, headline):
    assert views(CORPUS / "faults" / f"{name}.mlir", "strided")[1]({}).headline == headline


@needs_corpus
def test_a_dma_descriptor_opens_with_its_sizes_and_strides():
    dump = pimviz.read_ir(CORPUS / "mlir/amd-aie/matmul.aiecc.mlir")
    use = next(use for use in cases_of(dump).uses if use.at and "dma" in use.at.op.name and use.view.layout().runs > 1)
    explorer = pimviz.explore(dump, selection={"tab": "strided", "line": use.line})
    assert f"{use.view.layout().runs:,} separate runs" in view_of(explorer).headline
    assert np.array_equal(
        explorer.frame["offset_meant"] - explorer.frame["offset_meant"][0], use.view.layout().offsets().ravel()
    )
