// A stack of lanes on a time axis. Only those in view are drawn, so a thousand cores cost no more than thirty.
//
// A lane is `{label, pitch, layers}`, and may have `core`, `strong`, `shaded` and `caption(span)`.
// A layer is `{track, activities, look}`; the last lies on top, and the first is the one that the pointer meets.

import { bisect, label, picture, rect } from "../../shell/chart.js";
import { h, replace, s } from "../../shell/dom.js";
import { shorten } from "../../shell/format.js";
import { Painter, isBar } from "./paint.js";

export const LABELS_WIDTH = 76;
export const SCROLLBAR_WIDTH = 12;
const LETTER_WIDTH = 5.6;
const LEGIBLE_PITCH = 9;
const CAPTIONED_PITCH = 14;
const CAPTION_SPACING = 28;

/** The band of a lane's bars, as `[y, height]`. */
export function band({ top, pitch }) {
  const margin = pitch >= 20 ? 3 : pitch >= 11 ? 1 : 0;
  return [top + margin, pitch - 2 * margin - (pitch >= 4 && margin !== 1 ? 1 : 0)];
}

export class Lanes {
  constructor(name, inks) {
    this.inks = inks;
    this.painter = new Painter();
    this.painter.canvas.style.left = `${LABELS_WIDTH}px`;
    this.shades = s("g", { fill: "var(--pv-muted)", "fill-opacity": 0.1 });
    this.labels = s("g", { class: "pv-lane-labels" });
    this.marks = s("g");
    this.svg = picture(0, 0, name, this.shades, this.labels, this.marks);
    this.view = h("div", { class: "pv-lanes-view" }, this.painter.canvas, this.svg);
    this.content = h("div", null, this.view);
    this.element = h("div", { class: "pv-lanes", tabindex: -1, onscroll: () => this.#scrolled() }, this.content);
    Object.assign(this, { lanes: [], tops: [0], shown: [], scroll: 0, height: 0, labelled: "" });
  }

  /** Lay the lanes out in at most `room` pixels; the rest are reached by scrolling. */
  arrange(lanes, width, room) {
    this.lanes = lanes;
    this.tops = [0];
    for (const lane of lanes) this.tops.push(this.tops.at(-1) + lane.pitch);
    const total = this.tops.at(-1);
    this.height = Math.min(total, room);
    this.width = width;
    this.scroll = Math.min(this.scroll, total - this.height);
    this.content.style.height = `${total}px`;
    this.element.style.height = this.view.style.height = `${this.height}px`;
    if (this.svg.getAttribute("width") !== String(width)) this.svg.setAttribute("width", width);
    if (this.svg.getAttribute("height") !== String(this.height)) this.svg.setAttribute("height", this.height);
    // The browser forgets the position while another tab is open.
    if (total > this.height && Math.round(this.element.scrollTop) !== this.scroll) this.element.scrollTop = this.scroll;
  }

  /** Scroll, if need be, so that the lanes of this core are in view. Call before `draw`. */
  reveal(core) {
    const first = this.lanes.findIndex((lane) => lane.core === core);
    if (first < 0) return;
    const [top, bottom] = [this.tops[first], this.tops[this.lanes.findLastIndex((lane) => lane.core === core) + 1]];
    if (top >= this.scroll && Math.min(bottom, top + this.height) <= this.scroll + this.height) return;
    const centred = Math.min(top, (top + bottom - this.height) / 2);
    this.element.scrollTop = this.scroll = Math.round(Math.max(0, Math.min(centred, this.tops.at(-1) - this.height)));
  }

  /** `x` maps time to pixels. `decorate()` gives what else to draw; it is asked again after a scroll. */
  draw(x, decorate) {
    Object.assign(this, { x, decorate });
    const first = Math.max(0, bisect(this.tops, this.scroll + 1) - 1);
    const end = Math.min(this.lanes.length, bisect(this.tops, this.scroll + this.height));
    this.shown = this.lanes.slice(first, end).map((lane, index) => ({ ...lane, top: this.tops[first + index] - this.scroll }));
    this.painter.begin(x.range[1] - x.range[0], this.height);
    for (const lane of this.shown) {
      for (const { track, activities, look } of lane.layers) this.painter.track(track, x.domain, ...band(lane), this.inks.palette(activities, look));
    }
    this.painter.end();
    this.#drawLabels();
    replace(this.marks, this.shown.map((lane) => this.#captions(lane)), decorate?.());
  }

  /** The middle of the first lane that passes the test, which may be out of view; null if there is none. */
  place(test) {
    const index = this.lanes.findIndex(test);
    return index < 0 ? null : { ...this.lanes[index], top: this.tops[index] - this.scroll };
  }

  /** What a pointer event is over: `{lane, x, time, span}`, where `span` is -1 beside the bars. Null if nothing. */
  hit(event) {
    const box = this.svg.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    const lane = y >= 0 && y < this.height && x < this.width && this.shown.find(({ top, pitch }) => y >= top && y < top + pitch);
    if (!lane) return null;
    const inside = x >= this.x.range[0] && x < this.x.range[1];
    return { lane, x, time: inside ? this.x.invert(x) : null, span: inside ? this.#spanAt(lane, Math.floor(x)) : -1 };
  }

  /** The span under a pixel: its longest bar, which is what it shows, or else the wait that runs through it. */
  #spanAt({ layers: [{ track, activities, look }] }, x) {
    const [from, to] = [this.x.invert(x), this.x.invert(x + 1)];
    const palette = this.inks.palette(activities, look);
    let [best, longest] = [track.at((from + to) / 2), 0];
    for (let [span, end] = track.range(from, to); span < end; span++) {
      const length = Math.min(to, track.edges[span + 1]) - Math.max(from, track.edges[span]);
      if (length > longest && isBar(palette, track.kinds[span])) [best, longest] = [span, length];
    }
    return best;
  }

  #scrolled() {
    const scroll = Math.round(this.element.scrollTop);
    if (scroll === this.scroll || !this.element.isConnected) return;
    this.scroll = scroll;
    this.draw(this.x, this.decorate);
  }

  #drawLabels() {
    const key = JSON.stringify([this.x.range, this.shown.map((lane) => [lane.label, lane.top, lane.pitch, lane.strong, lane.shaded, lane.faulty])]);
    if (key === this.labelled) return;
    this.labelled = key;
    const [left, right] = this.x.range;
    const text = (lane) => {
      const look = `pv-end${lane.strong ? " pv-strong pv-bold" : ""}${lane.faulty ? " pv-fault" : ""}`;
      return label(left - 5, lane.top + lane.pitch / 2, shorten(lane.label, 13), { class: look, "font-size": lane.pitch < 12 && 9 });
    };
    replace(this.labels, this.legible().map(text));
    replace(this.shades, this.shown.filter((lane) => lane.shaded).map((lane) => rect(left, lane.top, right - left, lane.pitch)));
  }

  /** The lanes in view that have room for text beside them. Where lanes are thin, that is one in a few. */
  legible() {
    const middle = (lane) => lane.top + lane.pitch / 2;
    const kept = this.shown.filter((lane) => lane.strong || lane.pitch >= LEGIBLE_PITCH);
    if (kept.length === this.shown.length) return kept;
    for (const lane of this.shown) {
      if (middle(lane) >= 5 && kept.every((other) => Math.abs(middle(other) - middle(lane)) >= LEGIBLE_PITCH)) kept.push(lane);
    }
    return kept;
  }

  /** Words on the spans that are wide enough for them. It looks at a span every few pixels, however many there are. */
  #captions(lane) {
    if (!lane.caption || lane.pitch < CAPTIONED_PITCH) return null;
    const { x, inks } = this;
    const { track, activities, look } = lane.layers[0];
    const texts = [];
    for (let pixel = x.range[0] + 1, last = -1; pixel < x.range[1]; pixel += CAPTION_SPACING / 2) {
      const span = track.at(x.invert(pixel));
      if (span < 0 || span === last) continue;
      last = span;
      const [left, right] = [Math.max(x.range[0], x(track.edges[span])), Math.min(x.range[1], x(track.edges[span + 1]))];
      const words = right - left >= CAPTION_SPACING * 0.7 && lane.caption(span);
      if (!words || words.length * LETTER_WIDTH + 4 > right - left) continue;
      const { colour, role } = activities[track.kinds[span]];
      const onBar = isBar(inks.palette(activities, look), track.kinds[span]) && role !== "stuck" && look !== "dim";
      const paint = onBar ? { fill: inks.textOn(colour) } : {};
      const [top, height] = band(lane);
      texts.push(label((left + right) / 2, top + height / 2, words, { class: `pv-middle pv-span${onBar ? "" : " pv-halo"}`, ...paint }));
    }
    return texts;
  }
}
