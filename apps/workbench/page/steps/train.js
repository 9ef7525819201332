/** Train: one button, the options that apply, and the members' curves. */
import { drawAxes, drawLine, spanOf } from "../chart.js";
import { aside, button, counted, field, h, numberBox, rebuild, row, setText, stack, upTo } from "../dom.js";
import { epochsField, learn, ruleFields, shapeFields } from "../forms.js";
import { currentKind, kindMenu, setupFor } from "../kinds.js";
import { amount, metricName, score } from "../numbers.js";
import { Stage, colours, disc, line, write } from "../paint.js";
import { goTo } from "../steps.js";
import { act, app, redraw } from "../store.js";
import { readiness } from "./data.js";
import { draft, folded, form, isReady, primary, warnings } from "./parts.js";

/** A model from the setup starts anew, so that each press is a run that one command repeats. */
async function trainAnew() {
  const { run, setup } = app.state;
  if (setup.origin === "recipe" && (run.epoch || run.position) && !(await draft({}))) return;
  // A large table is encoded before the server next answers.
  Object.assign(app.state.run, { running: true, seconds: 0 });
  redraw();
  await act({ op: "train" });
}

function optionsForm() {
  const { model, learning, setup } = app.state;
  const limit = numberBox(learning.seconds, (seconds) => learn({ seconds: seconds && seconds > 0 ? seconds : null }), "none, or a number of seconds");
  return h("fieldset", { disabled: app.state.run.running }, stack(
    form(field("Model", kindMenu((kind) => draft(setupFor(kind)), true)),
      currentKind() === "tabular" && field("Time limit", limit, "In seconds. The model gets as many nets and epochs as fit")),
    folded("More options", form(...shapeFields(draft), currentKind() !== "hopfield" && epochsField(), ...(model && model.uses_rule ? ruleFields(model) : [])),
      setup.origin !== "recipe" && aside("The model came from a file or the editor. A change to its kind or shape builds a new one."))));
}

function outcome() {
  const { model, run, setup: { trained } } = app.state;
  const time = trained ? ` in ${amount(trained.seconds, 2)} s` : "";
  if (!model || !isReady() || !run.epoch) return "";
  if (run.interrupted) return `Stopped after ${counted(run.epoch, "epoch")}, with the model so far.`;
  const { held_out: held, backtest } = model;
  if (backtest) return `Done${time}. Backtest MAE ${amount(backtest.model.mae)}, where seasonal naive has ${amount(backtest.naive.mae)}.`;
  return `Done${time}.${held ? ` Held-out ${metricName(held.metric).replace("Log", "log")} ${score(held.metric, held.score)}, where a constant has ${score(held.metric, held.constant)}.` : ""}`;
}

function actions() {
  const { model, run, setup } = app.state;
  if (!model) return button("Back to Data", () => goTo("data"));
  const isDone = isReady() && (run.epoch > 0 || run.position > 0);
  const start = (isDone ? button : primary)(run.running ? "Stop" : !isDone ? "Train" : setup.origin === "recipe" ? "Train anew" : "Train further",
    run.running ? () => act({ op: "pause" }) : trainAnew);
  start.dataset.key = "start";
  return row(start, isDone && run.interrupted && button("Resume", () => act({ op: "train" })), isDone && primary("Next: Evaluate", () => goTo("evaluate")));
}

const [task, options, buttons, remarks] = upTo(4).map(() => h("div", {}));
const bar = h("progress", { ariaLabel: "Progress" });
const status = h("p", { className: "grow", id: "status" });

/** @type {import("../types.js").Card} */
const training = {
  id: "training",
  title: "Train",
  size: "wide",
  content: [task, options, row(buttons, bar, status), remarks],
  suits: () => true,
  requests: () => ({}),
  draw() {
    const { state, refusals } = app;
    const { run, learning, setup, model } = state;
    const shape = { ...setup, learned_from: 0, trained: null };
    const limit = currentKind() === "tabular" && learning.seconds;
    rebuild(task, [shape, state.shape], readiness);
    rebuild(options, [shape, learning, run.running, model && model.parameters, refusals], optionsForm);
    rebuild(buttons, [Boolean(model), run.running, isReady(), run.interrupted, setup.origin], actions);
    rebuild(remarks, state.remarks, () => warnings(state.remarks));
    bar.hidden = !run.running;
    bar.value = limit ? run.seconds / limit : (run.epoch + run.position / (run.count || 1)) / (run.last_epoch || 1);
    setText(status, run.running ? `Epoch ${run.epoch + 1}, ${run.seconds.toFixed(1)} s${limit ? ` of ${limit}` : ""}` : outcome());
  },
};

const stage = new Stage("The loss by epoch", draw);

/**
 * The first and the last epoch of each bag. A bag's last epoch has no members' losses.
 * @param {Record<number, (?number)[]>} members @param {number} last
 */
function bagsOf(members, last) {
  const firsts = Object.keys(members).map(Number).filter((epoch) => !(epoch - 1 in members));
  if (firsts[0] !== 1) firsts.unshift(1);
  return firsts.map((first, i) => [first, i + 1 < firsts.length ? firsts[i + 1] - 1 : last]);
}

function draw() {
  const [points, members] = [app.views.curve?.points || [], app.views.curve?.members || {}];
  const epochs = upTo(points.length / 3).map((i) => [points[3 * i], points[3 * i + 1], points[3 * i + 2]]);
  if (!epochs.length) return stage.say(app.state.run.running ? "the first epoch is under way" : "press Train, and the loss is drawn here");
  const last = epochs[epochs.length - 1][0];
  const losses = [...epochs.flatMap(([, own, held]) => [own, held]), ...Object.values(members).flat()];
  const [least, most] = spanOf(losses, 0);
  const isLog = least > 0 && most > 30 * least;
  const hasHeldOut = epochs.some(([, , held]) => isFinite(held));
  const frame = drawAxes(stage, { title: "epoch", span: [0.5, Math.max(last, app.state.run.running ? app.state.run.last_epoch : 0) + 0.5], isWhole: true },
    { title: "loss", span: spanOf(isLog ? [Math.log10(least), Math.log10(most)] : losses), isLog },
    [["training rows", colours.positive], ...(hasHeldOut ? [["held-out rows", colours.negative]] : []),
      ...(Object.keys(members).length ? [["each member, on its held-out rows", colours.muted]] : [])]);
  const bags = bagsOf(members, last);
  bags.forEach(([first, end], bag) => {
    const count = (members[first] || []).length;
    frame.pen.globalAlpha = 0.45;
    for (const m of upTo(count)) drawLine(frame, upTo(end - first + 1, first).map((epoch) => [epoch, members[epoch] ? members[epoch][m] : null]), colours.muted, 1);
    frame.pen.globalAlpha = 1;
    const own = epochs.filter(([epoch]) => epoch >= first && epoch <= end);
    [colours.positive, colours.negative].forEach((colour, k) => drawLine(frame, own.map((point) => [point[0], point[k + 1]]), colour));
    if (bags.length < 2) return;
    const from = frame.x(first - 0.5);
    line(frame.pen, [from, frame.top, from, frame.bottom], colours.muted);
    write(frame.pen, bag ? `bag of ${counted(count, "net")}` : "trial net", from + 5, frame.top + 8,
      { align: "left", halo: true, room: Math.max(20, frame.x(end + 0.5) - from - 8) });
  });
  const kept = epochs.find(([epoch]) => epoch === app.state.run.best_epoch);
  if (!kept || !isFinite(kept[2]) || app.state.run.running) return;
  disc(frame.pen, frame.x(kept[0]), frame.y(kept[2]), 5, null, colours.ink, 1.5);
  write(frame.pen, "best", frame.x(kept[0]), frame.y(kept[2]) - 14, { colour: colours.ink, halo: true });
}

/** @type {import("../types.js").Card} */
const curves = {
  id: "curves",
  title: "Learning curves",
  size: "wide tall",
  content: [stage.element],
  suits: () => Boolean(app.state.model) && currentKind() !== "hopfield",
  requests: () => ({ curve: { members: true } }),
  draw,
};

export const trainCards = [training, curves];
