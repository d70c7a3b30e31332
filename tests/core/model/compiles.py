"""Copies of the bundled network, as PIMCOMP-NN leaves it, for tests to edit."""

import gzip
import json
import shutil
from contextlib import contextmanager

import onnx

import pimviz

PROGRAM, NOTES, MAPPING = "output/SimulationInfo.gz", "output/VerificationInfo.json.gz", "output/MappingResult.txt"
LAYERS = ["conv1", "pool1", "conv2", "conv3", "flatten", "fc1", "fc2"]


def checkout(folder, without=()):
    """With the compiler's stock throughput mode."""
    folder = shutil.copytree(pimviz.example("network"), folder / "checkout")
    with edited(folder / "config.json") as chip:
        chip["sim_config"]["sim_mode"] = 0
    for name in without:
        (folder / name).unlink()
    return folder


def read(path):
    return json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())


@contextmanager
def edited(path):
    content = onnx.load(path) if path.suffix == ".onnx" else read(path)
    yield content
    data = content.SerializeToString() if path.suffix == ".onnx" else json.dumps(content).encode()
    path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)
