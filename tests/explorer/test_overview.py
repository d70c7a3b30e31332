import pimviz
from pimviz.explorer.catalog import screens_of
from pimviz.explorer.session import session_of
from tests.explorer.views import text_of, view_of

TILE = """aie.device(npu1) {
  %tile = aie.tile(0, 2)
  %buffer = aie.buffer(%tile) {address = 1024 : i32} : memref<8xi32>
  %mem = aie.mem(%tile) {
    aie.dma_bd(%buffer : memref<8xi32>, 0, 8)
    aie.end
  }
}
"""


def test_another_tiled_chip_is_offered_no_run(tmp_path):
    (tmp_path / "tile.mlir").write_text(TILE)
    explorer = pimviz.explore(tmp_path / "tile.mlir")
    view = view_of(explorer)
    assert view.headline.endswith("on 1 core")
    assert "No timeline" not in text_of(view.body)
    tabs = screens_of(session := session_of(explorer), session.default_stage)
    assert {"memory", "strided"} <= set(tabs)
    assert not {"timeline", "traffic", "values", "sweep"} & set(tabs)


def test_the_headline_counts_what_could_not_be_checked(tmp_path):
    (tmp_path / "odd.mlir").write_text("func.func @f(%a: memref<4xf32>) {\n  my.op %a : memref<4xf32>\n  return\n}\n")
    assert view_of(pimviz.explore(tmp_path / "odd.mlir")).headline.endswith("; 1 could not be checked")
