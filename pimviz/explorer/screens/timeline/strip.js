// Dragging in the strip of the whole run: the window's frame is moved, resized or drawn anew.

/** @import { Plot } from "../../shell/plot.js" */
/** @import { Span } from "../../shell/types.js" */

const GRIP_PIXELS = 5;

/** The window after a drag from `start` to `end`. @param {Span | undefined} window @param {number} start @param {number} end @param {number} grip how near a side the drag takes hold of it @returns {Span} */
export function dragged(window, start, end, grip) {
  const [from, to] = window ?? [Infinity, Infinity];
  const ordered = (/** @type {number} */ fixed) => /** @type {Span} */ ([Math.min(fixed, end), Math.max(fixed, end)]);
  if (start < from - grip || start > to + grip) return ordered(start);
  if (to - from >= 3 * grip && start < from + grip) return ordered(to);
  if (to - from >= 3 * grip && start > to - grip) return ordered(from);
  return [from + end - start, to + end - start];
}

/** @param {Plot} plot */
export function dragInStrip(plot) {
  /** @type {((event: PointerEvent) => void) | null} */
  let follow = null;
  plot.element.addEventListener("pointerdown", (down) => {
    const [{ x2 }, [zoom]] = [plot.axesAt(down), plot.picture.zooms];
    const { window } = plot.app.selection;
    let moves = false;
    follow =
      x2 &&
      ((event) => {
        moves ||= Math.abs(event.clientX - down.clientX) >= GRIP_PIXELS;
        const end = Math.max(0, Math.min(zoom.whole[1], (x2.value + (event.clientX - down.clientX) * x2.perPixel) * zoom.scale));
        if (moves) plot.show([zoom], () => dragged(window, x2.value * zoom.scale, end, GRIP_PIXELS * x2.perPixel * zoom.scale));
      });
  });
  plot.element.addEventListener("pointermove", (event) => event.buttons === 1 && follow?.(event));
}
