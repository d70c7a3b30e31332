// A case is a view as one op uses it, or a view that no op touches. This finds the one that the selection means.

import { cell, row, rowCount } from "../../shell/table-data.js";
import { inIteration } from "./geometry.js";

/** The rows of the index for which `test(column => cell)` holds. */
export function where({ cases }, test) {
  const found = [];
  for (let id = 0; id < rowCount(cases); id++) if (test((name) => cell(cases[name], id))) found.push({ id, ...row(cases, id) });
  return found;
}

/** The best fit to the selection. Among equals, the one most worth seeing; and with no line, the most on that core. */
export function selectedCase({ cases }, { line, value, core, operand }) {
  let [best, bestScore] = [0, -Infinity];
  const name = cases.value.names.indexOf(value);
  for (let id = 0; id < rowCount(cases); id++) {
    const named = cases.value.codes[id] === name;
    const here = cases.line[id] === line;
    const defined = cases.value_line[id] === line;
    const place = here && named ? 5 : defined && named ? 4 : here ? 3 : defined ? 2 : named ? 1 : 0;
    const score = place * 1000 + (cases.core[id] === core) * 100 + (here && cases.position[id] === operand) * 50 + cases.interest[id];
    if (score > bestScore) [best, bestScore] = [id, score];
  }
  return { id: best, matched: bestScore >= 1000, ...row(cases, best) };
}

export function selectionOf(found) {
  return { line: found.line, value: found.value, operand: found.position < 0 ? null : found.position, core: found.core < 0 ? null : found.core, typed: null };
}

export async function loadCase(app, index, id) {
  const { entries, scopes } = await app.ask("strided.cases", { stage: app.stage, page: Math.floor(id / index.page) });
  const entry = entries[id % index.page];
  return { ...entry, counters: scopes[entry.scope] };
}

/** The iteration that the selection means, and the selection that means an iteration. */
export function iterationOf(entry, { step, iteration, core }) {
  if (!entry.steps) return Math.min(iteration ?? 0, Math.max(0, entry.count - 1));
  const found = entry.steps.findIndex((at, n) => at === step && (core === undefined || inIteration(entry.core, n) === core));
  return Math.max(found, 0);
}

export function selectIteration(entry, iteration) {
  const core = inIteration(entry.core, iteration);
  return entry.steps ? { step: entry.steps[iteration], core: core < 0 ? null : core } : { iteration };
}

/** The values that counter `level` takes while the counters outside it stay, each with the iteration to go to. */
export function counterStops({ counters, count }, level, iteration) {
  const same = (counter, other) => inIteration(counter.values, other) === inIteration(counter.values, iteration);
  const stops = new Map();
  for (let other = 0; other < count; other++) {
    if (!counters.every((counter, at) => at >= level || same(counter, other))) continue;
    const value = inIteration(counters[level].values, other);
    if (!stops.has(value) || counters.every((counter, at) => at <= level || same(counter, other))) stops.set(value, other);
  }
  return [...stops];
}
