// Findings in a margin and in the inspector.

import { h } from "../../shell/dom.js";
import { fault, muted, paragraph, section } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";

const GLYPHS = { error: "✕", warning: "▲", unread: "?", note: "•" };

export const worst = (findings = []) => Object.keys(GLYPHS).find((name) => findings.some(({ severity }) => severity === name));

/** The stage's findings; none if a report does not hold them. */
export async function loadFindings(app, data) {
  return data.findings === null ? [] : rows(await app.load(data.findings));
}

export function glyph(findings = []) {
  const severity = worst(findings);
  return h("span", { class: `pv-glyph ${severity === "error" ? "pv-fault" : ""}`, title: severity && findings.map(({ rule }) => rule).join(", ") }, GLYPHS[severity]);
}

export function findingSections(findings = []) {
  const style = { error: fault, note: muted };
  return findings.map(({ severity, rule, message }) => section((style[severity] ?? String)(`${GLYPHS[severity]} ${rule}`), paragraph(message)));
}

/** For a `Listing`'s ruler. `index(finding)` is its row. */
export function findingMarks(findings, index) {
  const of = (...severities) => findings.filter(({ severity }) => severities.includes(severity)).map(index);
  return [["muted", of("warning", "unread")], ["fault", of("error")]];
}

/** A rule's name as words. */
export const ruleText = (rule) => rule.replaceAll("-", " ").replace("non ", "non-");

/** A headline, then the first sentence of the message as its detail. */
export const findingHeadline = ({ line, rule, message }) => [`Line ${line}: ${ruleText(rule)}`, message.replace(/\. [A-Z].*/s, ".")];
