// The top of the frame: the source, the stage picker, back and forward, the selection's chips, and the tabs.

import { h, replace } from "./dom.js";
import { count, shorten, timeSpan } from "./format.js";
import { picker } from "./parts.js";
import { clearing, PLACE } from "./selection.js";

/** @import { App } from "./app.js" */
/** @import { Data } from "./types.js" */

/** @param {string} text @param {string} name @param {boolean} enabled @param {() => void} onclick */
function arrow(text, name, enabled, onclick) {
  return h("button", { class: "pv-arrow", type: "button", "aria-label": name, title: name, disabled: !enabled, onclick }, text);
}

/** @param {App} app @param {number} step */
export function stepStage(app, step) {
  const next = app.outline.stages[app.outline.stages.indexOf(app.stageInfo) + step];
  if (next) app.select({ stage: next.name });
}

/** @param {App} app */
function stagePicker(app) {
  const { stages } = app.outline;
  if (stages.length < 2) return null;
  const options = stages.map(({ name }) => [name, shorten(name, 60)]);
  const list = picker("Stage", options, app.stage, (/** @type {string} */ stage) => app.select({ stage }), { showLabel: false });
  if (stages.length < 3) return list;
  return [
    arrow("‹", "Previous stage", app.stageInfo !== stages[0], () => stepStage(app, -1)),
    list,
    arrow("›", "Next stage", app.stageInfo !== stages.at(-1), () => stepStage(app, 1)),
  ];
}

/** The selected keys that have a chip. @param {App} app */
export const chipKeys = (app) => app.outline.keys.filter(({ name, chip }) => chip && name in app.selection).map(({ name }) => name);

/** A part of the selection in words, such as "core 3". @param {App} app @param {string} key @param {Record<string, string>} [coreNames] */
export function describe(app, key, coreNames) {
  const value = app.selection[key];
  if (key === "window") return timeSpan(value);
  if (key === "changes") return app.context?.changes ?? "";
  if (key === "core" && value < 0) return "host";
  const text = key === "core" ? (coreNames?.[value] ?? value) : key === "step" || key === "pc" ? count(value) : value;
  return (app.outline.keys.find(({ name }) => name === key)?.chip ?? `${key} {}`).replace("{}", () => String(text));
}

/** @param {App} app @param {Set<string>} shown @param {Record<string, string>} [coreNames] */
function chips(app, shown, coreNames) {
  /** @param {string} text @param {string} title @param {string[]} keys */
  const chip = (text, title, keys, style = "pv-chip") => {
    const attributes = { class: style, type: "button", title, onclick: () => app.select(clearing(keys)) };
    return h("button", attributes, shorten(text, 28), h("span", { "aria-hidden": "true" }, " ×"));
  };
  const words = (/** @type {string} */ key) => describe(app, key, coreNames);
  const [here, elsewhere] = [true, false].map((side) => chipKeys(app).filter((key) => (shown.has(key) || PLACE.includes(key)) === side));
  const title = `This screen does not show ${elsewhere.map(words).join(", ")}. Click to clear.`;
  return [
    here.map((key) => chip(words(key), `Clear ${words(key)}`, [key])),
    elsewhere.length > 0 && chip(`${elsewhere.length} not shown here`, title, elsewhere, "pv-spare"),
  ];
}

/** Fill `element` again, and keep the focus on the control of the same name. @param {HTMLElement} element @param {Data[]} content */
function refill(element, ...content) {
  const name = (/** @type {Element} */ control) => control.getAttribute("aria-label") ?? control.textContent;
  const focused = document.activeElement && element.contains(document.activeElement) ? name(document.activeElement) : null;
  /** @type {HTMLElement | null} */
  const root = element.closest(".pv");
  if (focused !== null) root?.focus({ preventScroll: true });
  replace(element, content);
  /** @type {NodeListOf<HTMLElement>} */
  const controls = element.querySelectorAll("button:enabled, select");
  if (focused !== null) [...controls].find((control) => name(control) === focused)?.focus({ preventScroll: true });
}

/** @param {HTMLElement} element @param {App} app */
export function drawWhere(element, app) {
  const { name } = app.outline;
  refill(
    element,
    h("b", null, "pimviz"),
    h("span", { class: "pv-muted pv-name", title: name }, name),
    h("span", { class: "pv-group" }, stagePicker(app)),
    h(
      "span",
      { class: "pv-group" },
      arrow("←", "Back", app.history.can(-1), () => app.go(-1)),
      arrow("→", "Forward", app.history.can(1), () => app.go(1)),
    ),
  );
}

/** @param {HTMLElement} element @param {App} app @param {Set<string>} shown */
export async function drawChips(element, app, shown) {
  const limit = "core" in app.selection && app.context ? await app.load(app.context.limits.core) : null;
  refill(element, chips(app, shown, limit?.names ?? undefined));
}

/** @param {HTMLElement} element @param {App} app */
export function drawTabs(element, app) {
  const { tabs } = app.outline;
  const buttons = tabs.map(({ name, title }, index) => {
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step || event.altKey) return;
      event.preventDefault();
      const next = (index + step + tabs.length) % tabs.length;
      /** @type {HTMLElement} */ (element.children[next]).focus();
      app.openTab(tabs[next].name);
    };
    const selected = name === app.tab;
    const attributes = { type: "button", role: "tab", "aria-selected": String(selected), tabindex: selected ? 0 : -1 };
    return h("button", { ...attributes, onclick: () => app.openTab(name), onkeydown }, title);
  });
  refill(element, buttons);
}
