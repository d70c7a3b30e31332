// The Gantt chart, and the methods side by side on its time axis.

import { axisBottom, label, picture, rect, rule, scale, ticks } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { colour, pressable } from "../../shell/parts.js";
import { amount, clipped, outline, paint } from "./marks.js";
import { links, times } from "./times.js";

const LEFT = 68;
const RIGHT = 10;
const TOP = 4;
const AXIS = 36;
const TALLEST_LANE = 26;
const NAMED_LANE = 14;
const MOST_TALL_LANES = 2000;
const METHOD_ROW = 21;
const METHOD_TEXT = 215;
const MOST_ARROWS = 400;

function bars(now, x, laneOf, lane) {
  const [from, to] = x.domain;
  const gap = lane >= 8 ? 3 : lane >= 3 ? 1 : 0;
  const boxes = [];
  now.start.forEach((start, task) => {
    const y = start <= to && now.finish[task] >= from ? laneOf(task) : null;
    if (y === null) return;
    const [left, right] = [x(Math.max(start, from)), x(Math.min(now.finish[task], to))];
    boxes.push({ task, x: left, y: y + gap / 2, width: right - left - (right - left > 3 ? 1 : 0), height: lane - gap });
  });
  return boxes;
}

/** The transfers that hold up the critical path, and those of the selected task: from the send to the arrival. */
function transfers({ graph, now, task }, x, middleOf) {
  const { source, target } = graph.edges;
  const own = task === null ? [] : [...links(graph).into[task], ...links(graph).outOf[task]];
  const shown = (edge) => now.core[source[edge]] !== now.core[target[edge]] || now.core[source[edge]] < 0;
  const inView = (edge) => now.finish[source[edge]] <= x.domain[1] && now.finish[source[edge]] + now.cost(edge) >= x.domain[0];
  const edges = [...new Set([...own, ...Array.from(source.keys()).filter(now.isCritical)])].filter((edge) => shown(edge) && inView(edge));
  const arrows = edges.flatMap((edge) => {
    const [y1, y2] = [middleOf(source[edge]), middleOf(target[edge])];
    const sent = now.finish[source[edge]];
    return y1 === null || y2 === null ? [] : [[x(sent), y1, x(sent + now.cost(edge)), y2]];
  });
  const d = arrows.map(([x1, y1, x2, y2]) => `M${x1} ${y1}L${x2} ${y2}`).join("");
  const heads = arrows.length <= MOST_ARROWS && arrows.map(([, , cx, cy]) => s("circle", { cx, cy, r: 2.2, fill: colour("transfer") }));
  return [s("path", { d, fill: "none", stroke: colour("transfer"), "stroke-width": heads ? 1.4 : 0.5, class: "pv-schedule-transfers" }), heads];
}

function boundLine(x, bound, top, bottom) {
  return bound >= x.domain[0] && bound <= x.domain[1] && rule(x(bound), top, x(bound), bottom, { stroke: colour("text"), "stroke-dasharray": "3 3", class: "pv-schedule-bound" });
}

/** All lanes fit the `room`, unless `view.tall` gives each the height of a name. In a replay, a last lane has the critical tasks that are not placed yet. */
export function drawGantt(view, width, room) {
  const { graph, plan, now, task, step } = view;
  const spare = step === null ? 0 : 18;
  const fitting = Math.min(TALLEST_LANE, (room - TOP - AXIS - spare) / Math.max(1, plan.used));
  const canGrow = fitting < NAMED_LANE && plan.used <= MOST_TALL_LANES;
  const lane = canGrow && view.tall ? NAMED_LANE : fitting >= 8 ? Math.floor(fitting) : fitting;
  const lanesEnd = TOP + lane * plan.used;
  const bottom = lanesEnd + spare;
  const x = scale(view.window ?? view.whole, [LEFT, width - RIGHT]);
  const waits = (one) => now.core[one] < 0 && (now.slack[one] === 0 || one === task);
  const waiting = bars(now, x, (one) => (waits(one) ? lanesEnd + 2 : null), spare - 2).sort((a, b) => a.x - b.x);
  waiting.forEach((box, at) => (box.covered = box.x < waiting[at - 1]?.x + waiting[at - 1]?.width || waiting[at + 1]?.x < box.x + box.width));
  const boxes = [...bars(now, x, (one) => (now.core[one] < 0 ? null : TOP + now.core[one] * lane), lane), ...waiting];
  const middleOf = (one) => (now.core[one] >= 0 ? TOP + (now.core[one] + 0.5) * lane : waits(one) ? lanesEnd + 1 + spare / 2 : null);
  const named = ticks([0, plan.used - 1], (lane * (plan.used - 1)) / 13, { least: 1 }).filter((core) => !spare || (plan.used - core) * lane >= 8);
  const marks = ticks(x.domain, width / 110);
  const unit = graph.estimated ? "time, estimated: 1 is the time to send a byte" : "time, in the unit of the weights";
  const element = picture(
    width,
    bottom + AXIS,
    "Gantt chart",
    marks.map((time) => rule(x(time), TOP, x(time), bottom, { stroke: colour("fill") })),
    lane >= 8 && named.map((core) => rule(LEFT, TOP + (core + 0.5) * lane, width - RIGHT, TOP + (core + 0.5) * lane, { stroke: colour("fill") })),
    named.map((core) => label(LEFT - 8, TOP + (core + 0.5) * lane, `core ${core}`, { class: "pv-end" })),
    spare > 0 && label(LEFT - 8, lanesEnd + 1 + spare / 2, "not placed", { class: "pv-end" }),
    clipped(LEFT - 3, width, bottom + 3, paint(boxes, now, graph.ids), transfers(view, x, middleOf), outline(boxes.find((box) => box.task === task))),
    boundLine(x, plan.bound, 0, bottom),
    rule(LEFT, bottom, width - RIGHT, bottom),
    axisBottom(x, bottom, marks.filter((time) => x(time) < width - 22), count, unit),
  );
  return { x, boxes, canGrow, element };
}

/** A row for each method: its whole schedule in small, with the window of the Gantt chart on the chosen one. */
export function drawMethods({ graph, plans, offered, algorithm, window }, width, onchoose) {
  const all = Object.values(plans);
  const x = scale([0, Math.max(...all.map((plan) => plan.makespan))], [LEFT, width - METHOD_TEXT]);
  const shortest = Math.min(...all.map((plan) => plan.makespan));
  const rows = offered.map((name, index) => {
    const [title, plan, y, chosen] = [graph.titles[name], plans[name], index * METHOD_ROW, name === algorithm];
    const strong = chosen ? "pv-strong pv-bold" : "";
    const row = (...marks) => s(
      "g",
      { class: "pv-schedule-method", role: "button", "aria-label": title, "aria-pressed": String(chosen), ...pressable(() => onchoose(name)) },
      rect(0, y, width, METHOD_ROW, { fill: colour(chosen ? "band" : "paper"), rx: 3 }),
      label(LEFT - 8, y + METHOD_ROW / 2, title, { class: `pv-end ${strong}` }),
      marks,
    );
    if (!plan) return row(label(LEFT, y + METHOD_ROW / 2, "Slow on a graph of this size: click to run it"));
    const now = times(graph, plan);
    const lane = (METHOD_ROW - 6) / Math.max(1, plan.used);
    const longer = plan.makespan / shortest - 1;
    const [from, to] = chosen && window ? window.map((time) => x(Math.min(time, x.domain[1]))) : [];
    return row(
      rect(LEFT, y + 3, x(plan.makespan) - LEFT, METHOD_ROW - 6, { fill: colour("fill") }),
      paint(bars(now, x, (task) => y + 3 + now.core[task] * lane, lane), now),
      from !== undefined && rect(from, y + 1, Math.max(2, to - from), METHOD_ROW - 2, { fill: "none", stroke: colour("text"), "stroke-width": 1.5 }),
      label(width - 150, y + METHOD_ROW / 2, amount(plan.makespan), { class: `pv-end pv-strong ${strong}` }),
      label(width - 84, y + METHOD_ROW / 2, longer > 1e-12 ? `+${(longer * 100).toFixed(longer < 0.001 ? 2 : 1)}%` : "shortest", { class: "pv-end" }),
      label(width - RIGHT, y + METHOD_ROW / 2, plural(plan.used, "core"), { class: "pv-end" }),
    );
  });
  const bottom = rows.length * METHOD_ROW;
  const { bound } = all[0];
  const element = picture(width, bottom + 14, "Methods side by side", rows, boundLine(x, bound, 0, bottom + 12));
  const onLeft = x(bound) > LEFT + 130;
  element.append(label(x(bound) + (onLeft ? -5 : 5), bottom + 7, `lower bound ${amount(bound)}`, { class: onLeft && "pv-end" }));
  element.setAttribute("role", "group");
  return element;
}
