/** Evaluating a map: its U-matrix, its component planes, and the rows that fit it least. */
import { aside, h, rebuild, setText, stack } from "../dom.js";
import { currentKind } from "../kinds.js";
import { amount } from "../numbers.js";
import { Stage, colours, tint, write } from "../paint.js";
import { app } from "../store.js";
import { drawCells, drawMap, mapCaption, sizeOfMap } from "../views/map.js";
import { isReady, missing } from "./parts.js";
import { predictionTable } from "./predictions.js";

/** @typedef {import("../types.js").Card} Card */

const PLANE_WIDTH = 170;
const suits = () => isReady() && currentKind() === "som";
const requests = () => ({ map: {} });

/** @type {Stage} */
const stage = new Stage("U-matrix", () => drawMap(stage));

/** @type {Card} */
const distances = { id: "distances", title: "U-matrix", size: "half tall", content: [stage.element, aside(mapCaption)], suits, requests, draw: () => drawMap(stage) };

const planeStage = new Stage("Component planes", drawPlanes);
const caption = aside("");

function drawPlanes() {
  const view = app.views.map;
  if (!view) return planeStage.say(app.errors.map || "working…");
  const [width, height] = sizeOfMap(view);
  const across = Math.max(1, Math.floor(planeStage.width / PLANE_WIDTH));
  const room = planeStage.width / across;
  const unit = Math.min((room - 16) / width, 150 / height);
  const pitch = unit * height + 44;
  planeStage.element.style.minHeight = `${Math.ceil(view.planes.length / across) * pitch}px`;
  setText(caption, `Each column over the map, from its least value, pale, to its greatest.${
    view.planes.length < view.n_planes ? ` These are the first ${view.planes.length} of ${view.n_planes}.` : ""}`);
  const pen = planeStage.clear();
  view.planes.forEach(({ name, values }, i) => {
    const [x, y] = [room * (i % across), pitch * Math.floor(i / across)];
    const [least, most] = [Math.min(...values), Math.max(...values)];
    write(pen, name, x, y + 8, { align: "left", colour: colours.ink, room: room - 12 });
    write(pen, `${amount(Math.abs(least) < 1e-4 * most ? 0 : least, 3)} to ${amount(most, 3)}`, x, y + 22, { align: "left", size: 10 });
    drawCells(pen, view, [x, y + 31], unit, (u) => tint(colours.positive, 0.07 + (0.93 * (values[u] - least)) / (most - least || 1)));
  });
}

/** @type {Card} */
const planes = { id: "planes", title: "Component planes", size: "wide", content: [planeStage.element, caption], suits, requests, draw: drawPlanes };

const box = h("div", {});

/** @type {Card} */
const unusual = {
  id: "unusual",
  title: "Unusual rows",
  size: "half",
  content: [box],
  suits: () => suits() && Boolean(app.table),
  requests: () => ({ unusual: {} }),
  draw() {
    const view = app.views.unusual;
    rebuild(box, [view && view.rows, app.errors.unusual], () => (!view ? missing("unusual")
      : stack(predictionTable("Unusual rows", view), aside("The rows that lie farthest from their unit of the map, in scaled units."))));
  },
};

export const mapCards = [distances, unusual, planes];
