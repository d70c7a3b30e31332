// The flows of a window or a layer, and their headline: `traffic` and `plots/flows.py` give the same.

import { bytes, ns, percent, plural } from "../../shell/format.js";
import { worded } from "../timeline/figure.js";
import { GLOBAL_MEMORY } from "../timeline/words.js";

/** @import { Data, Span } from "../../shell/types.js" */

/**
 * @typedef {{source: number, target: number, messages: number, bytes: number}} Flow
 * @typedef {{window?: Span, layer?: string, measure: "bytes" | "messages", core?: number, flow?: number[]}} Choice
 */

export const withMemory = (/** @type {Flow} */ { source, target }) => source === GLOBAL_MEMORY || target === GLOBAL_MEMORY;
export const capital = (/** @type {string} */ text) => text[0].toUpperCase() + text.slice(1);

/** @param {Flow[]} flows @param {Choice["measure"]} measure */
export const total = (flows, measure) => flows.reduce((sum, flow) => sum + Math.max(0, flow[measure]), 0);

/** Equal flows keep their order. @param {Flow[]} flows @param {Choice["measure"]} measure */
export const heaviest = (flows, measure) => flows.toSorted((a, b) => Math.max(0, b[measure]) - Math.max(0, a[measure]));

/** @param {number} amount @param {Choice["measure"]} measure */
export const amountText = (amount, measure) => (measure === "bytes" ? bytes(amount) : plural(amount, "message"));

/** @param {Data} network @param {Flow[]} flows */
export function flowText({ words }, flows) {
  const messages = plural(total(flows, "messages"), "message");
  return flows.some((flow) => flow.bytes < 0) ? messages : worded(words.flow, { bytes: bytes(total(flows, "bytes")), messages });
}

/** @param {Data} network @returns {Map<number, Data>} */
export const placesOf = (network) => new Map(network.places.map((/** @type {Data} */ place) => [place.core, place]));

/** As the selection's `flow` has it. @param {Data} network @param {Map<number, Data>} places @param {Flow} flow */
export const flowName = ({ words }, places, { source, target }) =>
  worded(words.route, { source: places.get(source).short, target: places.get(target).short });

/** The flows, each with the `first` event that counts for it. @param {Data} run @param {Data} layers @param {Omit<Choice, "measure">} choice */
export function flowsIn(run, layers, { window: [from, to] = [-Infinity, Infinity], layer }) {
  const { op, end, peer, bytes: sizes } = run.events;
  const [send, load, store] = ["send", "ld", "st"].map((name) => run.names.op.names.indexOf(name));
  const wanted = layers?.names.indexOf(layer);
  /** @type {Map<string, Flow & {first: number}>} */
  const flows = new Map();
  for (const core of run.cores) {
    for (let [row, last] = run.rows(core); row < last; row++) {
      if ((op[row] !== send && op[row] !== load && op[row] !== store) || !(end[row] >= from && end[row] <= to)) continue;
      if (layer !== undefined && layers.codes[row] !== wanted) continue;
      const [source, target] = op[row] === load ? [GLOBAL_MEMORY, core] : [core, op[row] === send ? peer[row] : GLOBAL_MEMORY];
      const flow = flows.get(`${source} ${target}`) ?? { source, target, messages: 0, bytes: 0, first: row };
      flows.set(`${source} ${target}`, flow);
      flow.messages++;
      flow.bytes = flow.bytes < 0 || sizes[row] < 0 ? -1 : flow.bytes + sizes[row];
    }
  }
  return [...flows.values()].sort((a, b) => a.source - b.source || a.target - b.target);
}

/** @param {Data} network @param {Flow[]} flows @param {Choice} choice */
export function summary(network, flows, { measure, window, layer }) {
  const { words } = network;
  const where = {
    window: window ? worded(words.window, { length: ns(window[1] - window[0]), start: ns(window[0]) }) : "",
    layer: layer === undefined ? "" : worded(words.layer, { layer }),
  };
  const ended = window ? words.ended : "";
  if (flows.length === 0) return [capital(worded(words.none, where)), ended.trim()];
  const [[top], whole, places] = [heaviest(flows, measure), total(flows, measure) || 1, placesOf(network)];
  const amount = top[measure] < 0 ? words.unsized_amount : amountText(top[measure], measure);
  const ends = { source: places.get(top.source).name, target: places.get(top.target).name };
  const counts = {
    messages: plural(total(flows, "messages"), "message"),
    pairs: plural(flows.length, "pair"),
    bytes: bytes(total(flows, "bytes")),
  };
  const [unknown, through] = [flows.filter((flow) => flow[measure] < 0).length, total(flows.filter(withMemory), measure)];
  const detail = [
    worded(measure === "bytes" ? words.sized : words.unsized, counts),
    unknown ? worded(words.unknown, { pairs: plural(unknown, "pair") }) : "",
    through ? worded(words.memory, { share: percent(through / whole) }) : "",
  ];
  return [
    capital(worded(words.heaviest, { ...where, ...ends, amount, share: percent(total([top], measure) / whole) })),
    detail.join("") + ended,
  ];
}
