// Source and output side by side, a row for each source line. Only the rows in sight are in the page.

import { h, replace } from "../../shell/dom.js";

const ROW = 18;

export function listing(onpick) {
  const sheet = h("div", { class: "pv-emit-sheet" });
  const scroller = h("div", { class: "pv-emit-scroller", tabindex: 0, role: "group", "aria-label": "Source and output", onscroll: paint, onkeydown }, sheet);
  const toggle = h("input", { type: "checkbox", onchange: () => show(all, chosen, height, true) });
  const head = h("div", { class: "pv-emit-head" }, h("b", null, "Source"), h("span", null, h("b", null, "Output"), h("label", { class: "pv-picker pv-muted" }, toggle, "only emitted lines")));
  const element = h("div", { class: "pv-emit" }, head, scroller);
  let [all, rows, chosen, height] = [[], [], null, 0];

  function row(one, index) {
    const printed = one.output !== undefined;
    const reason = one.stop && one.stop.gate !== rows[index - 1]?.stop?.gate && `dropped: needs ${one.stop.text}`;
    const classes = ["pv-emit-row", printed ? "pv-emitted" : one.stop && "pv-dropped", one.never && "pv-never"];
    return h(
      "div",
      { class: classes.filter(Boolean).join(" "), style: `top: ${index * ROW}px`, "aria-current": one.line === chosen && "true", onclick: () => onpick(one.line) },
      h("span", null, one.line),
      h("span", { title: one.source }, one.source),
      h("span", null, one.number),
      h("span", { title: one.output }, printed ? [one.output, one.undecided && h("i", null, "  undecided")] : reason && h("i", null, reason)),
    );
  }

  function paint() {
    const first = Math.max(0, Math.floor(scroller.scrollTop / ROW) - 5);
    replace(sheet, rows.slice(first, first + Math.ceil(height / ROW) + 10).map((one, n) => row(one, first + n)));
  }

  function onkeydown(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    const next = step > 0 ? rows.find(({ line }) => line > (chosen ?? 0)) : rows.findLast(({ line }) => line < chosen);
    if (next) onpick(next.line);
  }

  function show(lines, line, room, reveal = line !== chosen) {
    [all, chosen, height] = [lines, line, room];
    rows = toggle.checked ? all.filter(({ output }) => output !== undefined) : all;
    element.style.height = `${height}px`;
    sheet.style.height = `${rows.length * ROW}px`;
    const top = rows.findIndex((one) => one.line === line) * ROW;
    if (reveal && top >= 0 && (top < scroller.scrollTop || top + ROW > scroller.scrollTop + scroller.clientHeight)) scroller.scrollTop = top - scroller.clientHeight / 2;
    paint();
  }
  return { element, show };
}
