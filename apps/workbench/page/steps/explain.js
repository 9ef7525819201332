/** Which columns the model relies on, and how its prediction follows one of them. */
import { drawAxes, drawLine, spanOf } from "../chart.js";
import { aside, field, h, rebuild, select, setText, stack } from "../dom.js";
import { isSeries } from "../kinds.js";
import { amount } from "../numbers.js";
import { Stage, colours, line } from "../paint.js";
import { app } from "../store.js";
import { canEvaluate, classifies, nameRows, shownScores, subject, subjects } from "./evaluated.js";
import { choice, columnsOfModel, missing, pick } from "./parts.js";

/** @typedef {import("../types.js").Card} Card */

const MOST_BARS = 12;
const picked = choice(() => -1, columnsOfModel);

/** They wait for the scores, which are quicker. */
const suits = () => canEvaluate() && !isSeries() && "eligible" in (shownScores() || {});
const rowsUsed = () => nameRows(app.state.test ? "test" : "training");
const ranking = () => (app.views.importances ? app.views.importances.inputs : []);
const input = () => (picked.value >= 0 || !ranking().length ? picked.value : ranking()[0][0]);

/**
 * Bars from 0, with their names and values.
 * @param {{name: string, value: ?number, onclick?: () => void, isCurrent?: boolean}[]} bars @param {number} digits
 */
function barList(bars, digits) {
  const [least, most] = spanOf([0, ...bars.map(({ value }) => value)], 0);
  return h("div", { className: "bars" }, ...bars.map(({ name, value, onclick, isCurrent }) => {
    const bar = h("span", {});
    Object.assign(bar.style, { marginLeft: `${(100 * (Math.min(value || 0, 0) - least)) / (most - least)}%`, width: `${(100 * Math.abs(value || 0)) / (most - least)}%` });
    const parts = [h("span", { title: name }, name), h("span", { className: "bar" }, bar), h("span", {}, amount(value, digits))];
    if (!onclick) return h("div", {}, ...parts);
    const element = h("button", { type: "button", onclick, ariaPressed: String(isCurrent) }, ...parts);
    element.dataset.key = name;
    return element;
  }));
}

const list = h("div", {});

function importanceList() {
  if (!app.views.importances) return missing("importances");
  const shown = ranking().slice(0, MOST_BARS);
  const loss = classifies() ? "log loss" : app.graph.targetColumns.length > 1 ? "error over all targets" : "RMSE";
  return stack(barList(shown.map(([i, value]) => ({ name: app.graph.inputColumns[i].name, value, onclick: () => pick(picked, i), isCurrent: i === input() })), 3),
    aside(`How much the ${loss} rises on the ${rowsUsed()} when a column is shuffled${shown.length < ranking().length ? `: the first ${shown.length} of ${ranking().length}` : ""}. It describes the model, and not the world.`));
}

/** @type {Card} */
const importances = {
  id: "importances",
  title: "Importances",
  size: "half",
  content: [list],
  suits,
  requests: () => ({ importances: {} }),
  draw: () => rebuild(list, [ranking(), app.errors.importances, input(), app.state.shape], importanceList),
};

/** The place of the subject among the outputs, where the targets of numbers come first. */
function output() {
  const targets = app.graph.targetColumns;
  if (classifies()) return subject();
  const widths = targets.map(({ labels }) => (labels ? labels.length : 1));
  const isBefore = (/** @type {number} */ t) => (Boolean(targets[t].labels) === Boolean(targets[subject()].labels) ? t < subject() : !targets[t].labels);
  return widths.reduce((sum, width, t) => sum + (isBefore(t) ? width : 0), 0);
}

function outputName() {
  const { labels } = app.graph.targetColumns[classifies() ? 0 : subject()];
  return labels ? `probability of ${labels[classifies() ? subject() : 0]}` : `predicted ${subjects()[subject()]}`;
}

const stage = new Stage("Partial dependence", drawDependence);
const [menu, categories] = [h("div", {}), h("div", {})];
const caption = aside("");

function drawDependence() {
  const { graph: { inputColumns }, views: { dependence: view } } = app;
  rebuild(menu, [ranking(), input()], () => input() >= 0 && field("Column",
    select(ranking().slice(0, 2000).map(([i]) => ({ name: String(i), text: inputColumns[i].name })), String(input()), (i) => pick(picked, Number(i)))));
  const column = view && inputColumns[view.input];
  const labels = column && column.labels;
  stage.element.hidden = Boolean(labels);
  rebuild(categories, view && [view.input, view.points], () => view && labels && barList(view.points.map(([k, value]) => ({ name: labels[k], value })), 4));
  setText(caption, column ? `The mean ${outputName()} when every row gets that ${column.name}.${labels ? "" : " Ticks mark its quantiles."}` : "");
  if (!view || !column) return stage.say(app.errors.dependence || app.errors.importances || "working…");
  if (labels) return;
  const frame = drawAxes(stage, { title: column.name, span: spanOf(view.points.map(([x]) => x)), isTime: column.date },
    { title: outputName(), span: spanOf(view.points.map(([, y]) => y), 0.08) });
  drawLine(frame, view.points, colours.positive);
  for (const [x] of view.points) line(frame.pen, [frame.x(x), frame.bottom, frame.x(x), frame.bottom - 6], colours.muted);
}

/** @type {Card} */
const dependence = {
  id: "dependence",
  title: "Partial dependence",
  size: "half",
  content: [menu, stage.element, categories, caption],
  suits,
  requests: () => (input() < 0 ? {} : { dependence: { input: input(), output: output() } }),
  draw: drawDependence,
};

export const explainCards = [importances, dependence];
