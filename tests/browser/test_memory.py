import io

import pandas as pd

import pimviz
from tests.explorer.test_memory_program import overflowing_rounds

FAULT = pimviz.example("strided_fault")
RANKS = "Memories by highest address"


def traces(picture):
    return {trace.get("uid"): trace for trace in picture.figure()["data"]}


def test_a_click_on_a_buffer_selects_it_and_show_in_goes_to_the_op_of_the_step(report):
    screen = report(FAULT, selection={"tab": "memory"})
    addresses = screen.picture("Addresses by step")
    positive = pimviz.buffers(FAULT).query("name == '%positive'").iloc[0]
    assert addresses.hover(3, positive.address + 100).startswith("%positive 2 KiB at 0x")
    assert "%positive" in addresses.click(3, positive.address + 100).chips
    assert "steps 2–3" in screen.inspector.inner_text()
    whole = addresses.figure()["layout"]["xaxis"]["range"]
    addresses.wheel(3, 100, -200)
    for picture in (addresses, screen.picture("Live bytes by step")):
        low, high = picture.figure()["layout"]["xaxis"]["range"]
        assert high - low < 0.6 * (whole[1] - whole[0])
    assert "%positive" in pd.read_csv(io.BytesIO(screen.download("CSV")))["name"].tolist()

    screen.press("Fit").picture("Live bytes by step").click(5, 100)
    line = pimviz.static.steps(FAULT).query("core == 0 and step == 5")["line"].iloc[0]
    assert {f"line {line}", "step 5"} <= set(screen.press("Strided view").chips)

    screen.tab("Memory").picture("Memories by peak").click(0.5, 1)
    assert screen.headline.inner_text().startswith(f"{screen.chips[0].capitalize()} peaks at")
    assert len(screen.chips) == 1


def test_a_click_leads_from_a_result_to_what_reads_it(report):
    screen = report(pimviz.example("pipeline"), selection={"tab": "memory"})
    assert "all 693 accesses shown" in screen.footer.inner_text()
    screen.picture(RANKS).click(0.5, 1)
    table, addresses = pd.read_csv(io.BytesIO(screen.download("CSV"))), screen.picture("Addresses by time")
    load = table.query("op == 'ld'").iloc[0]  # The one load, of the bias.
    assert addresses.click(load.from_ns / 1e9, 64).chips == ["core 9", "pc 3"]
    assert "0x0000–0x007F" in screen.inspector.inner_text()
    screen.press("vvadd at pc 12").press("Zoom to it")
    assert len(traces(addresses)["selected"]["x"]) == 3 * 6
    assert "ld at pc 3" in screen.inspector.inner_text()
    assert " accesses in this window" in screen.footer.inner_text()

    screen.press("Fit").picture(RANKS).click(0.5, 11.3)
    assert screen.headline.inner_text() == "The program uses global addresses up to 20.1 KiB of 32 KiB"
    addresses.element.focus()
    screen.page.keyboard.press("n")
    assert screen.settle().chips[1].startswith("pc ")
    assert "all 27 accesses shown" in screen.footer.inner_text()
    assert screen.jump("core 4").headline.inner_text().startswith("Core 4 uses")


def test_many_accesses_are_binned_and_a_zoom_ends_at_boxes(report):
    screen = report(overflowing_rounds(), selection={"tab": "memory"})
    assert "58 B beyond the 4 KiB" in screen.headline.inner_text()
    assert "binned to pixels" in screen.footer.inner_text()
    addresses = screen.picture("Addresses by time")
    assert "0x0FFA–0x1039" in addresses.hover(2e-5, 4120)
    for _ in range(2):
        addresses.wheel(2e-5, 4120, -600)
    assert "binned" not in screen.footer.inner_text()
    written = traces(addresses)["kind6"]  # by the vector unit
    assert ", round " in addresses.click(written["base"][1], 4120).inspector.inner_text()


def test_what_a_hang_never_reaches_is_counted(report):
    screen = report(pimviz.example("hang"), selection={"tab": "memory", "core": 4})
    assert "8 more never happened" in screen.footer.inner_text()
