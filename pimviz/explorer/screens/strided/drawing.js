// The three pictures of a form, with the element that is picked in them, their zooms, and their choice of dimensions.

import { h } from "../../shell/dom.js";
import { clampSpan } from "../../shell/figures.js";
import { count } from "../../shell/format.js";
import { link, picker } from "../../shell/parts.js";
import { picturesIn } from "../../shell/render.js";
import { clamp, filled, worded } from "../memory/spans.js";
import { fitLink } from "../memory/zooming.js";
import { cellsOf, elementAt, firstPick, frameOf, meant } from "./cells.js";
import { elementSection, sliderRow } from "./controls.js";
import { byteRanges, HOVER_VALUES, stridedArrays } from "./fill.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Data, Draft, Point, Selection } from "../../shell/types.js" */
/** @import { Cells } from "./cells.js" */
/** @import { Plane } from "./grids.js" */

export const ZOOMS = ["buffer_columns", "buffer_rows", "view_columns", "view_rows", "bytes"];

export class Drawing {
  /** @param {App} app */
  constructor(app) {
    this.app = app;
    /** @type {Record<string, ReturnType<typeof sliderRow>>} */
    this.cuts = { buffer: sliderRow(), view: sliderRow() };
    /** @type {{form: Data, parts: Record<string, string>, found: Cells, element: number, planes: Record<string, Plane>} | null} */
    this.shown = null;
  }

  /** Fill the pictures of the draft's body. @param {Draft} draft @param {Data} form @param {number | null} offset @param {Data} terms */
  async fill(draft, form, offset, terms) {
    const { app, shown } = this;
    const { drawing } = form;
    const { parts, refusals } = draft.data;
    const isSame = shown?.found.geometry === drawing.geometry && shown?.found.offset === (offset ?? 0);
    const found = shown && isSame ? shown.found : cellsOf(drawing.geometry, offset ?? 0);
    if ("element" in app.selection && found.fates[app.selection.element] === undefined) {
      app.frame.notice(worded(refusals.element, [app.selection.element]));
      app.select({ element: null }, { amend: true });
    }
    const { selection } = app;
    const { element = firstPick(found), dims = {} } = selection;
    const zoom = Object.fromEntries(ZOOMS.filter((key) => key in selection).map((key) => [key, selection[key]]));
    const { arrays, planes } = stridedArrays(drawing, found, element, dims, zoom);
    this.shown = { form, parts, found, element, planes };
    for (const [part, handle] of Object.entries(form.blanks)) {
      const { data, layout } = filled(await app.load(handle), arrays[part]);
      draft.figures[parts[part]] = { data, layout: { ...layout, title: { ...layout.title, text: worded(layout.title.text, terms) } } };
    }
    const [inBuffer, inView, inOrder] = picturesIn(draft.body);
    for (const [{ zooms }, plane] of /** @type {const} */ ([
      [inBuffer, planes.buffer],
      [inView, planes.view],
    ])) {
      [zooms[0].whole, zooms[1].whole] = [plane.across.whole, plane.down.whole];
      this.fillControls(draft, plane);
    }
    const [touched, all] = byteRanges(drawing, found.offset);
    const [from, to] = zoom.bytes ?? touched;
    inOrder.zooms[0].whole = from < touched[0] || to > touched[1] ? [all[0] - 1, all[1] + 1] : touched;
    draft.slots.range = h("span", null, `${count(Math.round(from))}–${count(Math.round(to))}`);
    const widen = (from > all[0] || to < all[1]) && link("All", () => app.select({ bytes: all }));
    draft.slots.bytes = h("span", { class: "pv-chain" }, fitLink(app, ["bytes"]), widen);
    draft.arguments = { ...draft.arguments, element: selection.element, dims: selection.dims, zoom };
    draft.makeFrame = () => frameOf(found, offset !== null, form.words.fates);
    draft.note += planes.buffer.isBinned ? " binned to pixels" : " shown";
    return elementSection(found, element);
  }

  /** @param {Draft} draft @param {Plane} plane */
  fillControls(draft, plane) {
    const { app } = this;
    const { name, arrangements, shape } = plane.sheet;
    const [title, zooms] = [draft.data.parts[name], [`${name}_columns`, `${name}_rows`]];
    const choose = (/** @type {number} */ choice) =>
      app.select({ dims: { ...app.selection.dims, [name]: choice }, [zooms[0]]: null, [zooms[1]]: null });
    const options = arrangements.map((/** @type {Data[]} */ each, /** @type {number} */ at) => [at, each[3]]);
    const choice = options.length > 1 && picker(`${title}: dimensions`, options, plane.choice, choose, { showLabel: false });
    draft.slots[`${name} dims`] = h("span", null, choice, " ", fitLink(app, zooms) || (plane.isBinned && "· binned"));
    const cut = (/** @type {number} */ dim) => ({
      label: `${title}: dim ${dim}`,
      last: shape[dim] - 1,
      at: plane.index[dim],
      describe: (/** @type {number} */ at) => `dim ${dim} = ${at + (dim === plane.sheet.lead ? plane.sheet.start : 0)}`,
      move: (/** @type {number} */ at) => app.select({ dims: { ...app.selection.dims, [`${name} ${dim}`]: at } }, { gesture: true }),
    });
    draft.slots[`${name} cuts`] = this.cuts[name](plane.fixed.map(cut));
  }

  /** The part that a picture is, and the position in its sheet of the cell at a point. @param {string} picture @param {Point} at */
  cellAt(picture, at) {
    const part = Object.keys(this.shown?.planes ?? {}).find((name) => this.shown?.parts[name] === picture);
    const [plane, x, y] = [part && this.shown?.planes[part], at.x ?? at.x2, at.y ?? at.y2];
    if (!part || !plane || x === undefined) return null;
    return {
      part,
      plane,
      flat: plane.flat(clamp(Math.round(x), 0, plane.across.count - 1), clamp(Math.round(y), 0, plane.down.count - 1)),
    };
  }

  /** The planes follow the element, so their own cuts are dropped. @param {number | undefined} element @returns {Selection} */
  picking(element) {
    const dims = Object.entries(this.app.selection.dims ?? {}).filter(([name]) => !name.includes(" "));
    return element === undefined ? {} : { element, dims: dims.length ? Object.fromEntries(dims) : null };
  }

  /** @param {string} picture @param {Point} at */
  click(picture, at) {
    const [found, cell] = [this.shown?.found, this.cellAt(picture, at)];
    if (!found || cell?.part === "view") return this.picking(cell?.flat);
    const { origin, unit, shift } = found.geometry;
    return this.picking(elementAt(found, cell ? cell.flat + origin : Math.floor((at.x3 - shift) / unit)));
  }

  /** For a grid that has too many cells to give each its text. @param {string} picture @param {Point} at */
  hover(picture, at) {
    const [{ shown }, cell] = [this, this.cellAt(picture, at)];
    return (
      shown && cell && !cell.plane.isDescribed && worded(shown.form.words.hover[cell.part], HOVER_VALUES[cell.part](shown.found, cell.flat))
    );
  }

  /** Pick the next element of a grid, and keep it in sight. In the buffer, cells outside the view are passed over. @param {string} part @param {number[]} by */
  move(part, by) {
    if (!this.shown) return;
    const { found, planes, element } = this.shown;
    const [plane, { origin }] = [planes[part], found.geometry];
    const sides = [plane.across, plane.down];
    let place =
      plane.locate(part === "view" ? element : meant(found, element) - origin) ?? sides.map(({ first }, axis) => first - by[axis]);
    for (;;) {
      place = place.map((at, axis) => at + by[axis]);
      if (place.some((at, axis) => at < 0 || at >= sides[axis].count)) return;
      const flat = plane.flat(place[0], place[1]);
      const next = part === "view" ? flat : found.cells[flat] > 1 && elementAt(found, flat + origin);
      if (typeof next !== "number" || next === element) continue;
      const pans = sides.flatMap(({ range: [from, to], whole }, axis) => {
        const shift = Math.min(place[axis] - 0.5 - from, 0) + Math.max(place[axis] + 0.5 - to, 0);
        return shift ? [[`${part}_${axis ? "rows" : "columns"}`, clampSpan([from + shift, to + shift], whole)]] : [];
      });
      return this.app.select({ ...this.picking(next), ...Object.fromEntries(pans) }, { gesture: true });
    }
  }
}
