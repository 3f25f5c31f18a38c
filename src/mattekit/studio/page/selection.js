// Clicks, boxes and rough strokes, which the server turns into a trimap.

import { ConnectionError, requestFor } from "./api.js";
import { fromGreys, toGreys } from "./cells.js";
import { lane } from "./lane.js";
import { reporting } from "./messages.js";
import { state, update, watch, whileBusy } from "./state.js";

export const prompts = () => state.asked ?? state.painting.step.prompts;

let studied = null;

const askForSelection = lane("selection", async () => {
  const { picture, painting, asked } = state;
  if (!asked) return;
  try {
    const ask = async () => (await requestFor(picture, "selection", { json: asked })).json();
    const words = studied === picture ? "Finding the subject" : "Studying the picture: only the first click waits";
    const { runs } = await whileBusy(words, ask);
    studied = picture;
    if (state.asked !== asked) return;
    update({ asked: null });
    painting.select(fromGreys(runs), asked);
  } catch (error) {
    if (state.asked === asked && !(error instanceof ConnectionError)) update({ asked: null });
    throw error;
  }
});

watch(["asked"], () => state.asked && askForSelection());

export function addPoint(point, subtract) {
  const kind = subtract ? "not_points" : "points";
  update({ asked: { ...prompts(), [kind]: [...prompts()[kind], point] } });
}

export function setBox(box) {
  update({ asked: { ...prompts(), box } });
}

/** Settle what the strokes leave unmarked, so that only a band around the edge stays unknown. */
export function findEdge() {
  const { picture, painting } = state;
  const { step } = painting;
  const work = async () => {
    const json = { runs: toGreys(step.runs), method: state.method };
    const { runs } = await (await requestFor(picture, "edge", { json })).json();
    const undone = painting.steps.indexOf(step) > painting.position;
    if (state.painting === painting && !undone) painting.select(fromGreys(runs), step.prompts);
  };
  return reporting("selection", () => whileBusy("Finding the edge", work));
}
