"""`verify` of ResNet-18 from its files, against a plain `json.loads` of the compiler's notes."""

import json
import tempfile
from pathlib import Path

import numpy as np

import pimviz
from tests.benchmarks.measure import cpu_seconds, peak_megabytes, show
from tests.benchmarks.networks import RESNET, as_the_compiler_leaves_it, command

TARGET = "at most 1.75"


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = as_the_compiler_leaves_it(Path(scratch))
        notes, model, inputs = folder / "output/VerificationInfo.json", folder / "model.onnx", [folder / "input.npy"]
        listed = json.loads((RESNET.parent / "expected.json").read_text())
        expected = next(each for each in listed if each["name"] == RESNET.name)
        workspace = pimviz.load(folder)
        frame = pimviz.verify(workspace, inputs)  # Which also compiles the kernels.
        assert dict(zip(frame["layer"], frame["wrong"], strict=True)) == expected["wrong"]
        assert np.allclose(pimviz.execute(workspace, inputs)[0].ravel(), np.ravel(expected["output"]), 1e-3, 1e-4)

        text, seeds = notes.read_bytes(), iter(range(9))
        yardstick = cpu_seconds(lambda: json.loads(text), repeat=2)
        show(f"the yardstick: json.loads of the notes, {len(text) / 1e6:.0f} MB", f"{yardstick:.2f} s")
        for what, work, target in (
            ("verify, from the files", lambda: pimviz.verify(folder, inputs), TARGET),
            ("verify, from the files, with gzipped notes", lambda: pimviz.verify(RESNET, inputs, model=model), ""),
            ("verify again, on another input", lambda: pimviz.verify(workspace, seed=next(seeds)), ""),
            (
                "the way back from an element",
                lambda: pimviz.first_divergence(workspace, layer="s4b_conv2", index=0),
                "",
            ),
        ):
            show(what, f"{cpu_seconds(work, repeat=2) / yardstick:.2f} yardsticks", target)
        loads = cpu_seconds(command("-c", f"import json; json.loads(open({str(notes)!r}, 'rb').read())"), repeat=2)
        whole = cpu_seconds(command("-m", "pimviz", "verify", folder, "--input", *inputs), repeat=2)
        show("pimviz verify, against a command that does that json.loads", f"{whole / loads:.2f} times", TARGET)
        peak = peak_megabytes(f"import pimviz; pimviz.verify({str(folder)!r})")
        show("peak memory", f"{peak:.0f} MB", "under 1,300")


if __name__ == "__main__":
    main()
