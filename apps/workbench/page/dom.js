/** Elements and controls. All text goes in as text nodes, so that no name can become markup. */

import { inPageTerms } from "./messages.js";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {Child[]} children
 */
export function h(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {Child[]} children */
export const row = (...children) => h("div", { className: "row" }, ...children);
/** @param {Child[]} children */
export const stack = (...children) => h("div", { className: "stack" }, ...children);
/** @param {Child} text */
export const aside = (text) => h("p", { className: "muted" }, text);

const ICONS = {
  play: "M4.5 2.5v11l9-5.5z",
  pause: "M5 3v10M11 3v10",
  step: "M3.5 3v10l7-5zM13 3v10",
  reset: "M2.5 2.5v4h4M2.9 6.3A5.4 5.4 0 1 1 3 10",
  check: "M3 8.5l3.5 3.5L13 4.5",
  undo: "M6 3L2.5 6.5 6 10M2.5 6.500H10a3.5 3.5 0 0 1 0 7H8",
  redo: "M10 3l3.5 3.500L10 10M13.5 6.500H6a3.5 3.5 0 0 0 0 7h2",
  left: "M10 3.500L5.5 8l4.5 4.5",
  right: "M6 3.500L10.5 8 6 12.5",
  close: "M4 4l8 8M12 4l-8 8",
  size: "M9.5 3H13v3.500M13 3L9 7M6.5 13H3V9.500M3 13l4-4",
  download: "M8 2.500v8M4.5 7.500L8 11l3.5-3.500M3 13.500h10",
  moon: "M13.5 9.500A5.8 5.8 0 0 1 6.5 2.500a5.8 5.8 0 1 0 7 7z",
};

/** @param {keyof ICONS} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.appendChild(document.createElementNS(svg.namespaceURI, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/** @param {string} text @param {() => unknown} onclick @param {string} [title] */
export const button = (text, onclick, title = "") => h("button", { type: "button", onclick, title }, text);

/** @param {keyof ICONS} name @param {string} label @param {() => unknown} onclick */
export const iconButton = (name, label, onclick, className = "bare") =>
  h("button", { type: "button", onclick, className, title: label, ariaLabel: label }, icon(name));

/** @param {string} label @param {HTMLElement} control @param {?string} [help] */
export function field(label, control, help) {
  control.ariaLabel = label;
  return h("label", { className: "field", title: help || "" }, h("span", {}, label), control);
}

const TYPING_PAUSE = 1000; // in ms, after which a browser starts a new search in a menu

/**
 * @param {(string | {name: string, text?: string, help?: ?string})[]} choices
 * @param {string} value
 * @param {(value: string) => unknown} change
 */
export function select(choices, value, change) {
  const menu = h("select", {});
  // A change may rebuild the menu, which would forget the letters typed so far. So it waits for the last.
  let [timer, hasChanged] = [0, false];
  function commit() {
    const wasChanged = hasChanged;
    clearTimeout(timer);
    [timer, hasChanged] = [0, false];
    if (wasChanged) change(menu.value);
  }
  menu.onkeypress = ({ key }) => {
    clearTimeout(timer);
    timer = setTimeout(commit, key === "Enter" ? 0 : TYPING_PAUSE);
  };
  menu.onblur = commit;
  menu.onchange = () => {
    hasChanged = true;
    if (!timer) commit();
  };
  for (const choice of choices) {
    const { name, text, help } = typeof choice === "string" ? { name: choice, text: "", help: "" } : choice;
    menu.append(h("option", { value: name, title: help || "" }, text || name));
  }
  if (![...menu.options].some((option) => option.value === value)) {
    menu.prepend(h("option", { value }, value));
  }
  menu.value = value;
  return menu;
}

/** @param {string} value @param {(value: string) => unknown} change */
export function textBox(value, change, placeholder = "") {
  const box = h("input", { value, placeholder });
  box.onchange = () => change(box.value.trim());
  return box;
}

/**
 * A number as people type it, also with a decimal comma; else NaN.
 * @param {string} text
 */
export const readNumber = (text) =>
  /^[-+]?[1-9]\d{0,2},\d{3}$/.test(text) || !text.trim() ? NaN : Number(text.replace(",", "."));

/**
 * An empty box gives null.
 * @param {?number | undefined} value @param {(value: ?number) => unknown} change
 */
export function numberBox(value, change, placeholder = "") {
  const box = textBox(typeof value === "number" ? String(value) : "", (text) => {
    if (!text || isFinite(readNumber(text))) change(text ? readNumber(text) : null);
    else toast(`${box.ariaLabel} needs a number, such as 0.5 or 2000, and not “${text}”`, "error");
  }, placeholder);
  box.inputMode = "decimal";
  return box;
}

/** @param {boolean} checked @param {(checked: boolean) => unknown} change */
export function checkBox(checked, change) {
  const box = h("input", { type: "checkbox", checked });
  box.onchange = () => change(box.checked);
  return box;
}

/** @param {string} label @param {HTMLElement} content */
export function popover(label, content) {
  const details = h("details", {}, h("summary", {}, label), h("div", { className: "popover" }, content));
  addEventListener("pointerdown", (event) => {
    if (!event.composedPath().includes(details)) details.open = false;
  });
  return details;
}

/** @param {string} title @param {Child[]} content */
export function openDialog(title, ...content) {
  const dialog = h("dialog", { ariaLabel: title });
  dialog.addEventListener("close", () => dialog.remove());
  dialog.append(stack(row(h("h2", {}, title), iconButton("close", "Close", () => dialog.close())), ...content));
  document.body.appendChild(dialog).showModal();
  return dialog;
}

/** @param {string} title @param {string} verb @param {() => unknown} accept @param {Child[]} fields */
export function ask(title, verb, accept, ...fields) {
  const confirm = button(verb, () => {
    dialog.close();
    accept();
  });
  confirm.className = "primary";
  const dialog = openDialog(title, ...fields, confirm);
  dialog.className = "narrow";
}

/** @param {string} text */
export function sentence(text) {
  const told = inPageTerms(text);
  return /^\S+\.\w/.test(told) ? told : told.charAt(0).toUpperCase() + told.slice(1);
}

/** @param {string} text */
export function toast(text, level = "note") {
  const note = h("div", { className: `toast ${level}` }, h("span", {}, sentence(text)));
  note.append(iconButton("close", "Dismiss", () => note.remove()));
  if (level === "error") note.setAttribute("role", "alert");
  const shelf = byId("toasts");
  while (shelf.children.length > 2) shelf.children[0].remove();
  (document.querySelector("dialog > .stack") || shelf).append(note);
  setTimeout(() => note.remove(), level === "error" ? 20000 : 8000);
}

/** @param {HTMLElement} control */
const identity = (control) => control.dataset.key || control.ariaLabel || control.textContent;

/** @type {WeakMap<HTMLElement, string>} */
const builtFrom = new WeakMap();

/**
 * Fills a container anew if `facts` have changed, and keeps the focus on the same control.
 * @param {HTMLElement} container @param {unknown} facts @param {() => Child} build
 */
export function rebuild(container, facts, build) {
  const key = JSON.stringify(facts);
  if (builtFrom.get(container) === key) return;
  builtFrom.set(container, key);
  const focused = document.activeElement;
  const label = focused instanceof HTMLElement && container.contains(focused) && identity(focused);
  const typed = focused instanceof HTMLInputElement && focused.dataset.typed ? focused.value : null;
  if (label && focused instanceof HTMLInputElement) focused.onchange = null;
  container.replaceChildren(...[build()].flatMap((child) => (child ? [child] : [])));
  for (const control of container.querySelectorAll("input, select, button, summary")) {
    if (!label || !(control instanceof HTMLElement) || identity(control) !== label) continue;
    control.focus({ preventScroll: true });
    if (!(control instanceof HTMLInputElement) || control.type !== "text") continue;
    control.select();
    if (typed !== null) document.execCommand("insertText", false, typed); // as typing, so that Enter enters it
  }
}

// What has been typed, but not yet entered, outlives a rebuild.
for (const type of ["input", "change"]) {
  addEventListener(type, ({ target }) => {
    if (target instanceof HTMLInputElement) target.dataset.typed = type === "input" ? "yes" : "";
  }, true);
}

/** @param {HTMLElement} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {?number | undefined} value */
export function short(value, digits = 3) {
  if (typeof value !== "number" || isNaN(value)) return "–";
  const size = Math.abs(value);
  const text = size && (size < 1e-4 || size >= 1e7)
    ? value.toExponential(1) : String(Number(value.toPrecision(digits)));
  return text.replace("-", "−");
}

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
/** @param {number} count */
export const upTo = (count, first = 0) => Array.from({ length: count }, (_, i) => first + i);
