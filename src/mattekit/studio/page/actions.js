// What buttons and keys can do, by name, and why they sometimes cannot.

import { fit, panBy, zoomBy, zoomToActual } from "./camera.js";
import { KEEP, PAINTED, REMOVE, SOLID } from "./cells.js";
import { clamp, element, hasMenuOpen } from "./dom.js";
import { exportAs, whyNoExport } from "./exporting.js";
import { notify } from "./messages.js";
import { openItem } from "./opening.js";
import { cancelDrag } from "./pointers.js";
import { halt } from "./results.js";
import { findEdge, findSubject, setEdge, startAgain } from "./selection.js";
import { state, update } from "./state.js";
import { neighbour } from "./strip.js";
import { opposite } from "./tools.js";

export const LARGEST_BRUSH = 2000;

const NEXT_VIEW = { guide: "matte", matte: "cutout", cutout: "guide" };
const PAN = 80;

const choose = (id) => () => element(id).click();
const resizeBrush = (size) => update({ brush: clamp(size, 1, LARGEST_BRUSH) });
const brushFor = (label) => () => update({ tool: "brush", label });
const labelling = (label) => () => update(state.tool === "fill" ? { filling: label } : { tool: "brush", label });
const usualExport = () => (state.format === "jpg" ? "composite" : "cutout");

const ALWAYS = {
  open: choose("picture-file"),
  openFolder: choose("folder-file"),
  help: () => element("help").togglePopover(),
};

const WITH_A_PICTURE = {
  loadTrimap: choose("trimap-file"),
  loadMask: choose("mask-file"),
  loadPlate: choose("plate-file"),
  removePlate: () => state.painting.set({ plate: null }),
  findSubject: () => findSubject(),
  findEdge,
  startAgain,
  autoEdge: () => setEdge("auto"),
  hardEdge: () => setEdge("hard"),
  softEdge: () => setEdge("soft"),
  export: () => exportAs(usualExport()),
  exportCutout: () => exportAs("cutout"),
  exportComposite: () => exportAs("composite"),
  exportMatte: () => exportAs("matte"),
  exportTrimap: () => exportAs("trimap"),
  previous: () => neighbour(-1) && openItem(neighbour(-1)),
  next: () => neighbour(1) && openItem(neighbour(1)),

  undo: () => cancelDrag() || state.painting.undo(),
  redo: () => cancelDrag() || state.painting.redo(),
  halt: () => halt(!state.halted),
  cancel() {
    if (hasMenuOpen() || cancelDrag()) return;
    if (state.busy.length) state.busy.at(-1).controller.abort();
    else if (state.solving) halt(true);
  },

  select: () => update({ tool: "select" }),
  brush: () => update({ tool: "brush" }),
  fill: () => update({ tool: "fill" }),
  hand: () => update({ tool: "hand" }),
  zoom: () => update({ tool: "zoom" }),
  keepBrush: brushFor("keep"),
  removeBrush: brushFor("remove"),
  unknownBrush: brushFor("unknown"),
  sheerBrush: brushFor("sheer"),
  keep: labelling("keep"),
  remove: labelling("remove"),
  unknown: labelling("unknown"),
  sheer: labelling("sheer"),
  swap() {
    const key = { fill: "filling", select: "click" }[state.tool] ?? "label";
    update({ [key]: opposite(state[key]) });
  },
  smaller: () => resizeBrush(Math.floor(state.brush / 1.2)),
  larger: () => resizeBrush(Math.ceil(state.brush * 1.2)),

  fit,
  actualSize: zoomToActual,
  zoomIn: () => zoomBy(Math.SQRT2),
  zoomOut: () => zoomBy(Math.SQRT1_2),
  panLeft: () => panBy(PAN, 0),
  panRight: () => panBy(-PAN, 0),
  panUp: () => panBy(0, PAN),
  panDown: () => panBy(0, -PAN),
  nextView: () => update({ view: NEXT_VIEW[state.view] }),
  showGuide: () => update({ view: "guide" }),
  showMatte: () => update({ view: "matte" }),
  showCutout: () => update({ view: "cutout" }),
  onBlack: () => update({ view: "cutout", backdrop: "black" }),
  onWhite: () => update({ view: "cutout", backdrop: "white" }),
  onClear: () => update({ view: "cutout", backdrop: "vivid" }),
  compare: () => update(state.view === "guide" ? { compare: true, view: "cutout" } : { compare: !state.compare }),
};

const STROKES = [KEEP, SOLID, REMOVE].map((label) => label | PAINTED);

const OBSTACLES = {
  undo: ({ history, waiting }) =>
    !history.undo.length && !waiting.length && !state.stroking && !state.box && "There is nothing to undo.",
  redo: ({ history, waiting }) => (!history.redo.length || waiting.length > 0) && "There is nothing to redo.",
  findEdge: ({ step }) =>
    !step.runs.some((value, index) => !(index & 1) && STROKES.includes(value)) && "Paint a Keep or a Remove stroke first.",
  startAgain: ({ isBlank, waiting }) => isBlank && !waiting.length && "Nothing is marked yet.",
  export: () => whyNoExport(usualExport()),
  exportCutout: () => whyNoExport("cutout"),
  exportComposite: () => whyNoExport("composite"),
  exportMatte: () => whyNoExport("matte"),
  exportTrimap: () => whyNoExport("trimap"),
};

/** Why an action cannot be done now, if it cannot. */
export const obstacleTo = (name) => (state.painting && OBSTACLES[name]?.(state.painting)) || null;

export function act(name) {
  if (name in ALWAYS) ALWAYS[name]();
  else if (obstacleTo(name)) notify(obstacleTo(name));
  else if (state.painting) WITH_A_PICTURE[name]();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (!button) return;
  if (!obstacleTo(button.dataset.action)) button.closest("[popover]")?.hidePopover();
  act(button.dataset.action);
});
