/** The `plexa train` command that gives the present model. */
import { app } from "./store.js";

/** @typedef {import("./types.js").Setup} Setup @typedef {import("./types.js").Learning} Learning */

/**
 * A word for a POSIX shell.
 * @param {string} word
 */
const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`);

/** @param {import("./types.js").Settings} settings */
const setFlags = (settings) => Object.entries(settings).flatMap(([name, value]) => (value === null ? [] : ["--set", `${name}=${value}`]));

/** @param {string} flag @param {unknown} value */
const option = (flag, value) => (value === null || value === undefined || value === "" ? [] : [flag, String(value)]);

/** @param {import("./types.js").Reading} reading */
export const readingFlags = (reading) => Object.entries(reading).flatMap(([name, value]) => option(`--${name}`, value));

/** @param {Setup} setup */
export const modelFlags = (setup) => [
  ...option("--model", setup.kind),
  .../** @type {const} */ (["target", "task", "ignore", "keep", "group", "date", "sequence", "future", "activation"]).flatMap((name) => option(`--${name}`, setup[name])),
  ...option("--hidden", setup.hidden && (setup.hidden.join(",") || "0")),
  ...option("--scaling", setup.unscaled ? "none" : null), ...option("--seed", setup.seed || null), ...setFlags(setup.settings || {})];

/** @param {Learning} learning */
const ruleFlags = (learning) => [...option("--optimizer", learning.rule), ...setFlags(learning.settings || {}),
  ...option("--batch", learning.batch), ...option("--validation", learning.validation)];

/**
 * For one finished press of Train, on a new model.
 * @param {Setup} setup @param {import("./types.js").Trained} trained @param {boolean} isTimed
 */
function finishedRun(setup, { options, learning }, isTimed) {
  if (!options) {
    return {
      words: [...modelFlags(setup), ...option("--epochs", learning.epochs), ...option("--time", isTimed ? learning.seconds : null)],
      remark: isTimed ? "The time limit cut this run short, so the command gives a similar model, and not the same."
        : "It gives this model file, byte for byte.",
    };
  }
  const settings = Object.fromEntries(Object.entries(setup.settings || {}).filter(([name]) => !options.includes(` ${name}=`)));
  return {
    words: [...modelFlags({ ...setup, kind: null, hidden: null, settings }), ...options.split(" ")],
    remark: "These are the options that the time limit settled on. They give the same weights and predictions; the file lacks the trial runs' curves.",
  };
}

/** @param {import("./types.js").Model} model @param {boolean} isTimed */
function otherRun(model, isTimed) {
  const { setup, learning, run } = app.state;
  const done = run.epoch + Number(run.position > 0) - run.start_epoch;
  // A bag's schedule is set by the epochs that were planned, and so is a map's.
  const epochs = model.is_bag || (!learning.epochs && !run.interrupted) ? learning.epochs : done || learning.epochs;
  /** @type {import("./types.js").Settings} */
  const span = "span" in model.parameters ? { span: model.parameters.span } : {};
  const start = run.from_recipe ? "It starts from the table alone." : "It starts from start.plx: the model before this run.";
  const end = model.is_bag && run.interrupted ? " It runs to the end of the training, which you have stopped."
    : run.position ? " It runs to the end of the epoch that is under way." : "";
  return {
    words: [...(run.from_recipe ? modelFlags({ ...setup, settings: { ...setup.settings, ...span } }) : ["--from", "start.plx"]),
      ...option("--epochs", model.kind === "hopfield" ? null : epochs), ...option("--time", isTimed ? learning.seconds : null)],
    remark: `${start}${end}${isTimed ? " Under a time limit the result depends on the clock." : ""}`,
  };
}

/** Null if the model has not been trained since it was opened or edited. */
export function trainingCommand() {
  const { table, state: { model, setup, run } } = app;
  const { trained, threshold } = setup;
  if (!model || !table || !(trained || run.from_recipe || run.epoch > run.start_epoch || run.position)) return null;
  const learning = trained ? trained.learning : app.state.learning;
  const isTimed = model.kind === "tabular" && Number(learning.seconds) > 0;
  const { words, remark } = trained ? finishedRun(setup, trained, isTimed) : otherRun(model, isTimed);
  const line = ["plexa", "train", table.is_users ? table.name.replace(/^-/, "./-") : "data.csv", ...readingFlags(table.reading),
    ...words, ...(model.uses_rule ? ruleFlags(learning) : []),
    ...option("--threshold", threshold && `${threshold.label}=${threshold.probability}`),
    ...option("--device", learning.device === "auto" ? null : learning.device), "-o", "model.plx"].map(quoted);
  return { line, remark, needsStart: !trained && !run.from_recipe };
}
