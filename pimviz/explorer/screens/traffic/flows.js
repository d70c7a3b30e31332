// Who sent how much to whom, over the whole run or in a window of it.

import { bytes, plural } from "../../shell/format.js";
import { GLOBAL_MEMORY } from "../timeline/words.js";

export const SHADES = [0.22, 0.4, 0.6, 0.8, 1];

export const withMemory = ({ source, target }) => source === GLOBAL_MEMORY || target === GLOBAL_MEMORY;
export const inkOf = (flow) => (withMemory(flow) ? "memory" : "transfer");
export const total = (flows, measure) => flows.reduce((sum, flow) => sum + Math.max(0, flow[measure]), 0);
export const amountText = (amount, measure) => (measure === "messages" ? plural(amount, "message") : amount < 0 ? "unknown" : bytes(amount));
export const flowText = (flow) => `${flow.bytes < 0 ? "" : `${bytes(flow.bytes)} in `}${plural(flow.messages, "message")}`;

/** Flows differ a thousandfold, so shades go by the square root of the amount. */
export const shadeOf = (amount, most) => Math.max(0, Math.ceil(Math.sqrt(Math.max(0, amount) / (most || 1)) * SHADES.length) - 1);
export const shadeLimit = (shade, most) => most * ((shade + 1) / SHADES.length) ** 2;

/** As `traffic` in Python, for the messages that ended in the window. */
export function flowsIn(run, [from, to]) {
  const { op, end, peer, bytes: sizes } = run.events;
  const [send, load, store] = ["send", "ld", "st"].map((name) => run.names.op.names.indexOf(name));
  const flows = new Map();
  for (const core of run.cores) {
    for (let [row, last] = run.rows(core); row < last; row++) {
      if ((op[row] !== send && op[row] !== load && op[row] !== store) || !(end[row] >= from && end[row] <= to)) continue;
      const [source, target] = op[row] === load ? [GLOBAL_MEMORY, core] : [core, op[row] === send ? peer[row] : GLOBAL_MEMORY];
      const key = `${source} ${target}`;
      if (!flows.has(key)) flows.set(key, { source, target, messages: 0, bytes: 0 });
      const flow = flows.get(key);
      flow.messages++;
      flow.bytes = flow.bytes < 0 || sizes[row] < 0 ? -1 : flow.bytes + sizes[row];
    }
  }
  return [...flows.values()];
}

/** The row of a flow's first message that ends at `from` or later, or -1. */
export function firstMessage(run, { source, target }, from) {
  const { end, peer } = run.events;
  const [core, op] = source === GLOBAL_MEMORY ? [target, "ld"] : [source, target === GLOBAL_MEMORY ? "st" : "send"];
  for (let [row, last] = run.rows(core); row < last; row++) {
    if (end[row] >= from && run.opName(row) === op && (op !== "send" || peer[row] === target)) return row;
  }
  return -1;
}
