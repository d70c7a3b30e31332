"""Overview: what is this, and what should I look at first? A part that fails leaves the others standing."""

from __future__ import annotations

from pimviz import plots
from pimviz.core.ir.states import state_of
from pimviz.explorer import parts as ui
from pimviz.explorer.expression import call
from pimviz.explorer.parts import Content, Picture
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.overview.findings import findings_section, first_error, unchecked_section
from pimviz.explorer.screens.overview.inputs import input_sections, printed_reports
from pimviz.explorer.screens.overview.run import network_section, totals_section
from pimviz.explorer.screens.overview.survey import Survey, survey
from pimviz.explorer.session import Session
from pimviz.explorer.view import Screen, View
from pimviz.plots.overview import noun_of
from pimviz.plots.run_summary import run_summary
from pimviz.support.units import format_bytes, format_ns, format_pj, plural

_BARS = 12
_STAGES_AROUND = 6


def view(scene: Scene) -> View:
    if scene.stage.kind == "none":
        return _without_stages(scene)
    found = survey(scene)
    headline, detail = _answer(scene, found)
    figure = found.subject and call(plots.instruction_mix, found.subject, most=_BARS)
    mix = figure and Picture(
        "Ops by count", figure, "Ops" if scene.stage.kind == "dump" else "Instruction mix", "as written"
    )
    stages = _stages(scene) if len(scene.session.stages) > 1 else None
    return View(
        headline=headline,
        detail=detail,
        body=[
            ui.box("pv-cards pv-figures", _cards(scene, found)),
            [ui.error_box(trouble) for trouble in found.troubles],
            network_section(scene, found),
            findings_section(scene, found),
            unchecked_section(found),
            ui.columns(mix, stages, shares=(5, 4), least_width=260),
            totals_section(scene, found),
            printed_reports(scene),
        ],
        inspector=input_sections(scene, found),
        note=f"Counts are read · {scene.run_origin}" if found.trace else "Read from the files",
        frame=found.frame,
        figure=figure,
    )


def _without_stages(scene: Scene) -> View:
    workspace = scene.session.workspace
    headline, tab = workspace.name or "Overview", None
    if (graph := workspace.graph) is not None:
        headline = f"A task graph of {plural(len(graph.tasks), 'task')} and {plural(len(graph.edges), 'edge')}"
        tab = "schedule"
    elif (generator := workspace.generator) is not None:
        headline = f"A generator with {plural(sum(each.used for each in generator.parameters.values()), 'parameter')}"
        tab = "generators"
    elif workspace.sweep is not None:
        headline, tab = f"A sweep of {plural(len(workspace.sweep), 'point')}", "sweep"
    detail = tab and ui.link(f"Open {tab.capitalize()}", ui.go(tab=tab))
    return View(headline=headline, detail=detail, inspector=input_sections(scene, Survey()), note="Read from the files")


def _answer(scene: Scene, found: Survey) -> tuple[str, Content]:
    if found.subject is None:
        return "This stage cannot be read", None
    size = plural(found.size, noun_of(scene.value(found.subject)))
    size += f" on {plural(found.cores, 'core')}" if found.cores else ""
    trace = found.trace
    pace = run_summary(trace) if trace is not None and found.has_events else None
    to_timeline = ui.link("See the timeline", ui.go(tab="timeline"))
    if trace is not None and len(trace.halted) and pace and not scene.is_lowered:
        return pace[0], [f"{size}. {pace[1]} ", to_timeline]
    if found.values is not None and found.values.is_fault:
        return found.values.sentence, [f"{size}. ", ui.link("Show it", ui.go(tab="values"))]
    if error := first_error(scene, found):
        return error[0], [f"{size}. ", error[1]]
    if trace is None or scene.is_lowered or len(trace.halted):
        if unchecked := sum(each.verdict.counts.unchecked for each in found.verdicts.values()):
            size += f"; {unchecked:,} could not be checked"
        return size, pace and [f"{pace[0]}, by pimviz’s own lowering. ", to_timeline]
    length = format_ns(trace.length_ns)
    if trace.mode == "throughput":
        took = f" give {plural(trace.outputs or 0, 'output')} in {length}"
    else:
        took = f"; the program’s run takes {length}" if scene.stage.kind == "dump" else f" take {length}"
    return size + took, pace and [f"{pace[0]}. ", to_timeline]


def _card(name: str, value: Content, note: str, **patch: object) -> Content:
    return ui.card(ui.muted(name), ui.strong(value), ui.muted(note), click=ui.go(**patch))


def _cards(scene: Scene, found: Survey) -> Content:
    cards = []
    if found.subject is not None:
        where = f"on {plural(found.cores, 'core')}" if found.cores else "as written"
        tab = "source" if scene.stage.kind == "dump" or scene.has_program else "timeline"
        cards.append(_card(f"{noun_of(scene.value(found.subject)).capitalize()}s", f"{found.size:,}", where, tab=tab))
    if (peak := found.peak) is not None:
        size = ("at least " if peak.is_lower_bound else "") + format_bytes(peak.bytes)
        cards.append(_card("Peak memory", size, peak.place, tab="memory", core=peak.core, step=None))
    if (trace := found.trace) is None:
        return cards
    source = "read from the trace" if trace.chip is None else "estimated" if scene.is_lowered else "simulated"
    length = format_ns(trace.length_ns)
    if len(trace.halted):
        return [*cards, _card("Latency", ui.fault("never ends"), f"stuck after {length}", tab="timeline")]
    if trace.mode == "throughput":
        cards.append(_card("Outputs", f"{trace.outputs or 0:,}", f"in {length}, {source}", tab="timeline"))
    else:
        cards.append(_card("Latency", format_ns(trace.latency_ns or trace.length_ns), source, tab="timeline"))
    energy = "unknown" if trace.energy_pj is None else format_pj(trace.energy_pj)
    power = "not in the trace" if trace.power_mw is None else f"{float(f'{trace.power_mw:.3g}'):,g} mW, {source}"
    return [*cards, _card("Energy", energy, power, tab="timeline")]


def _sizes(session: Session) -> list[tuple[str | None, int | None]]:
    dumps = session.workspace.dumps
    return [(name, len(state_of(dumps[name]).ops()) if name in dumps else None) for name in session.stages]


def _stages(scene: Scene) -> Content:
    """Of a long pass log, the stages around this one."""
    sizes = scene.value(call(_sizes, scene.session.itself))
    here = list(scene.session.stages).index(scene.stage.name)
    first = max(0, min(here - _STAGES_AROUND, len(sizes) - 2 * _STAGES_AROUND - 1))
    rows = []
    for at, (name, size) in enumerate(sizes[first : first + 2 * _STAGES_AROUND + 1], first):
        change = size - (sizes[at - 1][1] or 0) if at and size is not None else 0
        cells = ["" if size is None else f"{size:,}", f"{change:+,}".replace("-", "−") if change else ""]
        label = ui.box("", name, inline=True, title=name)
        rows.append(ui.row(label, *cells, click=ui.go(stage=name), selected=at == here))
    extent = "in pipeline order" if len(rows) == len(sizes) else f"{len(rows)} of {len(sizes):,}, around this one"
    return [ui.caption("Stages", extent), ui.box("pv-stages", ui.table(["stage", "ops>", "change>"], rows))]


def _applies(scene: Scene) -> bool:
    workspace = scene.session.workspace
    names = ("chip", "graph", "generator", "sweep")
    return scene.stage.kind != "none" or any(getattr(workspace, name) is not None for name in names)


SCREEN = Screen(tab="overview", title="Overview", position=0, applies=_applies, view=view)
