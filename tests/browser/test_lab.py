import shutil
import sys

from playwright.sync_api import expect

import pimviz
from tests.browser.harness import Lab, Screen, run_python

NOTEBOOK = """() => {
  const { content } = jupyterapp.shell.currentWidget;
  return [content.activeCellIndex, content.widgets.map(({ model }) => [model.type, model.executionCount])];
}"""


def test_the_lab_command_opens_on_the_network_and_keeps_other_notebooks(browser, tmp_path):
    (tmp_path / "pimviz.ipynb").write_text("somebody's own")
    server = Lab(tmp_path, [sys.executable, "-m", "pimviz", "lab"])
    try:
        screen = Screen(*server.visit(browser, "")).settle()
        for tab in ("Layers", "Timeline", "Memory"):
            expect(screen.tab(tab).body.locator(".js-plotly-plot").first).to_be_visible()
        assert screen.problems == []
        screen.page.close()
    finally:
        server.close()
    assert (tmp_path / "pimviz.ipynb").read_text() == "somebody's own"


def test_two_explorers_python_reload_and_export(lab, report, tmp_path):
    folder = shutil.copytree(pimviz.example("strided_fault"), tmp_path / "net")
    first = lab(
        f"import pimviz\nfirst, seen = pimviz.explore({str(folder)!r}, height=480), []\nfirst",
        "first.observe(lambda change: seen.append(change.new), 'selection')",
        "second = pimviz.explore(height=480)\nsecond",
    )
    second = Screen(first.page, [], 1).settle()
    second.root.get_by_label("Path").fill("absent.mlir")
    second.press("Open")
    expect(second.root.get_by_role("alert")).to_contain_text("absent.mlir: cannot be read")
    second.click(second.root.locator(".pv-card", has_text="tiled_conv"))
    expect(second.body).to_contain_text("proved in bounds")
    second.press("Open…").press("Cancel").press("Open…").page.keyboard.press("Escape")
    expect(second.body).to_contain_text("proved in bounds")

    run_python(first.page, "first.select(tab='memory', core=2)")
    expect(first.headline).to_contain_text("Core 2 peaks")
    first.press("core 2").tab("Strided view").jump("%window")
    first.page.wait_for_timeout(500)  # The page reports a selection once it has rested.
    assert run_python(first.page, "print(seen[-1] == first.selection, seen[-1]['value'])") == "True %window"
    assert second.chips == []

    dump = folder / "dialects/pim1_buff.mlir"
    dump.write_text("// one more line\n" + dump.read_text().replace("%map[0, %row, 8]", "%map[0, %row, 9]"))
    first.page.wait_for_timeout(2000)  # The explorer looks at the disk only so often.
    first.page.mouse.move(0, 0)
    first.headline.hover()
    first.press("Changed on disk: reload")
    expect(first.root).to_contain_text("[0, 0, 9]")
    assert {"%window", "line 34"} <= set(first.settle().chips)

    first.press("Export report").root.get_by_label("Title").fill("Why it is wrong")
    (tmp_path / "exported.html").write_bytes(first.download("Save report"))
    exported = report(tmp_path / "exported.html")
    assert (exported.chips, exported.headline.inner_text()) == (first.chips, first.headline.inner_text())
    assert exported.root.get_by_role("heading", level=1).inner_text() == "Why it is wrong"
    assert exported.root.get_by_role("button", name="Reload").count() == 0

    run_python(first.page, "second.close()")
    expect(first.page.locator(".pv")).to_have_count(1)


def test_no_key_reaches_the_notebook_and_a_restart_is_told(lab):
    screen = lab("import pimviz\npimviz.explore(pimviz.example('strided_fault'))", "1", "2")
    controls = {
        "Strided view": ["input[type=range]", "select", ".pv-foot button", ".pv-picture"],
        "Patterns": ["textarea"],
        "Source": [".pv-scroller", "input[type=text]"],
    }
    screen.tab("Source")
    before = screen.page.evaluate(NOTEBOOK)
    for tab, selectors in controls.items():
        for selector in selectors:
            for keys in (["d", "d", "x", "m", "b"], ["Shift+Enter"], ["ArrowDown", "ArrowUp"]):
                screen.tab(tab).root.locator(selector).last.focus()
                for key in keys:
                    screen.page.keyboard.press(key)
                assert screen.settle().page.evaluate(NOTEBOOK) == before, (tab, selector, keys)
    for selector in ("input[type=range]", "select"):
        screen.choose("Stage", "pim1_buff").tab("Strided view").root.locator(selector).last.focus()
        screen.page.keyboard.press("1")
        assert screen.settle().root.get_by_role("tab", selected=True).inner_text() == "Overview"

    screen.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(screen.root.get_by_role("alert")).to_have_text("The kernel has restarted or stopped. Run this cell again.")


def test_a_saved_notebook_is_small_and_shows_its_answers_without_a_kernel(lab, lab_server, browser):
    screen = lab("import pimviz\npimviz.explore(pimviz.example('strided_fault'))", dark=True).press("Show it")
    assert screen.root.evaluate("(root) => getComputedStyle(root).backgroundColor") == "rgb(17, 17, 17)"
    expect(screen.page.locator(".pv-summary")).to_contain_text("60 of 72")
    expect(screen.page.locator(".pv-summary")).to_be_hidden()
    screen.page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    name = screen.page.evaluate("jupyterapp.shell.currentWidget.context.path")
    assert (lab_server.folder / name).stat().st_size < 10_000
    screen.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")

    page, _ = lab_server.visit(browser, f"lab/workspaces/reopened/tree/{name}")
    expect(page.get_by_text("Error displaying widget")).to_be_attached()
    shown = page.locator(".jp-Notebook").inner_text()
    assert "Strided view: 60 of 72 elements come from the wrong address" in shown
    assert "Error" not in shown
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.close()
