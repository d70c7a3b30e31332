// What the Strided view says: its headline, legend and inspector.

import { h } from "../../shell/dom.js";
import { bytes, count, percent, plural } from "../../shell/format.js";
import { code, facts, fault, legend, muted, paragraph, section, table } from "../../shell/parts.js";
import { MISSED, RIGHT, STRAY, UNUSED, delinearise, rowMajor } from "./geometry.js";

export const shapeText = (shape) => (shape ? shape.map((size) => size ?? "?").join("×") || "scalar" : "unranked");
export const amount = (geometry, elements) => (geometry.elementBytes ? bytes(elements * geometry.elementBytes) : plural(elements, "element"));
export const verbs = ({ writes }) => (writes ? { does: "writes", done: "written", goes: "go to" } : { does: "reads", done: "read", goes: "come from" });

function runsText(geometry) {
  const { runs, size, gap } = geometry;
  if (runs <= 1) return runs ? `one run of ${amount(geometry, size)}` : "empty";
  return `${count(runs)} separate runs${gap.length * runs === size ? ` of ${amount(geometry, gap.length)}` : ""}`;
}

/** The headline, then its detail. */
export function answer(entry, geometry) {
  const name = entry.typed ? entry.value : code(entry.value);
  if (geometry.obstacle) return [`${entry.value} cannot be drawn: ${geometry.obstacle}`, "Its type is ", code(entry.type), "."];
  const { wrong, outside, used, size, runs, counts } = geometry;
  const { does, goes } = verbs(entry);
  const where = geometry.offset === 0 && geometry.placed ? `at the start of ${entry.buffer.name}` : geometry.placed ? `${amount(geometry, geometry.offset)} into ${entry.buffer.name}` : `at an offset in ${entry.buffer.name} that is not static`;
  const chip = `The chip ${does} one flat run of ${amount(geometry, used)}.`;
  if (outside) return [`${count(outside)} of ${plural(used, "element")} ${outside === 1 ? "lies" : "lie"} outside ${entry.buffer.name}`, name, ` is ${runsText(geometry)}, ${where}, which holds ${amount(geometry, geometry.buffer.size)}.`];
  if (wrong) return [`${count(wrong)} of ${plural(used, "element")} ${goes} the wrong address`, name, ` is ${runsText(geometry)}. ${chip}`];
  if (counts[STRAY]) return [`${entry.op} ${does} ${amount(geometry, counts[STRAY])} beyond ${entry.value}`, name, ` is ${runsText(geometry)}. ${chip}`];
  const part = used < size ? [code(entry.op), ` ${does} ${amount(geometry, used)} of it, from ${amount(geometry, geometry.first)} in. `] : [];
  if (entry.indexed) return [`${entry.op} ${does} ${runsText(geometry)}, ${where}`, geometry.placed ? [`That is ${geometry.indexText(geometry.offset)} of the buffer, reached through `, name, "."] : "It is drawn at the buffer’s start."];
  const whole = size === geometry.buffer.size && runs === 1;
  const verdict = geometry.onChip ? `The chip ${does} exactly what is meant.` : runs > 1 ? "An op that takes only a start address and a length would touch other bytes." : "A start address and a length describe it exactly.";
  return [`${entry.value} is ${runsText(geometry)}${whole ? ": a whole buffer" : `, ${where}`}`, part, verdict];
}

export function bufferLegend(entry, { counts, onChip }) {
  const { done } = verbs(entry);
  const item = (fate, colour, text) => counts[fate] > 0 && [colour, `${text} (${count(counts[fate])})`];
  return legend([
    item(RIGHT, "crossbar", onChip || counts[UNUSED] ? `in the view and ${done}` : "in the view"),
    item(MISSED, "pale", "in the view, missed"),
    item(STRAY, "hatch", `${done}, outside the view`),
    item(UNUSED, "waiting", "in the view, not used by this op"),
  ]);
}

export function dimensionTable({ shape, strides, breaks }) {
  if (!shape?.length) return null;
  const flat = shape.includes(null) ? [] : rowMajor(shape);
  const row = (size, dim) => ({
    class: dim === breaks && "pv-breaking",
    cells: [dim === breaks ? `${dim} ✕` : dim, count(size), count(strides[dim]), size === 1 ? "any" : count(flat[dim])],
  });
  return table(["dim", "size>", "stride>", "if contiguous>"], shape.map(row));
}

export function findingSection({ rule, severity, message }) {
  return section(severity === "error" ? fault(`✕ ${rule}`) : [rule, muted(` ${severity}`)], paragraph(message));
}

export function viewSection(entry, geometry) {
  const { obstacle, placed, offset, elementBytes, runs, gap, size, counts, buffer } = geometry;
  const even = gap && gap.length * runs === size;
  return section(
    entry.typed ? entry.value : ["View ", code(entry.value)],
    facts([
      ["type", `${shapeText(geometry.shape)} ${entry.element}${entry.buffer.space ? `, ${entry.buffer.space}` : ""}`],
      ["offset", placed ? `${plural(offset, "element")}${elementBytes ? ` · ${count(geometry.byteAt(offset))} B` : ""}` : "not static; drawn at 0"],
      !obstacle && ["runs", even ? `${count(runs)} × ${amount(geometry, gap.length)}, ${amount(geometry, gap.next - gap.after + gap.length)} apart` : count(runs)],
      !obstacle && buffer.bounded && ["covers", `${percent((counts[RIGHT] + counts[MISSED] + counts[UNUSED]) / buffer.size)} of its buffer`],
    ]),
  );
}

export function elementSection(geometry, k) {
  const index = delinearise(k, geometry.shape);
  const sum = (strides, total) => {
    const terms = index.flatMap((at, dim) => (at === 0 ? [] : [strides[dim] === 1 ? at : `${at}·${strides[dim]}`]));
    return terms.length ? `${[geometry.offset, ...terms].join(" + ")} = ${total}` : String(total);
  };
  const fetched = sum(rowMajor(geometry.shape), geometry.offset + k);
  return section(
    `Element [${index.join(", ")}]`,
    facts([
      ["as written", sum(geometry.strides, geometry.meant(k))],
      geometry.onChip && ["on the chip", geometry.fates[k] === UNUSED ? "not used" : h("span", { class: geometry.fates[k] === STRAY && "pv-fault" }, fetched)],
    ]),
  );
}
