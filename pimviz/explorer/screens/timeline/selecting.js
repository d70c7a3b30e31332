// Between the shared selection and a run's rows.

import { known } from "../../shell/format.js";

/** The part of a selection that leads to the stage which holds a run's instructions, if the source has it. */
export const stageSelection = (app, stage) => (app.info.stages.some(({ name }) => name === stage) ? { stage } : {});

/** The selection of one event. `stage` is the one that holds the run's instructions. */
export function eventSelection(app, run, row, stage) {
  const { pc, round, line } = run.events;
  const own = { core: run.coreOf(row), pc: pc[row], round: round[row] || null, line: line[row] > 0 ? line[row] : null };
  return { ...stageSelection(app, stage), ...own, value: null, step: null };
}

/** The selected line, if it is one of the dump from which the run was lowered. */
export function selectedLine(app, stage) {
  return stage === app.stage && app.stageInfo.kind === "dump" ? (app.selection.line ?? null) : null;
}

/** The selected event's row, or -1. A line that was chosen since takes its place. */
export function selectedRow(app, run, stage) {
  const { core, pc, round } = app.selection;
  if (!known(core) || !known(pc) || (stage !== null && stage !== app.stage)) return -1;
  const [row, line] = [run.rowAt(core, pc, round), selectedLine(app, stage)];
  return row >= 0 && line !== null && run.events.line[row] !== line ? -1 : row;
}
