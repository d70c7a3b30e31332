// Schedule: playing the replay and following the selected task; and, in a report, picking tasks and zooming.

import { button, picker } from "../../shell/parts.js";
import { applyPick, withRange } from "../../shell/picks.js";
import { row, rowCount } from "../../shell/table-data.js";
import { refilled } from "./boxes.js";

/** @import { App } from "../../shell/app.js" */
/** @import { Panel } from "../../shell/panel.js" */
/** @import { Data, Draft, Script, Selection } from "../../shell/types.js" */

const PLAY_MS = 15_000;
const SLOWEST_STEP_MS = 600;
const FASTEST_STEP_MS = 80;
const [METHODS, GRAPH, GANTT] = ["Methods side by side", "Task graph", "Gantt chart"];
const WINDOWS = { [GRAPH]: "graph_window", [GANTT]: "gantt_window" };

/** @param {Data} place @param {number} line */
const holds = (place, line) => place.lines !== null && place.lines[0] <= line && line <= place.lines[1];

/** Show the selected task in a report's view, and give its place. @param {App} app @param {Draft} draft */
async function pickTask(app, draft) {
  const { task, line, around } = app.selection;
  draft.shown.add("line");
  if (draft.data.picks === undefined || (task ?? line) === undefined) return draft.data.picked;
  /** @type {Data[]} */
  const picks = await app.load(draft.data.picks);
  const place = picks.find((each) => (task === undefined ? holds(each, line) : each.pick.selection.task === task));
  if (place && !draft.data.picked) await applyPick(app, draft, place.pick);
  if (around && (place?.around ?? null) !== null) draft.figures[GRAPH] = await app.load(place.around);
  return place ?? null;
}

/** @param {App} app @param {Draft} draft @param {boolean} isAround */
async function zoom(app, draft, isAround) {
  for (const [name, key] of Object.entries(WINDOWS)) {
    const span = app.selection[key];
    if (!span || (isAround && name === GRAPH)) continue;
    const { data, layout } = withRange(draft.figures[name], span);
    draft.figures[name] = { layout, data: draft.data.boxes ? refilled(data, await app.load(draft.data.boxes[name]), span) : data };
  }
  const window = app.selection.gantt_window;
  if (!window) return;
  const { data, layout } = draft.figures[METHODS];
  const frame = { x0: window[0], x1: Math.min(window[1], layout.xaxis.range[1]), visible: true };
  draft.figures[METHODS] = { data, layout: { ...layout, shapes: layout.shapes.with(0, { ...layout.shapes[0], ...frame }) } };
  draft.arguments.window = window;
  draft.makeFrame = async () => {
    const tasks = await app.load(draft.frame ?? 0);
    const rows = Array.from({ length: rowCount(tasks) }, (_, at) => row(tasks, at));
    const within = rows.filter(({ start, finish }) => finish >= window[0] && start <= window[1]);
    return Object.fromEntries(Object.keys(tasks).map((name) => [name, within.map((each) => each[name])]));
  };
}

/** @param {App} app @param {Panel} panel @returns {Script} */
export function mount(app, panel) {
  /** The selection that was drawn last. @type {Selection} */
  let last = {};
  let isClicked = false;
  /** @type {ReturnType<typeof setInterval> | undefined} */
  let playing;
  const playButton = button("Play", () => (playing ? stop() : play()), "Play DCP's decisions one by one");

  function stop() {
    clearInterval(playing);
    playing = undefined;
    playButton.textContent = "Play";
  }

  function play() {
    const { steps, replaying } = panel.draft?.data ?? {};
    const [first, least, total] = steps;
    const pause = Math.min(SLOWEST_STEP_MS, Math.max(FASTEST_STEP_MS, (PLAY_MS * least) / total));
    const stride = least * Math.ceil((total * pause) / (PLAY_MS * least) - 1e-9);
    const show = (/** @type {number} */ replay) => app.select({ ...replaying, replay }, { gesture: true });
    show(app.selection.replay < total ? app.selection.replay : first);
    playButton.textContent = "Pause";
    playing = setInterval(() => {
      if (!(app.selection.replay < total) || !panel.element.isConnected) stop();
      else if (!panel.drawing) show(Math.min(total, app.selection.replay + stride));
    }, pause);
  }

  /** Of a task and a line that disagree, the newer stays. A task that a link or a key chose is brought into view. @param {Data} place */
  function follow(place) {
    const { selection } = app;
    const isNew = selection.task !== last.task || selection.line !== last.line;
    /** @type {Selection} */
    const patch = {};
    if (place?.lines && "task" in selection && "line" in selection && !holds(place, selection.line)) {
      patch[selection.task === last.task ? "task" : "line"] = null;
    }
    for (const key of place && isNew && !isClicked && "tab" in last ? Object.values(WINDOWS) : []) {
      const [span, at] = [selection[key], place.at[key]];
      if (span && (at < span[0] || at > span[1])) patch[key] = span.map((/** @type {number} */ end) => end + at - (span[0] + span[1]) / 2);
    }
    [last, isClicked] = [selection, false];
    if (Object.keys(patch).length) app.select(patch, { amend: true });
  }

  return {
    click() {
      isClicked = true;
      return undefined;
    },
    async fill(draft) {
      if (!draft.data.steps) return;
      const { selection } = app;
      const place = app.live ? draft.data.picked : await pickTask(app, draft);
      if (!app.live) await zoom(app, draft, Boolean(selection.around && place?.around !== undefined && place.around !== null));
      draft.slots.play = playButton;
      const fit = () => app.select({ graph_window: null, gantt_window: null });
      if (selection.graph_window || selection.gantt_window) draft.slots.fit = button("Fit", fit);
      const narrow = (/** @type {boolean} */ around) => app.select({ around: around || null, graph_window: null });
      const options = ["all tasks", "around this task"].map((text, at) => [at > 0, text]);
      if (place && place.around !== null)
        draft.slots.around = picker("Show", options, Boolean(selection.around), narrow, { showLabel: false });
      if (!panel.isBehind) follow(place);
    },
  };
}
