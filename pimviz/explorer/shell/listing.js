// A list of millions of rows, of which only those in sight exist. A ruler beside it shows where the marks are.

import { h, replace } from "./dom.js";
import { colour } from "./parts.js";
import { pointer } from "./tooltip.js";

/** @import { KeyBinding } from "./types.js" */

/**
 * `row(index)` builds a row. `marks` are `[colour name, indices]`, the most important last. `content` names what is
 * listed: the list scrolls to `selected` when either changes, or to `start` if none is.
 * @typedef {object} Rows
 * @property {unknown} content
 * @property {number} count
 * @property {(index: number) => HTMLElement} row
 * @property {number | null} selected
 * @property {number} [start]
 * @property {[string, number[]][]} marks
 * @property {number} [columns]
 */

const ROW_PIXELS = 18;
const MAX_PIXELS = 12e6; // Browsers cannot lay out much more. Longer lists scroll faster instead.
const MARGIN_ROWS = 2;

export class Listing {
  /** @param {string} label @param {(index: number) => void} onstep asks for another row to be selected */
  constructor(label, onstep) {
    this.onstep = onstep;
    /** @type {HTMLElement} */
    this.window = h("div", { class: "pv-rows" });
    this.sheet = h("div", { class: "pv-roll" }, this.window);
    /** @type {HTMLElement} */
    this.scroller = h(
      "div",
      { class: "pv-scroller", tabindex: 0, role: "listbox", "aria-label": label, onscroll: () => this.paint() },
      this.sheet,
    );
    this.ruler = h("div", { class: "pv-ruler", "aria-hidden": "true", onclick: (/** @type {MouseEvent} */ event) => this.jump(event) });
    /** @type {HTMLElement} */
    this.element = h("div", { class: "pv-rows-box" }, this.scroller, this.ruler);
    /** @type {Rows} */
    this.rows = { content: undefined, count: 0, row: () => h("div"), selected: null, marks: [] };
    this.top = 0;
  }

  /** Call it once the element is in the page. @param {Rows} rows @param {number} height */
  show(rows, height) {
    const isNew = rows.content !== this.rows.content;
    const moved = isNew || rows.selected !== this.rows.selected;
    const opens = isNew || (rows.start !== this.rows.start && this.top === 0 && this.rows.selected === null); // Findings come late.
    this.rows = rows;
    this.element.style.height = `${Math.max(height, 10 * ROW_PIXELS)}px`;
    this.sheet.style.height = `${Math.min(rows.count * ROW_PIXELS, MAX_PIXELS)}px`;
    this.sheet.style.minWidth = `${rows.columns ?? 0}ch`;
    this.scroller.scrollTop = isNew ? 0 : this.top; // A list that was out of the page has forgotten its place.
    if (isNew) this.scroller.scrollLeft = 0;
    if (rows.selected === null ? opens : moved) this.reveal(rows.selected ?? rows.start ?? 0);
    this.paint();
    this.drawRuler();
  }

  get rowsInSight() {
    return Math.max(1, Math.floor(this.scroller.clientHeight / ROW_PIXELS));
  }

  /** Pixels of rows for each pixel of scrolling. */
  get speed() {
    const { clientHeight } = this.scroller;
    const pixels = this.rows.count * ROW_PIXELS;
    return pixels > MAX_PIXELS ? (pixels - clientHeight) / (MAX_PIXELS - clientHeight) : 1;
  }

  /** Bring a row into sight: by a step if it is just outside, and otherwise a third of the way down. @param {number} index */
  reveal(index) {
    const first = (this.scroller.scrollTop * this.speed) / ROW_PIXELS;
    const [low, high] = [index + MARGIN_ROWS + 1 - this.rowsInSight, index - MARGIN_ROWS];
    if (index >= first && index + 1 <= first + this.rowsInSight) return;
    const nearest = Math.min(Math.max(first, low), high);
    const target = Math.abs(nearest - first) <= 2 * MARGIN_ROWS ? nearest : index - Math.floor(this.rowsInSight / 3);
    this.scroller.scrollTop = (target * ROW_PIXELS) / this.speed;
  }

  paint() {
    if (!this.element.isConnected) return;
    const { count, row, selected } = this.rows;
    this.top = this.scroller.scrollTop;
    const exact = (this.top * this.speed) / ROW_PIXELS;
    const first = Math.min(Math.floor(exact), Math.max(0, count - 1));
    this.window.style.top = `${this.top - (exact - first) * ROW_PIXELS}px`;
    const elements = Array.from({ length: Math.min(count - first, this.rowsInSight + 2) }, (_, n) => {
      const element = row(first + n);
      element.setAttribute("role", "option");
      element.setAttribute("aria-selected", String(first + n === selected));
      return element;
    });
    replace(this.window, elements);
  }

  get rulerScale() {
    return Math.min(this.element.clientHeight / Math.max(1, this.rows.count), ROW_PIXELS);
  }

  drawRuler() {
    const [height, scale, { marks, selected }] = [this.element.clientHeight, this.rulerScale, this.rows];
    /** @param {string} name @param {number[]} indices @param {number} thickness @param {number} inset */
    const ticks = (name, indices, thickness, inset) => {
      const tops = new Set(
        indices.map((index) => Math.max(0, Math.min(height - thickness, Math.round((index + 0.5) * scale - thickness / 2)))),
      );
      return [...tops].map((top) =>
        h("div", { style: `inset: ${top}px ${inset}px auto; height: ${thickness}px; background: ${colour(name)}` }),
      );
    };
    const thickness = Math.min(Math.max(2, scale - 1), 6);
    replace(
      this.ruler,
      marks.map(([name, indices]) => ticks(name, indices, thickness, 2)),
      selected !== null && ticks("text", [selected], 2, 0),
    );
  }

  /** A click on the ruler goes to the nearest mark, if there is one close by. @param {MouseEvent} event */
  jump(event) {
    const at = Math.floor(pointer(event, this.ruler)[1] / this.rulerScale);
    const near = this.rows.marks.flatMap(([, indices]) => indices).filter((index) => Math.abs(index - at) * this.rulerScale < 5);
    this.step(near.reduce((best, index) => (Math.abs(index - at) < Math.abs(best - at) ? index : best), near[0] ?? at));
  }

  /** @param {number} index */
  step(index) {
    if (this.rows.count) this.onstep(Math.min(Math.max(index, 0), this.rows.count - 1));
  }

  /** @returns {KeyBinding} */
  get keys() {
    const action = (/** @type {KeyboardEvent} */ { key }) => {
      const page = this.rowsInSight;
      const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity }[key] ?? 0;
      const { selected } = this.rows;
      this.step(selected === null && Number.isFinite(step) ? Math.ceil((this.top * this.speed) / ROW_PIXELS) : (selected ?? 0) + step);
    };
    return {
      keys: ["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End"],
      label: "↑ ↓, Page Up, Page Down, Home, End",
      text: "select a line",
      action,
    };
  }

  /** The first row after the selected one, going round, that `matches`; or null. @param {(index: number) => boolean} matches */
  search(matches) {
    const { count, selected } = this.rows;
    for (let n = 1; n <= count; n++) {
      const index = ((selected ?? -1) + n) % count;
      if (matches(index)) return index;
    }
    return null;
  }
}

/** The next of the sorted `indices` after `at`, or the one before it; at the end it starts again. @param {number[]} indices @param {number | null} at @param {number} direction */
export function following(indices, at, direction) {
  const found = direction > 0 ? indices.find((index) => at === null || index > at) : indices.findLast((index) => at === null || index < at);
  return found ?? indices.at(direction > 0 ? 0 : -1);
}
