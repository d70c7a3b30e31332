import assert from "node:assert/strict";
import { test } from "node:test";
import { around, withValues } from "../../../pimviz/explorer/screens/timeline/selecting.js";
import { dragged } from "../../../pimviz/explorer/screens/timeline/strip.js";

test("a drag in the strip moves the window, resizes it, or draws a new one", () => {
  assert.deepEqual(dragged([20, 60], 40, 50, 2), [30, 70]);
  assert.deepEqual(dragged([20, 60], 21, 5, 2), [5, 60]);
  assert.deepEqual(dragged([20, 60], 61, 10, 2), [10, 20]);
  assert.deepEqual(dragged([20, 60], 90, 70, 2), [70, 90]);
  assert.deepEqual(dragged(undefined, 40, 50, 2), [40, 50]);
  assert.deepEqual(dragged([20, 21], 20, 30, 2), [30, 31]);
});

test("a zoom to an event gives it a third of the window, and at least twelve cycles", () => {
  const run = (/** @type {number} */ from, /** @type {number} */ to) => ({ begin: () => from, finish: () => to, period: 1 });
  assert.deepEqual(around(run(40, 50), 0, [0, 100], 0.05), [30, 60]);
  assert.deepEqual(around(run(1, 1), 0, [0, 100], 0.05), [0, 12]);
  assert.equal(around(run(10, 90), 0, [0, 100], 0.05), null);
});

test("only the named pickers get new values", () => {
  const picker = (/** @type {string} */ key, /** @type {string | null} */ value) => ({ $part: "picker", of: ["", key, [], value, {}] });
  const toolbar = (/** @type {string | null} */ sort) => ({ $part: "toolbar", of: [[picker("sort", sort), picker("program", "a")]] });
  assert.deepEqual(withValues([toolbar(null)], { sort: "busy" }), [toolbar("busy")]);
});
