"""Unrolling in arrays, against an interpreter that runs one op at a time."""

import operator
import random
from itertools import count

import pytest

import pimviz
from pimviz.core.ir import parse_ir
from pimviz.core.memory import unroll
from tests.core.memory.dumps import alloc, cores, function, line_of, loaded, part, stored

ANY = "memref<?xf32, strided<[1], offset: ?>>"
BINARY = {
    "addi": operator.add,
    "subi": operator.sub,
    "minsi": min,
    "maxsi": max,
    "xori": operator.xor,
    "andi": operator.and_,
}


class RandomProgram:
    """Text, and beside each op a function that does the same to `self.values`. A view is (buffer, offset)."""

    def __init__(self, seed):
        self.random, self.names, self.lines = random.Random(seed), (f"%v{n}" for n in count()), []
        self.values = {f"%c{n}": n for n in range(9)}
        self.trace, self.allocations = [], count()

    def define(self, names, text, compute):
        name = next(self.names)
        self.lines.append(f"{name} = {text}")
        names.append(name)
        return lambda: self.values.update({name: compute()})

    def block(self, ints, views, depth):
        actions = [self.op(ints, views, depth) for _ in range(self.random.randint(2, 7))]
        return lambda: [action() for action in actions]

    def pick(self, names):
        return self.random.choice(names[-4:] if self.random.random() < 0.7 else names)

    def op(self, ints, views, depth):
        v, a, b, m = self.values, self.pick(ints), self.pick(ints), self.pick(views)
        kind = self.random.choice(
            ["int", "int", "mod", "view", "load", "load", "alloc", "for", "for", "if"][: 10 - 3 * (depth > 2)]
        )
        if kind == "int":
            name = self.random.choice(list(BINARY))
            return self.define(ints, f"arith.{name} {a}, {b} : index", lambda: BINARY[name](v[a], v[b]))
        if kind == "mod":
            text = f"affine.apply affine_map<(d0) -> ((d0 * 3 + 1) mod 7)>({a})"
            return self.define(ints, text, lambda: (v[a] * 3 + 1) % 7)
        if kind == "view":
            text = f"memref.subview {m}[{a}] [%c8] [1] : {ANY} to {ANY}"
            return self.define(views, text, lambda: (v[m][0], v[m][1] + v[a]))
        if kind == "alloc":
            return self.define(views, "memref.alloc(%c8) : memref<?xf32>", lambda: (next(self.allocations), 0))
        if kind == "load":
            self.lines.append(f"{next(self.names)} = memref.load {m}[{a}] : {ANY}")
            line = len(self.lines)
            return lambda: self.trace.append((line, v[m][0], 4 * (v[m][1] + v[a])))
        return self.loop(ints, views, depth) if kind == "for" else self.branch(ints, views, depth)

    def body(self, ints, views, depth, int_count, view_count):
        run = self.block(ints, views, depth + 1)
        yielded = [self.pick(ints) for _ in range(int_count)] + [self.pick(views) for _ in range(view_count)]
        self.lines.append(f"scf.yield {', '.join(yielded)} : {', '.join(['index'] * int_count + [ANY] * view_count)}")
        return lambda: run() and [self.values[name] for name in yielded]

    def loop(self, ints, views, depth):
        v, bound, step = self.values, [], self.random.randint(1, 2)
        source = self.pick(ints)
        text = f"affine.apply affine_map<(d0) -> ((d0 + 5) mod {11 if depth == 0 else 4})>({source})"
        find_bound = self.define(bound, text, lambda: (v[source] + 5) % (11 if depth == 0 else 4))
        counter, *names = (next(self.names) for _ in range(9))
        carried, results = names[:4], names[4:]
        inits = [self.pick(ints), self.pick(ints), self.pick(views), self.pick(views)]
        pairs = ", ".join(f"{name} = {init}" for name, init in zip(carried, inits, strict=True))
        header = f"scf.for {counter} = %c0 to {bound[0]} step %c{step} iter_args({pairs})"
        self.lines.append(f"{', '.join(results)} = {header} -> (index, index, {ANY}, {ANY}) {{")
        run = self.body([*ints, counter, *carried[:2]], [*views, *carried[2:]], depth, 2, 2)
        self.lines.append("}")
        ints += results[:2]
        views += results[2:]

        def action():
            find_bound()
            held = [v[name] for name in inits]
            for number in range(0, v[bound[0]], step):
                v.update(zip([counter, *carried], [number, *held], strict=True))
                held = run()
            v.update(zip(results, held, strict=True))

        return action

    def branch(self, ints, views, depth):
        v, a, b, flag = self.values, self.pick(ints), self.pick(ints), []
        compare = self.define(flag, f"arith.cmpi slt, {a}, {b} : index", lambda: v[a] < v[b])
        results = [next(self.names), next(self.names)]
        self.lines.append(f"{', '.join(results)} = scf.if {flag[0]} -> (index, {ANY}) {{")
        if_true = self.body([*ints], [*views], depth, 1, 1)
        self.lines.append("} else {")
        if_false = self.body([*ints], [*views], depth, 1, 1)
        self.lines.append("}")
        ints.append(results[0])
        views.append(results[1])
        return lambda: compare() or v.update(zip(results, if_true() if v[flag[0]] else if_false(), strict=True))


def renumbered(ids):
    seen = {}
    return [seen.setdefault(each, len(seen)) for each in ids]


@pytest.mark.parametrize("batch", range(4))
def test_random_programs_agree_with_an_interpreter(batch):
    rows = 0
    for seed in range(15 * batch, 15 * batch + 15):
        program, views = RandomProgram(seed), []
        program.define(views, "memref.alloc() : memref<8xf32>", lambda: ("first", 0))()
        program.define(views, f"memref.cast {views.pop()} : memref<8xf32> to {ANY}", lambda: ("first", 0))()
        program.block([f"%c{n}" for n in range(4)], views, 0)()
        dump = function("\n".join(program.lines))
        found, first_line = pimviz.accesses(dump), line_of(dump, "%v0 =")
        assert found.attrs["gaps"] == {}, seed
        assert (found.line - first_line + 1).tolist() == [line for line, _, _ in program.trace], seed
        assert found.byte_offset.tolist() == [offset for _, _, offset in program.trace], seed
        assert renumbered(found.buffer) == renumbered(buffer for _, buffer, _ in program.trace), seed
        assert found.step.tolist() == list(range(len(found)))
        rows += len(found)
    assert rows > 50


@pytest.mark.parametrize(
    ("next_value", "expected"),
    [
        ("arith.addi %x, %c3 : index", lambda n: 1 + 3 * n),
        ("arith.addi %x, %i : index", lambda n: 1 + n * (n - 1) // 2),
        ("arith.subi %c1, %x : index", lambda n: 1 - n % 2),
        ("affine.apply affine_map<(d0) -> ((d0 + 1) mod 5)>(%x)", lambda n: (1 + n) % 5),
        ("affine.apply affine_map<(d0) -> ((d0 + 1) mod 100)>(%x)", lambda n: (1 + n) % 100),
    ],
)
def test_a_carried_value_is_solved_for_a_long_loop(next_value, expected):
    dump = function(
        f"""%n = arith.constant 20000 : index
        %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %c1) -> (index) {{
          %v = memref.load %m[%x] : memref<?xi8>
          %next = {next_value}
          scf.yield %next : index
        }}
        %w = memref.load %m[%r] : memref<?xi8>""",
        "%m: memref<?xi8>",
    )
    assert pimviz.accesses(dump).byte_offset.tolist() == [expected(n) for n in range(20001)]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("arith.divsi %minus7, %c2 : index", -3),
        ("arith.remsi %minus7, %c2 : index", -1),
        ("arith.floordivsi %minus7, %c2 : index", -4),
        ("arith.ceildivsi %c7, %c2 : index", 4),
        ("arith.ceildivui %c7, %c2 : index", 4),
        ("arith.shli %c3, %c2 : index", 12),
        ("arith.addi %big, %big : i8", -56),
        ("arith.extui %minus : i8 to i32", 255),
        ("arith.extsi %true : i1 to i32", -1),
        ("arith.cmpi ult, %big, %minus : i8", 1),
        ("arith.cmpi slt, %big, %minus : i8", 0),
        ("arith.select %true, %c4, %c5 : index", 4),
        ("affine.min affine_map<(d0)[s0] -> (5, s0 - d0)>(%c6)[%c8]", 2),
        ("affine.max affine_map<(d0) -> (d0 ceildiv 2, -9)>(%minus7)", -3),
        ("index.mul %c3, %c4", 12),
        ("arith.divsi %c3, %c0 : index", None),
    ],
)
def test_integers(text, value):
    dump = function(f"""%minus7 = arith.constant -7 : index
        %big = arith.constant 100 : i8
        %minus = arith.constant -1 : i8
        %true = arith.constant true
        %x = {text}""")
    assert pimviz.static.index_value(dump, "%x", line_of(dump, "%x =")) == value


def table(dump, *columns):
    return pimviz.accesses(dump)[list(columns)].to_numpy().tolist()


def test_affine_and_parallel_loops():
    dump = function(
        """affine.for %i = 0 to 3 {
          affine.for %j = affine_map<(d0) -> (d0)>(%i) to min affine_map<(d0) -> (d0 + 2, 3)>(%i) {
            affine.if affine_set<(d0, d1) : (d0 + d1 - 1 >= 0)>(%i, %j) {
              %v = affine.load %m[%i, %j + 1] : memref<4x10xi8>
            }
          }
        }
        scf.parallel (%i, %j) = (%c0, %c1) to (%c2, %c5) step (%c1, %c2) {
          %v = memref.load %m[%i, %j] : memref<4x10xi8>
        }
        scf.forall (%i) in (2) {
          %v = memref.load %m[%c3, %i] : memref<4x10xi8>
        }
        affine.parallel (%i, %j) = (2, 0) to (4, 8) step (1, 7) {
          %v = affine.load %m[%i, %j] : memref<4x10xi8>
        }""",
        "%m: memref<4x10xi8>",
    )
    assert pimviz.accesses(dump).byte_offset.tolist() == [2, 12, 13, 23, 1, 3, 11, 13, 30, 31, 20, 27, 30, 37]


ORDINARY = """%a = memref.alloc() : memref<4x4xf32>
    %b = memref.alloc() : memref<4x4xf32, 1>
    %zero = arith.constant 0.0 : f32
    memref.copy %m, %a : memref<4x4xf32> to memref<4x4xf32>
    linalg.fill ins(%zero : f32) outs(%b : memref<4x4xf32, 1>)
    linalg.matmul ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%b : memref<4x4xf32, 1>)
    linalg.generic {indexing_maps = [], iterator_types = []} ins(%b : memref<4x4xf32, 1>) outs(%m : memref<4x4xf32>) {
    ^bb0(%x: f32, %y: f32):
      linalg.yield %x : f32
    }
    %v = vector.transfer_read %m[%c1, %c2], %zero : memref<4x4xf32>, vector<2x4xf32>
    memref.store %zero, %m[%c3, %c3] : memref<4x4xf32>
    memref.dealloc %a : memref<4x4xf32>"""


def test_ordinary_mlir():
    dump = function(ORDINARY, "%m: memref<4x4xf32>")
    roles = [f"{step} {role} {value}" for step, role, value in table(dump, "step", "role", "value")]
    assert roles == [
        *["0 read %m", "0 write %a", "1 write %b", "2 read %a", "2 read %a", "2 read %b", "2 write %b"],
        *["3 read %b", "3 write %m", "4 read %m", "5 write %m"],
    ]
    assert table(dump, "byte_offset", "bytes", "contiguous")[-2:] == [[24, 16, False], [60, 4, True]]
    buffers = pimviz.buffers(dump)[["space", "first_step", "last_step", "address", "written_by"]]
    assert buffers.to_numpy().tolist() == [
        ["host", 0, 5, 0, "linalg.generic"],
        ["host", 0, 2, 64, "memref.copy"],
        ["1", 1, 3, 0, "linalg.fill"],
    ]
    assert pimviz.peak_memory(dump).to_numpy().tolist() == [[-1, 192, 192, 1, 0, "host", False, 0]]
    assert pimviz.peak_memory(dump, by_space=True).set_index("space").live_bytes.to_dict() == {"1": 64, "host": 128}


def test_calls_are_followed_and_recursion_is_not():
    callees = """func.func private @touch(%p: memref<32xf32>, %k: index) -> memref<32xf32> {
      %v = memref.load %p[%k] : memref<32xf32>
      return %p : memref<32xf32>
    }
    func.func private @again() {
      call @again() : () -> ()
      return
    }"""
    call = "func.call @touch({}) : (memref<32xf32>, index) -> memref<32xf32>"
    body = f"%r = {call.format('%m, %c2')}\nscf.for %i = %c0 to %c2 step %c1 {{\n%s = {call.format('%r, %i')}\n}}"
    dump = function(body + "\ncall @again() : () -> ()", "%m: memref<32xf32>", callees)
    assert table(dump, "buffer", "byte_offset") == [[0, 8], [0, 0], [0, 4]]
    assert len(pimviz.buffers(dump)) == 1
    assert pimviz.accesses(dump).attrs["gaps"] == {"malformed": 1}


def test_what_is_not_followed_is_walked_once_and_counted():
    dump = function(
        """scf.for %i = %c0 to %n step %c1 {
          %v = memref.load %m[%i] : memref<32xf32>
        }
        my.op %m : memref<32xf32>""",
        "%m: memref<32xf32>, %n: index",
    )
    found = pimviz.accesses(dump)
    assert found.byte_offset.isna().tolist() == [True, False, False]
    assert (found.role.tolist(), found.attrs["gaps"]) == (["read", "read", "write"], {"dynamic": 1, "unknown": 1})
    with pytest.raises(pimviz.PimvizError, match="%n is not static"):
        unroll(dump).require_static()


@pytest.mark.parametrize(("trips", "depth"), [(10**15, 1), (1000, 3), (2, 60)])
def test_a_nest_past_the_limit_is_summarised(trips, depth):
    loops = "".join(f"scf.for %i{n} = %c0 to %n step %c1 {{\n" for n in range(depth))
    dump = cores(f"%n = arith.constant {trips} : index\n{loops}{loaded('%a')}{stored('%a')}" + "}\n" * depth)
    with pytest.warns(pimviz.PimvizWarning, match="limit of 6,000,000 steps"):
        assert pimviz.peak_memory(dump).live_bytes.tolist() == [128]
    assert pimviz.check(dump).rule.tolist() == ["not-checked"]


def test_a_buffer_is_live_from_its_first_access_to_its_last():
    body = loaded("%kept") + alloc("%unused") + "scf.for %i = %c0 to %c2 step %c1 {\n" + alloc("%t", 8)
    body += part("%p", "%kept", "%i", 8) + "pim.vrelu(%p, %t)\n" + stored("%t", 32) + "}\n" + stored("%kept")
    dump = cores(body, "")
    local = pimviz.buffers(dump).query("core == 0")[["bytes", "first_step", "last_step", "address"]].fillna(-1)
    assert local.to_numpy().tolist() == [[128, 0, 5, 0], [128, -1, -1, -1], [32, 1, 2, 128], [32, 3, 4, 128]]
    assert pimviz.peak_memory(dump).iloc[:, :4].to_numpy().tolist() == [[0, 160, 160, 1], [1, 0, 0, 0]]


def test_sections_are_unrolled_apart():
    section = (
        "func.func @f(%m: memref<{0}xf32>) {{\nmemref.copy %m, %m : memref<{0}xf32> to memref<{0}xf32>\nreturn\n}}\n"
    )
    dump = parse_ir(section.format(2) + "// -----\n" + section.format(3))
    assert table(dump, "section", "step", "bytes") == [[0, 0, 8], [0, 0, 8], [1, 0, 12], [1, 0, 12]]
    assert pimviz.peak_memory(dump, section=1).live_bytes.tolist() == [12]
    with pytest.raises(pimviz.PimvizError, match="no section 2"):
        pimviz.views(dump, section=2)
