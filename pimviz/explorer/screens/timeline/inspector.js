// The Timeline's inspector: the selected instruction and its causes, and the core's or the chip's time in the window.

import { h } from "../../shell/dom.js";
import { count, known, ns, percent, pj, plural } from "../../shell/format.js";
import { code, colour, facts, lineLink, link, muted, paragraph, section, showIn, swatch } from "../../shell/parts.js";
import { exactly, parts, placeName, position, story } from "./words.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Data, Span } from "../../shell/types.js" */
/** @import { Choice } from "./figure.js" */
/** @import { Model } from "./model.js" */

/**
 * What is shown, and what a link can do.
 * @typedef {object} Shown
 * @property {App} app
 * @property {Model} model
 * @property {Choice} choice
 * @property {Data} data the view's
 * @property {{row: number, cause: string}[]} causes
 * @property {boolean} hasMoreCauses
 * @property {(row: number) => void} pick
 * @property {(row: number) => void} zoomTo
 * @typedef {[colour: string, label: Data, ns: number]} Share
 */

const LISTED = 7;
const SPLIT = "By cause. Layers counts the time on local memory as part of each instruction, so its shares differ.";

const windowOf = (/** @type {Shown} */ { model, choice }) => /** @type {Span} */ (choice.window ?? model.plan.whole);
const within = (/** @type {Shown} */ { choice }) => (choice.window ? "in this window" : "over the whole run");
const sumOf = (/** @type {Share[]} */ entries) => entries.reduce((sum, [, , time]) => sum + time, 0);

/** @param {Share[]} pieces */
export function stackedBar(pieces) {
  const whole = sumOf(pieces);
  const piece = (/** @type {Share} */ [name, , time]) =>
    time > 0 && h("span", { style: `flex: ${time / whole}; background: ${colour(name)}` });
  return whole > 0 && h("div", { class: "pv-stack" }, pieces.map(piece));
}

/** Each one's share of their sum, the greatest first. @param {Share[]} entries */
function shares(entries) {
  const whole = sumOf(entries);
  const sorted = entries.filter(([, , time]) => time > whole * 1e-9).sort((a, b) => b[2] - a[2]);
  const rest = sorted.length > LISTED + 1 ? sorted.splice(LISTED) : [];
  const share = (/** @type {number} */ time) => percent(Math.round((1e9 * time) / whole) / 1e9);
  const lines = sorted.map(([name, label, time]) => [[swatch(name), label], h("span", { title: ns(time) }, share(time))]);
  return h(
    "div",
    { class: "pv-timeline-shares" },
    facts([...lines, rest.length > 0 && [plural(rest.length, "other"), share(sumOf(rest))]]),
  );
}

/** @param {Model} model @param {ArrayLike<number>} times by activity @returns {Share[]} */
const byActivity = ({ plan }, times, words = "doing") =>
  plan.activities.map((/** @type {Data} */ each, /** @type {number} */ kind) => [each.colour, each[words], times[kind]]);

/** @param {Shown} shown @param {number} row */
const eventLink = ({ model: { run }, pick }, row) => [link(run.opName(row), () => pick(row)), ` on core ${run.coreOf(row)}`];

/** @param {Shown} shown @param {number} row */
function eventFacts(shown, row) {
  const { app, model, data } = shown;
  const { run } = model;
  const { decode, dispatch, start, end, commit, bytes, group, line, partner, causeEvent } = run.events;
  const moment = (/** @type {[string, Float64Array]} */ [label, times]) => [
    label,
    known(times[row]) || run.mode !== "unknown" ? exactly(times[row]) : "unknown",
  ];
  const moments = Object.entries({ dispatched: dispatch, started: start, ended: end, committed: commit });
  const [layer, energy] = [model.layerOf(row), Number(run.name("energy", row))];
  return facts([
    layer && ["layer", link(layer, () => app.select({ layer }))],
    known(decode[row]) && moment(["decoded", decode]),
    ...(run.name("unit", row) === "scalar" ? [] : moments.map(moment)),
    bytes[row] !== 0 && ["size", bytes[row] < 0 ? "unknown" : `${count(bytes[row])} B`],
    group[row] >= 0 && ["array group", group[row]],
    energy > 0 && [known(end[row]) ? "energy" : "energy so far", pj(energy)],
    partner[row] >= 0 && ["partner", eventLink(shown, partner[row])],
    causeEvent[row] >= 0 && [
      "start held by",
      [`${run.name("cause", row)}: `, link(run.opName(causeEvent[row]), () => shown.pick(causeEvent[row]))],
    ],
    line[row] >= 0 && ["from line", data.isLowered ? lineLink(app, line[row]) : line[row]],
  ]);
}

/** @param {Shown} shown @param {number} row */
function eventSection(shown, row) {
  const { run, plan } = shown.model;
  const { waited, worked } = parts(run, row);
  const work = plan.activities[shown.model.workKind(row)].colour;
  const before = run.events.waitStart[row] - run.events.start[row] || 0;
  const [op, isStuck] = [run.opName(row), plan.stuckRows.includes(row)];
  return section(
    [op === "unknown" ? "An event" : code(op), ` on core ${run.coreOf(row)} `, muted(position(run, row))],
    paragraph(story(run, row, isStuck && plan.hangs), known(run.begin(row)) && [" ", link("Zoom to it", () => shown.zoomTo(row))]),
    stackedBar([
      [work, "", before],
      ["waiting", "", waited],
      [work, "", worked - before],
    ]),
    eventFacts(shown, row),
  );
}

/** The recorded causes lead up to an event's end. Of one that has none, they explain only its start. @param {Shown} shown @param {number} row */
function causeSections(shown, row) {
  const { app, causes } = shown;
  const { run, plan } = shown.model;
  if (run.mode === "unknown") return section("Why it waits", muted("Unknown: this trace records no causes."));
  /** @type {string | undefined} */
  const message = plan.messages[plan.stuckRows.indexOf(row)];
  const { waited, worked } = parts(run, row);
  const line = (/** @type {Data} */ { row: other, cause }, /** @type {number} */ index) => [
    h(
      "span",
      { style: `padding-left: ${Math.min(index, 3) * 4}px`, title: `Its part in the chain is mostly: ${cause}` },
      index > 0 && "↳ after ",
      eventLink(shown, other),
    ),
    `pc ${count(run.events.pc[other])}`,
  ];
  const further = () => app.select({ causes: 3 * causes.length }, { amend: true });
  const title = !known(run.events.end[row]) ? "What led up to it" : waited > worked ? "Why it waits" : "What it comes after";
  return [
    message && section("Why it never ends", paragraph(`C${message.slice(1)}.`.split("`").map((part, at) => (at % 2 ? code(part) : part)))),
    causes.length > 0 &&
      section(
        title,
        h("div", { class: "pv-cause-chain" }, facts(causes.map(line))),
        shown.hasMoreCauses && paragraph(muted(link("further back", further))),
      ),
  ];
}

/** @param {Shown} shown @param {number} line */
function lineSection(shown, line) {
  const { model } = shown;
  const rows = model.rowsOfLine(line);
  if (rows.length === 0) return section(`Line ${line}`, paragraph("No instruction comes from this line."));
  const sum = (/** @type {"worked" | "waited"} */ part) => ns(rows.reduce((total, row) => total + (parts(model.run, row)[part] || 0), 0));
  const cost = model.once(`line cost ${line}`, () => [
    ["work", sum("worked")],
    ["waiting", sum("waited")],
  ]);
  const first = rows.find((row) => known(model.run.events.start[row])) ?? rows[0];
  return section(
    `Line ${line}`,
    paragraph(`It gives ${plural(rows.length, "instruction")}, underlined in the lanes.`),
    facts([...cost, ["first", eventLink(shown, first)]]),
  );
}

/** @param {Shown} shown @param {number} core */
function coreSection(shown, core) {
  const { app, model } = shown;
  const [window, slot] = [windowOf(shown), model.run.cores.indexOf(core)];
  const entries = byActivity(model, model.core(core).totals(...window));
  /** @type {Share[]} */
  const waits = model
    .waits(core, window)
    .map(([peer, time]) => [
      "waiting",
      ["waits for ", link(placeName(peer), () => app.select({ core: peer, pc: null, round: null }))],
      time,
    ]);
  /** @type {Share[]} */
  const others = entries.map(([name, label, time]) => [name, label, name === "waiting" && time > 0 ? time - sumOf(waits) : time]);
  const [finish, rounds, length] = [model.plan.coreTable.finish_ns[slot], model.plan.coreTable.rounds[slot], sumOf(entries)];
  const totals = [
    model.plan.explains && length > 0 && ["of the critical path", percent(Math.round((1e9 * model.held(core, window)) / length) / 1e9)],
    known(finish) && ["finishes at", ns(finish)],
    known(rounds) && ["rounds", count(rounds)],
  ];
  return section(
    `Core ${core} ${within(shown)}`,
    stackedBar(entries),
    shares([...others, ...waits]),
    h("div", { class: "pv-after" }, facts(totals)),
  );
}

/** @param {Shown} shown */
function chipSections(shown) {
  const { model } = shown;
  const sums = new Float64Array(model.plan.activities.length);
  for (const track of model.cores.values()) {
    for (const [kind, time] of track.totals(...windowOf(shown)).entries()) sums[kind] += time;
  }
  const breakdown = (/** @type {string} */ title, /** @type {Share[]} */ entries, /** @type {Data} */ note = null) =>
    sumOf(entries) > 0 && section(`${title} ${within(shown)}`, stackedBar(entries), shares(entries), note);
  const split = model.layers && h("div", { class: "pv-after" }, muted(SPLIT));
  return [
    breakdown("All cores", byActivity(model, sums)),
    model.plan.explains && breakdown("Critical path", byActivity(model, model.path.totals(...windowOf(shown)), "label"), split),
  ];
}

/** @param {Shown} shown @param {Data[]} notes Python's sections */
export function inspection(shown, [stuck, totals, assumed, layers]) {
  const { app, data } = shown;
  const { event, core, line } = shown.choice;
  const tabs = ["source", "memory", app.selection.line && "strided", "traffic", shown.model.layers && "layers", "sweep"];
  const links = showIn(
    app,
    tabs.filter(Boolean),
    data.picking.stage && !app.selection.line ? { stage: data.picking.stage, pc: app.selection.pc } : {},
  );
  const own = core === undefined ? [totals, chipSections(shown)] : coreSection(shown, core);
  const key = shown.choice.colour === "layer" && core === undefined && layers;
  const ofEvent = event !== undefined && [eventSection(shown, event), causeSections(shown, event)];
  return [ofEvent, line !== undefined && lineSection(shown, line), stuck, key, own, core === undefined && assumed, links];
}
