/** The keys, and the help that lists them. */
import { initialise, step, test, toggleTraining } from "./controls.js";
import { h, openDialog, upTo } from "./dom.js";
import { openDownloads } from "./download.js";
import { copySelection, moveSelection, removeSelection } from "./editing.js";
import { pickFile } from "./files.js";
import { reveal } from "./panels.js";
import { STEPS, goTo } from "./steps.js";
import { act, app, choose, showRow } from "./store.js";
import { fitNetwork, pickTool } from "./views/network.js";

export const undo = () => app.state.undo && act({ op: "undo" });
export const redo = () => app.state.redo && act({ op: "redo" });

/** @param {number} dx @param {number} dy */
const arrow = (dx, dy) => () => (app.units.size ? moveSelection(dx, dy) : showRow(app.row + dx + dy));

/** @param {number} by */
function selectNext(by) {
  const count = app.graph.units.length;
  const [now = by > 0 ? -1 : 0] = app.units;
  if (count) choose([(now + by + count) % count]);
}

/**
 * Each row has its keys with what they do, and a line of help.
 * @type {[Record<string, () => unknown>, string][]}
 */
const KEYS = [
  [{ Space: toggleTraining }, "in the editor: train or pause"],
  [{ S: step }, "one epoch"],
  [{ R: initialise }, "initialise"],
  [{ T: test }, "test"],
  [{ W: () => reveal("walk") }, "walk a row"],
  [{ F: fitNetwork }, "fit the net to its panel"],
  [{ "←": arrow(-1, 0), "→": arrow(1, 0), "↑": arrow(0, -1), "↓": arrow(0, 1) }, "next row, or move the selection"],
  [{ "[": () => selectNext(-1), "]": () => selectNext(1) }, "select the next unit"],
  [{ V: () => pickTool("Select"), L: () => pickTool("Link") }, "select; link"],
  [{ I: () => pickTool("Input"), H: () => pickTool("Hidden"), O: () => pickTool("Output") }, "place units"],
  [{ "Ctrl+A": () => choose(upTo(app.graph.units.length)), Escape: () => choose([]) }, "select all; none"],
  [{ "Ctrl+D": () => copySelection(true, true) }, "copy with all links"],
  [{ Delete: removeSelection }, "delete the selection"],
];

/** @type {typeof KEYS} These work outside the editor too. */
const COMMON_KEYS = [
  [Object.fromEntries(STEPS.map((name, i) => [i + 1, () => goTo(name)])), "the tabs"],
  [{ "Ctrl+Z": undo, "Ctrl+Y": redo }, "undo; redo"],
  [{ "Ctrl+O": () => pickFile(), "Ctrl+S": openDownloads }, "open; download"],
  [{ "?": openHelp }, "this help"],
];

/** @type {Record<string, string>} */
const KEY_NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Backspace: "Delete" };

const TOPICS = [
  ["From a table to predictions", "Pick the target under Data, press Train, read the held-out scores under Evaluate, and drop new rows on Use. Network shows and edits a single net."],
  ["Reading the net", "Blue is positive and orange negative, for activations and weights alike; a wider link is stronger. A layer of over 20 units is a heat map. Show picks the values and hides weak units and links."],
  ["Editing", "To add a unit, pick Input, Hidden or Output, and click its place. Click a unit or link to inspect it, also in the Hinton diagram. Shift adds to the selection, Shift-drag selects a box, and a double click a whole layer. Drag units to move them, and the ground to pan; the wheel zooms. With Link, click a source and then a target: a selected unit stands for all the selection. Edits work while the net learns."],
  ["Your work", "It lives in the plexa process, so a reload loses nothing. Download it before you end that. Rest the pointer on a field for its help."],
];

export function openHelp() {
  openDialog("Help", ...TOPICS.flatMap(([title, text]) => [h("h3", {}, title), h("p", {}, text)]), h("h3", {}, "Keys"),
    h("dl", {}, ...[...COMMON_KEYS, ...KEYS].flatMap(([keys, help]) =>
      [h("dt", {}, ...Object.keys(keys).flatMap((key) => [h("kbd", {}, key), " "])), h("dd", {}, help)])));
}

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const key = KEY_NAMES[event.key] || (event.key.length === 1 ? event.key.toUpperCase() : event.key);
    const name = event.ctrlKey || event.metaKey ? `Ctrl+${event.shiftKey && key === "Z" ? "Y" : key}` : key;
    const isTaken = target.closest("input, select") || (key === "Space" && target.closest("button, summary"));
    if (isTaken || event.altKey || document.querySelector("dialog")) return;
    const isEditing = app.state.model && app.step === "network" && !app.isWelcoming;
    const found = [...COMMON_KEYS, ...(isEditing ? KEYS : [])].find(([keys]) => name in keys);
    if (!found) return;
    event.preventDefault();
    found[0][name]();
  });
  // A click leaves no focus behind, so that Space goes on meaning "train".
  addEventListener("click", ({ detail }) => {
    if (detail && document.activeElement instanceof HTMLButtonElement) document.activeElement.blur();
  });
}
