// Memory, for a program: the instruction and the zoom, applied to the figure that Python made.

import { h } from "../../shell/dom.js";
import { clampSpan } from "../../shell/figures.js";
import { count, plural } from "../../shell/format.js";
import { muted, paragraph, showIn } from "../../shell/parts.js";
import { filled, MOST_BOXES, under, worded } from "../memory/spans.js";
import { addressPanning, fitLink } from "../memory/zooming.js";
import { loadProgram } from "../source/program.js";
import { loadRun } from "../timeline/run.js";
import { Accesses } from "./accesses.js";
import { addressArrays, frameOf, hoverValues, inSight, layerTest, NS_PER_S, prepared } from "./fill.js";
import { instructionSection, totalsSection } from "./inspector.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Data, Point, Script, Selection, Span } from "../../shell/types.js" */
/** @import { Prepared } from "./fill.js" */
/** @typedef {{memory: Prepared, whole: Data, inLayer: (row: number) => boolean, window: Span, addresses: Span, event: number, isBinned: boolean}} Shown */

const MAP = "Addresses by time";

/** How much is drawn, and what is not. @param {Shown} shown @param {number} drawn */
function coverage({ memory: { found }, inLayer, isBinned }, drawn) {
  let [all, estimated] = [0, 0];
  for (let id = 0; id < found.row.length; id++) {
    if (!inLayer(found.row[id])) continue;
    all++;
    if (!found.exact[id]) estimated++;
  }
  const [total, missed] = [plural(all, "access", "accesses"), found.missed.filter(inLayer).length];
  return [
    `${drawn === all ? `all ${total} shown` : `${count(drawn)} of ${total} in this window`}${isBinned ? ", binned to pixels" : ""}`,
    estimated > 0 && `${plural(estimated, "length")} estimated`,
    missed > 0 && `${count(missed)} more never happened`,
  ].filter(Boolean);
}

/** The selection of an access's instruction, with a window moved so that it is in sight. @param {Shown} shown @param {number} id @returns {Selection} */
function picking({ memory, window: [left, right], whole }, id) {
  const [[core, pc, round], start] = [hoverValues(memory, id), memory.spans.start[id]];
  const isAway = memory.spans.end[id] < left || start > right;
  const moved = isAway && { window: clampSpan([start - (right - left) / 2, start + (right - left) / 2], whole.times) };
  return { core, pc, round, memory: memory.found.core === null ? "global" : null, ...moved };
}

/** The accesses at a point, or else near it. Writes lie on top. @param {Shown} shown @param {Point} at */
function accessesAt({ memory: { found }, inLayer, window, addresses }, { x, y }) {
  const ids = under(found.spans, [x * NS_PER_S, y], window, addresses, (id) => inLayer(found.row[id]));
  return ids.sort((a, b) => Number(found.writes(b)) - Number(found.writes(a)));
}

/** The access of the instruction after the selected one, or before it; with none selected, the first from `time` on. @param {Shown} shown @param {number} direction @param {number} time */
function following({ memory: { found }, inLayer, event }, direction, time) {
  const ids = found.inOrder((id) => inLayer(found.row[id]));
  const at = direction ? ids.findIndex((id) => found.event[id] === event) : -1;
  return at >= 0 ? ids[at + direction] : ids.find((id) => found.spans.start[id] >= time);
}

/** A window and a range of addresses in which an event's accesses are plain to see. @param {Shown} shown */
function around({ memory: { found, spans }, event, whole }) {
  const own = found.of(event);
  const widened = (
    /** @type {Float64Array} */ from,
    /** @type {Float64Array} */ to,
    /** @type {Span} */ bounds,
    /** @type {number} */ times,
  ) => {
    const [least, most] = [Math.min(...own.map((id) => from[id])), Math.max(...own.map((id) => to[id]))];
    const margin = Math.max(100, (to[own[0]] - from[own[0]]) * times);
    const span = clampSpan([least - margin, most + margin], bounds);
    return span[1] - span[0] < bounds[1] - bounds[0] ? span : null;
  };
  return { window: widened(spans.start, spans.end, whole.times, 2), addresses: widened(spans.low, spans.high, whole.addresses, 30) };
}

/** @param {App} app @returns {Script} */
export function mount(app) {
  /** @type {Shown | null} */
  let shown = null;

  const move = (/** @type {KeyboardEvent} */ { key }) => {
    const id = shown ? following(shown, key === "n" ? 1 : -1, shown.window[0]) : undefined;
    if (shown && id !== undefined) app.select(picking(shown, id), { gesture: true });
  };

  return {
    keys: [{ keys: ["p", "n"], text: "previous, next instruction", action: move }, addressPanning(app, () => shown?.whole.addresses)],
    overriding: ["memory"], // To pick an access to global memory is to pick a core too.
    async fill(draft) {
      const { data } = draft;
      const last = shown?.memory;
      shown = null;
      if (!data.memory) return;
      const load = (/** @type {string} */ name) => (data[name] === null ? null : app.load(data[name]));
      const loading = [loadProgram(app, data.program), loadRun(app, data.events), ...["words", "layers", "blank"].map(load)];
      const [program, run, words, layers, blank] = await Promise.all(loading);
      const whole = data.memory;
      const isSame = last?.found.run === run && last?.found.program === program && last?.found.core === whole.core;
      const memory = last && isSame ? last : prepared(new Accesses(program, run, whole.core), words);
      const inLayer = layerTest(layers, whole.layer);
      const { core = whole.core, pc, round } = app.selection;
      const event = pc === undefined || core === null ? -1 : run.rowAt(core, pc, round ?? 0);
      const row = event < 0 ? -1 : program.rows(core)[0] + pc;

      // A report holds no view for a pc, so it is told here what Python's view would refuse.
      const leaves = whole.core === null && core !== null && !memory.found.operandsOf[program.op[row]]?.length;
      if (last && last.found.core !== whole.core && "addresses" in app.selection) app.select({ addresses: null }, { amend: true });
      if (!app.live && leaves) app.select({ memory: null }, { amend: true });
      if (!app.live && row >= 0 && !inLayer(row)) app.select({ layer: null }, { amend: true });
      for (const key of ["pc", "round", ...(whole.core === null ? ["core"] : [])]) draft.shown.add(key);

      const { window = whole.times, addresses = whole.addresses } = app.selection;
      const all = inSight(memory, inLayer, window, addresses);
      const ids = all.filter((id) => memory.kinds[id] > 0);
      const now = { memory, whole, inLayer, window, addresses, event, isBinned: all.length > MOST_BOXES };
      shown = now;
      draft.figures[MAP] = filled(blank, addressArrays(memory, all, event, whole.peak, window, addresses));
      const fit = fitLink(app, ["window", "addresses"]);
      draft.slots.fit = h("span", null, fit);
      const choose = (/** @type {number} */ id) => app.select(picking(now, id));
      Object.assign(draft, {
        inspector: [
          event >= 0 && instructionSection(memory.found, event, choose, () => app.select(around(now))),
          draft.inspector,
          totalsSection(memory, ids, fit ? "In this window" : "In the whole run"),
          event < 0 && paragraph(muted("Click a box to see its instruction, what wrote its inputs, and what reads its result.")),
          showIn(app, ["timeline", "source"], { core }),
        ],
        note: [draft.note, ...coverage(now, ids.length)].join(" · "),
        arguments: { core, pc, turn: round, window: app.selection.window, addresses: app.selection.addresses },
        makeFrame: () => frameOf(memory.found, ids),
      });
    },
    click(picture, at) {
      if (!shown || picture !== MAP || !("x" in at)) return undefined;
      const id = "y" in at ? accessesAt(shown, at)[0] : following(shown, 0, at.x * NS_PER_S);
      return id === undefined ? { core: shown.whole.core, pc: null, round: null } : picking(shown, id);
    },
    hover(picture, at) {
      const [id, ...more] = shown?.isBinned && picture === MAP && "y" in at ? accessesAt(shown, at) : [];
      if (!shown || id === undefined) return null;
      return worded(shown.memory.words.hover, hoverValues(shown.memory, id)) + (more.length ? `\nand ${count(more.length)} more here` : "");
    },
  };
}
