// The frame in a report: the page holds views for some selections, and the values that they refer to.

import { Frame } from "./frame.js";
import { nearest, PLACE, same } from "./selection.js";
import { InputError, unpack } from "./wire.js";

/** @import { Answer, Data, Handle, Host, Scripts, Selection } from "./types.js" */

const ABSENT = "This is not in the report. Open the source in the explorer to see it.";

/** @param {Element | null} element a script of base64 @returns {Uint8Array<ArrayBuffer>} */
function bytesOf(element) {
  const text = element?.textContent ?? "";
  const { fromBase64 } = /** @type {Data} */ (Uint8Array);
  if (fromBase64) return fromBase64(text);
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

/**
 * The held view that is nearest to the selection, and the amendments that bring it nearer.
 * @param {Data[]} entries @param {Selection} selection @param {string[]} recent
 */
export function heldView(entries, selection, recent = []) {
  const held = nearest(
    entries.filter((entry) => !entry.amendment),
    selection,
    recent,
  );
  const matched = new Set(Object.keys(held.selection));
  const amendments = [];
  const adds = (/** @type {Data} */ entry) => entry.amendment && Object.keys(entry.selection).some((key) => !matched.has(key));
  for (let next = nearest(entries.filter(adds), selection); next; next = nearest(entries.filter(adds), selection)) {
    for (const key of Object.keys(next.selection)) matched.add(key);
    amendments.push(next.amendment);
  }
  const { view = null, code } = held.data ?? {};
  return { view, code, error: held.error, refused: view?.refused ?? {}, matched: [...matched], amendments };
}

/** @param {Scripts} scripts */
export async function startReport(scripts) {
  const elements = [...document.querySelectorAll("[data-parcel]")];
  /** @type {Promise<(position: number) => Data>[]} */
  const parcels = [];
  /** @param {number} index @param {number} position */
  const valueAt = async (index, position) => {
    parcels[index] ??= unpack(bytesOf(elements[index]));
    return (await parcels[index])(position);
  };
  const root = await valueAt(elements.length - 1, 0);
  const value = (/** @type {Handle} */ handle) => valueAt(root.values[handle][0], root.values[handle][1]);
  /** The keys that have been changed, the newest first. @type {string[]} */
  let recent = [];
  let before = root.selection;
  /** @type {Host} */
  const host = {
    live: false,
    value,
    outline: async () => root,
    plotly: async () => bytesOf(document.getElementById("plotly")),
    request: () => Promise.reject(new InputError(ABSENT)),
    publish() {},
    shown() {},
    /** @returns {Promise<Answer>} */
    async view(screen, selection, overriding = []) {
      recent = [...new Set([...Object.keys(selection).filter((key) => !same(selection[key], before[key])), ...recent])];
      before = selection;
      const at = (/** @type {string[]} */ keys, /** @type {Selection} */ wanted) =>
        root.places.find((/** @type {Data} */ each) => keys.every((key) => same(each[key], wanted[key])));
      const place = at(PLACE, selection);
      const context = await value((place ?? at(["stage"], selection)).context);
      if (place) return { ...heldView(await value(place.views[screen]), selection, [...overriding, ...recent]), context };
      const why = "The report does not hold that run for this stage";
      return { view: null, context, refused: "changes" in selection ? { changes: why } : { program: why } };
    },
  };
  new Frame(/** @type {HTMLElement} */ (document.getElementById("explorer")), host, scripts, {}).load({});
}
