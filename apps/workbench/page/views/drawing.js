/** Draws the net through a camera, and tells what lies under a point. */
import { counted, short } from "../dom.js";
import { INPUT, OUTPUT, ROLES } from "../graph.js";
import { colours, disc, heatMap, largest, line, signColour, tint, write } from "../paint.js";
import { app } from "../store.js";

/** @typedef {import("../graph.js").Point} Point @typedef {import("../paint.js").Pen} Pen */

const MOST_LINKS = 700;
const MOST_BLOCK_LINKS = 160;

export const camera = { x: 0, y: 0, scale: 30 };
/** What is shown. A threshold of null hides nothing. */
export const shown = {
  value: "activation", caption: "name", weights: false, arrows: true,
  /** @type {?number} */ unitsAbove: null,
  /** @type {?number} */ linksFrom: null,
  /** @type {?number} */ linksTo: null,
};
/** The links of the last drawing, and the shift of a drag under way. */
export const scene = { links: /** @type {number[]} */ ([]), shift: { x: 0, y: 0 } };

/** @param {Point} point */
const toScreen = ({ x, y }) => ({ x: camera.x + x * camera.scale, y: camera.y + y * camera.scale });
/** @param {Point} point */
export const toWorld = ({ x, y }) => ({ x: (x - camera.x) / camera.scale, y: (y - camera.y) / camera.scale });

/** @param {number} u */
export function spot(u) {
  const { x, y } = app.graph.points[u];
  return toScreen(app.units.has(u) ? { x: x + scene.shift.x, y: y + scene.shift.y } : { x, y });
}

/** @param {number} u */
function radiusOf(u) {
  const block = app.graph.blockOf[u];
  return camera.scale * (block ? block.cell / 2 : app.graph.radius);
}

export function unitValues() {
  const { trace, weights } = app.views;
  const arrays = trace && { activation: trace.activations, output: trace.outputs, "net input": trace.sums, delta: trace.deltas };
  const values = shown.value === "bias" ? weights && weights.biases : arrays && arrays[/** @type {"output"} */ (shown.value)];
  return values || new Float32Array(app.graph.units.length).fill(NaN);
}

/**
 * The strongest links that pass the thresholds; with a selection in a large net, only its own.
 * @param {Float32Array} weights @param {(unit: number) => boolean} isShown
 */
export function pickLinks(weights, isShown) {
  const { graph, units } = app;
  const limit = graph.blocks.length || graph.radius < 0.5 ? MOST_BLOCK_LINKS : MOST_LINKS;
  const isFocused = graph.linkCount > limit && units.size > 0;
  const [from, to] = [shown.linksFrom === null ? -Infinity : shown.linksFrom, shown.linksTo === null ? Infinity : shown.linksTo];
  const isFiltered = isFocused || shown.unitsAbove !== null;
  const passing = [];
  for (let i = 0; i < graph.linkCount; i++) {
    if (weights[i] < from || weights[i] > to) continue;
    const [source, target] = isFiltered ? [graph.source(i), graph.target(i)] : [0, 0];
    if (isFiltered && (!isShown(source) || !isShown(target) || (isFocused && !units.has(source) && !units.has(target)))) continue;
    passing.push(i);
  }
  if (passing.length <= limit) return passing;
  // A sample gives a bar that a few times `limit` links pass, so that only those are sorted.
  const stride = Math.ceil(passing.length / 4000);
  const sample = Float32Array.from(passing.filter((_, i) => i % stride === 0), (i) => Math.abs(weights[i])).sort();
  const bar = sample[Math.max(0, sample.length - Math.ceil((3 * limit) / stride))];
  return passing.filter((i) => Math.abs(weights[i]) >= bar && weights[i])
    .sort((a, b) => Math.abs(weights[b]) - Math.abs(weights[a])).slice(0, limit);
}

/** @param {Pen} pen @param {number} link @param {number} weight @param {number} strength from 0 to 1 */
function drawLink(pen, link, weight, strength) {
  const { graph } = app;
  const [source, target] = [graph.source(link), graph.target(link)];
  const [a, b] = [spot(source), spot(target)];
  const isChosen = app.links.has(link);
  const isDimmed = app.walked >= 0 && target !== app.walked;
  const colour = isChosen ? colours.mark : signColour(weight);
  const isDense = scene.links.length > 120;
  const width = (isChosen ? 2 : 0.7) + strength * Math.min(camera.scale / 7, isDense ? 2.2 : 4.5);
  pen.globalAlpha = isChosen ? 1 : isDimmed ? 0.12 : isDense ? 0.14 + 0.6 * strength : 0.4 + 0.55 * strength;
  pen.setLineDash(graph.isFrozen(link) ? [5, 4] : []);
  if (source === target) return disc(pen, a.x, a.y - 1.1 * radiusOf(source), 0.6 * radiusOf(source), null, colour, width);
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1;
  const [dx, dy] = [(b.x - a.x) / length, (b.y - a.y) / length];
  const head = shown.arrows && !graph.blockOf[target] && radiusOf(target) > 6 ? (isDense ? 3 : 5) + 1.2 * width : 0;
  const [x, y] = [b.x - dx * (radiusOf(target) + 1 + head), b.y - dy * (radiusOf(target) + 1 + head)];
  line(pen, [a.x, a.y, x, y], colour, width);
  if (!head) return;
  pen.fillStyle = colour;
  pen.beginPath();
  pen.lineTo(x + dx * head, y + dy * head);
  pen.lineTo(x - dy * head * 0.45, y + dx * head * 0.45);
  pen.lineTo(x + dy * head * 0.45, y - dx * head * 0.45);
  pen.fill();
}

/** @param {Pen} pen @param {number} u @param {number} value @param {number} most */
function drawUnit(pen, u, value, most) {
  const { graph } = app;
  const { role } = graph.units[u];
  const { x, y } = spot(u);
  const radius = radiusOf(u);
  const share = Math.abs(value) / most;
  disc(pen, x, y, radius, tint(signColour(value), share), colours.muted, role === OUTPUT ? 2.2 : 1);
  if (radius >= 13 && !isNaN(value)) {
    write(pen, value.toFixed(Math.abs(value) < 10 ? 2 : 0).replace(/^-(?=0\.00)/, "").replace("-", "−"), x, y + 0.5,
      { size: Math.min(13, 0.68 * radius), colour: share > 0.6 ? colours.card : colours.ink });
  }
  const caption = { name: graph.names[u], number: String(u + 1), function: graph.units[u].activation }[shown.caption];
  if (!caption || radius < 5 || (graph.radius < 0.5 && radius < 16)) return;
  const side = graph.radius < 0.5 ? 0 : role === INPUT ? -1 : role === OUTPUT ? 1 : 0;
  write(pen, caption, x + side * (radius + 7), side ? y : y + radius + 8,
    { size: side ? 12 : 10, align: side < 0 ? "right" : side ? "left" : "center", colour: colours.ink, halo: true, room: side ? 124 : 3 * radius });
}

/** @param {Pen} pen @param {import("../graph.js").Block} block @param {(unit: number) => number} valueOf */
function drawBlock(pen, block, valueOf) {
  const { x, y } = toScreen(block);
  const [width, height] = [block.width * camera.scale, block.height * camera.scale];
  heatMap(pen, [x, y, width, height], block.units.map(valueOf), block.across);
  Object.assign(pen, { strokeStyle: colours.muted, lineWidth: 1 });
  pen.strokeRect(x, y, width, height);
  write(pen, counted(block.units.length, `${ROLES[app.graph.units[block.units[0]].role]} unit`), x + width / 2, y + height + 12, { halo: true, size: 12 });
}

/**
 * Each number takes a free place along its link, the strongest first, or is left out.
 * @param {Pen} pen @param {number[]} links @param {Float32Array} weights
 */
function writeWeights(pen, links, weights) {
  /** @type {Point[]} */
  const taken = [];
  for (const link of links.sort((a, b) => Math.abs(weights[b]) - Math.abs(weights[a]))) {
    const [a, b] = [spot(app.graph.source(link)), spot(app.graph.target(link))];
    const place = [0.7, 0.3, 0.5].map((share) => ({ x: a.x + share * (b.x - a.x), y: a.y + share * (b.y - a.y) }))
      .find(({ x, y }) => taken.every((other) => Math.abs(other.x - x) > 40 || Math.abs(other.y - y) > 14));
    if (!place) continue;
    taken.push(place);
    write(pen, short(weights[link]), place.x, place.y, { colour: colours.ink, halo: true });
  }
}

/**
 * A band joins two large layers, since none of their links may be among the strongest.
 * @param {Pen} pen
 */
function drawBands(pen) {
  const { blocks, depths } = app.graph;
  pen.fillStyle = colours.line;
  blocks.slice(1).forEach((to, i) => {
    const from = blocks[i];
    if (depths[to.units[0]] !== depths[from.units[0]] + 1) return;
    const edge = from.x + from.width;
    const corners = [[edge, from.y], [to.x, to.y], [to.x, to.y + to.height], [edge, from.y + from.height]];
    pen.beginPath();
    for (const { x, y } of corners.map(([x, y]) => toScreen({ x, y }))) pen.lineTo(x, y);
    pen.fill();
  });
}

/** @param {Pen} pen */
export function drawNet(pen) {
  const { graph, views } = app;
  const values = unitValues();
  const weights = views.weights ? views.weights.links : new Float32Array(graph.linkCount);
  /** @param {number} u */
  const isShown = (u) => shown.unitsAbove === null || values[u] >= shown.unitsAbove;
  scene.links = pickLinks(weights, isShown);
  drawBands(pen);
  const strongest = largest(scene.links.map((link) => weights[link]));
  for (const link of scene.links) drawLink(pen, link, weights[link], Math.abs(weights[link]) / Math.max(strongest, graph.linkCount < 100 ? 2 : 0));
  pen.globalAlpha = 1;
  pen.setLineDash([]);
  writeWeights(pen, scene.links.filter((link) => shown.weights || app.links.has(link)), weights);
  for (const block of graph.blocks) drawBlock(pen, block, (u) => (isShown(u) ? values[u] : 0));
  const most = shown.value === "delta" ? largest(values) : Math.max(1, 0.6 * largest(values));
  graph.units.forEach((_, u) => !graph.blockOf[u] && isShown(u) && drawUnit(pen, u, values[u], most));
  for (const u of app.walked >= 0 && app.walked < values.length ? [...app.units, app.walked] : app.units) {
    const { x, y } = spot(u);
    disc(pen, x, y, radiusOf(u) + (graph.blockOf[u] ? 0 : 3.5), null, colours.mark, 2);
  }
}

/**
 * The unit at a point of the screen, or -1.
 * @param {Point} at
 */
export function unitAt(at) {
  for (let u = app.graph.units.length - 1; u >= 0; u--) {
    const { x, y } = spot(u);
    if (Math.max(Math.abs(x - at.x), Math.abs(y - at.y)) <= radiusOf(u)) return u;
  }
  return -1;
}

/**
 * The nearest link within a few pixels, or -1.
 * @param {Point} at
 */
export function linkAt(at) {
  let [found, nearest] = [-1, 6];
  for (const link of scene.links.filter((i) => i < app.graph.linkCount)) {
    const [a, b] = [spot(app.graph.source(link)), spot(app.graph.target(link))];
    const [dx, dy] = [b.x - a.x, b.y - a.y];
    const along = Math.max(0, Math.min(1, ((at.x - a.x) * dx + (at.y - a.y) * dy) / (dx * dx + dy * dy)));
    const distance = Math.hypot(a.x + along * dx - at.x, a.y + along * dy - at.y);
    if (distance < nearest) [found, nearest] = [link, distance];
  }
  return found;
}
