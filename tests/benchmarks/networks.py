"""`layers` of ResNet-18 from its files, against a plain `json.loads` of the compiler's notes."""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pimviz
from pimviz.core.model.notes import read_notes
from tests.benchmarks.measure import cpu_seconds, peak_megabytes, show
from tests.shared import CORPUS, SHARED

RESNET = CORPUS / "models/resnet18_element"
COUNTS = ["layer", "instructions", "cores", "copies", "crossbars", "cells", "reads"]


def command(*arguments):
    return lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def as_the_compiler_leaves_it(folder):
    """With plain notes, and the ONNX file."""
    folder = shutil.copytree(RESNET, folder / "resnet18", copy_function=shutil.copyfile)
    for each in (folder, folder / "output"):
        each.chmod(0o755)
    packed = folder / "output/VerificationInfo.json.gz"
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    command(SHARED / "tools/make_resnet18.py", folder / "model.onnx")()
    return folder


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = as_the_compiler_leaves_it(Path(scratch))
        notes = folder / "output/VerificationInfo.json"
        expected = next(
            each for each in json.loads((RESNET.parent / "expected.json").read_text()) if each["name"] == RESNET.name
        )
        counts = pimviz.layers(folder)[COUNTS].to_dict("records")  # Which also compiles the kernels.
        assert counts == [{key: layer[key] for key in COUNTS} for layer in expected["layers"]]
        text = notes.read_bytes()
        yardstick = cpu_seconds(lambda: json.loads(text), repeat=2)
        show(f"the yardstick: json.loads of the notes, {len(text) / 1e6:.0f} MB", f"{yardstick:.2f} s")
        for what, work, target in (
            ("reading the notes", lambda: read_notes(notes), ""),
            ("layers, from the files", lambda: pimviz.layers(folder), "at most 1.5"),
            ("layers, from the files, with gzipped notes", lambda: pimviz.layers(RESNET), ""),
        ):
            show(what, f"{cpu_seconds(work, repeat=2) / yardstick:.2f} yardsticks", target)
        loads = cpu_seconds(command("-c", f"import json; json.loads(open({str(notes)!r}, 'rb').read())"), repeat=2)
        whole = cpu_seconds(command("-m", "pimviz", "layers", folder), repeat=2)
        show("pimviz layers, against a command that does that json.loads", f"{whole / loads:.2f} times", "at most 1.5")
        for what, code in (
            ("the notes", f"import pimviz.core.model as m; m.compiled_of({str(folder)!r}).notes"),
            ("layers", f"import pimviz; pimviz.layers({str(folder)!r})"),
        ):
            show(f"peak memory, {what}", f"{peak_megabytes(code):.0f} MB")


if __name__ == "__main__":
    main()
