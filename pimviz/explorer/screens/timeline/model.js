// A run as tracks, from what `packing.py` sends: the page's side of `plots/run_tracks.py`.

import { hasBit } from "./run.js";
import { Track, TrackBuilder } from "./track.js";

/** @import { Data, Span } from "../../shell/types.js" */

const PS_PER_NS = 1000;

/** @param {{values: ArrayLike<number>, unit: number}} lengths @param {number} first @param {number} end */
function edgesOf({ values, unit }, first, end) {
  const edges = new Float64Array(end - first + 1);
  for (let span = first, ps = 0; span < end; span++) {
    ps += values[span] * unit;
    edges[span - first + 1] = ps / PS_PER_NS;
  }
  return edges;
}

/** @param {Data} spans */
function eventsOf({ event: steps, hasEvent }) {
  const events = new Int32Array(steps.length);
  for (let span = 0, row = 0; span < steps.length; span++) {
    row += steps[span];
    events[span] = hasBit(hasEvent, span) ? row : -1;
  }
  return events;
}

/** The time of each label of a track's spans, as a function of the window. @param {Track} track @param {ArrayLike<number>} labels */
function timesBy({ edges, events }, labels) {
  const kindOf = new Map([...new Set(Int32Array.from(labels))].map((label, kind) => [label, kind]));
  const track = new Track(
    edges,
    Int32Array.from(labels).map((label) => kindOf.get(label) ?? 0),
    kindOf.size,
    events,
  );
  return (/** @type {Span} */ window) => {
    const times = track.totals(...window);
    return new Map([...kindOf].map(([label, kind]) => [label, times[kind]]));
  };
}

export class Model {
  /** @param {Data} plan `plan_data` @param {Data} spans `packed_spans` @param {Data} run @param {Data} layers `packed_layers` */
  constructor(plan, spans, run, layers) {
    this.plan = plan;
    this.run = run;
    this.layers = layers;
    this.depths = spans.depths;
    /** @type {Map<string, Data>} */
    this.kept = new Map();
    this.painting = { key: "", tracks: new Map() };
    const [events, kinds] = [eventsOf(spans), plan.activities.length];
    /** Each core's activities, and for each span the core that it waits for. @type {Map<number, Track & {peers: Int32Array}>} */
    this.cores = new Map(
      run.cores.map((/** @type {number} */ core, /** @type {number} */ slot) => {
        const [first, end] = [spans.starts[slot], spans.starts[slot + 1]];
        const track = new Track(
          edgesOf(spans.lengths, first, end),
          spans.activity.subarray(first, end),
          kinds,
          events.subarray(first, end),
        );
        return [core, Object.assign(track, { peers: spans.peer.subarray(first, end) })];
      }),
    );
    const { path } = spans;
    this.path = new Track(edgesOf(path.lengths, 0, path.activity.length), path.activity, kinds, path.event);
  }

  /** @template T @param {string} key @param {() => T} compute @returns {T} */
  once(key, compute) {
    if (!this.kept.has(key)) this.kept.set(key, compute());
    return this.kept.get(key);
  }

  /** @param {number} core */
  core(core) {
    return /** @type {Track & {peers: Int32Array}} */ (this.cores.get(core));
  }

  /** The activity of an event while it works. @param {number} row @returns {number} */
  workKind(row) {
    return this.plan.kinds.work[this.run.events.unit[row]][this.run.events.op[row]];
  }

  /** @param {number} row @returns {string | undefined} */
  layerOf(row) {
    return this.layers?.names[this.layers.codes[row]];
  }

  /** A track of activities as one of inks. `choice` is what the picture is coloured by. @param {Track} track @param {string} colouring @param {{colour: string, layer?: string}} choice @returns {Track} */
  painted(track, colouring, { colour, layer }) {
    const key = JSON.stringify([colour, layer]);
    if (this.painting.key !== key) this.painting = { key, tracks: new Map() };
    if (this.painting.tracks.has(track)) return this.painting.tracks.get(track);
    const { tables, inks, layerInks, otherLayers } = this.plan;
    const [table, wanted] = [tables[colouring], this.layers?.names.indexOf(layer)];
    const kinds = new Uint8Array(track.count);
    for (let span = 0; span < kinds.length; span++) kinds[span] = table[track.kinds[span]];
    for (let span = 0; span < kinds.length && (colouring === "layer" || layer !== undefined); span++) {
      if (inks[kinds[span]].shape !== "bar") continue;
      const code = track.events[span] < 0 ? -1 : this.layers.codes[track.events[span]];
      if (layer !== undefined && code !== wanted) kinds[span] = otherLayers;
      else if (colouring === "layer") kinds[span] = layerInks.at(code);
    }
    this.painting.tracks.set(track, new Track(track.edges, kinds, inks.length, track.events));
    return this.painting.tracks.get(track);
  }

  /** The critical path with a span for each instruction, of the kind of its work. */
  get pathByUnit() {
    return this.once("path by unit", () => {
      const { edges, count, events, kinds } = this.path;
      const builder = this.builder();
      const isUnexplained = this.plan.activities.map((/** @type {Data} */ { role }) => role === "unknown");
      const owner = (/** @type {number} */ span) => (isUnexplained[kinds[span]] ? -1 : events[span]);
      for (let span = 0; span < count; span++) {
        if (span + 1 < count && owner(span) === owner(span + 1)) continue;
        builder.add(builder.end, edges[span + 1], owner(span) < 0 ? kinds[span] : this.workKind(events[span]), events[span]);
      }
      return builder.build();
    });
  }

  /** For each span of the critical path, the core that holds it. */
  get pathCores() {
    return this.once("path cores", () => Int32Array.from(this.path.events, (row) => (Number(row) < 0 ? -1 : this.run.coreOf(row))));
  }

  /** The pieces of the critical path that a core holds. @param {number} core @returns {Track} */
  pathOn(core) {
    const all = this.once("path by core", () => {
      const { edges, kinds, events } = this.path;
      const builders = new Map([...this.cores.keys()].map((each) => [each, this.builder()]));
      for (const [span, owner] of this.pathCores.entries())
        builders.get(owner)?.add(edges[span], edges[span + 1], kinds[span], events[span]);
      return new Map([...builders].map(([each, builder]) => [each, builder.build()]));
    });
    return /** @type {Track} */ (all.get(core));
  }

  /** Whether an event is in this lane of a unit. @param {number} row @param {{unit: number, depth: number}} lane */
  isIn(row, { unit, depth }) {
    const { run } = this;
    if (run.events.unit[row] !== unit || this.depths[row] !== depth) return false;
    return !Number.isNaN(run.name("unit", row) === "scalar" ? run.begin(row) : run.events.start[row]);
  }

  /** Each instruction works, sleeps if it waits for a partner, and works again. @param {number} core @param {{unit: number, depth: number}} lane */
  unit(core, lane) {
    return this.once(`unit ${core} ${lane.unit} ${lane.depth}`, () => {
      const { run, plan } = this;
      const [builder, faulty] = [this.builder(), new Set(plan.faultyRows)];
      const rows = [];
      for (let [row, end] = run.rows(core); row < end; row++) if (this.isIn(row, lane)) rows.push(row);
      for (const row of rows.sort((a, b) => run.begin(a) - run.begin(b))) {
        const end = Math.max(run.finish(row), run.begin(row) + plan.instant);
        const [slept, woken] = [run.events.waitStart[row], run.events.waitEnd[row]].map((time) =>
          Number.isNaN(time) ? end : Math.min(time, end),
        );
        const [work, wait] = [this.workKind(row), faulty.has(row) ? plan.kinds.stuck : plan.kinds.waiting];
        for (const [from, to, kind] of [
          [run.begin(row), slept, work],
          [slept, woken, wait],
          [woken, end, work],
        ]) {
          if (to > Math.max(from, builder.end)) builder.add(from, to, kind, row);
        }
      }
      return builder.build();
    });
  }

  /** How long a core waits in the window for each other core. @param {number} core @param {Span} window */
  waits(core, window) {
    const times = this.once(`waits ${core}`, () => timesBy(this.core(core), this.core(core).peers))(window);
    return [...times].filter(([peer, time]) => peer >= 0 && time > 0);
  }

  /** How much of the critical path a core holds in the window. @param {number} core @param {Span} window */
  held(core, window) {
    return this.once("held", () => timesBy(this.path, this.pathCores))(window).get(core) ?? 0;
  }

  /** Visit the rows of `events_in`, and count those that the run reaches. @param {Span | undefined} window @param {string | undefined} layer @param {(row: number) => unknown} [visit] */
  eventsIn(window, layer, visit) {
    const { run } = this;
    const [begins, finishes] = this.once("extents", () => {
      const [first, last] = [new Float64Array(run.count), new Float64Array(run.count)];
      for (let row = 0; row < run.count; row++) {
        first[row] = run.begin(row);
        last[row] = run.finish(row);
      }
      return [first, last];
    });
    const [from, to] = window ?? [-Infinity, Infinity];
    const [codes, wanted] = layer === undefined ? [null, 0] : [this.layers.codes, this.layers.names.indexOf(layer)];
    let count = 0;
    for (let row = 0; row < begins.length; row++) {
      const meets = begins[row] < to && (finishes[row] > from || begins[row] >= from);
      if ((!meets && window) || (codes && codes[row] !== wanted)) continue;
      if (meets) count++;
      visit?.(row);
    }
    return count;
  }

  /** The events of a source line. @param {number} line */
  rowsOfLine(line) {
    return this.once(`line ${line}`, () => [...this.run.events.line.keys()].filter((row) => this.run.events.line[row] === line));
  }

  builder() {
    return new TrackBuilder(this.plan.activities.length, this.plan.kinds.idle);
  }
}
