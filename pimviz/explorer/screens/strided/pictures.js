// The three pictures of a view: in its buffer, in its own grid, and in address order.

import { axisBottom, label, picture, rect, rects, rule, scale, ticks } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { count } from "../../shell/format.js";
import { EMPTY, MISSED, RIGHT, STRAY, UNUSED } from "./geometry.js";
import { outline } from "./grid.js";
import { amount, verbs } from "./words.js";

const mark = (name, fill) => ({ "data-mark": name, fill: `var(--pv-${fill})` });
const BUFFER_FILLS = [mark("empty", "fill"), mark("unused", "waiting"), mark("missed", "pale"), mark("right", "crossbar"), mark("stray", "hatch")];
const LETTER = 5.8;
const LANE = { left: 76, height: 26, apart: 54 };

function callout(grid, box, text, above) {
  const [x, y, width, height] = box;
  const centre = x + width / 2;
  const reach = 34 + height / 2;
  const fitsAbove = y - 34 > 22;
  const fitsBelow = y + height + 34 < grid.size[1] + 10;
  const ring = outline(box, { "stroke-dasharray": above ? "3 2" : null });
  if (!fitsAbove && !fitsBelow) return ring;
  const up = above ? fitsAbove : !fitsBelow;
  const end = y + height / 2 + (up ? -reach : reach) * (up === above ? 1 : 0.6);
  const half = (text.length * LETTER) / 2;
  const middle = Math.min(Math.max(centre, grid.left + half), grid.left + Math.max(grid.size[0], 2 * half) - half);
  return [
    ring,
    rule(centre, up ? y : y + height, centre, end, { stroke: "var(--pv-text)" }),
    rect(middle - half - 2, end - 8, 2 * half + 4, 16, { fill: "var(--pv-paper)", rx: 2 }),
    label(middle, end, text, { class: "pv-strong pv-middle" }),
  ];
}

export function bufferPicture(entry, geometry, element) {
  return {
    fate: (address) => (address < geometry.buffer.size ? geometry.cellAt(address) : -1),
    fills: BUFFER_FILLS,
    largest: [26, 26],
    picked: element === null ? null : geometry.meant(element),
    overlay(grid) {
      if (element === null) return null;
      const [meant, fetched] = [geometry.meant(element), geometry.offset + element];
      const at = (address, text, above) => grid.box(address) && callout(grid, grid.box(address), `${text}${geometry.indexText(address)}`, above);
      if (!geometry.onChip || geometry.fates[element] !== STRAY || meant === fetched) return at(meant, "", false);
      return [at(fetched, `${verbs(entry).done}: `, true), at(meant, "meant: ", false)];
    },
  };
}

export function viewPicture(geometry, element) {
  const digits = String(Math.max(geometry.high, -geometry.low * 10)).length;
  const numbers = (grid) => {
    const [width, height] = grid.cell;
    if (width < digits * 5.2 + 4 || height < (geometry.wrong ? 20 : 12)) return null;
    const style = `font-size: ${Math.min(10, (width - 4) / digits / 0.57)}px`;
    const texts = [];
    for (let row = grid.shown[1][0]; row < grid.shown[1][1]; row++) {
      for (let column = grid.shown[0][0]; column < grid.shown[0][1]; column++) {
        const k = grid.plane.flat(row, column);
        const [x, y] = grid.box(k);
        const put = (text, dy, attributes) => texts.push(label(x + width / 2, y + height / 2 + dy, text, { style, ...attributes }));
        const meant = geometry.meant(k);
        if (geometry.fates[k] !== STRAY) put(meant, 0, { class: "pv-middle", fill: geometry.fates[k] === RIGHT ? "var(--pv-paper)" : "var(--pv-text)" });
        else if (!geometry.onChip || meant === geometry.offset + k) put(meant, 0, { class: "pv-middle pv-fault" });
        else put(meant, -5.5, { class: "pv-middle pv-strong" }), put(geometry.offset + k, 5.5, { class: "pv-middle pv-fault" });
      }
    }
    return texts;
  };
  return {
    fate: (k) => geometry.fates[k],
    fills: BUFFER_FILLS.with(STRAY, { "data-mark": "stray", class: "pv-wrong-cells" }),
    largest: [Math.max(27, digits * 6 + 8), 26],
    picked: element,
    overlay(grid) {
      const texts = numbers(grid);
      grid.element.classList.toggle("pv-numbered", texts !== null);
      return [texts, element !== null && grid.box(element) && outline(grid.box(element))];
    },
  };
}

/** The addresses that the strip shows at first: what is touched, and a little around it. */
export function touchedSpan({ reach, flat, onChip, low, high }) {
  const [from, to] = onChip ? [Math.min(reach[0], flat[0]), Math.max(reach[1], flat[1])] : reach;
  const margin = Math.max(2, Math.round((to - from) / (reach[1] - reach[0] > flat[1] - flat[0] ? 10 : 2)));
  return [Math.max(low, from - margin), Math.min(high, to + margin)];
}

export const addressScale = (window, width) => scale(window, [LANE.left, width - 14]);

function lane(geometry, x, top, fateOf) {
  const [from, to] = [Math.floor(x.domain[0]), Math.ceil(x.domain[1])];
  const step = Math.max(1, Math.floor((to - from) / (x.range[1] - x.range[0])));
  const marks = BUFFER_FILLS.map(rects);
  const clip = (address) => Math.min(Math.max(x(address), x.range[0]), x.range[1]);
  let [start, last] = [from, -1];
  for (let bin = from; bin < to + step; bin += step) {
    let fate = -1;
    for (let address = bin; address < Math.min(bin + step, to); address++) fate = Math.max(fate, fateOf(address));
    if (fate === last) continue;
    marks[last]?.add(clip(start), top, Math.max(last > EMPTY ? 1 : 0, clip(bin) - clip(start)), LANE.height);
    [start, last] = [bin, fate];
  }
  return marks.map((paths, fate) => paths.path(BUFFER_FILLS[fate]));
}

export function addressPicture(geometry, element, x, width) {
  const { onChip, gap, flat } = geometry;
  const written = (address) => {
    const fate = geometry.cellAt(address) === STRAY ? EMPTY : geometry.cellAt(address);
    return geometry.holds(address) ? fate : fate > UNUSED ? STRAY : -1;
  };
  const fetched = (address) => {
    const fate = geometry.cellAt(address);
    if (!geometry.holds(address)) return fate > MISSED ? STRAY : -1;
    return fate > MISSED ? fate : EMPTY;
  };
  const [upper, lower] = [4, 4 + LANE.apart];
  const bottom = (onChip ? lower : upper) + LANE.height;
  const visible = (address) => address >= x.domain[0] && address <= x.domain[1];
  const between = (from, to, top, text, attributes) => {
    const [left, right] = [Math.max(x(from), x.range[0]), Math.min(x(to), x.range[1])];
    return right - left > text.length * LETTER + 10 && label(attributes ? left + 8 : (left + right) / 2, top + LANE.height / 2, text, attributes ?? { class: "pv-middle" });
  };
  const [meant, read] = element === null ? [NaN, NaN] : [geometry.meant(element) + 0.5, geometry.offset + element + 0.5];
  const thread = [visible(meant) && `M${x(meant)} ${upper}v${LANE.height}`, onChip && geometry.fates[element] !== UNUSED && visible(read) && `${visible(meant) ? "L" : "M"}${x(read)} ${lower}v${LANE.height}`];
  const bytes = scale(x.domain.map((address) => geometry.byteAt(address)), x.range);
  return picture(
    width,
    bottom + 24,
    "The view in address order",
    label(LANE.left - 6, upper + LANE.height / 2, "as written", { class: "pv-strong pv-end" }),
    s("g", { "data-lane": "written" }, lane(geometry, x, upper, written)),
    gap && gap.next > gap.after && between(gap.after, gap.next, upper, `skips ${amount(geometry, gap.next - gap.after)}`),
    onChip && [
      label(LANE.left - 6, lower + LANE.height / 2, "on the chip", { class: "pv-strong pv-end" }),
      s("g", { "data-lane": "chip" }, lane(geometry, x, lower, fetched)),
      between(flat[1], x.domain[1], lower, `one run of ${amount(geometry, geometry.used)} from the first element`, { class: "pv-strong" }),
    ],
    s("path", { d: thread.filter(Boolean).join(""), fill: "none", stroke: "var(--pv-text)", "stroke-width": 2 }),
    axisBottom(bytes, bottom + 2, ticks(bytes.domain, width / 110, { least: geometry.elementBytes ?? 1, binary: true }), count),
  );
}
