import pytest

import pimviz
from pimviz.analysis.layers.crossbars import shape_of
from pimviz.plots.crossbar_grid import grid_of


def test_a_layer_is_followed_to_one_crossbar_in_a_report(report):
    screen = report(pimviz.example("network"), selection={"tab": "layers"})
    assert "took no time" in screen.inspector.inner_text()
    screen.picture("the network").click(0.5, 3)
    assert screen.chips == ["layer conv3"]
    assert screen.detail.inner_text().startswith("conv3 takes ")
    assert screen.picture("layers ranked").figure()["layout"]["shapes"][0]["y0"] == 1.5
    assert "saves the most" in screen.press("time saved").headline.inner_text()

    chip = screen.tab("Crossbars").picture("the chip's crossbars")
    assert screen.headline.inner_text().startswith("conv3 has 5 copies on 10 crossbars")
    assert [trace["name"] for trace in chip.figure()["data"] if trace.get("opacity") == 1] == ["conv3"]
    x, y = (place + 0.5 for place in grid_of(shape_of(pimviz.crossbars(pimviz.example("network")))).corner(10, 2))
    assert "core 10, crossbar 2\nrows 0 to 39, columns 0 to 6" in chip.hover(x, y)
    chip.click(x, y)
    assert screen.chips == ["layer fc2", "core 10"]
    assert "3 of 8 crossbars in use" in screen.inspector.inner_text()
    for _ in range(2):
        chip.wheel(x, y, -600)
    bottom, top = chip.figure()["layout"]["yaxis"]["range"]
    assert bottom - top == pytest.approx(1.2, abs=0.05)
