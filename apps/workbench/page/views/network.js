/** The net in two dimensions, and the tools that edit it. */
import { aside, button, checkBox, counted, field, h, numberBox, popover, row, select, setText, stack, upTo } from "../dom.js";
import { addLinks, addUnit, askForLayer, moveSelection } from "../editing.js";
import { ROLES } from "../graph.js";
import { Stage, colours, line } from "../paint.js";
import { reveal } from "../panels.js";
import { app, choose, redraw } from "../store.js";
import { camera, drawNet, linkAt, scene, shown, spot, toWorld, unitAt } from "./drawing.js";

/** @typedef {import("../graph.js").Point} Point */

/** @type {Record<string, string>} */
const TOOLS = {
  Select: "Click to inspect; drag to move or pan; Shift-drag selects a box; the wheel zooms.",
  Input: "Click to place an input unit.",
  Hidden: "Click to place a hidden unit.",
  Output: "Click to place an output unit.",
  Link: "Click a source, then a target, or drag between them. A selected unit stands for the whole selection.",
};

const stage = new Stage("The network", draw);
const hint = aside("");
const toolButtons = Object.keys(TOOLS).map((name) => button(name, () => pickTool(name), TOOLS[name]));
let tool = "Select";
/** The camera follows the net until the user takes it. */
let isFitted = true;
let fittedFor = "";
/**
 * The first end of a new link.
 * @type {number[]}
 */
let sources = [];
/** @type {?{from: Point, unit: number, isBox: boolean, hasMoved: boolean}} */
let drag = null;
let pointer = { x: 0, y: 0 };

/** @param {string} name */
export function pickTool(name) {
  tool = name;
  sources = [];
  stage.canvas.style.cursor = name === "Select" ? "" : "crosshair";
  draw();
}

export function fitNetwork() {
  isFitted = true;
  draw();
}

function fit() {
  const { points, inputs, outputs, names, blockOf, radius } = app.graph;
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, right, top, bottom] = points.length ? [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)] : [-9, 9, -5, 5];
  /** @param {number[]} units */
  const margin = (units) => 16 + (radius < 0.5 ? 0 : Math.min(124, 7 * Math.max(0, ...units.map((u) => (blockOf[u] ? 0 : names[u].length)))));
  const [before, after] = [margin(inputs), margin(outputs)];
  camera.scale = Math.max(0.05, Math.min((stage.width - before - after) / (right - left + 2), (stage.height - 36) / (bottom - top + 2), 38));
  camera.x = (stage.width + before - after - (left + right) * camera.scale) / 2;
  camera.y = (stage.height - 8 - (top + bottom) * camera.scale) / 2;
}

/** @param {import("../paint.js").Pen} pen */
function drawGrid(pen) {
  const { scale } = camera;
  if (scale < 12 || (tool === "Select" && !(drag && drag.unit >= 0 && drag.hasMoved))) return;
  pen.fillStyle = colours.line;
  for (let x = camera.x % scale; x < stage.width; x += scale) {
    for (let y = camera.y % scale; y < stage.height; y += scale) pen.fillRect(x - 1, y - 1, 2, 2);
  }
}

function draw() {
  const { graph, state, errors } = app;
  if (!stage.width || !state.model) return;
  const subject = JSON.stringify([state.project, state.setup.hidden, state.setup.target]);
  if (subject !== fittedFor) {
    [isFitted, fittedFor, sources] = [true, subject, []];
    tool = graph.units.length ? "Select" : "Input";
  }
  if (isFitted) fit();
  sources = sources.filter((u) => u < graph.units.length);
  toolButtons.forEach((element) => (element.ariaPressed = String(element.textContent === tool)));
  if (errors.net || graph.undrawn) return stage.say(errors.net || graph.undrawn || "");
  const pen = stage.clear();
  drawGrid(pen);
  drawNet(pen);
  for (const { x, y } of sources.slice(0, 50).map(spot)) line(pen, [x, y, pointer.x, pointer.y], colours.mark, 1.5);
  if (drag && drag.isBox) {
    Object.assign(pen, { strokeStyle: colours.mark, lineWidth: 1 });
    pen.strokeRect(drag.from.x, drag.from.y, pointer.x - drag.from.x, pointer.y - drag.from.y);
  }
  const share = scene.links.length < graph.linkCount ? `${scene.links.length} of ${counted(graph.linkCount, "link")} are drawn. ` : "";
  const trouble = graph.units.length && tool === "Select" && state.model.uses_rule && errors.trace;
  setText(hint, trouble ? `No activations: ${trouble}` : share + TOOLS[tool]);
}

/** @param {number} unit */
const standsFor = (unit) => (app.units.has(unit) ? [...app.units] : [unit]);

/** @param {number} unit */
function linkTo(unit) {
  if (sources.length && unit >= 0) addLinks(sources, standsFor(unit));
  sources = sources.length || unit < 0 ? [] : standsFor(unit);
}

/** @param {Set<number>} set @param {number} member */
const toggled = (set, member) => (member < 0 ? set : set.has(member) ? [...set].filter((m) => m !== member) : [...set, member]);

/** @param {number} unit @param {boolean} adds */
function click(unit, adds) {
  const role = ROLES.indexOf(tool.toLowerCase());
  const link = unit < 0 ? linkAt(pointer) : -1;
  if (role >= 0 && unit < 0) {
    const { x, y } = toWorld(pointer);
    isFitted = false;
    addUnit(role, { x: Math.round(x), y: Math.round(y) });
  } else if (adds) {
    choose(toggled(app.units, unit), toggled(app.links, link));
  } else if (tool === "Link") {
    linkTo(unit);
  } else {
    choose(unit < 0 ? [] : [unit], link < 0 ? [] : [link]);
  }
}

/** @param {Point} from */
function selectBox(from) {
  choose([...app.units, ...upTo(app.graph.units.length).filter((u) => {
    const { x, y } = spot(u);
    return (x - from.x) * (x - pointer.x) <= 0 && (y - from.y) * (y - pointer.y) <= 0;
  })]);
}

stage.canvas.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  pointer = { x: event.offsetX, y: event.offsetY };
  stage.canvas.setPointerCapture(event.pointerId);
  drag = { from: pointer, unit: unitAt(pointer), isBox: event.shiftKey, hasMoved: false };
});

stage.canvas.addEventListener("pointermove", (event) => {
  const last = drag && !drag.hasMoved ? drag.from : pointer;
  pointer = { x: event.offsetX, y: event.offsetY };
  if (drag && Math.hypot(pointer.x - drag.from.x, pointer.y - drag.from.y) > 4) drag.hasMoved = true;
  if (drag && drag.hasMoved && !drag.isBox) {
    if (drag.unit < 0) {
      isFitted = false;
      camera.x += pointer.x - last.x;
      camera.y += pointer.y - last.y;
    } else if (tool === "Link") {
      sources = standsFor(drag.unit);
    } else {
      if (!app.units.has(drag.unit)) choose([drag.unit]);
      isFitted = false;
      scene.shift = { x: Math.round((pointer.x - drag.from.x) / camera.scale), y: Math.round((pointer.y - drag.from.y) / camera.scale) };
    }
  }
  if (drag || sources.length) draw();
});

stage.canvas.addEventListener("pointerup", async () => {
  if (!drag) return;
  const { from, unit, isBox, hasMoved } = drag;
  drag = null;
  if (!hasMoved) click(unit, isBox);
  else if (isBox) selectBox(from);
  else if (tool === "Link" && unit >= 0) linkTo(unitAt(pointer));
  const { x, y } = scene.shift;
  scene.shift = { x: 0, y: 0 };
  if (x || y) await moveSelection(x, y);
  draw();
});

stage.canvas.addEventListener("pointercancel", () => {
  [drag, sources, scene.shift] = [null, [], { x: 0, y: 0 }];
  draw();
});

stage.canvas.addEventListener("dblclick", () => {
  const { places } = app.graph;
  const unit = unitAt(pointer);
  if (unit >= 0 && tool === "Select") choose(upTo(places.length).filter((u) => places[u].x === places[unit].x));
});

stage.canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const { x, y } = toWorld({ x: event.offsetX, y: event.offsetY });
  const scale = Math.max(0.05, Math.min(camera.scale * Math.exp(-event.deltaY / 500), 200));
  Object.assign(camera, { scale, x: event.offsetX - x * scale, y: event.offsetY - y * scale });
  isFitted = false;
  draw();
}, { passive: false });

/** @template {keyof typeof shown} Key @param {Key} key @returns {(value: typeof shown[Key]) => void} */
const show = (key) => (value) => {
  shown[key] = value;
  redraw();
};

const options = popover("Show", stack(
  field("In a unit", select(["activation", "output", "net input", "bias", "delta"], shown.value, show("value"))),
  field("Beside a unit", select(["name", "number", "function", "nothing"], shown.caption, show("caption"))),
  field("Weights as numbers", checkBox(shown.weights, show("weights")), "As many as there is room for; zoom in for more"),
  field("Directions", checkBox(shown.arrows, show("arrows"))),
  field("Units from value", numberBox(null, show("unitsAbove"), "any")),
  field("Links from weight", numberBox(null, show("linksFrom"), "any")),
  field("Links up to weight", numberBox(null, show("linksTo"), "any"))));

/** @type {import("../types.js").Panel} */
export const network = {
  id: "network",
  title: "Network",
  content: [
    row(...toolButtons, button("Add layer…", () => askForLayer(fitNetwork)), h("span", { className: "grow" }),
      button("Walk", () => reveal("walk"), "Follow this row through the net (W)"),
      button("3-D", () => reveal("space")), button("Fit", fitNetwork, "Show the whole net (F)"), options),
    stage.element, hint],
  suits: (model) => !model.is_bag,
  requests: () => ({ weights: {}, trace: { row: app.row } }),
  draw,
};
