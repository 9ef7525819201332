/** The tabs: four steps from a table to predictions, each a sheet of cards, and the network editor. */
import { byId, h } from "./dom.js";
import { app, redraw, refresh } from "./store.js";

/** @typedef {import("./types.js").Card} Card @typedef {import("./types.js").Step} Step */

/** @type {Step[]} */
export const STEPS = ["data", "train", "evaluate", "use", "network"];
/** @type {Partial<Record<Step, Card[]>>} */
let sheets = {};
/** @type {Map<Card, HTMLElement>} */
const frames = new Map();
const sheet = h("div", { className: "sheets" });

/** @returns {Step} where work that has just been opened starts */
export function firstStep() {
  const { table, state: { setup, model } } = app;
  if (setup.origin === "file") return model && model.is_bag ? (table ? "evaluate" : "use") : "network";
  const isTable = table && table.format === "csv" && table.is_users;
  return !model || (isTable && setup.origin === "recipe") ? "data" : "network";
}

/** @param {Step} step */
export function goTo(step) {
  const panel = byId("step");
  if (step !== app.step) panel.scrollTop = 0;
  app.step = step;
  app.isWelcoming = false;
  sessionStorage.setItem("step", step);
  redraw();
  // The button that led here may be gone, and the keyboard must not have to start again from the top.
  if (document.activeElement === document.body || document.activeElement?.closest("[hidden]")) panel.focus({ preventScroll: true });
  refresh();
}

/** @param {Step} step */
const isOpen = (step) => (step === "network" ? Boolean(app.state.model) : ["data", "train"].includes(step) ? Boolean(app.table) : true);

export const shownCards = () => (sheets[app.step] || []).filter((card) => card.suits());

const tabs = STEPS.map((step, i) => {
  const tab = h("button", { type: "button", onclick: () => goTo(step), title: `Key ${i + 1}` }, step.charAt(0).toUpperCase() + step.slice(1));
  tab.setAttribute("role", "tab");
  return tab;
});

/** @param {typeof sheets} cards */
export function buildSteps(cards) {
  sheets = cards;
  byId("tabs").append(...tabs);
  byId("step").append(sheet);
  for (const card of Object.values(sheets).flat()) {
    frames.set(card, h("section", { id: card.id, ariaLabel: card.title }, h("h2", {}, card.title), ...card.content));
  }
}

export function updateSteps() {
  if (!STEPS.includes(app.step) || !isOpen(app.step)) app.step = firstStep();
  tabs.forEach((tab, i) => Object.assign(tab, { ariaSelected: String(STEPS[i] === app.step), disabled: !isOpen(STEPS[i]) }));
  byId("step").ariaLabel = tabs[STEPS.indexOf(app.step)].textContent;
  const shown = shownCards();
  // Cards that stay are not moved, so that they keep the focus.
  for (const [card, frame] of frames) if (!shown.includes(card)) frame.remove();
  shown.forEach((card, i) => {
    const frame = /** @type {HTMLElement} */ (frames.get(card));
    frame.className = `sheet ${card.size || ""}`;
    if (sheet.children[i] !== frame) sheet.insertBefore(frame, sheet.children[i] || null);
  });
}
