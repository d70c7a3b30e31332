// The box that finds text in a listing.

import { h, replace } from "../../shell/dom.js";
import { muted, textBox } from "../../shell/parts.js";

/** @import { Listing } from "../../shell/listing.js" */

/** Enter selects the next row whose text has what is typed, in any case. @param {Listing} listing @param {(index: number) => string} textOf @param {string} absent */
export function finder(listing, textOf, absent) {
  const verdict = muted();
  const find = (/** @type {string} */ typed) => {
    const wanted = typed.toLowerCase();
    const index = wanted ? listing.search((at) => textOf(at).toLowerCase().includes(wanted)) : null;
    replace(verdict, wanted && index === null && ` ${absent}`);
    if (index !== null) listing.step(index);
  };
  return h("span", null, textBox("Find text", find), verdict);
}
