"""The widget: it holds the selection, and answers the page."""

from __future__ import annotations

import contextlib
import os
import tempfile
import time
import warnings
from collections import OrderedDict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anywidget
import numpy as np
import pandas as pd
import traitlets
from IPython.display import display

import pimviz
from pimviz.explorer import answers, assets
from pimviz.explorer.catalog import SCREENS
from pimviz.explorer.expression import Expression
from pimviz.explorer.opening import open_session
from pimviz.explorer.page import render
from pimviz.explorer.parts import pictures_in
from pimviz.explorer.reloading import carried
from pimviz.explorer.scene import typed_path
from pimviz.explorer.selection import Settled, checked_selection, settle
from pimviz.explorer.session import FrontEnd, Session
from pimviz.explorer.summary import summary
from pimviz.explorer.view import View
from pimviz.explorer.wire import Parcel
from pimviz.plots.theme import as_figure
from pimviz.support.bundled import DESCRIPTIONS, example
from pimviz.support.errors import PimvizError, PimvizWarning
from pimviz.support.progress import watching
from pimviz.workspace.workspace import Workspace, changed_on_disk

if TYPE_CHECKING:
    import plotly.graph_objects as go

_COMPRESSION = 1
_PROGRESS_SECONDS = 0.25
_MOST_HANDLES = 20_000
_TO_TYPE = "memref<1x16x32xf32> [0, 4, 8] [1, 6, 12] [1, 1, 1]"


class Explorer(anywidget.AnyWidget, FrontEnd):
    """Linked screens on one source. `selection` can be read, set and observed; `select` changes a part of it."""

    _esm = assets.script()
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

    @property
    def frame(self) -> pd.DataFrame | None:
        """The frame behind the main picture of the open screen, for the present selection. The CSV link saves it."""
        frame = self._view().frame
        return None if frame is None else self._session.value(frame).copy()

    @property
    def figure(self) -> go.Figure | None:
        """The main picture of the open screen, for the present selection; `None` on a screen of text."""
        figure = self._view().figure
        return None if figure is None else as_figure(self._session.value(figure))

    @property
    def code(self) -> str:
        """Python that runs by itself, and sets `frame` and `figure` to what this explorer has."""
        return answers.code_of(self._view())

    def select(self, **parts: Any) -> None:
        """Change part of the selection, as in `select(core=3, tab="memory")`. `None` clears a part.

        What the source does not have, such as a core past its last, is left out with a `PimvizWarning`.
        """
        selection = checked_selection(self.selection | parts)
        if "task" in selection and "task" in parts and "tab" not in parts:
            selection["tab"] = "schedule"
        settled = settle(self._session, selection)
        if "tab" not in parts and parts.get("stage") in self._session.stages.keys() - {None, settled.scene.stage.name}:
            del selection["tab"]  # The stage that was asked for lacks the open tab.
            settled = settle(self._session, selection)
        keys = SCREENS[settled.screen].keys if settled.screen else []
        if settled.scene.elsewhere or any(parts.get(key) is not None for key in keys):
            with contextlib.suppress(PimvizError):  # The screen shows that in its place.
                settled = answers.shown(self._session, selection)[0]
        self._take(selection, settled)

    def reload(self) -> None:
        """Read what has changed, and keep the selection. If it cannot be read, raise, and go on showing the old."""
        old = self._session
        self._open(self._source, self._options, old)
        selection, notices = carried(self.selection, old, self._session)
        self.send({"opened": True, "kept": True, "selection": selection, "notices": notices})
        self.selection = selection

    def close(self) -> None:
        """Remove the explorer from the notebook, and free what it has read and computed."""
        if hasattr(self, "_session"):
            self._open(None, {})
        super().close()

    def _view(self) -> View:
        settled, view = answers.shown(self._session, self.selection)
        while view.frame is None and view.poll_seconds:  # Its first result is still being worked out.
            time.sleep(view.poll_seconds)
            settled, view = answers.shown(self._session, self.selection)
        self._take(self.selection, settled)
        return view

    def _take(self, selection: dict[str, Any], settled: Settled) -> None:
        for why in settled.refused.values():
            warnings.warn(why, PimvizWarning, stacklevel=3)
        self.selection = {key: value for key, value in settled.scene.selection.items() if key in selection}

    def _open(self, source: object, options: dict[str, object], old: Session | None = None) -> None:
        """Show `source`. If it cannot be read, what is open stays and the error is raised; or else the error shows."""
        try:
            session, problem = open_session(source, before=old.workspace if old else None, **options), None
            answers.outline(session)  # Reads what the tabs depend on, which may fail.
        except PimvizError as error:
            if self._source is not None and self._problem is None:
                raise
            session, problem = Session(Workspace()), str(error)
        if old is not None:
            session.kept, old.kept = old.kept, {}
        self._session.close()
        self._session, self._source, self._options, self._problem = session, source, options, problem
        self._headlines: dict[str, str] = {}
        self._handles: OrderedDict[str, Expression[Any]] = OrderedDict()

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        if "headline" in message:
            self._remember_headline(message["tab"], message["headline"])
            return
        if message["name"] == "plotly":
            self.send({"id": message["id"]}, [assets.plotly_js(_COMPRESSION)])
            return
        self._reported_at = time.monotonic()
        with watching(self._report_progress), answers.for_a_page():
            try:
                result = answers.attempt(lambda: getattr(self, f"_answer_{message['name']}")(**message["args"]))
            except KeyboardInterrupt:
                result = {"error": "Interrupted."}
        parcel = Parcel(self._handle_of)
        if "error" in (failure := answers.attempt(lambda: parcel.add(result))):
            parcel.add(failure)
        self.send({"id": message["id"]}, [parcel.packed(_COMPRESSION)])

    def _handle_of(self, expression: Expression[Any]) -> str:
        self._handles[expression.key] = expression
        self._handles.move_to_end(expression.key)
        if len(self._handles) > _MOST_HANDLES:
            self._handles.popitem(last=False)
        return expression.key

    def _expression(self, handle: str) -> Expression[Any]:
        if handle not in self._handles:
            raise PimvizError("The source has been read again since this was drawn")
        return self._handles[handle]

    def _answer_outline(self) -> dict[str, Any]:
        return answers.outline(self._session) | {
            "problem": self._problem,
            "path": _text_of(self._source) or _text_of(self.workspace.path),
            "chip": _text_of(self._options.get("chip")),
            "reloadable": self.workspace.path is not None,
            "examples": list(DESCRIPTIONS.items()),
        }

    def _answer_view(self, selection: dict[str, Any]) -> dict[str, Any]:
        selection = checked_selection(selection)
        answer = answers.attempt(lambda: answers.shown(self._session, selection))
        settled, view = answer.get("data") or (settle(self._session, selection), None)
        context = answers.context(settled.scene)
        return {"view": view, "error": answer.get("error"), "refused": settled.refused, "context": context}

    def _answer_value(self, handle: str) -> Any:
        return self._session.value(self._expression(handle))

    def _answer_act(self, handle: str, selection: dict[str, Any]) -> Any:
        return self._answer_value(handle)(selection)

    def _answer_code(self, selection: dict[str, Any]) -> str:
        return answers.code_of(answers.shown(self._session, selection)[1])

    def _answer_frame(self, selection: dict[str, Any]) -> Any:
        frame = answers.shown(self._session, selection)[1].frame
        return frame and self._session.value(frame)

    def _answer_saved(self, selection: dict[str, Any], picture: str, format: str, width: str) -> np.ndarray:
        view = answers.shown(self._session, selection)[1]
        spec = self._session.value(next(each for each in pictures_in(view.body) if each.name == picture).figure)
        with tempfile.TemporaryDirectory() as folder:
            path = pimviz.plots.save(as_figure(spec), Path(folder, "figure").with_suffix(f".{format}"), width)
            return np.fromfile(path, np.uint8)

    def _answer_changed(self) -> bool:
        return self._session.files.changed() or changed_on_disk(self.workspace)

    def _answer_report(self, selection: dict[str, Any], title: str, note: str) -> np.ndarray:
        return np.frombuffer(render(self._session, selection, title or None, note or None).encode(), np.uint8)

    def _answer_reload(self, selection: dict[str, Any]) -> None:
        self.selection = selection
        self.reload()

    def _answer_open(self, path: str = "", chip: str = "", name: str = "", typed: bool = False) -> None:
        if self._problem and (path, chip) == (self._source, _text_of(self._options.get("chip"))):
            return self.reload()
        if typed:
            self._open(_TO_TYPE, {})
        elif name or path.strip():
            self._open(example(name) if name else typed_path(path), {"chip": typed_path(chip) or None})
        else:
            raise PimvizError("Type a path first")
        self.send({"opened": True, "selection": self._session.selection, "notices": []})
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
    model: object = None,
    reference: object = None,
    inputs: object = None,
    selection: dict[str, Any] | None = None,
    height: int = 760,
) -> Explorer:
    """The explorer, on a path, a `Workspace` or any result of pimviz. With no source it offers a path box.

    A dict from name to source opens Compare on all of them.

    `chip` and `model` are as for `load`. `reference` is a right output for the Values screen, with the `inputs` that
    gave it (arrays or `.npy` files). Input that cannot be read is reported in the widget, not raised.
    """
    options = {"chip": chip, "model": model, "reference": reference, "inputs": inputs}
    return Explorer(source, options, selection=selection or {}, height=height)
