/** What each column of the table is for. The setup lists columns as the command's flags do. */
import { app } from "../store.js";
import { draft } from "./parts.js";

const LISTS = /** @type {const} */ (["target", "ignore", "group", "date", "sequence", "future", "keep"]);
const SINGLE = ["target", "group", "date", "sequence"];

const columns = () => (app.table ? app.table.columns : []);

/**
 * A column goes by its number where a list would misread its name.
 * @param {number} column
 */
export const token = (column) => (/,|^\s|\s$|^$/.test(columns()[column].name) ? String(column + 1) : columns()[column].name);

/** @param {?string | undefined} list */
export const columnsIn = (list) => (list ? list.split(",") : []).map((word) => {
  const names = columns().map(({ name }) => name);
  const found = [names.indexOf(word.trim()), names.findIndex((name) => name.toLowerCase() === word.trim().toLowerCase()), Number(word) - 1];
  return found.find((column) => column >= 0 && column < names.length);
}).flatMap((column) => (column === undefined ? [] : [column]));

/** @param {?string | undefined} list @param {number} column @param {boolean} isIn */
export const withColumn = (list, column, isIn) => [...columnsIn(list).filter((other) => other !== column), ...(isIn ? [column] : [])].map(token).join(",");

/** @returns {string[]} for each column a list's name, "input", or "unused" where the library has left it out */
export function roles() {
  const { setup, model } = app.state;
  const used = new Set(app.graph.inputColumns.map(({ name }) => name));
  const isNamed = Boolean(model) && columns().some(({ name }) => used.has(name));
  const found = columns().map(({ name, target }) => (target && !setup.target ? "target" : !isNamed || used.has(name) ? "input" : "unused"));
  return LISTS.slice(0, -1).reduce((all, list) => {
    const listed = columnsIn(setup[list]);
    return all.map((role, column) => (listed.includes(column) ? list : role));
  }, /** @type {string[]} */ (found));
}

/** @param {number} column @param {string} role as roles() gives it, or "further" for one more target */
export function setRole(column, role) {
  const { setup } = app.state;
  const own = role === "further" ? "target" : role === "input" && roles()[column] === "unused" ? "keep" : role;
  return draft({
    ...Object.fromEntries(LISTS.map((list) => [list, withColumn(list === role && SINGLE.includes(role) ? "" : setup[list], column, list === own)])),
    ...(own === "target" ? { task: null } : {}),
  });
}
