// The case and the iteration that a selection means, as `analysis/strided/cases.py` and `view.py` find them.

import { cell, row, rowCount } from "../../shell/table-data.js";
import { where } from "../memory/spans.js";

/** @import { Data, Selection } from "../../shell/types.js" */
/** @typedef {Data} Case A row of the index with its `id`, and once loaded the entry that `data.py` packs. */

const MANY_CORES = -2;

/** One number of a case: the same in all iterations, or an array with an entry for each. @param {Data} number @param {number} iteration */
export const inIteration = (number, iteration) => (number?.length ? number[iteration] : number);

/** The rows of the index that pass the test. @param {Data} cases @param {(id: number) => boolean} test @returns {Case[]} */
export const casesWhere = (cases, test) => where(rowCount(cases), test).map((id) => ({ id, ...row(cases, id) }));

/** The first iteration on that core and at that step, or -1. @param {Case} found @param {number} [core] @param {number} [step] */
function iterationAt({ steps, cores }, core, step) {
  const fits = (/** @type {number} */ at, /** @type {number} */ n) =>
    (step ?? at) === at && (core === undefined || inIteration(cores, n) === core);
  return steps?.findIndex(fits) ?? -1;
}

/** The best fit to the selection. @param {Data} cases @param {(id: number) => Promise<Case>} load @param {Selection} selection */
export async function selectedCase(cases, load, { line, value, core, step, operand }) {
  const scores = Array.from({ length: rowCount(cases) }, (_, id) => {
    const [named, here, defined] = [cell(cases.value, id) === value, cases.line[id] === line, cases.value_line[id] === line];
    const place = [here && named, defined && named, here, defined, named, true].indexOf(true);
    const onCore = core !== undefined && [core, MANY_CORES].includes(cases.core[id]);
    return (5 - place) * 10_000 + Number(onCore) * 100 + Number(here && cases.position[id] === operand) * 50 + cases.interest[id];
  });
  const best = scores.reduce((most, score) => Math.max(most, score));
  const rivals = step === undefined ? [] : where(scores.length, (id) => scores[id] > best - 1000).sort((a, b) => scores[b] - scores[a]);
  for (const id of rivals) if (iterationAt(await load(id), core, step) >= 0) return load(id);
  return load(scores.indexOf(best));
}

/** The first key of the selection that does not go with the case. @param {Case} found @param {Selection} selection */
export function refusedKey(found, selection) {
  const { line, value, core, step } = selection;
  const fits = {
    line: [found.line, found.value_line].includes(line),
    value: value === found.value,
    core: found.op ? iterationAt(found, core) >= 0 : [core, -1, MANY_CORES].includes(found.core),
    step: iterationAt(found, core, step) >= 0,
  };
  return Object.entries(fits).find(([key, isFit]) => key in selection && !isFit)?.[0];
}

/** @param {Case} found @param {Selection} selection */
export function iterationOf(found, { core, step, iteration = 0 }) {
  if (!found.steps) return Math.max(0, Math.min(iteration, found.count - 1));
  const isOnCore = core === undefined || core === inIteration(found.cores, found.start);
  return step === undefined && isOnCore ? found.start : Math.max(0, iterationAt(found, core, step));
}

/** The selection of a case; in one iteration, if that is given. @param {Case} found @param {number} [iteration] @returns {Selection} */
export function selectionOf(found, iteration) {
  const hasStep = iteration !== undefined && found.steps;
  const core = hasStep ? inIteration(found.cores, iteration) : found.core;
  const place = {
    core: core < 0 ? null : core,
    step: hasStep ? found.steps[iteration] : null,
    iteration: hasStep ? null : (iteration ?? null),
  };
  return { line: found.line, value: found.value, operand: found.position < 0 ? null : found.position, typed: null, ...place };
}

/** The values that a loop's counter takes while those outside it stay, each with the iteration to go to. @param {Case} found @param {number} level @param {number} iteration @returns {[number, number][]} */
export function counterStops({ counters, count }, level, iteration) {
  const stays = (/** @type {Data[]} */ some, /** @type {number} */ other) =>
    some.every(({ values }) => inIteration(values, other) === inIteration(values, iteration));
  const [outer, inner, stops] = [counters.slice(0, level), counters.slice(level + 1), new Map()];
  for (let other = 0; other < count; other++) {
    if (!stays(outer, other)) continue;
    const value = inIteration(counters[level].values, other);
    if (!stops.has(value) || stays(inner, other)) stops.set(value, other);
  }
  return [...stops];
}
