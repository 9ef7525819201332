/** One row's way through the net: each net input, then each delta, then each change of a weight. */
import { aside, button, field, h, numberBox, rebuild, row, sentence, short, upTo } from "../dom.js";
import { act, app, redraw, refresh } from "../store.js";

/** @typedef {NonNullable<import("../types.js").Views["walk"]>} Walk */

const MOST_TERMS = 6;
const MOST_LISTED = 60;
const list = h("div", { className: "scroll" });
let rate = 0.5;
let reached = 0;

/** @param {number} value */
const factor = (value) => (value < 0 ? `(${short(value)})` : short(value));

/** @param {number[]} links @param {(link: number) => string} term @param {string} joint */
const terms = (links, term, joint) => links.slice(0, MOST_TERMS).map(term).join(joint) + (links.length > MOST_TERMS ? `${joint}…` : "");

/**
 * Each gives a heading and its sums.
 * @type {((walk: Walk, unit: number) => string[])[]}
 */
const PHASES = [
  ({ before, sums, outputs }, u) => {
    const { graph } = app;
    const sum = terms(graph.linksWhere((_, target) => target === u), (i) => `${factor(before.links[i])} × ${factor(outputs[graph.source(i)])}`, " + ");
    return [`Forward, ${graph.label(u)}: output ${short(outputs[u])}`,
      `net input = ${sum || 0} + bias ${factor(before.biases[u])} = ${short(sums[u])}, through ${graph.units[u].activation}`];
  },
  ({ before, deltas, targets, outputs }, u) => {
    const { graph } = app;
    const sum = terms(graph.linksWhere((source) => source === u), (i) => `${factor(before.links[i])} × ${factor(deltas[graph.target(i)])}`, " + ");
    return [`Backward, ${graph.label(u)}: delta ${short(deltas[u])}`, isNaN(targets[u])
      ? `derivative × (${sum}), the weights and deltas of its readers`
      : `from its error: target ${short(targets[u])} − output ${factor(outputs[u])} = ${short(targets[u] - outputs[u])}`];
  },
  ({ before, after }, u) => {
    const { graph } = app;
    const changes = terms(graph.linksWhere((_, target) => target === u), (i) => `from ${graph.label(graph.source(i))}: ${short(after.links[i] - before.links[i])}`, ", ");
    return [`Change, ${graph.label(u)}: learning rate × delta × input`, `${changes}, bias ${short(after.biases[u] - before.biases[u])}`];
  },
];

/** @param {Walk} walk @returns {number[][]} a phase and a unit for each step */
function stepsOf({ deltas }) {
  const { depths } = app.graph;
  const units = upTo(depths.length).filter((u) => !isNaN(deltas[u])).sort((a, b) => depths[a] - depths[b]);
  return [units, units.slice().reverse(), units].flatMap((order, phase) => order.map((u) => [phase, u]));
}

/** @param {number} step */
function goTo(step) {
  const steps = app.views.walk ? stepsOf(app.views.walk) : [];
  reached = Math.max(0, Math.min(step, steps.length));
  app.walked = reached ? steps[reached - 1][1] : -1;
  redraw();
}

function draw() {
  const view = app.views.walk;
  const steps = view ? stepsOf(view).slice(0, reached).slice(-MOST_LISTED) : [];
  const lines = view ? steps.map(([phase, u]) => PHASES[phase](view, u)) : [];
  const opening = view ? `Row ${app.row + 1} is at the inputs. Next computes one unit at a time, by plain backpropagation.` : sentence(app.errors.walk || "");
  rebuild(list, [lines, opening], () => (!lines.length ? aside(opening)
    : h("ol", { className: "steps" }, ...lines.map(([heading, sums]) => h("li", {}, heading, h("div", {}, sums))))));
  list.scrollTop = list.scrollHeight;
}

const rateField = field("Learning rate", numberBox(rate, (value) => {
  rate = value || 0;
  refresh();
}));
rateField.style.gridTemplateColumns = "auto 48px";

/** @type {import("../types.js").Panel} */
export const walk = {
  id: "walk",
  title: "Walk",
  content: [list, row(button("Back", () => goTo(reached - 1)), button("Next", () => goTo(reached + 1)), button("All", () => goTo(Infinity)),
    button("Apply", () => act({ op: "teach", row: app.row, rate }).then(() => goTo(0)), "Make these changes to the weights"),
    h("span", { className: "grow" }), rateField)],
  suits: ({ kind }) => Boolean(app.table) && ["mlp", "net"].includes(kind),
  requests: () => ({ walk: { row: app.row, rate } }),
  draw,
};
