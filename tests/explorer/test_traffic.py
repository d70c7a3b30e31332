import random
from collections import Counter

import pytest

import pimviz
from pimviz.core.trace import GLOBAL_MEMORY, event_layers
from pimviz.explorer import answers
from pimviz.explorer.screens.timeline.packing import packed_events, packed_layers
from pimviz.explorer.screens.traffic.view import network_data
from pimviz.explorer.session import session_of
from pimviz.plots.flows import flows_of, network_of_run, traffic_summary
from pimviz.plots.run_summary import place_name
from pimviz.support.units import format_bytes, percent, plural
from tests.explorer.scripts import FOLDER, run_script
from tests.explorer.timeline_runs import assert_same_figure, run_of, some_window
from tests.explorer.views import view_of

FILL = """async ({ flowsIn, summary }, { folder, network, events, layers, figures, choices }) => {
  const names = ["timeline/run", "timeline/lanes", "traffic/figures"];
  const modules = await Promise.all(names.map((name) => import(`${folder}/${name}.js`)));
  const { Run, filled, matrixArrays, gridArrays } = Object.assign({}, ...modules);
  return choices.map((choice) => {
    const flows = flowsIn(new Run(events), layers, choice);
    return {
      flows: flows.map(({ source, target, messages, bytes }) => [source, target, messages, bytes]),
      summary: summary(network, flows, choice),
      figures: [matrixArrays, gridArrays].map((arrays, at) => filled(figures[at], arrays(network, flows, choice))),
    };
  });
}"""
PICTURES = (pimviz.plots.traffic_matrix.spec, pimviz.plots.traffic_grid.spec)


def test_the_frame_and_the_headline_follow_the_window_the_layer_and_the_measure():
    trace, rng = run_of("layers"), random.Random(3)
    explorer = pimviz.explore(trace, selection={"tab": "traffic"})
    moves = trace.events.query("op in ('send', 'ld', 'st')")
    for layer, measure in ((None, "bytes"), (None, "messages"), ("conv2", "messages"), ("conv1", "bytes")):
        window = [rng.uniform(0, 1e5), rng.uniform(2e5, 3e5)]
        explorer.select(window=window, layer=layer, traffic_measure=measure)
        sums = Counter()
        for move in moves.itertuples():
            if window[0] <= move.end_ns <= window[1] and layer in (None, move.layer):
                pair = (GLOBAL_MEMORY, move.core) if move.op == "ld" else (move.core, move.peer)
                sums[pair] += move.bytes if measure == "bytes" else 1
        assert explorer.frame.set_index(["source", "target"])[measure].to_dict() == sums
        (source, target), most = max(sorted(sums.items()), key=lambda item: item[1])
        amount = format_bytes(most) if measure == "bytes" else plural(most, "message")
        said = f"from {place_name(source)} to {place_name(target)}: {amount}, {percent(most / sums.total())} of"
        assert view_of(explorer).headline.endswith(f"{said} the total")


def test_an_empty_window_has_no_rows():
    explorer = pimviz.explore(run_of("stuck"), selection={"tab": "traffic", "window": (1, 3)})
    assert (list(explorer.frame), len(explorer.frame)) == (["source", "target", "messages", "bytes"], 0)
    assert view_of(explorer).headline.startswith("In the 2 ns from 1 ns, no data moves")


@pytest.mark.parametrize("unfit", [{"flow": "3 → 1"}, {"flow": [0, 1]}, {"traffic_measure": "hops"}])
def test_what_cannot_be_shown_is_refused(unfit):
    explorer = pimviz.explore(run_of("stuck"), selection={"tab": "traffic"})
    settled, view = answers.shown(session_of(explorer), explorer.selection | unfit)
    assert set(settled.refused) == set(unfit) and view.headline


@pytest.mark.parametrize("kind", ["layers", "foreign", "many cores", "empty"])
def test_the_page_has_python_s_flows_headline_and_figures(kind):
    trace, rng = run_of(kind), random.Random(kind)
    network, layers, pairs = network_of_run(trace), event_layers(trace), flows_of(pimviz.traffic(trace))
    choices = [{"measure": network.measure(None)}]
    for _ in range(5 if pairs else 1):
        options = {
            "window": some_window(trace, rng),
            "layer": layers and rng.choice(layers.names),
            "core": rng.choice(network.places).core,
            "flow": list(rng.choice(pairs)[:2]) if pairs else None,
        }
        chosen = {name: value for name, value in options.items() if value is not None and rng.random() < 0.5}
        choices.append(chosen | {"measure": network.measure(rng.choice([None, "messages"]))})
    data = {"folder": (FOLDER / "screens").as_uri(), "network": network_data(trace), "choices": choices}
    data |= {
        "events": packed_events(trace),
        "layers": packed_layers(trace),
        "figures": [draw(trace) for draw in PICTURES],
    }
    for choice, made in zip(choices, run_script("screens/traffic/flows.js", FILL, data), strict=True):
        part = choice.get("window"), choice.get("layer")
        flows = flows_of(pimviz.traffic(trace, *part))
        assert made["flows"] == list(map(list, flows))
        assert tuple(made["summary"]) == traffic_summary(flows, choice["measure"], *part)
        for draw, figure in zip(PICTURES, made["figures"], strict=True):
            assert_same_figure(draw(trace, **choice), figure)
