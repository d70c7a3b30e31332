import io

import pandas as pd

import pimviz
from pimviz.core.isa import default_chip
from tests.core.isa.programs import WIDTHS, op, program

OPEN = {"selection": {"tab": "memory"}}


def test_a_click_leads_from_a_result_to_what_reads_it(report):
    screen = report(pimviz.example("pipeline"), **OPEN)
    assert screen.headline.inner_text() == "Core 4 uses addresses up to 2.94 KiB of 4 KiB"
    assert "all 693 accesses shown" in screen.footer.inner_text()
    screen.click(screen.root.locator(".pv-rank", has_text="core 9"))
    table = pd.read_csv(io.BytesIO(screen.download("CSV")))
    expected = pimviz.program_accesses(pimviz.example("pipeline")).query("core == 9 and space == 'local'")
    columns = ["pc", "role", "address", "bytes"]
    assert sorted(table[columns].to_numpy().tolist()) == sorted(expected[columns].to_numpy().tolist())

    first = screen.root.locator("[data-mark='write memory']").bounding_box()  # The one load, of the bias.
    screen.page.mouse.click(first["x"] + first["width"] / 2, first["y"] + first["height"] / 2)
    assert screen.settle().chips == ["core 9", "pc 3"]
    assert "0x0000–0x007F" in screen.inspector.inner_text()
    screen.press("vvadd at pc 12").press("Zoom to it")
    assert screen.root.locator("[data-mark=selected]").count() == 3
    assert "ld at pc 3" in screen.inspector.inner_text()
    assert " accesses in this window" in screen.footer.inner_text()

    screen.press("fit").click(screen.root.locator(".pv-rank", has_text="global"))
    assert screen.headline.inner_text() == "The program uses global addresses up to 20.1 KiB of 32 KiB"
    assert "all 27 accesses shown" in screen.footer.inner_text()


def test_many_accesses_are_binned_and_a_zoom_ends_at_boxes(report):
    code = [WIDTHS, op("lldi", 0, len=64), op("vrelu", 4090, 0, len=64), op("st", 0, 4090, size=64)]
    settings = {
        "sim_config.sim_mode": 0,
        "sim_config.sim_time": 0.1,
        "core_config.local_memory_config.memory_size": 4096,
    }
    chip = pimviz.Chip.from_dict(default_chip().replace(settings).to_dict() | {"assumed": False})
    screen = report(pimviz.simulate(program(code), chip), **OPEN)
    assert "58 B beyond the 4 KiB" in screen.headline.inner_text()
    assert screen.root.locator("[data-mark=outside]").count() == 1
    assert "binned to pixels" in screen.footer.inner_text()
    screen.body.locator(".pv-zoomable").last.focus()
    for key in "+" * 13 + "n":
        screen.page.keyboard.press(key)
    assert "binned" not in screen.settle().footer.inner_text()
    assert 1 < screen.body.locator("[data-mark='write vector']").get_attribute("d").count("M") < 10
    assert ", round " in screen.inspector.inner_text()


def test_what_a_hang_never_reaches_is_counted(report):
    screen = report(pimviz.example("hang"), selection={"tab": "memory", "core": 4})
    assert "8 more never happened" in screen.footer.inner_text()
