// A list of things ranked by a bar, one of them selected.

import { h } from "./dom.js";
import { pressable } from "./parts.js";

/** `rows` are `{label, share, text, selected, fault, onclick}`; `share` is from 0 to 1. */
export function ranking(rows) {
  const line = ({ label, share, text, selected, fault, onclick }) =>
    h(
      "div",
      { class: "pv-rank", "aria-current": Boolean(selected) && "true", ...(onclick && { role: "button", ...pressable(onclick) }) },
      h("span", { title: label }, label),
      h("span", { class: "pv-bar-track" }, h("span", { class: fault && "pv-hatched", style: `width: ${Math.min(100, Math.max(share * 100, share > 0 ? 2 : 0))}%` })),
      h("span", null, text),
    );
  return h("div", { class: "pv-ranking" }, rows.map(line));
}
