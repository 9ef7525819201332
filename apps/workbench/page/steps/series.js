/** A series over time, with a forecast and its band: against the truth under Evaluate, and ahead under Use. */
import { drawAxes, drawLine, spanOf } from "../chart.js";
import { aside, button, field, h, numberBox, rebuild, row, select, setText, stack } from "../dom.js";
import { download } from "../download.js";
import { openButton } from "../files.js";
import { amount } from "../numbers.js";
import { Stage, colours } from "../paint.js";
import { act, app } from "../store.js";
import { classifies, forecasts } from "./evaluated.js";
import { choice, columnsOfModel, form, grid, isReady, pick, warnings } from "./parts.js";
import { level, levelField } from "./predictions.js";

/** @typedef {import("../types.js").Card} Card @typedef {import("../types.js").Forecast} Forecast */

const MOST_LISTED = 200;
const series = choice(() => "", columnsOfModel);
const target = choice(() => 0, columnsOfModel);
const steps = choice(() => /** @type {?number} */ (null), columnsOfModel);

const horizon = () => Number(app.state.model && app.state.model.parameters.horizon);
const targetName = () => app.graph.targetColumns[target.value].name;

/** @param {Stage} stage */
function drawSeries(stage) {
  const view = app.views.forecast;
  if (!view) return stage.say(app.errors.forecast || "working…");
  const { times, actual, values, lower, upper } = view;
  const ahead = times.slice(times.length - values.length);
  const frame = drawAxes(stage, { title: view.has_seconds ? "date" : "step", span: spanOf(times, 0.01), isTime: view.has_seconds, isWhole: true },
    { title: targetName(), span: spanOf([...actual, ...values, ...(lower || []), ...(upper || [])], 0.06) },
    [["actual", colours.positive], [lower ? `forecast, with its ${amount(100 * level.value)}% band` : "forecast", colours.negative]]);
  const { pen, x, y } = frame;
  if (lower && upper) {
    const sides = ahead.length > 1 ? [0] : [-3, 3];
    pen.beginPath();
    ahead.forEach((time, i) => sides.forEach((dx) => pen.lineTo(x(time) + dx, y(lower[i]))));
    [...ahead].reverse().forEach((time, i) => sides.forEach((dx) => pen.lineTo(x(time) - dx, y(upper[ahead.length - 1 - i]))));
    Object.assign(pen, { fillStyle: colours.negative, globalAlpha: 0.22 });
    pen.fill();
    pen.globalAlpha = 1;
  }
  drawLine(frame, times.map((time, i) => [time, actual[i]]), colours.positive, 1.6);
  drawLine(frame, ahead.map((time, i) => [time, values[i]]), colours.negative);
}

function pickers() {
  const { graph: { targetColumns }, views: { forecast: view } } = app;
  return [view && view.names.length > 1 && field("Series", select(view.names, view.series || "", (name) => pick(series, name))),
    targetColumns.length > 1 && field("Target", select(targetColumns.map(({ name }, t) => ({ name: String(t), text: name })),
      String(target.value), (t) => pick(target, Number(t))))];
}

const pickerFacts = () => [app.views.forecast && [app.views.forecast.names, app.views.forecast.series], target.value, level.value, steps.value, app.refusals];
const request = () => ({ series: series.value, target: target.value, level: level.value });

/** @type {Stage} */
const backStage = new Stage("The last forecast beside the truth", () => drawSeries(backStage));
const backControls = h("div", {});
const backCaption = aside("");

/** @type {Card} */
export const backtest = {
  id: "backtest",
  title: "The last horizon, forecast beside the truth",
  size: "wide tall",
  content: [backControls, backStage.element, backCaption],
  suits: () => isReady() && forecasts() && !classifies() && Boolean(app.table || app.state.test),
  requests: () => ({ forecast: { ...request(), held_back: horizon() } }),
  draw() {
    rebuild(backControls, pickerFacts(), () => form(...pickers(), levelField()));
    setText(backCaption, app.state.test ? `The end of ${app.state.test.name}.` : "The final model may have learned these rows, so trust the backtest's scores over this picture.");
    drawSeries(backStage);
  },
};

/** @param {Forecast} view */
function stepTable({ values, lower, upper, dates, warnings: warned }) {
  const { labels } = app.graph.targetColumns[target.value];
  const table = grid("Forecast", ["Step", ...(dates ? ["Date"] : []), targetName(), ...(lower ? ["Lower", "Upper"] : [])],
    values.slice(0, MOST_LISTED).map((value, i) => [String(i + 1), ...(dates ? [dates[i]] : []), labels ? labels[value] : amount(value),
      ...(lower && upper ? [amount(lower[i]), amount(upper[i])] : [])]));
  table.classList.add("numbers", "short");
  table.tabIndex = 0;
  return stack(warnings(warned), table, values.length > MOST_LISTED && aside(`These are the first ${MOST_LISTED} steps. The download has all.`));
}

function sourceRow() {
  const { fresh } = app.state;
  const rows = fresh || app.table;
  return row(h("span", { className: "grow" }, rows ? `From the end of ${rows.name}.` : "Open the history to forecast from."),
    fresh && app.table && button("Close it", () => act({ op: "close", role: "fresh" })),
    openButton("Open newer history…", { role: "fresh" }, "Or drop it here. Rows after the last target hold what is known in advance"),
    rows && button("Download forecast", () => download("forecast", "forecast.csv", { level: level.value, steps: steps.value }), "All series, as CSV"));
}

/** @type {Stage} */
const stage = new Stage("History and forecast", () => drawSeries(stage));
const [source, controls, list] = [h("div", {}), h("div", {}), h("div", {})];

/** @type {Card} */
export const forecast = {
  id: "forecast",
  title: "Forecast",
  size: "wide tall",
  content: [source, controls, stage.element, list],
  suits: () => isReady() && forecasts(),
  requests: () => ({ forecast: { ...request(), steps: steps.value } }),
  draw() {
    const view = app.views.forecast;
    rebuild(source, [app.state.fresh, app.state.table_id], sourceRow);
    rebuild(controls, pickerFacts(), () => form(...pickers(),
      field("Steps ahead", numberBox(steps.value, (count) => pick(steps, count && Math.max(1, Math.round(count))), String(horizon()))), levelField()));
    rebuild(list, view && [view.values, view.lower], () => view && stepTable(view));
    drawSeries(stage);
  },
};
