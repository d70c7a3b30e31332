// Schedule: how should these tasks share cores?

import { h, replace } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { ZOOM_KEYS, clampWindow, hover, zoomable } from "../../shell/gestures.js";
import { button, caption, legend, link, picker, slider, spacer, toolbar } from "../../shell/parts.js";
import { drawGantt, drawMethods } from "./gantt.js";
import { arrange, drawGraph } from "./graph.js";
import { inspect, taskName } from "./inspector.js";
import { amount, taskAt } from "./marks.js";
import { links, neighbourhood, times } from "./times.js";

const REACH = 2;
const PLAY_SECONDS = 15;
const SLOWEST_STEP_MS = 600;
const FASTEST_STEP_MS = 80;
const arrangements = new WeakMap();

/** The selected task's row. A line that was selected elsewhere goes before the task that was selected here. */
function selectedTask(graph, { task, line }) {
  const { line: first, last_line: last } = graph.tasks;
  const atLine = first ? first.findIndex((from, row) => from <= line && line <= last[row]) : -1;
  const row = atLine >= 0 ? atLine : graph.ids.indexOf(task);
  return row < 0 ? null : row;
}

/** Everything that the pictures need, for the present selection. Null for a stage that a report left out. */
async function load(app) {
  const { selection, stage } = app;
  const ask = { stage, hidden: selection.hidden_edges && app.can("schedule.graph", { stage, hidden: true }) ? true : null };
  if (!app.can("schedule.graph", ask)) return null;
  const graph = await app.ask("schedule.graph", ask);
  const can = (cores, algorithm) => app.can("schedule.plan", { ...ask, cores, algorithm });
  const choices = [...new Set([...graph.cores, selection.cores])].filter((cores) => Number.isInteger(cores) && cores >= 0 && can(cores, "heft")).sort((a, b) => a - b);
  const cores = choices.includes(selection.cores) ? selection.cores : graph.given.cores;
  const offered = Object.keys(graph.titles).filter((name) => can(cores, name));
  const replaying = Number.isInteger(selection.replay) && offered.includes("dcp");
  const algorithm = replaying ? "dcp" : offered.includes(selection.algorithm) ? selection.algorithm : graph.given.algorithm;
  const plans = {};
  for (const name of new Set([...graph.algorithms, algorithm])) plans[name] = await app.ask("schedule.plan", { ...ask, cores, algorithm: name });

  const plan = plans[algorithm];
  const step = replaying ? Math.max(0, Math.min(selection.replay, graph.ids.length)) : null;
  const lengths = replaying && [times(graph, plan, 0).length, ...plan.lengths];
  const whole = [0, (replaying ? Math.max(...lengths) : plan.makespan) || 1];
  const task = selectedTask(graph, selection) ?? (step ? plan.steps[step - 1] : null);
  return { graph, plans, plan, offered, algorithm, choices, cores, step, lengths, whole, task, hidden: ask.hidden, now: times(graph, plan, step) };
}

function headline({ graph, plan, plans, algorithm, step, lengths, now }) {
  if (step === null) {
    const rivals = Object.keys(plans).filter((name) => name !== algorithm && graph.titles[name] !== plan.method);
    const others = rivals.map((name) => `${graph.titles[name]} takes ${amount(plans[name].makespan)}`);
    const unit = graph.estimated ? "A unit of time is that of sending one byte." : "Times are in the unit of the weights.";
    return [plan.headline, [`Made by ${plan.method}`, others.join(", "), unit].filter(Boolean).join(". ")];
  }
  const critical = `The critical path has ${plural(now.slack.filter((slack) => slack === 0).length, "task")}.`;
  if (step === 0) return [`Before DCP starts, every edge costs its weight: the length is ${amount(now.length)}`, critical];
  const [task, before] = [plan.steps[step - 1], lengths[step - 1]];
  const change = lengths[step] === before ? "stays" : `${lengths[step] < before ? "falls" : "rises"} from ${amount(before)} to`;
  return [`Step ${count(step)}: DCP puts ${taskName(graph, task)} on core ${now.core[task]}; the length ${change} ${amount(now.length)}`, critical];
}

function footer({ graph, now, cores, algorithm }, leftOut) {
  const origin = graph.fromDump ? `Edges by Raptor's rule${graph.estimated ? ", weights estimated" : ""}; scheduled by pimviz, not by Raptor` : "Graph read; scheduled by pimviz";
  const shown = leftOut ? `${plural(leftOut, "edge")} too dense to draw: zoom in` : "none left out";
  const doubts = graph.notes.filter((note) => !/^(Raptor|task weights)/.test(note));
  const python = [`graph = ${graph.python}`, `result = pimviz.schedule(graph, cores=${cores || "None"}, algorithm="${algorithm}")`, "pimviz.plots.task_graph(result).show()", "pimviz.plots.gantt(result).show()", "result.tasks"];
  const csv = () => ({ id: graph.ids, core: now.core, start: now.start, finish: now.finish, slack: now.slack, ...(graph.tasks.line && { line: graph.tasks.line }) });
  const size = `${plural(graph.ids.length, "task")}, ${plural(graph.edges.source.length, "edge")}, ${shown}`;
  return [[origin, size, ...doubts].join(" · "), { csv, python: python.join("\n") }];
}

export function mount(app, panel) {
  const own = { around: false, tall: false, span: null, window: null, playing: null };
  const drawn = {};
  let view = null;
  const change = (patch) => Object.assign(own, patch) && panel.redraw();
  const [controls, methods, graphRow, graphBox, ganttCaption, replayControls, ganttBox] = Array.from({ length: 7 }, () => h("div"));
  const row = (element, ...children) => {
    element.className = "pv-schedule-row";
    return replace(element, children);
  };
  panel.body.append(controls, methods, graphRow, graphBox, row(h("div"), ganttCaption, replayControls), ganttBox);

  /** Select a task. One that is chosen by a link or a key is brought into view. */
  function choose(task, reveal = true) {
    if (task !== null && reveal) {
      const follow = (span, at) => span && (at < span[0] || at > span[1] ? span.map((end) => end + at - (span[0] + span[1]) / 2) : span);
      Object.assign(own, { window: follow(own.window, view.now.start[task]), span: own.around ? null : follow(own.span, view.graph.tasks.column[task]) });
    }
    const line = view.graph.tasks.line && { line: view.graph.tasks.line[task] ?? null, value: null };
    app.select({ task: view.graph.ids[task] ?? null, ...line });
  }

  function describe(task) {
    if (task === null) return null;
    const { graph, now } = view;
    const where = now.core[task] < 0 ? "not placed yet" : `core ${now.core[task]}`;
    const slack = now.slack[task] ? `slack ${amount(now.slack[task])}` : "on the critical path";
    return [h("b", null, taskName(graph, task)), ` ${graph.tasks.name?.[task] ?? ""}\n${where}, ${amount(now.start[task])} to ${amount(now.finish[task])}\n${slack}`];
  }

  for (const [box, name, key, whole] of [[graphBox, "graph", "span", () => view.arranged.whole], [ganttBox, "gantt", "window", () => view.whole]]) {
    const onclick = (x, y) => choose(taskAt(drawn[name].boxes, x, y), false);
    zoomable(box, { x: () => drawn[name].x, whole, least: key === "span" ? 3 : 1e-9, onwindow: (window) => change({ [key]: window }), onclick });
    hover(box, (x, y) => describe(taskAt(drawn[name].boxes, x, y)));
  }

  panel.body.addEventListener("keydown", (event) => {
    if (!view || event.target.matches("select") || event.ctrlKey || event.metaKey || event.altKey) return;
    const { graph, now, task, plan } = view;
    const byStart = () => Array.from(plan.order).sort((a, b) => now.start[a] - now.start[b]);
    const beside = (tasks, step) => tasks.at(task === null && step < 0 ? -1 : (tasks.indexOf(task) + step) % tasks.length);
    const next = {
      n: () => beside(byStart(), 1),
      p: () => beside(byStart(), -1),
      c: () => beside(byStart().filter((one) => now.slack[one] === 0), 1),
      w: () => graph.edges.source[links(graph).into[task]?.find(now.holds)],
    }[event.key]?.();
    if (next !== undefined) choose(next);
  });

  const showStep = (replay) => app.select({ replay, task: null, ...(view.graph.tasks.line && { line: null }) }, { gesture: true });
  const stop = () => {
    clearInterval(own.playing);
    change({ playing: null });
  };
  function play() {
    if (own.playing) return stop();
    const total = view.graph.ids.length;
    const pause = Math.min(SLOWEST_STEP_MS, Math.max(FASTEST_STEP_MS, (PLAY_SECONDS * 1000) / total));
    const stride = Math.ceil((total * pause) / (PLAY_SECONDS * 1000) - 1e-9);
    own.playing = setInterval(() => {
      if (view.step === null || view.step >= total || !panel.body.isConnected) return stop();
      showStep(Math.min(total, view.step + stride));
    }, pause);
    showStep(view.step === null || view.step >= total ? 0 : view.step);
    panel.redraw();
  }
  const playButton = button("Play", play, "Play DCP's decisions one by one");
  const stepText = (step) => (view.step === null ? "Replay DCP" : `step ${count(step)} of ${count(view.graph.ids.length)}`);
  const stepper = slider("Replay DCP", 0, stepText, showStep);
  row(replayControls, stepper, playButton);

  function drawControls() {
    const { graph, choices, cores, hidden, step, task } = view;
    const options = choices.map((choice) => [choice, choice ? count(choice) : "no limit"]);
    const edges = [[null, "by Raptor's rule"], [true, "with those it misses"]];
    const isOver = graph.edges.bytes?.some((sent, edge) => graph.edges.used_bytes[edge] < sent);
    replace(controls, toolbar(
      picker("Cores", options, cores, (choice) => app.select({ cores: choice })),
      graph.canAddMissed && picker("Edges", edges, hidden, (choice) => app.select({ hidden_edges: choice })),
      spacer(),
      legend([["crossbar", "critical path"], ["pale", "has slack"], ["transfer", "transfer"]]),
      (own.span || own.window) && button("Fit", () => change({ span: null, window: null })),
    ));
    row(
      graphRow,
      caption("Task graph", step === null ? "data flows to the right" : "hollow tasks are not placed yet"),
      legend([isOver && ["memory", "overestimated edge"], graph.missed && ["hatch", "missed edge"]]),
      task !== null && picker("Show", [[false, "all tasks"], [true, "around this task"]], own.around, (around) => change({ around, span: null }), { showLabel: false }),
    );
    replayControls.hidden = !view.plans.dcp || graph.ids.length === 0;
    stepper.querySelector("input").max = graph.ids.length;
    stepper.set(step ?? 0);
    playButton.textContent = own.playing ? "Pause" : "Play";
  }

  function drawPictures() {
    const { graph, plan, task } = view;
    if (!arrangements.has(graph)) arrangements.set(graph, arrange(graph, graph.ids.keys()));
    view.arranged = own.around && task !== null ? arrange(graph, neighbourhood(graph, task, REACH)) : arrangements.get(graph);
    view.span = own.span && clampWindow(own.span, view.arranged.whole);
    view.window = own.window && clampWindow(own.window, view.whole);
    replace(methods, drawMethods(view, panel.width, (algorithm) => app.select({ algorithm, replay: null })));
    const room = panel.height - controls.offsetHeight - methods.offsetHeight - 2 * graphRow.offsetHeight - 12;
    const ganttWants = Math.min(plan.used * 26 + 58, room * 0.56);
    const graphHeight = Math.round(Math.max(110, Math.min(room - ganttWants, arrangements.get(graph).widest * 36 + 20)));
    drawn.graph = drawGraph(view, panel.width, graphHeight);
    drawn.gantt = drawGantt({ ...view, tall: own.tall }, panel.width, Math.max(130, room - graphHeight));
    const lanes = drawn.gantt.canGrow && link(own.tall ? "Fit lanes" : "Tall lanes", () => change({ tall: !own.tall }));
    row(ganttCaption, caption("Gantt chart", view.step === null ? graph.titles[view.algorithm] : "DCP so far"), lanes);
    replace(graphBox, drawn.graph.element);
    replace(ganttBox, drawn.gantt.element);
  }

  return {
    keys: [...ZOOM_KEYS, ["n, p", "next, previous task"], ["c", "next critical task"], ["w", "the task that it waits for"]],
    close: () => clearInterval(own.playing),
    async update() {
      const loaded = await load(app);
      if (loaded?.graph.ids.length !== view?.graph.ids.length) Object.assign(own, { span: null, window: null });
      view = loaded;
      panel.body.hidden = !view;
      if (!view) {
        panel.headline("This stage's schedule is not in the report", "Export the report with this stage selected to have it.");
        panel.inspect();
        return panel.footer("");
      }
      panel.headline(...headline(view));
      panel.inspect(inspect(app, view, choose));
      drawControls();
      drawPictures();
      panel.footer(...footer(view, drawn.graph.leftOut));
    },
  };
}
