// What the inspector says of any one window, and of any one instruction.

import { bytes, count, hex, instant, ns } from "../../shell/format.js";
import { code, facts, link, muted, paragraph, section, swatch, table } from "../../shell/parts.js";
import { QUALITY } from "../source/program.js";

/** @import { Data } from "../../shell/types.js" */
/** @import { Accesses } from "./accesses.js" */
/** @import { Prepared } from "./fill.js" */

/** The bytes that these accesses write and read, by colour. @param {Prepared} memory @param {number[]} ids @param {string} title */
export function totalsSection({ kinds, spans, words }, ids, title) {
  /** @type {[string, string][]} */
  const meanings = words.meanings;
  const totals = new Float64Array(1 + 2 * meanings.length);
  for (const id of ids) totals[kinds[id]] += spans.high[id] - spans.low[id];
  const rows = meanings.flatMap(([colour, meaning], at) => {
    const own = [totals[1 + meanings.length + at], totals[1 + at]];
    return own.some(Boolean) ? [[[swatch(colour), meaning], ...own.map((total) => (total ? bytes(total) : muted("–")))]] : [];
  });
  return rows.length > 0 && section(title, table(["by", "written>", "read>"], rows));
}

/** @param {Accesses} found @param {number} event @param {(id: number) => void} choose @param {() => void} zoom */
export function instructionSection(found, event, choose, zoom) {
  const { program, run } = found;
  const [core, pc, start, end] = [run.coreOf(event), run.events.pc[event], run.events.start[event], run.events.end[event]];
  const row = program.rows(core)[0] + pc;
  const own = found.of(event);

  const linkTo = (/** @type {number} */ id) => {
    const other = found.event[id];
    const place = `pc ${count(run.events.pc[other])}${run.coreOf(other) === core ? "" : `, core ${run.coreOf(other)}`}`;
    return link(`${program.kind(found.row[id]).name} at ${place}`, () => choose(id));
  };
  const operandFacts = (/** @type {number} */ index) => {
    const operand = program.operand(row, index);
    if (!operand) return [];
    const verb = `${operand.writes ? "writes" : "reads"}${operand.global ? " global" : ""}`;
    if (operand.quality === QUALITY.unknown) return [[verb, muted("an address that comes from data")]];
    if (!operand.bytes) return [[verb, muted("no bytes")]];
    const id = own.find((each) => found.operand[each] === index);
    const [nearest, sure] = [false, true].map((surely) => (id === undefined ? null : found.neighbour(id, surely)));
    const size = `${operand.quality === QUALITY.exact ? "" : "~"}${bytes(operand.bytes)}`;
    return [
      [verb, [code(`${hex(operand.address)}–${hex(operand.address + operand.bytes - 1)}`), ` · ${size}`]],
      operand.stride > 0 && ["stride", bytes(operand.stride)],
      sure !== null && [
        operand.writes ? "↳ next read by" : "↳ last written by",
        sure < 0 ? muted(nearest === sure ? "nothing" : "nothing for certain") : linkTo(sure),
      ],
      nearest !== null && nearest >= 0 && nearest !== sure && ["↳ or, by an estimate", linkTo(nearest)],
    ];
  };
  const { name, unit } = program.kind(row);
  const estimate =
    name === "mvmul"
      ? "The length of whole crossbars: the program does not hold the matrix."
      : "No setbw has run, so an element is taken to be a byte.";
  return section(
    `Core ${core}, pc ${count(pc)}${run.mode === "throughput" ? `, round ${run.events.round[event]}` : ""}`,
    paragraph(code(`${name} ${program.fieldText(row)}`)),
    facts([
      unit !== "scalar" && ["starts", Number.isNaN(start) ? muted("never") : instant(start, 0.001)],
      !Number.isNaN(start) && ["takes", Number.isNaN(end) ? muted("never ends") : ns(end - start)],
      ...[1, 2, 0].flatMap(operandFacts),
    ]),
    program.operands(row).some((/** @type {Data} */ { quality }) => quality === QUALITY.estimated) && paragraph(muted(`~ ${estimate}`)),
    paragraph(own.length > 0 ? link("Zoom to it", zoom) : muted("It does not touch this memory.")),
  );
}
