// Turning the parts of `parts.py` into elements. Pictures and controls outlive a redraw, so that a drag goes on.

import { h, replace } from "./dom.js";
import * as parts from "./parts.js";
import { same } from "./selection.js";
import { InputError } from "./wire.js";

/** @import { Panel } from "./panel.js" */
/** @import { Data, Handle, Picture, Selection } from "./types.js" */

const PLAIN = /** @type {const} */ ([
  "code",
  "muted",
  "fault",
  "paragraph",
  "errorBox",
  "caption",
  "section",
  "toolbar",
  "spacer",
  "swatch",
  "legend",
  "facts",
  "table",
  "link",
  "button",
]);

/** From a placeholder to the lasting element that takes its place. @type {WeakMap<Node, HTMLElement>} */
const lasting = new WeakMap();

/** @param {HTMLElement} element */
function placeholder(element) {
  const node = document.createElement("pv-lasting");
  lasting.set(node, element);
  return node;
}

/** Give `parent` these children, without taking a lasting element out of the page. @param {Element} parent @param {Node[]} fresh */
function reconcile(parent, fresh) {
  const old = new Set(parent.childNodes);
  const wanted = fresh.map((node) => {
    const inner = node instanceof Element && node.querySelector("pv-lasting");
    if (!inner) return lasting.get(node) ?? node;
    const held = lasting.get(inner) ?? null;
    const home = [...old].find(
      (each) => each !== held && each.contains(held) && each instanceof Element && each.className === node.className,
    );
    const target = home instanceof Element ? home : node;
    old.delete(target);
    if (node.hasAttribute("style")) target.setAttribute("style", node.getAttribute("style") ?? "");
    reconcile(target, [...node.childNodes]);
    return target;
  });
  for (const node of [...parent.childNodes]) if (!wanted.includes(node)) node.remove();
  wanted.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}

/** The pictures among these parts. @param {Data} content @returns {Picture[]} */
export function picturesIn(content) {
  if (Array.isArray(content)) return content.flatMap(picturesIn);
  if (content?.$part === "table" || !content?.$part) return [];
  return content.$part === "picture" ? content.of : picturesIn(content.of);
}

export class Renderer {
  /** @param {Panel} panel */
  constructor(panel) {
    this.panel = panel;
    this.app = panel.app;
    /** @type {Map<string, Data>} */
    this.controls = new Map();
    /** @type {Set<string>} */
    this.used = new Set();
    /** @type {Record<string, (...args: Data[]) => Data>} */
    this.makers = {
      ...Object.fromEntries(PLAIN.map((name) => [name, { ...parts }[name]])),
      ...this.layoutMakers(),
      ...this.controlMakers(),
    };
  }

  /** Content as elements. A script may call this on parts that its `data` holds. @param {Data} content @returns {Data} */
  nodes(content) {
    if (Array.isArray(content)) return content.map((each) => this.nodes(each));
    if (!content?.$part) return content;
    return this.makers[content.$part](...this.nodes(content.of));
  }

  /** @param {[Element, Data][]} places each element with its content */
  fill(places) {
    this.used.clear();
    for (const [element, content] of places)
      reconcile(element, [...replace(document.createDocumentFragment(), this.nodes(content)).childNodes]);
    for (const name of this.controls.keys()) if (!this.used.has(name)) this.controls.delete(name);
  }

  /** The control that these details describe: the same element for as long as they stay. @param {Data[]} details @param {() => Data} make */
  control(details, make) {
    const name = JSON.stringify(details);
    if (!this.controls.has(name) || this.used.has(name)) this.controls.set(name, make());
    this.used.add(name);
    return this.controls.get(name);
  }

  /** @param {Handle} handle @param {string} meanwhile */
  later(handle, meanwhile) {
    const element = h("div", null, parts.paragraph(parts.muted(`${meanwhile}…`)));
    this.app.frame.busy(async () => {
      await this.panel.settled;
      try {
        replace(element, this.nodes(await this.app.load(handle)));
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        replace(element, parts.errorBox(error));
      }
    });
    return element;
  }

  /** @param {string | [string, string]} target @param {Selection} also */
  setter(target, also, gesture = false) {
    return (/** @type {Data} */ value) => {
      if (typeof target === "string") return this.app.select({ ...also, [target]: value }, { gesture });
      const entries = Object.entries({ ...(this.app.selection[target[0]] ?? also[target[0]]), [target[1]]: value }).filter(
        ([, each]) => each !== null,
      );
      return this.app.select({ ...also, [target[0]]: entries.length ? Object.fromEntries(entries) : null }, { gesture });
    };
  }

  /** @returns {Record<string, (...args: Data[]) => Data>} */
  layoutMakers() {
    const { app, panel } = this;
    return {
      go: (patch) => () => app.select(patch),
      act: (handle) => () => app.frame.busy(() => panel.act(handle)),
      strong: (text) => h("b", null, text),
      folded: (title, content) => h("details", null, h("summary", null, title), content),
      box: (style, content, inline, title) => h(inline ? "span" : "div", { class: style, title }, content),
      row: (cells, onclick, selected, style) => ({ cells, onclick, selected, class: style }),
      card: (content, click) => h("div", { class: "pv-card", ...(click && { role: "button", ...parts.pressable(click) }) }, content),
      showIn: (tabs, patch) => parts.showIn(app, tabs, patch),
      later: (handle, meanwhile) => placeholder(this.control(["later", handle], () => this.later(handle, meanwhile))),
      slot: (name) => panel.draft?.slots[name] && placeholder(panel.draft.slots[name]),
      picture: (picture) => [
        picture.caption && parts.caption(this.nodes(picture.caption), ...(picture.note ? [this.nodes(picture.note)] : [])),
        placeholder(panel.pictureElement(picture)),
      ],
      columns: (/** @type {Data[]} */ contents, shares, least) => {
        const smallest = shares.length ? Math.min(...shares) : 1;
        const style = (/** @type {number} */ share) => `flex: ${share} 1 ${(least * share) / smallest}px`;
        return h(
          "div",
          { class: "pv-columns" },
          contents.map((each, at) => each && h("div", { class: "pv-column", style: style(shares[at] ?? 1) }, each)),
        );
      },
    };
  }

  /** @returns {Record<string, (...args: Data[]) => Data>} */
  controlMakers() {
    return {
      picker: (label, key, /** @type {[Data, string][]} */ options, value, also) => {
        const element = this.control(["picker", label, key, options, also], () =>
          parts.picker(label, options, value, this.setter(key, also)),
        );
        element.querySelector("select").selectedIndex = options.findIndex(([option]) => JSON.stringify(option) === JSON.stringify(value));
        return placeholder(element);
      },
      segments: (label, key, /** @type {[Data, string][]} */ options, value, also) => {
        const set = this.setter(key, also);
        const buttons = options.map(([option, text]) =>
          h(
            "button",
            { class: "pv-button", type: "button", "aria-pressed": String(same(option, value)), onclick: () => set(option) },
            text,
          ),
        );
        return h("span", { class: "pv-segments", role: "group", "aria-label": label }, buttons);
      },
      slider: (label, key, [start, step, length], value, text, also) => {
        const element = this.control(["slider", label, key], () => {
          const made = parts.slider(
            label,
            length - 1,
            () => made.text,
            (/** @type {number} */ at) => made.choose(at),
          );
          return made;
        });
        const input = element.querySelector("input");
        const set = this.setter(key, also, true);
        Object.assign(element, { text, choose: (/** @type {number} */ at) => set(start + at * step) });
        input.max = length - 1;
        element.set(input.matches(":active") || this.panel.isBehind ? input.value : (value - start) / step);
        return placeholder(element);
      },
      textBox: (label, key, value, hint, lines, also) => {
        const element = this.control(["text", label, key], () => textBox(label, hint, lines, (text) => element.set(text)));
        element.set = this.setter(key, also);
        if (element.dataset.given !== value) element.value = element.dataset.given = value;
        return placeholder(element);
      },
    };
  }
}

/** Its text is taken on Enter, and on leaving it. @param {string} label @param {string} hint @param {number} lines @param {(text: string | null) => void} set */
function textBox(label, hint, lines, set) {
  const take = () => set(element.value.trim() ? element.value : null);
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || (lines > 1 && !event.shiftKey && !event.ctrlKey && !event.metaKey)) return;
    event.preventDefault();
    take();
  };
  const attributes = { class: "pv-input", "aria-label": label, placeholder: hint, spellcheck: "false", onkeydown, onchange: take };
  const element = lines > 1 ? h("textarea", { ...attributes, rows: lines }) : h("input", { ...attributes, type: "text" });
  return element;
}
