// Compare: this hands a view to the script of its half, and draws the bars of the inspector.

import { h } from "../../shell/dom.js";
import { colour } from "../../shell/parts.js";
import { mountDumps } from "./dumps.js";
import { mountRuns } from "./runs.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Panel } from "../../shell/panel.js" */
/** @import { Script } from "../../shell/types.js" */

/** A bar from the middle; `share` runs from -1 to 1. With no colour it is hollow. @param {{colour: string | null, share: number}} bar */
function changeBar({ colour: name, share }) {
  const width = Math.max(1, 50 * Math.abs(share));
  const ink = name ? `background: ${colour(name)}` : `box-shadow: inset 0 0 0 1px ${colour("muted")}`;
  return h("span", { class: "pv-change-bar" }, h("i", { style: `left: ${share < 0 ? 50 - width : 50}%; width: ${width}%; ${ink}` }));
}

/** @param {App} app @param {Panel} panel @returns {Script} */
export function mount(app, panel) {
  panel.renderer.makers.changeBar = changeBar;
  const [dumps, runs] = [mountDumps(app, panel), mountRuns(app)];
  /** @type {Script} */
  let half = {};
  return {
    get keys() {
      return half.keys;
    },
    async fill(draft) {
      /** @type {Script} */
      const next = "aligned" in draft.data ? dumps : "plan" in draft.data ? runs : {};
      await next.fill?.(draft);
      half = next;
    },
    drawn: () => half.drawn?.(),
    click: (...where) => half.click?.(...where),
    hover: (...where) => half.hover?.(...where),
  };
}
