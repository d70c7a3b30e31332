import numpy as np
import pytest

from pimviz import PimvizError, example, plots, program_accesses, simulate
from pimviz.plots import spans
from tests.core.isa.programs import op, program


def boxes(figure):
    return sum(len(bars.x) for bars in figure.data if bars.type == "bar" and bars.customdata)


def test_the_figure_has_a_box_for_each_access():
    figure = plots.program_memory(example("pipeline"))
    assert "Core 4 uses addresses up to 2.94 KiB of 4 KiB" in figure.layout.title.text
    assert boxes(figure) == len(program_accesses(example("pipeline"), example("pipeline")).query("core == 4"))
    assert figure.layout.shapes[0].y0 == 4096
    assert boxes(plots.program_memory(example("pipeline"), space="global")) == 27
    with pytest.raises(PimvizError, match="core 77"):
        plots.program_memory(example("pipeline"), 77)


def test_binning_drops_nothing(monkeypatch):
    trace = simulate(program([op("lldi", 0, len=100), op("lldi", 50, len=50), op("lldi", 199, len=1)]))
    monkeypatch.setattr(spans, "MOST_BOXES", 2)
    heat = plots.program_memory(trace, addresses=(0, spans.ROWS)).data[0]
    assert np.flatnonzero(heat.z.any(axis=1)).tolist() == [*range(100), 199]


def test_stairs_keep_the_greatest_value_of_each_pixel():
    values = np.random.default_rng(0).integers(0, 1000, 8000)
    drawn = spans.stairs(np.arange(8000) + 0.5, values, (0, 8000))
    padded = np.append(0, values)
    assert drawn["y"][:-1].tolist() == [padded[at : at + 11].max() for at in range(0, 8000, 10)]
