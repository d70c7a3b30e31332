// The source lines under every screen.

import { h } from "../../shell/dom.js";
import { count } from "../../shell/format.js";
import { muted, pressable } from "../../shell/parts.js";
import { InputError } from "../../shell/wire.js";
import { glyph, loadFindings } from "./findings.js";
import { flowText, loadProgram } from "./program.js";
import { loadStructure, stem } from "./structure.js";
import { coloured, loadText } from "./text.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Data, Scripts } from "../../shell/types.js" */

const AROUND = [-1, 0, 1];

/** @param {number | string} number @param {boolean} selected @param {Data[]} findings @param {Data} content @param {() => void} onclick */
function stripRow(number, selected, findings, content, onclick) {
  const attributes = { class: "pv-row", "aria-current": selected && "true", title: "Show in Source", ...pressable(onclick) };
  return h("div", attributes, h("span", { class: "pv-number" }, number), glyph(findings), h("span", { class: "pv-text" }, content));
}

/** The strip is worth showing even where the checks fail. Their screens say why. @param {App} app @param {Data} data @returns {Promise<Data[]>} */
const findingsOrNone = (app, data) => loadFindings(app, data).catch(() => []);

/** @param {App} app @param {Data} data @param {number} line */
async function dumpRows(app, data, line) {
  const { value } = app.selection;
  const [text, findings] = await Promise.all([loadText(app, data, line - 1, line + 1), findingsOrNone(app, data)]);
  const lines = AROUND.map((step) => text(line + step) ?? "");
  const indent = Math.min(...lines.filter((each) => each.trim()).map((each) => each.search(/\S/)));
  /** @type {Data} */
  const mark = (/** @type {string} */ name) => value && stem(name) === stem(value) && "pv-t-picked";
  return AROUND.map((step, n) => {
    if (text(line + step) === undefined) return h("div", { class: "pv-row" });
    const go = () => app.select({ tab: "source", line: line + step, ...(step !== 0 && { value: null, step: null, pc: null }) });
    return stripRow(
      line + step,
      !step,
      findings.filter((each) => each.line === line + step),
      coloured(lines[n].slice(indent), mark),
      go,
    );
  });
}

/** @param {App} app @param {Data} data */
async function programRows(app, data) {
  const { core, pc } = app.selection;
  const [program, findings] = await Promise.all([loadProgram(app, data), findingsOrNone(app, data)]);
  const [first, end] = program.rows(core);
  return AROUND.map((step) => {
    const [at, row] = [pc + step, first + pc + step];
    if (at < 0 || row >= end) return h("div", { class: "pv-row" });
    const content = [`${program.kind(row).name} ${program.fieldText(row)}`.padEnd(46), muted(" ", flowText(program, row))];
    const own = findings.filter((each) => each.core === core && each.pc === at);
    return stripRow(count(at), !step, own, content, () => app.select({ stage: "program", tab: "source", pc: at }));
  });
}

/** The strip for `line`, or else for the selected instruction. @type {Scripts["strip"]} */
export async function strip(app, { strip: { dump, program } }, line) {
  const { core, pc } = app.selection;
  if (app.tab === "source" || !(dump || program)) return [];
  let rows = null;
  try {
    if (dump && line !== null) rows = await dumpRows(app, dump, line);
    else if (program && core !== undefined && pc !== undefined) rows = await programRows(app, program);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  // Where a click can select a line, the strip keeps its room, so that a picture does not move under the click.
  const { follows } = app.outline.screens[app.stageInfo.screens[app.tab]];
  if (!rows && !["line", "step", "pc", "task"].some((key) => follows.includes(key))) return [];
  return h(
    "div",
    { class: "pv-lines" },
    rows ?? h("div", { class: "pv-hint" }, `Select ${dump ? "an op" : "an instruction"} to see its source here.`),
  );
}

/** The selection `{line, core}` of the value called `name`, preferably on `core`. @type {Scripts["findValue"]} */
export async function findValue(app, name, core) {
  if (!app.context?.strip.dump) return null;
  const structure = await loadStructure(app, app.context.strip.dump);
  const value = structure.find(name, core === app.selection.core ? app.selection.line : undefined, core);
  return value === undefined ? null : { line: structure.values.line[value], core: structure.core(structure.values.op[value]) };
}
