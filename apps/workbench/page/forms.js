/** The forms for the model and for its learning, made from the library's tables. */
import { aside, byId, counted, field, h, numberBox, readNumber, rebuild, select, sentence, stack, textBox, toast } from "./dom.js";
import { edit } from "./editing.js";
import { EXAMPLES } from "./examples.js";
import { currentKind, hasActivation, hasLayers, kindMenu, setupFor, takesTarget } from "./kinds.js";
import { token } from "./steps/roles.js";
import { act, app } from "./store.js";

/**
 * @typedef {import("./types.js").Entry} Entry
 * @typedef {import("./types.js").Model} Model
 * @typedef {import("./types.js").Settings} Settings
 */

const OF_OTHER_LOSSES = ["huber-delta", "quantile"];

/** @param {import("./types.js").Setup} setup */
const build = (setup) => act({ op: "build", setup });
/** @param {import("./types.js").Learning} learning */
export const learn = (learning) => act({ op: "learning", learning });

/** @param {Entry[]} table @param {?string | undefined} name */
const entryOf = (table, name) => table.find((entry) => entry.name === name || (name && entry.snns_name === name));

/**
 * @param {Entry | undefined} entry @param {Settings} chosen @param {Settings} inForce
 * @param {(settings: Settings) => unknown} change
 */
function parameterFields(entry, chosen, inForce, change) {
  return (entry ? entry.parameters : []).map(({ name, help, words, fallback }) => {
    const usual = name in inForce ? inForce[name] : fallback;
    /** @param {?number} value */
    const set = (value) => change({ ...chosen, [name]: value });
    const list = words ? words.split("|") : [];
    const control = words
      ? select(list, list[Number(typeof chosen[name] === "number" ? chosen[name] : usual)] || "", (word) => set(list.indexOf(word)))
      : numberBox(chosen[name], set, usual === null ? "automatic" : String(Number(usual.toPrecision(6))));
    return field(name === "rate" ? "Learning rate" : name, control, help);
  });
}

/**
 * The options of the present kind.
 * @param {(setup: import("./types.js").Setup) => unknown} change
 */
export function shapeFields(change) {
  const { catalog, state: { setup, model } } = app;
  const kind = currentKind();
  /** @param {string} text */
  function setHidden(text) {
    const sizes = text.split(/[\s,;x×-]+/).filter(Boolean).map(Number);
    if (sizes.every(Number.isInteger)) change({ hidden: text ? sizes.filter(Boolean) : null });
    else toast("hidden layers are sizes such as 16, 8; 0 is none", "error");
  }
  const entry = entryOf(catalog.models, kind);
  const applying = entry && { ...entry, parameters: entry.parameters.filter(({ name }) => !OF_OTHER_LOSSES.includes(name)) };
  return [
    hasLayers(kind) && field("Hidden layers", textBox(setup.hidden ? setup.hidden.join(", ") || "0" : "", setHidden, "automatic"), "Sizes, such as 16, 8; 0 is none"),
    hasActivation(kind) && field("Activation", select([{ name: "", text: "automatic" }, ...catalog.activations], setup.activation || "", (activation) => change({ activation })), "Activation function of the hidden layers"),
    ...parameterFields(applying, setup.settings || {}, model ? model.parameters : {}, (settings) => change({ settings })),
    field("Seed", numberBox(setup.seed || 0, (seed) => change({ seed: Math.abs(Math.round(seed || 0)) })), "The same seed gives the same model"),
  ];
}

/**
 * A kind that needs a target is kept without one, and Data then asks for it.
 * @param {string} kind
 */
function setKind(kind) {
  const { table, state: { setup } } = app;
  const lacksTarget = takesTarget(kind) && !setup.target && !(table && table.columns.some(({ target }) => target));
  return act({ op: "build", draft: lacksTarget, setup: setupFor(kind) });
}

/** @param {Model} model */
function recipeForm(model) {
  const { catalog, table, state: { setup } } = app;
  const kind = entryOf(catalog.models, currentKind());
  const columns = table ? table.columns.map(({ name }, i) => ({ name: token(i), text: name })) : [];
  const hasOwn = table && table.columns.some((column) => column.target);
  const fields = !table ? [] : [
    field("Kind", kindMenu(setKind, false), kind && kind.help),
    field("Target", select([{ name: "", text: hasOwn ? "the file's own" : "none" }, ...columns.slice(-200)], setup.target || "",
      (target) => build(takesTarget(currentKind()) || !target ? { target } : { target, kind: null, settings: {} })), "The column to predict"),
    ...shapeFields(build),
  ];
  return stack(h("h2", {}, "Model"),
    aside(`${counted(model.units, "unit")}, ${counted(model.links, "link")}.${table && setup.origin !== "recipe" ? " A change here builds a new one." : ""}`),
    model.is_bag && h("p", {}, "This model is many nets, which are not drawn. Pick a kind that is one net, such as mlp or gru, to see and edit it."),
    ...fields,
    model.kind === "net" && field("Update order", select(catalog.updates, (entryOf(catalog.updates, model.update) || catalog.updates[0]).name,
      (update) => edit(() => [{ do: "set-update", update }])), "The order in which units are computed"));
}

/** @param {string} text */
function setBatch(text) {
  const size = readNumber(text);
  if (!text || text === "all" || (Number.isInteger(size) && size > 0)) learn({ batch: size || text || null });
  else toast("a batch is a number of rows, or “all”", "error");
}

export const epochsField = () => field("Epochs", numberBox(app.state.learning.epochs, (count) => learn({ epochs: count }), "automatic"), "How many each press of Train runs; automatic is what plexa train would pick");

/** @param {Model} model */
export function ruleFields(model) {
  const { catalog, state: { learning } } = app;
  const rule = entryOf(catalog.rules, learning.rule || model.rule) || catalog.rules[0];
  const isInForce = rule.name === model.rule;
  const inForce = isInForce ? model.settings : Object.fromEntries(rule.parameters.map(({ name }) => [name, null]));
  return [field("Optimizer", select(catalog.rules, rule.name, (name) => learn({ rule: name, settings: {}, batch: null }))),
    aside(sentence(`${rule.help}${rule.snns_name ? ` (${rule.snns_name})` : ""}.`)),
    ...parameterFields(rule, learning.settings || {}, inForce, (settings) => learn({ settings })),
    field("Batch size", textBox(String(learning.batch || ""), setBatch, String((isInForce && model.batch) || "automatic")), "Rows per step, or all"),
    field("Validation", numberBox(learning.validation, (validation) => learn({ validation }), model.validation === null ? "automatic" : String(Number(model.validation.toPrecision(3)))),
      "The share of the rows to hold out. A pause then shows the weights that did best on them")];
}

/** @param {Model} model */
const learningForm = (model) => model.kind !== "hopfield" && stack(h("h2", {}, "Learning"), ...(model.uses_rule ? ruleFields(model) : []), epochsField());

/** @param {Model} model */
export function updateForms(model) {
  const { setup, learning, table_id: table } = app.state;
  const example = EXAMPLES.find(({ title }) => title === setup.example);
  rebuild(byId("tip"), setup.example || "", () => example && stack(
    h("p", {}, h("b", {}, "Try: "), example.task), h("p", {}, h("b", {}, "Look for "), example.sight)));
  rebuild(byId("recipe"), [{ ...setup, learned_from: 0, trained: null }, table, model.parameters, model.units, model.links, model.update, app.refusals], () => recipeForm(model));
  rebuild(byId("learning"), [learning, model.kind, model.rule, model.settings, model.batch, model.validation, app.refusals], () => learningForm(model));
}
