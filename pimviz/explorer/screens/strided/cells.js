// What becomes of a view's elements and its buffer's cells, as `analysis/strided/cells.py` marks them. A test holds the two equal.

import { clamp } from "../memory/spans.js";

/** @import { Data } from "../../shell/types.js" */
/** @typedef {{geometry: Data, offset: number, cells: Uint8Array, fates: Uint8Array}} Cells */

export const FATE = { ABSENT: 0, EMPTY: 1, UNUSED: 2, OTHER: 3, MISSED: 4, RIGHT: 5, STRAY: 6, PAST: 7, OUTSIDE: 8, SHARED: 9 };

export const product = (/** @type {number[]} */ sizes) => sizes.reduce((all, size) => all * size, 1);
export const rowMajor = (/** @type {number[]} */ shape) => shape.map((_, dim) => product(shape.slice(dim + 1)));
export const dot = (/** @type {number[]} */ index, /** @type {number[]} */ strides) =>
  index.reduce((sum, at, dim) => sum + at * strides[dim], 0);
export const listed = (/** @type {unknown[]} */ index) => `[${index.join(", ")}]`;

/** @param {number} flat @param {number[]} shape */
export const delinearised = (flat, shape) =>
  rowMajor(shape).map((stride, dim) => ((Math.floor(flat / stride) % shape[dim]) + shape[dim]) % shape[dim]);

/** The address of an element. @param {Cells} found @param {number} element */
export const meant = ({ geometry, offset }, element) => offset + dot(delinearised(element, geometry.shape), geometry.strides);

/** @param {Data} geometry @param {number} address */
export function indexText({ buffer_size: size, buffer_shape: shape, wrapped }, address) {
  if (address < 0 || address >= size) return `element ${address}, outside the buffer`;
  return wrapped ? `element ${address}` : listed(delinearised(address, shape));
}

/** Call `visit` with each element of the view and its address. @param {Data} geometry @param {number} offset @param {(element: number, address: number) => void} visit */
function walk({ shape, strides }, offset, visit) {
  const index = shape.map(() => 0);
  for (let element = 0, address = offset, size = product(shape); element < size; element++) {
    visit(element, address);
    for (let dim = shape.length - 1; dim >= 0; dim--) {
      address += strides[dim];
      if (++index[dim] < shape[dim]) break;
      address -= strides[dim] * shape[dim];
      index[dim] = 0;
    }
  }
}

/** @param {Data} geometry @param {number} offset @returns {Cells} */
export function cellsOf(geometry, offset) {
  const { origin, first, used, on_chip: onChip, buffer_size: size } = geometry;
  /** @type {number[][]} */
  const cuts = geometry.cuts;
  const cells = new Uint8Array(product(geometry.grid)).fill(FATE.EMPTY, -origin, size - origin);
  for (const [start, end] of geometry.others) cells.fill(FATE.OTHER, start - origin, end - origin);
  const [before, fates] = [geometry.others.length ? cells.slice() : null, new Uint8Array(product(geometry.shape))];
  const flats = rowMajor(cuts.map(([, length]) => length));
  const isPast = (/** @type {number} */ element) =>
    cuts.some(([start, length, step, extent], dim) => {
      const index = start + (Math.floor(element / flats[dim]) % length) * step;
      return index < 0 || index >= extent;
    });
  const fateOf = (/** @type {number} */ element, /** @type {number} */ address) => {
    if (element < first || element >= first + used) return FATE.UNUSED;
    if (geometry.is_checked && (address < 0 || address >= size)) return FATE.OUTSIDE;
    if (cuts.length && isPast(element)) return FATE.PAST;
    if (before?.[address - origin] === FATE.OTHER) return FATE.SHARED;
    return onChip && address !== offset + element ? FATE.STRAY : FATE.RIGHT;
  };
  walk(geometry, offset, (element, address) => {
    fates[element] = fateOf(element, address);
    const isPlain = fates[element] === FATE.STRAY || fates[element] === FATE.RIGHT;
    cells[address - origin] = Math.max(cells[address - origin], isPlain && onChip ? FATE.MISSED : fates[element]);
  });
  for (let at = offset + first - origin; onChip && at < offset + first + used - origin; at++) {
    cells[at] = cells[at] === FATE.MISSED ? FATE.RIGHT : Math.max(cells[at], FATE.STRAY);
  }
  return { geometry, offset, cells, fates };
}

/** The first element with the worst fault, or else the first that is used. @param {Cells} found */
export function firstPick({ fates, geometry }) {
  const worst = fates.reduce((most, fate) => Math.max(most, fate));
  return worst >= FATE.STRAY ? fates.indexOf(worst) : clamp(geometry.first, 0, fates.length - 1);
}

/** The element that lies at an address, or else is fetched from it. @param {Cells} found @param {number} address */
export function elementAt({ geometry, offset, cells, fates }, address) {
  let element = cells[address - geometry.origin] === FATE.STRAY ? address - offset : undefined;
  walk(geometry, offset, (each, at) => {
    if (at === address) element ??= each;
  });
  return element !== undefined && element >= 0 && element < fates.length ? element : undefined;
}

/** The frame of `view_elements`. @param {Cells} found @param {boolean} isPlaced @param {Record<number, string>} names */
export function frameOf({ geometry, offset, fates }, isPlaced, names) {
  const [start, element, lies] = [isPlaced ? offset : NaN, Float64Array.from(fates.keys()), new Float64Array(fates.length)];
  walk(geometry, start, (each, address) => (lies[each] = address));
  return { element, offset_meant: lies, offset_on_chip: element.map((each) => start + each), verdict: { codes: fates, names } };
}
