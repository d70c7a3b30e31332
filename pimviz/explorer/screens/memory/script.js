// Memory, for a dump: the step, the buffer and the zoom, applied to the figures that Python made.

import { bisect } from "../../shell/arrays.js";
import { h } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { muted, paragraph, showIn } from "../../shell/parts.js";
import { focus, hoverValues, inSight, liveArrays, mapArrays, nameOf, unpacked } from "./fill.js";
import { bufferSection, liveSection, opAt } from "./inspector.js";
import { clamp, filled, MOST_BOXES, under, worded } from "./spans.js";
import { addressPanning, fitLink } from "./zooming.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Data, Point, Script, Selection, Span } from "../../shell/types.js" */
/** @import { Memory } from "./fill.js" */

const LIVE = "Live bytes by step";
const MAP = "Addresses by step";
const LIVE_PIXELS = 150;

/** The memory to go to for a line that has no buffer in this one, as `Memories.home` finds it. @param {Memory} memory @param {Selection} selection */
export function home({ homes, places, peak }, { line, core }) {
  const own = [...homes.place.subarray(bisect(homes.line, line), bisect(homes.line, line + 1))].map((at) => places[at]);
  const isHere = own.some(([owner, space]) => owner === peak.core && space === peak.space);
  return isHere ? undefined : own.find(([owner]) => (core ?? owner) === owner);
}

/** Those rows of the frame of `buffers`. @param {Memory} memory @param {number[]} ids */
export function frameOf({ buffers, categories }, ids) {
  const cell = (/** @type {string} */ name, /** @type {number} */ id) =>
    name in categories ? (categories[name][buffers[name][id]] ?? null) : buffers[name][id];
  return Object.fromEntries(Object.keys(buffers).map((name) => [name, ids.map((id) => cell(name, id))]));
}

/** @param {App} app @returns {Script} */
export function mount(app) {
  /** @type {{packed: Data, memory: Memory} | undefined} */
  let loaded;
  /** @type {{memory: Memory, step: number, steps: Span, addresses: Span, isBinned: boolean} | null} */
  let shown = null;

  /** A tile that only holds buffers has no step to select. @param {Memory} memory @param {number} step */
  const place = ({ peak, lines }, step) => ({ core: peak.core < 0 ? null : peak.core, step: lines.length ? step : null });
  const picking = (/** @type {Memory} */ memory, /** @type {number} */ id) => ({
    line: memory.buffers.line[id],
    value: nameOf(memory, id),
  });
  const bufferAt = (/** @type {string} */ picture, /** @type {Point} */ { x, y }) =>
    shown && picture === MAP ? under(shown.memory.spans, [x, y], shown.steps, shown.addresses)[0] : undefined;
  const move = (/** @type {KeyboardEvent} */ { key }) => {
    if (!shown) return;
    const step = clamp((app.selection.step ?? shown.step) + (key === "n" ? 1 : -1), 0, shown.memory.live.length - 1);
    app.select(place(shown.memory, step), { gesture: true });
  };

  /** What must change in the selection before this memory can show it. @param {Memory} memory @param {boolean} isAnother */
  function amendment(memory, isAnother) {
    const { step, line, layer, steps, addresses } = app.selection;
    const [core, space] = (line !== undefined && layer === undefined && home(memory, app.selection)) || [];
    if (space !== undefined) return { core: core < 0 ? null : core, space };
    if (step >= memory.lines.length) {
      app.frame.notice(`There is no step ${step} on ${memory.peak.label}`);
      return { step: null };
    }
    return isAnother && (steps || addresses) && { steps: null, addresses: null };
  }

  return {
    keys: [{ keys: ["p", "n"], text: "previous, next step", action: move }, addressPanning(app, () => shown?.memory.addresses)],
    async fill(draft) {
      shown = null;
      if (!draft.data.memory) return;
      const [packed, shared] = await Promise.all([app.load(draft.data.memory), app.load(draft.data.shared)]);
      const isAnother = Boolean(loaded) && ["core", "space"].some((name) => loaded?.packed.peak[name] !== packed.peak[name]);
      if (loaded?.packed !== packed) loaded = { packed, memory: unpacked(packed, shared) };
      const { memory } = /** @type {{memory: Memory}} */ (loaded);
      const patch = amendment(memory, isAnother);
      if (patch) app.select(patch, { amend: true });
      const { selection } = app;
      const { steps = memory.steps, addresses = memory.addresses, line, value } = selection;
      const [step, chosen] = focus(memory, { line, value, step: selection.step < memory.live.length ? selection.step : undefined });
      const ids = inSight(memory, steps, addresses);
      shown = { memory, step, steps, addresses, isBinned: ids.length > MOST_BOXES };
      const [live, map] = await Promise.all(draft.data.blanks.map((/** @type {Data} */ handle) => app.load(handle)));
      draft.figures[LIVE] = filled(live, liveArrays(memory, step, steps));
      draft.figures[LIVE].layout.height = LIVE_PIXELS;
      draft.figures[MAP] = filled(map, mapArrays(memory, step, chosen, steps, addresses));
      draft.slots.fit = h("span", null, fitLink(app, ["steps", "addresses"]));

      const here = opAt(memory, step, chosen);
      const all = plural(memory.kinds.length, "buffer");
      const part = ids.length === memory.kinds.length ? `all ${all} shown` : `${count(ids.length)} of ${all} in this window`;
      const isLost = chosen === null && (value ?? line) !== undefined;
      Object.assign(draft, {
        inspector: [
          liveSection(app, memory, step, chosen, (id) => app.select({ ...place(memory, step), ...picking(memory, id) })),
          chosen !== null && bufferSection(app, memory, chosen),
          isLost && paragraph(muted(`${value ?? `Line ${line}`} has no buffer in this memory.`)),
          showIn(app, ["strided", "timeline", "source"], {
            ...place(memory, step),
            line: here.line ?? null,
            value: here.value,
            operand: null,
            typed: null,
          }),
        ],
        note: `${draft.note} · ${part}${shown.isBinned ? ", binned to pixels" : ""}`,
        line: here.line ?? null,
        arguments: { step: selection.step, line, value, steps, addresses },
        makeFrame: () => frameOf(memory, ids),
      });
    },
    click(picture, at) {
      if (!shown || ![LIVE, MAP].includes(picture) || !("x" in at)) return undefined;
      const { memory, step } = shown;
      const [id, clicked] = [bufferAt(picture, at), clamp(Math.round(at.x), 0, memory.live.length - 1)];
      if (id === undefined) return place(memory, clicked);
      const [first, last] = [memory.buffers.first_step[id], memory.buffers.last_step[id]];
      return { ...place(memory, first <= step && step <= last ? step : clamp(clicked, first, last)), ...picking(memory, id) };
    },
    hover(picture, at) {
      const id = shown?.isBinned ? bufferAt(picture, at) : undefined;
      return id !== undefined && worded(shown?.memory.hover, hoverValues(shown?.memory, id));
    },
  };
}
