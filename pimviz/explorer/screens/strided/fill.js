// The arrays of a strided view's three parts, as `plots/strided.py` makes them. A test holds the two equal.

import { count } from "../../shell/format.js";
import { binaryStep, clamp } from "../memory/spans.js";
import { delinearised, FATE, indexText, listed, meant } from "./cells.js";
import { Plane, range } from "./grids.js";

/** @import { Data, Span } from "../../shell/types.js" */
/** @import { Arrays } from "../memory/spans.js" */
/** @import { Cells } from "./cells.js" */

const STRIP_BINS = 400;

const byte = (/** @type {Data} */ { unit, shift }, /** @type {number} */ address) => address * unit + shift;

/** What the hover text of a cell says, by part. @type {Record<string, (found: Cells, flat: number) => string[]>} */
export const HOVER_VALUES = {
  buffer: ({ geometry }, flat) => [indexText(geometry, flat + geometry.origin), count(byte(geometry, flat + geometry.origin))],
  view: (found, flat) => [listed(delinearised(flat, found.geometry.shape)), indexText(found.geometry, meant(found, flat))],
};

/** The arrays of each part, and the planes of the two grids. @param {Data} drawing @param {Cells} found @param {number} element @param {Data} dims @param {Record<string, Span>} zoom */
export function stridedArrays(drawing, found, element, dims, zoom) {
  const buffer = new Plane(drawing.buffer, dims, zoom, meant(found, element) - found.geometry.origin);
  const view = new Plane(drawing.view, dims, zoom, element);
  /** @type {Record<string, Arrays>} */
  const arrays = {
    buffer: { ...bufferArrays(found, buffer, element), height: buffer.height + 54 },
    view: { ...viewArrays(drawing, found, view, element), height: view.height + 24 },
    addresses: stripArrays(drawing, found, element, zoom.bytes ?? byteRanges(drawing, found.offset)[0]),
  };
  return { arrays, planes: /** @type {Record<string, Plane>} */ ({ buffer, view }) };
}

/** @param {Cells} found @param {Plane} plane @param {Uint8Array} codes @param {string} suffix @param {boolean} isHatched @returns {Arrays} */
function gridArrays(found, plane, codes, suffix, isHatched) {
  const [{ name }, [x, y], cells, width] = [plane.sheet, plane.axes(), plane.cells(), plane.across.end - plane.across.first];
  const texts = cells.map(([, , flat]) => HOVER_VALUES[name](found, flat));
  const hover = texts.length
    ? { customdata: range(0, texts.length, width).map((at) => texts.slice(at, at + width)) }
    : { hoverinfo: "skip", hovertemplate: "" };
  const heat = plane.heat(codes);
  const arrays = {
    [`${name}-cells`]: { ...heat, ...hover },
    [`${name}-seams`]: plane.seams(),
    [`xaxis${suffix}`]: x,
    [`yaxis${suffix}`]: y,
  };
  const hasCells = plane.isDescribed && Math.min(...plane.cell) >= 5;
  for (const fate of range(FATE.STRAY, FATE.SHARED + 1).filter((each) => heat.z.some((row) => row.includes(each)))) {
    const own = cells.filter(([, , flat]) => codes[flat] === fate);
    if (hasCells) arrays[`${name}-${isHatched ? "fault" : "pale"}${fate}`] = plane.frames(own);
    else arrays[`${name}-runs${fate}`] = plane.runs(heat.z, fate);
  }
  return arrays;
}

/** @param {Cells} found @param {Plane} plane @param {number} element */
function bufferArrays(found, plane, element) {
  const [{ geometry }, arrays] = [found, gridArrays(found, plane, found.cells, "", true)];
  const [lies, fetched] = [meant(found, element), found.offset + element];
  const isStray = geometry.on_chip && found.fates[element] >= FATE.STRAY && lies !== fetched;
  const [[left, right], [top, bottom]] = [plane.across.range, plane.down.range];
  for (const [name, address] of Object.entries(isStray ? { meant: lies, fetched } : { lies })) {
    const place = plane.locate(address - geometry.origin);
    if (!place) continue;
    const [above, below] = [(place[1] - top) * plane.cell[1] > 44, (bottom - place[1]) * plane.cell[1] > 44];
    const [isUp, share] = [above && (name === "fetched" || !below), (place[0] - left) / (right - left)];
    const xanchor = share < 0.25 ? "left" : share > 0.75 ? "right" : "center";
    const length = isUp === (name === "fetched") ? 36 : isStray ? 22 : 30;
    const label = { x: place[0], y: place[1], ay: isUp ? -length : length, xanchor, standoff: Math.max(plane.cell[1] / 2, 3) };
    arrays[`${name}-frame`] = plane.frames([place], 6);
    if (above || below) arrays[name] = { ...label, values: [indexText(geometry, address)] };
  }
  return arrays;
}

/** @param {Data} drawing @param {Cells} found @param {Plane} plane @param {number} element */
function viewArrays(drawing, found, plane, element) {
  const hasRoom = plane.cell[0] >= drawing.digits * 5.2 + 4 && plane.cell[1] >= (drawing.has_wrong ? 20 : 12);
  const arrays = gridArrays(found, plane, found.fates, "2", !hasRoom);
  for (const [column, row, flat] of hasRoom ? plane.cells() : []) {
    const put = (/** @type {string} */ name, /** @type {number} */ shift, /** @type {number} */ number) => {
      arrays[`view-${name}`] ??= { x: [], y: [], text: [] };
      for (const [key, value] of Object.entries({ x: column, y: row + shift, text: String(number) }))
        arrays[`view-${name}`][key].push(value);
    };
    const [fate, lies] = [found.fates[flat], meant(found, flat)];
    const isTwo = fate >= FATE.STRAY && found.geometry.on_chip && lies !== found.offset + flat;
    put(isTwo ? "upper" : fate === FATE.RIGHT ? "right" : fate === FATE.UNUSED ? "unused" : "faulty", isTwo ? -0.21 : 0, lies);
    if (isTwo) put("lower", 0.21, found.offset + flat);
  }
  const place = plane.locate(element);
  return { ...arrays, ...(place && { "view-frame": plane.frames([place], 6) }) };
}

/** What is touched, with a little around it; and all that there is. @param {Data} drawing @param {number} offset @returns {Span[]} */
export function byteRanges({ geometry, reach }, offset) {
  const ends = [...reach, ...(geometry.on_chip ? [geometry.first, geometry.first + geometry.used] : [])].map((end) => offset + end);
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const margin = Math.max(2, Math.floor((most - least) / (reach[1] - reach[0] > geometry.used ? 10 : 2)));
  const [low, high] = [Math.min(0, least), Math.max(geometry.buffer_size, most)];
  return [
    [byte(geometry, Math.max(low, least - margin)), byte(geometry, Math.min(high, most + margin))],
    [byte(geometry, low), byte(geometry, high)],
  ];
}

/** @param {Data} drawing @param {Cells} found @param {number} element @param {Span} shown */
function stripArrays({ gap }, found, element, shown) {
  const { geometry, offset, cells } = found;
  const { origin, unit, shift, on_chip: onChip } = geometry;
  const first = clamp(Math.floor((shown[0] - shift) / unit), origin, origin + cells.length - 1);
  const end = clamp(Math.ceil((shown[1] - shift) / unit), first + 1, origin + cells.length);
  const [step, from, to] = [Math.ceil((end - first) / STRIP_BINS), offset + geometry.first, offset + geometry.first + geometry.used];
  /** @type {Arrays} */
  const arrays = { xaxis3: { range: shown, dtick: Math.max(binaryStep(shown, 8), unit) } };
  for (const lane of onChip ? [0, 1] : [0]) {
    for (let bin = first, start = first, last = -1; bin < end + step; bin += step) {
      let fate = -1;
      for (let at = bin; at < Math.min(bin + step, end); at++) {
        const counts = lane ? at >= from && at < to : cells[at - origin] !== FATE.STRAY;
        fate = Math.max(fate, counts ? cells[at - origin] : Number(at >= 0 && at < geometry.buffer_size));
      }
      if (fate === last) continue;
      const [base, stop] = [byte(geometry, start), byte(geometry, Math.min(bin, end))];
      if (last > FATE.ABSENT) {
        arrays[`strip${last}`] ??= { base: [], x: [], y: [], customdata: [] };
        for (const [key, value] of Object.entries({ base, x: stop - base, y: lane, customdata: stop - 1 }))
          arrays[`strip${last}`][key].push(value);
      }
      [start, last] = [bin, fate];
    }
  }
  const between = { ...(gap && { skips: [offset + gap[0], offset + gap[1]] }), ...(onChip && { run: [to, Infinity] }) };
  for (const [name, ends] of Object.entries(between)) {
    const [low, high] = [Math.max(byte(geometry, ends[0]), shown[0]), Math.min(byte(geometry, ends[1]), shown[1])];
    if (low < high) arrays[name] = { base: [low], x: [high - low] };
  }
  const thread = [meant(found, element), ...(onChip && found.fates[element] !== FATE.UNUSED ? [offset + element] : [])];
  return { ...arrays, thread: { x: thread.flatMap((address) => Array(2).fill(byte(geometry, address + 0.5))) } };
}
