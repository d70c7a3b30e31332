// The pictures of one view with their captions, and the state that belongs to them: planes, zoom and picked element.

import { h, replace } from "../../shell/dom.js";
import { count } from "../../shell/format.js";
import { hover, zoomable } from "../../shell/gestures.js";
import { caption, link, picker, slider } from "../../shell/parts.js";
import { arrangements, plane } from "./axes.js";
import { delinearise } from "./geometry.js";
import { Grid } from "./grid.js";
import { addressPicture, addressScale, bufferPicture, touchedSpan, viewPicture } from "./pictures.js";
import { bufferLegend, dimensionTable, verbs } from "./words.js";

const GAP = 24;
const SIDE_BY_SIDE = 600;

/** A grid under a caption, with a choice of dimensions where the shape has more than two. */
class Sheet {
  constructor(title, handlers) {
    this.title = title;
    this.redraw = handlers.onzoom;
    this.grid = new Grid(title, handlers);
    this.head = h("div");
    this.sliders = h("div", { class: "pv-toolbar" });
    this.below = h("div", { class: "pv-below" });
    this.element = h("div", { class: "pv-grid-part" }, this.head, this.sliders, this.grid.element, this.below);
  }

  draw(shape, subject, note, drawing) {
    if (subject !== this.subject) Object.assign(this, { subject, choice: 0, cut: null, picked: null });
    const choices = arrangements(shape, drawing.width / drawing.height);
    const chosen = choices[this.choice] ?? choices[0];
    if (drawing.picked !== this.picked) this.cut = null; // The plane follows the picked element.
    this.picked = drawing.picked;
    const index = (this.cut ??= delinearise(Math.max(0, drawing.picked ?? 0), shape));
    const choose = (choice) => {
      this.choice = choice;
      this.redraw();
    };
    const axes = choices.length > 1 ? picker(`${this.title}: dimensions`, choices.map(({ label }, at) => [at, label]), this.choice, choose, { showLabel: false }) : null;
    this.grid.draw({ ...drawing, subject: `${subject} ${this.choice}`, plane: plane(shape, chosen, index) });
    const zoom = this.grid.window ? [" · ", link("fit", () => this.grid.show(null))] : this.grid.binned && " · binned";
    replace(this.head, caption(this.title, axes ?? note ?? chosen.label, zoom));
    if (this.slidersFor !== this.grid.subject) replace(this.sliders, chosen.fixed.map((dim) => this.cutSlider(dim, shape[dim])));
    this.slidersFor = this.grid.subject;
    chosen.fixed.forEach((dim, at) => this.sliders.children[at].set(index[dim]));
  }

  cutSlider(dim, size) {
    return slider(`${this.title}: dim ${dim}`, size - 1, (at) => `dim ${dim} = ${at}`, (at) => {
      this.cut[dim] = at;
      this.redraw();
    });
  }
}

export class PlotArea {
  constructor(redraw) {
    const pick = (element) => {
      this.picked = element ?? this.picked;
      redraw();
    };
    const pickAddress = (address) => pick(this.geometry.elementAt(address));
    const describeAddress = (address) => `${this.geometry.indexText(address)}\n${this.geometry.elementBytes ? "byte" : "offset"} ${count(this.geometry.byteAt(address))}`;
    const describeElement = (k) => `[${delinearise(k, this.geometry.shape).join(", ")}]\nlies at ${this.geometry.indexText(this.geometry.meant(k))}`;
    this.buffer = new Sheet("In the buffer", { onpick: pickAddress, describe: describeAddress, onzoom: redraw });
    this.view = new Sheet("In the view", { onpick: pick, describe: describeElement, onzoom: redraw });
    this.sheets = h("div", { class: "pv-grids" }, this.buffer.element, this.view.element);
    this.stripCaption = h("div");
    this.strip = h("div", { "aria-label": "In address order" });
    this.element = h("div", null, this.sheets, this.stripCaption, this.strip);
    const addressAt = (x) => Math.floor(this.x.invert(x));
    hover(this.strip, (x) => x >= this.x.range[0] && x < this.x.range[1] && describeAddress(addressAt(x)));
    zoomable(this.strip, {
      x: () => this.x,
      whole: () => [this.geometry.low, this.geometry.high],
      least: 8,
      onclick: (x) => pickAddress(addressAt(x)),
      onwindow: (window) => {
        this.window = window ?? [this.geometry.low, this.geometry.high];
        redraw();
      },
    });
  }

  /** `subject` names the case; while it stays the same, so do the zoom and the picked element. */
  draw(subject, entry, geometry, width, height) {
    if (subject !== this.subject || this.picked >= geometry.size) this.picked = firstPick(geometry);
    if (geometry !== this.geometry) this.window = null;
    Object.assign(this, { subject, geometry });
    const stacked = width < SIDE_BY_SIDE;
    const right = stacked ? width : Math.min(360, Math.round(width * 0.45));
    const left = stacked ? width : width - right - GAP;
    const room = Math.max(190, height - (geometry.onChip ? 205 : 150));
    this.sheets.style.gridTemplateColumns = stacked ? "100%" : `${left}px ${right}px`;

    const { shape, wrapped } = geometry.buffer;
    const rows = wrapped ? `${count(shape[1])} elements to a row` : null;
    this.buffer.draw(shape, `${subject} ${shape}`, rows, { ...bufferPicture(entry, geometry, this.picked), width: left, height: room });
    replace(this.buffer.below, bufferLegend(entry, geometry));
    const numbers = geometry.wrong ? `offset meant, and below it the offset ${verbs(entry).done}` : "each element’s offset";
    const viewRoom = Math.max(110, room - 24 * geometry.shape.length - 6);
    this.view.draw(geometry.shape, `${subject} ${geometry.shape}`, numbers, { ...viewPicture(geometry, this.picked), width: right, height: viewRoom });
    replace(this.view.below, dimensionTable(geometry));

    this.x = addressScale(this.window ?? touchedSpan(geometry), width);
    const [from, to] = this.x.domain.map((address) => count(Math.round(geometry.byteAt(address))));
    const total = geometry.buffer.bounded ? ` of ${count(geometry.buffer.size * (geometry.elementBytes ?? 1))}` : "";
    replace(this.stripCaption, caption("In address order", `${geometry.elementBytes ? "bytes" : "elements"} from the start of ${entry.buffer.name}; ${from}–${to}${total} shown`));
    replace(this.strip, addressPicture(geometry, this.picked, this.x, width));
  }
}

/** The element to explain first: the first that is wrong, or else the first that is used. */
function firstPick({ size, firstWrong, first }) {
  return size ? (firstWrong ?? Math.min(first, size - 1)) : null;
}
