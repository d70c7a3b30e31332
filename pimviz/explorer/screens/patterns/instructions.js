// The loop nests of a stage, each held against a description.

import { h, replace } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { code, errorBox, facts, fault, legend, lineLink, muted, paragraph, picker, section, showIn, table, textBox } from "../../shell/parts.js";
import { sideBySide } from "./sides.js";

const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

export function instructions(app, panel, controls) {
  const trouble = h("div");
  const list = h("div", { class: "pv-nests" });
  const sides = h("div");
  const element = h("div", null, trouble, list, sides);
  const choose = (description) => app.select({ question: "instructions", description });
  const open = async (path) => {
    try {
      const name = await app.call("patterns.open", { path });
      for (const key of app.answers.keys()) if (key.includes("patterns.")) app.answers.delete(key); // The file may have changed.
      choose(name);
      panel.redraw();
    } catch (error) {
      replace(trouble, errorBox(error));
    }
  };
  const pathBox = app.live && textBox("Description file", open, { placeholder: "or the path of a description", size: 26 });

  async function update() {
    const { stage } = app;
    const names = (await app.ask("patterns.choices")).descriptions.filter((description) => app.can("patterns.nests", { stage, description }));
    const description = names.includes(app.selection.description) ? app.selection.description : null;
    replace(controls, names.length > 0 && picker("Against", [[null, "every instruction"], ...names.map((name) => [name, name])], description, choose), pathBox);
    replace(trouble);
    const { nests = [], loops, path } = app.can("patterns.nests", { stage, description }) ? await app.ask("patterns.nests", { stage, description }) : {};
    const dump = `ws.dumps[${JSON.stringify(stage)}]`;
    const python = description ? `result = pimviz.match_intrinsic(${JSON.stringify(path)}, ${dump})\npimviz.plots.intrinsic_match(result)` : `pimviz.match_instructions(${dump}, misses=True)`;
    list.hidden = !nests.length;
    if (!nests.length) {
      if (loops === undefined) panel.headline("This report does not hold the nests of this stage", "Open the dump in the explorer, or export the report on this stage.");
      else panel.headline(loops ? `No nest is as deep as ${description}` : `${stage} has no loop nest`, loops ? `There are ${plural(loops, "loop")}. Tile one to deepen its nest.` : "Only scf.for and affine.for are matched. Lower the ops to loops first.");
      replace(sides);
      panel.inspect(section("Instructions", paragraph("Each loop nest is held against descriptions of the crossbar product and the vector instructions.")));
      panel.footer("Read from the dump", { python });
      return;
    }

    const number = chosenNest(app, nests, description);
    const nest = nests[number];
    const matches = nests.filter(({ kind }) => !kind).length;
    const detail = app.can("patterns.nest", { stage, description, number }) && (await app.ask("patterns.nest", { stage, description, number }));
    panel.headline(
      nest.kind ? `The nest at line ${count(nest.line)} cannot become ${nest.instruction}${nest.fix ? " yet" : ""}` : `The nest at line ${count(nest.line)} can become one ${nest.instruction}`,
      `${count(matches)} of ${plural(nests.length, "nest")} ${matches === 1 ? "matches" : "match"} ${description ?? "an instruction"}.`,
    );
    drawList(app, list, nests, number);
    replace(
      sides,
      detail
        ? [sideBySide(app, detail, nest, panel.width), legend([["crossbar", "paired variable"], ["memory", "paired buffer"], ["waiting", "paired ops"], nest.kind && ["hatch", "first difference"]])]
        : paragraph(muted("This report holds the texts of the first nests only.")),
    );
    panel.inspect(explanation(app, nest, detail), showIn(app, ["source", "strided", "memory"], { line: detail?.sides?.[1].marked ?? nest.line }));
    const omitted = detail ? detail.sides[1].omitted : 0;
    panel.footer(`Read from the dump · every nest listed · buffers' types left out${omitted ? `, and ${plural(omitted, "line")} of this nest` : ""}`, {
      csv: () => nests.map(({ line, description, sizes, kind, message, fix }) => ({ line, description, sizes, kind, reason: message, fix })),
      python,
    });
  }
  return { element, update };
}

/** The nest around the selected line; or else the first match, or the attempt that got furthest. */
function chosenNest(app, nests, description) {
  const { line } = app.selection;
  const around = nests.findLastIndex((nest) => nest.line <= line && line <= nest.end_line);
  const match = nests.findIndex(({ kind }) => !kind);
  if (around >= 0 || match >= 0) return around >= 0 ? around : match;
  return description ? nests.reduce((best, nest, n) => (nest.compared > nests[best].compared ? n : best), 0) : 0;
}

function drawList(app, list, nests, number) {
  const row = (nest, n) => ({
    selected: n === number,
    onclick: () => app.select({ line: nest.line, value: null }),
    cells: [
      count(nest.line),
      nest.kind ? fault("✕") : h("b", null, "✓"),
      nest.kind ? muted(code(nest.instruction)) : h("b", null, code(nest.instruction)),
      nest.kind ? muted(nest.message) : [nest.sizes && `${nest.sizes} elements`, nest.scattered && muted(nest.sizes && "; ", "an operand is not contiguous")],
    ],
  });
  const top = list.scrollTop;
  replace(list, table(["line>", "", "instruction", "result"], nests.map(row), { limit: Math.max(200, number + 1) }));
  const current = list.querySelector("[aria-current]");
  list.scrollTop = Math.min(Math.max(top, current.offsetTop + current.offsetHeight - list.clientHeight), current.offsetTop - 24);
}

function explanation(app, nest, detail) {
  const verdict = nest.kind
    ? section(
        fault("✕ ", nest.kind),
        paragraph(sentence(nest.message)),
        nest.fix && paragraph(h("b", null, "Fix: "), `${nest.fix}.`),
        detail && facts([["description", `line ${detail.sides[0].marked}`], ["candidate", ["line ", lineLink(app, detail.sides[1].marked)]]]),
      )
    : section("✓ Matches", paragraph("The loops, ops and indices agree with ", code(nest.description), "."));
  if (!detail) return verdict;
  const buffer = ({ ours, theirs, base, strides, contiguous }) =>
    h(
      "div",
      { class: "pv-binding" },
      h("div", null, code(ours), muted(" → "), code(theirs)),
      base.length > 0 && h("div", null, muted("at "), code(`[${base.join(", ")}]`)),
      strides && h("div", null, muted(`strides [${strides.map((stride) => stride ?? "?").join(", ")}] · `), contiguous === false ? h("b", null, "not contiguous") : muted(contiguous ? "contiguous" : "layout not static")),
    );
  const soFar = () => nest.kind && muted(" · paired so far");
  return [
    verdict,
    detail.variables.length > 0 && section(["Variables", soFar()], facts(detail.variables.map(([ours, theirs]) => [code(ours), code(theirs)]))),
    detail.buffers.length > 0 && section(["Buffers", soFar()], detail.buffers.map(buffer)),
  ];
}
