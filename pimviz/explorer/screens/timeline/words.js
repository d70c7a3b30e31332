// Events and spans in words.

import { count, instant, ns, percent, plural } from "../../shell/format.js";
import { code, muted } from "../../shell/parts.js";

export const GLOBAL_MEMORY = -10;
const PICOSECOND = 0.001;

export const placeName = (core) => (core === GLOBAL_MEMORY ? "global memory" : core < 0 ? "an unknown core" : `core ${core}`);
export const exactly = (time) => (Number.isNaN(time) ? "never" : instant(time, PICOSECOND));

/** Text in which `backticks` mark code. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? code(part) : part));

export function position(run, row) {
  return `pc ${count(run.events.pc[row])}${run.mode === "throughput" ? `, round ${count(run.events.round[row])}` : ""}`;
}

/** What a core does during an activity, such as "waits for core 3". */
export function doing({ label, role }, peer = -1) {
  if (role === "work") return `works: ${label}`;
  if (role !== "wait") return label;
  const stalls = { "front end": "in the front end", "unit busy": label, commit: label, hazard: "stalls on a hazard", "full reorder buffer": "stalls on a full reorder buffer" };
  return stalls[label] ?? (label === "waiting" ? "waits" : `waits for ${peer >= 0 ? placeName(peer) : label}`);
}

/** How long an event slept on someone else, and how long it worked. */
export function parts(run, row) {
  const { waitStart, waitEnd } = run.events;
  const end = run.finish(row);
  const waited = (Number.isNaN(waitEnd[row]) ? end : waitEnd[row]) - waitStart[row] || 0;
  return { waited, worked: end - run.begin(row) - waited };
}

/** What an event did, in a sentence. */
export function story(run, row) {
  const { start, end, decode, waitStart, waitEnd, peer } = run.events;
  const unit = run.name("unit", row);
  if (Number.isNaN(start[row])) {
    if (Number.isNaN(decode[row])) return run.mode === "unknown" ? "Its time is unknown." : "The run never reaches it.";
    return unit === "scalar" ? "A scalar: it is done in the decode slot, and uses no unit." : "It is decoded, but never starts.";
  }
  const { waited, worked } = parts(run, row);
  const whom = peer[row] === -1 ? "" : ` for ${placeName(peer[row])}`;
  if (Number.isNaN(end[row])) {
    const asleep = !Number.isNaN(waitStart[row]) && Number.isNaN(waitEnd[row]);
    return `${asleep ? `Still waits${whom}` : "Has not ended"} when the run stops${waited + worked > 0 ? `, after ${ns(waited + worked)}` : ""}.`;
  }
  const verb = unit === "transfer" ? "transfers" : "works";
  if (!waited) return worked ? `${unit === "transfer" ? "Transfers" : "Works"} for ${ns(worked)}.` : "Takes no time.";
  return `Waits ${ns(waited)}${whom}${worked ? `, ${waitStart[row] > start[row] ? "and" : "then"} ${verb} for ${ns(worked)}` : ""}.`;
}

/** The hover text of a place in a lane: the span there, or the shares of a pixel that holds several. */
export function describeHit({ lane, span, x: pixel }, x, run) {
  if (span < 0) return null;
  const { track, activities } = lane.layers[0];
  const activity = activities[track.kinds[span]];
  const window = [x.invert(Math.floor(pixel)), x.invert(Math.floor(pixel) + 1)];
  const [first, end] = track.range(...window);
  if (end - first > 3) {
    const shares = [...track.totals(...window)].map((time, kind) => [time / (window[1] - window[0]), activities[kind]]);
    const lines = shares.filter(([share]) => share > 0).sort(([a], [b]) => b - a).map(([share, each]) => `\n${percent(share)} ${doing(each)}`);
    return [`${lane.title ?? lane.label} at ${ns(window[0])}`, lines, muted(`\n${plural(end - first, "span")} in this pixel: zoom in for each`)];
  }
  if (activity.role === "none" && track.events[span] < 0 && activity.label !== "finished") return null;
  const row = track.events[span];
  const what = row >= 0 ? [code(run.opName(row)), ` on core ${run.coreOf(row)} `, muted(position(run, row))] : (lane.title ?? lane.label);
  const words = lane.core === undefined ? activity.label : doing(activity, track.peers?.[span]);
  return [what, `\n${words}, ${ns(track.edges[span + 1] - track.edges[span])}`, muted(`\nfrom ${exactly(track.edges[span])}`)];
}
