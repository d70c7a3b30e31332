"""Holding what a screen's script makes in a report against what Python gives for the same selection."""

import math

import numpy as np
import pandas as pd
import pytest

from pimviz.explorer import answers
from pimviz.explorer.opening import open_session
from pimviz.explorer.scene import Scene
from pimviz.explorer.wire import Parcel
from tests.explorer.scripts import FOLDER, run_script


def views(source, screen, **options):
    """The session of a source, and a function from a selection to its view, as in the widget or in a report."""
    session = open_session(source, **options)

    def view(selection, live=True):
        session.live = live
        return answers.view_of(screen, Scene(session, {k: v for k, v in selection.items() if v is not None}))

    return session, view


def in_page(session, modules, function, data):
    """`function(exports, data, load)` in Node.js. `exports` are those of all the modules, and `load` takes a handle."""
    values, waiting = {}, [data]

    def handle(expression):
        if expression.key not in values:
            values[expression.key] = session.value(expression)
            waiting.append(values[expression.key])
        return expression.key

    while waiting:
        Parcel(handle).add(waiting.pop())
    imports = ", ".join(f"...(await import({(FOLDER / 'screens' / name).as_uri()!r}))" for name in modules)
    whole = f"async (_, {{data, values}}) => ({function})({{{imports}}}, data, (handle) => values[handle])"
    return run_script("shell/arrays.js", whole, {"data": data, "values": values})


def assert_same(made, expected, place=""):
    """`made` is JSON, in which a missing number is `None`."""
    if isinstance(expected, pd.DataFrame):
        assert list(made) == list(expected.columns), place
        expected = {
            name: column.astype(object).where(column.notna(), None).tolist() for name, column in expected.items()
        }
    if isinstance(expected, dict):
        assert set(made) == set(expected), place
        for name, part in expected.items():
            assert_same(made[name], part, f"{place}.{name}")
    elif isinstance(expected, np.ndarray) and expected.dtype.kind in "iuf" and expected.size:
        np.testing.assert_allclose(np.array(made, float), expected, rtol=1e-9, atol=1e-18, err_msg=place)
    elif isinstance(expected, list | tuple | np.ndarray):
        assert len(made) == len(expected), place
        for at, (own, other) in enumerate(zip(made, expected, strict=True)):
            if type(own) is not type(other) or isinstance(own, list | dict) or own != other:
                assert_same(own, other, f"{place}[{at}]")
    elif isinstance(expected, float):
        assert made == (None if math.isnan(expected) else pytest.approx(expected, rel=1e-9, abs=1e-18)), place
    else:
        assert made == expected, place


def assert_same_figure(made, expected, place=""):
    own, other = (
        {k: v for k, v in each["layout"].items() if k not in ("title", "template")} for each in (made, expected)
    )
    assert [trace.get("uid") for trace in made["data"]] == [trace.get("uid") for trace in expected["data"]], place
    assert_same({"data": made["data"], "layout": own}, {"data": expected["data"], "layout": other}, place)


def some_range(rng, whole):
    """A seeded zoom, or none."""
    start = rng.uniform(*whole)
    return rng.choice([None, [start, start + (whole[1] - start) * rng.uniform(0.05, 1) ** 2]])
