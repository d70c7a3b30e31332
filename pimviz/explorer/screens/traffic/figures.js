// The arrays of the matrix and of the grid, for other flows or another selection. `plots/network.py` and `network_grid.py` give the same.

import { worded } from "../timeline/figure.js";
import { polygons } from "../timeline/lanes.js";
import { GLOBAL_MEMORY } from "../timeline/words.js";
import { amountText, flowName, flowText, heaviest, placesOf, total, withMemory } from "./flows.js";

/** @import { Data } from "../../shell/types.js" */
/** @import { Arrays } from "../timeline/lanes.js" */
/** @import { Choice, Flow } from "./flows.js" */

const inkOf = (/** @type {Flow} */ flow) => (withMemory(flow) ? "memory" : "transfer");
const largest = (/** @type {number[]} */ amounts) => amounts.reduce((most, amount) => Math.max(most, amount), 1);

/** @param {Data} network @param {Flow[]} flows @param {Choice} choice @returns {Arrays} */
export function matrixArrays(network, flows, { measure, core, flow: chosen }) {
  const { groups, words } = network;
  const places = placesOf(network);
  /** @type {Map<number, Flow[]>} */
  const cells = new Map();
  for (const flow of flows) {
    const cell = places.get(flow.source).group * groups.length + places.get(flow.target).group;
    cells.set(cell, [...(cells.get(cell) ?? []), flow]);
  }
  const most = largest([...cells.values()].map((own) => total(own, measure)));
  const blank = () => groups.map(() => groups.map(() => null));
  /** @type {Arrays} */
  const arrays = {};
  for (const [cell, own] of cells) {
    const [row, column, ink] = [Math.floor(cell / groups.length), cell % groups.length, inkOf(own[0])];
    arrays[ink] ??= {
      z: blank(),
      hovertext: blank(),
      customdata: blank(),
      zmax: most,
      colorbar: { tickvals: [0, most], ticktext: ["0", amountText(most, measure)] },
    };
    arrays[ink].z[row][column] = total(own, measure);
    arrays[ink].hovertext[row][column] =
      `${worded(words.route, { source: groups[row], target: groups[column] })}<br>${flowText(network, own)}`;
    arrays[ink].customdata[row][column] = flowName(network, places, heaviest(own, measure)[0]);
  }
  for (const [ink, own] of Object.entries(arrays)) own.showscale = ink === "transfer" || !arrays.transfer;
  const band = (/** @type {number} */ end) => [places.get(end).group - 0.5, places.get(end).group + 0.5];
  const whole = [-0.5, groups.length - 0.5];
  if (core !== undefined)
    arrays.band = polygons(
      [
        [...whole, ...band(core)],
        [...band(core), ...whole],
      ],
      1,
    );
  if (chosen) arrays.frame = polygons([[...band(chosen[1]), ...band(chosen[0])]], 1);
  return arrays;
}

/** @param {Data} grid @param {Data} source @param {Data} target */
function arc(grid, source, target) {
  const centre = (/** @type {Data} */ own, /** @type {Data} */ other, /** @type {number} */ side) =>
    own.core < 0 ? [other.x + side, own.y - grid.half_memory] : [own.x, own.y];
  const [first, last] = [centre(source, target, 0.04), centre(target, source, -0.04)];
  const [dx, dy] = [last[0] - first[0], last[1] - first[1]];
  const bend = (Math.hypot(dx, dy) < 1.5 ? 0.16 : 0.85) / Math.hypot(dx, dy);
  const control = [first[0] + dx / 2 - dy * bend, first[1] + dy / 2 + dx * bend];
  const rim = (/** @type {number[]} */ at, /** @type {Data} */ own, /** @type {number} */ room) => {
    const share = ((own.core < 0 ? 0 : grid.half_node) + room) / Math.max(Math.abs(control[0] - at[0]), Math.abs(control[1] - at[1]));
    return at.map((value, axis) => value + (control[axis] - value) * share);
  };
  const [start, end] = [rim(first, source, 0), rim(last, target, grid.head)];
  const shares = Array.from({ length: grid.points }, (_, at) => at / (grid.points - 1));
  return [0, 1].map((axis) => shares.map((t) => (1 - t) ** 2 * start[axis] + 2 * t * (1 - t) * control[axis] + t ** 2 * end[axis]));
}

/** @param {Data} network @param {Flow[]} flows @param {Choice} choice @returns {Arrays} */
export function gridArrays(network, flows, { measure, core, flow: chosen }) {
  const { grid, words, colours } = network;
  const places = placesOf(network);
  const isStrong = (/** @type {Flow} */ { source, target }) =>
    chosen ? source === chosen[0] && target === chosen[1] : source === core || target === core;
  const placed = flows.filter(({ source, target }) => source !== target && places.get(source).y !== null && places.get(target).y !== null);
  const most = largest(flows.map((flow) => flow[measure]));
  /** @type {Arrays} */
  const arrays = {};
  for (const flow of heaviest(placed, measure)
    .sort((a, b) => Number(isStrong(b)) - Number(isStrong(a)))
    .slice(0, grid.most_arrows)) {
    const shade = Math.max(0, Math.ceil(Math.sqrt(total([flow], measure) / most) * grid.widths.length) - 1);
    const uid = `${isStrong(flow) ? "strong" : chosen || core !== undefined ? "faint" : "plain"}-${inkOf(flow)}-${shade}`;
    const [source, target] = [places.get(flow.source), places.get(flow.target)];
    const [x, y] = arc(grid, source, target);
    const hover = `${worded(words.route, { source: source.name, target: target.name })}<br>${flowText(network, [flow])}`;
    arrays[uid] ??= { x: [], y: [], hovertext: [], customdata: [] };
    const points = { x, y, hovertext: x.map(() => hover), customdata: x.map(() => flowName(network, places, flow)) };
    for (const [name, values] of Object.entries(points)) arrays[uid][name].push(...values, null);
  }
  const [sent, got] = [new Map(), new Map()];
  for (const flow of flows) {
    sent.set(flow.source, (sent.get(flow.source) ?? 0) + total([flow], measure));
    got.set(flow.target, (got.get(flow.target) ?? 0) + total([flow], measure));
  }
  const ends = [...places.keys()];
  for (const [uid, nodes] of Object.entries({
    cores: ends.filter((end) => end >= 0),
    global: ends.filter((end) => end === GLOBAL_MEMORY),
  })) {
    if (nodes.length === 0) continue;
    const moved = (/** @type {Map<number, number>} */ sums, /** @type {number} */ end) => amountText(sums.get(end) ?? 0, measure);
    arrays[uid] = {
      hovertext: nodes.map((end) => worded(words.node, { core: places.get(end).name, sent: moved(sent, end), got: moved(got, end) })),
      marker: { color: nodes.map((end) => (end === core ? colours.text : colours.fill)) },
      textfont: { color: nodes.map((end) => (end === core ? colours.paper : colours.text)) },
    };
  }
  return arrays;
}
