// What the inspector says of any one step, and of any one buffer.

import { bisect } from "../../shell/arrays.js";
import { h } from "../../shell/dom.js";
import { bytes, count, hex, percent, plural } from "../../shell/format.js";
import { code, facts, lineLink, link, muted, section, swatch, table } from "../../shell/parts.js";
import { longestIdle, nameOf, usesOf } from "./fill.js";
import { where } from "./spans.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Memory } from "./fill.js" */

/** The op of a step, with its operand in the chosen buffer, or else its first in this memory. @param {Memory} memory @param {number} step @param {number | null} chosen */
export function opAt({ uses, lines, ops, opNames, categories }, step, chosen) {
  const [first, end] = [bisect(uses.step, step), bisect(uses.step, step + 1)];
  const operand = first + Math.max(0, uses.buffer.subarray(first, end).indexOf(chosen));
  return { line: lines[step], op: opNames[ops[step]], value: operand < end ? categories.name[uses.value[operand]] : null };
}

/** @param {App} app @param {Memory} memory @param {number} step @param {number | null} chosen @param {(id: number) => void} choose */
export function liveSection(app, memory, step, chosen, choose) {
  const { first_step: first, last_step: last, bytes: size, line } = memory.buffers;
  const total = memory.live[step];
  const live = where(size.length, (id) => first[id] <= step && step <= last[id]).sort((a, b) => size[b] - size[a]);
  const row = (/** @type {number} */ id) => ({
    cells: [
      [swatch(memory.colours[memory.kinds[id]]), code(nameOf(memory, id))],
      bytes(size[id]),
      percent(size[id] / total),
      lineLink(app, line[id]),
    ],
    selected: id === chosen,
    onclick: () => choose(id),
  });
  const here = opAt(memory, step, chosen);
  const toPeak = link(muted("to the peak"), () => app.select({ step: memory.peak.step }));
  const sums = facts([
    ["total", h("b", null, memory.peak.unsized > 0 && "at least ", bytes(total))],
    here.op && ["this step", lineLink(app, here.line, [code(here.op), ` at ${here.line}`])],
  ]);
  return section(
    [`Live at step ${count(step)} `, step === memory.peak.step ? muted("(the peak)") : toPeak],
    table(["buffer", "size>", "share>", "line>"], live.map(row), { limit: 8 }),
    h("div", { class: "pv-sum" }, sums),
  );
}

/** @param {App} app @param {Memory} memory @param {number} id */
export function bufferSection(app, memory, id) {
  const { uses, buffers, categories, peak } = memory;
  const [size, address, first, last] = ["bytes", "address", "first_step", "last_step"].map((name) => buffers[name][id]);
  const own = usesOf(memory, id);
  const idle = longestIdle(own.map((at) => uses.step[at]));
  const writes = own.filter((at) => uses.writes[at]);
  const writer = writes.length > 0 && opAt(memory, uses.step[writes[0]], id);
  const type = categories.type[buffers.type[id]].replace(/^memref<|>$/g, "");
  const layer = categories.layer[buffers.layer[id]];
  return section(
    ["Buffer ", code(nameOf(memory, id))],
    facts([
      ["type", `${type.replace(/(\d|\?)x(?=[\d?])/g, "$1×").replace(/(\d|\?)x/, "$1 ")} · ${bytes(size)}`],
      ["address", `${hex(address)}–${hex(address + size - 1)} (${memory.origins[memory.byCompiler[id]]})`],
      layer && ["layer", link(layer, () => app.select({ layer }))],
      ["live", first === last ? `step ${count(first)}` : `steps ${count(first)}–${count(last)}`],
      idle && [
        "longest idle",
        `${plural(idle[1] - idle[0] - 1, "step")}${idle[0] < peak.step && peak.step < idle[1] ? ", over the peak" : ""}`,
      ],
      ["written by", writer ? lineLink(app, writer.line, code(writer.op)) : "nothing"],
      ["accesses", `${plural(writes.length, "write")}, ${plural(own.length - writes.length, "read")}`],
    ]),
  );
}
