// Keeps what is shown up to date: a quick preview of the whole picture after each edit,
// then, once the hand rests, the part in view at the screen's resolution.

import { ConnectionError, layer } from "./api.js";
import { inView } from "./camera.js";
import { toGreys } from "./cells.js";
import { lane } from "./lane.js";
import { state, update, watch, whileBusy } from "./state.js";

const REST_MS = 250;

/** Counts changes to anything that the matte depends on. A result carries the count that it answers. */
let edition = 0;

export const isCurrent = (result) => result?.edition === edition;

function covers(shown, { region, scale }) {
  if (!shown) return false;
  const [left, top, right, bottom] = shown.region;
  const sharp = shown.bitmap.width + 1 >= (right - left) * scale || shown.scale >= scale;
  return sharp && left <= region[0] && top <= region[1] && right >= region[2] && bottom >= region[3];
}

async function matte(path, words, view) {
  const { picture, painting, method } = state;
  const asked = { edition, scale: view?.scale };
  const json = { runs: toGreys(painting.step.runs), method, view };
  return { ...asked, ...(await whileBusy(words, () => layer(picture, path, json))) };
}

const askForPreview = lane("matte", async () => {
  const { painting } = state;
  if (!painting || painting.missing || isCurrent(state.preview)) return;
  const preview = await matte("preview", "Updating the matte").catch((error) => {
    // A refused guide has no matte, and the last one must not pass for it.
    if (!(error instanceof ConnectionError)) update({ preview: null, detail: null });
    throw error;
  });
  if (state.painting !== painting || painting.missing) return;
  update({ preview });
  askForDetail(REST_MS);
});

const askForDetail = lane("detail", async () => {
  if (!isCurrent(state.preview) || state.view === "guide" || state.stroking) return;
  const view = inView();
  if ([state.preview, state.detail].some((result) => isCurrent(result) && covers(result, view))) return;
  const detail = await matte("detail", "Adding detail", view);
  if (isCurrent(detail)) update({ detail });
});

const askForPhoto = lane("photo", async () => {
  const { picture } = state;
  if (!picture) return;
  const view = inView();
  if (covers(state.photo, view) || covers(state.photoDetail, view)) return;
  const photoDetail = { scale: view.scale, ...(await layer(picture, "photo", view)) };
  if (state.picture === picture) update({ photoDetail });
});

/** Close up, the preview is a blur, so old detail stays on show away from the stroke until new detail comes. */
function agedDetail(touched) {
  const { detail, preview, picture, camera } = state;
  const blurred = preview && (camera.scale * picture.width) / preview.bitmap.width > 4;
  return detail && touched && blurred ? { ...detail, holes: [...(detail.holes ?? []), touched] } : null;
}

function refresh(touched) {
  edition++;
  const nothing = !state.painting || state.painting.missing;
  update(nothing ? { preview: null, detail: null } : { detail: agedDetail(touched) });
  askForPreview();
}

watch(["revision"], () => refresh(state.painting?.touched));
watch(["painting", "method"], () => refresh(null));
watch(["camera", "view", "stroking"], () => askForDetail(REST_MS));
watch(["camera"], () => askForPhoto(REST_MS / 2));
