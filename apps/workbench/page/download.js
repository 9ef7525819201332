/** Taking the work away: files, and the command that repeats the training. */
import { send } from "./api.js";
import { aside, button, h, openDialog, row, toast } from "./dom.js";
import { act, app } from "./store.js";

/** @param {string} format @param {string} name */
async function download(format, name) {
  try {
    const { reply, payload } = await send({ op: "save", as: format });
    const href = URL.createObjectURL(new Blob([payload]));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
    if (format !== "h") for (const warning of reply.warnings) toast(warning, "warning");
    return true;
  } catch (error) {
    toast(/** @type {Error} */ (error).message, "error");
    return false;
  }
}

export const downloadPatterns = () => download("csv", "patterns.csv");

/**
 * A word for a POSIX shell.
 * @param {string} word
 */
const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`);

/** @param {import("./types.js").Settings} settings */
const setFlags = (settings) => Object.entries(settings).flatMap(([name, value]) => (value === null ? [] : ["--set", `${name}=${value}`]));

/** @param {string} flag @param {unknown} value */
const option = (flag, value) => (value === null || value === undefined || value === "" ? [] : [flag, String(value)]);

/** @param {import("./types.js").Model} model @param {import("./types.js").Table} table */
function command(model, table) {
  const { setup, learning, run } = app.state;
  const file = table.is_users ? table.name.replace(/^-/, "./-") : "patterns.csv";
  const words = ["plexa", "train", file, ...(table.flags || [])];
  if (run.from_recipe) {
    // A map's rate falls over the epochs that were planned, which may be more than were run.
    words.push(...option("--model", model.kind), ...option("--target", setup.target),
      ...option("--hidden", setup.hidden && (setup.hidden.join(",") || "0")), ...option("--activation", setup.activation),
      ...option("--scaling", setup.unscaled ? "none" : null), ...option("--seed", setup.seed || null),
      ...setFlags({ ...setup.settings, ...("span" in model.parameters ? { span: model.parameters.span } : {}) }));
  } else {
    words.push("--from", "start.plx");
  }
  if (model.uses_rule) {
    words.push(...option("--rule", learning.rule), ...setFlags(learning.settings || {}),
      ...option("--batch", learning.batch), ...option("--validation", learning.validation));
  }
  // A tabular model's epochs count on through the bags that it races, so only the user's own repeat it.
  const done = model.kind === "tabular" ? 0 : run.epoch + Number(run.position > 0) - run.start_epoch;
  const epochs = done || learning.epochs;
  words.push(...option("--epochs", model.kind === "hopfield" ? null : epochs),
    ...option("--device", learning.device === "auto" ? null : learning.device), "-o", "model.plx");
  return words.map(quoted).join(" ");
}

export async function openDownloads() {
  if (app.state.run.running) await act({ op: "pause" });
  const { table, state: { model, run } } = app;
  if (!model) return;
  /** @param {string} label @param {string} format @param {string} name */
  const offer = (label, format, name) => button(label, () => download(format, name));
  const text = table ? command(model, table) : "";
  const origin = run.from_recipe ? "It starts from the patterns alone."
    : "It starts from start.plx: the model after your last edit or change of options.";
  openDialog("Download", h("h3", {}, "The model"),
    row(offer("Plexa (.plx)", "plx", "model.plx"),
      button("C source (.c, .h)", async () => (await download("c", "model.c")) && download("h", "model.h")),
      offer("SNNS (.net)", "net", "model.net"), offer("FANN (.fann)", "fann", "model.fann"),
      offer("Graphviz (.dot)", "dot", "model.dot")),
    ...(!table ? [] : [h("h3", {}, "The patterns"),
      row(offer("Table (.csv)", "csv", "patterns.csv"), offer("SNNS (.pat)", "pat", "patterns.pat"),
        offer("FANN (.data)", "data", "patterns.data")),
      h("h3", {}, "The command that repeats the training"), h("pre", {}, text),
      aside(`${origin}${model.kind === "tabular" ? " It runs to the end of the training." : run.position ? " It runs to the end of the epoch that is under way." : ""}`),
      row(button("Copy command", () => navigator.clipboard.writeText(text).then(() => toast("copied"))),
        !run.from_recipe && offer("start.plx", "start", "start.plx"),
        !table.is_users && offer("patterns.csv", "csv", "patterns.csv"))]));
}
