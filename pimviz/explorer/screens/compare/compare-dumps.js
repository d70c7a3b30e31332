// The dump half of Compare: two dumps side by side, aligned by op.

import { h, replace } from "../../shell/dom.js";
import { count, plural, shorten } from "../../shell/format.js";
import { button, code, facts, muted, paragraph, section, showIn, spacer, table, toolbar } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { LISTING_KEYS, Listing, following } from "../source/listing.js";
import { coloured, loadText } from "../source/text.js";

const CONTEXT_ROWS = 3;
const UNFOLDED_ROWS = 200;
const MARGIN_PIXELS = 70;
const LETTER_PIXELS = 7.2;
const SIGNS = { added: "+", removed: "−", changed: "~" };
const WORD = /%[\w$.#-]+|\w+(?:\.\w+)*|\s+|./g;
const alignments = new WeakMap();

/** The answer with the status of each row, and the changes by row. */
function alignment(answer) {
  if (alignments.has(answer)) return alignments.get(answer);
  const { a, b } = answer;
  const rowsOf = (lines) => new Map(Array.from(lines, (line, row) => [line, row]));
  const [rowOfA, rowOfB] = [rowsOf(a), rowsOf(b)];
  const changes = rows(answer.changes).map((change) => ({ ...change, row: change.line_b === null ? rowOfA.get(change.line_a) : rowOfB.get(change.line_b) }));
  const status = new Array(a.length).fill(null);
  for (const line of answer.removed) status[rowOfA.get(line)] = "removed";
  for (const line of answer.added) status[rowOfB.get(line)] = "added";
  for (const { row, change } of changes) if (change === "changed") status[row] = change;
  const changesAt = Map.groupBy(changes, ({ row }) => row);
  const made = { ...answer, changes, status, rowOfB, changesAt, stops: [...changesAt.keys()].sort((x, y) => x - y), unfolded: new Set() };
  alignments.set(answer, made);
  return made;
}

/** The rows on show: a number is a row, and `[from, to]` is a fold of rows that are the same. */
function foldedRows({ status, unfolded }, selected, showAll) {
  const near = new Uint8Array(status.length).fill(showAll);
  const keep = (row) => near.fill(1, Math.max(0, row - CONTEXT_ROWS), row + CONTEXT_ROWS + 1);
  status.forEach((each, row) => each && keep(row));
  if (selected !== null) keep(selected);
  for (const row of unfolded) near[row] = 1;
  const shown = [];
  for (let row = 0; row < near.length; ) {
    const next = near.indexOf(1, row);
    const end = next < 0 ? near.length : next;
    if (end - row > 2) [shown[shown.length], row] = [[row, end], end];
    else shown.push(row++);
  }
  return shown;
}

/** The first column and the length of the part in which a line differs from the other side's. Names do not count. */
function difference(text, other) {
  const [own, theirs] = [text, other].map((line) => line.trim().match(WORD) ?? []);
  const same = (x, y) => x === y || (x?.[0] === "%" && y?.[0] === "%");
  let [start, end] = [0, 0];
  while (start < own.length && same(own[start], theirs[start])) start++;
  if (start === own.length && start === theirs.length) start = Math.max(0, own.findIndex((word, at) => at > own.indexOf("=") && word !== theirs[at]));
  const alike = own[start]?.[0] === "%" ? (x, y) => x === y : same;
  while (end < Math.min(own.length, theirs.length) - start && alike(own.at(-1 - end), theirs.at(-1 - end))) end++;
  const from = text.search(/\S|$/) + own.slice(0, start).join("").length;
  return [from, own.slice(start, own.length - end).join("").length];
}

/** The line in colours, with that part marked. If it would lie beyond `columns`, some of what is the same is left out. */
function withDifference(text, other, columns) {
  let [from, length] = difference(text, other);
  if (from + Math.min(length, columns / 3) > columns) {
    const head = text.slice(0, Math.floor(columns * 0.55));
    [text, from] = [`${head}…${text.slice(from - 3)}`, head.length + 4];
  }
  return [coloured(text), h("span", { class: "pv-differs", style: `left: ${from}ch; width: ${length}ch` })];
}

export function mountDumps(app, panel, element) {
  let view = null;
  let showAll = false;
  let removedRow = null; // A removed op has no line in this stage, so the selection cannot hold it.

  const pick = (row) => {
    const line = view.b[row] || null;
    removedRow = line ? null : { row, of: view.status };
    if (line === (app.selection.line ?? null)) panel.redraw();
    else app.select({ line, value: null, step: null, pc: null });
  };
  const unfold = ([from, to]) => {
    for (let row = from; row < Math.min(to, from + UNFOLDED_ROWS); row++) view.unfolded.add(row);
    panel.redraw();
  };
  const step = (direction) => view.stops.length > 0 && pick(following(view.stops, view.selected, direction));
  const listing = new Listing("Both dumps, side by side", (index) => {
    const item = view.shown[index];
    pick(Array.isArray(item) ? (index < listing.selected ? item[1] - 1 : item[0]) : item);
  });
  const toggle = button("All lines", () => {
    showAll = !showAll;
    panel.redraw();
  }, "Show the lines that are the same too");
  const steps = [button("‹ Previous change", () => step(-1)), button("Next change ›", () => step(1))];
  const key = h("div", { class: "pv-legend" }, Object.entries(SIGNS).map(([name, sign]) => h("span", { class: `pv-sample pv-${name}` }, `${sign} ${name}`)));
  const titles = h("div", { class: "pv-side-titles" });
  const shift = h("input", { class: "pv-shift", type: "range", min: 0, value: 0, "aria-label": "Scroll both sides to the right", oninput: () => shiftTo(shift.valueAsNumber) });
  const shiftTo = (columns) => {
    shift.value = columns;
    listing.element.style.setProperty("--shift", shift.value);
  };
  replace(element, toolbar(steps, toggle, spacer(), key), titles, listing.element, shift);

  listing.window.addEventListener("click", ({ target }) => {
    const item = view.shown[target.closest(".pv-row")?.dataset.index];
    if (item !== undefined && getSelection().isCollapsed) (Array.isArray(item) ? unfold : pick)(item);
  });
  listing.scroller.addEventListener("keydown", (event) => "np".includes(event.key) && step(event.key === "n" ? 1 : -1));
  listing.scroller.addEventListener("wheel", (event) => {
    const across = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (!across) return;
    event.preventDefault();
    shiftTo(shift.valueAsNumber + Math.sign(across) * Math.ceil(Math.abs(across) / 8));
  }, { passive: false });

  const texts = (row) => {
    const own = view.b[row] ? view.textOfB(view.b[row]) : "";
    return [view.text[row] ?? own, own];
  };

  function side(line, status, text, other) {
    if (!line) return h("span", { class: "pv-side pv-absent" });
    const content = status === "changed" ? withDifference(text, other, view.columns) : coloured(text);
    const margin = [h("span", { class: "pv-number" }, line), h("span", { class: "pv-glyph" }, SIGNS[status])];
    return h("span", { class: `pv-side ${status ? `pv-${status}` : ""}` }, margin, h("span", { class: "pv-side-text" }, h("span", null, content)));
  }

  function row(index) {
    const item = view.shown[index];
    if (Array.isArray(item)) return h("div", { class: "pv-row pv-fold", "data-index": index }, `⋯ ${plural(item[1] - item[0], "line")} with no change`);
    const [old, own] = texts(item);
    return h("div", { class: "pv-row", "data-index": index }, side(view.a[item], view.status[item], old, own), side(view.b[item], view.status[item], own, old));
  }

  function changeSections() {
    const [old, own] = texts(view.selected);
    const explain = ({ change, op, line_a: a, line_b: b, what }) =>
      section([code(op), muted(` · ${change}`)], what && what.split("; ").map((each) => paragraph(each)), facts([a !== null && ["line in A", a], b !== null && ["line in B", b]]));
    const changes = view.changesAt.get(view.selected) ?? [];
    const whole = ([name, text]) => text.trim() && section(name, h("div", { class: "pv-whole-line" }, coloured(text.trim())));
    return [changes.slice(0, 5).map(explain), changes.length > 0 && [["In A", old], ["In B", own]].map(whole), view.b[view.selected] > 0 && showIn(app, ["source", "strided", "memory"])];
  }

  function summarySection() {
    const line = ({ op, added, removed, changed }) => ({
      onclick: () => pick(following(view.changes.filter((each) => each.op === op).map((each) => each.row), view.selected, 1)),
      cells: [code(op), ...[added, removed, changed].map((n) => (n ? count(n) : ""))],
    });
    if (!view.changes.length) return section("No op differs", paragraph(muted("Names of values, comments, locations and layout do not count.")));
    return section("By op", table(["op", "+>", "−>", "~>"], rows(view.summary).map(line), { limit: 14 }));
  }

  function drawWords(stage, old, names) {
    const { pass, tally, ops, headline } = view;
    const sizes = `${plural(ops[0], "op")} in A, ${count(ops[1])} in B. Names of values, comments and layout do not count.`;
    const name = pass?.startsWith("After") && shorten(pass.replace(/^After | \(.*/g, ""), 60);
    panel.headline(name ? `${name}: ${tally ?? "no change"}` : headline, sizes);
    replace(titles, [pass ? "as it was before" : names[0], names[1]].map((text, n) => h("span", null, h("b", null, "AB"[n]), " ", muted(text))));
    panel.inspect(view.selected !== null && changeSections(), summarySection());
    const csv = () => view.changes.map(({ row: _, ...change }) => change);
    panel.footer(`Read from both dumps, and aligned by op · all ${plural(view.changes.length, "change")} shown`, { csv, python: `pimviz.diff(${old}, ws.dumps[${JSON.stringify(stage)}]).changes` });
  }

  return {
    keys: [...LISTING_KEYS, ["n  p", "next, previous change"], ["Shift + wheel", "scroll sideways"]],
    async update({ stage, against, old, names, room }) {
      const [answer, textOfB] = await Promise.all([app.ask("compare.dumps", { stage, against }), loadText(app, stage)]);
      const aligned = alignment(answer);
      const { line } = app.selection;
      const selected = line ? (aligned.rowOfB.get(line) ?? null) : removedRow?.of === aligned.status ? removedRow.row : null;
      const shown = foldedRows(aligned, selected, showAll || !aligned.changes.length);
      view = { ...aligned, textOfB, selected, shown, columns: (panel.width / 2 - MARGIN_PIXELS) / LETTER_PIXELS };
      drawWords(stage, old, names);
      toggle.setAttribute("aria-pressed", String(showAll));
      for (const each of [toggle, ...steps]) each.disabled = !aligned.changes.length;
      aligned.longest ??= aligned.status.reduce((most, _, at) => Math.max(most, ...texts(at).map(({ length }) => length)), 0);
      shift.max = Math.max(0, aligned.longest - 20);
      shiftTo(shift.valueAsNumber);
      const having = (status) => [...shown.keys()].filter((index) => aligned.status[shown[index]] === status);
      listing.element.style.setProperty("--digits", String(app.stageInfo.lines[1]).length);
      listing.show({
        content: `${stage} ${against} ${showAll}`,
        count: shown.length,
        height: room() - (listing.element.offsetTop - element.offsetTop) - 20,
        row,
        selected: selected === null ? null : shown.indexOf(selected),
        start: Math.max(0, shown.indexOf(aligned.stops[0])),
        marks: [["muted", having("removed")], ["pale", having("added")], ["transfer", having("changed")]],
      });
      listing.element.classList.add("pv-two-sides");
    },
  };
}
