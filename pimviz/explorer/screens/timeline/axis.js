// The window of time that the selection asks for, and the axis under it.

import { axisBottom, picture, ticks } from "../../shell/chart.js";
import { instant } from "../../shell/format.js";
import { clampWindow } from "../../shell/gestures.js";

export const AXIS_HEIGHT = 22;
export const SHORTEST_WINDOW_NS = 0.05;
const TICK_SPACING = 70;

/** The selected window, cut to the run. One that lies outside it belongs to another run, and gives the whole. */
export function shownWindow({ window }, whole) {
  return window && window[0] < whole[1] && window[1] > whole[0] ? clampWindow(window, whole, SHORTEST_WINDOW_NS) : whole;
}

/** A window that shows `[from, to]` with room on both sides. */
export function around([from, to], whole, least = 10) {
  return clampWindow([from - (to - from), to + (to - from)], whole, Math.min(least, whole[1]));
}

export function timeAxis(x, width) {
  const [from, to] = x.domain;
  const digits = instant(to, (to - from) / 10, to).length;
  const values = ticks(x.domain, (x.range[1] - x.range[0]) / Math.max(TICK_SPACING, 8 * digits) + 1);
  return picture(width, AXIS_HEIGHT, "Time", axisBottom(x, 1, values, (time) => instant(time, values.step, to)));
}
