// The events of a window as a frame, for the footer's CSV.

/** All events that meet the window; every row, even of what never ran, if that is the whole run. */
export function eventFrame(run, [from, to]) {
  const all = from <= 0 && to >= run.length;
  const kept = [];
  for (let row = 0; row < run.count; row++) {
    if (all || (run.begin(row) < to && (run.finish(row) > from || run.begin(row) >= from))) kept.push(row);
  }
  const column = (name) => kept.map((row) => run.events[name][row]);
  const words = (name) => kept.map((row) => run.name(name, row));
  const times = ["dispatch", "start", "end", "commit", "decode"].map((name) => [`${name}_ns`, column(name)]);
  const numbers = ["round", "peer", "bytes"].map((name) => [name, column(name)]);
  return { core: kept.map((row) => run.coreOf(row)), pc: column("pc"), op: words("op"), unit: words("unit"), ...Object.fromEntries([...times, ...numbers]) };
}
