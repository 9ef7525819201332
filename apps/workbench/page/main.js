/** Puts the page together. */
import { buildControls, updateControls } from "./controls.js";
import { button, byId, counted, icon, iconButton, popover, setText } from "./dom.js";
import { openDownloads } from "./download.js";
import { updateForms } from "./forms.js";
import { updateInspector } from "./inspector.js";
import { readTheme } from "./paint.js";
import { buildPanels, panelList, shownPanels, updatePanels } from "./panels.js";
import { listenToKeys, openHelp, redo, undo } from "./shortcuts.js";
import { app, redraw, start } from "./store.js";
import { curve } from "./views/curve.js";
import { filters } from "./views/filters.js";
import { hinton } from "./views/hinton.js";
import { map } from "./views/map.js";
import { network } from "./views/network.js";
import { patterns } from "./views/patterns.js";
import { recall } from "./views/recall.js";
import { regions } from "./views/regions.js";
import { scores } from "./views/scores.js";
import { space } from "./views/space.js";
import { walk } from "./views/walk.js";
import { acceptDrops, drawWelcome, pickFile, welcome } from "./welcome.js";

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
const downloadButton = button("Download", openDownloads, "The model, the patterns and the command (Ctrl+S)");
const examplesButton = button("Examples", () => {
  welcome.isAskedFor = !welcome.isAskedFor;
  redraw();
});

function update() {
  const { table, state } = app;
  const isWorking = Boolean(state.model) && !welcome.isAskedFor;
  for (const element of [byId("work"), panelMenu, downloadButton]) if (element.hidden === isWorking) element.hidden = !isWorking;
  if (byId("welcome").hidden !== isWorking) byId("welcome").hidden = isWorking;
  examplesButton.hidden = !state.model;
  setText(examplesButton, isWorking ? "Examples" : "Back to the network");
  undoButton.disabled = !state.undo;
  redoButton.disabled = !state.redo;
  const names = state.model ? [state.setup.example || state.setup.name, table && `${table.name}, ${counted(table.count, "pattern")}`] : [];
  setText(byId("title"), names.filter(Boolean).join(" · "));
  if (!state.model) return;
  updateControls();
  updateForms(state.model);
  updateInspector();
  updatePanels();
}

downloadButton.prepend(icon("download"));
byId("menu").append(undoButton, redoButton, examplesButton, button("Open…", pickFile, "A table, patterns or a network (Ctrl+O)"),
  panelMenu, downloadButton, button("Help", openHelp), iconButton("moon", "Light or dark", toggleTheme, ""));
useTheme(localStorage.getItem("theme") || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
buildControls();
buildPanels([recall, map, network, walk, space, filters, regions, curve, patterns, scores, hinton]);
acceptDrops();
listenToKeys();
start({ update, panels: shownPanels });
