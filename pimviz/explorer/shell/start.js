// What the widget shows with no source: a path box and the examples.

import { h } from "./dom.js";
import { button, code, errorBox, muted, pressable, section, textBox, toolbar } from "./parts.js";

export function startPage(app, open, { problem, path = "", chip = "" }) {
  const submit = () => open({ path: box.value, chip: chipBox.value });
  const chipBox = textBox("Chip file", submit, { value: chip, placeholder: "A chip file to simulate on; by default the workspace’s own" });
  const box = textBox("Path", submit, { value: path, placeholder: "A workspace folder, a dump, a pass log, a program or a trace" });
  const card = (title, text, action) => h("div", { class: "pv-card", role: "button", ...pressable(action) }, h("b", null, title), muted(text));
  return h(
    "div",
    { class: "pv-start" },
    h("h3", { class: "pv-headline" }, problem ? "That could not be opened" : "Open your compiler’s output"),
    problem && errorBox(problem),
    toolbar(box, button("Open", submit)),
    toolbar(chipBox),
    h("p", { class: "pv-muted" }, "Or from Python: ", code('pimviz.explore("path", chip="chip.json")')),
    section(
      "Or try an example",
      h(
        "div",
        { class: "pv-cards" },
        app.info.examples.map(([name, text]) => card(name, text, () => open({ name }))),
        card("A view that you type", "Draw a memref type, or a shape with offsets, sizes and steps", () => open({ typed: true })),
      ),
    ),
  );
}
