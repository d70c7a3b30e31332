// The accesses to one memory: Source's addresses, joined to the times of the run's events.

import { bisect } from "../../shell/chart.js";
import { QUALITY } from "../source/program.js";
import { heldSpans } from "./held.js";

const COLUMNS = ["event", "operand", "colour", "from", "to", "low", "high"];

export const programRow = (program, run, event) => program.rows(run.coreOf(event))[0] + run.events.pc[event];

/** When an operand is touched, as `[from, to]`; `from` is NaN for never. A transfer touches nothing while it waits. */
function touched(run, event, isGlobal) {
  const { start, end, waitStart, waitEnd } = run.events;
  const cut = (time) => (Number.isNaN(time) ? run.length : time);
  if (Number.isNaN(waitStart[event])) return [start[event], cut(end[event])];
  if (isGlobal) return [waitStart[event], cut(waitEnd[event])];
  return run.opName(event) === "st" ? [start[event], waitStart[event]] : [waitEnd[event], cut(end[event])];
}

/** Which of these spans, such as accesses, show between these times and addresses. */
export function within(spans, [from, to], [low, high]) {
  const ids = [];
  for (let id = 0; id < spans.count; id++) {
    if (spans.to[id] >= from && spans.from[id] <= to && spans.high[id] > low && spans.low[id] < high) ids.push(id);
  }
  return ids;
}

export class Accesses {
  /** A column for each of `COLUMNS`, in the order of events; an event's reads come before its write. */
  constructor(program, run, summary, memory) {
    Object.assign(this, { program, run, memory, missed: 0, estimated: 0, top: 1 });
    for (const name of COLUMNS) this[name] = [];
    const isGlobal = memory.space === "global";
    const operandsOf = program.kinds.map((_, op) => [2, 1, 0].filter((index) => program.columns[index].has[op] && Boolean(program.columns[index].global[op]) === isGlobal));
    for (const core of isGlobal ? program.cores : [memory.core]) {
      const [[first, end], [firstRow]] = [run.rows(core), program.rows(core)];
      for (let event = first; event < end; event++) {
        const row = firstRow + run.events.pc[event];
        for (const index of operandsOf[program.op[row]]) this.add(event, index, program.operand(row, index), summary.colours[program.op[row]]);
      }
    }
    this.count = this.event.length;
    this.live = isGlobal ? null : liveSteps(program, run, summary, memory.core);
    this.held = isGlobal ? { count: 0 } : heldSpans(this);
  }

  add(event, index, { global, address, bytes, quality }, colour) {
    if (!bytes) return;
    const [from, to] = touched(this.run, event, global);
    if (Number.isNaN(from)) return void this.missed++;
    this.estimated += quality === QUALITY.estimated;
    this.top = Math.max(this.top, address + bytes);
    this.event.push(event);
    this.operand.push(index);
    this.colour.push(colour);
    this.from.push(from);
    this.to.push(to);
    this.low.push(address);
    this.high.push(address + bytes);
  }

  writes(id) {
    return this.operand[id] === 0;
  }

  of(event) {
    const first = bisect(this.event, event);
    return Array.from({ length: bisect(this.event, event + 1) - first }, (_, index) => first + index);
  }

  /**
   * For a read, the latest write before it to any of its bytes. For a write, the first read after it, unless all of it
   * is written again first. Within a core that is by program order, and between cores by time. -1 if there is none.
   */
  neighbour(id) {
    const direction = this.writes(id) ? 1 : -1;
    const order = this.memory.space === "global" ? this.from : this.event;
    let best = -1;
    for (let other = 0; other < this.count; other++) {
      if (this.high[other] <= this.low[id] || this.low[other] >= this.high[id] || (order[other] - order[id]) * direction <= 0) continue;
      const replaces = this.writes(id) && this.low[other] <= this.low[id] && this.high[other] >= this.high[id];
      if ((this.writes(other) !== this.writes(id) || replaces) && (best < 0 || (order[other] - order[best]) * direction < 0)) best = other;
    }
    return best >= 0 && this.writes(best) === this.writes(id) ? -1 : best;
  }

  /** The event after this one in time, or before it, that touches this memory; with no such event, the one at `time`. */
  step(event, direction, time) {
    this.byTime ??= [...new Set(this.event.map((_, id) => id).sort((a, b) => this.from[a] - this.from[b]).map((id) => this.event[id]))];
    const at = this.byTime.indexOf(event);
    return at >= 0 ? this.byTime[at + direction] : this.byTime.find((other) => this.from[this.of(other)[0]] >= time);
  }

  /** The frame behind the picture. */
  table() {
    const { program, run } = this;
    const each = (cell) => this.event.map(cell);
    return {
      core: each((event) => run.coreOf(event)),
      pc: each((event) => run.events.pc[event]),
      op: each((event) => run.opName(event)),
      role: each((_, id) => (this.writes(id) ? "write" : "read")),
      address: this.low,
      bytes: each((_, id) => this.high[id] - this.low[id]),
      exact: each((event, id) => program.operand(programRow(program, run, event), this.operand[id]).quality === QUALITY.exact),
      from_ns: this.from,
      to_ns: this.to,
    };
  }
}

/** The live bytes from each instruction's dispatch on, as `{times, values}`. */
function liveSteps(program, run, summary, core) {
  const touches = program.kinds.map((_, op) => program.columns.some(({ has }) => has[op]));
  const [[first, end], [firstRow]] = [run.rows(core), program.rows(core)];
  const firstEntry = summary.starts[bisect(program.cores, core)];
  const { pc, dispatch } = run.events;
  let finish = 0;
  const steps = { times: [], values: [] };
  for (let event = first, entry = firstEntry; event < end; event++) {
    if (pc[event] === 0) entry = firstEntry;
    if (!touches[program.op[firstRow + pc[event]]] || Number.isNaN(dispatch[event])) continue;
    steps.times.push(dispatch[event]);
    steps.values.push(summary.live[entry++]);
    finish = Math.max(finish, run.finish(event));
  }
  steps.times.push(finish);
  steps.values.push(0);
  return steps;
}
