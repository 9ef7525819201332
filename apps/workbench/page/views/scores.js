/** The scores on the most telling rows that there are, and for a classifier the confusion matrix. */
import { describeScores } from "../controls.js";
import { aside, setText, short } from "../dom.js";
import { Stage, colours, largest, tint, write } from "../paint.js";
import { nameRows } from "../steps/evaluated.js";
import { app } from "../store.js";

const stage = new Stage("Confusion matrix", draw);
const summary = aside("");

/** @param {import("../types.js").Settings} metrics */
function drawMetrics(metrics) {
  const pen = stage.clear();
  const entries = Object.entries(metrics).slice(0, 4);
  entries.forEach(([name, value], i) => {
    const [x, y] = [stage.width * (0.27 + 0.46 * (i % 2)), stage.height * (entries.length > 2 ? 0.22 + 0.46 * Math.floor(i / 2) : 0.45)];
    write(pen, short(value), x, y, { size: 22, colour: colours.ink });
    write(pen, name.replace(/_/g, " "), x, y + 22, { size: 12 });
  });
}

function draw() {
  const view = app.views.scores;
  const [target] = app.graph.targetColumns;
  const labels = view && view.confusion.length && target && target.labels;
  setText(summary, !view ? "" : `On the ${nameRows(view.on)}${labels ? `: ${describeScores(view.metrics)}` : "."}`);
  if (!view) return stage.say(app.errors.scores || "");
  if (!labels) return drawMetrics(view.metrics);
  const n = labels.length;
  const left = 28 + Math.min(64, 6.5 * Math.max(...labels.map(({ length }) => length)));
  const height = Math.max(stage.height - 30, 10) / n;
  const width = Math.min((stage.width - left - 4) / n, Math.max(1.6 * height, 64));
  const most = largest(view.confusion);
  const pen = stage.clear();
  view.confusion.forEach((count, i) => {
    const [truth, answer] = [Math.floor(i / n), i % n];
    const share = count && 0.15 + (0.85 * count) / most;
    pen.fillStyle = count ? tint(truth === answer ? colours.positive : colours.negative, truth === answer ? share : Math.sqrt(share)) : colours.field;
    pen.fillRect(left + answer * width, 30 + truth * height, width - 1, height - 1);
    if (!count || height < 10) return;
    write(pen, String(count), left + (answer + 0.5) * width, 30 + (truth + 0.5) * height, { size: Math.min(13, height - 2), colour: share > 0.6 ? colours.card : colours.ink });
  });
  labels.forEach((label, k) => {
    if (height < 9) return;
    write(pen, label, left - 5, 30 + (k + 0.5) * height, { align: "right", colour: colours.ink, room: left - 20 });
    write(pen, label, left + (k + 0.5) * width, 22, { colour: colours.ink, room: width - 2 });
  });
  write(pen, "predicted", left + (n * width) / 2, 7);
  pen.rotate(-Math.PI / 2);
  write(pen, "actual", -30 - (n * height) / 2, 7);
}

/** @type {import("../types.js").Panel} */
export const scores = {
  id: "scores",
  title: "Scores",
  content: [stage.element, summary],
  suits: ({ kind }) => Boolean(app.table) && kind !== "rbm",
  requests: () => ({ scores: {} }),
  draw,
};
