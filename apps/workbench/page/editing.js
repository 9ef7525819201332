/** The editor's operations, as steps for the server. */
import { ask, field, numberBox, select, toast, upTo } from "./dom.js";
import { HIDDEN, INPUT, OUTPUT, ROLES } from "./graph.js";
import { act, app, choose } from "./store.js";

/** @typedef {import("./graph.js").Point} Point */

/**
 * One step of undo. The first edit also gives each unit the place where it is drawn.
 * @param {() => object[]} steps
 */
export function edit(steps) {
  return act(() => {
    const { isSpread, places } = app.graph;
    const settle = { do: "set-units", units: places.map((place, unit) => ({ unit, ...place })) };
    return { op: "edit", shape: app.state.shape, steps: [...(isSpread ? [settle] : []), ...steps()] };
  });
}

/** @param {object} fields */
export function setUnits(fields, units = [...app.units]) {
  return edit(() => [{ do: "set-units", units: units.map((unit) => ({ unit, ...fields })) }]);
}

/** @param {object} fields */
export const setLinks = (fields, links = [...app.links]) => edit(() => [{ do: "set-links", links, ...fields }]);

/** @param {number[]} sources @param {number[]} targets */
export const addLinks = (sources, targets) => edit(() => [{ do: "add-links", sources, targets }]);

/** @param {number} role */
function usualActivation(role) {
  const like = app.graph.units.find((unit) => unit.role === role);
  return like ? like.activation : ["tanh", "sum", "logistic"][role];
}

/** @param {number} role @param {Point} place */
export async function addUnit(role, place) {
  const isAdded = await edit(() => [{ do: "add-units", units: [{ role, activation: usualActivation(role), ...place }] }]);
  if (isAdded) choose([app.graph.units.length - 1]);
}

/**
 * A unit that leaves its block starts from where it was drawn.
 * @param {number} dx @param {number} dy
 */
export function moveSelection(dx, dy) {
  return edit(() => [{
    do: "set-units",
    units: [...app.units].map((unit) => {
      const block = app.graph.blockOf[unit];
      const leaves = block && !block.units.every((u) => app.units.has(u));
      const { x, y } = (leaves ? app.graph.points : app.graph.places)[unit];
      return { unit, x: Math.round(x + dx), y: Math.round(y + dy) };
    }),
  }]);
}

export function removeSelection() {
  const [units, links] = [[...app.units], [...app.links]];
  if (units.length + links.length) edit(() => [{ do: "remove-links", links }, { do: "remove-units", units }]);
}

/** @param {(source: number, target: number) => boolean} test */
export const removeLinks = (test) => edit(() => [{ do: "remove-links", links: app.graph.linksWhere(test) }]);

/**
 * The copies go below all that is in their columns.
 * @param {boolean} inputs @param {boolean} outputs
 */
export async function copySelection(inputs, outputs) {
  const { places } = app.graph;
  const units = [...app.units];
  if (!units.length) return;
  const columns = new Set(units.map((u) => places[u].x));
  const bottom = Math.max(...places.filter(({ x }) => columns.has(x)).map(({ y }) => y));
  const dy = bottom + 2 - Math.min(...units.map((u) => places[u].y));
  if (await edit(() => [{ do: "copy-units", units, inputs, outputs, dy }])) choose(upTo(units.length, places.length));
}

/** @param {{size: number, role: number, activation: string, wiring: string}} layer */
function layerSteps({ size, role, activation, wiring }) {
  const { graph } = app;
  const { places, outputs } = graph;
  const gap = graph.blocks.length || size > 20 ? 16 : 7;
  const added = upTo(size, places.length);
  const isInserted = wiring === "insert" && role === HIDDEN && outputs.length > 0;
  const right = Math.max(-2 * gap, ...(isInserted ? outputs.map((u) => places[u]) : places).map(({ x }) => x));
  const units = added.map((_, i) => ({ role, activation, x: isInserted ? right : right + gap, y: 2 * i + 1 - size }));
  /** @type {object[]} */
  const steps = [{ do: "add-units", units }];
  let sources = wiring === "selection" ? [...app.units] : upTo(places.length).filter((u) => places[u].x === right);
  if (isInserted) {
    const isOutput = new Set(outputs);
    const links = graph.linksWhere((_, target) => isOutput.has(target));
    sources = links.length ? [...new Set(links.map((link) => graph.source(link)))] : graph.inputs;
    steps.push({ do: "remove-links", links }, { do: "add-links", sources: added, targets: outputs },
      { do: "set-units", units: outputs.map((unit) => ({ unit, x: places[unit].x + gap })) });
  }
  return wiring === "none" || role === INPUT ? steps : [...steps, { do: "add-links", sources, targets: added }];
}

/** @param {() => void} done */
export function askForLayer(done) {
  const layer = { size: 4, role: HIDDEN, activation: usualActivation(HIDDEN), wiring: "insert" };
  const activation = select(app.catalog.activations, layer.activation, (name) => (layer.activation = name));
  ask("Add a layer", "Add", async () => {
    if (!Number.isInteger(layer.size) || layer.size < 1 || layer.size > 4096) {
      toast("a layer has from 1 to 4096 units", "error");
    } else if (await edit(() => layerSteps(layer))) {
      done();
    }
  },
  field("Units", numberBox(layer.size, (size) => (layer.size = size || 0))),
  field("Role", select(ROLES.slice(0, OUTPUT + 1), "hidden", (name) => {
    layer.role = ROLES.indexOf(name);
    activation.value = layer.activation = usualActivation(layer.role);
  })),
  field("Function", activation),
  field("Links", select([
    { name: "insert", text: "from the last layer, before any outputs" },
    { name: "selection", text: "from the selected units" },
    { name: "none" },
  ], layer.wiring, (name) => (layer.wiring = name))));
}
