"""Patterns: does this still occur, and can this loop nest be one instruction?"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from pimviz.analysis.matching.nests import LOOPS
from pimviz.explorer.parts import Patch
from pimviz.explorer.scene import Scene
from pimviz.explorer.screens.patterns.finding import offered
from pimviz.explorer.screens.patterns.finding import view as finding_view
from pimviz.explorer.screens.patterns.nests import view as nests_view
from pimviz.explorer.screens.patterns.questions import QUESTIONS, controls, op_names
from pimviz.explorer.screens.patterns.signatures import result_of
from pimviz.explorer.screens.patterns.signatures import view as signature_view
from pimviz.explorer.view import Key, Screen, View
from pimviz.support.errors import PimvizError, quote

_KEY_OF = {"find": "pattern", "signature": "signature", "instructions": "description"}


def _question(scene: Scene) -> str:
    """A dump of loops, with no chip op in it yet, opens on the question that is asked of such dumps."""
    if isinstance(asked := scene.get("question"), str) and asked in QUESTIONS:
        return asked
    for question, key in _KEY_OF.items():
        if scene.get(key):
            return question
    names = op_names(scene)
    return "instructions" if names.keys() & LOOPS and "pim.core" not in names else "find"


def _view(scene: Scene) -> View:
    question = _question(scene)
    if question != "find" and not scene.is_held_in_full:
        what = "signature" if question == "signature" else "nests"
        return View(
            headline=f"This report does not hold the {what} of this stage",
            detail="Open the dump in the explorer, or export the report on this stage.",
            body=controls(question),
        )
    view = {"find": finding_view, "signature": signature_view, "instructions": nests_view}[question](scene)
    refused = {
        key: f"The {key} must be text" for key in ("pattern", "description") if not isinstance(scene.get(key, ""), str)
    }
    if scene.get("question", question) != question:
        refused["question"] = f"There is no question {quote(scene.get('question'))}; there are {', '.join(QUESTIONS)}"
    return replace(view, refused={**view.refused, **refused}) if refused else view


def _held(scene: Scene) -> Iterator[Patch]:
    """The page takes the held view with most keys in the selection, so each has the opening's other keys too."""
    opening = scene.session.selection
    own = {key: opening[key] for key in _KEY_OF.values() if key in opening}
    patterns, descriptions = [own.get("pattern")], [own.get("description")]
    if scene.is_held_in_full:
        patterns, descriptions = [*patterns, *offered(scene)], [*descriptions, None]
        try:
            checks = scene.value(result_of(scene.selecting(**own))).checks
            patterns += checks["pattern"][checks["found"]].tolist()
        except PimvizError:  # The view of the signature shows it.
            pass
    yield own
    for question in QUESTIONS:
        for description in descriptions:
            for pattern in patterns if question == "find" or "pattern" in own else [None]:
                yield own | {"question": question, "pattern": pattern, "description": description}


SCREEN = Screen(
    tab="patterns",
    title="Patterns",
    position=110,
    applies=lambda scene: scene.stage.kind == "dump",
    view=_view,
    follows=["question", "pattern", "signature", "description", "line", Key("hit", of_stage=True)],
    held=_held,
)
