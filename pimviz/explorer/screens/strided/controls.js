// What leads from any one case to the others: its chain of views, its loops' sliders, and the inspector's lists.

import { h, replace } from "../../shell/dom.js";
import { count } from "../../shell/format.js";
import { button, code, facts, fault, muted, picker, section, slider, table } from "../../shell/parts.js";
import { cell } from "../../shell/table-data.js";
import { casesWhere, counterStops, inIteration, selectionOf } from "./cases.js";
import { delinearised, FATE, listed, meant, rowMajor } from "./cells.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Data } from "../../shell/types.js" */
/** @import { Case } from "./cases.js" */
/** @import { Cells } from "./cells.js" */
/** @typedef {{label: string, last: number, at: number, describe(at: number): Data, move(at: number): void}} Slider */

const LISTED = 6;
const LONGEST_CHAIN = 4;

/** A row of sliders whose elements outlive a redraw, so that a drag goes on. */
export function sliderRow() {
  const element = h("span", { class: "pv-chain" });
  /** @type {Slider[]} */
  let shown = [];
  return (/** @type {Slider[]} */ sliders) => {
    const isSame = sliders.map(({ label }) => label).join() === shown.map(({ label }) => label).join();
    shown = sliders;
    const make = (/** @type {Slider} */ { label }, /** @type {number} */ n) =>
      slider(
        label,
        0,
        (/** @type {number} */ at) => shown[n].describe(at),
        (/** @type {number} */ at) => shown[n].move(at),
      );
    if (!isSame) replace(element, sliders.map(make));
    sliders.forEach(({ last, at }, n) => {
      const input = element.children[n].querySelector("input");
      input.max = last;
      element.children[n].set(input.matches(":active") ? Math.min(input.valueAsNumber, last) : at);
    });
    return element;
  };
}

/** @param {App} app @param {Case} found @param {number} iteration @returns {Slider[]} */
export function counterSliders(app, found, iteration) {
  return (found.count ? found.counters : []).map((/** @type {Data} */ { name, values }, /** @type {number} */ level) => {
    const stops = counterStops(found, level, iteration);
    const text = (/** @type {number} */ at) => stops.at(at)?.[0] ?? "?";
    return {
      label: `Loop counter ${name}`,
      last: stops.length - 1,
      at: stops.findIndex(([value]) => value === inIteration(values, iteration)),
      describe: (/** @type {number} */ at) => [code(name), ` = ${text(at)} of ${text(0)}…${text(-1)}`],
      move: (/** @type {number} */ at) => app.select(selectionOf(found, stops[at][1]), { gesture: true }),
    };
  });
}

/** The views that lead from the buffer to this one, and a choice of the op's operands. @param {App} app @param {Data} cases @param {Case} found @param {number} iteration */
export function chain(app, cases, found, iteration) {
  const pick = (/** @type {Data[]} */ numbers) => numbers.map((number) => inIteration(number, iteration) ?? "?");
  const open = (/** @type {Data} */ view) =>
    view && app.select({ line: view.line, value: view.name, operand: null, step: null, core: null });
  const links = found.chain.map((/** @type {Data} */ view) => {
    const { name, line, shape, offsets, steps } = view;
    const by = offsets && pick(steps).some((step) => step !== 1) && ` by ${listed(pick(steps))}`;
    const size = shape ? pick(shape).join("×") || "scalar" : "unranked";
    return button([code(name), ` ${size}`, offsets && ` at ${listed(pick(offsets))}`, by], () => open(view), `Line ${line}`);
  });
  const left = found.chain.slice(1, 1 - LONGEST_CHAIN);
  const earlier = [[null, `${left.length} more`], ...left.map((/** @type {Data} */ view) => [view, view.name])];
  if (left.length > 1) links.splice(1, left.length, picker("Earlier views", earlier, null, open, { showLabel: false }));
  if (found.op) {
    const all = casesWhere(cases, (id) => cases.line[id] === found.line && cases.position[id] >= 0 && cases.core[id] === found.core);
    const options = [...new Map(all.map((other) => [other.position, `${other.op} ${other.role} ${other.value}`]))];
    const choose = (/** @type {number} */ operand) =>
      app.select({ ...selectionOf(found, iteration), operand, value: all.find(({ position }) => position === operand).value });
    links.push(picker("Operand", options, found.position, choose, { showLabel: false }));
  }
  return h(
    "span",
    { class: "pv-chain" },
    links.flatMap((/** @type {Data} */ item, /** @type {number} */ at) => (at ? [muted("→"), item] : [item])),
  );
}

/** @param {App} app @param {Data} cases @param {Case} found */
export function related(app, cases, found) {
  const list = (
    /** @type {string} */ title,
    /** @type {Case[]} */ some,
    /** @type {string[]} */ columns,
    /** @type {(other: Case) => Data[]} */ cells,
  ) => {
    const rows = some.map((other) => ({ cells: cells(other), onclick: () => app.select(selectionOf(other)) }));
    return rows.length > 0 && section(title, table(columns, rows, { limit: LISTED }));
  };
  const users = casesWhere(
    cases,
    (id) => found.buffer >= 0 && cases.buffer[id] === found.buffer && cases.position[id] >= 0 && cases.line[id] !== found.line,
  );
  const broken = casesWhere(cases, (id) => cases.runs[id] > 1 && (cases.line[id] !== found.line || cell(cases.value, id) !== found.value));
  broken.sort((a, b) => b.interest - a.interest);
  return [
    list("Also uses this buffer", users, ["op", "role>", "line>"], ({ op, role, line }) => [code(op), role.replace(/s$/, ""), line]),
    list("Other views that are not contiguous", broken, ["view", "runs>", "line>"], ({ value, runs, line, error }) => [
      [error ? fault("✕ ") : null, code(value)],
      count(runs),
      line,
    ]),
  ];
}

/** How the address of any one element is worked out. @param {Cells} found @param {number} element */
export function elementSection(found, element) {
  const { geometry, offset } = found;
  const index = delinearised(element, geometry.shape);
  const sum = (/** @type {number[]} */ strides, /** @type {number} */ total) => {
    const terms = index.flatMap((at, dim) => (at === 0 ? [] : [strides[dim] === 1 ? at : `${at}·${strides[dim]}`]));
    return terms.length ? `${[offset, ...terms].join(" + ")} = ${total}` : String(total);
  };
  const [fate, fetched] = [found.fates[element], sum(rowMajor(geometry.shape), offset + element)];
  return section(
    index.length ? `Element ${listed(index)}` : "Its one element",
    facts([
      ["as written", (fate > FATE.STRAY ? fault : String)(sum(geometry.strides, meant(found, element)))],
      geometry.on_chip && ["on the chip", fate === FATE.UNUSED ? "not used" : (fate >= FATE.STRAY ? fault : String)(fetched)],
    ]),
  );
}
