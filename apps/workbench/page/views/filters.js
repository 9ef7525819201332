/** The weights into each of the first hidden units, as a picture over the inputs. */
import { aside } from "../dom.js";
import { Stage, heatMap } from "../paint.js";
import { app } from "../store.js";

const MOST_FILTERS = 48;
const stage = new Stage("Filters", draw);

function draw() {
  const { graph, views: { weights } } = app;
  const units = graph.depths.flatMap((depth, u) => (depth === 1 ? [u] : [])).slice(0, MOST_FILTERS);
  if (!weights || !units.length) return stage.say("no unit reads the inputs");
  const [pixelOf, filterOf] = [graph.inputs, units].map((list) => {
    const places = new Int32Array(graph.units.length).fill(-1);
    list.forEach((u, place) => (places[u] = place));
    return places;
  });
  const pictures = units.map(() => new Float32Array(graph.inputs.length));
  for (let link = 0; link < graph.linkCount; link++) {
    const filter = filterOf[graph.target(link)];
    if (filter >= 0 && pixelOf[graph.source(link)] >= 0) pictures[filter][pixelOf[graph.source(link)]] = weights.links[link];
  }
  const aspect = Math.ceil(graph.inputs.length / graph.inputWidth) / graph.inputWidth;
  const widths = units.map((_, i) => Math.min(stage.width / (i + 1), stage.height / Math.ceil(units.length / (i + 1)) / aspect));
  const width = Math.max(...widths);
  const across = widths.indexOf(width) + 1;
  const left = (stage.width - across * width) / 2;
  const pen = stage.clear();
  pictures.forEach((picture, i) => heatMap(pen,
    [left + (i % across) * width, Math.floor(i / across) * width * aspect, width - 4, width * aspect - 4], picture, graph.inputWidth));
}

/** @type {import("../types.js").Panel} */
export const filters = {
  id: "filters",
  title: "Filters",
  content: [stage.element, aside("Each hidden unit's weights, scaled to its largest.")],
  suits: ({ kind, uses_rule: usesRule }) => kind === "rbm" || (usesRule && app.graph.pictureWidth > 0),
  requests: () => ({ weights: {} }),
  draw,
};
