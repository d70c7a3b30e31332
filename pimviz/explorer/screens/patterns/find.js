// The pattern box, and its hits across the stages.

import { axisBottom, bisect, label, picture, rect, rects, scale, ticks } from "../../shell/chart.js";
import { h, replace } from "../../shell/dom.js";
import { count, plural, shorten } from "../../shell/format.js";
import { hover, pointer } from "../../shell/gestures.js";
import { button, caption, code, colour, errorBox, facts, lineLink, link, muted, paragraph, picker, section, showIn, table } from "../../shell/parts.js";
import { ranking } from "../../shell/ranking.js";
import { cell, rowCount } from "../../shell/table-data.js";

const SYNTAX = [
  ["%v = op", "names a result"],
  ["op(_, %v, ...)", "one, that value, any run"],
  ["op(_: type)", "operand type"],
  ["op {axis = 1}", "attributes"],
  ["op -> type", "result type"],
  ["pim.vv*|a.b", "any of these ops"],
  ["memref<*x8xf32>", "such values"],
];

/** The hit of an answer that was clicked last. The selected line cannot tell apart hits that begin alike. */
const picked = new WeakMap();

export function finder(app, panel, controls) {
  const box = app.live ? h("textarea", { class: "pv-input", "aria-label": "Pattern", spellcheck: "false", wrap: "off" }) : h("pre", { "aria-label": "Pattern" });
  const results = h("div");
  const search = () => box.value.trim() && app.select({ question: "find", pattern: box.value });
  const element = h("div", null, h("div", { class: "pv-pattern" }, box, app.live && button("Search", search)), results);
  const fit = () => (box.rows = Math.max(2, box.value.split("\n").length));
  box.addEventListener("input", fit);
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    search();
  });
  let shown = null;
  let exported = null;

  async function update() {
    const { patterns } = await app.ask("patterns.choices");
    const typed = app.selection.pattern;
    const pattern = typed && app.can("patterns.find", { pattern: typed }) ? typed : patterns[0][1];
    if (!patterns.some(([, text]) => text === pattern)) exported = pattern;
    const offered = [...(exported ? [["your pattern", exported]] : []), ...patterns].map(([title, text]) => [text, title]);
    replace(controls, picker("Look for", offered, pattern, (text) => app.select({ question: "find", pattern: text })));
    if (pattern !== shown) box[app.live ? "value" : "textContent"] = shown = pattern;
    if (app.live) fit();
    const help = section("Patterns", paragraph(muted("One op to a line. Lines are joined by the names that they share.")), facts(SYNTAX.map(([form, meaning]) => [code(form), muted(meaning)])));
    let found;
    try {
      found = await app.ask("patterns.find", { pattern });
    } catch (error) {
      panel.headline("This pattern cannot be searched for", "The mark shows where reading stopped.");
      replace(results, errorBox(error));
      panel.inspect(help);
      panel.footer("Nothing searched");
      return;
    }
    draw(app, panel, results, found, pattern, help);
  }
  return { element, update };
}

function draw(app, panel, results, found, pattern, help) {
  const total = rowCount(found.hits);
  const width = total && found.lines.length / total;
  const stageAt = found.counts.findIndex(([name]) => name === app.stage);
  const first = found.counts.slice(0, stageAt).reduce((sum, [, hits]) => sum + hits, 0);
  const size = found.counts[stageAt][1];
  const linesOf = (hit) => Array.from(found.lines.subarray(hit * width, (hit + 1) * width));
  const here = Array.from({ length: size }, (_, n) => first + n);
  const atLine = (hit) => found.hits.line[hit] === app.selection.line;
  const chosen = here.find((hit) => hit === picked.get(found) && atLine(hit)) ?? here.find(atLine) ?? here.find((hit) => linesOf(hit).includes(app.selection.line));
  const texts = new Map(found.texts).get(app.stage) ?? {};
  const several = found.counts.length > 1;

  const occurrences = `${size ? plural(size, "occurrence") : "No occurrence"} in ${several ? "this stage" : app.stage}`;
  if (several) panel.headline(found.story, `${occurrences}; ${count(total)} in all ${count(found.counts.length)} stages.`);
  else panel.headline(occurrences, size ? `The first is at line ${count(found.hits.line[first])}.` : "Matched on ops and their def-use links, not on the text.");

  const namesOf = (hit) => found.names.map(([name, column]) => [name, cell(column, hit)]);
  const pick = (hit) => {
    picked.set(found, hit);
    app.select({ line: found.hits.line[hit], value: null });
    panel.redraw();
  };
  const row = (hit) => ({
    selected: hit === chosen,
    onclick: () => pick(hit),
    get cells() {
      const quoted = (line, n) => h("div", { class: "pv-hit-text", title: texts[line] }, texts[line] ? marked(texts[line], namesOf(hit).map(([, name]) => name)) : muted(n ? "…" : cell(found.hits.op, hit)));
      return [linesOf(hit).map((line) => h("div", null, lineLink(app, line))), linesOf(hit).map(quoted)];
    },
  });
  const most = Math.max(1, ...found.counts.map(([, hits]) => hits));
  const stages = found.counts.map(([name, hits]) => ({ label: name, share: hits / most, text: count(hits), selected: name === app.stage, onclick: () => app.select({ stage: name }) }));
  const appears = found.counts.find(([, hits]) => hits)?.[0];
  replace(
    results,
    several && [caption("By stage", "click one to list its hits"), stageBars(app, found.counts, panel.width)],
    size > 0 && [caption("Where", `hits along the lines of ${several ? "this stage" : app.stage}`), positions(app, found.hits.line.subarray(first, first + size), panel.width, (n) => pick(first + n))],
    size > 0 && h("div", { class: "pv-hits" }, table(["line>", "op"], here.map(row), { limit: 100 })),
    !size && appears && paragraph(link(`Go to ${appears}, where it first appears`, () => app.select({ stage: appears }))),
  );
  panel.inspect(
    chosen !== undefined && [
      section(["Hit ", count(chosen - first + 1), muted(` of ${count(size)}`)], facts([[width > 1 ? "lines" : "line", linesOf(chosen).map((line, n) => [n > 0 && ", ", lineLink(app, line)])], ...namesOf(chosen).map(([name, value]) => [code(name), code(value)])])),
      showIn(app, ["source", "strided", "memory"]),
    ],
    help,
    several && section("Stages", ranking(stages)),
  );
  const record = (_, hit) => ({ stage: cell(found.hits.stage, hit), line: found.hits.line[hit], lines: linesOf(hit), op: cell(found.hits.op, hit), ...Object.fromEntries(namesOf(hit)) });
  const unquoted = size && !texts[found.hits.line[first + size - 1]];
  panel.footer(`Read from the dump · ${plural(total, "hit")}, all listed${unquoted ? "; the later ones without their text" : ""}`, {
    csv: () => Array.from({ length: total }, record),
    python: `pimviz.find(ws, ${JSON.stringify(pattern)})`,
  });
}

/** A line of IR, with the values that the pattern named in bold. */
function marked(text, names) {
  return text.split(/(%[\w$.#-]+)/).map((part) => (names.includes(part) ? h("b", null, part) : part));
}

function stageBars(app, counts, width) {
  const [left, top, bottom] = [0, 16, 72];
  const step = Math.min(120, (width - left) / counts.length);
  const y = scale([0, Math.max(1, ...counts.map(([, hits]) => hits))], [bottom, top]);
  const characters = Math.floor((step - 6) / 6);
  const gap = step > 8 ? step * 0.15 : 0;
  const bar = ([name, hits], n) => {
    const [x, chosen] = [left + n * step, name === app.stage];
    return [
      chosen && rect(x, 0, step, bottom + 20, { fill: colour("band") }),
      rect(x + gap, Math.min(y(hits), bottom - 1), step - 2 * gap, Math.max(1, bottom - y(hits)), { fill: colour(!hits ? "line" : chosen ? "crossbar" : "pale") }),
      step > 7 * count(hits).length + 4 && label(x + step / 2, y(hits) - 8, count(hits), { class: "pv-middle" }),
      characters >= 3 ? label(x + step / 2, bottom + 10, shorten(name, characters), { class: `pv-middle ${chosen ? "pv-strong pv-bold" : ""}` }) : chosen && label(x, bottom + 10, name, { class: `pv-strong ${x > width / 2 ? "pv-end" : ""}` }),
    ];
  };
  const svg = picture(width, bottom + 22, "Hits in each stage", counts.map(bar));
  const at = (x) => counts[Math.floor((x - left) / step)];
  hover(svg, (x) => at(x) && `${at(x)[0]}\n${plural(at(x)[1], "hit")}`);
  svg.addEventListener("click", (event) => at(pointer(event, svg)[0]) && app.select({ stage: at(pointer(event, svg)[0])[0] }));
  return svg;
}

/** Hits binned to pixels along the stage's lines. A click picks the nearest. */
function positions(app, lines, width, pick) {
  const [from, to] = app.stageInfo.lines;
  const x = scale([from - 0.5, to + 0.5], [12, width - 20]);
  const mark = Math.max(2, Math.min(8, x(1) - x(0) - 1));
  const marks = rects();
  for (const pixel of new Set(Array.from(lines, (line) => Math.round(x(line))))) marks.add(pixel - mark / 2, 2, mark, 18);
  const { line } = app.selection;
  const svg = picture(
    width,
    44,
    "Hits along the lines",
    rect(x.range[0], 2, x.range[1] - x.range[0], 18, { fill: colour("fill") }),
    marks.path({ fill: colour("crossbar") }),
    line >= from && line <= to && rect(x(line) - mark / 2 - 1, 1, mark + 2, 20, { fill: "none", stroke: colour("text"), "stroke-width": 2 }),
    axisBottom(x, 20, ticks([from, to], width / 110, { least: 1 }), (value) => `line ${count(value)}`),
  );
  const nearest = (pixel) => {
    const after = Math.min(lines.length - 1, bisect(lines, x.invert(pixel)));
    return after && x.invert(pixel) - lines[after - 1] < lines[after] - x.invert(pixel) ? after - 1 : after;
  };
  hover(svg, (pixel) => `nearest hit: line ${count(lines[nearest(pixel)])}`);
  svg.addEventListener("click", (event) => pick(nearest(pointer(event, svg)[0])));
  return svg;
}
