// Numbers with their units. `units.py` writes them the same way.

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const EXACT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });

export const known = (value) => value !== null && value !== undefined && !Number.isNaN(value);

function scaled(value, base, units) {
  if (!known(value)) return "unknown";
  let step = 0;
  for (; Math.abs(value) >= base && step < units.length - 1; step++) value /= base;
  value *= 1 + Number.EPSILON; // A tie rounds away from zero.
  return `${Math.abs(value) >= 100 ? WHOLE.format(value) : Number(value.toPrecision(3))} ${units[step]}`;
}

export const bytes = (value) => scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
export const ns = (value) => scaled(value, 1000, ["ns", "µs", "ms", "s"]);
export const pj = (value) => scaled(value, 1000, ["pJ", "nJ", "µJ", "mJ", "J"]);
export const count = (value) => (known(value) ? EXACT.format(value) : "unknown");
export const plural = (n, noun, nouns = `${noun}s`) => `${count(n)} ${n === 1 ? noun : nouns}`;
export const hex = (address) => `${address < 0 ? "-" : ""}0x${Math.abs(Math.round(address)).toString(16).toUpperCase().padStart(4, "0")}`;
export const shorten = (text, length) => (text.length > length ? `${text.slice(0, Math.max(0, length - 1))}…` : text);

/** Never rounds a part to "0%" or "100%". */
export function percent(share) {
  if (!known(share)) return "unknown";
  if (share > 0 && share < 0.005) return "<1%";
  return share < 1 && share >= 0.995 ? ">99%" : `${Math.round(share * 100)}%`;
}

/** A time, with as many digits as tell it from one `resolution` ns away. */
export function instant(value, resolution, largest = value) {
  const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([at]) => largest >= at && resolution >= at / 100) ?? [1, "ns"];
  const digits = Math.min(3, Math.max(0, Math.ceil(-Math.log10(resolution / size) - 1e-9)));
  return `${EXACT.format(Number((value / size).toFixed(digits)))} ${unit}`;
}

/** A window of time, such as "120–330 µs". */
export function timeSpan([from, to]) {
  const [first, last] = [from, to].map((value) => instant(value, (to - from) / 20, to));
  return `${first.split(" ")[0]}–${last}`;
}
