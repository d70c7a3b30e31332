"""Reading and diffing large dumps, against mlir-opt and xDSL: `python -m tests.benchmarks.ir [OPS]`.

mlir-opt is looked for on the PATH. Set XDSL_PYTHON to a Python that has xDSL; it takes minutes.
"""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pimviz import diff, read_ir
from pimviz.analysis.diff.dumps import pass_diff, tally
from pimviz.core.ir import line_numbers, parse_ir
from tests.benchmarks.measure import cpu_seconds, in_turns, peak_megabytes, show
from tests.shared import SHARED

XDSL = """
import sys, time
from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.parser import Parser
context = Context()
for name in "builtin func arith memref scf linalg affine".split():
    context.load_dialect(get_all_dialects()[name]())
start = time.process_time()
Parser(context, open(sys.argv[1]).read()).parse_module()
print(time.process_time() - start)
"""


def run(*command):
    return subprocess.run([str(part) for part in command], check=True, capture_output=True, text=True).stdout


def make(kind, path, *options):
    run(sys.executable, SHARED / "tools/make_large_ir.py", kind, path, *options)
    return path


def once(work):
    """A dump holds cycles, so the one before is collected first, and not in the time of the next."""
    gc.collect()
    return cpu_seconds(work, repeat=1)


def seconds_of(work):
    return min(once(work) for _ in range(2))


def against(work, baseline):
    return in_turns(lambda: once(work), lambda: once(baseline))[1]


def read(what, path, against_mlir_opt, memory):
    seconds = seconds_of(lambda: read_ir(path))
    show(f"read_ir, {what}", f"{seconds:.2f} s")
    if shutil.which("mlir-opt"):
        ratio = against(lambda: read_ir(path), lambda: run("mlir-opt", path, "-o", os.devnull))
        show("  against mlir-opt reading and printing it", f"{ratio:.2f} ×", against_mlir_opt)
    show("  peak memory", f"{peak_megabytes(f'import pimviz; pimviz.read_ir({str(path)!r})'):.0f} MB", memory)
    return seconds


def edit(path):
    """A copy with an op added, an op removed and an attribute changed, far apart."""
    lines = path.read_text().splitlines()
    allocations = [at for at, line in enumerate(lines) if "memref.alloc()" in line]
    first, middle = allocations[len(allocations) // 10], allocations[len(allocations) // 2]
    del lines[max(at for at, line in enumerate(lines) if "memref.store" in line)]
    lines[middle] = lines[middle].replace("alignment = 64", "alignment = 32")
    lines.insert(first, "    %new = arith.constant 7 : index")
    copy = path.with_name("edited.mlir")
    copy.write_text("\n".join(lines))
    return copy


def diffing(path):
    edited, tallies = edit(path), []
    return seconds_of(lambda: tallies.append(tally(diff(path, edited)))), tallies[0]


def comparing(path):
    dumps = read_ir(path), read_ir(edit(path))
    return seconds_of(lambda: diff(*dumps))


def pass_log(folder, stages=1000, functions=10):
    """A log in which each pass prints the whole module, and has changed one function of it."""
    lines = make("ops", folder / "function.mlir", "--count", 20).read_text().splitlines()
    body, sizes = "\n".join(lines[2:-1]), [64] * functions
    with (path := folder / "log.mlir").open("w") as log:
        for stage in range(stages):
            sizes[stage % functions] += 64
            bodies = [body.replace("@main", f"@f{n}").replace("= 64", f"= {size}", 1) for n, size in enumerate(sizes)]
            print(f"// -----// IR Dump After P{stage} (p) //----- //", *lines[:2], *bodies, "}", sep="\n", file=log)
    return path


def passes(path):
    """Reading a log, and the diff of each pass, against the same work on each stage by itself."""
    log = read_ir(path)
    texts = ["\n".join(map(log.line, line_numbers(log.section(n)))) for n in range(0, 1000, 50)]
    alone = [parse_ir(text) for text in texts]
    reading, apart = seconds_of(lambda: read_ir(path)), 50 * seconds_of(lambda: [*map(parse_ir, texts)])
    show(f"a log of 1,000 stages: read_ir ({reading:.1f} s), against each stage alone", f"{reading / apart:.2f} ×")
    diffs = cpu_seconds(lambda: [pass_diff(log, n) for n in range(1000)], repeat=1)
    apart = 1000 / 19 * seconds_of(lambda: [*map(diff, alone, alone[1:])])
    show(f"  each pass's diff ({diffs:.1f} s), against diffs of whole stages", f"{diffs / apart:.2f} ×")


def main(count=200_000):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ops = make("ops", folder / "ops.mlir", "--count", count)
        seconds = read(f"{count:,} ops", ops, "at most 1", "under 500 MB for 200,000 ops")
        read("100 MB of constants", make("constants", folder / "constants.mlir"), "under 1", "under 300 MB")
        both, changes = diffing(ops)
        ratio = against(lambda: tally(diff(ops, folder / "edited.mlir")), lambda: read_ir(ops))
        show(f"diff with both readings ({changes}), against one", f"{ratio:.2f} ×", "at most 2.5")
        show("  of dumps that have been read", f"{comparing(ops) / seconds:.2f} ×")
        small = make("ops", folder / "small.mlir", "--count", count // 10)
        show(f"read_ir, against {count // 10:,} ops", f"{seconds / seconds_of(lambda: read_ir(small)):.1f} ×")
        show(f"diff, against {count // 10:,} ops", f"{both / diffing(small)[0]:.1f} ×")
        passes(pass_log(folder))
        if python := os.environ.get("XDSL_PYTHON"):
            theirs = float(run(python, "-c", XDSL, ops))
            show(f"xDSL's parser ({theirs:.0f} s), against read_ir", f"{theirs / seconds:.1f} ×", "at least 20")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
