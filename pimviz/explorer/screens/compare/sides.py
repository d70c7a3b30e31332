"""What Compare can hold the workspace against. The selection's `against` names one of these, or a run."""

from __future__ import annotations

from pathlib import Path

from pimviz.analysis.contents import survey
from pimviz.core.ir import Dump
from pimviz.core.sim import simulate
from pimviz.explorer.core import typed_path
from pimviz.explorer.session import PROGRAM, Session
from pimviz.support.errors import PimvizError, quote
from pimviz.workspace.compare import Side, as_side, as_workspace
from pimviz.workspace.difference import paired_stages

BASELINE = "baseline"
STAGE = "stage "


def others(session: Session) -> dict[str, Session]:
    """The sides from outside the workspace, by name: the baseline, and the paths that were typed."""
    sides = session.state.setdefault("compare", {})
    if BASELINE not in sides and isinstance(session.baseline, Side):
        sides[BASELINE] = _session_of(session, session.baseline)
    return sides


def open_other(session: Session, text: str) -> str:
    """Read a path that the user typed, and give its name. A chip file stands for this program's run on that chip."""
    if not (text := typed_path(text)):
        raise PimvizError("Type a path first")
    path, workspace = Path(text), session.workspace
    contents = survey(path)
    if path.is_file() and contents.chip is not None and workspace.program is not None:
        side: Side = simulate(workspace.program, path)
    else:
        side = as_side(path, None if contents.chip else workspace.chip)
    sides, stem = others(session), path.resolve().name
    taken = {BASELINE, PROGRAM, *sides, *session.runs}
    name = next(name for n in range(1, len(taken) + 2) if (name := stem if n == 1 else f"{stem} ({n})") not in taken)
    sides[name] = _session_of(session, side)
    return name


def _session_of(session: Session, side: Side) -> Session:
    return Session(as_workspace(side, session.workspace.chip))


def counterpart(session: Session, stage: str, against: str) -> tuple[Session, str | None]:
    """The session that holds the other side, and its stage that answers to this one. A bare run has no stage."""
    if (other := others(session).get(against)) is not None:
        if stage not in session.workspace.dumps or not other.workspace.dumps:
            return other, other.stages[-1].name
        return other, paired_stages(other.workspace, session.workspace).get(stage, other.default_stage.name)
    name = against.removeprefix(STAGE)
    return session, name if against.startswith(STAGE) and name in session.workspace.dumps else None


def has_dumps(session: Session, stage: str, against: str) -> bool:
    other, other_stage = counterpart(session, stage, against)
    return stage in session.workspace.dumps and other_stage in other.workspace.dumps


def dump_pair(session: Session, stage: str, against: str) -> tuple[Dump, Dump]:
    """The other side's dump, and the stage's own."""
    other, other_stage = counterpart(session, stage, against)
    if other_stage is None:
        raise PimvizError(f"{quote(against)} has no dump to compare")
    return other.dump(other_stage), session.dump(stage)


def run_pair(session: Session, stage: str, run: str | None, against: str) -> tuple[str, str] | None:
    """The names of the other side's run and of this one's, if both have one. Like is held against like."""
    other, other_stage = counterpart(session, stage, against)
    if other_stage is None:
        return (against, run) if run and (against == PROGRAM or against in session.runs) else None
    theirs = other.stage(other_stage).run
    if (
        has_dumps(session, stage, against)
        and run == session.stage(stage).run
        and (other is session or {run, theirs} != {PROGRAM})
    ):
        run, theirs = session.lowered_run(stage), other.lowered_run(other_stage)
    if run is None or theirs is None:
        return None
    if other is session:
        return theirs, run
    name = against if theirs == PROGRAM else f"{against}, {theirs}"
    session.runs.setdefault(name, lambda: other.trace(theirs))
    return name, run
