"""`pimviz find`, `pimviz signature` and `pimviz match`."""

from __future__ import annotations

import dataclasses
import enum
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pimviz
from pimviz.cli.common import FOUND, JsonFlag, app, print_table
from pimviz.support import files
from pimviz.support.errors import PimvizError

if TYPE_CHECKING:
    import pandas as pd

    from pimviz.analysis.matching.intrinsics import MatchResult, Mismatch

_SCRIPT_DUMP = "pim1_buff.mlir"
_SCRIPT_FOUND_NO_FILE = 1


class Presence(enum.StrEnum):
    found = "found"
    absent = "absent"


@app.command()
def find(
    source: Annotated[Path, typer.Argument(help="A dump, a pass log or a workspace.")],
    pattern: Annotated[list[str] | None, typer.Argument(help="The pattern, or each of its lines.")] = None,
    file: Annotated[Path | None, typer.Option("--file", "-f", help="Read the pattern from this file.")] = None,
    fail_if: Annotated[Presence | None, typer.Option(help="Exit with 1 if the pattern is found, or is absent.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List where a pattern of ops occurs, and in which pass it first appears.

    A line of a pattern is [%name =] op[(operands)] [{attribute = value}] [-> type], as in
    '%v = memref.subview; pim.vv*(..., %v, ...)'.
    """
    from pimviz.analysis.matching.search import first_appearance, hits_by_stage

    if bool(pattern) == bool(file):
        raise PimvizError("give a pattern, or --file with the name of a file that holds one")
    text = files.read_text(file) if file else "\n".join(pattern or ())
    dumps = pimviz.load(source) if source.is_dir() else pimviz.read_ir(source)
    try:
        hits = pimviz.find(dumps, text)
    except PimvizError as error:
        error.file = error.file or (str(file) if file else None)
        raise
    print_table(hits, as_json, "no occurrence")
    if "hint" in hits.attrs:
        print(hits.attrs["hint"], file=sys.stderr if as_json else sys.stdout)
    if not as_json and len(counts := hits_by_stage(dumps, hits)) > 1:
        print(f"\n{first_appearance(counts)}.")
    if fail_if is (Presence.found if len(hits) else Presence.absent):
        raise typer.Exit(FOUND)


@app.command()
def signature(
    paths: Annotated[list[Path], typer.Argument(help="Workspaces, dialects folders or dumps.")],
    patterns: Annotated[Path | None, typer.Option(help="A TOML file with a signature of your own.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say whether each dump still has the shape of a YOLO detection tail, or of another signature.

    As Raptor's script does, it exits with 0 either way, and with 1 where it finds no file.
    """
    results = []
    for path in paths:
        places = (path, path / _SCRIPT_DUMP, path / "dialects" / _SCRIPT_DUMP)
        if not (file := next((place for place in places if place.is_file()), None)):
            print(f"error: {path}: found no {_SCRIPT_DUMP} there", file=sys.stderr)
            raise typer.Exit(_SCRIPT_FOUND_NO_FILE)
        result = pimviz.signature(file, patterns)
        checks = json.loads(result.checks.to_json(orient="records"))
        results.append({"file": str(file), "holds": result.holds, "checks": checks})
        if not as_json:
            print(f"== {file} ==\n{result.text}\n")
    if as_json:
        print(json.dumps(results))


@app.command()
def match(
    paths: Annotated[list[str], typer.Argument(metavar="FILES", help="[DESCRIPTION] CANDIDATE", show_default=False)],
    as_json: JsonFlag = False,
) -> None:
    """Say whether a loop nest can become one instruction, and if not, why not. Exits with 1 if none can.

    DESCRIPTION is a file, or the name of a bundled one such as mvmul or vvadd:i8. Without it, every nest is tried
    against every instruction of the chip.
    """
    if len(paths) > 2:
        raise PimvizError("match takes a description and a candidate, or a candidate alone")
    if len(paths) == 1:
        nests = pimviz.match_instructions(paths[0], misses=True)
        if as_json or nests.empty:
            print_table(nests, as_json, "no loops")
        else:
            _print_nests(nests)
        raise typer.Exit(0 if nests.instruction.notna().any() else FOUND)
    result = pimviz.match_intrinsic(*paths)
    if as_json:
        parts = {name: [dataclasses.asdict(one) for one in getattr(result, name)] for name in ("matches", "attempts")}
        print(json.dumps({**parts, "mismatch": result.mismatch and dataclasses.asdict(result.mismatch)}))
    elif result.mismatch:
        _print_mismatch(result, result.mismatch)
    else:
        _print_matches(result)
    raise typer.Exit(FOUND if result.mismatch else 0)


def _print_nests(nests: pd.DataFrame) -> None:
    for nest in nests.astype(object).where(nests.notna(), None).to_dict("records"):
        if nest["instruction"]:
            scattered = "; an operand is not contiguous" if nest["contiguous"] is False else ""
            print(f"line {nest['line']}: {nest['description']} of {nest['sizes']}, on {nest['buffers']}{scattered}")
        else:
            fix = f". Fix: {nest['fix']}" if nest["fix"] else ""
            print(f"line {nest['line']}: not {nest['description']}, since {nest['reason']}{fix}")


def _print_mismatch(result: MatchResult, mismatch: Mismatch) -> None:
    print(f"no match{f' at line {mismatch.root}' if mismatch.root else ''} ({mismatch.kind}): {mismatch.message}")
    for dump, line in (result.description, mismatch.description_line), (result.candidate, mismatch.candidate_line):
        if line:
            print(f"  {dump.path or result.name}:{line}: {dump.line(line).strip()}")
    if mismatch.fix:
        print(f"fix: {mismatch.fix}")


def _print_matches(result: MatchResult) -> None:
    for found in result.matches:
        print(f"match at line {found.root}")
        for ours, theirs in found.variables.items():
            print(f"  {ours} → {theirs}")
        for ours, binding in found.buffers.items():
            strides = ", ".join("?" if stride is None else str(stride) for stride in found.strides[ours])
            scattered = ", not contiguous" if found.contiguous[ours] is False else ""
            print(f"  {ours} → {binding}, strides [{strides}]{scattered}")
    for attempt in result.attempts:
        print(f"no match at line {attempt.root}: {attempt}")
