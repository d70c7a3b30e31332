"""Inputs in which every name that a user chooses is markup, a template or a formula."""

import json

import pimviz

MARKUP = "</script><img src=x onerror=alert(1)>"
TEXT = f"=1+1 {MARKUP} '&amp; %{{x}} $x$"
FILE_NAME = "=<img src=x onerror=alert(1)> '\"&"


def dump_folder(parent):
    """A workspace of two stages. The text is an op, an attribute, a symbol, a memory space and a report."""
    folder = parent / FILE_NAME
    for part in ("dialects", "reports"):
        (folder / part).mkdir(parents=True)
    clean = (pimviz.example("strided_fault") / "dialects/pim1_buff.mlir").read_text(encoding="utf-8")
    quoted = json.dumps(TEXT + '"')
    host_op = f"{quoted}(%output) {{{quoted} = {quoted}}} : (memref<1x48xf32>) -> ()\n    // Core 0 cuts"
    dirty = clean.replace("// Core 0 cuts", host_op).replace("@window_bias", f"@{quoted}")
    allocation = "%biased = memref.alloc() : memref<1x6x12xf32"
    dirty = dirty.replace(allocation, f"{allocation}, {quoted}")
    (folder / f"dialects/{FILE_NAME}.mlir").write_text(clean, encoding="utf-8")
    (folder / "dialects/pim1_buff.mlir").write_text(dirty, encoding="utf-8")
    (folder / f"reports/{FILE_NAME}.txt").write_text(TEXT, encoding="utf-8")
    return folder


def trace_file(parent):
    slices = [
        {"ph": "X", "pid": core, "tid": 0, "name": TEXT, "cat": TEXT, "ts": core, "dur": 2, "args": {"unit": TEXT}}
        for core in (0, 1)
    ]
    path = parent / f"{FILE_NAME}.json"
    path.write_text(json.dumps({"traceEvents": slices}), encoding="utf-8")
    return path


def graph_file(parent):
    tasks = [{"id": TEXT, "weight": 3}, {"id": "b", "weight": 2}]
    path = parent / f"{FILE_NAME} graph.json"
    path.write_text(json.dumps({"tasks": tasks, "edges": [{"source": TEXT, "target": "b", "weight": 1}]}))
    return path


def generator_file(parent):
    path = parent / f"{FILE_NAME}.cc"
    body = f'  if (prefetch) {{\n    emit("{TEXT}");\n  }}\n  if (is("{TEXT}")) {{\n    nop();\n  }}\n'
    path.write_text(f"void Generator::generate(bool prefetch)\n{{\n{body}}}\n", encoding="utf-8")
    return path


MAKERS = [dump_folder, trace_file, graph_file, generator_file]
