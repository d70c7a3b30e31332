"""Traffic: who talks to whom?

The script applies every key in the page. The view applies them too, for `explorer.frame`, `explorer.figure` and the
copied Python.
"""

from __future__ import annotations

from typing import Any

import pimviz
from pimviz.core.trace import GLOBAL_MEMORY, Trace
from pimviz.explorer.expression import call
from pimviz.explorer.parts import Picture, button, columns, go, picker, spacer, toolbar
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.timeline import runs
from pimviz.explorer.screens.timeline.packing import packed_events, packed_layers
from pimviz.explorer.view import Key, Screen, View
from pimviz.plots.flows import WORDS, flow_name, flows_of, network_of_run, traffic_summary
from pimviz.plots.network_grid import GRID
from pimviz.plots.theme import COLOURS
from pimviz.support.units import plural

_MEMORY = "memory"
"""As the selection's `flow`: all that goes to and from global memory."""

_KEYS = ("window", "layer", "core", "flow", "traffic_measure")
_NOTES = {"all": "{pairs}, all shown", "some": "{pairs}: the matrix has all, and the grid the {most} heaviest"}
_LACKS = runs.LACKS | {"flow": "This run has no flow {}"}


def network_data(trace: Trace) -> dict[str, Any]:
    """The places, sizes and words that the script fills the figures by, and the flows of the whole run."""
    colours = {name: COLOURS[name] for name in ("text", "fill", "paper")}
    return vars(network_of_run(trace)) | {
        "grid": GRID,
        "words": WORDS,
        "colours": colours,
        "pairs": pimviz.traffic(trace),
    }


def view(scene: Scene) -> View:
    network, get = network_of_run(runs.run_of(scene)), scene.get
    places = {place.core: place for place in network.places}
    whole = flows_of(scene.value(call(pimviz.traffic, scene.trace)))
    pairs = {flow_name(places, flow.source, flow.target): flow[:2] for flow in whole}
    known = {
        "layer": runs.layer_names(scene) if get("layer") else (),
        "core": [core for core in places if core >= 0],
        "flow": [*pairs, *[_MEMORY] * (GLOBAL_MEMORY in places)],
        "traffic_measure": ["messages", *["bytes"] * network.is_sized],
    }
    if unfit := [key for key, values in known.items() if key in scene.selection and get(key) not in values]:
        why = {
            key: _LACKS.get(key, "This run's traffic cannot be measured in {}").replace("{}", str(get(key)))
            for key in unfit
        }
        return View(headline="", refused=why)

    core = GLOBAL_MEMORY if get("flow") == _MEMORY and get("core") is None else get("core")
    values = {
        "window": get("window"),
        "layer": get("layer"),
        "measure": get("traffic_measure"),
        "core": core,
        "flow": pairs.get(get("flow")),
    }
    given = {name: scene.argument(name, value) for name, value in values.items()}
    frame = call(pimviz.traffic, scene.trace, window=given["window"], layer=given["layer"])
    flows, measure = flows_of(scene.value(frame)), network.measure(values["measure"])
    headline, detail = traffic_summary(flows, measure, scene.window, get("layer"))
    matrix, grid = (
        call(draw, scene.trace, **given) for draw in (pimviz.plots.traffic_matrix, pimviz.plots.traffic_grid)
    )
    layout = f"{network.rows} × {network.columns} grid" if network.is_laid_out else "layout not given: cores in order"
    summed = "neighbouring cores summed" if len(network.groups) < len(places) else None
    measures = picker("Measure", "traffic_measure", [(None, "bytes"), ("messages", "messages")], get("traffic_measure"))
    notes = {
        name: f"{runs.origin(scene)} · {note}".replace("{most}", str(GRID.most_arrows)) for name, note in _NOTES.items()
    }
    return View(
        headline=headline,
        detail=detail,
        body=[
            toolbar(
                spacer(), runs.run_picker(scene), network.is_sized and measures, button("Whole run", go(window=None))
            ),
            columns(
                Picture("Source by target", matrix, "Source by target", summed),
                Picture(
                    "On the chip",
                    grid,
                    "On the chip",
                    layout,
                    cleared={"core": None, "flow": None, "pc": None, "round": None},
                ),
            ),
        ],
        note=notes["some" if len(flows) > GRID.most_arrows else "all"].replace("{pairs}", plural(len(flows), "pair")),
        frame=frame,
        figure=matrix,
        script_makes_frame=True,
        data={
            "network": call(network_data, scene.trace),
            "events": call(packed_events, scene.trace),
            "layers": call(packed_layers, scene.trace),
            "notes": notes,
            "lacks": _LACKS,
            "picking": runs.on_picking(scene),
            "isLowered": scene.is_lowered,
        },
    )


SCREEN = Screen(
    tab="traffic",
    title="Traffic",
    position=70,
    applies=lambda scene: scene.has_run,
    view=view,
    is_of_run=True,
    follows=[{"flow": Key(key, "flow {}")}.get(key, key) for key in _KEYS],
    scripted=_KEYS,
)
