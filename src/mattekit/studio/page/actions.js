// What buttons and keys can do, by name.

import { fit, zoomBy, zoomToActual } from "./camera.js";
import { clamp, element } from "./dom.js";
import { exportAs } from "./exporting.js";
import { cancelDrag } from "./pointers.js";
import { findEdge } from "./selection.js";
import { state, update } from "./state.js";
import { OPPOSITE } from "./tools.js";

export const LARGEST_BRUSH = 2000;

const NEXT_VIEW = { guide: "matte", matte: "cutout", cutout: "guide" };

const resizeBrush = (size) => update({ brush: clamp(size, 1, LARGEST_BRUSH) });
const brushFor = (label) => () => update({ tool: "brush", label });
const labelling = (label) => () => update({ tool: state.tool === "fill" ? "fill" : "brush", label });

const ALWAYS = {
  open: () => element("picture-file").click(),
  help: () => element("help").togglePopover(),
};

const WITH_A_PICTURE = {
  loadTrimap: () => element("trimap-file").click(),
  loadMask: () => element("mask-file").click(),
  findEdge,
  exportCutout: () => exportAs("cutout"),
  exportComposite: () => exportAs("composite"),
  exportMatte: () => exportAs("matte"),
  exportTrimap: () => exportAs("trimap"),

  undo() {
    cancelDrag();
    if (state.asked) update({ asked: null });
    else state.painting.undo();
  },
  redo() {
    cancelDrag();
    state.painting.redo();
  },
  clear() {
    update({ asked: null });
    state.painting.clear();
  },
  cancel: cancelDrag,

  select: () => state.canSelect && update({ tool: "select" }),
  brush: () => update({ tool: "brush" }),
  fill: () => update({ tool: "fill" }),
  hand: () => update({ tool: "hand" }),
  zoom: () => update({ tool: "zoom" }),
  keepBrush: brushFor("keep"),
  unknownBrush: brushFor("unknown"),
  removeBrush: brushFor("remove"),
  keep: labelling("keep"),
  unknown: labelling("unknown"),
  remove: labelling("remove"),
  swap: () => update({ label: OPPOSITE[state.label] }),
  smaller: () => resizeBrush(Math.floor(state.brush / 1.2)),
  larger: () => resizeBrush(Math.ceil(state.brush * 1.2)),

  fit,
  actualSize: zoomToActual,
  zoomIn: () => zoomBy(Math.SQRT2),
  zoomOut: () => zoomBy(Math.SQRT1_2),
  nextView: () => update({ view: NEXT_VIEW[state.view] }),
  showGuide: () => update({ view: "guide" }),
  showMatte: () => update({ view: "matte" }),
  showCutout: () => update({ view: "cutout" }),
  onBlack: () => update({ view: "cutout", backdrop: "black" }),
  onWhite: () => update({ view: "cutout", backdrop: "white" }),
  compare: () => update(state.view === "guide" ? { compare: true, view: "cutout" } : { compare: !state.compare }),
};

export function act(name) {
  if (name in ALWAYS) ALWAYS[name]();
  else if (state.painting) WITH_A_PICTURE[name]();
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action]");
  if (!button) return;
  button.closest("[popover]")?.hidePopover();
  act(button.dataset.action);
});
