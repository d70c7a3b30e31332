// Searching sorted arrays.

/** The first index at which `sorted` is at least `value`. @param {ArrayLike<number>} sorted @param {number} value */
export function bisect(sorted, value, from = 0, to = sorted.length) {
  let [low, high] = [from, to];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
