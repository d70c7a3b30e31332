// Laying a shape of any rank out as rows and columns.

import { product, rowMajor } from "./geometry.js";

const range = (from, to) => Array.from({ length: to - from }, (_, n) => from + n);
const name = (dims) => (dims.length === 1 ? `dim ${dims[0]}` : `dims ${dims.join(", ")}`);

/** The ways to do it, the best for a picture of that `aspect` first: all cuts of the whole shape, then all planes. */
export function arrangements(shape, aspect) {
  const dims = range(0, shape.length).filter((dim) => shape[dim] !== 1);
  const count = (some) => product(some.map((dim) => shape[dim]));
  const misfit = ({ rows, columns }) => Math.abs(Math.log(count(columns) / count(rows) / aspect)) || 0;
  const cuts = range(1, Math.max(1, dims.length)).map((at) => ({ rows: dims.slice(0, at), columns: dims.slice(at) })).sort((a, b) => misfit(a) - misfit(b));
  const planes = dims.length > 2 ? dims.flatMap((row) => dims.filter((column) => column > row).map((column) => ({ rows: [row], columns: [column] }))) : [];
  return (cuts.length ? [...cuts, ...planes] : [{ rows: [], columns: dims }]).map(({ rows, columns }) => ({
    rows,
    columns,
    fixed: dims.filter((dim) => !rows.includes(dim) && !columns.includes(dim)),
    label: [rows.length && `rows ${name(rows)}`, columns.length && `columns ${name(columns)}`].filter(Boolean).join("; ") || "one element",
  }));
}

/** One arrangement of `shape`, cut at `index` in the dimensions that it leaves out. */
export function plane(shape, { rows, columns, fixed }, index) {
  const strides = rowMajor(shape);
  const base = fixed.reduce((sum, dim) => sum + index[dim] * strides[dim], 0);
  const axis = (dims) => {
    const sizes = dims.map((dim) => shape[dim]);
    const steps = rowMajor(sizes);
    const digits = (position) => dims.map((_, at) => Math.floor(position / steps[at]) % sizes[at]);
    return {
      count: product(sizes),
      period: dims.length > 1 ? sizes.at(-1) : 0,
      offset: (position) => digits(position).reduce((sum, digit, at) => sum + digit * strides[dims[at]], 0),
      label: (position) => digits(position).join(","),
      find: (flat) => dims.reduce((sum, dim, at) => sum + (Math.floor(flat / strides[dim]) % shape[dim]) * steps[at], 0),
    };
  };
  const [down, across] = [axis(rows), axis(columns)];
  const flat = (row, column) => base + down.offset(row) + across.offset(column);
  const locate = (at) => (at >= 0 && flat(down.find(at), across.find(at)) === at ? [down.find(at), across.find(at)] : null);
  return { base, down, across, flat, locate };
}
