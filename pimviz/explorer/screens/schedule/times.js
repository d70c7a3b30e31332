// A graph's links, and the times of a schedule: the finished one, or DCP's after any of its steps.

const ROUNDING = 1e-12;
const linked = new WeakMap();
const timed = new WeakMap();

/** For each task, the numbers of the edges that come `into` it and go `outOf` it. */
export function links(graph) {
  if (!linked.has(graph)) {
    const [into, outOf] = [0, 1].map(() => graph.ids.map(() => []));
    graph.edges.source.forEach((source, edge) => {
      outOf[source].push(edge);
      into[graph.edges.target[edge]].push(edge);
    });
    linked.set(graph, { into, outOf });
  }
  return linked.get(graph);
}

/** The longest path up to each task, in `order`: over the edges at it, and over the task before it on its core. */
function longestPaths(graph, order, core, edgesAt, otherEnd, cost) {
  const before = new Float64Array(order.length);
  const free = new Float64Array(order.length);
  const { weight } = graph.tasks;
  for (const task of order) {
    let ready = core[task] < 0 ? 0 : free[core[task]];
    for (const edge of edgesAt[task]) ready = Math.max(ready, before[otherEnd[edge]] + weight[otherEnd[edge]] + cost(edge));
    before[task] = ready;
    if (core[task] >= 0) free[core[task]] = ready + weight[task];
  }
  return before;
}

/**
 * Each task's `core` (-1 until it is placed), `start`, `finish` and `slack` after `step` decisions, or at the end.
 * DCP never reorders a core's list, so the finished order holds at every step.
 */
export function times(graph, plan, step = null) {
  if (step === null && timed.has(plan)) return timed.get(plan);
  const { source, target, weight } = graph.edges;
  const { into, outOf } = links(graph);
  const core = Int32Array.from(plan.core);
  if (step !== null) for (const task of plan.steps.subarray(step)) core[task] = -1;
  const cost = (edge) => (core[source[edge]] >= 0 && core[source[edge]] === core[target[edge]] ? 0 : weight[edge]);

  const start = longestPaths(graph, plan.order, core, into, source, cost);
  const rest = longestPaths(graph, plan.order.toReversed(), core, outOf, target, cost);
  const finish = start.map((begin, task) => begin + graph.tasks.weight[task]);
  const length = finish.reduce((most, end) => Math.max(most, end), 0);
  const rounded = (gap) => (gap <= length * ROUNDING ? 0 : gap);
  const slack = finish.map((end, task) => rounded(length - end - rest[task]));
  const holds = (edge) => rounded(start[target[edge]] - finish[source[edge]] - cost(edge)) === 0;
  const isCritical = (edge) => slack[target[edge]] === 0 && holds(edge);
  const result = { core, start, finish, slack, length, cost, holds, isCritical };
  if (step === null) timed.set(plan, result);
  return result;
}

/** The tasks within `reach` edges before or after one task. */
export function neighbourhood(graph, task, reach) {
  const { into, outOf } = links(graph);
  const found = new Set([task]);
  for (const [edgesAt, otherEnd] of [[into, graph.edges.source], [outOf, graph.edges.target]]) {
    let rim = [task];
    for (let hop = 0; hop < reach; hop++) {
      rim = [...new Set(rim.flatMap((near) => edgesAt[near].map((edge) => otherEnd[edge])))];
      for (const near of rim) found.add(near);
    }
  }
  return found;
}
