// Timeline: where does the time go, and who waits for whom?

import { label, scale } from "../../shell/chart.js";
import { h, replace } from "../../shell/dom.js";
import { count, known, plural } from "../../shell/format.js";
import { ZOOM_KEYS, clampWindow, hover, zoomable } from "../../shell/gestures.js";
import { button, legend, picker, spacer, toolbar } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { loadRun } from "./run.js";
import { AXIS_HEIGHT, SHORTEST_WINDOW_NS, around, shownWindow, timeAxis } from "./axis.js";
import { causesOf } from "./causes.js";
import { inspection } from "./inspector.js";
import { LABELS_WIDTH, Lanes, SCROLLBAR_WIDTH } from "./lanes.js";
import { busyBars, messageArrows, outline, underlines, waitArcs } from "./marks.js";
import { loadModel } from "./model.js";
import { OVERVIEW_HEIGHT, Overview } from "./overview.js";
import { Inks } from "./paint.js";
import { LOOKS, ORDERS, coreLane, legendOf, ordered, overflows, pathLane, pitchFor, unitLanes } from "./rows.js";
import { eventSelection, selectedLine, selectedRow } from "./selecting.js";
import { eventFrame } from "./table.js";
import { describeHit } from "./words.js";

const ABOVE_LANES = OVERVIEW_HEIGHT + 10 + 16 + 6;
const LEAST_ROOM = 120;
const FIRST_CAUSES = 4;
const OPEN_CORE_HEIGHT = 82;
const AFTER_A_HANG = 0.14; // The share of the axis that is left for the waiting cycle.

const KEYS = [
  ...ZOOM_KEYS,
  ["↑ ↓", "previous, next core"],
  ["Enter", "open the core into its units"],
  ["p n", "previous, next instruction"],
  ["w", "the instruction that it waited for"],
  ["z", "zoom to the instruction"],
];

class Timeline {
  keys = KEYS;

  constructor(app, panel) {
    Object.assign(this, { app, panel, opened: new WeakMap(), followed: "", depth: FIRST_CAUSES });
    const onwindow = (window) => app.select({ window }, { gesture: true });
    this.inks = new Inks(panel.body);
    this.controls = h("div");
    this.overview = new Overview(this.inks, SHORTEST_WINDOW_NS, onwindow);
    this.path = new Lanes("The critical path", this.inks);
    this.lanes = new Lanes("A lane for each core", this.inks);
    this.axis = h("div");
    this.plot = h("div", { class: "pv-time-plot", "aria-label": "Timeline", role: "group" }, this.path.element, this.lanes.element, this.axis);
    const hit = (event) => this.path.hit(event) ?? this.lanes.hit(event);
    zoomable(this.plot, { x: () => this.x, whole: () => this.scene.whole, least: SHORTEST_WINDOW_NS, onwindow, onclick: (x, y, event) => this.click(hit(event)) });
    hover(this.plot, (x, y, event) => this.describe(hit(event)));
    this.plot.addEventListener("keydown", (event) => this.press(event));
    replace(panel.body, this.controls, this.overview.element, this.plot);
  }

  async update() {
    const { app, panel } = this;
    const name = app.run;
    const [model, run, notes, choices] = await Promise.all([
      loadModel(app, name),
      loadRun(app, name),
      app.ask("timeline.notes", { run: name }),
      app.ask("timeline.runs", { stage: app.stage }),
    ]);
    const scene = this.sceneOf(model, run, notes);
    if (scene.row >= 0) {
      const causes = causesOf(await app.ask("run.causes", { run: name }), scene.row, this.depth + 1);
      scene.causes = causes.slice(0, this.depth);
      scene.traceFurther = causes.length > this.depth && (() => ((this.depth *= 3), panel.redraw()));
    }
    this.scene = scene;
    if (this.headed !== model || panel.head.firstChild?.textContent !== model.headline) panel.headline(model.headline, model.detail);
    this.headed = model;
    panel.inspect(inspection(scene));
    this.drawControls(choices);
    this.drawPlot();
    this.drawFooter();
  }

  /** What the selection means in this run. */
  sceneOf(model, run, notes) {
    const { app } = this;
    const { selection } = app;
    const stuck = model.once("stuck", () => rows(notes.stuck));
    const whole = [0, (model.length || 1) * (stuck.length ? 1 + AFTER_A_HANG : 1)];
    const window = shownWindow(selection, whole);
    const core = model.tracks.has(selection.core) ? selection.core : null;
    const [row, line] = [selectedRow(app, run, notes.stage), selectedLine(app, notes.stage)];
    const lineRows = line !== null && row < 0 ? model.once(`line ${line}`, () => rowsOfLine(run, line)) : null;
    const look = model.path.known || selection.colour !== "path" ? (LOOKS.find(([look]) => look === selection.colour)?.[0] ?? "unit") : "unit";
    return {
      ...{ app, model, run, notes, stuck, whole, window, core, row, lineRows, look, causes: [] },
      within: window === whole ? "over the whole run" : "in this window",
      pick: (other) => this.pick(other),
      zoomTo: (other) => app.select({ window: around([run.begin(other), run.finish(other)], whole, 12 * run.period || SHORTEST_WINDOW_NS) }),
    };
  }

  drawControls(choices) {
    const { app, scene } = this;
    const { model, look } = scene;
    const offered = choices.filter(([run]) => app.can("run.lanes", { run }));
    const crowded = overflows(model.cores.length, this.panel.height - ABOVE_LANES - 60);
    const key = JSON.stringify([app.run, offered, look, app.selection.sort, app.selection.lanes, crowded]);
    if (key === this.controlled) return;
    this.controlled = key;
    const choose = (title, name, options, value) => {
      const kept = options.filter(([option]) => option !== "path" || model.path.known);
      return picker(title, kept, value, (option) => app.select({ [name]: option === options[0][0] ? null : option }));
    };
    const controls = [
      offered.length > 1 && offered.some(([run]) => run === app.run) && choose("Run", "run", offered, app.run),
      choose("Colour", "colour", LOOKS, look),
      choose("Sort", "sort", ORDERS, app.selection.sort),
      crowded && choose("Lanes", "lanes", [["readable", "scroll"], ["all", "fit all"]], app.selection.lanes),
      button("Fit", () => app.select({ window: null }), "Show the whole run"),
    ];
    const entries = new Map(legendOf([model], look));
    if (this.scene.stuck.length) entries.set("hatch", "stuck");
    replace(this.controls, toolbar(legend([...entries]), spacer(), h("span", { class: "pv-time-controls" }, controls)));
  }

  /** The cores that are open into their units. At first that is all if they fit, or else the one that matters most. */
  openCores(room) {
    const { model } = this.scene;
    if (!this.opened.has(model)) {
      const fits = model.cores.length * OPEN_CORE_HEIGHT <= room;
      const pacer = model.cores.length * 13 + OPEN_CORE_HEIGHT > room ? [] : ordered(model, model.path.known ? "path" : "busy").slice(0, 1);
      this.opened.set(model, new Set(fits ? model.cores : pacer));
    }
    return this.opened.get(model);
  }

  laneList(room) {
    const { model, run, stuck, look, core: selected } = this.scene;
    const standing = new Map(stuck.filter(({ reason }) => reason !== "behind").map(({ core, pc }) => [core, pc]));
    const open = this.openCores(room);
    const units = new Map([...open].map((core) => [core, unitLanes(model, run, core, standing.has(core) ? run.rowAt(core, standing.get(core)) : -1)]));
    const taken = [...units.values()].flat().reduce((sum, { pitch }) => sum + pitch, 0);
    const pitch = pitchFor(model.cores.length, room - taken, this.app.selection.lanes === "all");
    return ordered(model, this.app.selection.sort).flatMap((core) => {
      const lane = { ...coreLane(model, run, core, look, pitch), strong: core === selected, faulty: standing.has(core) };
      return open.has(core) ? [{ ...lane, label: `▾ ${lane.label}` }, ...units.get(core)] : lane;
    });
  }

  drawPlot() {
    const { panel, scene, lanes, path } = this;
    const { model, run, row, core, window } = scene;
    const width = panel.width - SCROLLBAR_WIDTH;
    const room = Math.max(LEAST_ROOM, panel.height - this.controls.offsetHeight - 8 - ABOVE_LANES - AXIS_HEIGHT);
    const barsWidth = width > 760 ? 130 : 96;
    const x = (this.x = scale(window, [LABELS_WIDTH, Math.max(LABELS_WIDTH + 40, width - barsWidth)]));
    this.inks.refresh();
    this.overview.draw(model, scene.whole, window, x.range);
    path.arrange([pathLane(model, run, scene.look)], width, Infinity);
    path.draw(x, () => label(x.range[1] + 10, 8, barsWidth > 100 && window !== scene.whole ? "busy in this window" : "busy"));
    lanes.arrange(this.laneList(room), width, room);
    if (this.followed !== `${core} ${row}`) lanes.reveal(core);
    this.followed = `${core} ${row}`;
    lanes.draw(x, () => [
      busyBars(lanes, model, scene.look === "cause"),
      scene.lineRows && underlines(lanes, run, scene.lineRows),
      scene.causes.map((cause) => outline(lanes, run, cause.row, { class: "pv-cause", "stroke-dasharray": "2 2" })),
      messageArrows(lanes, model, run, row),
      row >= 0 && outline(lanes, run, row, { class: "pv-selected-event", "stroke-width": 2 }),
      waitArcs(lanes, scene.stuck, model.length),
    ]);
    replace(this.axis, timeAxis(x, width));
  }

  drawFooter() {
    const { model, run, window, whole } = this.scene;
    const unreached = model.events - model.happened;
    const shown = `${count(model.eventsIn(window, run))} of ${plural(model.happened, "event")} in this window, none left out`;
    const note = [model.origin, plural(model.cores.length, "core"), shown, unreached > 0 && `${count(unreached)} ${model.mode === "unknown" ? "with no time" : "never reached"}`];
    const python = `trace = ${model.python}\ntrace.events\npimviz.plots.timeline(trace${window === whole ? "" : `, window=(${window.join(", ")})`})`;
    this.panel.footer(note.filter(Boolean).join(" · "), { csv: () => eventFrame(run, window), python });
  }

  /** Select an instruction, and bring it into the window. */
  pick(row) {
    const { app, run, notes, window, whole } = this.scene;
    if (row < 0) return;
    const [from, to] = [run.begin(row), run.finish(row)];
    const half = (window[1] - window[0]) / 2;
    const moved = from > window[1] || to < window[0] ? { window: clampWindow([from - half, from + half], whole) } : {};
    this.depth = FIRST_CAUSES;
    app.select({ ...eventSelection(app, run, row, notes.stage), ...moved });
  }

  pickCore(core) {
    this.app.select({ core, pc: null, round: null, step: null, ...(this.scene.row >= 0 && { line: null }) });
  }

  toggle(core) {
    const open = this.opened.get(this.scene.model);
    if (!open.delete(core)) open.add(core);
    this.followed = "";
    this.panel.redraw();
  }

  click(hit) {
    if (!hit) return;
    const { lane, span } = hit;
    const row = span < 0 ? -1 : lane.layers[0].track.events[span];
    if (row >= 0) return this.pick(row);
    if (lane.core === undefined) return;
    this.pickCore(lane.core);
    if (hit.x < LABELS_WIDTH && !lane.shaded) this.toggle(lane.core);
  }

  describe(hit) {
    this.plot.style.cursor = hit?.lane.core !== undefined && hit.time === null ? "pointer" : "";
    if (!hit) return null;
    const { lane } = hit;
    if (hit.x >= LABELS_WIDTH || lane.core === undefined) return describeHit(hit, this.x, this.scene.run);
    return lane.shaded ? lane.title : `Click to ${this.opened.get(this.scene.model).has(lane.core) ? "close" : "open"} the units of core ${lane.core}`;
  }

  press(event) {
    const { model, run, core, row, causes, window } = this.scene;
    const order = ordered(model, this.app.selection.sort);
    const stepCore = (step) => this.pickCore(order[Math.max(0, Math.min(order.length - 1, order.indexOf(core) + step))]);
    const stepEvent = (step) => {
      const [first, end] = run.rows(core ?? order[0]);
      let next = row >= 0 ? row + step : first;
      while (row < 0 && next < end - 1 && !(run.finish(next) >= window[0])) next++;
      if (next >= first && next < end) this.pick(next);
    };
    const action = {
      ArrowUp: () => stepCore(-1),
      ArrowDown: () => stepCore(1),
      Enter: () => core !== null && this.toggle(core),
      p: () => stepEvent(-1),
      n: () => stepEvent(1),
      w: () => causes.length > 0 && this.pick(causes[0].row),
      z: () => row >= 0 && known(run.begin(row)) && this.scene.zoomTo(row),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    action();
  }
}

function rowsOfLine(run, wanted) {
  const found = [];
  run.events.line.forEach((line, row) => line === wanted && found.push(row));
  return found;
}

export const mount = (app, panel) => new Timeline(app, panel);
