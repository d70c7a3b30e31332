"""The flows of a run as both pictures of traffic need them: where each core lies, and the sentences that sum them up.

`screens/traffic/flows.js` fills the same templates in the page.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from pimviz.analysis.timing import traffic
from pimviz.core.trace import GLOBAL_MEMORY, NONE, Trace
from pimviz.plots.run_summary import place_name, sentence
from pimviz.plots.theme import Spec
from pimviz.support.errors import PimvizError, quote
from pimviz.support.units import format_bytes, format_ns, percent, plural
from pimviz.workspace.compare import Source, as_trace

WORDS = {
    "window": "in the {length} from {start}, ",
    "layer": " of {layer}",
    "none": "{window}no data{layer} moves between cores, or to or from global memory",
    "heaviest": "{window}the heaviest flow{layer} is from {source} to {target}: {amount}, {share} of the total",
    "sized": "{bytes} in {messages}, between {pairs}.",
    "unsized": "{messages}, between {pairs}.",
    "unsized_amount": "an unknown size",
    "unknown": " The size of {pairs} is unknown, and is not counted.",
    "memory": " Global memory takes part in {share} of it.",
    "ended": " Only messages that end in the window are counted.",
    "flow": "{bytes} in {messages}",
    "route": "{source} → {target}",
    "node": "{core}<br>sends {sent}, gets {got}",
}
INKS = {"transfer": "between cores", "memory": "with global memory"}
QUIET = {"hoverinfo": "skip", "showlegend": False}

_MOST_GROUPS = 128
_MOST_EMPTY_PLACES = 1024


class Flow(NamedTuple):
    source: int
    target: int
    messages: int
    bytes: int

    def amount(self, measure: str) -> int:
        return max(0, self.bytes) if measure == "bytes" else self.messages

    @property
    def with_memory(self) -> bool:
        return GLOBAL_MEMORY in (self.source, self.target)

    @property
    def ink(self) -> str:
        return "memory" if self.with_memory else "transfer"


@dataclass(frozen=True)
class Place:
    """A core, global memory, or a core that is not known. `group` is its row and column in the matrix.

    `x` and `y` are its column and row on the chip; NaN if it has none.
    """

    core: int
    name: str
    short: str
    group: int
    x: float
    y: float


@dataclass(frozen=True)
class Network:
    """What no window or selection changes."""

    places: list[Place]
    groups: list[str]
    """The name of each row of the matrix. Where there are many cores, neighbours share one."""
    rows: int
    columns: int
    is_laid_out: bool
    """Whether the grid is the chip's `layout`, as against an assumed square."""
    is_sized: bool

    def measure(self, asked: str | None) -> str:
        if asked not in (None, "messages", *["bytes"] * self.is_sized):
            known = "bytes or messages" if self.is_sized else "messages, since it gives no sizes"
            raise PimvizError(f"this run's traffic is measured in {known}; not in {quote(asked)}")
        return asked or ("bytes" if self.is_sized else "messages")


def flows_of(pairs: pd.DataFrame) -> list[Flow]:
    return [Flow(*row) for row in pairs[list(Flow._fields)].to_numpy(np.int64).tolist()]


def network_of_run(trace: Trace) -> Network:
    pairs = traffic(trace)
    ends = np.union1d(trace.cores["core"], pairs[["source", "target"]].to_numpy().ravel()).astype(int)
    cores, others = ends[ends >= 0].tolist(), ends[ends < 0].tolist()[::-1]
    rows, columns = trace.chip["network_config.layout"] if trace.chip else (0, 0)
    is_laid_out = bool(cores and rows > 0 and cores[-1] < rows * columns)
    columns = columns if is_laid_out else math.ceil(math.sqrt(len(cores))) or 1
    cells = cores if is_laid_out else range(len(cores))
    if not is_laid_out or rows * columns > _MOST_EMPTY_PLACES:
        rows = max(cells, default=0) // columns + 1
    size = math.ceil(len(cores) / _MOST_GROUPS) or 1
    groups = [cores[at : at + size] for at in range(0, len(cores), size)]
    places = [
        Place(core, place_name(core), str(core), at // size, cell % columns, cell // columns)
        for at, (core, cell) in enumerate(zip(cores, cells, strict=True))
    ]
    for at, core in enumerate(others, len(groups)):
        is_memory = core == GLOBAL_MEMORY
        places.append(
            Place(core, place_name(core), "memory" if is_memory else "?", at, math.nan, rows if is_memory else math.nan)
        )
    names = [place_name(own[0]) if len(own) == 1 else f"cores {own[0]} to {own[-1]}" for own in groups]
    return Network(
        places, names + list(map(place_name, others)), rows, columns, is_laid_out, bool(pairs["bytes"].gt(0).any())
    )


def amount_text(amount: int, measure: str) -> str:
    return format_bytes(amount) if measure == "bytes" else plural(amount, "message")


def flow_text(flows: Sequence[Flow]) -> str:
    messages = plural(sum(flow.messages for flow in flows), "message")
    if any(flow.bytes == NONE for flow in flows):
        return messages
    return WORDS["flow"].format(bytes=format_bytes(sum(flow.bytes for flow in flows)), messages=messages)


def traffic_summary(
    flows: Sequence[Flow], measure: str, window: Sequence[float] | None, layer: str | None
) -> tuple[str, str]:
    """Who talks to whom: a headline, and a line of detail."""
    where = {
        "window": ""
        if window is None
        else WORDS["window"].format(length=format_ns(window[1] - window[0]), start=format_ns(window[0])),
        "layer": "" if layer is None else WORDS["layer"].format(layer=layer),
    }
    ended = "" if window is None else WORDS["ended"]
    if not flows:
        return sentence(WORDS["none"].format(**where)), ended.strip()

    def total(chosen: Sequence[Flow], of: str = measure) -> int:
        return sum(flow.amount(of) for flow in chosen)

    top, whole = max(flows, key=lambda flow: flow.amount(measure)), total(flows) or 1
    amount = (
        WORDS["unsized_amount"]
        if measure == "bytes" and top.bytes == NONE
        else amount_text(top.amount(measure), measure)
    )
    ends = {"source": place_name(top.source), "target": place_name(top.target)}
    headline = WORDS["heaviest"].format(**where, **ends, amount=amount, share=percent(top.amount(measure) / whole))
    counts = {"messages": plural(total(flows, "messages"), "message"), "pairs": plural(len(flows), "pair")}
    detail = WORDS["sized" if measure == "bytes" else "unsized"].format(
        **counts, bytes=format_bytes(total(flows, "bytes"))
    )
    if measure == "bytes" and (unknown := sum(flow.bytes == NONE for flow in flows)):
        detail += WORDS["unknown"].format(pairs=plural(unknown, "pair"))
    if through := total([flow for flow in flows if flow.with_memory]):
        detail += WORDS["memory"].format(share=percent(through / whole))
    return sentence(headline), detail + ended


@dataclass(frozen=True)
class Shown:
    network: Network
    places: Mapping[int, Place]
    flows: list[Flow]
    measure: str
    headline: str


def flow_name(places: Mapping[int, Place], source: int, target: int) -> str:
    """As the selection's `flow` has it, such as "memory → 3"."""
    return WORDS["route"].format(source=places[source].short, target=places[target].short)


def shown_flows(
    source: Source,
    window: Sequence[float] | None,
    layer: str | None,
    measure: str | None,
    core: int | None,
    flow: Sequence[int] | None,
) -> Shown:
    trace = as_trace(source)
    network, flows = network_of_run(trace), flows_of(traffic(trace, window, layer))
    places, measure = {place.core: place for place in network.places}, network.measure(measure)
    if flow is not None and (not isinstance(flow, Sequence) or len(flow) != 2):
        raise PimvizError(f"a flow is (source, target); not {quote(flow)}")
    if absent := [end for end in [core, *(flow or ())] if end is not None and end not in places]:
        raise PimvizError(f"the run has no core {quote(absent[0])}", trace.name or None)
    return Shown(network, places, flows, measure, traffic_summary(flows, measure, window, layer)[0])


def rectangles(boxes: Sequence[Sequence[float]]) -> Spec:
    return {
        "x": [end for left, right, _, _ in boxes for end in (left, right, right, left, left, None)],
        "y": [end for _, _, top, bottom in boxes for end in (top, top, bottom, bottom, top, None)],
    }
