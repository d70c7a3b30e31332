// Compare, for runs: the lanes are filled here, so that a zoom needs no Python. `plots.compare_runs` gives the same.

import { BINS } from "../timeline/figure.js";
import { filled, inLegend, laneArrays, NS_PER_S, polygons } from "../timeline/lanes.js";
import { loadModel } from "../timeline/script.js";
import { fitting, withValues } from "../timeline/selecting.js";
import { Track } from "../timeline/track.js";
import { describe } from "../timeline/words.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Data, Figure, Script, Span } from "../../shell/types.js" */
/** @import { Model } from "../timeline/model.js" */
/** @typedef {{window?: Span, core?: number, colour: string, arrange: string}} Choice */

const PICTURE = "Runs";

/** For each plan, its painted tracks. @type {WeakMap<object, Map<string, Track>>} */
const paintings = new WeakMap();

/** @param {Data} plan `lanes_data` @param {Model[]} models @param {string} colour @param {[number, number] | null} place */
function laneOf(plan, models, colour, place) {
  if (!place) return { tracks: [new Track(new Float64Array(1), new Uint8Array(0), plan.inks.length, new Int32Array(0))] };
  const [side, core] = place;
  const [model, table, key] = [models[side], plan.tables[colour][side], `${colour} ${place}`];
  const { edges, kinds, events } = model.core(core);
  const painted = paintings.get(plan) ?? new Map();
  paintings.set(plan, painted);
  const inks = () => Uint8Array.from(kinds, (kind) => table[Number(kind)]);
  if (!painted.has(key)) painted.set(key, new Track(edges, inks(), plan.inks.length, events));
  const caption = (/** @type {number} */ span) =>
    events[span] >= 0 && model.plan.activities[kinds[span]].role === "work" && model.run.opName(events[span]);
  return { tracks: [painted.get(key)], caption };
}

/** @param {Figure} figure @param {Data} plan @param {Model[]} models @param {Choice} choice */
export function runsFigure(figure, plan, models, { window = plan.whole, core, colour, arrange }) {
  /** @type {{lanes: ([number, number] | null)[], arrays: Data, layout: Data}} */
  const { lanes, arrays, layout } = plan.arranged[arrange];
  const painted = lanes.map((place) => laneOf(plan, models, colour, place));
  const selected = polygons(lanes.flatMap((place, y) => (place && place[1] === core ? [[...window, y - 0.5, y + 0.5]] : [])));
  return filled(
    figure,
    { ...laneArrays(painted, plan, window, BINS), ...inLegend(plan.legends[colour]), ...arrays, selected },
    { ...layout, xaxis: { ...layout.xaxis, range: window.map((end) => end / NS_PER_S) } },
  );
}

/** @param {App} app @returns {Script} */
export function mountRuns(app) {
  /** @type {{plan: Data, models: Model[], choice: Choice}} */
  let shown;
  const placeAt = (/** @type {number} */ y) => shown.plan.arranged[shown.choice.arrange].lanes[Math.round(y)];
  const ofCore = (/** @type {number | null} */ core) => ({ core, pc: null, round: null, step: null });

  /** @param {KeyboardEvent} event */
  function stepCore({ key }) {
    const { cores } = shown.plan;
    const at = cores.indexOf(shown.choice.core) + (key === "ArrowUp" ? -1 : 1);
    app.select(ofCore(cores[Math.max(0, Math.min(cores.length - 1, at))] ?? null));
  }

  return {
    keys: [{ keys: ["ArrowUp", "ArrowDown"], label: "↑ ↓", text: "previous, next core", action: stepCore }],
    async fill(draft) {
      const loading = draft.data.runs.map((/** @type {Data} */ handles) => loadModel(app, handles));
      const [plan, ...models] = await Promise.all([app.load(draft.data.plan), ...loading]);
      const fits = {
        core: (/** @type {number} */ core) => plan.cores.includes(core),
        arrange: (/** @type {string} */ name) => Object.hasOwn(plan.arranged, name),
      };
      const { window, core, colour: asked, arrange = "runs" } = fitting(app, fits, { core: "These runs have no core {}" });
      const colour = Object.hasOwn(plan.tables, asked) ? asked : "unit";
      const choice = { window, core, colour, arrange };
      shown = { plan, models, choice };
      draft.figures[PICTURE] &&= runsFigure(draft.figures[PICTURE], plan, models, choice);
      draft.body = withValues(draft.body, { colour: colour === "unit" ? null : colour, arrange: arrange === "runs" ? null : arrange });
      draft.inspector = [plan.sections[core], draft.inspector];
      draft.arguments = choice;
    },
    click: (_, at) => ofCore(placeAt(at.y ?? at.y2)?.[1] ?? null),
    hover(_, at) {
      const place = "x" in at && placeAt(at.y);
      if (!place) return null;
      const { plan, models, choice } = shown;
      const [model, core, [from, to]] = [models[place[0]], place[1], choice.window ?? plan.whole];
      const lane = { core, activities: model.core(core), tracks: [model.painted(model.core(core), choice.colour, choice)] };
      const words = describe(model, lane, [at.x * NS_PER_S - (to - from) / BINS / 2, at.x * NS_PER_S + (to - from) / BINS / 2]);
      return words && [`${plan.names[place[0]]}: `, words];
    },
  };
}
