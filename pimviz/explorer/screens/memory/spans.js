// The arrays of the pictures of memory, as `plots/spans.py` makes them. A test holds the two equal.

import { bisect } from "../../shell/arrays.js";

/** @import { Data, Figure, Span } from "../../shell/types.js" */
/** @typedef {ArrayLike<number>} Column */
/** @typedef {{start: Column, end: Column, low: Column, high: Column}} Spans */
/** @typedef {Record<string, Data>} Arrays */

export const MOST_BOXES = 1500;
const COLUMNS = 320;
const ROWS = 200;
const STAIRS = 800;

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** A sentence of Python's, with values in its slots. @param {string} sentence @param {Data} values */
export const worded = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (slot, name) => values[name] ?? slot);

/** A trace with a `uid`, or an annotation with a `name`, is left out unless it gets arrays. @param {Figure} blank @param {Arrays} arrays */
export function filled(blank, arrays) {
  const change = (/** @type {Data} */ part, /** @type {Data} */ { values, ...changes } = {}) => ({
    ...part,
    ...changes,
    ...(values && { text: worded(part.text, values) }),
  });
  const fill = (/** @type {Data[]} */ parts, /** @type {string} */ key) =>
    parts.filter((part) => !(key in part) || part[key] in arrays).map((part) => change(part, arrays[part[key]]));
  const layout = { ...blank.layout, height: arrays.height ?? blank.layout.height, annotations: fill(blank.layout.annotations, "name") };
  for (const name of Object.keys(layout)) if (name.includes("axis")) layout[name] = change(layout[name], arrays[name]);
  return { data: fill(blank.data, "uid"), layout };
}

/** The positions below `count` that pass the test. @param {number} count @param {(id: number) => unknown} test */
export function where(count, test) {
  const ids = [];
  for (let id = 0; id < count; id++) if (test(id)) ids.push(id);
  return ids;
}

/** The spans that show between these times and addresses. @param {Spans} spans @param {Span} times @param {Span} addresses */
export function within({ start, end, low, high }, [from, to], [bottom, top]) {
  return where(start.length, (id) => end[id] >= from && start[id] <= to && high[id] > bottom && low[id] < top);
}

/** Those that are at a point, or else the nearest within a few pixels. @param {Spans} spans @param {Span} point @param {Span} times @param {Span} addresses */
export function under(spans, [x, y], times, addresses, counts = (/** @type {number} */ _id) => true) {
  const [dx, dy] = [(times[1] - times[0]) / 200, (addresses[1] - addresses[0]) / 120];
  const away = (/** @type {number} */ id) =>
    Math.max((spans.start[id] - x) / dx, (x - spans.end[id]) / dx, (spans.low[id] - y) / dy, (y - spans.high[id]) / dy, 0);
  const near = within(spans, [x - dx, x + dx], [y - dy, y + dy]).filter(counts);
  const least = near.reduce((best, id) => Math.min(best, away(id)), Infinity);
  return near.filter((id) => away(id) === least);
}

/** @param {Span} shown @param {number} most */
export const binaryStep = ([low, high], most) => 2 ** Math.max(0, Math.ceil(Math.log2((high - low) / most)));

/** @param {Spans} spans @param {number} id @param {Span} times @param {Span} addresses */
function cut({ start, end, low, high }, id, times, addresses) {
  return [clamp(start[id], ...times), clamp(end[id], ...times), clamp(low[id], ...addresses), clamp(high[id], ...addresses)];
}

/** @param {Spans} spans @param {number[]} ids @param {Span} times @param {Span} addresses @param {string[]} [names] */
export function boxes(spans, ids, times, addresses, names) {
  const [long, tall] = [times[1] - times[0], addresses[1] - addresses[0]];
  const bars = ids.map((id, at) => {
    const [left, right, low, high] = cut(spans, id, times, addresses);
    const [across, up] = [(right - left) / long, (high - low) / tall];
    const x = Math.max(right - left - (across > 0.006 ? long / 700 : 0), long / 2000);
    const width = high - low - (up > 0.01 ? tall / 400 : 0);
    return [left, x, low + width / 2, width, across > 0.03 && up > 0.022 ? names?.[at] : ""];
  });
  return Object.fromEntries(["base", "x", "y", "width", ...(names ? ["text"] : [])].map((name, at) => [name, bars.map((bar) => bar[at])]));
}

/** @param {Spans} spans @param {number[]} ids @param {Span} times @param {Span} addresses */
export function outlines(spans, ids, times, addresses) {
  const corners = ids.map((id) => cut(spans, id, times, addresses));
  return {
    x: corners.flatMap(([left, right]) => [left, right, right, left, left, NaN]),
    y: corners.flatMap(([, , low, high]) => [low, low, high, high, low, NaN]),
  };
}

/** @param {Spans} spans @param {number[]} ids @param {Column} kinds @param {number[]} ranks @param {Span} times @param {Span} addresses */
export function bins({ start, end, low, high }, ids, kinds, ranks, times, addresses) {
  const [perTime, perByte] = [COLUMNS / (times[1] - times[0]), ROWS / (addresses[1] - addresses[0])];
  // A span changes its kind's counts at its four corners, so its area costs nothing.
  /** @type {Int32Array[]} */
  const corners = [];
  for (const id of ids) {
    const left = clamp(Math.floor((start[id] - times[0]) * perTime), 0, COLUMNS - 1);
    const right = clamp(Math.ceil((end[id] - times[0]) * perTime), left + 1, COLUMNS);
    const bottom = clamp(Math.floor((low[id] - addresses[0]) * perByte), 0, ROWS - 1);
    const top = clamp(Math.ceil((high[id] - addresses[0]) * perByte), bottom + 1, ROWS);
    corners[kinds[id]] ??= new Int32Array((ROWS + 1) * (COLUMNS + 1));
    const own = corners[kinds[id]];
    own[bottom * (COLUMNS + 1) + left]++;
    own[bottom * (COLUMNS + 1) + right]--;
    own[top * (COLUMNS + 1) + left]--;
    own[top * (COLUMNS + 1) + right]++;
  }
  const [best, z] = [new Int32Array(ROWS * COLUMNS), Array.from({ length: ROWS }, () => new Uint8Array(COLUMNS))];
  corners.forEach((own, kind) => {
    const counts = new Int32Array(COLUMNS);
    for (let row = 0; row < ROWS; row++) {
      for (let column = 0, change = 0; column < COLUMNS; column++) {
        change += own[row * (COLUMNS + 1) + column];
        counts[column] += change;
        const score = counts[column] && counts[column] + (ranks[kind] << 28);
        if (score <= best[row * COLUMNS + column]) continue;
        best[row * COLUMNS + column] = score;
        z[row][column] = kind + 1;
      }
    }
  });
  const [dx, dy] = [(times[1] - times[0]) / COLUMNS, (addresses[1] - addresses[0]) / ROWS];
  return { z, x0: times[0] + dx / 2, dx, y0: addresses[0] + dy / 2, dy };
}

/** @param {Column} starts @param {Column} values @param {Span} times */
export function stairs(starts, values, [from, to]) {
  let first = bisect(starts, from);
  while (starts[first] === from) first++;
  const end = bisect(starts, to);
  const [x, y] = [[from], [values[first - 1] ?? 0]];
  if (end - first < STAIRS) {
    for (let at = first; at < end; at++) y[x.push(starts[at]) - 1] = values[at];
  } else {
    const width = (to - from) / STAIRS;
    for (let column = 0, at = first; column < STAIRS; column++) {
      [x[column], y[column]] = [from + width * column, values[at - 1] ?? 0];
      for (; at < end && Math.min((starts[at] - from) / width, STAIRS - 1) < column + 1; at++) y[column] = Math.max(y[column], values[at]);
    }
  }
  return { x: [...x, to], y: [...y, y[y.length - 1]] };
}

/** @param {number} at @param {Span} times @param {string[]} values */
export function pointerLabel(at, [from, to], values) {
  const leftwards = at > (from + to) / 2;
  return { x: at, xanchor: leftwards ? "right" : "left", xshift: leftwards ? -4 : 4, values };
}
