// What the pictures of a schedule share: how a time is written, and how tasks are painted and hit.

import { label, rect, rects } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { colour } from "../../shell/parts.js";

const SIGNIFICANT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 6 });
const LETTER_WIDTH = 6.2;
const NEAR_PIXELS = 6;

/** A time in the graph's own unit. */
export const amount = (time) => (time >= 1e5 ? Math.round(time).toLocaleString("en-US") : SIGNIFICANT.format(time));

/**
 * Paints `boxes` (`{task, x, y, width, height}`) by what the times `now` say of each task, with its id where that fits
 * and the box is not `covered`. Boxes that fall on the same pixels are drawn once.
 */
export function paint(boxes, now, ids) {
  const layers = [rects(), rects(), rects(), rects()];
  const drawn = new Set();
  const labels = [];
  for (const { task, x, y, width, height, covered } of boxes) {
    const [critical, placed] = [now.slack[task] === 0, now.core[task] >= 0];
    const layer = 2 * critical + placed;
    if (width < 2 && drawn.size === drawn.add((Math.round(x) * 4096 + Math.round(y)) * 4 + layer).size) continue;
    layers[layer].add(x, y, Math.max(width, 1), Math.max(height, 1));
    const name = ids && height >= 11 && String(ids[task]);
    if (name && name.length * LETTER_WIDTH + 3 <= width && !covered) {
      labels.push(label(x + width / 2, y + height / 2, name, { class: "pv-middle", fill: colour(critical && placed ? "paper" : "text") }));
    }
  }
  const hollow = (stroke) => ({ fill: colour("paper"), stroke: colour(stroke) });
  const styles = [hollow("waiting"), { fill: colour("pale"), class: "pv-schedule-with-slack" }, hollow("crossbar"), { fill: colour("crossbar"), class: "pv-schedule-critical" }];
  return [layers.map((layer, index) => layer.path(styles[index])), labels];
}

/** A frame around the box of the selected task. */
export function outline(box) {
  return box && rect(box.x - 1.5, box.y - 1.5, Math.max(box.width, 1) + 3, Math.max(box.height, 1) + 3, { class: "pv-schedule-chosen", fill: "none", stroke: colour("text"), "stroke-width": 2 });
}

/** The task whose box is at, or close to, a point; or null. */
export function taskAt(boxes, x, y) {
  let [found, least] = [null, NEAR_PIXELS];
  for (const box of boxes) {
    const distance = Math.hypot(Math.max(box.x - x, 0, x - box.x - box.width), Math.max(box.y - y, 0, y - box.y - box.height));
    if (distance < least) [found, least] = [box.task, distance];
  }
  return found;
}

/** Marks that are cut off at `left` and `right`, in the picture's own coordinates. */
export function clipped(left, right, height, ...marks) {
  return s("svg", { x: left, y: 0, width: right - left, height, viewBox: `${left} 0 ${right - left} ${height}` }, marks);
}
