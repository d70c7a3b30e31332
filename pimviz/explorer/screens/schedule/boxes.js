// The twin of `task_traces` in `plots/task_boxes.py`, with which a report zooms down to single tasks.

/** @import { Data, Span } from "../../shell/types.js" */

/** @param {Data} boxes @param {number[]} seen @param {Span} span */
function pixels(boxes, seen, span) {
  const { columns, pixel_rows: rows, across } = boxes;
  const [step, rise] = [(span[1] - span[0]) / columns, (across[1] - across[0]) / rows];
  const column = (/** @type {number} */ x) => Math.min(columns - 1, Math.max(0, Math.floor((x - span[0]) / step)));
  const row = (/** @type {number} */ y) => Math.min(rows - 1, Math.max(0, Math.floor((y - across[0]) / rise)));
  const z = Array.from({ length: rows }, () => new Uint8Array(columns));
  for (const at of seen) {
    const [shade, half, last] = [boxes.shades[boxes.kind[at]], 0.5 * boxes.height[at], column(boxes.right[at])];
    for (let y = row(boxes.middle[at] - half); y <= row(boxes.middle[at] + half); y++) {
      for (let x = column(boxes.left[at]); x <= last; x++) z[y][x] = Math.max(z[y][x], shade);
    }
  }
  return { z, x0: span[0] + step / 2, dx: step };
}

/** A figure's traces, with those of its tasks filled for this span. @param {Data[]} traces @param {Data} boxes @param {Span} span */
export function refilled(traces, boxes, span) {
  const all = Array.from(boxes.left.keys());
  const seen = all.length <= boxes.most_labelled ? all : all.filter((at) => boxes.right[at] >= span[0] && boxes.left[at] <= span[1]);
  const [isBinned, isLabelled] = [seen.length > boxes.most_bars, seen.length <= boxes.most_labelled];
  return traces.map((trace) => {
    if (trace.type === "heatmap") return { ...trace, ...pixels(boxes, isBinned ? seen : [], span), visible: isBinned };
    if (trace.meta?.kind === undefined) return trace;
    const { kind, room } = trace.meta;
    const own = isBinned || (room && !isLabelled) ? [] : seen.filter((at) => boxes.kind[at] === kind);
    const of = (/** @type {Data} */ column) => own.map((at) => column[at]);
    const bars = {
      ...trace,
      base: of(boxes.left),
      x: own.map((at) => boxes.right[at] - boxes.left[at]),
      y: of(boxes.middle),
      width: own.map((at) => boxes.height[at] * (room ?? 1)),
      text: isLabelled ? of(boxes.words.text) : [],
    };
    if (room) return bars;
    const line = { ...trace.marker.line, width: isLabelled || kind >= boxes.solid_kinds ? 1 : 0 };
    return {
      ...bars,
      ...(isBinned && { x: [null], y: [null] }),
      marker: { ...trace.marker, line },
      hovertext: of(boxes.words.hovertext),
      customdata: of(boxes.words.customdata),
    };
  });
}
