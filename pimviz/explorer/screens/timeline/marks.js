// What is drawn over the lanes: busy shares, arrows between partners, and the selection.

import { bisect, label, rect, rects } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { percent } from "../../shell/format.js";
import { colour } from "../../shell/parts.js";
import { band } from "./lanes.js";

const MOST_ARROWS = 48;
const HEAD = 6;
const PERCENT_WIDTH = 34;

/** Beside each core, its time in the window as a bar. With `byCause`, waits have their colours too. */
export function busyBars(lanes, model, byCause) {
  const { x, width } = lanes;
  const [left, room] = [x.range[1] + 10, width - x.range[1] - 10 - PERCENT_WIDTH];
  const length = x.domain[1] - x.domain[0];
  const ground = rects();
  const bars = model.activities.map(rects);
  const legible = new Set(lanes.legible());
  const texts = [];
  for (const lane of lanes.shown.filter(({ shaded }) => !shaded)) {
    const { times, busy } = model.time(lane.core, x.domain);
    const [top, height] = band(lane);
    ground.add(left, top, room, height);
    let at = left;
    model.activities.forEach(({ role }, kind) => {
      if (!times[kind] || !(role === "work" || (byCause && role === "wait"))) return;
      bars[kind].add(at, top, (room * times[kind]) / length, height);
      at += (room * times[kind]) / length;
    });
    const share = Math.round((1e9 * busy) / length) / 1e9;
    if (legible.has(lane)) texts.push(label(width, top + height / 2, percent(share), { class: `pv-end pv-busy${lane.strong ? " pv-strong" : ""}`, "font-size": lane.pitch < 12 ? 9 : 10 }));
  }
  return [ground.path({ fill: colour("fill") }), bars.map((bar, kind) => bar.path({ fill: colour(model.activities[kind].colour) })), texts];
}

/** The lane that shows an event: its unit's if the core is open, or else the core's. */
function laneOf(lanes, run, row) {
  const core = run.coreOf(row);
  const holds = ({ layers: [{ track }] }) => {
    const [first, end] = track.range(run.begin(row), run.begin(row) + 1e-3);
    return track.events.subarray(first, end).includes(row);
  };
  return lanes.place((lane) => lane.core === core && lane.shaded && holds(lane)) ?? lanes.place((lane) => lane.core === core);
}

const middle = (lane) => lane.top + lane.pitch / 2;

/** A line with a head, cut to the plot's sides. */
function arrow([x1, y1], [x2, y2], [left, right], attributes) {
  if (Math.max(x1, x2) < left || Math.min(x1, x2) > right) return null;
  const cut = (x, y) => (x >= left && x <= right ? [x, y] : [x < left ? left : right, y1 + ((y2 - y1) * ((x < left ? left : right) - x1)) / (x2 - x1)]);
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const barb = (turn) => `${x2 - HEAD * Math.cos(angle + turn)} ${y2 - HEAD * Math.sin(angle + turn)}`;
  const head = x2 >= left && x2 <= right ? `M${barb(0.4)}L${x2} ${y2}L${barb(-0.4)}z` : "";
  return s("path", { d: `M${cut(x1, y1).join(" ")}L${cut(x2, y2).join(" ")}${head}`, stroke: colour("text"), fill: colour("text"), ...attributes });
}

const isSender = (run, row) => run.opName(row) === "send" || run.opName(row) === "sync";

/** When a message reaches its partner. */
function arrival(run, sender) {
  const { partner, waitEnd, end } = run.events;
  return waitEnd[partner[sender]] || end[partner[sender]];
}

/** Every message that arrived, as its sender's row, in order of arrival. */
function messages(model, run) {
  return model.once("messages", () => {
    const { partner } = run.events;
    const [rows, times] = [[], []];
    for (let row = 0; row < run.count; row++) {
      if (partner[row] < 0 || !isSender(run, row) || Number.isNaN(arrival(run, row))) continue;
      rows.push(row);
      times.push(arrival(run, row));
    }
    const order = [...rows.keys()].sort((a, b) => times[a] - times[b]);
    return { arrivals: order.map((index) => times[index]), senders: order.map((index) => rows[index]) };
  });
}

function messageArrow(lanes, run, sender, attributes) {
  const [from, to] = [sender, run.events.partner[sender]].map((row) => laneOf(lanes, run, row));
  const [sent, arrived] = [Math.min(run.finish(sender), arrival(run, sender)), arrival(run, sender)].map(lanes.x);
  if (!from || !to || Number.isNaN(arrived)) return null;
  const edge = Math.sign(to.top - from.top) * Math.min(4, to.pitch / 2);
  return arrow([sent, middle(from)], [arrived, middle(to) - edge], lanes.x.range, attributes);
}

/** The selected event's message, and every other in the window once they are few enough to tell apart. */
export function messageArrows(lanes, model, run, selected) {
  const isWhole = lanes.x.domain[0] <= 0 && lanes.x.domain[1] >= model.length;
  if (isWhole && selected < 0 && run.partnered > 2 * MOST_ARROWS) return null; // The first screen need not sort them.
  const { partner } = run.events;
  const own = selected < 0 || partner[selected] < 0 ? -1 : isSender(run, selected) ? selected : partner[selected];
  const { arrivals, senders } = messages(model, run);
  const [first, end] = lanes.x.domain.map((time) => bisect(arrivals, time));
  const others = end - first <= MOST_ARROWS ? senders.slice(first, end).filter((sender) => sender !== own) : [];
  return [
    others.map((sender) => messageArrow(lanes, run, sender, { class: "pv-message", opacity: 0.4 })),
    own >= 0 && messageArrow(lanes, run, own, { class: "pv-message pv-own", "stroke-width": 1.5 }),
  ];
}

/** A frame round an event, a few pixels wide at least. */
export function outline(lanes, run, row, attributes) {
  const { x } = lanes;
  const lane = laneOf(lanes, run, row);
  const [from, to] = [x(run.begin(row)), x(run.finish(row))];
  if (!lane || !(to >= x.range[0] && from <= x.range[1])) return null;
  const [left, right] = [Math.max(from, x.range[0]) - 1.5, Math.min(to, x.range[1]) + 1.5];
  const [top, height] = band(lane);
  return rect(left, top - 1, right - left, height + 2, { fill: "none", stroke: colour("text"), ...attributes });
}

/** A stroke under each of these events, which are in order of row. Those that fall in one pixel share a stroke. */
export function underlines(lanes, run, rows) {
  const { x } = lanes;
  const strokes = rects();
  for (const lane of lanes.shown.filter(({ shaded }) => !shaded)) {
    const [first, end] = run.rows(lane.core).map((row) => bisect(rows, row));
    let reached = x.range[0];
    for (const row of rows.slice(first, end)) {
      const [from, to] = [Math.max(reached, Math.floor(x(run.begin(row)))), Math.min(x.range[1], Math.floor(x(run.finish(row))) + 1)];
      if (!(to > from)) continue;
      strokes.add(from, lane.top + lane.pitch - 2, to - from, 2);
      reached = to;
    }
  }
  return strokes.path({ class: "pv-of-line", fill: colour("text") });
}

/** In a stuck run, an arc from each core to the one that it waits for, to the right of the run's end. */
export function waitArcs(lanes, stuck, length) {
  const start = lanes.x(length);
  const room = lanes.x.range[1] - start;
  if (room < 20 || start < lanes.x.range[0]) return null;
  const faultsLast = stuck.toSorted((a, b) => (b.reason === "behind") - (a.reason === "behind"));
  return faultsLast.map(({ core, waits_for: other, reason }) => {
    const [from, to] = [core, other].map((wanted) => lanes.place((lane) => lane.core === wanted));
    if (!from) return null;
    const fault = reason !== "behind";
    const ink = colour(fault ? "fault" : "muted");
    const [top, height] = band(from);
    const block = rect(start, top, 10, height, { class: "pv-stuck", fill: fault ? "var(--pv-hatch)" : colour("waiting"), stroke: ink });
    if (!to || to.core === core) return block;
    const down = Math.sign(to.top - from.top);
    const [x, y1, y2] = [start + 12, middle(from) + 3 * down, middle(to) - 3 * down];
    const bulge = x + Math.min((room - 14) * 1.3, 20 + Math.abs(y2 - y1) * 0.35 + (down < 0 ? 14 : 0));
    const line = { class: `pv-wait-${fault ? "fault" : "behind"}`, stroke: ink, fill: "none", "stroke-width": 1.5, "stroke-dasharray": reason === "no partner" && "4 3" };
    return [block, s("path", { d: `M${x} ${y1}C${bulge} ${y1} ${bulge} ${y2} ${x + 5} ${y2}`, ...line }), s("path", { d: `M${x} ${y2}l7 -3.5v7z`, fill: ink })];
  });
}
