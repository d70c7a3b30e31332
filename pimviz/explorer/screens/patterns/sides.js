// A description and a candidate side by side. Curves link paired ops, and paired names light up together.

import { label, picture, rect } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { shorten } from "../../shell/format.js";
import { hover, pointer } from "../../shell/gestures.js";
import { colour } from "../../shell/parts.js";

const ROW = 19;
const TOP = 30;
const CHARACTER = 6.62;
const NAME = /(%[\w$.#-]+)/;

/** A line in rows of at most `room` characters, broken at spaces. What does not fit in three rows is cut. */
function wrapped(text, room) {
  const indent = " ".repeat(Math.min(text.search(/\S|$/) + 4, room / 2));
  const rows = [];
  while (text.length > room && rows.length < 2) {
    const cut = text.lastIndexOf(" ", room);
    if (cut <= indent.length) break;
    rows.push(text.slice(0, cut));
    text = indent + text.slice(cut + 1);
  }
  return [...rows, shorten(text, room)];
}

export function sideBySide(app, detail, nest, width) {
  const gutter = width < 800 ? 28 : 56;
  const margins = detail.sides.map(({ lines }) => 18 + CHARACTER * String(lines.at(-1)[0]).length);
  const wanted = detail.sides.map(({ lines }, side) => margins[side] + 8 + CHARACTER * Math.max(...lines.map(([, text]) => text.length)));
  const leftWidth = Math.min(wanted[0], Math.max((width - gutter) * 0.44, width - gutter - wanted[1]));
  const columns = [{ x: 0, width: leftWidth }, { x: leftWidth + gutter, width: width - leftWidth - gutter }];
  const rooms = columns.map(({ width }, side) => Math.floor((width - margins[side] - 4) / CHARACTER));
  const rows = detail.sides.map(({ lines }, side) => lines.flatMap(([line, text]) => wrapped(text, rooms[side]).map((part, n) => ({ line, text, part, first: !n }))));
  const rowsOf = rows.map((side) => new Map(side.flatMap(({ line, first }, row) => (first ? [[line, row]] : []))));
  const middle = (row) => TOP + (row + 0.5) * ROW;
  const pairs = [...detail.variables.map((names) => ({ names, shade: "crossbar" })), ...detail.buffers.map(({ ours, theirs }) => ({ names: [ours, theirs], shade: "memory" }))];
  const spans = new Map();

  const words = (text, side) =>
    text.split(NAME).map((part) => {
      const pair = pairs.find(({ names }) => names[side] === part);
      if (!pair) return part;
      const span = s("tspan", { class: "pv-paired", fill: colour(pair.shade) }, part);
      spans.set(span, pair);
      return span;
    });

  const listing = ({ marked }, side) => {
    const { x, width } = columns[side];
    const row = ({ line, part, first }, n) => [
      line === marked
        ? [rect(x, TOP + n * ROW, width, ROW, { class: "pv-difference", fill: "var(--pv-fault-pale)" }), rect(x, TOP + n * ROW, 6, ROW, { fill: "var(--pv-hatch)" })]
        : side === 1 && line === app.selection.line && rect(x, TOP + n * ROW, width, ROW, { fill: colour("fill") }),
      first && label(x + margins[side] - 9, middle(n), line, { class: `pv-end pv-listing ${line === marked ? "pv-fault" : ""}` }),
      label(x + margins[side], middle(n), words(part, side), { class: "pv-strong pv-listing" }),
    ];
    const title = [s("tspan", { class: "pv-strong pv-bold" }, side ? "Candidate" : "Description"), ` · ${shorten(side ? app.stage : nest.description, rooms[side] - 10)}`];
    return [label(x, TOP - 12, title, { "font-size": 12 }), rect(x, TOP, width, rows[side].length * ROW, { fill: colour("band") }), rows[side].map(row)];
  };

  const curve = ([ours, theirs], attributes) => {
    if (!rowsOf[0].has(ours) || !rowsOf[1].has(theirs)) return null;
    const [from, to, bend] = [middle(rowsOf[0].get(ours)), middle(rowsOf[1].get(theirs)), leftWidth + gutter / 2];
    return s("path", { d: `M${leftWidth} ${from}C${bend} ${from} ${bend} ${to} ${leftWidth + gutter} ${to}`, fill: "none", ...attributes });
  };
  const svg = picture(
    width,
    TOP + ROW * Math.max(...rows.map((side) => side.length)) + 8,
    "The description beside the candidate",
    detail.sides.map(listing),
    detail.lines.map((lines) => curve(lines, { class: "pv-pair", stroke: colour("waiting"), "stroke-width": 1.5 })),
    curve(detail.sides.map(({ marked }) => marked), { stroke: colour("fault"), "stroke-width": 2 }),
  );

  const lineAt = (x, y) => rows[+(x > leftWidth + gutter / 2)][Math.floor((y - TOP) / ROW)];
  const light = (pair) => spans.forEach((own, span) => span.classList.toggle("pv-lit", own === pair));
  hover(svg, (x, y, event) => {
    const pair = spans.get(event.target);
    light(pair);
    return pair ? pair.names.join(" → ") : lineAt(x, y)?.text.trim();
  });
  svg.addEventListener("pointerleave", () => light(null));
  svg.addEventListener("click", (event) => {
    const [x, y] = pointer(event, svg);
    const line = lineAt(x, y)?.line;
    const theirs = x > leftWidth ? line : detail.lines.find(([ours]) => ours === line)?.[1];
    if (theirs >= nest.line && theirs <= nest.end_line) app.select({ line: theirs, value: null });
  });
  return svg;
}
