// Timeline: the selection is applied here, from every event of the run, so that a zoom needs no Python.

import { clampSpan } from "../../shell/figures.js";
import { count, known, plural } from "../../shell/format.js";
import { causesOf } from "./causes.js";
import { BINS, lanesOf, shownCores, timelineFigure, worded } from "./figure.js";
import { inspection } from "./inspector.js";
import { NS_PER_S } from "./lanes.js";
import { Model } from "./model.js";
import { loadRun } from "./run.js";
import { around, eventSelection, fitting, withValues } from "./selecting.js";
import { dragInStrip } from "./strip.js";
import { eventFrame } from "./table.js";
import { describe, spanAt } from "./words.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Panel } from "../../shell/panel.js" */
/** @import { Data, Draft, Point, Script, Selection, Span } from "../../shell/types.js" */
/** @import { Choice, RunLane } from "./figure.js" */
/** @import { Shown } from "./inspector.js" */

const PICTURE = "Timeline";
const FIRST_CAUSES = 4;
const ABOVE_PICTURE = 110;

/** @type {WeakMap<object, Model>} */
const models = new WeakMap();

/** @param {App} app @param {Data} data the view's */
export async function loadModel(app, data) {
  const [plan, spans, layers, run] = await Promise.all([
    ...[data.plan, data.spans, data.layers].map((handle) => app.load(handle)),
    loadRun(app, data.events),
  ]);
  if (!models.has(spans)) models.set(spans, new Model(plan, spans, run, layers));
  return /** @type {Model} */ (models.get(spans));
}

/** The keywords of `plots.timeline` for the selection. @param {App} app @param {Model} model @param {Data} data @returns {Choice} */
function choiceOf(app, model, data) {
  const { plan, run, layers } = model;
  const rowOf = (/** @type {Selection} */ { core, pc, round }) => (known(core) && known(pc) ? run.rowAt(core, pc, round) : -1);
  /** @type {Record<string, (value: Data, kept: Selection) => boolean>} */
  const fits = {
    layer: (layer) => Boolean(layers?.names.includes(layer)),
    core: (core) => model.cores.has(core),
    pc: (_, kept) => rowOf(kept) >= 0,
    round: (round, kept) => run.events.round[rowOf(kept)] === round,
    colour: (colour) => Object.hasOwn(plan.legends, colour),
    sort: (sort) => Object.hasOwn(plan.orders, sort),
    units: (units) => Array.isArray(units) && units.every((core) => model.cores.has(core)),
  };
  const selection = fitting(app, fits, data.lacks);
  const { window, layer, core, sort, units, colour = "unit", lanes: page } = selection;
  const row = rowOf(selection);
  const line = data.isLowered && (row < 0 || run.events.line[row] !== selection.line) ? selection.line : undefined;
  const choice = { window, layer, core, sort, units, colour, line, event: row < 0 ? undefined : row };
  const all = shownCores(model, choice);
  if (!Number.isInteger(page) || all.length <= plan.page) return choice;
  const first = Math.floor((core === undefined ? Math.min(page * plan.page, all.length - 1) : all.indexOf(core)) / plan.page) * plan.page;
  return { ...choice, cores: all.slice(first, first + plan.page) };
}

/** @param {App} app @param {Panel} panel @returns {Script} */
export function mount(app, panel) {
  /** @type {Shown} */
  let shown;
  /** @type {RunLane[]} */
  let lanes = [];
  /** The lane whose name the pointer is over. @type {RunLane | undefined} */
  let named;
  let revealed = "";
  const listening = new WeakSet();
  const windowOf = () => /** @type {Span} */ (shown.choice.window ?? shown.model.plan.whole);
  const isOpen = (/** @type {number} */ core) => (shown.choice.units ?? shown.model.plan.units).includes(core);

  /** The patch that selects an instruction, and brings it into the window. @param {number} row */
  function picking(row) {
    const { run, plan } = shown.model;
    const [[from, to], begin] = [windowOf(), run.begin(row)];
    const isOutside = begin > to || run.finish(row) < from;
    return { ...eventSelection(run, row, shown.data), ...(isOutside && { window: clampSpan([begin, begin], plan.whole, to - from) }) };
  }

  const pick = (/** @type {number} */ row) => app.select(picking(row));
  const zoomTo = (/** @type {number} */ row) =>
    app.select({ window: around(shown.model.run, row, shown.model.plan.whole, shown.model.plan.shortest) });
  const ofCore = (/** @type {number} */ core) => ({
    core,
    pc: null,
    round: null,
    step: null,
    ...(known(shown.choice.event) && { line: null }),
  });

  /** @param {number} core */
  function toggled(core) {
    const others = (shown.choice.units ?? shown.model.plan.units).filter((/** @type {number} */ each) => each !== core);
    return { units: isOpen(core) ? others : [...others, core] };
  }

  /** The bin around a time. @param {number} seconds @returns {Span} */
  function pixelAt(seconds) {
    const [from, to] = windowOf();
    return [seconds * NS_PER_S - (to - from) / BINS / 2, seconds * NS_PER_S + (to - from) / BINS / 2];
  }

  /** @param {number} step */
  function stepCore(step) {
    const order = shownCores(shown.model, { ...shown.choice, cores: undefined });
    const core = order[Math.max(0, Math.min(order.length - 1, order.indexOf(shown.choice.core ?? -1) + step))];
    if (core !== undefined) app.select(ofCore(core));
  }

  /** With a layer selected, it keeps to that layer's instructions. @param {number} step */
  function stepEvent(step) {
    const { model, choice } = shown;
    const [first, end] = model.run.rows(choice.core ?? lanes[1]?.core);
    const isSkipped = (/** @type {number} */ row) =>
      (choice.layer !== undefined && model.layerOf(row) !== choice.layer) ||
      (choice.event === undefined && !(model.run.finish(row) >= windowOf()[0]));
    const by = choice.event === undefined ? 1 : step;
    let next = choice.event === undefined ? first : choice.event + step;
    while (next >= first && next < end && isSkipped(next)) next += by;
    if (next >= first && next < end) pick(next);
  }

  /** Scroll the selected core's lane into sight. @param {HTMLElement} element */
  function reveal(element) {
    const y = lanes.findIndex(({ core }) => core !== undefined && core === shown.choice.core);
    const area = element.querySelector('.nsewdrag[data-subplot="xy"]')?.getBoundingClientRect();
    if (y < 0 || !area) return;
    const [top, room] = [area.top + ((y + 0.5) * area.height) / lanes.length, panel.main.getBoundingClientRect()];
    if (top < room.top + 10 || top > room.bottom - 10) panel.main.scrollTop += top - (room.top + room.bottom) / 2;
  }

  return {
    keys: [
      {
        keys: ["ArrowUp", "ArrowDown"],
        label: "↑ ↓",
        text: "previous, next core",
        action: ({ key }) => stepCore(key === "ArrowUp" ? -1 : 1),
      },
      {
        keys: ["Enter"],
        text: "open the core into its units",
        action: (event) =>
          event.target instanceof HTMLButtonElement
            ? event.target.click()
            : shown.choice.core !== undefined && app.select(toggled(shown.choice.core)),
      },
      { keys: ["p", "n"], label: "p n", text: "previous, next instruction", action: ({ key }) => stepEvent(key === "p" ? -1 : 1) },
      { keys: ["w"], text: "the instruction that it waited for", action: () => shown.causes.length > 0 && pick(shown.causes[0].row) },
      {
        keys: ["z"],
        text: "zoom to the instruction",
        action: () => known(shown.model.run.begin(shown.choice.event) ?? null) && zoomTo(Number(shown.choice.event)),
      },
    ],

    /** @param {Draft} draft */
    async fill(draft) {
      const { data } = draft;
      const model = await loadModel(app, data);
      const links = known(app.selection.pc) && (await app.load(data.causes));
      const choice = choiceOf(app, model, data);
      const { plan, run, layers } = model;
      const depth = Number.isInteger(app.selection.causes) ? app.selection.causes : FIRST_CAUSES;
      const chain = choice.event === undefined || !links ? [] : causesOf(links, choice.event, depth + 1);
      shown = { app, model, choice, data, pick, zoomTo, causes: chain.slice(0, depth), hasMoreCauses: chain.length > depth };
      lanes = lanesOf(model, choice);

      const tallest = app.selection.lanes === "fit" ? panel.element.clientHeight - ABOVE_PICTURE : Infinity;
      const causes = shown.causes.map(({ row }) => row);
      draft.figures[PICTURE] &&= timelineFigure(draft.figures[PICTURE], model, choice, lanes, causes, tallest);
      [draft.headline, draft.detail] = plan.summaries[choice.layer === undefined ? 0 : layers.names.indexOf(choice.layer) + 1];
      const order = shownCores(model, { ...choice, cores: undefined });
      const page = choice.cores ? order.indexOf(choice.cores[0]) / plan.page : app.selection.lanes === "fit" ? "fit" : null;
      draft.body = withValues(draft.body, {
        colour: choice.colour === "unit" ? null : choice.colour,
        sort: choice.sort === "core" ? null : choice.sort,
        lanes: page,
      });
      draft.inspector = inspection(shown, draft.inspector);
      const cores = (choice.cores ?? order).length;
      const events = count(model.eventsIn(choice.window, choice.layer));
      draft.note = worded(data.note, {
        events,
        cores: `${cores < run.cores.length ? `${count(cores)} of ` : ""}${plural(run.cores.length, "core")}`,
      });
      draft.arguments = { cores: null, ...choice, causes: depth };
      draft.makeFrame = () => eventFrame(model, choice.window, choice.layer, data.hasLines);
    },

    drawn() {
      const plot = panel.plots.get(PICTURE);
      if (!plot) return;
      const picked = `${shown.choice.core} ${shown.choice.event}`;
      if (picked !== revealed) plot.draw().then(() => reveal(plot.element));
      revealed = picked;
      if (listening.has(plot)) return;
      listening.add(plot);
      dragInStrip(plot);
      const overName = (/** @type {PointerEvent} */ { clientX, clientY }) => {
        const { left = 0 } = plot.element.querySelector('.nsewdrag[data-subplot="xy"]')?.getBoundingClientRect() ?? {};
        named = clientX < left ? lanes[Math.round(plot.pointAt(/** @type {MouseEvent} */ ({ clientX: left + 1, clientY })).y)] : undefined;
      };
      for (const type of /** @type {const} */ (["pointermove", "pointerdown"]))
        plot.element.addEventListener(type, overName, { capture: true });
    },

    /** @param {string} _ @param {Point} at */
    click(_, at) {
      const [from, to] = windowOf();
      if (named?.core !== undefined) return { ...ofCore(named.core), ...(!named.unit && toggled(named.core)) };
      if ("x2" in at)
        return shown.choice.window && { window: clampSpan([at.x2 * NS_PER_S, at.x2 * NS_PER_S], shown.model.plan.whole, to - from) };
      const lane = lanes[Math.round(at.y)];
      const row = lane && "x" in at ? lane.activities.events[spanAt(shown.model.plan.inks, lane, pixelAt(at.x))] : -1;
      return row >= 0 ? picking(row) : lane?.core === undefined ? undefined : ofCore(lane.core);
    },

    /** @param {string} _ @param {Point} at */
    hover(_, at) {
      if (named?.core !== undefined && !named.unit)
        return `Click to ${isOpen(named.core) ? "close" : "open"} the units of core ${named.core}`;
      const lane = lanes[Math.round(at.y)];
      return lane && "x" in at && describe(shown.model, lane, pixelAt(at.x));
    },
  };
}
