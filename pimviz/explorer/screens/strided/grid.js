// A grid of elements that zooms in both directions, from binned pixels down to single cells.

import { label, picture, rect, rects, ticks } from "../../shell/chart.js";
import { h, replace } from "../../shell/dom.js";
import { clampWindow, hover, pointer } from "../../shell/gestures.js";

const TOP = 16;
const BIN = 2;
const LETTER = 6.2;

export class Grid {
  /** `onpick(flat)` gets a cell that was clicked or reached by the arrow keys; `describe(flat)` is its hover text. */
  constructor(name, { onpick, describe, onzoom }) {
    this.name = name;
    this.element = h("div", { class: "pv-grid", tabindex: 0, "aria-label": name });
    this.onzoom = onzoom;
    this.window = null;
    hover(this.element, (x, y) => (this.at(x, y) === null ? null : describe(this.at(x, y))));
    this.listen(onpick);
  }

  listen(onpick) {
    const { element } = this;
    let press = null;
    element.addEventListener("pointerdown", (event) => (press = { at: pointer(event, element), window: this.shown, dragged: false }));
    element.addEventListener("pointermove", (event) => {
      if (!press || !event.buttons || !this.window) return;
      const moved = pointer(event, element).map((now, axis) => press.at[axis] - now);
      press.dragged ||= Math.hypot(...moved) > 4;
      if (press.dragged) this.show(press.window.map((span, axis) => span.map((end) => end + moved[axis] / this.cell[axis])));
    });
    element.addEventListener("pointerup", (event) => {
      const flat = this.at(...pointer(event, element));
      if (press && !press.dragged && flat !== null) onpick(flat);
      press = null;
    });
    element.addEventListener("dblclick", () => this.show(null));
    element.addEventListener("wheel", (event) => this.zoom(event.deltaY > 0 ? 1.5 : 1 / 1.5, this.position(...pointer(event, element))) && event.preventDefault(), { passive: false });
    element.addEventListener("keydown", (event) => {
      const [row, column] = this.picked ?? [0, 0];
      const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
      const factor = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity }[event.key];
      const within = (position, { count }) => Math.min(Math.max(position, 0), count - 1);
      if (move) onpick(this.plane.flat(within(row + move[0], this.plane.down), within(column + move[1], this.plane.across)));
      else if (factor) this.zoom(Math.min(factor, 1e9), [column + 0.5, row + 0.5], true);
      if (move || factor) event.preventDefault();
    });
  }

  /** Whether there was anything to zoom. The direction in which cells are smaller zooms in first. */
  zoom(factor, centre, recentre = false) {
    const finest = Math.min(...this.cell.map((size, axis) => size / this.largest[axis]));
    if (factor < 1 ? finest > 0.999 : !this.window) return false;
    const scaled = (span, axis) => (factor < 1 && this.cell[axis] / this.largest[axis] > finest / factor ? span : span.map((end) => centre[axis] + (end - (recentre ? (span[0] + span[1]) / 2 : centre[axis])) * factor));
    this.show(this.shown.map(scaled));
    return true;
  }

  show(window) {
    const counts = [this.plane.across.count, this.plane.down.count];
    const whole = (span, axis) => {
      const [from, to] = clampWindow(span, [0, counts[axis]], Math.floor(this.room[axis] / this.largest[axis]));
      return [Math.round(from), Math.min(counts[axis], Math.round(from) + Math.round(to - from))];
    };
    this.window = window?.map(whole) ?? null;
    if (this.window?.every(([from, to], axis) => to - from === counts[axis])) this.window = null;
    this.onzoom();
  }

  position(x, y) {
    return [this.shown[0][0] + (x - this.left) / this.cell[0], this.shown[1][0] + (y - TOP) / this.cell[1]];
  }

  at(x, y) {
    const position = this.plane && this.position(x, y);
    return position?.every((at, axis) => at >= this.shown[axis][0] && at < this.shown[axis][1]) ? this.plane.flat(Math.floor(position[1]), Math.floor(position[0])) : null;
  }

  /** The box `[x, y, width, height]` of a cell, or null if it is not on show. */
  box(flat) {
    const [row, column] = this.plane.locate(flat) ?? [-1, -1];
    const [[left, right], [top, bottom]] = this.shown;
    if (column < left || column >= right || row < top || row >= bottom) return null;
    return [this.left + (column - left) * this.cell[0], TOP + (row - top) * this.cell[1], ...this.cell];
  }

  /**
   * `fate(flat)` is an index into `fills`, or -1 for no cell. `largest` is a cell's greatest `[width, height]`.
   * `overlay(grid)` gives marks to draw on top. A new `subject` forgets the zoom.
   */
  draw({ subject, plane, fate, fills, width, height, largest, picked, overlay }) {
    if (subject !== this.subject) this.window = null;
    Object.assign(this, { subject, plane, largest, picked: picked === null ? null : plane.locate(picked) });
    this.left = Math.max(18, 8 + LETTER * plane.down.label(plane.down.count - 1).length);
    this.room = [width - this.left - 2, height - TOP - 2];
    this.shown = this.window ?? [[0, plane.across.count], [0, plane.down.count]];
    const fit = this.shown.map(([from, to], axis) => Math.min(largest[axis], this.room[axis] / Math.max(1, to - from)));
    const longest = (axis) => Math.max(fit[1 - axis] * Math.max(1.6, largest[axis] / largest[1 - axis]), 16);
    this.cell = fit.map((size, axis) => (fit[1 - axis] < 6 ? size : Math.min(size, longest(axis)))).map((size) => (size >= 6 ? Math.floor(size) : size));
    this.binned = this.cell.some((size) => size < BIN);
    this.size = this.shown.map(([from, to], axis) => (to - from) * this.cell[axis]);
    replace(this.element, picture(width, TOP + this.size[1] + 2, this.name, this.cells(fate, fills), this.gaps(), this.labels(), overlay(this)));
  }

  /** Each cell on show, gathered into bins of at least `BIN` pixels; a run of equal bins is one rectangle. */
  cells(fate, fills) {
    const [[left, right], [top, bottom]] = this.shown;
    const [columns, rows] = this.shown.map(([from, to], axis) => Math.max(1, Math.min(to - from, Math.floor(this.size[axis] / BIN))));
    const bins = new Int8Array(columns * rows).fill(-1);
    const offsets = Float64Array.from({ length: right - left }, (_, n) => this.plane.across.offset(left + n));
    for (let row = top; row < bottom; row++) {
      const start = this.plane.base + this.plane.down.offset(row);
      const line = Math.floor(((row - top) * rows) / (bottom - top)) * columns;
      for (let n = 0; n < offsets.length; n++) {
        const bin = line + Math.floor((n * columns) / offsets.length);
        bins[bin] = Math.max(bins[bin], fate(start + offsets[n]));
      }
    }
    const marks = fills.map(rects);
    const [width, height] = [this.size[0] / columns, this.size[1] / rows];
    for (let row = 0; row < rows; row++) {
      for (let from = 0, to = 1; from < columns; from = to++) {
        while (to < columns && bins[row * columns + to] === bins[row * columns + from]) to++;
        marks[bins[row * columns + from]]?.add(this.left + from * width, TOP + row * height, (to - from) * width, height);
      }
    }
    return marks.map((mark, index) => mark.path({ ...fills[index], "shape-rendering": "crispEdges" }));
  }

  gaps() {
    const lines = rects();
    [this.plane.across, this.plane.down].forEach(({ period }, axis) => {
      const [from, to] = this.shown[axis];
      const size = this.cell[axis];
      const every = size >= 5 ? 1 : period * size >= 8 ? period : 0;
      for (let at = every && Math.ceil((from + 1) / every) * every; every && at < to; at += every) {
        const thick = (size >= 12 ? 2 : 1) + (every === 1 && period && at % period === 0 ? 1 : 0);
        const pixel = (at - from) * size - thick / 2;
        if (axis === 0) lines.add(this.left + pixel, TOP, thick, this.size[1]);
        else lines.add(this.left, TOP + pixel, this.size[0], thick);
      }
    });
    return lines.path({ fill: "var(--pv-paper)", "shape-rendering": "crispEdges" });
  }

  labels() {
    return [this.plane.across, this.plane.down].map((side, axis) => {
      const [from, to] = this.shown[axis];
      const apart = axis ? 26 : 22 + LETTER * side.label(to - 1).length;
      const unit = side.period && to - from > side.period ? side.period : 1;
      const positions = ticks([from / unit, (to - 1) / unit], this.size[axis] / apart, { least: 1, binary: to - from <= 1024 }).map((at) => at * unit);
      const pixel = (at) => (at - from + 0.5) * this.cell[axis];
      const fits = (at) => axis || pixel(at) + (LETTER * side.label(at).length) / 2 < this.room[0] + 2;
      return positions.filter(fits).map((at) => (axis ? label(this.left - 5, TOP + pixel(at), side.label(at), { class: "pv-end" }) : label(this.left + pixel(at), 7, side.label(at), { class: "pv-middle" })));
    });
  }
}

/** A frame around a cell's box, large enough to see. */
export function outline([x, y, width, height], attributes) {
  const [wide, high] = [Math.max(width, 6), Math.max(height, 6)];
  return rect(x + (width - wide) / 2, y + (height - high) / 2, wide, high, { fill: "none", stroke: "var(--pv-text)", "stroke-width": 2, ...attributes });
}
