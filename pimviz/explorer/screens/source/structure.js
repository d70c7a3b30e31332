// A dump's ops and values, as `data.py` packs them. Both are numbered from 0, in text order.

import { bisect } from "../../shell/arrays.js";
import { cell } from "../../shell/table-data.js";

const structures = new WeakMap();

/** `%p`, `%p#0` and `%p#1` have one stem. */
export const stem = (name) => name.split("#")[0];

const where = (column, value) => {
  const found = [];
  for (let at = column.indexOf(value); at >= 0; at = column.indexOf(value, at + 1)) found.push(at);
  return found;
};

class Structure {
  constructor(packed) {
    Object.assign(this, packed);
    this.valuesByLine = Map.groupBy(packed.values.line.keys(), (value) => packed.values.line[value]);
  }

  opName(op) {
    return cell(this.ops.name, op);
  }

  type(value) {
    return cell(this.values.type, value);
  }

  core(op) {
    return op === undefined || this.ops.core[op] < 0 ? null : this.ops.core[op];
  }

  /** The ops that begin at the line; or else the innermost op whose text holds it, if any. */
  opsAt(line) {
    const { line: lines, length, parent } = this.ops;
    const first = bisect(lines, line);
    if (lines[first] === line) return Array.from({ length: bisect(lines, line + 1) - first }, (_, n) => first + n);
    let op = first - 1;
    while (op >= 0 && lines[op] + length[op] < line) op = parent[op];
    return op < 0 ? [] : [op];
  }

  operands(op) {
    return [...this.uses.value.subarray(bisect(this.uses.op, op), bisect(this.uses.op, op + 1))];
  }

  /** The op's results, and the arguments of its blocks. */
  defined(op) {
    return where(this.values.op, op);
  }

  users(value) {
    return [...new Set(where(this.uses.value, value).map((use) => this.uses.op[use]))];
  }

  /** The values that a name may mean in a line: one, or all of a group such as `%p:2` where that is defined. */
  meanings(line, name) {
    const names = this.values.name;
    const own = (this.valuesByLine.get(line) ?? []).filter((value) => names[value] === name || stem(names[value]) === name);
    if (own.length) return own;
    const spelled = name.includes("#") ? [name, stem(name)] : [name, `${name}#0`];
    return this.opsAt(line).flatMap((op) => this.operands(op)).filter((value) => spelled.includes(names[value])).slice(0, 1);
  }

  /** The value of that name: the one that the line means, or else the nearest before it, preferably on `core`. */
  find(name, line, core) {
    const [meant] = line ? this.meanings(line, name) : [];
    if (meant !== undefined) return meant;
    const all = [name, `${name}#0`].flatMap((spelled) => where(this.values.name, spelled));
    const onCore = all.filter((value) => this.core(this.values.op[value]) === core);
    const candidates = onCore.length ? onCore : all;
    return candidates.findLast((value) => this.values.line[value] <= line) ?? candidates[0];
  }

  /** The other values of the same buffer. `buffers` is what `aliases` of `data.py` gives. */
  aliases(value, buffers) {
    return !buffers || buffers[value] < 0 ? [] : where(buffers, buffers[value]).filter((other) => other !== value);
  }
}

export async function loadStructure(app, data) {
  const packed = await app.load(data.structure);
  if (!structures.has(packed)) structures.set(packed, new Structure(packed));
  return structures.get(packed);
}
