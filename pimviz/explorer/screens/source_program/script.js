// Source, for a program: each core's instructions, with addresses resolved.

import { bisect } from "../../shell/arrays.js";
import { h, replace } from "../../shell/dom.js";
import { bytes, count, hex, plural } from "../../shell/format.js";
import { following, Listing } from "../../shell/listing.js";
import { code, facts, link, muted, picker, section, showIn, table } from "../../shell/parts.js";
import { cell } from "../../shell/table-data.js";
import { finder } from "../source/finder.js";
import { findingMarks, findingSections, glyph, loadFindings } from "../source/findings.js";
import { flowText, loadProgram, QUALITY } from "../source/program.js";
import { opName } from "../source/text.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Panel } from "../../shell/panel.js" */
/** @import { Data, Script } from "../../shell/types.js" */

/**
 * What is listed: the `pcs` of a core, which begins at the program's row `first`.
 * @typedef {{program: Data, layers: Data, core: number, first: number, end: number, pcs: number[], findings: Data[]}} Listed
 */

const WIDE_PIXELS = 860;
const COPIES = ["ld", "st", "lldi", "lmv"];

const isLocal = (/** @type {Data} */ operand) => !operand.global && operand.quality >= QUALITY.estimated;

/**
 * The row that last wrote bytes that `operand` reads, or that next reads bytes that it writes. With `surely`, only the
 * first byte of that row's estimated length counts.
 * @param {Listed} listed @param {number} row @param {Data} operand
 */
function partnerOf({ program, first, end }, row, operand, surely = true) {
  const reach = (/** @type {Data} */ other) => other.address + (surely && other.quality !== QUALITY.exact ? 1 : other.bytes);
  const overlaps = (/** @type {Data} */ other) =>
    other && isLocal(other) && operand.address < reach(other) && other.address < operand.address + operand.bytes;
  const step = operand.writes ? 1 : -1;
  for (let at = row + step; isLocal(operand) && at >= first && at < end; at += step) {
    if (operand.writes ? overlaps(program.operand(at, 1)) || overlaps(program.operand(at, 2)) : overlaps(program.operand(at, 0))) return at;
  }
  return null;
}

/** @param {Data[]} operands */
function effect(operands) {
  const place = (/** @type {Data} */ each) =>
    each.quality < QUALITY.estimated
      ? "at an unknown address"
      : `${each.quality === QUALITY.exact ? "" : "about "}${bytes(each.bytes)} at ${each.global ? "global " : ""}${hex(each.address)}`;
  const [read, written] = [false, true].map((side) =>
    operands
      .filter(({ writes }) => writes === side)
      .map(place)
      .join(" and "),
  );
  return [read && `reads ${read}`, written && `writes ${written}`].filter(Boolean).join(", and ") || "touches no memory";
}

/** Each op's count and first pc, the commonest first. @param {Listed} listed */
function mix({ program, first, pcs }) {
  /** @type {{name: string, n: number, pc: number}[]} */
  const counts = program.kinds.map((/** @type {Data} */ { name }) => ({ name, n: 0, pc: 0 }));
  for (const pc of pcs) {
    const entry = counts[program.op[first + pc]];
    if (entry.n++ === 0) entry.pc = pc;
  }
  return counts.filter(({ n }) => n).sort((a, b) => b.n - a.n);
}

/** The listed rows of `program.instructions`. @param {Listed} listed @param {string[]} columns */
function frameOf({ program, layers, core, first, pcs }, columns) {
  /** @type {Record<string, (row: number) => Data>} */
  const own = {
    core: () => core,
    pc: (row) => row - first,
    op: (row) => program.kind(row).name,
    layer: (row) => layers && cell(layers, row),
  };
  const field = (/** @type {string} */ name) => (/** @type {number} */ row) =>
    name in program.fields ? (program.field(row, name) ?? 0) : null;
  return Object.fromEntries(columns.map((name) => [name, pcs.map((pc) => first + pc).map(own[name] ?? field(name.replace("other_", "")))]));
}

/** @param {App} app @param {Panel} panel @returns {Script} */
export function mount(app, panel) {
  /** @type {Listed} */
  let listed;
  /** @type {number | null} */
  let pc = null;
  /** @type {(number | null)[]} */
  let partners = [];
  /** @type {Map<number, Data[]>} */
  let findingsAt = new Map();

  /** An instruction of another layer than the selected one clears that. @param {number | null} at */
  const pick = (at, core = listed.core) => {
    const { layer } = app.selection;
    const isOther = at !== null && listed.layers && cell(listed.layers, listed.program.rows(core)[0] + at) !== layer;
    app.select({ core, pc: at, round: null, line: null, step: null, ...(isOther && { layer: null }) });
  };
  const listing = new Listing("Instructions of the core", (index) => pick(listed.pcs[index]));
  const lineText = (/** @type {number} */ row) =>
    `${listed.program.kind(row).name} ${listed.program.fieldText(row)} ${flowText(listed.program, row)}`;
  const slots = {
    listing: listing.element,
    cores: h("span"),
    find: finder(listing, (index) => lineText(listed.first + listed.pcs[index]), "not on this core"),
  };
  listing.window.addEventListener("click", ({ target }) => {
    const row = /** @type {HTMLElement} */ (target).closest(".pv-row");
    if (row && getSelection()?.isCollapsed) pick(Number(row.getAttribute("data-pc")));
  });

  /** @param {number} index */
  function row(index) {
    const { program, first, pcs, layers } = listed;
    const at = first + pcs[index];
    const kind = program.kind(at);
    const unit = kind.unit !== "transfer" ? kind.unit : COPIES.includes(kind.name) ? "copy" : "send";
    const flow = h("span", { class: partners.includes(at) ? "pv-t-use" : "pv-t-type" }, flowText(program, at).padEnd(44));
    const fields = program.fieldText(at).padEnd(panel.width >= WIDE_PIXELS ? 36 : 24);
    const margin = h(
      "span",
      { class: "pv-margin" },
      h("span", { class: "pv-number" }, count(pcs[index])),
      glyph(findingsAt.get(pcs[index])),
    );
    const text = h(
      "span",
      { class: "pv-text" },
      opName(kind.name.padEnd(7), unit),
      fields,
      " ",
      flow,
      layers && muted(" ", cell(layers, at)),
    );
    return h("div", { class: `pv-row ${kind.unit === "scalar" ? "pv-quiet" : ""}`, "data-pc": pcs[index] }, margin, text);
  }

  /** @param {number} at a row */
  function instructionSections(at) {
    const { program, first, layers } = listed;
    const kind = program.kind(at);
    /** @param {Data} each @param {number} index */
    const operand = (each, index) => {
      const [sure, nearest] = [partners[index], partnerOf(listed, at, each, false)];
      const linkTo = (/** @type {number} */ other) =>
        link(`${program.kind(other).name}, pc ${count(other - first)}`, () => pick(other - first));
      const partner = sure !== null ? linkTo(sure) : nearest === null ? "none" : "none for certain";
      const isKnown = each.quality >= QUALITY.estimated;
      const pairs = [
        ["memory", each.global ? "global" : "local"],
        ["from", isKnown ? code(hex(each.address)) : "loaded at run time"],
        isKnown && ["bytes", `${count(each.bytes)}${each.quality === QUALITY.exact ? "" : ", estimated"}`],
        each.stride > 0 && ["stride", bytes(each.stride)],
        isLocal(each) && [each.writes ? "next read by" : "last written by", partner],
        nearest !== null && nearest !== sure && ["or, by an estimate", linkTo(nearest)],
      ];
      return section(each.writes ? "Writes" : "Reads", facts(pairs));
    };
    const field = (/** @type {string} */ name) => [
      name,
      name === "core" ? link(program.field(at, name), () => pick(null, program.field(at, name))) : count(program.field(at, name)),
    ];
    const layer = layers && cell(layers, at);
    return [
      findingSections(findingsAt.get(at - first)),
      section(
        [code(kind.name), muted(` · ${kind.unit} unit`)],
        facts([layer && ["layer", link(layer, () => app.select({ layer }))], ...kind.fields.map(field)]),
      ),
      program.operands(at).map(operand),
    ];
  }

  /** @param {ReturnType<typeof mix>} counts */
  function coreSections(counts) {
    const { findings, core } = listed;
    const places = findings.map((each) => ({
      onclick: () => pick(each.pc, each.core),
      cells: [h("span", { class: each.severity === "error" && "pv-fault" }, each.rule), each.core, each.pc],
    }));
    const kinds = counts.map(({ name, n, pc: at }) => ({ onclick: () => pick(at), cells: [code(name), count(n)] }));
    return [
      places.length > 0 && section("Findings", table(["rule", "core>", "pc>"], places, { limit: 8 })),
      section(`Instructions of core ${core}`, table(["op", "count>"], kinds)),
    ];
  }

  const nextFinding = (/** @type {KeyboardEvent} */ { key }) =>
    pick(
      following(
        [...findingsAt.keys()].sort((a, b) => a - b),
        pc,
        key === "n" ? 1 : -1,
      ) ?? pc,
    );

  return {
    keys: [listing.keys, { keys: ["n", "p"], text: "next, previous finding", action: nextFinding }],
    async fill(draft) {
      const { data } = draft;
      const [program, all, layers] = await Promise.all([
        loadProgram(app, data.program),
        loadFindings(app, data.program),
        data.layers === null ? null : app.load(data.layers),
      ]);
      const { core = data.core } = app.selection;
      const [first, end] = program.rows(core);
      const layer = draft.shown.has("layer") && layers ? app.selection.layer : undefined;
      const wanted = layers?.names.indexOf(layer);
      pc = app.selection.pc < end - first ? app.selection.pc : null;
      const pcs = Array.from({ length: end - first }, (_, at) => at).filter(
        (at) => layer === undefined || layers.codes[first + at] === wanted || at === pc,
      );
      const findings = all.filter((/** @type {Data} */ each) => each.core !== null && each.pc !== null);
      listed = { program, layers, core, first, end, pcs, findings };
      findingsAt = Map.groupBy(
        listed.findings.filter((each) => each.core === core),
        (each) => each.pc,
      );
      const at = pc === null ? null : first + pc;
      partners = at === null ? [] : program.operands(at).map((/** @type {Data} */ each) => partnerOf(listed, at, each));

      const counts = at === null ? mix(listed) : [];
      const size = `${plural(pcs.length, "instruction")}${layer === undefined ? "" : ` of ${layer}`}`;
      const cores = program.cores.map((/** @type {number} */ each) => [
        each,
        `${each} · ${plural(program.rows(each)[1] - program.rows(each)[0], "instruction")}`,
      ]);
      if (slots.cores.dataset.core !== String(core))
        replace(
          slots.cores,
          picker("Core", cores, core, (/** @type {number} */ each) => pick(null, each)),
        ).dataset.core = core;
      if (pc === null) draft.shown.delete("pc");
      Object.assign(draft, {
        slots,
        headline:
          at === null
            ? `Core ${core} has ${size}${counts.length ? `, most often ${counts[0].name}` : ""}`
            : `${program.kind(at).name} ${effect(program.operands(at))}`,
        detail:
          at === null
            ? `The program has ${plural(program.op.length, "instruction")} on ${plural(program.cores.length, "core")}.`
            : `Core ${core}, pc ${count(pc)} of ${count(end - first)}.`,
        inspector: [at === null ? coreSections(counts) : instructionSections(at), showIn(app, ["timeline", "memory", "traffic"], { core })],
        note: `${draft.note} · all ${size} on core ${core} · addresses are real, found by following the registers`,
        arguments: { core },
        makeFrame: () => frameOf(listed, data.columns),
      });
    },
    drawn() {
      const { core, first, end, pcs } = listed;
      const indices = (/** @type {number[]} */ wanted) =>
        wanted.map((each) => bisect(pcs, each)).filter((index, n) => pcs[index] === wanted[n]);
      const own = [...findingsAt.values()].flat().filter((each) => indices([each.pc]).length);
      const linked = indices(partners.flatMap((each) => (each === null ? [] : [each - first])));
      const marks = /** @type {[string, number[]][]} */ ([
        ["crossbar", linked],
        ...findingMarks(own, (/** @type {Data} */ each) => bisect(pcs, each.pc)),
      ]);
      listing.element.style.setProperty("--digits", String(count(end - first).length));
      const rows = {
        content: `${core} ${app.selection.layer}`,
        count: pcs.length,
        row,
        marks,
        selected: pc === null ? null : bisect(pcs, pc),
        start: bisect(pcs, own[0]?.pc ?? 0),
      };
      listing.show(rows, panel.room(listing.element));
    },
  };
}
