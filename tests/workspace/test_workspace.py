import shutil

import pytest

import pimviz
from pimviz import PimvizError
from pimviz.workspace.workspace import changed_on_disk, contents_of

ONNX = 'func.func @f(%x: tensor<4xf32>) { %0 = "onnx.Relu"(%x) : (tensor<4xf32>) -> tensor<4xf32>\n return }'


@pytest.fixture
def folder(tmp_path):
    """A workspace as Raptor leaves it, with a chip file beside."""
    shutil.copytree(pimviz.example("strided_fault"), tmp_path / "ws")
    (tmp_path / "ws/dialects/zzz.mlir").write_text(ONNX)
    pimviz.load(pimviz.example("pipeline")).program.save(tmp_path / "ws/pim")
    for file in pimviz.example("pipeline").glob("[cn]*.json"):
        shutil.copy(file, tmp_path / "ws")
    return tmp_path / "ws"


def test_stages_are_in_pipeline_order_whatever_their_names(folder):
    assert list(pimviz.load(folder).dumps) == ["zzz", "spatial0", "pim1_buff"]


@pytest.mark.parametrize("part", ["", "dialects", "pim"])
def test_a_workspace_can_be_named_by_its_parts(folder, part):
    workspace = pimviz.load(folder / part)
    assert workspace.name == "ws"
    assert len(workspace.dumps) == 3
    assert workspace.trace.latency_ns == pimviz.load(pimviz.example("pipeline")).trace.latency_ns


def test_a_given_chip_wins_over_the_folders(folder):
    own = pimviz.load(folder)
    slow = pimviz.load(folder, own.chip.replace({"core_config.vector_latency_cycle": 500}))
    assert slow.trace.latency_ns > own.trace.latency_ns


def test_of_two_chips_none_is_picked(folder):
    shutil.copy(folder / "chip.json", folder / "other.json")
    workspace = pimviz.load(folder)
    assert workspace.chip is None
    assert [path.name for path in contents_of(workspace).passed_over] == ["chip.json", "other.json"]


def test_absent_parts_are_none():
    workspace = pimviz.load(pimviz.example("strided_fault") / "dialects/pim1_buff.mlir")
    assert list(workspace.dumps) == ["pim1_buff"]
    assert (workspace.program, workspace.chip, workspace.trace) == (None, None, None)


def test_a_faulty_program_leaves_the_dumps_readable(folder):
    (folder / "pim/config.json").write_text("{")
    workspace = pimviz.load(folder)
    assert len(workspace.dumps) == 3
    with pytest.raises(PimvizError, match=r"config\.json"):
        _ = workspace.trace


@pytest.mark.parametrize("suffix", [".parquet", ".csv", ".json"])
def test_a_saved_trace_loads(tmp_path, suffix):
    trace = pimviz.load(pimviz.example("pipeline")).trace
    trace.save(tmp_path / f"run{suffix}")
    assert pimviz.load(tmp_path / f"run{suffix}").trace.events["end_ns"].max() == trace.events["end_ns"].max()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("absent", None, "cannot be read"),
        ("empty.mlir", b"", "empty"),
        ("other.json", b'{"a": 1}', "is JSON, but not a program"),
        ("picture.png", b"\x89PNG\r\n\x1a\n\x00\x00\xff", ""),
        ("cut.json", b'{"config": {"core_cnt": 1}, "core0": [{"op": "sl', ""),
    ],
)
def test_bad_files_are_refused_by_name(tmp_path, cli, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(PimvizError, match=f"{name}.*{cause}"):
        pimviz.load(tmp_path / name)
    for command in (["report", tmp_path / name, "-o", tmp_path / "r.html"], ["lab", tmp_path / name]):
        status, _, printed = cli(*command)
        assert status == 2
        assert name in printed
    assert not (tmp_path / "r.html").exists()


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(PimvizError, match="holds no dump"):
        pimviz.load(tmp_path)


def test_a_change_on_disk_is_noticed(folder):
    workspace = pimviz.load(folder)
    assert not changed_on_disk(workspace)
    (folder / "dialects/zzz.mlir").write_text(ONNX + "\n")
    assert changed_on_disk(workspace)


def test_reprs_name_the_parts_without_reading_them(folder):
    workspace = pimviz.load(folder)
    assert "pim1_buff" in repr(workspace)
    assert "chip.json" in workspace._repr_html_()
    assert "program" not in vars(workspace)


def test_an_unknown_example_lists_the_known():
    with pytest.raises(PimvizError, match="strided_fault"):
        pimviz.example("nope")


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        *((call, "trace") for call in ("stalls", "critical_path", "traffic", "energy")),
        *((call, "program") for call in ("simulate", "program_accesses", "sensitivity")),
        *((call, "path") for call in ("peak_memory", "task_graph")),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, hint):
    with pytest.raises(pimviz.PimvizError, match=rf"^expected a .*, not a Workspace; give its \.{hint}$"):
        getattr(pimviz, call)(pimviz.load(pimviz.example("pipeline")))
    with pytest.raises(pimviz.PimvizError, match=r"not None$"):
        getattr(pimviz, call)(None)


def test_a_stage_is_named_without_its_namespace(tmp_path):
    passes = ["mlir::hal::(anonymous namespace)::Convert (convert)", "CSE (cse)"]
    (log := tmp_path / "log.txt").write_text(
        "".join(f"// -----// IR Dump After {p} //----- //\n{ONNX}\n" for p in passes)
    )
    assert list(pimviz.load(log).dumps) == ["0 Convert", "1 CSE"]
