/** Evaluate: the scores on rows that the model has not learned from, beside its own and a constant's. */
import { aside, button, counted, field, h, rebuild, row, select, sentence, stack } from "../dom.js";
import { openButton } from "../files.js";
import { amount, metricHelp, metricName, score } from "../numbers.js";
import { goTo } from "../steps.js";
import { act, app } from "../store.js";
import { canEvaluate, classifies, forecasts, evaluationRequest, knowsItsRows, nameRows, pickedRows, pickedSubject, scoredRows, shownRows, shownScores, subject, subjects } from "./evaluated.js";
import { form, grid, isReady, missing, pick, primary, twoLines, warnings } from "./parts.js";

/** @typedef {import("../types.js").Evaluation} Evaluation @typedef {import("../types.js").Settings} Settings */

/** @param {{heading: Node, metrics: Settings}[]} columns the first is the one to trust */
function scoreTable(columns) {
  const names = [...new Set(columns.flatMap(({ metrics }) => Object.keys(metrics)))];
  const table = grid("Scores", ["Score", ...columns.map(({ heading }) => heading)],
    names.map((name) => [twoLines(metricName(name), metricHelp(name)), ...columns.map(({ metrics }) => score(name, metrics[name]))]));
  table.classList.add("numbers", "first");
  return table;
}

/** @param {Evaluation} view */
function rowColumns(view) {
  const [best] = scoredRows();
  const constant = view[/** @type {`${typeof best}_constant`} */ (`${best}_constant`)];
  const columns = scoredRows().flatMap((rows) => {
    const { metrics, rows: count, eligible = 0 } = /** @type {import("../types.js").Scored} */ (view[rows]);
    const size = eligible > count ? `${amount(count)} of ${counted(eligible, "row")}` : counted(count, "row");
    return { heading: twoLines(sentence(nameRows(rows)), size), metrics };
  });
  return constant ? [...columns, { heading: twoLines("A constant", `on the ${nameRows(best)}`), metrics: constant.metrics }] : columns;
}

/** @param {Evaluation} view */
function describeRows(view) {
  const { model } = app.state;
  const held = model && model.held_out;
  if (!knowsItsRows()) {
    return `The model came from a file, so it may have learned from these rows.${
      held ? ` It records a held-out ${metricName(held.metric)} of ${score(held.metric, held.score)}, where a constant has ${score(held.metric, held.constant)}.` : ""}`;
  }
  if (!view.held_out) return view.test ? "" : "The model has learned from all of these rows, so they flatter it. Open a test file for scores that can be trusted.";
  return model && model.kind === "tabular"
    ? "Each held-out row is predicted by the net that did not learn from it. All the nets together usually do a little better."
    : "The held-out rows were not learned from, though they picked the best epoch.";
}

/** @param {import("../types.js").Backtest} backtest */
function backtestScores({ model, naive, origins, is_held_out: isHeldOut }) {
  return stack(scoreTable([{ heading: twoLines("Backtest", isHeldOut ? "held-out rows" : "training rows"), metrics: model },
    { heading: twoLines("Seasonal naive", "on the same rows"), metrics: naive }]),
  aside(`Forecasts from ${counted(origins, "starting point")}${isHeldOut ? ", by nets that had not learned the rows ahead" : ". The model has learned these rows, so they flatter it"}. Seasonal naive repeats the last season.`));
}

/** @param {import("../types.js").Scored} scored */
function subjectTable({ subjects: all }) {
  const names = [...new Set(all.flatMap(({ metrics }) => Object.keys(metrics)))];
  const table = grid("Scores by target", [`On the ${nameRows(shownRows())}`, ...names.map(metricName)],
    all.map(({ name, metrics }) => [name, ...names.map((metric) => score(metric, metrics[metric]))]));
  table.classList.add("numbers");
  return table;
}

function scoresBody() {
  const { state: { model, test }, views: { evaluation: view } } = app;
  const backtest = model && model.backtest;
  const shown = shownScores();
  const file = row(openButton(test ? "Open another test file…" : "Open a test file…", { role: "test" }, "Or drop it here. The training data stays"),
    test && h("span", {}, `Test file: ${test.name}`), test && button("Close it", () => act({ op: "close", role: "test" })),
    h("span", { className: "grow" }), primary("Next: Use", () => goTo("use")));
  if (!canEvaluate()) return stack(aside("Open rows with known targets to score the model."), file);
  if (!view) return stack(missing("evaluation"), file);
  if (backtest) {
    return stack(backtestScores(backtest), view.test && scoreTable([{ heading: twoLines("Test file", counted(view.test.rows, "row")), metrics: view.test.metrics }]),
      warnings(view.warnings), file);
  }
  return stack(shown && scoreTable(rowColumns(view)), shown && aside(describeRows(view)),
    shown && !classifies() && shown.subjects.length > 0 && subjectTable(shown),
    warnings([...(test ? test.warnings : []), ...view.warnings]), file,
    shown && shown.eligible !== undefined && form(
      field("Charts show", select(scoredRows().map((rows) => ({ name: rows, text: `the ${nameRows(rows)}` })), shownRows(), (rows) => pick(pickedRows, rows))),
      subjects().length > 1 && subjects().length <= 100 && field(classifies() ? "For the class" : "For the target",
        select(subjects().map((text, i) => ({ name: String(i), text })), String(subject()), (place) => pick(pickedSubject, Number(place))))));
}

const box = h("div", {});

/** @type {import("../types.js").Card} */
export const scores = {
  id: "evaluation",
  title: "Scores",
  size: "wide",
  content: [box],
  suits: isReady,
  requests: () => (canEvaluate() ? evaluationRequest() : {}),
  draw: () => rebuild(box, [app.views.evaluation, app.errors.evaluation, app.state.test, app.state.shape, shownRows(), subject(), forecasts()], scoresBody),
};

/** @param {string} id */
export function notYet(id) {
  const note = h("div", {});
  /** @type {import("../types.js").Card} */
  const card = {
    id,
    title: "No trained model yet",
    size: "wide",
    content: [note],
    suits: () => !isReady(),
    requests: () => ({}),
    draw: () => rebuild(note, app.state.run.running, () => row(
      h("p", { className: "grow" }, app.state.run.running ? "The model is training. This fills in when it is done or stopped." : "Train the model first."),
      primary("Go to Train", () => goTo("train")))),
  };
  return card;
}
