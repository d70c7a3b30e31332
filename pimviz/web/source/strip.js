// The source lines under every screen.

/** The nodes of the strip for the present selection; none hides it. */
export async function stripLines(app) {
  return [];
}

/** The selection `{line, core}` of the value called `name`, preferably on `core`, or null. */
export async function findValue(app, name, core) {
  return null;
}
