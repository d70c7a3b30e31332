// The frame in a notebook: queries go to the kernel, and the selection is a trait.

import { Frame } from "./frame.js";

const PUBLISH_MS = 120;
const DISK_CHECK_MS = 2000;

export function start(screens) {
  function render({ model, el }) {
    const view = Math.random().toString(36).slice(2); // Every view of a widget hears every answer.
    const waiting = new Map();
    const headlines = new Map();
    let asked = 0;
    let publishing = null;
    let checkedAt = performance.now();

    const host = {
      live: true,
      fetch: (name, args) =>
        new Promise((resolve) => {
          const id = `${view}-${asked++}`;
          waiting.set(id, resolve);
          model.send({ id, name, args });
        }),
      publish(selection) {
        clearTimeout(publishing);
        publishing = setTimeout(() => {
          model.set("selection", selection);
          model.save_changes();
        }, PUBLISH_MS);
      },
      shown(tab, headline) {
        if (headlines.get(tab) !== headline) model.send({ tab, headline });
        headlines.set(tab, headline);
      },
    };
    const frame = new Frame(el, host, screens, model.get("selection"));
    frame.root.style.height = `${model.get("height")}px`;

    const listeners = {
      "change:selection": () => frame.app.setSelection(model.get("selection")),
      "change:height": () => (frame.root.style.height = `${model.get("height")}px`),
      "msg:custom": (message, buffers) => {
        if (message.progress) frame.progress(...message.progress);
        if (message.opened) {
          clearTimeout(publishing);
          headlines.clear();
          if (!message.kept) frame.app.restart(message.selection);
          frame.load();
        }
        waiting.get(message.id)?.(buffers[0]);
        waiting.delete(message.id);
      },
    };
    for (const [event, listener] of Object.entries(listeners)) model.on(event, listener);

    // People come back to the explorer after a recompile, so that is when to look at the files.
    frame.root.addEventListener("pointerenter", async () => {
      if (!frame.app.info?.reloadable || waiting.size || performance.now() - checkedAt < DISK_CHECK_MS) return;
      checkedAt = performance.now();
      frame.markChanged(await frame.app.call("frame.changed"));
    });

    frame.load();
    return () => {
      for (const [event, listener] of Object.entries(listeners)) model.off(event, listener);
      clearTimeout(publishing);
      frame.close();
    };
  }
  return { render };
}
