"""Driving the explorer in Chromium: a report from disk, or a notebook in real JupyterLab."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

from pimviz.explorer.lab import OFFLINE

PATIENCE_MS = 240_000  # The first run compiles the simulator.
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LAB_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}

NOT_NEEDED = {"@jupyterlab/debugger-extension": True}  # It logs errors of its own when a kernel restarts.

expect.set_options(timeout=60_000)


def chromium_path():
    """The system's Chromium, or `None` for playwright's own."""
    found = map(shutil.which, ["chromium-headless-shell", "chromium", "chromium-browser"])  # the lightest first
    return os.environ.get("PIMVIZ_CHROMIUM") or next(filter(None, found), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)
        yield browser
        browser.close()


PIXEL = """(element, [x, y, axes]) => {
  const { layout } = element.firstChild;
  element.scrollIntoView({ block: "nearest" });
  const box = element.querySelector(`.nsewdrag[data-subplot="${axes}"]`).getBoundingClientRect();
  const [across, up] = axes.match(/[xy]\\d*/g).map((axis, at) => {
    const [from, to] = layout[`${axis[0]}axis${axis.slice(1)}`].range;
    return ([x, y][at] - from) / (to - from);
  });
  return [box.left + across * box.width, box.bottom - up * box.height];
}"""


class Picture:
    """One figure in the page. Places are in the units of its axes; `axes` names a subplot, such as "x2y2"."""

    def __init__(self, screen, name):
        self.screen, self.mouse = screen, screen.page.mouse
        self.element = screen.root.get_by_role("img", name=name, exact=True)

    def figure(self):
        """The `data` and `layout` that plotly has drawn."""
        plain = "(_, value) => (ArrayBuffer.isView(value) ? [...value] : value)"
        script = f"({{firstChild: {{data, layout}}}}) => JSON.stringify({{data, layout}}, {plain})"
        return json.loads(self.element.evaluate(script))

    def point(self, x, y, axes="xy"):
        self.element.locator(f'.nsewdrag[data-subplot="{axes}"]').wait_for(state="attached")
        self.mouse.move(*self.element.evaluate(PIXEL, [float(x), float(y), axes]))

    def click(self, x, y, axes="xy"):
        self.point(x, y, axes)
        self.mouse.down()
        self.mouse.up()
        return self.screen.settle()

    def hover(self, x, y, axes="xy"):
        """The text of the label that shows there."""
        self.point(x, y, axes)
        label = self.screen.root.locator(".hoverlayer .hovertext, .pv-tip:not([hidden])").first
        self.screen.page.wait_for_timeout(120)
        return label.evaluate(
            "(e) => [...e.querySelectorAll('.line')].map((l) => l.textContent).join('\\n') || e.textContent"
        )

    def wheel(self, x, y, delta, axes="xy"):
        """A negative `delta` zooms in."""
        self.point(x, y, axes)
        self.mouse.wheel(0, delta)
        return self.screen.settle()


class Screen:
    """One explorer in a page. Each action returns once the explorer has finished drawing."""

    def __init__(self, page, problems, index=0):
        self.page, self.problems = page, problems
        self.root = page.locator(".pv").nth(index)
        self.headline = self.root.locator(".pv-headline")
        self.detail = self.root.locator(".pv-detail")
        self.body = self.root.locator(".pv-body")
        self.inspector = self.root.locator(".pv-inspector")
        self.strip = self.root.locator(".pv-strip")
        self.footer = self.root.locator(".pv-foot")

    def settle(self):
        self.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
        expect(self.root).to_have_attribute("aria-busy", "false", timeout=PATIENCE_MS)
        return self

    def click(self, locator, **options):
        locator.click(**options)
        return self.settle()

    def picture(self, name):
        return Picture(self, name)

    def tab(self, title):
        return self.click(self.root.get_by_role("tab", name=title, exact=True))

    def press(self, name):
        """Click the first button or link of that name."""
        return self.click(self.root.get_by_role("button", name=name, exact=True).first)

    def choose(self, label, option):
        self.root.get_by_label(label, exact=True).select_option(label=option)
        return self.settle()

    def jump(self, text):
        box = self.root.get_by_label("Go to %name, line, core")
        box.fill(text)
        box.press("Enter")
        return self.settle()

    def download(self, name):
        """The bytes that a button, such as "CSV", saves."""
        with self.page.expect_download(timeout=PATIENCE_MS) as saved:
            self.press(name)
        return Path(saved.value.path()).read_bytes()

    @property
    def tabs(self):
        return self.root.get_by_role("tab").all_inner_texts()

    @property
    def chips(self):
        return [text.removesuffix(" ×") for text in self.root.locator(".pv-chip").all_text_contents()]

    def shot(self, path):
        self.settle().root.screenshot(path=path)
        return self


def new_page(browser, width, height, dark, allowed):
    """A page, and the list that gathers its errors and its requests to anywhere but `allowed`."""
    size = {"width": width, "height": height}
    page = browser.new_page(viewport=size, color_scheme="dark" if dark else "light")
    page.set_default_timeout(PATIENCE_MS // 2)
    problems = []
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.stack or str(error)))
    page.on("request", lambda sent: sent.url.startswith((allowed, "blob:", "data:")) or problems.append(sent.url))
    return page, problems


def open_report(browser, path, width=1280, height=800, dark=False):
    address = Path(path).resolve().as_uri()
    page, problems = new_page(browser, width, height, dark, address)
    page.goto(address)
    return Screen(page, problems).settle()


class Lab:
    """A JupyterLab on loopback that serves `folder`, with settings of its own."""

    def __init__(self, folder, command=(sys.executable, "-m", "jupyterlab", *OFFLINE)):
        self.folder = Path(folder)
        self.token = secrets.token_hex(16)
        self.home = self.folder / ".jupyter"
        for name, settings in LAB_SETTINGS.items():
            self.set(name, settings)
        (self.home / "config/labconfig").mkdir()
        (self.home / "config/labconfig/page_config.json").write_text(json.dumps({"disabledExtensions": NOT_NEEDED}))
        places = {f"JUPYTER_{name.upper()}_DIR": str(self.home / name) for name in ("config", "data", "runtime")}
        flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"]
        with (self.home / "log").open("w") as log:
            self.process = subprocess.Popen(
                [*command, *flags],
                cwd=folder,
                env=os.environ | places | {"JUPYTER_TOKEN": self.token},
                stdout=log,
                stderr=log,
            )
        self.url = self._wait_for_url()

    def set(self, name, settings):
        path = self.home / "config/lab/user-settings" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))

    def _wait_for_url(self):
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while self.process.poll() is None and time.monotonic() < deadline:
            if "is running at" in (self.home / "log").read_text():
                return json.loads(next(self.home.glob("runtime/jpserver-*.json")).read_text())["url"]
            time.sleep(0.1)
        self.close()
        raise RuntimeError("JupyterLab did not start:\n" + (self.home / "log").read_text())

    def visit(self, browser, address, width=1280, dark=False):
        """A page on `address`, and its problems. `width` is about that of a cell's output."""
        self.set("@jupyterlab/apputils-extension/themes", {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"})
        page, problems = new_page(browser, width + 170, 1150, dark, self.url)
        page.goto(f"{self.url}{address}?token={self.token}")
        page.wait_for_selector(".jp-Notebook .jp-Cell")
        page.evaluate("jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.ready")
        return page, problems

    def open(self, browser, *cells, width=1280, dark=False):
        """Run `cells` in a new notebook, and give its first explorer."""
        name = secrets.token_hex(4)
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells], metadata=kernel)
        nbformat.write(notebook, self.folder / f"{name}.ipynb")
        page, problems = self.visit(browser, f"lab/workspaces/{name}/tree/{name}.ipynb", width, dark)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        failures = page.locator("[data-mime-type='application/vnd.jupyter.stderr']", has_text="Traceback")
        assert failures.all_inner_texts() == []
        return Screen(page, problems).settle()

    def close(self):
        self.process.terminate()
        self.process.wait(60)


def run_python(page, code):
    """Run `code` in the notebook's kernel, and give what it printed."""
    return page.evaluate(
        """async (code) => {
          await new Promise((sent) => setTimeout(sent, 200));  // The page sends its selection after a short delay.
          const future = jupyterapp.shell.currentWidget.sessionContext.session.kernel.requestExecute({ code });
          let printed = "";
          future.onIOPub = ({ content }) => (printed += content.text ?? content.evalue ?? "");
          await future.done;
          return printed.trim();
        }""",
        code,
    )
