// Questions about the buffers of one memory, as `screens/memory.py` sends them.

import { bisect } from "../../shell/chart.js";
import { cell, row, rowCount } from "../../shell/table-data.js";

const COLOUR_OF_UNIT = { crossbar: "crossbar", vector: "vector", receive: "transfer", load: "memory", copy: "memory" };
export const WRITERS = { crossbar: "crossbar", vector: "vector", transfer: "receive", memory: "load, copy", muted: "other op", waiting: "nothing" };

export function colourOf({ buffers }, id) {
  const writer = cell(buffers.written_by, id);
  if (writer === null) return "waiting";
  if (Object.hasOwn(COLOUR_OF_UNIT, writer)) return COLOUR_OF_UNIT[writer];
  return /copy|dma|memcp/.test(writer) ? "memory" : /matmul|conv|vecmat|matvec/.test(writer) ? "crossbar" : /^(linalg|vector)\./.test(writer) ? "vector" : "muted";
}

export const buffer = (memory, id) => ({ id, ...row(memory.buffers, id), colour: colourOf(memory, id) });

/** The buffers for which `test(id)` holds. */
export function filter({ buffers }, test) {
  const ids = [];
  for (let id = 0, count = rowCount(buffers); id < count; id++) if (test(id)) ids.push(id);
  return ids;
}

/** The largest first. */
export function liveAt(memory, step) {
  const { first_step: first, last_step: last, bytes } = memory.buffers;
  return filter(memory, (id) => first[id] <= step && step <= last[id]).sort((a, b) => bytes[b] - bytes[a]);
}

function access({ accesses, operands }, at) {
  const [line, op, value] = operands[accesses.operand[at]];
  return { step: accesses.step[at], buffer: accesses.buffer[at], writes: Boolean(accesses.writes[at]), line, op, value };
}

export function accessesBetween(memory, first, last, id = null) {
  const { step, buffer: owner } = memory.accesses;
  const found = [];
  for (let at = bisect(step, first); step[at] <= last; at++) if (id === null || owner[at] === id) found.push(access(memory, at));
  return found;
}

export const accessesOf = (memory, id) => accessesBetween(memory, memory.buffers.first_step[id], memory.buffers.last_step[id], id);

/** The longest stretch `[first, last]` of steps in which a buffer is held but not touched, or null. */
export function longestIdle(accesses, around = null) {
  let best = null;
  for (let at = 1; at < accesses.length; at++) {
    const idle = [accesses[at - 1].step + 1, accesses[at].step - 1];
    const counts = idle[0] <= idle[1] && (around === null || (idle[0] <= around && around <= idle[1]));
    if (counts && (!best || idle[1] - idle[0] > best[1] - best[0])) best = idle;
  }
  return best;
}

/** The buffer that the selection means, by its own name or that of a view of it; the one nearest to `step`. */
export function selectedBuffer(memory, { line, value }, step) {
  if (line === undefined && value === undefined) return null;
  const { buffers, accesses, operands } = memory;
  const nearest = (ids) => ids.reduce((best, id) => (best === null || distance(id) < distance(best) ? id : best), null);
  const distance = (id) => Math.max(buffers.first_step[id] - step, step - buffers.last_step[id], 0);
  const declared = filter(memory, (id) => (line ?? buffers.line[id]) === buffers.line[id] && (value ?? cell(buffers.name, id)) === cell(buffers.name, id));
  if (declared.length) return nearest(declared);
  for (const test of [([at, , name]) => at === line && name === value, ([, , name]) => name === value, ([at]) => at === line]) {
    const fits = operands.map(test);
    const used = accesses.buffer.filter((_, at) => fits[accesses.operand[at]]);
    if (used.length) return nearest([...used].reverse());
  }
  return null;
}
