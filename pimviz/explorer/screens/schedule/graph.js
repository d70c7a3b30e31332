// The task graph, from left to right.

import { label, picture, scale } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { colour } from "../../shell/parts.js";
import { clipped, outline, paint } from "./marks.js";

/** With more edges than this in view, they are a solid grey: only those of the critical path and the selection stay. */
const MOST_EDGES = 25_000;
const ROOM_BELOW = 4;

/** Where the `tasks` go when they are drawn alone: in their columns and order, with the gaps closed. */
export function arrange(graph, tasks) {
  const { column, height } = graph.tasks;
  const columns = [...Map.groupBy(tasks, (task) => column[task])].sort(([a], [b]) => a - b).map(([, members]) => members);
  const places = columns.flatMap((members, at) =>
    members.sort((a, b) => height[a] - height[b]).map((task, rank) => ({ task, column: at, height: (rank + 0.5) / members.length, crowd: members.length })),
  );
  return { places, whole: [-0.5, Math.max(1, columns.length) - 0.5], widest: columns.reduce((most, members) => Math.max(most, members.length), 1) };
}

function curve(from, to, pitch) {
  const [x1, y1, x2, y2] = [from.x + from.width, from.y + from.height / 2, to.x, to.y + to.height / 2].map((value) => Math.round(value * 10) / 10);
  const pull = Math.round(Math.min((x2 - x1) / 2, pitch));
  // A level edge that skips a column would run through the tasks there.
  const bulge = x2 - x1 > pitch && Math.abs(y2 - y1) < from.height ? -Math.round(from.height * 1.3 + 2) : 0;
  return `M${x1} ${y1}C${x1 + pull} ${y1 + bulge} ${x2 - pull} ${y2 + bulge} ${x2} ${y2}`;
}

/** `view` has `graph`, `now`, `task`, the `arranged` tasks, and the `span` of columns on show. */
export function drawGraph({ graph, now, task, arranged, span }, width, height) {
  const x = scale(span ?? arranged.whole, [0, width]);
  const pitch = x(1) - x(0);
  const longest = graph.ids.reduce((most, id) => Math.max(most, String(id).length), 2);
  const boxWidth = Math.max(1, Math.min(pitch * 0.6, Math.min(longest, 14) * 6.2 + 12));
  const room = height - ROOM_BELOW;
  const boxOf = new Map();
  for (const { task: placed, column, height: share, crowd } of arranged.places) {
    const tall = Math.max(1, Math.min(17, (room / crowd) * 0.8, boxWidth * 1.2));
    const wide = tall < 11 ? Math.min(boxWidth, Math.max(6, tall * 2.5)) : boxWidth;
    boxOf.set(placed, { task: placed, x: x(column) - wide / 2, y: share * room - tall / 2 + 2, width: wide, height: tall });
  }
  const boxes = [...boxOf.values()].filter((box) => box.x + box.width >= 0 && box.x <= width);

  const inView = ({ source, target }) => Array.from(source.keys()).filter((edge) => boxOf.get(source[edge])?.x <= width && boxOf.get(target[edge])?.x >= 0);
  const lines = (edges, chosen, attributes) => {
    const d = chosen.map((edge) => curve(boxOf.get(edges.source[edge]), boxOf.get(edges.target[edge]), pitch)).join("");
    return d && s("path", { d, fill: "none", ...attributes });
  };
  const { edges, missed } = graph;
  const visible = inView(edges).filter((edge) => !edges.hidden?.[edge] || now.isCritical(edge));
  const plain = visible.length <= MOST_EDGES ? visible : [];
  const isOver = (edge) => edges.used_bytes?.[edge] < edges.bytes?.[edge];
  const faint = { "stroke-opacity": Math.max(0.22, Math.min(1, 16 / Math.sqrt(plain.length))), "stroke-width": plain.length > 600 ? 0.6 : 1 };
  const touches = (edge) => edges.source[edge] === task || edges.target[edge] === task;
  const marks = [
    lines(edges, visible.filter(now.isCritical), { stroke: colour("crossbar"), "stroke-width": boxes.length > 300 ? 1.2 : 3.5, "stroke-opacity": boxes.length > 300 ? 0.9 : 0.5, class: "pv-schedule-critical-edges" }),
    lines(edges, plain.filter((edge) => !isOver(edge)), { stroke: colour("waiting"), ...faint }),
    lines(edges, plain.filter(isOver), { stroke: colour("memory"), ...faint, class: "pv-schedule-overestimated" }),
    missed && lines(missed, inView(missed), { stroke: colour("fault"), "stroke-width": 1.3, "stroke-dasharray": "4 3", class: "pv-schedule-missed" }),
    lines(edges, visible.filter(touches), { stroke: colour("text"), "stroke-width": 1.3 }),
    paint(boxes, now, graph.ids),
    outline(boxOf.get(task)),
  ];
  const empty = graph.ids.length === 0 && label(0, 20, "The graph has no tasks.");
  return { x, boxes, leftOut: visible.length - plain.length, element: picture(width, height, "Task graph", clipped(0, width, height, marks), empty) };
}
