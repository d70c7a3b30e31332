// Saving what a screen shows: its frame as CSV, its pictures as SVG or PNG.

import { h, s } from "./dom.js";
import { cell, rowCount } from "./table-data.js";

const PAINT = [
  "fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linejoin", "opacity", "paint-order",
  "font-family", "font-size", "font-weight", "text-anchor", "shape-rendering", "image-rendering", "visibility",
];
const MARGIN = 16;
const HEADLINE_HEIGHT = 36;
const PNG_SCALE = 2;

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function csvCell(value) {
  if (value === null || value === undefined) return "";
  if (typeof value !== "string" && typeof value !== "object") return String(value);
  const text = typeof value === "string" ? value : JSON.stringify(value);
  const inert = /^ *[=+\-@\t\r]/.test(text) ? `'${text}` : text; // A spreadsheet would run it as a formula.
  return /[",;\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

/** `data` is a frame's columns, or an array of objects. */
export function csvBlob(data) {
  const names = Object.keys(Array.isArray(data) ? (data[0] ?? {}) : data);
  const at = Array.isArray(data) ? (name, index) => data[index][name] : (name, index) => cell(data[name], index);
  const line = (_, index) => names.map((name) => csvCell(at(name, index))).join(",");
  const lines = Array.from({ length: Array.isArray(data) ? data.length : rowCount(data) }, line);
  return new Blob([[names.map(csvCell).join(","), ...lines, ""].join("\r\n")], { type: "text/csv" });
}

/** A copy that looks the same without the style sheet. */
function painted(original) {
  const copy = original.cloneNode(true);
  const copies = [copy, ...copy.querySelectorAll("*")];
  [original, ...original.querySelectorAll("*")].forEach((element, index) => {
    const style = getComputedStyle(element);
    copies[index].removeAttribute("style");
    for (const name of PAINT) copies[index].setAttribute(name, style.getPropertyValue(name).replace(/^url\(".*(#.*)"\)/, "url($1)"));
  });
  return copy;
}

/** Captions and legends are HTML; in a saved picture they become text and squares at the same places. */
function lettering(element, place) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const marks = [...element.querySelectorAll(".pv-swatch")].map((swatch) => {
    const style = getComputedStyle(swatch);
    const fill = swatch.matches(".pv-hatched") ? style.getPropertyValue("--pv-hatch") : style.backgroundColor;
    const box = place(swatch.getBoundingClientRect());
    if (style.backgroundImage === "none" || swatch.matches(".pv-hatched")) return s("rect", { ...box, fill });
    return s("rect", { ...box, y: box.y + box.height / 2 - 1, height: 2, fill: getComputedStyle(element).color }); // A dash, or dots.
  });
  while (walker.nextNode()) {
    const range = document.createRange();
    range.selectNode(walker.currentNode);
    const { x, y, height } = place(range.getClientRects()[0] ?? range.getBoundingClientRect());
    const { color, fontWeight, fontSize, fontFamily } = getComputedStyle(walker.currentNode.parentElement);
    marks.push(s("text", { x, y: y + height * 0.8, fill: color, style: `font: ${fontWeight} ${fontSize} ${fontFamily}; white-space: pre` }, walker.currentNode.data));
  }
  return marks;
}

/** The pictures in `body`, laid out as on the screen, under the headline. */
function compose(body, headline) {
  const parts = [...body.querySelectorAll(".pv-picture, .pv-picture-canvas, .pv-caption, .pv-legend")].filter((part) => part.getClientRects().length);
  const boxes = parts.map((part) => part.getBoundingClientRect());
  const [left, top] = ["left", "top"].map((side) => Math.min(...boxes.map((box) => box[side])));
  const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...boxes.map((box) => box[side])));
  const place = (box) => ({ x: box.left - left + MARGIN, y: box.top - top + MARGIN + HEADLINE_HEIGHT, width: box.width, height: box.height });
  const draw = (part, index) => {
    if (part instanceof HTMLCanvasElement) return s("image", { ...place(boxes[index]), href: part.toDataURL(), preserveAspectRatio: "none" });
    return part instanceof SVGElement ? s("svg", place(boxes[index]), painted(part)) : lettering(part, place);
  };
  const root = body.closest(".pv");
  const { color, backgroundColor, fontFamily } = getComputedStyle(root);
  const size = { width: Math.ceil(right - left) + 2 * MARGIN, height: Math.ceil(bottom - top) + 2 * MARGIN + HEADLINE_HEIGHT };
  const svg = s(
    "svg",
    size,
    painted(root.querySelector(".pv-patterns defs")),
    s("rect", { ...size, fill: backgroundColor }),
    s("text", { x: MARGIN, y: MARGIN + 16, fill: color, style: `font: bold 16px ${fontFamily}` }, headline),
    parts.map(draw),
  );
  return { ...size, blob: new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }) };
}

export const svgBlob = (body, headline) => compose(body, headline).blob;

export async function pngBlob(body, headline) {
  const { width, height, blob } = compose(body, headline);
  const image = h("img", { src: URL.createObjectURL(blob) });
  await image.decode();
  const canvas = h("canvas", { width: width * PNG_SCALE, height: height * PNG_SCALE });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
