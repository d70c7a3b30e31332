// Hover, click, zoom and pan, the same on every picture.

import { replace } from "./dom.js";

const DRAG_PIXELS = 4;
const KEY_ZOOM = 1.6;
const KEY_PAN = 0.2;

/** Where a mouse event is, in pixels from the element's top left corner. */
export function pointer(event, element) {
  const box = element.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

/** Show `describe(x, y, event)` beside the pointer: text or nodes, or null for nothing. */
export function hover(element, describe) {
  const tip = () => element.closest(".pv")?.querySelector(".pv-tip");
  element.addEventListener("pointerleave", () => tip()?.setAttribute("hidden", ""));
  element.addEventListener("pointermove", (event) => {
    const box = tip();
    const content = event.buttons ? null : describe(...pointer(event, element), event);
    box.hidden = !content;
    if (!content) return;
    replace(box, content);
    const [x, y] = pointer(event, box.parentElement);
    const { clientWidth, clientHeight } = box.parentElement;
    box.style.left = `${Math.max(0, x + 14 + box.offsetWidth > clientWidth ? x - 14 - box.offsetWidth : x + 14)}px`;
    box.style.top = `${y + 16 + box.offsetHeight > clientHeight ? y - 10 - box.offsetHeight : y + 16}px`;
  });
}

/** The window `[from, to]`, moved and cut so that it lies within `whole` and is at least `least` long. */
export function clampWindow([from, to], whole, least = 0) {
  const length = Math.min(Math.max(to - from, least), whole[1] - whole[0]);
  const start = Math.min(Math.max((from + to - length) / 2, whole[0]), whole[1] - length);
  return [start, start + length];
}

/**
 * Zoom and pan along x. The wheel zooms, a drag pans, a double click fits; so do + − ← → and 0.
 * `element` must outlive redraws. `x()` is the present scale and `whole()` its limits. `onwindow([from, to])` gets
 * the new window, or null for all of it; `onclick(x, y, event)` gets clicks that are not drags.
 */
export function zoomable(element, { x, whole, least = 0, onwindow, onclick }) {
  const show = (window) => {
    const [from, to] = clampWindow(window, whole(), least);
    onwindow(to - from >= whole()[1] - whole()[0] ? null : [from, to]);
  };
  const zoom = (factor, at) => {
    const [from, to] = x().domain;
    const bounded = Math.max(factor, least / (to - from));
    show([at - (at - from) * bounded, at + (to - at) * bounded]);
  };
  const pan = (shift, [from, to] = x().domain) => show([from + shift, to + shift]);
  const length = () => x().domain[1] - x().domain[0];
  const perPixel = () => length() / (x().range[1] - x().range[0]);

  element.setAttribute("tabindex", 0);
  element.classList.add("pv-zoomable");
  element.addEventListener("dblclick", () => onwindow(null));
  element.addEventListener(
    "wheel",
    (event) => {
      const [at] = pointer(event, element);
      if (at < x().range[0] || at > x().range[1]) return; // Over the labels, the wheel scrolls the page.
      event.preventDefault();
      const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
      if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) pan((dx || dy) * perPixel());
      else zoom(Math.exp(Math.max(-600, Math.min(600, dy)) / 300), x().invert(at));
    },
    { passive: false },
  );

  let press = null;
  element.addEventListener("pointerdown", (event) => {
    if (event.button === 0) press = { at: event.clientX, window: x().domain, dragged: false };
  });
  element.addEventListener("pointermove", (event) => {
    if (!event.buttons) press = null;
    if (!press || (!press.dragged && Math.abs(event.clientX - press.at) < DRAG_PIXELS)) return;
    if (!press.dragged) element.setPointerCapture(event.pointerId);
    press.dragged = true;
    pan((press.at - event.clientX) * perPixel(), press.window);
  });
  element.addEventListener("pointerup", (event) => {
    if (press && !press.dragged) onclick?.(...pointer(event, element), event);
    press = null;
  });

  const middle = () => x().domain[0] + length() / 2;
  const zoomIn = () => zoom(1 / KEY_ZOOM, middle());
  const actions = {
    "+": zoomIn,
    "=": zoomIn,
    "-": () => zoom(KEY_ZOOM, middle()),
    0: () => onwindow(null),
    ArrowLeft: () => pan(-length() * KEY_PAN),
    ArrowRight: () => pan(length() * KEY_PAN),
  };
  element.addEventListener("keydown", (event) => {
    if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
  });
}

export const ZOOM_KEYS = [["wheel, + −", "zoom"], ["drag, ← →", "pan"], ["double click, 0", "fit"]];
