import io

import pandas as pd

import pimviz
from pimviz.core.ir import all_values
from pimviz.core.isa import code_of
from pimviz.core.isa.addresses import addresses

HOSTILE = "</script><img src=x onerror=alert(1)>"


def marked(screen, kind):
    return screen.body.locator(f".pv-row:has(.pv-t-{kind})").evaluate_all("rows => rows.map(row => +row.dataset.line)")


def test_a_click_marks_definition_uses_and_aliases(report):
    dump = pimviz.read_ir(pimviz.example("strided_fault"))
    window = next(value for value in all_values(dump) if value.name == "%window")
    whole = window.op.operands[0]
    screen = report(dump.path, selection={"tab": "source", "line": window.line - 3})
    assert "✕" in screen.body.locator(f"[data-line='{window.uses[0].line}'] .pv-margin").inner_text()
    screen.click(screen.body.locator(f"[data-line='{window.line}'] .pv-t-value", has_text=whole.name))
    assert marked(screen, "definition") == [whole.line]
    assert marked(screen, "use") == [op.line for op in whole.uses]
    assert window.line in marked(screen, "alias")
    assert window.name in screen.tab("Strided view").strip.locator("[aria-current]").inner_text()


def test_a_long_dump_scrolls_to_its_end_and_text_stays_text(report, tmp_path):
    path = tmp_path / "long.mlir"
    path.write_text("module {\n" + "// nothing\n" * 45_000 + f'  %last = x.y {{a = "{HOSTILE}"}} : i1\n}}\n')
    screen = report(path, selection={"tab": "source"}).jump("%last")
    assert HOSTILE in screen.body.locator("[data-line='45002']").inner_text()
    assert screen.body.locator(".pv-row").count() < 60


def test_a_pass_is_marked_in_source_and_aligned_in_compare(report):
    screen = report(pimviz.example("pass_log"), selection={"tab": "source", "stage": "3 CSE"})
    assert screen.headline.inner_text() == "CSE: 1 op removed, 1 changed"
    assert "memref.copy" in screen.body.locator(".pv-row.pv-changed").inner_text()
    screen.tab("Compare").press("Next change ›")
    assert "memref.subview" in screen.body.locator("[aria-selected=true] .pv-removed").inner_text()
    assert "operand 1" in screen.press("Next change ›").inspector.inner_text()


def test_instructions_have_their_fields_and_addresses(report):
    workspace = pimviz.load(pimviz.example("pipeline"))
    program = workspace.program
    write = addresses(program, workspace.chip).frame().query("core == 4 and role == 'write'").iloc[-1]
    screen = report(workspace, selection={"tab": "source", "core": 4, "pc": int(write.pc)})
    shown = " ".join(screen.body.locator("[aria-selected=true] .pv-text").inner_text().split())
    assert shown.startswith(
        f"{code_of(program).text(code_of(program).rows(4).start + write.pc)} 0x{write.address:04X}+"
    )


def test_a_layer_filters_the_instructions_and_their_csv(report):
    workspace = pimviz.load(pimviz.example("network"))
    screen = report(workspace, selection={"tab": "source"}).jump("layer conv2").jump("core 2")
    own = workspace.program.instructions.query("core == 2 and layer == 'conv2'").reset_index(drop=True)
    assert screen.headline.inner_text().startswith(f"Core 2 has {len(own):,} instructions of conv2")
    assert screen.body.locator(".pv-row").first.get_attribute("data-pc") == str(own["pc"][0])
    saved = pd.read_csv(io.BytesIO(screen.download("CSV")))
    pd.testing.assert_frame_equal(saved.astype(str), own.astype(str))
    assert "core = 2" in screen.press("Copy as Python").root.locator(".pv-popup pre").inner_text()
