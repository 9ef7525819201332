/** The rows, to type in a table or to draw on a grid. Each change goes to the server as CSV. */
import { ask, aside, button, field, h, numberBox, readNumber, rebuild, row, textBox, toast, upTo } from "../dom.js";
import { downloadRows } from "../download.js";
import { pixelNames, toCsv } from "../examples.js";
import { openButton } from "../files.js";
import { act, app, showRow } from "../store.js";
import { Grid } from "./grid.js";

/** @typedef {import("../types.js").Cell} Cell @typedef {import("../types.js").Table} Table */

const MOST_EDITED_CELLS = 100000;
const MOST_COLUMNS = 100;
const PAGE = 20;

const list = h("div", { className: "scroll" });
const tools = h("div", {});
const grid = new Grid("The row; draw on it", (values) => {
  const number = app.row;
  change((rows) => pixelColumns().forEach((column, i) => (rows[number][column] = values[i])));
});

/** @param {Table} table */
const isEditable = (table) => table.count * table.columns.length <= MOST_EDITED_CELLS;

/** @param {Table} table */
function targetColumns({ columns }) {
  const names = [...(app.state.setup.target || "").split(","), ...app.graph.targetColumns.map(({ name }) => name)];
  return upTo(columns.length).filter((i) => columns[i].target || names.includes(columns[i].name));
}

/** The input columns if they make a picture, and else none. */
function pixelColumns() {
  const { table } = app;
  if (!table) return [];
  const targets = targetColumns(table);
  const inputs = upTo(table.columns.length).filter((i) => !targets.includes(i));
  const isPicture = app.state.setup.width || (app.graph.pictureWidth && app.graph.inputColumns.length === inputs.length);
  return isPicture && inputs.every((i) => !table.columns[i].text) ? inputs : [];
}

export function currentCells() {
  const view = app.views.rows;
  return view && view.rows[app.row - view.first];
}

/**
 * A class that the model has never met needs a new output, and so a new model.
 * @param {Table} table @param {Cell[][]} rows
 */
function hasNewClass(table, rows) {
  const [target] = app.graph.targetColumns;
  const column = table.columns.findIndex(({ name }) => target && name === target.name);
  return column >= 0 && rows.some((cells) => target.labels && cells[column] !== null && !target.labels.includes(String(cells[column])));
}

/** @param {(rows: Cell[][]) => unknown} alter */
function change(alter) {
  const { table, views, state: { setup, learning } } = app;
  if (!table || !views.rows) return Promise.resolve(false);
  const { rows } = views.rows;
  alter(rows);
  const target = setup.target || table.columns.filter((column) => column.target).map(({ name }) => name).join(",");
  const stay = !(setup.origin === "recipe" && hasNewClass(table, rows));
  if (!stay) toast("the new class got a new network");
  return act({ op: "open", name: "data.csv", stay, setup: stay ? { target } : { ...setup, target }, learning },
    new Blob([toCsv([table.columns.map(({ name }) => name), ...rows])]));
}

/** @param {Table} table @param {Cell} cell @param {number} number @param {number} column */
function cellBox(table, cell, number, column) {
  const { name, text: isText } = table.columns[column];
  const box = textBox(cell === null ? "" : String(cell), (text) => {
    if (isText || !text || isFinite(readNumber(text))) {
      change((rows) => (rows[number][column] = !text ? null : isText ? text : readNumber(text)));
    } else {
      toast(`the column ${name} holds numbers, and “${text}” is none`, "error");
      box.value = cell === null ? "" : String(cell);
    }
  });
  box.onfocus = () => number !== app.row && showRow(number);
  return Object.assign(box, { ariaLabel: `${name} of row ${number + 1}`, readOnly: !isEditable(table) });
}

function askForSet() {
  const size = { Width: 5, Height: 7, Outputs: 2 };
  ask("New data", "Create", () => {
    const { Width: width, Height: height, Outputs: outputs } = size;
    if (!Object.values(size).every((n) => Number.isInteger(n) && n > 0 && n <= 64)) return toast("each size is from 1 to 64", "error");
    const targets = upTo(outputs).map((i) => `y${i + 1}`);
    const names = [...(height > 1 ? pixelNames(width, height) : upTo(width).map((i) => `x${i + 1}`)), ...targets];
    const { graph, state } = app;
    const stay = state.setup.origin !== "recipe" && graph.inputs.length === width * height && graph.outputs.length === outputs;
    const setup = { kind: "net", target: targets.join(","), hidden: [4], width: height > 1 ? width : 0, example: null };
    const rows = upTo(2).map((number) => names.map((_, i) => Number(i === names.length - outputs + number)));
    return act({ op: "open", name: "data.csv", stay, setup, learning: { rule: "momentum", epochs: 500, pace: 300 } }, new Blob([toCsv([names, ...rows])]));
  }, aside("The inputs are a grid to draw on, or with a height of 1 a row to type."),
  .../** @type {(keyof size)[]} */ (Object.keys(size)).map((key) => field(key, numberBox(size[key], (n) => (size[key] = n || 0)))));
}

/** @param {?Table} table */
function buildTools(table) {
  const edits = !table || !isEditable(table) ? [] : [
    button("Add", async () => {
      const pixels = pixelColumns();
      const isAdded = await change((rows) => rows.push(rows[app.row].map((cell, i) => (pixels.includes(i) ? 0 : cell))));
      if (isAdded) showRow(-1);
    }, "A row like this one; a grid starts empty"),
    button("Delete", () => change((rows) => rows.splice(app.row, 1)), "This row")];
  return row(...edits, button("New set…", askForSet), openButton("Replace…", { stay: true }, "Other rows for this net to learn further from"),
    table && button("Save", downloadRows, "As CSV; Download has other formats"));
}

function draw() {
  const { table, views: { rows: view } } = app;
  const pixels = pixelColumns();
  rebuild(tools, [app.state.table_id], () => buildTools(table));
  grid.stage.element.hidden = !pixels.length;
  if (!table) return rebuild(list, null, () => aside("Drop a data file, or make a new set."));
  if (!view) return;
  const cells = currentCells();
  grid.isLocked = !isEditable(table);
  if (cells && pixels.length) grid.show(pixels.map((i) => Number(cells[i])), app.graph.inputWidth);
  const targets = targetColumns(table);
  const columns = pixels.length ? targets : upTo(table.columns.length).filter((i) => i < MOST_COLUMNS || targets.includes(i));
  const first = app.row - (app.row % PAGE);
  const numbers = upTo(PAGE, first).filter((number) => view.rows[number - view.first]);
  list.hidden = !columns.length;
  rebuild(list, [app.state.table_id, columns, targets, numbers, app.refusals], () => h("table", {},
    h("tr", {}, h("th", {}, "#"), ...columns.map((i) => h("th", { className: targets.includes(i) ? "target" : "" }, table.columns[i].name))),
    ...numbers.map((number) => h("tr", { onclick: () => showRow(number) }, h("th", {}, String(number + 1)),
      ...columns.map((i) => h("td", {}, cellBox(table, view.rows[number - view.first][i], number, i)))))));
  list.querySelectorAll("tr").forEach((element, i) => {
    const isCurrent = numbers[i - 1] === app.row;
    const { bottom, top } = element.getBoundingClientRect();
    const frame = list.getBoundingClientRect();
    if (isCurrent && !element.className) list.scrollTop += Math.max(0, bottom - frame.bottom) + Math.min(0, top - frame.top - 22);
    element.className = isCurrent ? "current" : "";
  });
}

/** @type {import("../types.js").Panel} */
export const rowsPanel = {
  id: "rows",
  title: "Rows",
  content: [h("div", { className: "beside" }, grid.stage.element, list), tools],
  suits: () => true,
  requests() {
    const { table, row: number } = app;
    if (!table) return {};
    if (isEditable(table)) return { rows: { first: 0, count: table.count } };
    return { rows: table.columns.length > 4096 ? { first: number, count: 1 } : { first: number - (number % PAGE), count: PAGE } };
  },
  draw,
};
