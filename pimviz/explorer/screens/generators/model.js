// A generator as Python laid it out: pieces of output, each behind a gate, and which gates each setting gets through.

import { rows } from "../../shell/table-data.js";

/** A setting as on the command line, without the dashes. */
export const settingText = (setting) =>
  Object.entries(setting).filter(([, value]) => value !== false).map(([name, value]) => (value === true ? name : `${name}=${value}`)).join(" ");

export class Model {
  constructor(data) {
    this.data = data;
    this.source = new Map(data.source);
    this.undecided = new Set(rows(data.undecided).map(({ line }) => line));
    this.gatesOf = new Map();
    for (const [line, , gate] of data.pieces) this.gatesOf.set(line, [...(this.gatesOf.get(line) ?? []), gate]);
    this.opens = data.settings.map((_, n) => data.open.subarray(n * data.gates.length, (n + 1) * data.gates.length));
    const valid = this.opens.filter((_, n) => !data.errors[n]);
    this.valid = valid.length;
    this.emitters = new Map([...this.gatesOf.keys()].map((line) => [line, valid.filter((open) => this.emits(open, line)).length]));
    this.unreached = [...this.emitters].filter(([line, n]) => !n && this.source.get(line).trim()).map(([line]) => line);
    const sizes = valid.map((open) => data.pieces.reduce((sum, [, , gate]) => sum + open[gate], 0));
    [this.fewest, this.most] = valid.length ? [Math.min(...sizes), Math.max(...sizes)] : [0, 0];
  }

  emits(open, line) {
    return this.gatesOf.get(line)?.some((gate) => open[gate]) ?? false;
  }

  /** A value for every parameter: a switch that is not given is off, and a number is the greatest worth trying. */
  completed(given) {
    const value = ({ name, kind, values }) => (Object.hasOwn(given ?? {}, name) ? given[name] : values.at(kind === "switch" ? 0 : -1));
    return Object.fromEntries(this.data.parameters.map((parameter) => [parameter.name, value(parameter)]));
  }

  /** The setting's place among those that were tried, or -1. */
  find(setting) {
    return this.data.settings.findIndex((other) => this.data.parameters.every(({ name }) => other[name] === setting[name]));
  }

  outcome(number) {
    return { open: this.opens[number], error: this.data.errors[number] };
  }

  /** The tests on the way through a gate, outermost first. */
  way(gate) {
    const tests = [];
    for (; gate; gate = this.data.gates[gate][0]) tests.unshift({ gate, text: this.data.gates[gate][1], line: this.data.gates[gate][2] });
    return tests;
  }

  /** A row for each source line, with its `output` and that line's `number`, or the test that is its `stop`. */
  rows(open) {
    const printed = new Map();
    let number = 0;
    for (const [line, output, gate] of this.data.pieces) {
      if (open[gate]) printed.set(line, [...(printed.get(line) ?? []), { output, gate, number: ++number }]);
    }
    return this.data.source.flatMap(([line, source]) => {
      const base = { line, source, undecided: this.undecided.has(line), never: this.emitters.get(line) === 0 && source.trim() !== "" };
      const stop = () => this.way(this.gatesOf.get(line)?.[0]).find(({ gate }) => !open[gate]);
      return printed.get(line)?.map((piece) => ({ ...base, ...piece })) ?? [{ ...base, stop: open[0] ? stop() : undefined }];
    });
  }

  /** `[mnemonic, count]`, the commonest first. */
  calls(open) {
    const counts = new Map();
    for (const [, , gate, names] of this.data.pieces) {
      for (const name of open[gate] ? names : []) counts.set(name, (counts.get(name) ?? 0) + 1);
    }
    return [...counts].sort(([, a], [, b]) => b - a);
  }
}
