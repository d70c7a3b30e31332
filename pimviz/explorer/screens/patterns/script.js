// Patterns: paired names light up together; and, in a report, hits and nests are picked.

import { muted, paragraph } from "../../shell/parts.js";
import { applyPick } from "../../shell/picks.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Panel } from "../../shell/panel.js" */
/** @import { Data, Draft, Script } from "../../shell/types.js" */

/** Show the selected hit, and give its place in the list. @param {App} app @param {Draft} draft @param {Data[]} hits */
async function pickHit(app, draft, hits) {
  const { line, hit } = app.selection;
  const isNumbered = hits[hit - 1] && (line === undefined || hits[hit - 1].lines.includes(line));
  const tests = [(/** @type {number[]} */ lines) => lines[0] === line, (/** @type {number[]} */ lines) => lines.includes(line)];
  const at = isNumbered ? hit - 1 : (tests.map((test) => hits.findIndex(({ lines }) => test(lines))).find((each) => each >= 0) ?? -1);
  if (at < 0) return null;
  const [, ...rest] = draft.inspector;
  await applyPick(app, draft, hits[at].pick);
  draft.inspector = [draft.inspector, rest];
  return at;
}

/** @param {App} app @param {Panel} panel @returns {Script} */
export function mount(app, panel) {
  /** The row of the list that a report's script has picked. @type {number | null} */
  let picked = null;
  /** @type {[string, string, string][]} */
  let pairs = [];

  /** @param {PointerEvent} event */
  function light({ clientX, clientY }) {
    const names = ["xy", "x2y"].map((side) => [...panel.body.querySelectorAll(`.pv-sides .subplot.${side} .textpoint tspan`)]);
    const isUnder = (/** @type {Element} */ name) => {
      const { left, right, top, bottom } = name.getBoundingClientRect();
      return left <= clientX && clientX <= right && top <= clientY && clientY <= bottom;
    };
    const under = names.map((side) => side.find(isUnder)?.textContent);
    const pair = pairs.find((each) => each[0] === under[0] || each[1] === under[1]);
    names.forEach((side, at) => {
      for (const name of side) name.classList.toggle("pv-lit", name.textContent === pair?.[at]);
    });
  }
  for (const name of /** @type {const} */ (["pointermove", "pointerleave"])) panel.body.addEventListener(name, light);

  return {
    async fill(draft) {
      const { hits, nests, stage, pattern } = draft.data;
      const { line } = app.selection;
      [picked, pairs] = [null, draft.data.pairs ?? []];
      if (!app.live && pattern && (app.selection.pattern ?? pattern) !== pattern) {
        draft.body = [paragraph(muted("The report does not hold the chosen pattern for this stage. It holds this one.")), draft.body];
      }
      if (stage) await applyPick(app, draft, stage);
      if (hits) picked = await pickHit(app, draft, hits);
      const at = nests?.findLastIndex((/** @type {Data} */ { lines }) => lines[0] <= line && line <= lines[1]) ?? -1;
      if (at >= 0 && !nests[at].held) return; // The shell says that the report does not hold this line.
      draft.shown.add("line");
      if (at < 0) return;
      [picked, pairs] = [at, nests[at].held[1]];
      await applyPick(app, draft, nests[at].held[0]);
    },
    drawn() {
      /** @type {NodeListOf<HTMLElement>} */
      const rows = panel.body.querySelectorAll(":is(.pv-hits, .pv-nests) tbody tr");
      rows.forEach((row, at) => {
        if (picked !== null) row.ariaCurrent = at === picked ? "true" : null;
      });
      const [list, current] = [panel.body.querySelector(".pv-nests"), [...rows].find((row) => row.ariaCurrent)];
      if (!list || !current) return;
      list.scrollTop = Math.min(
        Math.max(list.scrollTop, current.offsetTop + current.offsetHeight - list.clientHeight),
        current.offsetTop - 24,
      );
    },
  };
}
