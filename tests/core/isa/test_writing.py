import json
from pathlib import Path

import pytest

from pimviz import PimvizError, PimvizWarning, example, read_program
from pimviz.core.isa import binary, code_of
from tests.core.isa import make_examples
from tests.core.isa.programs import document, op, program, random_instructions, write
from tests.shared import CORPUS, needs_corpus


@pytest.fixture
def every_op(tmp_path):
    code = [one | {"rs2": 0} if one["op"] in ("sadd", "ssub", "smul") else one for one in random_instructions(0, 400)]
    return read_program(write(tmp_path / "source.json", document(code, [], xbar_size=[64, 64])))


@pytest.mark.parametrize(
    ("name", "format", "made"),
    [
        ("a.json", None, "a.json"),
        ("a.gz", None, "a.gz"),
        ("pim", None, "pim/core_1.pim"),
        ("pim", "json_folder", "pim/core_1.json"),
        ("a.txt", "json", "a.txt"),
    ],
)
def test_each_format_reads_back(every_op, tmp_path, name, format, made):
    every_op.save(tmp_path / name, format)
    again = read_program(tmp_path / name)
    assert (again.digest, again.config) == (every_op.digest, {"xbar_size": [64, 64]})
    assert (tmp_path / made).read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")


def test_json_is_spelled_as_pimsim_nn_reads_it(tmp_path):
    offset = {"offset_select": 2, "offset_value": 8}
    code = [
        {"op": "sld", "rd": 1, "rs1": 2, "offset_value": 4},
        {"op": "send", "rs1": 3, "core": 0, "size": 0, "offset": offset},
        {"op": "sldi", "rd": 0, "imm": 0, "rs2": 9},
    ]
    program(code, groups=[1, 2]).save(tmp_path / "p.json")
    assert json.loads((tmp_path / "p.json").read_text()) == document(code)


def test_a_folder_keeps_other_files_and_loses_old_cores(tmp_path):
    program([], [], []).save(tmp_path / "pim")
    write(tmp_path / "pim/weights.bin", "mine")
    program(op("lldi", 0, len=1)).save(tmp_path / "pim", "json_folder")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["config.json", "core_0.json", "pim", "weights.bin"]


@pytest.mark.parametrize("failing", ["writing", "moving"])
def test_a_failed_save_leaves_the_old_folder_whole(every_op, tmp_path, monkeypatch, failing):
    every_op.save(tmp_path / "pim")
    before = {path: path.read_bytes() for path in (tmp_path / "pim").iterdir()}
    rename = Path.rename

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    def last_move_fails(source, target):
        return full_disk() if source.parts[-2:] == ("new", "config.json") else rename(source, target)

    monkeypatch.setattr(
        *((binary, "core_bytes", full_disk) if failing == "writing" else (Path, "rename", last_move_fails))
    )
    with pytest.raises(PimvizError, match="no space left"):
        program([]).save(tmp_path / "pim")
    assert {path: path.read_bytes() for path in (tmp_path / "pim").iterdir()} == before


def test_what_a_folder_cannot_keep_is_said(tmp_path):
    with pytest.warns(PimvizWarning, match="takes r0"):
        program([{"op": "sadd", "rs2": 4}]).save(tmp_path / "a")
    assert code_of(read_program(tmp_path / "a")).text(0) == "sadd r0, r0, r4"
    with pytest.warns(PimvizWarning, match="core 1 is the first"):
        program([], core_count=2).save(tmp_path / "b")


@pytest.mark.parametrize(
    ("name", "format", "words"),
    [
        ("a.pim", None, "does not tell the format"),
        ("a", "xml", "no program format"),
        ("no/a", None, "cannot be written"),
    ],
)
def test_bad_targets(tmp_path, name, format, words):
    with pytest.raises(PimvizError, match=words):
        program([]).save(tmp_path / name, format)
    assert list(tmp_path.iterdir()) == []


def test_the_examples_are_what_their_script_writes(tmp_path):
    make_examples.write(tmp_path)
    for made in tmp_path.glob("*/*"):
        assert made.read_text() == (example(made.parent.name) / made.name).read_text()


@needs_corpus
def test_binary_files_equal_those_of_the_corpus(tmp_path):
    read_program(CORPUS / "programs/folders/every_op_json").save(tmp_path)
    for core in range(3):
        expected = CORPUS / f"programs/folders/every_op_binary/pim/core_{core}.pim"
        assert (tmp_path / expected.name).read_bytes() == expected.read_bytes()
