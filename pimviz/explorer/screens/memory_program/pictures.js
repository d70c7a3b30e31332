// Live bytes by time, and address by time: a box for each access, or cells where there are too many for boxes.

import { axisLeft, bisect, label, picture, raster, rect, rects, rule, scale, ticks } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { bytes, hex } from "../../shell/format.js";
import { within } from "./accesses.js";

export const LEFT = 72;
export const MOST_BOXES = 3000;
const READ_OPACITY = 0.34;
const CELL_PIXELS = 2; // Across. One pixel is too faint to show a colour.
const LETTER = 6.1;
const DASHED = { stroke: "var(--pv-muted)", "stroke-dasharray": "8 6", "data-mark": "capacity" };

export const timeScale = (window, width) => scale(window, [LEFT, width - 24]);
export const addressScale = (window, height) => scale(window, [height - 1, 16]);

/** The outline of the live bytes, with the greatest value in each pixel. */
function stairs({ times, values }, x, y) {
  let next = bisect(times, x.domain[0]);
  let [d, level] = [`M${x.range[0]} ${y(0)}`, 0];
  for (let pixel = x.range[0]; pixel < x.range[1]; pixel++) {
    let most = values[next - 1] ?? 0;
    for (const end = x.invert(pixel + 1); times[next] < end; next++) most = Math.max(most, values[next]);
    if (most !== level) d += `H${pixel}V${y((level = most)).toFixed(1)}`;
  }
  return `${d}H${x.range[1]}V${y(0)}`;
}

export function livePicture(live, { x, width, height, peak, peakTime, peakText }) {
  const y = scale([0, Math.max(peak, 1)], [height - 2, 20]);
  const at = x(peakTime);
  const leftwards = x.range[1] - at < peakText.length * LETTER + 12;
  return picture(
    width,
    height,
    "Live bytes by time",
    s("path", { d: stairs(live, x, y), fill: "var(--pv-fill)", stroke: "var(--pv-text)", "stroke-width": 1, "data-mark": "live" }),
    axisLeft(y, LEFT, ticks([1, y.domain[1]], height / 28, { binary: true, least: 1 }), bytes),
    at >= x.range[0] && at <= x.range[1] && [
      rule(at, 4, at, y(peak), { stroke: "var(--pv-text)" }),
      label(at + (leftwards ? -6 : 6), 9, peakText, { class: `pv-strong pv-bold ${leftwards ? "pv-end" : ""}` }),
    ],
  );
}

/** An access's box `[left, top, width, height]` in whole pixels, cut to the plot and at least one pixel. */
export function boxOf(accesses, id, x, y) {
  const left = Math.min(Math.max(Math.floor(x(accesses.from[id])), x.range[0]), x.range[1] - 1);
  const top = Math.min(Math.max(Math.round(y(accesses.high[id])), y.range[1]), y.range[0] - 1);
  const right = Math.min(Math.round(x(accesses.to[id])), x.range[1]);
  const bottom = Math.min(Math.round(y(accesses.low[id])), y.range[0]);
  return [left, top, Math.max(1, right - left), Math.max(1, bottom - top)];
}

function boxes(accesses, ids, x, y, colours) {
  const layers = [false, true].map(() => colours.map(rects));
  const names = [];
  for (const id of ids) {
    const [left, top, width, height] = boxOf(accesses, id, x, y);
    const [writes, colour] = [accesses.writes(id), accesses.colour[id]];
    layers[Number(writes)][colour].add(left, top, width - (width > 3), height - (height > 3));
    const op = accesses.run.opName(accesses.event[id]);
    if (writes && width > op.length * LETTER + 6 && height > 11) {
      names.push(label(left + 3, top + 7, op, { class: "pv-mono", fill: `var(--pv-on-${["crossbar", "memory"].includes(colours[colour]) ? "deep" : "bright"})` }));
    }
  }
  const paths = (writes) => layers[Number(writes)].map((layer, index) => layer.path({ fill: `var(--pv-${colours[index]})`, opacity: writes ? 1 : READ_OPACITY, "data-mark": `${writes ? "write" : "read"} ${colours[index]}` }));
  return [paths(false), paths(true), names];
}

/**
 * Spans binned to cells. Each is in the layer `layerOf(id)`, whose `colour` is `[r, g, b, a]`. A cell takes the colour of
 * the layer of highest `rank` there, and among those, of the one with the most spans.
 */
function binned(spans, ids, x, y, layers, layerOf) {
  const [width, height] = [Math.ceil((x.range[1] - x.range[0]) / CELL_PIXELS), y.range[0] - y.range[1]];
  const [perNs, perByte] = [width / (x.domain[1] - x.domain[0]), height / (y.domain[1] - y.domain[0])];
  const clamp = (value, least, most) => (value < least ? least : value > most ? most : value | 0);
  // Sweep down the rows. A span changes its layer's counts where it begins and ends, so its area costs nothing.
  const changes = Array.from({ length: height + 1 }, () => []);
  for (const id of ids) {
    const left = clamp((spans.from[id] - x.domain[0]) * perNs, 0, width - 1);
    const right = clamp((spans.to[id] - x.domain[0]) * perNs + 1, left + 1, width);
    const top = clamp((y.domain[1] - spans.high[id]) * perByte, 0, height - 1);
    const offset = layerOf(id) * (width + 1);
    changes[top].push(offset + left, offset + right);
    changes[clamp((y.domain[1] - spans.low[id]) * perByte + 0.5, top + 1, height)].push(offset + right, offset + left);
  }
  const image = new ImageData(width, height);
  const [pixels, best] = [new Uint32Array(image.data.buffer), new Int32Array(width)];
  const steps = new Int32Array(layers.length * (width + 1));
  const words = new Uint32Array(Uint8Array.from(layers.flatMap(({ colour }) => colour)).buffer);
  for (let row = 0; row < height; row++) {
    const change = changes[row];
    for (let at = 0; at < change.length; at++) steps[change[at]] += at % 2 ? -1 : 1;
    best.fill(0);
    for (let layer = 0; layer < layers.length; layer++) {
      for (let column = 0, count = 0, at = layer * (width + 1); column < width; column++) {
        count += steps[at++];
        if (count === 0 || count + (layers[layer].rank << 28) <= best[column]) continue;
        best[column] = count + (layers[layer].rank << 28);
        pixels[row * width + column] = words[layer];
      }
    }
  }
  return raster(image, x.range[0], y.range[1], x.range[1] - x.range[0], height);
}

/** The bytes that are live, in grey. */
function held(spans, x, y, palette) {
  const ids = within(spans, x.domain, y.domain);
  if (ids.length > MOST_BOXES) return binned(spans, ids, x, y, [{ rank: 0, colour: [...palette.fill, 255] }], () => 0);
  const layer = rects();
  for (const id of ids) layer.add(...boxOf(spans, id, x, y));
  return layer.path({ fill: "var(--pv-fill)", "data-mark": "held" });
}

/** Writes lie over reads. */
function cells(accesses, ids, x, y, colours, palette) {
  const channels = colours.map((colour) => palette[colour]);
  const layers = [READ_OPACITY, 1].flatMap((opacity, rank) => channels.map((colour) => ({ rank, colour: [...colour, 255 * opacity] })));
  return binned(accesses, ids, x, y, layers, (id) => accesses.colour[id] + (accesses.writes(id) ? colours.length : 0));
}

/** Hatching over the addresses that do not exist, and a line at the capacity. */
function limits(x, y, capacity) {
  const [low, high] = y.domain;
  const hatch = (from, to) => rect(x.range[0], y(to), x.range[1] - x.range[0], y(from) - y(to), { fill: "var(--pv-hatch)", opacity: 0.5, "data-mark": "outside" });
  const inView = capacity !== null && capacity >= low && capacity <= high;
  return [
    low < 0 && hatch(low, Math.min(0, high)),
    capacity !== null && capacity < high && hatch(Math.max(capacity, low), high),
    inView && rule(x.range[0], y(capacity), x.range[1], y(capacity), DASHED),
  ];
}

export function addressPicture(accesses, ids, { x, y, width, height, capacity, colours, palette, chosen }) {
  const outline = (id) => {
    const [left, top, across, down] = boxOf(accesses, id, x, y);
    const frame = (stroke, thickness, more) => rect(left - 1, top - 1, across + 2, down + 2, { fill: "none", stroke, "stroke-width": thickness, ...more });
    return [frame("var(--pv-paper)", 4), frame("var(--pv-text)", 2, { "data-mark": "selected" })];
  };
  const above = capacity > y.domain[1];
  return picture(
    width,
    height,
    "Addresses by time",
    held(accesses.held, x, y, palette),
    limits(x, y, capacity),
    ids.length <= MOST_BOXES ? boxes(accesses, ids, x, y, colours) : cells(accesses, ids, x, y, colours, palette),
    chosen.filter((id) => ids[bisect(ids, id)] === id).map(outline),
    capacity !== null && capacity >= y.domain[0] && label(x.range[1], (above ? y.range[1] : y(capacity)) - 8, `capacity ${bytes(capacity)}${above ? " ↑" : ""}`, { class: "pv-end pv-halo" }),
    rule(x.range[0], y.range[0] + 0.5, x.range[1], y.range[0] + 0.5),
    axisLeft(scale(y.domain, [y.range[0] - 3, y.range[1]]), LEFT, ticks(y.domain, height / 50, { binary: true, least: 1 }), hex, { class: "pv-mono" }),
  );
}
