// A frame as CSV.

import { cell, rowCount } from "./table-data.js";

/** @import { Data } from "./types.js" */

/** @param {Data} value */
function field(value) {
  if (value === null || value === undefined) return "";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return Number.isNaN(value) ? "" : String(value).replace("Infinity", "inf");
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const inert = /^ *[=+\-@\t\r]/.test(text) ? `'${text}` : text; // A spreadsheet would run it as a formula.
  return /[",;\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** The lines of a frame's columns, or of an array of rows. @param {Data} frame */
export function csvLines(frame) {
  const byRow = Array.isArray(frame);
  const names = Object.keys(byRow ? (frame[0] ?? {}) : frame);
  const line = (/** @type {unknown} */ _, /** @type {number} */ row) =>
    names.map((name) => field(byRow ? frame[row][name] : cell(frame[name], row)));
  return [names.map(field), ...Array.from({ length: byRow ? frame.length : rowCount(frame) }, line)].map(
    (fields) => `${fields.join(",")}\r\n`,
  );
}
