/** The Hinton diagram: a square for each link, with the area of its weight. */
import { aside, setText, short } from "../dom.js";
import { Stage, colours, heatMap, largest, signColour, write } from "../paint.js";
import { app, choose } from "../store.js";

const MOST_CELLS = 1 << 21;
const stage = new Stage("Hinton diagram", draw);
const caption = aside("");
const box = { left: 16, top: 16, cell: 1 };

/** Sources go across and targets down; `cells` has each link's place among them. */
let matrix = { graph: app.graph, sources: [0], targets: [0], cells: new Uint32Array() };

function arrange() {
  const { graph } = app;
  const [columnOf, rowOf] = [0, 1].map(() => new Int32Array(graph.units.length).fill(-1));
  for (let i = 0; i < graph.linkCount; i++) columnOf[graph.source(i)] = rowOf[graph.target(i)] = 0;
  const [sources, targets] = [columnOf, rowOf].map((places) => {
    const used = [...places.keys()].filter((u) => !places[u]);
    used.forEach((u, place) => (places[u] = place));
    return used;
  });
  const cells = new Uint32Array(graph.linkCount).map((_, i) => rowOf[graph.target(i)] * sources.length + columnOf[graph.source(i)]);
  matrix = { graph, sources, targets, cells };
}

function draw() {
  const { weights } = app.views;
  if (!weights || !weights.links.length) return stage.say("there are no links yet");
  if (matrix.graph !== app.graph) arrange();
  const { sources, targets, cells } = matrix;
  if (sources.length * targets.length > MOST_CELLS) return stage.say("the net is too large for this diagram");
  const most = largest(weights.links);
  const cell = box.cell = Math.min((stage.width - 22) / sources.length, (stage.height - 18) / targets.length, 44);
  const left = box.left = 20 + (stage.width - 22 - cell * sources.length) / 2;
  const { top } = box;
  const pen = stage.clear();
  setText(caption, `Sources across, targets down. The largest weight is ${short(most)}.`);
  if (cell < 3.5) {
    const values = new Float32Array(sources.length * targets.length);
    cells.forEach((at, link) => (values[at] = weights.links[link]));
    box.cell = 0;
    return heatMap(pen, [0, 0, stage.width, stage.height], values, sources.length, most / 2);
  }
  pen.fillStyle = colours.field;
  pen.fillRect(left, top, cell * sources.length, cell * targets.length);
  cells.forEach((at, link) => {
    const side = 0.92 * cell * Math.sqrt(Math.abs(weights.links[link]) / most);
    pen.fillStyle = app.links.has(link) ? colours.mark : signColour(weights.links[link]);
    pen.fillRect(left + cell * ((at % sources.length) + 0.5) - side / 2, top + cell * (Math.floor(at / sources.length) + 0.5) - side / 2, side, side);
  });
  const skip = Math.ceil(20 / cell);
  sources.forEach((u, i) => i % skip || write(pen, String(u + 1), left + cell * (i + 0.5), 8, { size: 10 }));
  targets.forEach((u, i) => i % skip || write(pen, String(u + 1), left - 4, top + cell * (i + 0.5), { size: 10, align: "right" }));
}

stage.canvas.addEventListener("click", ({ offsetX, offsetY }) => {
  const source = matrix.sources[Math.floor((offsetX - box.left) / box.cell)];
  const target = matrix.targets[Math.floor((offsetY - box.top) / box.cell)];
  choose([], app.graph.linksWhere((from, to) => from === source && to === target));
});

/** @type {import("../types.js").Panel} */
export const hinton = {
  id: "hinton",
  title: "Hinton diagram",
  content: [stage.element, caption],
  suits: (model) => !model.is_bag,
  requests: () => ({ weights: {} }),
  draw,
};
