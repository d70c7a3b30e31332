// Setting a grid and running it. Only the widget has this.

import { h, replace } from "../../shell/dom.js";
import { count } from "../../shell/format.js";
import { button, errorBox, link, muted, textBox } from "../../shell/parts.js";

const FIRST_KEYS = ["core_config.rob_size", "core_config.matrix_config.adc_count"];
const WORK = { sweep: "Sweeping", ranking: "Ranking" };

/** `keys` describes the chip's keys. `send(name, args)` asks Python to start or stop, and may throw. */
export function gridEditor(keys, axes, send) {
  const described = (key) => keys.find((one) => one.key === key);
  const [list, trouble, status] = [h("div", { class: "pv-sweep-rows" }), h("div"), h("span", { class: "pv-sweep-status", role: "status" })];
  const grid = () => [...list.children].map((row) => [row.querySelector("select").value, row.querySelector("input").value]);
  const attempt = async (name, args) => {
    replace(trouble);
    await send(name, args).catch((error) => replace(trouble, errorBox(error)));
  };
  const run = () => attempt("sweep.start", { grid: grid() });

  function addRow(key, text = described(key).offered) {
    const values = textBox("Values", run, { value: text, placeholder: "1, 2, 4 or 1..8 or 1..64*2 or 128x128" });
    values.title = `Values between commas, or a range: ${values.placeholder}`;
    const sections = Map.groupBy(keys, (one) => one.key.split(".").slice(0, -1).join(".") || "chip");
    const option = (one) => h("option", { value: one.key, selected: one.key === key }, `${one.name} (${one.value || "none"})`);
    const choice = h("select", { "aria-label": "Parameter", onchange: () => (values.value = described(choice.value).offered) }, [...sections].map(([name, members]) => h("optgroup", { label: name }, members.map(option))));
    const remove = h("button", { class: "pv-arrow", type: "button", "aria-label": "Remove this parameter", onclick: () => row.remove() }, "×");
    const row = h("div", null, h("label", { class: "pv-picker" }, choice), values, remove);
    list.append(row);
  }

  const has = (key) => grid().some(([used]) => used === key);
  const addAnother = () => addRow([...FIRST_KEYS, "network_config.bus_width", ...keys.map(({ key }) => key)].find((key) => !has(key)));
  if (axes) for (const { key, values } of axes) addRow(key, values.join(", "));
  else for (const key of FIRST_KEYS) addRow(key);

  const stop = button("Stop", () => attempt("sweep.stop"), "Stop, and keep the points that are finished");
  const actions = h("div", { class: "pv-toolbar" }, button("Run", run, "Simulate every combination"), link("Add a parameter", addAnother), status, stop);
  return {
    element: h("div", null, h("div", { class: "pv-sweep-editor" }, list, actions), trouble),
    add: (key) => has(key) || addRow(key),
    rank: () => attempt("sweep.rank"),
    /** Show how far the work is. */
    update(working) {
      const entries = Object.entries(working);
      stop.hidden = entries.length === 0;
      replace(status, entries.slice(-1).map(([kind, [done, total]]) => [h("progress", { value: done, max: total }), muted(`${WORK[kind]}: ${count(done)} of ${count(total)}`)]));
    },
  };
}
