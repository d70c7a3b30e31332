// Compare: what changed? This chooses the other side, and hands over to the half for dumps or the half for runs.

import { mountDumps } from "./compare-dumps.js";
import { workspaceSections } from "./changes.js";
import { RunsHalf } from "./runs.js";
import { InputError } from "../../shell/wire.js";
import { h, replace } from "../../shell/dom.js";
import { shorten } from "../../shell/format.js";
import { errorBox, muted, paragraph, picker, section, spacer, textBox, toolbar } from "../../shell/parts.js";
import { ZOOM_KEYS } from "../../shell/gestures.js";

/** For each explorer, the paths that were typed, by name. They outlive a reload, after which Python has forgotten them. */
const typedPaths = new WeakMap();

const HINT = "Type the path of another dump, program, trace or workspace. A chip file runs this program on that chip.";

class Compare {
  constructor(app, panel) {
    Object.assign(this, { app, panel, halves: {}, opened: new Map(), controls: h("div"), trouble: h("div") });
    this.places = { dumps: h("div"), runs: h("div") };
    this.pathBox = app.live && textBox("Path to compare against", (path) => this.type(path), { placeholder: "or a path…", size: 22 });
    if (!typedPaths.has(app)) typedPaths.set(app, new Map());
    replace(panel.body, this.controls, this.trouble, Object.values(this.places));
  }

  get keys() {
    return this.half === "runs" ? [...ZOOM_KEYS, ["↑ ↓", "previous, next core"]] : this.halves.dumps?.keys;
  }

  async open(path) {
    const name = await this.app.call("compare.open", { path });
    typedPaths.get(this.app).set(name, path);
    this.opened.set(name, name);
    return name;
  }

  async type(path) {
    try {
      const against = await this.open(path);
      this.pathBox.value = "";
      this.app.select({ against, half: null });
    } catch (error) {
      replace(this.trouble, errorBox(error));
    }
  }

  /** The choices for side A, as `[name, label]`, and the one that is chosen. */
  async choose() {
    const { app } = this;
    const { stage, run } = app;
    let { against } = app.selection;
    const known = await app.ask("compare.choices", { stage });
    const path = typedPaths.get(app).get(against);
    if (path && !this.opened.has(against) && !known.some(([name]) => name === against)) against = await this.open(path);
    const all = new Map([...(against && !against.startsWith("stage ") ? [[against, against]] : []), ...known, ...this.opened]);
    const choices = [...all].filter(([name]) => name !== run && app.can("compare.sides", { stage, run, against: name }));
    return [choices, (choices.find(([name]) => name === against) ?? choices[0])?.[0]];
  }

  async update() {
    const { app, panel } = this;
    const { stage, run } = app;
    const [choices, against] = await this.choose();
    const sides = against && (await app.ask("compare.sides", { stage, run, against }));
    const halves = [sides?.dumps && "dumps", sides?.runs && app.can("compare.runs", { a: sides.runs[0], b: sides.runs[1] }) && "runs"].filter(Boolean);
    this.half = [app.selection.half, sides?.opensOn, ...halves].find((half) => halves.includes(half));
    for (const [half, place] of Object.entries(this.places)) place.hidden = half !== this.half;
    replace(this.trouble);
    this.drawControls(choices, against, sides, halves);
    if (!this.half) return this.drawNothing(sides);

    const place = this.places[this.half];
    const room = () => panel.height - (place.offsetTop - panel.body.offsetTop);
    this.halves[this.half] ??= this.half === "runs" ? new RunsHalf(app, panel, place) : mountDumps(app, panel, place);
    const changes = sides.workspaces && (await app.ask("compare.workspaces", { against }).then(workspaceSections, (error) => errorBox(error)));
    try {
      await this.halves[this.half].update({ stage, against, names: sides.names, old: sides.python, runs: sides.runs, room });
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      // The controls stay, so that the other half, or another side, can still be chosen.
      place.hidden = true;
      panel.headline(`These ${this.half} cannot be compared`);
      panel.inspect();
      panel.footer("");
      replace(this.trouble, errorBox(error));
    }
    if (changes) panel.inspector.append(h("div", null, changes));
  }

  drawControls(choices, against, sides, halves) {
    const { app } = this;
    const key = JSON.stringify([choices, against, sides?.names, halves, this.half]);
    if (key === this.controlled) return;
    this.controlled = key;
    const halfButton = (half) => {
      const attributes = { class: "pv-button", type: "button", "aria-pressed": String(half === this.half), onclick: () => app.select({ half }) };
      return h("button", attributes, { dumps: "Dumps", runs: "Runs" }[half]);
    };
    const options = choices.map(([name, label]) => [name, shorten(label, 44)]);
    replace(
      this.controls,
      toolbar(
        choices.length > 0 && picker("A is", options, against, (name) => app.select({ against: name })),
        this.pathBox,
        sides && h("span", { title: sides.names[1] }, muted("B is "), shorten(sides.names[1], 36)),
        spacer(),
        halves.length > 1 && h("span", { class: "pv-halves" }, halves.map(halfButton)),
      ),
    );
  }

  drawNothing(sides) {
    const { app, panel } = this;
    const points = app.has("sweep") ? " Two points on the Sweep screen open here too." : "";
    if (sides) panel.headline(`${sides.names[0]} and ${sides.names[1]} have nothing of one kind`, "Dumps are compared with dumps, and runs with runs.");
    else panel.headline("Choose what to compare against", app.live ? HINT : "This report holds nothing to set beside this stage.", points);
    panel.inspect(section("What is compared", paragraph("Two dumps are aligned by op."), paragraph("Two runs share one time axis, with the change by core and by cause.")));
    panel.footer("Nothing is compared yet");
  }
}

export const mount = (app, panel) => new Compare(app, panel);
