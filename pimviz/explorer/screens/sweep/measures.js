// The two things that a sweep measures, and how they are written.

import { count, known, ns, pj } from "../../shell/format.js";

export const MEASURES = {
  time: { name: "latency", format: ns, units: ["ns", "µs", "ms", "s"], title: (perOutput) => (perOutput ? "time for one output" : "latency") },
  energy: { name: "energy", format: pj, units: ["pJ", "nJ", "µJ", "mJ", "J"], title: (perOutput) => (perOutput ? "energy for one output" : "energy") },
};

/** Writes an axis's ticks in one unit, with every digit that tells them apart. */
export function tickText(measure, values) {
  const { units } = MEASURES[measure];
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(values.at(-1) || 1) / 3)));
  return (value) => `${count(value / 1000 ** power)} ${units[power]}`;
}

/** A relative change, such as "−12%". */
export function change(share) {
  if (!known(share)) return "";
  const size = Math.abs(share) * 100;
  return share === 0 ? "0%" : `${share < 0 ? "−" : "+"}${size < 0.05 ? "<0.1" : size.toFixed(size < 9.95 ? 1 : 0)}%`;
}
