/** A self-organising map's U-matrix, with the rows that each unit wins. */
import { aside, upTo } from "../dom.js";
import { Stage, colours, disc, hue, legend, legendOf, tint } from "../paint.js";
import { app } from "../store.js";

/** @typedef {import("../types.js").MapView} MapView */

export const mapCaption = "The stronger the grey, the farther a unit lies from its neighbours. Dots are the rows that it wins.";
/** @type {Stage} */
const stage = new Stage("U-matrix", () => drawMap(stage));

/** @param {MapView} view @param {number} k */
const partOf = ({ cells }, k) => cells.filter((_, i) => i % 5 === k);

/** @param {MapView} view */
export const sizeOfMap = (view) => [Math.max(...partOf(view, 0)) + 1, Math.max(...partOf(view, 1)) + 1.2];

/**
 * @param {import("../paint.js").Pen} pen @param {MapView} view @param {number[]} corner
 * @param {number} unit from one to the next @param {(u: number) => string} colourOf
 */
export function drawCells(pen, { cells, hexagonal }, [left, top], unit, colourOf) {
  const corners = hexagonal ? 6 : 4;
  const radius = unit * (hexagonal ? 1 / Math.sqrt(3) : Math.SQRT1_2) + 0.3;
  for (const u of upTo(cells.length / 5)) {
    pen.fillStyle = colourOf(u);
    pen.beginPath();
    for (const angle of upTo(corners).map((i) => (2 * Math.PI * (i + 0.5)) / corners)) {
      pen.lineTo(left + unit * (cells[5 * u] + 0.5) + radius * Math.cos(angle), top + unit * (cells[5 * u + 1] + 0.6) + radius * Math.sin(angle));
    }
    pen.fill();
  }
}

/** @param {Stage} on */
export function drawMap(on) {
  const view = app.views.map;
  if (!view) return on.say("press Train, and the map is drawn here");
  const [xs, ys, distances, hits, targets] = upTo(5).map((k) => partOf(view, k));
  const labels = app.graph.targetColumns.length ? app.graph.targetColumns[0].labels : null;
  const [width, height] = sizeOfMap(view);
  const unit = Math.min((on.width - (labels ? 84 : 0)) / width, on.height / height);
  const [least, most, mostHits] = [Math.min(...distances), Math.max(...distances), Math.max(...hits, 1)];
  const key = labels && legendOf(labels, on.height);
  const pen = on.clear();
  drawCells(pen, view, [0, 0], unit, (u) => tint(colours.ink, 0.04 + (0.7 * (distances[u] - least)) / (most - least || 1)));
  hits.forEach((count, u) => count &&
    disc(pen, unit * (xs[u] + 0.5), unit * (ys[u] + 0.6), 0.38 * unit * Math.sqrt(count / mostHits), key ? key.colourOf(targets[u]) : hue(1), colours.card, 0.7));
  if (key) legend(pen, key, unit * width + 8, 10, on.width - unit * width - 8);
}

/** @type {import("../types.js").Panel} */
export const map = {
  id: "map",
  title: "U-matrix",
  content: [stage.element, aside(mapCaption)],
  suits: ({ kind }) => kind === "som",
  requests: () => ({ map: {} }),
  draw: () => drawMap(stage),
};
