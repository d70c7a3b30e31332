// The pieces that screens are made of: text, tables, legends and controls.

import { h } from "./dom.js";

/** A colour of the theme: crossbar, vector, transfer, memory, waiting, fault, text, muted, fill, pale, line, paper. */
export const colour = (name) => `var(--pv-${name})`;

export const code = (...text) => h("code", null, text);
export const muted = (...text) => h("span", { class: "pv-muted" }, text);
export const fault = (...text) => h("span", { class: "pv-fault" }, text);
export const paragraph = (...text) => h("p", null, text);
export const toolbar = (...items) => h("div", { class: "pv-toolbar" }, items);
export const spacer = () => h("span", { class: "pv-spacer" });
export const caption = (title, ...note) => h("div", { class: "pv-caption" }, h("b", null, title), note.length > 0 && muted(" · ", note));
export const section = (title, ...content) => h("section", { class: "pv-section" }, h("h4", null, title), content);
export const link = (label, onclick, title) => h("button", { class: "pv-link", type: "button", onclick, title }, label);
export const button = (label, onclick, title) => h("button", { class: "pv-button", type: "button", onclick, title }, label);
export const errorBox = (error) => h("div", { class: "pv-error", role: "alert" }, error.message ?? error);

/** A link to a line of the dump, in Source. */
export const lineLink = (app, line, label = line) => link(label, () => app.select({ line, value: null, tab: "source" }));

/** A colour sample. "hatch" is the pattern of a fault. */
export function swatch(name) {
  return h("span", name === "hatch" ? { class: "pv-swatch pv-hatched" } : { class: "pv-swatch", style: `background: ${colour(name)}` });
}

/** `entries` are `[colour name, label]`. */
export function legend(entries) {
  return h("div", { class: "pv-legend" }, entries.filter(Boolean).map(([name, label]) => h("span", null, swatch(name), label)));
}

/** Labels on the left, values on the right. `pairs` are `[label, value]`; false ones are left out. */
export function facts(pairs) {
  return h("div", { class: "pv-facts" }, pairs.filter(Boolean).map(([label, value]) => [h("div", null, label), h("div", null, value)]));
}

/** Attributes that make any element act as a button, for the mouse and the keyboard. */
export function pressable(action) {
  const onkeydown = (event) => {
    if (event.target !== event.currentTarget || (event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    action(event);
  };
  return { tabindex: 0, onkeydown, onclick: (event) => event.target.closest("button") || action(event) };
}

/**
 * A table. A column is its heading; one that ends in ">" is set to the right. A row is an array of cells, or
 * `{cells, onclick, selected, class}`. Rows past `limit` are counted, and a link shows them.
 */
export function table(columns, rows, { limit = 200 } = {}) {
  const side = (index) => (columns[index].endsWith(">") ? { class: "pv-right" } : null);
  const line = (row) => {
    const { cells, onclick, selected, class: name } = Array.isArray(row) ? { cells: row } : row;
    const attributes = { class: name, "aria-current": Boolean(selected) && "true", ...(onclick && pressable(onclick)) };
    return h("tr", attributes, cells.map((cell, index) => h("td", side(index), cell)));
  };
  const more = () => element.replaceWith(table(columns, rows, { limit: limit + 1000 }));
  const element = h(
    "table",
    { class: "pv-table" },
    h("thead", null, h("tr", null, columns.map((name, index) => h("th", side(index), name.replace(/>$/, ""))))),
    h("tbody", null, rows.slice(0, limit).map(line)),
    rows.length > limit && h("tfoot", null, h("tr", null, h("td", { colspan: columns.length }, link(`${(rows.length - limit).toLocaleString("en-US")} more`, more)))),
  );
  return element;
}

/** A drop-down list. `options` are `[value, label]`; `onchange` gets the value. */
export function picker(label, options, value, onchange, { showLabel = true } = {}) {
  const list = h(
    "select",
    { "aria-label": label, onchange: () => onchange(options[list.selectedIndex][0]) },
    options.map(([option, text]) => h("option", { selected: option === value }, text)),
  );
  return h("label", { class: "pv-picker" }, showLabel && muted(label), list);
}

/** A slider over 0 … `last`, with `describe(value)` beside it. Keep the element while it is dragged; `set` moves it. */
export function slider(label, last, describe, oninput) {
  const text = h("span", { class: "pv-muted" });
  const input = h("input", { type: "range", min: 0, max: last, "aria-label": label, oninput: () => oninput(input.valueAsNumber) });
  const element = h("label", { class: "pv-slider" }, text, input);
  element.set = (value) => {
    input.value = value;
    text.replaceChildren(...[describe(value)].flat());
  };
  return element;
}

/** A one-line text box; `onenter` gets its text. */
export function textBox(label, onenter, { value = "", placeholder = label, size } = {}) {
  const onkeydown = (event) => event.key === "Enter" && onenter(event.target.value);
  return h("input", { class: "pv-input", type: "text", "aria-label": label, spellcheck: "false", value, placeholder, size, onkeydown });
}

/** "Show in" and a link to each of those `tabs` that the source has; `patch` goes into the selection on the way. */
export function showIn(app, tabs, patch = {}) {
  const links = tabs.filter((tab) => app.has(tab)).map((tab) => link(app.title(tab), () => app.select({ ...patch, tab })));
  return links.length > 0 && h("section", { class: "pv-section pv-show-in" }, h("h4", null, "Show in"), h("div", { class: "pv-links" }, links));
}
