// Patterns: where a pattern occurs, whether a signature holds, and which loop nests can become one instruction.

import { h, replace } from "../../shell/dom.js";
import { toolbar } from "../../shell/parts.js";
import { finder } from "./find.js";
import { instructions } from "./instructions.js";
import { signature } from "./signature.js";

const QUESTIONS = { find: "Find", signature: "Signature", instructions: "Instructions" };

export function mount(app, panel) {
  const questions = h("span", { class: "pv-segments", role: "group", "aria-label": "Question" });
  const controls = h("span", { class: "pv-question-controls" });
  const place = h("div");
  const views = { find: finder(app, panel, controls), signature: signature(app, panel), instructions: instructions(app, panel, controls) };
  replace(panel.body, toolbar(questions, controls), place);

  /** A dump of loops, with no chip op in it yet, opens on the question that is asked of such dumps. */
  async function question() {
    const { question, pattern, description } = app.selection;
    if (Object.hasOwn(QUESTIONS, question)) return question;
    return !pattern && (description || (await app.ask("patterns.choices")).loops) ? "instructions" : "find";
  }

  return {
    keys: [["Enter", "search"], ["Shift Enter", "new line in the pattern"]],
    async update() {
      const asked = await question();
      const choice = ([name, title]) => h("button", { class: "pv-button", type: "button", "aria-pressed": String(name === asked), onclick: () => app.select({ question: name }) }, title);
      replace(questions, Object.entries(QUESTIONS).map(choice));
      if (place.firstChild !== views[asked].element) {
        replace(controls);
        replace(place, views[asked].element);
      }
      await views[asked].update();
    },
  };
}
