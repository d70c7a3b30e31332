// Events and spans in words.

import { count, instant, ns, percent, plural } from "../../shell/format.js";
import { code, muted } from "../../shell/parts.js";
import { worded } from "./figure.js";

/** @import { Data, Span } from "../../shell/types.js" */
/** @import { RunLane } from "./figure.js" */
/** @import { Model } from "./model.js" */

export const GLOBAL_MEMORY = -10;
const PICOSECOND = 0.001;
const MOST_SPANS_NAMED = 3;

export const placeName = (/** @type {number} */ core) =>
  core === GLOBAL_MEMORY ? "global memory" : core < 0 ? "an unknown core" : `core ${core}`;
export const exactly = (/** @type {number} */ time) => (Number.isNaN(time) ? "never" : instant(time, PICOSECOND));

/** @param {Data} run @param {number} row */
export function position(run, row) {
  return `pc ${count(run.events.pc[row])}${run.mode === "throughput" ? `, round ${count(run.events.round[row])}` : ""}`;
}

/** How long an event slept on someone else, and how long it worked. @param {Data} run @param {number} row */
export function parts(run, row) {
  const { waitStart, waitEnd } = run.events;
  const end = run.finish(row);
  const waited = (Number.isNaN(waitEnd[row]) ? end : waitEnd[row]) - waitStart[row] || 0;
  return { waited, worked: end - run.begin(row) - waited };
}

/** What an event did, in a sentence. @param {Data} run @param {number} row @param {boolean} isStuck */
export function story(run, row, isStuck) {
  const { start, end, decode, waitStart, waitEnd, peer } = run.events;
  const unit = run.name("unit", row);
  if (Number.isNaN(start[row])) {
    if (Number.isNaN(decode[row])) return run.mode === "unknown" ? "Its time is unknown." : "The run never reaches it.";
    return unit === "scalar" ? "A scalar: it is done in the decode slot, and uses no unit." : "It is decoded, but never starts.";
  }
  const { waited, worked } = parts(run, row);
  const whom = peer[row] === -1 ? "" : ` for ${placeName(peer[row])}`;
  if (Number.isNaN(end[row])) {
    if (isStuck) return `It never ends: it still waits${whom} when the run hangs.`;
    const asleep = !Number.isNaN(waitStart[row]) && Number.isNaN(waitEnd[row]);
    return `${asleep ? `Still waits${whom}` : "Has not ended"} when the run stops${waited + worked > 0 ? `, after ${ns(waited + worked)}` : ""}.`;
  }
  const verb = unit === "transfer" ? "transfers" : "works";
  if (!waited) return worked ? `${unit === "transfer" ? "Transfers" : "Works"} for ${ns(worked)}.` : "Takes no time.";
  return `Waits ${ns(waited)}${whom}${worked ? `, ${waitStart[row] > start[row] ? "and" : "then"} ${verb} for ${ns(worked)}` : ""}.`;
}

/** The span under a pixel: its longest bar, which is what it shows, or else what runs through it. @param {Data[]} inks @param {RunLane} lane @param {Span} pixel */
export function spanAt(inks, { tracks: [track] }, [from, to]) {
  let [best, longest] = [track.at((from + to) / 2), 0];
  for (let [span, end] = track.range(from, to); span < end; span++) {
    const length = Math.min(to, track.edges[span + 1]) - Math.max(from, track.edges[span]);
    if (length > longest && inks[track.kinds[span]].isBar) [best, longest] = [span, length];
  }
  return best;
}

/** The hover text of a place in a lane: the span there, or the shares of a pixel that holds several. @param {Model} model @param {RunLane} lane @param {Span} pixel */
export function describe(model, lane, pixel) {
  const { plan, run } = model;
  const { activities: track, core, unit } = lane;
  const span = spanAt(plan.inks, lane, pixel);
  if (span < 0) return null;
  const title = core === undefined ? "critical path" : `core ${core}${unit?.label ? `, ${unit.label}` : ""}`;
  const [activity, row] = [plan.activities[track.kinds[span]], track.events[span]];
  const layer = row >= 0 && model.layerOf(row) && `\nlayer ${model.layerOf(row)}`;
  const [first, end] = track.range(...pixel);
  const words = (/** @type {Data} */ each) => (core === undefined ? each.label : each.doing);
  if (end - first > MOST_SPANS_NAMED) {
    const shares = [...track.totals(...pixel)]
      .map((time, kind) => ({ share: time / (pixel[1] - pixel[0]), kind }))
      .filter(({ share }) => share > 0);
    const lines = shares.sort((a, b) => b.share - a.share).map(({ share, kind }) => `\n${percent(share)} ${words(plan.activities[kind])}`);
    return [`${title} at ${ns(pixel[0])}`, layer, lines, muted(`\n${plural(end - first, "span")} here: zoom in for each`)];
  }
  if (activity.label === "idle" && row < 0) return null;
  const what = row >= 0 ? [code(run.opName(row)), ` on core ${run.coreOf(row)} `, muted(position(run, row))] : title;
  const peer = core === undefined || unit ? -1 : model.core(core).peers[span];
  const doing = peer >= 0 ? worded(plan.words.waits, peer) : words(activity);
  return [what, layer, `\n${doing}, ${ns(track.edges[span + 1] - track.edges[span])}`, muted(`\nfrom ${exactly(track.edges[span])}`)];
}
