"""Dumps as the stages of a pipeline: their names, and their order."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from pimviz.core.ir.dump import Dump, all_ops, sections_of
from pimviz.core.ir.folders import counters
from pimviz.core.ir.reading import read_ir


def read_stages(paths: Iterable[Path], read: Callable[[Path], Dump] = read_ir) -> dict[str, Dump]:
    """The stages of those files, in pipeline order."""
    paths = list(paths)
    if all(map(counters, paths)):
        return stages_of(*map(read, sorted(paths, key=counters)))
    return stages_of(*sorted(map(read, paths), key=_pipeline_position))


def stages_of(*dumps: Dump) -> dict[str, Dump]:
    """Each section of each dump under a name of its own: the file's, or for a pass log its number and pass."""
    stages: dict[str, Dump] = {}
    taken: Counter[str] = Counter()
    for dump in dumps:
        stem = dump.path.name.removesuffix(".gz").removesuffix(".mlir") if dump.path else "dump"
        prefix = f"{stem}: " if len(dumps) > 1 else ""
        for number, part in enumerate(sections_of(dump)):
            name = stem if len(sections_of(dump)) == 1 else f"{prefix}{number} {_without_namespace(part.name)}"
            taken[name] += 1
            unique = name if taken[name] == 1 and name != "program" else f"{name} ({taken[name]})"
            stages[unique] = dump if len(sections_of(dump)) == 1 else dump.section(number)
    return stages


def pass_before(stage: Dump) -> str | None:
    """The pass that a log printed this stage after, as the stage's name has it."""
    section = sections_of(stage)[0]
    return _without_namespace(section.name) if (section.title or "").startswith("After") else None


def _without_namespace(pass_name: str) -> str:
    return pass_name.rpartition("::")[2] or "section"


def _pipeline_position(dump: Dump) -> tuple[int, list[tuple[int, str]]]:
    """Raptor lowers ONNX to `spat`, that to `pim` on tensors, and that to memrefs. Names settle the rest."""
    dialects = {op.name.partition(".")[0] for op in all_ops(dump)}
    if "memref" in dialects and not dialects & {"onnx", "spat"}:
        rank = 3 if "tensor" not in dialects else 2
    else:
        rank = 2 if "pim" in dialects else 1 if "spat" in dialects else 0
    pieces = re.findall(r"(\d+)|(\D+)", dump.path.name if dump.path else "")
    return rank, [(int(digits or -1), letters) for digits, letters in pieces]
