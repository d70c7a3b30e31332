// The source lines under every screen.

import { InputError } from "../../shell/wire.js";
import { h } from "../../shell/dom.js";
import { count } from "../../shell/format.js";
import { muted, pressable } from "../../shell/parts.js";
import { glyph, loadFindings } from "./findings.js";
import { flowText, loadProgram } from "./program.js";
import { loadStructure, stem } from "./structure.js";
import { coloured, loadText } from "./text.js";

const AROUND = [-1, 0, 1];
/** No click on these selects a line. Elsewhere the strip keeps its room, so that a picture does not move under a click. */
const WITHOUT_LINES = ["overview", "traffic", "sweep"];

function stripRow(number, selected, findings, content, onclick) {
  const attributes = { class: "pv-row", "aria-current": selected && "true", title: "Show in Source", ...pressable(onclick) };
  return h("div", attributes, h("span", { class: "pv-number" }, number), glyph(findings), h("span", { class: "pv-text" }, content));
}

/** The strip is worth showing even where the checks fail. Their screens say why. */
const findingsOrNone = (app, stage) => loadFindings(app, stage).catch(() => []);

async function dumpRows(app, line) {
  const { value } = app.selection;
  const [text, findings] = await Promise.all([loadText(app, app.stage, line - 1, line + 1), findingsOrNone(app, app.stage)]);
  if (text(line) === undefined) return null;
  const lines = AROUND.map((step) => text(line + step) ?? "");
  const indent = Math.min(...lines.filter((each) => each.trim()).map((each) => each.search(/\S/)));
  const mark = (name) => value && stem(name) === stem(value) && "pv-t-picked";
  return AROUND.map((step, n) => {
    if (text(line + step) === undefined) return h("div", { class: "pv-row" });
    const go = () => app.select({ tab: "source", line: line + step, ...(step && { value: null, step: null, pc: null }) });
    return stripRow(line + step, !step, findings.filter((each) => each.line === line + step), coloured(lines[n].slice(indent), mark), go);
  });
}

async function programRows(app, stage) {
  const { core, pc } = app.selection;
  const [program, findings] = await Promise.all([loadProgram(app), findingsOrNone(app, stage)]);
  const [first, end] = program.rows(core);
  if (first + pc >= end) return null;
  return AROUND.map((step) => {
    const [at, row] = [pc + step, first + pc + step];
    if (at < 0 || row >= end) return h("div", { class: "pv-row" });
    const content = [`${program.kind(row).name} ${program.fieldText(row)}`.padEnd(46), muted(" ", flowText(program, row))];
    const own = findings.filter((each) => each.core === core && each.pc === at);
    return stripRow(count(at), !step, own, content, () => app.select({ stage, tab: "source", pc: at }));
  });
}

/** The nodes of the strip for `line`, or else for the selected instruction; none hides it. */
export async function stripLines(app, line) {
  const { core, pc } = app.selection;
  const { kind, screens } = app.stageInfo;
  if (!("source" in screens)) return [];
  const program = app.info.stages.find((stage) => stage.kind === "program" && "source" in stage.screens);
  const ofProgram = program && (kind === "program" || app.run === program.run) && core !== undefined && pc !== undefined;
  let rows = null;
  try {
    if (kind === "dump" && line !== undefined) rows = await dumpRows(app, line);
    else if (ofProgram) rows = await programRows(app, program.name);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  if (!rows && WITHOUT_LINES.includes(app.tab)) return [];
  const hint = h("div", { class: "pv-hint" }, `Select ${kind === "dump" ? "an op" : "an instruction"} to see its source here.`);
  return [h("div", { class: "pv-lines" }, rows ?? hint)];
}

/** The selection `{line, core}` of the value called `name`, preferably on `core`, or null. */
export async function findValue(app, name, core) {
  const structure = await loadStructure(app);
  const value = structure.find(name, core === app.selection.core ? app.selection.line : undefined, core);
  return value === undefined ? null : { line: structure.values.line[value], core: structure.core(structure.values.op[value]) };
}
