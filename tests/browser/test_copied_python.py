import runpy

import pytest

import pimviz


def run_copied(screen, folder):
    """Run what "Copy as Python" gives. A report names its source without a folder, so that is where it runs."""
    code = screen.press("Copy as Python").root.locator(".pv-popup pre").inner_text()
    screen.page.keyboard.press("Escape")
    (folder / "copied.py").write_text(code.replace(".show()", ""), encoding="utf-8")
    return code, runpy.run_path(folder / "copied.py")


@pytest.mark.parametrize("name", ["strided_fault", "pipeline", "intrinsic", "generator"])
def test_what_each_screen_copies_runs(report, name, tmp_path, monkeypatch):
    screen = report(pimviz.example(name))
    monkeypatch.chdir(pimviz.example(name).parent)
    for tab in screen.tabs:
        if screen.tab(tab).footer.get_by_role("button", name="Copy as Python").count():
            assert run_copied(screen, tmp_path)[1]["ws"].name == pimviz.example(name).name


def test_a_sweeps_point_is_copied_with_its_settings():
    explorer = pimviz.explore(pimviz.example("strided_fault"))
    explorer._query("sweep.start", {"grid": [["core_config.rob_size", "4"]]})
    explorer._session.state["sweep"].working["sweep"].join()
    (run,) = explorer._query("sweep.results", {})["programs"][0]["points"]["runs"]
    lowered = "pimviz.lower(ws.dumps['pim1_buff'])"
    chip = f"pimviz.simulate({lowered}).chip.replace({{'core_config.rob_size': 4}})"
    assert explorer._query("traffic", {"run": run})["python"] == f"pimviz.simulate({lowered}, {chip})"
