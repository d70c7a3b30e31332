// Pure functions of the selection.

/** @import { Data, Limit, Outline, Selection } from "./types.js" */

/** The keys that say which dump and which run every screen speaks of. */
export const PLACE = ["stage", "program", "changes"];

/** Whether two JSON values are equal, whatever the order of their keys. @param {Data} a @param {Data} b @returns {boolean} */
export function same(a, b) {
  if (a === null || b === null || typeof a !== "object" || typeof b !== "object") return (a ?? null) === (b ?? null);
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => same(a[key], b[key]));
}

/** The patch that clears these keys. @param {string[]} keys @returns {Selection} */
export const clearing = (keys) => Object.fromEntries(keys.map((key) => [key, null]));

/**
 * The selection with a stage and a tab that go together. A tab that the stage lacks leads to a stage that has it,
 * unless the stage was just `picked`.
 * @param {Outline} outline @param {Selection} selection @param {boolean} picked
 * @returns {Selection}
 */
export function placed(outline, selection, picked) {
  const named = [selection.stage, outline.stage].flatMap((name) => outline.stages.filter((each) => each.name === name));
  const stages = [...named, ...outline.stages.toReversed()];
  const stage = (!picked && stages.find(({ screens }) => selection.tab in screens)) || stages[0];
  const tab = [selection.tab, ...outline.tabs.map(({ name }) => name)].find((name) => name in stage.screens);
  return { ...selection, stage: stage.name, tab };
}

/** Why the limit refuses a value, or null. @param {Limit} limit @param {Data} value @param {number} [core] */
export function refusal({ refusal, members, span, counts }, value, core) {
  const onCore = counts !== null && core !== undefined && core !== null;
  const count = counts && (onCore ? (counts[core] ?? 0) : Math.max(0, ...Object.values(counts)));
  const bounds = count === null ? span : [0, count - 1];
  const fits = bounds ? value >= bounds[0] && value <= bounds[1] : members?.includes(value);
  return fits ? null : refusal.replace("{}", () => String(value)) + (onCore ? " on this core" : "");
}

/**
 * Of the entries whose `selection` is a part of this one, that which has most keys; the last of equals. The newest of
 * the `recent` keys that any of them has comes first, so that a choice always shows.
 * @template {{selection: Selection}} T
 * @param {T[]} entries @param {Selection} selection @param {string[]} recent
 */
export function nearest(entries, selection, recent = []) {
  const fitting = entries.filter((entry) => Object.keys(entry.selection).every((key) => same(entry.selection[key], selection[key])));
  const newest = recent.find((key) => fitting.some((entry) => key in entry.selection));
  const candidates = fitting.filter((entry) => newest === undefined || newest in entry.selection);
  return candidates.toSorted((a, b) => Object.keys(a.selection).length - Object.keys(b.selection).length).at(-1);
}

/** A JSON value as Python writes it. @param {Data} value @returns {string} */
export function python(value) {
  if (value === null || value === undefined) return "None";
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, item]) => `${python(key)}: ${python(item)}`)
    .join(", ")}}`;
}

/** The code, with new values on its lines `name = ...`. @param {string} code @param {Record<string, Data>} values */
export function withArguments(code, values) {
  return code.replace(/^(\w+) = .*$/gm, (line, name) => (name in values ? `${name} = ${python(values[name])}` : line));
}
