// The entry of `bundle.js`: anywidget takes its default export, and a report starts by itself.

import { findValue, strip } from "./screens/source/strip.js";
import { startReport } from "./shell/report.js";
import { widget } from "./shell/widget.js";

/** @type {import("./shell/types.js").Scripts} */
const scripts = {
  strip,
  findValue,
  // The bundler takes in every file that this pattern matches, and throws for a screen that has no script.
  async of(screen) {
    try {
      return await import(`./screens/${screen}/script.js`);
    } catch (error) {
      if (String(error).includes("Module not found in bundle")) return null;
      throw error;
    }
  },
};

if (document.documentElement.matches(".pv-report")) startReport(scripts);

export default widget(scripts);
