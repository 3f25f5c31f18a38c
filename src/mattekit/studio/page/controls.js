// Keeps the bars and the panel in step with the state.

import { LARGEST_BRUSH } from "./actions.js";
import { settings } from "./api.js";
import { actualScale } from "./camera.js";
import { element } from "./dom.js";
import { canExport } from "./exporting.js";
import { state, update, watch } from "./state.js";

const HINTS = {
  select: "Click the subject or drag a box. Alt-click what stays out.",
  keep: "Paint what is surely subject. Stay clear of its edge.",
  unknown: "Paint over hair, fur, blur and glass. The matte is worked out there.",
  remove: "Paint what is surely background. Stay clear of the subject’s edge.",
  fill: "Click an area of the guide to fill it.",
  hand: "Drag to move the picture. With any tool, hold Space.",
  zoom: "Click to zoom in. Alt-click to zoom out.",
};

const all = (selector) => document.querySelectorAll(selector);
const button = (action) => document.querySelector(`[data-action="${action}"]`);

function show(keys, render) {
  watch(keys, render);
  render();
}

function nextStep() {
  const { painting, tool, asked } = state;
  if (!painting?.missing || asked) return "";
  if (painting.missing === "remove") return "Now paint some background with the Remove brush";
  return tool === "select" ? "Click the subject, or drag a box round it" : "Paint inside the subject with the Keep brush";
}

for (const { name, summary } of settings.methods) {
  element("method").append(Object.assign(new Option(name, name), { title: summary }));
}
element("method").addEventListener("change", ({ target }) => update({ method: target.value }));
element("size").addEventListener("input", ({ target }) => update({ brush: Math.round(LARGEST_BRUSH ** target.value) }));
element("transparent").addEventListener("change", ({ target }) => state.painting.setTransparent(target.checked));
element("colour").addEventListener("input", ({ target }) => update({ colour: target.value }));
element("colour").addEventListener("click", () => update({ backdrop: "colour", view: "cutout" }));
element("upload-limit").textContent = settings.upload_limit / 2 ** 20;

for (const key of ["view", "label", "click", "backdrop"]) {
  const choices = all(`[data-${key}]`);
  for (const choice of choices) {
    choice.addEventListener("click", () => {
      const value = choice.dataset[key];
      if (value === "picture" && (!state.scene || state.backdrop === value)) return element("scene-file").click();
      update({ [key]: value, ...(key === "backdrop" && { view: "cutout" }) });
    });
  }
  show([key], () => choices.forEach((choice) => (choice.ariaPressed = choice.dataset[key] === state[key])));
}

show(["picture"], () => {
  const { picture } = state;
  document.body.classList.toggle("empty", !picture);
  for (const part of all(".needs-picture")) part.inert = !picture;
  element("name").textContent = picture?.file.name ?? "";
  element("dimensions").textContent = picture ? `${picture.width} × ${picture.height}` : "";
  document.title = picture ? `${picture.file.name} · mattekit studio` : "mattekit studio";
});

show(["tool", "label", "spaceHeld", "canSelect"], () => {
  const { tool, label, canSelect } = state;
  const active = tool === "brush" ? `${label}Brush` : tool;
  for (const choice of all("#tools .tool")) choice.ariaPressed = choice.dataset.action === active;
  for (const options of all("[data-for]")) options.hidden = options.dataset.for !== tool;
  const name = tool === "brush" ? `${label} brush` : tool;
  element("tool-name").textContent = name[0].toUpperCase() + name.slice(1);
  element("tool-hint").textContent = HINTS[tool === "brush" ? label : tool];
  element("canvas").className = state.spaceHeld ? "hand" : tool;
  button("select").disabled = !canSelect;
  button("select").title = canSelect ? "Select by clicks or a box (W)" : "Clicks need mattekit’s ‘clicks’ extra";
});

show(["painting", "revision", "asked", "backdrop", "tool"], () => {
  const { painting } = state;
  element("next").textContent = nextStep();
  if (!painting) return;
  button("undo").disabled = !painting.canUndo && !state.asked;
  button("redo").disabled = !painting.canRedo;
  button("findEdge").disabled = !painting.hasGaps || painting.missing;
  button("clear").disabled = painting.isBlank;
  element("transparent").checked = painting.step.transparent;
  for (const item of all("[data-export]")) item.disabled = !canExport(item.dataset.export);
});

show(["brush"], () => {
  element("size").value = Math.log(state.brush) / Math.log(LARGEST_BRUSH);
  element("size").ariaValueText = element("size-text").textContent = `${state.brush} px`;
});

show(["method"], () => {
  element("method").value = state.method;
  element("method").title = element("method").selectedOptions[0].title;
});

show(["view", "compare", "split", "preview"], () => {
  const comparing = state.compare && state.view !== "guide";
  button("compare").ariaPressed = comparing;
  element("divider").hidden = !comparing || !state.preview;
  element("divider").style.left = `${100 * state.split}%`;
  element("divider").ariaValueNow = Math.round(100 * state.split);
  element("result").disabled = !state.preview;
  element("result").dataset.action = state.view === "cutout" ? "showMatte" : "showCutout";
  element("result").ariaLabel = state.view === "cutout" ? "Show the matte" : "Show the cut-out";
});

show(["backdrop", "colour"], () => {
  element("colour").value = state.colour;
  element("colour").classList.toggle("chosen", state.backdrop === "colour");
});

show(["camera"], () => (button("actualSize").textContent = `${Math.round((100 * state.camera.scale) / actualScale())}%`));

show(["busy"], () => {
  element("busy").hidden = !state.busy.length;
  element("busy-text").textContent = state.busy.length ? `${state.busy[0].words}…` : "";
  element("stage").ariaBusy = state.busy.length > 0;
});
