// The frame around every screen, the same in the widget and in the report.

import { h, replace, s } from "./dom.js";
import { button, code, errorBox, facts, link, section, textBox } from "./parts.js";
import { stripLines } from "../screens/source/strip.js";
import { App } from "./app.js";
import { CLEARED, drawTabs, drawWhere, stepStage } from "./bar.js";
import { csvBlob, download, pngBlob, svgBlob } from "./export.js";
import { jump } from "./jump.js";
import { Panel } from "./panel.js";
import { startPage } from "./start.js";
import { InputError } from "./wire.js";

const KEYS = [["1 … 9", "a tab"], ["/", "the jump box"], ["[  ]", "back, forward"], [",  .", "previous, next stage"], ["Esc", "clear the selection"], ["?", "these keys"]];
const SLOW_MS = 400;
const NOTICE_MS = 4000;

function hatching(id) {
  const stripe = s("rect", { width: 2, height: 6, fill: "var(--pv-fault)" });
  const pattern = s("pattern", { id, width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" }, s("rect", { width: 6, height: 6, fill: "var(--pv-fault-pale)" }), stripe);
  return s("svg", { class: "pv-patterns", "aria-hidden": "true" }, s("defs", null, pattern));
}

export class Frame {
  /** `screens` maps a script's name to its module. */
  constructor(parent, host, screens, selection) {
    this.app = new App(host, selection, () => this.draw());
    this.screens = screens;
    this.panels = new Map();
    this.pending = 0;
    this.start = null;
    this.build(parent);
    this.watchLooks();
  }

  build(parent) {
    const part = (tag, name, attributes) => h(tag, { class: `pv-${name}`, ...attributes });
    this.where = part("div", "where");
    this.refusal = part("div", "refusal");
    this.tabs = part("nav", "tabs", { role: "tablist" });
    this.stage = part("div", "stage");
    this.strip = part("div", "strip");
    this.foot = part("footer", "foot");
    this.status = part("div", "status", { role: "status", hidden: true });
    this.popup = part("div", "popup", { hidden: true });
    this.tip = part("div", "tip", { hidden: true });
    this.jumpBox = textBox("Go to %name, line, core", (text) => this.busy(async () => {
      await jump(this.app, text);
      this.jumpBox.value = "";
    }));
    this.reloadButton = button("Reload", () => this.open({ reload: true }), "Read the files again, and keep the selection");
    this.actions = h("div", { class: "pv-actions" }, this.jumpBox, this.app.live ? this.liveActions() : this.reportActions());
    const id = `pv-hatch-${Math.random().toString(36).slice(2)}`;
    this.root = h(
      "div",
      { class: "pv", tabindex: -1, style: `--pv-hatch: url(#${id})`, "data-lm-suppress-shortcuts": "true", onkeydown: (event) => this.press(event) },
      hatching(id),
      h("header", { class: "pv-bar" }, this.where, this.actions),
      [this.refusal, this.tabs, this.stage, this.strip, this.foot, this.status, this.popup, this.tip],
    );
    this.root.addEventListener("pointerdown", (event) => this.popup.contains(event.target) || (this.popup.hidden = true));
    parent.append(this.root);
  }

  liveActions() {
    const save = async () => {
      const page = await this.app.call("report", { selection: this.app.selection });
      download(`${this.app.info.name}.html`, new Blob([page], { type: "text/html" }));
    };
    const showStart = () => {
      this.start = this.start ? null : {};
      this.draw();
    };
    return [button("Open…", showStart, "Open another source"), this.reloadButton, button("Export report", () => this.busy(save), "Save one HTML file that opens on this selection")];
  }

  reportActions() {
    const flip = () => {
      document.documentElement.dataset.theme = getComputedStyle(this.root).colorScheme === "dark" ? "light" : "dark";
    };
    return button("Light / dark", flip);
  }

  /** Redraw when the size or the theme changes. */
  watchLooks() {
    const redraw = () => this.app.info && this.root.clientWidth && this.drawPanel();
    let size = "";
    const resized = new ResizeObserver(() => {
      const now = `${this.stage.clientWidth} ${this.stage.clientHeight}`;
      if (now !== size) redraw();
      size = now;
    });
    resized.observe(this.stage);
    const themed = new MutationObserver(redraw);
    themed.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
    themed.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    this.close = () => {
      for (const observer of [resized, themed]) observer.disconnect();
      this.forget();
      this.root.remove();
    };
  }

  forget() {
    for (const panel of this.panels.values()) panel.screen?.close?.();
    this.panels.clear();
    this.app.answers.clear();
  }

  /** Show the source as it is now, keeping nothing of the one before. */
  load() {
    return this.busy(async () => {
      this.forget();
      this.start = null;
      replace(this.refusal);
      this.markChanged(false);
      await this.app.refresh();
    });
  }

  /** Ask Python for another source. It answers with a message that leads to `load`. */
  open(what) {
    return this.busy(() => this.app.call("open", what).catch((error) => this.refuse(error)));
  }

  /** What was open stays, so the reason goes above it. */
  refuse(error) {
    if (!(error instanceof InputError)) throw error;
    replace(this.refusal, errorBox(error), link("Dismiss", () => replace(this.refusal)));
  }

  markChanged(changed) {
    this.reloadButton.textContent = changed ? "Changed on disk: reload" : "Reload";
    this.reloadButton.classList.toggle("pv-urgent", changed);
  }

  /** Run `work`, with a sign if it is slow, and a notice if it fails. */
  async busy(work) {
    this.pending++;
    this.root.setAttribute("aria-busy", "true");
    const slow = setTimeout(() => this.progress("Working", null), SLOW_MS);
    try {
      await work();
    } catch (error) {
      if (!(error instanceof InputError)) console.error(error);
      this.notice(error.message);
    } finally {
      clearTimeout(slow);
      if (--this.pending === 0) {
        this.root.setAttribute("aria-busy", "false");
        this.status.hidden ||= this.status.querySelector("progress") !== null;
      }
    }
  }

  progress(label, fraction) {
    if (!this.pending || (fraction === null && !this.status.hidden)) return;
    replace(this.status, `${label}…`, h("progress", { value: fraction })).hidden = false;
  }

  notice(text) {
    replace(this.status, text).hidden = false;
    setTimeout(() => (this.status.hidden ||= this.status.textContent === text), NOTICE_MS);
  }

  draw() {
    const { app } = this;
    if (!app.info) return;
    this.tip.hidden = true;
    this.root.classList.toggle("pv-starting", this.starting);
    this.root.classList.toggle("pv-empty", app.info.tabs.length === 0);
    this.reloadButton.hidden = !app.info.reloadable;
    drawWhere(this.where, app);
    drawTabs(this.tabs, app);
    this.drawPanel();
    if (!this.starting) this.drawStrip();
  }

  get starting() {
    return this.start !== null || this.app.info.tabs.length === 0;
  }

  drawPanel() {
    const { app } = this;
    if (this.starting) {
      if (this.panel !== app.info) replace(this.stage, startPage(app, (what) => this.open(what), app.info));
      this.panel = app.info;
      return;
    }
    const script = app.stageInfo.screens[app.tab];
    if (!this.panels.has(script)) this.panels.set(script, new Panel(app, this.screens[script].mount, () => this.drawFooter()));
    const panel = this.panels.get(script);
    if (panel !== this.panel) {
      const focused = this.stage.contains(document.activeElement);
      replace(this.stage, panel.element);
      if (focused) this.root.focus({ preventScroll: true });
      this.panel = panel;
      this.drawFooter();
    }
    if (this.root.clientWidth) this.busy(() => panel.redraw());
  }

  drawStrip() {
    const { selection } = this.app;
    const about = (this.about = this.panel.foot.line);
    this.busy(async () => {
      const lines = this.app.tab === "source" ? [] : await stripLines(this.app, selection.line ?? about);
      if (selection === this.app.selection && about === this.about) replace(this.strip, lines);
    });
  }

  drawFooter() {
    const { app, panel } = this;
    if (this.starting) return;
    const { note, csv, python } = panel.foot;
    if (panel.foot.line !== this.about) this.drawStrip();
    if (note) app.host.shown(app.title(app.tab), panel.head.firstChild?.textContent ?? "");
    const drawn = !panel.body.hidden && panel.body.querySelector(".pv-picture, .pv-picture-canvas");
    const save = (suffix, make) => link(suffix.toUpperCase(), () => this.busy(async () => download(`${app.info.name}-${app.tab}.${suffix}`, await make(panel.body, panel.head.firstChild.textContent))));
    const links = [
      python && link("Copy as Python", () => this.copyPython(python)),
      csv && save("csv", async () => csvBlob(await csv())),
      drawn && [save("svg", svgBlob), save("png", pngBlob)],
      link("Keys", () => this.showKeys()),
    ];
    replace(this.foot, h("span", { class: "pv-note" }, note), h("span", { class: "pv-links" }, links));
  }

  async copyPython(call) {
    const text = `import pimviz\n\nws = ${this.app.info.python}\n${call}`;
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    replace(this.popup, section(copied ? "Copied" : "Select and copy", h("pre", null, text))).hidden = false;
  }

  showKeys() {
    const list = (keys) => facts(keys.map(([key, action]) => [code(key), action]));
    const own = this.panel.screen?.keys;
    replace(this.popup, section("Everywhere", list(KEYS)), own && section("On this screen", list(own))).hidden = false;
  }

  press(event) {
    const { app } = this;
    if (!app.info || this.starting || event.defaultPrevented || event.ctrlKey || event.metaKey) return;
    if (event.target.matches("input[type=text], input[type=number], textarea, select")) {
      if (event.key === "Escape") this.root.focus({ preventScroll: true });
      return;
    }
    const tab = app.info.tabs[Number(event.key) - 1];
    const action = tab ? () => app.openTab(tab.name) : {
      "/": () => this.jumpBox.focus(),
      "[": () => app.go(-1),
      "]": () => app.go(1),
      ",": () => stepStage(app, -1),
      ".": () => stepStage(app, 1),
      "?": () => this.showKeys(),
      Escape: () => (this.popup.hidden ? app.select(CLEARED) : (this.popup.hidden = true)),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }
}
