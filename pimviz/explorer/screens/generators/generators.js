// Generators: controls made from the source, a map of what each setting emits, and source beside output.

import { h, replace } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { ZOOM_KEYS } from "../../shell/gestures.js";
import { caption, code, errorBox, facts, legend, link, muted, paragraph, picker, section, table, textBox, toolbar } from "../../shell/parts.js";
import { ranking } from "../../shell/ranking.js";
import { rows } from "../../shell/table-data.js";
import { listing } from "./listing.js";
import { lineMap } from "./map.js";
import { Model, settingText } from "./model.js";

const MOST_BUTTONS = 9;
const SHOWN_MNEMONICS = 12;

export function mount(app, panel) {
  // A dump beside the generator has lines of its own.
  const lineKey = () => (app.stageInfo.kind === "none" ? "line" : "generator_line");
  const pickLine = (line) => app.select({ [lineKey()]: line });
  const [controls, trouble, key] = [h("div"), h("div"), h("div")];
  const map = lineMap((row, line) => app.select({ setting: model.data.settings[row], [lineKey()]: line }));
  const text = listing(pickLine);
  replace(panel.body, controls, trouble, caption("Lines by settings", "a row for each setting; click to choose, scroll to zoom"), map.element, key, text.element);
  let model = null;

  return {
    keys: [["↑ ↓", "the line before or after, in the listing"], ...ZOOM_KEYS],
    async update() {
      const data = await app.ask("generators");
      if (model?.data !== data) model = new Model(data);
      let setting = model.completed(app.selection.setting);
      if (model.find(setting) < 0 && !app.can("generators.setting", { values: Object.entries(setting) })) setting = data.settings[0];
      const number = model.find(setting);
      const { open, error } = number < 0 ? await app.ask("generators.setting", { values: Object.entries(setting) }) : model.outcome(number);
      const lines = model.rows(open);
      const emitted = lines.filter(({ output }) => output !== undefined).length;
      const calls = model.calls(open);
      const line = app.selection[lineKey()];
      const choose = (setting) => app.select({ setting });

      const subject = settingText(setting) || data.file;
      const total = calls.reduce((sum, [, n]) => sum + n, 0);
      panel.headline(
        error ? `${subject} cannot be worked out` : `${subject} emits ${plural(emitted, "line")}, with ${plural(total, "call")}`,
        `${plural(data.settings.length, "setting")} tried: from ${count(model.fewest)} to ${plural(model.most, "line")}. `,
        model.unreached.length ? `None emits line ${model.unreached.slice(0, 3).join(", ")}${model.unreached.length > 3 ? " and others" : ""}.` : "Every line is emitted by some setting.",
      );
      replace(controls, toolbar(parameterControls(app, model, setting, choose)));
      replace(trouble, error && errorBox(error));
      map.show({ model, setting: number, line, width: panel.width });
      replace(key, legend([["crossbar", "emitted by some settings"], ["pale", "by all"], model.unreached.length > 0 && ["muted", "by none"], ["fill", "not emitted"]]));
      text.show(lines, line, Math.max(180, panel.height - text.element.offsetTop + panel.body.offsetTop));
      panel.inspect(inspector(model, lines.find((row) => row.line === line), calls, pickLine));

      const given = Object.entries(setting).filter(([, value]) => value !== false).map(([name, value]) => `${name}=${value === true ? "True" : value}`);
      const undecided = model.undecided.size ? `${plural(model.undecided.size, "condition")} undecided` : "every condition decided";
      panel.footer(`Read from ${data.file}, not run · ${undecided} · ${data.complete ? "all combinations" : "one parameter changed at a time"}`, {
        csv: () => lines.map(({ line, source, number, output, stop }) => ({ line, source, output_line: number, output, dropped_by: stop?.text })),
        python: `print(ws.generator.specialize(${given.join(", ")}))\npimviz.plots.generator_lines(ws.generator)`,
      });
    },
  };
}

function parameterControls(app, model, setting, choose) {
  const { parameters, settings, complete } = model.data;
  if (!app.live && !complete) return picker("Setting", settings.map((one, n) => [n, settingText(one) || "no switch"]), model.find(setting), (n) => choose(settings[n]));
  if (!parameters.length) return muted("No condition depends on a parameter.");
  const control = ({ name, kind, values }) => {
    const set = (value) => choose({ ...setting, [name]: value });
    if (kind === "switch") return h("label", { class: "pv-picker" }, h("input", { type: "checkbox", checked: setting[name], onchange: (event) => set(event.target.checked) }), code(name));
    const offered = [...new Set([...values, setting[name]])].sort((a, b) => a - b);
    const choice = (value) => h("button", { class: "pv-button", type: "button", "aria-pressed": String(value === setting[name]), onclick: () => set(value) }, value);
    const list = offered.length > MOST_BUTTONS ? picker(name, offered.map((value) => [value, value]), setting[name], set, { showLabel: false }) : h("span", { class: "pv-segments" }, offered.map(choice));
    const other = app.live && textBox(`Another ${name}`, (typed) => typed.trim() && Number.isFinite(+typed) && set(+typed), { placeholder: "other", size: 3 });
    return h("span", { class: "pv-picker", role: "group", "aria-label": name }, code(name), list, other);
  };
  return parameters.map(control);
}

function inspector(model, row, calls, pickLine) {
  const to = (line) => link(`line ${line}`, () => pickLine(line));
  const most = Math.max(1, ...calls.map(([, n]) => n));
  const rest = calls.slice(SHOWN_MNEMONICS);
  const bars = [...calls.slice(0, SHOWN_MNEMONICS), ...(rest.length ? [[plural(rest.length, "other"), rest.reduce((sum, [, n]) => sum + n, 0)]] : [])];
  return [
    row ? explanation(model, row, to) : section("Lines", paragraph(muted("Click a line to see which conditions let it through, or which one drops it."))),
    calls.length > 0 && section("Calls in this setting", ranking(bars.map(([name, n]) => ({ label: name, share: n / most, text: count(n) })))),
    model.undecided.size > 0 && section(["Undecided", muted(" · printed as written")], rows(model.data.undecided).slice(0, 50).map(({ line, condition, reason }) => paragraph(to(line), " ", code(condition), muted(`: ${reason}`)))),
    model.unreached.length > 0 && section("Emitted by no setting", table(["line", "source"], model.unreached.map((line) => [link(line, () => pickLine(line)), code(model.source.get(line).trim())]), { limit: 10 })),
  ];
}

function explanation(model, row, to) {
  const title = `Line ${row.line}`;
  if (!model.emitters.has(row.line)) return section(title, paragraph(row.source.includes("LINT") ? "It holds LINT, so it is never printed." : "It only steers the branches, so it is never printed."));
  const tests = (gates) => facts(gates.map(({ text, line }) => [code(text), to(line)]));
  const share = paragraph(muted(`Emitted by ${count(model.emitters.get(row.line))} of ${plural(model.data.settings.length, "setting")}.`));
  if (row.output === undefined) return section([title, " is dropped"], share, row.stop && [paragraph("This does not hold:"), tests([row.stop])]);
  const gates = model.way(row.gate);
  return section([title, " is output line ", count(row.number)], share, gates.length > 0 && [paragraph("Because these hold:"), tests(gates)]);
}
