// Where and when a core's bytes hold a value that is still to be read.

import { bisect } from "../../shell/chart.js";

const MOST_PIECES_AN_ACCESS = 256; // On average. Past it memory is cut more coarsely, which bounds the time.

/** The addresses at which memory is cut into pieces, and each access's pieces as `[first, end)`. */
function pieces({ low, high, count }) {
  let edges = Float64Array.from(new Set([...low, ...high])).sort();
  for (;;) {
    const [first, end] = [low.map((address) => bisect(edges, address + 1) - 1), high.map((address) => bisect(edges, address))];
    if (end.reduce((sum, piece, id) => sum + piece - first[id], 0) <= MOST_PIECES_AN_ACCESS * count) return { edges, first, end };
    edges = edges.filter((_, index) => index % 2 === 0 || index === edges.length - 1);
  }
}

/** Spans from each write to the last read of what it wrote, in the columns of `Accesses`: `from, to, low, high`. */
export function heldSpans(accesses) {
  const { edges, first, end } = pieces(accesses);
  const [written, read] = [0, 1].map(() => new Float64Array(edges.length).fill(NaN));
  const spans = { from: [], to: [], low: [], high: [], count: 0 };
  const close = (piece) => {
    const last = spans.count - 1;
    if (!(read[piece] > written[piece])) return;
    if (spans.high[last] === edges[piece] && spans.from[last] === written[piece] && spans.to[last] === read[piece]) {
      spans.high[last] = edges[piece + 1];
      return;
    }
    spans.from.push(written[piece]);
    spans.to.push(read[piece]);
    spans.low.push(edges[piece]);
    spans.count = spans.high.push(edges[piece + 1]);
  };
  for (let id = 0; id < accesses.count; id++) {
    for (let piece = first[id]; piece < end[id]; piece++) {
      if (accesses.writes(id)) {
        close(piece);
        written[piece] = read[piece] = accesses.from[id];
      } else {
        read[piece] = Math.max(read[piece], accesses.to[id]);
      }
    }
  }
  for (let piece = 0; piece + 1 < edges.length; piece++) close(piece);
  return spans;
}
