// Traffic: the selection is applied here, so that a report follows the window and the layer too.

import { bytes, count, percent, plural } from "../../shell/format.js";
import { facts, link, muted, paragraph, section, showIn, table } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { worded } from "../timeline/figure.js";
import { filled } from "../timeline/lanes.js";
import { loadRun } from "../timeline/run.js";
import { around, eventSelection, fitting, withValues } from "../timeline/selecting.js";
import { GLOBAL_MEMORY } from "../timeline/words.js";
import { gridArrays, matrixArrays } from "./figures.js";
import { amountText, capital, flowName, flowsIn, flowText, heaviest, placesOf, summary, total } from "./flows.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Data, Script } from "../../shell/types.js" */
/** @import { Choice, Flow } from "./flows.js" */

/** @typedef {{app: App, data: Data, network: Data, places: Map<number, Data>, layers: Data, flows: Flow[], choice: Choice}} Shown */

const [MATRIX, GRID] = ["Source by target", "On the chip"];
const LISTED = 10;

const isChosen =
  (/** @type {Shown} */ { choice: { flow } }) =>
  (/** @type {Flow} */ { source, target }) =>
    source === flow?.[0] && target === flow?.[1];

/** @param {Shown} shown @param {string} heading @param {Flow[]} flows @param {(flow: Flow) => string} name */
function flowTable(shown, heading, flows, name) {
  const { app, network, places, choice } = shown;
  const line = (/** @type {Flow} */ flow) => ({
    cells: [name(flow), flow.bytes < 0 ? "unknown" : bytes(flow.bytes), count(flow.messages)],
    onclick: () => app.select({ flow: flowName(network, places, flow) }),
    selected: isChosen(shown)(flow),
  });
  return table([heading, "size>", "messages>"], heaviest(flows, choice.measure).map(line), { limit: LISTED });
}

/** @param {Shown} shown @param {number[]} ends */
function flowSection(shown, ends) {
  const { app, data, network, flows, choice } = shown;
  const title = capital(ends.map((end) => shown.places.get(end).name).join(" → "));
  const flow = flows.find(isChosen(shown));
  if (!flow) return section(title, paragraph(`Nothing moves here ${choice.window ? "in this window" : "for this layer"}.`));
  const showFirst = async () => {
    const run = await loadRun(app, data.events);
    const { first = 0 } = flowsIn(run, shown.layers, choice).find(isChosen(shown)) ?? {};
    app.select({ ...eventSelection(run, first, data), window: around(run, first, [0, run.length], 1), flow: null, tab: "timeline" });
  };
  const share = percent(total([flow], choice.measure) / (total(flows, choice.measure) || 1));
  return section(
    title,
    paragraph(
      `${flowText(network, [flow])}. `,
      link("Show the first", () => app.frame.busy(showFirst)),
    ),
    facts([flow.bytes >= 0 && ["each, on average", bytes(flow.bytes / flow.messages)], ["of the total", share]]),
  );
}

/** @param {Shown} shown @param {number} core */
function coreSections(shown, core) {
  const { flows, places, choice } = shown;
  /** @param {string} verb @param {string} heading @param {"source" | "target"} own @param {"source" | "target"} other */
  const side = (verb, heading, own, other) => {
    const chosen = flows.filter((flow) => flow[own] === core);
    const title = `${capital(places.get(core).name)} ${verb} ${chosen.length ? amountText(total(chosen, choice.measure), choice.measure) : "nothing"}`;
    return section(title, chosen.length > 0 && flowTable(shown, heading, chosen, (flow) => places.get(flow[other]).name));
  };
  return [side("sends", "to", "source", "target"), side("gets", "from", "target", "source")];
}

/** @param {Shown} shown */
function inspection(shown) {
  const { app, network, places, flows, choice } = shown;
  const all = () =>
    flows.length ? flowTable(shown, "from → to", flows, (flow) => flowName(network, places, flow)) : muted("There are none.");
  const listing = choice.core === undefined ? section("The heaviest flows", all()) : coreSections(shown, choice.core);
  return [choice.flow && flowSection(shown, choice.flow), listing, showIn(app, ["timeline", "memory", "source"])];
}

/** @param {App} app @returns {Script} */
export function mount(app) {
  /** @type {Shown} */
  let shown;
  return {
    async fill(draft) {
      const { data } = draft;
      const [network, layers] = await Promise.all([app.load(data.network), "layer" in app.selection ? app.load(data.layers) : null]);
      const [places, whole] = [placesOf(network), /** @type {Flow[]} */ (rows(network.pairs))];
      const named = (/** @type {string} */ name) => whole.find((flow) => flowName(network, places, flow) === name);
      /** @type {Record<string, (value: Data) => boolean>} */
      const fits = {
        layer: (layer) => Boolean(layers?.names.includes(layer)),
        core: (core) => core >= 0 && places.has(core),
        flow: (name) => (name === "memory" ? places.has(GLOBAL_MEMORY) : named(name) !== undefined),
        traffic_measure: (measure) => measure === "messages" || (measure === "bytes" && network.is_sized),
      };
      const { window, layer, core, flow, traffic_measure: asked } = fitting(app, fits, data.lacks);
      const pair = flow && named(flow);
      const measure = asked ?? (network.is_sized ? "bytes" : "messages");
      const choice = {
        window,
        layer,
        measure,
        core: core ?? (flow === "memory" ? GLOBAL_MEMORY : undefined),
        flow: pair && [pair.source, pair.target],
      };
      const flows = window || layer !== undefined ? flowsIn(await loadRun(app, data.events), layers, choice) : whole;
      shown = { app, data, network, places, layers, flows, choice };

      [draft.headline, draft.detail] = summary(network, flows, choice);
      draft.figures[MATRIX] &&= filled(draft.figures[MATRIX], matrixArrays(network, flows, choice));
      draft.figures[GRID] &&= filled(draft.figures[GRID], gridArrays(network, flows, choice));
      const [controls, ...pictures] = withValues(draft.body, { traffic_measure: measure === "bytes" ? null : measure });
      draft.body = [window ? controls : { ...controls, of: [controls.of[0].slice(0, -1)] }, pictures];
      draft.inspector = inspection(shown);
      draft.note = worded(data.notes[flows.length > network.grid.most_arrows ? "some" : "all"], { pairs: plural(flows.length, "pair") });
      draft.arguments = choice;
      const columns = /** @type {const} */ (["source", "target", "messages", "bytes"]);
      draft.makeFrame = () => Object.fromEntries(columns.map((name) => [name, flows.map((each) => each[name])]));
    },

    /** A click on an empty cell of the matrix selects its source. */
    click(picture, { x, y }) {
      const groupOf = (/** @type {number} */ core) => shown.places.get(core).group;
      if (
        picture !== MATRIX ||
        shown.flows.some(({ source, target }) => groupOf(source) === Math.round(y) && groupOf(target) === Math.round(x))
      )
        return undefined;
      const core = [...shown.places.keys()].find((each) => groupOf(each) === Math.round(y)) ?? -1;
      return { core: core < 0 ? null : core, flow: core === GLOBAL_MEMORY ? "memory" : null, pc: null, round: null, step: null };
    },
  };
}
