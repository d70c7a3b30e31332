// Elements of any rank as rows and columns, as `plots/grids.py` lays them out. A test holds the two equal.

import { binaryStep, clamp, MOST_BOXES, outlines, where } from "../memory/spans.js";
import { delinearised, dot, product, rowMajor } from "./cells.js";

/** @import { Data, Span } from "../../shell/types.js" */

const MOST_DESCRIBED = 4096;
const LEAST_HATCHED = 10;
/** @type {Span} */
const ALL = [-Infinity, Infinity];

/** @param {number} first @param {number} end */
export const range = (first, end, step = 1) =>
  Array.from({ length: Math.max(0, Math.ceil((end - first) / step)) }, (_, n) => first + n * step);

/** The rows or the columns of a sheet: `count` of them, of which those from `first` up to `end` are in sight. */
class Side {
  /** @param {Data} sheet @param {number[]} dims @param {Span} [shown] */
  constructor(sheet, dims, shown) {
    this.sheet = sheet;
    this.dims = dims;
    /** @type {number[]} */
    this.sizes = dims.map((dim) => sheet.shape[dim]);
    this.strides = dims.map((dim) => rowMajor(sheet.shape)[dim]);
    this.count = product(this.sizes);
    /** @type {Span} */
    this.whole = [-0.5, this.count - 0.5];
    const [from, to] = shown ?? this.whole;
    const length = Math.min(to - from, this.count);
    const low = clamp(from, -0.5, this.count - 0.5 - length);
    /** @type {Span} */
    this.range = [low, low + length];
    this.first = Math.floor(low + 0.5);
    this.end = Math.min(Math.ceil(low + length + 0.5), this.count);
    this.period = dims.length > 1 ? this.sizes[dims.length - 1] : 0;
  }

  /** @param {number} position */
  distance(position) {
    return this.period ? dot(delinearised(position, this.sizes), this.strides) : position * (this.strides[0] ?? 0);
  }

  /** @param {number[]} index */
  find(index) {
    return dot(
      this.dims.map((dim) => index[dim]),
      rowMajor(this.sizes),
    );
  }

  /** @param {number} position */
  label(position) {
    return delinearised(position, this.sizes)
      .map((at, n) => at + (this.dims[n] === this.sheet.lead ? this.sheet.start : 0))
      .join(",");
  }

  /** @param {number} most */
  ticks(most) {
    const unit = this.period > 0 && this.period < this.end - this.first ? this.period : 1;
    const step = unit * binaryStep([this.first / unit, this.end / unit], Math.max(most, 1));
    const tickvals = range(Math.ceil(this.first / step) * step, this.end, step);
    return { tickvals, ticktext: tickvals.map((at) => this.label(at)) };
  }
}

/** One arrangement of a sheet. In the dimensions that it leaves out, it is cut as `dims` says, or else at the `picked` cell. */
export class Plane {
  /** @param {Data} sheet @param {Record<string, number>} dims @param {Record<string, Span>} zoom @param {number} picked */
  constructor(sheet, dims, zoom, picked) {
    this.sheet = sheet;
    this.choice = sheet.arrangements[dims[sheet.name]] ? dims[sheet.name] : 0;
    const [rows, columns, fixed] = sheet.arrangements[this.choice];
    /** @type {number[]} */
    this.fixed = fixed;
    this.index = delinearised(picked, sheet.shape).map((own, dim) => clamp(dims[`${sheet.name} ${dim}`] ?? own, 0, sheet.shape[dim] - 1));
    this.base = this.fixed.reduce((sum, dim) => sum + this.index[dim] * rowMajor(sheet.shape)[dim], 0);
    this.across = new Side(sheet, columns, zoom[`${sheet.name}_columns`]);
    this.down = new Side(sheet, rows, zoom[`${sheet.name}_rows`]);
    const sides = [this.across, this.down];
    this.cell = this.cellFor(sides.map((side) => side.range[1] - side.range[0]));
    this.height = Math.ceil(this.down.count * this.cellFor(sides.map(({ count }) => count))[1]);
    this.steps = sides.map(({ first, end }, axis) => Math.ceil((2 * (end - first)) / sheet.room[axis]));
    this.isBinned = this.steps.some((step) => step > 1);
    this.isDescribed = !this.isBinned && product(sides.map(({ first, end }) => end - first)) <= MOST_DESCRIBED;
  }

  /** @param {number[]} counts */
  cellFor(counts) {
    const fit = counts.map((count, axis) => Math.min(this.sheet.largest[axis], this.sheet.room[axis] / count));
    return fit.map((size, axis) => (fit[1 - axis] < 6 ? size : Math.min(size, Math.max(fit[1 - axis] * 1.6, 16))));
  }

  /** The position in the sheet of a cell. @param {number} column @param {number} row */
  flat(column, row) {
    return this.base + this.across.distance(column) + this.down.distance(row);
  }

  /** The column and the row of a cell that is in sight. @param {number} flat */
  locate(flat) {
    const { across, down } = this;
    const [column, row] = [across, down].map((side) => side.find(delinearised(flat, this.sheet.shape)));
    const inSight = across.first <= column && column < across.end && down.first <= row && row < down.end;
    return inSight && this.flat(column, row) === flat ? [column, row] : null;
  }

  /** The column, the row and the position in the sheet of each cell in sight, if they are few. */
  cells() {
    const [columns, rows] = [this.across, this.down].map(({ first, end }) => (this.isDescribed ? range(first, end) : []));
    return rows.flatMap((row) => columns.map((column) => [column, row, this.flat(column, row)]));
  }

  /** @param {Uint8Array} codes */
  heat(codes) {
    const { across, down } = this;
    const [dx, dy] = this.steps;
    const distances = Float64Array.from({ length: across.end - across.first }, (_, n) => across.distance(across.first + n));
    const z = range(down.first, down.end, dy).map(() => new Uint8Array(Math.ceil(distances.length / dx)));
    for (let row = down.first; row < down.end; row++) {
      const [start, bins] = [this.base + down.distance(row), z[Math.floor((row - down.first) / dy)]];
      for (let n = 0; n < distances.length; n++) bins[Math.floor(n / dx)] = Math.max(bins[Math.floor(n / dx)], codes[start + distances[n]]);
    }
    const [xgap, ygap] = this.cell.map((size) => Number(size >= 12) + Number(size >= 5));
    return { z, x0: across.first + (dx - 1) / 2, dx, y0: down.first + (dy - 1) / 2, dy, xgap, ygap };
  }

  /** A closed line around each of those cells, at least `least` pixels across. @param {number[][]} places */
  frames(places, least = 0) {
    const side = (/** @type {number} */ axis, /** @type {number} */ sign) =>
      places.map((place) => place[axis] + sign * Math.max(0.5, least / this.cell[axis] / 2));
    return outlines({ start: side(0, -1), end: side(0, 1), low: side(1, -1), high: side(1, 1) }, [...places.keys()], ALL, ALL);
  }

  /** @param {Uint8Array[]} z @param {number} code */
  runs(z, code) {
    const [[dx, dy], left, top] = [this.steps, this.across.first - 0.5, this.down.first - 0.5];
    const found = z.flatMap((bins, row) => {
      const edges = where(bins.length + 1, (at) => (bins[at] === code) !== (bins[at - 1] === code)).map((at) => left + dx * at);
      return range(0, edges.length, 2).map((at) => [edges[at], edges[at + 1], top + dy * row, top + dy * (row + 1)]);
    });
    const [start, end, low, high] = range(0, 4).map((side) => found.map((run) => run[side]));
    const ids = where(found.length, (id) => (end[id] - start[id]) * this.cell[0] >= LEAST_HATCHED);
    return outlines({ start, end, low, high }, ids.length <= MOST_BOXES ? ids : [], this.across.range, this.down.range);
  }

  seams() {
    /** @type {number[][]} */
    const lines = [[], []];
    const sides = [this.across, this.down];
    sides.forEach(({ first, end, period }, axis) => {
      for (const at of period * this.cell[axis] >= 8 ? range(Math.floor(first / period) * period + period, end, period) : []) {
        lines[axis].push(at - 0.5, at - 0.5, NaN);
        lines[1 - axis].push(...sides[1 - axis].range, NaN);
      }
    });
    return { x: lines[0], y: lines[1] };
  }

  axes() {
    const { across, down } = this;
    const [width, height] = this.cell;
    const apart = 22 + 6 * across.label(across.end - 1).length;
    return [
      { range: across.range, ...across.ticks(((across.end - across.first) * width) / apart) },
      { range: down.range.toReversed(), scaleratio: height / width, ...down.ticks(((down.end - down.first) * height) / 26) },
    ];
  }
}
