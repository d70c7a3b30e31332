import re

import pytest

import pimviz
from tests.shared import CORPUS, needs_corpus

FAULT = pimviz.example("strided_fault")


def cells(screen, picture, mark):
    """The (row, column) of each cell that a grid of the 16×32 buffer paints as `mark`, read from its path."""
    grid = screen.root.get_by_role("img", name=picture)
    paths = [grid.locator(f"[data-mark={name}]").get_attribute("d") for name in ("empty", mark)]
    empty, marked = ([[*map(float, box)] for box in re.findall(r"M(\S+) ([\d.]+)h([\d.]+)v([\d.]+)", d)] for d in paths)
    left, top = (min(box[side] for box in empty + marked) for side in (0, 1))
    width, height = max(box[2] for box in empty) / 32, empty[0][3]
    return {
        (round((y - top) / height), round((x - left) / width) + column)
        for x, y, length, _ in marked
        for column in range(round(length / width))
    }


def test_the_fault_is_one_click_away_and_moves_with_its_loop(report):
    screen = report(FAULT).press("Show it")
    assert screen.headline.inner_text() == "60 of 72 elements come from the wrong address"
    assert "non-contiguous-operand" in screen.inspector.inner_text()
    screen.root.get_by_label("Loop counter %i").fill("1")
    screen.settle()
    meant = {(row, column) for row in range(4, 10) for column in range(8, 20)}
    read = {divmod(address, 32) for address in range(136, 136 + 72)}
    assert cells(screen, "In the buffer", "right") == meant & read
    assert cells(screen, "In the buffer", "missed") == meant - read
    assert cells(screen, "In the buffer", "stray") == read - meant

    screen.root.locator(".pv-grid").nth(1).focus()
    for key in ["ArrowDown", *["ArrowRight"] * 5]:
        screen.page.keyboard.press(key)
    text = screen.settle().inspector.inner_text()
    assert "136 + 2·32 + 5 = 205" in text
    assert "136 + 2·12 + 5 = 165" in text
    assert screen.download("CSV").decode().splitlines()[1 + 29] == "29,205,165"


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        ("memref<4x6xf32> [2, 5] [1, 6] [1, -1]", "5 of 6 elements come from the wrong address"),
        ("memref<4x6xf32> [1, 0] [2, 6]", "The view is one run of 48 B, 24 B into the buffer"),
        ("memref<4x6xf32> [3, 0] [2, 6]", "6 of 12 elements lie outside the buffer"),
        ("memref<2x0xf32>", "The view is empty, at the start of the buffer"),
        ("memref<?xf32>", "That is not a view that can be drawn"),
    ],
)
def test_typed_views(report, text, headline):
    assert report(text).headline.inner_text() == headline


def test_a_large_view_is_binned_and_zooms_to_single_elements(report):
    screen = report("memref<2x84x8400xf32> [0, 2, 0] [2, 2, 8400]")
    assert screen.headline.inner_text() == "16,800 of 33,600 elements come from the wrong address"
    assert "binned" in screen.footer.inner_text()
    view = screen.root.locator(".pv-grid").nth(1)
    view.focus()
    for _ in range(11):
        screen.page.keyboard.press("+")
        screen.settle()
    numbers = view.locator("text").all_text_contents()
    assert {str(84 * 8400 + 16800), str(2 * 16800)} <= set(numbers)  # Element [1, 0, 0]: meant, and read.
    screen.choose("In the buffer: dimensions", "rows dim 1; columns dim 2")
    assert "dim 0 = 1" in screen.body.inner_text()


@needs_corpus
@pytest.mark.parametrize(
    ("name", "headline"),
    [
        ("fault_non_contiguous_operand", "15 of 16 elements come from the wrong address"),
        ("fault_overlapping_operands", "Line 9: overlapping operands"),
        ("fault_out_of_bounds", "4 of 8 elements lie outside %alloc_0"),
    ],
)
def test_planted_faults_are_one_click_away(report, name, headline):
    assert report(CORPUS / "workspaces" / name).press("Show it").headline.inner_text() == headline
