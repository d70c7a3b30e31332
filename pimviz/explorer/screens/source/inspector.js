// The words of the Source screen for a dump: its headline and its inspector.

import { h } from "../../shell/dom.js";
import { count, ns, percent, pj, plural, shorten } from "../../shell/format.js";
import { code, facts, link, muted, paragraph, section, showIn, table } from "../../shell/parts.js";
import { findingHeadline, findingSections } from "./findings.js";

const MOST_NAMED = 3;
const MOST_ROWS = 12;
const LINKED_TABS = ["strided", "memory", "timeline", "values", "compare"];

export const MEASURES = {
  busy_ns: { name: "busy time", format: ns },
  wait_ns: { name: "waiting time", format: ns },
  critical_ns: { name: "critical path", format: ns },
  energy_pj: { name: "energy", format: pj },
};

function names(structure, values) {
  const all = [...new Set(values)].map((value) => shorten(structure.values.name[value] || "an unnamed result", 40));
  if (all.length > MOST_NAMED) return plural(all.length, "value");
  return all.length > 1 ? `${all.slice(0, -1).join(", ")} and ${all.at(-1)}` : all[0];
}

/** `view` is what `script.js` has gathered. Gives the headline and its detail. */
export function headline(view) {
  const { structure, line, op, value, users, aliases, findings } = view;
  const error = findings.find((each) => each.line === line && each.severity === "error");
  if (error && (value === undefined || names(structure, [value]) === error.value)) return findingHeadline(error);
  if (value !== undefined) {
    const sharing = aliases.length > 0 && ` · ${plural(aliases.length, "other value shares", "other values share")} its buffer`;
    const used = users.length ? `used by ${plural(users.length, "op")}` : "never used";
    return [`${names(structure, [value])} is defined at line ${structure.values.line[value]} and ${used}`, code(shorten(structure.type(value) ?? "type unknown", 110)), sharing];
  }
  if (op !== undefined) {
    const [defined, used] = [structure.defined(op), structure.operands(op)].map((values) => names(structure, values));
    const does = [defined && `defines ${defined}`, used && `uses ${used}`].filter(Boolean).join(" and ") || "defines and uses no value";
    return [`Line ${line}: ${shorten(structure.opName(op), 60)} ${does}`, "Click a value to mark its definition, uses and aliases."];
  }
  return overall(view);
}

function overall({ structure, findings, dearest, measure }) {
  const size = `${plural(structure.ops.line.length, "op")} and ${plural(structure.values.line.length, "value")}`;
  const hint = "Click a value to mark its definition, uses and aliases.";
  const errors = findings.filter(({ severity }) => severity === "error").map(({ line }) => line);
  if (structure.pass) {
    const subject = structure.after ? shorten(structure.after, 60) : "Since the dump before";
    return [`${subject}: ${structure.pass.tally ?? "no change"}`, `${size}. ${hint}`];
  }
  if (errors.length) return [`${plural(errors.length, "error")}${errors.length > 1 ? ", the first" : ""} at line ${Math.min(...errors)}`, `${size}. ${hint}`];
  if (dearest.length) return [`Line ${dearest[0].line} takes ${percent(dearest[0].share)} of the ${MEASURES[measure].name}`, `${size}. ${hint}`];
  const unread = structure.problems.length;
  return [`${size}, ${unread ? `with ${plural(unread, "place")} not understood` : "all read"}`, hint];
}

function valueRows(view, values) {
  const { structure, pick } = view;
  const row = (value) => ({
    onclick: () => pick(structure.values.line[value], value),
    cells: [[code(structure.values.name[value] || "unnamed"), h("div", { class: "pv-type" }, structure.type(value) ?? "type unknown")], structure.values.line[value]],
  });
  return table(["value", "line>"], values.map(row), { limit: MOST_ROWS });
}

function valueSections(view) {
  const { structure, value, users, aliases, pick } = view;
  const [line, op] = [structure.values.line[value], structure.values.op[value]];
  const user = (each) => ({ onclick: () => pick(structure.ops.line[each], value), selected: each === view.op, cells: [code(structure.opName(each)), structure.ops.line[each]] });
  return [
    section(["Value ", code(structure.values.name[value])], h("p", { class: "pv-type" }, structure.type(value) ?? "type unknown"), facts([["defined by", code(structure.opName(op))], ["at line", link(line, () => pick(line, value))]])),
    users.length > 0 && section("Used by", table(["op", "line>"], users.map(user), { limit: MOST_ROWS })),
    aliases.length > 0 && section("Shares its buffer with", valueRows(view, aliases)),
  ];
}

function opSections(view) {
  const { structure, op, pick } = view;
  const [parent, core] = [structure.ops.parent[op], structure.core(op)];
  const [defined, used] = [structure.defined(op), structure.operands(op)];
  const inside = parent >= 0 && ["inside", link(`${structure.opName(parent)}, line ${structure.ops.line[parent]}`, () => pick(structure.ops.line[parent]))];
  return [
    section(["Op ", code(structure.opName(op))], facts([core !== null && ["core", core], inside])),
    defined.length > 0 && section("Defines", valueRows(view, defined)),
    used.length > 0 && section("Uses", valueRows(view, used)),
  ];
}

function costSection(cost) {
  const measures = Object.entries(MEASURES).map(([column, { name, format }]) => [name, format(cost[column])]);
  return section(["Cost", muted(" · by pimviz's lowering")], facts([["instructions", count(cost.instructions)], ...measures]));
}

function changeSection(changes) {
  const words = { added: "Added by this pass.", changed: "Changed: ", removed: "Removed before this line: " };
  const sentence = ({ change, what }) => paragraph(words[change], what && (change === "added" ? ` It ${what}.` : code(what)));
  return section("What the pass did", changes.slice(0, MOST_ROWS).map(sentence), changes.length > MOST_ROWS && muted(`and ${count(changes.length - MOST_ROWS)} more`));
}

function listOfPlaces(title, columns, rows, pick) {
  return rows.length > 0 && section(title, table(columns, rows.map(([line, ...cells]) => ({ onclick: () => pick(line), cells: [...cells, line] })), { limit: 8 }));
}

function overallSections({ structure, findings, changes, dearest, measure, pick }) {
  const name = (line) => code(structure.opsAt(line).slice(0, 1).map((op) => structure.opName(op)));
  const ops = Map.groupBy(structure.ops.name.codes.keys(), (op) => structure.ops.name.codes[op]);
  const commonest = [...ops.values()].sort((a, b) => b.length - a.length);
  const opRow = (same) => ({ onclick: () => pick(structure.ops.line[same[0]]), cells: [code(structure.opName(same[0])), count(same.length)] });
  const rule = ({ severity, rule: text }) => h("span", { class: severity === "error" && "pv-fault" }, text);
  const removedName = (what) => code(/[a-z]\w*\.[\w.]+|\w+/.exec(what.replace(/^%.*? = /, ""))?.[0]);
  return [
    listOfPlaces("Findings", ["rule", "line>"], findings.map((each) => [each.line, rule(each)]), pick),
    listOfPlaces("What the pass did", ["change", "op", "line>"], changes.map(({ line, change, what }) => [line, h("span", { class: "pv-nowrap" }, change), change === "removed" ? removedName(what) : name(line)]), pick),
    listOfPlaces([`Most ${MEASURES[measure].name}`, muted(" · by pimviz's lowering")], ["op", "share>", "line>"], dearest.map(({ line, share }) => [line, name(line), percent(share)]), pick),
    section("Ops", table(["op", "count>"], commonest.map(opRow), { limit: 8 })),
  ];
}

export function inspector(app, view) {
  const { line, op, value, findingsAt, changesAt, costs } = view;
  if (op === undefined && value === undefined && !findingsAt.has(line)) return overallSections(view);
  return [
    findingSections(findingsAt.get(line)),
    value !== undefined ? valueSections(view) : op !== undefined && opSections(view),
    changesAt.has(line) && changeSection(changesAt.get(line)),
    costs?.has(line) && costSection(costs.get(line)),
    showIn(app, LINKED_TABS.filter((tab) => tab in app.stageInfo.screens)),
  ];
}
