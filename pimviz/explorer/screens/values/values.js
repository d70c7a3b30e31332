// Values: where does my output first go wrong?

import { h, replace } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { button, caption, code, errorBox, legend, lineLink, link, muted, paragraph, picker, showIn, spacer, textBox, toolbar } from "../../shell/parts.js";
import { lensHeight, lensOf, lensPicture, positionsIn } from "./lens.js";
import { extent, heatMaps, isSigned } from "./maps.js";
import { axesText, indexOf, indexText, number } from "./numbers.js";
import { answer, divergenceSection, elementSection, errorSection, runSection, sourceSection, toStrided, wayBack } from "./words.js";

const FIRST_WRONG_OP = -1;
const MOST_BUTTONS = 4;
const CAPTIONS_HEIGHT = 125;
const WAY_BACK_HEIGHT = 170;

/** The outputs that can be shown, and the one that is: null for the first wrong op. */
function chosenOutput(app, summary, args) {
  const outputs = summary.outputs.filter(({ output, size }) => size > 0 && app.can("values.maps", { ...args, output }));
  const { output } = app.selection;
  const opFirst = summary.divergence && (output === FIRST_WRONG_OP || (output === undefined && !summary.tolerance));
  return [outputs, opFirst ? null : (outputs.find((each) => each.output === output) ?? outputs.find(({ wrong }) => wrong) ?? outputs[0] ?? null)];
}

function chooser(app, summary, outputs, chosen) {
  const name = ({ output, wrong }) => `Output${summary.outputs.length > 1 ? ` ${output}` : ""}${wrong ? ` · ${count(wrong)} wrong` : ""}`;
  const options = [summary.divergence && [FIRST_WRONG_OP, `First wrong op · line ${summary.divergence.line}`], ...outputs.map((each) => [each.output, name(each)])].filter(Boolean);
  const choose = (output) => app.select({ output, element: null });
  if (options.length > MOST_BUTTONS) return picker("Show", options, chosen, choose);
  const pressed = ([output, text]) => h("button", { class: "pv-button", type: "button", "aria-pressed": String(output === chosen), onclick: () => choose(output) }, text);
  return options.length > 1 && options.map(pressed);
}

/** A function from a position to its element, for those of `positions` whose pages can be had. */
async function elementsAt(app, args, size, positions) {
  const numbers = [...new Set(positions.map((position) => Math.floor(position / size)))].filter((page) => app.can("values.page", { ...args, page }));
  const pages = new Map(await Promise.all(numbers.map(async (page) => [page, await app.ask("values.page", { ...args, page })])));
  return (position) => {
    const [page, at] = [pages.get(Math.floor(position / size)), position % size];
    return page && { expected: (page.expected ?? page.actual)[at], actual: page.actual[at], wrong: Boolean(page.wrong[at]) };
  };
}

function key(maps, hasWrong, framed) {
  const [low, high] = extent(maps.expected, maps.actual);
  const missing = maps.actual.some(Number.isNaN) || maps.expected.some(Number.isNaN);
  const element = legend([missing && ["waiting", "not a number"], hasWrong && ["hatch", "wrong"]]);
  const most = Math.max(-low, high);
  const [ends, ramp] = isSigned([low, high]) ? [[-most, most], "pv-ramp pv-signed"] : [[low, high], "pv-ramp"];
  element.prepend(h("span", null, number(ends[0], 3), h("span", { class: ramp }), number(ends[1], 3)));
  if (framed) element.append(muted("dashed: the part shown below"));
  element.classList.add("pv-value-legend");
  return element;
}

function python(app, summary, output, index, { reference, inputs }) {
  const dump = `ws.dumps[${JSON.stringify(app.stage)}]`;
  const given = summary.seeded || summary.inputs.length === 0 ? "" : `, ${inputs ? JSON.stringify(inputs.split(/\s+/)) : "inputs"}`;
  if (!output) return `found = pimviz.first_divergence(${dump}${given})\npimviz.plots.divergence(found)`;
  const right = summary.tolerance ? (reference ? JSON.stringify(reference) : "reference") : `pimviz.execute(${dump}${given})`;
  return `found = pimviz.trace_output(${dump}, ${right}${given}, output=${output.output}, index=${JSON.stringify(index)})\nframe = found.ops\npimviz.plots.divergence(found)`;
}

export function mount(app, panel) {
  const typed = {};
  const box = (label, placeholder) => textBox(label, () => useFiles(), { placeholder });
  const boxes = { reference: box("Reference output", "output.npy"), inputs: box("Inputs", "input0.npy input1.npy") };
  const files = toolbar(muted("Reference"), boxes.reference, muted("made from"), boxes.inputs, button("Compare", () => useFiles()));
  const [choices, content] = [toolbar(), h("div")];
  files.classList.add("pv-value-files");
  files.hidden = true;
  panel.body.append(choices, files, content);
  const traced = new Set();
  let lens = null;
  let opened = false;

  async function useFiles() {
    for (const name of Object.keys(boxes)) typed[name] = boxes[name].value.trim() || null;
    app.select({ output: null, element: null });
    await panel.redraw();
    await app.call("values", { stage: app.stage, ...typed }); // An export goes by the files that Python heard of last.
  }

  /** The way back from an element, where it is at hand or quickly had; or else what to show in its place. */
  async function traceOf(summary, args, eager) {
    const id = JSON.stringify(args);
    if (!app.can("values.trace", args)) return { instead: muted("This report does not hold the way back from this element. The explorer can trace any.") };
    if (!app.live || summary.quick || eager || traced.has(id)) return { trace: await app.ask("values.trace", args) };
    return { instead: button("Trace this element back", () => traced.add(id) && panel.redraw(), "Runs the dump again") };
  }

  async function show(summary, output, common) {
    const args = { ...common, output: output?.output ?? FIRST_WRONG_OP };
    const maps = await app.ask("values.maps", args);
    const { grid } = maps;
    const { name, size, wrong } = output ?? { ...summary.divergence, name: summary.divergence.value };
    const picked = Number.isInteger(app.selection.element) && app.selection.element >= 0 && app.selection.element < size ? app.selection.element : maps.first;
    const titles = summary.tolerance && output ? ["reference", "on the chip"] : summary.divergence ? ["as written", "on the chip"] : ["as written and on the chip"];
    const paired = titles.length > 1;
    const layers = [paired && [titles[0], "expected"], [titles.at(-1), "actual"], wrong > 0 && ["wrong elements", "wrong"]].filter(Boolean);
    lens = lensOf(grid, picked, panel.width, output ? 3 : 6, lens);
    const at = await elementsAt(app, args, summary.page, positionsIn(grid, lens));
    const { trace, instead } = output ? await traceOf(summary, { ...args, element: picked }, wrong > 0 && picked === maps.first) : {};

    const onpick = (element, gesture = false) => app.select({ output: args.output, element }, { gesture });
    const height = Math.max(150, panel.height - CAPTIONS_HEIGHT - lensHeight(lens, paired) - (output ? WAY_BACK_HEIGHT : 0));
    const index = indexText(grid, picked);
    const binned = grid.bin_rows * grid.bin_columns > 1;
    replace(
      content,
      caption([code(name), ` ${grid.shape.join("×")}`], axesText(grid), binned && `; each mark is the mean of ${count(grid.bin_rows)}×${count(grid.bin_columns)}`),
      heatMaps(panel.body, maps, layers, { width: panel.width, height, picked, lens, onpick }),
      key(maps, wrong > 0, lens.rows * lens.columns < size),
      caption(`Around ${index}`, paired ? `${titles[0]}, and below it ${titles[1]}` : "click a map to move", !positionsIn(grid, lens).every(at) && "; blank values are not in this report"),
      lensPicture(grid, lens, at, { width: panel.width, paired, picked, onpick }),
      output && h("div", { class: "pv-way-back" }, caption(`The way back from ${index}`, "the latest op first"), instead ?? wayBack(app, trace)),
    );
    const shown = `all ${plural(size, "element")} ${binned ? "binned to pixels" : "shown"}`;
    const around = () => positionsIn(grid, lens).filter(at).map((position) => ({ index: indexText(grid, position), ...at(position) }));
    panel.footer(`Computed by pimviz from ${summary.seeded ? "seeded" : "the given"} inputs · ${shown}`, { csv: trace ? () => trace.ops : around, python: python(app, summary, output, indexOf(grid, picked), typed), line: summary.divergence?.line });
    return [elementSection(name, index, at(picked), titles), trace && sourceSection(app, trace)];
  }

  return {
    keys: [["← → ↑ ↓", "on the values: another element"]],
    async update() {
      const args = app.live ? { stage: app.stage, ...typed } : { stage: app.stage, hide: true };
      if (!app.can("values", args)) {
        panel.headline("This report holds no values for this stage", "It has those of the last dump, and of the stage that it opens on.");
        [choices, content].forEach((element) => replace(element));
        return panel.inspect();
      }
      const summary = await app.ask("values", args);
      const { divergence, stopped } = summary;
      if (!opened && divergence && app.selection.line === undefined) app.select({ line: divergence.line, core: divergence.core, step: divergence.step }, { amend: true });
      opened = true;
      const [outputs, output] = chosenOutput(app, summary, args);
      panel.headline(...answer(summary, output));
      const ask = () => (files.hidden = !files.hidden) || boxes.reference.focus();
      replace(
        choices,
        chooser(app, summary, outputs, output?.output ?? FIRST_WRONG_OP),
        divergence && button("See the wrong bytes →", () => app.select(toStrided(divergence)), "The strided view of that operand"),
        outputs.length < summary.outputs.length && muted(`${plural(summary.outputs.length - outputs.length, "more output")} not shown`),
        spacer(),
        app.live && link("Use a reference…", ask, "Compare the output with a .npy file"),
      );
      let sections = [];
      if (output || divergence) sections = await show(summary, output, args);
      else {
        replace(content);
        panel.footer("Computed by pimviz · no values to show");
      }
      if (stopped) content.prepend(errorBox([stopped.place, stopped.cause].filter(Boolean).join(": ")), stopped.line ? paragraph(lineLink(app, stopped.line, `Show line ${stopped.line}`)) : "");
      const { tab, ...here } = divergence ? toStrided(divergence) : {};
      panel.inspect(divergence && divergenceSection(app, divergence), sections, errorSection(app, summary), runSection(summary), showIn(app, ["strided", "memory", "timeline", "source"], here));
    },
  };
}
