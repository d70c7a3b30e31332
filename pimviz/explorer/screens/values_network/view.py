"""Values of a compiled network: wrong elements by layer, one layer's maps, and the instructions behind an element."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import pimviz
from pimviz.core.execution import LayerDivergence
from pimviz.core.execution.execution import verification
from pimviz.core.execution.network.origins import NEVER_WRITTEN
from pimviz.core.execution.network.verification import Verification, sentence
from pimviz.core.isa import code_of, layers_of
from pimviz.core.model import Files
from pimviz.explorer import parts as ui
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.values import elements
from pimviz.explorer.screens.values.given import given_in, quietly
from pimviz.explorer.view import Screen, View
from pimviz.support.errors import PimvizError
from pimviz.support.units import plural
from pimviz.workspace.workspace import contents_of

REPORT_SHADES = 15
REPORT_NEAR = (3, 15)
REPORT_WAYS = 64
"""From how many wrong elements of the first wrong layer a report holds the way back."""
REPORT_LAYERS = 16

_QUICK_PROGRAM_BYTES = 1 << 19
_SMALL_NETWORK = 1 << 18
_SUSPECTS = 2
_REPORT_ROWS, _LISTED_ORIGINS, _MOST_OPEN = 2000, 12, 60
_ROUNDED = (
    "A report holds no weights, which a layer's exact values would give away. So its maps are rounded, and it has"
    " exact values only near the elements that it follows back."
)


def _arguments(scene: Scene) -> dict[str, Any]:
    given = given_in(scene)
    return {"inputs": given.inputs, "seed": given.seed, "skip_dropped": scene.get("skip_dropped") is True or None}


def _run(scene: Scene) -> Verification:
    return scene.value(call(verification, scene.session.source, **_arguments(scene)).named("run"))


def _subject(scene: Scene, layer: str, element: int) -> Expression[LayerDivergence]:
    where = {"layer": layer, "index": literal(element).named("element")}
    return call(pimviz.first_divergence, scene.session.source, **where, **_arguments(scene))


def _held(scene: Scene) -> list[ui.Patch]:
    """The wrong layers first, and then the last ones. Of a large network, just one that is right."""
    opened = {key: scene.session.selection.get(key) for key in ("inputs", "skip_dropped")}
    layers = _run(scene.selecting(**opened)).layers
    names = sorted(layers, key=lambda name: (0, 0) if layers[name].wrong.any() else (1, -layers[name].node))
    is_small = sum(each.wrong.size for each in layers.values()) <= _SMALL_NETWORK
    most = REPORT_LAYERS if is_small else min(REPORT_LAYERS, sum(each.wrong.any() for each in layers.values()) + 1)
    return [opened | {"layer": name} for name in (None, *names[:most])]


def _places(scene: Scene, found: LayerDivergence) -> list[ui.Patch]:
    """The selection of each of its instructions. One of another layer clears the layer, which would hide it."""
    program, frame = scene.value(scene.session.part("program")), found.origins
    layers, rows = layers_of(program), code_of(program).rows_at(frame["core"], frame["pc"])
    is_own = [False] * len(rows) if layers is None else layers.codes[rows] == layers.names.index(found.layer)
    return [
        {"core": core, "pc": pc, "round": None} | ({} if own else {"layer": None, "element": None})
        for core, pc, own in zip(frame["core"].tolist(), frame["pc"].tolist(), is_own, strict=True)
    ]


def _to_memory(place: ui.Patch, is_global: bool = False) -> ui.Part:
    return ui.go(tab="memory", **place, memory="global" if is_global else None, window=None, addresses=None)


def _origins(frame: pd.DataFrame, places: list[ui.Patch]) -> ui.Part:
    def row(each: Any, place: ui.Patch) -> ui.Part:
        def address(value: Any, is_global: bool = False) -> ui.Content:
            if pd.isna(value):
                return None
            return ui.link(
                f"{'global ' * is_global}0x{value:04X}", _to_memory(place, is_global), f"Address {value:,}, in Memory"
            )

        return ui.row(
            each.core,
            ui.link(f"{each.pc:,}", ui.go(tab="source", **place), "The instruction, in Source"),
            [ui.code(each.op), each.remark and ui.fault(" ✕")],
            address(each.writes, each.op == "st"),
            [
                address(each.reads, each.op == "ld"),
                not pd.isna(each.also_reads) and [" and ", address(each.also_reads)],
            ],
            f"{each.length:,}",
            ui.fault(each.remark),
            click=ui.go(tab="source", **place),
        )

    limit = max(_LISTED_ORIGINS, min(_MOST_OPEN, int(np.flatnonzero(frame["remark"] != "").max(initial=0)) + 1))
    headings = ["core>", "pc>", "op", "writes>", "reads>", "elements>", ""]
    return ui.table(headings, map(row, frame.itertuples(), places), limit)


def _suspects(frame: pd.DataFrame, places: list[ui.Patch]) -> ui.Content:
    said = [
        ui.paragraph(
            [ui.code(op), f" at core {place['core']}, pc {place['pc']:,} {remark}. "],
            [ui.link("Source", ui.go(tab="source", **place)), " · ", ui.link("Memory", _to_memory(place))],
        )
        for op, remark, place in zip(frame["op"], frame["remark"], places, strict=True)
        if remark
    ]
    return bool(said) and ui.section(ui.fault("✕ Look here first"), said[:_SUSPECTS])


def _worded(text: str) -> ui.Content:
    """With what is between backticks as code."""
    return [ui.code(piece) if number % 2 else piece for number, piece in enumerate(text.split("`"))]


def _sources(run: Verification, frame: pd.DataFrame) -> ui.Content:
    def row(origin: str, layer: str, index: str, count: int, wrong: int) -> ui.Part:
        name: ui.Content = [ui.code(layer, index), " ", origin != "layer" and ui.muted(origin)]
        if origin == "layer" and layer in run.layers:
            position = np.ravel_multi_index(
                [int(each) for each in index.strip("[]").split(",")], run.layers[layer].wrong.shape
            )
            name = ui.link(ui.code(layer, index), ui.go(layer=layer, element=int(position)))
        amount = ui.fault(f"{wrong:,} of {count:,} wrong") if wrong else f"{count:,}"
        return ui.row(ui.fault(origin), f"{count:,}") if origin == NEVER_WRITTEN else ui.row(name, amount)

    rows = [row(*each) for each in frame.itertuples(index=False)]
    return bool(rows) and ui.section("It starts from", ui.table(["values, from", "elements>"], rows, elements.LISTED))


def _way(scene: Scene, run: Verification, subject: Expression[LayerDivergence]) -> elements.Way:
    found = quietly(scene, subject)
    title = ui.caption(f"The instructions that made {found.layer}{list(found.index)}", "the latest first")
    places = _places(scene, found)
    table = _origins(found.origins, places) if places else ui.paragraph("No instruction gives this element.")
    is_wrong = run.layers[found.layer].wrong[found.index]
    inspector = [bool(is_wrong) and _suspects(found.origins, places), _sources(run, found.sources)]
    return elements.Way([title, table], inspector, subject.attribute("origins"))


def _other_ways(scene: Scene, run: Verification, layer: str) -> dict[int, elements.Way]:
    """For a report: from the element that it opens on, and from the first wrong ones."""
    opened, wrong = scene.session.selection, run.layers[layer].wrong
    is_first = bool(run.wrong) and run.wrong[0].layer == layer
    positions = np.flatnonzero(wrong)[: REPORT_WAYS * is_first].tolist()
    if opened.get("layer") == layer:
        positions.insert(0, elements.picked_in(Scene(scene.session, opened), wrong)[0])
    ways, rows = {}, 0
    for position in positions:
        subject = _subject(scene, layer, position)
        ways[position] = _way(scene, run, subject)
        if (rows := rows + len(quietly(scene, subject).origins)) > _REPORT_ROWS:
            break
    return ways


def _findings(run: Verification) -> ui.Content:
    rows = [
        ui.row(
            [ui.fault(f"✕ {each.rule}"), " ", _worded(each.message)],
            click=ui.go(tab="source", core=each.core, pc=each.pc, layer=None),
        )
        for each in run.network.findings
    ]
    return bool(rows) and ui.section(ui.fault("Findings"), ui.table(["instruction"], rows, elements.LISTED))


def _controls(scene: Scene, run: Verification | None) -> ui.Content:
    box = ui.text_box("Input", "inputs", scene.get("inputs"), "input.npy; by default it is random", element=None)
    against = [(None, "The network"), (True, "Without the dropped ops")]
    choice = (
        run and run.dropped and ui.segments("Against", "skip_dropped", against, run.skip_dropped or None, element=None)
    )
    return scene.live and ui.box("pv-value-files", ui.toolbar(ui.muted("Input"), box, choice or None))


def _detail(run: Verification, found: LayerDivergence) -> str:
    later = f"{plural(len(run.wrong) - 1, 'later layer')} {'is' if len(run.wrong) == 2 else 'are'} wrong too."
    is_first = len(run.wrong) > 1 and run.wrong[0].layer == found.layer
    said = [found.cause or sentence(run.cause(found.layer)), later * is_first, *run.warnings]
    if run.wrong and run.wrong[0].layer != found.layer:
        said.append(f"Values first go wrong in {run.wrong[0].layer}.")
    return (
        " ".join(filter(None, said))
        or "The program ran from its own addresses, and every element is within the tolerance."
    )


def view(scene: Scene) -> View:
    try:
        run = _run(scene)
    except PimvizError as error:
        return View(headline="The values cannot be computed", body=[_controls(scene, None), ui.error_box(str(error))])
    wanted, refused = scene.get("layer"), {}
    if wanted is not None and wanted not in run.layers:
        refused["layer"] = f"The program shows no values of {wanted}"
    if scene.get("program") is not None:
        refused["program"] = "Only the workspace's own program has weights to run with"
    layer = wanted if wanted in run.layers else run.wrong[0].layer if run.wrong else list(run.layers)[-1]
    picked, refusal = elements.picked_in(scene, run.layers[layer].wrong)
    subject = _subject(scene, layer, picked).named("found")
    way, found = _way(scene, run, subject), quietly(scene, subject)
    table = call(pimviz.verify, scene.session.source, **_arguments(scene)).named("layers")
    quietly(scene, table)
    bars = ui.Picture(
        "layers", call(pimviz.plots.wrong_layers, table, layer=layer), "Wrong elements by layer", "click one"
    )
    maps = elements.maps(subject, found, None if scene.live else REPORT_SHADES)
    ways = {} if scene.live else _other_ways(scene, run, layer)
    exact = call(elements.exact_values, subject, [picked], elements.NEAR if scene.live else REPORT_NEAR, list(ways))
    is_whole = wanted is None and scene.get("element") is None
    graph, steps = run.network.graph, len(run.network.steps.instructions.ops)
    facts = [("pipeline", run.network.notes.pipeline), ("wrong layers", f"{len(run.wrong)} of {len(run.layers)}")]
    said = [*run.assumptions, *[_ROUNDED] * (not scene.live)]
    if scene.session.reference is not None:
        said.append("The reference that was given is not used: a network is held against onnxruntime.")
    blamed = next(found.origins.sort_values("remark", key=lambda each: each == "", kind="stable").itertuples(), None)
    origin = f"Computed by pimviz, {plural(steps, 'instruction')} beside the scalars, against onnxruntime"
    return View(
        headline=run.headline if is_whole else found.headline,
        detail=_worded(_detail(run, found)),
        body=[[_controls(scene, run), bars], maps, ui.slot("lens"), ui.box("pv-way-back", way.body)],
        inspector=[
            _findings(run),
            ui.slot("element"),
            way.inspector,
            [
                elements.run_section(said, facts, [(node.name, node.shape) for node in graph.inputs]),
                ui.show_in(
                    "source", "memory", "timeline", **({"core": blamed.core, "pc": blamed.pc} if blamed else {})
                ),
            ],
        ],
        note=f"{origin} · {elements.shown_text(found)}",
        frame=table if is_whole else way.frame,
        figure=(bars if is_whole else maps).figure,
        refused=refused | refusal,
        data=elements.script_data(
            found,
            picked,
            exact,
            {"layer": layer},
            not_held=elements.NOT_HELD,
            ways={at: each._asdict() for at, each in ways.items()},
        ),
    )


class Verdict(NamedTuple):
    sentence: str
    is_fault: bool


def _network_files(scene: Scene) -> Files | None:
    workspace = scene.session.workspace
    files = contents_of(workspace).compile if scene.stage.kind == "program" and not workspace.dumps else None
    return files if files and files.program and files.notes and files.onnx else None


def verdict(scene: Scene) -> Verdict | None:
    """Whether the program computes its network; `None` for any other source. A large one is left to the screen."""
    if (files := _network_files(scene)) is None or files.program is None or scene.get("program") is not None:
        return None
    if scene.live and files.program.stat().st_size > _QUICK_PROGRAM_BYTES:
        return Verdict("Values runs the program, and holds each layer against onnxruntime", False)
    try:
        run = _run(scene)
    except PimvizError as error:
        return Verdict(f"The values cannot be computed: {error.cause}", False)
    return Verdict(run.headline, not run.is_fine)


SCREEN = Screen(
    tab="values",
    title="Values",
    position=100,
    applies=lambda scene: _network_files(scene) is not None,
    view=view,
    follows=("layer", "inputs", "skip_dropped", elements.ELEMENT),
    held=_held,
)
