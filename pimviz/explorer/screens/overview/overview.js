// Overview: what is this, and what should I look at first?

import { InputError } from "../../shell/wire.js";
import { label, picture, rect } from "../../shell/chart.js";
import { h, replace } from "../../shell/dom.js";
import { bytes, count, ns, percent, pj, plural, shorten } from "../../shell/format.js";
import { caption, code, errorBox, fault, lineLink, link, muted, pressable, section, table } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";
import { ruleText } from "../source/findings.js";
import { findingsSection, placeOf, show, tally } from "./findings.js";
import { inputSections } from "./inputs.js";

const MIX_ROWS = 12;
const ROW_HEIGHT = 19;

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

function cards(app, { contents, run, peaks }) {
  const card = (name, value, note, patch) => {
    const go = app.has(patch.tab) ? { role: "button", ...pressable(() => app.select(patch)) } : {};
    return h("div", { class: "pv-card", ...go }, muted(name), h("b", null, value), muted(note));
  };
  const source = run && (run.mode === "unknown" ? "read from the trace" : run.own ? "simulated" : "estimated");
  const [peak] = peaks ? rows(peaks.peaks) : [];
  const timeline = { tab: "timeline" };
  return h(
    "div",
    { class: "pv-cards pv-figures" },
    contents && card(`${contents.noun[0].toUpperCase()}${contents.noun.slice(1)}s`, count(sum(rows(contents.mix), (op) => op.count)), contents.cores ? `on ${plural(contents.cores, "core")}` : "as written", { tab: "source" }),
    peak && card("Peak memory", bytes(peak.live_bytes), `${peak.core < 0 ? "" : `core ${peak.core}, `}step ${count(peak.step)}`, { tab: "memory", core: peak.core < 0 ? null : peak.core, step: null }),
    run?.stuck > 0 && card("Latency", fault("never ends"), `stuck after ${ns(run.length)}`, timeline),
    run?.mode === "throughput" && card("Outputs", count(run.outputs), `in ${ns(run.length)}, ${source}`, timeline),
    run && !run.stuck && run.mode !== "throughput" && card("Latency", ns(run.latency ?? run.length), source, timeline),
    run && !run.stuck && card("Energy", pj(run.energy), run.power === null ? "not in the trace" : `${count(Number(run.power.toPrecision(3)))} mW, ${source}`, timeline),
  );
}

function mixPicture({ mix, noun }, width) {
  const all = rows(mix);
  const total = sum(all, (op) => op.count);
  const rest = all.length > MIX_ROWS + 1 ? all.slice(MIX_ROWS) : [];
  const bars = rest.length ? [...all.slice(0, MIX_ROWS), { op: `${rest.length} others`, count: sum(rest, (op) => op.count), colour: "waiting" }] : all;
  const left = 10 + 6.1 * Math.min(24, Math.max(...bars.map(({ op }) => op.length)));
  const unit = (width - left - 100) / Math.max(...bars.map((op) => op.count));
  const bar = (op, at) => {
    const y = (at + 0.5) * ROW_HEIGHT;
    return [
      label(0, y, shorten(op.op, 24), { class: "pv-strong pv-mono" }),
      rect(left, y - 5.5, Math.max(1.5, op.count * unit), 11, { fill: `var(--pv-${op.colour})`, "data-mark": "op" }),
      label(left + op.count * unit + 6, y, `${count(op.count)} · ${percent(op.count / total)}`),
    ];
  };
  return all.length > 0 && h("div", null, caption(noun === "op" ? "Ops" : "Instruction mix", "as written"), picture(width, bars.length * ROW_HEIGHT, "Ops by count", bars.map(bar)));
}

function stageTable(app, { stages }) {
  const sizes = new Map(stages);
  const row = ({ name, kind }, at) => {
    const change = at > 0 && kind === "dump" ? sizes.get(name) - stages[at - 1][1] : 0;
    const cells = [h("span", { title: name }, name), kind === "dump" ? count(sizes.get(name)) : "", change ? `${change > 0 ? "+" : "−"}${count(Math.abs(change))}` : ""];
    return { cells, selected: name === app.stage, onclick: () => app.select({ stage: name }) };
  };
  return h("div", null, caption("Stages", "in pipeline order"), h("div", { class: "pv-stages" }, table(["stage", "ops>", "change>"], app.info.stages.map(row), { limit: 1000 })));
}

/** The headline, then its detail. */
function answer(app, { inputs, contents, run, findings }) {
  if (!contents) return [inputs.about || app.info.name || "Overview", app.info.tabs.slice(1).map(({ name, title }) => [link(`Open ${title}`, () => app.select({ tab: name })), " "])];
  const size = `${plural(sum(rows(contents.mix), (op) => op.count), contents.noun)}${contents.cores ? ` on ${plural(contents.cores, "core")}` : ""}`;
  const errors = findings?.filter(({ severity }) => severity === "error") ?? [];
  const toTimeline = app.has("timeline") && link("See the timeline", () => app.select({ tab: "timeline" }));
  if (run?.own && run.stuck && run.summary) return [run.summary[0], `${size}. ${run.summary[1]} `, toTimeline];
  if (errors.length) {
    const [first] = errors;
    const what = `${ruleText(first.rule)}${placeOf(first) ? ` at ${placeOf(first)}` : ""}`;
    return [`${plural(errors.length, "error")}${errors.length > 1 ? "; the first" : ""}: ${what}`, `${size}. `, link("Show it", () => show(app, first))];
  }
  const verdict = !findings ? "" : findings.length ? `No errors; ${tally(findings)}. ` : "No findings. ";
  if (!run?.own || run.stuck) return [`${size}${findings ? ", and no errors" : ""}`, run?.summary ? [`${run.summary[0]}, by pimviz’s own lowering. `, toTimeline] : verdict];
  const took = run.mode === "throughput" ? `give ${plural(run.outputs, "output")} in ${ns(run.length)}` : `take ${ns(run.length)}`;
  return [`${size}${contents.noun === "op" ? `; the program’s run takes ${ns(run.length)}` : ` ${took}`}`, verdict, run.summary && [`${run.summary[0]}. `, toTimeline]];
}

export function mount(app, panel) {
  function draw(parts) {
    const { inputs, contents, run, findings, errors } = parts;
    const several = app.info.stages.length > 1;
    const doubt = ([line, text]) => [text, line !== null && lineLink(app, line)];
    panel.headline(...answer(app, parts));
    replace(
      panel.body,
      cards(app, parts),
      [...errors].map(([message, what]) => errorBox(`${what}: ${message}`)),
      findings && findingsSection(app, findings),
      h("div", { class: "pv-columns" }, contents && mixPicture(contents, several ? Math.round(panel.width * 0.56) : panel.width), several && stageTable(app, inputs)),
      contents?.doubts.length > 0 && section(["Not understood, or assumed", muted(` · ${count(contents.doubts.length)}`)], table(["what", "line>"], contents.doubts.map(doubt), { limit: 6 })),
      inputs.reports.map(([name, text]) => h("details", null, h("summary", null, "Report ", code(name)), h("pre", null, text))),
    );
    const current = panel.body.querySelector(".pv-stages [aria-current]");
    if (current) current.closest(".pv-stages").scrollTop = current.offsetTop - 5 * ROW_HEIGHT;
    panel.inspect(inputSections(inputs, contents, run, app.live));
    const subject = app.stageInfo.kind === "dump" ? `ws.dumps[${JSON.stringify(app.stage)}]` : "ws";
    const offers = contents ? { csv: () => (findings?.length ? findings : contents.mix), python: `frame = pimviz.check(${subject})\npimviz.plots.instruction_mix(${subject})` } : {};
    panel.footer(run ? `Counts are read · ${run.origin}` : "Read from the files", offers);
  }

  return {
    async update() {
      const { stage, stageInfo } = app;
      const parts = { errors: new Map(), inputs: await app.ask("overview.inputs") };
      const ask = (what, name, args) =>
        app.ask(name, args).catch((error) => {
          if (!(error instanceof InputError)) throw error;
          if (!parts.errors.has(error.message)) parts.errors.set(error.message, what);
        });
      if (stage !== null) {
        parts.contents = await ask("Not read", "overview.contents", { stage });
        // The rest may take seconds, so what is known shows meanwhile.
        const early = setTimeout(() => stage === app.stage && draw(parts), 300);
        const checked = app.info.stages.filter(({ name, kind }) => name === stage || kind === "program");
        const found = await Promise.all(checked.map(({ name }) => ask("Not checked", "overview.findings", { stage: name })));
        if (found.some((each) => each?.checked)) parts.findings = found.flatMap((each, at) => rows(each?.rows ?? {}).map((finding) => ({ ...finding, stage: checked[at].name })));
        if (stageInfo.kind === "dump" && "memory" in stageInfo.screens) parts.peaks = await ask("No peak", "memory.peaks", { stage });
        if (stageInfo.run) parts.run = await ask("No timeline", "overview.run", { run: stageInfo.run });
        clearTimeout(early);
      }
      if (stage === app.stage) draw(parts);
    },
  };
}
