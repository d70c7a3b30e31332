// Between the selection and a run, for the scripts of Timeline and Traffic.

import { clampSpan } from "../../shell/figures.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Data, Selection, Span } from "../../shell/types.js" */

/** The patch that selects an event. @param {Data} run @param {number} row @param {Data} data the view's @returns {Selection} */
export function eventSelection(run, row, { picking, isLowered }) {
  const { pc, round, line } = run.events;
  return {
    ...picking,
    core: run.coreOf(row),
    pc: pc[row],
    round: round[row] || null,
    line: isLowered && line[row] > 0 ? line[row] : null,
    causes: null,
  };
}

/** A window in whose middle an event takes a third, or none if that is the whole. @param {Data} run @param {number} row @param {Span} whole @param {number} least */
export function around(run, row, whole, least) {
  const [from, to] = [run.begin(row), run.finish(row)];
  const [first, last] = clampSpan([2 * from - to, 2 * to - from], whole, Math.max(least, 12 * run.period));
  return last - first < whole[1] - whole[0] ? [first, last] : null;
}

/** The selection without the keys that do not fit. Those are cleared, with a word why. @param {App} app @param {Record<string, (value: Data, kept: Selection) => boolean>} fits @param {Record<string, string>} reasons */
export function fitting(app, fits, reasons) {
  const kept = { ...app.selection };
  for (const [key, fit] of Object.entries(fits)) {
    if (!(key in kept) || fit(kept[key], kept)) continue;
    app.frame.notice((reasons[key] ?? `This screen cannot show ${key} = {}`).replace("{}", () => String(kept[key])));
    app.select({ [key]: null }, { amend: true });
    delete kept[key];
  }
  return kept;
}

/** Python's content, with each picker of these keys showing this value. @param {Data} content @param {Selection} values @returns {Data} */
export function withValues(content, values) {
  if (Array.isArray(content)) return content.map((each) => withValues(each, values));
  if (content?.$part === "toolbar") return { ...content, of: withValues(content.of, values) };
  return content?.$part === "picker" && content.of[1] in values
    ? { ...content, of: content.of.with(3, values[content.of[1]] ?? null) }
    : content;
}
