"""Which core, and which of its units, each thread of a Chrome trace stands for."""

from __future__ import annotations

import collections
import re
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from pimviz.core.isa.opcodes import UNIT_NAMES
from pimviz.core.trace.formats.chrome_records import Contents, Thread
from pimviz.support.errors import PimvizWarning, quote

_CORE_NAME = re.compile(r"(?<![^\W_])core[\s_#]?(\d{1,9})(?!\d)", re.IGNORECASE)


class Place(NamedTuple):
    """`unit` is the thread's name, where that is of a unit within the core."""

    core: int
    unit: str | None


def thread_places(contents: Contents, path: Path) -> dict[Thread, Place]:
    """Cores are the processes, or else the threads, of which any is named "core N".

    Failing that they are the processes, or the threads if there is just one process.
    """
    threads = list(dict.fromkeys(piece.thread for piece in contents.slices))
    names = {thread: contents.thread_names.get(thread, thread[1]) for thread in threads}
    units = {thread: name if isinstance(name, str) else None for thread, name in names.items()}
    processes = {pid: contents.process_names.get(pid, pid) for pid, _ in threads}
    repeats = collections.Counter(processes.values())
    if cores := _numbered(processes, {pid: pid for pid, name in processes.items() if repeats[name] > 1}, path):
        return {thread: Place(cores[thread[0]], units[thread]) for thread in threads}
    if cores := _numbered(names, {t: t[0] for t in threads if processes[t[0]] not in UNIT_NAMES}, path):
        return {t: Place(cores[t], _CORE_NAME.sub("", units[t] or "").strip(" /:.-_") or None) for t in threads}
    one_process = len(processes) == 1 and not any(unit in UNIT_NAMES for unit in units.values())
    owners = list(dict.fromkeys(thread[one_process] for thread in threads))
    numbered = all(isinstance(owner, int) and 0 <= owner < 2**31 for owner in owners)
    cores = {owner: owner if numbered else position for position, owner in enumerate(owners)}
    return {thread: Place(cores[thread[one_process]], None if one_process else units[thread]) for thread in threads}


def _numbered(names: dict[Any, Any], clusters: dict[Any, Any], path: Path) -> dict[Any, int]:
    """The core of each of these, if any is named for one. The rest, such as a host, come after the last.

    Where each cluster counts its own cores, they are numbered through. A cluster is given, or is a number that comes
    first in the name, as in "chip 1 core 0".
    """
    addresses = {}
    for owner, name in names.items():
        if found := _CORE_NAME.search(str(name)):
            cluster = clusters.get(owner, "")
            before = tuple(map(int, re.findall(r"\d{1,9}", str(name)[: found.start()])))
            addresses[owner] = (isinstance(cluster, str), cluster), before, int(found[1])
    through = {address: core for core, address in enumerate(sorted(set(addresses.values())))}
    repeats = len({address[-1] for address in through}) < len(through)
    cores = {owner: through[address] if repeats else address[-1] for owner, address in addresses.items()}
    if cores and (rest := [owner for owner in names if owner not in cores]):
        first = max(cores.values()) + 1
        cores |= {owner: core for core, owner in enumerate(rest, first)}
        shown = f"what is not named for a core is shown as core {first} and up, starting with {quote(names[rest[0]])}"
        warnings.warn(f"{path}: {shown}", PimvizWarning, stacklevel=2)
    return cores
