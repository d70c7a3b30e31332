"""Opening what PIMCOMP-NN leaves, whole or in part, and opening it again."""

import gzip
import json
import shutil
import warnings

import pytest

import pimviz
from pimviz import PimvizError, PimvizWarning
from pimviz.core.model import compiled
from pimviz.workspace.workspace import changed_on_disk, remarks, reopened
from tests.core.model.compiles import LAYERS, MAPPING, NOTES, PROGRAM, checkout, edited

CROSSBARS = "core_config.matrix_config."


@pytest.fixture
def folder(tmp_path):
    return checkout(tmp_path)


@pytest.mark.parametrize("part", ["", "output", NOTES])
def test_the_run_is_one_round_on_the_mesh_of_the_layout(folder, part):
    workspace = pimviz.load(folder / part)
    assert (workspace.trace.mode, workspace.trace.chip) == ("latency", workspace.chip)
    assert workspace.model.layers == LAYERS
    assert workspace.model.path == folder / "model.onnx"
    assert "4 × 4 mesh" in remarks(workspace)[0]
    assert "one round" in remarks(workspace)[1]


def test_the_layout_decides_the_mesh_and_simulate_keeps_the_mode(folder, cli):
    workspace = pimviz.load(folder)
    row = workspace.chip.replace({"network_config.layout": [1, 16]})
    assert "1 × 16 mesh" in row.assumptions[-1]
    slower = pimviz.simulate(workspace.program, row)
    assert slower.latency_ns > workspace.trace.latency_ns
    assert slower.events["layer"].equals(workspace.program.instructions["layer"])
    with edited(folder / "config.json") as chip:
        chip["sim_config"]["sim_time"] = 0.01
    assert json.loads(cli("simulate", folder, "--json").out)["mode"] == "throughput"


def test_the_compiler_may_use_more_cores_than_its_chip_file_counts(folder):
    with edited(folder / "config.json") as chip:
        chip["chip_config"]["core_cnt"] = 9
    workspace = pimviz.load(folder)
    assert (workspace.chip["core_cnt"], len(workspace.trace.cores)) == (16, 11)
    assert "the compiler used 11 cores" in remarks(workspace)[1]
    assert "core-overflow" in set(pimviz.check(workspace, workspace.chip.replace({"core_cnt": 9}))["rule"])


def test_the_notes_are_read_only_when_asked_for_and_once(folder, monkeypatch):
    reads = []
    monkeypatch.setattr(compiled, "read_notes", lambda path, read=compiled.read_notes: reads.append(path) or read(path))
    workspace = pimviz.load(folder)
    assert workspace.trace.latency_ns and repr(workspace) and remarks(workspace)
    assert reads == []
    pimviz.layers(workspace), pimviz.crossbars(workspace), pimviz.layers(workspace.trace)
    assert reads == [folder / NOTES]


def test_plain_notes_and_an_onnx_file_under_models(folder):
    (folder / NOTES).with_suffix("").write_bytes(gzip.decompress((folder / NOTES).read_bytes()))
    (folder / NOTES).unlink()
    (folder / "models/ONNX").mkdir(parents=True)
    moved = (folder / "model.onnx").rename(folder / "models/ONNX/a.onnx")
    assert pimviz.load(folder).model.path == moved
    shutil.copy(moved, folder / "models/b.onnx")
    assert pimviz.load(folder).model.path is None
    assert "several ONNX files" in remarks(pimviz.load(folder))[-1]
    assert pimviz.load(folder, model=moved).model.path == moved


@pytest.mark.parametrize(
    ("missing", "advice"),
    [
        (PROGRAM, "-s=YES"),
        (NOTES, "-v=YES"),
        (MAPPING, "MappingResult.txt"),
        ("model.onnx", "model="),
        ("config.json", "chip="),
    ],
)
def test_each_missing_file_is_named_and_the_rest_still_gives_the_crossbars(tmp_path, missing, advice):
    workspace = pimviz.load(checkout(tmp_path, [missing]))
    assert advice in remarks(workspace)[-1]
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        found = pimviz.crossbars(workspace)
    assert [advice in str(each.message) for each in warned] == [True] * (missing in (PROGRAM, NOTES))
    whole = pimviz.crossbars(pimviz.example("network"))
    held = ["core", "crossbar", "layer", "copy", "first_row", "rows", "first_column", "columns", "zeros"]
    assert found[held].equals(whole[held])
    assert found["reads"].isna().all() == (missing == NOTES)
    assert found["busy_ns"].isna().all() == (missing in (PROGRAM, NOTES))


def test_layers_needs_the_notes_and_without_the_program_has_no_times(tmp_path):
    with pytest.raises(PimvizError, match="-v=YES"):
        pimviz.layers(checkout(tmp_path / "a", [NOTES]))
    with pytest.warns(PimvizWarning, match="-s=YES"):
        layers = pimviz.layers(checkout(tmp_path / "b", [PROGRAM]))
    assert layers["crossbars"].tolist() == [18, 0, 48, 10, 0, 6, 1]
    assert layers[["instructions", "critical_ns"]].isna().all(axis=None)


def test_the_mapping_alone_numbers_the_layers(tmp_path):
    workspace = pimviz.load(checkout(tmp_path, [NOTES, PROGRAM, "model.onnx"]))
    assert (workspace.model, workspace.program) == (None, None)
    with pytest.warns(PimvizWarning):
        found = pimviz.crossbars(workspace)
    assert found["layer"].value_counts(sort=False).to_dict() == {
        "node 1": 18,
        "node 3": 48,
        "node 4": 10,
        "node 6": 6,
        "node 7": 1,
    }
    assert set(found["rows"].dropna()) == {128}


def _drop_a_note(notes):
    del notes["instruction"]["core_list"][3][0]


def _swap_ops(notes):
    next(note for note in notes["instruction"]["core_list"][0] if note["operation"] == "LD")["operation"] = "ST"


def _widen(notes):
    for note in notes["instruction"]["core_list"][0]:
        note["element_num"] = note.get("element_num", 0) + 1


@pytest.mark.parametrize(
    ("change", "how"), [(_drop_a_note, "core 3 has"), (_swap_ops, "`ld` at pc"), (_widen, "another op or length")]
)
def test_notes_of_another_compile_cost_the_layers_but_not_the_run(folder, change, how):
    with edited(folder / NOTES) as notes:
        change(notes)
    workspace = pimviz.load(folder)
    for ask in (pimviz.layers, pimviz.crossbars, lambda workspace: workspace.model):
        with pytest.raises(PimvizError, match=f"VerificationInfo.*not from the same compile as the program: .*{how}"):
            ask(workspace)
    with pytest.warns(PimvizWarning, match="layers are not known"):
        assert "layer" not in workspace.trace.events
    assert "same compile" in remarks(workspace)[-1]


def test_a_mapping_of_another_compile(folder):
    (folder / MAPPING).write_text((folder / MAPPING).read_text().replace("core_0\n", "core_15\n"))
    with pytest.raises(
        PimvizError, match=r"MappingResult.*same compile as the notes: it puts array group 0 on core 15"
    ):
        pimviz.layers(folder)
    (folder / NOTES).unlink()
    with pytest.raises(PimvizError, match=r"MappingResult.*same compile as the program"):
        pimviz.crossbars(folder)


def _rename(model):
    model.graph.node[0].output[0] = model.graph.node[1].input[0] = "other"


def _enlarge(model):
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_value = 13


def _narrow(model):
    next(tensor for tensor in model.graph.initializer if sorted(tensor.dims) == [7, 40]).dims[:] = [8, 40]


@pytest.mark.parametrize(
    ("change", "how"), [(_rename, "no tensor 'conv1'"), (_enlarge, "has the shape"), (_narrow, "weights of 40 × 8")]
)
def test_another_networks_onnx_file(folder, change, how):
    with edited(folder / "model.onnx") as model:
        change(model)
    with pytest.raises(PimvizError, match=f"model.onnx: is not the network that was compiled: .*{how}"):
        pimviz.layers(folder)
    assert len(pimviz.layers(pimviz.load(folder), model=pimviz.example("network") / "model.onnx")) == 7
    (folder / "models").mkdir()
    (folder / "model.onnx").rename(folder / "models/sample.onnx")  # As the compiler's own sample lies there.
    workspace = pimviz.load(folder)
    assert (workspace.model.layers, workspace.model.path) == (LAYERS, None)
    assert "is not the network" in remarks(workspace)[-1]


def test_the_notes_give_mvmul_its_lengths(folder):
    def products():
        accesses = pimviz.program_accesses(folder)
        return accesses[accesses["op"] == "mvmul"]

    cores = json.loads(gzip.decompress((folder / NOTES).read_bytes()))["instruction"]["core_list"]
    noted = [note for notes in cores for note in notes or () if note["operation"] == "MVMUL"]
    lengths = [note[key] for note in noted for key in ("output_element_num", "input_element_num")]
    assert (products()["bytes"].tolist(), products()["exact"].all()) == (lengths, True)
    (folder / NOTES).unlink()
    assert not products()["exact"].any()


def test_crossbar_overflow_counts_every_group(folder):
    small = pimviz.load(folder).chip.replace({CROSSBARS + "xbar_array_count": 7})
    used = pimviz.crossbars(folder).groupby("core").size()
    for missing in (None, MAPPING):
        missing and (folder / missing).unlink()
        findings = pimviz.check(folder, small)
        assert findings.loc[findings["rule"] == "crossbar-overflow", "core"].tolist() == used.index[used > 7].tolist()
        assert (findings["rule"] == "other-crossbars").sum() == 1
    (folder / NOTES).unlink()
    assert "crossbars-uncounted" in set(pimviz.check(folder, small)["rule"])


@pytest.mark.parametrize(("key", "value"), [("xbar_size", [64, 128]), ("xbar_array_count", 16), ("cell_precision", 4)])
def test_other_crossbars_get_a_warning(key, value):
    workspace = pimviz.load(pimviz.example("network"))
    with pytest.warns(PimvizWarning, match=f"`{key}`.* without a recompile"):
        pimviz.simulate(workspace.program, workspace.chip.replace({CROSSBARS + key: value}), events=False)
    assert "other-crossbars" not in set(
        pimviz.check(workspace, workspace.chip.replace({CROSSBARS + "adc_count": 2}))["rule"]
    )


@pytest.mark.parametrize(
    ("changed", "kept"),
    [
        ("input.npy", "program chip trace model"),
        ("model.onnx", "program chip trace"),
        ("config.json", "program model"),
        ("network.json", "program model"),
        (NOTES, "chip"),
        (PROGRAM, "chip"),
    ],
)
def test_reopening_keeps_what_is_unchanged(folder, changed, kept):
    old, parts = pimviz.load(folder), ("program", "chip", "trace", "model")
    before = {part: getattr(old, part) for part in parts}
    path = folder / changed
    path.write_bytes(path.read_bytes() if path.exists() else b"{}")
    assert changed_on_disk(old) == (changed != "input.npy")
    new = reopened(old)
    assert [part for part in parts if getattr(new, part) is before[part]] == kept.split()
    assert (new.trace.latency_ns < old.trace.latency_ns) == (changed == "network.json")
    assert list(new.trace.events["layer"].cat.categories) == LAYERS
    assert not changed_on_disk(new)


def test_reopening_reads_only_new_and_changed_dumps(tmp_path):
    folder = shutil.copytree(pimviz.example("strided_fault"), tmp_path / "ws") / "dialects"
    old = pimviz.load(folder)
    first = old.dumps["spatial0"]
    shutil.copy(folder / "pim1_buff.mlir", folder / "pim2.mlir")
    assert changed_on_disk(old)
    new = reopened(old)
    assert (list(new.dumps), new.dumps["spatial0"] is first) == (["spatial0", "pim1_buff", "pim2"], True)
    (folder / "spatial0.mlir").unlink()
    assert changed_on_disk(new)
    assert list(reopened(new).dumps) == ["pim1_buff", "pim2"]


def test_reopening_reads_a_named_chip_again(folder, tmp_path):
    path = shutil.copy(folder / "config.json", tmp_path / "mine.json")
    old = pimviz.load(folder, path)
    assert reopened(old).chip == old.chip
    with edited(path) as chip:
        chip["chip_config"]["core_config"]["rob_size"] = 3
    assert changed_on_disk(old)
    assert (reopened(old).chip["core_config.rob_size"], reopened(old).chip["sim_config.sim_mode"]) == (3, 1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("graph.json", "{'tasks': [], 'edges': []}", "not valid JSON"),
        ("graph.json", '// mine\n{"tasks": []}', "not valid JSON"),
        ("graph.txt", "{tasks: []}", "not valid JSON"),
        ("report.html", "func.func @f() { return }", "is a web page"),
        ("report", "<!DOCTYPE html>\n%0 = a.b", "is a web page"),
        ("net.onnx", "x", "model="),
    ],
)
def test_a_file_is_called_what_it_is(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(PimvizError, match=cause):
        pimviz.load(tmp_path / name)


def test_a_key_that_a_chip_file_has_twice_is_named(tmp_path):
    (tmp_path / "c.json").write_text('{"chip_config": {"core_cnt": 2, "core_cnt": 3}}')
    with pytest.warns(PimvizWarning, match="'core_cnt' is given twice"):
        assert pimviz.read_chip(tmp_path / "c.json")["core_cnt"] == 3
