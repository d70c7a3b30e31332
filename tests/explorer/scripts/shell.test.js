import assert from "node:assert/strict";
import { test } from "node:test";
import { bisect } from "../../../pimviz/explorer/shell/arrays.js";
import { csvLines } from "../../../pimviz/explorer/shell/csv.js";
import { clampSpan, marked, markPatch, recoloured, spanValue, zoomed } from "../../../pimviz/explorer/shell/figures.js";
import { parseJump } from "../../../pimviz/explorer/shell/jump.js";
import { following } from "../../../pimviz/explorer/shell/listing.js";
import { heldView } from "../../../pimviz/explorer/shell/report.js";
import { placed, refusal, same, withArguments } from "../../../pimviz/explorer/shell/selection.js";

test("bisect finds the first entry that is not smaller", () => {
  assert.deepEqual(
    [0, 2, 3, 9].map((value) => bisect([1, 2, 2, 5], value)),
    [0, 1, 3, 4],
  );
});

test("following goes round at both ends", () => {
  assert.deepEqual([following([2, 5], 2, 1), following([2, 5], 5, 1), following([2, 5], 2, -1)], [5, 2, 5]);
});

test("a CSV quotes, keeps formulas inert and leaves missing cells empty", () => {
  const frame = { op: { codes: [0, -1], names: ['=a,"b"'] }, ns: Float64Array.of(1.5, Number.NaN), ok: [true, false] };
  assert.equal(csvLines(frame).join(""), `op,ns,ok\r\n"'=a,""b""",1.5,True\r\n,,False\r\n`);
  assert.equal(csvLines({ op: [], ns: [] }).join(""), "op,ns\r\n");
});

test("a zoom keeps its point, its least length and its limits", () => {
  assert.deepEqual(zoomed([0, 100], 0.5, 20), [10, 60]);
  assert.deepEqual(zoomed([0, 100], 0.01, 0, 10), [0, 10]);
  assert.deepEqual(clampSpan([90, 110], [0, 100]), [80, 100]);
  assert.equal(spanValue({ whole: [0, 100], least: 1 }, [-5, 120]), null);
});

test("a mark gives its patch", () => {
  const meta = { selects: ["core", "pc"], also: { line: null } };
  assert.deepEqual(markPatch(meta, Float64Array.of(3, Number.NaN)), { line: null, core: 3, pc: null });
  assert.deepEqual(markPatch({ selects: ["core"], also: {} }, 0), { core: 0 });
  assert.equal(markPatch(meta, undefined), undefined);
});

test("dark colours replace colours, and never labels", () => {
  const figure = { text: ["#ffffff"], marker: { color: ["#ffffff", "rgba(255,255,255,0.5)"], colorscale: [[0, "#ffffff"]] } };
  const dark = { text: ["#ffffff"], marker: { color: ["#111111", "rgba(17,17,17,0.5)"], colorscale: [[0, "#111111"]] } };
  assert.deepEqual(recoloured(figure, { "#ffffff": "#111111" }), dark);
});

test("marks go on a copy", () => {
  const figure = { data: [1], layout: { shapes: [2] } };
  assert.deepEqual(marked(figure, { data: [3], shapes: [4] }), { data: [1, 3], layout: { shapes: [2, 4], annotations: [] } });
  assert.deepEqual(figure, { data: [1], layout: { shapes: [2] } });
});

test("the jump box reads several terms", () => {
  assert.deepEqual(parseJump("core 3, step 1,024 %a#1", "line"), { core: 3, step: 1024, value: "%a#1" });
  assert.deepEqual(
    [parseJump("12", "pc"), parseJump("Layer conv 1", "pc"), parseJump("core (0, 2)", "pc")],
    [{ pc: 12 }, { layer: "conv 1" }, { core: "(0, 2)" }],
  );
  assert.throws(() => parseJump("what", "line"), /Type %name/);
});

test("a limit counts on the selected core", () => {
  const limit = { refusal: "No pc {}", members: null, span: null, counts: { 0: 5, 1: 9 } };
  assert.deepEqual([refusal(limit, 7), refusal(limit, 7, 0), refusal(limit, 9)], [null, "No pc 7 on this core", "No pc 9"]);
});

test("a tab leads to a stage that has it, and a picked stage to a tab that it has", () => {
  const stages = [
    { name: "a", screens: { overview: "", schedule: "" } },
    { name: "b", screens: { overview: "" } },
  ];
  const outline = { stages, stage: "b", tabs: [{ name: "overview" }, { name: "schedule" }] };
  assert.deepEqual(placed(outline, { stage: "b", tab: "schedule" }, false), { stage: "a", tab: "schedule" });
  assert.deepEqual(placed(outline, { stage: "b", tab: "schedule" }, true), { stage: "b", tab: "overview" });
});

test("a report shows its nearest view, and says which keys that covers", () => {
  const entries = [
    { selection: {}, data: { view: { headline: "all" } } },
    { selection: { core: 1 }, data: { view: { headline: "one" } } },
    { selection: { core: 1, value: "%a" }, amendment: "a" },
    { selection: { core: 2, value: "%a" }, amendment: "other" },
  ];
  const held = heldView(entries, { core: 1, value: "%a", step: 4 });
  assert.deepEqual([held.view.headline, held.amendments, held.matched], ["one", ["a"], ["core", "value"]]);
  const opening = { selection: { core: 1, step: 4 }, data: { view: { headline: "opening" } } };
  const choice = { selection: { measure: "bytes" }, data: { view: { headline: "choice" } } };
  assert.equal(heldView([...entries, opening, choice], { core: 1, step: 4, measure: "bytes" }, ["tab", "measure"]).view.headline, "choice");
  assert.equal(heldView(entries, { core: 7 }).view.headline, "all");
  assert.ok(same({ a: [1], b: 2 }, { b: 2, a: [1] }) && !same({ a: 1 }, { a: 1, b: 2 }));
});

test("copied Python takes new arguments", () => {
  assert.equal(withArguments("window = None\nframe = f(window)\n", { window: [1, 2.5] }), "window = [1, 2.5]\nframe = f(window)\n");
});
