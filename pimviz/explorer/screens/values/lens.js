// The elements around the picked one, with their exact values.

import { label, picture, rect } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { hover } from "../../shell/gestures.js";
import { colour } from "../../shell/parts.js";
import { columnText, indexText, number, rowText } from "./numbers.js";

const LEFT = 52;
const TOP = 16;
const LEAST_WIDTH = 56;
const MOST_WIDTH = 72;
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

const cellHeight = (paired) => (paired ? 31 : 21);
export const lensHeight = (lens, paired) => TOP + lens.rows * cellHeight(paired) + 2;

/** The rows and columns to show. They stay as they were `before` for as long as the picked element is among them. */
export function lensOf(grid, picked, width, mostRows, before) {
  const [rows, columns] = [Math.min(grid.rows, mostRows), Math.max(1, Math.min(grid.columns, Math.floor((width - LEFT - 2) / LEAST_WIDTH)))];
  const start = (at, old, length, all) => Math.max(0, Math.min(all - length, at >= old && at < old + length ? old : at - Math.floor((length - 1) / 2)));
  return { rows, columns, row: start(Math.floor(picked / grid.columns), before?.row, rows, grid.rows), column: start(picked % grid.columns, before?.column, columns, grid.columns) };
}

/** The position of each element in the lens, row by row. */
export function positionsIn(grid, lens) {
  return Array.from({ length: lens.rows * lens.columns }, (_, k) => (lens.row + Math.floor(k / lens.columns)) * grid.columns + lens.column + (k % lens.columns));
}

/** `at(position)` gives `{expected, actual, wrong}`, or nothing where a report does not hold the element. */
export function lensPicture(grid, lens, at, { width, paired, picked, onpick }) {
  const [wide, tall] = [Math.min(MOST_WIDTH, (width - LEFT - 2) / lens.columns), cellHeight(paired)];
  const positions = positionsIn(grid, lens);
  const corner = (k) => [LEFT + (k % lens.columns) * wide, TOP + Math.floor(k / lens.columns) * tall];
  const cells = positions.map((position, k) => {
    const [[x, y], found] = [corner(k), at(position)];
    const text = (value, down, name) => label(x + wide / 2, y + down, number(value, 3), { class: `pv-middle ${name}` });
    return s(
      "g",
      { "data-position": position, onclick: () => onpick(position) },
      rect(x + 1, y + 1, wide - 2, tall - 2, { fill: colour(found?.wrong ? "fault-pale" : found ? "fill" : "band") }),
      found && (paired ? [text(found.expected, 9.5, "pv-strong"), text(found.actual, 22, found.wrong ? "pv-fault" : "")] : text(found.actual, tall / 2, found.wrong ? "pv-fault" : "pv-strong")),
      k < lens.columns && label(x + wide / 2, TOP - 8, columnText(grid, lens.column + k), { class: "pv-middle" }),
      k % lens.columns === 0 && label(LEFT - 6, y + tall / 2, rowText(grid, lens.row + k / lens.columns), { class: "pv-end" }),
    );
  });
  const [x, y] = corner(positions.indexOf(picked));
  const svg = picture(width, lensHeight(lens, paired), "The values around the picked element", cells, rect(x, y, wide, tall, { fill: "none", stroke: colour("text"), "stroke-width": 2 }));
  svg.setAttribute("tabindex", 0);
  svg.classList.add("pv-zoomable");
  svg.addEventListener("keydown", (event) => {
    if (!MOVES[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [row, column] = [Math.floor(picked / grid.columns) + MOVES[event.key][0], (picked % grid.columns) + MOVES[event.key][1]];
    if (row >= 0 && row < grid.rows && column >= 0 && column < grid.columns) onpick(row * grid.columns + column, true);
  });
  hover(svg, (px, py, event) => {
    const position = Number(event.target.closest("[data-position]")?.dataset.position);
    if (Number.isNaN(position)) return null;
    const found = at(position);
    const values = found ? [paired && `expected ${number(found.expected, 8)}`, `${paired ? "actual " : ""}${number(found.actual, 8)}`] : ["not in this report"];
    return [indexText(grid, position), ...values].filter(Boolean).join("\n");
  });
  return svg;
}
