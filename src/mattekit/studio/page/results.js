// Keeps what is shown up to date: a quick preview after each edit, then, once the hand rests, the export's own pixels.

import { ConnectionError, layer } from "./api.js";
import { inView, onPicture, wholeOf } from "./camera.js";
import { lane } from "./lane.js";
import { dismiss, wasCancelled } from "./messages.js";
import { asking, lookOnStage } from "./outputs.js";
import { state, update, watch } from "./state.js";

const REST_MS = 250;
const BEYOND = 160; // lets a short pan do without new pixels
const LOOK = ["view", "backdrop", "colour", "scene", "shadow", "frame", "across", "down", "margin"];

/** Whether a result is of the matte as it now stands. */
export const isCurrent = (result) => Boolean(result) && result.step === state.painting.step && result.method === state.method;

export const hasLook = (result) => JSON.stringify(result.look) === JSON.stringify(lookOnStage());

/** Whether a layer has all that is in view, made for this very magnification or at full size. */
function covers(shown) {
  if (!shown) return false;
  const { region, scale } = inView();
  const [held, whole] = [shown.region, wholeOf(shown.sheet)].map((part) => onPicture(part, shown.sheet));
  const reaches = (side) => held[side] === whole[side] || (side < 2 ? held[side] <= region[side] : held[side] >= region[side]);
  const sharp = shown.scale === scale || Math.min(shown.scale, scale) >= shown.sheet.scale;
  return sharp && [0, 1, 2, 3].every(reaches);
}

/** What the stage shows: the photo, an "old" result, the current "preview", or the "exact" export. */
export function progress() {
  const { preview, exact, view, painting } = state;
  if (!preview) return "photo";
  if (!isCurrent(preview) || painting.waiting.length) return "old";
  return view !== "guide" && isCurrent(exact) && hasLook(exact) && covers(exact) ? "exact" : "preview";
}

const askForPreview = lane("matte", async () => {
  const { picture, painting, method } = state;
  if (!painting) return;
  if (painting.missing) return dismiss("matte");
  if (isCurrent(state.preview)) return askForExact(REST_MS);
  const { step } = painting;
  try {
    const preview = { step, method, ...(await layer(picture, "preview", await asking(step))) };
    if (state.painting !== painting || painting.missing) return;
    dismiss("matte");
    update({ preview });
    askForExact(REST_MS);
  } catch (error) {
    // A refused selection has no matte, and the last one must not pass for it.
    if (state.painting === painting && !(error instanceof ConnectionError)) update({ preview: null, exact: null });
    throw error;
  }
});

const askForExact = lane("exact", async () => {
  const { picture, painting, method } = state;
  if (!painting || progress() !== "preview" || state.view === "guide" || state.stroking || state.box || state.halted) return;
  const [{ step }, look, view, solving] = [painting, lookOnStage(), inView(BEYOND), new AbortController()];
  update({ solving });
  try {
    const options = { ...(await asking(step, { look, view })), signal: solving.signal, quiet: false };
    const exact = { step, method, look, scale: view.scale, ...(await layer(picture, "exact", options)) };
    dismiss("exact");
    if (isCurrent(exact)) update({ exact });
  } catch (error) {
    if (!wasCancelled(error) && !(error instanceof ConnectionError)) update({ halted: true, exact: null });
    throw error;
  } finally {
    update({ solving: null });
  }
});

const askForPhoto = lane("photo", async () => {
  const { picture, view, compare, preview } = state;
  if (!picture || (view !== "guide" && !compare && preview) || covers(state.photoDetail)) return;
  const wanted = inView(BEYOND);
  const photoDetail = { scale: wanted.scale, ...(await layer(picture, "photo", { json: wanted })) };
  dismiss("photo");
  if (state.picture === picture) update({ photoDetail });
});

/** Stop the work at full size until the next edit, or take it up again. */
export function halt(halted) {
  if (halted) state.solving?.abort();
  update({ halted });
  askForExact();
}

let solved = [];
watch(["revision", "painting", "method"], () => {
  const { painting, method } = state;
  if (!painting) return;
  const changed = solved[0] !== painting.step || solved[1] !== method;
  if (changed || painting.waiting.length) state.solving?.abort();
  if (changed) update({ halted: false, ...(painting.missing && { preview: null, exact: null }) });
  solved = [painting.step, method];
  askForPreview();
});

watch(["stroking"], () => (state.stroking ? state.solving?.abort() : askForExact(REST_MS)));
watch(LOOK, () => halt(false));
watch(["camera", "box"], () => askForExact(REST_MS / 2));
watch(["camera", "view", "compare", "preview"], () => askForPhoto(REST_MS / 2));
