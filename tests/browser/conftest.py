import pytest

import pimviz
from tests.browser.harness import Lab, chromium, open_report


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def lab_server(tmp_path_factory):
    server = Lab(tmp_path_factory.mktemp("lab"))
    yield server
    server.close()


@pytest.fixture
def opened():
    """The screens of a test. It fails if one of their pages logged an error or asked the network for anything."""
    screens = []
    yield screens
    for screen in screens:
        screen.page.evaluate("window.jupyterapp?.shell.currentWidget.sessionContext.shutdown()")
        screen.page.close()
    assert [problem for screen in screens for problem in screen.problems] == []


@pytest.fixture
def report(browser, opened, tmp_path):
    """`report(source)` writes a report and opens it, or opens an HTML file. Other keywords go to `write_report`."""

    def open_(source, width=1280, dark=False, **options):
        if getattr(source, "suffix", "") != ".html":
            source = pimviz.write_report(source, tmp_path / f"report{len(opened)}.html", **options)
        opened.append(open_report(browser, source, width, dark=dark))
        return opened[-1]

    return open_


@pytest.fixture
def lab(browser, lab_server, opened):
    """`lab(cell, ...)` runs the cells in a new notebook in JupyterLab, and gives its first explorer."""

    def open_(*cells, **options):
        opened.append(lab_server.open(browser, *cells, **options))
        return opened[-1]

    return open_
