/** A self-organising map's U-matrix, with the patterns that each unit wins. */
import { aside, upTo } from "../dom.js";
import { Stage, colours, disc, hue, legend, tint } from "../paint.js";
import { app } from "../store.js";

const stage = new Stage("U-matrix", draw);

function draw() {
  const view = app.views.map;
  if (!view) return stage.say("press Train, and the map is drawn here");
  const [xs, ys, distances, hits, targets] = upTo(5).map((k) => view.cells.filter((_, i) => i % 5 === k));
  const labels = app.graph.targetColumns.length ? app.graph.targetColumns[0].labels : null;
  const [width, height] = [Math.max(...xs) + 1, Math.max(...ys) + 1.2];
  const unit = Math.min((stage.width - (labels ? 84 : 0)) / width, stage.height / height);
  const [least, most, mostHits] = [Math.min(...distances), Math.max(...distances), Math.max(...hits, 1)];
  const corners = view.hexagonal ? 6 : 4;
  const radius = unit * (view.hexagonal ? 1 / Math.sqrt(3) : Math.SQRT1_2) + 0.3;
  const pen = stage.clear();
  xs.forEach((column, u) => {
    const [x, y] = [unit * (column + 0.5), unit * (ys[u] + 0.6)];
    pen.fillStyle = tint(colours.ink, 0.04 + (0.7 * (distances[u] - least)) / (most - least || 1));
    pen.beginPath();
    for (const angle of upTo(corners).map((i) => (2 * Math.PI * (i + 0.5)) / corners)) {
      pen.lineTo(x + radius * Math.cos(angle), y + radius * Math.sin(angle));
    }
    pen.fill();
    if (hits[u]) disc(pen, x, y, 0.38 * unit * Math.sqrt(hits[u] / mostHits), hue(labels ? targets[u] : 1), colours.card, 0.7);
  });
  if (labels) legend(pen, labels, unit * width + 8, 10, 76);
}

/** @type {import("../types.js").Panel} */
export const map = {
  id: "map",
  title: "U-matrix",
  content: [stage.element, aside("The stronger the grey, the farther a unit lies from its neighbours. Dots are the patterns that it wins.")],
  suits: ({ kind }) => kind === "som",
  requests: () => ({ map: {} }),
  draw,
};
