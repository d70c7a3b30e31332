// The label beside the pointer, for what plotly's own hover label cannot know.

import { replace } from "./dom.js";

/** @import { Data } from "./types.js" */

/** Where a mouse event is, in pixels from the element's top left corner. @param {MouseEvent} event @param {Element} element */
export function pointer(event, element) {
  const box = element.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

/** Show what `describe` gives beside the pointer. @param {HTMLElement} element @param {(event: PointerEvent) => Data} describe */
export function tooltip(element, describe) {
  const tip = () => /** @type {HTMLElement | null | undefined} */ (element.closest(".pv")?.querySelector(".pv-tip"));
  element.addEventListener("pointerleave", () => tip()?.setAttribute("hidden", ""));
  element.addEventListener("pointermove", async (event) => {
    const content = event.buttons ? null : await describe(event);
    const box = tip();
    if (!box?.parentElement) return;
    box.hidden = !content || !element.matches(":hover");
    if (box.hidden) return;
    replace(box, content);
    const [x, y] = pointer(event, box.parentElement);
    const { clientWidth, clientHeight } = box.parentElement;
    box.style.left = `${Math.max(0, x + 14 + box.offsetWidth > clientWidth ? x - 14 - box.offsetWidth : x + 14)}px`;
    box.style.top = `${y + 16 + box.offsetHeight > clientHeight ? y - 10 - box.offsetHeight : y + 16}px`;
  });
}
