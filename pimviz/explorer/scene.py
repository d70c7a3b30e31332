"""A session under one selection: the stage, program, chip and run that every screen then speaks of."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

import pimviz
from pimviz.core.dialects import table, tiled
from pimviz.core.ir import Dump, MemRefType, all_values, core_ids, line_numbers, whole_file
from pimviz.core.ir.dump import source_of
from pimviz.core.isa import Chip, Program, code_of
from pimviz.core.trace import Trace
from pimviz.explorer.expression import Expression, call, literal
from pimviz.explorer.session import Session, Stage
from pimviz.support.errors import PimvizError
from pimviz.workspace.workspace import has_program, has_run

T = TypeVar("T")

LOWERING = "pimviz's lowering"
"""As the selection's `program`: the lowering of the stage's dump, in place of the compiler's own program."""

_MOST_STAGES_IN_FULL = 12


@dataclass(frozen=True)
class Scene:
    """The selection's `program` names another program of a sweep or a compared run, and its `changes` edit the chip."""

    session: Session
    selection: Mapping[str, Any]

    def get(self, key: str, default: Any = None) -> Any:
        return self.selection.get(key, default)

    def value(self, expression: Expression[T]) -> T:
        return self.session.value(expression)

    def argument(self, name: str, value: Any) -> Expression[Any] | None:
        """A value on a line of its own in the copied Python, where a report's script can put another."""
        return None if value is None and self.live else literal(value).named(name)

    def selecting(self, **patch: Any) -> Scene:
        return Scene(self.session, {k: value for k, value in {**self.selection, **patch}.items() if value is not None})

    @property
    def live(self) -> bool:
        return self.session.live

    @property
    def stage(self) -> Stage:
        return self.session.stages.get(self.get("stage"), self.session.default_stage)

    @property
    def is_held_in_full(self) -> bool:
        """Of a log with many stages, a report analyses only the last and the one that it opens on."""
        session = self.session
        if self.live or len(session.stages) <= _MOST_STAGES_IN_FULL:
            return True
        return self.stage is session.default_stage or self.stage.name == session.selection.get("stage")

    @cached_property
    def repeats(self) -> str | None:
        """For a stage that a report does not hold in full, an earlier one of the same text, which stands for it."""
        if self.is_held_in_full or self.stage.kind != "dump":
            return None
        return self.value(call(_repeated_stages, self.session.itself)).get(self.stage.name or "")

    @property
    def alike(self) -> Scene:
        """The scene of the stage that this one `repeats`, or else this one. They differ only in their lines."""
        return self.selecting(stage=earlier) if (earlier := self.repeats) else self

    @property
    def window(self) -> tuple[float, float] | None:
        return None if (window := self.get("window")) is None else (window[0], window[1])

    @property
    def is_own_run(self) -> bool:
        """Whether the run is that of the workspace's own program or trace, on its own chip."""
        return not self.is_lowered and not self.get("changes") and self._other_program is None and not self.elsewhere

    @cached_property
    def elsewhere(self) -> Scene | None:
        """The scene in another source, if the run is one that the workspace is compared with."""
        other = self.session.others.get(self.get("program"))
        return Scene(other, {}).selecting(changes=self.get("changes")) if other else None

    @property
    def owner(self) -> Session:
        """The session of the source that the run is from."""
        return (self.elsewhere or self).session

    @property
    def is_lowered(self) -> bool:
        """Whether the run is that of pimviz's lowering of the stage's dump: by choice, or for want of a program."""
        if self.elsewhere:
            return False
        return self.stage.kind == "dump" and (self.get("program") == LOWERING or not has_run(self.session.workspace))

    @property
    def has_run(self) -> bool:
        if self.elsewhere:
            return self.elsewhere.has_run
        return self.can_lower if self.is_lowered else has_run(self.session.workspace)

    @property
    def has_program(self) -> bool:
        if self.elsewhere:
            return self.elsewhere.has_program
        return self.has_run if self.is_lowered else has_program(self.session.workspace)

    @property
    def can_lower(self) -> bool:
        """Whether the stage is a dump for the simulator's chip. That of another tiled chip has cores, but no run."""
        return self.stage.kind == "dump" and self.value(call(_is_for_the_chip, self.dump))

    @property
    def has_memrefs(self) -> bool:
        return self.stage.kind == "dump" and self.value(call(_has_memrefs, self.dump))

    @cached_property
    def dump(self) -> Expression[Dump]:
        """The stage's dump. Ask only where the stage is one."""
        assert self.stage.name is not None
        return self.session.dump(self.stage.name)

    @cached_property
    def program(self) -> Expression[Program]:
        """Ask only if `has_program`."""
        if self.elsewhere:
            if not self.has_program:
                raise PimvizError(f"The run of {self.get('program')} was read from a trace, which holds no program")
            return self.elsewhere.program
        if self._other_program is not None:
            return self.session.origin(self._other_program).named("program")
        if self.is_lowered:
            return call(pimviz.lower, self.dump, self.session.part("chip")).named("program")
        return self.session.part("program")

    @cached_property
    def chip(self) -> Expression[Chip | None]:
        """Its value is `None` where no chip is given, and none is edited."""
        if self.elsewhere:
            return self.elsewhere.chip
        chip = self.session.part("chip")
        if not self.get("changes"):
            return chip
        if self.value(chip) is None:
            chip = self.selecting(changes=None).trace.attribute("chip")
        return chip.method("replace", self.get("changes")).named("chip")

    @cached_property
    def trace(self) -> Expression[Trace]:
        """Ask only if `has_run`."""
        if self.elsewhere:
            return self.elsewhere.trace
        own = self.is_own_run
        return (self.session.part("trace") if own else call(pimviz.simulate, self.program, self.chip)).named("trace")

    @property
    def findings(self) -> Expression[pd.DataFrame]:
        """`check` of the stage's dump, or of the program."""
        return call(pimviz.check, self.dump if self.stage.kind == "dump" else self.program, self.chip).named("findings")

    @property
    def run_origin(self) -> str:
        """For the footer: `run_kind`, after the run's name if it is one of several."""
        named = self.session.named
        return f"The run “{self.get('program') or named[-1]}” · {self.run_kind}" if named else self.run_kind

    @property
    def run_kind(self) -> str:
        """Where the run's figures come from."""
        trace = self.value(self.trace)
        if trace.chip is None:
            return "Read from a trace file, and what it lacks is shown as unknown"
        chip = " on a default chip" if trace.chip is not None and trace.chip.assumed else ""
        if changes := self.get("changes"):
            chip += " with " + changes_text(changes)
        if trace.program is not None and code_of(trace.program).lines is not None:
            return f"Estimated from pimviz's own lowering{chip}"
        return f"{'Simulated' if trace.path is None else 'A saved run, simulated'} by pimviz{chip}"

    @property
    def _other_program(self) -> Program | None:
        program = self.session.programs.get(self.get("program"))
        return None if program is None or program is self.session.workspace.program else program


def changes_text(changes: Mapping[str, Any]) -> str:
    """`{"core_config.rob_size": 4}` gives "rob_size = 4"."""
    return ", ".join(f"{key.rpartition('.')[2]} = {value}" for key, value in changes.items())


def typed_path(text: str) -> str:
    """A path as it is typed or pasted into a box: perhaps in quotes, or from `~`."""
    return os.path.expanduser(text.strip().strip("'\""))  # noqa: PTH111  (Path.expanduser raises for an unknown user)


def _repeated_stages(session: Session) -> dict[str, str]:
    """For each stage that prints what an earlier one printed, below its heading, the first such stage."""
    first: dict[str, str] = {}
    found = {
        name: first.setdefault(_text_below_heading(dump), name)
        for name, dump in session.workspace.dumps.items()
        if whole_file(dump) is not dump
    }
    return {name: earlier for name, earlier in found.items() if earlier != name}


def _text_below_heading(dump: Dump) -> str:
    source, numbers = source_of(dump), line_numbers(dump)
    return source.digested("\n".join(source.lines[numbers[0] : numbers[-1]])).rstrip()


def _is_for_the_chip(dump: Dump) -> bool:
    rows, cores, foreign = table(), core_ids(dump), {row.meaning for row in tiled.ROWS}
    if any(rows[op.name].meaning not in foreign for op in cores):
        return True
    return bool(cores) and any(name in rows and rows[name].on_chip for name in dump.ops["name"].unique())


def _has_memrefs(dump: Dump) -> bool:
    return any(isinstance(value.type, MemRefType) for value in all_values(dump))
