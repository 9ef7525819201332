/** What the page knows, and the loop that keeps it current without slowing the training. */
import { send } from "./api.js";
import { byId, sentence, toast } from "./dom.js";
import { Graph } from "./graph.js";

/** @typedef {import("./types.js").Drawn} Drawn */

const NO_WIRING = { units: [], links: new Float32Array(), inputs: [], targets: [], answers: [] };

export const app = {
  state: /** @type {import("./types.js").State} */ ({ shape: "", table_id: 0 }),
  catalog: /** @type {import("./types.js").Catalog} */ ({}),
  table: /** @type {?import("./types.js").Table} */ (null),
  graph: new Graph(NO_WIRING),
  views: /** @type {import("./types.js").Views} */ ({}),
  /** Why a view is missing. */
  errors: /** @type {Record<string, string>} */ ({}),
  step: /** @type {import("./types.js").Step} */ (sessionStorage.getItem("step")),
  /** Whether the first screen has been asked for again. */
  isWelcoming: false,
  /** The row on show, the selection, and the unit that a walk has reached. */
  row: Number(sessionStorage.getItem("row")),
  units: /** @type {Set<number>} */ (new Set()),
  links: /** @type {Set<number>} */ (new Set()),
  walked: -1,
  /** Counts refusals, so that forms drop what was typed into them. */
  refusals: 0,
};

// At full speed each view may take a hundredth of the time, between the engine and the drawing.
const FULL_SPEED = { thrift: 100, interval: 250 };
const PACED = { thrift: 4, interval: 33 };
const IDLE_INTERVAL = 1000;
const OF_TABLE = ["rows", "columns"];

/** For each view: what was asked, when in the training, and when it may be asked again. */
const asked = /** @type {Map<string, {request: string, moment: string, due: number}>} */ (new Map());
/** Views that are left for the next look, so that a click shows its result at once. */
const slow = /** @type {Set<string>} */ (new Set());
const SLOW_SECONDS = 0.05;
let screen = { update: () => {}, panels: () => /** @type {Drawn[]} */ ([]) };
let lastNotice = -1;
let timer = 0;
let queue = Promise.resolve();
let isLookQueued = false;

/**
 * Calls go one after another, so that each edit meets the net that the last one left.
 * @param {() => Promise<void>} job
 */
const enqueue = (job) => (queue = queue.then(job, job));
const moment = () => (app.state.run ? `${app.state.run.learned} ${app.state.run.running}` : "");
const pacing = () => (app.state.learning.pace ? PACED : FULL_SPEED);

/** @param {boolean} all */
function dueRequests(all) {
  /** @type {Record<string, object>} */
  const requests = Object.assign({}, ...screen.panels().map((panel) => panel.requests()));
  return Object.fromEntries(Object.entries(requests).filter(([name, request]) => {
    const last = asked.get(name);
    if (all) return !slow.has(name) && (app.step === "network" || !last || last.request !== JSON.stringify(request));
    if (!last || last.request !== JSON.stringify(request)) return true;
    if (OF_TABLE.includes(name)) return false;
    return app.state.run.running ? performance.now() >= last.due : last.moment !== moment();
  }));
}

/**
 * Takes in a reply, and tells whether all that was drawn is out of date.
 * @param {any} reply
 */
function absorb(reply) {
  /** @param {import("./types.js").State} state */
  const subject = ({ shape, table_id: table, test, fresh }) => [shape, table, test && test.id, fresh && fresh.id].join();
  const isNew = subject(reply) !== subject(app.state);
  const old = app.graph;
  if (reply.table_id !== app.state.table_id) app.table = reply.table || null;
  if (reply.project !== app.state.project && app.state.shape) app.row = 0;
  app.row = Math.max(0, Math.min(app.row, app.table ? app.table.count - 1 : 0));
  if (isNew) {
    const kept = reply.table_id === app.state.table_id ? OF_TABLE : [];
    app.views = Object.fromEntries(Object.entries(app.views).filter(([name]) => kept.includes(name)));
    app.errors = {};
    for (const name of asked.keys()) if (!kept.includes(name)) asked.delete(name);
  }
  for (const [name, view] of Object.entries(reply.views)) {
    app.errors[name] = view.error || "";
    if (name !== "net") Object.assign(app.views, { [name]: view.error ? undefined : view });
  }
  const net = reply.views.net;
  if (net) {
    const gaps = app.table ? app.table.columns.filter((column) => column.missing).map(({ name }) => name) : [];
    app.graph = new Graph(net.error ? NO_WIRING : net, reply.setup.width, gaps);
    const isElsewhere = reply.project !== app.state.project;
    if (isElsewhere || app.graph.units.length < old.units.length) app.units.clear();
    if (isElsewhere || app.graph.linkCount !== old.linkCount) app.links.clear();
  }
  app.state = reply;
  for (const notice of app.state.notices) {
    if (lastNotice < 0 || notice.id <= lastNotice) continue;
    // The steps list the warnings where they belong.
    if (notice.level !== "warning" || app.step === "network") toast(notice.text, notice.level);
    if (notice.level === "error") app.refusals++;
  }
  lastNotice = Math.max(0, ...app.state.notices.map((notice) => notice.id));
  return isNew;
}

/** @param {boolean} all */
async function look(all) {
  const requests = dueRequests(all);
  const { reply } = await send({ op: "look", shape: app.state.shape, table: app.state.table_id, views: requests });
  const isNew = absorb(reply);
  /** @type {Record<string, number>} */
  const spent = {};
  screen.update();
  for (const panel of screen.panels()) {
    const names = Object.keys(panel.requests()).filter((name) => name in requests);
    const started = performance.now();
    if (isNew || names.length || app.step !== "network") panel.draw();
    for (const name of names) spent[name] = (spent[name] || 0) + performance.now() - started;
  }
  for (const [name, request] of Object.entries(requests)) {
    const cost = 1000 * reply.views[name].cost + (spent[name] || 0);
    slow[reply.views[name].cost > SLOW_SECONDS ? "add" : "delete"](name);
    asked.set(name, { request: JSON.stringify(request), moment: moment(), due: performance.now() + pacing().thrift * cost });
  }
  return isNew || (!app.state.run.running && Object.keys(dueRequests(false)).length > 0);
}

async function lookAndPlan(all = false) {
  let wait = IDLE_INTERVAL;
  try {
    if (await look(all)) wait = 0;
    else if (app.state.run.running && !document.hidden) wait = pacing().interval;
    byId("lost").hidden = true;
  } catch (error) {
    Object.assign(byId("lost"), { hidden: false, textContent: sentence(/** @type {Error} */ (error).message) });
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, wait);
}

/** Fetches what the panels now need. */
export function refresh() {
  if (isLookQueued) return;
  isLookQueued = true;
  enqueue(() => {
    isLookQueued = false;
    return lookAndPlan();
  });
}

/** Draws everything again from what is known, as after a change of the selection. */
export function redraw() {
  screen.update();
  for (const panel of screen.panels()) panel.draw();
}

/**
 * Makes a call and shows its result or its refusal. A function gives the request when its turn comes.
 * @param {object | (() => object)} request @param {Blob} [file]
 * @param {(message: string) => unknown} refuse
 */
export async function act(request, file, refuse = (message) => toast(message, "error")) {
  let succeeded = true;
  await enqueue(async () => {
    try {
      await send(typeof request === "function" ? request() : request, file);
    } catch (error) {
      refuse(/** @type {Error} */ (error).message);
      succeeded = false;
      app.refusals++;
    }
    await lookAndPlan(true);
  });
  return succeeded;
}

/** @param {number} row */
export function showRow(row) {
  const count = app.table ? app.table.count : 1;
  app.row = ((Math.round(row) % count) + count) % count;
  sessionStorage.setItem("row", String(app.row));
  redraw();
  refresh();
}

/** @param {Iterable<number>} units @param {Iterable<number>} [links] */
export function choose(units, links = []) {
  app.units = new Set(units);
  app.links = new Set(links);
  redraw();
}

/** @param {typeof screen} parts */
export async function start(parts) {
  screen = parts;
  await send({ op: "catalog" }).then(({ reply }) => (app.catalog = reply), () => {});
  refresh();
}
