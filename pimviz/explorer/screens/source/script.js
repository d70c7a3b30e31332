// Source, for a dump: what does this line define and use?

import { h, replace } from "../../shell/dom.js";
import { following, Listing } from "../../shell/listing.js";
import { rows } from "../../shell/table-data.js";
import { tooltip } from "../../shell/tooltip.js";
import { InputError } from "../../shell/wire.js";
import { finder } from "./finder.js";
import { findingMarks, glyph, loadFindings } from "./findings.js";
import { headline, inspector, MEASURES } from "./inspector.js";
import { loadStructure } from "./structure.js";
import { coloured, loadText } from "./text.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Panel } from "../../shell/panel.js" */
/** @import { Data, Draft, Script } from "../../shell/types.js" */

/** @type {Record<string, string>} */
const CHANGE_SIGNS = { added: "+", changed: "~" };

const lineOf = (/** @type {Data} */ { line }) => line;

/** What takes analysis, and so is drawn when it comes: the text does not wait for it. @param {App} app @param {Data} data @param {() => void} redraw */
function startAnalyses(app, data, redraw) {
  /** @type {Data} */
  const found = { findings: [], buffers: null, costs: null, troubles: [] };
  /** @param {string} key @param {string} what @param {() => Promise<Data>} work */
  const load = async (key, what, work) => {
    try {
      found[key] = await work();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      found.troubles.push(`No ${what}: ${error.message}`);
    }
    redraw();
  };
  const byLine = async () => new Map(rows(await app.load(data.costs)).flatMap((cost) => (cost.line > 0 ? [[cost.line, cost]] : [])));
  found.ready = Promise.all([
    load("findings", "findings", async () => (await loadFindings(app, data.dump)).filter(lineOf)),
    data.aliases !== null && load("buffers", "aliases", () => app.load(data.aliases)),
    data.costs !== null && load("costs", "times", byLine),
  ]);
  return found;
}

/** @param {Map<number, Data> | null} costs @param {string} measure */
function dearestLines(costs, measure) {
  const all = [...(costs?.values() ?? [])].filter((cost) => cost[measure] > 0);
  const total = all.reduce((sum, cost) => sum + cost[measure], 0);
  return all.map((cost) => ({ line: cost.line, amount: cost[measure], share: cost[measure] / total })).sort((a, b) => b.amount - a.amount);
}

/** The lines on which an op of the layer begins or goes on, or null for no layer. @param {Data} ops @param {string} [layer] */
function linesOfLayer(ops, layer) {
  if (layer === undefined) return null;
  const [wanted, lines] = [ops.layer.names.indexOf(layer), new Set()];
  for (let op = 0; op < ops.line.length; op++)
    if (ops.layer.codes[op] === wanted) lines.add(ops.line[op]).add(ops.line[op] + ops.length[op]);
  return lines;
}

/** @param {App} app @param {Panel} panel @returns {Script} */
export function mount(app, panel) {
  /** @type {Map<string, Data>} */
  const analyses = new Map();
  /** All that `inspector.js` words. @type {Data} */
  let view = null;

  /** @param {number} line @param {number} [value] */
  const pick = (line, value) => {
    const { structure } = view;
    const name = value === undefined ? null : structure.values.name[value] || null;
    app.select({ line, value: name, core: structure.core(structure.opsAt(line)[0]), step: null, pc: null });
  };
  const listing = new Listing("Lines of the dump", (index) => pick(view.first + index));
  const slots = {
    listing: listing.element,
    key: h("div", { class: "pv-legend" }),
    find: finder(listing, (index) => view.text(view.first + index), "not in this stage"),
  };

  /** @param {Event} event @returns {[number, number | undefined]} */
  const meant = (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const line = Number(target.closest(".pv-row")?.getAttribute("data-line"));
    return [line, target.matches(".pv-t-value") ? view.structure.meanings(line, target.textContent)[0] : undefined];
  };
  listing.window.addEventListener("click", (event) => {
    const [line, value] = meant(event);
    if (line && getSelection()?.isCollapsed) pick(line, value);
  });
  tooltip(listing.window, (event) => {
    const [, value] = meant(event);
    return value !== undefined && `${view.structure.type(value) ?? "type unknown"}\ndefined at line ${view.structure.values.line[value]}`;
  });

  function nextValue() {
    const { structure, line, op, value } = view;
    const values = op === undefined ? [] : [...new Set([...(structure.valuesByLine.get(line) ?? []), ...structure.operands(op)])];
    if (values.length) pick(line, values[values.indexOf(value) + 1]);
  }

  /** @param {KeyboardEvent} event */
  function nextStop({ key }) {
    const line = following(view.stops, view.line ?? null, key === "n" ? 1 : -1);
    if (line) pick(line, view.value);
  }

  /** @param {Draft} draft */
  async function gather({ data, shown }) {
    const [first, last] = data.dump.lines;
    const [structure, text] = await Promise.all([loadStructure(app, data.dump), loadText(app, data.dump)]);
    const name = `${data.dump.structure} ${data.dump.findings}`;
    if (!analyses.has(name)) {
      const columns = Array.from({ length: last - first + 1 }, (_, n) => text(first + n).length).reduce((a, b) => Math.max(a, b), 0);
      analyses.set(
        name,
        Object.assign(
          startAnalyses(app, data, () => app.live && panel.redraw()),
          { columns },
        ),
      );
      app.frame.busy(() => analyses.get(name).ready);
    }
    const analysis = analyses.get(name);
    if (!app.live) await analysis.ready; // A report has them at hand.
    const { line, core, value: valueName, layer } = app.selection;
    const value = valueName && structure.find(valueName, line, core);
    if (value === undefined) shown.delete("value");
    const [users, aliases] = value === undefined ? [[], []] : [structure.users(value), structure.aliases(value, analysis.buffers)];
    const unread = structure.problems.map((/** @type {Data} */ [at, message]) => ({
      line: at,
      message,
      severity: "unread",
      rule: "not understood",
    }));
    const findings = [...analysis.findings, ...unread];
    const changes = (structure.pass?.changes ?? []).map((/** @type {Data} */ [at, change, what]) => ({ line: at, change, what }));
    const inLayer = linesOfLayer(structure.ops, shown.has("layer") ? layer : undefined);
    const ofValue =
      value === undefined ? [] : [structure.values.line[value], ...users.map((/** @type {number} */ op) => structure.ops.line[op])];
    const stops = ofValue.length ? [...ofValue] : [...(inLayer ?? [...findings, ...changes].map(lineOf))];
    const coreLine = core >= 0 ? structure.ops.line[structure.ops.core.indexOf(core)] : undefined;
    const firstStop = (findings.find(({ severity }) => severity === "error") ?? changes[0])?.line;
    return {
      ...analysis,
      ...{ structure, text, first, last, line, value, users, aliases, ofValue, findings, changes, inLayer, pick, measure: data.margin },
      op: line && structure.opsAt(line)[0],
      findingsAt: Map.groupBy(findings, lineOf),
      changesAt: Map.groupBy(changes, lineOf),
      dearest: dearestLines(analysis.costs, data.margin),
      stops: stops.sort((a, b) => a - b),
      start: ofValue[0] ?? (inLayer ? stops[0] : undefined) ?? coreLine ?? firstStop ?? first,
    };
  }

  function rowBuilder() {
    const { structure, text, first, value, findingsAt, changesAt, costs, dearest, inLayer, measure } = view;
    const [aliases, skipped] = [new Set(view.aliases), new Set(structure.skipped)];
    /** @param {number} line @returns {Data} */
    const mark = (line) => (/** @type {string} */ name) => {
      const meanings = value === undefined ? [] : structure.meanings(line, name);
      if (meanings.includes(value)) return line === structure.values.line[value] ? "pv-t-definition" : "pv-t-use";
      return meanings.some((/** @type {number} */ each) => aliases.has(each)) && "pv-t-alias";
    };
    const { format } = /** @type {Data} */ (MEASURES)[measure];
    const cost = (/** @type {number} */ amount) =>
      h("span", { class: "pv-cost", style: `--share: ${amount ? (100 * amount) / dearest[0].amount : 0}%` }, amount > 0 && format(amount));
    return (/** @type {number} */ index) => {
      const line = first + index;
      /** @type {string[]} */
      const changes = (changesAt.get(line) ?? []).map((/** @type {Data} */ { change }) => change);
      const own = changes.find((change) => change !== "removed");
      const classes = [
        "pv-row",
        own && `pv-${own}`,
        changes.includes("removed") && "pv-after-removed",
        skipped.has(line) && "pv-skipped",
        inLayer?.has(line) === false && "pv-faded",
      ];
      const sign = structure.pass && h("span", { class: "pv-glyph" }, own ? CHANGE_SIGNS[own] : changes.length ? "−" : "");
      const margin = [
        h("span", { class: "pv-number" }, line),
        glyph(findingsAt.get(line)),
        costs && cost(costs.get(line)?.[measure]),
        sign,
      ];
      const content = skipped.has(line) ? text(line) : coloured(text(line), mark(line), structure.units);
      return h(
        "div",
        { class: classes.filter(Boolean).join(" "), "data-line": line },
        h("span", { class: "pv-margin" }, margin),
        h("span", { class: "pv-text" }, content),
      );
    };
  }

  return {
    keys: [
      listing.keys,
      { keys: ["v"], text: "the line's next value", action: nextValue },
      { keys: ["d"], text: "its definition", action: () => view.value !== undefined && pick(view.ofValue[0], view.value) },
      { keys: ["n", "p"], text: "next, previous use, finding or change", action: nextStop },
    ],
    async fill(draft) {
      view = await gather(draft);
      const ofValue = [
        ["pv-t-definition", "definition"],
        ["pv-t-use", "use"],
        ...(view.aliases.length ? [["pv-t-alias", "same buffer"]] : []),
      ];
      const ofPass = view.changes.length
        ? [
            ["pv-added", "+ added"],
            ["pv-changed", "~ changed"],
            ["pv-after-removed", "− removed above"],
          ]
        : [];
      replace(
        slots.key,
        (view.value === undefined ? ofPass : ofValue).map(([name, text]) => h("span", { class: `pv-sample ${name}` }, text)),
      );
      const [answer, ...detail] = headline(view);
      const troubles = view.troubles.map((/** @type {string} */ trouble) => h("p", { class: "pv-muted" }, trouble));
      Object.assign(draft, { slots, headline: answer, detail, inspector: [inspector(app, view), troubles] });
    },
    drawn() {
      const { structure, first, last, line, findings, changes, aliases, ofValue, inLayer } = view;
      const indices = (/** @type {number[]} */ lines) => lines.map((each) => each - first);
      const marks = /** @type {[string, number[]][]} */ ([
        ["waiting", indices([...(inLayer ?? []), ...changes.map(lineOf)])],
        ["pale", indices(aliases.map((/** @type {number} */ each) => structure.values.line[each]))],
        ["crossbar", indices(ofValue)],
        ...findingMarks(findings, (/** @type {Data} */ each) => each.line - first),
      ]);
      listing.element.style.setProperty("--digits", String(String(last).length));
      const listed = {
        content: `${app.stage} ${app.selection.layer}`,
        count: last - first + 1,
        columns: view.columns + 26,
        row: rowBuilder(),
        marks,
      };
      listing.show(
        { ...listed, selected: line === undefined ? null : line - first, start: view.start - first },
        panel.room(listing.element),
      );
    },
  };
}
