/** The finished runs on this table and target, side by side. */
import { aside, button, h, rebuild, stack } from "../dom.js";
import { amount, metricName, score } from "../numbers.js";
import { act, app } from "../store.js";
import { grid, missing, twoLines } from "./parts.js";

/** @typedef {import("../types.js").FinishedRun} FinishedRun */

const COMPARED = ["accuracy", "log_loss", "auc", "rmse", "mae", "mase", "loss", "quantisation_error"];

/** @param {FinishedRun} run */
function describeOptions({ setup, reading }) {
  const { learning } = setup.trained;
  const options = {
    without: setup.ignore, with: setup.keep, categories: reading.categorical, task: setup.task, group: setup.group, date: setup.date,
    series: setup.sequence, known: setup.future, layers: setup.hidden && (setup.hidden.join(",") || "0"), activation: setup.activation,
    ...setup.settings, seed: setup.seed || null, limit: learning.seconds && `${learning.seconds} s`, epochs: learning.epochs,
    optimizer: learning.rule, ...learning.settings, batch: learning.batch, validation: learning.validation,
  };
  return Object.entries(options).filter(([, value]) => value || value === 0).map(([name, value]) => `${name} ${value}`).join("; ") || "defaults";
}

/** @param {FinishedRun[]} runs */
function runTable(runs) {
  /** @type {[string, (run: FinishedRun) => import("../types.js").Settings][]} */
  const sources = [["test file", ({ test }) => test || {}],
    ["held out", ({ held_out: held, backtest }) => held || (backtest && backtest.is_held_out ? backtest.model : {})]];
  const columns = sources.flatMap(([rows, of]) => COMPARED.filter((name) => runs.some((run) => name in of(run))).map((name) => {
    const values = runs.map((run) => of(run)[name]);
    const best = (["accuracy", "auc"].includes(name) ? Math.max : Math.min)(...values.flatMap((value) => (typeof value === "number" ? [value] : [])));
    return { heading: twoLines(metricName(name), rows), cells: values.map((value) => h(value === best && runs.length > 1 ? "b" : "span", {}, score(name, value))) };
  }));
  const { trained } = app.state.setup;
  const table = grid("Runs", ["Run", "Seconds", ...columns.map(({ heading }) => heading), ""], runs.map((run, i) => {
    const { number, seconds } = run.setup.trained;
    return [twoLines(`${number}. ${run.setup.kind}`, describeOptions(run)), amount(seconds, 2), ...columns.map(({ cells }) => cells[i]),
      trained && trained.number === number ? "in use" : Object.assign(button("Use", () => act({ op: "recall", number })), { ariaLabel: `Use run ${number}` })];
  }));
  table.classList.add("numbers");
  return stack(table, aside("Change something under Data or Train, and train again to compare. The best of each score is bold."));
}

const box = h("div", {});

/** @type {import("../types.js").Card} */
export const runs = {
  id: "runs",
  title: "Runs",
  size: "wide",
  content: [box],
  suits: () => Boolean(app.table) && app.state.runs > 0 && !app.state.run.running,
  requests: () => ({ runs: { count: app.state.runs } }),
  draw() {
    const view = app.views.runs;
    rebuild(box, [view && view.runs, app.errors.runs, app.state.setup.trained], () =>
      (!view ? missing("runs") : view.runs.length ? runTable(view.runs) : aside("No run on this table and target has finished yet.")));
  },
};
