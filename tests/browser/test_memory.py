import pimviz

PLAIN = """
func.func @main(%in: memref<64xf32>) {
  %near = memref.alloc() : memref<16xf32, 1>
  %nearer = memref.alloc() : memref<4xf32, 2>
  %part = memref.subview %in[8] [16] [1] : memref<64xf32> to memref<16xf32, strided<[1], offset: 8>>
  memref.copy %part, %near : memref<16xf32, strided<[1], offset: 8>> to memref<16xf32, 1>
  affine.for %i = 0 to 4 {
    %x = affine.load %near[%i * 4] : memref<16xf32, 1>
    affine.store %x, %nearer[%i] : memref<4xf32, 2>
  }
  return
}
"""


def test_a_click_on_a_buffer_selects_it_everywhere(report):
    screen = report(pimviz.example("strided_fault")).tab("Memory")
    assert screen.headline.inner_text() == "Core 0 peaks at 4.28 KiB, at step 2"  # 2048 + 288 + 2048 B
    assert "%bias holds 288 B across the peak" in screen.detail.inner_text()
    addresses = screen.root.get_by_role("img", name="Addresses by step")
    name = addresses.locator("text", has_text="%positive").bounding_box()
    screen.page.mouse.click(name["x"] + 5, name["y"] + 30)
    assert "%positive" in screen.settle().chips
    assert "steps 2–3" in screen.inspector.inner_text()
    before = addresses.locator("[data-mark=selected]").bounding_box()["width"]
    screen.page.mouse.wheel(0, -200)
    assert screen.settle().root.locator("[data-mark=selected]").bounding_box()["width"] > 1.5 * before
    assert screen.tab("Strided view").headline.inner_text().startswith("%positive is one run of 2 KiB")


def test_a_peak_is_held_against_the_chips_capacity(report):
    chip = pimviz.load(pimviz.example("pipeline")).chip.replace({"core_config.local_memory_config.memory_size": 4096})
    screen = report(pimviz.example("strided_fault"), chip=chip).tab("Memory")
    assert screen.headline.inner_text() == "Core 0 peaks at 4.28 KiB, 288 B over its 4 KiB, at step 2"
    screen.click(screen.root.locator(".pv-rank", has_text="core 1"))
    assert screen.headline.inner_text().startswith("Core 1 peaks at 544 B of 4 KiB")


def test_ordinary_mlir_has_a_row_for_each_memory_space(report, tmp_path):
    (tmp_path / "plain.mlir").write_text(PLAIN)
    screen = report(tmp_path / "plain.mlir").tab("Memory")
    assert [text.split("\n")[-1] for text in screen.root.locator(".pv-rank").all_inner_texts()] == [
        "256 B",
        "64 B",
        "16 B",
    ]
    screen.tab("Strided view").jump("8")
    screen.root.get_by_label("Loop counter %i").fill("3")
    assert "48 B into %near" in screen.settle().headline.inner_text()
