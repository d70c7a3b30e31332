// Crossbars: the map is zoomed, and its other layers are dimmed, without asking Python.

/** @import { App } from "../../shell/app.js" */
/** @import { Panel } from "../../shell/panel.js" */
/** @import { Figure, Script, Span } from "../../shell/types.js" */

const PIXELS = { margins: 30, row: 19, key: 50, letter: 5.2 };

/**
 * The map with these spans in sight, and with only this layer at full strength.
 * @param {Figure} figure @param {{x: Span, y: Span, layer: string | null}} chosen @param {number} dimmed @returns {Figure}
 */
export function adjusted({ data, layout }, { x, y, layer }, dimmed) {
  const opacity = (/** @type {string | null} */ own) => (layer === null || own === layer ? 1 : dimmed);
  return {
    data: data.map((trace) => (trace.meta && "layer" in trace.meta ? { ...trace, opacity: opacity(trace.meta.layer) } : trace)),
    layout: { ...layout, xaxis: { ...layout.xaxis, range: [...x] }, yaxis: { ...layout.yaxis, range: [y[1], y[0]] } },
  };
}

/** @param {App} app @param {Panel} panel @returns {Script} */
export function mount(app, panel) {
  return {
    fill(draft) {
      const { map, size, tallest, dimmed } = draft.data;
      const { chip_x: x = null, chip_y: y = null } = app.selection;
      const layer = draft.shown.has("layer") ? (app.selection.layer ?? null) : null;
      draft.figures[map] = adjusted(draft.figures[map], { x: x ?? [0, size[0]], y: y ?? [0, size[1]], layer }, dimmed);
      // Crossbars are square, so a narrow map needs less height. Its legend needs more.
      const { data, layout } = draft.figures[map];
      const keys = data.flatMap(({ name }) => (name ? [PIXELS.key + PIXELS.letter * name.length] : []));
      const rows = Math.ceil(keys.length / Math.max(1, Math.floor(panel.width / Math.max(...keys))));
      layout.height = Math.min(tallest, Math.round((panel.width * size[1]) / size[0])) + PIXELS.margins + PIXELS.row * rows;
      Object.assign(draft.arguments, { x, y, layer });
    },
  };
}
