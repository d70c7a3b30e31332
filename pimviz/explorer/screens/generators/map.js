// Which source lines each setting emits. Where cells share a pixel, their colours are mixed.

import { axisBottom, label, picture, rect, rects, scale, ticks } from "../../shell/chart.js";
import { h, replace, s } from "../../shell/dom.js";
import { count, shorten } from "../../shell/format.js";
import { hover, zoomable } from "../../shell/gestures.js";
import { colour } from "../../shell/parts.js";
import { settingText } from "./model.js";

const TALLEST = 128;
const FEWEST_LINES = 12;
const SHADES = 4;

/** `onpick(row, line)` gets a click on a cell. */
export function lineMap(onpick) {
  const element = h("div", { class: "pv-line-map", role: "group", "aria-label": "Lines by settings" });
  let [shown, window, x, y] = [null, null, null, null];

  function at(px, py) {
    const { settings, source } = shown.model.data;
    const [row, [line, text] = []] = [Math.floor(y.invert(py)), source[Math.floor(x.invert(px))]];
    return px >= x.range[0] && px < x.range[1] && line && settings[row] ? { row, line, text } : {};
  }
  hover(element, (px, py) => {
    const [{ row, line, text }, { model }] = [at(px, py), shown];
    return line && `${settingText(model.data.settings[row]) || "no switch"}\nline ${line} is ${model.emits(model.opens[row], line) ? "emitted" : "not emitted"}\n${text.trim()}`;
  });
  zoomable(element, {
    x: () => x,
    whole: () => [0, shown.model.data.source.length],
    least: FEWEST_LINES,
    onwindow: (next) => show(shown, next),
    onclick: (px, py) => at(px, py).line && onpick(at(px, py).row, at(px, py).line),
  });

  /** `state` is `{model, setting, line, width}`; `setting` is a row, or -1. */
  function show(state, next = state.model === shown?.model ? window : null) {
    [shown, window] = [state, next];
    const { settings, source, parameters } = state.model.data;
    x = scale(window ?? [0, source.length], [parameters.length ? 84 : 24, state.width - 24]);
    y = scale([0, settings.length], [2, 2 + Math.min(TALLEST, settings.length * 14)]);
    replace(element, drawn(state, x, y));
  }
  return { element, show };
}

function drawn({ model, setting, line, width }, x, y) {
  const { settings, source } = model.data;
  const [left, right] = x.range;
  const box = (column, row, columns, rows, attributes) => rect(x(column), y(row), Math.max(1.5, x(column + columns) - x(column)), Math.max(1.5, y(row + rows) - y(row)), attributes);
  const outline = { fill: "none", stroke: colour("text"), "stroke-width": 1.2 };
  const columnOf = new Map(source.map(([line], column) => [line, column]));
  const ends = [source[Math.round(x.domain[0])][0], source[Math.round(x.domain[1]) - 1][0]];
  const bottom = y.range[1];
  return picture(
    width,
    bottom + 24,
    "Source lines by settings",
    s(
      "svg",
      { x: left, width: right - left, height: bottom + 2, viewBox: `${left} 0 ${right - left} ${bottom + 2}` },
      box(0, 0, source.length, settings.length, { fill: colour("fill") }),
      cells(model, x, y),
      model.unreached.map((line) => box(columnOf.get(line), 0, 1, settings.length, { fill: colour("muted") })),
      groups(model, y).map(({ from }) => from > 0 && rect(left, y(from) - 0.5, right - left, 1, { fill: colour("paper") })),
      setting >= 0 && box(0, setting, source.length, 1, outline),
      columnOf.has(line) && box(columnOf.get(line), 0, 1, settings.length, outline),
    ),
    groups(model, y).map(({ text, from, to }) => label(left - 6, y((from + to) / 2), shorten(text, 13), { class: "pv-end pv-mono" })),
    axisBottom((line) => x(columnOf.get(line) + 0.5), bottom, ticks(ends, width / 110, { least: 1 }).filter((line) => columnOf.has(line)), (line) => `line ${count(line)}`),
  );
}

/** Runs of bins as paths: one for the lines that all settings emit, and one for each depth of shade of the others. */
function cells(model, x, y) {
  const { settings, source } = model.data;
  const [columns, rows] = [x, y].map((axis) => Math.ceil((axis.domain[1] - axis.domain[0]) / (axis.range[1] - axis.range[0])));
  const [first, last] = [Math.floor(x.domain[0]), Math.ceil(x.domain[1])];
  const [always, ...shades] = Array.from({ length: SHADES + 1 }, rects);
  for (let row = 0; row < settings.length; row += rows) {
    const opens = model.opens.slice(row, row + rows);
    let [start, current] = [first, null];
    const end = (column, next) => {
      if (next === current) return;
      current?.add(x(start), y(row), x(column) - x(start), y(row + opens.length) - y(row));
      [start, current] = [column, next];
    };
    for (let column = first; column < last; column += columns) {
      const lines = source.slice(column, column + columns).map(([line]) => line);
      const varying = lines.filter((line) => model.emitters.get(line) < model.valid);
      const emitted = varying.reduce((sum, line) => sum + opens.filter((open) => model.emits(open, line)).length, 0);
      const fixed = lines.some((line) => model.emitters.get(line) === model.valid) && opens.some((open) => open[0]);
      end(column, emitted ? shades[Math.ceil((SHADES * emitted) / (varying.length * opens.length)) - 1] : fixed ? always : null);
    }
    end(last, null);
  }
  const crisp = { "shape-rendering": "crispEdges" };
  return [always.path({ fill: colour("pale"), ...crisp }), shades.map((shade, n) => shade.path({ fill: colour("crossbar"), opacity: (n + 1) / SHADES, ...crisp }))];
}

/** The runs of settings that share the first parameter's value, where there is room to name them. */
function groups(model, y) {
  const { settings, parameters } = model.data;
  const runs = [];
  for (const [row, setting] of parameters.length ? settings.entries() : []) {
    const text = `${parameters[0].name}=${setting[parameters[0].name]}`;
    if (runs.at(-1)?.text === text) runs.at(-1).to++;
    else runs.push({ text, from: row, to: row + 1 });
  }
  let free = -Infinity;
  return runs.filter(({ from, to }) => y((from + to) / 2) >= free && (free = y((from + to) / 2) + 11));
}
