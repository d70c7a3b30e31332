// The changes between two sides, as sections of the inspector.

import { h } from "../../shell/dom.js";
import { count, known, ns, percent, pj } from "../../shell/format.js";
import { code, colour, facts, fault, muted, paragraph, section, table } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { doing, withCode } from "../timeline/words.js";

const LISTED = 6;

export const signed = (value, format) => (!known(value) ? "unknown" : value === 0 ? "same" : `${value < 0 ? "−" : "+"}${format(Math.abs(value))}`);

export function totalsTable(totals) {
  const change = (total) => (!known(total.change) ? "" : known(total.percent) ? signed(total.percent / 100, percent) : signed(total.change, count));
  const line = (total) => [muted(total.label), total.a, total.b, h(total.change ? "b" : "span", { class: total.change ? null : "pv-muted" }, change(total))];
  return h("div", { class: "pv-totals" }, table(["", "A>", "B>", "change>"], totals.map(line)));
}

/** Changes as bars to the left (less) or right (more) of a middle line. `entries` are `[colour name, label, change]`. */
export function changeBars(entries, format) {
  const sorted = entries.filter(([, , change]) => Math.abs(change) > 1e-6).sort((a, b) => Math.abs(b[2]) - Math.abs(a[2]));
  if (!sorted.length) return muted("No change.");
  const rest = sorted.length > LISTED + 1 ? sorted.splice(LISTED) : [];
  if (rest.length) sorted.push(["waiting", `${rest.length} others`, rest.reduce((sum, [, , change]) => sum + change, 0)]);
  const most = Math.max(...sorted.map(([, , change]) => Math.abs(change)));
  const line = ([name, label, change]) => {
    const width = Math.max(1, (50 * Math.abs(change)) / most);
    const bar = h("i", { style: `left: ${change < 0 ? 50 - width : 50}%; width: ${width}%; background: ${colour(name)}` });
    return [muted(label), h("span", { class: "pv-change-bar" }, bar), h("span", null, signed(change, format))];
  };
  return h("div", { class: "pv-changes" }, sorted.map(line));
}

/** The change in each activity, by `groupOf(row)`. Time after a core has finished is left out. */
export function byActivity({ rows: changes, activities }, groupOf) {
  const groups = new Map();
  changes.activity.forEach((kind, index) => {
    if (!groups.has(groupOf(index))) groups.set(groupOf(index), new Float64Array(activities.length));
    if (activities[kind].role !== "none") groups.get(groupOf(index))[kind] += changes.change_ns[index];
  });
  return groups;
}

function coreSection(changes, core) {
  const own = rows(changes.cores).find((each) => each.core === core);
  const { rows: stalls, activities } = changes.stalls;
  const entries = [];
  stalls.core.forEach((each, index) => {
    const activity = activities[stalls.activity[index]];
    const words = activity.colour === "waiting" ? stalls.cause.names[stalls.cause.codes[index]].replace("waiting", "waits") : doing(activity);
    if (each === core && activity.role !== "none") entries.push([activity.colour, words, stalls.change_ns[index]]);
  });
  const pair = (name, format) => (known(own[`a_${name}`]) || known(own[`b_${name}`])) && ["a", "b"].map((side) => (known(own[`${side}_${name}`]) ? format(own[`${side}_${name}`]) : "none")).join(" → ");
  const figures = [["finishes at", pair("finish_ns", ns)], ["energy", pair("energy_pj", pj)]].filter(([, text]) => text);
  return section(`Core ${core}, by cause`, changeBars(entries, ns), h("div", { class: "pv-after" }, facts(figures)));
}

export function runSections(changes, core, hasPath) {
  const entries = (part, words) => [...(byActivity(part, () => "all").get("all") ?? [])].map((change, kind) => [part.activities[kind].colour, words(part.activities[kind]), change]);
  const setting = ({ key, a, b }) => [h("span", { class: "pv-muted pv-key" }, key.replaceAll("_config", "")), `${a} → ${b}`];
  const energy = rows(changes.energy).map(({ component, change_pj: change }) => ["muted", component, change]);
  return [
    section("The runs", totalsTable(changes.totals)),
    core === null && changes.chip.length > 0 && section("The chips", h("div", { class: "pv-headless pv-totals" }, table(["", ">"], changes.chip.map(setting), { limit: 4 }))),
    core !== null && coreSection(changes, core),
    hasPath && section("Critical path, by cause", changeBars(entries(changes.path, ({ label }) => label), ns)),
    core === null && section("All cores together, by cause", changeBars(entries(changes.stalls, doing), ns)),
    core === null && energy.length > 0 && section("Energy, by component", changeBars(energy, pj)),
  ];
}

export function workspaceSections({ totals, findings }) {
  const finding = ({ change, severity, rule, line, message }) => {
    const title = `${change} ${severity}`;
    return [paragraph(change === "new" && severity === "error" ? fault(title) : h("b", null, title), " ", code(rule), known(line) && muted(` line ${line} of ${change === "new" ? "B" : "A"}`), h("br"), withCode(message))];
  };
  const changed = rows(findings);
  return [
    section("The workspaces", totalsTable(totals)),
    changed.length > 0 && section("Findings that changed", h("div", { class: "pv-headless" }, table([""], changed.map(finding), { limit: 5 }))),
  ];
}
