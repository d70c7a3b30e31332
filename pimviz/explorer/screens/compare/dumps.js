// Compare, for two dumps: side by side, aligned by op.

import { h, replace } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { following, Listing } from "../../shell/listing.js";
import { button, code, facts, muted, paragraph, section, showIn, spacer, table, toolbar } from "../../shell/parts.js";
import { coloured, loadText } from "../source/text.js";
import { Alignment, difference, folded } from "./alignment.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Panel } from "../../shell/panel.js" */
/** @import { Script, Span } from "../../shell/types.js" */

const UNFOLDED_ROWS = 200;
const MARGIN_PIXELS = 70;
const LETTER_PIXELS = 7.2;
const SHIFT_PIXELS = 20;
const MOST_EXPLAINED = 5;
/** @type {Record<string, string>} */
const SIGNS = { added: "+", removed: "−", changed: "~" };
const NO_CHANGES = { change: [], line_a: [], line_b: [], op: [], what: [] };

/** The line with its change marked. If that lies beyond `columns`, some of what is the same is left out. @param {string} text @param {string} other @param {number} columns */
function withDifference(text, other, columns) {
  const [from, length] = difference(text, other);
  const head = text.slice(0, Math.floor(columns * 0.55));
  const isFar = from + Math.min(length, columns / 3) > columns;
  const mark = h("span", { class: "pv-differs", style: `left: ${isFar ? head.length + 4 : from}ch; width: ${length}ch` });
  return [coloured(isFar ? `${head}…${text.slice(from - 3)}` : text), mark];
}

/** @param {number} line @param {string | null} status @param {string[]} texts its own, and the other side's @param {number} columns */
function side(line, status, [text, other], columns) {
  if (!line) return h("span", { class: "pv-side pv-absent" });
  const content = status === "changed" ? withDifference(text, other, columns) : coloured(text);
  return h(
    "span",
    { class: `pv-side ${status ? `pv-${status}` : ""}` },
    h("span", { class: "pv-number" }, line),
    h("span", { class: "pv-glyph" }, status && SIGNS[status]),
    h("span", { class: "pv-side-text" }, h("span", null, content)),
  );
}

/** @param {Alignment} alignment @param {number} row @param {string[]} names */
function changeSections(alignment, row, names) {
  const changes = alignment.changesAt.get(row) ?? [];
  const explained = changes.slice(0, MOST_EXPLAINED).map(({ change, op, line_a: a, line_b: b, what }) =>
    section(
      [code(op), muted(` · ${change}`)],
      what?.split("; ").map((/** @type {string} */ each) => each && paragraph(each)),
      facts([a, b].map((line, at) => line !== null && [names[at], `line ${line}`])),
    ),
  );
  const whole = (/** @type {string} */ text, /** @type {number} */ at) =>
    text.trim() && section(names[at], h("div", { class: "pv-whole-line" }, coloured(text.trim())));
  return [explained, changes.length > 0 && alignment.texts(row).map(whole)];
}

/** @param {App} app @param {Panel} panel @returns {Script} */
export function mountDumps(app, panel) {
  /** @type {Alignment} */
  let alignment;
  /** @type {(number | Span)[]} */
  let shown = [];
  /** @type {number | null} */
  let selected = null;
  /** A row with no line in this stage, which the selection cannot hold. @type {number | null} */
  let lineless = null;
  let showsAll = false;

  const ownLine = (/** @type {number} */ row) =>
    (alignment.lines[1][row] in alignment.aligned.earlier ? 0 : alignment.lines[1][row]) || null;

  /** @param {number | undefined} row */
  function pick(row) {
    if (row === undefined) return;
    const line = ownLine(row);
    lineless = line ? null : row;
    if (line === (app.selection.line ?? null)) panel.redraw();
    else app.select({ line, value: null, step: null, pc: null });
  }

  /** @param {Span} fold */
  function unfold([from, to]) {
    for (let row = from; row < Math.min(to, from + UNFOLDED_ROWS); row++) alignment.unfolded.add(row);
    panel.redraw();
  }

  const step = (/** @type {number} */ direction) => pick(following(alignment.stops, selected, direction));
  const listing = new Listing("Both dumps, side by side", (index) => {
    const item = shown[index];
    pick(typeof item === "number" ? item : index < (listing.rows.selected ?? 0) ? item[1] - 1 : item[0]);
  });
  const toggleAll = () => {
    showsAll = !showsAll;
    panel.redraw();
  };
  const buttons = [
    button("‹ Previous change", () => step(-1)),
    button("Next change ›", () => step(1)),
    button("All lines", toggleAll, "Show the lines that are the same too"),
  ];
  const samples = Object.entries(SIGNS).map(([name, sign]) => h("span", { class: `pv-sample pv-${name}` }, `${sign} ${name}`));
  const titles = h("div", { class: "pv-side-titles" });
  const shift = h("input", { class: "pv-shift", type: "range", min: 0, value: 0, "aria-label": "Scroll both sides to the right" });
  const shiftBy = (/** @type {number} */ columns) => {
    shift.value = shift.valueAsNumber + columns;
    listing.element.style.setProperty("--shift", shift.value);
  };
  const element = h("div", null, toolbar(buttons, spacer(), h("div", { class: "pv-legend" }, samples)), titles, listing.element, shift);

  shift.addEventListener("input", () => shiftBy(0));
  listing.element.classList.add("pv-two-sides");
  listing.window.addEventListener("click", ({ target }) => {
    const item = shown[Number(/** @type {HTMLElement} */ (target).closest(".pv-row")?.getAttribute("data-index"))];
    if (item === undefined || !getSelection()?.isCollapsed) return;
    if (typeof item === "number") pick(item);
    else unfold(item);
  });
  const onwheel = (/** @type {WheelEvent} */ event) => {
    const { shiftKey, deltaX, deltaY } = event;
    const across = shiftKey ? deltaX || deltaY : Math.abs(deltaX) > Math.abs(deltaY) && deltaX;
    if (!across) return;
    event.preventDefault();
    shiftBy(Math.sign(across) * Math.ceil(Math.abs(across) / 8));
  };
  listing.scroller.addEventListener("wheel", onwheel, { passive: false });

  /** @param {number} index */
  function row(index) {
    const item = shown[index];
    if (typeof item !== "number")
      return h("div", { class: "pv-row pv-fold", "data-index": index }, `⋯ ${plural(item[1] - item[0], "line")} with no change`);
    const [texts, columns] = [alignment.texts(item), (panel.width / 2 - MARGIN_PIXELS) / LETTER_PIXELS];
    const sides = alignment.lines.map((lines, at) => side(lines[item], alignment.status[item], at ? texts.toReversed() : texts, columns));
    return h("div", { class: "pv-row", "data-index": index }, sides);
  }

  function summary() {
    if (!alignment.changes.length)
      return section("No op differs", paragraph(muted("Names of values, comments, locations and layout do not count.")));
    const lines = alignment.byOp.map(([op, changes]) => {
      const stops = changes.map((each) => each.row).sort((a, b) => a - b);
      const counts = Object.keys(SIGNS).map((name) => changes.filter(({ change }) => change === name).length);
      return { onclick: () => pick(following(stops, selected, 1)), cells: [code(op), ...counts.map((n) => (n ? count(n) : ""))] };
    });
    return section("By op", table(["op", "+>", "−>", "~>"], lines, { limit: 14 }));
  }

  return {
    keys: [
      listing.keys,
      { keys: ["n", "p"], label: "n p", text: "next, previous change", action: ({ key }) => step(key === "n" ? 1 : -1) },
      { keys: [], label: "Shift + wheel", text: "scroll sideways", action() {} },
    ],
    async fill(draft) {
      const { data } = draft;
      const [aligned, text] = await Promise.all([app.load(data.aligned), loadText(app, data.text)]);
      if (aligned !== alignment?.aligned) [alignment, lineless] = [new Alignment(aligned, text), null];
      const { line } = app.selection;
      selected = line ? (alignment.rowOfB.get(line) ?? null) : lineless;
      shown = folded(alignment, selected, showsAll || !alignment.changes.length);
      replace(
        titles,
        data.titles.map((/** @type {string} */ title) => h("span", { title }, h("b", null, title))),
      );
      const picked = selected !== null && [
        changeSections(alignment, selected, data.names),
        ownLine(selected) && showIn(app, ["source", "strided", "memory"]),
      ];
      Object.assign(draft, {
        slots: { dumps: element },
        inspector: [picked, summary(), draft.inspector],
        makeFrame: () => aligned.changes ?? NO_CHANGES,
      });
    },
    drawn() {
      const having = (/** @type {string} */ status) =>
        [...shown.keys()].filter((index) => alignment.status[Number(shown[index])] === status);
      const last = Math.max(...alignment.lines.map((lines) => lines.reduce((most, line) => Math.max(most, line), 0)));
      buttons[2].setAttribute("aria-pressed", String(showsAll));
      for (const each of buttons) each.disabled = !alignment.changes.length;
      shift.max = Math.max(0, alignment.longest - 20);
      shiftBy(0);
      listing.element.style.setProperty("--digits", String(String(last).length));
      const rows = {
        content: `${panel.draft?.data.aligned} ${showsAll}`,
        count: shown.length,
        row,
        selected: selected === null ? null : shown.indexOf(selected),
        start: Math.max(0, shown.indexOf(alignment.stops[0])),
        marks: /** @type {[string, number[]][]} */ ([
          ["muted", having("removed")],
          ["pale", having("added")],
          ["transfer", having("changed")],
        ]),
      };
      listing.show(rows, panel.room(listing.element) - SHIFT_PIXELS);
    },
  };
}
