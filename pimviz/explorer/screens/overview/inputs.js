// Overview's inspector: the inputs, the chip and the version.

import { h } from "../../shell/dom.js";
import { bytes } from "../../shell/format.js";
import { code, errorBox, facts, muted, paragraph, section, table } from "../../shell/parts.js";

const HASH_DIGITS = 10;

function chipSection(chip, run, live) {
  if (chip?.error) return section("Chip", errorBox(chip.error));
  if (chip) return section(["Chip ", chip.name && code(chip.name)], facts(chip.facts), chip.assumptions.map((text) => paragraph(muted(text))));
  return run && run.mode !== "unknown" && section("Chip", paragraph(muted("None was given, so times are for a default chip. Name one ", live && "under Open…, or ", "with ", code("chip="), " or ", code("--chip"), ".")));
}

export function inputSections({ version, files, passedOver, chip }, contents, run, live) {
  const file = ([name, size, hash]) => [[code(name), h("br"), h("code", { class: "pv-muted", title: `SHA-256 ${hash}` }, hash.slice(0, HASH_DIGITS))], bytes(size)];
  return [
    section("Inputs", files.length ? table(["file, SHA-256", "size>"], files.map(file), { limit: 6 }) : muted("Made in Python, not read from a file.")),
    passedOver.length > 0 && section("Passed over", paragraph(muted(`The folder has several of a kind, so name the one that you mean: ${passedOver.join(", ")}`))),
    chipSection(chip, run, live),
    contents?.config?.length > 0 && section("The program’s config", facts(contents.config.map(([key, value]) => [key, code(value)]))),
    paragraph(muted(`pimviz ${version}`)),
  ];
}
