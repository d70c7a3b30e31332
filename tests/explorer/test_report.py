import gc
import hashlib
import json
import re
import shutil
import weakref
from pathlib import Path

import numpy as np
import pytest

import pimviz
from pimviz import PimvizError
from pimviz.explorer import assets
from tests.explorer.reports import outline_of, parcels_of, text_in


@pytest.fixture(scope="module")
def mailed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private") / "net"
    shutil.copytree(pimviz.example("strided_fault"), folder)
    return folder, pimviz.write_report(folder, folder.parent / "report.html")


def test_a_report_names_its_inputs_by_hash_and_not_by_path(mailed):
    folder, report = mailed
    texts = text_in(report)
    assert hashlib.sha256((folder / "dialects/pim1_buff.mlir").read_bytes()).hexdigest() in texts
    assert pimviz.__version__ in texts
    assert folder.parent.name not in texts + report.read_text(encoding="utf-8")


def test_a_report_names_the_reference_and_the_older_compile(tmp_path):
    old, new = pimviz.example("tiled_conv"), pimviz.example("strided_fault")
    np.save(tmp_path / "right.npy", pimviz.execute(new)[0])
    report = pimviz.write_report(pimviz.diff(old, new), tmp_path / "r.html", reference=tmp_path / "right.npy")
    texts = text_in(report)
    for path in (tmp_path / "right.npy", old / "dialects/pim1_buff.mlir"):
        assert hashlib.sha256(path.read_bytes()).hexdigest() in texts
    assert tmp_path.name not in texts


def test_a_report_holds_no_weights(mailed):
    folder, report = mailed
    weights = re.findall(r'dense<"0x(\w{64})', (folder / "dialects/pim1_buff.mlir").read_text())
    assert weights
    for text, arrays in parcels_of(report):
        for weight in weights:
            assert weight[:16] not in text
            assert bytes.fromhex(weight)[3::4] not in arrays  # Arrays travel a byte plane at a time.


def test_the_script_cannot_end_its_own_element():
    assert not re.search(r"</script|<!--|\.innerHTML|\beval\(", assets.script())


def test_no_class_is_styled_by_two_sheets():
    owners = {}
    for sheet in Path(assets.__file__).parent.rglob("*.css"):
        for name in set(re.findall(r"^\.(pv-[\w-]+) \{", sheet.read_text(encoding="utf-8"), re.MULTILINE)):
            owners.setdefault(name, []).append(sheet.name)
    assert {name: sheets for name, sheets in owners.items() if len(sheets) > 1} == {}


def results():
    dump = pimviz.read_ir(pimviz.example("strided_fault") / "dialects/pim1_buff.mlir")
    hang = pimviz.load(pimviz.example("hang"))
    graph = pimviz.task_graph(pimviz.example("task_graph"))
    return {
        "dump": (lambda: dump, "overview"),
        "findings": (lambda: pimviz.check(dump), "overview"),
        "views": (lambda: pimviz.views(dump), "strided"),
        "peaks": (lambda: pimviz.peak_memory(dump), "memory"),
        "divergence": (lambda: pimviz.first_divergence(dump), "values"),
        "found": (lambda: pimviz.find(dump, "pim.vvadd"), "patterns"),
        "lowered": (lambda: pimviz.lower(dump), "overview"),
        "workspace": (lambda: hang, "overview"),
        "program": (lambda: hang.program, "overview"),
        "chip": (lambda: hang.chip, "overview"),
        "trace": (lambda: hang.trace, "timeline"),
        "stalls": (lambda: pimviz.stalls(hang.trace), "timeline"),
        "traffic": (lambda: pimviz.traffic(hang.trace), "traffic"),
        "diff": (lambda: pimviz.diff(hang.trace, hang.trace), "compare"),
        "graph": (lambda: graph, "schedule"),
        "schedule": (lambda: pimviz.schedule(graph, 2, "heft"), "schedule"),
        "generator": (lambda: pimviz.read_generator(pimviz.example("generator")), "generators"),
        "sweep": (lambda: pimviz.sweep(hang.program, hang.chip, {"core_config.rob_size": [1, 2]}), "sweep"),
    }


def test_any_result_opens_on_its_own_screen():
    for name, (make, tab) in results().items():
        explorer = pimviz.explore(make())
        described = explorer._answer_outline()
        assert (name, described["problem"], explorer.selection.get("tab", "overview")) == (name, None, tab)
        assert tab in [each["name"] for each in described["tabs"]], name


def test_a_typed_path_and_chip_are_opened():
    explorer, chip = pimviz.explore(), pimviz.example("hang") / "chip.json"
    explorer._answer_open(f" '{pimviz.example('tiled_conv')}' ", str(chip))
    assert (explorer.workspace.name, explorer.workspace.chip.path) == ("tiled_conv", chip)
    assert explorer._answer_outline()["chip"] == str(chip)


def test_what_cannot_be_read_leaves_the_open_source_on_show(tmp_path):
    folder = shutil.copytree(pimviz.example("tiled_conv"), tmp_path / "net")
    explorer = pimviz.explore(folder)
    shown = explorer.workspace
    with pytest.raises(PimvizError, match=r"holds 1 workspace \(net\): name one"):
        explorer._answer_open(str(tmp_path))
    (folder / "dialects/pim1_buff.mlir").write_text("module {")
    with pytest.raises(PimvizError, match=r"pim1_buff\.mlir"):
        explorer.reload()
    assert explorer.workspace is shown and explorer._answer_outline()["problem"] is None


def test_what_cannot_be_shown_is_refused(tmp_path):
    with pytest.raises(PimvizError, match="a list cannot be shown"):
        pimviz.write_report([1], tmp_path / "r.html")


def test_an_explorer_is_exported_on_its_selection(tmp_path):
    explorer = pimviz.explore(pimviz.example("hang"))
    explorer.select(tab="Timeline", core=np.int64(1), window=(0, 50.5))
    report = pimviz.write_report(explorer, tmp_path / "r.html")
    assert outline_of(report)["selection"] == {"stage": "program", "tab": "timeline", "core": 1, "window": [0, 50.5]}


@pytest.mark.parametrize("parts", [{"tab": "nope"}, {"core": "three"}, {"line": 1.5}, {"cor": 1}, {"window": (5, 1)}])
def test_a_bad_selection_is_refused_and_the_old_one_kept(parts):
    explorer = pimviz.explore(selection={"core": 2})
    with pytest.raises(PimvizError, match=next(iter(parts))):
        explorer.select(**parts)
    assert explorer.selection == {"core": 2}


def test_closing_an_explorer_frees_what_it_computed():
    explorer = pimviz.explore(pimviz.example("hang"))
    explorer.select(tab="timeline")
    assert explorer.figure is not None
    trace = weakref.ref(explorer.workspace.trace)
    explorer.close()
    gc.collect()
    assert trace() is None


def test_the_report_command(cli, tmp_path):
    status, printed, _ = cli("report", "hang", "-o", tmp_path / "r.html", "--against", pimviz.example("pipeline"))
    assert (status, printed.startswith("wrote")) == (0, True)
    assert outline_of(tmp_path / "r.html")["selection"] == {"stage": "program", "tab": "compare"}


def test_a_report_takes_a_title_and_a_note(cli, tmp_path):
    assert cli("report", "hang", "-o", tmp_path / "r.html", "--title", "<b>Why", "--note", "See core 1").status == 0
    assert [outline_of(tmp_path / "r.html")[part] for part in ("title", "note")] == ["<b>Why", "See core 1"]
    assert "<title>&lt;b&gt;Why" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_report_names_an_input_that_has_changed_since_it_was_read(tmp_path):
    path = shutil.copy(pimviz.example("intrinsic"), tmp_path / "nests.mlir")
    explorer = pimviz.explore(path)
    path.write_text("// recompiled\n" + path.read_text())
    text = text_in(pimviz.write_report(explorer, tmp_path / "r.html"))
    assert '["nests.mlir"]' in text and "changed since it was read" in text
    assert hashlib.sha256(path.read_bytes()).hexdigest() not in text


def test_a_long_log_holds_the_memory_of_each_text_once(tmp_path):
    dumps = [(pimviz.example(name) / "dialects/pim1_buff.mlir").read_text() for name in ("strided_fault", "tiled_conv")]
    sections = [f"// -----// IR Dump After P{stage} //----- //\n{dumps[stage == 5]}\n" for stage in range(14)]
    (tmp_path / "log.mlir").write_text("".join(sections))
    text = text_in(pimviz.write_report(tmp_path / "log.mlir", tmp_path / "r.html"))
    # Strided view and Memory, of all but the first, the one that differs, and the last.
    assert text.count("This stage has the same text as 0 P0") == 2 * 11


def test_a_stage_that_repeats_another_keeps_its_own_lines_and_its_place(tmp_path):
    bodies = [f"func.func @f() {{\n  %a = memref.alloc() : memref<{size}xf32>\n  return\n}}\n" for size in (4, 8)]
    sections = [f"// -----// IR Dump After P{stage} //----- //\n{bodies[stage % 2]}" for stage in range(14)]
    (tmp_path / "log.mlir").write_text("".join(sections))
    report = pimviz.write_report(tmp_path / "log.mlir", tmp_path / "r.html")
    outline, parcels = outline_of(report), [(json.loads(text), body) for text, body in parcels_of(report)]

    def value(handle):
        parcel, position = outline["values"][handle]
        return parcels[parcel][0][position]["data"], parcels[parcel][1]

    assert [place["stage"] for place in outline["places"]] == [f"{stage} P{stage}" for stage in range(14)]
    for stage, place in enumerate(outline["places"]):
        context, _ = value(place["context"])
        structure, body = value(context["strip"]["dump"]["structure"])
        assert value(context["limits"]["line"])[0]["span"][0] == 5 * stage + 1
        assert structure["after"] == f"P{stage}"
        assert structure["values"]["type"]["names"] == [f"memref<{4 << stage % 2}xf32>"]
        assert [body[structure[rows]["line"]["start"]] for rows in ("ops", "values")] == [5 * stage + 2, 5 * stage + 3]


def test_an_onnx_file_from_elsewhere_gives_the_values(cli, tmp_path):
    folder = shutil.copytree(pimviz.example("network"), tmp_path / "net")
    model = (folder / "model.onnx").rename(tmp_path / "elsewhere.onnx")
    explorer = pimviz.explore(folder, model=model, selection={"tab": "values"})
    explorer.reload()
    assert explorer.frame["wrong"].sum() == 0 and "elsewhere.onnx" in explorer.code
    assert cli("report", folder, "--model", model, "-o", tmp_path / "r.html").status == 0
    assert "agree with onnxruntime" in text_in(tmp_path / "r.html")
