/** The panels' frames: their order, their size and which are hidden. The browser remembers these. */
import { byId, checkBox, field, h, iconButton, rebuild, stack } from "./dom.js";
import { app, redraw, refresh } from "./store.js";

/** @typedef {import("./types.js").Panel} Panel */

/** @type {{order: string[], hidden: string[], large: string[]}} */
const arrangement = {
  order: [], hidden: ["walk", "space"], large: ["network", "recall", "map"],
  ...JSON.parse(localStorage.getItem("panels") || "{}"),
};
/** @type {Map<Panel, HTMLElement>} */
const frames = new Map();
export const panelList = h("div", {});
let dragged = "";

/** @param {Panel} panel */
const suits = (panel) => Boolean(app.state.model && panel.suits(app.state.model));
export const shownPanels = () => [...frames.keys()].filter((panel) => suits(panel) && !arrangement.hidden.includes(panel.id));

function rearranged() {
  localStorage.setItem("panels", JSON.stringify(arrangement));
  app.walked = -1;
  redraw();
  refresh();
}

/** @param {"hidden" | "large"} list @param {string} id @param {boolean} isIn */
function setMember(list, id, isIn) {
  arrangement[list] = arrangement[list].filter((other) => other !== id).concat(isIn ? [id] : []);
  rearranged();
}

/** @param {string} id @param {string} place the panel whose place it takes */
function move(id, place) {
  const index = arrangement.order.indexOf(place);
  arrangement.order = arrangement.order.filter((other) => other !== id);
  arrangement.order.splice(index, 0, id);
  rearranged();
}

/** @param {string} id */
function moveUp(id) {
  const shown = arrangement.order.filter((other) => shownPanels().some((panel) => panel.id === other));
  move(id, shown[Math.max(shown.indexOf(id) - 1, 0)]);
}

/** @param {string} id */
export function reveal(id) {
  setMember("hidden", id, false);
  byId(id).scrollIntoView({ block: "nearest" });
}

/** @param {Panel} panel */
function frame({ id, title, content }) {
  const head = h("div", { className: "head", draggable: true }, h("h2", {}, title),
    iconButton("left", `Move ${title} forward`, () => moveUp(id)),
    iconButton("size", `Resize ${title}`, () => setMember("large", id, !arrangement.large.includes(id))),
    iconButton("close", `Hide ${title}`, () => setMember("hidden", id, true)));
  head.ondragstart = () => (dragged = id);
  head.ondragend = () => (dragged = "");
  const element = h("section", { id, className: "panel", ariaLabel: title }, head, h("div", { className: "body" }, ...content));
  element.ondrop = () => dragged && move(dragged, id);
  return element;
}

/** @param {Panel[]} panels */
export function buildPanels(panels) {
  arrangement.order = [...new Set([...arrangement.order, ...panels.map(({ id }) => id)])];
  for (const panel of panels) frames.set(panel, byId("panels").appendChild(frame(panel)));
}

export function updatePanels() {
  const shown = shownPanels();
  const suitable = [...frames.keys()].filter(suits);
  for (const [panel, element] of frames) {
    if (element.hidden === shown.includes(panel)) element.hidden = !element.hidden;
    element.style.order = String(arrangement.order.indexOf(panel.id));
    element.classList.toggle("large", arrangement.large.includes(panel.id));
  }
  rebuild(panelList, [suitable.map(({ id }) => id), arrangement.hidden], () => stack(...suitable.map((panel) =>
    field(panel.title, checkBox(shown.includes(panel), (isOn) => (isOn ? reveal(panel.id) : setMember("hidden", panel.id, true)))))));
}
