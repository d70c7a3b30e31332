"""Installs pimviz outside the checkout, then opens the explorer and writes a report with that install.

    python -m tests.installs wheel git conda read-only lowest

`git` installs the last commit. `conda` needs micromamba, mamba or conda. `lowest` runs the tests with every
dependency at its declared lower bound, and needs uv.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.browser.harness import Lab, Screen, chromium, open_report

CHECKOUT = Path(__file__).resolve().parents[1]


def run(*command, **options):
    subprocess.run([str(part) for part in command], check=True, **options)


def with_pip(folder, requirement):
    run(sys.executable, "-m", "venv", folder / "env")
    run(folder / "env/bin/python", "-m", "pip", "install", "-qq", requirement)


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "-qq", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    with_pip(folder, next(folder.glob("pimviz-*.whl")))
    try_out(folder)


def git(folder):
    with_pip(folder, f"git+{CHECKOUT.as_uri()}")
    try_out(folder)


def conda(folder):
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
    run(
        tool, "env", "create", "--quiet", "--yes", "--file", "environment.yml", "--prefix", folder / "env", cwd=CHECKOUT
    )
    try_out(folder)


def read_only(folder):
    with_pip(folder, CHECKOUT)
    package = next(folder.glob("env/lib/*/site-packages/pimviz"))
    for cache in list(package.rglob("__pycache__")):
        shutil.rmtree(cache)
    for place in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (place / "__pycache__").touch()  # Permissions do not stop root. A file in the cache's place does.
    run("chmod", "-R", "a-w", package)
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    try_out(folder)
    compiling = (
        "import pimviz.support.compiling as c\nwith c.always_compiled(): pimviz.simulate(pimviz.example('hang'))"
    )
    run(folder / "env/bin/python", "-c", f"import pimviz\n{compiling}", cwd=folder)  # No example is large enough to.
    assert list((folder / "cache").rglob("*.nbc")), "compiled code was not cached in the user's folder"


def lowest(folder):
    run(sys.executable, "-m", "venv", folder / "env")
    python = folder / "env/bin/python"
    run("uv", "pip", "install", "-q", "--python", python, "--resolution", "lowest-direct", "-e", f"{CHECKOUT}[test]")
    run(python, "-m", "pytest", "-q", "-n", "2", "--dist", "loadfile", cwd=CHECKOUT)


def try_out(folder):
    command, work = folder / "env/bin/pimviz", folder / "work"
    work.mkdir()
    run(command, "report", "network", "-o", "report.html", cwd=work)
    lab = Lab(work, [command, "lab"])
    try:
        with chromium() as browser:
            for screen in (open_report(browser, work / "report.html"), Screen(*lab.visit(browser, "")).settle()):
                assert "agree with onnxruntime" in screen.tab("Values").headline.inner_text()
                assert "critical path" in screen.tab("Timeline").body.inner_text()
                assert screen.problems == []
    finally:
        lab.close()


if __name__ == "__main__":
    for way in sys.argv[1:]:
        install = {"wheel": wheel, "git": git, "conda": conda, "read-only": read_only, "lowest": lowest}[way]
        with tempfile.TemporaryDirectory() as scratch:
            install(Path(scratch))
        print(f"install by {way}: works")
