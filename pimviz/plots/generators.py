"""Which lines of a generator each setting emits, and what one setting calls."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from pimviz.analysis.generators import Generator, Variants, read_generator
from pimviz.analysis.generators.generator import parts_of
from pimviz.analysis.generators.settings import Setting, setting_text
from pimviz.plots import theme
from pimviz.plots.theme import COLOURS, Spec
from pimviz.support.files import StrPath
from pimviz.support.units import plural

_MOST_CELLS = 400_000
_FEWEST_COLUMNS = 900
_MOST_WORDED_CELLS = 30_000
_MOST_NAMED_ROWS = 10
_SHOWN_MNEMONICS = 12
_SHADES = 4
_BY_NONE, _BY_ALL = _SHADES + 1, _SHADES + 2
_COLOURS = ["fill", *["crossbar"] * _SHADES, "muted", "pale"]


@dataclass(frozen=True)
class Emitted:
    """For each setting (a row) and each line from `first` on (a column), whether it is emitted."""

    variants: Variants
    settings: list[Setting]
    first: int
    cells: np.ndarray
    is_valid: np.ndarray

    @property
    def whole(self) -> tuple[float, float]:
        return self.first - 0.5, self.first + self.cells.shape[1] - 0.5

    @property
    def sentence(self) -> str:
        sizes, unreached = self.variants.settings["output_lines"][self.is_valid], self.variants.unreached
        tried = f"{plural(len(self.settings), 'setting')} tried"
        if not len(sizes):
            return f"{tried}: none can be worked out"
        never = f"None emits line {', '.join(map(str, unreached[:3]))}{' and others' * (len(unreached) > 3)}"
        return f"{tried}: from {sizes.min():,} to {plural(sizes.max(), 'line')}. " + (
            never if unreached else "Every line is emitted by some setting"
        )


_known: WeakKeyDictionary[Generator, Emitted] = WeakKeyDictionary()


def emitted_by(generator: Generator, settings: list[Setting] | None = None) -> Emitted:
    if settings is None and generator in _known:
        return _known[generator]
    variants, lines = generator.variants(settings), parts_of(generator).lines
    cells = variants.lines.reindex(range(lines[0], lines[-1] + 1), fill_value=False).to_numpy(bool).T
    tried = parts_of(generator).settings()[0] if settings is None else settings
    found = Emitted(variants, tried, lines[0], cells, variants.settings["error"].isna().to_numpy())
    return found if settings is not None else _known.setdefault(generator, found)


def _shades(emitted: Emitted, columns: slice, step: int) -> np.ndarray:
    """A cell for each setting and each `step` lines. Where lines share a cell, the share that is emitted shades it."""
    cells, unreached = emitted.cells[:, columns], np.array(emitted.variants.unreached, int) - emitted.first
    by_all = cells[emitted.is_valid].all(axis=0) & emitted.is_valid.any()
    varies, starts = cells.any(axis=0) & ~by_all, np.arange(0, cells.shape[1], step)
    own, varying, fixed = (
        np.add.reduceat(each, starts, axis=-1, dtype=np.int32) for each in (cells & varies, varies, by_all)
    )
    z = np.where(own > 0, -(-_SHADES * own // np.maximum(varying, 1)), _BY_ALL * np.outer(emitted.is_valid, fixed > 0))
    z[:, (unreached[(unreached >= columns.start) & (unreached < columns.stop)] - columns.start) // step] = _BY_NONE
    return z.astype(np.uint8)


def _setting_axis(settings: list[Setting]) -> tuple[Spec, list[float]]:
    """Few settings are all named; of more, the runs that share the first parameter's value. Also where those part."""
    first = next(iter(settings[0]), None) if len(settings) > _MOST_NAMED_ROWS else None
    names = [f"{first}={one.get(first)}" if first else setting_text(one) or "no switch" for one in settings]
    runs = [(name, len(list(rows))) for name, rows in itertools.groupby(names)]
    ends = np.cumsum([length for _, length in runs])
    ticks: dict[float, str] = {}
    for (name, length), end in zip(runs, ends.tolist(), strict=True):
        if not first or end - (length + 1) / 2 >= max(ticks, default=-np.inf) + len(settings) / _MOST_NAMED_ROWS:
            ticks[end - (length + 1) / 2] = theme.text(name)
    axis = {"range": [len(settings) - 0.5, -0.5], "tickvals": list(ticks), "ticktext": list(ticks.values())}
    borders = (ends[:-1] - 0.5).tolist() if len(runs) <= 4 * _MOST_NAMED_ROWS else []
    return axis | {"tickfont": {"family": theme.MONOSPACE, "size": 10}, "ticks": "", "ticklabelstandoff": 4}, borders


def _hover(generator: Generator, emitted: Emitted, columns: slice, step: int) -> Spec:
    cells = emitted.cells[:, columns]
    if step > 1 or cells.size > _MOST_WORDED_CELLS:
        return {"hovertemplate": "line %{x:d}<br>Zoom in for its text<extra></extra>"}
    lines = range(emitted.first + columns.start, emitted.first + columns.stop)
    texts = [theme.text(parts_of(generator).source.lines[line - 1].strip()[:100]) for line in lines]
    labels = [theme.text(setting_text(one) or "no switch") for one in emitted.settings]
    words = [
        [
            f"{label}<br>line {n} is {'not ' * (not on)}emitted<br>{text}"
            for n, on, text in zip(lines, row, texts, strict=True)
        ]
        for label, row in zip(labels, cells.tolist(), strict=True)
    ]
    return {"hoverinfo": "text", "hovertext": words}


@theme.picture
def generator_lines(
    generator: Generator | StrPath,
    settings: Iterable[Mapping[str, float]] | None = None,
    *,
    setting: Mapping[str, float] | None = None,
    line: int | None = None,
    window: tuple[float, float] | None = None,
) -> Spec:
    """A row per setting and a column per source line. By default, the settings are all those worth trying.

    The row of `setting` and the column of `line` are marked, and `window` is the span of lines to show.
    """
    generator = generator if isinstance(generator, Generator) else read_generator(generator)
    emitted = emitted_by(generator, None if settings is None else [dict(one) for one in settings])
    if not emitted.settings:
        return theme.figure("No setting is given", [])
    (rows, width), span = emitted.cells.shape, window or emitted.whole
    low = int(np.clip(span[0] + 0.5 - emitted.first, 0, width - 1))
    columns = slice(low, int(np.clip(np.ceil(span[1] + 0.5 - emitted.first), low + 1, width)))
    step = -(-(columns.stop - low) // max(_FEWEST_COLUMNS, _MOST_CELLS // rows))
    colours = [
        theme.tint(name, at / _SHADES) if name == "crossbar" else COLOURS[name] for at, name in enumerate(_COLOURS)
    ]
    cells = {
        "type": "heatmap",
        "z": _shades(emitted, columns, step),
        "x0": emitted.first + low + (step - 1) / 2,
        "dx": step,
    }
    cells |= {"zmin": 0, "zmax": _BY_ALL, "colorscale": [[at / _BY_ALL, each] for at, each in enumerate(colours)]}
    meanings = {"emitted by some settings": "crossbar", "by all": "pale", "by none": "muted", "not emitted": "fill"}
    keys = [
        theme.legend_key(name, colour)
        for name, colour in meanings.items()
        if emitted.variants.unreached or colour != "muted"
    ]
    row = emitted.settings.index(dict(setting)) if setting is not None and dict(setting) in emitted.settings else None
    thin = {"line": {"color": COLOURS["text"], "width": 1.2}}
    marks = [
        theme.outline(*emitted.whole, (row or 0) - 0.5, (row or 0) + 0.5)
        | thin
        | {"name": "setting", "visible": row is not None},
        theme.outline((line or 0) - 0.5, (line or 0) + 0.5, -0.5, rows - 0.5)
        | thin
        | {"name": "line", "visible": line is not None},
    ]
    axis, borders = _setting_axis(emitted.settings)
    gap = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "line": {"color": COLOURS["paper"], "width": 1}}
    return theme.figure(
        emitted.sentence,
        [cells | {"showscale": False} | _hover(generator, emitted, columns, step), *keys],
        height=50 + min(128, 14 * rows),
        margin={"t": 2, "b": 2, "r": 20},
        showlegend=True,
        xaxis={"range": list(span), "tickprefix": "line ", "tickformat": ",d"},
        yaxis=axis,
        shapes=[*({**gap, "y0": at, "y1": at} for at in borders), *marks],
    )


def calls_of(generator: Generator, setting: Mapping[str, object]) -> Counter[str]:
    stops = parts_of(generator).stops(setting)
    return Counter(name for piece in parts_of(generator).layout.pieces if not stops[piece.gate] for name in piece.calls)


@theme.picture
def generator_calls(generator: Generator | StrPath, setting: Mapping[str, float]) -> Spec:
    """How often the text of one setting calls each mnemonic, the commonest first."""
    counts = calls_of(generator if isinstance(generator, Generator) else read_generator(generator), setting)
    bars, rest = counts.most_common()[:_SHOWN_MNEMONICS], counts.most_common()[_SHOWN_MNEMONICS:]
    bars += [(plural(len(rest), "other"), sum(count for _, count in rest))] * bool(rest)
    rows, lengths, names = list(range(len(bars))), [count for _, count in bars], [theme.text(name) for name, _ in bars]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": lengths,
        "y": rows,
        "width": 0.45,
        "marker": {"color": COLOURS["muted"]},
    }
    trace |= {"texttemplate": "%{x:,}", "textposition": "outside", "constraintext": "none", "cliponaxis": False}
    hover = [f"{name}: {plural(count, 'call')}" for name, count in zip(names, lengths, strict=True)]
    return theme.figure(
        f"{setting_text(setting) or 'The generator'} emits {plural(counts.total(), 'call')}",
        [trace | {"hoverinfo": "text", "hovertext": hover}],
        height=21 * len(bars) + 10,
        margin={"l": 2, "r": 36, "t": 2, "b": 2},
        xaxis={"range": [0, max(lengths, default=1)], "visible": False},
        yaxis={
            "range": [len(bars) - 0.5, -0.5],
            "tickvals": rows,
            "ticktext": names,
            "ticks": "",
            "ticklabelstandoff": 6,
        },
    )
