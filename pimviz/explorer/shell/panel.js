// The place where one screen is drawn: it gets the view of the selection, lets the screen's script fill it, and shows it.

import { describe } from "./bar.js";
import { h } from "./dom.js";
import { marked } from "./figures.js";
import { errorBox, muted } from "./parts.js";
import { loadPlotly, Plot } from "./plot.js";
import { picturesIn, Renderer } from "./render.js";
import { clearing, same } from "./selection.js";
import { InputError } from "./wire.js";

/** @import { App } from "./app.js" */
/** @import { Answer, Draft, Handle, KeyBinding, Picture, Script, Scripts, Selection, View } from "./types.js" */

const FOCUSABLE = "button, select, input, textarea, [tabindex]";

export class Panel {
  /** @param {App} app @param {string} screen @param {Scripts} scripts @param {() => Promise<unknown>} ondrawn */
  constructor(app, screen, scripts, ondrawn) {
    this.app = app;
    this.screen = screen;
    this.scripts = scripts;
    this.ondrawn = ondrawn;
    this.head = h("div", { class: "pv-head" });
    this.body = h("div", { class: "pv-body" });
    this.main = h("div", { class: "pv-main" }, this.head, this.body);
    this.inspector = h("aside", { class: "pv-inspector", "aria-label": "Inspector" });
    this.element = h("div", { class: "pv-panel", role: "tabpanel" }, this.main, this.inspector);
    this.renderer = new Renderer(this);
    /** @type {Map<string, Plot>} */
    this.plots = new Map();
    /** @type {Map<string, string>} */
    this.failures = new Map();
    /** @type {Script | null | undefined} */
    this.script = undefined;
    /** @type {Draft | null} */
    this.draft = null;
    /** @type {{selection: Selection, answer: Answer} | null} */
    this.asked = null;
    /** Whether the selection has changed since the view that is being drawn was asked for. */
    this.isBehind = false;
    this.drawing = false;
    /** Kept until all is drawn. @type {Promise<unknown>} */
    this.settled = Promise.resolve();
  }

  /** The body's width in pixels. @returns {number} */
  get width() {
    return this.body.clientWidth;
  }

  /** The height from the top of an element of the body to the bottom of the screen. @param {HTMLElement} element */
  room(element) {
    return this.element.clientHeight - element.offsetTop - 10;
  }

  /** Draw the selection, never twice at once. What goes wrong is shown in place. */
  async redraw() {
    this.isBehind = true;
    if (this.drawing) return;
    this.drawing = true;
    const { promise, resolve } = Promise.withResolvers();
    this.settled = promise;
    while (this.isBehind && this.element.isConnected) {
      this.isBehind = false;
      try {
        await this.update();
      } catch (error) {
        if (!(error instanceof InputError)) console.error(error);
        this.draft = null;
        this.show("This screen cannot be shown", null, errorBox(error), null);
      }
    }
    this.drawing = false;
    await this.ondrawn().finally(() => resolve(null));
  }

  /** Do a piece of Python's work, and show what came of it. @param {Handle} handle */
  async act(handle) {
    const patch = await this.app.host.request("act", { handle, selection: this.app.selection });
    this.asked = null;
    if (patch) this.app.select(patch);
    await this.redraw();
  }

  /** The view of the selection. Keys that the script applies need no new one. @param {Selection} whole */
  async answer(whole) {
    const { scripted } = this.app.outline.screens[this.screen];
    const selection = Object.fromEntries(Object.entries(whole).filter(([key]) => !scripted.includes(key)));
    if (!this.asked || !same(this.asked.selection, selection))
      this.asked = { selection, answer: await this.app.host.view(this.screen, selection, this.script?.overriding) };
    return this.asked.answer;
  }

  async update() {
    const { app } = this;
    const { selection } = app;
    if (this.script === undefined) this.script = (await this.scripts.of(this.screen))?.mount(app, this) ?? null;
    const answer = await this.answer(selection);
    if (!this.element.isConnected) return;
    app.context = answer.context;
    const refused = Object.entries({ ...(await app.refusals(selection)), ...answer.refused }).filter(([key]) => key in selection);
    if (refused.length) {
      if (selection !== app.selection) return;
      app.frame.notice(refused.map(([, why]) => why).join(". "));
      app.select(clearing(refused.map(([key]) => key)), { amend: true });
      return;
    }
    if (!answer.view) throw new InputError(answer.error ?? "");
    const draft = await this.drafted(answer, answer.view);
    if (Object.keys(draft.data).length || Object.keys(draft.figures).length) await this.script?.fill?.(draft);
    if (!this.element.isConnected) return;
    this.draft = draft;
    const missing = app.outline.screens[this.screen].follows.filter(
      (key) => key in selection && key in app.selection && !draft.shown.has(key),
    );
    const named = missing.filter((key) => app.outline.keys.some(({ name, chip }) => name === key && chip));
    const lack =
      named.length > 0 &&
      h(
        "p",
        { class: "pv-lack" },
        muted(
          `The report does not hold this screen for ${named.map((key) => describe(app, key)).join(" and ")}. The explorer can show it.`,
        ),
      );
    this.show(draft.headline, draft.detail, [lack, draft.body], draft.inspector);
    this.script?.drawn?.();
    await Promise.all([...this.plots.values()].map((plot) => plot.draw()));
    if (draft.poll_seconds && app.live) this.poll(draft.poll_seconds);
  }

  /** @param {Answer} answer @param {View} view @returns {Promise<Draft>} */
  async drafted(answer, view) {
    const { follows, scripted } = this.app.outline.screens[this.screen];
    /** @type {Draft} */
    const draft = { ...view, figures: {}, slots: {}, arguments: {}, shown: new Set([...(answer.matched ?? follows), ...scripted]) };
    const pictures = picturesIn([view.body, view.inspector]);
    if (pictures.length) loadPlotly(this.app).catch(() => {}); // Drawing waits for it, and reports a failure.
    this.failures.clear();
    const load = async (/** @type {Picture} */ { name, figure }) => {
      try {
        draft.figures[name] = await this.app.load(figure);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        this.failures.set(name, error.message);
      }
    };
    await Promise.all(pictures.map(load));
    for (const { marks, arguments: values, ...changes } of answer.amendments ?? []) {
      Object.assign(draft, Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== null)));
      Object.assign(draft.arguments, values);
      for (const name of Object.keys(marks)) draft.figures[name] &&= marked(draft.figures[name], marks[name]);
    }
    return draft;
  }

  /** @param {number} seconds */
  poll(seconds) {
    const { asked } = this;
    setTimeout(() => {
      if (asked !== this.asked) return;
      this.asked = null;
      this.redraw();
    }, seconds * 1000);
  }

  /** @param {Picture} picture @returns {HTMLElement} */
  pictureElement(picture) {
    const figure = this.draft?.figures[picture.name];
    if (!figure) return errorBox(this.failures.get(picture.name) ?? "This picture is not in the report");
    const plot = this.plots.get(picture.name) ?? new Plot(this.app, picture, this.script ?? null);
    this.plots.set(picture.name, plot);
    plot.update(picture, figure);
    return plot.element;
  }

  /** @param {unknown} headline @param {unknown} detail @param {unknown} body @param {unknown} inspector */
  show(headline, detail, body, inspector) {
    const controls = () => /** @type {HTMLElement[]} */ ([...this.element.querySelectorAll(FOCUSABLE)]);
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    const position = controls().indexOf(focused);
    this.renderer.fill([
      [this.head, [h("h3", { class: "pv-headline" }, headline), h("p", { class: "pv-detail" }, this.renderer.nodes(detail))]],
      [this.body, body],
      [this.inspector, inspector],
    ]);
    for (const [name, plot] of this.plots) {
      if (plot.element.isConnected) continue;
      plot.close();
      this.plots.delete(name);
    }
    // A redraw may replace the focused control. Its successor gets the focus, so that the keyboard keeps working.
    if (position < 0 || document.activeElement === focused) return;
    const successor = focused.isConnected ? focused : controls()[position];
    const isSafe = successor === focused || (successor && !successor.matches("input, textarea"));
    (isSafe ? successor : this.element.closest(".pv")).focus({ preventScroll: true });
  }

  /** The picture that is saved, and that keys zoom unless another has the focus. */
  get mainPlot() {
    const plots = [...this.plots.values()];
    return plots.find(({ picture }) => picture.figure === this.draft?.figure) ?? plots[0];
  }

  /** @returns {KeyBinding[]} */
  get keys() {
    const plots = [...this.plots.values()];
    const zoomable = [plots.find(({ element }) => element === document.activeElement), this.mainPlot, ...plots].find(
      (plot) => plot?.keys.length,
    );
    const shortcuts = (this.draft?.shortcuts ?? []).map(({ key, text, patch }) => ({
      keys: [key],
      text,
      action: () => patch && this.app.select(patch),
    }));
    return [...shortcuts, ...(this.script?.keys ?? []), ...(zoomable?.keys ?? [])];
  }

  close() {
    for (const plot of this.plots.values()) plot.close();
    this.element.remove();
  }
}
