"""`Trace`: a run that can be saved, and read again."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from pimviz.core.trace.run import Run, events_of, run_from_events
from pimviz.support.errors import expect
from pimviz.support.files import StrPath
from pimviz.support.units import format_ns, format_pj, plural

_STUCK_SHOWN = 4


class Trace(Run):
    """A run, simulated or read from a file. A total that is not known, as in a stuck run, is `None`.

    `events` has a row for each instruction (in throughput mode, for each round of it), by core and then in program
    order, with a `layer` where layers are known. `halted` has a row for each core that never finishes or, in
    throughput mode, can never move again. `length_ns` is the latency, or for a stuck run the time at which the last
    thing happened. `path` is the file that it was read from, and `None` for a run of `simulate`.
    """

    def save(self, path: StrPath) -> None:
        """Write the trace whole (`.parquet`), as an event table (`.csv`), or as Chrome trace JSON (`.json`)."""
        from pimviz.core.trace.formats import save_run  # On first use: pyarrow is slow to import.

        save_run(self, path)

    def __repr__(self) -> str:
        facts = [plural(len(self.cores), "core"), plural(len(events_of(self)), "event")]
        if len(self.halted) and self.mode == "throughput":
            facts.append(f"{plural(len(self.halted), 'core')} stuck, after {plural(self.outputs or 0, 'output')}")
        elif len(self.halted):
            facts.append(f"{plural(len(self.halted), 'core')} stuck after {format_ns(self.length_ns)}")
        elif self.mode == "throughput":
            facts.append(f"{plural(self.outputs or 0, 'output')} in {format_ns(self.length_ns)}")
        else:
            facts.append(format_ns(self.length_ns))
        if self.energy_pj is not None:
            facts.append(format_pj(self.energy_pj))
        head = f"<Trace{' of ' + self.name if self.name else ''}: {', '.join(facts)}>"
        return "\n  ".join([head, *map(str, self.halted["message"][:_STUCK_SHOWN])])


def as_trace(run: Run) -> Trace:
    """The run, with the methods of a trace."""
    return Trace(**vars(run))


def read_trace(path: StrPath) -> Trace:
    """The trace in a saved `.parquet` file, in a CSV table of events, or in Chrome trace JSON.

    The last two may come from another simulator. What they lack is unknown: NaN, -1, "unknown" or `None`.
    """
    from pimviz.core.trace.formats import read_run  # On first use: pyarrow is slow to import.

    return as_trace(read_run(Path(path)))


def trace_from_events(events: pd.DataFrame, name: str = "") -> Trace:
    """The trace of another simulator's events: see `run_from_events`."""
    return as_trace(run_from_events(events, name))


def expect_trace(given: object) -> None:
    expect(given, Trace, "a Trace, which simulate or read_trace gives", "trace")
