// What a screen knows of the explorer: the selection, the source's stages, and Python's answers.

import { History } from "./history.js";
import { queryKey, unpack } from "./wire.js";

/** These name things of one stage, so they do not survive a change of stage. */
const OF_A_STAGE = ["line", "value", "step", "pc", "task"];

export class App {
  /** `host` is the widget or the report: `{live, fetch(name, args), holds(key), publish(selection), shown(tab, headline)}`. */
  constructor(host, selection, onchange) {
    this.host = host;
    this.live = host.live;
    this.history = new History(selection);
    this.onchange = onchange;
    this.answers = new Map();
    this.info = null;
    this.detour = null;
  }

  /** Only what is set: a missing key is undefined. */
  get selection() {
    return this.history.current;
  }

  /** The selected stage's entry of `info.stages`. */
  get stageInfo() {
    const { stages, stage } = this.info;
    return stages.find(({ name }) => name === this.selection.stage) ?? stages.find(({ name }) => name === stage);
  }

  get stage() {
    return this.stageInfo.name;
  }

  /** The name of the run on show, or null if there is none. */
  get run() {
    return this.selection.run ?? this.stageInfo.run;
  }

  get tab() {
    const { screens } = this.stageInfo;
    return [this.selection.tab, ...this.info.tabs.map(({ name }) => name)].find((tab) => tab in screens);
  }

  has(tab) {
    return this.info.tabs.some(({ name }) => name === tab);
  }

  title(tab) {
    return this.info.tabs.find(({ name }) => name === tab).title;
  }

  /** Change part of the selection; null clears a key. `gesture` is for a zoom or a slider: see `History.set`. */
  select(patch, { gesture = false, amend = false } = {}) {
    this.setSelection(this.patched(patch), { gesture: gesture && Object.keys(patch).join(), amend });
  }

  setSelection(selection, options) {
    if (this.history.set(this.settled(selection), options)) this.changed();
  }

  /** Begin again, for another source. */
  restart(selection) {
    this.history = new History(selection);
    this.info = null;
  }

  go(step) {
    if (this.history.go(step)) this.changed();
  }

  changed() {
    this.host.publish(this.selection);
    this.onchange();
  }

  /** Open a tab. If it led to another stage, and nothing was selected there, the next tab leads back. */
  openTab(tab) {
    const { detour, selection } = this;
    const isBack = detour !== null && detour.to === selection.stage && !OF_A_STAGE.some((key) => key in selection);
    const from = isBack ? detour.from : selection.stage;
    this.select({ tab, ...(isBack && { stage: from }) });
    this.detour = this.selection.stage === from ? null : { from, to: this.selection.stage };
  }

  patched(patch) {
    const stage = patch.stage ?? this.settled({ ...this.selection, ...patch }).stage;
    const stale = (stage ?? null) === (this.selection.stage ?? null) ? [] : OF_A_STAGE.map((key) => [key, null]);
    return { ...this.selection, ...Object.fromEntries(stale), ...patch };
  }

  /** The selection with a stage and a tab that go together. A tab that the stage lacks leads to a stage that has it. */
  settled(selection) {
    if (!this.info) return selection;
    const named = (name) => this.info.stages.find((stage) => stage.name === name);
    const stages = [named(selection.stage), named(this.info.stage), ...[...this.info.stages].reverse()].filter(Boolean);
    const picked = selection.stage !== this.selection.stage && selection.tab === this.selection.tab;
    const stage = (!picked && stages.find(({ screens }) => selection.tab in screens)) || stages[0];
    const tab = [selection.tab, ...this.info.tabs.map(({ name }) => name)].find((name) => name in stage.screens);
    return { ...selection, stage: stage.name, tab };
  }

  /** A query's answer, asked for once. Do not change it: other screens get the same object. */
  ask(name, args = {}) {
    const key = queryKey(name, args);
    if (!this.answers.has(key)) {
      const answer = this.call(name, args);
      this.answers.set(key, answer);
      answer.catch(() => this.answers.get(key) === answer && this.answers.delete(key));
    }
    return this.answers.get(key);
  }

  /** A query's answer, asked for afresh. */
  async call(name, args = {}) {
    return unpack(await this.host.fetch(name, args));
  }

  /** Whether `ask` can answer this: always in the widget, and in the report if the answer was embedded. */
  can(name, args = {}) {
    return this.live || this.host.holds(queryKey(name, args));
  }

  /** Ask again which stages and tabs there are: after a query that added some, say. */
  async refresh() {
    this.info = await this.call("frame");
    this.history.set(this.settled({ ...this.info.selection, ...this.selection }), { amend: true });
    this.changed();
  }
}
