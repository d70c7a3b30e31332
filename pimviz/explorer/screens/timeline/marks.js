// The arrays of what lies over and beside the lanes. `plots/timeline_marks.py` gives the same.

import { bisect } from "../../shell/arrays.js";
import { percent } from "../../shell/format.js";
import { markup, NS_PER_S, polygons, strokes } from "./lanes.js";

/** @import { Data, Span } from "../../shell/types.js" */
/** @import { Arrays } from "./lanes.js" */
/** @import { Model } from "./model.js" */
/** @import { Track } from "./track.js" */

/** @typedef {(row: number) => number | undefined} HeightOf the lane of an event, if that is shown */

/** @param {[number, Track][]} tracks by height @param {Data} plan @param {Span} window @param {number[]} labelled @returns {Arrays} */
export function busyArrays(tracks, { inks, ground }, [from, to], labelled) {
  /** @type {Data[][]} */
  const bars = [];
  const texts = new Map();
  for (const [y, track] of tracks) {
    bars.push([y, 0, 1, ground]);
    let [reach, busy] = [0, 0];
    track.totals(from, to).forEach((time, at) => {
      const [ink, share] = [inks[at], time / (to - from)];
      if (ink.works) busy += share;
      if (!ink.isBar || share <= 0 || (!ink.works && ink.colour === "line")) return;
      bars.push([y, reach, share, ink.hex]);
      reach += share;
    });
    texts.set(y, ` ${markup(percent(Math.round(busy * 1e9) / 1e9))}`);
  }
  const [y, base, x, color] = [0, 1, 2, 3].map((at) => bars.map((bar) => bar[at]));
  const shown = labelled.filter((at) => texts.has(at));
  return {
    busy: { y, base, x, marker: { color, line: { width: 0 } } },
    percent: { x: shown.map(() => 1), y: shown, text: shown.map((at) => texts.get(at)) },
  };
}

/** @param {Model} model @param {number[]} rows @param {HeightOf} yOf @param {Span} window @param {number} bins */
export function outlines({ run, plan }, rows, yOf, [from, to], bins) {
  const [margin, half] = [(to - from) / bins, plan.sizes.bar / 2 + 0.05];
  const box = (/** @type {number} */ row) => {
    const [y, left, right] = [yOf(row), Math.max(run.begin(row), from - 4 * margin), Math.min(run.finish(row), to + 4 * margin)];
    return y !== undefined && run.finish(row) >= from && run.begin(row) <= to ? [[left - margin, right + margin, y - half, y + half]] : [];
  };
  return polygons(rows.flatMap(box));
}

/** @param {Model} model @param {number[]} rows in order @param {Map<number, number>} heights @param {Span} window @param {number} bins */
export function underlines({ run, plan }, rows, heights, window, bins) {
  const [from, to] = window;
  const binOf = (/** @type {number} */ time) => Math.floor(Math.max(0, Math.min(bins - 1, (time - from) * (bins / (to - from)))));
  const ofCore = (/** @type {[number, number]} */ [core, y]) => {
    const marked = new Uint8Array(bins);
    for (const row of rows.slice(...run.rows(core).map((/** @type {number} */ end) => bisect(rows, end)))) {
      if (run.finish(row) >= from && run.begin(row) < to) marked.fill(1, binOf(run.begin(row)), binOf(run.finish(row)) + 1);
    }
    return strokes((bin) => marked[bin] > 0, window, bins, y + 0.46, plan.sizes.line);
  };
  return polygons([...heights].flatMap(ofCore));
}

/** @param {Model} model @param {number} selected @param {HeightOf} yOf @param {Span} window @returns {Arrays} */
export function messageArrays(model, selected, yOf, window) {
  const { run, plan } = model;
  const { partner, waitEnd, end, op } = run.events;
  const sends = run.names.op.names.map((/** @type {string} */ name) => plan.arrows.senders.includes(name));
  const arrival = (/** @type {number} */ row) => (Number.isNaN(waitEnd[partner[row]]) ? end : waitEnd)[partner[row]];
  const isMessage = (/** @type {number} */ row) => sends[op[row]] && partner[row] >= 0 && !Number.isNaN(arrival(row));
  const { senders, arrivals } = model.once("messages", () => {
    const rows = [];
    for (let row = 0; row < run.count; row++) if (isMessage(row)) rows.push(row);
    return { senders: rows, arrivals: Float64Array.from(rows, arrival) };
  });
  const inSight = [];
  for (let at = 0; at < senders.length && inSight.length <= plan.arrows.most; at++) {
    if (arrivals[at] >= window[0] && arrivals[at] < window[1]) inSight.push(senders[at]);
  }
  const own = selected < 0 ? [] : senders.filter((row) => row === selected || partner[row] === selected);
  const arrows = (/** @type {number[]} */ rows) => {
    /** @type {Record<string, (number | null)[]>} */
    const points = { x: [], y: [] };
    for (const row of rows) {
      const [start, stop] = [yOf(row), yOf(partner[row])];
      if (start === undefined || stop === undefined) continue;
      points.x.push(Math.min(run.finish(row), arrival(row)) / NS_PER_S, arrival(row) / NS_PER_S, null);
      points.y.push(start, stop - 0.3 * Math.sign(stop - start), null);
    }
    return points;
  };
  return { message: arrows(own), messages: arrows(inSight.length > plan.arrows.most ? [] : inSight.filter((row) => !own.includes(row))) };
}

/** @param {Data[]} marks `Tied` @param {Map<number, number>} heights @returns {Arrays} */
export function tiedArrays(marks, heights) {
  /** @type {Arrays} */
  const arrays = {};
  for (const { uid, start, end, x, share, offset, text } of marks) {
    const [first, last] = [heights.get(start), heights.get(end)];
    if (first === undefined || last === undefined) continue;
    arrays[uid] ??= { x: [], y: [], hovertext: [] };
    arrays[uid].x.push(...x, null);
    arrays[uid].y.push(
      ...share.map((/** @type {number} */ part, /** @type {number} */ at) => first + part * (last - first) + offset[at]),
      null,
    );
    if (text) arrays[uid].hovertext.push(text, "");
  }
  return arrays;
}
