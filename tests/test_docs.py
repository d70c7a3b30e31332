"""The manual's examples run, its links lead somewhere, and the notebooks run and are stored without outputs."""

import re
import runpy
import shlex
from pathlib import Path

import nbclient
import nbformat
import pytest

import pimviz
from pimviz.core.dialects import reset_ops
from tests import screenshots
from tests.browser.harness import chromium_path

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
NOTEBOOKS = sorted(CHECKOUT.glob("notebooks/*.ipynb"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def with_blocks(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=lambda p: p.name)


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    reset_ops()


@with_blocks("python")
def test_python_examples_run(page, empty_folder):
    (empty_folder / "example.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    assert runpy.run_path("example.py")["pimviz"] is pimviz


@with_blocks("console")
def test_commands_print_what_the_page_says(page, empty_folder, cli):
    """A `console` block is run from a folder that has the examples. In its output, "…" stands for anything."""
    (empty_folder / "pimviz").mkdir()
    (empty_folder / "pimviz/examples").symlink_to(pimviz.example().parent)
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ pimviz (.*)\n((?:[^$].*\n)*)", block, re.MULTILINE):
            status, printed, errors = cli(*shlex.split(command))
            assert status in (0, 1), errors
            for piece in filter(None, map(str.strip, re.split("[…\n]", shown))):
                assert piece in printed + errors


def without_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", without_blocks(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", without_blocks(page)))
    targets = [(page.parent / (name or page.name), anchor) for name, anchor in links]
    assert [path for path, _ in targets if not path.exists()] == []
    assert [f"{path.name}#{anchor}" for path, anchor in targets if anchor and anchor not in anchors(path)] == []


def test_the_screenshots_are_those_that_the_script_makes_and_the_pages_show():
    shown = {name for page in PAGES for name in re.findall(r"images/([\w-]+)\.png", without_blocks(page))}
    assert shown == set(screenshots.NAMES) == {path.stem for path in screenshots.IMAGES.iterdir()}


def test_the_api_page_names_every_public_call():
    words = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]*)`", without_blocks(CHECKOUT / "docs/api.md")))))
    assert {*pimviz.__all__, *pimviz.plots.__all__} - words == set()


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_run_and_are_stored_bare(path, tmp_path, monkeypatch):
    if browser := chromium_path():  # Saving a figure starts a browser, and this is the lightest.
        monkeypatch.setenv("BROWSER_PATH", browser)
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.outputs for cell in code] == [[]] * len(code)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300, store_widget_state=False)
    assert not any("<pre>" in str(output) and "pv-summary" in str(output) for cell in code for output in cell.outputs)
