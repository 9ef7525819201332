/** Puts the page together. */
import { buildControls, updateControls } from "./controls.js";
import { button, byId, counted, icon, iconButton, popover, setText } from "./dom.js";
import { openDownloads } from "./download.js";
import { acceptDrops, pickFile } from "./files.js";
import { updateForms } from "./forms.js";
import { updateInspector } from "./inspector.js";
import { readTheme } from "./paint.js";
import { buildPanels, panelList, shownPanels, updatePanels } from "./panels.js";
import { listenToKeys, openHelp, redo, undo } from "./shortcuts.js";
import { buildSteps, shownCards, updateSteps } from "./steps.js";
import { amountCards } from "./steps/amounts.js";
import { classCards } from "./steps/classes.js";
import { dataCards } from "./steps/data.js";
import { deployCards } from "./steps/deploy.js";
import { explainCards } from "./steps/explain.js";
import { notYet, scores as scoreCard } from "./steps/evaluate.js";
import { mapCards } from "./steps/maps.js";
import { predictions, whatIf } from "./steps/predictions.js";
import { runs } from "./steps/runs.js";
import { backtest, forecast } from "./steps/series.js";
import { trainCards } from "./steps/train.js";
import { app, redraw, start } from "./store.js";
import { curve } from "./views/curve.js";
import { filters } from "./views/filters.js";
import { hinton } from "./views/hinton.js";
import { map } from "./views/map.js";
import { network } from "./views/network.js";
import { recall } from "./views/recall.js";
import { regions } from "./views/regions.js";
import { rowsPanel } from "./views/rows.js";
import { scores } from "./views/scores.js";
import { space } from "./views/space.js";
import { walk } from "./views/walk.js";
import { drawWelcome } from "./welcome.js";

/** @param {string} theme */
function useTheme(theme) {
  document.documentElement.dataset.theme = theme;
  readTheme();
  drawWelcome();
}

function toggleTheme() {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  localStorage.setItem("theme", theme);
  useTheme(theme);
  redraw();
}

const undoButton = iconButton("undo", "Undo", undo, "");
const redoButton = iconButton("redo", "Redo", redo, "");
const panelMenu = popover("Panels", panelList);
const downloadButton = button("Download", openDownloads, "The model, the data and the command (Ctrl+S)");
const examplesButton = button("Examples", () => {
  app.isWelcoming = !app.isWelcoming;
  redraw();
});

const hasWork = () => Boolean(app.state.model || app.table);
const isWorking = () => hasWork() && !app.isWelcoming;

/** @param {HTMLElement} element @param {boolean} isShown */
function show(element, isShown) {
  if (element.hidden === isShown) element.hidden = !isShown;
}

function update() {
  const { table, state } = app;
  if (hasWork()) updateSteps();
  const isEditing = isWorking() && app.step === "network";
  show(byId("welcome"), !isWorking());
  show(byId("tabs"), isWorking());
  show(byId("step"), isWorking() && !isEditing);
  show(byId("work"), isEditing);
  show(panelMenu, isEditing);
  show(downloadButton, isWorking() && Boolean(state.model));
  show(examplesButton, hasWork());
  setText(examplesButton, isWorking() ? "Examples" : "Back to your work");
  undoButton.disabled = !state.undo;
  redoButton.disabled = !state.redo;
  const names = [state.setup.example || state.setup.name?.split("/").pop(), table && `${table.name.split("/").pop()}, ${counted(table.count, "row")}`];
  setText(byId("title"), names.filter(Boolean).join(" · "));
  if (!state.model || !isEditing) return;
  updateControls();
  updateForms(state.model);
  updateInspector();
  updatePanels();
}

downloadButton.prepend(icon("download"));
byId("menu").append(undoButton, redoButton, examplesButton, button("Open…", () => pickFile(), "A data file or a model (Ctrl+O)"),
  panelMenu, downloadButton, button("Help", openHelp), iconButton("moon", "Light or dark", toggleTheme, ""));
useTheme(localStorage.getItem("theme") || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
buildControls();
buildPanels([recall, map, network, walk, space, filters, regions, curve, rowsPanel, scores, hinton]);
buildSteps({
  data: dataCards,
  train: trainCards,
  evaluate: [notYet("unevaluated"), scoreCard, ...classCards, ...amountCards, backtest, ...mapCards, ...explainCards, runs],
  use: [notYet("unused"), predictions, forecast, whatIf, ...deployCards],
});
acceptDrops();
listenToKeys();
start({ update, panels: () => (!isWorking() ? [] : app.step === "network" ? shownPanels() : shownCards()) });
