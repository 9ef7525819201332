/** Data: the question, and every column with its role, type and distribution. */
import { aside, counted, field, h, numberBox, rebuild, row, select, stack, upTo } from "../dom.js";
import { openButton, readingFields } from "../files.js";
import { PURPOSES, currentKind, isSeries, purposeOf, setupFor, takesTarget } from "../kinds.js";
import { amount, percent } from "../numbers.js";
import { hue } from "../paint.js";
import { goTo } from "../steps.js";
import { act, app, refresh } from "../store.js";
import { breakable, draft, folded, form, grid, primary, problem, twoLines, warnings } from "./parts.js";
import { columnsIn, roles, setRole, withColumn } from "./roles.js";

/** @typedef {import("../types.js").Table} Table @typedef {import("../types.js").Distribution} Distribution */

const MOST_LISTED = 200;
const MOST_IN_MENU = 2000;

/** @param {import("../types.js").Reading} reading */
const reread = (reading) => act({ op: "reread", reading });

/** @param {Table} table @param {string} label @param {"target" | "date" | "sequence"} role @param {string} none @param {string} help */
function columnMenu(table, label, role, none, help) {
  const chosen = columnsIn(app.state.setup[role]);
  const listed = upTo(table.columns.length).filter((i) => i < MOST_IN_MENU || i === table.columns.length - 1 || chosen.includes(i));
  const choices = [{ name: "", text: none }, ...listed.map((i) => ({ name: String(i), text: table.columns[i].name }))];
  if (chosen.length > 1) choices.unshift({ name: String(chosen), text: chosen.map((i) => table.columns[i].name).join(", ") });
  return field(label, select(choices, String(chosen), (column) => (column ? setRole(Number(column), role) : draft({ [role]: null }))), help);
}

/** What the model is going to do, in a sentence. */
export function describeTask() {
  const { model } = app.state;
  const { inputColumns: inputs, targetColumns: targets } = app.graph;
  if (!model) return "";
  const names = targets.slice(0, 4).map(({ name, labels }) => {
    const classes = labels && (labels.length > 6 ? `${labels.length} classes` : labels.join(", "));
    return `${name} (${classes || "an amount"})`;
  }).join(" and ") + (targets.length > 4 ? ` and ${targets.length - 4} more` : "");
  if (isSeries() && model.parameters.horizon) return `Forecasts ${names}, ${counted(model.parameters.horizon, "step")} ahead.`;
  if (model.kind === "som" || !targets.length) return `Learns the structure of ${counted(inputs.length, "column")}, without a target.`;
  return `Predicts ${names} from ${counted(inputs.length, "column")}.`;
}

/** The line that says what is still needed, or else what will happen. */
export function readiness() {
  const { setup, model } = app.state;
  if (model) return h("p", { className: "lead" }, describeTask());
  if (!setup.target && takesTarget(currentKind()) && currentKind() !== "som") return h("p", { className: "lead" }, "Pick the target: the column to predict.");
  return problem(setup.problem || "");
}

/** @param {Table} table */
function questionForm(table) {
  const { setup, model, remarks } = app.state;
  const purpose = purposeOf(currentKind());
  const none = table.columns.some(({ target }) => target) ? "the file's own" : currentKind() === "som" ? "none" : "pick a column…";
  const settings = setup.settings || {};
  /** @param {string} name */
  const setPurpose = (name) => draft(setupFor(Object.keys(PURPOSES.filter((other) => other.name === name)[0].kinds)[0]));
  return stack(
    form(field("Purpose", select(PURPOSES, purpose.name, setPurpose)),
      takesTarget(currentKind()) && columnMenu(table, "Target", "target", none, "The column to predict. A map is only labelled by it"),
      purpose.name === "predict" && field("Target holds", select([{ name: "", text: "automatic" }, { name: "classification", text: "classes" },
        { name: "regression", text: "amounts" }], setup.task || "", (task) => draft({ task }))),
      ...(!isSeries() ? [] : [
        columnMenu(table, "Date", "date", "automatic", "The dates, or running numbers, that order the rows"),
        columnMenu(table, "Series", "sequence", "all one series", "The column that tells series apart"),
        field("Horizon", numberBox(settings.horizon, (horizon) => draft({ settings: { ...settings, horizon } }), "automatic"), "Steps ahead to forecast")])),
    row(h("div", { className: "grow" }, readiness()), model && primary("Next: Train", () => goTo("train"))),
    warnings([...table.warnings, ...remarks]));
}

const questionBox = h("div", {});

/** @type {import("../types.js").Card} */
const question = {
  id: "question",
  title: "What do you want to know?",
  size: "wide",
  content: [questionBox],
  suits: () => true,
  requests: () => ({}),
  draw() {
    const { table, state } = app;
    rebuild(questionBox, [state.table_id, state.setup, state.shape, state.remarks, app.refusals], () => table && questionForm(table));
  },
};

/** @param {Distribution | undefined} spread */
function sketch(spread) {
  const { bins, commonest } = spread || {};
  const tallest = Math.max(...(bins || []));
  const bars = bins ? bins.map((share) => ({ height: share ? `${Math.max(6, (100 * share) / tallest)}%` : "0" }))
    : (commonest || []).map(([, share], k) => ({ width: `${100 * share}%`, background: hue(k) }));
  return h("div", { className: bins ? "bins" : commonest ? "shares" : "", ariaHidden: "true" }, ...bars.map((style) => {
    const bar = h("span", {});
    Object.assign(bar.style, style);
    return bar;
  }));
}

/** @param {Distribution | undefined} spread @param {number} distinct */
function summarise(spread, distinct) {
  if (!spread) return "";
  if (spread.bins) return twoLines(`${amount(spread.min)} to ${amount(spread.max)}`, `median ${amount(spread.median)}`);
  if (!spread.commonest) return spread.first ? twoLines(`first row ${spread.first}`, `last row ${spread.last}`) : "";
  const words = spread.commonest.slice(0, 3).map(([word, share]) => `${word} ${Math.round(100 * share)}%`).join(", ");
  return Object.assign(twoLines(h("span", { className: "clamped" }, breakable(words)), distinct ? counted(distinct, "value") : ""), { title: words });
}

/** @param {number} column @param {string} role @param {string} name */
function roleMenu(column, role, name) {
  const choices = [["input", "Input"], ["ignore", "Leave out"],
    ...(takesTarget(currentKind()) ? [["target", "Target"]] : []),
    ...(app.state.setup.target && role !== "target" ? [["further", "Further target"]] : []),
    ...(isSeries() ? [["date", "Date"], ["sequence", "Series"], ["future", "Known in advance"]] : []),
    ...(purposeOf(currentKind()).name === "predict" ? [["group", "Group"]] : []),
    ...(role === "unused" ? [["unused", "No input (automatic)"]] : [])];
  const menu = select(choices.map(([value, text]) => ({ name: value, text })), role, (next) => setRole(column, next));
  return Object.assign(menu, { ariaLabel: `Role of ${name}`, className: role });
}

/** @param {Table} table @param {number} column @param {boolean} isDeclared */
function typeMenu({ columns, reading }, column, isDeclared) {
  const { name, type } = columns[column];
  const menu = select([{ name: "", text: isDeclared ? "as found" : type }, "categories"], isDeclared ? "categories" : "",
    (next) => reread({ categorical: withColumn(reading.categorical, column, Boolean(next)) }));
  return Object.assign(menu, { ariaLabel: `Type of ${name}` });
}

const filter = h("input", { type: "search", placeholder: "Find a column", ariaLabel: "Find a column", oninput: refresh });
const [summary, options, list] = upTo(3).map(() => h("div", {}));
summary.className = "grow";

/** @param {Table} table */
const matching = ({ columns }) => upTo(columns.length).filter((i) => columns[i].name.toLowerCase().includes(filter.value.toLowerCase()));

/** @param {Table} table */
const described = (table) => (table.columns.length > MOST_LISTED ? matching(table).slice(0, MOST_LISTED) : upTo(table.columns.length));

/** @param {Table} table */
function columnTable(table) {
  const view = app.views.columns;
  const [all, declared, found] = [roles(), columnsIn(table.reading.categorical), matching(table)];
  const rows = found.slice(0, MOST_LISTED).map((i) => {
    const { name, missing, distinct } = table.columns[i];
    const spread = view && view.columns[i];
    return [breakable(name), roleMenu(i, all[i], name), typeMenu(table, i, declared.includes(i)), sketch(spread), summarise(spread, distinct),
      missing ? twoLines(amount(missing), percent(missing / table.count)) : "0"];
  });
  return stack(grid("Columns", ["Column", "Role", "Type", "Distribution", "Values", "Missing"], rows),
    found.length > MOST_LISTED && aside(`These are the first ${MOST_LISTED} of ${counted(found.length, "column")}; find the others by name.`),
    view && view.step > 1 && aside(`Distributions and medians are of one row in ${view.step}. Ranges and counts are of all.`));
}

/** @type {import("../types.js").Card} */
const columns = {
  id: "columns",
  title: "Columns",
  size: "wide",
  content: [row(summary, filter, openButton("Open another table…", { role: "training" }, "It takes the place of this one")), options, list],
  suits: () => true,
  requests: () => (app.table ? { columns: { columns: described(app.table) } } : {}),
  draw() {
    const { table, state } = app;
    if (!table) return;
    rebuild(summary, state.table_id, () => `${table.name}: ${counted(table.count, "row")}, ${counted(table.columns.length, "column")}`);
    rebuild(options, [state.table_id, app.refusals], () => table.format === "csv" &&
      folded("How the file is read", form(...readingFields(table.reading, (name, value) => reread({ [name]: value })))));
    const shown = app.views.columns && Object.keys(app.views.columns.columns);
    rebuild(list, [state.table_id, state.setup, state.shape, shown, filter.value, app.refusals], () => columnTable(table));
  },
};

export const dataCards = [question, columns];
