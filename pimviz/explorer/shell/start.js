// What the widget shows with no source, and after Open…: a path box and the examples.

import { h } from "./dom.js";
import { button, code, errorBox, muted, pressable, section, textBox, toolbar } from "./parts.js";

/** @import { Outline } from "./types.js" */

/** @param {Outline} outline @param {(what: object) => void} open @param {(() => void) | null} cancel */
export function startPage({ problem, path = "", chip = "", examples = [] }, open, cancel) {
  const submit = () => open({ path: box.value, chip: chipBox.value });
  const chipBox = textBox("Chip file", submit, { value: chip, placeholder: "A chip file to simulate on; by default the workspace’s own" });
  const box = textBox("Path", submit, { value: path, placeholder: "A compiler’s folder, a dump, a pass log, a program or a trace" });
  /** @param {string} title @param {string} text @param {object} what */
  const card = (title, text, what) =>
    h("div", { class: "pv-card", role: "button", ...pressable(() => open(what)) }, h("b", null, title), muted(text));
  const cards = [
    ...examples.map(([name, text]) => card(name, text, { name })),
    card("A view that you type", "Draw a memref type, or a shape with offsets, sizes and steps", { typed: true }),
  ];
  return h(
    "div",
    { class: "pv-start" },
    h("h3", { class: "pv-headline" }, problem ? "That could not be opened" : "Open your compiler’s output"),
    problem && errorBox(problem),
    toolbar(box, button("Open", submit), cancel && button("Cancel", cancel, "Go back to what was open (Esc)")),
    toolbar(chipBox),
    h("p", { class: "pv-muted" }, "Or from Python: ", code('pimviz.explore("path", chip="chip.json")')),
    section("Or try an example", h("div", { class: "pv-cards" }, cards)),
  );
}
