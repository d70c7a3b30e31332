// The parameters, ranked by what halving and doubling each does to latency and energy.

import { label, picture, rect, rule, scale } from "../../shell/chart.js";
import { s } from "../../shell/dom.js";
import { known, shorten } from "../../shell/format.js";
import { colour, pressable } from "../../shell/parts.js";
import { change } from "./measures.js";

const NAMES = 205;
const HEAD = 18;
const ROW = 23;
const ROOM_FOR_TEXT = 46;
const WAYS = [["halved", "pale"], ["doubled", "crossbar"]];

/** How many rows fit a height. */
export const ranksWithin = (height) => Math.floor((height - HEAD) / ROW);

/** What a row says, for hover. */
export function describeRank(rank) {
  const step = ([way]) => known(rank[`latency_${way}`]) && `${way} to ${rank[way]}: latency ${change(rank[`latency_${way}`])}, energy ${change(rank[`energy_${way}`])}`;
  return [`${rank.key} = ${rank.value}`, ...WAYS.map(step), rank.cause].filter(Boolean).join("\n");
}

/** `onpick(rank)`, where given, makes each row a button. */
export function drawRanks(ranks, width, onpick) {
  const half = (width - NAMES) / 2;
  const height = HEAD + ranks.length * ROW;
  const all = ranks.flatMap((rank) => ["latency", "energy"].flatMap((measure) => WAYS.map(([way]) => rank[`${measure}_${way}`] ?? 0)));
  const domain = [Math.min(0, ...all), Math.max(0, ...all)];
  const sides = ["latency", "energy"].map((measure, at) => ({ measure, x: scale(domain, [NAMES + at * half + ROOM_FOR_TEXT, NAMES + (at + 1) * half - ROOM_FOR_TEXT]) }));
  const bars = (rank, y) => sides.map(({ measure, x }) => WAYS.map(([way, paint], at) => {
    const share = rank[`${measure}_${way}`];
    const top = y + 2 + at * 10;
    return Boolean(share) && [
      rect(Math.min(x(0), x(share)), top, Math.max(1, Math.abs(x(share) - x(0))), 9, { fill: colour(paint) }),
      label(x(share) + (share < 0 ? -4 : 4), top + 4.5, change(share), { "font-size": 10, class: share < 0 && "pv-end" }),
    ];
  }));
  const row = (rank, at) => s(
    "g",
    { class: "pv-sweep-rank", ...(onpick && { role: "button", "aria-label": `Sweep ${rank.name}`, ...pressable(() => onpick(rank)) }) },
    rect(0, HEAD + at * ROW, width, ROW, { fill: colour(at % 2 ? "paper" : "band") }),
    label(4, HEAD + (at + 0.5) * ROW, [s("tspan", { class: "pv-strong" }, rank.name), ` ${shorten(rank.value, 9)}`]),
    bars(rank, HEAD + at * ROW),
  );
  const element = picture(width, height, "Parameters by their effect", ranks.map(row), sides.map(({ measure, x }) => [
    label(x(0), 7, `change in ${measure}`, { class: "pv-middle" }),
    rule(x(0), HEAD, x(0), height, { stroke: colour("muted") }),
  ]));
  element.setAttribute("role", "group");
  return { element, rankAt: (y) => ranks[Math.floor((y - HEAD) / ROW)] };
}
