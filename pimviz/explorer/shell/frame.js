// The frame around every screen, the same in the widget and in the report.

import { App } from "./app.js";
import { chipKeys, drawChips, drawTabs, drawWhere, stepStage } from "./bar.js";
import { h, replace } from "./dom.js";
import { drawFooter, offerReport } from "./footer.js";
import { jump } from "./jump.js";
import { Panel } from "./panel.js";
import { button, code, errorBox, facts, link, section, textBox } from "./parts.js";
import { clearing } from "./selection.js";
import { startPage } from "./start.js";
import { InputError } from "./wire.js";

/** @import { Data, Host, KeyBinding, Scripts, Selection } from "./types.js" */

const SLOW_MS = 400;
const NOTICE_MS = 6000;
const TYPED_IN = "input[type=text], input[type=number], textarea";
const MOVES_A_CONTROL = /^(Arrow|Page|Home$|End$)/;

/** @param {string} tag @param {string} name @param {object} [attributes] @returns {HTMLElement} */
const part = (tag, name, attributes) => h(tag, { class: `pv-${name}`, ...attributes });

export class Frame {
  /** @param {HTMLElement} parent @param {Host} host @param {Scripts} scripts @param {Selection} selection */
  constructor(parent, host, scripts, selection) {
    this.app = new App(host, selection, this);
    this.scripts = scripts;
    /** @type {Map<string, Panel>} */
    this.panels = new Map();
    /** @type {Panel | null} */
    this.panel = null;
    this.pending = 0;
    this.isChoosing = false;

    this.title = part("div", "title");
    this.where = part("div", "where");
    this.chips = part("div", "chips");
    this.banner = part("div", "refusal");
    this.tabs = part("nav", "tabs", { role: "tablist" });
    this.stage = part("div", "stage");
    this.strip = part("div", "strip");
    this.foot = part("footer", "foot");
    this.status = part("div", "status", { role: "status", hidden: true });
    this.popup = part("div", "popup", { hidden: true });
    this.tip = part("div", "tip", { hidden: true });
    this.jumpBox = textBox("Go to %name, line, core", (/** @type {string} */ text) =>
      this.busy(async () => {
        await jump(this.app, text, scripts);
        this.jumpBox.value = "";
      }),
    );
    const reload = () => this.request("reload", { selection: this.app.selection });
    this.reloadButton = button("Reload", reload, "Read the files again, and keep the selection");
    const actions = h("div", { class: "pv-actions" }, this.jumpBox, host.live ? this.liveActions() : this.reportActions());
    /** @type {HTMLElement} */
    this.root = h(
      "div",
      { class: "pv", tabindex: -1, onkeydown: (/** @type {KeyboardEvent} */ event) => this.press(event) },
      [this.title, h("header", { class: "pv-bar" }, this.where, this.chips, actions)],
      [this.banner, this.tabs, this.stage, this.strip, this.foot, this.status, this.popup, this.tip],
    );
    // JupyterLab's shortcuts match the focused element itself, before it would find this attribute on the root.
    this.root.addEventListener("focusin", ({ target }) =>
      /** @type {Element} */ (target).setAttribute("data-lm-suppress-shortcuts", "true"),
    );
    this.root.addEventListener("pointerdown", ({ target }) => this.popup.contains(/** @type {Node} */ (target)) || this.unpop());
    parent.append(this.root);
    this.observers = this.watchLooks();
  }

  liveActions() {
    return [
      button("Open…", () => this.choose(!this.isChoosing), "Open another source"),
      this.reloadButton,
      button("Export report", () => offerReport(this), "Save one HTML file that opens on this selection"),
    ];
  }

  reportActions() {
    return button("Light / dark", () => {
      document.documentElement.dataset.theme = getComputedStyle(this.root).colorScheme === "dark" ? "light" : "dark";
    });
  }

  /** Redraw when the size or the theme changes. */
  watchLooks() {
    const redraw = () => this.root.clientWidth && this.panel && this.busy(() => this.panel?.redraw());
    const [resized, themed] = [new ResizeObserver(redraw), new MutationObserver(redraw)];
    resized.observe(this.stage);
    themed.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
    themed.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    return [resized, themed];
  }

  close() {
    for (const observer of this.observers) observer.disconnect();
    this.forget();
    this.root.remove();
  }

  forget() {
    if (this.stage.contains(document.activeElement)) this.root.focus({ preventScroll: true });
    for (const panel of this.panels.values()) panel.close();
    this.panels.clear();
    this.panel = null;
  }

  /** Show the source as it is now. @param {Selection} selection @param {string[]} notices */
  load(selection, notices = [], kept = true) {
    return this.busy(async () => {
      this.forget();
      this.isChoosing = false;
      this.say(notices.map((text) => h("div", { role: "alert" }, `${text}.`)));
      this.markChanged(false);
      await this.app.reopen(selection, kept);
    });
  }

  /** Ask Python for a source. If it cannot be read, what was open stays, under the reason. @param {string} name @param {object} what */
  request(name, what) {
    return this.busy(async () => {
      try {
        await this.app.host.request(name, what);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        this.say([errorBox(error)]);
      }
    });
  }

  /** Show something above the tabs until it is dismissed. @param {Node[]} content */
  say(content) {
    replace(this.banner, content.length > 0 && [h("div", null, content), link("Dismiss", () => this.say([]))]);
  }

  /** @param {boolean} changed */
  markChanged(changed) {
    this.reloadButton.textContent = changed ? "Changed on disk: reload" : "Reload";
    this.reloadButton.classList.toggle("pv-urgent", changed);
  }

  /** Run `work`, with a sign if it is slow, and a notice if it fails. @param {() => unknown} work */
  async busy(work) {
    this.pending++;
    this.root.setAttribute("aria-busy", "true");
    const slow = setTimeout(() => this.progress("Working", null), SLOW_MS);
    try {
      await work();
    } catch (error) {
      if (!(error instanceof InputError)) console.error(error);
      this.notice(/** @type {Error} */ (error).message);
    } finally {
      clearTimeout(slow);
      if (--this.pending === 0) {
        this.root.setAttribute("aria-busy", "false");
        this.status.hidden ||= this.status.querySelector("progress") !== null;
      }
    }
  }

  /** @param {string} label @param {number | null} fraction */
  progress(label, fraction) {
    const isFree = this.status.hidden || (fraction !== null && this.status.querySelector("progress") !== null);
    if (!this.pending || !isFree) return;
    replace(this.status, `${label}…`, h("progress", { value: fraction })).hidden = false;
  }

  /** @param {string} text */
  notice(text) {
    replace(this.status, text).hidden = false;
    setTimeout(() => {
      this.status.hidden ||= this.status.textContent === text;
    }, NOTICE_MS);
  }

  /** @param {Data} content */
  pop(content, atTop = false) {
    this.popup.classList.toggle("pv-at-top", atTop);
    replace(this.popup, content).hidden = false;
  }

  unpop() {
    if (this.popup.contains(document.activeElement)) this.root.focus({ preventScroll: true });
    this.popup.hidden = true;
  }

  /** Show the page that opens another source, or leave it. @param {boolean} isChoosing */
  choose(isChoosing) {
    this.isChoosing = isChoosing;
    this.say([]);
    this.changed();
    (this.stage.querySelector(".pv-start")?.querySelector("input") ?? this.root).focus({ preventScroll: true });
  }

  changed() {
    const { app } = this;
    if (!app.isOpen) return;
    const { outline } = app;
    const isEmpty = outline.tabs.length === 0;
    this.tip.hidden = true;
    this.root.classList.toggle("pv-starting", isEmpty || this.isChoosing);
    this.root.classList.toggle("pv-empty", isEmpty);
    this.reloadButton.hidden = !outline.reloadable;
    replace(this.title, outline.title && h("h1", null, outline.title), outline.note && h("p", null, outline.note));
    drawWhere(this.where, app);
    drawTabs(this.tabs, app);
    if (isEmpty || this.isChoosing) {
      this.panel = null;
      replace(
        this.stage,
        startPage(outline, (what) => this.request("open", what), isEmpty ? null : () => this.choose(false)),
      );
      return;
    }
    const screen = app.stageInfo.screens[app.tab];
    const panel = this.panels.get(screen) ?? new Panel(app, screen, this.scripts, () => this.drawn());
    this.panels.set(screen, panel);
    if (panel !== this.panel) {
      if (this.stage.contains(document.activeElement)) this.root.focus({ preventScroll: true });
      panel.asked = null;
      this.panel = panel;
      replace(this.stage, panel.element);
    }
    if (this.root.clientWidth) this.busy(() => panel.redraw());
  }

  /** What goes around the view that the panel has drawn. */
  async drawn() {
    const { app, panel } = this;
    if (!panel || panel.drawing || !app.context) return;
    const { selection } = app;
    drawFooter(this, panel);
    if (panel.draft) app.host.shown(app.title(app.tab), panel.draft.headline);
    await drawChips(this.chips, app, panel.draft?.shown ?? new Set(chipKeys(app)));
    const lines = await this.scripts.strip(app, app.context, selection.line ?? panel.draft?.line ?? null);
    if (selection !== app.selection) return;
    if (this.strip.contains(document.activeElement)) this.root.focus({ preventScroll: true });
    replace(this.strip, lines);
  }

  /** @returns {KeyBinding[]} */
  get keys() {
    const { app } = this;
    const openTab = (/** @type {KeyboardEvent} */ { key }) =>
      Number(key) <= app.outline.tabs.length && app.openTab(app.outline.tabs[Number(key) - 1].name);
    return [
      { keys: [..."123456789"], label: "1 … 9", text: "a tab", action: openTab },
      { keys: ["/"], text: "the jump box", action: () => this.jumpBox.focus() },
      { keys: ["[", "]"], text: "back, forward", action: ({ key }) => app.go(key === "[" ? -1 : 1) },
      { keys: [",", "."], text: "previous, next stage", action: ({ key }) => stepStage(app, key === "," ? -1 : 1) },
      { keys: ["Escape"], label: "Esc", text: "clear the selection", action: () => app.select(clearing(chipKeys(app))) },
      { keys: ["?"], text: "these keys", action: () => this.showKeys() },
    ];
  }

  showKeys() {
    const list = (/** @type {KeyBinding[]} */ keys) =>
      facts(keys.map(({ keys, label, text }) => [code(label ?? keys.join("  ").replaceAll("Arrow", "")), text]));
    const own = this.panel?.keys ?? [];
    this.pop([section("Everywhere", list(this.keys)), own.length > 0 && section("On this screen", list(own))]);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    event.stopPropagation();
    const target = /** @type {Element} */ (event.target);
    if (event.key === "Escape" && !this.popup.hidden) return this.unpop();
    if (event.key === "Escape" && this.isChoosing) return this.choose(false);
    if (target.matches(TYPED_IN)) return event.key === "Escape" && this.root.focus({ preventScroll: true });
    if (!this.panel || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("select, input") && MOVES_A_CONTROL.test(event.key)) return;
    const binding = [...this.panel.keys, ...this.keys].find(({ keys }) => keys.includes(event.key));
    if (!binding) return;
    event.preventDefault();
    this.busy(() => binding.action(event));
  }
}
