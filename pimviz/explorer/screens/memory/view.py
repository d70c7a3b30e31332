"""Memory, for a dump: what is live at the peak?"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pimviz.core.memory import HOST, buffers, live_bytes, peak_memory, unroll
from pimviz.explorer.core import Call, Screen, query
from pimviz.explorer.screens.strided.view import has_memrefs
from pimviz.explorer.session import Session, Stage
from pimviz.explorer.wire import Differences
from pimviz.support.errors import PimvizError


def _buffers(session: Session, stage: str) -> pd.DataFrame:
    return session.once(("buffers", stage), lambda: buffers(session.dump(stage)))


def capacity(session: Session) -> int | None:
    """A core's local memory, if a chip was given."""
    chip = session.workspace.chip
    return None if chip is None else chip["core_config.local_memory_config.memory_size"]


def peaks(session: Session, stage: str) -> pd.DataFrame:
    """A row for each core and memory space, the fullest first."""
    found = session.once(("peaks", stage), lambda: peak_memory(session.dump(stage), by_space=True))
    return found.sort_values("live_bytes", ascending=False, kind="stable")


@query("memory.peaks")
def summary(session: Session, stage: str) -> dict[str, Any]:
    unrolled, found = unroll(session.dump(stage)), _buffers(session, stage)
    is_host = (found["core"] == HOST) & bool(unrolled.cores)
    undrawn = found[~is_host & (found["first_step"].isna() | found["bytes"].isna())]
    return {
        "peaks": peaks(session, stage),
        "capacity": capacity(session) if unrolled.cores else None,
        "host": found.loc[is_host, ["name", "line", "type", "origin", "bytes"]].drop_duplicates(),
        "untouched": undrawn["bytes"].notna().sum(),
        "unsized": undrawn["bytes"].isna().sum(),
        "gaps": len(unrolled.gaps),
    }


@query("memory.core")
def one_memory(session: Session, stage: str, core: int, space: str) -> dict[str, Any]:
    """The buffers of one core's space, the accesses to them in order of step, and the live bytes."""
    unrolled, found = unroll(session.dump(stage)), _buffers(session, stage)
    memories = session.once(("memories", stage), lambda: {(at, name): ids for at, name, ids in unrolled.memories()})
    ids, steps, accesses = memories[core, space], unrolled.core_steps(core), unrolled.accesses
    rows = np.arange(*unrolled.steps.first_access[[steps.start, steps.stop]])
    rows = rows[np.isin(accesses.buffer[rows], ids)]
    used, operand = np.unique(accesses.operand[rows], return_inverse=True)
    site_of = session.once(("operand sites", stage), lambda: [site for site in unrolled.sites for _ in site.operands])
    operands = [(site_of[at].op.line, site_of[at].op.name, unrolled.operands[at].value.name) for at in used]
    own = found.iloc[ids]
    labels = {name: own[name].cat.remove_unused_categories() for name in ("name", "type", "written_by")}
    live, highest = live_bytes(unrolled, core, space)
    return {
        "buffers": {
            **labels,
            "line": own["line"],
            "bytes": own["bytes"],
            "address": own["address"],
            "first_step": Differences(own["first_step"].to_numpy(np.int64)),
            "last_step": Differences(own["last_step"].to_numpy(np.int64)),
        },
        "accesses": {
            "step": Differences(accesses.step[rows] - steps.start),
            "buffer": Differences(np.searchsorted(ids, accesses.buffer[rows])),
            "writes": accesses.writes[rows],
            "operand": operand,
        },
        "operands": operands,
        "live": live,
        "highest": highest,
    }


def _embedded(session: Session, stage: Stage) -> Iterator[Call]:
    assert stage.name is not None
    yield summary, {"stage": stage.name}
    try:
        found = peaks(session, stage.name)
    except PimvizError:  # The summary's answer holds the error.
        return
    for core, space in zip(found["core"].tolist(), found["space"], strict=True):
        yield one_memory, {"stage": stage.name, "core": core, "space": space}


SCREEN = Screen("memory", "screens/memory/memory.js", has_memrefs, _embedded)
