/** Axes with ticks and titles, on a stage. */
import { amount, isoTime } from "./numbers.js";
import { colours, disc, line, ticks, write } from "./paint.js";

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {number[]} span
 * @property {boolean} [isTime] in seconds since 1970
 * @property {boolean} [isWhole]
 * @property {boolean} [isLog] the span is in powers of ten
 * @typedef {{pen: import("./paint.js").Pen, x: (value: number) => number, y: (value: number) => number,
 *   left: number, right: number, top: number, bottom: number}} Frame
 */

/**
 * The range of the finite values, with a margin.
 * @param {(?number)[]} values
 */
export function spanOf(values, margin = 0.04) {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) if (value !== null && isFinite(value)) [least, most] = [Math.min(least, value), Math.max(most, value)];
  if (least > most) return [0, 1];
  const room = most - least > 1e-9 * Math.abs(most) ? margin * (most - least) : 0.05 * Math.abs(most) || 0.5;
  return [least - room, most + room];
}

const [HOUR, DAY, MONTH] = [3600, 86400, 2629746];

/** @param {number[]} span @param {number} count @returns {[number, string][]} */
function timeTicks([least, most], count) {
  const rough = (most - least) / count;
  const step = [1, 60, 600, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 14 * DAY].find((seconds) => seconds >= rough);
  const months = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600].find((n) => n * MONTH >= rough) || 1200;
  const first = Math.floor(least / (step || months * MONTH));
  return Array.from({ length: count + 3 }, (_, i) => (step ? (first + i) * step : Date.UTC(1970, (first + i) * months) / 1000))
    .filter((time) => time >= least && time <= most)
    .map((time) => [time, isoTime(time).slice(0, step ? 16 : months < 12 ? 7 : 4)]);
}

/** @param {Axis} axis @param {number} count @returns {[number, string][]} */
function ticksOf({ span, isTime, isWhole, isLog }, count) {
  if (isTime) return timeTicks(span, Math.max(2, Math.floor(0.8 * count)));
  return ticks(span[0], span[1], count).filter((value) => !(isWhole || isLog) || Number.isInteger(value))
    .map((value) => [value, amount(isLog ? 10 ** value : value, 10)]);
}

/**
 * Clears the stage, and draws the axes and any key.
 * @param {import("./paint.js").Stage} stage @param {Axis} across @param {Axis} up
 * @param {string[][]} key a text and a colour for each entry
 * @returns {Frame}
 */
export function drawAxes(stage, across, up, key = []) {
  const pen = stage.clear();
  const [top, bottom, right] = [key.length ? 26 : 8, stage.height - 36, stage.width - 16];
  const levels = ticksOf(up, Math.max(3, Math.floor((bottom - top) / 36)));
  const left = 28 + 6.2 * Math.max(1, ...levels.map(([, text]) => text.length));
  /** @param {number} value */
  const x = (value) => left + ((right - left) * (value - across.span[0])) / (across.span[1] - across.span[0]);
  /** @param {number} level */
  const place = (level) => bottom - ((bottom - top) * (level - up.span[0])) / (up.span[1] - up.span[0]);
  for (const [level, text] of levels) {
    line(pen, [left, place(level), right, place(level)], colours.line);
    write(pen, text, left - 6, place(level), { align: "right" });
  }
  for (const [value, text] of ticksOf(across, Math.max(3, Math.floor((right - left) / 72)))) {
    line(pen, [x(value), top, x(value), bottom + 3], colours.line);
    write(pen, text, Math.min(x(value), stage.width - 3.1 * text.length), bottom + 12);
  }
  write(pen, across.title, (left + right) / 2, bottom + 29, { colour: colours.ink, room: right - left });
  pen.save();
  pen.rotate(-Math.PI / 2);
  write(pen, up.title, -(top + bottom) / 2, 8, { colour: colours.ink, room: stage.height - 30 });
  pen.restore();
  key.reduce((at, [text, colour]) => {
    disc(pen, at + 4, 9, 4, colour);
    write(pen, text, at + 13, 9, { align: "left" });
    return at + 27 + pen.measureText(text).width;
  }, left);
  return { pen, x, y: (value) => place(up.isLog ? Math.log10(value) : value), left, right, top, bottom };
}

/**
 * A line, which breaks where a value is missing.
 * @param {Frame} frame @param {(?number)[][]} points @param {string} colour
 */
export function drawLine({ pen, x, y }, points, colour, width = 2) {
  /** @type {number[]} */
  let run = [];
  for (const [across, up] of [...points, [null, null]]) {
    if (across !== null && up !== null && isFinite(up)) {
      run.push(x(across), y(up));
      continue;
    }
    if (run.length === 2) disc(pen, run[0], run[1], width + 0.5, colour);
    line(pen, run, colour, width);
    run = [];
  }
}

/**
 * A dashed line to compare with.
 * @param {Frame} frame @param {number[][]} points
 */
export function drawGuide(frame, points) {
  frame.pen.setLineDash([4, 4]);
  drawLine(frame, points, colours.muted, 1);
  frame.pen.setLineDash([]);
}
