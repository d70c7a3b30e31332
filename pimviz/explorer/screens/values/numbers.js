// Values and indices as text.

import { known } from "../../shell/format.js";

/** A value to `digits` significant digits. */
export function number(value, digits = 4) {
  if (!known(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const size = Math.abs(value);
  const text = Number.isInteger(value) && size < 10 ** (digits + 2) ? String(value) : size < 1e-3 || size >= 10 ** digits ? value.toExponential(digits - 3) : String(Number(value.toPrecision(digits)));
  return text.replace(/^-/, "−");
}

function unravel(position, shape) {
  const index = [];
  for (const size of [...shape].reverse()) {
    index.unshift(position % size);
    position = Math.floor(position / size);
  }
  return index;
}

export const indexOf = (grid, position) => unravel(position, grid.shape);
export const indexText = (grid, position) => `[${indexOf(grid, position).join(", ")}]`;
export const rowText = (grid, row) => unravel(row, grid.shape.slice(0, grid.split)).join(",");
export const columnText = (grid, column) => unravel(column, grid.shape.slice(grid.split)).join(",");

/** Such as "rows dims 0–1, columns dim 2". */
export function axesText({ shape, split }) {
  const dims = (name, from, to) => to > from && `${name} ${to - from > 1 ? `dims ${from}–${to - 1}` : `dim ${from}`}`;
  return [dims("rows", 0, split), dims("columns", split, shape.length)].filter(Boolean).join(", ");
}
