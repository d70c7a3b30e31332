"""However MLIR prints a program, the frames and findings are the same: `python -m tests.core.ir.printed_forms [SEEDS]`.

Seeded programs, and the corpus's dumps that it accepts, are printed by `iree-opt` in custom and generic form, without
locations, with them, and with pretty ones. It is in PyPI's `iree-base-compiler`; MLIR_OPT may name another printer.
"""

import functools
import os
import random
import re
import subprocess
import sys
import warnings
from collections import Counter

import pimviz
from pimviz.core.ir import op_at, parse_ir, sections_of
from tests.shared import CORPUS

PRINTER = os.environ.get("MLIR_OPT", "iree-opt")
LOCATIONS = ([], ["--mlir-print-debuginfo"], ["--mlir-print-debuginfo", "--mlir-pretty-debuginfo"])
FORMS = [[*syntax, *locations] for syntax in ([], ["--mlir-print-op-generic"]) for locations in LOCATIONS]
ANALYSES = (pimviz.views, pimviz.accesses, pimviz.buffers, pimviz.peak_memory, pimviz.check, pimviz.unchecked)
MAX_ROWS, MAX_BYTES = 2000, 100_000
IMPLICIT = ("scf.yield", "affine.yield", "vector.yield", "scf.reduce", "scf.forall.in_parallel")


def statement(rng, n):
    """Some ops on the 8x16 buffer `%m`, in a loop over `%i`. Some of them leave the buffer."""
    at, whole, size = rng.randrange(9), "memref<8x16xf32>", rng.choice([2, 4, 8])
    view, vector, mask = f"memref<{size}xf32, strided<[2], offset: ?>>", f"vector<{size}xf32>", f"vector<{size}xi1>"
    subview = f"%v{n} = memref.subview %m[%i, %c{at}] [1, {size}] [1, 2] : {whole} to {view}\n"
    local = f"%a{n} = memref.alloc() alignment = {8 << at % 4} : memref<{size}xf32>\n"
    bounds = f"{{in_bounds = [{rng.choice(['true', 'false'])}]}}"
    load = f"%x{n} = memref.load %m[%i, %c{at}] alignment(4) nontemporal(true) : {whole}"
    masking = f"%k{n} = vector.constant_mask [{at % size}] : {mask}\n"
    return rng.choice(
        [
            load,
            f"{subview}{local}memref.copy %v{n}, %a{n} : {view} to memref<{size}xf32>",
            f"{subview}linalg.fill ins(%zero : f32) outs(%v{n} : {view})",
            f"{subview}{local}linalg.copy ins(%v{n} : {view}) outs(%a{n} : memref<{size}xf32>)",
            f"{subview}%x{n} = vector.transfer_read %v{n}[%i], %zero {bounds} : {view}, {vector}",
            f"%x{n} = vector.load %m[%c{at}, %i] alignment = 4 : {whole}, {vector}\n"
            f"{masking}vector.transfer_write %x{n}, %m[%i, %c8], %k{n} {bounds} : {vector}, {whole}",
            f"{masking}%x{n} = vector.mask %k{n} {{ vector.transfer_read %m[%i, %c{at}], %zero {bounds}"
            f" : {whole}, {vector} }} : {mask} -> {vector}",
            f"scf.index_switch %i\ncase {at} {{\n{load}\nscf.yield\n}}\ndefault {{\n{local}}}",
            f"%b{n} = arith.cmpi slt, %i, %c{at} : index\nscf.if %b{n} {{\n{load}\n}}",
            f"affine.for %j = 0 to {at + 1} {{\naffine.store %zero, %m[%j, %j * 2 + 1] : {whole}\n}}",
            f"%d{n}:2 = affine.delinearize_index %i into (4, {size}) : index, index\n"
            f"memref.store %zero, %m[%d{n}#1, %d{n}#0] : {whole}",
            f"%f{n} = memref.collapse_shape %m [[0, 1]] : {whole} into memref<128xf32>\n"
            f"%p{n} = affine.apply affine_map<(d) -> (d * {at + 12})>(%i)\n"
            f"%x{n} = memref.load %f{n}[%p{n}] : memref<128xf32>",
            f"%g{n} = memref.get_global @g : memref<4xf32>\n%x{n} = memref.load %g{n}[%i] : memref<4xf32>",
        ]
    )


def program(seed):
    rng = random.Random(seed)
    lines = ['memref.global "private" constant @g : memref<4xf32> = dense<1.0> alignment = 64']
    lines += ["func.func @main(%m: memref<8x16xf32>) {", "%zero = arith.constant 0.0 : f32"]
    lines += [f"%c{n} = arith.constant {n} : index" for n in range(11)]
    for n in range(rng.randint(2, 6)):
        location = rng.choice(['"l{}"', 'fused["a.py":1:1, "l{}"]', 'callsite("l{}" at "net")', "unknown"]).format(n)
        lines.append(f"scf.for {rng.choice(['', 'unsigned'])} %i = %c0 to %c{rng.randint(1, 10)} step %c1 {{")
        lines += [statement(rng, n), f"}} loc({location})"]
    return "\n".join([*lines, "return", "}"])


def printed(text, options):
    command = [PRINTER, "--allow-unregistered-dialect", "--mlir-disable-threading", *options]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return None if done.returncode else done.stdout


def is_in_both_syntaxes(op):
    """Custom syntax leaves out some terminators, and the body of a named linalg op."""
    in_named = any(
        each.name.startswith(("linalg.", "stablehlo.reduce")) and each.name != "linalg.generic"
        for each in op.ancestors()
    )
    in_mask = op.parent is not None and op.parent.name == "vector.mask"  # It shares the mask's line, or does not.
    return not (in_named or in_mask or (op.name in IMPLICIT and not op.operands))


def results(text):
    """The frames as lists of rows, with each line as the number of its op, and without the names of values."""
    dump = parse_ir(text)
    ops = [op for top in sections_of(dump)[0].block.ops for op in top.walk()]  # A switch's default comes first.
    numbers = {op: number for number, op in enumerate(filter(is_in_both_syntaxes, ops))}

    @functools.cache
    def number(line):
        op = op_at(dump, int(line))
        return next(numbers[each] for each in (op, *op.ancestors()) if each in numbers)

    def cell(column, value):
        if str(column).endswith("line") and str(value).isdigit():
            return str(number(value))
        return re.sub(r"%[\w.$#-]+|(?<=line )\d+", lambda m: "%" if m[0][0] == "%" else str(number(m[0])), str(value))

    found = {"problems": [problem.message for problem in dump.problems]}
    found["ops"] = [(op.name, len(set(op.operands)), len(op.results)) for op in numbers]
    found["layers"] = [op.layer for op in numbers]
    for analysis in ANALYSES:
        try:
            frame = analysis(dump).drop(columns="layer", errors="ignore")
            found[analysis.__name__] = sorted(
                [*map(cell, frame.columns, row)] for row in frame.head(MAX_ROWS).astype(object).values
            )
        except pimviz.PimvizError as error:
            found[analysis.__name__] = [cell("", error.cause)]
    return found


def differences(text):
    """What each form gives otherwise than the first, or `None` if the printer refuses the program."""
    first = printed(text, FORMS[1])
    if first is None:
        return None
    expected, found = results(first), []
    if expected["problems"]:
        found.append(f"problems: {expected['problems'][0]}")
    for options in [FORMS[0], *FORMS[2:]]:
        for name, rows in results(printed(text, options)).items():
            if rows != expected[name] and (name != "layers" or LOCATIONS[1][0] in options):
                pair = next((pair for pair in zip(expected[name], rows, strict=False) if pair[0] != pair[1]), None)
                found.append(f"{name} with {' '.join(options) or 'no option'}: {pair or 'other rows'}")
    return found, len(expected["accesses"]), len(expected["check"])


def main(seeds=100):
    paths = [path for folder in ("mlir", "faults", "workspaces") for path in (CORPUS / folder).rglob("*.mlir")]
    paths = [path for path in paths if path.stat().st_size < MAX_BYTES]
    warnings.simplefilter("ignore", pimviz.PimvizWarning)
    groups = {
        "seeded programs": {f"seed {seed}": program(seed) for seed in range(seeds)},
        "dumps of the corpus": {str(path.relative_to(CORPUS)): path.read_text() for path in sorted(paths)},
    }
    failed = False
    for group, texts in groups.items():
        counts = Counter()
        for name, text in texts.items():
            if (outcome := differences(text)) is not None:
                found, accesses, findings = outcome
                counts.update(printed=1, equal=not found, accesses=accesses, findings=findings)
                print(*(f"{name}: {each[:600]}\n" for each in found[:2]), sep="", end="", flush=True)
        print(f"{len(texts)} {group}:", ", ".join(f"{count:,} {what}" for what, count in counts.items()), flush=True)
        failed |= counts["equal"] < counts["printed"] or (group == "seeded programs" and counts["printed"] < seeds)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
