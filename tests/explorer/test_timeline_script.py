"""What the Timeline's script makes of a packed run, against what Python makes of the trace."""

import io
import random

import numpy as np
import pandas as pd
import pytest

import pimviz
from pimviz.core.trace import event_layers
from pimviz.explorer.screens.timeline import packing
from pimviz.explorer.screens.timeline.view import plan_data
from pimviz.plots.run_tracks import ORDERS
from pimviz.plots.timeline_plan import plan_of
from pimviz.plots.tracks import Track
from tests.explorer.scripts import FOLDER, run_script
from tests.explorer.timeline_runs import KINDS, assert_same_figure, run_of, some_window

FILL = """async ({ lanesOf, timelineFigure }, { folder, packed, figure, choices, table }) => {
  const names = ["model", "run", "causes", "table", "../../shell/csv"];
  const modules = await Promise.all(names.map((name) => import(`${folder}/${name}.js`)));
  const { Model, Run, causesOf, eventFrame, csvLines } = Object.assign({}, ...modules);
  const model = new Model(packed.plan, packed.spans, new Run(packed.events), packed.layers);
  const figures = choices.map((choice) => {
    const causes = "event" in choice ? causesOf(packed.causes, choice.event, choice.causes) : [];
    return timelineFigure(figure, model, choice, lanesOf(model, choice), causes.map(({ row }) => row));
  });
  const frames = table.parts.map(({ window, layer }) => eventFrame(model, window, layer, table.hasLines));
  return { figures, tables: frames.map((frame) => csvLines(frame).join("")) };
}"""


def some_choice(trace, colour, rng):
    cores, layers, events = trace.cores["core"].tolist(), event_layers(trace), trace.events
    options = {
        "window": some_window(trace, rng),
        "sort": rng.choice(ORDERS),
        "units": rng.sample(cores, min(2, len(cores))),
        "core": rng.choice(cores),
        "layer": layers and rng.choice(layers.names),
        "line": int(rng.choice(events["line"].dropna().tolist())) if "line" in events else None,
        "cores": rng.sample(cores, len(cores) // 3) if rng.random() < 0.3 else None,
    }
    choice = {name: value for name, value in options.items() if value is not None and rng.random() < 0.75}
    if len(near := pimviz.events_in(trace, choice.get("window")).query("unit != 'scalar'")):
        choice |= {"event": rng.choice(near["event"].tolist()), "causes": rng.randint(1, 9)}
    return choice | {"colour": colour}


@pytest.mark.parametrize("kind", KINDS)
def test_the_page_has_python_s_figure_and_frame(kind):
    trace, rng = run_of(kind), random.Random(kind)
    choices = [{"colour": "unit"}, *(some_choice(trace, colour, rng) for colour in plan_of(trace).legends)]
    parts = [{name: choice[name] for name in ("window", "layer") if name in choice} for choice in choices]
    parts.append({"window": [-2.0, -1.0]})
    packed = {name: getattr(packing, f"packed_{name}")(trace) for name in ("events", "spans", "layers", "causes")}
    data = {
        "folder": (FOLDER / "screens/timeline").as_uri(),
        "packed": packed | {"plan": plan_data(trace)},
        "figure": pimviz.plots.timeline.spec(trace),
        "choices": choices,
        "table": {"parts": parts, "hasLines": "line" in trace.events},
    }
    made = run_script("screens/timeline/figure.js", FILL, data)
    for choice, figure in zip(choices, made["figures"], strict=True):
        assert_same_figure(pimviz.plots.timeline.spec(trace, **choice), figure)
    for part, text in zip(parts, made["tables"], strict=True):
        texts = text, pimviz.events_in(trace, **part).to_csv(index=False)
        pd.testing.assert_frame_equal(
            *(pd.read_csv(io.StringIO(each)) for each in texts), check_dtype=False, rtol=1e-12
        )


def test_bins_equal_a_plain_sum_of_overlaps():
    rng, cases = np.random.default_rng(2), []
    for _ in range(30):
        count, kinds, bins = (int(rng.choice(each)) for each in ([1, 8, 9, 64, 3000], [1, 4, 40], [1, 7, 200]))
        edges = np.append(0.0, np.cumsum(rng.integers(0, 4, count) ** 3))
        window = sorted(rng.uniform(-5, edges[-1] + 5, 2)) if rng.random() < 0.7 else [0, max(1, edges[-1])]
        cases.append((edges, rng.integers(0, kinds, count), kinds, window, bins))
    script = "({ Track }, cases) => cases.map(([a, b, c, window, bins]) => new Track(a, b, c).bin(...window, bins))"
    for (edges, of_spans, kinds, window, bins), times in zip(
        cases, run_script("screens/timeline/track.js", script, cases), strict=True
    ):
        cuts = np.linspace(*window, bins + 1)[:, None]
        plain = (np.minimum(cuts[1:], edges[1:]) - np.maximum(cuts[:-1], edges[:-1])).clip(0) @ np.eye(kinds)[of_spans]
        np.testing.assert_allclose(np.reshape(times, (bins, kinds)), plain, atol=1e-7)
        np.testing.assert_allclose(Track(edges, of_spans, of_spans).bin(window, bins, kinds), plain, atol=1e-7)
