"""Finding, matching and specialising, each beside the time to read its input."""

import pimviz
from pimviz.analysis.generators import Generator
from pimviz.core.ir import parse_ir
from tests.benchmarks.measure import cpu_seconds, show

PATTERNS = {
    "a view and its users": "%v = memref.subview\npim.vv*(..., %v, ...)",
    "three ops in a chain": "%a = memref.alloc\n%v = memref.subview(%a, ...)\npim.vvadd(_, %v, _)",
    "an attribute": "* {static_offsets = [1, 0]}",
    "a type": "memref<*x8xf32, strided<[*, 1], offset: *>>",
    "every op": "*",
}


def views(ops):
    view = "memref<2x8xf32, strided<[16, 1], offset: {}>>"
    lines = ["func.func @f(%x: memref<2x8xf32>) {"]
    for n in range(ops // 4):
        kind = view.format(n % 3 * 16)
        lines += [
            f"%a{n} = memref.alloc() : memref<4x16xf32>",
            f"%v{n} = memref.subview %a{n}[{n % 3}, 0] [2, 8] [1, 1] : memref<4x16xf32> to {kind}",
            f"%d{n} = memref.alloc() : memref<2x8xf32>",
            f"pim.vvadd(%x, %v{n}, %d{n}) : (memref<2x8xf32>, {kind}, memref<2x8xf32>) -> ()",
        ]
    return "\n".join([*lines, "return", "}"])


def compare(what, work, reading):
    seconds = cpu_seconds(work, repeat=2)
    show(what, f"{seconds:.2f} s", f"{seconds / reading:.2f} × reading")


def main():
    text = views(200_000)
    reading, dump = cpu_seconds(lambda: parse_ir(text), repeat=1), parse_ir(text)
    for name, pattern in PATTERNS.items():
        hits = len(pimviz.find(dump, pattern))
        compare(f"find {name} in 200,000 ops ({hits:,} hits)", lambda p=pattern: pimviz.find(dump, p), reading)
    compare("signature of 200,000 ops", lambda: pimviz.signature(dump), reading)
    pattern, small = PATTERNS["a view and its users"], parse_ir(views(20_000))
    times = [cpu_seconds(lambda each=each: pimviz.find(each, pattern)) for each in (dump, small)]
    show("find a view and its users, against 20,000 ops", f"{times[0] / times[1]:.1f} ×")

    text = pimviz.example("intrinsic").read_text() * 1000
    reading, dump = cpu_seconds(lambda: parse_ir(text), repeat=1), parse_ir(text)
    compare("match_intrinsic, 2,000 nests tried", lambda: pimviz.match_intrinsic("mvmul", dump), reading)
    compare("match_instructions, 6,000 nests", lambda: pimviz.match_instructions(dump), reading)

    for copies in (20, 200):
        source = pimviz.example("generator").read_text() * copies
        generator, lines = Generator(source, "large.cc"), source.count("\n")
        reading = cpu_seconds(lambda source=source: Generator(source, "large.cc"))
        show(f"read a generator of {lines:,} lines", f"{reading:.2f} s")
        compare("  specialize it", lambda g=generator: g.specialize(max_mr=3), reading)
        compare("  compare its 40 settings", generator.variants, reading)


if __name__ == "__main__":
    main()
