// The footer: where the figures come from, and the ways to take away what the screen shows.

import { csvLines } from "./csv.js";
import { h, replace } from "./dom.js";
import { button, link, paragraph, section, toolbar } from "./parts.js";
import { withArguments } from "./selection.js";

/** @import { Frame } from "./frame.js" */
/** @import { Panel } from "./panel.js" */
/** @import { Plot } from "./plot.js" */

/** @param {string} name @param {Blob} blob */
export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {Frame} frame @param {Panel} panel */
export function drawFooter(frame, panel) {
  const { app } = frame;
  const { draft, mainPlot } = panel;
  const { selection } = app;
  const file = (/** @type {string} */ suffix) => `${app.outline.name || "pimviz"}-${app.tab}.${suffix}`;
  const offer = (/** @type {string} */ label, /** @type {() => unknown} */ work) => link(label, () => frame.busy(work));

  const copy = async () => {
    const code = app.live
      ? await app.host.request("code", { selection })
      : withArguments(panel.asked?.answer.code ?? "", draft?.arguments ?? {});
    const copied = await navigator.clipboard?.writeText(code).then(
      () => true,
      () => false,
    );
    frame.pop(section(copied ? "Copied" : "Select and copy", h("pre", null, code)));
  };
  const csv = async () => {
    const columns = await (app.live
      ? app.host.request("frame", { selection })
      : draft?.makeFrame
        ? draft.makeFrame()
        : app.load(draft?.frame ?? 0));
    download(file("csv"), new Blob(csvLines(columns), { type: "text/csv" }));
  };
  /** @param {Plot} plot @param {"svg" | "png"} format */
  const image = (plot, format) => offer(format.toUpperCase(), async () => download(file(format), await plot.image(format)));
  /** @param {Plot} plot @param {string} width @param {string} format */
  const forPaper = (plot, width, format) =>
    offer(format.toUpperCase(), async () => {
      const bytes = await app.host.request("saved", { selection, picture: plot.picture.name, format, width });
      download(file(format), new Blob([bytes]));
    });
  const more = () => {
    const choices = (/** @type {Plot} */ plot) => [
      paragraph("As on the screen: ", image(plot, "svg"), " ", image(plot, "png")),
      app.live &&
        ["column", "page"].map((width) =>
          paragraph(
            `For a paper’s ${width}: `,
            ["pdf", "svg", "png"].map((format) => [forPaper(plot, width, format), " "]),
          ),
        ),
    ];
    frame.pop([...panel.plots.values()].map((plot) => section(plot.picture.name, choices(plot))));
  };

  const hasFrame = draft && (draft.frame !== null || draft.makeFrame);
  const links = [
    (hasFrame || mainPlot) && offer("Copy as Python", copy),
    hasFrame && offer("CSV", csv),
    mainPlot && [
      image(mainPlot, "svg"),
      image(mainPlot, "png"),
      (app.live || panel.plots.size > 1) && link(app.live ? "PDF…" : "More…", more),
    ],
    link("Keys", () => frame.showKeys()),
  ];
  if (frame.foot.contains(document.activeElement)) frame.root.focus({ preventScroll: true });
  replace(frame.foot, h("span", { class: "pv-note" }, draft?.note), h("span", { class: "pv-links" }, links));
}

/** Ask for the report's title and note, and save it. @param {Frame} frame */
export function offerReport(frame) {
  const { app } = frame;
  const title = h("input", { class: "pv-input", type: "text", "aria-label": "Title", placeholder: "A title (optional)" });
  const note = h("textarea", { class: "pv-input", rows: 3, "aria-label": "Note", placeholder: "A note to the reader (optional)" });
  const save = () =>
    frame.busy(async () => {
      frame.unpop();
      const page = await app.host.request("report", { selection: app.selection, title: title.value, note: note.value });
      download(`${app.outline.name || "pimviz"}.html`, new Blob([page], { type: "text/html" }));
    });
  title.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && save());
  const actions = toolbar(
    button("Save report", save),
    button("Cancel", () => frame.unpop()),
  );
  frame.pop(section("One HTML file that opens on this selection", toolbar(title), toolbar(note), actions), true);
  title.focus();
}
