"""The widget: it answers the page's queries, and holds the selection."""

from __future__ import annotations

import os
import time
from typing import Any

import anywidget
import numpy as np
import traitlets
from IPython.display import display

from pimviz.explorer import assets, frame, wire
from pimviz.explorer.answers import answer
from pimviz.explorer.catalog import SCREENS
from pimviz.explorer.core import QUERIES, typed_path
from pimviz.explorer.opening import checked_selection, open_session
from pimviz.explorer.report import render
from pimviz.explorer.session import Session
from pimviz.explorer.summary import summary
from pimviz.support.bundled import example
from pimviz.support.errors import PimvizError
from pimviz.support.progress import watching
from pimviz.workspace import Workspace

_COMPRESSION = 1
_PROGRESS_SECONDS = 0.25
_TO_TYPE = "memref<1x16x32xf32> [0, 4, 8] [1, 6, 12] [1, 1, 1]"


class Explorer(anywidget.AnyWidget):
    """Linked screens on one source. `selection` can be read, set and observed; `select` changes a part of it."""

    _esm = f"export default {assets.script('shell/widget.js', [screen.script for screen in SCREENS])};"
    _css = assets.style()

    selection = traitlets.Dict().tag(sync=True)
    height = traitlets.Int(760, min=300).tag(sync=True)

    def __init__(self, source: object, options: dict[str, object], **traits: Any) -> None:
        super().__init__(**traits)
        self._session = Session(Workspace())
        self._source: object = None
        self._options: dict[str, object] = {}
        self._problem: str | None = None
        self._reported_at = 0.0
        self._summaries: list[Any] = []
        self._open(source, options)
        self.selection = self._session.selection | self.selection
        self.on_msg(self._receive)

    @traitlets.validate("selection")
    def _check_selection(self, proposal: Any) -> dict[str, Any]:
        return checked_selection(proposal.value)

    @property
    def workspace(self) -> Workspace:
        """What is on show."""
        return self._session.workspace

    def select(self, **parts: Any) -> None:
        """Change part of the selection, as in `select(core=3, tab="memory")`. `None` clears a part."""
        self.selection = self.selection | parts

    def reload(self) -> None:
        """Read the files again, and keep the selection. If they cannot be read, raise, and go on showing the old."""
        self._open(self._source, self._options, again=True)
        self.send({"opened": True, "kept": True})

    def close(self) -> None:
        """Remove the explorer from the notebook, and free what it has read and computed."""
        if hasattr(self, "_session"):
            self._session.close()
            self._session, self._source, self._options = Session(Workspace()), None, {}
        super().close()

    def _open(self, source: object, options: dict[str, object], again: bool = False) -> None:
        """Show `source`. If it cannot be read, what is open stays and the error is raised; or else the error shows."""
        try:
            session, problem = open_session(source, again=again, **options), None
            frame.describe(session)  # Reads what the tabs depend on, which may fail.
        except PimvizError as error:
            if self._source is not None and self._problem is None:
                raise
            session, problem = Session(Workspace()), str(error)
        self._session.close()
        self._session, self._source, self._options, self._problem = session, source, options, problem
        self._headlines: dict[str, str] = {}

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        if "headline" in message:
            self._remember_headline(message["tab"], message["headline"])
            return
        self._reported_at = time.monotonic()
        with watching(self._report_progress):
            try:
                result = answer(lambda: self._query(message["name"], message["args"]))
            except KeyboardInterrupt:
                result = {"error": "Interrupted."}
        self.send({"id": message["id"]}, [wire.pack(result, _COMPRESSION)])

    def _query(self, name: str, arguments: dict[str, Any]) -> object:
        if name == "frame":
            paths = {"path": _text_of(self._source) or _text_of(self.workspace.path)}
            paths["chip"] = _text_of(self._options.get("chip"))
            return frame.describe(self._session) | {"problem": self._problem, "selection": {}, **paths}
        if name == "open":
            self._open_from_page(**arguments)
            return None
        if name == "report":
            return np.frombuffer(render(self._session, arguments["selection"]).encode(), np.uint8)
        return QUERIES[name](self._session, **{key: value for key, value in arguments.items() if value is not None})

    def _open_from_page(
        self, path: str = "", chip: str = "", name: str = "", reload: bool = False, typed: bool = False
    ) -> None:
        if reload or (self._problem and (path, chip) == (self._source, _text_of(self._options.get("chip")))):
            return self.reload()
        if typed:
            self._open(_TO_TYPE, {})
        elif name or path.strip():
            self._open(example(name) if name else typed_path(path), {"chip": typed_path(chip) or None})
        else:
            raise PimvizError("Type a path first")
        self.send({"opened": True, "selection": self._session.selection})
        return None

    def _report_progress(self, label: str, fraction: float) -> None:
        if time.monotonic() - self._reported_at > _PROGRESS_SECONDS:
            self._reported_at = time.monotonic()
            self.send({"progress": [label, fraction]})

    def __repr__(self) -> str:
        return f"Explorer of {self._problem or repr(self.workspace)}"

    def _ipython_display_(self) -> None:
        """Two outputs: a summary that is saved with the notebook, and the widget, which hides it while it lives."""
        self._summaries.append(display(self._summary(), raw=True, display_id=True))
        data, metadata = self._repr_mimebundle_()
        display(data, metadata=metadata, raw=True)

    def _summary(self) -> dict[str, str]:
        return {"text/html": summary(self.workspace, self._problem, self._headlines), "text/plain": repr(self)}

    def _remember_headline(self, tab: str, headline: str) -> None:
        if self._headlines.get(tab) != headline:
            self._headlines[tab] = headline
            for output in filter(None, self._summaries):
                output.update(self._summary(), raw=True)


def _text_of(path: object) -> str:
    return os.fspath(path) if isinstance(path, str | os.PathLike) else ""


def explore(
    source: object = None,
    *,
    chip: object = None,
    reference: object = None,
    inputs: object = None,
    selection: dict[str, Any] | None = None,
    height: int = 760,
) -> Explorer:
    """The explorer, on a path, a `Workspace` or any result of pimviz. With no source it offers a path box.

    `chip` is the chip to simulate on, and `reference` a right output for the Values screen, with the `inputs` that
    gave it (arrays or `.npy` files). Input that cannot be read is reported in the widget, not raised.
    """
    options = {"chip": chip, "reference": reference, "inputs": inputs}
    return Explorer(source, options, selection=selection or {}, height=height)
