// The rows of `events_in`, for a report's CSV.

/** @import { Span } from "../../shell/types.js" */
/** @import { Model } from "./model.js" */

/** @param {Model} model @param {Span | undefined} window @param {string | undefined} layer @param {boolean} hasLines */
export function eventFrame(model, window, layer, hasLines) {
  const { run } = model;
  /** @type {number[]} */
  const rows = [];
  model.eventsIn(window, layer, (row) => rows.push(row));
  const column = (/** @type {string} */ name) => rows.map((row) => run.events[name][row]);
  const words = (/** @type {string} */ name) => rows.map((row) => run.names[name].names[run.events[name][row]]);
  const times = ["dispatch", "start", "end", "commit", "decode", "waitStart", "waitEnd"];
  return {
    event: rows,
    core: rows.map((row) => run.coreOf(row)),
    pc: column("pc"),
    op: words("op"),
    unit: words("unit"),
    ...Object.fromEntries(times.map((name) => [`${name.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`)}_ns`, column(name)])),
    ...Object.fromEntries(["round", "group", "peer", "bytes", "partner"].map((name) => [name, column(name)])),
    cause: words("cause"),
    cause_event: column("causeEvent"),
    energy_pj: words("energy"),
    ...(hasLines && { line: column("line").map((line) => (line < 0 ? null : line)) }),
    ...(model.layers && { layer: rows.map((row) => model.layerOf(row)) }),
  };
}
