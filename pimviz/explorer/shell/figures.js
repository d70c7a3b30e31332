// Pure functions of figures, and of the spans that their axes show.

/** @import { Amendment, Data, Figure, Selection, Span, Zoom } from "./types.js" */

/** The span, moved and cut so that it lies within `whole` and is at least `least` long. @param {Span} span @param {Span} whole @returns {Span} */
export function clampSpan([from, to], whole, least = 0) {
  const length = Math.min(Math.max(to - from, least), whole[1] - whole[0]);
  const start = Math.min(Math.max((from + to - length) / 2, whole[0]), whole[1] - length);
  return [start, start + length];
}

/** The value of a zoom's key that shows this span: null for the whole. @param {Zoom} zoom @param {Span} span */
export function spanValue({ whole, least }, span) {
  return Math.max(span[1] - span[0], least) >= whole[1] - whole[0] ? null : clampSpan(span, whole, least);
}

/** The span, `factor` times as long, with `at` where it was. @param {Span} span @param {number} factor @param {number} at @returns {Span} */
export function zoomed([from, to], factor, at, least = 0) {
  const bounded = Math.max(factor, least / (to - from));
  return [at - (at - from) * bounded, at + (to - at) * bounded];
}

/** The name in a layout of the axis that traces call "x2". @param {string} axis */
export const layoutName = (axis) => `${axis[0]}axis${axis.slice(1)}`;

/** The patch of a clicked mark, as `theme.selects` describes it. @param {Data} meta @param {Data} customdata @returns {Selection | undefined} */
export function markPatch(meta, customdata) {
  if (!meta?.selects || (meta.selects.length > 0 && (customdata ?? null) === null)) return undefined;
  const row = meta.selects.length === 1 ? [customdata] : customdata;
  const entries = meta.selects.map((/** @type {string} */ key, /** @type {number} */ at) => [key, Number.isNaN(row[at]) ? null : row[at]]);
  return { ...meta.also, ...Object.fromEntries(entries) };
}

/** The figure with more marks. @param {Figure} figure @param {Amendment["marks"][string]} marks @returns {Figure} */
export function marked({ data, layout }, marks) {
  const shapes = [...(layout.shapes ?? []), ...(marks.shapes ?? [])];
  const annotations = [...(layout.annotations ?? []), ...(marks.annotations ?? [])];
  return { data: [...data, ...(marks.data ?? [])], layout: { ...layout, shapes, annotations } };
}

/** @param {string} colour @param {Record<string, string>} table */
function exchanged(colour, table) {
  const [, channels, opacity] = /^rgba\((\d+,\d+,\d+),(.*)\)$/.exec(colour) ?? [];
  if (!channels) return table[colour] ?? colour;
  const hex = `#${channels
    .split(",")
    .map((channel) => Number(channel).toString(16).padStart(2, "0"))
    .join("")}`;
  const other = table[hex] ?? hex;
  return `rgba(${[1, 3, 5].map((at) => Number.parseInt(other.slice(at, at + 2), 16))},${opacity})`;
}

/**
 * A copy of a figure that plotly may write into, with its colours exchanged by the table. Arrays of numbers are shared.
 * @param {Data} value @param {Record<string, string>} table
 * @returns {Data}
 */
export function recoloured(value, table, isColour = false) {
  if (typeof value === "string") return isColour ? exchanged(value, table) : value;
  if (value === null || typeof value !== "object" || ArrayBuffer.isView(value)) return value;
  if (Array.isArray(value)) return value.map((item) => recoloured(item, table, isColour));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, recoloured(item, table, key.includes("color"))]));
}
