// The one module that calls plotly.js. It draws a figure, and turns clicks and zooms into patches of the selection.

import { h } from "./dom.js";
import { layoutName, markPatch, recoloured, spanValue, zoomed } from "./figures.js";
import { tooltip } from "./tooltip.js";
import { inflate } from "./wire.js";

/** @import { App } from "./app.js" */
/** @import { Data, Figure, KeyBinding, Picture, Point, Script, Selection, Span, Zoom } from "./types.js" */

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, showAxisDragHandles: false, typesetMath: false };
const DEFAULT_HEIGHT = 360;
const SAVED_WIDTH = 900;
const TITLE_HEIGHT = 44;
const DRAG_PIXELS = 4;
const HOVER_MS = 60; // plotly looks for the mark under the pointer at most every 50 ms.
const KEY_ZOOM = 1.6;
const KEY_PAN = 0.2;

/** plotly.js, which a page loads once, however many explorers it has. @param {App} app @returns {Promise<Data>} */
export function loadPlotly(app) {
  const page = /** @type {Data} */ (globalThis);
  page.pimvizPlotly ??= (async () => {
    const address = URL.createObjectURL(new Blob([await inflate(await app.host.plotly())], { type: "text/javascript" }));
    await import(address);
    URL.revokeObjectURL(address);
    return page.Plotly;
  })();
  page.pimvizPlotly.catch(() => delete page.pimvizPlotly);
  return page.pimvizPlotly;
}

export class Plot {
  /** @param {App} app @param {Picture} picture @param {Script | null} script */
  constructor(app, picture, script) {
    this.app = app;
    this.picture = picture;
    this.script = script;
    /** @type {Data} */
    this.graph = h("div", { class: "pv-graph" });
    /** @type {HTMLElement} */
    this.element = h("div", { class: "pv-picture", role: "img", "aria-label": picture.name, tabindex: 0 }, this.graph);
    /** @type {Figure} */
    this.figure = { data: [], layout: {} };
    /** @type {unknown[]} */
    this.drawn = [];
    /** The mark under the pointer. @type {Data} */
    this.hovered = null;
    this.movedAt = 0;
    this.listen();
  }

  /** Take the room that the figure needs. `draw` follows once the page is laid out. @param {Picture} picture @param {Figure} figure */
  update(picture, figure) {
    Object.assign(this, { picture, figure });
    this.element.classList.toggle("pv-grows", picture.least_height !== null);
    this.element.classList.toggle("pv-zoomable", picture.zooms.length > 0);
    this.element.style.minHeight = `${picture.least_height ?? figure.layout.height ?? DEFAULT_HEIGHT}px`;
  }

  async draw() {
    const plotly = await loadPlotly(this.app);
    const { clientWidth: width, clientHeight: height } = this.element;
    const isDark = getComputedStyle(this.element).colorScheme === "dark";
    const state = [this.figure, width, height, isDark];
    if (!width || state.every((part, at) => part === this.drawn[at])) return;
    const isFirst = this.drawn.length === 0;
    this.drawn = state;
    const { data, layout } = recoloured(this.figure, isDark ? this.app.outline.dark : {});
    // What plotly would change by itself, the selection could not keep.
    const legend = { ...layout.legend, itemclick: false, itemdoubleclick: false };
    await plotly.react(this.graph, data, { ...layout, title: undefined, width, height, legend, dragmode: false }, CONFIG);
    if (!isFirst) return;
    this.graph.on("plotly_hover", (/** @type {Data} */ { points }) => this.hover(points[0]));
    this.graph.on("plotly_unhover", () => this.hover(null));
    this.graph.on("plotly_relayout", (/** @type {Data} */ change) => this.relayout(change));
  }

  /** The whole figure, in light colours and under its title. @param {"svg" | "png"} format */
  async image(format) {
    const plotly = await loadPlotly(this.app);
    const { data, layout } = recoloured(this.figure, {});
    const width = Math.max(this.element.clientWidth, SAVED_WIDTH);
    const height = Math.max(this.element.clientHeight, layout.height ?? 0) + TITLE_HEIGHT;
    const options = { format, width, height, scale: format === "png" ? 2 : 1, imageDataOnly: true };
    const text = await plotly.toImage({ data, layout, config: CONFIG }, options);
    const bytes = format === "png" ? Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)) : text;
    return new Blob([bytes], { type: format === "png" ? "image/png" : "image/svg+xml" });
  }

  close() {
    if (this.drawn.length) loadPlotly(this.app).then((plotly) => plotly.purge(this.graph));
  }

  /** @param {Data} point */
  hover(point) {
    this.hovered = point;
    this.element.classList.toggle("pv-clickable", markPatch(point?.data.meta, point?.customdata) !== undefined);
  }

  /** For each axis of the subplots under the pointer: the value there, and how much of it one pixel is. @param {MouseEvent} event */
  axesAt({ clientX, clientY }) {
    /** @type {Record<string, {value: number, perPixel: number}>} */
    const axes = {};
    for (const area of this.graph.querySelectorAll(".nsewdrag")) {
      const box = area.getBoundingClientRect();
      if (clientX < box.left || clientX > box.right || clientY < box.top || clientY > box.bottom) continue;
      for (const axis of area.dataset.subplot.match(/[xy]\d*/g)) {
        const [from, to] = this.graph.layout[layoutName(axis)]?.range ?? [];
        const perPixel = (to - from) / (axis[0] === "x" ? box.width : -box.height);
        axes[axis] = { perPixel, value: from + perPixel * (axis[0] === "x" ? clientX - box.left : clientY - box.bottom) };
      }
    }
    return axes;
  }

  /** @param {MouseEvent} event @returns {Point} */
  pointAt(event) {
    return Object.fromEntries(Object.entries(this.axesAt(event)).map(([axis, { value }]) => [axis, value]));
  }

  /** The span that is selected, which may not be drawn yet. @param {Zoom} zoom @returns {Span} */
  span(zoom) {
    return this.app.selection[zoom.key] ?? zoom.whole;
  }

  /** @param {Zoom[]} zooms @param {(zoom: Zoom) => Span} change */
  show(zooms, change) {
    const entries = zooms.map((zoom) => [zoom.key, spanValue(zoom, change(zoom))]);
    if (entries.length) this.app.select(Object.fromEntries(entries), { gesture: true });
  }

  /** A range that was set through plotly itself. @param {Data} change */
  relayout(change) {
    const isSet = (/** @type {Zoom} */ { axis }) => Object.keys(change).some((key) => key.startsWith(`${layoutName(axis)}.`));
    this.show(this.picture.zooms.filter(isSet), (zoom) => {
      const { range, autorange } = this.graph.layout[layoutName(zoom.axis)];
      return autorange === true ? zoom.whole : [Math.min(...range) * zoom.scale, Math.max(...range) * zoom.scale];
    });
  }

  /** @param {WheelEvent} event */
  wheel(event) {
    const axes = this.axesAt(event);
    const zooms = this.picture.zooms.filter(({ axis, wheel }) => axis in axes && wheel !== event.altKey);
    if (zooms.length === 0) return; // Over the labels, the wheel scrolls the page.
    event.preventDefault();
    const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
    const pans = event.shiftKey || Math.abs(dx) > Math.abs(dy);
    this.show(pans ? zooms.slice(0, 1) : zooms, (zoom) => {
      const [from, to] = this.span(zoom);
      const shift = (dx || dy) * axes[zoom.axis].perPixel * zoom.scale;
      const factor = Math.exp(Math.max(-600, Math.min(600, dy)) / 300);
      return pans ? [from + shift, to + shift] : zoomed([from, to], factor, axes[zoom.axis].value * zoom.scale, zoom.least);
    });
  }

  /** @param {MouseEvent} event */
  async click(event) {
    const at = this.pointAt(event);
    if (performance.now() - this.movedAt < HOVER_MS) await new Promise((resolve) => setTimeout(resolve, HOVER_MS));
    const own = await this.script?.click?.(this.picture.name, at, event);
    const { cleared, leads, shift_key: shiftKey } = this.picture;
    const value = this.hovered?.customdata;
    const mark = markPatch(this.hovered?.data.meta, value);
    const patch = own ?? (!mark ? cleared : { ...mark, ...(shiftKey && event.shiftKey ? { [shiftKey]: value } : leads?.[value]) });
    if (patch) this.app.select(patch);
  }

  listen() {
    const { element } = this;
    /** @type {{event: PointerEvent, axes: ReturnType<Plot["axesAt"]>, spans: Selection, dragged: boolean} | null} */
    let press = null;
    // plotly would cover the page while the button is down.
    element.addEventListener("mousedown", (event) => event.stopPropagation(), { capture: true });
    element.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    element.addEventListener("dblclick", () => this.show(this.picture.zooms, (zoom) => zoom.whole));
    element.addEventListener("pointerdown", (event) => {
      if (event.button === 0) press = { event, axes: this.axesAt(event), spans: this.app.selection, dragged: false };
    });
    element.addEventListener("pointermove", (event) => {
      this.movedAt = performance.now();
      if (!press || !event.buttons) return;
      const { axes, spans } = press;
      const moved = { x: press.event.clientX - event.clientX, y: press.event.clientY - event.clientY };
      if (!press.dragged && Math.hypot(moved.x, moved.y) < DRAG_PIXELS) return;
      if (!press.dragged) element.setPointerCapture(event.pointerId);
      press.dragged = true;
      this.show(
        this.picture.zooms.filter(({ axis }) => axis in axes),
        (zoom) => {
          const [from, to] = spans[zoom.key] ?? zoom.whole;
          const shift = (zoom.axis[0] === "x" ? moved.x : moved.y) * axes[zoom.axis].perPixel * zoom.scale;
          return [from + shift, to + shift];
        },
      );
    });
    element.addEventListener("pointerup", (event) => {
      if (press && !press.dragged) this.app.frame.busy(() => this.click(event));
      press = null;
    });
    if (this.script?.hover) tooltip(element, (event) => this.script?.hover?.(this.picture.name, this.pointAt(event)));
  }

  /** @returns {KeyBinding[]} */
  get keys() {
    const zooms = this.picture.zooms.filter(({ wheel }) => wheel);
    const others = this.picture.zooms.filter(({ wheel }) => !wheel);
    if (zooms.length === 0) return [];
    /** @param {Zoom[]} chosen @param {number} factor */
    const zoom = (chosen, factor) =>
      this.show(chosen, (each) => zoomed(this.span(each), factor, (this.span(each)[0] + this.span(each)[1]) / 2, each.least));
    const pan = (/** @type {number} */ share) =>
      this.show(zooms.slice(0, 1), (each) => {
        const [from, to] = this.span(each);
        return [from + share * (to - from), to + share * (to - from)];
      });
    /** @type {KeyBinding[]} */
    const keys = [
      { keys: ["+", "=", "-"], label: "wheel, + −", text: "zoom", action: ({ key }) => zoom(zooms, key === "-" ? KEY_ZOOM : 1 / KEY_ZOOM) },
      {
        keys: ["ArrowLeft", "ArrowRight"],
        label: "drag, ← →",
        text: "pan",
        action: ({ key }) => pan(key === "ArrowLeft" ? -KEY_PAN : KEY_PAN),
      },
      { keys: ["0"], label: "double click, 0", text: "fit", action: () => this.show(this.picture.zooms, (each) => each.whole) },
      {
        keys: [">", "<"],
        label: "Alt + wheel, > <",
        text: "zoom the other axis",
        action: ({ key }) => zoom(others, key === "<" ? KEY_ZOOM : 1 / KEY_ZOOM),
      },
    ];
    return others.length ? keys : keys.slice(0, -1);
  }
}
