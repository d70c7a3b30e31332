"""How every benchmark measures: CPU time, best of a few, and peak memory in a process of its own."""

import resource
import statistics
import subprocess
import sys
import time


def _cpu_now():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cpu_seconds(work, repeat=3):
    """The least CPU time of `work()`, with that of the processes it waited for."""
    times = []
    for _ in range(repeat):
        start = _cpu_now()
        work()
        times.append(_cpu_now() - start)
    return min(times)


def in_turns(work, baseline, rounds=5):
    """The median seconds of `work()`, and of their ratio to `baseline()`'s. Both give seconds. They take turns, as a
    shared machine's speed drifts."""
    pairs = [(work(), baseline()) for _ in range(rounds)]
    return statistics.median(one for one, _ in pairs), statistics.median(one / other for one, other in pairs)


def peak_megabytes(code):
    """The peak resident memory of a new Python that runs `code`. Linux only."""
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    output = subprocess.run([sys.executable, "-c", code + report], check=True, capture_output=True, text=True).stdout
    return int(output.split()[-1]) * 1024 / 1e6


def show(what, figure, target=""):
    print(f"{what:<72} {figure:>16}  {target}", flush=True)
