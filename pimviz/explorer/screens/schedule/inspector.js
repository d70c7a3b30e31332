// The Schedule screen's inspector: one task, or the schedule as a whole.

import { label, picture, rule, scale } from "../../shell/chart.js";
import { h, s } from "../../shell/dom.js";
import { bytes, count, percent, plural, shorten } from "../../shell/format.js";
import { code, colour, facts, fault, lineLink, link, muted, paragraph, section, showIn, table } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { amount } from "./marks.js";
import { links } from "./times.js";

const LISTED = 8;
const WAYS = { weights: "as a weight", body: "inside its body" };

export const taskName = (graph, task) => `task ${shorten(String(graph.ids[task]), 40)}`;

/** A sentence on what holds the task back. */
function whyItStarts({ graph, plan, now, task }, taskLink) {
  if (now.start[task] === 0) return "It starts at once.";
  const edge = links(graph).into[task].find(now.holds);
  if (edge === undefined) {
    const before = plan.order.slice(0, plan.order.indexOf(task)).findLast((other) => now.core[other] === now.core[task]);
    return ["Its data is ready, but ", taskLink(before), " has the core until then."];
  }
  const parent = graph.edges.source[edge];
  return now.cost(edge) > 0 ? ["It waits for the data of ", taskLink(parent), `, which takes ${amount(now.cost(edge))} to send.`] : ["It starts as soon as ", taskLink(parent), " has finished."];
}

function edgeTable({ graph, now }, title, chosen, otherEnd, taskLink) {
  const { edges } = graph;
  const read = (edge) => (edges.used_bytes[edge] < edges.bytes[edge] ? `${bytes(edges.used_bytes[edge])} of ${bytes(edges.bytes[edge])}` : bytes(edges.bytes[edge]));
  const cells = (edge) => [taskLink(otherEnd[edge]), ...(edges.bytes ? [read(edge)] : []), now.cost(edge) === 0 && edges.weight[edge] > 0 ? muted("free") : amount(edges.weight[edge])];
  return chosen.length > 0 && section(title, table(["", ...(edges.bytes ? ["read>"] : []), "cost>"], chosen.map(cells), { limit: LISTED }));
}

function missedSection(app, { graph, now }, taskLink, task = null) {
  const missed = graph.missed ? rows(graph.missed).filter(({ source, target }) => task === null || source === task || target === task) : [];
  const describe = ({ source, target, through, line }) => [[
    taskLink(target), " needs ", taskLink(source), WAYS[through] ? ` ${WAYS[through]}` : [" through ", code(through)], " on ", lineLink(app, line, `line ${line}`),
    now.start[target] < now.finish[source] && fault(", but starts before it has finished"), ".",
  ]];
  return missed.length > 0 && section("Missed by Raptor's rule", h("div", { class: "pv-schedule-no-heading" }, table([""], missed.map(describe), { limit: LISTED })));
}

function overestimatedSection({ graph }, taskLink) {
  const { edges } = graph;
  const excess = (edge) => edges.bytes[edge] - edges.used_bytes[edge];
  const over = edges.bytes ? Array.from(edges.source.keys()).filter(excess).sort((a, b) => excess(b) - excess(a)) : [];
  const cells = (edge) => [[taskLink(edges.source[edge], true), " → ", taskLink(edges.target[edge], true)], bytes(edges.bytes[edge]), bytes(edges.used_bytes[edge])];
  return over.length > 0 && section("Overestimated by Raptor's rule", table(["edge", "counted>", "read>"], over.map(cells), { limit: 5 }));
}

function taskSections(app, view, taskLink) {
  const { graph, plan, now, task } = view;
  const { into, outOf } = links(graph);
  const { name, line, weight } = graph.tasks;
  const placed = now.core[task] >= 0;
  return [
    section(
      [taskName(graph, task), placed ? ` on core ${now.core[task]} ` : ", not placed yet ", name && code(name[task])],
      paragraph(whyItStarts(view, taskLink), now.slack[task] === 0 && " It is on the critical path."),
      facts([
        [graph.estimated ? "weight, estimated" : "weight", amount(weight[task])],
        [placed ? "start" : "earliest start", amount(now.start[task])],
        placed && ["finish", amount(now.finish[task])],
        ["slack", amount(now.slack[task])],
        plan.steps && ["placed by DCP at", link(`step ${count(plan.steps.indexOf(task) + 1)}`, () => app.select({ replay: plan.steps.indexOf(task) + 1 }))],
        line && ["from line", lineLink(app, line[task])],
      ]),
    ),
    edgeTable(view, "Needs", into[task], graph.edges.source, taskLink),
    edgeTable(view, "Feeds", outOf[task], graph.edges.target, taskLink),
    missedSection(app, view, taskLink, task),
    line && showIn(app, ["source"], { line: line[task], value: null }),
  ];
}

function wholeSections(app, view, taskLink) {
  const { graph, plan, now } = view;
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const work = sum(graph.tasks.weight);
  const sent = Array.from(graph.edges.source.keys()).filter((edge) => now.cost(edge) > 0);
  const critical = Array.from(now.slack.keys()).filter((task) => now.slack[task] === 0).sort((a, b) => now.start[a] - now.start[b]);
  const cells = (task) => [taskLink(task), now.core[task] < 0 ? muted("none") : now.core[task], amount(now.start[task])];
  return [
    view.step === null && section(
      "The schedule",
      facts([
        ["makespan", amount(plan.makespan)],
        ["lower bound", amount(plan.bound)],
        ["on one core", amount(work)],
        plan.makespan > 0 && ["cores are busy", percent(work / plan.makespan / plan.used)],
        ["edges sent", `${count(sent.length)} of ${count(graph.edges.source.length)}`],
      ]),
    ),
    missedSection(app, view, taskLink),
    overestimatedSection(view, taskLink),
    critical.length > 0 && section(["Critical path ", muted(plural(critical.length, "task"))], table(["", "core>", "start>"], critical.map(cells), { limit: LISTED })),
  ];
}

/** The schedule's length after each of DCP's steps. */
function replaySection({ plan, step, lengths }) {
  const width = 208;
  const [least, most] = [Math.min(...lengths), Math.max(...lengths)];
  const [x, y] = [scale([0, plan.steps.length], [52, width - 4]), scale([least, most], [52, 8])];
  const d = lengths.map((length, at) => (at ? `H${x(at)}V${y(length)}` : `M${x(0)} ${y(length)}`)).join("");
  const chart = picture(
    width, 60, "Length after each step",
    [...new Set([least, most])].map((length) => [rule(52, y(length), width, y(length)), label(46, y(length), amount(length), { class: "pv-end" })]),
    s("path", { d, fill: "none", stroke: colour("crossbar"), "stroke-width": 1.5 }),
    s("circle", { cx: x(step), cy: y(lengths[step]), r: 3.5, fill: colour("text") }),
  );
  return section("Length after each step", chart);
}

/** `choose(task)` selects a task. */
export function inspect(app, view, choose) {
  const taskLink = (task, short = false) => link(short ? shorten(String(view.graph.ids[task]), 12) : taskName(view.graph, task), () => choose(task));
  return [(view.task === null ? wholeSections : taskSections)(app, view, taskLink), view.step !== null && replaySection(view)];
}
