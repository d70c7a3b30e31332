// The accesses to one memory, as `analysis/occupancy/accesses.py` joins them. A test holds the two equal.

import { bisect } from "../../shell/arrays.js";
import { QUALITY } from "../source/program.js";

/** @import { Data } from "../../shell/types.js" */

const MOST_PIECES_AN_ACCESS = 256;

const numbers = () => /** @type {number[]} */ ([]);
const noSpans = () => ({ start: numbers(), end: numbers(), low: numbers(), high: numbers() });

/** The addresses at which memory is cut into pieces, and the pieces of each range. @param {number[]} low @param {number[]} high */
function pieces(low, high, slots = low.length) {
  let edges = Float64Array.from(new Set([...low, ...high])).sort();
  for (;;) {
    const [first, end] = [low.map((address) => bisect(edges, address + 1) - 1), high.map((address) => bisect(edges, address))];
    if (end.reduce((sum, piece, id) => sum + piece - first[id], 0) <= MOST_PIECES_AN_ACCESS * slots) return { edges, first, end };
    edges = edges.filter((_, index) => index % 2 === 0 || index === edges.length - 1);
  }
}

export class Accesses {
  /** Those to a core's local memory, or with no `core` to global memory. @param {Data} program @param {Data} run @param {number | null} core */
  constructor(program, run, core) {
    this.program = program;
    this.run = run;
    this.core = core;
    this.event = numbers();
    this.row = numbers();
    this.operand = numbers();
    this.spans = noSpans();
    /** The program's row of each access that the run never got to. */
    this.missed = numbers();
    /** @type {boolean[]} */
    this.exact = [];
    /** @type {number[] | undefined} */
    this.byTime = undefined;
    const isHere = (/** @type {Data} */ column, /** @type {number} */ op) =>
      column.has[op] && Boolean(column.global[op]) === (core === null);
    /** @type {number[][]} */
    this.operandsOf = Array.from(program.kinds, (_, op) => [2, 1, 0].filter((index) => isHere(program.columns[index], op)));
    for (const owner of core === null ? program.cores : [core]) {
      const [[first, end], [firstRow]] = [run.rows(owner), program.rows(owner)];
      for (let event = first; event < end; event++) {
        const row = firstRow + run.events.pc[event];
        for (const index of this.operandsOf[program.op[row]]) this.add(event, row, index);
      }
    }
  }

  /** @param {number} event @param {number} row @param {number} index */
  add(event, row, index) {
    const { address, bytes, quality } = this.program.operand(row, index);
    if (!bytes) return;
    const [from, to] = this.touched(event, this.program.kind(row).name);
    if (Number.isNaN(from)) return void this.missed.push(row);
    this.event.push(event);
    this.row.push(row);
    this.operand.push(index);
    this.exact.push(quality === QUALITY.exact);
    this.spans.start.push(from);
    this.spans.end.push(Number.isNaN(to) ? this.run.length : to);
    this.spans.low.push(address);
    this.spans.high.push(address + bytes);
  }

  /** When an event touches this memory. A transfer touches none while it waits. @param {number} event @param {string} op */
  touched(event, op) {
    const { events } = this.run;
    if (op === "sld") return [events.decode[event], events.decode[event]];
    if (Number.isNaN(events.waitStart[event])) return [events.start[event], events.end[event]];
    if (this.core === null) return [events.waitStart[event], events.waitEnd[event]];
    return op === "st" ? [events.start[event], events.waitStart[event]] : [events.waitEnd[event], events.end[event]];
  }

  /** @param {number} id */
  writes(id) {
    return this.operand[id] === 0;
  }

  /** @param {number} event */
  of(event) {
    const first = bisect(this.event, event);
    return Array.from({ length: bisect(this.event, event + 1) - first }, (_, index) => first + index);
  }

  /** The bytes of each write until their last read, the latest write first; and the write of each such span. */
  held() {
    const [spans, writers] = [noSpans(), numbers()];
    if (this.core === null) return { spans, writers };
    const { edges, first, end } = pieces(this.spans.low, this.spans.high);
    const lastRead = new Float64Array(edges.length).fill(-Infinity);
    for (let id = this.event.length - 1; id >= 0; id--) {
      for (let piece = first[id]; piece < end[id]; piece++) {
        const [until, last] = [lastRead[piece], writers.length - 1];
        lastRead[piece] = this.writes(id) ? -Infinity : Math.max(until, this.spans.end[id]);
        if (!this.writes(id) || until <= this.spans.start[id]) continue;
        if (writers[last] !== id || spans.high[last] !== edges[piece] || spans.end[last] !== until) {
          writers.push(id);
          spans.start.push(this.spans.start[id]);
          spans.end.push(until);
          spans.low.push(edges[piece]);
        }
        spans.high[writers.length - 1] = edges[piece + 1];
      }
    }
    return { spans, writers };
  }

  /** The live bytes at each pc of the core, as `core/isa/footprint.py` counts them. A report has no room for them. */
  liveByPc() {
    const { program } = this;
    const [firstRow, endRow] = program.rows(this.core);
    const [pcs, operands, low, high] = [numbers(), numbers(), numbers(), numbers()];
    let entries = 0;
    for (let row = firstRow; row < endRow; row++) {
      entries += Number(this.touches(row));
      for (const index of this.operandsOf[program.op[row]]) {
        const { address, bytes } = program.operand(row, index);
        if (bytes)
          for (const [column, value] of /** @type {const} */ ([
            [pcs, row - firstRow],
            [operands, index],
            [low, address],
            [high, address + bytes],
          ]))
            column.push(value);
      }
    }
    const { edges, first, end } = pieces(low, high, 3 * entries);
    const [live, counted] = [new Float64Array(endRow - firstRow + 1), new Int32Array(edges.length).fill(-1)];
    pcs.forEach((pc, id) => {
      for (let piece = first[id]; piece < end[id]; piece++) {
        if (counted[piece] === pc || (operands[id] !== 0 && counted[piece] < 0)) continue;
        live[operands[id] === 0 ? pc : counted[piece] + 1] += edges[piece + 1] - edges[piece];
        live[pc + 1] -= edges[piece + 1] - edges[piece];
        counted[piece] = pc;
      }
    });
    for (let pc = 1; pc < live.length; pc++) live[pc] += live[pc - 1];
    return live;
  }

  /** Whether an instruction has an operand in any memory. @param {number} row @returns {boolean} */
  touches(row) {
    return this.program.columns.some((/** @type {Data} */ { has }) => has[this.program.op[row]]);
  }

  /** The live bytes from each instruction's dispatch on, and 0 once the last is over. */
  liveSeries() {
    const { run, program, core } = this;
    const [[first, end], [firstRow], live] = [run.rows(core), program.rows(core), this.liveByPc()];
    const { pc, dispatch, start } = run.events;
    const [starts, values] = [numbers(), numbers()];
    let finish = 0;
    for (let event = first; event < end; event++) {
      if (!this.touches(firstRow + pc[event]) || Number.isNaN(dispatch[event])) continue;
      starts.push(dispatch[event]);
      values.push(live[pc[event]]);
      finish = Math.max(finish, Number.isNaN(start[event]) ? dispatch[event] : run.finish(event));
    }
    return { starts: [...starts, finish], values: [...values, 0] };
  }

  /**
   * For a read, the latest write before it to any of its bytes. For a write, the first read after it, unless all of it
   * is written again first. Within a core that is by program order, and between cores by time. -1 if there is none.
   * With `surely`, only the first byte of another's estimated length counts.
   * @param {number} id
   */
  neighbour(id, surely = false) {
    const { low, high, start } = this.spans;
    const direction = this.writes(id) ? 1 : -1;
    const order = this.core === null ? start : this.event;
    let best = -1;
    for (let other = 0; other < order.length; other++) {
      const reach = surely && !this.exact[other] ? low[other] + 1 : high[other];
      if (reach <= low[id] || low[other] >= high[id] || (order[other] - order[id]) * direction <= 0) continue;
      const replaces = this.writes(id) && low[other] <= low[id] && reach >= high[id];
      if ((this.writes(other) !== this.writes(id) || replaces) && (best < 0 || (order[other] - order[best]) * direction < 0)) best = other;
    }
    return best >= 0 && this.writes(best) === this.writes(id) ? -1 : best;
  }

  /** The first access of each event that passes the test, in order of time. @param {(id: number) => boolean} test */
  inOrder(test) {
    const firsts = () => [...this.event.keys()].filter((id) => this.event[id] !== this.event[id - 1]);
    this.byTime ??= firsts().sort((a, b) => this.spans.start[a] - this.spans.start[b]);
    return this.byTime.filter(test);
  }
}
