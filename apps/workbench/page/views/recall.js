/** A Hopfield net's fall from a cue, with the energy after each sweep. */
import { button, h, row, short } from "../dom.js";
import { Stage, colours, disc, heatMap, line, write } from "../paint.js";
import { app, refresh } from "../store.js";
import { Grid } from "./grid.js";
import { currentCells, rowsPanel } from "./rows.js";

const MOST_SHOWN = 5;
const stage = new Stage("The state and its energy after each sweep", draw);
const grid = new Grid("The cue; draw on it", setCue);
/** @type {number[]} */
let cue = [];
let cueFor = "";

/** @param {number[]} values */
function setCue(values) {
  cue = values;
  draw();
  refresh();
}

/** @param {number[]} values @param {number} share */
const noisy = (values, share) => values.map((bit) => (Math.random() < share ? 1 - bit : bit));

function patternBits() {
  const cells = (currentCells() || []).map(Number);
  const middle = (Math.min(...cells) + Math.max(...cells)) / 2;
  return cells.map((cell) => Number(cell > middle));
}

function draw() {
  const { graph, views: { recall: view } } = app;
  const subject = `${app.state.project} ${app.row}`;
  if (subject !== cueFor && currentCells()) {
    cueFor = subject;
    return setCue(noisy(patternBits(), 0.3));
  }
  grid.show(cue, graph.inputWidth);
  if (!app.state.run.epoch) return stage.say("press Train to store the patterns");
  if (!view) return stage.say(app.errors.recall || "");
  const numbered = view.sweeps.map((sweep, number) => ({ ...sweep, number }));
  const sweeps = numbered.length > MOST_SHOWN ? [...numbered.slice(0, MOST_SHOWN - 1), ...numbered.slice(-1)] : numbered;
  const aspect = Math.ceil(graph.units.length / graph.inputWidth) / graph.inputWidth;
  const pitch = stage.width / Math.max(sweeps.length, 2);
  const width = Math.min(pitch - 8, (0.45 * stage.height) / aspect);
  const [high, low] = [sweeps[0].energy, sweeps[sweeps.length - 1].energy];
  const top = width * aspect + 44;
  const xy = sweeps.map(({ energy }, i) => [pitch * (i + 0.5), top + (stage.height - top - 6) * ((high - energy) / (high - low || 1))]);
  const pen = stage.clear();
  line(pen, xy.flat(), colours.negative, 1.8);
  sweeps.forEach(({ state, energy, number }, i) => {
    const [x, y] = xy[i];
    heatMap(pen, [x - width / 2, 0, width, width * aspect], state.map((value) => Number(value > 0)), graph.inputWidth);
    write(pen, number ? `sweep ${number}` : "cue", x, width * aspect + 9);
    disc(pen, x, y, 3.5, colours.negative);
    write(pen, `energy ${short(energy)}`, x + 8, y - 10, { align: "left", colour: colours.ink, size: 12 });
  });
}

grid.stage.element.style.flex = "0 0 30%";

/** @type {import("../types.js").Panel} */
export const recall = {
  id: "recall",
  title: "Recall and energy",
  content: [h("div", { className: "beside" }, grid.stage.element, stage.element),
    row(button("Add noise", () => setCue(noisy(cue, 0.1))), button("Clean pattern", () => setCue(patternBits())),
      button("Clear", () => setCue(cue.map(() => 0))))],
  suits: ({ kind }) => kind === "hopfield" && Boolean(app.table),
  requests: () => ({ ...rowsPanel.requests(), recall: { cue } }),
  draw,
};
