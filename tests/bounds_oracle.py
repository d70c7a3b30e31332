"""Does the verdict on bounds agree with really running the code? `python -m tests.bounds_oracle MLIR_BIN [COUNT]`.

MLIR_BIN is a folder with `mlir-opt` and `mlir-runner`, such as the `bin` of conda-forge's `mlir`. COUNT nests run under
MLIR's `generate-runtime-verification`. As many, of ops that it does not check, are verified by it and run in numpy.
"""

import re
import subprocess
import sys
from pathlib import Path

from tests.core.memory.nests import BUFFER, nest
from tests.core.memory.test_bounds import in_numpy, judged

BATCH = 100
LOWERING = """convert-linalg-to-loops expand-strided-metadata lower-affine convert-scf-to-cf convert-to-llvm
    reconcile-unrealized-casts"""
# A failed check sets a flag and goes on, so that one process runs many nests. Their buffers lie in the middle of an
# arena, where a stray access does no harm.
DRIVER = f"""memref.global "private" @arena : memref<1048576xi8> = dense<0>
memref.global "private" @sound : memref<i1> = dense<true>
func.func private @printI64(i64)
func.func private @printNewline()
func.func @note(%holds: i1) {{
  %sound = memref.get_global @sound : memref<i1>
  %before = memref.load %sound[] : memref<i1>
  %now = arith.andi %before, %holds : i1
  memref.store %now, %sound[] : memref<i1>
  return
}}
func.func @tell() {{
  %sound = memref.get_global @sound : memref<i1>
  %now = memref.load %sound[] : memref<i1>
  %wide = arith.extui %now : i1 to i64
  func.call @printI64(%wide) : (i64) -> ()
  func.call @printNewline() : () -> ()
  %true = arith.constant true
  memref.store %true, %sound[] : memref<i1>
  return
}}
func.func @main() {{
  %arena = memref.get_global @arena : memref<1048576xi8>
  %middle = arith.constant 524288 : index
  %a = memref.view %arena[%middle][] : memref<1048576xi8> to {BUFFER}
  CALLS
  return
}}
"""


def tool(path, text, *arguments):
    done = subprocess.run([path, *arguments], input=text, capture_output=True, text=True, timeout=600)
    if done.returncode:
        sys.exit(f"{path.name} failed:\n{done.stderr[:2000]}")
    return done.stdout


def under_mlir(tools, seeds):
    """For each nest, whether it passes every check that MLIR puts into it."""
    checked = tool(tools / "mlir-opt", "".join(nest(seed).text for seed in seeds), "--generate-runtime-verification")
    checked = re.sub(r"cf\.assert (%[\w-]+), .*", r"func.call @note(\1) : (i1) -> ()", checked).rstrip()
    calls = [
        f"func.call @nest{seed}(%a, %a) : ({BUFFER}, {BUFFER}) -> ()\nfunc.call @tell() : () -> ()" for seed in seeds
    ]
    whole = checked.removesuffix("}") + DRIVER.replace("CALLS", "\n".join(calls)) + "}"
    lowered = tool(tools / "mlir-opt", whole, *[f"--{name}" for name in LOWERING.split()])
    library = next((tools.parent / "lib").glob("libmlir_c_runner_utils.*"))
    printed = tool(tools / "mlir-runner", lowered, "-O0", "--entry-point-result=void", f"--shared-libs={library}")
    return [word == "1" for word in printed.split()]


def main():
    tools, count = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 2000
    disagreements = 0
    for beyond_mlir in (False, True):
        faulty, wrong = 0, []
        for first in range(0, count, BATCH):
            seeds = range(first, min(first + BATCH, count))
            nests = [nest(seed, beyond_mlir) for seed in seeds]
            if beyond_mlir:
                tool(tools / "mlir-opt", "".join(each.text for each in nests))
                expected = [in_numpy(each) for each in nests]
            else:
                expected = [0 if sound else None for sound in under_mlir(tools, seeds)]
            faulty += expected.count(None)
            wrong += [
                seed for seed, each, right in zip(seeds, nests, expected, strict=True) if judged(each.text) != right
            ]
        oracle = "numpy" if beyond_mlir else "mlir-runner"
        print(f"{oracle}: {count:,} nests, {faulty:,} of them faulty; pimviz disagrees on {len(wrong):,} {wrong[:10]}")
        disagreements += len(wrong)
    sys.exit(bool(disagreements))


if __name__ == "__main__":
    main()
