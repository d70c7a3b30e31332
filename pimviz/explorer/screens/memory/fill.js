// The arrays of a dump's memory, as `plots/memory.py` makes them. A test holds the two equal.

import { bisect } from "../../shell/arrays.js";
import { bytes, count, hex, plural } from "../../shell/format.js";
import { binaryStep, bins, boxes, MOST_BOXES, outlines, pointerLabel, stairs, where, within } from "./spans.js";

/** @import { Data, Selection, Span } from "../../shell/types.js" */
/** @import { Arrays } from "./spans.js" */
/** @typedef {Data} Memory What `data.py` packs, with its `spans`, the `starts` of its steps, and what is `shared`. */

const SIGNS = 120;

/** @param {Data} packed @param {Data} shared @returns {Memory} */
export function unpacked(packed, shared) {
  const { first_step: first, last_step: last, address, bytes: size } = packed.buffers;
  const start = first.map((/** @type {number} */ step) => step - 0.5);
  const end = last.map((/** @type {number} */ step) => step + 0.5);
  const high = address.map((/** @type {number} */ low, /** @type {number} */ id) => low + size[id]);
  const starts = Float64Array.from(packed.live, (_, step) => step - 0.5);
  return { ...packed, ...shared, starts, spans: { start, end, low: address, high } };
}

/** @param {Memory} memory @param {number} id @returns {string} */
export const nameOf = ({ buffers, categories }, id) => categories.name[buffers.name[id]];

/** The positions in `uses` of a buffer's accesses. @param {Memory} memory @param {number} id */
export function usesOf({ buffers, uses }, id) {
  const found = [];
  for (let at = bisect(uses.step, buffers.first_step[id]); uses.step[at] <= buffers.last_step[id]; at++) {
    if (uses.buffer[at] === id) found.push(at);
  }
  return found;
}

/** The steps on either side of the longest stretch without an access, if there is one. @param {number[]} steps */
export function longestIdle(steps) {
  let best = 0;
  for (let at = 1; at + 1 < steps.length; at++) if (steps[at + 1] - steps[at] > steps[best + 1] - steps[best]) best = at;
  return steps[best + 1] - steps[best] > 1 ? [steps[best], steps[best + 1]] : null;
}

/** The step to show, and the buffer that the selection declares or uses. @param {Memory} memory @param {Selection} selection @returns {[number, number | null]} */
export function focus(memory, { line, value, step }) {
  const { buffers, uses } = memory;
  const near = step ?? memory.peak.step;
  if (line === undefined && value === undefined) return [near, null];
  const name = memory.categories.name.indexOf(value);
  const declares = (/** @type {number} */ id) =>
    (line === undefined || buffers.line[id] === line) && (value === undefined || buffers.name[id] === name);
  const used = (/** @type {boolean} */ byLine, /** @type {boolean} */ byName) =>
    where(uses.step.length, (at) => (!byLine || uses.line[at] === line) && (!byName || uses.value[at] === name))
      .map((at) => uses.buffer[at])
      .reverse();
  const searches = [() => where(buffers.line.length, declares), () => used(true, true), () => used(false, true), () => used(true, false)];
  const away = (/** @type {number} */ id) => Math.max(buffers.first_step[id] - near, near - buffers.last_step[id], 0);
  for (const search of searches) {
    const found = search();
    if (found.length === 0) continue;
    const chosen = found.reduce((best, id) => (away(id) < away(best) ? id : best));
    return [step ?? uses.step[usesOf(memory, chosen).find((at) => uses.line[at] === line) ?? -1] ?? near, chosen];
  }
  return [near, null];
}

const stepAxis = (/** @type {Span} */ steps) => ({ range: steps, dtick: steps[1] - steps[0] <= 12 ? 1 : null });

/** @param {Memory} memory @param {number} step @param {Span} steps @returns {Arrays} */
export function liveArrays({ starts, live, highest, peak, top }, step, steps) {
  return {
    live: stairs(starts, live, steps),
    highest: stairs(starts, highest, steps),
    cursor: { x: [step, step], y: [0, 2 * top] },
    label: pointerLabel(step, steps, [step === peak.step ? "peak " : "", bytes(live[step]), count(step)]),
    xaxis: stepAxis(steps),
  };
}

/** @param {Memory} memory @param {number} id */
export function hoverValues(memory, id) {
  const { bytes: size, address, first_step: first, last_step: last, line } = memory.buffers;
  const place = [bytes(size[id]), hex(address[id]), memory.origins[memory.byCompiler[id]]];
  return [nameOf(memory, id), ...place, count(first[id]), count(last[id]), line[id]];
}

/** @param {Memory} memory @param {Span} steps @param {Span} addresses */
export const inSight = ({ spans }, steps, addresses) => within(spans, [steps[0] + 1e-9, steps[1] - 1e-9], addresses);

/** @param {Memory} memory @param {number} step @param {number | null} chosen @param {Span} steps @param {Span} addresses @returns {Arrays} */
export function mapArrays(memory, step, chosen, steps, addresses) {
  const { spans, buffers, colours } = memory;
  const ids = inSight(memory, steps, addresses);
  const isLive = (/** @type {number} */ id) => buffers.first_step[id] <= step && step <= buffers.last_step[id];
  const kinds = memory.kinds.map((/** @type {number} */ kind, /** @type {number} */ id) => kind + (isLive(id) ? colours.length : 0));
  /** @type {Arrays} */
  const arrays = {
    cursor: { x: [step, step], y: addresses },
    xaxis: stepAxis(steps),
    yaxis: { range: addresses, dtick: binaryStep(addresses, 8) },
  };
  if (ids.length > MOST_BOXES) {
    const ranks = [0, 1].flatMap((rank) => colours.map(() => rank));
    arrays.bins = bins(spans, ids, kinds, ranks, steps, addresses);
  } else {
    for (const kind of new Set(ids.map((id) => kinds[id]))) {
      const own = ids.filter((id) => kinds[id] === kind);
      const customdata = own.map((id) => {
        const [name, ...rest] = hoverValues(memory, id);
        return [buffers.line[id], buffers.first_step[id], memory.labels[name] ?? name, ...rest];
      });
      const names = customdata.map((row) => row[2]);
      arrays[`kind${kind}`] = { ...boxes(spans, own, steps, addresses, names), customdata };
    }
    const given = ids.filter((id) => memory.byCompiler[id]);
    if (given.length) arrays.compiler = outlines(spans, given, steps, addresses);
  }
  return { ...arrays, ...(chosen !== null && ids.includes(chosen) && chosenArrays(memory, chosen, steps, addresses)) };
}

/** @param {Memory} memory @param {number} chosen @param {Span} steps @param {Span} addresses @returns {Arrays} */
function chosenArrays(memory, chosen, steps, addresses) {
  const { uses } = memory;
  const own = usesOf(memory, chosen);
  /** @type {Arrays} */
  const arrays = { selected: outlines(memory.spans, [chosen], steps, addresses) };
  const [, low, high] = arrays.selected.y;
  const level = low + Math.min((high - low) / 2, (addresses[1] - addresses[0]) / 40);
  const slot = (/** @type {number} */ step) => Math.floor(((step - steps[0]) * SIGNS) / (steps[1] - steps[0]));
  ["reads", "writes"].forEach((name, writes) => {
    const all = own.flatMap((at) =>
      uses.writes[at] === writes && uses.step[at] > steps[0] && uses.step[at] < steps[1] ? [uses.step[at]] : [],
    );
    const x = all.filter((step, at) => at === 0 || slot(step) !== slot(all[at - 1]));
    if (x.length) arrays[name] = { x, y: x.map(() => level) };
  });
  const idle = longestIdle(own.map((at) => uses.step[at]));
  if (!idle) return arrays;
  const stretch = { start: [idle[0] + 0.5], end: [idle[1] - 0.5], low: [low], high: [high] };
  return { ...arrays, idle: boxes(stretch, [0], steps, addresses, [plural(idle[1] - idle[0] - 1, "step")]) };
}
