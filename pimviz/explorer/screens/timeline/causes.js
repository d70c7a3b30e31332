// The chain of causes behind an event, as the simulator recorded it.

import { bisect } from "../../shell/arrays.js";
import { unpackSparse } from "./run.js";

const previousLinks = new WeakMap();

/** The links that led to the end of an event, the latest first, each as `{row, cause}`. `links` is `packed_causes`. */
export function* chain(links, row) {
  if (!previousLinks.has(links)) previousLinks.set(links, unpackSparse(links.previous, links.event.length, true));
  const previous = previousLinks.get(links);
  let link = bisect(links.event, row);
  while (links.event[link] === row && !links.is_last[link]) link++;
  if (links.event[link] !== row) return;
  for (; link >= 0; link = previous[link]) yield { row: links.event[link], cause: links.cause.names[links.cause.codes[link]] };
}

/** Up to `limit` other instructions of that chain. A handshake passes to and fro, so each is named once. */
export function causesOf(links, row, limit) {
  const found = new Map();
  for (const link of chain(links, row)) {
    if (link.row !== row) found.set(link.row, link);
    if (found.size >= limit) break;
  }
  return [...found.values()];
}
