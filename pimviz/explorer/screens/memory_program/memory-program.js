// Memory, for a program: which real addresses are read and written, and when?

import { bisect, rgb } from "../../shell/chart.js";
import { h, replace } from "../../shell/dom.js";
import { bytes, count, instant, ns, percent } from "../../shell/format.js";
import { ZOOM_KEYS, clampWindow, hover, pointer, zoomable } from "../../shell/gestures.js";
import { caption, code, legend, link, showIn, spacer, toolbar } from "../../shell/parts.js";
import { ranking } from "../../shell/ranking.js";
import { rows } from "../../shell/table-data.js";
import { Accesses, within } from "./accesses.js";
import { coverage, instructionSection, memorySection, range } from "./inspector.js";
import { LEFT, MOST_BOXES, addressPicture, addressScale, boxOf, livePicture, timeScale } from "./pictures.js";
import { ceiling } from "../memory/pictures.js";
import { loadRun } from "../timeline/run.js";
import { loadProgram } from "../source/program.js";
import { AXIS_HEIGHT, SHORTEST_WINDOW_NS, around, shownWindow, timeAxis } from "../timeline/axis.js";

const CAPTION_HEIGHT = 28;
const FEWEST_ADDRESSES = 16;
const SLACK_PIXELS = 3;

export function mount(app, panel) {
  const [ranks, liveBox, addressHead, addressBox, axisBox] = [h("div", { class: "pv-ranks" }), h("div"), h("div"), h("div"), h("div")];
  const livePart = h("div", null, caption("Live bytes", "written, and still to be read"), liveBox);
  const charts = h("div", { class: "pv-charts pv-addresses" }, livePart, addressHead, addressBox, axisBox);
  panel.body.append(h("div", { class: "pv-memory" }, ranks, charts));
  let shown = {}; // The accesses on show, their scales, and the zoom of the addresses.

  const whole = () => [0, Math.max(shown.accesses.run.length, 1)];
  const inMemory = () => (shown.accesses.memory.space === "global" ? {} : { core: shown.accesses.memory.core });
  const spanOf = (event) => shown.accesses.of(event).map((id) => [shown.accesses.from[id], shown.accesses.to[id]])[0];

  /** Select an event, and bring it into the window. */
  function choose(event, options) {
    const { run } = shown.accesses;
    const [[from, to], [left, right]] = [spanOf(event), shown.x.domain];
    const moved = (to < left || from > right) && { window: clampWindow([from - (right - left) / 2, from + (right - left) / 2], whole()) };
    app.select({ core: run.coreOf(event), pc: run.events.pc[event], round: run.events.round[event] || null, ...moved }, options);
  }

  /** The accesses under the pointer: those that it is on, or else those that it is near. Writes lie on top. */
  function under(x, y) {
    const distance = ([left, top, width, height]) => Math.max(left - x, x - left - width, top - y, y - top - height, 0);
    const [times, addresses] = [[x - SLACK_PIXELS, x + SLACK_PIXELS].map(shown.x.invert), [y + SLACK_PIXELS, y - SLACK_PIXELS].map(shown.y.invert)];
    const near = within(shown.accesses, times, addresses).map((id) => [id, distance(boxOf(shown.accesses, id, shown.x, shown.y))]);
    const least = near.reduce((best, [, away]) => Math.min(best, away), Infinity);
    return near.filter(([, away]) => away === least).map(([id]) => id).sort((a, b) => shown.accesses.writes(b) - shown.accesses.writes(a));
  }

  function zoomAddresses(factor, at = (shown.y.domain[0] + shown.y.domain[1]) / 2, shift = 0) {
    const window = clampWindow(shown.y.domain.map((end) => at + (end - at) * factor + shift), shown.bounds, FEWEST_ADDRESSES);
    shown.addresses = window[1] - window[0] < shown.bounds[1] - shown.bounds[0] ? window : null;
    panel.redraw();
  }

  function fit() {
    shown.addresses = null;
    app.select({ window: null });
    panel.redraw();
  }

  const step = (direction) => {
    const event = shown.accesses.step(shown.event, direction, shown.x.domain[0]);
    if (event !== undefined) choose(event, { gesture: true });
  };
  const panAddresses = (share) => zoomAddresses(1, 0, share * (shown.y.domain[1] - shown.y.domain[0]));
  const actions = { n: () => step(1), p: () => step(-1), "]": () => zoomAddresses(0.6), "[": () => zoomAddresses(1 / 0.6), ArrowUp: () => panAddresses(0.2), ArrowDown: () => panAddresses(-0.2) };
  for (const box of [liveBox, addressBox]) {
    zoomable(box, {
      x: () => shown.x,
      whole,
      least: SHORTEST_WINDOW_NS,
      onwindow: (window) => app.select({ window }, { gesture: true }),
      onclick(x, y) {
        const event = box === addressBox ? shown.accesses.event[under(x, y)[0]] : shown.accesses.step(-1, 0, shown.x.invert(x));
        if (x < LEFT || event === undefined) app.select({ ...inMemory(), pc: null, round: null });
        else choose(event);
      },
    });
    box.addEventListener("keydown", (event) => {
      if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      actions[event.key]();
    });
  }
  const onwheel = (event) => {
    const [x, y] = pointer(event, addressBox);
    if (x >= LEFT) return;
    event.preventDefault();
    zoomAddresses(Math.exp(event.deltaY / 300), shown.y.invert(y));
  };
  addressBox.addEventListener("wheel", onwheel, { passive: false });
  hover(liveBox, (x) => {
    const { times, values } = shown.accesses.live;
    const time = shown.x.invert(x);
    return x >= LEFT && x <= shown.x.range[1] && `${instant(time, shown.x.invert(x + 1) - time)}: ${bytes(values[bisect(times, time) - 1] ?? 0)} live`;
  });
  hover(addressBox, (x, y) => {
    if (x < LEFT) return "Scroll here to zoom the addresses";
    const [id, ...more] = under(x, y);
    if (id === undefined) return null;
    const { run, event, low, high, from, to } = shown.accesses;
    return [
      code(run.opName(event[id])),
      ` core ${run.coreOf(event[id])}, pc ${run.events.pc[event[id]]}\n${shown.accesses.writes(id) ? "writes" : "reads"} ${range(low[id], high[id])} · ${bytes(high[id] - low[id])}`,
      `\nat ${ns(from[id])}, for ${ns(to[id] - from[id])}${more.length ? `\nand ${count(more.length)} more here` : ""}`,
    ];
  });

  function drawRanks(memories, memory, capacity) {
    const locals = memories.filter(({ space }) => space === "local");
    const most = ceiling(locals[0]?.reach ?? 0, capacity.local);
    const entry = (other) => ({
      label: other.space === "global" ? "global" : `core ${other.core}`,
      share: other.reach / (other.space === "global" ? Math.max(capacity.global ?? other.reach, 1) : most),
      text: bytes(other.reach),
      fault: other.lowest < 0 || other.reach > (capacity[other.space] ?? Infinity),
      selected: other === memory,
      onclick: () => app.select({ pc: null, round: null, ...(other.space === "global" ? { memory: "global", core: null } : { memory: null, core: other.core }) }),
    });
    const [list, shared] = [locals, memories.slice(locals.length)].map((part) => ranking(part.map(entry)));
    const scrolled = ranks.querySelector(".pv-ranking")?.scrollTop ?? 0;
    const heading = (title, size) => (size === null ? caption(title) : caption(title, `of ${bytes(size)}`));
    shared.style.flex = "none";
    replace(ranks, heading("Highest", capacity.local), list, memories.length > locals.length && [heading("Shared", capacity.global), shared]);
    list.scrollTop = scrolled;
  }

  function detail(memory, memories, peakTime, capacity) {
    const wanted = app.selection.core;
    const notes = [
      memory.space === "global" && "Every core's loads and stores are shown.",
      memory.space === "local" && `At most ${bytes(memory.live_bytes)} is live at once${memory.live_bytes <= memory.reach ? `, ${percent(memory.live_bytes / memory.reach)} of that` : ""}${Number.isNaN(peakTime) ? "" : `, at ${ns(peakTime)}`}.`,
      memory.space === "local" && memory !== memories[0] && memories[0].reach > memory.reach && `Core ${memories[0].core} reaches highest.`,
      memory.space === "local" && wanted >= 0 && wanted !== memory.core && `Core ${wanted} touches no memory.`,
      capacity === null && "Give a chip file to see the capacity.",
    ];
    return notes.filter(Boolean).join(" ");
  }

  function draw(summary, memories) {
    const { accesses } = shown;
    const { run, memory, live } = accesses;
    const { selection } = app;
    const capacity = summary.capacity[memory.space];
    const peakTime = live ? run.events.dispatch[run.rowAt(memory.core, memory.peak_pc)] ?? NaN : NaN;
    panel.headline(memory.headline, detail(memory, memories, peakTime, capacity));
    ranks.style.maxHeight = `${Math.max(300, panel.height)}px`;

    shown.used ??= new Set(accesses.colour);
    const key = legend([...summary.meanings.filter((_, index) => shown.used.has(index)), accesses.held.count > 0 && ["fill", "live"]]);
    const zoomed = Boolean(selection.window || shown.addresses);
    replace(addressHead, toolbar(caption("Addresses", "solid: written, pale: read"), zoomed && link("fit", fit), spacer(), key));

    const lettering = AXIS_HEIGHT + addressHead.offsetHeight + CAPTION_HEIGHT;
    const [width, room] = [charts.clientWidth, Math.max(300, Math.round(panel.height - lettering))];
    const upper = live ? Math.round(room * 0.22) : 0;
    const bounds = [memory.lowest, ceiling(Math.max(accesses.top, memory.reach), capacity)];
    const [x, y] = [timeScale(shownWindow(selection, whole()), width), addressScale(shown.addresses ?? bounds, room - upper)];
    const event = selection.pc >= 0 && selection.core >= 0 ? run.rowAt(selection.core, selection.pc, selection.round ?? 0) : -1;
    Object.assign(shown, { x, y, bounds, event });
    const ids = within(accesses, x.domain, y.domain);
    const colours = summary.meanings.map(([colour]) => colour);
    const palette = Object.fromEntries([...colours, "fill"].map((colour) => [colour, rgb(charts, colour)]));
    livePart.hidden = !live;
    if (live) replace(liveBox, livePicture(live, { x, width, height: upper, peak: memory.live_bytes, peakTime, peakText: `peak ${bytes(memory.live_bytes)} at ${ns(peakTime)}` }));
    replace(addressBox, addressPicture(accesses, ids, { x, y, width, height: room - upper, capacity, colours, palette, chosen: accesses.of(event) }));
    replace(axisBox, timeAxis(x, width));

    const zoom = () => app.select({ window: around(spanOf(event), whole(), 200) });
    panel.inspect(
      event >= 0 && instructionSection(accesses, event, { choose, zoom }),
      memorySection(accesses, ids, summary, capacity, zoomed),
      event < 0 && h("p", { class: "pv-muted pv-section" }, "Click a box to see its instruction, what wrote its inputs, and what reads its result."),
      showIn(app, ["timeline", "source"], inMemory()),
    );
    const which = live ? `core=${memory.core}` : 'space="global"';
    const frame = 'pimviz.program_accesses(ws.program, ws.chip).merge(ws.trace.events[["core", "pc", "start_ns", "end_ns"]])';
    panel.footer([`Real addresses · ${summary.origin}`, ...coverage(accesses, ids.length, ids.length > MOST_BOXES)].join(" · "), {
      csv: () => accesses.table(),
      python: `frame = ${frame}\npimviz.plots.program_memory(ws.trace, ${which}${selection.window ? `, window=(${x.domain.join(", ")})` : ""})`,
    });
  }

  return {
    keys: [...ZOOM_KEYS, ["p  n", "previous, next instruction"], ["[ ] ↑ ↓, wheel on the addresses", "zoom and pan them"]],
    async update() {
      const [summary, program, run] = await Promise.all([app.ask("memory.program"), loadProgram(app), loadRun(app, "program")]);
      const memories = summary === shown.summary ? shown.memories : rows(summary.memories);
      const { core, memory: space } = app.selection;
      const memory = memories.find((other) => (space === "global" ? other.space === space : other.core === core)) ?? memories[0];
      panel.body.hidden = !memory;
      if (!memory) {
        panel.headline("No instruction of this program touches memory");
        panel.inspect();
        return panel.footer("Read from the program");
      }
      if (memory !== shown.accesses?.memory) {
        shown = { summary, memories, accesses: new Accesses(program, run, summary, memory) };
        drawRanks(memories, memory, summary.capacity);
      }
      draw(summary, memories);
    },
  };
}
