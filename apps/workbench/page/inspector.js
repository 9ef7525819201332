/** The selected units or links: their values, and what can be done with them. */
import { aside, button, byId, checkBox, counted, field, h, numberBox, rebuild, row, select, setText, short, stack, textBox } from "./dom.js";
import { copySelection, removeLinks, removeSelection, setLinks, setUnits } from "./editing.js";
import { ROLES } from "./graph.js";
import { app, choose } from "./store.js";

/**
 * Brings the shown values up to date while the net learns.
 * @type {(() => void)[]}
 */
let followers = [];

/** @param {HTMLInputElement} box @param {() => number | undefined} read */
function following(box, read) {
  followers.push(() => {
    const value = read();
    if (document.activeElement !== box && value !== undefined) box.value = String(Number(value.toPrecision(5)));
  });
  return box;
}

/** @param {number} u */
function readings(u) {
  const text = aside("");
  followers.push(() => {
    const { trace } = app.views;
    /** @type {[string, number][]} */
    const values = !trace ? [] : [["net input", trace.sums[u]], ["activation", trace.activations[u]],
      ["output", trace.outputs[u]], ["target", trace.targets[u]], ["delta", trace.deltas[u]]];
    setText(text, values.filter(([, value]) => !isNaN(value)).map(([name, value]) => `${name}\u00a0${short(value)}`).join(" · "));
  });
  return text;
}

function unitForm() {
  const { graph, catalog, units } = app;
  const [u] = units;
  const unit = graph.units[u];
  const isAlone = units.size === 1;
  /** @param {"activation" | "output"} key */
  const shared = (key) => ([...units].every((other) => graph.units[other][key] === unit[key]) ? unit[key] : "several");
  const activation = catalog.activations.find(({ name }) => name === unit.activation);
  const bias = numberBox(null, (value) => value !== null && setUnits({ bias: value }));
  return stack(
    h("h2", {}, isAlone ? `Unit ${u + 1}${graph.names[u] && `: ${graph.names[u]}`}` : counted(units.size, "unit")),
    isAlone && readings(u),
    isAlone && field("Name", textBox(unit.name || "", (name) => setUnits({ name }))),
    field("Role", select(ROLES, ROLES[unit.role], (role) => setUnits({ role: ROLES.indexOf(role) }))),
    field("Function", select(catalog.activations, shared("activation"), (name) => setUnits({ activation: name })), activation && activation.help),
    field("Output", select(catalog["output-functions"], shared("output"), (output) => setUnits({ output }))),
    field("Bias", isAlone ? following(bias, () => app.views.weights && app.views.weights.biases[u]) : bias),
    field("Activation", numberBox(unit.initial, (initial) => setUnits({ initial: initial || 0 })), "Before the first update; a constant unit keeps it"),
    field("Depth (z)", numberBox(unit.z, (z) => setUnits({ z: z || 0 })), "Its plane in the 3-D view"),
    field("Frozen", checkBox(unit.frozen, (frozen) => setUnits({ frozen })), "Learning leaves its bias and its input links alone"),
    field("Copy", menuOf({
      "with all links": () => copySelection(true, true),
      "with input links": () => copySelection(true, false),
      "with output links": () => copySelection(false, true),
      "without links": () => copySelection(false, false),
    })),
    field("Select links", menuOf(linkChoices((test) => choose([], graph.linksWhere(test))))),
    field("Delete links", menuOf(linkChoices(removeLinks))),
    row(button(isAlone ? "Delete unit" : "Delete units", removeSelection, "Delete")));
}

/** @param {(test: (source: number, target: number) => boolean) => unknown} use */
const linkChoices = (use) => ({
  "into these": () => use((_, target) => app.units.has(target)),
  "out of these": () => use((source) => app.units.has(source)),
  "among these": () => use((source, target) => app.units.has(source) && app.units.has(target)),
});

/** @param {Record<string, () => unknown>} actions */
function menuOf(actions) {
  const menu = select([{ name: "", text: "choose…" }, ...Object.keys(actions)], "", (name) => {
    menu.value = "";
    if (name) actions[name]();
  });
  return menu;
}

function linkForm() {
  const { graph, links } = app;
  const [link] = links;
  const isAlone = links.size === 1;
  /** @param {"source" | "target"} end */
  const endBox = (end) => numberBox(isAlone ? graph[end](link) + 1 : null, (number) => {
    if (number === null) return;
    const moved = [...links];
    app.links = new Set();
    setLinks({ [end]: number - 1 }, moved);
  });
  const weight = numberBox(null, (value) => value !== null && setLinks({ weight: value }));
  return stack(
    h("h2", {}, isAlone ? `Link: ${graph.label(graph.source(link))} → ${graph.label(graph.target(link))}` : counted(links.size, "link")),
    field("Weight", isAlone ? following(weight, () => app.views.weights && app.views.weights.links[link]) : weight),
    field("From unit", endBox("source"), "Another number redirects the link"),
    field("To unit", endBox("target"), "Another number redirects the link"),
    field("Frozen", checkBox(graph.isFrozen(link), (frozen) => setLinks({ frozen })), "Learning leaves it alone"),
    row(button("Reverse", () => setLinks({ reverse: true }).then(() => choose([]))),
      button(isAlone ? "Delete link" : "Delete links", removeSelection, "Delete")));
}

export function updateInspector() {
  const { units, links, state, refusals } = app;
  rebuild(byId("inspector"), [state.shape, [...units], links.size, [...links].slice(0, 50), refusals], () => {
    followers = [];
    return units.size ? unitForm() : links.size > 0 && linkForm();
  });
  for (const follow of followers) follow();
}
