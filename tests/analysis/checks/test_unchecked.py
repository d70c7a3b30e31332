"""What is not understood is never taken to be fine."""

import json
import re

import pytest

import pimviz
from pimviz.analysis.checks import verdict
from pimviz.core.dialects import reset_ops
from pimviz.core.ir import MemRefType, all_ops, parse_ir
from pimviz.core.isa import Chip
from tests.core.memory.dumps import function, line_of
from tests.core.memory.test_corpus import rows_of
from tests.shared import CORPUS, needs_corpus

PAIR = """func.func @main(%in: memref<8xf32>, %out: memref<8xf32>) {
  pim.core() {coreId = 0 : i32} {
    %a = memref.alloc() : memref<8xf32>
    %b = memref.alloc() : memref<4xf32>
    %0 = pim.memcp_hd(%a, %in) {deviceTargetOffset = 0, hostSourceOffset = 0, size = 32} : (memref<8xf32>, memref<8xf32>) -> memref<8xf32>
    %1 = pim.memcp(%b, %0) {targetOffset = 0, sourceOffset = 16, size = 16} : (memref<4xf32>, memref<8xf32>) -> memref<4xf32>
    pim.send(%1) {size = 16, targetCoreId = 1} : (memref<4xf32>) -> ()
  }
  pim.core() {coreId = 1 : i32} {
    %c = memref.alloc() : memref<4xf32>
    %2 = pim.receive(%c) {size = 16, sourceCoreId = 0} : (memref<4xf32>) -> memref<4xf32>
    %3 = pim.vrelu(%2, %c) : (memref<4xf32>, memref<4xf32>) -> memref<4xf32>
    pim.memcp_dh(%out, %3) {hostTargetOffset = 0, deviceSourceOffset = 0, size = 16} : (memref<8xf32>, memref<4xf32>) -> ()
  }
  return
}"""  # noqa: E501


@pytest.fixture(autouse=True)
def built_in_table():
    yield
    reset_ops()


def errors(dump):
    return pimviz.check(dump).query("severity == 'error'").rule.tolist()


def test_all_is_proved():
    found = verdict(parse_ir(PAIR))
    assert found.counts == (9, 0, 0) and found.unchecked.columns[:6].tolist() == [
        "file",
        "line",
        "core",
        "op",
        "reason",
        "count",
    ]
    assert found.counts.sentence == "Of 9 ops on memory, 9 are proved in bounds, 0 are faulty and 0 are unchecked."
    assert verdict(parse_ir(PAIR.replace("sourceOffset = 16", "sourceOffset = 20"))).counts == (8, 1, 0)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("sourceOffset = 16", "src_off = 16", 6),
        ("targetOffset = 0, sourceOffset = 16", "src_off = 16, dest_off = 0", 6),
        ("targetOffset = 0, ", "", 6),
        ("size = 16, targetCoreId", "nbytes = 16, targetCoreId", 7),
        ("targetCoreId", "to", 7),
        ("pim.core() {coreId = 1", "pim.tile() {tile = 1", 9),
        ("coreId", "id", 2),
        ("pim.receive", "pim.recv", 11),
        ("pim.vrelu", "pim.relu", 12),
        ("%c = memref.alloc()", "%c = pim.scratch", 10),
    ],
)
def test_the_row_that_is_offered_mends_it(old, new, line):
    right, dump = pimviz.accesses(parse_ir(PAIR)).drop(columns="op"), parse_ir(PAIR.replace(old, new))
    # The result of an unknown op is not static, and a chip op that takes it has no address.
    assert errors(dump) == ["unresolved-address"] * (new in ("pim.recv", "pim.relu", "%c = pim.scratch"))
    reason = pimviz.unchecked(dump).set_index("line").reason[line]
    for name, fields in json.loads(reason[reason.index('{"') :]).items():
        pimviz.register_op(name, **fields)
    assert pimviz.unchecked(dump).empty and not errors(dump)
    assert pimviz.accesses(dump).drop(columns="op").equals(right)


def test_an_offset_of_another_name_is_missing_and_not_zero():
    accesses = pimviz.accesses(parse_ir(PAIR.replace("sourceOffset = 16", "src_off = 16")))
    assert accesses.query("line == 6").byte_offset.isna().tolist() == [True, False]


def test_an_unknown_op_that_names_no_core_hides_no_missing_partner():
    text = PAIR.replace("pim.receive(%c) {size = 16, sourceCoreId = 0}", "my.fill(%c) {size = 16}")
    assert "unmatched-channel" in errors(parse_ir(text))


def test_a_dynamic_size_is_not_zero():
    dump = function(
        "%a = memref.alloc(%n) : memref<?xf32>\nlinalg.fill ins(%z : f32) outs(%a : memref<?xf32>)",
        "%n: index, %z: f32",
    )
    assert pimviz.unchecked(dump).op.tolist() == ["memref.alloc", "linalg.fill"]
    assert all("%n (line 2), which is not static" in reason for reason in pimviz.unchecked(dump).reason)
    with pytest.warns(pimviz.PimvizWarning, match="%a is not static"):
        assert pimviz.peak_memory(dump).unsized.tolist() == [1]


LOAD = "%v = memref.load %m[INDEX] : memref<4xf32>"
UNDECIDED = {
    "an index that is an argument": (LOAD.replace("INDEX", "%n"), "depends on %n"),
    "a fault behind a condition": ("scf.if %go {\n" + LOAD.replace("INDEX", "%c4") + "\n}", "if it runs"),
    "a size that is not static": ("%v = memref.load %open[%c1] : memref<?xf32>", "whose size is not static"),
    "a function with no body": ("func.call @outside(%m) : (memref<4xf32>) -> ()", "not in the dump"),
    "a pointer": ("%p = memref.extract_aligned_pointer_as_index %m : memref<4xf32> -> index", "pointer"),
    "a loop past the limit": (
        "affine.for %i = 0 to 99999999 {\n" + LOAD.replace("INDEX", "%i mod 4").replace("memref.", "affine.") + "\n}",
        "limit",
    ),
    "an op that nothing follows": ("pim.halt {\n" + LOAD.replace("INDEX", "%c4") + "\n}", "not followed"),
    "operands of two sizes": ("pim.vvadd(%m, %two, %m)", "do not fit each other"),
}
ARGUMENTS = "%m: memref<4xf32>, %two: memref<2xf32>, %open: memref<?xf32>, %n: index, %go: i1"


@pytest.mark.parametrize("case", UNDECIDED)
def test_what_cannot_be_decided_is_listed(case):
    text, words = UNDECIDED[case]
    found = verdict(function(text, ARGUMENTS))
    assert found.counts == (0, 0, 1) and words in found.unchecked.reason[0]


def test_what_can_be_decided_is():
    in_a_branch = function("scf.if %go {\n" + LOAD.replace("INDEX", "%c3") + "\n}", ARGUMENTS)
    half_known = function("%v = memref.load %m[%n, %c4] : memref<?x4xf32>", "%m: memref<?x4xf32>, %n: index")
    assert (verdict(in_a_branch).counts, verdict(half_known).counts) == ((1, 0, 0), (0, 1, 0))


def test_an_endless_loop_that_only_repeats_itself_is_decided():
    nest = "affine.for %ever = 0 to 4294967295 {\naffine.for %i = 0 to 9 {\n"
    nest += "%v = affine.load %m[%i mod N] : memref<4xf32>\n}\n}"
    counts = [verdict(function(nest.replace("N", str(n)), ARGUMENTS)).counts for n in (4, 5)]
    assert counts == [(1, 0, 0), (0, 1, 0)]


def test_each_line_damaged_in_turn_gives_the_same_or_says_where():
    lines, right = PAIR.splitlines(), verdict(parse_ir(PAIR)).counts
    for at, line in enumerate(lines[1:-2], 1):
        for damaged in {re.sub(r"\)", "", line, count=1), line[: len(line) // 2]} - {line}:
            found = verdict(parse_ir("\n".join([*lines[:at], damaged, *lines[at + 1 :]])))
            assert (found.counts == right and found.findings.empty) or found.counts.unchecked, damaged
            assert line.strip() == "}" or at + 1 in found.unchecked.line.tolist(), damaged


@needs_corpus
@pytest.mark.parametrize("name", ["hexagon/dma.mlir", "onnx-mlir/yield_to_affine.mlir", "imex/strided_memref_2d.mlir"])
def test_no_op_on_a_memref_is_left_out(name):
    dump = pimviz.read_ir(CORPUS / "mlir" / name)
    ops = {
        op.line for op in all_ops(dump) if any(type(each.type) is MemRefType for each in (*op.operands, *op.results))
    }
    found = verdict(dump)
    assert found.counts.unchecked == len(found.unchecked) > 0
    assert found.counts.proved + found.counts.faulty == len(ops - set(found.unchecked.line))


@needs_corpus
@pytest.mark.parametrize("expected", rows_of("workspaces", "name"))
def test_nothing_of_the_reference_workspaces_is_unchecked(expected):
    assert pimviz.unchecked(CORPUS / "workspaces" / expected["name"] / "dialects/pim1_buff.mlir").empty


def test_a_program_needs_a_chip_and_static_addresses(tmp_path):
    code = [
        {"op": "sldi", "rd": 0, "imm": 0},
        {"op": "lldi", "rd": 0, "imm": 0, "len": 4},
        {"op": "sld", "rd": 2, "rs1": 0},
        {"op": "lldi", "rd": 2, "imm": 0, "len": 4},
        {"op": "lldi", "rd": 2, "imm": 0, "len": 4},
    ]
    path = tmp_path / "program.json"
    path.write_text(json.dumps({"config": {"core_cnt": 1, "array_group_map": {"core0": []}}, "core0": code}))
    found = verdict(path, Chip.from_dict({"chip_config": {"core_cnt": 1}}))
    assert found.counts == (2, 0, 2)
    assert found.unchecked[["core", "pc", "op", "count"]].to_numpy().tolist() == [[0, 3, "lldi", 2]]
    assert verdict(path).counts == (0, 0, 4) and "no chip file" in pimviz.unchecked(path).reason[1]


def test_an_overflow_counts_steps_and_not_iterations():
    chip = Chip.from_dict({"chip_config": {"core_config": {"local_memory_config": {"memory_size": 100}}}})
    body = "%a = memref.alloc() : memref<32xf32>\naffine.for %i = 0 to 5 {\npim.memcp_hd(%a, %m)\n}"
    dump = function(f"pim.core() {{\n{body}\n}}", "%m: memref<32xf32>")
    (found,) = pimviz.check(dump, chip).query("rule == 'memory-overflow'").itertuples()
    assert found.line == line_of(dump, "memcp_hd") and "iterations" not in found.message
    assert (
        "128 B live at step 0 (%i = 0) in a local memory of 100 B. It is over that in 5 of its 5 steps" in found.message
    )


def test_the_command_gives_the_counts_and_can_be_strict(cli, tmp_path):
    path = tmp_path / "dump.mlir"
    path.write_text(PAIR)
    assert cli("check", path, "--strict").status == 0
    path.write_text(PAIR.replace("pim.memcp_dh", "my.flush"))
    status, out, _ = cli("check", path)
    assert status == 0 and f"{path}:13: unchecked: my.flush is not in the op table" in out
    assert "8 are proved in bounds, 0 are faulty and 1 is unchecked" in out
    status, out, err = cli("check", path, "--strict", "--json")
    assert status == 1 and isinstance(json.loads(out), list) and "1 is unchecked" in err
