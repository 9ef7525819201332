/** Canvases, colours and the few things that several views draw. */
import { h, sentence } from "./dom.js";

/** @typedef {CanvasRenderingContext2D} Pen */

const NAMES = /** @type {const} */ (["card", "field", "line", "ink", "muted", "positive", "negative", "mark"]);
export const colours = /** @type {Record<typeof NAMES[number], string>} */ ({});
const HUES = ["#ec7a1c", "#2f6fed", "#1aa179", "#c94fc0", "#d4a800", "#19a7c9", "#d9443f", "#7d62e0", "#78a22f", "#93705a"];

export function readTheme() {
  const style = getComputedStyle(document.documentElement);
  for (const name of NAMES) colours[name] = style.getPropertyValue(`--${name}`).trim();
}

/** @param {number} label */
export const hue = (label) => HUES[label % HUES.length] || colours.muted;

/** @param {string} hex */
export const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

/**
 * From the colour of a panel, at 0, to the given one.
 * @param {string} hex @param {number} share
 */
export function tint(hex, share) {
  const [from, to] = [channels(colours.card), channels(hex)];
  return `rgb(${from.map((c, i) => Math.round(c + (to[i] - c) * Math.min(share || 0, 1)))})`;
}

/** @param {number} value */
export const signColour = (value) => (value < 0 ? colours.negative : colours.positive);

/** @param {ArrayLike<number>} values */
export function largest(values) {
  let most = 0;
  for (let i = 0; i < values.length; i++) if (Math.abs(values[i]) > most) most = Math.abs(values[i]);
  return most || 1;
}

/** A canvas that fills its place, and is drawn again when that changes. */
export class Stage {
  /** @param {string} label @param {() => void} draw */
  constructor(label, draw) {
    this.canvas = h("canvas", { ariaLabel: label });
    this.canvas.setAttribute("role", "img");
    this.element = h("div", { className: "stage" }, this.canvas);
    this.width = this.height = 0;
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
      if (this.width) draw();
    }).observe(this.element);
  }

  clear() {
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    const pen = /** @type {Pen} */ (this.canvas.getContext("2d"));
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width, this.height);
    pen.globalAlpha = pen.lineWidth = 1;
    return pen;
  }

  /**
   * Says, in the middle, why there is nothing to draw.
   * @param {string} text
   */
  say(text) {
    const pen = this.clear();
    const lines = sentence(text).match(new RegExp(`\\S.{0,${Math.max(20, Math.floor(this.width / 7))}}(?=\\s|$)`, "g")) || [];
    lines.forEach((line, i) => write(pen, line, this.width / 2, this.height / 2 + 17 * (i - (lines.length - 1) / 2), { size: 12 }));
  }
}

/**
 * @param {Pen} pen @param {string} text @param {number} x @param {number} y
 * @param {{size?: number, align?: CanvasTextAlign, colour?: string, halo?: boolean, room?: number, tail?: number}} style
 *   Text that is wider than `room` is cut, but keeps its last `tail` characters.
 */
export function write(pen, text, x, y, { size = 11, align = "center", colour = colours.muted, halo = false, room = Infinity, tail = 0 } = {}) {
  pen.font = `${size}px Inter, "Segoe UI", "Helvetica Neue", "Liberation Sans", sans-serif`;
  pen.textAlign = align;
  pen.textBaseline = "middle";
  let shown = text.slice(0, 200);
  const end = tail ? text.slice(-tail) : "";
  for (let head = shown.length - tail - 2; room < Infinity && head > 0 && pen.measureText(shown).width > room; head--) {
    shown = `${text.slice(0, head)}…${end}`;
  }
  if (halo) {
    Object.assign(pen, { strokeStyle: colours.card, lineWidth: 3, lineJoin: "round" });
    pen.strokeText(shown, x, y);
  }
  pen.fillStyle = colour;
  pen.fillText(shown, x, y);
}

/** @param {Pen} pen @param {number[]} xy @param {string} colour */
export function line(pen, xy, colour, width = 1) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
  pen.beginPath();
  for (let i = 0; i < xy.length; i += 2) pen.lineTo(xy[i], xy[i + 1]);
  pen.stroke();
}

/** @param {Pen} pen @param {number} x @param {number} y @param {number} radius @param {?string} fill @param {string} [edge] */
export function disc(pen, x, y, radius, fill, edge, width = 1) {
  pen.beginPath();
  pen.arc(x, y, Math.max(radius, 0), 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: fill, strokeStyle: edge, lineWidth: width });
  if (fill) pen.fill();
  if (edge) pen.stroke();
}

const scratch = h("canvas", {});

/**
 * Draws cells, `across` in a row, each a share of its colour over that of a field.
 * @param {Pen} pen @param {number[]} box @param {number} across @param {number} count
 * @param {(cell: number) => number} shareOf @param {(cell: number) => number[]} colourOf
 */
export function raster(pen, [x, y, width, height], across, count, shareOf, colourOf, isSmooth = false) {
  const image = new ImageData(across, Math.ceil(count / across));
  const ground = channels(colours.field);
  for (let i = 0; i < count; i++) {
    const share = Math.min(shareOf(i) || 0, 1);
    const colour = colourOf(i);
    for (let c = 0; c < 3; c++) image.data[4 * i + c] = ground[c] + (colour[c] - ground[c]) * share;
    image.data[4 * i + 3] = 255;
  }
  Object.assign(scratch, { width: image.width, height: image.height });
  /** @type {Pen} */ (scratch.getContext("2d")).putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = isSmooth;
  pen.drawImage(scratch, x, y, width, height);
}

/**
 * Signed values as a heat map.
 * @param {Pen} pen @param {number[]} box @param {ArrayLike<number>} values @param {number} across
 */
export function heatMap(pen, box, values, across, most = largest(values)) {
  const [positive, negative] = [channels(colours.positive), channels(colours.negative)];
  raster(pen, box, across, values.length, (i) => Math.abs(values[i]) / most, (i) => (values[i] < 0 ? negative : positive));
}

const LEGEND_ROW = 15;

/**
 * A colour and a line of the legend for each class. Those for which there is no hue, or no room, share the last line and its grey.
 * @param {string[]} labels @param {number} height
 */
export function legendOf(labels, height) {
  const rows = Math.max(2, Math.min(HUES.length, Math.floor(height / LEGEND_ROW)));
  const named = labels.length <= rows ? labels.length : rows - 1;
  return {
    lines: named < labels.length ? [...labels.slice(0, named), `${labels.length - named} others`] : labels,
    colourOf: (/** @type {number} */ label) => (label < named ? hue(label) : colours.muted),
  };
}

/** @param {Pen} pen @param {ReturnType<typeof legendOf>} key @param {number} x @param {number} y @param {number} room */
export function legend(pen, { lines, colourOf }, x, y, room) {
  lines.forEach((text, k) => {
    disc(pen, x + 4, y + LEGEND_ROW * k, 4, colourOf(k));
    write(pen, text, x + 13, y + LEGEND_ROW * k, { align: "left", room: room - 14, tail: 2 }); // numbered names differ at the end
  });
}

/**
 * Round values within a range.
 * @param {number} least @param {number} most
 */
export function ticks(least, most, count = 4) {
  const rough = (most - least) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) || 10);
  const first = Math.ceil(least / step);
  return Array.from({ length: Math.floor(most / step) - first + 1 || 0 }, (_, i) => (first + i) * step);
}
