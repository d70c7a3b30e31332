// What Memory says: its headline, and the inspector's sections.

import { h } from "../../shell/dom.js";
import { bytes, count, hex, percent, plural } from "../../shell/format.js";
import { code, facts, link, lineLink, muted, section, swatch, table } from "../../shell/parts.js";
import { accessesBetween, accessesOf, buffer, liveAt, longestIdle } from "./buffers.js";

const SUSPECTS = 20;

export function memoryName({ core, space }, peaks) {
  if (core < 0) return peaks.length > 1 ? `space ${space}` : "memory";
  return peaks.filter((other) => other.core === core).length > 1 ? `core ${core}, ${space}` : `core ${core}`;
}

/** The headline, then its detail. */
export function answer(memory, peak, peaks, capacity) {
  const name = memoryName(peak, peaks);
  const subject = name[0].toUpperCase() + name.slice(1);
  const limit = capacity === null ? "" : peak.live_bytes > capacity ? `, ${bytes(peak.live_bytes - capacity)} over its ${bytes(capacity)}` : ` of ${bytes(capacity)}`;
  const live = liveAt(memory, peak.step);
  const idler = live.slice(0, SUSPECTS).find((id) => longestIdle(accessesOf(memory, id), peak.step));
  const { name: held, bytes: size } = live.length ? buffer(memory, idler ?? live[0]) : {};
  const remark = idler === undefined ? ` is the largest, at ${bytes(size)}.` : ` holds ${bytes(size)} across the peak without being touched.`;
  return [`${subject} peaks at ${bytes(peak.live_bytes)}${limit}, at step ${count(peak.step)}`, `${plural(live.length, "buffer is", "buffers are")} live there. `, held && [code(held), remark]];
}

export function liveSection(app, memory, peak, step, chosen, choose) {
  const total = memory.live[step];
  const line = (id) => {
    const { name, bytes: size, line: at, colour } = buffer(memory, id);
    return { cells: [[swatch(colour), code(name)], bytes(size), percent(size / total), lineLink(app, at)], selected: id === chosen, onclick: () => choose(id) };
  };
  const [op] = accessesBetween(memory, step, step);
  const note = step === peak.step ? muted(" (the peak)") : [" ", link(muted("to the peak"), () => app.select({ step: peak.step }))];
  return section(
    [`Live at step ${count(step)}`, note],
    table(["buffer", "size>", "share>", "line>"], liveAt(memory, step).map(line), { limit: 8 }),
    h("div", { class: "pv-sum" }, facts([["total", h("b", null, bytes(total))], op && ["this step", lineLink(app, op.line, [code(op.op), ` at ${op.line}`])]])),
  );
}

export function bufferSection(app, memory, peak, id, accesses) {
  const { name, type, bytes: size, address, first_step: first, last_step: last } = buffer(memory, id);
  const idle = longestIdle(accesses);
  const writes = accesses.filter((access) => access.writes);
  return section(
    ["Buffer ", code(name)],
    facts([
      ["type", `${type.replace(/^memref<|>$/g, "").replace(/(\d|\?)x(?=[\d?])/g, "$1×").replace(/(\d|\?)x/, "$1 ")} · ${bytes(size)}`],
      ["address", `${hex(address)}–${hex(address + size - 1)} (placed)`],
      ["live", first === last ? `step ${count(first)}` : `steps ${count(first)}–${count(last)}`],
      idle && ["longest idle", `${plural(idle[1] - idle[0] + 1, "step")}${idle[0] <= peak.step && peak.step <= idle[1] ? ", over the peak" : ""}`],
      ["written by", writes.length ? lineLink(app, writes[0].line, code(writes[0].op)) : "nothing"],
      ["accesses", `${plural(writes.length, "write")}, ${plural(accesses.length - writes.length, "read")}`],
    ]),
  );
}
