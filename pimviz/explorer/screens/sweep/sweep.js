// Sweep: would another chip be faster?

import { h, replace } from "../../shell/dom.js";
import { count, known, ns, pj, plural } from "../../shell/format.js";
import { ZOOM_KEYS, hover, pointer, zoomable } from "../../shell/gestures.js";
import { button, caption, errorBox, legend, link, muted, paragraph, picker, spacer, toolbar } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { gridEditor } from "./editor.js";
import { drawFront } from "./front.js";
import { inspect, outcomeText } from "./inspector.js";
import { MEASURES } from "./measures.js";
import { drawParameters } from "./parameters.js";
import { describeRank, drawRanks, ranksWithin } from "./ranks.js";

const POLL_MS = 400;
const FEWEST_RANKS = 4;
const AROUND_RANKS = 62;
const GAP = 16;

/** The selection's `point` is the name of the point's run, or its label if it has none. */
const nameOf = (points, row) => points.runs[row] ?? points.labels[row];

/** The rows from the fastest on, and last those with no result. */
function bySpeed({ time, energy }) {
  return Array.from(time.keys()).sort((a, b) => known(time[b]) - known(time[a]) || time[a] - time[b] || energy[a] - energy[b] || 0);
}

function viewOf(results, selection, markedName) {
  const program = results.programs.find(({ name }) => name === selection.program) ?? results.programs[0] ?? { own: {} };
  const { points } = program;
  if (!points) return program;
  const order = bySpeed(points);
  const named = (name) => order.find((row) => nameOf(points, row) === name) ?? null;
  const perOutput = points.outcomes.outputs.some((outputs) => outputs > 1);
  return { ...program, order, perOutput, point: named(selection.point) ?? named(selection.run) ?? order[0], marked: named(markedName) };
}

function headline({ points, ranks, own }, { throughput }) {
  if (points) return [points.headline, points.detail];
  const now = known(own.time) ? `On the chip as it is, ${throughput ? "one output" : "the run"} takes ${ns(own.time)} and ${pj(own.energy)}` : "The program gives no result on the chip as it is";
  return ranks ? [ranks.headline, `${now}.`] : [now, "Run a grid to see whether another chip would be faster."];
}

function footer({ name, points, ranks }, results) {
  const chip = results.defaultChip ? " from a default chip" : "";
  const origin = results.lowered ? `Estimated from pimviz's own lowering, varied${chip || " from the chip"}` : `Simulated by pimviz${chip && `, varied${chip}`}`;
  const shown = [points && `${plural(points.time.length, "point")}, none left out`, ranks && `${plural(ranks.rows.key.length, "parameter")} ranked`];
  const sweep = points && [`frame = pimviz.sweep(${results.python}, ws.chip, ${points.grid})`, "pimviz.plots.pareto(frame).show()", "pimviz.plots.sweep_parameters(frame).show()"];
  const python = [sweep, ranks && `pimviz.plots.sensitivity(pimviz.sensitivity(${results.python}, ws.chip)).show()`].flat().filter(Boolean).join("\n");
  const settings = () => Object.fromEntries(points.axes.map(({ key, values, at }) => [key, { codes: at, names: values }]));
  const csv = points ? () => ({ program: points.labels.map(() => name), ...settings(), ...points.outcomes }) : ranks && (() => ranks.rows);
  return [[origin, ...shown].filter(Boolean).join(" · "), { csv, python }];
}

export function mount(app, panel) {
  const own = { window: null, measure: "time", across: null, up: undefined, comparing: false, marked: null, allRanks: false };
  const drawn = {};
  let [results, view, editor, timer] = [null, null, null, null];
  const change = (patch) => Object.assign(own, patch) && panel.redraw();
  const [top, frontRow, byRow, frontBox, rankRow, rankBox, rankEnd] = Array.from({ length: 7 }, () => h("div"));
  const byBox = h("div", { class: "pv-sweep-cells" });
  const pair = h("div", { class: "pv-sweep-pair" }, frontRow, byRow, frontBox, byBox);
  panel.body.append(top, pair, rankRow, rankBox, rankEnd);

  /** Ask for the results, and go on asking while Python works in the background. */
  async function fetchResults() {
    clearTimeout(timer);
    const wasSweeping = results?.working.sweep;
    results = await app.call("sweep.results");
    if (app.live && Object.keys(results.working).length > 0) timer = setTimeout(() => fetchResults().then(() => panel.redraw(), () => {}), POLL_MS);
    if (wasSweeping && !results.working.sweep) forgetChoices();
  }

  /** Compare's list of runs has grown. */
  function forgetChoices() {
    for (const key of app.answers.keys()) if (key.includes("compare.choices")) app.answers.delete(key);
  }

  async function send(name, args) {
    await app.call(name, args);
    if (name === "sweep.start") Object.assign(own, { window: null, across: null, up: undefined });
    await fetchResults();
    forgetChoices();
    panel.redraw();
  }

  async function begin() {
    await fetchResults();
    if (!app.live || !results.canRun) return;
    const { keys, quick } = await app.ask("sweep.keys");
    editor = gridEditor(keys, results.programs[0].points?.axes, send);
    panel.body.prepend(editor.element);
    if (quick && !results.programs[0].ranks && !results.error) await editor.rank();
  }

  const leave = (row, patch) => {
    app.select({ point: nameOf(view.points, row) }, { amend: true });
    app.select({ run: view.points.runs[row], against: null, core: null, pc: null, window: null, ...patch });
  };
  const actions = {
    choose: (row) => app.select({ point: nameOf(view.points, row) }),
    whyClosed(row) {
      if (!view.points.runs[row]) return results.canRun || !known(view.points.time[row]) ? "It has no run to show." : "Its program's file is gone or has changed, so it has no timeline.";
      return app.can("run.lanes", { run: view.points.runs[row] }) ? null : "This report holds the timelines of some points only: the front first.";
    },
    open: (row) => (actions.whyClosed(row) ? actions.choose(row) : leave(row, { tab: "timeline" })),
    canCompare: (row, other) => [row, other].every((one) => view.points.runs[one]) && app.has("compare") && app.can("compare.runs", { a: view.points.runs[other], b: view.points.runs[row] }),
    compare(row, other) {
      Object.assign(own, { marked: null, comparing: false });
      leave(row, { against: view.points.runs[other], tab: "compare" });
    },
  };

  /** A click opens the point. With Shift, or after "Compare two", it marks the first of two, which Compare then opens. */
  function press(row, event) {
    if (row === undefined) return;
    if (view.marked !== null && view.marked !== row) return actions.canCompare(row, view.marked) ? actions.compare(row, view.marked) : actions.choose(row);
    if (!event.shiftKey && !own.comparing) return actions.open(row);
    actions.choose(row);
    change({ comparing: true, marked: view.marked === row ? null : nameOf(view.points, row) });
  }

  function describe([row, ...same]) {
    if (row === undefined) return null;
    const { points, marked } = view;
    const hint = marked !== null ? "Click to compare" : own.comparing ? "Click to mark it" : (actions.whyClosed(row) ?? "Click for its timeline; Shift-click to compare");
    return [h("b", null, points.labels[row]), same.length > 0 && ` and ${count(same.length)} more`, `\n${outcomeText(points, row)}\n`, muted(hint)];
  }

  zoomable(frontBox, { x: () => drawn.front.x, whole: () => drawn.front.whole, least: 1e-3, onwindow: (window) => change({ window }), onclick: (x, y, event) => press(drawn.front.rowsAt(x, y)[0], event) });
  frontBox.addEventListener("keydown", (event) => {
    const step = { n: 1, p: -1 }[event.key];
    if (step) actions.choose(view.order.at((view.order.indexOf(view.point) + step) % view.order.length));
    if (event.key !== "Enter") return;
    event.preventDefault();
    press(view.point, event);
  });
  hover(frontBox, (x, y) => describe(drawn.front.rowsAt(x, y)));
  hover(byBox, (x, y) => drawn.by && describe(drawn.by.rowsAt(x, y)));
  byBox.addEventListener("click", (event) => drawn.by && press(drawn.by.rowsAt(...pointer(event, byBox))[0], event));
  hover(rankBox, (x, y) => drawn.ranks?.rankAt(y) && describeRank(drawn.ranks.rankAt(y)));

  function drawPoints() {
    const { axes } = view.points;
    const varied = axes.filter(({ values }) => values.length > 1);
    const across = axes.find(({ key }) => key === own.across) ?? varied[0] ?? axes[0];
    const others = varied.filter((axis) => axis !== across);
    const up = own.up === null ? null : (others.find(({ key }) => key === own.up) ?? others[0]);
    const options = (some) => some.map(({ key, name }) => [key, name]);
    const bare = { showLabel: false };
    const compareButton = button(!own.comparing ? "Compare two" : view.marked === null ? "Click the first" : "Click the second", () => change({ comparing: !own.comparing, marked: null }));
    compareButton.setAttribute("aria-pressed", own.comparing);
    replace(frontRow, toolbar(legend([["crossbar", "Pareto front"], ["muted", "other points"]]), spacer(), own.window && button("Fit", () => change({ window: null })), view.order.length > 1 && compareButton));
    replace(byRow, across && toolbar(
      picker("Measure", Object.entries(MEASURES).map(([key, { name }]) => [key, name]), own.measure, (measure) => change({ measure }), bare),
      picker("by", options(varied.length ? varied : axes), across.key, (key) => change({ across: key })),
      others.length > 0 && picker("and", [...options(others), [null, "nothing"]], up?.key ?? null, (key) => change({ up: key })),
      others.length > (up ? 1 : 0) && muted("best of the rest"),
    ));
    const width = Math.floor((panel.width - GAP) / 2);
    const room = panel.height - (editor?.element.offsetHeight ?? 0) - top.offsetHeight - frontRow.offsetHeight;
    const height = Math.round(Math.max(220, Math.min(width * 0.8, view.ranks || editor ? room * 0.56 : room)));
    drawn.front = drawFront(view, own.window, width, height);
    drawn.by = across && drawParameters(view, { measure: own.measure, across, up }, width, height);
    replace(frontBox, drawn.front.element);
    replace(byBox, drawn.by?.element);
  }

  function drawRanking() {
    const all = view.ranks ? rows(view.ranks.rows) : [];
    const felt = all.filter(({ effect }) => effect > 0);
    const room = panel.height - (rankRow.offsetTop - panel.body.offsetTop) - AROUND_RANKS;
    const shown = own.allRanks ? felt : felt.slice(0, Math.max(FEWEST_RANKS, ranksWithin(room)));
    const note = editor ? "each halved and doubled alone; click one to add it to the grid" : "each halved and doubled alone";
    drawn.ranks = shown.length > 0 ? drawRanks(shown, panel.width, editor && (({ key }) => editor.add(key))) : null;
    replace(rankRow, (view.ranks || editor) && toolbar(
      caption("Which parameters matter", view.ranks ? note : "not ranked yet"),
      !view.ranks && !results.working.ranking && button("Rank them", () => editor.rank(), "Halve and double each parameter of the chip"),
      spacer(),
      view.ranks && legend([["pale", "halved"], ["crossbar", "doubled"]]),
    ));
    replace(rankBox, drawn.ranks?.element);
    const idle = all.filter(({ effect }) => !(effect > 0)).map(({ name }) => name);
    replace(rankEnd, paragraph(
      shown.length < felt.length && [link(`${count(felt.length - shown.length)} more`, () => change({ allRanks: true })), " "],
      idle.length > 0 && muted(shown.length < felt.length ? `and ${count(idle.length)} with no effect` : `No effect: ${idle.join(", ")}.`),
    ));
  }

  return {
    keys: [["n, p", "next, previous point by latency"], ["Enter", "its timeline"], ["Shift-Enter, Shift-click", "mark it, to compare"], ...ZOOM_KEYS],
    close: () => clearTimeout(timer),
    async update() {
      if (!results) await begin();
      view = viewOf(results, app.selection, own.marked);
      panel.headline(...headline(view, results));
      editor?.update(results.working);
      const names = results.programs.map(({ name }) => [name, name]);
      replace(top, results.error && errorBox(results.error), names.length > 1 && toolbar(picker("Program", names, view.name, (program) => app.select({ program, point: null }))));
      panel.inspect(inspect(view, actions));
      pair.hidden = !view.points;
      if (view.points) drawPoints();
      drawRanking();
      panel.footer(...footer(view, results));
    },
  };
}
