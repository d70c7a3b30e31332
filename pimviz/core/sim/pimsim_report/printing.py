"""A run in pimsim-nn's words, line for line, for the scripts that read them."""

from __future__ import annotations

import math

import numpy as np

from pimviz.core.isa import Chip
from pimviz.core.sim.totals import Totals
from pimviz.support.units import plural

NS_PER_MS = 1e6
REPORT_TITLE = "|*************** Simulation Report ***************|"
LOADING = ("Loading Inst and Config --- ", "Reading Instructions From File --- ")
STARTING = ("Read finish", "Start Simulation --- ")


def progress_line(percent: int, gui: bool) -> str | None:
    """What a run in throughput mode prints on reaching this share of its time, if anything."""
    if gui:
        return f"Progress --- <{percent}>"
    return None if percent % 10 else f"Progress --- <{percent}%>"


def milestones(run: Totals) -> list[str]:
    """In latency mode, the lines for each core's last fetch and for its finish, in order of time."""
    if run.mode != "latency":
        return []
    lines = []
    for core, finished, _, _, _, fetched in (core for core in run.cores if core.instructions):
        if not math.isnan(fetched):
            lines.append((fetched, core, f"core :{core} reached time:{_systemc_time(fetched)}"))
        if not math.isnan(finished):
            lines.append((finished, core, f"core: {core} finish"))
    return [text for *_, text in sorted(lines)]


def stuck_error(run: Totals, chip: Chip) -> str:
    stuck = {row.core for row in run.halted}
    if run.mode == "throughput":  # pimsim-nn does not notice this.
        return f"Simulation error: deadlock in throughput mode; {plural(len(stuck), 'core')} can never move again"
    unfinished = ", ".join(
        f"core {core} (pc={fetched}, max_pc={length - 1}, fetch_complete={str(fetched == length).lower()})"
        for core, _, _, length, fetched, _ in run.cores
        if core in stuck
    )
    within = f"within {chip['sim_config.latency_timeout_ms']:f} ms"
    return f"Simulation error: Latency simulation did not complete {within}; unfinished cores: {unfinished}"


def report(run: Totals, chip: Chip, program_file: str, chip_file: str, seconds: float) -> list[str]:
    """All that follows a run that has totals."""
    is_latency, verbose = run.mode == "latency", chip["sim_config.report_verbose_level"]
    return [
        *(["", "Info: /OSCI/SystemC: Simulation stopped by user."] if is_latency else []),
        "Simulation Finish",
        f"simulator execution time:{seconds:g}s",
        REPORT_TITLE,
        "Basic Information:",
        _line("config file", chip_file),
        _line("inst file", program_file),
        _line("verbose level", verbose),
        _line("core count", chip["core_cnt"]),
        _line("simulation mode", chip["sim_config.sim_mode"]),
        *(_latency_result(run, verbose) if is_latency else _throughput_result(run, chip, verbose)),
        "",
    ]


def _latency_result(run: Totals, verbose: int) -> list[str]:
    lines = [
        "Chip Simulation Result:",
        _line("latency", f"{run.length_ns / NS_PER_MS:.10g} ms"),
        _line("average power", f"{run.power_mw or 0:.10g} mW"),
        _line("average energy", f"{_short(_pj(run))} pJ"),
    ]
    for core, finish, *_ in run.cores if verbose else []:
        lines += [f"Core {core} Information", _line("finish time", f"{finish / NS_PER_MS:.5g} ms")]
    return lines


def _throughput_result(run: Totals, chip: Chip, verbose: int) -> list[str]:
    ms, outputs = chip["sim_config.sim_time"], run.outputs or 0
    lines = [
        _line("simulation time", f"{_short(ms)} ms"),
        "Chip Simulation Result:",
        _line("output count", f"{outputs:.3g} samples"),
        _line("throughput", f"{outputs / (ms / 1000):.3g} samples/s"),
        _line("average latency", f"{ms / outputs if outputs else 0:.10g} ms"),
        _line("average power", f"{run.power_mw:.10g} mW"),
        _line("average energy", f"{(run.energy_pj or 0) / outputs if outputs else 0:.10g} pJ/it"),
    ]
    # pimsim-nn counts the network and global memory as the chip's, whichever core used them.
    own: dict[int, list[float]] = {}
    for row in run.energy:
        if row.component not in ("network", "global memory"):
            own.setdefault(row.core, []).append(row.pj)
    for core, _, rounds, *_ in run.cores if verbose else []:
        power = float(f"{sum(own.get(core, ())) / run.length_ns:.13g}")
        lines += [
            f"Core {core} Information",
            _line("rounds", f"{rounds} samples"),
            _line("average power", f"{_short(power)} mW"),
        ]
    return lines


def _pj(run: Totals) -> float:
    """The total as pimsim-nn rounds it, which shows because it prints every digit: 94.50000000000001 for 94.5.

    Its run length goes from femtoseconds to seconds, and then to ns.
    """
    ns = run.length_ns
    static, dynamic = (
        float(np.sum([row.pj for row in run.energy if row.kind == kind])) for kind in ("static", "dynamic")
    )
    static_mw = float(f"{static / ns:.13g}") if ns else 0.0
    return static_mw * (round(ns * 1000) * 1000 * 1e-15 * 1e9) + dynamic


def _line(label: str, value: object) -> str:
    return f"  - {label + ':':<20}{value}"


def _short(number: float) -> str:
    return repr(float(number)).removesuffix(".0")


def _systemc_time(ns: float) -> str:
    """The time in the largest unit in which it is a whole number."""
    count, units = round(ns * 1000), ["ps", "ns", "us", "ms", "s"]
    while count % 1000 == 0 and len(units) > 1:
        count, units = count // 1000, units[1:]
    return f"{count} {units[0]}"
