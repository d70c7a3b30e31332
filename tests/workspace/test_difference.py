import json
import shutil

import pytest

import pimviz
from tests.analysis.diff.runs import GLOBAL_READ
from tests.dumps import correct_case


def copy(name, folder):
    return shutil.copytree(pimviz.example(name), folder / name)


def last_dump(workspace):
    return list(pimviz.load(workspace).dumps.values())[-1].path


@pytest.fixture
def slower(tmp_path):
    """The pipeline example, on a chip whose crossbars take a little longer."""
    folder = copy("pipeline", tmp_path)
    chip = json.loads((folder / "chip.json").read_text())
    chip["chip_config"]["core_config"]["matrix_config"]["xbar_latency"] *= 2
    (folder / "chip.json").write_text(json.dumps(chip))
    return folder


def test_moving_every_line_changes_nothing(tmp_path):
    moved = copy("strided_fault", tmp_path)
    last_dump(moved).write_text("// moved\n\n" + last_dump(moved).read_text())
    result = pimviz.diff(pimviz.example("strided_fault"), pimviz.load(moved))
    assert result.totals.set_index("quantity").loc["errors", "b"] > 0
    assert result.findings.empty
    assert result.equal is True
    assert result.headline == "The workspaces are the same"


def test_two_compiles():
    old, new = (pimviz.load(pimviz.example(name)) for name in ("tiled_conv", "strided_fault"))
    result = pimviz.diff(old, new)
    totals = result.totals.set_index("quantity")
    dumps = [list(side.dumps.values())[-1] for side in (old, new)]
    assert totals.loc["ops", ["a", "b"]].tolist() == [len(dump.ops) for dump in dumps]
    assert totals.loc["peak_memory_bytes", ["a", "b"]].tolist() == [
        pimviz.peak_memory(dump)["live_bytes"].max() for dump in dumps
    ]
    assert totals.loc["latency_ns", "b"] == pimviz.simulate(pimviz.lower(dumps[1])).latency_ns
    assert "own lowering" in repr(result)
    assert result.ops["change_count"].sum() == sum(len(dump.ops) for dump in new.dumps.values()) - sum(
        len(dump.ops) for dump in old.dumps.values()
    )
    errors = pimviz.check(new).query("severity == 'error'")
    assert result.findings.query("change == 'new' and severity == 'error'")["line"].tolist() == errors["line"].tolist()
    assert result.regressions(1e9)["quantity"].tolist()[-1] == "new_errors"
    assert "1 fixed error" in pimviz.diff(new, old).headline
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["run"]["lowered"]


def test_each_kind_of_source_gets_its_kind_of_diff(slower):
    folder, dump = pimviz.example("pipeline"), last_dump(pimviz.example("tiled_conv"))
    assert pimviz.diff(str(dump), pimviz.read_ir(dump)).changes.empty
    assert pimviz.diff(dump, pimviz.example("tiled_conv")).equal
    assert "slower" in pimviz.diff(folder, slower).run.headline
    assert pimviz.diff(folder, slower, chip=folder / "chip.json").equal
    assert "slower" in pimviz.diff(pimviz.load(folder).trace, slower).headline
    program = pimviz.read_program(folder / "program.json")
    chip = pimviz.read_chip(folder / "chip.json")
    assert pimviz.diff(program, program, chip=chip, chip_b=chip.replace({GLOBAL_READ: 99})).chip["b"].tolist() == [99]
    assert pimviz.diff(folder, pimviz.example("tiled_conv")).run is None


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        ("pipeline/program.json", "pass_log.mlir", "two of one kind"),
        ("pipeline/chip.json", "hang", "holds no dump"),
        ("absent", "hang", "cannot be read"),
    ],
)
def test_what_cannot_be_compared_is_refused(cli, a, b, cause):
    examples = pimviz.example("hang").parent
    outcome = cli("diff", examples / a, examples / b)
    assert outcome.status == 2
    assert cause in outcome.err


def test_the_command_s_exit_status(cli, slower):
    folder = pimviz.example("pipeline")
    percent = pimviz.diff(folder, slower).totals.set_index("quantity")["percent"]
    assert cli("diff", folder, folder).status == 0
    assert cli("diff", slower, folder).status == 1
    assert cli("diff", slower, folder, "--threshold", "0").status == 0
    assert cli("diff", folder, slower, "--threshold", f"{percent.max() + 0.1}%").status == 0
    outcome = cli("diff", folder, slower, "--threshold", percent["latency_ns"] - 0.1, "--only", "latency", "--json")
    assert outcome.status == 1
    assert [row["quantity"] for row in json.loads(outcome.out)["regressions"]] == ["latency_ns"]
    assert cli("diff", folder, slower, "--only", "traffic").status == 0
    assert cli("diff", folder, pimviz.example("hang"), "--threshold", 1000).status == 1
    for flags in (["--threshold", "much"], ["--threshold", "nan"], ["--only", "latencyy"]):
        assert cli("diff", folder, slower, *flags).status == 2


def test_the_command_on_dumps(cli, tmp_path):
    paths = []
    for seed in (1, 2):
        (tmp_path / str(seed)).mkdir()
        paths.append(correct_case(seed).save(tmp_path / str(seed)))
    outcome = cli("diff", *paths, "--json")
    assert outcome.status == 1
    assert len(json.loads(outcome.out)["changes"]) == len(pimviz.diff(*paths).changes) > 0
    assert cli("diff", paths[0], paths[0]).status == 0
    small, large = sorted(paths, key=lambda path: len(pimviz.read_ir(path).ops))
    assert [cli("diff", *pair, "--only", "ops").status for pair in ((small, large), (large, small))] == [1, 0]


def test_an_op_that_is_no_longer_understood_is_past_any_threshold(cli, tmp_path):
    known = next(pimviz.example("tiled_conv").rglob("*.mlir"))
    (unknown := tmp_path / "unknown.mlir").write_text(known.read_text().replace("pim.vrelu", "pim.other"))
    outcome = cli("diff", known, unknown, "--threshold", 1000, "--json")
    assert outcome.status == 1
    assert "unchecked" in [row["quantity"] for row in json.loads(outcome.out)["regressions"]]


def test_a_threshold_does_not_pass_runs_of_different_modes(cli, tmp_path):
    workspace = pimviz.load(pimviz.example("pipeline"))
    rounds = workspace.chip.replace({"sim_config.sim_mode": 0, "sim_config.sim_time": 0.05})
    pimviz.simulate(workspace.program, rounds).save(tmp_path / "rounds.parquet")
    status, _, errors = cli("diff", workspace.path, tmp_path / "rounds.parquet", "--threshold", "5")
    assert status == 2 and "no threshold can judge them" in errors
