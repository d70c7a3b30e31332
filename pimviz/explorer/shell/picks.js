// Picks within one view of a report: see `picks.py`.

import { marked } from "./figures.js";

/** @import { App } from "./app.js" */
/** @import { Data, Draft } from "./types.js" */

/** Change the draft as a `Pick` says. @param {App} app @param {Draft} draft @param {Data} pick */
export async function applyPick(app, draft, { selection, marks, figures, arguments: values, ...changes }) {
  Object.assign(draft, Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== null)));
  Object.assign(draft.arguments, values);
  for (const name of Object.keys(marks)) draft.figures[name] &&= marked(draft.figures[name], marks[name]);
  for (const name of Object.keys(figures)) draft.figures[name] = await app.load(figures[name]);
  for (const key of Object.keys(selection)) draft.shown.add(key);
}

/** The figure, showing this span of its x axis. @param {Data} figure @param {number[]} range */
export const withRange = ({ data, layout }, range) => ({ data, layout: { ...layout, xaxis: { ...layout.xaxis, range: [...range] } } });
