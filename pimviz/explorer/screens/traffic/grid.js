// The cores where they lie on the chip, with global memory below, and an arrow for each pair that talks.

import { label, picture, rect, rects } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { hover } from "../../shell/gestures.js";
import { colour } from "../../shell/parts.js";
import { GLOBAL_MEMORY, placeName } from "../timeline/words.js";
import { SHADES, amountText, flowText, inkOf, shadeOf, total, withMemory } from "./flows.js";

const LARGEST_CELL = 104;
const MEMORY_HEIGHT = 22;
const MEMORY_GAP = 22;
const MOST_ARROWS = 400;
const MOST_EMPTY_PLACES = 1024;
const WIDTHS = [1, 1.6, 2.4, 3.4, 4.6];

/** A curve from the rim of one node to that of the next. It bends to its right, so the two directions lie apart. */
function arc([x1, y1], [x2, y2], [fromRim, toRim], width, cell) {
  const length = Math.hypot(x2 - x1, y2 - y1) || 1;
  const bend = (length < 1.5 * cell ? 0.16 * cell : 0.85 * cell) / length; // A long one runs between the rows.
  const [cx, cy] = [(x1 + x2) / 2 - (y2 - y1) * bend, (y1 + y2) / 2 + (x2 - x1) * bend];
  const towards = (x, y, rim, more = 0) => {
    const [dx, dy] = [cx - x, cy - y];
    const step = rim / Math.max(Math.abs(dx), Math.abs(dy), 1e-9) + more / Math.hypot(dx, dy);
    return [x + dx * step, y + dy * step];
  };
  const size = 4 + width * 1.2;
  const [start, tip, base] = [towards(x1, y1, fromRim), towards(x2, y2, toRim), towards(x2, y2, toRim, size)];
  const [nx, ny] = [(tip[1] - base[1]) * 0.55, (base[0] - tip[0]) * 0.55];
  return { line: `M${start}Q${cx},${cy} ${base}`, head: `M${tip}L${base[0] + nx},${base[1] + ny}L${base[0] - nx},${base[1] - ny}z` };
}

export function grid(scene, width, height) {
  const { places, layout, flows, measure, core: selected, flow: chosen, select } = scene;
  const used = ["row", "column"].map((axis) => places.reduce((most, place) => Math.max(most, place[axis] + 1), 1));
  const [rows, columns] = layout && layout[0] * layout[1] <= MOST_EMPTY_PLACES ? layout : used;
  const below = flows.some(withMemory) ? MEMORY_GAP + MEMORY_HEIGHT : 0;
  const cell = Math.min(LARGEST_CELL, (width - 2) / columns, (height - below - 2) / rows);
  const node = Math.max(Math.min(cell * 0.8, 20), cell * 0.42);
  const centres = new Map(places.map(({ core, row, column }) => [core, [(column + 0.5) * cell, (row + 0.5) * cell]]));
  const memoryTop = rows * cell + MEMORY_GAP;

  const touches = (flow) => flow.source === selected || flow.target === selected;
  const isStrong = (flow) => (chosen ? flow === chosen : selected === null || touches(flow));
  const placed = flows.filter(({ source, target }) => source !== target && [source, target].every((end) => centres.has(end) || end === GLOBAL_MEMORY));
  const drawn = placed.sort((a, b) => isStrong(b) - isStrong(a) || b[measure] - a[measure]).slice(0, MOST_ARROWS).reverse();
  const most = flows.reduce((largest, flow) => Math.max(largest, flow[measure]), 0);
  const subjects = new Map();
  const standing = (subject, element) => subjects.set(element, subject) && element;

  const arrow = (flow) => {
    const ends = [flow.source, flow.target];
    const points = ends.map((end, index) => centres.get(end) ?? [centres.get(ends[1 - index])[0] + (index ? -4 : 4), memoryTop]);
    const shade = shadeOf(flow[measure], most);
    const thickness = WIDTHS[shade] * Math.min(1, Math.max(0.5, cell / 44));
    const { line, head } = arc(...points, ends.map((end) => (end < 0 ? 1 : node / 2 + 1)), thickness, cell);
    const ink = colour(inkOf(flow));
    const opacity = !isStrong(flow) ? 0.18 : selected === null && !chosen ? Math.max(0.35, SHADES[shade]) : 1;
    const parts = [s("path", { d: line, fill: "none", stroke: ink, "stroke-width": thickness }), s("path", { d: head, fill: ink })];
    return standing(flow, s("g", { class: `pv-flow${isStrong(flow) ? " pv-shown" : ""}`, opacity }, parts));
  };
  const box = ([core, [x, y]]) => {
    const own = core === selected;
    const look = { class: "pv-node", "data-core": core, rx: Math.min(3, node / 5), fill: colour(own ? "text" : "fill"), stroke: colour(own ? "text" : "waiting") };
    const named = node >= 4 + 6 * String(core).length;
    return [standing(core, rect(x - node / 2, y - node / 2, node, node, look)), named && label(x, y, core, { class: "pv-middle", fill: colour(own ? "paper" : "text") })];
  };
  const empty = rects();
  const taken = new Set(places.map(({ row, column }) => row * columns + column));
  for (let place = 0; layout && place < Math.min(rows * columns, MOST_EMPTY_PLACES); place++) {
    if (!taken.has(place)) empty.add(((place % columns) + 0.5) * cell - node / 2, (Math.floor(place / columns) + 0.5) * cell - node / 2, node, node);
  }
  const svg = picture(
    Math.ceil(columns * cell) + 2,
    Math.ceil(rows * cell + below) + 2,
    "The cores on the chip's grid",
    empty.path({ fill: "none", stroke: colour("line"), "stroke-dasharray": "2 2" }),
    below > 0 && [
      standing(GLOBAL_MEMORY, rect(1, memoryTop, columns * cell - 1, MEMORY_HEIGHT, { class: "pv-node", rx: 3, fill: colour("fill"), stroke: colour("memory") })),
      label((columns * cell) / 2, memoryTop + MEMORY_HEIGHT / 2, "global memory", { class: "pv-middle pv-strong" }),
    ],
    drawn.map(arrow),
    [...centres].map(box),
  );
  svg.classList.add("pv-traffic-grid");

  const subjectOf = ({ target }) => subjects.get(target) ?? subjects.get(target.parentNode);
  const moved = (core, end) => amountText(total(flows.filter((flow) => flow[end] === core), measure), measure);
  hover(svg, (x, y, event) => {
    const subject = subjectOf(event);
    if (typeof subject === "number") return `${placeName(subject)}\nsends ${moved(subject, "source")}, gets ${moved(subject, "target")}`;
    return subject && `${placeName(subject.source)} → ${placeName(subject.target)}\n${flowText(subject)}`;
  });
  svg.addEventListener("click", (event) => select(subjectOf(event) ?? null));
  return { svg, leftOut: placed.length - drawn.length };
}
