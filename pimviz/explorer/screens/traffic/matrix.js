// The source-by-target matrix. Where there are more cores than pixels, neighbours share a cell and are summed.

import { label, picture, rect, rects } from "../../shell/chart.js";
import { hover, pointer } from "../../shell/gestures.js";
import { colour, muted } from "../../shell/parts.js";
import { GLOBAL_MEMORY, placeName } from "../timeline/words.js";
import { SHADES, flowText, inkOf, shadeOf, total } from "./flows.js";

const [LEFT, TOP] = [46, 34];
const LARGEST_CELL = 36;
const SMALLEST_CELL = 3;

const shortName = (core) => (core === GLOBAL_MEMORY ? "mem" : core < 0 ? "?" : String(core));

/** The cores in groups, one for each row and column. Global memory, and a core that is not known, stand alone. */
function groupsOf({ places, flows }, most) {
  const cores = places.map(({ core }) => core);
  const others = [...new Set(flows.flatMap(({ source, target }) => [source, target]))].filter((core) => core < 0).sort((a, b) => b - a);
  const size = Math.ceil(cores.length / Math.max(1, most - others.length)) || 1;
  const groups = Array.from({ length: Math.ceil(cores.length / size) }, (_, index) => cores.slice(index * size, (index + 1) * size));
  return [...groups, ...others.map((core) => [core])];
}

export function matrix(scene, width, height) {
  const { flows, measure, core, flow: chosen, select } = scene;
  const room = Math.min(width - LEFT, height - TOP) - 2;
  const groups = groupsOf(scene, Math.floor(room / SMALLEST_CELL));
  const cell = Math.min(LARGEST_CELL, Math.floor(room / Math.max(1, groups.length)));
  const side = cell * groups.length;
  const indexOf = new Map(groups.flatMap((group, index) => group.map((member) => [member, index])));
  const cells = new Map();
  for (const flow of flows) {
    const key = indexOf.get(flow.source) * groups.length + indexOf.get(flow.target);
    if (!cells.has(key)) cells.set(key, []);
    cells.get(key).push(flow);
  }
  const most = [...cells.values()].reduce((largest, members) => Math.max(largest, total(members, measure)), 0);
  const gap = cell >= 7 ? 1 : 0;
  const corner = (key) => [LEFT + (key % groups.length) * cell, TOP + Math.floor(key / groups.length) * cell];
  const layers = { transfer: SHADES.map(rects), memory: SHADES.map(rects) };
  for (const [key, members] of cells) layers[inkOf(members[0])][shadeOf(total(members, measure), most)].add(...corner(key), cell - gap, cell - gap);

  const every = (pixels) => [1, 2, 4, 8, 16, 32, 64].find((step) => step * cell >= pixels);
  const names = (step, draw) => {
    const special = groups.findIndex(([first]) => first < 0);
    const clear = (index) => special < 0 || special - index >= step;
    return groups.map(([first], index) => (first < 0 || (index % step === 0 && clear(index))) && draw(shortName(first), index * cell + cell / 2, indexOf.get(core) === index));
  };
  const look = (place, strong) => ({ class: `${place}${strong ? " pv-strong pv-bold" : ""}` });
  const band = { fill: colour("muted"), "fill-opacity": 0.14 };
  const at = indexOf.get(core) * cell;
  const svg = picture(
    LEFT + side + 14,
    TOP + side + 2,
    "Traffic from each source to each target",
    rect(LEFT, TOP, side, side, { fill: colour("band") }),
    indexOf.has(core) && [rect(LEFT, TOP + at, side, cell - gap, band), rect(LEFT + at, TOP, cell - gap, side, band)],
    Object.entries(layers).map(([ink, shades]) => shades.map((shade, index) => shade.path({ class: "pv-cells", fill: colour(ink), "fill-opacity": SHADES[index] }))),
    chosen && rect(LEFT + indexOf.get(chosen.target) * cell - 1, TOP + indexOf.get(chosen.source) * cell - 1, cell - gap + 2, cell - gap + 2, { fill: "none", stroke: colour("text"), "stroke-width": 2 }),
    names(every(12), (name, offset, strong) => label(LEFT - 5, TOP + offset, name, look("pv-end", strong))),
    names(every(cell >= 24 ? cell : 26), (name, offset, strong) => label(LEFT + offset, TOP - 9, name, look("pv-middle", strong))),
    label(LEFT + side / 2, 7, "to core", { class: "pv-middle" }),
    label(0, 0, "from core", { class: "pv-middle", transform: `translate(7 ${TOP + side / 2}) rotate(-90)` }),
  );
  svg.classList.add("pv-traffic-matrix");

  const under = (x, y) => {
    const [column, row] = [(x - LEFT) / cell, (y - TOP) / cell].map(Math.floor);
    return { source: groups[row], target: groups[column], members: (groups[row] && groups[column] && cells.get(row * groups.length + column)) || [] };
  };
  const groupName = (group) => (group.length > 1 ? `cores ${group[0]} to ${group.at(-1)}` : placeName(group[0]));
  hover(svg, (x, y) => {
    const { source, target, members } = under(x, y);
    const sums = { messages: total(members, "messages"), bytes: members.some((flow) => flow.bytes < 0) ? -1 : total(members, "bytes") };
    return source && target && [`${groupName(source)} → ${groupName(target)}\n`, members.length ? flowText(sums) : muted("nothing")];
  });
  svg.addEventListener("click", (event) => {
    const { source, target, members } = under(...pointer(event, svg));
    if (members.length) select(members.reduce((a, b) => (b[measure] > a[measure] ? b : a)));
    else if (source ?? target) select((source ?? target)[0]);
  });
  return { svg, most, inks: new Set(flows.map(inkOf)), summed: groups.length < indexOf.size };
}
