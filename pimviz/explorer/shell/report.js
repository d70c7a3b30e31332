// The frame in a report: each query's answer is in the page, as base64.

import { Frame } from "./frame.js";
import { InputError, queryKey } from "./wire.js";

function decode(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = letters.charCodeAt(index);
  return bytes;
}

export function start(screens) {
  const { keys } = JSON.parse(document.getElementById("contents").textContent);
  const places = new Map(keys.map((key, index) => [key, index]));
  // Large answers follow this script in the file, so that the first screen need not wait for them.
  const early = document.querySelectorAll("[data-answer]").length;
  const parsed = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
  const host = {
    live: false,
    holds: (key) => places.has(key),
    publish() {},
    shown() {},
    async fetch(name, args) {
      const place = places.get(queryKey(name, args));
      if (place === undefined) throw new InputError("This is not in the report. Open the source in the explorer to see it.");
      if (place >= early) await parsed;
      return decode(document.querySelector(`[data-answer="${place}"]`).textContent);
    },
  };
  new Frame(document.getElementById("explorer"), host, screens, {}).load();
}
