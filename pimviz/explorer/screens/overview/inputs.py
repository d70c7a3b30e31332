"""Overview's account of the inputs: the files, the chip, what was assumed, and what other tools printed."""

from __future__ import annotations

import json
from pathlib import Path

from pimviz import __version__
from pimviz.core.ir import Dump
from pimviz.core.isa import Chip, Program
from pimviz.explorer import parts as ui
from pimviz.explorer.expression import call
from pimviz.explorer.parts import Content
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.overview.survey import Survey
from pimviz.support.errors import PimvizError
from pimviz.support.files import read_text
from pimviz.support.units import format_bytes, format_ns
from pimviz.workspace.workspace import contents_of, remarks

_HASH_DIGITS = 10
_LONGEST_REPORT = 100_000
_LONGEST_SETTING = 200


def input_sections(scene: Scene, found: Survey) -> Content:
    workspace = scene.owner.workspace
    subject = found.subject and scene.value(found.subject)
    said = remarks(workspace)
    if isinstance(subject, Dump) and (skipped := subject.skipped_lines):
        said.append(f"{len(skipped):,} of the lines, from line {skipped[0]}, are other output and were skipped.")
    if skipped_files := ", ".join(path.name for path in contents_of(workspace).passed_over):
        said.append(f"The folder has several files of a kind, so name the one that you mean: {skipped_files}.")
    return [
        ui.section("Inputs", _files(scene)),
        _chip(scene, found),
        said and ui.section("Assumed, or missing", [ui.paragraph(ui.muted(ui.prose(text))) for text in said]),
        isinstance(subject, Program) and _config(subject),
        ui.paragraph(ui.muted(f"pimviz {__version__}")),
    ]


def _files(scene: Scene) -> Content:
    rows = []
    for file in scene.session.files.described():
        digest = file.sha256 and ui.code(file.sha256[:_HASH_DIGITS])
        below = ui.box(
            "pv-muted", digest or "changed since it was read", title=file.sha256 and f"SHA-256 {file.sha256}"
        )
        rows.append(ui.row([ui.code(file.name), below], format_bytes(file.bytes)))
    if not rows:
        return ui.muted("Made in Python, not read from a file.")
    return ui.table(["file, SHA-256", "size>"], rows, limit=6)


def _chip(scene: Scene, found: Survey) -> Content:
    try:
        chip = scene.value(scene.chip)
    except PimvizError as error:
        return ui.section("Chip", ui.error_box(str(error)))
    if chip is not None and not chip.assumed:
        return ui.section(["Chip ", chip.path and ui.code(chip.path.name)], ui.facts(_chip_facts(chip)))
    if found.trace is None or found.trace.chip is None:
        return None
    ways = [scene.live and "under Open…, or ", "with ", ui.code("chip="), " or ", ui.code("--chip"), "."]
    return ui.section(
        "Chip", ui.paragraph(ui.muted("None was given, so times are for a default chip. Name one ", ways))
    )


def _chip_facts(chip: Chip) -> list[tuple[str, str]]:
    rows, columns = chip["core_config.matrix_config.xbar_size"]
    return [
        ("cores", f"{chip['core_cnt']:,}"),
        ("clock", format_ns(chip["core_config.period"])),
        ("reorder buffer", f"{chip['core_config.rob_size']:,}"),
        ("crossbars a core", f"{chip['core_config.matrix_config.xbar_array_count']:,} of {rows}×{columns}"),
        ("local memory", format_bytes(chip["core_config.local_memory_config.memory_size"])),
        ("mode", "latency" if chip["sim_config.sim_mode"] else "throughput"),
    ]


def _config(program: Program) -> Content:
    settings = [
        (key, ui.code(json.dumps(value, default=str)[:_LONGEST_SETTING]))
        for key, value in program.config.items()
        if not key.startswith("array_group")
    ]
    return settings and ui.section("The program’s config", ui.facts(settings))


def printed_reports(scene: Scene) -> Content:
    return [
        ui.folded(["Report ", ui.code(path.name)], ui.box("pv-printed", scene.value(call(_report_text, path))))
        for path in contents_of(scene.owner.workspace).reports
    ]


def _report_text(path: str) -> str:
    try:
        text = read_text(Path(path))
    except PimvizError as error:
        return str(error)
    left_out = len(text) - _LONGEST_REPORT
    return text if left_out <= 0 else f"{text[:_LONGEST_REPORT]}\n… and {left_out:,} more characters"
