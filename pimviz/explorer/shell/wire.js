// Unpacks what `screens/wire.py` packs.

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

function unpackArray(body, { $array: type, start, length, differences }) {
  const array = new ARRAYS[type](length);
  const bytes = new Uint8Array(array.buffer);
  const width = array.BYTES_PER_ELEMENT;
  for (let plane = 0; plane < width; plane++) {
    const from = start + plane * length;
    for (let index = 0; index < length; index++) bytes[index * width + plane] = body[from + index];
  }
  if (!differences) return array;
  const sums = new Float64Array(length);
  for (let index = 0, sum = 0; index < length; index++) sums[index] = sum += array[index];
  return sums;
}

export async function unpack(packed) {
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const buffer = await new Response(stream).arrayBuffer();
  const length = new DataView(buffer).getUint32(0, true);
  const body = new Uint8Array(buffer, 4 + length);
  const text = new TextDecoder().decode(new Uint8Array(buffer, 4, length));
  const answer = JSON.parse(text, body.length || text.includes('"$array"') ? (_, value) => (value?.$array in ARRAYS ? unpackArray(body, value) : value) : undefined);
  if ("error" in answer) throw new InputError(answer.error);
  return answer.data;
}

/** The name of a query's answer. `wire.key` gives the same. */
export function queryKey(name, args) {
  const given = Object.entries(args).filter(([, value]) => value !== null && value !== undefined);
  return JSON.stringify([name, ...given.sort(([a], [b]) => (a < b ? -1 : 1))]);
}
