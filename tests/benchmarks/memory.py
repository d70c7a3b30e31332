"""Unrolling and checking dumps. Run as `python -m tests.benchmarks.memory`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import pimviz
from pimviz.core.ir import cache_of
from pimviz.core.memory import live_bytes, unroll
from tests.benchmarks.measure import cpu_seconds, peak_megabytes, show
from tests.shared import CORPUS, SHARED

COLUMNS = ["core", "step", "line", "role", "buffer_line", "byte_offset", "bytes", "contiguous"]
ROW = "memref<1x8xf32, strided<[8, 1], offset: ?>>"


def on_cores(bodies):
    cores = "".join(f"pim.core() {{coreId = {core} : i32}} {{\n{body}}}\n" for core, body in enumerate(bodies))
    return f"func.func @main(%in: memref<1000x8xf32>) {{\n{cores}return\n}}\n"


def loops(rows):
    """One core, with three steps and six accesses in each iteration of a nest that allocates and swaps buffers."""
    return on_cores([f"""%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%inner = arith.constant 1000 : index
%outer = arith.constant {-(-rows // 6000)} : index
%a = memref.alloc() : memref<1000x8xf32>
%b = memref.alloc() : memref<1000x8xf32>
pim.memcp_hd(%a, %in) {{size = 32000}}
%r:2 = scf.for %i = %c0 to %outer step %c1 iter_args(%x = %a, %y = %b) -> (memref<1000x8xf32>, memref<1000x8xf32>) {{
  scf.for %j = %c0 to %inner step %c1 {{
    %from = memref.subview %x[%j, 0] [1, 8] [1, 1] : memref<1000x8xf32> to {ROW}
    %to = memref.subview %y[%j, 0] [1, 8] [1, 1] : memref<1000x8xf32> to {ROW}
    %t = memref.alloc() : memref<1x8xf32>
    pim.vrelu(%from, %t)
    pim.vtanh(%t, %t)
    pim.memcp(%to, %t) {{size = 32}}
  }}
  scf.yield %y, %x : memref<1000x8xf32>, memref<1000x8xf32>
}}
"""])  # fmt: skip


def straight(steps):
    """Twenty cores without a loop."""
    lines = ["%v0 = memref.alloc() : memref<8xf32>\npim.memcp_hd(%v0, %in) {size = 32}\n"]
    for n in range(1, steps // 20):
        lines.append(f"%a{n} = memref.alloc() : memref<8xf32>\n")
        lines.append(f"%v{n} = pim.vrelu(%v{n - 1}, %a{n}) : (memref<8xf32>, memref<8xf32>) -> memref<8xf32>\n")
    return on_cores(["".join(lines)] * 20)


def afresh(analysis, dump, repeat=3):
    """The time of an analysis, from the parsed dump and nothing more."""
    return cpu_seconds(lambda: (cache_of(dump).clear(), analysis(dump)), repeat)


def measure(name, path, folder, repeat=3):
    reading, dump = cpu_seconds(lambda: pimviz.read_ir(path), 1), pimviz.read_ir(path)
    frame = pimviz.accesses(dump)
    frame[COLUMNS].to_csv(folder / "rows.csv", index=False)
    csv, accesses = cpu_seconds(lambda: pd.read_csv(folder / "rows.csv"), repeat), afresh(pimviz.accesses, dump, repeat)
    show(f"{name}: read_ir", f"{reading:.2f} s")
    show(f"{name}: accesses, {len(frame):,} rows", f"{accesses:.2f} s", f"{accesses / csv:.2f}x read_csv")
    checking = afresh(pimviz.check, dump, repeat)
    show(f"{name}: check", f"{checking:.2f} s", f"{checking / accesses:.1f}x accesses")
    for analysis in (pimviz.views, pimviz.peak_memory):
        show(f"{name}: {analysis.__name__}", f"{afresh(analysis, dump, 1):.2f} s")
    return accesses, checking


def per_core(dump):
    unrolled = unroll(dump)
    return pimviz.peak_memory(dump), pimviz.buffers(dump), [live_bytes(unrolled, core) for core in unrolled.cores]


def measure_cores(path):
    body = "%a = memref.alloc() : memref<8xf32>\npim.memcp_hd(%a, %in) {size = 32}\npim.vrelu(%a, %a)\n"
    times = []
    for count in (200, 2000):
        path.write_text(on_cores([body] * count))
        times.append(afresh(per_core, pimviz.read_ir(path)))
    show("peaks, buffers and live bytes of 2,000 cores", f"{times[1]:.2f} s", f"{times[1] / times[0]:.1f}x 200 cores")


def main():
    print("Targets: accesses in at most 8x read_csv; check of ten times the rows in at most 11x, and under 1.2 GB.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = folder / "dump.mlir"
        if CORPUS.is_dir():
            measure("conv_large", CORPUS / "workspaces/conv_large", folder)
        path.write_text(loops(1_000_000))
        small = measure("loop nest", path, folder)
        path.write_text(loops(10_000_000))
        large = measure("ten times that", path, folder, repeat=1)
        show("ten times that: accesses and check take", f"{large[0] / small[0]:.1f}x, {large[1] / small[1]:.1f}x")
        for call in ("check", "accesses"):
            megabytes = peak_megabytes(f"import pimviz; pimviz.{call}({str(path)!r})")
            show(f"ten times that: memory of {call}", f"{megabytes:,.0f} MB")
        measure_cores(path)
        path.write_text(loops(10**15))
        show("past the limit: check", f"{afresh(pimviz.check, pimviz.read_ir(path)):.2f} s")
        path.write_text(straight(100_000))
        measure("100,000 steps without a loop", path, folder, repeat=1)
        if SHARED.is_dir():
            subprocess.run(
                [sys.executable, SHARED / "tools/make_large_ir.py", "ops", path], check=True, capture_output=True
            )
            measure("200,000 ops", path, folder, repeat=1)


if __name__ == "__main__":
    main()
