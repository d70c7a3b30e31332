"""A sweep against a serial loop, and its memory: `python -m tests.benchmarks.sweeps`.

The ratio of wall times needs two idle cores. The ratio of CPU times does not, and shows what the sweep itself adds.
"""

import os
import statistics
import time

import pimviz
from tests.benchmarks.measure import peak_megabytes, show
from tests.shared import CORPUS

PROGRAM, CHIP = CORPUS / "programs/compiled/resnet18_64_batch.gz", CORPUS / "programs/chips/mesh64.json"
ROB, BUS = "core_config.rob_size", "network_config.bus_width"
GRID = {ROB: range(1, 9), BUS: [2**power for power in range(2, 10)]}


def timed(work):
    """The result, the wall time and the CPU time."""
    wall, cpu = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - cpu


def main():
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    program, chip = pimviz.read_program(PROGRAM), pimviz.read_chip(CHIP)
    chips = [chip.replace({ROB: rob, BUS: bus}) for rob in GRID[ROB] for bus in GRID[BUS]]
    pimviz.simulate(program, chip, events=False)  # Compile first.

    def loop(events):
        return [pimviz.simulate(program, one, events=events).energy_pj for one in chips]

    # The two take turns, as a shared machine's speed drifts.
    rounds = []
    for _ in range(5):
        expected, loop_wall, loop_cpu = timed(lambda: loop(events=False))
        frame, wall, cpu = timed(lambda: pimviz.sweep(program, chip, GRID))
        assert frame["energy_pj"].tolist() == expected
        rounds.append((loop_wall, wall, wall / loop_wall, cpu / loop_cpu))
    loop_wall, wall, wall_ratio, cpu_ratio = map(statistics.median, zip(*rounds, strict=True))
    show(
        f"{len(chips)} points, wall time: a serial loop that keeps no events, the sweep",
        f"{loop_wall:.2f} s, {wall:.2f} s",
    )
    show("sweep / that loop, wall time on two cores", f"{wall_ratio:.2f}", f"<= 0.6 (load {os.getloadavg()[0]:.1f})")
    show("sweep / that loop, CPU time", f"{cpu_ratio:.2f}")
    show("sweep / a loop of plain `simulate` calls, wall time", f"{wall / timed(lambda: loop(events=True))[1]:.2f}")

    for sizes in (16, 64, 256):
        grid = {ROB: list(range(1, 9)), BUS: list(range(8, 8 + sizes // 8))}
        memory = peak_megabytes(f"import pimviz; pimviz.sweep({str(PROGRAM)!r}, {str(CHIP)!r}, {grid})")
        show(f"peak memory of a process that sweeps {sizes} points", f"{memory:.0f} MB", "does not grow")


if __name__ == "__main__":
    main()
