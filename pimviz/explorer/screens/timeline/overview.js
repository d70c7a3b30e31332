// The whole run in a strip, with the window as a frame that can be dragged, resized or drawn anew.

import { label, picture, rect, scale } from "../../shell/chart.js";
import { h, replace } from "../../shell/dom.js";
import { clampWindow, pointer } from "../../shell/gestures.js";
import { LABELS_WIDTH } from "./lanes.js";
import { Painter } from "./paint.js";

export const OVERVIEW_HEIGHT = 48;
const GRIP = 5;
const NARROWEST = 3;
const TALLEST_ROW = 8;

export class Overview {
  constructor(inks, least, onwindow) {
    Object.assign(this, { inks, least, onwindow, painter: new Painter(), painted: [] });
    this.painter.canvas.style.left = `${LABELS_WIDTH}px`;
    this.svg = picture(0, OVERVIEW_HEIGHT, "The whole run, and the window on it");
    this.element = h("div", { class: "pv-overview-strip" }, this.painter.canvas, this.svg);
    this.element.addEventListener("pointerdown", (event) => this.#press(event));
    this.element.addEventListener("pointermove", (event) => this.#move(event));
    this.element.addEventListener("pointerup", (event) => this.#release(event));
    this.element.addEventListener("dblclick", () => onwindow(null));
  }

  draw(model, whole, window, range) {
    this.x = scale(whole, range);
    this.window = window;
    const key = [model, range[1], this.inks.scheme];
    if (key.some((part, index) => part !== this.painted[index])) this.#paint(model, whole, range);
    this.painted = key;
    const [left, right] = this.#frame();
    const veil = { fill: "var(--pv-paper)", "fill-opacity": 0.6 };
    replace(
      this.svg,
      label(range[0] - 5, OVERVIEW_HEIGHT / 2, "whole run", { class: "pv-end" }),
      rect(range[0], 0, left - range[0], OVERVIEW_HEIGHT, veil),
      rect(right, 0, range[1] - right, OVERVIEW_HEIGHT, veil),
      rect(left, 1, right - left, OVERVIEW_HEIGHT - 2, { class: "pv-window", fill: "none", stroke: `var(--pv-${this.#isWhole() ? "line" : "text"})`, "stroke-width": 1.5 }),
    );
  }

  #paint(model, whole, range) {
    const { painter } = this;
    this.svg.setAttribute("width", range[1] + 2);
    painter.begin(range[1] - range[0], OVERVIEW_HEIGHT);
    const tracks = [...model.tracks.values()];
    const room = Math.round((OVERVIEW_HEIGHT - 4) * painter.ratio);
    const groups = Math.min(tracks.length, room);
    const pitch = Math.min(room / groups, TALLEST_ROW * painter.ratio);
    const edge = (group) => Math.round((painter.image.height - groups * pitch) / 2 + group * pitch);
    const palette = this.inks.palette(model.activities, "unit");
    for (let group = 0; group < groups; group++) {
      const members = tracks.slice(...[group, group + 1].map((at) => Math.floor((at * tracks.length) / groups)));
      painter.merged(members, whole, edge(group), edge(group + 1) - edge(group) - (pitch >= 4 ? 1 : 0), palette);
    }
    painter.end();
  }

  #isWhole() {
    return this.window[1] - this.window[0] >= this.x.domain[1] - this.x.domain[0];
  }

  /** The window in pixels, never too narrow to see. */
  #frame() {
    return clampWindow(this.window.map(this.x), this.x.range, NARROWEST);
  }

  /** Which part of the frame a pixel takes hold of. */
  #grip(x) {
    const [left, right] = this.#frame();
    if (this.#isWhole() || x < left - GRIP || x > right + GRIP) return "new";
    if (right - left < 3 * GRIP) return "move";
    return x < left + GRIP ? "from" : x > right - GRIP ? "to" : "move";
  }

  #press(event) {
    const [x] = pointer(event, this.element);
    if (event.button !== 0 || x < this.x.range[0] - GRIP || x > this.x.range[1] + GRIP) return;
    this.drag = { x, grip: this.#grip(x), window: this.window, moved: false };
    this.element.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const [x] = pointer(event, this.element);
    const { drag } = this;
    this.element.style.cursor = { new: "crosshair", move: "grab" }[drag?.grip ?? this.#grip(x)] ?? "ew-resize";
    if (!drag || !(drag.moved ||= Math.abs(x - drag.x) >= NARROWEST)) return;
    const time = (pixel) => Math.max(this.x.domain[0], Math.min(this.x.domain[1], this.x.invert(pixel)));
    const [from, to] = drag.window;
    const shift = this.x.invert(x) - this.x.invert(drag.x);
    const ends = { move: [from + shift, to + shift], from: [time(x), to], to: [from, time(x)], new: [time(drag.x), time(x)] };
    this.#show(ends[drag.grip].sort((a, b) => a - b));
  }

  /** A click without a drag moves the window there. */
  #release(event) {
    if (this.drag && !this.drag.moved && !this.#isWhole()) {
      const [middle, half] = [this.x.invert(pointer(event, this.element)[0]), (this.window[1] - this.window[0]) / 2];
      this.#show([middle - half, middle + half]);
    }
    this.drag = null;
  }

  #show(window) {
    const [from, to] = clampWindow(window, this.x.domain, this.least);
    this.onwindow(to - from >= this.x.domain[1] - this.x.domain[0] ? null : [from, to]);
  }
}
