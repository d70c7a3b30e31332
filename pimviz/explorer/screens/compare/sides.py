"""The sides of Compare. The new one is the selected stage and run, and the selection's `against` names the old one:

- "stage NAME", another stage;
- the name of the baseline or of a named run;
- a patch of `stage`, `program` and `changes`, such as a point of a sweep;
- any other text is a path.
"""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pimviz
from pimviz.analysis.contents import survey
from pimviz.analysis.diff.totals import LETTERS, Names, side_names
from pimviz.core.ir import Dump
from pimviz.core.trace import Trace
from pimviz.explorer.expression import Expression, call
from pimviz.explorer.keys import PLACE
from pimviz.explorer.parts import Patch
from pimviz.explorer.scene import LOWERING, Scene, changes_text, typed_path
from pimviz.explorer.screens.sweep.view import compared_runs
from pimviz.explorer.session import BASELINE, PROGRAM, Session
from pimviz.support.errors import PimvizError
from pimviz.workspace.difference import paired_stages
from pimviz.workspace.workspace import contents_of, has_run, inputs_of

STAGE = "stage "

Against = str | dict[str, Any] | None
"""`None` stands for all the named runs."""


@dataclass(frozen=True)
class Side:
    name: str
    trace: Expression[Trace] | None
    place: Patch | None = None
    """What selects this run on the other screens, if anything does."""
    origin: Scene | None = None
    dump: Expression[Dump] | None = None


def place_of(scene: Scene) -> dict[str, Any]:
    return {"stage": scene.stage.name, "program": scene.get("program"), "changes": scene.get("changes") or None}


def home_stage(session: Session) -> str | None:
    """The stage at which the run of another source is shown."""
    return PROGRAM if PROGRAM in session.stages else session.default_stage.name


def named_place(session: Session, name: str) -> dict[str, Any]:
    return {"stage": home_stage(session), "program": name if name in session.others else None, "changes": None}


def _given_names(session: Session) -> Names:
    """Those of the sides of the diff that was given."""
    own = side_names(session.others[BASELINE].workspace.name, session.workspace.name)
    return getattr(session.subject, "names", own)


def own_name(scene: Scene) -> str:
    session = scene.session
    if (program := scene.get("program")) and (program != BASELINE or session.named):
        return program
    if BASELINE in session.others and not session.named:
        return _given_names(session)[program != BASELINE]
    return session.named[-1] if session.named else session.workspace.name or "this run"


def choices(scene: Scene) -> list[tuple[Against, str]]:
    """What the scene can be held against, with a label; the most likely first. A report lists only what it holds."""
    session, here, program = scene.session, place_of(scene), scene.get("program")
    found: list[tuple[Against, str]] = [(None, f"all {len(session.named)} runs")] * (len(session.named) > 2)
    for name in session.named or session.others.keys() & {BASELINE}:
        label = name if session.named else f"{_given_names(session)[0]} (the baseline)"
        found += [(name, label)] * (name != own_name(scene) if session.named else name != program)
    points = [] if scene.live else scene.value(call(_points, session.itself, scene.stage.name, session.selection))
    if scene.get("changes") and (scene.live or here in points):
        found.insert(0, (here | {"changes": None}, "the chip as it is"))
    elif program not in (None, *session.named) and has_run(session.workspace):
        found.append((here | {"program": None}, "the workspace's own run"))
    if here in points or not scene.get("changes"):
        found += [
            (dict(each), changes_text(each["changes"]))
            for each in points
            if each["program"] == program and each != here
        ]
    if scene.stage.kind == "dump" and not scene.elsewhere and (scene.live or not scene.get("changes")):
        names = list(session.workspace.dumps)
        at = names.index(str(scene.stage.name))
        nearest = [*names[:at][::-1], *names[at + 1 :]]
        found += [(STAGE + name, STAGE + name) for name in (nearest if scene.live else nearest[:1])]
    return found


def _points(session: Session, stage: str, opened_on: dict[str, Any]) -> list[Patch]:
    return compared_runs(Scene(session, opened_on).selecting(stage=stage, program=None, changes=None))


def is_path(scene: Scene, against: Against) -> bool:
    known = (*scene.session.named, BASELINE, *scene.session.stages)
    return isinstance(against, str) and against not in known and not against.startswith(STAGE)


def normal(scene: Scene, against: object) -> Against:
    """The form that `choices` has. It is `None` for the scene itself, and what is no side raises."""
    session = scene.session
    if isinstance(against, dict) and against.keys() <= set(PLACE) and isinstance(against.get("changes") or {}, dict):
        place = place_of(scene) | against
        if place["stage"] in list(session.stages) and place["program"] in (
            None,
            LOWERING,
            *session.programs,
            *session.others,
        ):
            return None if place == place_of(scene) else place
    elif isinstance(against, str):
        stage = against.removeprefix(STAGE)
        if against in session.named or (against == BASELINE and against in session.others):
            return None if against == (own_name(scene) if session.named else scene.get("program")) else against
        if stage == PROGRAM and stage in session.stages:
            return normal(scene, {"stage": stage, "program": None, "changes": None})
        if stage in session.stages:
            return None if stage == scene.stage.name else STAGE + stage
        if is_path(scene, against):
            return against if against != scene.get("program") else None
    raise PimvizError(f"There is no {against} to compare with")


def sides(scene: Scene, against: Against) -> list[Side]:
    """The old side and the new one, under names that differ; or all the named runs."""
    session = scene.session
    if against is None:
        return [_side(name, scene.selecting(**named_place(session, name))) for name in session.named]
    if isinstance(against, dict):
        a, b = _places(scene.selecting(**against), scene)
    elif against in session.named[-1:]:
        a, b = _side(against, scene.selecting(**named_place(session, against))), _side(own_name(scene), scene)
    elif against.startswith(STAGE) and against not in session.others:
        a, b = _stages(scene.selecting(stage=against.removeprefix(STAGE)), scene)
    elif against in session.others or not _is_chip(scene, against):
        a, b = _outside(scene, against)
    else:
        a, b = _on_chip(scene, typed_path(against))
    old, new = side_names(a.name, b.name)
    return [replace(a, name=old), replace(b, name=new)]


def _side(name: str, scene: Scene, with_dump: bool = False) -> Side:
    dump = scene.dump if with_dump and scene.stage.kind == "dump" and not scene.elsewhere else None
    has_trace = scene.has_run and (scene.is_held_in_full or not scene.is_lowered)
    return Side(name, scene.trace if has_trace else None, place_of(scene), scene, dump)


def _lowered(scene: Scene) -> Scene:
    is_choice = scene.stage.kind == "dump" and has_run(scene.session.workspace) and not scene.elsewhere
    return scene.selecting(program=LOWERING) if is_choice else scene


def _stages(old: Scene, new: Scene) -> tuple[Side, Side]:
    """The workspace's program is the same at both, so their runs are those of pimviz's lowering."""
    a, b = (_side(str(scene.stage.name), _lowered(scene), True) for scene in (old, new))
    return a, b


def _places(old: Scene, new: Scene) -> tuple[Side, Side]:
    """Each is named by what sets it apart."""

    def name(scene: Scene, other: Scene) -> str:
        theirs, stage = other.get("changes", {}), scene.stage.name
        changes = {key: value for key, value in scene.get("changes", {}).items() if theirs.get(key) != value}
        parts = [stage != other.stage.name and stage, own_name(scene) != own_name(other) and own_name(scene)]
        return ", ".join(part for part in [*parts, changes_text(changes)] if part) or "the chip as it is"

    with_dump = old.stage != new.stage
    return _side(name(old, new), old, with_dump), _side(name(new, old), new, with_dump)


def _outside(scene: Scene, against: str) -> tuple[Side, Side]:
    """Like is held against like: a program's run against a program's, and otherwise lowering against lowering."""
    session = scene.session
    other = session.others[against] if against in session.others else _read(session, against)
    stage = paired_stages(other.workspace, session.workspace).get(str(scene.stage.name))
    old = Scene(other, {}).selecting(stage=stage)
    place = named_place(session, against) if Scene(other, {}).has_run else None
    if old.stage.kind == scene.stage.kind == "dump" and not (has_run(other.workspace) and not scene.is_lowered):
        old, scene = _lowered(old), _lowered(scene)
        place = None if has_run(other.workspace) or old.stage != other.default_stage else place
    names = [against if session.named else other.workspace.name, own_name(scene.selecting(program=None))]
    if against == BASELINE and not session.named:
        names = list(_given_names(session))
    if scene.get("program") not in (None, LOWERING) or scene.get("changes"):
        names = [
            names[0] or LETTERS[0],
            ", ".join(filter(None, [own_name(scene), changes_text(scene.get("changes", {}))])),
        ]
    a = replace(_side(names[0], old, True), place=place)
    return (a if scene.is_held_in_full or not old.is_lowered else replace(a, trace=None)), _side(names[1], scene, True)


def _is_chip(scene: Scene, text: str) -> bool:
    path = Path(scene.value(scene.session.file(typed_path(text))))
    return survey(path).chip is not None and path.is_file()


def _read(session: Session, text: str) -> Session:
    path = Path(typed_path(text))
    workspace = pimviz.load(path, None if survey(path).chip else session.workspace.chip)
    session.files.note(*inputs_of(workspace).stamps)
    if not has_run(workspace) and not workspace.dumps:
        raise PimvizError("holds no dump, program or trace to compare", path)
    return session.others.setdefault(text, Session(workspace))


def _on_chip(scene: Scene, path: str) -> tuple[Side, Side]:
    """A chip file stands for this program's run on that chip."""
    if not (scene.has_run and scene.has_program):
        raise PimvizError("is a chip, and this stage has no program to run on it", Path(path))
    session, file = scene.session, scene.session.file(path)
    trace: Expression[Any] = call(pimviz.simulate, scene.program, file)
    if contents_of(session.workspace).compile and not scene.get("program") and session.workspace.path:
        trace = call(pimviz.load, session.workspace.path, file).attribute("trace")  # One round, as the folder's own.
    theirs, base = scene.value(trace.named("trace")).chip, scene.value(scene.selecting(changes=None).trace).chip
    changes = {key: value for key, value in theirs.values.items() if value != base.values[key]} if base else {}
    place = None
    with contextlib.suppress(PimvizError):
        if scene.live and base and base.replace(changes) == theirs:
            place = place_of(scene) | {"changes": changes or None}
    own = changes_text(scene.get("changes", {})) or (base.path.name if base and base.path else own_name(scene))
    return Side(Path(path).name, trace, place), _side(own, scene)
