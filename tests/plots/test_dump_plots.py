import numpy as np
import plotly.graph_objects as go
import pytest

import pimviz
from pimviz import PimvizError, plots
from pimviz.analysis.strided.cells import Fate
from pimviz.core.memory.typed import typed_view

FAULT = pimviz.example("strided_fault")


def test_typed_views_agree_with_numpy():
    rng = np.random.default_rng(0)
    for _ in range(100):
        shape = rng.integers(1, 9, rng.integers(1, 5))
        offsets, steps = rng.integers(0, shape), rng.integers(1, 4, len(shape))
        expected = np.arange(shape.prod()).reshape(shape)[tuple(map(slice, offsets, shape, steps))]
        lists = f"{offsets.tolist()} {list(expected.shape)} {steps.tolist()}"
        _, offset, layout, *_ = typed_view(f"{'x'.join(map(str, shape))} {lists}")
        assert (offset + layout.offsets()).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("text", "cause"), [("memref<?x4xf32>", "has a `.`"), ("4x4 [1] [2]", "each of the 2"), ("memref<*xf32>", "rank")]
)
def test_bad_typed_views(text, cause):
    with pytest.raises(PimvizError, match=cause):
        typed_view(text)


@pytest.mark.parametrize("source", [FAULT, "1x16x32xf32 [0, 0, 8] [1, 6, 12]"])
def test_strided_view_marks_meant_missed_and_stray_cells(source):
    figure = plots.strided_view(source)
    assert type(figure) is go.Figure
    assert "60 of 72 elements come from the wrong address" in figure.layout.title.text
    meant, read = np.zeros((2, 16, 32), bool)
    meant[:6, 8:20] = read.ravel()[8:80] = True
    assert np.array_equal(
        figure.data[0].z, np.select([meant & read, meant, read], [Fate.RIGHT, Fate.MISSED, Fate.STRAY], Fate.EMPTY)
    )


def test_a_large_view_is_binned_without_losing_a_single_element():
    cells = plots.strided_view("4000x4000xf32 [1234, 2345] [1, 1]").data[0].z
    assert cells.shape == (138, 250)
    assert np.argwhere(cells != Fate.EMPTY).tolist() == [[1234 // 29, 2345 // 16]]


def test_a_line_without_a_view_is_refused():
    with pytest.raises(PimvizError, match=r"pim1_buff\.mlir:1: there is no memref"):
        plots.strided_view(FAULT, line=1)


def test_memory_plots_show_the_frames():
    peak = pimviz.peak_memory(FAULT).set_index("core")["live_bytes"]
    assert plots.peaks(FAULT).data[1].x == pytest.approx(sorted(peak / peak.max(), reverse=True))
    assert max(plots.live_bytes(FAULT, 2).data[1].y) == peak[2]
    own, figure = pimviz.buffers(FAULT).query("core == 2"), plots.memory_map(FAULT, 2)
    boxes = [bars for bars in figure.data if (bars.uid or "").startswith("kind")]
    corners = [
        (round(y - high / 2), left + 0.5)
        for bars in boxes
        for y, high, left in zip(bars.y, bars.width, bars.base, strict=True)
    ]
    assert sorted(corners) == sorted(zip(own["address"], own["first_step"], strict=True))


def test_instruction_mix_counts_each_op():
    program = pimviz.load(pimviz.example("hang")).program
    figure = plots.instruction_mix(pimviz.example("hang"))
    counts = program.instructions["op"].value_counts()
    assert (
        dict(zip(map(str.strip, figure.layout.yaxis.ticktext), figure.data[0].x, strict=True))
        == counts[counts > 0].to_dict()
    )
