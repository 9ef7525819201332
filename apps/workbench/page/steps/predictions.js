/** Use: predictions for new rows, and for one row that is changed by hand. */
import { aside, button, counted, field, h, iconButton, numberBox, rebuild, row, select, stack, textBox, upTo } from "../dom.js";
import { download } from "../download.js";
import { openButton } from "../files.js";
import { isSeries } from "../kinds.js";
import { amount, percent } from "../numbers.js";
import { act, app } from "../store.js";
import { forecasts } from "./evaluated.js";
import { choice, columnsOfModel, form, grid, isReady, missing, pick, problem, twoLines, warnings } from "./parts.js";

/** @typedef {import("../types.js").Card} Card @typedef {import("../types.js").Cell} Cell */

const PAGE = 10;
const MOST_COLUMNS = 100;
const MOST_FIELDS = 300;
const MOST_PROBABILITIES = 5;

const newRows = () => [columnsOfModel(), app.state.fresh && app.state.fresh.id];
export const level = { value: 0.9 };
const first = choice(() => 0, newRows);
const copied = choice(() => "", newRows);
const edited = choice(() => ({ row: 0, changes: /** @type {Record<number, Cell>} */ ({}) }), newRows);

export const levelField = () => field("Interval", select([0.5, 0.8, 0.9, 0.95, 0.99].map((share) => ({ name: String(share), text: `${100 * share}% of cases` })),
  String(level.value), (share) => pick(level, Number(share))), "The share of new rows whose true value lies within the bounds");

/**
 * A row's answers in words. Of many classes, only the likeliest probabilities are told.
 * @param {(?number)[]} answers @param {boolean} hasBounds
 */
function readAnswers(answers, hasBounds) {
  const { answerColumns: columns, targetColumns: targets } = app.graph;
  const classes = targets.length === 1 && targets[0].labels;
  const isProbability = (/** @type {number} */ i) => i >= targets.length && columns[i].name.startsWith("p_") && targets.some(({ labels }) => labels);
  const likeliest = upTo(columns.length).filter(isProbability).sort((a, b) => Number(answers[b]) - Number(answers[a]));
  const isMany = Boolean(classes) && likeliest.length > MOST_PROBABILITIES;
  const parts = columns.flatMap(({ name, labels }, i) => {
    const value = answers[i];
    if (isProbability(i)) return isMany ? [] : [{ name: `P(${name.slice(2)})`, text: percent(value) }];
    const own = { name: i < targets.length ? `Predicted ${name}` : name, text: labels && value !== null ? labels[value] : amount(value) };
    const bounds = answers.slice(columns.length + 2 * i);
    return hasBounds ? [own, { name: `${amount(100 * level.value)}% interval`, text: `${amount(bounds[0])} to ${amount(bounds[1])}` }] : [own];
  });
  const ranked = likeliest.slice(0, 3).map((i) => `${columns[i].name.slice(2)} ${percent(answers[i])}`).join(", ");
  return [...parts.slice(0, MOST_COLUMNS), ...(isMany ? [{ name: "Likeliest", text: ranked }] : [])];
}

/** @param {string} label @param {import("../types.js").Predictions} view @param {(row: number) => unknown} [choose] */
export function predictionTable(label, { rows, names, has_bounds: hasBounds }, choose) {
  const told = rows.map(({ answers }) => readAnswers(answers, hasBounds));
  const table = grid(label, ["Row", ...(told[0] || []).map(({ name }) => h("th", { className: "answer" }, name)), ...names.slice(0, MOST_COLUMNS)],
    rows.map(({ row: number, cells }, i) => [
      choose ? Object.assign(button(String(number + 1), () => choose(number), "Try changes to this row"), { className: "bare" }) : String(number + 1),
      ...told[i].map(({ text }) => h("td", { className: "answer" }, text)),
      ...cells.slice(0, MOST_COLUMNS).map((cell) => (cell === null ? "–" : String(cell)))]));
  table.classList.add("numbers", "cells");
  table.tabIndex = 0;
  return table;
}

function predictionsBody() {
  const { state: { fresh, model }, views: { predictions: view } } = app;
  if (!fresh) return Object.assign(openButton("Drop a file of new rows here, or click to choose one. It needs no target column.", { role: "fresh" }), { className: "drop" });
  const tools = row(h("span", { className: "grow" }, `${fresh.name}: ${counted(fresh.count, "row")}`),
    openButton("Open other rows…", { role: "fresh" }), button("Close them", () => act({ op: "close", role: "fresh" })));
  if (!view) return stack(tools, missing("predictions"));
  /** @param {"left" | "right"} icon @param {string} text @param {number} to */
  const turn = (icon, text, to) => Object.assign(iconButton(icon, text, () => pick(first, to), ""), { disabled: to < 0 || to >= fresh.count });
  const save = button("Download predictions", () => download("predictions", "predictions.csv", { level: level.value, copy: copied.value }));
  save.className = "primary";
  return stack(tools, warnings([...fresh.warnings, ...view.warnings]),
    predictionTable("Predictions", view, isSeries() ? undefined : (number) => pick(edited, { row: number, changes: {} })),
    !view.has_bounds && model && model.task === "regression" && aside("This model has no intervals. The default model for tables has."),
    row(turn("left", "Earlier rows", first.value - PAGE), turn("right", "Later rows", first.value + PAGE), h("span", { className: "grow" }),
      view.has_bounds && levelField(),
      field("Also save", select([{ name: "", text: "no other column" }, ...view.names.slice(0, 2000).map((text, i) => ({ name: text.includes(",") ? String(i + 1) : text, text }))],
        copied.value, (name) => (copied.value = name)), "A column, such as an id, to go beside the predictions"), save));
}

const predictionsBox = h("div", {});

/** @type {Card} */
export const predictions = {
  id: "predictions",
  title: "Predictions",
  size: "wide",
  content: [predictionsBox],
  suits: () => isReady() && !forecasts(),
  requests: () => (app.state.fresh ? { predictions: { first: first.value, level: level.value, threshold: app.state.setup.threshold } } : {}),
  draw() {
    const view = app.views.predictions;
    rebuild(predictionsBox, [app.state.fresh, view && view.rows, app.errors.predictions], predictionsBody);
  },
};

/** @param {Cell[]} cells */
function whatIfForm(cells) {
  const { row: number, changes } = edited.value;
  const source = app.state.fresh || app.table;
  const fields = app.graph.inputColumns.slice(0, MOST_FIELDS).map(({ name, labels, date }, i) => {
    /** @param {Cell} cell */
    const change = (cell) => pick(edited, { row: number, changes: { ...edited.value.changes, [i]: cell === "" ? null : cell } });
    const cell = cells[i];
    const text = cell === null ? "" : String(cell);
    const control = labels ? select([{ name: "", text: "(missing)" }, ...labels], text, change)
      : date && typeof cell !== "number" ? textBox(text, change, "missing") : numberBox(typeof cell === "number" ? cell : null, change, "missing");
    if (i in changes) control.className = "changed";
    return field(name, control, name);
  });
  return stack(row(h("span", { className: "grow muted" }, source ? `Starts from row ${number + 1} of ${source.name}. Change any value.` : "Fill in the values."),
    Object.keys(changes).length > 0 && button("Undo the changes", () => pick(edited, { row: number, changes: {} }))),
  form(...fields), cells.length > MOST_FIELDS && aside(`These are the first ${MOST_FIELDS} of ${counted(cells.length, "column")}.`));
}

const [result, fieldsBox] = [h("div", { className: "result", ariaLive: "polite" }), h("div", {})];

/** @type {Card} */
export const whatIf = {
  id: "what-if",
  title: "What if?",
  size: "wide",
  content: [result, fieldsBox],
  suits: () => isReady() && !isSeries(),
  requests: () => ({ what_if: { ...edited.value, level: level.value, threshold: app.state.setup.threshold } }),
  draw() {
    const view = app.views.what_if;
    rebuild(result, [view && [view.answers, view.refusal, view.warnings], app.errors.what_if], () => {
      if (!view || !view.answers) return view ? problem(view.refusal || "") : missing("what_if");
      return stack(row(...readAnswers(view.answers, view.has_bounds).slice(0, 8).map(({ name, text }) => twoLines(h("b", {}, text), name))), warnings(view.warnings));
    });
    rebuild(fieldsBox, [view && view.cells, app.state.shape, edited.value.row, app.refusals], () => view && whatIfForm(view.cells));
  },
};
