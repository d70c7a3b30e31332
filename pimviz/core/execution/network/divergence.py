"""A wrong element of a compiled network's layer, with the instructions that made it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pimviz.core.execution.elements import checked_index
from pimviz.core.execution.mismatch import Comparison, Mismatch, values_text
from pimviz.core.execution.network.origins import Origins
from pimviz.core.execution.network.verification import Verification, sentence
from pimviz.support.errors import quote

_SHOWN_ORIGINS = 24
_SIDES = ("onnxruntime", "the program")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LayerDivergence(Mismatch):
    """The program gives `actual` at `index` of `layer`, in the ONNX layout, where onnxruntime gives `expected`.

    `origins` has the instructions that made that element, the latest first, and `sources` the values that they start
    from. `cause` says what is known of why. `expected_values` and `actual_values` are the whole layer, of which
    `wrong` elements differ.
    """

    layer: str
    headline: str
    cause: str
    origins: pd.DataFrame
    sources: pd.DataFrame

    def __repr__(self) -> str:
        return "\n  ".join([f"<LayerDivergence: {self.headline}>", *details(self, _SHOWN_ORIGINS)])


def details(found: LayerDivergence, most_origins: int) -> list[str]:
    """The element, its cause and its instructions, as lines of text."""
    shown = found.origins.drop(columns="remark").astype(object)
    for name in ("writes", "reads", "also_reads"):
        shown[name] = ["" if pd.isna(address) else f"0x{address:04X}" for address in shown[name]]
    table = shown.fillna("").to_string(index=False, max_rows=most_origins).splitlines() if len(shown) else []
    element = f"{found.layer}{list(found.index)}: {values_text(found)}"
    made = ["It is made by these instructions, the latest first:"] * bool(table)
    return list(filter(None, [element, found.cause, *made, *table, *found.assumptions]))


def divergence_in(
    run: Verification, layer: str | None = None, index: int | Sequence[int] | None = None
) -> LayerDivergence | None:
    """Of that element, or else of the first wrong one. `None` if none is named, and none is wrong."""
    values = run.layer(layer) if layer is not None else next(iter(run.wrong or run.layers.values()))
    if index is None and not values.wrong.any():
        return None
    at = checked_index(index, values.wrong, quote(values.layer))
    found, network = Origins(run, values, at), run.network
    for frame in (found.instructions, found.sources):
        frame.attrs["source"] = str(network.files.output)
    return LayerDivergence(
        layer=values.layer,
        index=at,
        headline=run.headline_of(values.layer),
        cause=_cause(run, values.layer, found.instructions) if values.wrong[at] else "",
        origins=found.instructions,
        sources=found.sources,
        expected_values=values.expected,
        actual_values=values.actual.astype(values.expected.dtype, order="C"),
        assumptions=run.assumptions,
        _comparison=Comparison(
            values.layer, _SIDES, values.wrong, run.inputs, run.seed, None, network.files, run.skip_dropped
        ),
    )


def _cause(run: Verification, layer: str, origins: pd.DataFrame) -> str:
    suspects = origins[origins["remark"] != ""].head(1).itertuples()
    said = [f"the `{row.op}` at core {row.core}, pc {row.pc:,} {row.remark}" for row in suspects]
    return " ".join(map(sentence, filter(None, [run.cause(layer), *said])))
