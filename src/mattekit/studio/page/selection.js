// The edits that the server works out. Each starts from the selection so far.

import { checkSize, requestFor, upload } from "./api.js";
import { write } from "./database.js";
import { blankStep } from "./history.js";
import { dismiss, notify, warn } from "./messages.js";
import { asking, plates } from "./outputs.js";
import { state, watch } from "./state.js";

const studied = new WeakSet();

async function answer(picture, path, options) {
  return (await requestFor(picture, path, options)).json();
}

/** {runs, doubt} */
export function subjectOf(picture, edge, signal) {
  return answer(picture, "subject", { json: { edge }, signal });
}

export function findSubject({ first = false } = {}) {
  const { picture, painting } = state;
  const ask = async ({ edge }, signal) => {
    const { runs, doubt } = await subjectOf(picture, edge, signal);
    if (doubt) warn("doubt", doubt);
    return { runs };
  };
  painting.stopWaiting();
  painting.request({ words: "Finding the subject", ask, first });
  if (painting.step.transparent) findSolidParts();
}

function edit(path, words, fields = {}, mark = {}) {
  const { picture, painting } = state;
  const ask = async (step, signal) => {
    const json = { step: { ...step, ...fields }, ...mark };
    return { ...fields, ...(await answer(picture, path, { json, signal })) };
  };
  dismiss("doubt");
  painting.request({ words, ask, ...mark });
}

/** `prompt` is a `point` or a `box`, and whether it `adds`. */
export function correct(prompt) {
  const words = studied.has(state.picture) ? "Selecting" : "Studying the picture: only the first click waits";
  studied.add(state.picture);
  edit("click", words, {}, prompt);
}

export const findEdge = () => edit("strokes", "Finding the edge");

export const setEdge = (edge) => edit("edge", "Redrawing the edge", { edge });

const findSolidParts = () => edit("solids", "Finding lids and labels");

/** Solid parts are a step of their own, so that Undo leaves everything see-through. */
export function setTransparent(transparent) {
  state.painting.set({ transparent });
  if (transparent) findSolidParts();
}

export function startAgain() {
  const { runs, transparent } = blankStep(state.picture);
  dismiss("doubt");
  state.painting.stopWaiting();
  state.painting.set({ runs, transparent });
}

export function loadGuide(kind, file) {
  const { picture, painting } = state;
  const ask = ({ edge }, signal) => {
    checkSize(file);
    const query = new URLSearchParams({ name: file.name, edge });
    return answer(picture, `guides/${kind}?${query}`, { method: "POST", body: file, signal });
  };
  dismiss("doubt");
  painting.stopWaiting();
  painting.request({ words: `Opening ${file.name}`, ask });
}

/** A plate is tried before it is kept, so that one of another scene changes nothing. */
export function loadPlate(chosen) {
  const { picture, painting } = state;
  const ask = async (step, signal) => {
    const { id, file } = await upload(chosen, { signal });
    plates.set(id, file);
    await requestFor(picture, "plate", { ...(await asking({ ...step, plate: id })), signal });
    await write({ [`plate/${id}`]: file });
    notify(`${file.name} is now the empty plate.`);
    return { plate: id };
  };
  painting.request({ words: `Aligning ${chosen.name}`, ask });
}

// Study the picture while its cut-out is being looked at. If that fails, the first click will say why.
watch(["exact", "tool", "pointer"], () => {
  const { picture, exact, tool, pointer } = state;
  if (!exact || tool !== "select" || !pointer || picture.studying) return;
  picture.studying = requestFor(picture, "study", { method: "POST" }).then(
    () => studied.add(picture),
    () => {},
  );
});
