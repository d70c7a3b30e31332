// The arrays of lanes over a window of time, for the traces of `plots/lanes.py`. Its `lane_arrays` gives the same.

/** @import { Data, Figure, Span } from "../../shell/types.js" */
/** @import { Track } from "./track.js" */

/**
 * @typedef {{tracks: Track[], caption?: (span: number) => string | null | false}} Lane its tracks' kinds are inks
 * @typedef {Record<string, Data>} Arrays for each trace, by its `uid`
 * @typedef {{inks: Data[], sizes: Data}} Style `Ink`s with `isBar` and `text`, and `SIZES`
 */

export const NS_PER_S = 1e9;
const ROUNDING = 1e-6;

/** Text as `theme.text` escapes it. @param {string} text */
export const markup = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("%{", "%&#123;").replaceAll("$", "&#36;");

/** @param {Data} base @param {Data} more @returns {Data} */
export function merged(base, more) {
  const entries = Object.entries(more).map(([name, own]) => [name, own?.constructor === Object ? merged(base?.[name], own) : own]);
  return { ...base, ...Object.fromEntries(entries) };
}

/** The figure with these arrays. A trace whose `uid` has none is left out. @param {Figure} figure @param {Arrays} arrays @returns {Figure} */
export function filled({ data, layout }, arrays, changes = {}) {
  const fill = (/** @type {Data} */ trace) => {
    const own = arrays[trace.uid];
    if (trace.uid === undefined) return [trace];
    return own && own.x?.length !== 0 ? [merged(trace, { ...own, visible: true })] : [];
  };
  return { data: data.flatMap(fill), layout: merged(layout, changes) };
}

/** @param {number[]} positions @returns {Arrays} */
export const inLegend = (positions) => Object.fromEntries(positions.map((at) => [`key${at}`, { x: [null], y: [null] }]));

/** Rows of `left, right, top, bottom`, with times in ns, as the `x` and `y` of one scatter. @param {number[][]} boxes */
export function polygons(boxes, scale = NS_PER_S) {
  const [x, y] = [new Float64Array(6 * boxes.length), new Float64Array(6 * boxes.length)];
  boxes.forEach(([left, right, top, bottom], at) => {
    x.set([left / scale, right / scale, right / scale, left / scale, left / scale, Number.NaN], 6 * at);
    y.set([top, top, bottom, bottom, top, Number.NaN], 6 * at);
  });
  return { x, y };
}

/** A box for each run of marked bins. @param {(bin: number) => boolean} marked @param {Span} window @param {number} bins @param {number} y @param {number} height */
export function strokes(marked, [from, to], bins, y, height) {
  const boxes = [];
  for (let bin = 0; bin < bins; bin++) {
    const first = bin;
    while (bin < bins && marked(bin)) bin++;
    if (bin > first) boxes.push([from + (first * (to - from)) / bins, from + (bin * (to - from)) / bins, y - height / 2, y + height / 2]);
  }
  return boxes;
}

/** The ticks of lanes: all, or else about `most` of them, with those `kept`. @param {string[]} labels @param {number} most @param {number[]} kept */
export function laneAxis(labels, most, kept = []) {
  const every = Math.ceil(labels.length / most) || 1;
  const tickvals = [...labels.keys()].filter((y) => kept.includes(y) || (y % every === 0 && kept.every((at) => Math.abs(y - at) >= every)));
  return { tickvals, ticktext: tickvals.map((y) => labels[y]), range: [labels.length - 0.5, -0.5] };
}

/** The spans in the window that are bars, up to one more than `most`. @param {Track} track @param {Data[]} inks @param {Span} window @param {number} most */
function barsOf(track, inks, [from, to], most) {
  const spans = [];
  for (let [span, end] = track.range(from, to); span < end && spans.length <= most; span++) {
    if (inks[track.kinds[span]].isBar && track.edges[span] < to) spans.push(span);
  }
  return spans;
}

/** Paint the bins that hold bars into `rows`. @param {Float32Array[]} rows @param {Float64Array} times @param {number} width of a bin @param {Style} style */
function paintCells(rows, times, width, { inks, sizes: { levels } }) {
  const bars = [...inks.keys()].filter((ink) => inks[ink].isBar);
  for (let bin = 0, cell = 0; bin < rows[0].length; bin++, cell += inks.length) {
    let full = 0;
    for (const ink of bars) full += times[cell + ink];
    if (full <= width * ROUNDING ** 2) continue;
    const level = Math.max(0, Math.min(levels - 1, Math.ceil((full / width) * levels - ROUNDING) - 1));
    for (let row = 0, at = 0, reach = times[cell + bars[0]]; row < rows.length; row++) {
      while (reach < full * ((row + 0.5) / rows.length + ROUNDING)) reach += times[cell + bars[++at]];
      rows[row][bin] = bars[at] * levels + level;
    }
  }
}

/** @param {Map<number, Float32Array[]>} binned @param {number} stack @param {Span} window @param {number} bins */
function raster(binned, stack, [from, to], bins) {
  const [first, last] = [Math.min(...binned.keys()), Math.max(...binned.keys())];
  const [pitch, blank] = [stack + Number(stack > 1), new Float32Array(bins).fill(Number.NaN)];
  const z = Array.from(
    { length: (last - first + 1) * pitch },
    (_, row) => binned.get(first + Math.floor(row / pitch))?.[row % pitch] ?? blank,
  );
  const dx = (to - from) / bins / NS_PER_S;
  return { z, x0: from / NS_PER_S + dx / 2, dx, y0: first - (stack - 1) / 2 / pitch, dy: 1 / pitch };
}

/** It looks at a span every few bins, however many there are. @param {Lane[]} lanes @param {Style} style @param {Span} window @param {number} bins */
function captions(lanes, { inks, sizes }, [from, to], bins) {
  const width = (to - from) / bins;
  /** @type {Data[]} */
  const found = [];
  lanes.forEach(({ tracks: [track], caption }, y) => {
    for (let bin = 1, last = -1; bin < bins; bin += 2.5 * sizes.letter) {
      const span = track.at(from + bin * width);
      if (span < 0 || span === last) continue;
      last = span;
      const [left, ink] = [Math.max(from, track.edges[span]), inks[track.kinds[span]]];
      const length = Math.min(to, track.edges[span + 1]) - left;
      const words = length >= 3 * sizes.letter * width && ink.shape !== "none" && caption?.(span);
      if (words && (words.length + 1) * sizes.letter * width <= length)
        found.push({ y, left, length, ink, words, size: Math.floor(length / width + ROUNDING) });
    }
  });
  /** @type {Arrays} */
  const arrays = {};
  found.sort((a, b) => b.ink.isBar - a.ink.isBar || b.size - a.size);
  for (const { y, left, length, ink, words } of found.slice(0, sizes.most_captions)) {
    arrays[ink.text] ??= { y: [], base: [], x: [], text: [] };
    for (const [name, value] of Object.entries({ y, base: left / NS_PER_S, x: length / NS_PER_S, text: markup(words) }))
      arrays[ink.text][name].push(value);
  }
  return arrays;
}

/** Lane `i` lies at height `i`. @param {Lane[]} lanes @param {Style} style @param {Span} window @param {number} bins @returns {Arrays} */
export function laneArrays(lanes, style, window, bins) {
  const { inks, sizes } = style;
  const [from, to] = window;
  const [stack, width] = [lanes.length <= sizes.most_stacked ? sizes.stack : 1, (to - from) / bins];
  const most = Math.min(bins, Math.floor(sizes.most_boxes / lanes.length));
  const lines = [...inks.keys()].filter((ink) => inks[ink].shape === "line" || inks[ink].shape === "dots");
  /** @type {number[][][]} */
  const shapes = inks.map(() => []);
  const binned = new Map();
  const times = new Float64Array(bins * inks.length);
  lanes.forEach(({ tracks }, y) => {
    const bars = tracks.map((track) => barsOf(track, inks, window, most));
    const isFew = bars.flat().length <= most;
    if (!isFew)
      binned.set(
        y,
        Array.from({ length: stack }, () => new Float32Array(bins).fill(Number.NaN)),
      );
    tracks.forEach((track, index) => {
      track.bin(from, to, bins, times);
      for (const ink of lines)
        shapes[ink].push(...strokes((bin) => times[bin * inks.length + ink] > ROUNDING * width, window, bins, y + sizes.foot, sizes.line));
      if (!isFew) paintCells(binned.get(y), times, width, style);
      const { edges, kinds } = track;
      (isFew ? bars[index] : []).forEach((span, at, spans) => {
        const [left, right, least] = [Math.max(from, edges[span]), Math.min(to, edges[span + 1]), sizes.least_box * width];
        const isParted =
          kinds[spans[at + 1]] === kinds[span] && edges[spans[at + 1]] - right < width && right - left >= sizes.parted_box * width;
        shapes[kinds[span]].push([
          left,
          Math.max(isParted ? right - sizes.gap * width : right, left + least),
          y - sizes.bar / 2,
          y + sizes.bar / 2,
        ]);
      });
    });
  });
  return {
    ...Object.fromEntries(shapes.map((boxes, ink) => [`ink${ink}`, polygons(boxes)])),
    ...(binned.size > 0 && { cells: raster(binned, stack, window, bins) }),
    ...(stack > 1 && captions(lanes, style, window, bins)),
  };
}
