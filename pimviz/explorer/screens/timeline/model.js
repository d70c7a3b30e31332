// A run as tracks: one for each core, one for each unit of an opened core, and the critical path.

import { bisect } from "../../shell/chart.js";
import { hasBit, lazily } from "./run.js";
import { Track, TrackBuilder, countUpTo } from "./track.js";

const PS_PER_NS = 1000;
const INSTANT_NS = 1e-4; // An event that takes no time still needs a span to be seen in.
const LOCAL_TRANSFERS = new Set(["ld", "st", "lldi", "lmv"]);
const UNIT_ORDER = ["matrix", "vector", "transfer"];
const GAP = { label: "idle", colour: "fill", role: "none" };

/** The activities of a unit's lane. Those of another simulator's units follow them. */
const OF_UNITS = [
  { label: "crossbar", colour: "crossbar", role: "work" },
  { label: "vector", colour: "vector", role: "work" },
  { label: "send, receive", colour: "transfer", role: "work" },
  { label: "load, store", colour: "memory", role: "work" },
  { label: "scalar", colour: "front-end", role: "work" },
  { label: "waiting", colour: "waiting", role: "wait" },
  { label: "stuck", colour: "fault", role: "stuck" },
  GAP,
  { label: "unknown", colour: "line", role: "unknown" },
];
const [LOAD_STORE, SCALAR, WAITING, STUCK, IDLE, UNKNOWN] = [3, 4, 5, 6, 7, 8];

const models = new WeakMap();

function edgesOf({ values, unit }, first, end) {
  const edges = new Float64Array(end - first + 1);
  for (let span = first, ps = 0; span < end; span++) edges[span - first + 1] = (ps += values[span] * unit) / PS_PER_NS;
  return edges;
}

function spanEvents({ event: steps, hasEvent }) {
  const events = new Int32Array(steps.length);
  for (let span = 0, row = 0; span < steps.length; span++) {
    row += steps[span];
    events[span] = hasBit(hasEvent, span) ? row : -1;
  }
  return events;
}

class Model {
  /** `lanes` is the answer of `run.lanes`. */
  constructor(lanes) {
    Object.assign(this, lanes);
    Object.assign(this, { kept: new Map(), workKinds: [] });
    const { spans, path } = lanes;
    const events = spanEvents(spans);
    this.tracks = new Map(
      this.cores.map((core, slot) => {
        const [first, end] = [spans.starts[slot], spans.starts[slot + 1]];
        const track = new Track(edgesOf(spans.lengths, first, end), spans.activity.subarray(first, end), this.activities.length, events.subarray(first, end));
        return [core, Object.assign(track, { peers: spans.peer.subarray(first, end) })];
      }),
    );
    this.pathTrack = new Track(edgesOf(path.lengths, 0, path.activity.length), path.activity, path.activities.length, path.event);
    this.unitActivities = [...OF_UNITS, ...this.activities.filter(({ colour }) => colour.startsWith("other"))];
    this.pathActivities = [...path.activities, GAP];
    lazily(this, "pathByCore", () => this.#pathByCore());
  }

  once(key, compute) {
    if (!this.kept.has(key)) this.kept.set(key, compute());
    return this.kept.get(key);
  }

  /** A core's time in the window by activity, and how much of it is `busy`. */
  time(core, window) {
    const times = this.tracks.get(core).totals(...window);
    return { times, busy: this.activities.reduce((sum, { role }, kind) => sum + (role === "work" ? times[kind] : 0), 0) };
  }

  /** How long a core waits in the window for each other core, as `[core, ns]`. */
  waits(core, window) {
    const [peers, track] = this.once(`peers ${core}`, () => relabelled(this.tracks.get(core), this.tracks.get(core).peers));
    const times = track.totals(...window);
    return peers.map((peer, kind) => [peer, times[kind]]).filter(([peer, time]) => peer >= 0 && time > 0);
  }

  /** How much of the critical path each core holds in the window, by core. */
  held(window) {
    const [cores, track] = this.once("held", () => relabelled(this.pathTrack, this.path.core));
    const times = track.totals(...window);
    return new Map(cores.map((core, kind) => [core, times[kind]]));
  }

  /** The critical path in the colours of its instructions' units, with a span for each instruction. */
  pathByUnit(run) {
    return this.once("path by unit", () => {
      const builder = new TrackBuilder(this.unitActivities.length, IDLE);
      const { edges, count, events, kinds } = this.pathTrack;
      const unexplained = this.path.activities.map(({ role }) => role === "unknown");
      const unknown = (span) => unexplained[kinds[span]];
      for (let span = 0; span < count; span++) {
        if (events[span] === events[span + 1] && unknown(span) === unknown(span + 1)) continue;
        builder.add(builder.end, edges[span + 1], unknown(span) ? UNKNOWN : this.workKind(run, events[span]), events[span]);
      }
      return builder.build();
    });
  }

  #pathByCore() {
    const kinds = this.pathActivities.length;
    const builders = new Map(this.cores.map((core) => [core, new TrackBuilder(kinds, kinds - 1)]));
    const { edges, count, events } = this.pathTrack;
    for (let span = 0; span < count; span++) builders.get(this.path.core[span])?.add(edges[span], edges[span + 1], this.path.activity[span], events[span]);
    return new Map([...builders].map(([core, builder]) => [core, builder.build()]));
  }

  /** A core's instructions by unit, as `{name, track}`. Those that overlap on one unit get lanes of their own. */
  units(core, run, stuckRow) {
    return this.once(`units ${core}`, () => {
      const byUnit = new Map();
      const [first, end] = run.rows(core);
      for (let row = first; row < end; row++) {
        if (Number.isNaN(run.begin(row))) continue;
        const unit = run.name("unit", row);
        if (unit !== "scalar" && Number.isNaN(run.events.start[row])) continue;
        if (!byUnit.has(unit)) byUnit.set(unit, []);
        byUnit.get(unit).push(row);
      }
      const place = (unit) => (unit === "scalar" ? Infinity : UNIT_ORDER.indexOf(unit) + 1 || UNIT_ORDER.length + 1);
      return [...byUnit]
        .sort(([a], [b]) => place(a) - place(b))
        .flatMap(([unit, rows]) => this.#packed(unit, rows, run, stuckRow).map((track, index) => ({ name: index ? "" : unitLabel(unit), track })));
    });
  }

  /** The activity of an event while it works, as an index into `unitActivities`. */
  workKind(run, row) {
    const { unit, op } = run.names;
    return (this.workKinds[unit.codes[row] * op.names.length + op.codes[row]] ??= this.#kindOf(run.name("unit", row), run.opName(row)));
  }

  #kindOf(unit, op) {
    if (unit === "transfer" && LOCAL_TRANSFERS.has(op)) return LOAD_STORE;
    if (UNIT_ORDER.includes(unit)) return UNIT_ORDER.indexOf(unit);
    const own = this.unitActivities.findLastIndex(({ label }) => label === unit);
    return own >= 0 ? own : this.unitActivities.length > OF_UNITS.length ? this.unitActivities.length - 1 : SCALAR;
  }

  #packed(unit, rows, run, stuckRow) {
    const { waitStart, waitEnd } = run.events;
    const builders = [];
    for (const row of rows.sort((a, b) => run.begin(a) - run.begin(b))) {
      const from = run.begin(row);
      const to = Math.max(run.finish(row), from + INSTANT_NS);
      let builder = builders.find(({ end }) => end <= from + 2 * INSTANT_NS);
      if (!builder) builders.push((builder = new TrackBuilder(this.unitActivities.length, IDLE)));
      const kind = this.workKind(run, row);
      const slept = Number.isNaN(waitStart[row]) ? to : waitStart[row];
      const woken = Number.isNaN(waitEnd[row]) ? to : waitEnd[row];
      if (slept > from) builder.add(from, slept, kind, row);
      if (woken > slept) builder.add(slept, woken, row === stuckRow ? STUCK : WAITING, row);
      if (to > woken) builder.add(woken, to, kind, row);
    }
    return builders.map((builder) => builder.build());
  }

  /** How many events meet the window. */
  eventsIn([from, to], run) {
    if (from <= 0 && to >= this.length) return this.happened;
    const lists = this.once("moments", () => this.cores.flatMap((core) => moments(run, core)));
    return lists.reduce((sum, [begins, ends]) => sum + bisect(begins, to) - Math.min(countUpTo(ends, from), bisect(begins, from)), 0);
  }
}

export const unitLabel = (unit) => (unit === "matrix" ? "crossbar" : unit);

/** The distinct `labels`, and a track of the same spans whose kinds index them. */
function relabelled({ edges, events }, labels) {
  const kindOf = new Map([...new Set(labels)].map((label, kind) => [label, kind]));
  return [[...kindOf.keys()], new Track(edges, Int32Array.from(labels).map((label) => kindOf.get(label)), kindOf.size, events)];
}

/** The sorted beginnings and ends of a core's scalars, and of its other events. Apart, both are nearly in order. */
function moments(run, core) {
  const [first, end] = run.rows(core);
  const [begins, ends] = [new Float64Array(end - first), new Float64Array(end - first)];
  const { start } = run.events;
  // Scalars fill the arrays from the front, and the others from the back.
  let [front, back] = [0, end - first];
  for (let row = first; row < end; row++) {
    const begin = run.begin(row);
    if (Number.isNaN(begin)) continue;
    const place = Number.isNaN(start[row]) ? front++ : --back;
    begins[place] = begin;
    ends[place] = run.finish(row);
  }
  const sorted = (times) => (times.some((time, index) => time < times[index - 1]) ? times.sort() : times);
  return [[begins, ends].map((times) => sorted(times.subarray(0, front))), [begins, ends].map((times) => sorted(times.subarray(back).reverse()))];
}

export async function loadModel(app, run) {
  const lanes = await app.ask("run.lanes", { run });
  if (!models.has(lanes)) models.set(lanes, new Model(lanes));
  return models.get(lanes);
}
