/** What the steps share. */
import { aside, button, h, sentence, stack } from "../dom.js";
import { act, app, redraw, refresh } from "../store.js";

/** @typedef {import("../dom.js").Child} Child */

/**
 * Makes the model anew. A setup that gives none is kept, with its problem.
 * @param {import("../types.js").Setup} setup
 */
export const draft = (setup) => act({ op: "build", draft: true, setup });

/** Whether there is a model to evaluate and to use. */
export function isReady() {
  const { model, run, setup } = app.state;
  return Boolean(model) && !run.running && (run.epoch > 0 || run.position > 0 || setup.origin === "file");
}

/** @param {string} text @param {() => unknown} action */
export const primary = (text, action) => Object.assign(button(text, action), { className: "primary" });

/** @param {string} message */
export function problem(message) {
  const element = h("p", { className: "problem" }, sentence(message));
  element.setAttribute("role", "alert");
  return element;
}

/** @param {string[]} messages */
export function warnings(messages) {
  const items = [...new Set(messages)].map((message) => h("li", {}, sentence(message)));
  return items.length > 0 && h("ul", { className: "warnings", tabIndex: items.length > 4 ? 0 : -1, ariaLabel: "Warnings" }, ...items);
}

/**
 * Why a view is not there.
 * @param {keyof import("../types.js").Views} name
 */
export const missing = (name) => (app.errors[name] ? problem(app.errors[name]) : aside("Working…"));

/**
 * A line may end after an underscore.
 * @param {string} text
 */
export const breakable = (text) => h("span", {}, ...text.split(/(?<=_)/).flatMap((part) => [part, h("wbr", {})]));

/** @param {Child} main @param {Child} detail */
export const twoLines = (main, detail) => h("span", {}, main, detail && h("small", {}, detail));

/**
 * The first cell of a row is its heading.
 * @param {string} label @param {Child[]} headings @param {(Child | HTMLTableCellElement)[][]} rows
 */
export function grid(label, headings, rows) {
  /** @param {Child} cell @param {boolean} isHeading */
  const wrap = (cell, isHeading) => (cell instanceof HTMLTableCellElement ? cell : h(isHeading ? "th" : "td", {}, cell));
  return h("div", { className: "grid" }, h("table", { ariaLabel: label },
    h("thead", {}, h("tr", {}, ...headings.map((cell) => wrap(cell, true)))),
    h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map((cell, i) => wrap(cell, !i)))))));
}

/** @param {Child[]} fields */
export const form = (...fields) => h("div", { className: "form" }, ...fields);

/** @type {Set<string>} */
const unfolded = new Set();

/**
 * It stays open when its card is rebuilt.
 * @param {string} label @param {Child[]} content
 */
export function folded(label, ...content) {
  const details = h("details", { className: "folded", open: unfolded.has(label) }, h("summary", {}, label), stack(...content));
  details.ontoggle = () => details.isConnected && unfolded[details.open ? "add" : "delete"](label);
  return details;
}

/**
 * A choice of the page's own, which starts anew when `subject` changes.
 * @template T @param {() => T} first @param {() => unknown} subject
 */
export function choice(first, subject) {
  let [value, key] = [first(), ""];
  return {
    get value() {
      if (key !== JSON.stringify(subject())) [value, key] = [first(), JSON.stringify(subject())];
      return value;
    },
    set value(next) { [value, key] = [next, JSON.stringify(subject())]; },
  };
}

/** @template T @param {{value: T}} picked @param {T} value */
export function pick(picked, value) {
  picked.value = value;
  redraw();
  refresh();
}

export const columnsOfModel = () => [app.state.table_id, app.graph.inputColumns.map(({ name }) => name), app.graph.targetColumns.map(({ name }) => name)];
