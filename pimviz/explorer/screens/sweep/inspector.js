// The Sweep screen's inspector: one point, the front, and the points that gave no result.

import { count, known, ns, pj, plural } from "../../shell/format.js";
import { h } from "../../shell/dom.js";
import { facts, fault, link, muted, paragraph, section, table } from "../../shell/parts.js";
import { row as rowOf } from "../../shell/table-data.js";
import { change } from "./measures.js";

const LISTED = 8;
const NO_OUTPUT = "No output is finished within sim_time.";

/** A point's results in a line, or why it has none. */
export function outcomeText(points, row) {
  const { status, cause } = rowOf(points.outcomes, row);
  return known(points.time[row]) ? `${ns(points.time[row])}, ${pj(points.energy[row])}` : cause ? `${status}: ${cause}` : NO_OUTPUT;
}

function against(title, { time, energy }, points, row) {
  const pairs = [["latency", change(points.time[row] / time - 1)], ["energy", change(points.energy[row] / energy - 1)]];
  return known(time) && known(points.time[row]) && section(title, facts(pairs));
}

function pointSections({ points, own, point, marked, perOutput }, actions) {
  const outcome = rowOf(points.outcomes, point);
  const each = perOutput ? " an output" : "";
  const other = marked !== null && marked !== point;
  const absent = actions.whyClosed(point);
  return [
    section(
      points.labels[point],
      known(points.time[point])
        ? [paragraph(points.front[point] ? "On the Pareto front." : "Another point is better in latency or energy, and no worse in the other."), facts([[`latency${each}`, ns(points.time[point])], [`energy${each}`, pj(points.energy[point])], known(outcome.power_mw) && ["power", `${count(Number(outcome.power_mw.toPrecision(4)))} mW`], perOutput && ["outputs", count(outcome.outputs)]])]
        : paragraph(fault(outcomeText(points, point))),
    ),
    against("Against the chip as it is", own, points, point),
    other && against(`Against ${points.labels[marked]}`, { time: points.time[marked], energy: points.energy[marked] }, points, point),
    section(
      "Show in",
      h("div", { class: "pv-links" }, !absent && link("Timeline", () => actions.open(point)), other && actions.canCompare(point, marked) && link("Compare", () => actions.compare(point, marked))),
      absent && muted(absent),
      other && !absent && !actions.canCompare(point, marked) && muted("This report holds only some pairs for Compare."),
    ),
  ];
}

/** `actions` has `choose`, `open`, `compare`, `canCompare` and `whyClosed`, which take rows. */
export function inspect(view, actions) {
  const { points, point, own } = view;
  const caveat = paragraph(muted("Every chip runs the same instructions. A compiler would map the network anew for other crossbars or cores."));
  if (!points) return section("The chip as it is", facts([["latency", ns(own.time)], ["energy", pj(own.energy)]]), h("br"), caveat);
  const rows = Array.from(points.time.keys());
  const front = rows.filter((row) => points.front[row]).sort((a, b) => points.time[a] - points.time[b]);
  const lost = rows.filter((row) => !known(points.time[row]));
  const listed = (row, ...cells) => ({ cells, selected: row === point, onclick: () => actions.choose(row) });
  const varied = points.axes.filter(({ values }) => values.length > 1);
  const values = (row) => varied.map(({ values: texts, at }) => texts[at[row]]).join(", ");
  return [
    pointSections(view, actions),
    front.length > 0 && section(
      ["Pareto front ", muted(varied.map(({ name }) => name).join(", "))],
      table(["values", "latency>", "energy>"], front.map((row) => listed(row, values(row), ns(points.time[row]), pj(points.energy[row]))), { limit: LISTED }),
    ),
    lost.length > 0 && section(
      ["No result ", muted(plural(lost.length, "point"))],
      table(["values", "why"], lost.map((row) => listed(row, values(row), fault(outcomeText(points, row)))), { limit: LISTED }),
    ),
    caveat,
  ];
}
