import struct
from xml.etree import ElementTree

import pytest

import pimviz


def test_selection_history_jump_box_and_keyboard(report):
    screen = report(pimviz.example("strided_fault"), selection={"tab": "memory", "core": 2})
    assert screen.headline.inner_text().startswith("Core 2 peaks")
    assert screen.jump("core 1").headline.inner_text().startswith("Core 1 peaks")
    assert screen.press("Back").chips == ["core 2"]
    assert screen.press("Forward").chips == ["core 1"]
    assert screen.jump("%window").chips == ["core 0", "line 33", "%window"]
    assert "memref.subview" in screen.strip.inner_text()
    assert screen.jump("core 99").root.get_by_role("status").inner_text() == "There is no core 99"

    for key in ("Escape", str(screen.tabs.index("Strided view") + 1)):
        screen.page.keyboard.press(key)
    assert "wrong address" in screen.settle().headline.inner_text()
    screen.page.keyboard.press("Escape")
    assert screen.settle().chips == []
    screen.page.keyboard.press("[")
    assert "%window" in screen.settle().chips


def test_with_no_line_selected_the_strip_shows_what_the_screen_is_about(report):
    screen = report(pimviz.example("strided_fault"))
    assert screen.strip.inner_text() == ""
    for tab, op in (("Strided view", "pim.vvadd"), ("Memory", "pim.vrelu"), ("Values", "pim.vvadd")):
        assert op in screen.tab(tab).strip.locator("[aria-current]").inner_text()


def test_the_jump_box_takes_a_generators_line_and_a_task(report):
    assert "task 12" in report(pimviz.example("task_graph")).jump("task 12").chips
    assert report(pimviz.example("generator")).jump("15").chips == ["line 15"]


def test_a_tab_leads_to_a_stage_that_has_its_data(report):
    screen = report(pimviz.example("strided_fault")).tab("Memory").choose("Stage", "spatial0")
    assert screen.root.get_by_role("tab", selected=True).inner_text() == "Overview"
    assert screen.tab("Memory").root.get_by_label("Stage", exact=True).input_value() == "pim1_buff"


def test_the_next_tab_leads_back_from_a_stage_that_a_tab_led_to(report):
    screen = report(pimviz.example("strided_fault")).tab("Schedule")
    stage = screen.root.get_by_label("Stage", exact=True)
    assert stage.input_value() == "spatial0"
    screen.tab("Compare")
    assert stage.input_value() == "pim1_buff"


def test_the_footer_saves_the_whole_picture(report):
    screen = report(pimviz.example("pipeline"), width=460, selection={"tab": "timeline"})
    picture = ElementTree.fromstring(screen.download("SVG"))
    words = " ".join(picture.itertext())
    assert all(f"core {core}" in words for core in range(10)) and screen.headline.inner_text()[:30] in words
    assert struct.unpack(">I", screen.download("PNG")[16:20])[0] == 2 * int(picture.get("width"))


def test_the_chips_name_only_what_the_screen_shows(report):
    screen = report(pimviz.example("strided_fault"), selection={"tab": "memory", "core": 2})
    assert screen.jump("step 9999").root.get_by_role("status").inner_text() == "There is no step 9999 on this core"
    assert screen.tab("Overview").chips == []
    assert "core 2" in screen.root.locator(".pv-spare").get_attribute("title")
    assert screen.tab("Memory").chips == ["core 2"]


@pytest.mark.parametrize("name", pimviz.examples())
def test_every_tab_of_every_example_fits_a_narrow_cell(report, name):
    screen = report(pimviz.example(name), width=460, dark=True)
    for tab in screen.tabs:
        screen.tab(tab)
        assert screen.root.get_by_role("alert").all_inner_texts() == [], tab
        assert screen.headline.inner_text() and screen.footer.locator(".pv-note").inner_text(), tab
        for part in (".pv-bar", ".pv-panel", ".pv-main", ".pv-inspector", ".pv-foot"):
            assert screen.root.locator(part).evaluate("(e) => e.scrollWidth - e.clientWidth") <= 1, (tab, part)
