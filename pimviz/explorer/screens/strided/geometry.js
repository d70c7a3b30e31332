// Where a view's elements lie in its buffer, and where the chip looks for them. All in elements of the view.

export const MAX_DRAWN = 1 << 26;

/** What became of a cell. Where cells share a pixel, the highest shows. */
export const EMPTY = 0;
export const UNUSED = 1;
export const MISSED = 2;
export const RIGHT = 3;
export const STRAY = 4;

const WRAP = 32;

export const product = (sizes) => sizes.reduce((all, size) => all * size, 1);

export function rowMajor(shape) {
  return shape.map((_, dim) => product(shape.slice(dim + 1)));
}

export function delinearise(flat, shape) {
  return rowMajor(shape).map((stride, dim) => Math.floor(flat / stride) % shape[dim]);
}

/** One number of a case: the same in all iterations, or an array with an entry for each. */
export const inIteration = (number, iteration) => (number?.length ? number[iteration] : number);

/** The innermost dimension whose stride is not that of one flat run, or -1. */
function breakingDimension(shape, strides) {
  const flat = rowMajor(shape);
  return product(shape) === 0 ? -1 : shape.findLastIndex((size, dim) => size !== 1 && strides[dim] !== flat[dim]);
}

/** Call `visit(k, address)` for each element of the view, in row-major order. */
function walk({ shape, strides, offset, size }, visit) {
  const index = shape.map(() => 0);
  for (let k = 0, address = offset; k < size; k++) {
    visit(k, address);
    for (let dim = shape.length - 1; dim >= 0; dim--) {
      address += strides[dim];
      if (++index[dim] < shape[dim]) break;
      address -= strides[dim] * shape[dim];
      index[dim] = 0;
    }
  }
}

/** The buffer's own shape; or where that is flat or says nothing of the view, rows as long as the view's. */
function bufferGrid(buffer, view, reach) {
  const alike = buffer.elementBytes === view.elementBytes && buffer.shape?.every((size) => size !== null);
  if (alike && buffer.shape.filter((size) => size > 1).length > 1) return { shape: buffer.shape, size: product(buffer.shape), wrapped: false, bounded: true };
  const declared = alike ? product(buffer.shape) : buffer.bytes !== null && view.elementBytes ? Math.floor(buffer.bytes / view.elementBytes) : null;
  const size = declared ?? Math.max(reach[1], 1);
  const steps = view.strides.filter((stride, dim) => view.shape[dim] > 1 && Math.abs(stride) > 3).map(Math.abs);
  const width = Math.max(1, Math.min(size, steps.length ? Math.min(...steps) : Math.max(WRAP, 2 ** Math.ceil(Math.log2(size) / 2))));
  return { shape: [Math.ceil(size / width), width], size, wrapped: true, bounded: declared !== null };
}

export class Geometry {
  /** `entry` is a case of `screens/strided.py`. If it cannot be drawn, `obstacle` says why. */
  constructor(entry, iteration) {
    const pick = (number) => inIteration(number, iteration);
    this.shape = entry.shape?.map(pick) ?? null;
    this.strides = entry.strides.map(pick);
    this.elementBytes = entry.elementBytes;
    const unit = entry.elementBytes ?? 1;
    const start = pick(entry.start);
    this.placed = start !== null;
    this.offset = Math.floor((start ?? 0) / unit);
    this.shift = (start ?? 0) - this.offset * unit;
    if (this.shape === null || this.shape.includes(null)) this.obstacle = "its shape is not static";
    else if (this.strides.some((stride, dim) => stride === null && this.shape[dim] !== 1)) this.obstacle = "its strides are not static";
    if (this.obstacle) return;

    this.strides = this.strides.map((stride) => stride ?? 0);
    this.size = product(this.shape.map((size) => Math.max(size, 0)));
    this.breaks = breakingDimension(this.shape, this.strides);
    this.onChip = entry.onChip;
    this.first = Math.floor((pick(entry.skip) ?? 0) / unit);
    this.used = pick(entry.bytes) === null ? this.size : Math.ceil(pick(entry.bytes) / unit);
    const spans = this.shape.map((size, dim) => (size - 1) * this.strides[dim]);
    const ends = [Math.min, Math.max].map((side) => spans.reduce((sum, span) => sum + side(span, 0), this.offset));
    this.reach = this.size ? [ends[0], ends[1] + 1] : [this.offset, this.offset];
    this.flat = [this.offset + this.first, this.offset + this.first + this.used];
    this.buffer = bufferGrid({ ...entry.buffer, shape: entry.buffer.shape?.map(pick), bytes: pick(entry.buffer.bytes) }, this, this.onChip ? [0, Math.max(this.reach[1], this.flat[1])] : this.reach);
    this.low = Math.min(0, this.reach[0], this.flat[0]);
    this.high = Math.max(this.buffer.size, this.reach[1], this.onChip ? this.flat[1] : 0);
    if (Math.max(this.size, this.high - this.low) > MAX_DRAWN) this.obstacle = `it spans more than ${MAX_DRAWN.toLocaleString("en-US")} elements`;
    else this.mark();
  }

  mark() {
    const cells = (this.cells = new Uint8Array(this.high - this.low));
    const fates = (this.fates = new Uint8Array(this.size));
    Object.assign(this, { runs: 0, wrong: 0, outside: 0, firstWrong: null, gap: null });
    let previous = NaN;
    walk(this, (k, address) => {
      if (address !== previous + 1 && this.runs++ === 1) this.gap = { after: previous + 1, next: address, length: k };
      previous = address;
      const isUsed = k >= this.first && k < this.first + this.used;
      const isWrong = isUsed && this.onChip && address !== this.offset + k;
      const isOutside = isUsed && !this.holds(address);
      this.wrong += isWrong;
      this.outside += isOutside;
      if (isWrong || isOutside) this.firstWrong ??= k;
      fates[k] = isWrong || isOutside ? STRAY : isUsed ? RIGHT : UNUSED;
      cells[address - this.low] = Math.max(cells[address - this.low], !isUsed ? UNUSED : this.onChip ? MISSED : RIGHT);
    });
    for (let address = this.flat[0]; this.onChip && address < this.flat[1]; address++) {
      cells[address - this.low] = cells[address - this.low] === MISSED ? RIGHT : STRAY;
    }
    this.counts = [0, 0, 0, 0, 0];
    for (const fate of cells) this.counts[fate]++;
  }

  holds(address) {
    return !this.placed || !this.buffer.bounded || (address >= 0 && address < this.buffer.size);
  }

  cellAt(address) {
    return this.cells[address - this.low] ?? EMPTY;
  }

  /** The address of the view's `k`-th element. */
  meant(k) {
    return delinearise(k, this.shape).reduce((address, index, dim) => address + index * this.strides[dim], this.offset);
  }

  /** Which element of the view lies at an address, or else is fetched from it; or null. */
  elementAt(address) {
    let found = null;
    if (this.cellAt(address) === STRAY) found = address - this.offset;
    else if (this.cellAt(address) !== EMPTY) walk(this, (k, at) => at === address && (found ??= k));
    return found !== null && found < this.size ? found : null;
  }

  /** An address as an index of the buffer, in words. */
  indexText(address) {
    if (address < 0 || address >= this.buffer.size) return `element ${address}, outside the buffer`;
    return this.buffer.wrapped ? `element ${address}` : `[${delinearise(address, this.buffer.shape).join(", ")}]`;
  }

  /** An address in bytes from the buffer's start, or in elements if their size is not known. */
  byteAt(address) {
    return address * (this.elementBytes ?? 1) + this.shift;
  }
}
