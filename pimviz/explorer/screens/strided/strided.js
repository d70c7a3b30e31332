// Strided view: which bytes does this op touch?

import { h, replace } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { ZOOM_KEYS } from "../../shell/gestures.js";
import { button, code, errorBox, fault, link, muted, picker, section, showIn, slider, spacer, table, textBox, toolbar } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { findingHeadline } from "../source/findings.js";
import { counterStops, iterationOf, loadCase, selectIteration, selectedCase, selectionOf, where } from "./cases.js";
import { Geometry, inIteration } from "./geometry.js";
import { PlotArea } from "./plot-area.js";
import { answer, dimensionTable, elementSection, findingSection, shapeText, viewSection } from "./words.js";

const LISTED = 6;
const LONGEST_CHAIN = 4;
const TO_TYPE = "1x16x32xf32 [0, 4, 8] [1, 6, 12] [1, 1, 1]";

function chain(app, index, found, entry, iteration) {
  const pick = (numbers) => numbers?.map((number) => inIteration(number, iteration));
  const listed = (numbers) => `[${pick(numbers).map((number) => number ?? "?").join(", ")}]`;
  const step = ({ name, line, shape, offsets, steps }) => {
    const stepped = offsets && pick(steps).some((by) => by !== 1);
    const text = [code(name), ` ${shapeText(pick(shape))}`, offsets && ` at ${listed(offsets)}`, stepped && ` by ${listed(steps)}`];
    return button(text, () => app.select({ line, value: name, operand: null }), `Line ${line}`);
  };
  const links = entry.chain.map(step);
  const left = entry.chain.slice(1, 1 - LONGEST_CHAIN);
  if (left.length > 1) links.splice(1, left.length, picker("Earlier views", [[null, `${left.length} more`], ...left.map((view) => [view, view.name])], null, (view) => app.select({ line: view.line, value: view.name }), { showLabel: false }));
  if (entry.op) {
    const operands = where(index, (at) => at("line") === found.line && at("position") >= 0 && at("core") === found.core);
    const options = operands.map((other) => [other.id, `${other.op} ${other.role} ${other.value}`]);
    links.push(picker("Operand", options, found.id, (id) => app.select(selectionOf(operands.find((other) => other.id === id))), { showLabel: false }));
  }
  return links.flatMap((item, at) => (at ? [muted("→"), item] : [item]));
}

function caseTable(app, title, cases, columns, cells) {
  const row = (other) => ({ cells: cells(other), onclick: () => app.select({ ...selectionOf(other), step: null }) });
  return cases.length > 0 && section(title, table(columns, cases.map(row), { limit: LISTED }));
}

function related(app, index, found) {
  const neighbours = where(index, (at) => at("buffer") === found.buffer && at("position") >= 0 && at("line") !== found.line);
  const broken = where(index, (at) => at("runs") > 1 && (at("line") !== found.line || at("value") !== found.value)).sort((a, b) => b.interest - a.interest);
  return [
    found.buffer >= 0 && caseTable(app, "Also uses this buffer", neighbours, ["op", "role>", "line>"], ({ op, role, line }) => [code(op), role.replace(/s$/, ""), line]),
    caseTable(app, "Other views that are not contiguous", broken, ["view", "runs>", "line>"], ({ value, runs, line, faulty }) => [[faulty ? fault("✕ ") : null, code(value)], count(runs), line]),
  ];
}

function elementRows(geometry) {
  const column = (at) => Float64Array.from({ length: geometry.size }, (_, k) => at(k));
  return { element: column((k) => k), offset_meant: column((k) => geometry.meant(k)), offset_on_chip: column((k) => geometry.offset + k) };
}

export function mount(app, panel) {
  const area = new PlotArea(() => panel.redraw());
  const [links, counters, instead] = [h("span", { class: "pv-chain" }), h("span", { class: "pv-chain" }), h("div")];
  const typed = textBox("A view that you type", (text) => app.select({ typed: text }), { placeholder: "memref<6x12xf32, strided<[32, 1], offset: 136>>" });
  const typing = toolbar(muted("A memref type, or a shape with [offsets] [sizes] [steps]"), typed);
  typing.classList.add("pv-typing");
  panel.body.append(typing, toolbar(links, spacer(), counters), instead, area.element);
  let drawn = {};

  function drawCounters(subject, entry, iteration, found) {
    const stops = entry.counters.map((_, level) => counterStops(entry, level, iteration));
    const shape = `${subject} ${stops.map(({ length }) => length)}`;
    counters.stops = stops;
    const make = ({ name }, level) => {
      const describe = (at) => [code(name), ` = ${counters.stops[level][at][0]} of ${counters.stops[level][0][0]}…${counters.stops[level].at(-1)[0]}`];
      const move = (at) => app.select({ ...selectionOf(found), ...selectIteration(entry, counters.stops[level][at][1]) }, { gesture: true });
      return slider(`Loop counter ${name}`, stops[level].length - 1, describe, move);
    };
    if (counters.shape !== shape) replace(counters, entry.count ? entry.counters.map(make) : []);
    counters.shape = shape;
    [...counters.children].forEach((control, level) => control.set(stops[level].findIndex(([value]) => value === inIteration(entry.counters[level].values, iteration))));
  }

  function draw(subject, entry, iteration) {
    if (drawn.subject !== subject || drawn.iteration !== iteration) drawn = { subject, iteration, geometry: new Geometry(entry, iteration) };
    const { geometry } = drawn;
    panel.headline(...answer(entry, geometry));
    area.element.hidden = Boolean(geometry.obstacle) || geometry.size === 0;
    replace(instead, area.element.hidden && dimensionTable(geometry));
    if (area.element.hidden) return { geometry, sections: viewSection(entry, geometry), shown: "nothing drawn" };
    area.draw(subject, entry, geometry, panel.width, panel.height - (instead.offsetTop - panel.body.offsetTop));
    const shown = `all ${plural(geometry.buffer.size, "element")} ${area.buffer.grid.binned ? "binned to pixels" : "shown"}`;
    return { geometry, sections: [viewSection(entry, geometry), elementSection(geometry, area.picked)], shown, csv: () => elementRows(geometry) };
  }

  async function showTyped(text) {
    if (document.activeElement !== typed) typed.value = text;
    replace(links, app.stageInfo.kind === "dump" && link("Back to the dump’s views", () => app.select({ typed: null })));
    replace(counters).shape = null;
    const { entry, problem } = await app.ask("strided.typed", { text });
    if (problem) {
      panel.headline("That is not a view that can be drawn", "Try ", code(TO_TYPE));
      replace(instead, errorBox(problem));
      area.element.hidden = true;
      return panel.inspect();
    }
    const { sections, shown, csv } = draw(`typed ${text}`, entry, 0);
    panel.inspect(sections);
    panel.footer(`Worked out from what was typed · ${shown}`, { csv, python: `pimviz.plots.strided_view(${JSON.stringify(text)})` });
  }

  async function showCase() {
    const { stage, selection } = app;
    const index = await app.ask("strided.index", { stage });
    const found = selectedCase(index, selection);
    const entry = await loadCase(app, index, found.id);
    const iteration = iterationOf(entry, selection);
    const subject = `${stage} ${found.id}`;
    replace(links, chain(app, index, found, entry, iteration), app.live && link("Type a view…", () => app.select({ typed: TO_TYPE })));
    drawCounters(subject, entry, iteration, found);
    const { geometry, sections, shown, csv } = draw(subject, entry, iteration);
    if (!found.matched && "line" in selection) panel.head.lastChild.append(` (Line ${selection.line} has no memref; this is line ${found.line}.)`);
    const findings = rows(index.findings).filter(({ line, operand }) => line === found.line && (operand === null || operand < 0 || operand === found.position));
    const error = findings.find(({ severity }) => severity === "error");
    if (error && !geometry.wrong && !geometry.outside) panel.headline(...findingHeadline(error));
    const here = { ...selectionOf(found), ...(entry.steps && selectIteration(entry, iteration)) };
    panel.inspect(findings.map(findingSection), sections, related(app, index, found), showIn(app, ["memory", "values", "timeline", "source"], here));
    const dump = `ws.dumps[${JSON.stringify(stage)}]`;
    const python = `frame = pimviz.views(${dump})\npimviz.plots.strided_view(${dump}, line=${found.line}, value=${JSON.stringify(found.value)}, iteration=${iteration})`;
    panel.footer(`Read from ${index.file} · ${shown}`, { csv, python, line: found.line });
  }

  return {
    keys: [["← → ↑ ↓", "on a grid: another element"], ...ZOOM_KEYS],
    update() {
      const text = app.selection.typed ?? (app.stageInfo.kind === "dump" ? null : TO_TYPE);
      typing.hidden = text === null || !app.live;
      return text === null ? showCase() : showTyped(text);
    },
  };
}
