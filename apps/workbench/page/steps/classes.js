/** Evaluating a classifier: its confusion matrix, its ROC curve with the threshold, and its calibration. */
import { drawAxes, drawGuide, drawLine } from "../chart.js";
import { aside, h, rebuild, setText, stack, upTo } from "../dom.js";
import { amount, percent } from "../numbers.js";
import { Stage, colours, disc, tint } from "../paint.js";
import { act, app } from "../store.js";
import { canEvaluate, classifies, evaluationRequest, nameRows, shownRows, shownScores, subject, subjects } from "./evaluated.js";
import { grid } from "./parts.js";

/** @typedef {import("../types.js").Card} Card @typedef {import("../types.js").Scored} Scored */

const UNIT = [-0.02, 1.02];

/** @param {"confusion" | "roc"} part */
function has(part) {
  const values = canEvaluate() && (shownScores() || {})[part];
  return Boolean(values && values.length);
}

/** @param {Scored} scored @param {number} label @param {string} name */
const scoreOf = (scored, label, name) => (scored.subjects[label] ? scored.subjects[label].metrics[name] : null);

/** @param {Scored} scored */
function confusionTable(scored) {
  const labels = subjects();
  const rows = labels.map((label, actual) => {
    const counts = [...scored.confusion.subarray(actual * labels.length, (actual + 1) * labels.length)];
    const total = counts.reduce((sum, count) => sum + count);
    return [label, ...counts.map((count, predicted) => {
      const cell = h("td", { className: "count" }, amount(count));
      if (count) cell.style.background = tint(actual === predicted ? colours.positive : colours.negative, 0.08 + (0.5 * count) / total);
      return cell;
    }), percent(scoreOf(scored, actual, "recall"))];
  });
  const table = grid("Confusion matrix", [h("small", {}, "actual ↓  predicted →"), ...labels, "Recall"],
    [...rows, ["Precision", ...labels.map((_, k) => percent(scoreOf(scored, k, "precision"))), ""]]);
  table.classList.add("numbers", "confusion");
  return stack(table, aside(`Counts of the ${nameRows(shownRows())}. Recall: the share of a class that is found. Precision: the share of its predictions that are right.`));
}

const matrix = h("div", {});

/** @type {Card} */
const confusion = {
  id: "confusion",
  title: "Confusion matrix",
  get size() { return subjects().length > 4 ? "wide" : ""; },
  content: [matrix],
  suits: () => classifies() && has("confusion"),
  requests: evaluationRequest,
  draw() {
    const scored = shownScores();
    rebuild(matrix, [scored && [scored.confusion, scored.subjects], shownRows(), colours.card], () => scored && confusionTable(scored));
  },
};

const rocStage = new Stage("ROC curve", drawRoc);
const slider = h("input", { type: "range", min: "0.01", max: "0.99", step: "0.01", ariaLabel: "Threshold" });
const decision = h("output", {});
const control = h("label", { className: "slider" }, h("span", {}, "Threshold"), slider, decision);
let isSending = false;

/** One call at a time, so that a drag leaves no queue behind. */
slider.oninput = async () => {
  if (isSending) return;
  isSending = true;
  for (let sent = ""; sent !== slider.value;) {
    sent = slider.value;
    await act({ op: "threshold", label: subjects()[subject()], probability: Number(sent) });
  }
  isSending = false;
};

/** @param {Scored} scored */
function drawThreshold(scored) {
  const weights = app.views.evaluation?.decision_weights || [1, 1];
  const [own, other] = [weights[subject()], weights[1 - subject()]];
  const { threshold } = app.state.setup;
  // The view may lag behind a slider that has just been moved.
  const isBehind = threshold && threshold.label === subjects()[subject()] && Math.abs(threshold.probability - other / (own + other)) > 1e-9;
  if (!isSending && !isBehind) slider.value = String(other / (own + other));
  setText(decision, `Predicts ${subjects()[subject()]} above a probability of ${amount(other / (own + other), 2)}. That finds ${
    percent(scoreOf(scored, subject(), "recall"))} of them, and is right in ${percent(scoreOf(scored, subject(), "precision"))}.`);
}

function drawRoc() {
  const scored = shownScores();
  const isBinary = classifies() && subjects().length === 2;
  control.hidden = !isBinary;
  if (!scored || !scored.roc) return;
  const { roc } = scored;
  const frame = drawAxes(rocStage, { title: "false positive rate", span: UNIT }, { title: "true positive rate", span: UNIT },
    [[`${subjects()[subject()].slice(0, 20)}: AUC ${amount(scoreOf(scored, subject(), "auc"), 3)}, on the ${nameRows(shownRows())}`, colours.positive]]);
  drawGuide(frame, [[0, 0], [1, 1]]);
  drawLine(frame, [[0, 0], ...upTo(roc.length / 2).map((i) => [roc[2 * i], roc[2 * i + 1]])], colours.positive);
  if (!isBinary) return;
  disc(frame.pen, frame.x(1 - Number(scoreOf(scored, 1 - subject(), "recall"))), frame.y(Number(scoreOf(scored, subject(), "recall"))), 5.5, colours.negative, colours.card, 1.5);
  drawThreshold(scored);
}

/** @type {Card} */
const roc = { id: "roc", title: "ROC curve", content: [rocStage.element, control], suits: () => has("roc"), requests: evaluationRequest, draw: drawRoc };

const calibrationStage = new Stage("Calibration", drawCalibration);

function drawCalibration() {
  const scored = shownScores();
  if (!scored || !scored.calibration) return;
  const values = scored.calibration;
  const bins = upTo(values.length / 3).map((i) => [...values.subarray(3 * i, 3 * i + 3)]);
  const frame = drawAxes(calibrationStage, { title: "predicted probability", span: UNIT }, { title: "observed frequency", span: UNIT },
    [[`${subjects()[subject()].slice(0, 30)}, on the ${nameRows(shownRows())}`, colours.positive]]);
  drawGuide(frame, [[0, 0], [1, 1]]);
  drawLine(frame, bins, colours.positive);
  for (const [predicted, observed, count] of bins) {
    disc(frame.pen, frame.x(predicted), frame.y(observed), 2.5 + 7 * Math.sqrt(count / scored.rows), colours.positive, colours.card);
  }
}

/** @type {Card} */
const calibration = {
  id: "calibration",
  title: "Calibration",
  content: [calibrationStage.element, aside("On the dashes, a probability means what it says. A dot grows with its rows.")],
  suits: () => has("roc"),
  requests: evaluationRequest,
  draw: drawCalibration,
};

export const classCards = [confusion, roc, calibration];
