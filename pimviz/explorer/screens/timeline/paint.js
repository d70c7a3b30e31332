// Painting tracks into a canvas, pixel by pixel.

import { rgb } from "../../shell/chart.js";
import { h } from "../../shell/dom.js";

const [NOTHING, LINE, DOTS, SOLID, HATCHED] = [0, 1, 2, 3, 4];
const WIDE_SPAN = 2;
const PARTED_SPAN = 5;
const DIMMED = 0x38;
const FAINTEST = 0.3;

const word = ([red, green, blue]) => (blue << 16) | (green << 8) | red;

/** The theme's colours, looked up once for each theme. */
export class Inks {
  constructor(element) {
    this.element = element;
    this.scheme = null;
  }

  /** Call before drawing. True if the theme is not that of the last call. */
  refresh() {
    const scheme = getComputedStyle(this.element).colorScheme;
    if (scheme === this.scheme) return false;
    Object.assign(this, { scheme, colours: new Map(), palettes: new WeakMap() });
    return true;
  }

  rgb(name) {
    if (!this.colours.has(name)) this.colours.set(name, rgb(this.element, name));
    return this.colours.get(name);
  }

  /** The colour of text that can be read on that colour. */
  textOn(name) {
    const [red, green, blue] = this.rgb(name);
    return 0.3 * red + 0.59 * green + 0.11 * blue > 122 ? "#111" : "#fff";
  }

  /** How each activity is drawn. With the `look` "unit" a wait is a line, with "cause" a bar; "dim" is a pale "unit". */
  palette(activities, look) {
    if (!this.palettes.has(activities)) this.palettes.set(activities, {});
    const shape = ({ role }) => ({ work: SOLID, wait: look === "cause" ? SOLID : LINE, unknown: DOTS, stuck: HATCHED })[role] ?? NOTHING;
    const ink = (activity) => this.rgb(shape(activity) < SOLID ? "waiting" : activity.colour);
    return (this.palettes.get(activities)[look] ??= {
      shapes: Uint8Array.from(activities, shape),
      words: Int32Array.from(activities, (activity) => word(ink(activity))),
      opacity: look === "dim" ? DIMMED : 0xff,
      between: word(this.rgb("fault-pale")) | (0xff << 24),
    });
  }
}

export const isBar = (palette, kind) => palette.shapes[kind] >= SOLID;

export class Painter {
  canvas = h("canvas", { class: "pv-picture-canvas" });
  times = new Float64Array(0);

  /** Start a blank picture. Sizes are in CSS pixels; a dense screen gets finer bins. */
  begin(width, height) {
    const { canvas } = this;
    this.ratio = Math.min(2, Math.max(1, window.devicePixelRatio));
    const [across, down] = [width, height].map((size) => Math.max(1, Math.round(size * this.ratio)));
    if (this.image?.width === across && this.image.height === down) {
      this.pixels.fill(0);
      return;
    }
    Object.assign(canvas, { width: across, height: down });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    this.image = new ImageData(across, down);
    this.pixels = new Int32Array(this.image.data.buffer);
  }

  end() {
    this.canvas.getContext("2d", { willReadFrequently: true }).putImageData(this.image, 0, 0);
  }

  /** A track over `window`, in the band from `y` down. */
  track(track, window, y, height, palette) {
    const { width } = this.image;
    const [top, rows] = [Math.round(y * this.ratio), Math.max(1, Math.round(height * this.ratio))];
    this.bins(this.binned(track, window), (window[1] - window[0]) / width, top, rows, palette);
    const [first, end] = track.range(...window);
    if (end - first <= width) this.wideSpans(track, first, end, window, top, rows, palette);
  }

  /** Several tracks of one palette as one, in a band of the canvas's own pixels. */
  merged(tracks, window, top, rows, palette) {
    const sums = new Float64Array(this.image.width * palette.shapes.length);
    for (const track of tracks) {
      const times = this.binned(track, window);
      for (let cell = 0; cell < sums.length; cell++) sums[cell] += times[cell];
    }
    this.bins(sums, (tracks.length * (window[1] - window[0])) / this.image.width, top, rows, palette);
  }

  binned(track, window) {
    const cells = this.image.width * track.kindCount;
    if (this.times.length < cells) this.times = new Float64Array(cells);
    return track.bin(...window, this.image.width, this.times);
  }

  /** Each pixel's bar is as strong as its share of the time, and never too faint to see. Its colours are stacked. */
  bins(times, perPixel, top, rows, palette) {
    const { shapes } = palette;
    const kinds = shapes.length;
    const lineRows = rows < 5 ? 0 : Math.round(2 * this.ratio);
    for (let x = 0, cell = 0; x < this.image.width; x++, cell += kinds) {
      let filled = 0;
      let line = -1;
      for (let kind = 0; kind < kinds; kind++) {
        if (times[cell + kind] <= 0) continue;
        if (shapes[kind] >= SOLID) filled += times[cell + kind];
        else if (shapes[kind] === LINE || (shapes[kind] === DOTS && x & 2)) line = kind;
      }
      if (!filled) {
        if (line >= 0) this.column(x, top + ((rows - lineRows) >> 1), lineRows, palette, line);
        continue;
      }
      const strength = FAINTEST + (1 - FAINTEST) * Math.min(1, filled / perPixel);
      for (let kind = 0, stacked = 0, done = 0; done < rows && kind < kinds; kind++) {
        if (shapes[kind] < SOLID || times[cell + kind] <= 0) continue;
        stacked += times[cell + kind];
        const reach = Math.round((rows * stacked) / filled);
        this.column(x, top + done, reach - done, palette, kind, strength);
        done = reach;
      }
    }
  }

  /** Spans that are wider than a pixel get square ends, and a gap where two of one colour touch. */
  wideSpans({ edges, kinds }, first, end, [from, to], top, rows, palette) {
    const { width } = this.image;
    const factor = width / (to - from);
    for (let span = first, last = -1; span < end; span++) {
      const [left, right] = [(edges[span] - from) * factor, (edges[span + 1] - from) * factor];
      if (!isBar(palette, kinds[span]) || right - left < WIDE_SPAN) continue;
      for (const x of [Math.floor(left), Math.ceil(right) - 1]) {
        if (x >= 0 && x < width) this.column(x, top, rows, palette, kinds[span]);
      }
      const touches = last >= 0 && kinds[last] === kinds[span] && (edges[span] - edges[last + 1]) * factor < WIDE_SPAN;
      if (touches && left >= 0 && right - left >= PARTED_SPAN) this.column(Math.floor(left), top, rows, null);
      last = span;
    }
  }

  /** Colour part of one column; with no palette, clear it. */
  column(x, top, rows, palette, kind, strength = 1) {
    const { pixels } = this;
    const { width, height } = this.image;
    const ink = palette ? palette.words[kind] | (Math.round(palette.opacity * strength) << 24) : 0;
    const hatched = palette !== null && palette.shapes[kind] === HATCHED;
    for (let y = Math.max(0, top), stop = Math.min(height, top + rows); y < stop; y++) {
      pixels[y * width + x] = hatched && (x + y) % 6 >= 2 ? palette.between : ink;
    }
  }
}
