// Source, for a program: each core's instructions, with addresses resolved.

import { h, replace } from "../../shell/dom.js";
import { bytes, count, hex, plural } from "../../shell/format.js";
import { code, facts, link, muted, picker, section, showIn, spacer, table, textBox, toolbar } from "../../shell/parts.js";
import { findingMarks, findingSections, glyph, loadFindings } from "../source/findings.js";
import { LISTING_KEYS, Listing, following, search } from "../source/listing.js";
import { QUALITY, flowText, loadProgram, operandText } from "../source/program.js";
import { opName } from "../source/text.js";

const FIELD_COLUMNS = { wide: 40, narrow: 24 };
const WIDE_PIXELS = 860;
const COPIES = ["ld", "st", "lldi", "lmv"];

const unitOf = ({ name, unit }) => (unit !== "transfer" ? unit : COPIES.includes(name) ? "copy" : "send");
const isLocal = (operand) => !operand.global && operand.quality >= QUALITY.estimated;
const overlap = (a, b) => isLocal(a) && isLocal(b) && a.address < b.address + b.bytes && b.address < a.address + a.bytes;

/** The row that last wrote bytes that `operand` reads, or that next reads bytes that it writes. Null if none does. */
function partnerOf(program, row, [first, end], operand) {
  const [step, others] = operand.writes ? [1, [1, 2]] : [-1, [0]];
  for (let at = row + step; isLocal(operand) && at >= first && at < end; at += step) {
    for (const index of others) {
      const other = program.operand(at, index);
      if (other && overlap(operand, other)) return at;
    }
  }
  return null;
}

function describe(program, row) {
  const operands = program.operands(row);
  const side = (writes) => operands.filter((each) => each.writes === writes);
  const place = (each) => (each.quality < QUALITY.estimated ? "at an unknown address" : `${each.quality === QUALITY.exact ? "" : "about "}${bytes(each.bytes)} at ${each.global ? "global " : ""}${hex(each.address)}`);
  const parts = [side(false).length > 0 && `reads ${side(false).map(place).join(" and ")}`, side(true).length > 0 && `writes ${side(true).map(place)}`];
  return parts.filter(Boolean).join(", and ") || "touches no memory";
}

function mix(program, [first, end]) {
  const counts = program.kinds.map(({ name }) => ({ name, n: 0, pc: 0 }));
  for (let row = end - 1; row >= first; row--) {
    counts[program.op[row]].n++;
    counts[program.op[row]].pc = row - first;
  }
  return counts.filter(({ n }) => n).sort((a, b) => b.n - a.n);
}

export function mount(app, panel) {
  let view = null;
  const pick = (pc, core = view.core) => app.select({ core, pc, round: null, line: null, step: null });
  const listing = new Listing("Instructions of the core", pick);
  const [cores, notFound] = [h("span"), muted()];
  const lineText = (row) => `${view.program.kind(row).name} ${view.program.fieldText(row)} ${flowText(view.program, row)}`.toLowerCase();
  const find = (wanted) => {
    const pc = wanted ? search(listing.count, listing.selected, (at) => lineText(view.range[0] + at).includes(wanted.toLowerCase())) : null;
    replace(notFound, wanted && pc === null && "not on this core");
    if (pc !== null) pick(pc);
  };
  const key = muted(code("address+bytes"), " written ← read; ~ is an estimate");
  replace(panel.body, toolbar(cores, textBox("Find text", find, { size: 14 }), notFound, spacer(), key), listing.element);
  listing.window.addEventListener("click", ({ target }) => {
    const row = target.closest(".pv-row");
    if (row && getSelection().isCollapsed) pick(Number(row.dataset.pc));
  });
  listing.scroller.addEventListener("keydown", (event) => {
    const direction = { n: 1, p: -1 }[event.key];
    if (direction && view.findingsAt.size) pick(following([...view.findingsAt.keys()].sort((a, b) => a - b), view.pc, direction));
  });

  function row(pc) {
    const { program, range, findingsAt, partners } = view;
    const at = range[0] + pc;
    const kind = program.kind(at);
    const flow = h("span", { class: partners.includes(at) ? "pv-t-use" : "pv-t-type" }, flowText(program, at));
    const content = [opName(kind.name.padEnd(7), unitOf(kind)), program.fieldText(at).padEnd(FIELD_COLUMNS[panel.width >= WIDE_PIXELS ? "wide" : "narrow"]), " ", flow];
    const margin = h("span", { class: "pv-margin" }, h("span", { class: "pv-number" }, count(pc)), glyph(findingsAt.get(pc)));
    return h("div", { class: `pv-row ${kind.unit === "scalar" ? "pv-quiet" : ""}`, "data-pc": pc }, margin, h("span", { class: "pv-text" }, content));
  }

  function instructionSections() {
    const { program, range, pc, partners, findingsAt } = view;
    const at = range[0] + pc;
    const kind = program.kind(at);
    const operand = (each, index) => {
      const other = partners[index];
      const partner = other === null ? "none" : link(`${program.kind(other).name}, pc ${count(other - range[0])}`, () => pick(other - range[0]));
      const known = each.quality >= QUALITY.estimated;
      return section(each.writes ? "Writes" : "Reads", facts([
        ["memory", each.global ? "global" : "local"],
        ["from", known ? code(hex(each.address)) : "loaded at run time"],
        known && ["bytes", `${count(each.bytes)}${each.quality === QUALITY.exact ? "" : ", estimated"}`],
        each.stride > 0 && ["stride", bytes(each.stride)],
        isLocal(each) && [each.writes ? "next read by" : "last written by", partner],
      ]));
    };
    const field = (name) => [name, name === "core" ? link(program.field(at, name), () => pick(null, program.field(at, name))) : count(program.field(at, name))];
    return [
      findingSections(findingsAt.get(pc)),
      section([code(kind.name), muted(` · ${kind.unit} unit`)], facts(kind.fields.map(field))),
      program.operands(at).map(operand),
    ];
  }

  function coreSections(counts) {
    const { findings, core } = view;
    const place = (each) => ({ onclick: () => pick(each.pc, each.core), cells: [h("span", { class: each.severity === "error" && "pv-fault" }, each.rule), each.core, each.pc] });
    const kind = ({ name, n, pc }) => ({ onclick: () => pick(pc), cells: [code(name), count(n)] });
    return [
      findings.length > 0 && section("Findings", table(["rule", "core>", "pc>"], findings.map(place), { limit: 8 })),
      section(`Instructions of core ${core}`, table(["op", "count>"], counts.map(kind))),
    ];
  }

  function csv() {
    const { program, range, core } = view;
    return Array.from({ length: range[1] - range[0] }, (_, pc) => {
      const [written, a, b] = [0, 1, 2].map((index) => program.operand(range[0] + pc, index)).map((each) => each && operandText(each));
      return { core, pc, op: program.kind(range[0] + pc).name, fields: program.fieldText(range[0] + pc), written, read_a: a, read_b: b };
    });
  }

  return {
    keys: [...LISTING_KEYS, ["n  p", "next, previous finding"]],
    async update() {
      const [program, all] = await Promise.all([loadProgram(app), loadFindings(app)]);
      const findings = all.filter((each) => each.core !== null && each.pc !== null);
      const size = (each) => program.rows(each)[1] - program.rows(each)[0];
      const core = program.cores.includes(app.selection.core) ? app.selection.core : (findings[0]?.core ?? program.cores.find(size) ?? program.cores[0]);
      const range = program.rows(core);
      const pc = app.selection.pc < size(core) ? app.selection.pc : null;
      const own = findings.filter((each) => each.core === core);
      const partners = pc === null ? [] : program.operands(range[0] + pc).map((each) => partnerOf(program, range[0] + pc, range, each));
      view = { program, core, range, pc, findings, partners, findingsAt: Map.groupBy(own, (each) => each.pc) };

      const counts = pc === null && mix(program, range);
      const whole = `The program has ${plural(program.op.length, "instruction")} on ${plural(program.cores.length, "core")}.`;
      if (pc === null) panel.headline(`Core ${core} has ${plural(size(core), "instruction")}${counts.length ? `, most often ${counts[0].name}` : ""}`, whole);
      else panel.headline(`${program.kind(range[0] + pc).name} ${describe(program, range[0] + pc)}`, `Core ${core}, pc ${count(pc)} of ${count(size(core))}.`);
      replace(cores, picker("Core", program.cores.map((each) => [each, `${each} · ${plural(size(each), "instruction")}`]), core, (each) => pick(null, each)));
      listing.element.style.setProperty("--digits", count(size(core)).length);
      listing.show({
        content: core,
        count: size(core),
        height: panel.height - (listing.element.offsetTop - panel.body.offsetTop),
        row,
        selected: pc,
        start: own[0]?.pc ?? 0,
        marks: [["crossbar", partners.filter((each) => each !== null).map((each) => each - range[0])], ...findingMarks(own, (each) => each.pc)],
      });
      panel.inspect(pc === null ? coreSections(counts) : instructionSections(), showIn(app, ["timeline", "memory", "traffic"], { core }));
      const note = `Read from ${program.file ?? "the program"} · all ${plural(size(core), "instruction")} of core ${core} · addresses are real, found by following the registers`;
      panel.footer(note, { csv, python: `ws.program.instructions.query("core == ${core}")` });
    },
  };
}
