// The inspector of the Timeline: the selected instruction and its causes, the core or chip in the window, the run.

import { h } from "../../shell/dom.js";
import { count, known, ns, percent, pj, plural } from "../../shell/format.js";
import { code, colour, facts, fault, lineLink, link, muted, paragraph, section, showIn, swatch, table } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { stageSelection } from "./selecting.js";
import { doing, exactly, parts, placeName, position, story, withCode } from "./words.js";

const LISTED = 7;

/** `pieces` are `[colour name, amount]`. */
export function stackedBar(pieces) {
  const whole = pieces.reduce((sum, [, amount]) => sum + amount, 0);
  const piece = ([name, amount]) => amount > 0 && h("span", { style: `flex: ${amount / whole}; background: ${colour(name)}` });
  return whole > 0 && h("div", { class: "pv-stack" }, pieces.map(piece));
}

/** Shares of `whole`, the greatest first. `entries` are `[colour name, label, amount]`. */
function shares(entries, whole) {
  const sorted = entries.filter(([, , amount]) => amount > whole * 1e-9).sort((a, b) => b[2] - a[2]);
  const rest = sorted.length > LISTED + 1 ? sorted.splice(LISTED) : [];
  const share = (amount) => percent(Math.round((1e9 * amount) / whole) / 1e9);
  const list = facts([
    ...sorted.map(([name, label, amount]) => [[swatch(name), label], h("span", { title: ns(amount) }, share(amount))]),
    rest.length > 0 && [plural(rest.length, "other"), share(rest.reduce((sum, [, , amount]) => sum + amount, 0))],
  ]);
  return h("div", { class: "pv-timeline-shares" }, list);
}

function eventLink({ run, pick }, row) {
  return [link(run.opName(row), () => pick(row)), ` on core ${run.coreOf(row)}`];
}

function eventFacts(scene) {
  const { app, run, row, notes } = scene;
  const { decode, dispatch, start, end, commit, bytes, group, line, partner, causeEvent, energy } = run.events;
  const own = run.mode !== "unknown";
  const moment = (label, time) => [label, known(time) || own ? exactly(time) : "unknown"];
  const scalar = run.name("unit", row) === "scalar";
  const cause = run.name("cause", row);
  return facts([
    known(decode[row]) && moment("decoded", decode[row]),
    ...(scalar ? [] : [moment("dispatched", dispatch[row]), moment("started", start[row]), moment("ended", end[row]), moment("committed", commit[row])]),
    bytes[row] !== 0 && ["size", bytes[row] < 0 ? "unknown" : `${count(bytes[row])} B`],
    group[row] >= 0 && ["array group", group[row]],
    energy[row] > 0 && ["energy", pj(energy[row])],
    partner[row] >= 0 && ["partner", eventLink(scene, partner[row])],
    causeEvent[row] >= 0 && ["held by", [`${cause}: `, link(run.opName(causeEvent[row]), () => scene.pick(causeEvent[row]))]],
    line[row] >= 0 && ["from line", app.stageInfo.kind === "dump" && notes.stage === app.stage ? lineLink(app, line[row]) : line[row]],
  ]);
}

function eventSection(scene) {
  const { run, model, row } = scene;
  const { waited, worked } = parts(run, row);
  const work = model.unitActivities[model.workKind(run, row)].colour;
  const before = run.events.waitStart[row] - run.events.start[row] || 0;
  const op = run.opName(row);
  return section(
    [op === "unknown" ? "An event" : code(op), ` on core ${run.coreOf(row)} `, muted(position(run, row))],
    paragraph(story(run, row), known(run.begin(row)) && [" ", link("Zoom to it", () => scene.zoomTo(row))]),
    stackedBar([[work, before], ["waiting", waited], [work, worked - before]]),
    eventFacts(scene),
  );
}

function causeSection(scene) {
  const { run, row, causes } = scene;
  if (run.mode === "unknown") return section("Why it waits", muted("Unknown: this trace records no causes."));
  if (!causes.length) return null;
  const { waited, worked } = parts(run, row);
  const line = ({ row: other, cause }, index) => [
    h("span", { style: `padding-left: ${Math.min(index, 3) * 4}px`, title: `Its part in the chain is mostly: ${cause}` }, index > 0 && "↳ after ", eventLink(scene, other)),
    `pc ${count(run.events.pc[other])}`,
  ];
  return section(
    waited > worked ? "Why it waits" : "What it comes after",
    h("div", { class: "pv-cause-chain" }, facts(causes.map(line))),
    scene.traceFurther && paragraph(muted(link("further back", scene.traceFurther))),
  );
}

function lineSection(scene) {
  const { app, run, lineRows } = scene;
  const sum = (part) => lineRows.reduce((total, row) => total + (parts(run, row)[part] || 0), 0);
  const title = `Line ${app.selection.line}`;
  if (!lineRows.length) return section(title, paragraph("No instruction comes from this line."));
  const first = lineRows.find((row) => known(run.events.start[row])) ?? lineRows[0];
  const cost = scene.model.once(`line cost ${app.selection.line}`, () => [["work", ns(sum("worked"))], ["waiting", ns(sum("waited"))]]);
  return section(title, paragraph(`It gives ${plural(lineRows.length, "instruction")}, underlined in the lanes.`), facts([...cost, ["first", eventLink(scene, first)]]));
}

function coreSection({ app, model, notes, window, within, core }) {
  const { times } = model.time(core, window);
  const waits = model.waits(core, window);
  const named = waits.reduce((sum, [, time]) => sum + time, 0);
  const entries = model.activities.map((activity, kind) => [activity.colour, doing(activity), times[kind] - (activity.colour === "waiting" ? named : 0)]);
  const other = ([peer, time]) => ["waiting", ["waits for ", link(placeName(peer), () => app.select({ core: peer, pc: null, round: null }))], time];
  const { finish_ns: finish, rounds } = rows(notes.cores).find((each) => each.core === core);
  const length = Math.min(window[1], model.length) - window[0];
  return section(
    `Core ${core} ${within}`,
    stackedBar(model.activities.map(({ colour: name }, kind) => [name, times[kind]])),
    shares([...entries, ...waits.map(other)], length),
    h("div", { class: "pv-after" }, facts([
      model.path.known && length > 0 && ["of the critical path", percent((model.held(window).get(core) ?? 0) / length)],
      known(finish) && ["finishes at", ns(finish)],
      known(rounds) && ["rounds", count(rounds)],
    ])),
  );
}

function chipSections({ model, window, within }) {
  const sums = new Float64Array(model.activities.length);
  for (const core of model.cores) model.time(core, window).times.forEach((time, kind) => (sums[kind] += time));
  const breakdown = (title, activities, times, words) => {
    const whole = times.reduce((sum, time) => sum + time, 0);
    const entries = activities.map((activity, kind) => [activity.colour, words(activity), times[kind]]);
    return whole > 0 && section(`${title} ${within}`, stackedBar(entries.map(([name, , time]) => [name, time])), shares(entries, whole));
  };
  return [
    breakdown("All cores", model.activities, sums, doing),
    model.path.known && breakdown("Critical path", model.path.activities, model.pathTrack.totals(...window), ({ label }) => label),
  ];
}

function stuckSection({ app, run, stuck, pick }) {
  const line = ({ core, pc, message, reason }) => {
    const [, ...rest] = message.split(",");
    const row = run.rowAt(core, pc);
    const name = link(`Core ${core}`, () => pick(row));
    const source = run.events.line[row] > 0 && muted(" Line ", lineLink(app, run.events.line[row]), ".");
    return { cells: [[reason === "behind" ? name : fault(name), ",", withCode(rest.join(",")), ".", source]] };
  };
  const ordered = [...stuck].sort((a, b) => (a.reason === "behind") - (b.reason === "behind"));
  return section("Who waits for whom", h("div", { class: "pv-headless" }, table([""], ordered.map(line), { limit: 12 })));
}

function runSection({ model, notes, stuck }) {
  const throughput = model.mode === "throughput";
  const total = (value, format) => (stuck.length ? "none: it hangs" : known(value) ? format(value) : "unknown");
  return section(
    "The run",
    facts([
      [throughput ? "simulated" : "latency", total(model.length, ns)],
      throughput && ["outputs", count(notes.outputs)],
      throughput && notes.outputs > 0 && ["time for each", ns(model.length / notes.outputs)],
      !stuck.length && ["energy", total(notes.energy, pj)],
      !stuck.length && ["power", total(notes.power, (power) => `${count(Number(power.toPrecision(3)))} mW`)],
    ]),
  );
}

function peerSection({ name, note, figures }) {
  return section(["pimsim-nn's report ", muted(name)], paragraph(note), table(["", "it printed>", "pimviz>"], figures));
}

export function inspection(scene) {
  const { app, notes, row, core, stuck, lineRows } = scene;
  const kept = { line: app.selection.line, pc: app.selection.pc };
  const links = showIn(app, ["source", "memory", "strided", "traffic", "sweep"].filter((tab) => tab !== "strided" || kept.line), { ...stageSelection(app, notes.stage), ...kept });
  if (row >= 0) return [eventSection(scene), causeSection(scene), stuck.length > 0 && stuckSection(scene), coreSection(scene), links];
  return [
    lineRows && lineSection(scene),
    stuck.length > 0 && stuckSection(scene),
    core === null ? [runSection(scene), notes.peer.map(peerSection), chipSections(scene)] : coreSection(scene),
    links,
    core === null && notes.assumptions.length > 0 && section("Assumed", notes.assumptions.map((text) => paragraph(muted(withCode(text))))),
  ];
}
