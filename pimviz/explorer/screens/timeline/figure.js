// A timeline's figure for another window or selection. It takes the keywords of `plots.timeline`, and gives the same.

import { filled, inLegend, laneArrays, laneAxis, NS_PER_S, polygons } from "./lanes.js";
import { busyArrays, messageArrays, outlines, tiedArrays, underlines } from "./marks.js";

/** @import { Data, Figure, Span } from "../../shell/types.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Model } from "./model.js" */
/** @import { Track } from "./track.js" */

/**
 * @typedef {object} Choice
 * @property {Span} [window]
 * @property {string} colour
 * @property {string} [layer]
 * @property {string} [sort]
 * @property {number[]} [cores]
 * @property {number[]} [units]
 * @property {number} [core]
 * @property {number} [event]
 * @property {number} [line]
 * @typedef {Lane & {activities: Track, core?: number, unit?: Data}} RunLane `activities` is the first track, unpainted
 */

export const BINS = 600;

/** A template of Python's with its `{}` or its `{name}`s replaced. @param {string} template @param {Data} values */
export const worded = (template, values) =>
  template.replace(/\{(\w*)\}/g, (whole, name) => String(name ? (values[name] ?? whole) : values));

/** @param {Model} model @param {Omit<Choice, "colour">} choice @returns {number[]} */
export function shownCores({ plan, layers }, { cores, sort, layer, core }) {
  const order = plan.orders[sort ?? "core"];
  const chosen = new Set(cores ?? (layer === undefined ? order : [...plan.layerCores[layers.names.indexOf(layer)], core]));
  return cores && !sort ? cores : order.filter((/** @type {number} */ each) => chosen.has(each));
}

/** The critical path's lane, and then each core's with those of its units. @param {Model} model @param {Choice} choice @returns {RunLane[]} */
export function lanesOf(model, choice) {
  const { plan, run } = model;
  const { colour, units = plan.units } = choice;
  const rows = shownCores(model, choice).flatMap((core) => [
    { core },
    ...(units.includes(core) ? plan.unitLanes[core] : []).map((/** @type {Data} */ unit) => ({ core, unit })),
  ]);
  const lane = (/** @type {{core: number, unit?: Data}} */ { core, unit }) => {
    const track = unit ? model.unit(core, unit) : model.core(core);
    const peers = !unit && rows.length <= plan.room.worded_waits && model.core(core).peers;
    const caption = (/** @type {number} */ span) => {
      const [activity, row] = [plan.activities[track.kinds[span]], track.events[span]];
      if (row >= 0 && (activity.role === "work" || activity.label === "waiting")) return run.opName(row);
      return peers && (peers[span] >= 0 ? worded(plan.words.waits, peers[span]) : activity.doing);
    };
    const over = colour === "path" && !unit ? [model.painted(model.pathOn(core), "cause", choice)] : [];
    return {
      core,
      unit,
      caption,
      activities: track,
      tracks: [model.painted(track, unit && colour !== "layer" ? "unit" : colour, choice), ...over],
    };
  };
  const path = colour === "unit" || colour === "layer" ? model.pathByUnit : model.path;
  const caption = (/** @type {number} */ span) => {
    const [activity, row] = [plan.activities[path.kinds[span]], path.events[span]];
    return activity.role === "unknown"
      ? activity.label
      : (colour === "layer" && model.layerOf(row)) || worded(plan.words.core, run.coreOf(row));
  };
  return [{ caption, activities: path, tracks: [model.painted(path, colour === "path" ? "cause" : colour, choice)] }, ...rows.map(lane)];
}

/** @param {Data} plan @param {RunLane[]} lanes @param {Choice} choice @param {Span} window @param {number} tallest */
function layoutOf(plan, lanes, { core: selected, units = plan.units }, window, tallest) {
  const { room, words } = plan;
  const label = (/** @type {RunLane} */ { core, unit }) => {
    if (core === undefined || unit) return unit?.tick ?? words.path;
    const marks = [
      units.includes(core) && words.open,
      core === selected && words.selected,
      plan.faulty_cores.includes(core) && words.faulty,
    ];
    return marks.filter(Boolean).reduce((text, template) => worded(template, text), worded(words.core, core));
  };
  const cores = lanes.filter(({ unit }) => !unit).length - 1;
  const pitch = Math.min(Math.max(Math.floor(room.lanes / (cores + 6)), room.least_pitch), room.most_pitch);
  const above = room.strip + room.gap + (lanes.length > room.axis_on_top ? room.axis : 0);
  const height = Math.max(Math.min(pitch * lanes.length, room.most_lanes, tallest - above - room.margins), room.most_pitch);
  const kept = [...lanes.keys()].filter((y) => y === 0 || (lanes[y].core === selected && !lanes[y].unit));
  return {
    height: above + height + room.margins,
    xaxis: { range: window.map((end) => end / NS_PER_S), side: lanes.length > room.axis_on_top ? "top" : "bottom" },
    yaxis: { ...laneAxis(lanes.map(label), Math.floor(height / room.least_pitch), kept), domain: [0, height / (above + height)] },
    yaxis2: { domain: [1 - room.strip / (above + height), 1] },
  };
}

/** `causes` are rows, and the figure is at most `tallest` pixels high. @param {Figure} figure @param {Model} model @param {Choice} choice @param {RunLane[]} lanes @param {number[]} causes */
export function timelineFigure(figure, model, choice, lanes, causes, tallest = Infinity) {
  const { plan, run } = model;
  const { colour, event = -1, line } = choice;
  /** @type {Span} */
  const window = choice.window ?? plan.whole;
  const layout = layoutOf(plan, lanes, choice, window, tallest);
  const heights = new Map(lanes.flatMap(({ core, unit }, y) => (core === undefined || unit ? [] : [[core, y]])));
  const yOf = (/** @type {number} */ row) => {
    const top = heights.get(run.coreOf(row));
    for (let y = (top ?? lanes.length) + 1; lanes[y]?.unit; y++) if (model.isIn(row, lanes[y].unit)) return y;
    return top;
  };
  const isWhole = window[0] === plan.whole[0] && window[1] === plan.whole[1];
  const veils = [
    [Math.min(0, window[0]), window[0], 0, 1],
    [window[1], Math.max(window[1], plan.whole[1]), 0, 1],
  ];
  const arrays = {
    ...laneArrays(lanes, plan, window, BINS),
    ...inLegend([...plan.legends[colour], ...(choice.layer === undefined ? [] : [plan.otherLayers])]),
    ...busyArrays(
      [...heights.values()].map((y) => [y, lanes[y].tracks[0]]),
      plan,
      window,
      layout.yaxis.tickvals,
    ),
    ...messageArrays(model, event, yOf, window),
    ...tiedArrays(plan.stuck, heights),
    ...(!isWhole && { veil: polygons(veils), window: polygons([[...window, 0.02, 0.98]]) }),
    strip: plan.strips[colour === "layer" ? "layer" : "unit"],
    "busy-heading": { x: [0], y: [0], text: [plan.words[choice.window ? "busy_here" : "busy"]] },
    shade: polygons(lanes.flatMap(({ unit }, y) => (unit ? [[...window, y - 0.5, y + 0.5]] : []))),
    event: outlines(model, event < 0 ? [] : [event], yOf, window, BINS),
    causes: outlines(model, causes, yOf, window, BINS),
    line: line !== undefined && underlines(model, model.rowsOfLine(line), heights, window, BINS),
  };
  return filled(figure, arrays, layout);
}
