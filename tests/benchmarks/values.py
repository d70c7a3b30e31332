"""Lowering and executing `conv_large`, and the same with ten times the rows for each core."""

import re
import tempfile
from pathlib import Path

import pimviz
from tests.benchmarks.measure import cpu_seconds, peak_megabytes, show
from tests.shared import CORPUS

CONV_LARGE = CORPUS / "workspaces/conv_large/dialects/pim1_buff.mlir"


def ten_times(text):
    """The same convolution, of which each core does its share ten times over."""
    again = "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n%ten = arith.constant 10 : index\n"
    text = re.sub(r"(?m)^ *pim\.core.*\{$", rf"\g<0>\n{again}scf.for %round = %zero to %ten step %one {{", text)
    return text.replace("pim.halt", "}\npim.halt")


def measure(name, path, repeat):
    def fresh(work):
        """The CPU time of `work` on a dump that has been read but not yet unrolled."""
        dumps = [pimviz.read_ir(path) for _ in range(repeat)]
        return cpu_seconds(lambda: work(dumps.pop()), repeat)

    program = pimviz.lower(path)
    steps = program.instructions.groupby("core")["step"].nunique().sum()
    baseline = fresh(pimviz.accesses)
    show(f"{name}: accesses, {steps:,} steps (the baseline)", f"{baseline:.2f} s")
    for what, seconds in (
        (f"lower, to {len(program):,} instructions", fresh(pimviz.lower)),
        ("execute the dump", fresh(pimviz.execute)),
        ("execute the program", cpu_seconds(lambda: pimviz.execute(program), repeat)),
    ):
        show(f"{name}: {what}", f"{seconds:.2f} s", f"{seconds / baseline:.1f} × the baseline")
    for call in ("lower", "execute"):
        show(f"{name}: {call}, peak memory", f"{peak_megabytes(f'import pimviz; pimviz.{call}({str(path)!r})'):.0f} MB")


def main():
    pimviz.execute(pimviz.lower(pimviz.example("tiled_conv")))
    measure("conv_large", CONV_LARGE, 2)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pim1_buff.mlir"
        path.write_text(ten_times(CONV_LARGE.read_text()))
        measure("10 × conv_large", path, 1)


if __name__ == "__main__":
    main()
