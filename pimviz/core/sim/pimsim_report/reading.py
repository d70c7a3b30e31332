"""Reading what pimsim-nn printed, the fork's or the original's, to set it beside our own run."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pimviz.core.sim.pimsim_report.printing import LOADING, NS_PER_MS, REPORT_TITLE
from pimviz.core.trace import Trace
from pimviz.support.errors import PimvizError, quote
from pimviz.support.files import StrPath, open_bytes, read_text
from pimviz.support.units import format_ns, format_pj, plural

MAX_REPORT_BYTES = 1 << 24
"""The largest printed report."""

_SNIFFED_BYTES = 1 << 16
_STUCK = "Simulation error: Latency simulation did not complete"
_STUCK_CORE = re.compile(r"core (\d{1,9}) \(pc=\d+, max_pc=-?\d+, fetch_complete=\w+\)")
_CORE_BLOCK = re.compile(r"Core (\d{1,9}) Information")
_CORE_COLUMNS = {"core": "int64", "finish_ns": "float64", "rounds": "float64", "power_mw": "float64"}
_TOTALS = ("latency_ns", "energy_pj", "power_mw", "outputs")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PeerReport:
    """pimsim-nn's figures, with the names and units of a `Trace`. What it did not print is `None`.

    `cores` (`core, finish_ns, rounds, power_mw`) has rows only if the report is verbose. The original pimsim-nn counts
    fractions of `outputs`, and does not notice a stuck run, so its `stuck_cores` is always empty.
    """

    path: Path
    mode: str
    cores: pd.DataFrame
    latency_ns: float | None = None
    energy_pj: float | None = None
    power_mw: float | None = None
    outputs: float | None = None
    stuck_cores: tuple[int, ...] = ()
    program_file: str | None = None
    chip_file: str | None = None

    def beside(self, trace: Trace) -> pd.DataFrame:
        """Each figure of both runs: `figure, pimsim_nn, pimviz, relative_difference`."""
        rows = [(name, getattr(self, name), getattr(trace, name)) for name in _TOTALS]
        rows.append(("stuck_cores", len(self.stuck_cores), len(trace.stuck)))
        name = "finish_ns" if self.mode == "latency" else "rounds"
        ours = trace.cores.set_index("core")[name].astype("float64")
        theirs = zip(self.cores["core"], self.cores[name], strict=True)
        rows += [(f"core {core} {name}", figure, ours.get(core)) for core, figure in theirs]
        table = pd.DataFrame(rows, columns=["figure", "pimsim_nn", "pimviz"])
        table = table.astype({"pimsim_nn": "float64", "pimviz": "float64"})
        difference = table["pimviz"] - table["pimsim_nn"]
        return table.assign(relative_difference=(difference / table["pimsim_nn"]).mask(difference == 0, 0.0))

    def __repr__(self) -> str:
        if self.latency_ns is None or self.energy_pj is None:
            return f"<PeerReport {self.path.name}: {plural(len(self.stuck_cores), 'core')} stuck>"
        outputs = f"{self.outputs:g} outputs in " if self.mode == "throughput" else ""
        return f"<PeerReport {self.path.name}: {outputs}{format_ns(self.latency_ns)}, {format_pj(self.energy_pj)}>"


@dataclass
class _Block:
    """The labelled lines under one heading: label -> (line number, value)."""

    path: StrPath
    lines: dict[str, tuple[int, str]]

    def text(self, label: str) -> str:
        if label not in self.lines:
            raise PimvizError(f"the report is cut off: it has no line {label!r}", self.path)
        return self.lines[label][1]

    def number(self, label: str, unit: str = "") -> float:
        words = self.text(label).split()
        try:
            if words[1:] == unit.split():
                return float(words[0])
        except (ValueError, IndexError):
            pass
        cause = f"{label!r} should be a number{unit and ' of ' + unit}, not {quote(self.text(label))}"
        raise PimvizError(cause, self.path, self.lines[label][0])


def is_peer_report(path: StrPath) -> bool:
    """Whether the file begins like pimsim-nn's output."""
    with open_bytes(path) as stream:
        head = stream.read(_SNIFFED_BYTES)
    return any(mark.strip().encode() in head for mark in (LOADING[0], REPORT_TITLE, _STUCK))


def read_peer_report(path: StrPath) -> PeerReport:
    """The figures in the saved output of one run of pimsim-nn, or of `pimviz simulate`."""
    lines = [line.strip() for line in read_text(path, MAX_REPORT_BYTES).split("\n")]
    endings = [number for number, line in enumerate(lines) if REPORT_TITLE in line or _STUCK in line]
    if not endings:
        failure = next((line for line in lines if line.startswith("Simulation error:")), None)
        cause = f"pimsim-nn failed, saying {quote(failure)}" if failure else "holds no report of pimsim-nn"
        raise PimvizError(cause, path)
    if len(endings) > 1:
        raise PimvizError("holds more than one run; save each in a file of its own", path, endings[1] + 1)
    if _STUCK in lines[endings[0]]:
        return _stuck_report(path, lines[endings[0]], endings[0] + 1)

    blocks = dict(_blocks(path, lines, endings[0] + 1))
    chip = blocks.pop(None, _Block(path, {}))
    cores: list[tuple]
    power = chip.number("average power", "mW")
    if is_latency := chip.number("simulation mode") == 1:
        length, outputs = _ns(chip.number("latency", "ms")), 1.0
        energy = chip.number("average energy", "pJ")
        cores = [(core, _ns(block.number("finish time", "ms")), None, None) for core, block in blocks.items()]
    else:
        length = _ns(chip.number("simulation time", "ms"))
        energy, outputs = power * length, _outputs(chip, length)
        chip.number("average energy", "pJ/it")  # It adds nothing, but a report without it is cut off.
        cores = [
            (core, None, block.number("rounds", "samples"), block.number("average power", "mW"))
            for core, block in blocks.items()
        ]
    return PeerReport(
        path=Path(path),
        mode="latency" if is_latency else "throughput",
        cores=pd.DataFrame(cores, columns=list(_CORE_COLUMNS)).astype(_CORE_COLUMNS),
        latency_ns=length,
        energy_pj=energy,
        power_mw=power,
        outputs=outputs,
        program_file=chip.text("inst file"),
        chip_file=chip.text("config file"),
    )


def _stuck_report(path: StrPath, line: str, number: int) -> PeerReport:
    stuck = tuple(map(int, _STUCK_CORE.findall(line)))
    if line.count("),") != len(stuck) - 1:
        raise PimvizError("the list of unfinished cores is cut off", path, number)
    cores = pd.DataFrame(columns=list(_CORE_COLUMNS)).astype(_CORE_COLUMNS)
    return PeerReport(path=Path(path), mode="latency", cores=cores, outputs=0, stuck_cores=stuck)


def _blocks(path: StrPath, lines: list[str], first: int) -> Iterator[tuple[int | None, _Block]]:
    """Each core's block, after the chip's, whose core is `None`."""
    yield None, (block := _Block(path, {}))
    for number, line in enumerate(lines[first:], first + 1):
        if heading := _CORE_BLOCK.fullmatch(line):
            yield int(heading[1]), (block := _Block(path, {}))
        elif line.startswith("-"):
            label, _, value = line[1:].partition(":")
            block.lines.setdefault(" ".join(label.split()), (number, value.strip()))


def _ns(ms: float) -> float:
    return round(ms * NS_PER_MS, 3)


def _outputs(chip: _Block, length_ns: float) -> float:
    """The count is printed to three digits, but the time for each output to ten."""
    count, each_ms = chip.number("output count", "samples"), chip.number("average latency", "ms")
    return float(f"{length_ns / NS_PER_MS / each_ms:.9g}") if count and 0 < each_ms < math.inf else count
