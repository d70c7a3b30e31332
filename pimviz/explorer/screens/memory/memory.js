// Memory, for a dump: what is live at the peak?

import { h, replace } from "../../shell/dom.js";
import { bytes, count, hex, plural } from "../../shell/format.js";
import { ZOOM_KEYS, clampWindow, hover, pointer, zoomable } from "../../shell/gestures.js";
import { caption, code, legend, lineLink, link, muted, showIn, spacer, table, toolbar } from "../../shell/parts.js";
import { ranking } from "../../shell/ranking.js";
import { rowCount, rows } from "../../shell/table-data.js";
import { WRITERS, accessesBetween, accessesOf, buffer, colourOf, filter, selectedBuffer } from "./buffers.js";
import { answer, bufferSection, liveSection, memoryName } from "./inspector.js";
import { LEFT, addressPicture, addressScale, boxOf, ceiling, livePicture, stepScale } from "./pictures.js";

const HOST = -1;
const CAPTIONS_HEIGHT = 62;

export function mount(app, panel) {
  const [ranks, liveBox, addressHead, addressBox, listing] = [h("div", { class: "pv-ranks" }), h("div"), h("div"), h("div"), h("div")];
  const charts = h("div", { class: "pv-charts" }, caption("Live bytes", "dotted: the highest address in use"), liveBox, addressHead, addressBox);
  panel.body.append(h("div", { class: "pv-memory" }, ranks, h("div", { class: "pv-charts" }, charts, listing)));
  let shown = {}; // The memory on show, its scales, and its zoom.

  const stepAt = (x) => Math.min(Math.max(Math.floor(shown.x.invert(x)), 0), shown.memory.live.length - 1);
  const place = () => ({ core: shown.peak.core === HOST ? null : shown.peak.core });
  const choose = (id, more) => app.select({ ...place(), line: buffer(shown.memory, id).line, value: buffer(shown.memory, id).name, ...more });
  const bufferAt = (x, y) => {
    const covers = ([left, top, width, height], slack) => x >= left - slack && x < left + width + slack && y >= top - slack && y < top + height + slack;
    const near = filter(shown.memory, (id) => covers(boxOf(shown.memory, id, shown.x, shown.y) ?? [], 2));
    return near.find((id) => covers(boxOf(shown.memory, id, shown.x, shown.y), 0)) ?? near[0];
  };
  const zoomTo = (axis, window) => {
    shown[axis] = window;
    panel.redraw();
  };

  for (const box of [liveBox, addressBox]) {
    zoomable(box, {
      x: () => shown.x,
      whole: () => [0, shown.memory.live.length],
      least: 4,
      onwindow: (window) => zoomTo("steps", window),
      onclick(x, y) {
        const id = box === addressBox ? bufferAt(x, y) : undefined;
        if (id === undefined) return app.select({ ...place(), step: stepAt(x) });
        const { first_step: first, last_step: last } = buffer(shown.memory, id);
        choose(id, { step: first <= shown.step && shown.step <= last ? shown.step : Math.min(Math.max(stepAt(x), first), last) });
      },
    });
    box.addEventListener("keydown", (event) => {
      const move = { p: -1, n: 1 }[event.key];
      if (move) app.select({ ...place(), step: Math.min(Math.max(shown.step + move, 0), shown.memory.live.length - 1) }, { gesture: true });
    });
  }
  const zoomAddresses = (event) => {
    const [x, y] = pointer(event, addressBox);
    if (x >= LEFT) return;
    event.preventDefault();
    const at = shown.y.invert(y);
    zoomTo("addresses", clampWindow(shown.y.domain.map((end) => at + (end - at) * Math.exp(event.deltaY / 300)), [0, shown.top], 16));
  };
  addressBox.addEventListener("wheel", zoomAddresses, { passive: false });
  hover(liveBox, (x) => x >= LEFT && `step ${count(stepAt(x))}: ${bytes(shown.memory.live[stepAt(x)])} live`);
  hover(addressBox, (x, y) => {
    if (x < LEFT) return "Scroll here to zoom the addresses";
    if (bufferAt(x, y) === undefined) return null;
    const found = buffer(shown.memory, bufferAt(x, y));
    return [code(found.name), ` ${bytes(found.bytes)} at ${hex(found.address)}\nsteps ${count(found.first_step)}–${count(found.last_step)} · line ${found.line}`];
  });

  function drawRanks({ capacity, host }, peaks, peak) {
    const most = ceiling(peaks[0]?.live_bytes ?? 0, capacity);
    const entry = (other) => ({
      label: memoryName(other, peaks),
      share: other.live_bytes / most,
      text: bytes(other.live_bytes),
      fault: capacity !== null && other.live_bytes > capacity,
      selected: other === peak,
      onclick: () => app.select({ core: other.core === HOST ? null : other.core, space: other.space, step: null, line: null, value: null }),
    });
    const scrolled = ranks.querySelector(".pv-ranking")?.scrollTop;
    const toHost = () => app.select({ core: HOST, step: null, line: null, value: null });
    ranks.hidden = peaks.length < 2 && !rowCount(host);
    ranks.style.maxHeight = `${Math.max(300, panel.height)}px`;
    replace(ranks, capacity === null ? caption("Peak") : caption("Peak", `of ${bytes(capacity)}`), ranking(peaks.map(entry)), rowCount(host) > 0 && link(muted(`host: ${plural(rowCount(host), "buffer")}`), toHost));
    ranks.querySelector(".pv-ranking").scrollTop = scrolled ?? 0;
  }

  function showHost({ host }) {
    const list = rows(host).sort((a, b) => b.bytes - a.bytes);
    const total = list.reduce((sum, each) => sum + each.bytes, 0);
    if (list.length) panel.headline(`The host holds ${bytes(total)} in ${plural(list.length, "buffer")}`, "Cores keep their own time, so these count as live throughout.");
    else panel.headline("No op of this stage touches a buffer of known size");
    replace(listing, list.length > 0 && table(["buffer", "type", "from", "size>", "line>"], list.map((each) => [code(each.name), code(each.type), each.origin, bytes(each.bytes), lineLink(app, each.line)])));
    panel.inspect();
    return { note: "Read from the dump", csv: () => host };
  }

  function showMemory(memory, peak, peaks, capacity) {
    if (shown.memory !== memory) shown = { memory, peak, steps: null, addresses: null };
    const { selection } = app;
    const last = memory.live.length - 1;
    const wanted = selection.step >= 0 && selection.step <= last ? selection.step : null;
    const chosen = selectedBuffer(memory, selection, wanted ?? peak.step);
    const accesses = chosen === null ? [] : accessesOf(memory, chosen);
    const step = wanted ?? accesses.find(({ line }) => line === selection.line)?.step ?? peak.step;
    const [width, room] = [charts.clientWidth, Math.max(360, panel.height - CAPTIONS_HEIGHT)];
    const [upper, lower] = [Math.round(room * 0.26), Math.round(room * 0.74)];
    const top = ceiling(peak.placed_bytes, capacity);
    Object.assign(shown, { step, top, x: stepScale(shown.steps ?? [0, last + 1], width), y: addressScale(shown.addresses ?? [0, top], lower) });
    replace(liveBox, livePicture(memory, peak, { x: shown.x, width, height: upper, step, capacity }));
    const drawn = addressPicture(memory, { x: shown.x, y: shown.y, width, height: lower, step, capacity, chosen, accesses });
    replace(addressBox, drawn.element);
    shown.colours ??= new Set(memory.buffers.written_by.codes.map((_, id) => Object.keys(WRITERS).indexOf(colourOf(memory, id))));
    const writers = legend(Object.entries(WRITERS).filter((_, at) => shown.colours.has(at)));
    writers.prepend("first written by");
    if (chosen !== null) writers.append(muted("▼ write ● read"));
    const fit = (shown.steps || shown.addresses) && link("fit", () => Object.assign(shown, { addresses: null }) && zoomTo("steps", null));
    replace(addressHead, toolbar(caption("Addresses"), fit, spacer(), writers));

    const use = accesses.find((access) => access.step === step) ?? accesses[0];
    const here = { ...place(), ...(use && { line: use.line, value: use.value, step: use.step }) };
    panel.inspect(
      liveSection(app, memory, peak, step, chosen, (id) => choose(id, { step })),
      chosen !== null && bufferSection(app, memory, peak, chosen, accesses),
      showIn(app, ["strided", "timeline", "source"], here),
    );
    const all = rowCount(memory.buffers);
    const part = drawn.shown === all ? `all ${plural(all, "buffer")} shown` : `${count(drawn.shown)} of ${plural(all, "buffer")} in this window`;
    return { note: `Addresses placed by pimviz, not by the compiler · ${part}`, csv: () => memory.buffers, core: peak.core, line: accessesBetween(memory, step, step)[0]?.line };
  }

  return {
    keys: [...ZOOM_KEYS, ["p  n", "previous, next step"], ["wheel on the addresses", "zoom them"]],
    async update() {
      const { stage, selection } = app;
      const summary = await app.ask("memory.peaks", { stage });
      const peaks = rows(summary.peaks);
      const own = peaks.filter(({ core }) => core === (selection.core ?? HOST));
      const wantsHost = selection.core === HOST && rowCount(summary.host) > 0;
      const peak = wantsHost ? undefined : (own.find(({ space }) => space === selection.space) ?? own[0] ?? peaks[0]);
      const memory = peak && (await app.ask("memory.core", { stage, core: peak.core, space: peak.space }));
      charts.hidden = !peak;
      listing.hidden = Boolean(peak);
      if (peak) panel.headline(...answer(memory, peak, peaks, summary.capacity));
      if (peak && selection.core >= 0 && !own.length) panel.head.lastChild.append(` (Core ${selection.core} touches no buffer.)`);
      drawRanks(summary, peaks, peak);
      const { note, csv, core, line } = peak ? showMemory(memory, peak, peaks, summary.capacity) : showHost(summary);
      const left = [
        summary.untouched > 0 && `${plural(summary.untouched, "buffer")} never touched`,
        summary.unsized > 0 && `${plural(summary.unsized, "buffer")} of unknown size left out`,
        summary.gaps > 0 && `${plural(summary.gaps, "op")} not followed in full`,
      ];
      const dump = `ws.dumps[${JSON.stringify(stage)}]`;
      panel.footer([note, ...left.filter(Boolean)].join(" · "), { csv, line, python: `frame = pimviz.buffers(${dump})\npimviz.plots.memory_map(${dump}${peak ? `, core=${core}` : ""})` });
    },
  };
}
