// A program's instructions and their addresses, as `data.py` packs them.

import { bisect } from "../../shell/arrays.js";
import { count, hex } from "../../shell/format.js";

/** How well an operand's place is known. */
export const QUALITY = { absent: 0, unknown: 1, estimated: 2, exact: 3 };

const REGISTERS = ["rd", "rs1", "rs2"];
const QUIET_WHEN_ZERO = ["offset_select", "offset_value", "relu"];
const STRIDE = 256;
const programs = new WeakMap();

/** Gives a row's place in a column that has entries only for the ops that `has`, or -1. */
function placeIn(ops, has) {
  const before = new Uint32Array(Math.ceil(ops.length / STRIDE));
  for (let row = 0, total = 0; row < ops.length; total += has[ops[row++]]) if (row % STRIDE === 0) before[row / STRIDE] = total;
  let [lastRow, lastPlace] = [0, 0];
  return (row) => {
    if (!has[ops[row]]) return -1;
    if (Math.abs(row - lastRow) > STRIDE) [lastRow, lastPlace] = [row - (row % STRIDE), before[Math.floor(row / STRIDE)]];
    while (lastRow < row) lastPlace += has[ops[lastRow++]];
    while (lastRow > row) lastPlace -= has[ops[--lastRow]];
    return lastPlace;
  };
}

class Program {
  constructor(packed, { operands }) {
    Object.assign(this, packed, { columns: operands, places: new Map() });
  }

  /** A core's rows, as `[first, end)`. A row is the core's first row plus a pc. */
  rows(core) {
    const slot = bisect(this.cores, core);
    return this.cores[slot] === core ? [this.starts[slot], this.starts[slot + 1]] : [0, 0];
  }

  /** `{name, unit, fields}` */
  kind(row) {
    return this.kinds[this.op[row]];
  }

  place(key, row, has) {
    if (!this.places.has(key)) this.places.set(key, placeIn(this.op, has()));
    return this.places.get(key)(row);
  }

  field(row, name) {
    return this.fields[name][this.place(name, row, () => Uint8Array.from(this.kinds, ({ fields }) => fields.includes(name)))];
  }

  /** The fields as people read them: "r0, r1, r2, len=64". */
  fieldText(row) {
    const { name: op, fields } = this.kind(row);
    const unused = op === "send" && (this.field(row, "rd") ? "rs1" : "rd");
    const shown = fields.filter((name) => name !== unused && (this.field(row, name) || !QUIET_WHEN_ZERO.includes(name)));
    return shown.map((name) => `${REGISTERS.includes(name) ? "r" : `${name}=`}${this.field(row, name)}`).join(", ");
  }

  /** Operand 0 is written, and 1 and 2 are read. Null if the op has no such operand. */
  operand(row, index) {
    const column = this.columns[index];
    const at = this.place(index, row, () => column.has);
    if (at < 0) return null;
    const { address, bytes, quality, stride } = column;
    return { writes: index === 0, global: Boolean(column.global[this.op[row]]), address: address[at], bytes: bytes[at], quality: quality[at], stride: stride?.[at] ?? 0 };
  }

  operands(row) {
    return [0, 1, 2].map((index) => this.operand(row, index)).filter(Boolean);
  }
}

/** Such as "0x0400+256", with "global" before it, or "~" if its length is an estimate. */
export function operandText({ global, address, bytes, quality }) {
  if (quality < QUALITY.estimated) return "unknown";
  return `${global ? "global " : ""}${hex(address)}+${quality === QUALITY.exact ? "" : "~"}${count(bytes)}`;
}

/** What an instruction writes, and from what: "0x0400+256 ← 0x0000+256". */
export function flowText(program, row) {
  const operands = program.operands(row);
  const [written, read] = [true, false].map((side) => operands.filter(({ writes }) => writes === side).map(operandText).join(", "));
  const other = ["send", "recv"].includes(program.kind(row).name) ? `core ${program.field(row, "core")}` : "";
  return [written || (read && other), read || (written && other)].filter(Boolean).join(" ← ");
}

export async function loadProgram(app, data) {
  const [packed, addresses] = await Promise.all([app.load(data.instructions), app.load(data.operands)]);
  if (!programs.has(addresses)) programs.set(addresses, new Program(packed, addresses));
  return programs.get(addresses);
}
