// Generators: source beside output, and why a line is printed or dropped.

import { h } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { code, facts, link, muted, paragraph, section } from "../../shell/parts.js";
import { withRange } from "../../shell/picks.js";
import { same } from "../../shell/selection.js";
import { rows } from "../../shell/table-data.js";
import { listing } from "./listing.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Panel } from "../../shell/panel.js" */
/** @import { Data, Draft, Script } from "../../shell/types.js" */

const MAP = "Lines by settings";
const LEAST_HEIGHT = 240;

/** The rows of `Generator.lines`, as the listing takes them. @param {Data} frame @param {Data} model */
function listed(frame, model) {
  const [undecided, unreached] = [new Set(model.undecided), new Set(model.unreached)];
  return rows(frame).map(({ line, source, output, output_line, dropped_by, dropped_at_line }) => ({
    line,
    source,
    output: output ?? undefined,
    number: output_line,
    stop: dropped_by === null ? undefined : { gate: `${dropped_at_line} ${dropped_by}`, text: dropped_by, line: dropped_at_line },
    undecided: undecided.has(line),
    never: unreached.has(line),
  }));
}

/** @param {Data} row @param {Data} model @param {number[]} gates of each line of output @param {(line: number) => void} pick */
function explanation(row, model, gates, pick) {
  if (!row) return section("Lines", paragraph(muted("Click a line to see which conditions let it through, or which one drops it.")));
  const title = `Line ${row.line}`;
  if (!(row.line in model.emitters)) {
    return section(
      title,
      paragraph(`It ${row.source.includes("LINT") ? "holds LINT" : "only steers the branches"}, so it is never printed.`),
    );
  }
  const tests = (/** @type {Data[]} */ all) => facts(all.map(({ text, line }) => [code(text), link(`line ${line}`, () => pick(line))]));
  const share = paragraph(muted(`Emitted by ${count(model.emitters[row.line])} of ${plural(model.settings.length, "setting")}.`));
  if (row.output === undefined)
    return section([title, " is dropped"], share, row.stop && [paragraph("This does not hold:"), tests([row.stop])]);
  const way = [];
  for (let gate = gates[row.number - 1]; gate; gate = model.gates[gate][0])
    way.unshift({ text: model.gates[gate][1], line: model.gates[gate][2] });
  return section([title, " is output line ", count(row.number)], share, way.length > 0 && [paragraph("Because these hold:"), tests(way)]);
}

/** Mark and zoom a report's one figure. @param {Draft} draft @param {number} row @param {number} [line] @param {number[]} [window] */
function mark(draft, row, line, window) {
  const { data, layout } = window ? withRange(draft.figures[MAP], window) : draft.figures[MAP];
  /** @type {Record<string, Data>} */
  const places = {
    setting: row >= 0 && { y0: row - 0.5, y1: row + 0.5, visible: true },
    line: line && { x0: line - 0.5, x1: line + 0.5, visible: true },
  };
  const shapes = layout.shapes.map((/** @type {Data} */ shape) => ({ ...shape, ...places[shape.name] }));
  draft.figures[MAP] = { data, layout: { ...layout, shapes } };
  Object.assign(draft.arguments, { setting: draft.data.setting, line, window });
  draft.shown.add("line");
}

/** @param {App} app @param {Panel} panel @returns {Script} */
export function mount(app, panel) {
  const pick = (/** @type {number} */ line) => app.select({ [panel.draft?.data.key]: line });
  const text = listing(pick);
  /** @type {{frame: Data, rows: Data[]}} */
  let shown = { frame: null, rows: [] };

  return {
    keys: [{ keys: [], label: "↑ ↓", text: "the line before or after, in the listing", action() {} }],
    async fill(draft) {
      const { key, setting, lines, gates } = draft.data;
      const [model, line] = [await app.load(draft.data.model), app.selection[key]];
      const row = model.settings.findIndex((/** @type {Data} */ each) => same(each, setting));
      if (!app.live) mark(draft, row, line, app.selection.lines_window);
      if (lines === undefined) return;
      const frame = await app.load(lines);
      if (frame !== shown.frame) shown = { frame, rows: listed(frame, model) };
      const chosen = shown.rows.find((each) => each.line === line);
      Object.assign(draft.slots, { listing: text.element, why: h("div", null, explanation(chosen, model, gates, pick)) });
    },
    drawn() {
      const room = Math.max(LEAST_HEIGHT, panel.room(text.element));
      if (text.element.isConnected) text.show(shown.rows, app.selection[panel.draft?.data.key], room);
    },
    async click(picture, { x, y }) {
      if (picture !== MAP || x === undefined || !panel.draft) return undefined;
      const { model, held, key } = panel.draft.data;
      const setting = (await app.load(model)).settings[Math.round(y)];
      const isHeld = held === null || (await app.load(held)).some((/** @type {Data} */ each) => same(each, setting));
      if (!isHeld) app.frame.notice("The report does not hold that setting. The explorer can show it.");
      return { ...(isHeld && { setting }), [key]: Math.round(x) };
    },
  };
}
