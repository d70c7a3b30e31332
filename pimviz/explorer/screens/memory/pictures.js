// Live bytes by step, and address by step with a box for each buffer. A step `n` covers `n` to `n + 1` on the axis.

import { axisBottom, axisLeft, label, picture, rect, rects, rule, scale, ticks } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { bytes, count, hex, plural, shorten } from "../../shell/format.js";
import { cell, rowCount } from "../../shell/table-data.js";
import { WRITERS, colourOf, longestIdle } from "./buffers.js";

export const LEFT = 62;
const LETTER = 6.1;
const DASHED = { stroke: "var(--pv-muted)", "stroke-dasharray": "8 6" };

export const stepScale = (window, width) => scale(window, [LEFT, width - 8]);

/** The top of the axis: the capacity, unless that would flatten everything under it. */
export const ceiling = (placed, capacity) => Math.max(placed, capacity !== null && capacity <= 3 * placed ? capacity : 0, 1);

/** The outline of a series, with the greatest value in each pixel. */
function stairs(series, x, y) {
  const [from, to] = [Math.floor(x.domain[0]), Math.min(series.length, Math.ceil(x.domain[1]))];
  const each = Math.max(1, Math.floor((to - from) / (x.range[1] - x.range[0])));
  let d = "";
  for (let bin = from; bin < to; bin += each) {
    let most = 0;
    for (let step = bin; step < Math.min(to, bin + each); step++) most = Math.max(most, series[step]);
    d += `V${y(most).toFixed(1)}H${Math.min(x(bin + each), x.range[1]).toFixed(1)}`;
  }
  return `M${x.range[0]} ${y(0)}${d}V${y(0)}`;
}

function cursor(x, step, top, bottom) {
  const at = x(step + 0.5);
  return at >= x.range[0] && at <= x.range[1] && rule(at, top, at, bottom, { stroke: "var(--pv-text)", "data-mark": "cursor" });
}

function capacityLine(x, y, capacity) {
  return capacity !== null && capacity >= y.domain[0] && capacity <= y.domain[1] && rule(x.range[0], y(capacity), x.range[1], y(capacity), DASHED);
}

export function livePicture(memory, peak, { x, width, height, step, capacity }) {
  const top = ceiling(peak.placed_bytes, capacity);
  const y = scale([0, top], [height - 2, 24]);
  const text = `${step === peak.step ? "peak " : ""}${bytes(memory.live[step] ?? 0)} at step ${count(step)}`;
  const at = x(step + 0.5);
  const leftwards = at - x.range[0] > text.length * LETTER + 10;
  const capacityText = capacity !== null && `capacity ${bytes(capacity)}${capacity > top ? " ↑" : ""}`;
  const crowded = capacityText && x.range[1] - at < capacityText.length * LETTER + (leftwards ? 8 : text.length * LETTER + 16);
  const over = capacity !== null && peak.live_bytes > capacity;
  return picture(
    width,
    height,
    "Live bytes by step",
    over && rect(x.range[0], y(top), x.range[1] - x.range[0], y(capacity) - y(top), { fill: "var(--pv-hatch)", opacity: 0.5 }),
    s("path", { d: stairs(memory.highest, x, y), fill: "none", stroke: "var(--pv-muted)", "stroke-dasharray": "3 3" }),
    s("path", { d: stairs(memory.live, x, y), fill: "var(--pv-fill)", "fill-opacity": over ? 0.75 : 1, stroke: "var(--pv-text)", "stroke-width": 1.3, "data-mark": "live" }),
    capacityLine(x, y, capacity),
    capacityText && label(crowded ? x.range[0] : x.range[1], 11, capacityText, { class: crowded ? null : "pv-end" }),
    axisLeft(y, LEFT, ticks([1, top], height / 40, { binary: true, least: 1 }), bytes),
    cursor(x, step, 2, height),
    cursor(x, step, 0, 0) && label(at + (leftwards ? -6 : 6), 11, text, { class: `pv-strong pv-bold ${leftwards ? "pv-end" : ""}` }),
  );
}

/** A buffer's box `[left, top, width, height]` in whole pixels, cut to the plot and at least one pixel; or null. */
export function boxOf({ buffers }, id, x, y) {
  const [from, to, low, high] = [buffers.first_step[id], buffers.last_step[id] + 1, buffers.address[id], buffers.address[id] + buffers.bytes[id]];
  if (to <= x.domain[0] || from >= x.domain[1] || high <= y.domain[0] || low >= y.domain[1]) return null;
  const [left, right] = [Math.max(from, x.domain[0]), Math.min(to, x.domain[1])].map((step) => Math.round(x(step)));
  const [top, bottom] = [Math.min(high, y.domain[1]), Math.max(low, y.domain[0])].map((address) => Math.round(y(address)));
  return [left, top, Math.max(1, right - left), Math.max(1, bottom - top)];
}

function boxes(memory, x, y, step) {
  const { first_step: first, last_step: last, name } = memory.buffers;
  const layers = Object.fromEntries(Object.keys(WRITERS).map((colour) => [colour, { pale: rects(), strong: rects() }]));
  const drawn = new Set();
  const names = [];
  let shown = 0;
  for (let id = 0, all = rowCount(memory.buffers); id < all; id++) {
    const box = boxOf(memory, id, x, y);
    if (!box) continue;
    shown++;
    const [colour, live] = [colourOf(memory, id), first[id] <= step && step <= last[id]];
    const key = `${box} ${colour} ${live}`;
    if (drawn.has(key)) continue; // Buffers smaller than a pixel share it.
    drawn.add(key);
    const [left, top, width, height] = box;
    layers[colour][live ? "strong" : "pale"].add(left, top, width - (width > 3), height - (height > 3));
    if (width > 4 * LETTER && height > 11) {
      const ink = live ? `var(--pv-on-${["crossbar", "memory", "muted"].includes(colour) ? "deep" : "bright"})` : "var(--pv-text)";
      names.push(label(left + 3, top + 7, shorten(cell(name, id), Math.floor((width - 4) / LETTER)), { class: "pv-mono", fill: ink }));
    }
  }
  const paths = (weight, attributes) => Object.entries(layers).map(([colour, layer]) => layer[weight].path({ fill: `var(--pv-${colour})`, "data-mark": `${weight} ${colour}`, ...attributes }));
  return { shown, marks: [paths("pale", { opacity: 0.34 }), paths("strong"), names] };
}

function selected(box, accesses, x) {
  const [left, top, width, height] = box;
  const level = height > 26 ? top + height - 9 : top + height / 2;
  const idle = longestIdle(accesses);
  const [from, to] = idle ? [Math.max(x(idle[0]), left), Math.min(x(idle[1] + 1), left + width)] : [0, 0];
  const text = idle && `held but untouched for ${plural(idle[1] - idle[0] + 1, "step")}`;
  const places = new Map(accesses.map(({ step, writes }) => [`${Math.round(x(step + 0.5) / 6)} ${writes}`, [x(step + 0.5), writes]]));
  const style = { fill: "var(--pv-text)", stroke: "var(--pv-paper)", "stroke-width": 0.8 };
  const sign = ([at, writes]) => (writes ? s("path", { d: `M${at - 4} ${level - 3}h8l-4 7z`, ...style }) : s("circle", { cx: at, cy: level, r: 2.8, ...style }));
  return [
    to - from > 12 && rect(from, top + (height > 30 ? 14 : 0), to - from, height - (height > 30 ? 14 : 0), { fill: "var(--pv-paper)", opacity: 0.6 }),
    idle && to - from > text.length * LETTER && height > 14 && label((from + to) / 2, top + height / 2 + (height > 30 ? 7 : 0), text, { class: "pv-strong pv-middle" }),
    rect(left, top, width, height, { fill: "none", stroke: "var(--pv-text)", "stroke-width": 2, "data-mark": "selected" }),
    [...places.values()].filter(([at]) => at >= x.range[0] && at <= x.range[1]).map(sign),
  ];
}

export const addressScale = (window, height) => scale(window, [height - 40, 8]);

export function addressPicture(memory, { x, y, width, height, step, capacity, chosen, accesses }) {
  const { shown, marks } = boxes(memory, x, y, step);
  const box = chosen !== null && boxOf(memory, chosen, x, y);
  const steps = ticks([x.domain[0] - 0.5, x.domain[1] - 0.5], width / 90, { least: 1 });
  const over = capacity !== null && capacity < y.domain[1];
  const element = picture(
    width,
    height,
    "Addresses by step",
    over && rect(x.range[0], y.range[1], x.range[1] - x.range[0], Math.min(y(capacity), y.range[0]) - y.range[1], { fill: "var(--pv-hatch)", opacity: 0.5 }),
    marks,
    capacityLine(x, y, capacity),
    box && selected(box, accesses, x),
    cursor(x, step, 0, y.range[0]),
    axisLeft(y, LEFT, ticks(y.domain, height / 60, { binary: true, least: 1 }), hex, { class: "pv-mono" }),
    axisBottom(Object.assign((at) => x(at + 0.5), { range: x.range }), y.range[0], steps, count, "step"),
  );
  return { element, shown };
}
