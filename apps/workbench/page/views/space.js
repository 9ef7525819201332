/** The net in three dimensions: each layer is a plane, and a drag turns the whole. */
import { aside, upTo } from "../dom.js";
import { squareWidth } from "../graph.js";
import { Stage, colours, disc, largest, line, signColour, tint } from "../paint.js";
import { app } from "../store.js";
import { pickLinks, unitValues } from "./drawing.js";

const stage = new Stage("The network in three dimensions; drag or use the arrow keys to turn it", draw);
const view = { yaw: -0.75, pitch: 0.3, zoom: 1 };

/**
 * Units that have a z of their own keep their places.
 * @returns {number[][]}
 */
function placeUnits() {
  const { units, depths, places, inputs, inputWidth } = app.graph;
  if (units.some(({ z }) => z !== units[0].z)) return places.map(({ x, y }, u) => [x, y, 3 * units[u].z]);
  /** @type {number[][]} */
  const points = [];
  for (const depth of new Set(depths)) {
    const layer = upTo(units.length).filter((u) => depths[u] === depth);
    const across = !depth && layer.length === inputs.length ? inputWidth : squareWidth(layer.length);
    const down = Math.ceil(layer.length / across);
    const pitch = Math.min(0.3, 1.2 / Math.max(across, down));
    layer.forEach((u, i) => (points[u] = [depth, pitch * (Math.floor(i / across) - (down - 1) / 2), pitch * ((i % across) - (across - 1) / 2), pitch]));
  }
  return points;
}

function draw() {
  const { graph, views: { weights } } = app;
  if (!weights || !graph.units.length) return stage.say("there are no units yet");
  const points = placeUnits();
  const middle = [0, 1, 2].map((axis) => (Math.min(...points.map((p) => p[axis])) + Math.max(...points.map((p) => p[axis]))) / 2);
  const reach = Math.max(0.5, ...points.map((p) => Math.hypot(...middle.map((m, axis) => p[axis] - m))));
  const scale = (view.zoom * Math.min(0.42 * stage.width, 0.56 * stage.height)) / reach;
  const seen = points.map((point) => {
    const [x, y, z] = middle.map((m, axis) => point[axis] - m);
    const [across, away] = [x * Math.cos(view.yaw) + z * Math.sin(view.yaw), z * Math.cos(view.yaw) - x * Math.sin(view.yaw)];
    const depth = away * Math.cos(view.pitch) + y * Math.sin(view.pitch);
    const size = scale / (1 + depth / (5 * reach));
    const down = y * Math.cos(view.pitch) - away * Math.sin(view.pitch);
    return { x: stage.width / 2 + across * size, y: stage.height / 2 + down * size, depth, radius: 0.3 * (point[3] || 1.3) * size };
  });
  const pen = stage.clear();
  const strongest = largest(weights.links);
  for (const link of pickLinks(weights.links, () => true)) {
    const [a, b] = [seen[graph.source(link)], seen[graph.target(link)]];
    pen.globalAlpha = 0.12 + (0.6 * Math.abs(weights.links[link])) / strongest;
    line(pen, [a.x, a.y, b.x, b.y], signColour(weights.links[link]));
  }
  pen.globalAlpha = 1;
  const values = unitValues();
  const most = Math.max(1, 0.6 * largest(values));
  for (const u of upTo(seen.length).sort((a, b) => seen[b].depth - seen[a].depth)) {
    disc(pen, seen[u].x, seen[u].y, seen[u].radius, tint(signColour(values[u]), Math.abs(values[u]) / most),
      app.units.has(u) ? colours.mark : colours.muted, app.units.has(u) ? 2 : 0.6);
  }
}

/** @param {number} dx @param {number} dy */
function turn(dx, dy) {
  view.yaw -= dx / 120;
  view.pitch = Math.max(-1.5, Math.min(view.pitch + dy / 120, 1.5));
  draw();
}

stage.canvas.tabIndex = 0;
stage.canvas.style.cursor = "grab";
stage.canvas.addEventListener("pointerdown", (event) => stage.canvas.setPointerCapture(event.pointerId));
stage.canvas.addEventListener("pointermove", (event) => event.buttons && turn(event.movementX, event.movementY));
stage.canvas.addEventListener("keydown", (event) => {
  const way = { ArrowLeft: [-12, 0], ArrowRight: [12, 0], ArrowUp: [0, -12], ArrowDown: [0, 12] }[event.key];
  if (!way) return;
  event.stopPropagation();
  event.preventDefault();
  turn(way[0], way[1]);
});
stage.canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  view.zoom *= Math.exp(-event.deltaY / 500);
  draw();
}, { passive: false });

/** @type {import("../types.js").Panel} */
export const space = {
  id: "space",
  title: "3-D view",
  content: [stage.element, aside("Drag to turn it; the wheel zooms.")],
  suits: (model) => !model.is_bag,
  requests: () => ({ weights: {}, trace: { row: app.row } }),
  draw,
};
