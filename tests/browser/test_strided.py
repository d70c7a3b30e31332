import numpy as np

import pimviz
from pimviz.analysis.strided.cells import Fate
from tests.browser.harness import run_python

FAULT = pimviz.example("strided_fault")


def cells(screen, fate):
    return {
        *map(tuple, np.argwhere(np.array(screen.picture("In the buffer").figure()["data"][0]["z"]) == fate).tolist())
    }


def follow_the_fault(screen):
    assert screen.headline.inner_text() == "60 of 72 elements come from the wrong address"
    assert "non-contiguous-operand" in screen.inspector.inner_text()
    screen.root.get_by_label("Loop counter %i").fill("1")
    screen.settle()
    meant = {(row, column) for row in range(4, 10) for column in range(8, 20)}
    read = {divmod(address, 32) for address in range(136, 136 + 72)}
    assert [cells(screen, fate) for fate in (Fate.RIGHT, Fate.MISSED, Fate.STRAY)] == [
        meant & read,
        meant - read,
        read - meant,
    ]

    assert screen.picture("In the buffer").hover(12, 6) == "[0, 6, 12]\nbyte 816"
    screen.picture("In the buffer").click(12, 6).picture("In the view").element.focus()
    screen.page.keyboard.press("ArrowRight")
    text = screen.settle().inspector.inner_text()
    assert "136 + 2·32 + 5 = 205" in text
    assert "136 + 2·12 + 5 = 165" in text
    assert screen.download("CSV").decode().splitlines()[1 + 29] == "29,205,165,wrong address"
    assert "Element [0, 0, 1]" in screen.picture("In address order").click(550, 0, "x3y3").inspector.inner_text()
    assert (
        screen.choose("Operand", "pim.vvadd reads %bias").headline.inner_text()
        == "%bias is one run of 288 B: a whole buffer"
    )


def test_the_fault_is_one_click_away_and_moves_with_its_loop(report):
    follow_the_fault(report(FAULT).press("Show it"))


def test_a_large_view_is_binned_and_zooms_to_single_elements(report):
    screen = report("memref<2x84x8400xf32> [0, 2, 0] [2, 2, 8400]")
    assert "binned" in screen.footer.inner_text()
    view = screen.picture("In the view")
    assert view.hover(4000, 2, "x2y2").startswith("[1, 0, ")
    for _ in range(4):
        view.wheel(np.mean(view.figure()["layout"]["xaxis2"]["range"]), 2, -600, "x2y2")
    numbers = {trace["uid"]: int(trace["text"][0]) for trace in view.figure()["data"] if trace.get("mode") == "text"}
    assert numbers["view-upper"] - numbers["view-lower"] == 84 * 8400 - 2 * 8400
    screen.choose("In the buffer: dimensions", "rows dim 1; columns dim 2")
    assert "dim 0 = 1" in screen.body.inner_text()


def test_strided_view_and_memory_in_jupyterlab(lab):
    screen = lab("import pimviz\nexplorer = pimviz.explore(pimviz.example('strided_fault'), height=900)\nexplorer")
    follow_the_fault(screen.tab("Strided view"))
    assert "%bias" in screen.tab("Memory").inspector.locator("tr[aria-current]").inner_text()
    screen.picture("Addresses by step").wheel(3, 100, -200)
    assert (
        run_python(screen.page, "print(len(explorer.selection['steps']), 'steps=steps' in explorer.code)") == "2 True"
    )

    screen.tab("Strided view").press("Type a view…")
    assert screen.chips == []
    box = screen.root.get_by_label("A view that you type")
    box.fill("memref<16x32xf32> [14, 0] [4, 32] [1, 1]")
    box.press("Enter")
    assert screen.settle().headline.inner_text() == "64 of 128 elements lie outside the buffer"
    assert screen.jump("%window").headline.inner_text().startswith("60 of 72")
