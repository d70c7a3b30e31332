import os
import signal
from typing import NamedTuple

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.harness import chromium_path

# A shell's background job starts with Ctrl-C ignored, and would pass that on to the processes that tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def browser_for_kaleido():
    """Saved figures are drawn by the browser that the other tests use."""
    if (path := chromium_path()) is None:
        with sync_playwright() as playwright:
            path = playwright.chromium.executable_path
    os.environ["BROWSER_PATH"] = path


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Runs `pimviz ARGUMENTS...` in this process."""
    from pimviz.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def no_screen_fails(caplog):
    """A view that raises is logged and shown in place. In a test, that is a failure."""
    yield
    assert [record.exc_text for record in caplog.get_records("call") if record.name == "pimviz"] == []
