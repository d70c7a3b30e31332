// Every event of a run, as `packing.py` packs them. Rows are those of the trace's `events`.

import { bisect } from "../../shell/arrays.js";

const PS_PER_NS = 1000;
const runs = new WeakMap();

export const hasBit = (mask, index) => (mask[index >> 3] >> (index & 7)) & 1;

/** Give `target` a property that is computed when first read. */
export function lazily(target, name, compute) {
  const get = () => Object.defineProperty(target, name, { value: compute() })[name];
  Object.defineProperty(target, name, { get, configurable: true });
}

function unpackTimes({ mask, values, unit, fromStart }, count, events) {
  const times = new Float64Array(count).fill(NaN);
  const start = fromStart ? events.start : null;
  for (let row = 0, next = 0, ps = 0; row < count; row++) {
    if (!hasBit(mask, row)) continue;
    ps = (start ? Math.round(start[row] * PS_PER_NS) || 0 : ps) + values[next++] * unit;
    times[row] = ps / PS_PER_NS;
  }
  return times;
}

export function unpackSparse({ mask, values, usual = -1 }, count, fromRow) {
  const Whole = values instanceof Uint32Array || values instanceof Float64Array ? Float64Array : Int32Array;
  const column = new (values instanceof Float32Array ? Float32Array : Whole)(count).fill(usual);
  for (let row = 0, next = 0; row < count; row++) {
    if (hasBit(mask, row)) column[row] = values[next++] + (fromRow ? row : 0);
  }
  return column;
}

function unpackSteady({ at, values }, count, fromRow) {
  const column = new Int32Array(count);
  at.forEach((first, index) => column.fill(values[index], first, at[index + 1] ?? count));
  if (fromRow) for (let row = 0; row < count; row++) column[row] += row;
  return column;
}

export class Run {
  constructor(packed) {
    const { length, mode, period, cores, starts, names } = packed;
    const count = starts.at(-1);
    Object.assign(this, { length, mode, period, cores, starts, names, count, partnered: packed.links.partner.values.length });
    /** Columns over all rows. Times are in ns, and NaN for never; other numbers are -1 for none. */
    const events = (this.events = {});
    const define = (columns, unpack) => Object.entries(columns).forEach(([name, column]) => lazily(events, name, () => unpack(column, name)));
    define(packed.times, (column) => unpackTimes(column, count, events));
    define(packed.sparse, (column) => unpackSparse(column, count, false));
    define(packed.links, (column) => unpackSparse(column, count, true));
    define(packed.steady, (column, name) => unpackSteady(column, count, name === "pc"));
    define(names, (column) => column.codes);
  }

  /** A core's rows, as `[first, end)`. */
  rows(core) {
    const slot = bisect(this.cores, core);
    return this.cores[slot] === core ? [this.starts[slot], this.starts[slot + 1]] : [0, 0];
  }

  coreOf(row) {
    return this.cores[bisect(this.starts, row + 1) - 1];
  }

  /** The row of an instruction, or -1. If it has no such round, its first. */
  rowAt(core, pc, round = 0) {
    const [first, end] = this.rows(core);
    const { pc: pcs, round: rounds } = this.events;
    if (first + pc < end && pcs[first + pc] === pc && rounds[first + pc] === round) return first + pc;
    const own = pcs.subarray(first, end);
    for (let index = own.indexOf(pc); index >= 0; index = own.indexOf(pc, index + 1)) {
      if (rounds[first + index] === round) return first + index;
    }
    return own.includes(pc) ? first + own.indexOf(pc) : -1;
  }

  /** The word in a column of names: "op", "unit" or "cause". */
  name(column, row) {
    const { codes, names } = this.names[column];
    return String(names[codes[row]] ?? "unknown");
  }

  opName(row) {
    return this.name("op", row);
  }

  /** When an event begins: a scalar, and an instruction that never started, on being decoded. NaN if never. */
  begin(row) {
    const start = this.events.start[row];
    return Number.isNaN(start) ? this.events.decode[row] : start;
  }

  /** When it is over. What started and never ended lasts to the end of the run. */
  finish(row) {
    const { start, end, decode } = this.events;
    if (Number.isNaN(start[row])) return Math.min(decode[row] + this.period, this.length);
    return Number.isNaN(end[row]) ? this.length : end[row];
  }
}

export async function loadRun(app, handle) {
  const packed = await app.load(handle);
  if (!runs.has(packed)) runs.set(packed, new Run(packed));
  return runs.get(packed);
}
