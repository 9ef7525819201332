/** The first screen. */
import { aside, byId, h, upTo } from "./dom.js";
import { EXAMPLES, bars, generator, glyph } from "./examples.js";
import { open, openButton } from "./files.js";
import { colours, disc, heatMap, hue, line, tint } from "./paint.js";

/** @typedef {import("./paint.js").Pen} Pen */

/** @param {Pen} pen @param {number[]} sizes @param {boolean} isWired */
function sketchNet(pen, sizes, isWired) {
  const layers = sizes.map((size, x) => upTo(size).map((y) => [60 * x - 60, 34 * (y - (size - 1) / 2)]));
  layers.slice(1).forEach((layer, x) => layer.forEach((to, t) => layers[x].forEach((from, s) => {
    if (isWired || (x === 0 && t === 0)) line(pen, [...from, ...to], hue((s + t + x) % 2), 1 + ((s + 2 * t) % 3));
  })));
  for (const [x, y] of layers.flat()) disc(pen, x, y, 10, colours.card, colours.muted, 1.5);
}

/** @param {Pen} pen @param {number[][]} pictures @param {number} across @param {number} cell */
function sketchPictures(pen, pictures, across, cell) {
  const [width, height] = [across * cell, (pictures[0].length / across) * cell];
  pictures.forEach((picture, i) => heatMap(pen, [(i - pictures.length / 2) * (width + 12) + 6, -height / 2, width, height], picture, across));
}

/**
 * One for each example, drawn about the origin.
 * @type {((pen: Pen, random: () => number) => void)[]}
 */
const SKETCHES = [
  (pen) => sketchNet(pen, [2, 3, 1], true),
  (pen) => upTo(150).forEach((i) => {
    const [angle, radius] = [i * 0.075 + Math.PI * (i % 2), 4 + i * 0.33];
    disc(pen, radius * Math.cos(angle), radius * Math.sin(angle), 2.4, hue(i % 2));
  }),
  (pen) => sketchPictures(pen, [..."ABC"].map((letter) => glyph(letter)), 5, 9),
  (pen, random) => upTo(120).forEach((i) =>
    disc(pen, [-52, 8, 50][i % 3] + 34 * (random() - random()), [-8, -20, 24][i % 3] + 26 * (random() - random()), 2.8, hue(i % 3))),
  (pen) => upTo(66).forEach((i) => {
    const [x, y] = [i % 11, Math.floor(i / 11)];
    disc(pen, 17 * (x - 5.25 + (y % 2) / 2), 15 * (y - 2.5), 7.6, tint(hue(x + y < 6 ? 0 : x - y > 4 ? 2 : 1), 0.35 + ((x * 7 + y * 3) % 5) / 8));
  }),
  (pen, random) => sketchPictures(pen, [0.3, 0.1, 0].map((noise) => glyph("P", 2).map((bit) => (random() < noise ? 1 - bit : bit))), 10, 5),
  (pen, random) => sketchPictures(pen, upTo(3).map(() => bars(random).map((bit, i) => bit || Number(i % 8 === 2))), 8, 6.5),
  (pen) => sketchNet(pen, [2, 3, 1], false),
];

export function drawWelcome() {
  const cards = EXAMPLES.map(({ title, summary, file, table, setup, learning }, i) => {
    const canvas = h("canvas", { width: 456, height: 248 });
    const pen = /** @type {Pen} */ (canvas.getContext("2d"));
    pen.setTransform(2, 0, 0, 2, 228, 124);
    SKETCHES[i](pen, generator(123456));
    const onclick = async () => open({ name: file, setup: { ...setup, example: title }, learning }, new Blob([await table()]));
    return h("button", { className: "card", ariaLabel: title, onclick }, canvas, h("strong", {}, title), aside(summary));
  });
  const drop = Object.assign(openButton("Drop a data file or a model anywhere, or click to choose one", {}), { className: "drop" });
  byId("welcome").replaceChildren(h("h2", {}, "From a table to predictions"),
    h("p", {}, "Pick a target, train, evaluate the model on rows that it has not seen, and predict. Nothing leaves this computer."), drop,
    h("h2", {}, "Or watch a network learn"), h("p", {}, "Pick an example and press Train."), h("div", { className: "cards" }, ...cards));
}
