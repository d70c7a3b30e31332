// Unpacks what `wire.py` packs.

/** @import { Data } from "./types.js" */

/** @type {Record<string, Data>} */
const ARRAYS = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** An error that Python reported about the input, as against a fault of this script. */
export class InputError extends Error {}

/** @param {Data} flat @param {number[]} shape @returns {Data} */
function nested(flat, [rows, ...rest]) {
  if (rest.length === 0) return flat;
  const width = flat.length / rows;
  return Array.from({ length: rows }, (_, row) => nested(flat.subarray(row * width, (row + 1) * width), rest));
}

/** @param {Uint8Array} body @param {{$array: string, start: number, shape: number[], differences?: true}} entry */
function unpackArray(body, { $array: type, start, shape, differences }) {
  const length = shape.reduce((product, size) => product * size, 1);
  const array = new ARRAYS[type](length);
  const bytes = new Uint8Array(array.buffer);
  const width = array.BYTES_PER_ELEMENT;
  for (let plane = 0; plane < width; plane++) {
    const from = start + plane * length;
    for (let index = 0; index < length; index++) bytes[index * width + plane] = body[from + index];
  }
  if (!differences) return nested(array, shape);
  const sums = new Float64Array(length);
  for (let index = 0; index < length; index++) sums[index] = (index ? sums[index - 1] : 0) + array[index];
  return sums;
}

/** @param {BlobPart} packed */
export function inflate(packed) {
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

/** @param {Data} value @param {Uint8Array} body @returns {Data} */
function withArrays(value, body) {
  if (value === null || typeof value !== "object") return value;
  if (Object.hasOwn(ARRAYS, value.$array)) return unpackArray(body, value);
  for (const key of Object.keys(value)) value[key] = withArrays(value[key], body);
  return value;
}

/**
 * A parcel, as a function that gives the value at a position, or throws the error that stands there.
 * @param {BlobPart} packed
 * @returns {Promise<(position: number) => Data>}
 */
export async function unpack(packed) {
  const buffer = await inflate(packed);
  const length = new DataView(buffer).getUint32(0, true);
  const entries = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  return (position) => {
    const entry = entries[position];
    if ("error" in entry) throw new InputError(entry.error);
    if (!entry.unpacked) Object.assign(entry, { unpacked: true, data: withArrays(entry.data, new Uint8Array(buffer, 4 + length)) });
    return entry.data;
  };
}
