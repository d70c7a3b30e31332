// A dump's lines, and their colours.

import { h } from "../../shell/dom.js";

const TOKEN = new RegExp(
  [
    /(?<comment>\/\/.*)/,
    /(?<op>"\w+\.[\w.]+"(?=\()|(?<=^\s*|= )(?:[a-z]\w*\.[\w.]+(?![\w.]| =)|(?:module|return|call)\b))/,
    /(?<literal>"(?:[^"\\]|\\.)*"|(?<![\w.])-?\d[\w.]*(?:[-+]\d+)?|\b(?:true|false)\b)/,
    /(?<value>%[\w$.-]+(?:#\d+)?)/,
    /(?<symbol>[@^#][\w$.-]+)/,
    /(?<type>(?:\b(?:memref|tensor|vector|complex|tuple)(?=<)|![\w$.]+)(?:<(?:[^<>%]|->|<(?:[^<>%]|->|<[^<>%]*>)*>)*>)?|\b(?:index|[su]?i\d+|b?f\d+)\b)/,
    /[\w.]+/,
  ].map(({ source }) => source).join("|"),
  "g",
);
const HUES = { crossbar: "crossbar", matrix: "crossbar", vector: "vector", send: "transfer", receive: "transfer", load: "memory", store: "memory", copy: "memory" };

/** The lines from `from` to `to` of a stage, as a function of the line's number. Others give undefined. */
export async function loadText(app, data, from = -Infinity, to = Infinity) {
  const [first, last] = data.lines;
  const page = (line) => Math.floor((Math.min(Math.max(line, first), last) - first) / data.page_lines);
  const asked = Array.from({ length: page(to) - page(from) + 1 }, (_, n) => app.load(data.pages[page(from) + n]));
  const pages = await Promise.all(asked);
  return (line) => (line < first || line > last ? undefined : pages[page(line) - page(from)]?.[(line - first) % data.page_lines]);
}

/** The name of an op, in the colour of its unit. */
export const opName = (name, unit) => h("span", { class: `pv-t-op ${HUES[unit] ? `pv-t-${HUES[unit]}` : ""}` }, name);

/** A line as coloured nodes. `mark(name)` gives a value's extra class; `units` has the unit of each chip op. */
export function coloured(text, mark = () => null, units = {}) {
  const nodes = [];
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    const [kind] = Object.entries(match.groups).find(([, found]) => found !== undefined) ?? [];
    if (!kind) continue;
    const [token] = match;
    nodes.push(text.slice(done, match.index));
    if (kind === "op") nodes.push(opName(token, units[token.replaceAll('"', "")]));
    else nodes.push(h("span", { class: `pv-t-${kind} ${(kind === "value" && mark(token)) || ""}` }, token));
    done = match.index + token.length;
  }
  return [...nodes, text.slice(done)];
}
