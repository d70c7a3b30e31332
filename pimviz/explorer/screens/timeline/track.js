// A track cuts a stretch of time into spans, each of one kind, and says how much of each kind falls in a pixel.
// Running totals, kept every few spans, make the cost of that follow the number of pixels, not of spans.

const FEWEST_SPANS_A_BLOCK = 8;

/** How many of the sorted `values` are at most `limit`. */
export function countUpTo(values, limit) {
  let low = 0;
  let high = values.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Track {
  /**
   * Span `i` runs from `edges[i]` to `edges[i + 1]`, is of kind `kinds[i]` (below `kindCount`), and belongs to the
   * event `events[i]` (-1 for none).
   */
  constructor(edges, kinds, kindCount, events) {
    this.edges = edges;
    this.kinds = kinds;
    this.kindCount = kindCount;
    this.events = events;
    this.count = kinds.length;
    // With many kinds, blocks are longer, so that the totals never take much more room than the spans.
    this.shift = Math.ceil(Math.log2(Math.max(FEWEST_SPANS_A_BLOCK, kindCount / 2)));
    this.blocks = this.count >> this.shift;
    this.before = new Float64Array((this.blocks + 1) * kindCount);
    const running = new Float64Array(kindCount);
    for (let block = 1, i = 0; block <= this.blocks; block++) {
      for (; i < block << this.shift; i++) running[kinds[i]] += edges[i + 1] - edges[i];
      for (let kind = 0; kind < kindCount; kind++) this.before[block * kindCount + kind] = running[kind];
    }
  }

  /** The span that holds `time`, or -1. */
  at(time) {
    const span = countUpTo(this.edges, time) - 1;
    return span < this.count ? span : -1;
  }

  /** The spans that meet the window, as `[first, end)`. */
  range(from, to) {
    return [Math.max(0, countUpTo(this.edges, from) - 1), Math.min(this.count, countUpTo(this.edges, to))];
  }

  /** The time of each kind in the window. */
  totals(from, to) {
    return this.bin(from, to, 1);
  }

  /** Cuts the window into `width` pixels. `times[x * kindCount + kind]` becomes the time of that kind in pixel `x`. */
  bin(from, to, width, times = new Float64Array(width * this.kindCount)) {
    const { edges, kinds, kindCount, count, shift, before } = this;
    const inBlock = (1 << shift) - 1;
    times.fill(0, 0, width * kindCount);
    let i = Math.max(0, countUpTo(edges, from) - 1);
    let now = Math.max(from, edges[0]);
    for (let x = 0, cell = 0; x < width && i < count; x++, cell += kindCount) {
      const stop = x === width - 1 ? to : from + ((to - from) * (x + 1)) / width;
      while (i < count && edges[i + 1] <= stop) {
        times[cell + kinds[i]] += edges[i + 1] - now;
        i++;
        if (!(i & inBlock) && i + inBlock < count && edges[i + inBlock + 1] <= stop) {
          const first = i >> shift;
          const last = this.#lastBlockBy(stop, first + 1);
          for (let kind = 0; kind < kindCount; kind++) {
            times[cell + kind] += before[last * kindCount + kind] - before[first * kindCount + kind];
          }
          i = last << shift;
        }
        now = edges[i];
      }
      if (i < count && stop > now) {
        times[cell + kinds[i]] += stop - now;
        now = stop;
      }
    }
    return times;
  }

  /** The last block that starts by `time`, given one that does. It is usually near, so the search starts there. */
  #lastBlockBy(time, block) {
    const { edges, shift, blocks } = this;
    let step = 1;
    for (; block + step <= blocks && edges[(block + step) << shift] <= time; step *= 2) block += step;
    for (step >>= 1; step; step >>= 1) {
      if (block + step <= blocks && edges[(block + step) << shift] <= time) block += step;
    }
    return block;
  }
}

/** Makes a track from spans given in order. Time between them is of the kind `gap`. */
export class TrackBuilder {
  edges = [0];
  kinds = [];
  events = [];

  constructor(kindCount, gap) {
    Object.assign(this, { kindCount, gap });
  }

  /** Where the last span ended. */
  get end() {
    return this.edges[this.edges.length - 1];
  }

  add(from, to, kind, event) {
    if (from > this.end) this.add(this.end, from, this.gap, -1);
    this.edges.push(Math.max(to, this.end));
    this.kinds.push(kind);
    this.events.push(event);
  }

  build() {
    const { edges, kinds, kindCount, events } = this;
    return new Track(Float64Array.from(edges), Uint8Array.from(kinds), kindCount, Int32Array.from(events));
  }
}
