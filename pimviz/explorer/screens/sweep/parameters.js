// One measure by one parameter as a line, or by two as a heat map. Each mark is the best point over the other keys.

import { axisLeft, label, picture, rect, rule, scale, ticks } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { known, shorten } from "../../shell/format.js";
import { colour } from "../../shell/parts.js";
import { MEASURES, tickText } from "./measures.js";

const MARGIN = { left: 64, right: 8, top: 20, bottom: 38 };
const LETTER_WIDTH = 6.2;
const STEPS = 24;

/** The best row of each cell, by `column + columns * line`. A row with no result stands only where all are so. */
function bestRows(values, across, up) {
  const best = new Map();
  values.forEach((value, row) => {
    const cell = across.at[row] + across.values.length * (up?.at[row] ?? 0);
    if (!best.has(cell) || value < values[best.get(cell)] || (known(value) && !known(values[best.get(cell)]))) best.set(cell, row);
  });
  return best;
}

/** As many of an axis's values as fit at `pitch` pixels each, as `[position, text]`. */
function fitting(axis, pitch, need) {
  return axis.values.map((text, at) => [at, shorten(text, 10)]).filter(([at]) => at % Math.ceil(need / pitch) === 0);
}

function heatMap({ points, point }, measure, cells, boxOf) {
  const values = points[measure];
  const shown = [...cells.values()].map((row) => values[row]).filter(known).sort((a, b) => a - b);
  const [least, most] = [shown[0], shown.at(-1)];
  const shade = (share) => `color-mix(in srgb, ${colour("crossbar")} ${Math.round(share * 100)}%, ${colour("fill")})`;
  const marks = [...cells].map(([cell, row]) => {
    const { x, y, width, height } = boxOf(cell);
    const gap = Math.min(width, height) > 6 ? 1 : 0;
    const share = (values[row] - least) / (most - least || 1);
    const text = known(values[row]) ? MEASURES[measure].format(values[row]) : "";
    return [
      rect(x, y, width - gap, height - gap, { class: "pv-sweep-cell", style: `fill: ${text ? shade(share) : "var(--pv-hatch)"}` }),
      height >= 14 && text.length * 5.6 + 2 <= width && label(x + width / 2, y + height / 2, text, { class: "pv-middle", "font-size": 10, fill: colour(share > 0.6 ? "paper" : "text") }),
      row === point && rect(x + 1, y + 1, width - 3, height - 3, { fill: "none", stroke: colour("text"), "stroke-width": 2 }),
    ];
  });
  const key = (right) => shown.length > 0 && [
    label(right - 52 - 3 * STEPS - 4, 7, MEASURES[measure].format(least), { class: "pv-end" }),
    Array.from({ length: STEPS }, (_, step) => rect(right - 52 - 3 * (STEPS - step), 3, 3, 8, { style: `fill: ${shade(step / (STEPS - 1))}` })),
    label(right - 48, 7, MEASURES[measure].format(most)),
  ];
  return { marks, key };
}

function line({ points, point }, measure, cells, boxOf, [bottom, top], right) {
  const values = points[measure];
  const y = scale([0, [...cells.values()].reduce((most, row) => Math.max(most, values[row] || 0), 0) * 1.05], [bottom, top]);
  const places = [...cells].sort(([a], [b]) => a - b).map(([cell, row]) => ({ row, x: boxOf(cell).x + boxOf(cell).width / 2, y: y(values[row]) }));
  const marks = ticks(y.domain, (bottom - top) / 34);
  const d = places.map((place, at) => (known(place.y) ? `${known(places[at - 1]?.y) ? "L" : "M"}${place.x} ${place.y}` : "")).join("");
  const radius = places.length > 60 ? 1.5 : 3.5;
  return [
    marks.map((value) => rule(MARGIN.left, y(value), right, y(value), { stroke: colour(value ? "fill" : "line") })),
    axisLeft(y, MARGIN.left, marks, tickText(measure, marks)),
    s("path", { d, fill: "none", stroke: colour("crossbar"), "stroke-width": 1.5, class: "pv-sweep-line" }),
    places.map(({ row, x: cx, y: cy }) => [
      known(cy) ? s("circle", { cx, cy, r: radius, fill: colour("crossbar") }) : rect(cx - 5, bottom - 11, 10, 10, { fill: "var(--pv-hatch)" }),
      row === point && s("circle", { cx, cy: known(cy) ? cy : bottom - 6, r: 8, fill: "none", stroke: colour("text"), "stroke-width": 1.5 }),
    ]),
  ];
}

/** `across` and `up` are of `points.axes`; with no `up` it is a line. */
export function drawParameters(view, { measure, across, up }, width, height) {
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const [columns, lines] = [across.values.length, up?.values.length ?? 1];
  const [wide, tall] = [(right - MARGIN.left) / columns, (bottom - MARGIN.top) / lines];
  const boxOf = (cell) => ({ x: MARGIN.left + (cell % columns) * wide, y: bottom - (Math.floor(cell / columns) + 1) * tall, width: wide, height: tall });
  const cells = bestRows(view.points[measure], across, up);
  const heat = up && heatMap(view, measure, cells, boxOf);
  const longest = across.values.reduce((most, text) => Math.max(most, Math.min(10, text.length)), 1);
  const title = MEASURES[measure].title(view.perOutput);
  const element = picture(
    width,
    height,
    `${title} by parameter`,
    heat ? [heat.marks, heat.key(right), fitting(up, tall, 13).map(([at, text]) => label(MARGIN.left - 6, bottom - (at + 0.5) * tall, text, { class: "pv-end" }))] : line(view, measure, cells, boxOf, [bottom, MARGIN.top], right),
    label(0, 7, up ? shorten(up.name, Math.floor((width - 190) / LETTER_WIDTH)) : title),
    fitting(across, wide, longest * LETTER_WIDTH + 8).map(([at, text]) => label(MARGIN.left + (at + 0.5) * wide, bottom + 14, text, { class: "pv-middle" })),
    label((MARGIN.left + right) / 2, bottom + 30, across.name, { class: "pv-middle" }),
  );
  const rowsAt = (x, y) => {
    const inside = x >= MARGIN.left && x < right && y > MARGIN.top && y <= bottom;
    const row = cells.get(Math.floor((x - MARGIN.left) / wide) + columns * Math.floor((bottom - y) / tall));
    return inside && row !== undefined ? [row] : [];
  };
  return { element, rowsAt };
}
