/** Taking the model away: its file, C source with its size, and the command that makes it. */
import { send } from "../api.js";
import { aside, button, field, h, numberBox, rebuild, row, stack, toast } from "../dom.js";
import { commandBox, offer, offerSource } from "../download.js";
import { isSeries } from "../kinds.js";
import { bytes, metricName, score } from "../numbers.js";
import { app, redraw } from "../store.js";
import { nameRows } from "./evaluated.js";
import { choice, isReady, missing, problem, warnings } from "./parts.js";

/**
 * @typedef {import("../types.js").Settings} Settings
 * @typedef {{isBusy?: boolean, error?: string, flash?: number, ram?: number, before?: Settings, after?: Settings,
 *   warnings?: string[], rows?: string}} Compressed
 */

const small = choice(() => /** @type {Compressed} */ ({}), () => [app.state.shape, app.state.run.learned, app.state.setup.threshold]);
/** @type {?number} */
let budget = null;

async function compress() {
  small.value = { isBusy: true };
  redraw();
  small.value = await send({ op: "compress", flash: Math.ceil(1024 * (budget || 0)) })
    .then(({ reply }) => ({ ...reply, rows: nameRows(app.state.test ? "test" : "training") }), ({ message }) => ({ error: message }));
  redraw();
}

function startCompressing() {
  if (budget !== null && budget <= 0) toast("a flash budget must be above 0", "error");
  else if (!small.value.isBusy) compress();
}

function compressed() {
  const { isBusy, error, flash = 0, ram = 0, before = {}, after = {}, rows } = small.value;
  if (isBusy || error) return error ? problem(error) : aside("Compressing… With a budget a smaller net learns from the model, which takes about as long as training.");
  const changes = Object.keys(after).filter((name) => ["accuracy", "log_loss", "rmse"].includes(name))
    .map((name) => `${metricName(name)} ${score(name, before[name])} → ${score(name, after[name])}`).join(", ");
  return flash > 0 && stack(h("p", {}, `${bytes(flash)} of flash and ${bytes(ram)} of RAM on a Cortex-M0.${changes ? ` On the ${rows}: ${changes}.` : ""}`),
    warnings(small.value.warnings || []), row(offerSource("Small C source (.c, .h)", "small"), offer("Small model (.plx)", "small-plx", "small.plx")));
}

function filesBody() {
  const { source } = app.views;
  // A disabled button would lose the focus.
  const start = Object.assign(button("Compress", startCompressing), { ariaDisabled: String(Boolean(small.value.isBusy)) });
  return stack(row(offer("Model (.plx)", "plx", "model.plx"), source && offerSource(`C source (${bytes(source.bytes)})`, "model")),
    source ? aside("The model file is for the plexa command, Python, R and C. The source needs no Plexa.") : missing("source"),
    ...(!app.table || isSeries() || app.state.model?.task === "mixed" ? [] : [h("h3", {}, "For a microcontroller"),
      row(field("Flash budget (kB)", numberBox(budget, (size) => (budget = size), "any"), "Without one, the weights only become 8-bit integers"), start),
      compressed()]));
}

const [filesBox, commandPlace] = [h("div", {}), h("div", {})];

/** @type {import("../types.js").Card[]} */
export const deployCards = [{
  id: "files",
  title: "Download",
  size: "half",
  content: [filesBox],
  suits: isReady,
  requests: () => ({ source: {} }),
  draw: () => rebuild(filesBox, [app.views.source && app.views.source.bytes, app.errors.source, small.value], filesBody),
}, {
  id: "command",
  title: "The command that repeats the training",
  size: "half",
  content: [commandPlace],
  suits: isReady,
  requests: () => ({}),
  draw: () => rebuild(commandPlace, [app.state.setup, app.state.learning, app.state.run.learned, app.state.shape, app.state.table_id], commandBox),
}];
