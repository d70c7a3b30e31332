// Which lanes a run gets, in what order, and how tall.

import { doing } from "./words.js";

const UNIT_PITCH = 14;
const READABLE_PITCH = 12;
const TIGHT_PITCH = 9;
const TALLEST_PITCH = 30;

export const LOOKS = [["unit", "unit"], ["cause", "cause"], ["path", "path"]];
export const ORDERS = [["core", "core"], ["busy", "busy"], ["path", "path"], ["first", "start"], ["last", "end"]];

/** The cores in that order. It is that of the whole run, so that lanes stay in place during a zoom. */
export function ordered(model, order) {
  const whole = [0, model.length];
  const works = (kind) => model.activities[kind].role === "work";
  const moment = (core, find) => model.tracks.get(core).edges[model.tracks.get(core).kinds[find](works)] ?? Infinity;
  const key = {
    busy: (core) => -model.time(core, whole).busy,
    path: (core) => -(model.once("all held", () => model.held(whole)).get(core) ?? 0),
    first: (core) => moment(core, "findIndex"),
    last: (core) => moment(core, "findLastIndex"),
  }[order];
  if (!key) return model.cores;
  return model.once(`order ${order}`, () => model.cores.map((core) => [key(core), core]).sort(([a], [b]) => a - b || 0).map(([, core]) => core));
}

/** The pitch at which `count` lanes fill `room`: readable, unless all must be `squeezed` in. */
export function pitchFor(count, room, squeezed) {
  if (overflows(count, room) && !squeezed) return READABLE_PITCH;
  return Math.max(2, Math.min(TALLEST_PITCH, Math.floor(room / Math.max(1, count))));
}

export const overflows = (count, room) => count * TIGHT_PITCH > room;

export function coreLane(model, run, core, look, pitch) {
  const track = model.tracks.get(core);
  const layers = [{ track, activities: model.activities, look: look === "path" ? "dim" : look }];
  if (look === "path") layers.push({ track: model.pathByCore.get(core), activities: model.pathActivities, look: "cause" });
  const caption = (span) => {
    const activity = model.activities[track.kinds[span]];
    if (activity.role === "work") return track.events[span] >= 0 && run.opName(track.events[span]);
    return activity.role !== "none" && pitch >= 18 && doing(activity, track.peers[span]);
  };
  return { core, label: `core ${core}`, title: `core ${core}`, pitch, layers, caption };
}

export function unitLanes(model, run, core, stuckRow) {
  return model.units(core, run, stuckRow).map(({ name, track }) => ({
    core,
    label: name,
    title: `core ${core}${name && `, ${name}`}`,
    pitch: UNIT_PITCH,
    shaded: true,
    layers: [{ track, activities: model.unitActivities, look: "unit" }],
    caption: (span) => track.events[span] >= 0 && run.opName(track.events[span]),
  }));
}

export function pathLane(model, run, look) {
  const [track, activities] = look === "unit" ? [model.pathByUnit(run), model.unitActivities] : [model.pathTrack, model.path.activities];
  const rest = model.path.known ? "unfinished" : "unknown";
  const caption = (span) => (activities[track.kinds[span]].role === "unknown" ? rest : `core ${run.coreOf(track.events[span])}`);
  return { label: "critical path", strong: true, pitch: 16, layers: [{ track, activities, look: "cause" }], caption };
}

/** The legend's `[colour name, label]` for those runs in that look. */
export function legendOf(models, look) {
  const entries = new Map();
  for (const { label, colour, role } of models.flatMap((model) => [look === "path" ? [] : model.activities, look === "unit" ? [] : model.path.activities].flat())) {
    if (role === "none") continue;
    if (role === "wait" && look === "unit") entries.set("dash", "waiting");
    else if (role === "unknown") entries.set("dots", label);
    else if (!entries.has(colour)) entries.set(role === "stuck" ? "hatch" : colour, label);
  }
  return [...entries];
}
