// The jump box: `%name`, a line, `core 3`, `step 41`, `pc 12`, or several at once; or `task 7`, or `layer conv1`.

import { InputError } from "./wire.js";

/** @import { App } from "./app.js" */
/** @import { Limit, Scripts, Selection } from "./types.js" */

const TERM = /\s*(?:(%[\w$.#-]+)|(line|core|step|pc)?\s*(\d+(?:,\d{3})*))\s*,?/iy;

/** @param {string} text @param {string} bareNumber the key that a number alone sets @returns {Selection} */
export function parseJump(text, bareNumber) {
  const [, key, name] = /^(task|layer|core(?=\s*\())\s*(.+)/i.exec(text) ?? [];
  if (key) return { [key.toLowerCase()]: name };
  /** @type {Selection} */
  const patch = {};
  for (TERM.lastIndex = 0; TERM.lastIndex < text.length; ) {
    const term = TERM.exec(text);
    if (!term) throw new InputError("Type %name, a line number, core 3, step 41, pc 12, layer NAME or task 7");
    if (term[1]) patch.value = term[1];
    else patch[term[2]?.toLowerCase() ?? bareNumber] = Number(term[3].replaceAll(",", ""));
  }
  return patch;
}

/** The member of a limit that a typed name stands for, or else the name. @param {Limit} limit @param {string} name */
function member({ members, names }, name) {
  const squeezed = (/** @type {unknown} */ text) => String(text).replaceAll(" ", "");
  return members?.find((each) => squeezed(names?.[each] ?? each) === squeezed(name)) ?? name;
}

/** Select what `text` names. Throws an `InputError` if there is no such thing. @param {App} app @param {string} text @param {Scripts} scripts */
export async function jump(app, text, scripts) {
  const patch = parseJump(text.trim(), app.stageInfo.kind === "program" ? "pc" : "line");
  for (const [key, handle] of Object.entries(app.context?.limits ?? {})) {
    if (typeof patch[key] === "string") patch[key] = member(await app.load(handle), patch[key]);
  }
  const [why] = Object.values(await app.refusals({ core: app.selection.core, ...patch }));
  if (why) throw new InputError(why);
  if ("value" in patch) {
    const found = await scripts.findValue(app, patch.value, patch.core ?? app.selection.core);
    if (!found) throw new InputError(`There is no value ${patch.value} in this stage`);
    Object.assign(patch, { ...found, ...patch });
  }
  const isPlace = "line" in patch || "pc" in patch;
  const stale = { ...("core" in patch && { step: null, pc: null }), ...(("core" in patch || isPlace) && { line: null, value: null }) };
  // A screen that would show none of it gives way to the first that does.
  const shows = (/** @type {string} */ tab) =>
    Object.keys(patch).some((key) => app.outline.screens[app.stageInfo.screens[tab]]?.follows.includes(key));
  const tab = [app.tab, ...app.outline.tabs.map(({ name }) => name)].find(shows) ?? app.tab;
  app.select({ ...stale, ...patch, tab });
}
