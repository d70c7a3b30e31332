// Latency against energy, with the Pareto front.

import { axisBottom, axisLeft, label, picture, rule, scale, ticks } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { known } from "../../shell/format.js";
import { colour } from "../../shell/parts.js";
import { MEASURES, tickText } from "./measures.js";

const MARGIN = { left: 64, right: 14, top: 20, bottom: 38 };
const NEAR_PIXELS = 12;

/** The range of the values, with a margin so that no mark sits on an axis. */
function padded(values) {
  const [low, high] = values.reduce(([least, most], value) => [Math.min(least, value), Math.max(most, value)], [Infinity, -Infinity]);
  const margin = (high - low) * 0.06 || high * 0.05 || 1;
  return values.length ? [Math.max(0, low - margin), high + margin] : [0, 1];
}

/** Circles as one path. Those on the same pixel are drawn once. */
function dots(places, radius, attributes) {
  const starts = new Set(places.map(({ x, y }) => `M${Math.round(x) - radius} ${Math.round(y)}`));
  const circle = `a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;
  return s("path", { d: [...starts].map((start) => start + circle).join(""), ...attributes });
}

/** `window` is the range of latency on show; the range of energy follows it. */
export function drawFront({ points, own, point, marked, perOutput }, window, width, height) {
  const all = Array.from(points.time.keys()).filter((row) => known(points.time[row]));
  const base = known(own.time) ? [own] : [];
  const whole = padded([...all.map((row) => points.time[row]), ...base.map(({ time }) => time)]);
  const x = scale(window ?? whole, [MARGIN.left, width - MARGIN.right]);
  const inView = (time) => time >= x.domain[0] && time <= x.domain[1];
  const rows = all.filter((row) => inView(points.time[row]));
  const ownShown = base.filter(({ time }) => inView(time));
  const y = scale(padded([...rows.map((row) => points.energy[row]), ...ownShown.map(({ energy }) => energy)]), [height - MARGIN.bottom, MARGIN.top]);
  const places = rows.map((row) => ({ row, x: x(points.time[row]), y: y(points.energy[row]) }));
  const front = places.filter(({ row }) => points.front[row]).sort((a, b) => a.x - b.x);
  const [xTicks, yTicks] = [ticks(x.domain, width / 70), ticks(y.domain, height / 42)];
  const ring = (row, attributes) => places.filter((place) => place.row === row).map((place) => s("circle", { cx: place.x, cy: place.y, r: 8, fill: "none", stroke: colour("text"), "stroke-width": 1.5, ...attributes }));
  const diamond = (atX, atY, size) => s("path", { d: `M${atX} ${atY - size}l${size} ${size}l${-size} ${size}l${-size} ${-size}z`, fill: "none", stroke: colour("text"), "stroke-width": 1.3 });
  const element = picture(
    width,
    height,
    "Latency against energy",
    yTicks.map((value) => rule(MARGIN.left, y(value), x.range[1], y(value), { stroke: colour("fill") })),
    rule(MARGIN.left, y.range[0], x.range[1], y.range[0]),
    axisBottom(x, y.range[0], xTicks.filter((value) => x(value) < width - 24), tickText("time", xTicks), MEASURES.time.title(perOutput)),
    axisLeft(y, MARGIN.left, yTicks, tickText("energy", yTicks)),
    label(0, 7, MEASURES.energy.title(perOutput)),
    dots(places.filter(({ row }) => !points.front[row]), places.length > 1500 ? 2 : 3.5, { fill: colour("muted"), "fill-opacity": 0.55, class: "pv-sweep-others" }),
    s("path", { d: front.map((place, at) => (at ? `H${place.x}V${place.y}` : `M${place.x} ${place.y}`)).join(""), fill: "none", stroke: colour("crossbar"), "stroke-width": 1.5 }),
    dots(front, 4.5, { fill: colour("crossbar"), stroke: colour("paper"), class: "pv-sweep-front" }),
    ownShown.map(({ time, energy }) => [diamond(x(time), y(energy), 8), diamond(width - 104, 7, 5), label(width - 95, 7, "the chip as it is")]),
    ring(marked, { "stroke-dasharray": "3 2", class: "pv-sweep-marked" }),
    ring(point, { class: "pv-sweep-chosen" }),
  );
  /** The rows on the mark nearest to a place: points with equal results share one. */
  const rowsAt = (atX, atY) => {
    const distance = (place) => Math.hypot(place.x - atX, place.y - atY);
    const nearest = places.reduce((best, place) => (distance(place) < (best ? distance(best) : NEAR_PIXELS) ? place : best), null);
    return places.filter((place) => place.x === nearest?.x && place.y === nearest.y).map(({ row }) => row);
  };
  return { element, x, whole, rowsAt };
}
