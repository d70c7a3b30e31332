// Values: the table of exact values around the picked element, and in a report the picking of another one.

import { bisect } from "../../shell/arrays.js";
import { h, replace } from "../../shell/dom.js";
import { caption, code, facts, fault, muted, paragraph, section } from "../../shell/parts.js";
import { binOf, lensOf, number, positionAt, unravel } from "./grid.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Panel } from "../../shell/panel.js" */
/** @import { Data, Draft, Figure, Script } from "../../shell/types.js" */
/** @import { Grid, Lens } from "./grid.js" */

const LABEL_PIXELS = 56;
const CELL_PIXELS = 60;
const MOST_COLUMNS = 15;
/** @type {Record<string, [number, number]>} */
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

const indexText = (/** @type {Grid} */ grid, /** @type {number} */ position) => `[${unravel(position, grid.shape).join(", ")}]`;

/** The element, if its exact values are at hand. @param {Data} exact @param {number} position */
function elementAt({ positions, expected, actual, wrong }, position) {
  const at = bisect(positions, position);
  return positions[at] === position ? { expected: (expected ?? actual)[at], actual: actual[at], wrong: Boolean(wrong[at]) } : null;
}

/** The maps with their outlines on the picked element, and dashed ones around the table's part. @param {Figure} figure @param {Data} data @param {number} picked @param {Lens} lens @returns {Figure} */
export function outlined({ data: traces, layout }, { grid, outline }, picked, lens) {
  const [row, column] = binOf(grid, picked);
  const marks = layout.shapes.filter((/** @type {Data} */ { name }) => name === outline);
  const around = {
    x0: lens.column / grid.bin_columns - 0.5,
    x1: (lens.column + lens.columns) / grid.bin_columns - 0.5,
    y0: lens.row / grid.bin_rows - 0.5,
    y1: (lens.row + lens.rows) / grid.bin_rows - 0.5,
  };
  const isWhole = lens.rows === grid.rows && lens.columns === grid.columns;
  const shapes = marks.flatMap((/** @type {Data} */ mark) => [
    { ...mark, x0: column - 0.5, x1: column + 0.5, y0: row - 0.5, y1: row + 0.5 },
    ...(isWhole ? [] : [{ ...mark, ...around, name: "tabled", line: { ...mark.line, width: 1, dash: "dot" } }]),
  ]);
  return { data: traces, layout: { ...layout, shapes } };
}

/** @param {Data} data @param {Data} exact @param {Lens} lens @param {number} picked @param {(position: number) => void} pick */
function lensTable({ grid, sides }, exact, lens, picked, pick) {
  const range = (/** @type {number} */ from, /** @type {number} */ length) => Array.from({ length }, (_, at) => from + at);
  const columns = range(lens.column, lens.columns);
  let isComplete = true;
  const cell = (/** @type {number} */ position) => {
    const found = elementAt(exact, position);
    isComplete &&= found !== null;
    const values = found ? [found.expected, found.actual].slice(-sides.length) : [];
    const title = [indexText(grid, position), ...values.map((value, side) => `${sides[side]}: ${number(value, 8)}`)].join("\n");
    const classes = [found?.wrong && "pv-wrong", !found && "pv-absent", position === picked && "pv-picked"].filter(Boolean).join(" ");
    const attributes = { class: classes, title, "data-position": position, onclick: () => pick(position) };
    return h(
      "td",
      attributes,
      values.map((value) => h("div", null, number(value, 3))),
    );
  };
  const head = columns.map((column) => h("th", null, unravel(column, grid.shape.slice(grid.split)).join(", ")));
  const rows = range(lens.row, lens.rows).map((row) =>
    h(
      "tr",
      null,
      h("th", null, unravel(row, grid.shape.slice(0, grid.split)).join(", ")),
      columns.map((at) => cell(row * grid.columns + at)),
    ),
  );
  const note = sides.length > 1 ? `${sides[0]}, and below it ${sides[1]}` : "click a map to move";
  return [
    caption(`Around ${indexText(grid, picked)}`, note, !isComplete && "; blank values are not in this report"),
    h("table", { class: "pv-lens", role: "grid" }, h("tr", null, h("th"), head), rows),
  ];
}

/** @param {Data} data @param {Data} exact @param {number} picked */
function elementSection({ name, grid, sides }, exact, picked) {
  const [title, found] = [["Element ", code(name, indexText(grid, picked))], elementAt(exact, picked)];
  if (!found) return section(title, paragraph(muted("This report does not hold it. The explorer can show it.")));
  const actual = found.wrong ? fault(number(found.actual, 7)) : number(found.actual, 7);
  if (sides.length === 1) return section(title, facts([["value", actual]]));
  const difference = number(found.actual - found.expected, 4);
  return section(
    title,
    facts([
      [sides[0], number(found.expected, 7)],
      [sides[1], actual],
      ["difference", difference],
    ]),
  );
}

/** A report's view, with the way back from another element than it was made for. @param {Draft} draft @param {number} picked */
function followOther(draft, picked) {
  const { ways, not_held } = draft.data;
  draft.arguments.element = picked;
  if (!not_held) return;
  const way = ways?.[picked] ?? { body: not_held, inspector: null, frame: null };
  draft.body = draft.body.with(-1, { $part: "box", of: ["pv-way-back", way.body, false, null] });
  draft.inspector = draft.inspector.with(2, way.inspector);
  draft.frame = way.frame;
}

/** @param {App} app @param {Panel} panel @returns {Script} */
export function mount(app, panel) {
  const slots = { lens: h("div", { tabindex: 0, "aria-label": "The values around the picked element" }), element: h("div") };
  /** @type {{data: Data, exact: Data, picked: number} | null} */
  let shown = null;
  /** @type {Lens | null} */
  let lens = null;
  const patch = (/** @type {number} */ element) => ({ ...shown?.data.pins, element });

  function move(/** @type {KeyboardEvent} */ { key }) {
    if (!shown) return;
    const { rows, columns } = shown.data.grid;
    const from = app.selection.element ?? shown.picked;
    const [row, column] = [Math.floor(from / columns) + MOVES[key][0], (from % columns) + MOVES[key][1]];
    if (row >= 0 && row < rows && column >= 0 && column < columns) app.select(patch(row * columns + column), { gesture: true });
  }

  return {
    keys: [{ keys: Object.keys(MOVES), label: "← → ↑ ↓", text: "another element", action: move }],
    click: (picture, at) => {
      const [x, y] = ["x", "y"].map((side) => Object.entries(at).find(([axis]) => axis[0] === side)?.[1]);
      if (!shown || picture !== shown.data.picture || x === undefined || y === undefined) return undefined;
      return patch(positionAt(shown.data.grid, shown.exact.firsts, x, y));
    },
    async fill(draft) {
      const { data } = draft;
      for (const key of ["line", "step"]) draft.shown.add(key); // They only mark a row.
      shown = null;
      if (!data.grid) return;
      const { grid } = data;
      const [exact, { element }] = [await app.load(data.exact), app.selection];
      const isOwn = Object.entries(data.pins).every(([key, value]) => (app.selection[key] ?? value) === value);
      const picked =
        !app.live && isOwn && Number.isInteger(element) && element >= 0 && element < grid.rows * grid.columns ? element : data.picked;
      shown = { data, exact, picked };
      const room = Math.min(MOST_COLUMNS, Math.floor((panel.width - LABEL_PIXELS) / CELL_PIXELS));
      lens = lensOf(grid, picked, data.not_held ? 3 : 6, room, lens);
      replace(
        slots.lens,
        lensTable(data, exact, lens, picked, (position) => app.select(patch(position))),
      );
      replace(slots.element, elementSection(data, exact, picked));
      draft.slots = slots;
      draft.figures[data.picture] &&= outlined(draft.figures[data.picture], data, picked, lens);
      if (picked !== data.picked) followOther(draft, picked);
    },
  };
}
