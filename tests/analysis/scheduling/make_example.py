"""Writes the bundled example `task_graph`: `python -m tests.analysis.scheduling.make_example`."""

from pathlib import Path

import pimviz

PIXELS = 16


def tensor(channels, rows=PIXELS):
    return f"tensor<{rows}x{channels}xf32>"


class Writer:
    """A value is its name and its count of channels."""

    def __init__(self):
        self.lines = []

    def compute(self, name, channels, inputs, body, weight=None):
        names, types = ", ".join(value for value, _ in inputs), [tensor(width) for _, width in inputs]
        weights, weight_type = weight or ("", "")
        signature = f"[{weight_type}] ({', '.join(types)}) -> {tensor(channels)}"
        self.lines += [
            f"%{name} = spat.compute[{weights}] ({names}) : {signature} {{",
            f"^bb0({', '.join(f'%in{at}: {kind}' for at, kind in enumerate(types))}):",
            *(f"  {line}" for line in body),
            f"  spat.yield %out : {tensor(channels)}",
            "}",
        ]
        return f"%{name}", channels

    def tile(self, name, source, channels):
        """One crossbar's share of a product, a pixel at a time."""
        width, out = source[1], tensor(channels)
        row, result, matrix = tensor(width, 1), tensor(channels, 1), tensor(channels, width)
        self.lines.append(f"%{name}_w = arith.constant dense_resource<__elided__> : {matrix}")
        body = [
            f"%empty = tensor.empty() : {out}",
            f"%out = scf.for %p = %c0 to %pixels step %c1 iter_args(%acc = %empty) -> ({out}) {{",
            f"  %x = tensor.extract_slice %in0[%p, 0] [1, {width}] [1, 1] : {tensor(width)} to {row}",
            f"  %y = spat.vmm %x {{weightIndex = 0 : i32}} : {row} -> {result}",
            f"  %next = tensor.insert_slice %y into %acc[%p, 0] [1, {channels}] [1, 1] : {result} into {out}",
            f"  scf.yield %next : {out}",
            "}",
        ]
        return self.compute(name, channels, [source], body, (f"%{name}_w", matrix))

    def layer(self, name, source, channels, tiles):
        """Each tile reads a slice of the channels, and one more task sums the tiles."""
        if tiles == 1:
            return self.tile(name, source, channels)
        width, out, parts = source[1] // tiles, tensor(channels), []
        for at in range(tiles):
            window = f"[0, {at * width}] [{PIXELS}, {width}] [1, 1] : {tensor(source[1])} to {tensor(width)}"
            self.lines.append(f"%{name}_x{at} = tensor.extract_slice {source[0]}{window}")
            parts.append(self.tile(f"{name}_{at}", (f"%{name}_x{at}", width), channels))
        sums = ["%in0", *(f"%sum{at}" for at in range(1, tiles))]
        body = [f"{sums[at]} = spat.vadd {sums[at - 1]}, %in{at} : ({out}, {out}) -> {out}" for at in range(1, tiles)]
        return self.compute(name, channels, parts, [*body, f"%out = spat.relu {sums[-1]} : {out} -> {out}"])

    def concat(self, inputs):
        names, channels = ", ".join(value for value, _ in inputs), sum(width for _, width in inputs)
        types = ", ".join(tensor(width) for _, width in inputs)
        return f"tensor.concat dim(1) {names} : ({types}) -> {tensor(channels)}", channels

    def block(self, name, source):
        """Three branches of different depths, as in an Inception network."""
        narrow = self.layer(f"{name}_deep1", source, 16, 2)
        branches = [
            self.layer(f"{name}_point", source, 16, 1),
            self.layer(f"{name}_wide", source, 32, 3),
            self.layer(f"{name}_deep2", narrow, 24, 2),
        ]
        text, channels = self.concat([(f"%in{at}", width) for at, (_, width) in enumerate(branches)])
        return self.compute(name, channels, branches, [f"%out = {text}"]), branches


def main():
    writer = Writer()
    writer.lines += [f"%{name} = arith.constant {n} : index" for name, n in (("c0", 0), ("c1", 1), ("pixels", PIXELS))]
    first, branches = writer.block("a", writer.layer("stem", ("%image", 256), 48, 4))
    second, _ = writer.block("b", first)
    text, channels = writer.concat(branches[:2])
    writer.lines += [
        "// This concat is outside any compute op, so Raptor's rule sees no edge into %aux.",
        f"%taps = {text}",
    ]
    results = [writer.layer("head", second, 10, 3), writer.layer("aux", ("%taps", channels), 10, 1)]
    types = f"{tensor(10)}, {tensor(10)}"
    lines = [
        "// A small Inception network, cut into crossbar tiles. Made for pimviz; it is not Raptor's output.",
        "module {",
        f"  func.func @main_graph(%image: {tensor(256)}) -> ({types}) {{",
        *(f"    {line}" for line in writer.lines),
        f"    return {', '.join(name for name, _ in results)} : {types}",
        "  }",
        "}",
    ]
    (Path(pimviz.__file__).parent / "examples/task_graph.mlir").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
