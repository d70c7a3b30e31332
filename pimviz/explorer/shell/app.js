// What a screen knows of the explorer: the selection, the source's outline, and the values that Python has.

import { History } from "./history.js";
import { clearing, placed, refusal } from "./selection.js";

/** @import { Context, Data, Handle, Host, Outline, Selection, Stage } from "./types.js" */

const REMEMBERED_VALUES = 96;

export class App {
  /**
   * @param {Host} host @param {Selection} selection
   * @param {{changed(): void, notice(text: string): void, busy(work: () => unknown): Promise<void>}} frame
   */
  constructor(host, selection, frame) {
    this.host = host;
    this.live = host.live;
    this.frame = frame;
    this.history = new History(selection);
    /** @type {Map<Handle, Promise<Data>>} */
    this.values = new Map();
    /** @type {Outline} */
    this.outline = { name: "", stages: [], stage: null, tabs: [], screens: {}, keys: [], dark: {} };
    /** That of the view last drawn. @type {Context | null} */
    this.context = null;
    /** @type {{from: string, to: string} | null} */
    this.detour = null;
  }

  get isOpen() {
    return this.outline.stages.length > 0;
  }

  /** Only what is set: a missing key is undefined. @returns {Selection} */
  get selection() {
    return this.history.current;
  }

  /** @returns {Stage} */
  get stageInfo() {
    const { stages } = this.outline;
    return stages.find(({ name }) => name === this.selection.stage) ?? stages[0];
  }

  get stage() {
    return this.stageInfo.name;
  }

  /** @returns {string} */
  get tab() {
    return this.selection.tab;
  }

  /** @param {string} tab */
  has(tab) {
    return this.outline.tabs.some(({ name }) => name === tab);
  }

  /** @param {string} tab */
  title(tab) {
    return this.outline.tabs.find(({ name }) => name === tab)?.title ?? tab;
  }

  get keysOfStage() {
    return this.outline.keys.filter((key) => key.of_stage).map(({ name }) => name);
  }

  /**
   * Change part of the selection; null clears a key. The moves of a `gesture`, such as a zoom, are one step back.
   * @param {Selection} patch
   */
  select(patch, { gesture = false, amend = false } = {}) {
    const stage = patch.stage ?? placed(this.outline, { ...this.selection, ...patch }, false).stage;
    const stale = stage === this.stage ? {} : clearing(this.keysOfStage);
    this.setSelection({ ...this.selection, ...stale, ...patch }, { gesture: gesture ? Object.keys(patch).join() : "", amend });
  }

  /** @param {Selection} selection @param {{gesture?: string, amend?: boolean}} [options] */
  setSelection(selection, options) {
    const picked = selection.stage !== this.selection.stage && selection.tab === this.selection.tab;
    if (this.history.set(this.isOpen ? placed(this.outline, selection, picked) : selection, options)) this.changed();
  }

  /** @param {number} step */
  go(step) {
    if (this.history.go(step)) this.changed();
  }

  changed() {
    this.host.publish(this.selection);
    this.frame.changed();
  }

  /** Open a tab. If it led to another stage, and nothing was selected there, the next tab leads back. @param {string} tab */
  openTab(tab) {
    const { detour, selection } = this;
    const isBack = detour !== null && detour.to === selection.stage && !this.keysOfStage.some((key) => key in selection);
    const from = isBack ? detour.from : selection.stage;
    this.select({ tab, ...(isBack && { stage: from }) });
    this.detour = this.selection.stage === from ? null : { from, to: this.selection.stage };
  }

  /** The value that a handle stands for. Do not change it: others get the same object. @param {Handle} handle */
  load(handle) {
    const value = this.values.get(handle) ?? this.host.value(handle);
    this.values.delete(handle);
    this.values.set(handle, value);
    value.catch(() => this.values.delete(handle));
    if (this.values.size > REMEMBERED_VALUES) this.values.delete(/** @type {Handle} */ (this.values.keys().next().value));
    return value;
  }

  /** For each key that names what the stage lacks, the reason. @param {Selection} selection */
  async refusals(selection) {
    /** @type {Record<string, string>} */
    const refused = {};
    for (const [key, handle] of Object.entries(this.context?.limits ?? {})) {
      const core = "core" in refused ? undefined : selection.core;
      const why = (selection[key] ?? null) !== null && refusal(await this.load(handle), selection[key], core);
      if (why) refused[key] = why;
    }
    return refused;
  }

  /** Ask again what the source has. Back and forward begin anew, unless the history is `kept`. @param {Selection} selection */
  async reopen(selection, kept = true) {
    this.values.clear();
    this.outline = await this.host.outline();
    if (!kept) this.history = new History({});
    const first = { ...this.outline.selection, ...selection };
    this.history.set(placed(this.outline, first, false), { amend: true });
    this.changed();
  }
}
