// Findings by severity, each a link to the screen that shows it best.

import { count, plural } from "../../shell/format.js";
import { h } from "../../shell/dom.js";
import { fault, link, muted, paragraph, section, table } from "../../shell/parts.js";

const SEVERITIES = { error: "✕", warning: "▲", note: "•" };
const TABS_OF_RULE = {
  "non-contiguous-operand": ["strided"],
  "out-of-bounds": ["strided"],
  "offset-view": ["strided"],
  "overlapping-operands": ["strided"],
  "memory-overflow": ["memory"],
  "dead-write": ["memory"],
};

const ofSeverity = (findings, name) => findings.filter(({ severity }) => severity === name);

export const placeOf = ({ line, core, pc }) => (line !== null ? `line ${line}` : core === null ? "" : `core ${core}${pc === null ? "" : `, pc ${count(pc)}`}`);

export function tally(findings) {
  return Object.keys(SEVERITIES).flatMap((name) => (ofSeverity(findings, name).length ? [plural(ofSeverity(findings, name).length, name)] : [])).join(", ");
}

export function show(app, finding) {
  const { stage, rule, line, core, pc, step, value, operand } = finding;
  const best = line === null ? (rule === "deadlock" ? ["timeline"] : []) : (TABS_OF_RULE[rule] ?? []);
  const { screens } = app.info.stages.find(({ name }) => name === stage);
  const tab = [...best, "source", "overview"].find((name) => name in screens);
  app.select({ stage, tab, line, core: core < 0 ? null : core, pc, step, value, operand, typed: null });
}

export function findingsSection(app, findings) {
  if (!findings.length) return section("Findings", paragraph(muted("Every rule passes.")));
  const row = (finding) => {
    const name = h("b", null, `${SEVERITIES[finding.severity]} ${finding.rule}`);
    const kind = { error: fault, warning: (text) => text, note: muted }[finding.severity];
    const go = () => show(app, finding);
    return { class: "pv-finding", onclick: go, cells: [kind(name), finding.message, link(placeOf(finding), go)] };
  };
  const sorted = Object.keys(SEVERITIES).flatMap((name) => ofSeverity(findings, name));
  const serious = sorted.filter(({ severity }) => severity !== "note").length;
  return section(["Findings", muted(` · ${tally(findings)}`)], table(["rule", "what, and what would fix it", "where>"], sorted.map(row), { limit: Math.min(8, Math.max(serious, 3)) }));
}
