// An array as a matrix, as `Grid` in Python lays it out: its indices and values as text, and the part that is tabled.

import { known } from "../../shell/format.js";

/**
 * @typedef {{shape: number[], split: number, rows: number, columns: number, bin_rows: number, bin_columns: number}} Grid
 * @typedef {{row: number, column: number, rows: number, columns: number}} Lens
 */

/** A value to `digits` significant digits. @param {number} value */
export function number(value, digits = 4) {
  if (!known(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "∞" : "−∞";
  const size = Math.abs(value);
  const isWhole = Number.isInteger(value) && size < 10 ** (digits + 2);
  const isExtreme = size < 1e-3 || size >= 10 ** digits;
  const text = isWhole ? String(value) : isExtreme ? value.toExponential(digits - 3) : String(Number(value.toPrecision(digits)));
  return text.replace(/^-/, "−");
}

/** The index of a position in row-major order. @param {number} position @param {number[]} shape */
export function unravel(position, shape) {
  return shape.map((size, dim) => Math.floor(position / shape.slice(dim + 1).reduce((product, each) => product * each, 1)) % size);
}

/** The row and column of the bin that holds a position. @param {Grid} grid @param {number} position */
export const binOf = (grid, position) => [
  Math.floor(Math.floor(position / grid.columns) / grid.bin_rows),
  Math.floor((position % grid.columns) / grid.bin_columns),
];

/** The position under a point of a map, or the first wrong one of its bin. @param {Grid} grid @param {ArrayLike<number>} firsts @param {number} x @param {number} y */
export function positionAt(grid, firsts, x, y) {
  const row = Math.max(0, Math.min(grid.rows - 1, Math.floor((y + 0.5) * grid.bin_rows)));
  const column = Math.max(0, Math.min(grid.columns - 1, Math.floor((x + 0.5) * grid.bin_columns)));
  const [down, across] = binOf(grid, row * grid.columns + column);
  const first = firsts[down * Math.ceil(grid.columns / grid.bin_columns) + across];
  return first < 0 ? row * grid.columns + column : first;
}

/**
 * At most so many rows and columns around a position. They stay as `before` while the position is among them.
 * @param {Grid} grid @param {number} picked @param {number} mostRows @param {number} mostColumns @param {Lens | null} before @returns {Lens}
 */
export function lensOf(grid, picked, mostRows, mostColumns, before) {
  const [rows, columns] = [Math.min(grid.rows, mostRows), Math.max(1, Math.min(grid.columns, mostColumns))];
  /** @param {number} at @param {number} old @param {number} length @param {number} all */
  const start = (at, old, length, all) =>
    Math.max(0, Math.min(all - length, at >= old && at < old + length ? old : at - Math.floor((length - 1) / 2)));
  return {
    rows,
    columns,
    row: start(Math.floor(picked / grid.columns), before?.row ?? Number.NaN, rows, grid.rows),
    column: start(picked % grid.columns, before?.column ?? Number.NaN, columns, grid.columns),
  };
}
