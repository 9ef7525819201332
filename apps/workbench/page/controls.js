/** The bar that runs the training, shows how it goes, and pages through the rows. */
import { button, byId, h, icon, iconButton, numberBox, rebuild, row, select, setText, short, toast } from "./dom.js";
import { learn } from "./forms.js";
import { score } from "./numbers.js";
import { reveal } from "./panels.js";
import { send } from "./api.js";
import { nameRows } from "./steps/evaluated.js";
import { act, app, showRow } from "./store.js";

export const toggleTraining = () => act(() => ({ op: app.state.run.running ? "pause" : "train" }));
export const step = () => act({ op: "step" });
export const initialise = () => act({ op: "initialise" });

/** @param {import("./types.js").Settings} metrics */
export const describeScores = (metrics, count = 2) => Object.entries(metrics).slice(0, count).map(([name, value]) =>
  `${name.replace(/_/g, " ")} ${score(name, value)}`).join(" · ");

export async function test() {
  const { scores } = (await send({ op: "look", table: app.state.table_id, views: { scores: {} } })).reply.views;
  if (scores.error) toast(scores.error, "error");
  else toast(`On the ${nameRows(scores.on)}: ${describeScores(scores.metrics, 4)}`);
  reveal("scores");
}

/** @param {number} rate */
function formatRate(rate) {
  const power = Math.min(Math.floor(Math.log10(Math.max(rate, 1)) / 3), 4);
  return rate ? `${short(rate / 1000 ** power)} ${["", "k", "M", "G", "T"][power]}CUPS` : "–";
}

/** @param {string} label @param {HTMLElement} control */
function captioned(label, control, title = "") {
  control.ariaLabel = label;
  return h("label", { title }, h("span", {}, label), control);
}

/** @param {Parameters<typeof icon>[0]} symbol @param {string} text @param {() => unknown} action @param {string} title */
function command(symbol, text, action, title) {
  const element = button(text, action, title);
  element.prepend(icon(symbol));
  return element;
}

const train = h("button", { className: "primary", onclick: toggleTraining, title: "Train or pause (Space)" });
const [epoch, loss, validation] = [0, 1, 2].map(() => h("output", { ariaLive: "off" }));
const rate = h("output", { className: "wide", ariaLive: "off" });
const validationLabel = captioned("Validation loss", validation);
const choices = row();
const rowBox = numberBox(1, (number) => showRow((number || 1) - 1));
const rowLabel = captioned("Row", rowBox);
const player = iconButton("play", "Run through the rows", togglePlayer, "");
let playing = 0;

function togglePlayer() {
  clearInterval(playing);
  playing = playing ? 0 : setInterval(() => showRow(app.row + 1), 500);
  player.ariaPressed = String(Boolean(playing));
}

export function buildControls() {
  const pager = row(iconButton("left", "Previous row", () => showRow(app.row - 1), ""), rowLabel,
    iconButton("right", "Next row", () => showRow(app.row + 1), ""), player);
  pager.classList.add("pager");
  byId("controls").append(
    row(train, command("step", "Step", step, "One epoch (S)"),
      command("reset", "Initialise", initialise, "New weights, from the next seed (R)"),
      command("check", "Test", test, "Score the test file, or else the held-out rows, or else all (T)")),
    captioned("Epoch", epoch), captioned("Training loss", loss, "The mean loss of a row"), validationLabel,
    captioned("Speed", rate, "Connection updates a second, without the waits of a slow pace"), choices, pager);
}

export function updateControls() {
  const { run, learning } = app.state;
  rebuild(train, run.running, () => row(icon(run.running ? "pause" : "play"), run.running ? "Pause" : "Train"));
  setText(epoch, run.epoch.toLocaleString("en"));
  setText(loss, short(run.loss));
  setText(validation, short(run.validation_loss));
  validationLabel.hidden = run.validation_loss === null;
  setText(rate, formatRate(run.rate));
  const paces = [2, 10, 30, 100, 300, 1000].map((pace) => ({ name: String(pace), text: `${pace} epochs/s` }));
  rebuild(choices, [learning.pace, learning.device, app.refusals], () => row(
    captioned("Pace", select([...paces, { name: "0", text: "full speed" }], String(learning.pace || 0), (pace) => learn({ pace: Number(pace) })),
      "Slows the epochs down, so that a small net can be watched"),
    captioned("Device", select(app.catalog.devices, learning.device || "auto", (device) => learn({ device })))));
  setText(/** @type {HTMLElement} */ (rowLabel.firstChild), app.table ? `Row of ${app.table.count.toLocaleString("en")}` : "No data");
  if (document.activeElement !== rowBox && rowBox.value !== String(app.row + 1)) rowBox.value = String(app.row + 1);
}
