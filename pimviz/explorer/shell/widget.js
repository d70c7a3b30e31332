// The frame in a notebook: requests go to the kernel, and the selection is a trait.

import { h } from "./dom.js";
import { Frame } from "./frame.js";
import { InputError, unpack } from "./wire.js";

/** @import { Data, Host, Scripts } from "./types.js" */

const PUBLISH_MS = 120;
const DISK_CHECK_MS = 2000;
const KERNEL_GONE = "The kernel has restarted or stopped. Run this cell again.";

/** @param {Scripts} scripts @param {Data} model anywidget's @param {HTMLElement} element */
function render(scripts, model, element) {
  const view = Math.random().toString(36).slice(2); // Every view of a widget hears every answer.
  /** @type {Map<string, PromiseWithResolvers<BlobPart>>} */
  const waiting = new Map();
  /** @type {Map<string, string>} */
  const headlines = new Map();
  let asked = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let publishing;
  let checkedAt = performance.now();
  let isGone = false;

  /** @param {string} name @param {object} args @returns {Promise<BlobPart>} */
  const send = (name, args = {}) => {
    if (isGone) return Promise.reject(new InputError(KERNEL_GONE));
    const [id, answer] = [`${view}-${asked++}`, Promise.withResolvers()];
    waiting.set(id, answer);
    model.send({ id, name, args });
    return answer.promise;
  };
  /** @type {Host["request"]} */
  const request = async (name, args) => (await unpack(await send(name, args)))(0);

  /** @type {Host} */
  const host = {
    live: true,
    request,
    outline: () => request("outline"),
    view: (_screen, selection) => request("view", { selection }),
    value: (handle) => request("value", { handle }),
    plotly: () => send("plotly"),
    publish(selection) {
      clearTimeout(publishing);
      publishing = setTimeout(() => {
        if (isGone) return;
        model.set("selection", selection);
        model.save_changes();
      }, PUBLISH_MS);
    },
    shown(tab, headline) {
      if (headlines.get(tab) !== headline && !isGone) model.send({ tab, headline });
      headlines.set(tab, headline);
    },
  };
  const frame = new Frame(element, host, scripts, model.get("selection"));
  const resize = () => frame.root.style.setProperty("height", `${model.get("height")}px`);
  let isOpening = false;
  let openings = 0;

  /** @type {Record<string, (...args: Data[]) => void>} */
  const listeners = {
    "change:height": resize,
    "change:selection": () => isOpening || frame.app.setSelection(model.get("selection")),
    comm_live_update() {
      isGone = true;
      for (const answer of waiting.values()) answer.reject(new InputError(KERNEL_GONE));
      waiting.clear();
      frame.root.classList.add("pv-gone");
      frame.banner.replaceChildren(h("b", { role: "alert" }, KERNEL_GONE));
    },
    "msg:custom"(message, buffers) {
      if (message.progress) frame.progress(message.progress[0], message.progress[1]);
      if (message.opened) {
        clearTimeout(publishing);
        headlines.clear();
        isOpening = true;
        openings++;
        frame.load(message.selection, message.notices, Boolean(message.kept)).then(() => {
          isOpening = false;
        });
      }
      waiting.get(message.id)?.resolve(buffers[0]);
      waiting.delete(message.id);
    },
  };
  for (const [event, listener] of Object.entries(listeners)) model.on(event, listener);

  // People come back to the explorer after a recompile, so that is when to look at the files.
  const lookAtFiles = async () => {
    if (isGone || !frame.app.outline.reloadable || waiting.size || performance.now() - checkedAt < DISK_CHECK_MS) return;
    checkedAt = performance.now();
    const [before, changed] = [openings, await request("changed").catch(() => false)];
    if (before === openings) frame.markChanged(changed); // A reload may have overtaken the answer.
  };
  for (const event of ["pointermove", "pointerdown", "focusin"]) frame.root.addEventListener(event, lookAtFiles);
  window.addEventListener("focus", lookAtFiles);

  resize();
  frame.load(model.get("selection"));
  return () => {
    for (const [event, listener] of Object.entries(listeners)) model.off(event, listener);
    window.removeEventListener("focus", lookAtFiles);
    clearTimeout(publishing);
    frame.close();
  };
}

/** @param {Scripts} scripts */
export const widget = (scripts) => ({ render: (/** @type {Data} */ { model, el }) => render(scripts, model, el) });
