// What both Memory screens do about their two zooms.

import { clampSpan } from "../../shell/figures.js";
import { link } from "../../shell/parts.js";
import { clearing } from "../../shell/selection.js";

/** @import { App } from "../../shell/app.js" */
/** @import { KeyBinding, Span } from "../../shell/types.js" */

/** A link that clears those zooms, if one is set. @param {App} app @param {string[]} keys @returns {HTMLElement | false} */
export const fitLink = (app, keys) => keys.some((key) => key in app.selection) && link("Fit", () => app.select(clearing(keys)));

/** @param {App} app @param {() => Span} whole @returns {KeyBinding} */
export function addressPanning(app, whole) {
  const action = (/** @type {KeyboardEvent} */ { key }) => {
    if (!app.selection.addresses) return;
    const [low, high] = app.selection.addresses;
    const shift = (high - low) * (key === "ArrowUp" ? 0.2 : -0.2);
    app.select({ addresses: clampSpan([low + shift, high + shift], whole()) }, { gesture: true });
  };
  return { keys: ["ArrowUp", "ArrowDown"], label: "↑ ↓", text: "pan the addresses", action };
}
