"""No command destroys an input or another output, and none finds out after the work that it cannot write."""

import shutil

import pytest

import pimviz

GRID = ["--set", "core_config.rob_size=1,2"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(pimviz.example("hang"), tmp_path, dirs_exist_ok=True)
    for name in ("generator", "task_graph"):
        shutil.copy(pimviz.example(name), tmp_path)
    monkeypatch.chdir(tmp_path)
    pimviz.load(pimviz.example("hang")).trace.save("in.csv")
    (tmp_path / "link.json").symlink_to("program.json")
    shutil.copytree(pimviz.example("network"), tmp_path.parent / "compiled", dirs_exist_ok=True)
    (tmp_path / "kept.csv").write_text("kept")
    (tmp_path / "kept.csv").chmod(0o444)
    for work in ("core.sim.simulation._run", "explorer.report.render"):
        monkeypatch.setattr(f"pimviz.{work}", lambda *_, **__: pytest.fail("the work began"))
    return tmp_path


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("simulate program.json chip.json --trace program.json", "program.json: is also an input"),
        ("simulate program.json chip.json --trace link.json", "link.json: is also an input (program.json)"),
        ("simulate program.json chip.json --trace network.json", "network.json: is also an input"),
        ("simulate program.json chip.json --trace kept.csv", "kept.csv: is read-only"),
        ("simulate program.json chip.json --trace absent/run.csv", "cannot be written: no such file"),
        ("simulate program.json chip.json --trace run.txt", "the name of a trace must end in"),
        ("report in.csv -o in.csv", "in.csv: is also an input"),
        ("report . -o chip.json", "chip.json: is also an input"),
        ("report in.csv -o .", "cannot be written: is a directory"),
        ("sweep program.json chip.json -o X --csv X", "X: is named for two outputs"),
        ("sweep program.json chip.json -o X.csv --csv X.csv.jsonl", "is named for two outputs"),
        ("sweep program.json chip.json --csv chip.json", "chip.json: is also an input"),
        ("sweep program.json chip.json --csv absent/X", "cannot be written"),
        ("sweep ../compiled --csv ../compiled/output/MappingResult.txt", "is also an input"),
        ("simulate ../compiled --trace ../compiled/output/VerificationInfo.json.gz", "is also an input"),
        ("schedule task_graph.mlir --csv task_graph.mlir", "is also an input"),
        ("specialize generator.cc -o generator.cc", "is also an input"),
    ],
)
def test_a_harmful_output_is_refused_before_the_work(cli, folder, command, cause):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    status, _, errors = cli(*command.split(), *GRID * command.startswith("sweep"))
    assert status == 2 and cause in errors
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.parametrize("command", ["report pipeline", "check", "diff a", "simulate", "verify", "layers", "sweep"])
def test_a_missing_argument_is_a_usage_error(cli, command):
    status, _, errors = cli(*command.split())
    assert status == 2 and "Missing" in errors
