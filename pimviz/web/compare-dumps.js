// The dump half of Compare.

export function mountDumps(app, panel) {
  return { update: ({ names }) => panel.headline(`${names[0]} against ${names[1]}`) };
}
