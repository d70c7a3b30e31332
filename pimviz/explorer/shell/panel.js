// The place where one screen is drawn: headline, body, inspector and footer.

import { h, replace } from "./dom.js";
import { errorBox } from "./parts.js";
import { InputError } from "./wire.js";

const FOCUSABLE = "button, select, input, textarea, [tabindex]";

export class Panel {
  constructor(app, mount, ondrawn) {
    this.head = h("div", { class: "pv-head" });
    this.trouble = h("div");
    this.body = h("div", { class: "pv-body" });
    this.main = h("div", { class: "pv-main" }, this.head, this.trouble, this.body);
    this.inspector = h("aside", { class: "pv-inspector", "aria-label": "Inspector" });
    this.element = h("div", { class: "pv-panel", role: "tabpanel" }, this.main, this.inspector);
    this.foot = {};
    this.app = app;
    this.mount = mount;
    this.ondrawn = ondrawn;
    this.drawing = false;
  }

  /** The body's width in pixels. */
  get width() {
    return this.body.clientWidth;
  }

  /** The height that the body can have without scrolling. Ask after `headline`. */
  get height() {
    return this.main.clientHeight - this.body.offsetTop - 10;
  }

  /** The answer as a sentence, and what follows from it. */
  headline(answer, ...detail) {
    replace(this.head, h("h3", { class: "pv-headline" }, answer), h("p", { class: "pv-detail" }, detail));
  }

  inspect(...content) {
    replace(this.inspector, content);
  }

  /**
   * `note` says where the figures come from and how much is shown. `csv()` gives the frame; `python` is the call.
   * `line` is what the screen is about, for the strip to show while no line is selected.
   */
  footer(note, { csv, python, line } = {}) {
    this.foot = { note, csv, python, line };
    if (!this.drawing) this.ondrawn();
  }

  /** Run the screen's `update`, never twice at once. What goes wrong is shown in place. */
  async redraw() {
    this.again = true;
    if (this.drawing) return;
    this.drawing = true;
    while (this.again && this.element.isConnected) {
      this.again = false;
      const refocus = this.rememberFocus();
      await this.attempt(() => {
        this.screen ??= this.mount(this.app, this);
        return this.screen.update();
      });
      refocus();
    }
    this.drawing = false;
    this.ondrawn();
  }

  async attempt(work) {
    this.body.hidden = false;
    replace(this.trouble);
    try {
      await work();
    } catch (error) {
      if (!(error instanceof InputError)) console.error(error);
      this.headline("This screen cannot be shown");
      this.inspect();
      this.foot = {};
      this.body.hidden = true;
      replace(this.trouble, errorBox(error));
    }
  }

  /** A redraw may replace the focused control. Its successor gets the focus, so that the keyboard keeps working. */
  rememberFocus() {
    const controls = () => [...this.element.querySelectorAll(FOCUSABLE)];
    if (!this.element.contains(document.activeElement)) return () => {};
    const position = controls().indexOf(document.activeElement);
    return () => {
      if (document.activeElement === document.body) (controls()[position] ?? this.element.closest(".pv"))?.focus({ preventScroll: true });
    };
  }
}
