// Drawing in SVG: scales, axes and marks. Colours are the theme's variables, so a change of theme needs no redraw.

import { h, s } from "./dom.js";

/** A picture. The footer exports those of a screen as SVG or PNG; `label` is its name for a screen reader. */
export function picture(width, height, label, ...children) {
  return s("svg", { class: "pv-picture", width, height, role: "img", "aria-label": label }, children);
}

/** Maps `domain` to `range` linearly; has `invert`, `domain` and `range`. */
export function scale(domain, range) {
  const factor = (range[1] - range[0]) / (domain[1] - domain[0] || 1);
  const map = (value) => range[0] + (value - domain[0]) * factor;
  return Object.assign(map, { domain, range, invert: (pixel) => domain[0] + (pixel - range[0]) / factor });
}

/** About `most` round values in `[from, to]`, at least `least` apart; `binary` steps by powers of two. Has `step`. */
export function ticks([from, to], most, { least = 0, binary = false } = {}) {
  const rough = Math.max((to - from) / Math.max(1, most), least) || 1;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = binary ? 2 ** Math.ceil(Math.log2(rough)) : decade * [1, 2, 5, 10].find((n) => n * decade >= rough);
  const first = Math.ceil(from / step);
  const values = Array.from({ length: Math.max(0, Math.floor(to / step + 1e-9) - first + 1) }, (_, n) => (first + n) * step + 0);
  return Object.assign(values, { step });
}

/** Muted text, centred on `y`. `attributes` may set `class`: pv-strong, pv-mono, pv-halo, pv-fault, pv-end, pv-middle. */
export const label = (x, y, text, attributes) => s("text", { x, y, dy: "0.35em", ...attributes }, text);
export const rect = (x, y, width, height, attributes) => s("rect", { x, y, width: Math.max(0, width), height: Math.max(0, height), ...attributes });
export const rule = (x1, y1, x2, y2, attributes) => s("line", { x1, y1, x2, y2, stroke: "var(--pv-line)", ...attributes });

export function axisBottom(x, y, values, format, title) {
  return s(
    "g",
    { class: "pv-axis" },
    values.map((value) => [rule(x(value), y, x(value), y + 4, { stroke: "var(--pv-muted)" }), label(x(value), y + 14, format(value), { class: "pv-middle" })]),
    title && label((x.range[0] + x.range[1]) / 2, y + 30, title, { class: "pv-middle" }),
  );
}

export function axisLeft(y, x, values, format, attributes = {}) {
  return s("g", { class: "pv-axis" }, values.map((value) => label(x - 6, y(value), format(value), { class: `pv-end ${attributes.class ?? ""}` })));
}

/** Many rectangles of one style as a single element: `add(x, y, width, height)` each, then `path(attributes)`. */
export function rects() {
  let d = "";
  const round = (value) => Math.round(value * 100) / 100;
  return {
    add(x, y, width, height) {
      d += `M${round(x)} ${round(y)}h${round(width)}v${round(height)}h${-round(width)}z`;
    },
    path: (attributes) => s("path", { d, ...attributes }),
  };
}

/** A theme colour as `[r, g, b]`, for pixels that are set by hand. `element` must be in the page. */
export function rgb(element, name) {
  const probe = h("span", { style: `color: var(--pv-${name})` });
  element.closest(".pv").append(probe);
  const channels = getComputedStyle(probe).color.match(/[\d.]+/g).slice(0, 3).map(Number);
  probe.remove();
  return channels;
}

/** An `ImageData` as an SVG image with sharp pixels, for heat maps too dense for rectangles. */
export function raster(pixels, x, y, width, height) {
  const canvas = h("canvas", { width: pixels.width, height: pixels.height });
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(pixels, 0, 0);
  return s("image", { x, y, width, height, href: canvas.toDataURL(), preserveAspectRatio: "none", style: "image-rendering: pixelated" });
}

/** The first index in `[low, high)` of a sorted array whose item is at least `value`, or `high`. */
export function bisect(sorted, value, low = 0, high = sorted.length) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
