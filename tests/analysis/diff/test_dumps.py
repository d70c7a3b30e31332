import random

import pytest

import pimviz
from pimviz.analysis.diff.dumps import diff_dumps, pass_diff
from pimviz.core.ir import parse_ir, read_ir

TEXT = """\
#m = affine_map<(d0) -> (d0 + 1)>
func.func @f(%x: i32, %i: index) -> i32 {
  %a = arith.constant 1 : i32
  %b = my.scale %x by 3 mode(fast) {p = 1 : i32, q} : i32
  %c = arith.subi %a, %b : i32
  %j = affine.apply #m(%i)
  return %c : i32
}"""


def rows(a, b):
    changes = diff_dumps(parse_ir(a), parse_ir(b)).changes
    return list(changes.fillna({"line_a": 0, "line_b": 0}).itertuples(index=False, name=None))


def test_spelling_does_not_count():
    other = TEXT.replace("%a", "%7").replace("#m", "#n").replace("p = 1 : i32, q", "q,p=0x1:i32")
    other = other.replace("%c : i32", '%c : i32 loc("f":1:2) // done')
    assert rows(TEXT, other.replace("arith.subi %7, %b : i32", '"arith.subi"(%7, %b) : (i32, i32) -> i32')) == []


@pytest.mark.parametrize(
    ("old", "new", "line", "what"),
    [
        ("constant 1", "constant 2", 3, "attribute value: 1 : i32 → 2 : i32"),
        ("p = 1 : i32", "p = 1 : i64", 4, "attribute p: 1 : i32 → 1 : i64"),
        ("(fast)", "(slow)", 4, "attribute: % by 3 mode(fast) → % by 3 mode(slow)"),
        ("%a, %b", "%a, %x", 5, "operand 1: %b (line 4) → %x (line 2)"),
        ("%b : i32", "%b : i64", 5, "type: i32 → i64"),
        ("+ 1", "+ 2", 6, "attribute map: affine_map<(d0) -> (d0 + 1)> → affine_map<(d0) -> (d0 + 2)>"),
        ("@f", "@g", 2, 'attribute sym_name: "f" → "g"'),
    ],
)
def test_one_edit_is_one_row(old, new, line, what):
    [row] = rows(TEXT, TEXT.replace(old, new))
    assert (row[:3], row[4]) == (("changed", line, line), what)


def test_a_move_is_a_difference_that_does_not_spread():
    lines = TEXT.splitlines()
    lines[2:4] = lines[3], lines[2]
    assert sorted(row[0] for row in rows(TEXT, "\n".join(lines))) == ["added", "removed"]


def test_constants_compare_by_their_elements():
    text = "%0 = arith.constant dense<{}> : tensor<2xi8>"
    assert rows(text.format("[1, 1]"), text.format('"0x01"')) == []
    assert len(rows(text.format("[1, 1]"), text.format("[1, 2]"))) == 1


def printed(ops):
    """Ops are (identity, name, operands' identities). Values are numbered by position, as a printer does."""
    number = {op[0]: n for n, op in enumerate(ops)}
    lines = [f"%{number[own]} = x.{name} {', '.join(f'%{number[u]}' for u in used)} : i32" for own, name, used in ops]
    return "\n".join(["func.func @f() {", *lines, "}"])


@pytest.mark.parametrize("seed", range(60))
def test_an_op_inserted_in_repetitive_code(seed):
    rng = random.Random(seed)
    ops = []
    for n in range(rng.choice([8, 40, 300])):
        is_leaf = n < 2 or rng.random() < 0.3
        ops.append((n, "leaf", []) if is_leaf else (n, rng.choice("ab"), rng.sample(range(max(0, n - 6), n), 2)))
    at = rng.randrange(2, len(ops))
    new = [*ops[:at], ("new", "leaf", []) if seed % 2 else ("new", "a", [at - 1, at - 2]), *ops[at:]]
    users = [n for n in range(at + 1, len(new)) if new[n][2]][: seed % 3]
    for n in users:
        new[n] = (*new[n][:2], ["new", new[n][2][1]])
    found = [row[0] for row in rows(printed(ops), printed(new))]
    assert found.count("added") == 1
    assert len(found) <= 1 + len(users)


def test_a_function_pass_is_held_against_that_function():
    header = "// -----// IR Dump After {} //----- //\n"
    f, g = "func.func @f() {\n  x.a\n  x.b\n}\n", "func.func @g() {\n  x.c\n}\n"
    shorter = f.replace("  x.a\n", "")
    dumps = [f"module {{\n{f}{g}}}\n", shorter, g, f"module {{\n{shorter}{g}}}\n"]
    log = parse_ir("".join(header.format(n) + dump for n, dump in enumerate(dumps)))
    assert pass_diff(log, 0) is None
    assert [pass_diff(log, n).changes["op"].tolist() for n in (1, 2, 3)] == [["x.a"], [], []]


def test_a_wider_dump_is_compared_where_it_was_printed_before():
    header = "// -----// IR Dump After {} //----- //\n"
    f = "func.func @f() {\n  x.a\n  x.b\n}\n"
    wider = "x.unit @u {\n  x.export\n  module {\n" + f.replace("  x.a\n", "") + "  }\n}\n"
    found = pass_diff(parse_ir(header.format("A") + f + header.format("B") + wider), 1)
    assert found.changes[["change", "op"]].values.tolist() == [["removed", "x.a"]]


def test_the_plot_counts_by_op():
    log = read_ir(pimviz.example("pass_log"))
    figure = pimviz.plots.op_changes(log.section(2), log.section(3))
    assert {bar.name: dict(zip(bar.y, bar.x, strict=True)) for bar in figure.data}["removed"]["memref.subview"] == 1
