import numpy as np
from playwright.sync_api import expect

import pimviz
from tests.dumps import faulty_case
from tests.dumps.small import one_core

ODD = "%odd = memref.subview %a[0, 1] [1, 4] [1, 2] : <1x8xf32> to <1x4xf32, strided<[8, 2], offset: 1>>"
EIGHT = np.arange(8, dtype=np.float32).reshape(1, 8)


def test_the_first_wrong_op_its_elements_and_the_way_to_its_bytes(report):
    screen = report(pimviz.first_divergence(one_core(["1x8xf32"], "1x4xf32", f"{ODD}\npim.vrelu(%odd, %r)"), [EIGHT]))
    expect(screen.headline).to_have_text("Values first go wrong at line 7, where pim.vrelu gets 3 of 4 elements wrong")
    assert screen.download("CSV").decode().split()[1:3] == ["0,1,3,2", "0,2,5,3"]
    assert "[0, 1]" in screen.picture("values").hover(1, 0)
    screen.picture("values").click(0, 0, "x2y2")
    expect(screen.inspector).to_contain_text("%r[0, 0]as written1on the chip1")
    screen.click(screen.body.locator("[data-position='2']"))
    screen.page.keyboard.press("ArrowRight")
    expect(screen.inspector).to_contain_text("%r[0, 3]as written7on the chip4")

    screen.press("Output · 3 wrong")
    expect(screen.body.get_by_role("row").filter(has_text="pim.vrelu")).to_contain_text("reads the wrong address")
    screen.press("See the wrong bytes →")
    expect(screen.headline).to_contain_text("wrong address")
    assert "line 7" in screen.chips


def test_a_report_leads_from_any_wrong_element_of_a_network_to_the_planted_instruction(report):
    screen = report(pimviz.example("network_fault"), selection={"tab": "values"})
    screen.picture("layers").click(5, 0.5)
    expect(screen.headline).to_have_text("The program gets 7 of 7 elements of fc2 wrong")
    screen.picture("layers").click(0, 0.5)
    screen.click(screen.body.locator(".pv-lens .pv-wrong").last)
    expect(screen.body).to_contain_text("The instructions that made conv1[0, 2, 3, 11]")
    assert "1,565,ld" in screen.download("CSV").decode()
    screen.click(screen.body.get_by_role("button", name="565", exact=True))
    expect(screen.headline).to_contain_text("ld reads 4 B at global 0x00BE")
    screen.tab("Values")
    screen.click(screen.inspector.get_by_role("button", name="Memory").first)
    assert {"core 1", "pc 565"} <= set(screen.chips)


def test_a_run_that_stops_says_where(report, tmp_path):
    case = faulty_case(0, "deadlock")
    screen = report(case.save(tmp_path), selection={"tab": "values"})
    expect(screen.headline).to_have_text(f"The run stops at line {case.errors[0][1]}, so there are no outputs")
    expect(screen.body).to_contain_text("deadlock")


def test_a_reference_typed_in_jupyterlab_leads_back_from_any_element(lab, tmp_path):
    dump = pimviz.example("tiled_conv")
    (right,) = pimviz.execute(dump)
    right.flat[5] += 1
    np.save(tmp_path / "right.npy", right)
    screen = lab("import pimviz; pimviz.explore(pimviz.example('tiled_conv'), selection={'tab': 'values'})")
    expect(screen.headline).to_have_text("The chip computes what the dump says")

    screen.press("Use a reference…")
    for name, says in (("absent.npy", "cannot be computed"), ("right.npy", f"1 of {right.size:,} elements")):
        screen.root.get_by_label("Reference output").fill(str(tmp_path / name))
        screen.page.keyboard.press("Enter")
        expect(screen.headline).to_contain_text(says)
    expect(screen.body).to_contain_text("The dump as written gives this value too")
    screen.click(screen.body.locator("[data-position='4']"))
    expect(screen.body).to_contain_text("This element is as expected")
    expect(screen.body.locator(".pv-way-back")).to_contain_text("pim.vmm")
