// A whole array as heat maps: what was expected, what came out, and where they differ.

import { label, picture, raster, rect, rects, rgb, ticks } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { hover, pointer } from "../../shell/gestures.js";
import { colour } from "../../shell/parts.js";
import { columnText, indexText, number, rowText } from "./numbers.js";

const LEFT = 52;
const TITLE = 20;
const AXIS = 18;
const GAP = 8;
const LARGEST_CELL = 44;
const LEAST_LINED_CELL = 7;

/** The least and the greatest finite number of the arrays. */
export function extent(...arrays) {
  let [low, high] = [Infinity, -Infinity];
  for (const array of arrays) for (const value of array) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low <= high ? [low, high] : [0, 0];
}

/** Whether the scale has a hue for each sign. */
export const isSigned = ([low, high]) => low < 0 && high > 0;

function shades(values, across, [low, high], element) {
  const [below, from, above, missing] = ["other-4", "fill", "crossbar", "waiting"].map((name) => rgb(element, name));
  const palest = isSigned([low, high]) ? 0 : low;
  const pixels = new ImageData(across, values.length / across);
  values.forEach((value, at) => {
    const [to, share] = [value < palest ? below : above, Math.abs(value - palest) / (Math.max(high - palest, palest - low) || 1)];
    pixels.data.set([...(Number.isFinite(value) ? from.map((channel, k) => channel + share * (to[k] - channel)) : missing), 255], 4 * at);
  });
  return pixels;
}

function hatching(wrong, across, box) {
  const [marks, width, height] = [rects(), box.width / across, (box.height * across) / wrong.length];
  for (let at = 0; at < wrong.length; at++) {
    if (!wrong[at]) continue;
    const start = at;
    while ((at + 1) % across && wrong[at + 1]) at++;
    marks.add(box.x + (start % across) * width, box.y + Math.floor(start / across) * height, (at + 1 - start) * width, height);
  }
  // Hatching cannot be made out in a few marks of a pixel or two.
  const specks = Math.min(width, height) < 4 && wrong.filter(Boolean).length < wrong.length / 20;
  return [rect(box.x, box.y, box.width, box.height, { fill: colour("fill") }), marks.path({ fill: specks ? colour("fault") : "var(--pv-hatch)" })];
}

function cellLines(box, across, down) {
  const [lines, width, height] = [rects(), box.width / across, box.height / down];
  if (width >= LEAST_LINED_CELL) for (let k = 1; k < across; k++) lines.add(box.x + k * width - 0.5, box.y, 1, box.height);
  if (height >= LEAST_LINED_CELL) for (let k = 1; k < down; k++) lines.add(box.x, box.y + k * height - 0.5, box.width, 1);
  return lines.path({ fill: colour("paper") });
}

/** At most `most` positions in an array of this shape, at which all but its outer indices are 0. */
function indexTicks(shape, most) {
  const size = shape.reduce((product, each) => product * each, 1);
  if (size <= most) return Array.from({ length: size }, (_, position) => position);
  const outer = shape.find((each) => each > 1) ?? 1;
  return ticks([0, outer - 1], Math.min(most, 12), { least: 1 }).map((index) => (index * size) / outer);
}

/** Where each of `n` maps of `across` by `down` bins goes, within `width` by about `height`. */
function boxes(n, wide, across, down, width, height) {
  const room = wide ? width - LEFT - GAP : (width - LEFT) / n - 2 * GAP;
  const mapWidth = Math.min(room, across * LARGEST_CELL);
  const tallest = wide ? (height - AXIS) / n - TITLE - GAP : height - TITLE - AXIS;
  const mapHeight = Math.max(down, Math.min(tallest, down * Math.max(18, Math.min(mapWidth / across, wide ? 30 : LARGEST_CELL))));
  return Array.from({ length: n }, (_, k) => ({
    x: LEFT + (wide ? 0 : k * (Math.max(mapWidth, Math.min(room, 130)) + 2 * GAP)),
    y: TITLE + (wide ? k * (mapHeight + TITLE + GAP) : 0),
    width: mapWidth,
    height: mapHeight,
  }));
}

/**
 * `layers` are `[title, key of the answer]`. `lens` is the part that is shown element by element, and `onpick` gets
 * the position of a clicked element, or of the first wrong one in its bin.
 * `element` must be in the page.
 */
export function heatMaps(element, answer, layers, { width, height, picked, lens, onpick }) {
  const { grid } = answer;
  const [across, down] = [Math.ceil(grid.columns / grid.bin_columns), Math.ceil(grid.rows / grid.bin_rows)];
  const placed = boxes(layers.length, grid.wide, across, down, width, height);
  const range = extent(answer.expected, answer.actual);
  const x = (box, column) => box.x + (column / (across * grid.bin_columns)) * box.width;
  const y = (box, row) => box.y + (row / (down * grid.bin_rows)) * box.height;
  const outline = (box, row, column, rows, columns, attributes) => {
    const [wide, tall] = [x(box, columns) - box.x, y(box, rows) - box.y];
    const [padX, padY] = [Math.max(0, 6 - wide) / 2, Math.max(0, 6 - tall) / 2];
    return rect(x(box, column) - padX, y(box, row) - padY, wide + 2 * padX, tall + 2 * padY, { fill: "none", stroke: colour("text"), ...attributes });
  };
  const whole = lens.rows === grid.rows && lens.columns === grid.columns;

  const drawn = layers.map(([title, key], k) => {
    const box = placed[k];
    return s(
      "g",
      { "data-layer": key },
      label(box.x, box.y - 10, title, { class: "pv-strong" }),
      key === "wrong" ? hatching(answer.wrong, across, box) : raster(shades(answer[key], across, range, element), box.x, box.y, box.width, box.height),
      cellLines(box, across, down),
      !whole && outline(box, lens.row, lens.column, lens.rows, lens.columns, { "stroke-dasharray": "3 2" }),
      outline(box, Math.floor(picked / grid.columns), picked % grid.columns, 1, 1, { "stroke-width": 2 }),
      (grid.wide || k === 0) && indexTicks(grid.shape.slice(0, grid.split), box.height / 16).map((row) => label(box.x - 6, y(box, row + 0.5), rowText(grid, row), { class: "pv-end" })),
      (!grid.wide || k === layers.length - 1) && indexTicks(grid.shape.slice(grid.split), box.width / 44).map((column) => label(x(box, column + 0.5), box.y + box.height + 10, columnText(grid, column), { class: "pv-middle" })),
    );
  });
  const svg = picture(width, placed.at(-1).y + placed.at(-1).height + AXIS + 2, "Heat maps of the values", drawn);

  const under = (px, py) => {
    const box = placed.find((each) => px >= each.x && px < x(each, grid.columns) && py >= each.y && py < y(each, grid.rows));
    if (!box) return null;
    const row = Math.floor(((py - box.y) / box.height) * down * grid.bin_rows);
    const column = Math.floor(((px - box.x) / box.width) * across * grid.bin_columns);
    return { position: row * grid.columns + column, bin: Math.floor(row / grid.bin_rows) * across + Math.floor(column / grid.bin_columns) };
  };
  hover(svg, (px, py) => {
    const at = under(px, py);
    if (!at) return null;
    const size = grid.bin_rows * grid.bin_columns;
    const values = layers.map(([title, key]) => (key === "wrong" ? `${count(answer.wrong[at.bin])} wrong` : `${title}: ${number(answer[key][at.bin], 6)}`));
    return [`${size > 1 ? `Mean of up to ${plural(size, "element")} around ` : ""}${indexText(grid, at.position)}`, ...values].join("\n");
  });
  svg.classList.add("pv-zoomable");
  svg.addEventListener("click", (event) => {
    const at = under(...pointer(event, svg));
    if (at) onpick(answer.firsts[at.bin] < 0 ? at.position : answer.firsts[at.bin]);
  });
  return svg;
}
