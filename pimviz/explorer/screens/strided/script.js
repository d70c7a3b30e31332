// Strided view: the form that Python made, with the names, the offset and the controls of the case that is selected.

import { bytes, count, plural } from "../../shell/format.js";
import { muted, paragraph, showIn } from "../../shell/parts.js";
import { clearing } from "../../shell/selection.js";
import { row, rows } from "../../shell/table-data.js";
import { worded } from "../memory/spans.js";
import { findingSections } from "../source/findings.js";
import { inIteration, iterationOf, refusedKey, selectedCase, selectionOf } from "./cases.js";
import { indexText } from "./cells.js";
import { chain, counterSliders, related, sliderRow } from "./controls.js";
import { Drawing, ZOOMS } from "./drawing.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Data, Draft, Script } from "../../shell/types.js" */
/** @import { Case } from "./cases.js" */

const PLACE = ["line", "value", "core", "step"];
/** @type {Record<string, number[]>} */
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** A copy of Python's content, with these terms in its slots. @param {Data} content @param {Data} terms @returns {Data} */
export function withTerms(content, terms) {
  if (typeof content === "string") return worded(content, terms);
  if (content === null || typeof content !== "object") return content;
  if (Array.isArray(content)) return content.map((each) => withTerms(each, terms));
  return Object.fromEntries(Object.entries(content).map(([key, each]) => [key, withTerms(each, terms)]));
}

/** The case's offset in an iteration, and the terms of `analysis/strided/words.py`. @param {Case} found @param {number} iteration @param {Data} form */
export function termsOf(found, iteration, form) {
  const [[value, buffer, op, type], start] = [found.names, inIteration(found.bytes, iteration)];
  const at = Math.floor((start ?? 0) / found.unit);
  const distance = form.has_bytes ? bytes(at * found.unit) : plural(at, "element");
  const cell = form.drawing ? indexText(form.drawing.geometry, at) : "";
  return {
    offset: start === null ? null : at,
    terms: { value, buffer, op, type, distance, elements: plural(at, "element"), bytes: count(start ?? 0), cell },
  };
}

/** @param {(handle: Data) => Promise<Data>} load @param {Data} data @param {Data} cases @param {number} id @returns {Promise<Case>} */
export async function loadCase(load, data, cases, id) {
  const { entries, scopes } = await load(data.pages[Math.floor(id / data.pageSize)]);
  const entry = entries[id % data.pageSize];
  return { id, ...row(cases, id), ...entry, counters: scopes[entry.scope] };
}

/** @param {App} app @returns {Script} */
export function mount(app) {
  const [drawing, counters] = [new Drawing(app), sliderRow()];
  /** What was on show. While it stays, so do the zooms and the picked element. @type {string | undefined} */
  let subject;

  /** @param {string} next */
  function turnTo(next) {
    const stale = ["element", "dims", ...ZOOMS].filter((key) => key in app.selection);
    if (subject !== undefined && subject !== next && stale.length) app.select(clearing(stale), { amend: true });
    subject = next;
  }

  /** @param {Draft} draft @param {Data} form @param {number | null} offset @param {Data} terms */
  async function show(draft, form, offset, terms) {
    const [headline, detail, body, inspector] = withTerms([form.headline, form.detail, form.body, form.inspector], terms);
    Object.assign(draft, { headline, detail, body: [draft.body[0], body], note: `${draft.note} · ${form.shown}` });
    if (!form.drawing) drawing.shown = null;
    return [inspector, form.drawing && (await drawing.fill(draft, form, offset, terms))];
  }

  /** A typed view clears the place in the dump, unless that place was picked after it. @param {Draft} draft */
  async function showTyped(draft) {
    const { data } = draft;
    const next = `typed ${app.selection.typed}`;
    if (PLACE.some((key) => key in app.selection)) app.select(clearing(subject === next ? ["typed"] : PLACE), { amend: true });
    turnTo(next);
    if (data.form) draft.inspector = await show(draft, data.form, data.offset, {});
    else drawing.shown = null;
  }

  /** In a report, the script finds the case and its form. @param {Draft} draft @param {Data} cases @param {(id: number) => Promise<Case>} load */
  async function chosen({ data, shown }, cases, load) {
    if (data.chosen) return { found: await load(data.chosen[0]), iteration: data.chosen[1], form: data.form };
    const { selection } = app;
    const found = await selectedCase(cases, load, selection);
    const refused = refusedKey(found, selection);
    if (refused && selection === app.selection) {
      app.frame.notice(worded(data.refusals[refused], [selection[refused]]));
      app.select({ [refused]: null }, { amend: true });
    }
    for (const key of PLACE) shown.add(key);
    const [iteration, held] = [iterationOf(found, selection), await app.load(data.held)];
    const handle = held.forms[inIteration(held.chosen[found.id], iteration)];
    return { found, iteration, form: handle === undefined ? null : await app.load(handle) };
  }

  /** @param {Draft} draft */
  async function showCase(draft) {
    const { cases, findings } = await app.load(draft.data.index);
    const { found, iteration, form } = await chosen(draft, cases, (id) => loadCase((handle) => app.load(handle), draft.data, cases, id));
    turnTo(`${app.stage} ${found.id}`);
    const here = selectionOf(found, iteration);
    draft.slots = { chain: chain(app, cases, found, iteration), counters: counters(counterSliders(app, found, iteration)) };
    draft.line = found.line;
    draft.arguments = { ...here, core: found.steps && inIteration(found.cores, iteration), iteration: here.iteration ?? 0 };
    const own = rows(findings ?? {}).filter(({ line, operand, step }) =>
      line === found.line ? [-1, found.position].includes(operand) : line === found.value_line && step === null,
    );
    let sections = null;
    if (form) {
      const { offset, terms } = termsOf(found, iteration, form);
      sections = await show(draft, form, offset, terms);
    } else {
      drawing.shown = null;
      const lack = paragraph(
        muted("The report holds only so many different pictures, those of faults first. The explorer can show this one."),
      );
      Object.assign(draft, { headline: `${found.value} is not drawn in this report`, detail: null, body: [draft.body[0], lack] });
    }
    if (found.error && !form?.is_fault) Object.assign(draft, { headline: found.error, detail: [draft.headline, ". ", draft.detail] });
    draft.inspector = [
      findingSections(own),
      sections,
      related(app, cases, found),
      showIn(app, ["memory", "values", "timeline", "source"], here),
    ];
  }

  return {
    /** On the addresses, the arrows pan. */
    get keys() {
      const [focused, parts] = [document.activeElement?.getAttribute("aria-label"), drawing.shown?.parts];
      if (!parts || focused === parts.addresses) return [];
      const action = (/** @type {KeyboardEvent} */ { key }) => drawing.move(focused === parts.buffer ? "buffer" : "view", MOVES[key]);
      return [{ keys: Object.keys(MOVES), label: "← → ↑ ↓", text: "on a grid: another element", action }];
    },
    fill: (draft) => (draft.data.index === undefined ? showTyped(draft) : showCase(draft)),
    click: (picture, at) => drawing.click(picture, at),
    hover: (picture, at) => drawing.hover(picture, at),
  };
}
