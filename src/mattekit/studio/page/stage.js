// Redraws the stage and the thumbnail, at most once a frame.

import { element } from "./dom.js";
import { drawBrush, drawGuide, drawPrompts } from "./overlay.js";
import { isCurrent } from "./results.js";
import { drawCutout, drawMatte, drawPhoto } from "./scenery.js";
import { state, watch } from "./state.js";

const RESULT = ["preview", "backdrop", "colour", "scene", "view"];
const PICTURE = [...RESULT, "camera", "photo", "photoDetail", "detail", "compare", "split"];
const MARKS = ["camera", "view", "preview", "dabs", "tool", "label", "brush", "box", "asked"];
const HAND = ["pointer", "spaceHeld", "stroking"];

/** A cleared context in CSS pixels, as sharp as the screen. */
function prepare(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

function lookThrough(context, { x, y, scale }) {
  context.transform(scale, 0, 0, scale, x, y);
  context.beginPath();
  context.rect(0, 0, state.picture.width, state.picture.height);
  context.clip();
}

function drawPicture(canvas) {
  const context = prepare(canvas);
  const { camera, view, preview, detail } = state;
  lookThrough(context, camera);
  canvas.dataset.shows = isCurrent(detail) ? "detail" : isCurrent(preview) ? "preview" : preview ? "old" : "photo";
  if (view === "guide" || !preview) return drawPhoto(context);
  (view === "matte" ? drawMatte : drawCutout)(context, detail);
  if (!state.compare) return;
  context.beginPath();
  context.rect(0, 0, Math.max((state.split * canvas.clientWidth - camera.x) / camera.scale, 0), state.picture.height);
  context.clip();
  drawPhoto(context);
}

function drawMarks(canvas) {
  const context = prepare(canvas);
  const guiding = state.view === "guide" || !state.preview;
  context.globalAlpha = guiding ? 1 : 0.6;
  if (guiding || state.stroking) drawGuide(context, canvas.clientWidth, canvas.clientHeight);
  context.globalAlpha = 1;
  if (state.tool === "select" && (guiding || state.pointer || state.box)) drawPrompts(context);
  if (state.tool === "brush" && state.pointer && !state.spaceHeld) drawBrush(context);
}

/** The thumbnail shows the result that the stage does not. */
function drawThumbnail(canvas) {
  const context = prepare(canvas);
  if (!state.preview) return;
  const { width, height } = state.picture;
  const scale = Math.min(canvas.clientWidth / width, canvas.clientHeight / height);
  const [x, y] = [(canvas.clientWidth - width * scale) / 2, (canvas.clientHeight - height * scale) / 2];
  lookThrough(context, { x, y, scale });
  context.imageSmoothingQuality = "high";
  (state.view === "cutout" ? drawMatte : drawCutout)(context, null);
}

function redraw(id, keys, draw) {
  let requested = false;
  watch(keys, () => {
    if (requested || !state.picture) return;
    requested = true;
    requestAnimationFrame(() => {
      requested = false;
      draw(element(id));
    });
  });
}

redraw("picture", PICTURE, drawPicture);
redraw("canvas", [...MARKS, ...HAND], drawMarks);
redraw("thumbnail", RESULT, drawThumbnail);
