/** Taking the work away: files, and the command that repeats the training. */
import { send } from "./api.js";
import { trainingCommand } from "./command.js";
import { aside, button, h, openDialog, row, stack, toast } from "./dom.js";
import { act, app } from "./store.js";

/** @param {string} format @param {string} name @param {object} [more] for the request */
export async function download(format, name, more = {}) {
  try {
    const { reply, payload } = await send({ op: "save", as: format, ...more });
    const href = URL.createObjectURL(new Blob([payload]));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
    if (!name.endsWith(".h")) for (const warning of reply.warnings) toast(warning, "warning");
    return true;
  } catch (error) {
    toast(/** @type {Error} */ (error).message, "error");
    return false;
  }
}

export const downloadRows = () => download("csv", "data.csv");

/** @param {string} label @param {string} format @param {string} name */
export const offer = (label, format, name) => button(label, () => download(format, name));

/** @param {string} label @param {"model" | "small"} stem */
export function offerSource(label, stem) {
  const prefix = stem === "small" ? "small-" : "";
  return button(label, async () => (await download(`${prefix}c`, `${stem}.c`)) && download(`${prefix}h`, `${stem}.h`));
}

export function commandBox() {
  const command = trainingCommand();
  if (!command || !app.table) return aside("The model has not been trained here since it was opened or changed.");
  return stack(h("pre", {}, ...command.line.flatMap((word, i) => [i > 0 && " ", h("span", {}, word)])), aside(command.remark),
    row(button("Copy command", () => navigator.clipboard.writeText(command.line.join(" ")).then(() => toast("copied"))),
      command.needsStart && offer("start.plx", "start", "start.plx"),
      !app.table.is_users && offer("data.csv", "csv", "data.csv")));
}

export async function openDownloads() {
  if (app.state.run.running) await act({ op: "pause" });
  const { table, state: { model } } = app;
  if (!model) return;
  openDialog("Download", h("h3", {}, "The model"),
    row(offer("Plexa (.plx)", "plx", "model.plx"), offerSource("C source (.c, .h)", "model"),
      !model.is_bag && offer("SNNS (.net)", "net", "model.net"), !model.is_bag && offer("FANN (.fann)", "fann", "model.fann"),
      offer("Graphviz (.dot)", "dot", "model.dot")),
    ...(!table ? [] : [h("h3", {}, "The training data"),
      row(offer("Table (.csv)", "csv", "data.csv"), offer("SNNS (.pat)", "pat", "data.pat"),
        offer("FANN (.data)", "data", "train.data")),
      h("h3", {}, "The command that repeats the training"), commandBox()]));
}
