// Sweep: in a report, a zoom of the Pareto picture only moves its axis.

/** @import { App } from "../../shell/app.js" */
/** @import { Script } from "../../shell/types.js" */

const FRONT = "Latency against energy";
const NS_PER_S = 1e9;

/** @param {App} app @returns {Script} */
export function mount(app) {
  return {
    fill(draft) {
      const [figure, { latencies }] = [draft.figures[FRONT], app.selection];
      if (!figure || !latencies || draft.shown.has("latencies")) return;
      const xaxis = { ...figure.layout.xaxis, range: latencies.map((/** @type {number} */ ns) => ns / NS_PER_S) };
      draft.figures[FRONT] = { ...figure, layout: { ...figure.layout, xaxis } };
      draft.arguments.latencies = latencies;
    },
  };
}
