// The arrays and the frame of a program's memory, as `plots/addresses.py` makes them. A test holds the two equal.

import { bytes, hex, ns } from "../../shell/format.js";
import { binaryStep, bins, boxes, MOST_BOXES, outlines, pointerLabel, stairs, where, within } from "../memory/spans.js";

/** @import { Data, Span } from "../../shell/types.js" */
/** @import { Arrays } from "../memory/spans.js" */
/** @import { Accesses } from "./accesses.js" */
/** @typedef {ReturnType<typeof prepared>} Prepared */

export const NS_PER_S = 1e9;

/**
 * All that does not change with the zoom. The accesses come first among the spans, and then what they leave live.
 * @param {Accesses} found @param {Data} words
 */
export function prepared(found, words) {
  const { spans: held, writers } = found.held();
  const join = (/** @type {"start" | "end" | "low" | "high"} */ name) => Float64Array.from(found.spans[name].concat(held[name]));
  const spans = { start: join("start"), end: join("end"), low: join("low"), high: join("high") };
  const seconds = (/** @type {ArrayLike<number>} */ times) => Float64Array.from(times, (time) => time / NS_PER_S);
  const kindOf = (/** @type {number} */ id) =>
    1 + words.colours[found.program.op[found.row[id]]] + (found.writes(id) ? words.meanings.length : 0);
  const live = found.core === null ? null : found.liveSeries();
  return {
    found,
    words,
    spans,
    places: { ...spans, start: seconds(spans.start), end: seconds(spans.end) },
    rows: Int32Array.from(found.row.concat(writers.map((id) => found.row[id]))),
    kinds: Uint8Array.from(spans.start, (_, id) => (id < found.event.length ? kindOf(id) : 0)),
    live: live && { starts: seconds(live.starts), values: Float64Array.from(live.values) },
  };
}

/** A test of whether a row of the program works for the layer, if there is one. @param {Data} layers @param {string | null} layer */
export function layerTest(layers, layer) {
  const code = layers?.names.indexOf(layer);
  return (/** @type {number} */ row) => layer === null || layers.codes[row] === code;
}

/** @param {Prepared} memory @param {(row: number) => boolean} inLayer @param {Span} window @param {Span} addresses */
export const inSight = ({ spans, rows }, inLayer, window, addresses) => within(spans, window, addresses).filter((id) => inLayer(rows[id]));

/** @param {Prepared} memory @param {number} id */
export function hoverValues({ found, words, spans }, id) {
  const { run, program } = found;
  const [event, low, high, start] = [found.event[id], spans.low[id], spans.high[id], spans.start[id]];
  const place = [run.coreOf(event), run.events.pc[event], run.events.round[event] || null];
  const what = [program.kind(found.row[id]).name, words.verbs[Number(found.writes(id))], hex(low), hex(high - 1), bytes(high - low)];
  return [...place, ...what, ns(start), ns(Number((spans.end[id] - start).toFixed(3)))];
}

/** @param {Prepared} memory @param {number[]} ids @param {number} event @param {number | null} peak @param {Span} window @param {Span} addresses */
export function addressArrays(memory, ids, event, peak, window, addresses) {
  const { found, places, kinds, live } = memory;
  const colours = memory.words.meanings.length;
  /** @type {Span} */
  const times = [window[0] / NS_PER_S, window[1] / NS_PER_S];
  /** @type {Arrays} */
  const arrays = { xaxis: { range: times }, yaxis: { range: addresses, dtick: binaryStep(addresses, 8) } };
  if (ids.length > MOST_BOXES) {
    const ranks = Array.from({ length: 1 + 2 * colours }, (_, kind) => Math.ceil(kind / colours));
    arrays.bins = bins(places, ids, kinds, ranks, times, addresses);
  }
  for (const kind of new Set(ids.length > MOST_BOXES ? [] : ids.map((id) => kinds[id]))) {
    const own = ids.filter((id) => kinds[id] === kind);
    const customdata = kind ? own.map((id) => hoverValues(memory, id)) : [];
    const names = kind > colours ? customdata.map((row) => row[3]) : undefined;
    arrays[`kind${kind}`] = { ...boxes(places, own, times, addresses, names), customdata };
  }
  const own = found.of(event).filter((id) => ids.includes(id));
  if (own.length) {
    const { x, y } = outlines(places, own, times, addresses);
    const isSmall = (/** @type {number} */ at) =>
      x[at + 1] - x[at] < (times[1] - times[0]) / 80 && y[at + 2] - y[at] < (addresses[1] - addresses[0]) / 40;
    const small = where(x.length, (at) => at % 6 === 0 && isSmall(at));
    const rings = { x: small.map((at) => (x[at] + x[at + 1]) / 2), y: small.map((at) => (y[at] + y[at + 2]) / 2) };
    Object.assign(arrays, { halo: { x, y }, selected: { x, y }, rings });
  }
  if (live) arrays.live = stairs(live.starts, live.values, times);
  if (peak !== null && window[0] <= peak && peak <= window[1])
    Object.assign(arrays, { peak: {}, label: pointerLabel(peak / NS_PER_S, times, []) });
  return arrays;
}

/** Those accesses, as `timed_accesses` gives them. @param {Accesses} found @param {number[]} ids */
export function frameOf(found, ids) {
  const { run, program, event, spans } = found;
  return {
    core: ids.map((id) => run.coreOf(event[id])),
    pc: ids.map((id) => run.events.pc[event[id]]),
    round: ids.map((id) => run.events.round[event[id]]),
    op: ids.map((id) => program.kind(found.row[id]).name),
    role: ids.map((id) => (found.writes(id) ? "write" : "read")),
    address: ids.map((id) => spans.low[id]),
    bytes: ids.map((id) => spans.high[id] - spans.low[id]),
    exact: ids.map((id) => found.exact[id]),
    from_ns: ids.map((id) => spans.start[id]),
    to_ns: ids.map((id) => spans.end[id]),
  };
}
