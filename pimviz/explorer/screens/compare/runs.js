// The runs half of Compare: two runs on one time axis, and each core's change beside them.

import { label, rects, rule, scale } from "../../shell/chart.js";
import { h, replace } from "../../shell/dom.js";
import { ns, plural, shorten } from "../../shell/format.js";
import { hover, zoomable } from "../../shell/gestures.js";
import { button, colour, legend, link, picker, section, spacer, toolbar } from "../../shell/parts.js";
import { loadRun } from "../timeline/run.js";
import { AXIS_HEIGHT, SHORTEST_WINDOW_NS, around, shownWindow, timeAxis } from "../timeline/axis.js";
import { LABELS_WIDTH, Lanes, SCROLLBAR_WIDTH, band } from "../timeline/lanes.js";
import { outline } from "../timeline/marks.js";
import { loadModel } from "../timeline/model.js";
import { Inks } from "../timeline/paint.js";
import { LOOKS, coreLane, legendOf, pitchFor } from "../timeline/rows.js";
import { describeHit } from "../timeline/words.js";
import { byActivity, runSections, signed } from "./changes.js";

const CHANGE_WIDTH = 160;
const FIGURE_WIDTH = 52;
const TITLE_HEIGHT = 24;
const LEAST_ROOM = 160;
const ARRANGEMENTS = [["runs", "by run"], ["cores", "by core"]];

export class RunsHalf {
  constructor(app, panel, element) {
    Object.assign(this, { app, panel, inks: new Inks(element), controls: h("div"), axis: h("div"), followed: null });
    this.views = ["A", "B"].map((side) => new Lanes(`The lanes of run ${side}`, this.inks));
    this.titles = this.views.map(() => h("div", { class: "pv-caption pv-run-title" }));
    const parts = this.views.map((view, side) => h("div", null, this.titles[side], view.element));
    this.second = parts[1];
    this.plot = h("div", { class: "pv-time-plot", "aria-label": "Both runs", role: "group" }, parts, this.axis);
    const hit = (event) => this.views[0].hit(event) ?? (this.second.hidden ? null : this.views[1].hit(event));
    const onwindow = (window) => app.select({ window }, { gesture: true });
    zoomable(this.plot, { x: () => this.x, whole: () => this.whole, least: SHORTEST_WINDOW_NS, onwindow, onclick: (x, y, event) => this.pickCore(hit(event)?.lane.core ?? null) });
    hover(this.plot, (x, y, event) => this.describe(hit(event)));
    this.plot.addEventListener("keydown", (event) => this.press(event));
    replace(element, this.controls, this.plot);
  }

  async update({ names, runs, room }) {
    const { app, panel } = this;
    const side = async (run, index) => ({ letter: "AB"[index], name: names[index], run, model: await loadModel(app, run), events: await loadRun(app, run) });
    const [changes, ...sides] = await Promise.all([app.ask("compare.runs", { a: runs[0], b: runs[1] }), ...runs.map(side)]);
    const cores = [...changes.cores.core];
    const core = cores.includes(app.selection.core) ? app.selection.core : null;
    const look = app.selection.colour === "cause" ? "cause" : "unit";
    Object.assign(this, { changes, sides, cores, core, look, whole: [0, Math.max(...sides.map(({ model }) => model.length)) || 1] });

    const { parting } = changes;
    const showParting = () => app.select({ core: parting.core, pc: null, window: around([parting.time_ns - 50, parting.time_ns + 50], this.whole) });
    const which = `That is B, ${shorten(names[1], 40)}, against A, ${shorten(names[0], 40)}. `;
    panel.headline(changes.headline, names[0] !== names[1] && which, parting ? [`${parting.text}. `, link("Zoom there", showParting)] : "Their events agree in all that both record.");
    const open = ({ letter, run }) => link(`Timeline of ${letter}`, () => app.select({ tab: "timeline", run: run === app.stageInfo.run ? null : run, against: this.otherThan(run), pc: null }));
    panel.inspect(runSections(changes, core, sides.every(({ model }) => model.path.known)), app.has("timeline") && section("Show in", h("div", { class: "pv-links" }, sides.map(open))));
    this.drawControls();
    this.drawPlot(room() - this.controls.offsetHeight - 8);
    const origins = [...new Set(sides.map(({ model }) => model.origin))];
    const origin = origins.length > 1 ? sides.map(({ letter, model }) => `${letter}: ${model.origin}`).join(" · ") : origins[0];
    panel.footer(`${origin} · ${sides.map(({ model }) => plural(model.happened, "event")).join(" against ")}, none left out`, {
      csv: () => Object.fromEntries(Object.entries(changes.stalls.rows).filter(([name]) => name !== "activity")),
      python: `result = pimviz.diff(${sides.map(({ model }) => model.python).join(", ")})\nresult.stalls\npimviz.plots.compare_runs(result)`,
    });
  }

  /** Opening A in the Timeline makes it the selected run. B then takes its place as the other side. */
  otherThan(run) {
    return run === this.sides[0].run && run === this.app.selection.against ? this.sides[1].run : (this.app.selection.against ?? null);
  }

  drawControls() {
    const { app, sides, look } = this;
    const key = JSON.stringify([sides.map(({ run }) => run), look, app.selection.arrange]);
    if (key === this.controlled) return;
    this.controlled = key;
    const controls = [
      picker("Colour", LOOKS.slice(0, 2), look, (value) => app.select({ colour: value === "unit" ? null : value })),
      picker("Lanes", ARRANGEMENTS, app.selection.arrange, (value) => app.select({ arrange: value === "runs" ? null : value })),
      button("Fit", () => app.select({ window: null }), "Show both runs whole"),
    ];
    replace(this.controls, toolbar(legend(legendOf(sides.map(({ model }) => model), look)), spacer(), h("span", { class: "pv-time-controls" }, controls)));
  }

  /** The lanes of each view: a run in each, or in the first alone each core's two lanes together. */
  laneLists(room, byCore) {
    const { sides, look } = this;
    const pitch = pitchFor(sides[0].model.cores.length + sides[1].model.cores.length, room, !byCore);
    const lane = (side, core) => ({ ...coreLane(side.model, side.events, core, look, pitch), title: `core ${core} in ${side.letter}`, side, strong: core === this.core });
    if (!byCore) return sides.map((side) => side.model.cores.map((core) => lane(side, core)));
    const lettered = (side, core) => side.model.tracks.has(core) && { ...lane(side, core), label: `core ${core} ${side.letter}`, shaded: side.letter === "B" };
    return [this.cores.flatMap((core) => sides.map((side) => lettered(side, core)).filter(Boolean))];
  }

  drawPlot(height) {
    const { app, panel, sides } = this;
    const byCore = app.selection.arrange === "cores";
    const width = panel.width - SCROLLBAR_WIDTH;
    const x = (this.x = scale(shownWindow(app.selection, this.whole), [LABELS_WIDTH, Math.max(LABELS_WIDTH + 40, width - CHANGE_WIDTH)]));
    const room = Math.max(LEAST_ROOM, height - AXIS_HEIGHT - TITLE_HEIGHT * (byCore ? 1 : 2));
    const lists = this.laneLists(room, byCore);
    const title = ({ letter, name, model }) => [h("b", null, letter), ` ${shorten(name, 40)} `, h("span", { class: "pv-muted" }, `· ${ns(model.length)}`)];
    const heading = h("span", { class: "pv-muted pv-change-title" }, "change in time, by cause");
    this.inks.refresh();
    this.second.hidden = byCore;
    lists.forEach((lanes, index) => {
      const view = this.views[index];
      replace(this.titles[index], h("span", null, byCore ? [title(sides[0]), " against ", title(sides[1])] : title(sides[index])), (byCore || index === 1) && heading);
      view.arrange(lanes, width, Math.floor((room * lanes.length) / (lists.flat().length || 1)));
      if (this.followed !== this.core) view.reveal(this.core);
      view.draw(x, () => [this.timeMarks(view), this.changeMarks(view)]);
    });
    this.followed = this.core;
    replace(this.axis, timeAxis(x, width));
  }

  /** Where the runs first part, and where the shorter one ends. */
  timeMarks(view) {
    const { x, changes, sides } = this;
    const { parting } = changes;
    const line = (time, attributes) => time >= x.domain[0] && time <= x.domain[1] && rule(x(time), 0, x(time), view.height, { stroke: colour("text"), ...attributes });
    const shorter = Math.min(...sides.map(({ model }) => model.length));
    const own = sides.filter((side) => view.lanes.some((lane) => lane.side === side));
    const row = (side) => parting[`event_${side.letter.toLowerCase()}`];
    const only = (side) => ({ x, place: (test) => view.place((lane) => lane.side === side && test({ ...lane, shaded: false })) });
    return [
      shorter < this.whole[1] && line(shorter, { class: "pv-shorter-end", stroke: colour("muted") }),
      parting && line(parting.time_ns, { class: "pv-parting", "stroke-dasharray": "3 3" }),
      parting && own.map((side) => row(side) !== null && outline(only(side), side.events, row(side), { "stroke-width": 1.5 })),
    ];
  }

  /** Each core's time by cause in B less that in A. What it lost goes to the left, and what it gained to the right. */
  changeMarks(view) {
    const { changes, x } = this;
    const { activities, rows: stalls } = changes.stalls;
    const [left, right] = [x.range[1] + 10, view.width - FIGURE_WIDTH];
    const byCore = this.sides[1].model.once(changes, () => byActivity(changes.stalls, (index) => stalls.core[index]));
    const reach = (sign) => Math.max(0, ...[...byCore.values()].map((each) => each.reduce((sum, change) => sum + Math.max(0, sign * change), 0)));
    const factor = (right - left) / (reach(1) + reach(-1) || 1);
    const middle = left + factor * (reach(1) + reach(-1) ? reach(-1) : 0.5);
    const bars = activities.map(rects);
    const legible = new Set(view.legible());
    const has = (side, core) => this.sides[side].model.tracks.has(core);
    const own = view.shown.filter(({ side, core }) => side.letter === "B" || !has(1, core));
    const figures = own.map((lane) => {
      const [top, height] = band(lane);
      const ends = { [-1]: middle, 1: middle };
      const sums = byCore.get(lane.core) ?? [];
      sums.forEach((change, kind) => {
        if (!change) return;
        bars[kind].add(Math.min(ends[Math.sign(change)], ends[Math.sign(change)] + change * factor), top, Math.abs(change) * factor, height);
        ends[Math.sign(change)] += change * factor;
      });
      const net = Math.round(sums.reduce((sum, change) => sum + change, 0) * 1000) / 1000;
      const text = !has(0, lane.core) ? "only in B" : !has(1, lane.core) ? "only in A" : signed(net, ns);
      return legible.has(lane) && label(view.width, top + height / 2, text, { class: `pv-end pv-net${lane.strong ? " pv-strong" : ""}`, "font-size": lane.pitch < 12 ? 9 : 10 });
    });
    return own.length > 0 && [bars.map((bar, kind) => bar.path({ fill: colour(activities[kind].colour) })), rule(middle, 0, middle, view.height), figures];
  }

  describe(hit) {
    if (!hit) return null;
    if (hit.time === null) return `${hit.lane.title}: click for its change by cause`;
    return describeHit(hit, this.x, hit.lane.side.events);
  }

  pickCore(core) {
    this.app.select({ core, pc: null, round: null, step: null });
  }

  press(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    this.pickCore(this.cores[Math.max(0, Math.min(this.cores.length - 1, this.cores.indexOf(this.core) + step))]);
  }
}
