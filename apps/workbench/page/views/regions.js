/** The model's prediction over the plane of two inputs, under the rows. */
import { spanOf } from "../chart.js";
import { h, rebuild, row, select, upTo } from "../dom.js";
import { amount } from "../numbers.js";
import { Stage, channels, colours, disc, hue, legend, legendOf, raster, tint, write } from "../paint.js";
import { app, refresh } from "../store.js";

const stage = new Stage("Decision regions", draw);
const pickers = h("div", {});
const axes = { x: -1, y: -1 };

const numberInputs = () => upTo(app.graph.inputColumns.length).filter((i) => !app.graph.inputColumns[i].labels);

/**
 * With as many digits as tell them well apart.
 * @param {number} from @param {number} to
 */
function ends(from, to) {
  const digits = 2 + Math.ceil(Math.log10(Math.max(Math.abs(from), Math.abs(to)) / (to - from)));
  return [from, to].map((value) => amount(value, Math.min(Math.max(digits || 2, 2), 12)));
}

/** @param {number} signed from -1 to 1 */
const shade = (signed) => tint(hue(Number(signed > 0)), Math.abs(signed));

/** @param {import("../paint.js").Pen} pen @param {string[]} range @param {number} x @param {number} y @param {number} room */
function colourBar(pen, [low, high], x, y, room) {
  const height = 64;
  for (const i of upTo(height)) {
    pen.fillStyle = shade(1 - (2 * i) / (height - 1));
    pen.fillRect(x, y + i, 9, 1.5);
  }
  write(pen, high, x + 13, y + 5, { align: "left", room: room - 14 });
  write(pen, low, x + 13, y + height - 4, { align: "left", room: room - 14 });
}

function settleAxes() {
  const inputs = numberInputs();
  if (!inputs.includes(axes.x) || !inputs.includes(axes.y)) [axes.x, axes.y] = inputs;
  return { ...axes };
}

/** @param {"x" | "y"} axis */
function picker(axis) {
  const choices = numberInputs().map((i) => ({ name: String(i), text: `${axis}: ${app.graph.inputColumns[i].name}` }));
  const menu = select(choices, String(axes[axis]), (input) => {
    axes[axis] = Number(input);
    refresh();
  });
  menu.ariaLabel = `${axis} axis`;
  return menu;
}

function draw() {
  const { graph, views: { regions: view } } = app;
  pickers.hidden = numberInputs().length < 3;
  rebuild(pickers, [settleAxes(), graph.inputColumns], () => !pickers.hidden && row(picker("x"), picker("y")));
  if (!view || !graph.targetColumns.length) return stage.say(app.errors.regions || "");
  const { cells, points, bounds: [x0, x1, y0, y1] } = view;
  const [{ name, labels }] = graph.targetColumns;
  const size = Math.max(20, Math.min(stage.width - 104, stage.height - 16));
  const key = labels && legendOf(labels, stage.height - 16);
  const wanted = Math.max(76, ...[name, ...(key ? key.lines : [])].map((text) => 14 + 6.5 * text.length));
  const left = 18 + Math.max(0, (stage.width - 28 - wanted - size) / 2);
  const [beside, room] = [left + size + 10, stage.width - left - size - 10];
  const targets = upTo(points.length / 3).map((i) => points[3 * i + 2]).filter(isFinite);
  const [least, most] = spanOf(targets.length ? targets : [...cells].filter((_, i) => i % 2 === 0), 0);
  /**
   * A number runs from the first hue to the second.
   * @param {number} value
   */
  const signed = (value) => (2 * (value - least)) / (most - least || 1) - 1;
  const palette = upTo(key ? key.lines.length : 2).map((k) => channels(key ? key.colourOf(k) : hue(k)));
  const chance = labels ? 1 / labels.length : 0;
  const pen = stage.clear();
  raster(pen, [left, 0, size, size], Math.sqrt(cells.length / 2), cells.length / 2,
    (i) => 0.55 * (labels ? 0.15 + (0.85 * (cells[2 * i + 1] - chance)) / (1 - chance) : Math.min(1, Math.abs(signed(cells[2 * i])))),
    (i) => palette[labels ? Math.min(cells[2 * i], palette.length - 1) : Number(signed(cells[2 * i]) > 0)] || palette[0], true);
  for (let i = 0; i < points.length; i += 3) {
    const [x, y] = [left + (size * (points[i] - x0)) / (x1 - x0), size - (size * (points[i + 1] - y0)) / (y1 - y0)];
    const radius = points.length < 60 ? 5.5 : Math.max(2.2, size / 110);
    const colour = !isFinite(points[i + 2]) ? colours.muted : key ? key.colourOf(points[i + 2]) : shade(signed(points[i + 2]));
    disc(pen, x, y, radius, colour, key ? colours.card : colours.muted, 0.8);
    if (app.table && points.length === 3 * app.table.count && i === 3 * app.row) disc(pen, x, y, radius + 3, null, colours.ink, 1.5);
  }
  write(pen, name, beside, 7, { align: "left", colour: colours.ink, room });
  if (key) legend(pen, key, beside, 25, room);
  else colourBar(pen, ends(least, most), beside, 20, room);
  /** @param {number} input @param {number} from @param {number} to */
  const caption = (input, from, to) => `${graph.inputColumns[input].name}: ${ends(from, to).join(" to ")}`;
  write(pen, caption(axes.x, x0, x1), left + size / 2, size + 10, { room: size });
  pen.rotate(-Math.PI / 2);
  write(pen, caption(axes.y, y0, y1), -size / 2, left - 9, { room: size });
}

/** @type {import("../types.js").Panel} */
export const regions = {
  id: "regions",
  title: "Decision regions",
  content: [stage.element, pickers],
  suits: ({ kind }) => Boolean(app.table) && !["som", "rbm", "hopfield", "elman", "jordan", "rnn", "tdnn", "gru", "lstm", "forecast"].includes(kind) &&
    app.graph.targetColumns.length > 0 && numberInputs().length >= 2 && app.graph.inputColumns.length < 25,
  requests: () => ({ regions: settleAxes() }),
  draw,
};
