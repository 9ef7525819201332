/** The ways to open a file, and the options for reading a table. */
import { ask, aside, button, field, h, select, sentence, textBox, toast } from "./dom.js";
import { isAboutReading } from "./messages.js";
import { firstStep, goTo } from "./steps.js";
import { act, app } from "./store.js";

/** @typedef {import("./types.js").Reading} Reading */
/** @typedef {{role?: "training" | "test" | "fresh", stay?: boolean}} Purpose */

/** @param {Reading} reading @param {(name: keyof Reading, value: string) => unknown} change */
export function readingFields(reading, change) {
  /** @param {string} label @param {keyof Reading} name @param {string[][]} choices */
  const menu = (label, name, choices) => field(label, select([["", "automatic"], ...choices].map(([value, text]) => ({ name: value, text })),
    reading[name] || "", (value) => change(name, value)));
  /** @param {string} label @param {keyof Reading} name @param {string} hint */
  const box = (label, name, hint) => field(label, textBox(reading[name] || "", (value) => change(name, value), hint));
  return [
    menu("Header", "header", [["yes", "yes: the first row has names"], ["no", "no: the first row is data"]]),
    menu("Separator", "separator", [[",", "comma"], [";", "semicolon"], ["\t", "tab"], ["|", "bar"], [" ", "blanks"]]),
    menu("Decimal mark", "decimal", [[".", "point: 1.5"], [",", "comma: 1,5"]]),
    menu("Date order", "date-order", [["dmy", "dmy: day first"], ["mdy", "mdy: month first"], ["ymd", "ymd: year first"]]),
    box("Missing values", "missing", "such as -999,unknown"),
    box("Encoding", "encoding", "UTF-8"),
  ];
}

/** @param {{reading?: Reading}} request @param {Blob} file @param {string} message */
function askHowToRead(request, file, message) {
  const reading = { ...request.reading };
  const problem = h("p", { className: "problem" }, sentence(message));
  problem.setAttribute("role", "alert");
  ask("How is this file written?", "Open", () => open({ ...request, reading }, file), problem,
    ...readingFields(reading, (name, value) => (reading[name] = value)),
    message.includes("--subpattern") && field("Subpattern", textBox("", (value) => (reading.subpattern = value), "such as 3,1,1,1")),
    aside("Your work is as it was."));
}

/** @param {Record<string, unknown> & Purpose & {reading?: Reading}} request @param {Blob} file */
export async function open(request, file) {
  const before = app.state;
  const isOpen = await act({ op: "open", ...request }, file,
    (message) => (isAboutReading(message) ? askHowToRead(request, file, message) : toast(message, "error")));
  if (!isOpen) return;
  const { project, table_id: table, test, fresh } = app.state;
  /** @param {?{id: number}} now @param {?{id: number}} then */
  const isNew = (now, then) => now && now.id !== (then && then.id);
  if (isNew(fresh, before.fresh)) goTo("use");
  else if (isNew(test, before.test)) goTo(app.step === "network" ? "network" : "evaluate");
  else if (project !== before.project) goTo(firstStep());
  else goTo(table !== before.table_id && app.step !== "network" ? firstStep() : app.step);
}

/**
 * A network goes first, so that patterns that come with it can take its widths.
 * @param {FileList} files @param {Purpose} purpose
 */
async function openFiles(files, purpose) {
  const isNet = (/** @type {File} */ file) => Number(/\.(plx|net|fann)(\.gz)?$/i.test(file.name));
  for (const file of [...files].sort((a, b) => isNet(b) - isNet(a))) await open({ name: file.name, ...purpose }, file);
}

/** @returns {Purpose} what a table is for, where it is dropped */
function purposeHere() {
  if (app.isWelcoming || app.step === "data") return app.state.setup.origin === "recipe" ? { role: "training" } : {};
  if (!app.state.model || app.state.run.from_recipe && !app.state.run.epoch) return {};
  return app.step === "evaluate" ? { role: "test" } : app.step === "use" ? { role: "fresh" } : {};
}

const picker = h("input", { type: "file", multiple: true, hidden: true, ariaLabel: "File to open" });
/** @type {Purpose} */
let picked = {};
picker.onchange = () => picker.files && openFiles(picker.files, picked).then(() => ([picker.value, picked] = ["", {}]));

/** @param {Purpose} purpose */
export function pickFile(purpose = {}) {
  picked = purpose;
  picker.click();
}

/** @param {string} text @param {Purpose} purpose */
export function openButton(text, purpose, title = "") {
  const element = button(text, () => pickFile(purpose), title);
  element.dataset.key = "open"; // it keeps the focus when its text changes
  return element;
}

const DROP_TEXTS = { training: "Drop a table to learn from", test: "Drop a test file", fresh: "Drop new rows to predict" };

export function acceptDrops() {
  document.body.append(picker);
  /** @param {DragEvent} event @param {boolean} isOver */
  const hover = (event, isOver) => {
    const { role } = purposeHere();
    event.preventDefault();
    document.body.dataset.drop = role ? DROP_TEXTS[role] : "Drop a data file or a model";
    document.body.classList.toggle("dropping", isOver && Boolean(event.dataTransfer && event.dataTransfer.types.includes("Files")));
  };
  addEventListener("dragover", (event) => hover(event, true));
  addEventListener("dragleave", (event) => hover(event, Boolean(event.relatedTarget)));
  addEventListener("drop", (event) => {
    hover(event, false);
    if (event.dataTransfer) openFiles(event.dataTransfer.files, purposeHere());
  });
}
