/** The training and validation error, by epoch. */
import { short, upTo } from "../dom.js";
import { Stage, colours, disc, line, ticks, write } from "../paint.js";
import { app } from "../store.js";

const stage = new Stage("The loss by epoch", draw);

function draw() {
  const points = app.views.curve ? app.views.curve.points : [];
  const count = points.length / 3;
  const series = [1, 2].map((k) => upTo(count).map((i) => [points[3 * i], points[3 * i + k]]).filter(([, loss]) => isFinite(loss)));
  const losses = series.flat().map(([, loss]) => loss);
  if (!losses.length) return stage.say("press Train, and the loss is drawn here");
  const [least, most] = [Math.min(...losses), Math.max(...losses)];
  const isLog = least > 0 && most > 100 * least;
  const [low, high] = isLog ? [Math.log10(least), Math.log10(most)] : [Math.min(0, least), most || 1];
  const [left, right, top, bottom] = [46, stage.width - 14, 22, stage.height - 20];
  const epochs = Math.max(points[3 * count - 3], 2);
  const xOf = (/** @type {number} */ epoch) => left + ((right - left) * epoch) / epochs;
  const yOf = (/** @type {number} */ level) => bottom - ((bottom - top) * (level - low)) / (high - low);
  const pen = stage.clear();
  for (const level of ticks(low, high).filter((value) => !isLog || Number.isInteger(value))) {
    line(pen, [left, yOf(level), right, yOf(level)], colours.line);
    write(pen, short(isLog ? 10 ** level : level), left - 6, yOf(level), { align: "right" });
  }
  for (const epoch of ticks(0, epochs, 5).filter(Number.isInteger)) write(pen, epoch ? short(epoch) : "epoch", xOf(epoch), bottom + 13);
  series.forEach((own, k) => {
    if (!own.length) return;
    const colour = k ? colours.negative : colours.positive;
    const xy = own.flatMap(([epoch, loss]) => [xOf(epoch), yOf(isLog ? Math.log10(loss) : loss)]);
    line(pen, xy, colour, 1.8);
    disc(pen, xy[xy.length - 2], xy[xy.length - 1], 3, colour);
    disc(pen, left + 4 + 72 * k, 7, 4, colour);
    write(pen, k ? "validation" : "training", left + 13 + 72 * k, 7, { align: "left" });
  });
}

/** @type {import("../types.js").Panel} */
export const curve = {
  id: "curve",
  title: "Loss",
  content: [stage.element],
  suits: ({ kind }) => kind !== "hopfield",
  requests: () => ({ curve: {} }),
  draw,
};
