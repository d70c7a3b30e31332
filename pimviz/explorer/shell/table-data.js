// A frame arrives as columns: a typed array, a plain array, or `{codes, names}` for a categorical.

/** One cell. A missing one is null. */
export function cell(column, index) {
  const value = column.codes ? column.names[column.codes[index]] : column[index];
  return value === undefined || Number.isNaN(value) ? null : value;
}

export function rowCount(frame) {
  const [column = []] = Object.values(frame);
  return (column.codes ?? column).length;
}

/** One row, as an object. */
export const row = (frame, index) => Object.fromEntries(Object.entries(frame).map(([name, column]) => [name, cell(column, index)]));

/** All rows, as objects. For short frames. */
export const rows = (frame) => Array.from({ length: rowCount(frame) }, (_, index) => row(frame, index));
