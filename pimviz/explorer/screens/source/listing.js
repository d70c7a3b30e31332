// A list of millions of rows, of which only those in sight exist. A ruler beside it shows where the marks are.

import { rect, rects } from "../../shell/chart.js";
import { h, replace, s } from "../../shell/dom.js";
import { pointer } from "../../shell/gestures.js";
import { colour } from "../../shell/parts.js";

const ROW_PIXELS = 18;
const MAX_PIXELS = 12e6; // Browsers cannot lay out much more. Longer lists scroll faster instead.
const RULER_PIXELS = 12;
const MARGIN_ROWS = 2;

export const LISTING_KEYS = [["↑ ↓, Page Up, Page Down, Home, End", "select a line"]];

export class Listing {
  /** `onstep(index)` asks for another row to be selected, from the keyboard or the ruler. */
  constructor(label, onstep) {
    this.window = h("div", { class: "pv-rows" });
    this.sheet = h("div", { class: "pv-roll" }, this.window);
    this.scroller = h("div", { class: "pv-scroller", tabindex: 0, role: "listbox", "aria-label": label, onscroll: () => this.paint(), onkeydown: (event) => this.key(event) }, this.sheet);
    this.ruler = s("svg", { class: "pv-ruler", width: RULER_PIXELS, "aria-hidden": "true", onclick: (event) => this.jump(event) });
    this.element = h("div", { class: "pv-rows-box" }, this.scroller, this.ruler);
    Object.assign(this, { onstep, count: 0, selected: null, top: 0 });
  }

  /**
   * `row(index)` builds a row. `marks` are `[colour name, indices]`, the most important last. `content` names what is
   * listed: the list scrolls to `selected` when either changes, or to `start` if none is.
   */
  show({ content, count, height, row, selected = null, start = 0, marks = [], columns = 0 }) {
    const isNew = content !== this.content;
    const moved = isNew || selected !== this.selected;
    Object.assign(this, { content, count, row, selected, marks });
    this.element.style.height = `${Math.max(height, 6 * ROW_PIXELS)}px`;
    this.sheet.style.height = `${Math.min(count * ROW_PIXELS, MAX_PIXELS)}px`;
    this.sheet.style.minWidth = `${columns}ch`;
    this.scroller.scrollTop = isNew ? 0 : this.top; // A list that was out of the page has forgotten its place.
    if (isNew) this.scroller.scrollLeft = 0;
    if (moved && (selected !== null || isNew)) this.reveal(selected ?? start);
    this.paint();
    this.drawRuler();
  }

  get rowsInSight() {
    return Math.max(1, Math.floor(this.scroller.clientHeight / ROW_PIXELS));
  }

  /** Pixels of rows for each pixel of scrolling. */
  get speed() {
    const { clientHeight } = this.scroller;
    const pixels = this.count * ROW_PIXELS;
    return pixels > MAX_PIXELS ? (pixels - clientHeight) / (MAX_PIXELS - clientHeight) : 1;
  }

  /** Bring a row into sight: by a step if it is just outside, and otherwise a third of the way down. */
  reveal(index) {
    const first = (this.scroller.scrollTop * this.speed) / ROW_PIXELS;
    const [low, high] = [index + MARGIN_ROWS + 1 - this.rowsInSight, index - MARGIN_ROWS];
    if (index >= first && index + 1 <= first + this.rowsInSight) return;
    const nearest = Math.min(Math.max(first, low), high);
    const target = Math.abs(nearest - first) <= 2 * MARGIN_ROWS ? nearest : index - Math.floor(this.rowsInSight / 3);
    this.scroller.scrollTop = (target * ROW_PIXELS) / this.speed;
  }

  paint() {
    if (!this.row || !this.element.isConnected) return;
    this.top = this.scroller.scrollTop;
    const exact = (this.top * this.speed) / ROW_PIXELS;
    const first = Math.min(Math.floor(exact), Math.max(0, this.count - 1));
    const shown = Array.from({ length: Math.min(this.count - first, this.rowsInSight + 2) }, (_, n) => first + n);
    this.window.style.top = `${this.top - (exact - first) * ROW_PIXELS}px`;
    replace(this.window, shown.map((index) => {
      const element = this.row(index);
      element.setAttribute("role", "option");
      element.setAttribute("aria-selected", String(index === this.selected));
      return element;
    }));
  }

  get rulerScale() {
    return Math.min(this.element.clientHeight / Math.max(1, this.count), ROW_PIXELS);
  }

  drawRuler() {
    const [height, scale] = [this.element.clientHeight, this.rulerScale];
    const thickness = Math.min(Math.max(2, scale - 1), 6);
    const layer = ([name, indices]) => {
      const boxes = rects();
      const pixels = new Set(indices.map((index) => Math.min(height - thickness, Math.round((index + 0.5) * scale - thickness / 2))));
      for (const y of pixels) boxes.add(2, Math.max(0, y), RULER_PIXELS - 4, thickness);
      return boxes.path({ fill: colour(name) });
    };
    this.ruler.setAttribute("height", height);
    replace(this.ruler, this.marks.map(layer), this.selected !== null && rect(0, (this.selected + 0.5) * scale - 1, RULER_PIXELS, 2, { fill: colour("text") }));
  }

  /** A click on the ruler goes to the nearest mark, if there is one close by. */
  jump(event) {
    const at = Math.floor(pointer(event, this.ruler)[1] / this.rulerScale);
    const near = this.marks.flatMap(([, indices]) => indices).filter((index) => Math.abs(index - at) * this.rulerScale < 5);
    this.step(near.reduce((best, index) => (Math.abs(index - at) < Math.abs(best - at) ? index : best), near[0] ?? at));
  }

  step(index) {
    if (this.count) this.onstep(Math.min(Math.max(index, 0), this.count - 1));
  }

  key(event) {
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -this.rowsInSight, PageDown: this.rowsInSight, Home: -Infinity, End: Infinity };
    if (!(event.key in steps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    const step = steps[event.key];
    this.step(this.selected === null && Number.isFinite(step) ? Math.ceil((this.top * this.speed) / ROW_PIXELS) : (this.selected ?? 0) + step);
  }
}

/** The next of the sorted `indices` after `at`, or the one before it; at the end it starts again. */
export function following(indices, at, direction) {
  const found = direction > 0 ? indices.find((index) => at === null || index > at) : indices.findLast((index) => at === null || index < at);
  return found ?? indices.at(direction > 0 ? 0 : -1);
}

/** The first index after `at`, going round, that `matches`; or null. */
export function search(count, at, matches) {
  for (let n = 1; n <= count; n++) {
    const index = ((at ?? -1) + n) % count;
    if (matches(index)) return index;
  }
  return null;
}
