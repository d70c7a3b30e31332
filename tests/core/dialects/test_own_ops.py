"""A dialect with other names and another order of operands, in which offsets, cores and weights are operands."""

import json

import numpy as np
import pytest

import pimviz
from pimviz.core.dialects import register_ops_file, reset_ops, table
from pimviz.core.ir import parse_ir

OPS = {
    "npu.tile": {"like": "pim.core", "operands": ["core"]},
    "npu.fetch": {
        "like": "pim.memcp_hd",
        "operands": ["source", "source_offset", "dest"],
        "attributes": {"size": "bytes"},
    },
    "npu.flush": {
        "like": "pim.memcp_dh",
        "operands": ["source", "dest", "dest_offset"],
        "attributes": {"size": "bytes"},
    },
    "npu.put": {"like": "pim.send", "operands": ["peer", "source"]},
    "npu.take": {"like": "pim.receive", "attributes": {"peer": "from"}},
    "npu.rsub": {"like": "pim.vvsub", "operands": ["dest", "b", "a"]},
    "npu.mac": {"like": "pim.vmm", "operands": ["dest", "weight", "x"]},
    "npu.window": {"like": "memref.subview"},
}
TEXT = """func.func @main(%in: memref<8xf32>, %w: memref<4x4xf32>) -> memref<8xf32> {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c16 = arith.constant 16 : index
  %out = memref.alloc() : memref<8xf32>
  npu.tile %c5 {
    %a = memref.alloc() : memref<4xf32>
    %b = memref.alloc() : memref<8xf32>
    npu.fetch %in[%c16] to %a {bytes = 16}
    npu.fetch %in[%c0] to %b {bytes = 32}
    %half = "npu.window"(%b) {static_offsets = [0], static_sizes = [4], static_strides = [STEP]}
      : (memref<8xf32>) -> memref<4xf32>
    %r = npu.rsub %a, %half, %a : memref<4xf32>
    npu.put %c0, %r
  }
  npu.tile %c0 {
    %x = memref.alloc() : memref<4xf32>
    %y = memref.alloc() : memref<4xf32>
    npu.take %x {from = 5}
    npu.mac %y, %w, %x
    npu.flush %y to %out[%c16] {bytes = 16}
    npu.flush %x to %out[%c0] {bytes = 16}
  }
  return %out : memref<8xf32>
}"""
X, W = np.arange(8, dtype=np.float32) ** 2, np.arange(16, dtype=np.float32).reshape(4, 4)


@pytest.fixture(autouse=True)
def built_in_table():
    yield
    reset_ops()


def register():
    for name, fields in OPS.items():
        pimviz.register_op(name, **fields)


def errors(dump):
    return pimviz.check(dump).query("severity == 'error'")[["rule", "line", "core"]].to_numpy().tolist()


def test_views_checks_and_values_follow():
    dump, faulty = (parse_ir(TEXT.replace("STEP", step)) for step in "12")
    assert pimviz.views(dump).set_index("name").buffer_line.isna()["%r"] and errors(faulty) == []
    register()
    assert pimviz.views(dump).set_index("name").buffer_line["%r"] == 7
    assert pimviz.peak_memory(dump)[["core", "live_bytes"]].to_numpy().tolist() == [[0, 32], [5, 48]]
    assert pimviz.accesses(dump).query("line == 9").byte_offset.tolist() == [16, 0]
    assert (errors(dump), errors(faulty)) == ([], [["non-contiguous-operand", 13, 5]])
    difference = X[4:] - X[:4]
    for runnable in (dump, pimviz.lower(dump)):
        assert np.array_equal(pimviz.execute(runnable, [X, W])[0], [*difference, *difference @ W])
    assert pimviz.first_divergence(faulty).line == 13
    assert set(parse_ir(TEXT.replace("STEP", "1")).ops.core.dropna()) == {0, 5}


def test_a_meaning_of_ones_own_and_a_correction():
    register()
    dump = parse_ir(TEXT.replace("STEP", "1").replace("npu.rsub %a, %half, %a", "npu.fma %half, %a"))
    pimviz.register_op("npu.fma", operands=["a", "sum"], roles={"sum": "update"}, compute=lambda a, sum: sum + 2 * a)
    assert pimviz.accesses(dump).query("line == 13").role.tolist() == ["read", "read", "write"]
    assert np.array_equal(pimviz.execute(dump, [X, W])[0][:4], X[4:] + 2 * X[:4])
    with pytest.raises(pimviz.PimvizError, match="instruction") as error:
        pimviz.lower(dump)
    assert error.value.line == 13
    pimviz.register_op("npu.fma", compute=lambda a, sum: sum - a)
    assert np.array_equal(pimviz.execute(dump, [X, W])[0][:4], X[4:] - X[:4])


def test_a_loop_of_cores():
    register()
    dump = parse_ir("""func.func @main(%in: memref<8xf32>) {
      affine.for %core = 0 to 3 {
        npu.tile %core {
          %a = memref.alloc() : memref<1xf32>
          %at = affine.apply affine_map<(d0) -> (8 - 4 * d0)>(%core)
          npu.fetch %in[%at] to %a {bytes = 4}
        }
      }
      return
    }""")
    reads = pimviz.accesses(dump).query("role == 'read'")
    assert reads[["core", "step", "byte_offset"]].to_numpy().tolist() == [[0, 0, 8], [1, 0, 4], [2, 0, 0]]


def test_an_ops_file_on_the_command_line(cli, tmp_path, monkeypatch):
    ops, dump = tmp_path / "ops.json", tmp_path / "dump.mlir"
    ops.write_text(json.dumps({"version": 1, "ops": OPS}))
    dump.write_text(TEXT.replace("STEP", "2"))
    assert cli("check", dump).status == 0
    for arguments in (["check", dump, "--ops", ops], ["--ops", ops, "check", dump]):
        assert cli(*arguments).status == 1
        reset_ops()
    monkeypatch.setenv("PIMVIZ_OPS", str(ops))
    assert cli("check", dump).status == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({}, "needs `like` or `operands`"),
        ({"like": "pim.nothing"}, "names no op"),
        ({"like": ["pim.vrelu"]}, "names no op"),
        ({"like": "pim.vvadd", "operands": ["x", "b", "dest"]}, "needs an operand named 'a'"),
        ({"like": "scf.for", "operands": ["a"]}, "keeps that op's operands"),
        ({"operands": "a dest"}, "list of names"),
        ({"operands": ["a", "a"]}, "one name"),
        ({"operands": ["a...", "b..."]}, "only one operand"),
        ({"operands": ["a"], "roles": {"a": "peek"}}, "a role is one of"),
        ({"operands": ["a"], "attributes": {"breadth": "n"}}, "has keys from"),
        ({"like": "pim.core", "attributes": {"core": " id"}}, "not the name of an attribute"),
        ({"operands": ["a"], "compute": "print"}, "keys from like"),
    ],
)
def test_a_bad_row_names_its_cause_and_changes_nothing(tmp_path, row, cause):
    path, before = tmp_path / "ops.json", table()
    path.write_text(json.dumps({"ops": {**OPS, "npu.bad": row}}))
    with pytest.raises(pimviz.PimvizError, match=cause) as error:
        register_ops_file(path)
    assert "ops.json" in str(error.value) and "npu.bad" in str(error.value) and table() is before
