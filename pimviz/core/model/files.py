"""Where PIMCOMP-NN's files are, and what to say of one that is not there."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from pimviz.core.isa import detect

HOW_TO_GET = {
    "program": "there is no SimulationInfo.gz; compile with -s=YES",
    "notes": "there is no VerificationInfo.json; compile with -v=YES",
    "mapping": "there is no MappingResult.txt, which the compiler always writes",
    "onnx": "there is no ONNX file; put it in the folder, or name it with model= (--model)",
}


class Files(NamedTuple):
    """The files of one compile. `onnx_files` are all that could be meant, if none was named."""

    output: Path
    program: Path | None = None
    notes: Path | None = None
    mapping: Path | None = None
    onnx: Path | None = None
    chip: Path | None = None
    onnx_files: tuple[Path, ...] = ()

    def with_onnx(self, path: Path) -> Files:
        return self._replace(onnx=path, onnx_files=())

    @property
    def is_onnx_a_guess(self) -> bool:
        """Whether it is from `models/`, where the compiler keeps its own samples too."""
        return self.onnx in self.onnx_files and self.onnx.parent not in (self.output, detect.checkout_of(self.output))

    def lack(self, part: str) -> str:
        """Why that part is missing, and how to get it."""
        if part == "onnx" and len(self.onnx_files) > 1:
            names = ", ".join(path.name for path in self.onnx_files[:3]) + ", …" * (len(self.onnx_files) > 3)
            return f"there are several ONNX files ({names}); name one with model= (--model)"
        return HOW_TO_GET[part]


def find_files(folder: Path) -> Files | None:
    """The files in a checkout of the compiler, or in its `output/`; `None` for any other folder."""
    if (output := detect.compiler_output(folder)) is None:
        return None
    top = detect.checkout_of(output)
    chips = detect.files_of_kind(folder, "chip") or detect.files_of_kind(top, "chip")
    onnx = onnx_files(top) or onnx_files(output) or onnx_files(top, "models/**/*")
    return Files(
        output,
        program=detect.first_file(output, detect.PROGRAM_NAMES),
        notes=detect.first_file(output, detect.NOTES_NAMES),
        mapping=detect.first_file(output, detect.MAPPING_NAMES),
        onnx=onnx[0] if len(onnx) == 1 else None,
        chip=chips[0] if len(chips) == 1 else None,
        onnx_files=onnx,
    )


def onnx_files(folder: Path, pattern: str = "*") -> tuple[Path, ...]:
    found = [*folder.glob(f"{pattern}.onnx"), *folder.glob(f"{pattern}.onnx.gz")]
    return tuple(sorted(path for path in found if path.is_file() and not path.name.startswith(".")))
