/** Which rows, and which label or target, the cards of Evaluate show. */
import { upTo } from "../dom.js";
import { isSeries } from "../kinds.js";
import { app } from "../store.js";
import { choice, columnsOfModel, isReady } from "./parts.js";

/** @typedef {import("../types.js").Rows} Rows */

/** @type {Rows[]} The most telling first. */
const ORDER = ["test", "held_out", "training"];

const testId = () => app.state.test && app.state.test.id;
export const pickedRows = choice(() => "", testId);
export const pickedSubject = choice(() => -1, columnsOfModel);

export const classifies = () => Boolean(app.state.model && app.state.model.task === "classification");
export const forecasts = () => isSeries() && Boolean(app.state.model && app.state.model.parameters.horizon);
export const canEvaluate = () => isReady() && Boolean(app.table || app.state.test);

/** A classifier's labels, or else the targets. */
export function subjects() {
  const targets = app.graph.targetColumns;
  return classifies() && targets.length ? targets[0].labels || [] : targets.map(({ name }) => name);
}

/** Of two labels the default is the rarer, which is the one that is usually sought. */
export function subject() {
  if (pickedSubject.value >= 0) return pickedSubject.value;
  const { training, test } = app.views.evaluation || {};
  const confusion = (training || test)?.confusion || [];
  if (confusion.length === 4) return Number(confusion[2] + confusion[3] <= confusion[0] + confusion[1]);
  return Math.max(0, classifies() ? 0 : upTo(subjects().length).findIndex((t) => !app.graph.targetColumns[t].labels));
}

export const evaluationRequest = () => ({ evaluation: { subject: subject(), threshold: app.state.setup.threshold } });
export const scoredRows = () => ORDER.filter((rows) => app.views.evaluation && app.views.evaluation[rows]);
export const shownRows = () => scoredRows().find((rows) => rows === pickedRows.value) || scoredRows()[0];
export const shownScores = () => app.views.evaluation && app.views.evaluation[shownRows()];

/** Whether the training table is known to be just that; a model from a file may or may not have met it. */
export const knowsItsRows = () => app.state.setup.origin !== "file" || app.state.setup.learned_from !== undefined;

/** @param {Rows} rows */
export const nameRows = (rows) => ({ test: "test file", held_out: "held-out rows", training: knowsItsRows() ? "training rows" : "opened table" }[rows]);
