// What the inspector says of a memory, and of the selected instruction.

import { h } from "../../shell/dom.js";
import { bytes, count, hex, instant, ns, plural } from "../../shell/format.js";
import { code, facts, fault, link, muted, paragraph, section, swatch, table } from "../../shell/parts.js";
import { QUALITY } from "../source/program.js";
import { programRow } from "./accesses.js";

export const range = (low, high) => `${hex(low)}–${hex(high - 1)}`;

export function memorySection(accesses, ids, { meanings }, capacity, zoomed) {
  const { memory } = accesses;
  const totals = meanings.map(() => [0, 0]);
  for (const id of ids) totals[accesses.colour[id]][Number(!accesses.writes(id))] += accesses.high[id] - accesses.low[id];
  const lines = meanings.map(([colour, meaning], index) => totals[index].some(Boolean) && [[swatch(colour), meaning], ...totals[index].map((total) => (total ? bytes(total) : muted("–")))]);
  const spare = capacity - memory.reach;
  return [
    section(
      memory.space === "global" ? "Global memory" : `Local memory of core ${memory.core}`,
      facts([
        memory.reach > 0 && ["highest address", code(hex(memory.reach - 1))],
        capacity !== null && (spare < 0 ? ["over capacity", fault(bytes(-spare))] : ["free above it", bytes(spare)]),
        memory.space === "local" && ["most live at once", bytes(memory.live_bytes)],
        ["accesses", count(accesses.count)],
      ]),
    ),
    ids.length > 0 && section(zoomed ? "In this window" : "In the whole run", table(["by", "written>", "read>"], lines.filter(Boolean))),
  ];
}

export function instructionSection(accesses, event, { choose, zoom }) {
  const { program, run } = accesses;
  const row = programRow(program, run, event);
  const [start, end] = [run.events.start[event], run.events.end[event]];
  const name = (other) => `${run.opName(other)} at pc ${run.events.pc[other]}${run.coreOf(other) === run.coreOf(event) ? "" : `, core ${run.coreOf(other)}`}`;
  const own = accesses.of(event);

  const operandFacts = (index) => {
    const operand = program.operand(row, index);
    if (!operand) return [];
    const verb = `${operand.writes ? "writes" : "reads"}${operand.global ? " global" : ""}`;
    if (operand.quality === QUALITY.unknown) return [[verb, muted("an address that comes from data")]];
    if (!operand.bytes) return [[verb, muted("no bytes")]];
    const id = own.find((other) => accesses.operand[other] === index);
    const other = id === undefined ? null : accesses.neighbour(id);
    return [
      [verb, [code(range(operand.address, operand.address + operand.bytes)), ` · ${operand.quality === QUALITY.exact ? "" : "~"}${bytes(operand.bytes)}`]],
      operand.stride > 0 && ["stride", bytes(operand.stride)],
      other !== null && [operand.writes ? "↳ next read by" : "↳ last written by", other < 0 ? muted("nothing") : link(name(accesses.event[other]), () => choose(accesses.event[other]))],
    ];
  };
  const estimated = program.operands(row).some(({ quality }) => quality === QUALITY.estimated);
  return section(
    `Core ${run.coreOf(event)}, pc ${run.events.pc[event]}${run.mode === "throughput" ? `, round ${run.events.round[event]}` : ""}`,
    paragraph(code(`${program.kind(row).name} ${program.fieldText(row)}`)),
    facts([
      program.kind(row).unit !== "scalar" && ["starts", Number.isNaN(start) ? muted("never") : instant(start, 0.001)],
      !Number.isNaN(start) && ["takes", Number.isNaN(end) ? muted("never ends") : ns(end - start)],
      ...[1, 2, 0].flatMap(operandFacts),
    ]),
    estimated && h("p", { class: "pv-muted pv-addresses-note" }, program.kind(row).name === "mvmul" ? "~ The length of whole crossbars: the program does not hold the matrix." : "~ No setbw has run, so an element is taken to be a byte."),
    own.length > 0 ? paragraph(link("Zoom to it", zoom)) : paragraph(muted("It does not touch this memory.")),
  );
}

/** What is drawn, and what is not. */
export function coverage(accesses, shown, binned) {
  const all = plural(accesses.count, "access", "accesses");
  return [
    `${shown === accesses.count ? `all ${all} shown` : `${count(shown)} of ${all} in this window`}${binned ? ", binned to pixels" : ""}`,
    accesses.estimated > 0 && `${plural(accesses.estimated, "length")} estimated`,
    accesses.missed > 0 && `${count(accesses.missed)} more never happened`,
    accesses.memory.unknown > 0 && `${plural(accesses.memory.unknown, "address", "addresses")} not known`,
  ].filter(Boolean);
}
