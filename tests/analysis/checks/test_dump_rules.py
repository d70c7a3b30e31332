"""Each rule about dumps: what it finds, what it leaves alone, and that one cause gives one finding."""

import json
import random

import pytest

import pimviz
from pimviz.core.isa import Chip
from tests.core.memory.dumps import alloc, cores, function, line_of, loaded, part, stored
from tests.core.memory.test_corpus import SPELLINGS, rows_of
from tests.shared import CORPUS, needs_corpus

LOOP = "scf.for %i = %c0 to %c4 step %c1 {\n%k = arith.muli %i, %c8 : index\n"


def send(name, core, size=128):
    return f"pim.send({name}) {{size = {size}, targetCoreId = {core}}}\n"


def receive(name, core, size=128):
    return f"{alloc(name)}pim.receive({name}) {{size = {size}, sourceCoreId = {core}}}\n"


def copy(source, dest):
    return f"memref.copy {source}, {dest}\n: memref<?xf32> to memref<?xf32>\n"


def found(dump, chip=None):
    """The rule and the op's text of each finding but the notes."""
    findings = pimviz.check(dump, chip).query("severity != 'note'")
    return [(rule, dump.line(line).split("{")[0].strip()) for rule, line in findings[["rule", "line"]].to_numpy()]


def message(dump, chip=None):
    return pimviz.check(dump, chip).message[0]


@needs_corpus
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("expected", rows_of("workspaces", "name"))
def test_the_corpus_has_just_the_planted_errors(expected, spelling):
    findings = pimviz.check(CORPUS / "workspaces" / expected["name"] / spelling).query("severity != 'note'")
    assert findings.rule.tolist() == [each["rule"] for each in expected["findings"]]
    if spelling == SPELLINGS[0]:
        assert findings.line.tolist() == [each["line"] for each in expected["findings"]]


def test_the_examples():
    assert found(pimviz.read_ir(pimviz.example("tiled_conv"))) == []
    (row,) = pimviz.check(pimviz.example("strided_fault")).query("severity != 'note'").to_dict("records")
    assert [row[key] for key in ("rule", "core", "step", "count", "value")] == [
        "non-contiguous-operand",
        0,
        4,
        3,
        "%window",
    ]
    for words in ("6 separate runs", "Dim 1 steps by 32 elements where a flat run steps by 12", "all 3 iterations"):
        assert words in row["message"]


A = loaded("%a")
CASES = {
    "a window leaves its source in the last iteration, and two ops use it": (
        [A + LOOP + part("%p", "%a", "%k", 9) + "pim.vrelu(%p, %p)\npim.vtanh(%p, %p)\n}\n" + stored("%a")],
        [("out-of-bounds", "pim.vrelu(%p, %p)")],
    ),
    "a window leaves its source, though not its buffer": (
        [A + part("%p", "%a", 0, 8) + part("%q", "%p", 4, 8) + stored("%q", 32)],
        [("out-of-bounds", "pim.memcp_dh(%out, %q)")],
    ),
    "a window that no iteration takes": (
        [A + stored("%a") + "scf.for %i = %c4 to %c4 step %c1 {\n" + part("%p", "%a", 30, 8) + stored("%p", 32) + "}"],
        [],
    ),
    "a copy runs past its buffer, which leaves bytes unwritten": (
        [alloc("%a") + "pim.memcp_hd(%a, %in) {size = 128, deviceTargetOffset = 4}\n" + stored("%a")],
        [("out-of-bounds", "pim.memcp_hd(%a, %in)")],
    ),
    "a reinterpreted view leaves its buffer": (
        [
            A + "%r = memref.reinterpret_cast %a to offset: [1], sizes: [32], strides: [1] : memref<32xf32> to "
            "memref<32xf32, strided<[1], offset: 1>>\n" + stored("%r")
        ],
        [("out-of-bounds", "pim.memcp_dh(%out, %r)")],
    ),
    "a strided destination leaves holes": (
        [A + alloc("%b") + part("%p", "%a", 0, 16) + part("%q", "%b", 0, 16, 2) + "pim.vrelu(%p, %q)\n" + stored("%b")],
        [("non-contiguous-operand", "pim.vrelu(%p, %q)")],
    ),
    "two ops read the same unwritten bytes": (
        [alloc("%a") + "pim.vrelu(%a, %a)\n" + stored("%a")],
        [("uninitialised-read", "pim.vrelu(%a, %a)")],
    ),
    "an allocation in a loop is new in each iteration": (
        [
            LOOP + alloc("%a") + "%first = arith.cmpi eq, %i, %c0 : index\n"
            "scf.if %first {\npim.memcp_hd(%a, %in) {size = 128}\n}\n" + stored("%a") + "}"
        ],
        [("uninitialised-read", "pim.memcp_dh(%out, %a)")],
    ),
    "strided copies that interleave fill a buffer": (
        [
            A + alloc("%b") + part("%p", "%a", 0, 16) + part("%q", "%a", 16, 16) + part("%even", "%b", 0, 16, 2)
            + part("%odd", "%b", 1, 16, 2) + copy("%p", "%even") + copy("%q", "%odd") + stored("%b")
            + copy("%even", "%odd") + stored("%b")
        ],
        [],
    ),
    "a strided copy leaves holes": (
        [A + alloc("%b") + part("%p", "%a", 0, 16) + part("%q", "%b", 0, 16, 2) + copy("%p", "%q")
         + stored("%b")],
        [("uninitialised-read", "pim.memcp_dh(%out, %b)")],
    ),
    "strided copies that overlap": (
        [A + part("%p", "%a", 0, 8, 2) + part("%q", "%a", 2, 8, 2) + copy("%p", "%q")],
        [("overlapping-operands", "memref.copy %p, %q")],
    ),
    "a copy overlaps by its offsets": (
        [A + "pim.memcp(%a, %a) {size = 64, targetOffset = 60}\n" + stored("%a")],
        [("overlapping-operands", "pim.memcp(%a, %a)")],
    ),
    "a copy just beside its source": (
        [A + stored("%a") + "pim.memcp(%a, %a) {size = 64, targetOffset = 64}\n" + stored("%a")],
        [],
    ),
    "a result is put on the host, and used from there": (
        [A + "pim.vrelu(%a, %out)\npim.vtanh(%out, %a)\n" + stored("%a")],
        [("host-operand", "pim.vrelu(%a, %out)")],
    ),
    "a receive is left out, so its buffer is never written": (
        [A + send("%a", 1), alloc("%b") + stored("%b")],
        [("unmatched-channel", "pim.send(%a)")],
    ),
    "a send is left out, so later sizes no longer agree": (
        [A + send("%a", 1, 64), receive("%b", 0) + receive("%c", 0, 64)],
        [("unmatched-channel", "pim.receive(%c)")],
    ),
    "a send to no core": ([A + send("%a", 7)], [("unmatched-channel", "pim.send(%a)")]),
    "a short receive leaves bytes unwritten": (
        [A + send("%a", 1), receive("%b", 0, 64) + stored("%b")],
        [("channel-size-mismatch", "pim.send(%a)")],
    ),
    "a cycle of three, and a core that only waits behind it": (
        [
            A + send("%a", 1) + receive("%x", 2) + send("%x", 3),
            loaded("%b") + send("%b", 2) + receive("%y", 0) + stored("%y"),
            loaded("%c") + send("%c", 0) + receive("%z", 1) + stored("%z"),
            receive("%w", 0) + stored("%w"),
        ],
        [("deadlock", f"pim.send({name})") for name in ("%a", "%b", "%c")],
    ),
    "an exchange in the right order": (
        [LOOP + A + send("%a", 1) + receive("%b", 1) + stored("%b") + "}",
         LOOP + receive("%c", 0) + send("%c", 0) + "}"],
        [],
    ),
    "a core sends to itself": ([A + send("%a", 0) + receive("%b", 0) + stored("%b")], [("deadlock", "pim.send(%a)")]),
    "a loop's bound is not static, so its channel cannot be counted": (
        [
            "%n = my.count : index\nscf.for %i = %c0 to %n step %c1 {\n" + A + send("%a", 1) + "}",
            LOOP + receive("%b", 0) + stored("%b") + "}",
        ],
        [("unresolved-address", "pim.memcp_hd(%a, %in)")],
    ),
    "a loop without bounds": (
        [A + "scf.while : () -> () {\n%go = my.test : i1\nscf.condition(%go)\n} do {\n" + stored("%a") + "}"],
        [("unresolved-address", "pim.memcp_dh(%out, %a)")],
    ),
    "an unknown op may write its operands": ([alloc("%a") + "my.fill %a : memref<32xf32>\n" + stored("%a")], []),
    "a result that nothing reads": ([A + alloc("%b") + "pim.vrelu(%a, %b)"], [("dead-write", "pim.vrelu(%a, %b)")]),
    "half a load is never read": ([A + stored("%a", 64)], [("dead-write", "pim.memcp_hd(%a, %in)")]),
    "a result that is written over": (
        [A + alloc("%b") + "pim.vrelu(%a, %b)\npim.vtanh(%a, %b)\n" + stored("%b")],
        [("dead-write", "pim.vrelu(%a, %b)")],
    ),
    "an op with too few operands": ([A + "pim.vvadd(%a, %a)"], [("not-checked", "pim.vvadd(%a, %a)")]),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_one_cause_gives_one_finding(case):
    bodies, expected = CASES[case]
    assert found(cores(*bodies)) == expected


def test_a_message_names_the_iteration_and_the_value():
    dump = cores(*CASES["a window leaves its source in the last iteration, and two ops use it"][0])
    assert "indices 24 to 32 of dim 0 of %a, which has size 32. This is in 1 of 4 iterations, at %i = 3" in message(
        dump
    )
    dump = cores(
        A + "%m = arith.addi %n, %c1 : index\n" + part("%p", "%a", "%m", 8) + "pim.vrelu(%p, %p)",
        arguments="%in: memref<32xf32>, %n: index",
    )
    assert "where %p lies depends on %n (line 2), which is not static" in message(dump)


@pytest.mark.parametrize("seed", range(3))
def test_unwritten_and_unread_bytes_agree_with_sets(seed):
    rng = random.Random(seed)
    for _ in range(15):
        body, written, seen, unread, first_readers = alloc("%a"), set(), set(), {}, []
        for n in range(8):
            start = rng.randrange(16) * 8
            touched = set(range(start, rng.randrange(start // 8 + 1, 17) * 8))
            if n < 3 or rng.random() < 0.4:
                body += f"pim.memcp_hd(%a, %in) {{size = {len(touched)}, deviceTargetOffset = {start}}}\n"
                written |= touched
                unread |= dict.fromkeys(touched, n)
            else:
                body += f"pim.memcp_dh(%out, %a) {{size = {len(touched)}, deviceSourceOffset = {start}}}\n"
                first_readers += [n] * bool(touched - written - seen)
                seen |= touched
                unread = {byte: step for byte, step in unread.items() if byte not in touched}
        findings = pimviz.check(cores(body))
        assert findings.query("rule == 'uninitialised-read'").step.tolist() == first_readers
        assert first_readers or set(unread.values()) <= set(findings.query("rule == 'dead-write'").step)


def test_an_offset_view_says_whether_it_is_the_destination():
    dump = cores(A + part("%p", "%a", 8, 8) + part("%q", "%a", 16, 8) + "pim.vrelu(%p, %q)\n" + stored("%p", 32))
    notes = pimviz.check(dump).query("rule == 'offset-view'").message.tolist()
    assert "writes %q, its destination, from 64 B" in notes[0] and "reads %p from 32 B" in notes[1]


def test_a_weight_that_is_also_data():
    text = "%w = memref.get_global @w : memref<32xf32> {{weightAlways}}\npim.core(%w) coreId 0 {{\n{}\n}}"
    assert found(function(text.format(""))) == []
    assert "weight-also-data" not in set(pimviz.check(function(text.format("").replace("core(", "tile("))).rule)
    dump = function(
        text.format(alloc("%a") + "pim.memcp_hd(%a, %w) {size = 128}\n" + stored("%a")), "%out: memref<32xf32>"
    )
    assert found(dump) == [("weight-also-data", "%w = memref.get_global @w : memref<32xf32>")]


def test_capacity_is_checked_against_a_given_chip():
    def chip(memory, crossbars):
        core = {"local_memory_config": {"memory_size": memory}, "matrix_config": {"xbar_array_count": crossbars}}
        return Chip.from_dict({"chip_config": {"core_config": core}})

    dump = pimviz.read_ir(pimviz.example("strided_fault"))
    # A crossbar has 128 columns of 2 bits, so it gives 8 outputs of 32 bits. Core 3 has 16 and 48 outputs.
    assert len(found(dump, chip(4384, 8))) == 1
    findings = pimviz.check(dump, chip(4383, 7)).set_index("rule")
    assert findings.loc["memory-overflow", ["core", "line"]].tolist() == [0, line_of(dump, "pim.vrelu(%map")]
    assert findings.loc["crossbar-overflow", ["core", "line"]].tolist() == [3, line_of(dump, "coreId = 3 : i32} {")]


def test_ordinary_mlir_is_checked_for_bounds_only():
    body = alloc("%a") + "affine.for %i = 0 to 32 {\n%v = affine.load %a[%i + 1] : memref<32xf32>\n}"
    assert [rule for rule, _ in found(function(body))] == ["out-of-bounds"]
    assert "it takes index 32 of dim 0 of %a" in message(function(body))


def test_any_source():
    folder = pimviz.example("strided_fault")
    sources = [folder, str(folder / "dialects"), folder / "dialects/pim1_buff.mlir", pimviz.load(folder)]
    assert {tuple(pimviz.check(source).line) for source in sources} == {
        tuple(pimviz.check(pimviz.read_ir(folder)).line)
    }
    with pytest.raises(pimviz.PimvizError, match="no dump and no program"):
        pimviz.check(3)


def test_the_command(cli, tmp_path):
    path = pimviz.example("strided_fault") / "dialects/pim1_buff.mlir"
    line = line_of(pimviz.read_ir(path), "pim.vvadd(%window")
    status, out, _ = cli("check", path)
    assert status == 1 and out.startswith(f"{path}:{line}: error: pim.vvadd reads %window")
    assert out.splitlines()[1].startswith("    %3 = pim.vvadd(") and out.endswith("1 error, 0 warnings, 2 notes\n")
    status, out, _ = cli("check", path, "--json")
    assert (status, json.loads(out)[0]["line"]) == (1, line)
    status, out, _ = cli("check", pimviz.example("tiled_conv"))
    assert status == 0 and "--notes prints the other 15" in out
    status, _, err = cli("check", tmp_path / "absent.mlir")
    assert status == 2 and "absent.mlir" in err
