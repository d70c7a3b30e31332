// The top of the frame: the source, the stage picker, back and forward, the selection's chips, and the tabs.

import { h, replace } from "./dom.js";
import { count, shorten, timeSpan } from "./format.js";
import { picker } from "./parts.js";

const CHIPS = {
  run: (run) => `run ${run}`,
  against: (other) => `against ${other}`,
  core: (core) => (core < 0 ? "host" : `core ${core}`),
  line: (line) => `line ${line}`,
  value: (value) => value,
  step: (step) => `step ${count(step)}`,
  pc: (pc) => `pc ${count(pc)}`,
  task: (task) => `task ${task}`,
  window: timeSpan,
};

export const CLEARED = Object.fromEntries(Object.keys(CHIPS).map((key) => [key, null]));

export function arrow(text, name, enabled, onclick) {
  return h("button", { class: "pv-arrow", type: "button", "aria-label": name, title: name, disabled: !enabled, onclick }, text);
}

export function stepStage(app, step) {
  const next = app.info.stages[app.info.stages.indexOf(app.stageInfo) + step];
  if (next) app.select({ stage: next.name });
}

function stagePicker(app) {
  const { stages } = app.info;
  if (app.stage === null) return null;
  const list = picker("Stage", stages.map(({ name }) => [name, shorten(name, 60)]), app.stage, (stage) => app.select({ stage }), { showLabel: false });
  if (stages.length < 3) return list;
  return [
    arrow("‹", "Previous stage", app.stageInfo !== stages[0], () => stepStage(app, -1)),
    list,
    arrow("›", "Next stage", app.stageInfo !== stages.at(-1), () => stepStage(app, 1)),
  ];
}

function chips(app) {
  const chip = ([key, describe]) => {
    const text = String(describe(app.selection[key]));
    const attributes = { class: "pv-chip", type: "button", title: `Clear ${text}`, onclick: () => app.select({ [key]: null }) };
    return h("button", attributes, shorten(text, 28), h("span", { "aria-hidden": "true" }, " ×"));
  };
  return Object.entries(CHIPS).filter(([key]) => key in app.selection).map(chip);
}

/** Fill `element` again, and keep the focus on the control of the same name. */
function refill(element, ...content) {
  const name = (control) => control.getAttribute("aria-label") ?? control.textContent;
  const focused = element.contains(document.activeElement) ? name(document.activeElement) : null;
  replace(element, content);
  if (focused === null) return;
  const successor = [...element.querySelectorAll("button:enabled, select")].find((control) => name(control) === focused);
  (successor ?? element.closest(".pv")).focus({ preventScroll: true });
}

export function drawWhere(element, app) {
  refill(
    element,
    h("b", null, "pimviz"),
    h("span", { class: "pv-muted pv-name", title: app.info.name }, app.info.name),
    h("span", { class: "pv-group" }, stagePicker(app)),
    h("span", { class: "pv-group" }, arrow("←", "Back", app.history.can(-1), () => app.go(-1)), arrow("→", "Forward", app.history.can(1), () => app.go(1))),
    h("span", { class: "pv-chips" }, chips(app)),
  );
}

export function drawTabs(element, app) {
  const { tabs } = app.info;
  const tab = ({ name, title }, index) => {
    const onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step || event.altKey) return;
      const next = (index + step + tabs.length) % tabs.length;
      element.children[next].focus();
      app.openTab(tabs[next].name);
    };
    const selected = name === app.tab;
    const onclick = () => app.openTab(name);
    return h("button", { type: "button", role: "tab", "aria-selected": String(selected), tabindex: selected ? 0 : -1, onclick, onkeydown }, title);
  };
  refill(element, tabs.map(tab));
}
