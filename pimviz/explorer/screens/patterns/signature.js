// Whether a stage still has a signature's shape, check by check.

import { h, replace } from "../../shell/dom.js";
import { count, plural } from "../../shell/format.js";
import { code, lineLink, link, muted, paragraph, section, table } from "../../shell/parts.js";
import { rows } from "../../shell/table-data.js";

export function signature(app, panel) {
  const element = h("div", { class: "pv-checks" });

  async function update() {
    const { own, stages } = await app.ask("patterns.signature");
    const { holds, checks: frame } = stages.find(({ name }) => name === app.stage);
    const checks = rows(frame);
    const required = checks.filter((check) => check.required);
    const shape = own ? "the signature's shape" : "the shape of a YOLO detection tail";
    panel.headline(`${app.stage} ${holds ? "has" : "does not have"} ${shape}`, `${count(required.filter((check) => check.found).length)} of ${plural(required.length, "required pattern")} found.`);
    const row = ({ name, required, found, count: hits, line, pattern }) => [
      found ? h("b", null, "✓") : muted("–"),
      [h(found ? "b" : "span", null, name.replaceAll("_", " ")), !required && muted(" · optional"), h("pre", null, pattern)],
      app.can("patterns.find", { pattern }) ? link(count(hits), () => app.select({ question: "find", pattern }), "Search for this pattern") : count(hits),
      line && lineLink(app, line),
    ];
    replace(element, table(["", "check", "hits>", "first at line>"], checks.map(row)));
    const stageRow = (stage) => ({ cells: [stage.name, stage.holds ? "holds" : muted("no")], selected: stage.name === app.stage, onclick: () => app.select({ stage: stage.name }) });
    panel.inspect(
      section(
        own ? "Your signature" : "The detection tail",
        paragraph(own ? "It holds where every required pattern is found." : "Does a reduced model still end as YOLO does? The uses are those of the first box view."),
        !own && paragraph(muted("For one of your own: "), code("explore(signature(dump, patterns))")),
      ),
      stages.length > 1 && section("Stages", table(["stage", "signature>"], stages.map(stageRow))),
    );
    panel.footer("Read from the dump · all checks shown", { csv: () => checks, python: `pimviz.signature(ws.dumps[${JSON.stringify(app.stage)}]${own ? ", patterns" : ""})` });
  }
  return { element, update };
}
