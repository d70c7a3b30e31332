"""Fuzz the readers and analyses of dumps, by hand: `python -m tests.fuzz.dumps TARGET SECONDS`."""

import contextlib
import json
import random
import re
import resource
import signal
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import atheris

OWN_PARSERS = [
    "pimviz.core.ir",
    "pimviz.core.dialects",
    "pimviz.core.memory",
    "pimviz.analysis.matching",
    "pimviz.analysis.generators",
]

with atheris.instrument_imports(include=OWN_PARSERS):
    import pimviz
    from pimviz.analysis.diff.dumps import pass_diff
    from pimviz.analysis.generators import Generator
    from pimviz.analysis.matching import descriptions
    from pimviz.core import dialects
    from pimviz.core.ir import Dense, all_ops, parse_ir, sections_of
    from pimviz.core.memory import walk
    from pimviz.core.memory.typed import typed_view

from tests.core.ir.test_syntax import TEXT  # noqa: E402
from tests.core.memory.dumps import CONSTANTS  # noqa: E402
from tests.core.memory.test_unrolling import ORDINARY  # noqa: E402
from tests.dumps import FAULTS, correct_case, faulty_case  # noqa: E402
from tests.shared import CORPUS  # noqa: E402

FOLDER = Path(tempfile.mkdtemp(prefix="pimviz-fuzz-"))
HANG_SECONDS = 10
MEMORY_BYTES = 4 << 30
SEED_CHARS = 9000

TOKEN = re.compile(r'"[^"\n]*"|[%@^#!]?[A-Za-z_][\w.]*|%\d+|\d+|->|&&|\|\||\s+|.', re.DOTALL)
NUMBERS = [0, 1, 2, 3, 4, 8, 16, -1, -8, 1000, 10**6, 2**31, 2**32, 2**61, 2**63 - 1, -(2**63), 10**25, 10**400]
ODD_NUMBERS = ["?", "*", "1.5", "1e999", "0x10", "²", "٣", "9" * 5000, "true", '"1"', "[1]", "[]"]
ELEMENTS = ["i0", "i1", "i4", "i8", "i128", "index", "f16", "bf16", "f8E4M3FN", "complex<f32>", "!a.b", "vector<2xi8>"]


def sort_of(token):
    """Tokens of one sort can stand in for each other, so that the text mostly still parses."""
    return "op" if "." in token else "digit" if token[0].isdigit() else "word" if token[0].isalpha() else token[0]


class Mutator:
    def __init__(self, seeds):
        self.lines = [line for seed in seeds for line in seed.splitlines(keepends=True)]
        self.tokens = sorted({token for seed in seeds for token in TOKEN.findall(seed)})
        self.sorts = {}
        for token in [*self.tokens, *dialects.table()]:
            self.sorts.setdefault(sort_of(token), []).append(token)

    def __call__(self, data, max_size, seed):
        rng, text = random.Random(seed), data.decode(errors="replace")
        if rng.random() < 0.05:
            return atheris.Mutate(data, max_size)
        for _ in range(rng.choice([1, 1, 2, 4])):
            text = rng.choice([self.number, self.number, self.alike, self.alike, self.any, self.line])(text or " ", rng)
        return text.encode()[:max_size]

    def number(self, text, rng):
        pattern, options = rng.choice(
            [(r"(?<![\w%])\d+|(?<=x)\d+(?=x)", NUMBERS)] * 4 + [(r"\d+", ODD_NUMBERS), (r"f32|i32|index", ELEMENTS)]
        )
        if not (found := list(re.finditer(pattern, text))):
            return text
        old, new = rng.choice(found), str(rng.choice(options))
        if rng.random() < 0.3:
            return re.sub(pattern, lambda each: new if each[0] == old[0] else each[0], text)
        return text[: old.start()] + new + text[old.end() :]

    def alike(self, text, rng):
        tokens = TOKEN.findall(text)
        at = rng.choice([n for n, token in enumerate(tokens) if len(token.strip()) > 1] or [0])
        near = [token for token in tokens if sort_of(token) == sort_of(tokens[at])]
        tokens[at] = rng.choice(rng.choice([near, self.sorts.get(sort_of(tokens[at]), near)]))
        return "".join(tokens)

    def any(self, text, rng):
        tokens = TOKEN.findall(text)
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        stretch = tokens[other : other + rng.randint(1, 8)]
        tokens[at : at + rng.choice([0, 1, 1, 2, 5])] = rng.choice(
            [[], [], [rng.choice(self.tokens)], stretch, stretch, stretch * 120]
        )
        return "".join(tokens)

    def line(self, text, rng):
        lines = text.splitlines(keepends=True)
        at, other = rng.randrange(len(lines)), rng.randrange(len(self.lines))
        lines[at : at + rng.randint(0, 1)] = rng.choice([[], [rng.choice(lines)], self.lines[other : other + 2]])
        return "".join(lines)


def texts(*patterns):
    """The bundled examples and the corpus's files that are small once their constants are splats."""
    paths = [path for top in (pimviz.example("generator").parent, CORPUS) for one in patterns for path in top.glob(one)]
    found = [re.sub(r'dense<"0x\w{40,}">', "dense<1.0>", path.read_text(errors="replace")) for path in sorted(paths)]
    return [text for text in found if len(text) < SEED_CHARS]


def pim_texts():
    cases = [*map(correct_case, range(12)), *(faulty_case(n, rule) for n, rule in enumerate(FAULTS))]
    return texts("*/dialects/*.mlir", "workspaces/**/*.mlir", "task*.mlir") + [case.text for case in cases]


def any_texts():
    ordinary = f"func.func @main(%m: memref<4x4xf32>) {{\n{CONSTANTS}\n{ORDINARY}\nreturn\n}}\n"
    return [TEXT, ordinary, *texts("*.mlir", "mlir/**/*.*ir", "mlir/**/*.log", "matching/c*/*.mlir"), *pim_texts()[:9]]


def saved(data):
    (FOLDER / "input").write_bytes(data)
    return FOLDER / "input"


def attempt(function, *arguments, **keywords):
    with contextlib.suppress(pimviz.PimvizError):
        return repr(function(*arguments, **keywords))


def reader(data):
    dump = pimviz.read_ir(saved(data))
    assert len(dump.ops) == dump.sections["ops"].sum() and dump.uses["value"].isin(dump.values.index).all()
    for op in all_ops(dump):
        for value in op.attributes.values():
            attempt(value.array if isinstance(value, Dense) else value.__repr__)
    assert pimviz.diff(dump, pimviz.read_ir(dump.path)).equal
    repr((dump, pimviz.diff(KNOWN[-1], dump), pass_diff(dump, len(sections_of(dump)) - 1)))
    KNOWN[1:] = [dump]


def memory(data):
    dump = pimviz.read_ir(saved(data))
    for analysis in (pimviz.views, pimviz.accesses, pimviz.buffers, pimviz.check):
        attempt(len, analysis(dump))
    pimviz.check(dump, CHIP)
    peaks = pimviz.peak_memory(dump)
    assert (peaks.placed_bytes >= peaks.live_bytes).all() and (peaks.live_bytes >= 0).all()


def values(data):
    dump = pimviz.read_ir(saved(data))
    for analysis in (pimviz.task_graph, pimviz.lower, pimviz.first_divergence):
        attempt(analysis, dump)
    attempt(pimviz.execute, dump, None)


def find(data):
    text = data.decode(errors="replace")
    if re.match(r"\w+ = ['\"]", text):
        repr(pimviz.signature(KNOWN[0], saved(data)))
    else:
        pimviz.find(KNOWN[0], text)


def match(data):
    dump = pimviz.read_ir(saved(data))
    for pair in ((dump, dump), (dump, KNOWN[-1]), (KNOWN[-1], dump)):
        attempt(pimviz.match_intrinsic, *pair)
    pimviz.match_instructions(dump, misses=True)
    KNOWN[1:] = [dump]


def generator(data):
    parsed = Generator(data.decode(errors="replace"), "fuzz.cc")
    for end in (0, -1):
        setting = {name: one.values[end] for name, one in parsed.parameters.items()}
        attempt(parsed.lines, **setting)
    parsed.variants()


def ops(data):
    try:
        dialects.register_ops_file(saved(data))
        for analysis in (pimviz.accesses, pimviz.check, pimviz.lower, pimviz.first_divergence):
            attempt(analysis, SMALL)
        repr(SMALL.ops)
    finally:
        dialects.reset_ops()


def typed(data):
    layout = typed_view(data.decode(errors="replace")).layout
    repr((layout, layout.runs, layout.reach(), layout.bytes))


def ops_files():
    """Each row of the table as another op's, and with its own fields."""
    rows = [row for row in dialects.table().values() if row.name.startswith("pim.")]
    fields = [
        {"like": row.name, "operands": row.operands, "attributes": dict(row.attributes), "unit": row.unit}
        | {"roles": {name: row.role(name) for name in row.names}, "instruction": row.instruction}
        for row in rows
    ]
    return [json.dumps({"version": 1, "ops": {row.name: one}}) for row, one in zip(rows, fields, strict=True)]


PATTERNS = [
    "%v = memref.subview -> memref<1x*x12xf32, strided<[*, 32, 1], offset: *>, 1>\npim.vv*|pim.concat(..., %v, ...)",
    '%a, %b = *(_: memref<*xf32>, %c) {size = 288 : i32, name = @w, s = "a", p = [1, 0], u} -> (i1, i8); %c = *',
    "arith.cmpi {predicate = slt}", "* {value = 0.0 : f32}", "* {map = affine_map<(d0)[s0] -> (d0 * 4 + s0)>}",
    "%x: tensor<?x4xvector<[4]xi8>, #a.b>", "* {initial_value = dense<[1.5, 2.0]> : tensor<2xf32>} // why",
    "a = 'memref.alloc'\nb = '''\n%v = memref.subview\npim.vvadd(%v, ...)'''\n[optional]\nc = \"memref<*xf32>\"\n",
]  # fmt: skip
VIEWS = ["4x8 [1, 2] [2, 3] [1, 2]", "memref<2x3xi8, strided<[8, -1], offset: 4>, 1> [0, 0] [1, 1]", "2×3xf32"]
VIEWS += ["memref<4x4xf32, affine_map<(i, j) -> (i * 8 + j + 3)>>"]

TARGETS = {
    reader: any_texts,
    memory: lambda: any_texts() + pim_texts(),
    values: pim_texts,
    find: lambda: PATTERNS,
    match: lambda: (
        texts("matching/*/*.mlir", "intrinsic.mlir") + [*map(descriptions.named, descriptions.TEMPLATES)][::3]
    ),
    generator: lambda: texts("*.cc", "generators/*.cc"),
    ops: ops_files,
    typed: lambda: VIEWS,
}
KNOWN = [parse_ir(TEXT + texts("strided_fault/*/pim1_buff.mlir", "tiled_conv/*/*.mlir")[0])]
SMALL = pimviz.read_ir(pimviz.example("strided_fault"))
CHIP = pimviz.read_chip(pimviz.example("pipeline") / "chip.json")


def hang(*_):
    raise TimeoutError(f"no answer in {HANG_SECONDS} s")


def guarded(target):
    """Keeps one input for each place that fails, and goes on."""
    places = set()

    def run(data):
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            attempt(target, data)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            frame = next((each for each in frames[::-1] if "/pimviz/" in each.filename), frames[-1])
            if (place := f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}") not in places:
                places.add(place)
                (FOLDER / place).write_bytes(data)
                print(f"FAULT {FOLDER / place}: {str(error)[:150]}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)

    return run


def main(name, seconds):
    target = {each.__name__: each for each in TARGETS}[name]
    seeds = TARGETS[target]()
    (FOLDER / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (FOLDER / "corpus" / str(number)).write_text(seed)
    walk.MAX_STEPS = 20_000  # Past the limit the work is of the same kind, and sooner done.
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGPROF, hang)
    warnings.simplefilter("error", RuntimeWarning)
    warnings.simplefilter("ignore", pimviz.PimvizWarning)
    options = [f"-max_total_time={seconds}", "-max_len=20000", "-len_control=0", "-rss_limit_mb=0", "-verbosity=0"]
    arguments = [sys.argv[0], str(FOLDER / "corpus"), *options, "-print_final_stats=1", f"-artifact_prefix={FOLDER}/"]
    atheris.Setup(arguments, guarded(target), custom_mutator=Mutator(seeds))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
