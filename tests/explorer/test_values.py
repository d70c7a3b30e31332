import numpy as np
import pytest

import pimviz
from pimviz.explorer.opening import open_session
from pimviz.explorer.screens.values import view as values
from tests.dumps.small import copy, one_core, weight

SECRETS = np.arange(8, dtype=np.float32).reshape(2, 4) + 1000.5


def embedded(source, **options):
    session = open_session(source, **options)
    return [query(session, **arguments) for query, arguments in values.SCREEN.embedded(session, session.default_stage)]


def numbers(answer):
    if hasattr(answer, "items"):
        return {number for _, part in answer.items() for number in numbers(part)}
    if isinstance(answer, list):
        return {number for part in answer for number in numbers(part)}
    return set(np.ravel(answer).tolist()) if np.asarray(answer).dtype.kind == "f" else set()


@pytest.mark.parametrize("reference", [None, np.zeros((2, 2))])
def test_a_report_holds_no_weight_even_where_the_wrong_op_copies_one(reference):
    view = "2x2xf32, strided<[4, 1]>"
    body = f"""%v = memref.subview %w[0, 0] [2, 2] [1, 1] : <2x4xf32> to <{view}>
        {copy("hd", "%r", "2x2xf32", "%v", view)}
        pim.vvmul(%r, %a, %r)"""
    dump = one_core(["2x2xf32"], "2x2xf32", body, **weight("2x4xf32", SECRETS))
    session = open_session(dump)
    assert 1004.5 in numbers(values.elements(session, session.default_stage.name, values.FIRST_WRONG_OP, 0))

    answers = embedded(dump, reference=reference)
    assert answers[0]["divergence"]["line"] == 7 and "no weights" in answers[0]["assumptions"][-1]
    assert numbers(answers) and not numbers(answers) & set(SECRETS.ravel().tolist())


def test_a_report_holds_the_pages_and_the_way_back_of_the_element_that_it_opens_on():
    size = 40 * values.PAGE
    dump, inputs = one_core([f"{size}xf32"], f"{size}xf32", "pim.vrelu(%a, %r)"), [np.arange(size)]
    summary, maps, *pages, way_back = embedded(pimviz.trace_output(dump, np.zeros(size), inputs, index=size - 1))
    assert summary["outputs"][0]["wrong"] == maps["wrong"].sum() == size - 1
    assert len(pages) == values.REPORT_PAGES and pages[0]["actual"][-1] == size - 1
    assert way_back["ops"]["index"].tolist() == [f"[{size - 1}]"] * 3
