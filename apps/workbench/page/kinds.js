/** The kinds of model by purpose, and the options that each takes. */
import { h } from "./dom.js";
import { app } from "./store.js";

/**
 * The first kind of each purpose is its default.
 * @type {{name: string, text: string, kinds: Record<string, string>}[]}
 */
export const PURPOSES = [{
  name: "predict",
  text: "Predict a column",
  kinds: {
    tabular: "The default for tables", mlp: "One layered net", ensemble: "Several layered nets", net: "A classic net, unscaled",
    cascade: "A net that grows by units", tacoma: "A net that grows by layers", rbf: "Radial basis functions",
    "rbf-dda": "Gaussians that grow, for classes", lvq: "Nearest prototypes, for classes", cpn: "A table of prototypes",
    "fuzzy-artmap": "Boxes, for classes", artmap: "Classes of rows of 0 and 1",
  },
}, {
  name: "forecast",
  text: "Forecast a series",
  kinds: {
    forecast: "The default for series", gru: "Gated recurrent units", lstm: "Long short-term memory",
    tdnn: "Convolutions over a window", elman: "A net that reads its hidden layer", jordan: "A net that reads its outputs",
    rnn: "One recurrent layer",
  },
}, {
  name: "group",
  text: "Find groups and unusual rows",
  kinds: { som: "A self-organising map", "fuzzy-art": "Groups as boxes", art1: "Groups of rows of 0 and 1", art2: "Groups by direction" },
}, {
  name: "rebuild",
  text: "Store and rebuild patterns",
  kinds: { rbm: "A Boltzmann machine", hopfield: "An associative memory" },
}];

const NOT_TRAINED = ["int8", "distilled"];
const LAYERED = ["tabular", "mlp", "ensemble", "net", "rbm", ...Object.keys(PURPOSES[1].kinds)];

/** @param {?string | undefined} kind */
export const purposeOf = (kind) => PURPOSES.find(({ kinds }) => kind && kind in kinds) || PURPOSES[0];
/** @param {string} kind */
export const takesTarget = (kind) => kind === "som" || ["predict", "forecast"].includes(purposeOf(kind).name);
/** @param {string} kind */
export const hasLayers = (kind) => LAYERED.includes(kind);
/** @param {string} kind */
export const hasActivation = (kind) => hasLayers(kind) && !["rbm", "gru", "lstm"].includes(kind);
export const currentKind = () => app.state.setup.kind || "tabular";
export const isSeries = () => purposeOf(currentKind()).name === "forecast";

/**
 * The changes to the setup that go with another kind.
 * @param {string} kind @returns {import("./types.js").Setup}
 */
export function setupFor(kind) {
  const isSamePurpose = purposeOf(kind) === purposeOf(currentKind());
  const { horizon = null } = app.state.setup.settings || {};
  return {
    kind, hidden: null, activation: null, settings: isSamePurpose && horizon !== null ? { horizon } : {},
    ...(takesTarget(kind) ? {} : { target: null }),
    ...(isSamePurpose ? {} : { date: null, sequence: null, future: null, group: null, task: null }),
  };
}

/** @param {(kind: string) => unknown} change @param {boolean} hasRoom for more than the names */
export function kindMenu(change, hasRoom) {
  const menu = h("select", {});
  const listed = app.catalog.models.filter(({ name }) => !NOT_TRAINED.includes(name) || name === currentKind());
  for (const purpose of PURPOSES) {
    const order = Object.keys(purpose.kinds);
    const own = listed.filter(({ name }) => purposeOf(name) === purpose).sort((a, b) => order.indexOf(a.name) - order.indexOf(b.name));
    menu.append(h("optgroup", { label: purpose.text }, ...own.map(({ name, help }) =>
      h("option", { value: name, title: help || "" }, hasRoom && name in purpose.kinds ? `${name}: ${purpose.kinds[name]}` : name))));
  }
  menu.value = currentKind();
  menu.onchange = () => change(menu.value);
  return menu;
}
