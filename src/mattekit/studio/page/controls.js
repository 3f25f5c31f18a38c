// Keeps the bars and the panel in step with the state.

import { LARGEST_BRUSH, obstacleTo } from "./actions.js";
import { settings } from "./api.js";
import { actualScale } from "./camera.js";
import { element } from "./dom.js";
import { setTransparent } from "./selection.js";
import { state, update, watch } from "./state.js";

const TOOLS = {
  select: ["Select", "Click or box what is missing. Alt-click or Alt-box what should go."],
  keep: ["Keep brush", "Paint what is surely subject. Stay clear of its edge."],
  remove: ["Remove brush", "Paint what is surely background. Stay clear of the subject’s edge."],
  unknown: ["Hair brush", "Paint over hair, fur and blur. That marks them unknown, so they are worked out afresh."],
  sheer: ["See-through brush", "Paint over all of the glass or veil, and across its edge. The background stays out."],
  fill: ["Fill", "Click an area of the guide to fill it, such as the inside of an outline."],
  hand: ["Hand", "Drag to move the picture. With any tool, hold Space or press the arrows."],
  zoom: ["Zoom", "Click to zoom in. Alt-click to zoom out."],
};

const all = (selector) => document.querySelectorAll(selector);
const button = (action) => document.querySelector(`[data-action="${action}"]`);

function show(keys, render) {
  watch(keys, render);
  render();
}

for (const { name, summary } of settings.methods) {
  element("method").append(Object.assign(new Option(name, name), { title: summary }));
}
element("size").addEventListener("input", ({ target }) => update({ brush: Math.round(LARGEST_BRUSH ** target.value) }));
element("transparent").addEventListener("change", ({ target }) => setTransparent(target.checked));
element("colour").addEventListener("input", ({ target }) => update({ colour: target.value }));
element("colour").addEventListener("click", () => update({ backdrop: "colour", view: "cutout" }));
element("upload-limit").textContent = settings.upload_limit / 2 ** 20;

for (const input of all("[data-sets]")) {
  const key = input.dataset.sets;
  const property = { checkbox: "checked", number: "valueAsNumber" }[input.type] ?? "value";
  input.addEventListener("change", () => input.reportValidity() && update({ [key]: input[property] }));
  input.addEventListener("blur", () => (input[property] = state[key]));
  show([key], () => (input[property] = state[key]));
}

for (const key of ["view", "filling", "click", "backdrop", "frame"]) {
  const choices = all(`[data-${key}]`);
  for (const choice of choices) {
    choice.addEventListener("click", () => {
      const value = choice.dataset[key];
      if (value === "picture" && (!state.scene || state.backdrop === value)) return element("scene-file").click();
      update({ [key]: value, ...(["backdrop", "frame"].includes(key) && { view: "cutout" }) });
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

show(["tool", "label", "spaceHeld"], () => {
  const { tool, label } = state;
  const active = tool === "brush" ? `${label}Brush` : tool;
  for (const choice of all("#tools .tool[data-action]")) choice.ariaPressed = choice.dataset.action === active;
  for (const options of all("[data-for]")) options.hidden = options.dataset.for !== tool;
  [element("tool-name").textContent, element("tool-hint").textContent] = TOOLS[tool === "brush" ? label : tool];
  element("canvas").className = state.spaceHeld ? "hand" : tool;
});

// A button that cannot act still takes the pointer and the focus, so that it can say why.
const titles = new Map([...all("[data-action]")].map((control) => [control, control.title]));
show(["painting", "revision", "stroking", "backdrop", "format", "exporting", "everyPicture"], () => {
  for (const [control, title] of titles) {
    const obstacle = obstacleTo(control.dataset.action);
    Object.assign(control, { ariaDisabled: obstacle && "true", title: obstacle ?? title });
    const caption = control.querySelector("small");
    if (caption) caption.textContent = obstacle ?? title;
  }
});

show(["painting", "revision"], () => {
  if (!state.painting) return;
  const { transparent, edge, plate } = state.painting.step;
  element("transparent").checked = transparent;
  for (const name of ["auto", "hard", "soft"]) button(`${name}Edge`).ariaPressed = name === edge;
  button("removePlate").hidden = !plate;
  button("loadPlate").textContent = plate ? "Change…" : "Choose…";
});

show(["frame"], () => {
  element("canvas-size").hidden = state.frame !== "size";
  element("canvas-margin").hidden = state.frame === "whole";
});

show(["strip"], () => (element("every-picture").hidden = !state.strip.length));

show(["brush"], () => {
  element("size").value = Math.log(state.brush) / Math.log(LARGEST_BRUSH);
  element("size").ariaValueText = element("size-text").textContent = `${state.brush} px`;
});

show(["method"], () => {
  element("method").title = element("method").selectedOptions[0].title;
  if (state.method !== "auto") element("advanced").open = true;
});

show(["view", "compare", "split", "preview"], () => {
  const comparing = state.compare && state.view !== "guide";
  button("compare").ariaPressed = comparing;
  element("divider").hidden = !comparing || !state.preview;
  element("divider").style.left = `${100 * state.split}%`;
  element("divider").ariaValueNow = Math.round(100 * state.split);
  element("result").classList.toggle("blank", !state.preview);
  element("result").dataset.action = state.view === "cutout" ? "showMatte" : "showCutout";
  element("result").ariaLabel = state.view === "cutout" ? "Show the matte" : "Show the cut-out";
});

show(["backdrop", "colour"], () => {
  element("colour").value = state.colour;
  element("colour").classList.toggle("chosen", state.backdrop === "colour");
});

watch(["camera"], () => (button("actualSize").textContent = `${Math.round((100 * state.camera.scale) / actualScale())}%`));
