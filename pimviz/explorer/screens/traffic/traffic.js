// Traffic: who talks to whom?

import { h, replace } from "../../shell/dom.js";
import { bytes, count, known, percent, plural, timeSpan } from "../../shell/format.js";
import { caption, colour, facts, legend, link, muted, paragraph, picker, section, showIn, spacer, table, toolbar } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { loadRun } from "../timeline/run.js";
import { around } from "../timeline/axis.js";
import { eventSelection } from "../timeline/selecting.js";
import { GLOBAL_MEMORY, placeName } from "../timeline/words.js";
import { SHADES, amountText, firstMessage, flowText, flowsIn, shadeLimit, total } from "./flows.js";
import { grid } from "./grid.js";
import { matrix } from "./matrix.js";

const BETWEEN = 24;
const AROUND_PICTURES = 104;
const LISTED = 10;

const capital = (text) => text[0].toUpperCase() + text.slice(1);
const heaviest = ({ measure }, flows) => [...flows].sort((a, b) => b[measure] - a[measure]);
const short = (core) => (core === GLOBAL_MEMORY ? "memory" : core < 0 ? "?" : core);

function headline(scene, answer) {
  const { flows, measure, window } = scene;
  if (!window) return [answer.headline, answer.detail];
  const [top] = heaviest(scene, flows);
  const detail = "Only messages that end in the selected window are counted.";
  if (!top) return [`No message ends in ${timeSpan(window)}`, detail];
  const share = percent(top[measure] / total(flows, measure));
  return [`In ${timeSpan(window)} the heaviest flow is from ${placeName(top.source)} to ${placeName(top.target)}: ${amountText(top[measure], measure)}, ${share}`, detail];
}

function flowTable(scene, heading, flows, name) {
  const cells = (flow) => [name(flow), flow.bytes < 0 ? "unknown" : bytes(flow.bytes), count(flow.messages)];
  const lines = heaviest(scene, flows).map((flow) => ({ cells: cells(flow), onclick: () => scene.select(flow), selected: flow === scene.flow }));
  return table([heading, "size>", "messages>"], lines, { limit: LISTED });
}

function flowSection(app, { flow, flows, measure, window }, answer) {
  const showFirst = async () => {
    const run = await loadRun(app);
    const row = firstMessage(run, flow, window?.[0] ?? 0);
    app.select({ ...eventSelection(app, run, row, answer.stage), window: around([run.begin(row), run.finish(row)], [0, run.length]), tab: "timeline" });
  };
  return section(
    `${capital(placeName(flow.source))} → ${placeName(flow.target)}`,
    paragraph(`${flowText(flow)}. `, link("Show the first", showFirst)),
    facts([flow.bytes >= 0 && ["each, on average", bytes(flow.bytes / flow.messages)], ["of all traffic", percent(Math.max(0, flow[measure]) / total(flows, measure))]]),
  );
}

function coreSections(scene) {
  const { flows, core, measure } = scene;
  const side = (verb, heading, own, other) => {
    const chosen = flows.filter((flow) => flow[own] === core);
    const title = `${capital(placeName(core))} ${verb} ${chosen.length ? amountText(total(chosen, measure), measure) : "nothing"}`;
    return section(title, chosen.length > 0 && flowTable(scene, heading, chosen, (flow) => placeName(flow[other])));
  };
  return [side("sends", "to", "source", "target"), side("gets", "from", "target", "source")];
}

function shadeLegend({ most, inks }, measure) {
  const step = (opacity, shade) => {
    const limit = Math.floor(shadeLimit(shade, most));
    const sample = h("span", { class: "pv-swatch", style: `background: color-mix(in srgb, ${colour(inks.has("transfer") ? "transfer" : "memory")} ${100 * opacity}%, transparent)` });
    return limit > (shade ? Math.floor(shadeLimit(shade - 1, most)) : 0) && h("span", null, sample, `≤ ${measure === "bytes" ? bytes(limit) : count(limit)}`);
  };
  return h("div", { class: "pv-legend" }, SHADES.map(step));
}

/** The selection as a core (which may be global memory) and a flow. `pair` is the source and target of the flow. */
function chosenIn(app, flows, places) {
  const { core, pair } = app.selection;
  const own = places.some((place) => place.core === core) ? core : null;
  const ends = Array.isArray(pair) ? pair : [];
  const flow = flows.find(({ source, target }) => source === ends[0] && target === ends[1] && ends.includes(own)) ?? null;
  return { core: own ?? (ends.length === 1 ? GLOBAL_MEMORY : null), flow };
}

export function mount(app, panel) {
  const select = (subject) => {
    const isFlow = known(subject?.source);
    const ends = isFlow ? [subject.source, subject.target] : subject === GLOBAL_MEMORY ? [subject] : null;
    const core = isFlow ? (ends.includes(app.selection.core) ? app.selection.core : ends.find((end) => end >= 0)) : subject >= 0 ? subject : null;
    app.select({ core, pair: ends, pc: null, round: null, step: null });
  };
  return {
    async update() {
      const answer = await app.ask("traffic", { run: app.run });
      const { window } = app.selection;
      const flows = window ? flowsIn(await loadRun(app), window) : rows(answer.pairs);
      const places = rows(answer.places);
      const sized = flows.some((flow) => flow.bytes > 0);
      const measure = sized && app.selection.measure !== "messages" ? "bytes" : "messages";
      const scene = { flows, places, layout: answer.layout, measure, window, select, ...chosenIn(app, flows, places) };

      panel.headline(...headline(scene, answer));
      const listing = () => section("The heaviest flows", flows.length ? flowTable(scene, "from → to", flows, ({ source, target }) => `${short(source)} → ${short(target)}`) : muted("There are none."));
      panel.inspect(scene.flow && flowSection(app, scene, answer), scene.core === null ? listing() : coreSections(scene), showIn(app, ["timeline", "memory", "source"]));

      const [half, height] = [(panel.width - BETWEEN) / 2, Math.max(240, panel.height - AROUND_PICTURES)];
      const cells = matrix(scene, half - 12, height);
      const chip = grid(scene, panel.width - BETWEEN - Math.max(Number(cells.svg.getAttribute("width")), half - 40), height);
      const measures = picker("Measure", [["bytes", "bytes"], ["messages", "messages"]], measure, (value) => app.select({ measure: value === "bytes" ? null : value }));
      replace(
        panel.body,
        toolbar(legend([["transfer", "between cores"], ["memory", "with global memory"]]), spacer(), window && link("Whole run", () => app.select({ window: null })), sized && measures),
        h(
          "div",
          { class: "pv-traffic" },
          h("div", { style: `width: ${Math.max(Number(cells.svg.getAttribute("width")), half - 40)}px` }, caption("Source by target", cells.summed ? "neighbouring cores summed" : measure), cells.svg, shadeLegend(cells, measure)),
          h("div", null, caption("On the chip", answer.layout ? `${answer.layout.join(" × ")} grid` : "layout not given: cores in order"), chip.svg),
        ),
      );
      const shown = chip.leftOut ? `the matrix has all, and the grid leaves out the ${count(chip.leftOut)} lightest` : "all shown";
      panel.footer(`${answer.origin} · ${plural(flows.length, "pair")}, ${shown}`, {
        csv: () => (flows.length ? flows : answer.pairs),
        python: `trace = ${answer.python}\npimviz.traffic(trace)\npimviz.plots.traffic_matrix(trace)\npimviz.plots.traffic_grid(trace)`,
      });
    },
  };
}
