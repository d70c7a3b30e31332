"""What the strip of source lines under every screen reads."""

from __future__ import annotations

from dataclasses import dataclass

from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.source.data import DumpData, ProgramData, dump_data, program_data


@dataclass(frozen=True)
class Strip:
    dump: DumpData | None
    program: ProgramData | None


def strip(scene: Scene) -> Strip:
    has_own_program = not scene.is_lowered and scene.has_program
    return Strip(
        dump_data(scene) if scene.stage.kind == "dump" else None, program_data(scene) if has_own_program else None
    )
