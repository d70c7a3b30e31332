"""What a screen is: a function from the selection to a view, and the selections whose views a report holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pimviz.explorer.expression import Expression
from pimviz.explorer.parts import Content, Patch
from pimviz.explorer.scene import Scene


@dataclass(frozen=True)
class Shortcut:
    """A key of the keyboard, as `KeyboardEvent.key` names it. With no `patch` it is listed, but does nothing now."""

    key: str
    text: str
    patch: Patch | None


@dataclass(frozen=True, kw_only=True)
class View:
    """All that a screen shows for one selection. The page, the CSV, `explorer.frame` and the copied Python use it."""

    headline: str
    detail: Content = None
    body: Content = None
    inspector: Content = None
    note: str = ""
    """For the footer: where the figures come from, and how much is shown."""
    frame: Expression[Any] | None = None
    figure: Expression[Any] | None = None
    """The main picture: the figure of one `Picture` of the body."""
    line: int | None = None
    """The line that the strip shows while none is selected."""
    refused: Mapping[str, str] = field(default_factory=dict)
    """Keys of the selection that cannot be shown, each with the reason. They are cleared."""
    shortcuts: Sequence[Shortcut] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    """For the screen's script. An expression arrives as a handle, which `app.load` turns into its value."""
    script_makes_frame: bool = False
    """A report leaves a large frame out where the script can make its columns from `data`."""
    poll_seconds: float | None = None
    """Draw again after this long, while work goes on in the background."""


@dataclass(frozen=True, kw_only=True)
class Amendment:
    """How a view changes when `selection` is picked in it. A report holds these in place of a whole view for each.

    `marks` gives, by a picture's name, the `data` to add to its traces and the `shapes` and `annotations` to add to
    its layout. `arguments` gives new values to named literals of the copied Python.
    """

    selection: Patch
    headline: str | None = None
    detail: Content = None
    inspector: Content = None
    line: int | None = None
    marks: Mapping[str, Mapping[str, Sequence[Any]]] = field(default_factory=dict)
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Limit:
    """The values that a key may have: the `members`, the whole numbers of a `span`, or for each core those below its
    entry of `counts`. `refusal` says why another is refused, with `{}` for that value.
    """

    refusal: str
    members: Sequence[Any] | None = None
    span: tuple[int, int] | None = None
    counts: Mapping[int, int] | None = None
    names: Mapping[int, str] | None = None
    """What users call the members, where that is not their value."""


@dataclass(frozen=True)
class Key:
    """A key of the selection. `chip` is the text of its chip, with `{}` for the value.

    A key that is `of_stage` names something of one stage, and is cleared when the stage changes.
    """

    name: str
    chip: str | None = None
    of_stage: bool = False
    limit: Callable[[Scene], Limit] | None = None


def _nothing(scene: Scene) -> Iterable[Any]:
    return ()


@dataclass(frozen=True, kw_only=True)
class Screen:
    """Each folder of `screens/` has one, as `SCREEN` in its `view.py`. Two may share a tab, on different stages."""

    tab: str
    title: str
    position: int
    """Tabs are in this order."""
    applies: Callable[[Scene], bool]
    """Whether the stage has this screen's data. It is asked of every stage before the first screen: keep it cheap."""
    view: Callable[[Scene], View]
    follows: Sequence[str | Key] = ()
    """The keys that change the view, besides `stage`, `program` and `changes`. The view is given no others."""
    scripted: Sequence[str] = ()
    """Those of them that the screen's script applies in the page, so that the page does not ask Python for them."""
    is_of_text: bool = False
    """Whether stages of the same text have the same view. A report of a long log then holds only the first's."""
    follows_changes: bool = True
    """Whether an edited chip changes the view. If not, a report holds its views once for all points of a sweep."""
    is_of_run: bool = False
    """Whether it shows the run alone. On a dump's stage, the others refuse the run of another source."""
    held: Callable[[Scene], Iterable[Patch | Amendment]] = _nothing
    """What a report holds, besides the view of nothing selected and that of the selection that it opens on."""
    runs: Callable[[Scene], Iterable[Patch]] = _nothing
    """Other runs that this screen leads to, as `stage`, `program` and `changes`. A report holds their screens."""

    @property
    def keys(self) -> list[str]:
        return [key if isinstance(key, str) else key.name for key in self.follows]
