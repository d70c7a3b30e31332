// What the Values screen says: its headline, its inspector, and the way back from an element.

import { count, plural } from "../../shell/format.js";
import { code, facts, fault, lineLink, link, muted, paragraph, section, table } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { number } from "./numbers.js";

const LISTED = 6;
const LISTED_OPS = 12;

/** The selection that opens an op's strided view. */
export function toStrided({ line, core, step, operand, position }) {
  return { tab: "strided", line, core, step, value: operand || null, operand: position ?? null, typed: null };
}

const share = ({ wrong, size }) => `${count(wrong)} of ${plural(size, "element")}`;
const total = (outputs, key) => outputs.reduce((sum, output) => sum + output[key], 0);

function consequence({ outputs, stopped, tolerance }) {
  if (stopped || tolerance) return "";
  const wrong = total(outputs, "wrong");
  if (!wrong) return " The wrong values reach no output.";
  return ` In the end ${wrong === total(outputs, "size") ? "every output element is" : `${count(wrong)} of ${plural(total(outputs, "size"), "output element")} ${wrong === 1 ? "is" : "are"}`} wrong.`;
}

/** The headline and its detail. `output` is an entry of `summary.outputs`, or null for the first wrong op. */
export function answer(summary, output) {
  const { divergence, tolerance, stopped } = summary;
  if (!output && divergence) {
    const cause = ` is ${count(divergence.runs)} separate runs, and the chip ${divergence.writes ? "writes" : "reads"} one flat run.`;
    return [divergence.headline, code(divergence.operand), cause, consequence(summary)];
  }
  if (stopped) return [stopped.line ? `The run stops at line ${stopped.line}, so there are no outputs` : "The values cannot be computed"];
  if (!output) return ["The dump returns no values", "Its entry function gives back no memref, and no strided operand changes a value."];
  const name = summary.outputs.length > 1 || output.output > 0 ? `output ${output.output}` : "the output";
  if (tolerance) {
    const within = `Run as the chip does it, with a tolerance of ${tolerance.atol} + ${tolerance.rtol * 100}% of the reference.`;
    const caution = summary.seeded ? " No inputs were given, so this holds only for a reference made from the seeded ones." : "";
    return [output.wrong ? `${share(output)} of ${name} ${output.wrong === 1 ? "differs" : "differ"} from the reference` : `Every element of ${name} matches the reference`, within, caution];
  }
  if (divergence) return [output.wrong ? `The chip gets ${share(output)} of ${name} wrong` : `The chip gets every element of ${name} right`, `Values first go wrong at line ${divergence.line}.`];
  if (output.wrong) return [`${share(output)} of ${name} ${output.wrong === 1 ? "is" : "are"} NaN`, "Bytes that nothing wrote read as NaN."];
  const why = summary.strided ? `${plural(summary.strided, "step")} with a strided operand gave the same values both ways, for these inputs.` : `Each operand of all ${plural(summary.steps, "step")} is one flat run, so this holds for any input.`;
  const errors = rows(summary.errors).length;
  return errors ? ["No strided operand changes a value", why, ` But the dump has ${plural(errors, "error")} that this comparison does not show.`] : ["The chip computes what the dump says", why];
}

export function divergenceSection(app, found) {
  return section(
    fault("✕ First wrong op"),
    facts([
      ["op", code(found.op)],
      ["line", lineLink(app, found.line)],
      ["core", `${found.core}, step ${count(found.step)}`],
      found.iteration && ["iteration", code(found.iteration)],
      ["strided", link(code(found.operand), () => app.select(toStrided(found)), "Its strided view")],
      ["wrong", share(found)],
    ]),
  );
}

export function elementSection(name, index, found, titles) {
  if (!found) return section(["Element ", code(name, index)], paragraph(muted("This report does not hold it. Open the dump in the explorer.")));
  const actual = number(found.actual, 7);
  const pairs = titles.length > 1 ? [[titles[0], number(found.expected, 7)], [titles[1], found.wrong ? fault(actual) : actual], ["difference", number(found.actual - found.expected, 4)]] : [["value", found.wrong ? fault(actual) : actual]];
  return section(["Element ", code(name, index)], facts(pairs));
}

export function errorSection(app, summary) {
  const errors = rows(summary.errors).filter(({ line }) => line !== summary.divergence?.line);
  const cells = ({ rule, line }) => [fault(`✕ ${rule}`), line && lineLink(app, line)];
  return errors.length > 0 && section(summary.divergence ? "Other errors" : "Errors", table(["rule", "line>"], errors.map(cells), { limit: LISTED }));
}

export function runSection({ steps, cores, inputs, assumptions }) {
  if (steps === undefined) return null;
  const shapes = inputs.slice(0, LISTED).map(({ name, shape }) => [code(name), shape.join("×")]);
  const more = inputs.length > LISTED && ["", `and ${plural(inputs.length - LISTED, "more input")}`];
  const said = assumptions.map((sentence) => paragraph(muted(sentence)));
  return section("This run", said, facts([["steps", `${count(steps)} on ${plural(cores, "core")}`], ...shapes, more]));
}

/** The ops that an element comes from. A long list opens far enough to show the op to blame. */
export function wayBack(app, trace) {
  const ops = rows(trace.ops);
  const valued = "on_chip" in trace.ops;
  const parted = valued && ops.some((op) => op.as_written !== op.on_chip);
  const row = (op) => ({
    cells: [
      [lineLink(app, op.line), op.fault && fault(" ✕")],
      [code(op.op), op.fault && [" ", link(fault(op.fault), () => app.select(toStrided(op)), "Its strided view")], op.iteration && [" ", muted(op.iteration)]],
      op.core < 0 ? "host" : `${op.core} · ${count(op.step)}`,
      [code(op.buffer, op.index), op.elements > 1 && muted(` and ${count(op.elements - 1)} more`)],
      ...(parted ? [number(op.as_written), op.as_written === op.on_chip ? number(op.on_chip) : fault(number(op.on_chip))] : valued ? [number(op.on_chip)] : []),
    ].map((cell) => [cell].flat(2).filter((part) => part !== "")),
    selected: op.line === app.selection.line && op.step === app.selection.step,
    onclick: () => app.select({ line: op.line, core: op.core < 0 ? null : op.core, step: op.step, value: null }),
  });
  const columns = ["line", "op", "core · step", "element", ...(parted ? ["as written>", "on the chip>"] : valued ? ["value>"] : [])];
  const limit = Math.max(LISTED_OPS, Math.min(200, ops.findLastIndex((op) => op.fault) + 1));
  return [paragraph(trace.verdict), ops.length > 0 && table(columns, ops.map(row), { limit })];
}

export function sourceSection(app, trace) {
  const cells = ({ origin, buffer, line, elements }) => [[link(code(buffer), () => app.select({ line, value: null, tab: "source" })), " ", origin === "never written" ? fault(origin) : muted(origin)], count(elements)];
  return section("It starts from", table(["buffer", "elements>"], rows(trace.sources).map(cells), { limit: LISTED }));
}
