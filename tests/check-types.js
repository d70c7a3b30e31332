// `tsc --checkJs` on the source. tsc also checks the old scripts that new ones import, so errors in those are dropped:
// biome.json has their names.

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const old = JSON.parse(readFileSync("biome.json", "utf8")).files.includes.flatMap((name) => (name[0] === "!" ? [name.slice(1)] : []));
const { status, stdout, stderr } = spawnSync("npx", ["tsc", "--pretty", "false"], { encoding: "utf8" });
const all = stdout.split(/^(?=\S)/m).filter(Boolean);
const errors = all.filter((error) => !old.some((name) => error.startsWith(`${name}(`)));
const crashed = status !== 0 && all.length === 0;
console.log(crashed ? stderr : errors.join("") || "The scripts' types are sound.");
process.exit(crashed || errors.length ? 1 : 0);
