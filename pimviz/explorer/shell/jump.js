// The jump box: `%name`, a line, `core 3`, `step 41`, `pc 12`, or several at once; or `task 7`.

import { findValue } from "../screens/source/strip.js";
import { InputError } from "./wire.js";

const TERM = /\s*(?:(%[\w$.#-]+)|(line|core|step|pc)?\s*(\d+(?:,\d{3})*))\s*,?/iy;

function parse(text, bareNumber) {
  const patch = {};
  for (TERM.lastIndex = 0; TERM.lastIndex < text.length; ) {
    const term = TERM.exec(text);
    if (!term) throw new InputError("Type %name, a line number, core 3, step 41 or pc 12");
    if (term[1]) patch.value = term[1];
    else patch[term[2]?.toLowerCase() ?? bareNumber] = Number(term[3].replaceAll(",", ""));
  }
  return patch;
}

async function jumpToTask(app, name) {
  const { ids } = await app.ask("schedule.graph", { stage: app.stage });
  const task = ids.find((id) => String(id) === name);
  if (task === undefined) throw new InputError(`There is no task ${name}`);
  app.select({ tab: "schedule", task, line: null, value: null });
}

/** Select what `text` names. Throws an `InputError` if there is no such thing. */
export async function jump(app, text) {
  const { kind, lines, screens } = app.stageInfo;
  const [, task] = /^\s*task\s+(.*\S)/i.exec(text) ?? [];
  if (task && "schedule" in screens) return jumpToTask(app, task);
  const patch = parse(text.trim(), kind === "program" ? "pc" : "line");
  if ("core" in patch) {
    const cores = await app.ask("frame.cores", { stage: app.stage });
    if (!cores.includes(patch.core)) throw new InputError(`There is no core ${patch.core}`);
  }
  if ("line" in patch && !(lines && patch.line >= lines[0] && patch.line <= lines[1])) {
    throw new InputError(lines ? `This stage has lines ${lines[0]} to ${lines[1]}` : "This stage has no lines");
  }
  if ("value" in patch) {
    const found = kind === "dump" && (await findValue(app, patch.value, patch.core ?? app.selection.core));
    if (!found) throw new InputError(`There is no value ${patch.value} in this stage`);
    Object.assign(patch, { ...found, ...patch });
  }
  const place = "line" in patch || "pc" in patch;
  const stale = { ...("core" in patch && { step: null, pc: null }), ...(("core" in patch || place) && { line: null, value: null }) };
  app.select({ ...stale, ...patch, ...(place && app.tab === "overview" && { tab: "source" }) });
}
