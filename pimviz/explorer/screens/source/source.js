// Source, for a dump: what does this line define and use?

import { InputError } from "../../shell/wire.js";
import { h, replace } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { hover } from "../../shell/gestures.js";
import { muted, picker, spacer, textBox, toolbar } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { findingMarks, glyph, loadFindings } from "./findings.js";
import { MEASURES, headline, inspector } from "./inspector.js";
import { LISTING_KEYS, Listing, following, search } from "./listing.js";
import { loadStructure } from "./structure.js";
import { coloured, loadText } from "./text.js";

const CHANGE_SIGNS = { added: "+", changed: "~" };
const byLine = (list) => Map.groupBy(list, ({ line }) => line);

/** What takes analysis, and so is drawn when it comes: the text does not wait for it. */
function startAnalyses(app, stage, redraw) {
  const found = { findings: [], buffers: null, costs: null, assumed: false, troubles: [], absent: !app.can("source.findings", { stage }) };
  const load = async (what, work) => {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      found.troubles.push(`No ${what}: ${error.message}`);
    }
    redraw();
  };
  if (found.absent) return found;
  found.ready = Promise.all([
    load("findings", async () => (found.findings = (await loadFindings(app, stage)).filter(({ line }) => line !== null))),
    load("aliases", async () => (found.buffers = (await app.ask("source.aliases", { stage })).buffer)),
    load("times", async () => {
      const { rows: frame, assumed } = await app.ask("source.costs", { stage });
      if (frame) Object.assign(found, { assumed, costs: new Map(rows(frame).filter(({ line }) => line > 0).map((cost) => [cost.line, cost])) });
    }),
  ]);
  return found;
}

function dearestLines(costs, measure) {
  const all = [...(costs?.values() ?? [])].filter((cost) => cost[measure] > 0);
  const total = all.reduce((sum, cost) => sum + cost[measure], 0);
  return all.map((cost) => ({ line: cost.line, amount: cost[measure], share: cost[measure] / total })).sort((a, b) => b.amount - a.amount);
}

export function mount(app, panel) {
  const analyses = new WeakMap();
  let view = null;
  let measure = "busy_ns";

  const pick = (line, value) => {
    const { structure } = view;
    const name = value === undefined ? null : structure.values.name[value] || null;
    app.select({ line, value: name, core: structure.core(structure.opsAt(line)[0]), step: null, pc: null });
  };
  const listing = new Listing("Lines of the dump", (index) => pick(view.first + index));
  const notFound = muted();
  const find = (wanted) => {
    const index = wanted ? search(listing.count, listing.selected, (at) => view.text(view.first + at).includes(wanted)) : null;
    replace(notFound, wanted && index === null && "not in this stage");
    if (index !== null) pick(view.first + index);
  };
  const [key, choice] = [h("div", { class: "pv-legend" }), h("span")];
  replace(panel.body, toolbar(textBox("Find text", find, { size: 16 }), notFound, key, spacer(), choice), listing.element);

  const meant = ({ target }) => {
    const line = Number(target.closest(".pv-row")?.dataset.line);
    return [line, target.matches(".pv-t-value") ? view.structure.meanings(line, target.textContent)[0] : undefined];
  };
  listing.window.addEventListener("click", (event) => {
    const [line, value] = meant(event);
    if (line && getSelection().isCollapsed) pick(line, value);
  });
  hover(listing.window, (x, y, event) => {
    const [, value] = meant(event);
    return value !== undefined && `${view.structure.type(value) ?? "type unknown"}\ndefined at line ${view.structure.values.line[value]}`;
  });
  listing.scroller.addEventListener("keydown", ({ key: pressed }) => {
    const direction = { n: 1, p: -1 }[pressed];
    const line = direction && following(view.stops, view.line ?? null, direction);
    if (line) pick(line, view.value);
    if (pressed === "d" && view.value !== undefined) pick(view.structure.values.line[view.value], view.value);
    if (pressed === "v" && view.op !== undefined) {
      const values = [...new Set([...(view.structure.valuesByLine.get(view.line) ?? []), ...view.structure.operands(view.op)])];
      pick(view.line, values[values.indexOf(view.value) + 1]);
    }
  });

  async function gather() {
    const { stage } = app;
    const [first, last] = app.stageInfo.lines;
    const [structure, text] = await Promise.all([loadStructure(app, stage), loadText(app, stage)]);
    if (!analyses.has(structure)) analyses.set(structure, startAnalyses(app, stage, () => app.live && panel.redraw()));
    const analysis = analyses.get(structure);
    if (!app.live) await analysis.ready; // A report has them at hand.
    const { selection } = app;
    const line = selection.line >= first && selection.line <= last ? selection.line : undefined;
    const value = selection.value && structure.find(selection.value, line, selection.core);
    const [users, aliases] = value === undefined ? [[], []] : [structure.users(value), structure.aliases(value, analysis.buffers)];
    const unread = structure.problems.map(([at, message]) => ({ line: at, message, severity: "unread", rule: "not understood" }));
    const findings = [...analysis.findings, ...unread];
    const changes = (structure.pass?.changes ?? []).map(([at, change, what]) => ({ line: at, change, what }));
    const useLines = users.map((op) => structure.ops.line[op]);
    const places = value !== undefined ? [structure.values.line[value], ...useLines] : [...findings, ...changes].map((each) => each.line);
    const coreOp = structure.ops.core.indexOf(selection.core);
    analysis.columns ??= Array.from({ length: last - first + 1 }, (_, n) => text(first + n).length).reduce((a, b) => Math.max(a, b), 0);
    return {
      ...analysis, structure, text, first, last, line, value, users, aliases, useLines, findings, changes, measure, pick,
      op: line && structure.opsAt(line)[0],
      findingsAt: byLine(findings),
      changesAt: byLine(changes),
      dearest: dearestLines(analysis.costs, measure),
      stops: places.sort((a, b) => a - b),
      start: value !== undefined ? structure.values.line[value] : selection.core >= 0 && coreOp >= 0 ? structure.ops.line[coreOp] : ((findings.find(({ severity }) => severity === "error") ?? changes[0])?.line ?? first),
    };
  }

  function rowBuilder() {
    const { structure, text, first, value, findingsAt, changesAt, costs, dearest } = view;
    const [aliases, skipped] = [new Set(view.aliases), new Set(structure.skipped)];
    const mark = (line) => (name) => {
      const meanings = value === undefined ? [] : structure.meanings(line, name);
      if (meanings.includes(value)) return line === structure.values.line[value] ? "pv-t-definition" : "pv-t-use";
      return meanings.some((each) => aliases.has(each)) && "pv-t-alias";
    };
    const cost = (amount) => h("span", { class: "pv-cost", style: `--share: ${amount ? (100 * amount) / dearest[0].amount : 0}%` }, amount > 0 && MEASURES[measure].format(amount));
    return (index) => {
      const line = first + index;
      const changes = (changesAt.get(line) ?? []).map(({ change }) => change);
      const own = changes.find((change) => change !== "removed");
      const classes = ["pv-row", own && `pv-${own}`, changes.includes("removed") && "pv-after-removed", skipped.has(line) && "pv-skipped"];
      const margin = [h("span", { class: "pv-number" }, line), glyph(findingsAt.get(line)), costs && cost(costs.get(line)?.[measure]), structure.pass && h("span", { class: "pv-glyph" }, CHANGE_SIGNS[own] ?? (changes.length ? "−" : ""))];
      const content = skipped.has(line) ? text(line) : coloured(text(line), mark(line), structure.units);
      return h("div", { class: classes.filter(Boolean).join(" "), "data-line": line }, h("span", { class: "pv-margin" }, margin), h("span", { class: "pv-text" }, content));
    };
  }

  function drawToolbar() {
    const samples = view.value !== undefined
      ? [["pv-t-definition", "definition"], ["pv-t-use", "use"], view.aliases.length > 0 && ["pv-t-alias", "same buffer"]]
      : view.changes.length ? [["pv-added", "+ added"], ["pv-changed", "~ changed"], ["pv-after-removed", "− removed above"]] : [];
    replace(key, samples.filter(Boolean).map(([name, text]) => h("span", { class: `pv-sample ${name}` }, text)));
    const options = Object.entries(MEASURES).map(([column, { name }]) => [column, name]);
    const choose = (column) => {
      measure = column;
      panel.redraw();
    };
    replace(choice, view.costs && picker("Margin, by pimviz's lowering", options, measure, choose));
  }

  function drawFooter() {
    const { structure, first, last, costs, assumed, absent } = view;
    const notes = [
      `Read from ${structure.file ?? "text"}`,
      `all ${plural(last - first + 1, "line")}, without constants' data`,
      structure.skipped.length > 0 && `${count(structure.skipped.length)} skipped as other output`,
      costs && `times estimated from pimviz's own lowering${assumed ? ", on a default chip" : ""}`,
      absent && "this report has no findings or aliases for this stage",
    ];
    const { name, line, core } = structure.ops;
    panel.footer(notes.filter(Boolean).join(" · "), { csv: () => rows({ line, name, core }), python: `ws.dumps[${JSON.stringify(app.stage)}].ops` });
  }

  return {
    keys: [...LISTING_KEYS, ["v", "the line's next value"], ["d", "its definition"], ["n  p", "next, previous use, finding or change"]],
    async update() {
      view = await gather();
      const { structure, first, last, line, findings, changes, aliases, useLines } = view;
      panel.headline(...headline(view));
      drawToolbar();
      const indices = (lines) => lines.map((each) => each - first);
      listing.element.style.setProperty("--digits", String(last).length);
      listing.show({
        content: app.stage,
        count: last - first + 1,
        height: panel.height - (listing.element.offsetTop - panel.body.offsetTop),
        columns: view.columns + 26,
        row: rowBuilder(),
        selected: line === undefined ? null : line - first,
        start: view.start - first,
        marks: [
          ["waiting", indices(changes.map((each) => each.line))],
          ["pale", indices(aliases.map((each) => structure.values.line[each]))],
          ["crossbar", indices(view.value === undefined ? [] : [structure.values.line[view.value], ...useLines])],
          ...findingMarks(findings, (each) => each.line - first),
        ],
      });
      panel.inspect(inspector(app, view), view.troubles.map((trouble) => h("p", { class: "pv-muted" }, trouble)));
      drawFooter();
    },
  };
}
