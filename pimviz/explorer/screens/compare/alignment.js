// Two dumps as rows: which rows changed, which are folded away, and where in a line the change lies.

import { rows } from "../../shell/table-data.js";

/** @import { Data, Span } from "../../shell/types.js" */

const CONTEXT_ROWS = 3;
const WORD = /%[\w$.#-]+|\w+(?:\.\w+)*|\s+|./g;

export class Alignment {
  /** @param {Data} aligned what `dumps.py` gives @param {(line: number) => string | undefined} ownText */
  constructor(aligned, ownText) {
    this.aligned = aligned;
    this.ownText = ownText;
    /** The line of each row on each side, or 0. @type {Float64Array[]} */
    this.lines = [aligned.a, aligned.b];
    const [rowOfA, rowOfB] = this.lines.map((lines) => new Map(Array.from(lines, (line, row) => [line, row])));
    this.rowOfB = rowOfB;
    /** @type {Data[]} */
    this.changes = (aligned.changes ? rows(aligned.changes) : []).map((/** @type {Data} */ each) => ({
      ...each,
      row: each.line_b === null ? rowOfA.get(each.line_a) : rowOfB.get(each.line_b),
    }));
    /** @type {(string | null)[]} */
    this.status = new Array(aligned.a.length).fill(null);
    for (const line of aligned.removed) this.status[rowOfA.get(line) ?? -1] = "removed";
    for (const line of aligned.added) this.status[rowOfB.get(line) ?? -1] = "added";
    for (const { row, change } of this.changes) if (change === "changed") this.status[row] = change;
    this.changesAt = Map.groupBy(this.changes, ({ row }) => row);
    /** @type {number[]} */
    this.stops = [...this.changesAt.keys()].sort((a, b) => a - b);
    /** @type {Set<number>} */
    this.unfolded = new Set();
    this.longest = this.status.reduce((most, _, row) => Math.max(most, ...this.texts(row).map(({ length }) => length)), 0);
  }

  /** The text of each side. @param {number} row @returns {string[]} */
  texts(row) {
    const line = this.lines[1][row];
    const own = line ? (this.aligned.earlier[line] ?? this.ownText(line) ?? "") : "";
    return [this.aligned.text[row] ?? own, own];
  }

  /** Each op's name with its changes, the most changed first. @returns {[string, Data[]][]} */
  get byOp() {
    return [...Map.groupBy(this.changes, ({ op }) => op)].sort(([a, x], [b, y]) => y.length - x.length || (a < b ? -1 : 1));
  }
}

/**
 * The rows on show: a number is a row, and a span is a fold of rows that are the same.
 * @param {{status: (string | null)[], unfolded: Iterable<number>}} alignment @param {number | null} selected @param {boolean} showsAll
 */
export function folded({ status, unfolded }, selected, showsAll) {
  const near = new Uint8Array(status.length).fill(Number(showsAll));
  for (const [row, each] of status.entries())
    if (each || row === selected) near.fill(1, Math.max(0, row - CONTEXT_ROWS), row + CONTEXT_ROWS + 1);
  for (const row of unfolded) near[row] = 1;
  /** @type {(number | Span)[]} */
  const shown = [];
  for (let row = 0; row < near.length; ) {
    const next = near.indexOf(1, row);
    const end = next < 0 ? near.length : next;
    const isFold = end - row > 2;
    shown.push(isFold ? [row, end] : row);
    row = isFold ? end : row + 1;
  }
  return shown;
}

/** The first column and the length of the part in which a line differs. Names count only if nothing else differs. @param {string} text @param {string} other */
export function difference(text, other) {
  const [own, theirs] = [text, other].map((line) => /** @type {string[]} */ (line.trim().match(WORD) ?? []));
  /** @type {(x?: string, y?: string) => boolean} */
  const same = (x, y) => x === y || (x?.[0] === "%" && y?.[0] === "%");
  let [start, end] = [0, 0];
  while (start < own.length && same(own[start], theirs[start])) start++;
  const renamed = () => own.findIndex((word, at) => at > own.indexOf("=") && word !== theirs[at]);
  if (start === own.length && start === theirs.length) start = Math.max(0, renamed());
  const alike = own[start]?.[0] === "%" ? Object.is : same;
  while (end < Math.min(own.length, theirs.length) - start && alike(own.at(-1 - end), theirs.at(-1 - end))) end++;
  return [text.search(/\S|$/) + own.slice(0, start).join("").length, own.slice(start, own.length - end).join("").length];
}
