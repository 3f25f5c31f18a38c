// Redraws the stage and the thumbnail, at most once a frame.

import { sheet } from "./camera.js";
import { BLANK } from "./cells.js";
import { element } from "./dom.js";
import { changedArea } from "./history.js";
import { drawBrush, drawGuide, drawPrompts } from "./overlay.js";
import { hasLook, isCurrent, progress } from "./results.js";
import { clipped, drawCutout, drawMatte, drawPhoto, drawSmall } from "./scenery.js";
import { state, watch } from "./state.js";

const RESULT = ["preview", "backdrop", "colour", "scene", "view"];
const PICTURE = [...RESULT, "exact", "camera", "photo", "photoDetail", "compare", "split"];
const OUTPUT = ["revision", "method", "shadow", "frame", "across", "down", "margin"];
const MARKS = ["camera", "view", "preview", "dabs", "tool", "label", "brush", "box"];
const HAND = ["pointer", "spaceHeld", "stroking"];
const INFLUENCE = 40; // how far round an edit the matte is likely to change, in CSS pixels
const GRID = 60; // CSS pixels that are whole screen pixels at every usual display scale

/**
 * Clears a canvas of the stage, and gives its context and where the stage's corner is on it. The canvas reaches out to
 * the grid, since a browser resamples one whose edges fall between the screen's pixels.
 */
function prepare(canvas) {
  const stage = element("stage").getBoundingClientRect();
  const before = [stage.left % GRID, stage.top % GRID];
  const [width, height] = [stage.width, stage.height].map((side, axis) =>
    Math.round(Math.ceil((side + before[axis]) / GRID) * GRID * devicePixelRatio),
  );
  const box = { left: -before[0], top: -before[1], width: width / devicePixelRatio, height: height / devicePixelRatio };
  for (const [side, length] of Object.entries(box)) canvas.style[side] = `${length}px`;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.resetTransform();
  context.clearRect(0, 0, width, height);
  return [context, before.map((length) => length * devicePixelRatio)];
}

/** The preview is a blur beside the last exact pixels, so those stay on show away from what was edited since. */
function exactOnShow() {
  const { exact, preview, painting, picture, camera, view } = state;
  if (!exact || (exact.look.kind === "matte") !== (view === "matte")) return null;
  if (isCurrent(exact)) return exact;
  if (!hasLook(exact) || exact.method !== preview.method || painting.labels.has(BLANK)) return null;
  const area = changedArea(exact.step, preview.step, picture);
  return { ...exact, hole: area?.map((value, side) => value + (side < 2 ? -INFLUENCE : INFLUENCE) / camera.scale) };
}

function drawPicture(canvas) {
  const [context, [left, top]] = prepare(canvas);
  const { camera, view, preview } = state;
  const density = devicePixelRatio;
  const lens = { context, x: left + camera.x * density, y: top + camera.y * density, scale: camera.scale * density };
  if (view === "guide" || !preview) return drawPhoto(lens);
  (view === "matte" ? drawMatte : drawCutout)(lens, sheet(), preview, exactOnShow());
  const divide = Math.round(left + state.split * element("stage").clientWidth * density);
  if (state.compare) clipped(lens, [0, 0, divide, canvas.height], null, () => drawPhoto(lens));
}

function drawMarks(canvas) {
  const [context, corner] = prepare(canvas);
  const { painting, preview, view, stroking, tool } = state;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, ...corner);
  const guiding = view === "guide" || !preview;
  context.globalAlpha = guiding ? 1 : 0.6;
  if (guiding || stroking) drawGuide(context, element("stage").clientWidth, element("stage").clientHeight);
  context.globalAlpha = 1;
  drawPrompts(context, [...painting.waiting, { box: state.box }]);
  if (tool === "brush" && state.pointer && !state.spaceHeld) drawBrush(context);
}

/** The thumbnail shows the result that the stage does not. */
const drawThumbnail = (canvas) => drawSmall(canvas, state.preview, state.view === "cutout" ? drawMatte : drawCutout);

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
redraw("picture", [...PICTURE, ...OUTPUT], (canvas) => (canvas.dataset.shows = progress()));
redraw("canvas", [...MARKS, ...HAND], drawMarks);
redraw("thumbnail", RESULT, drawThumbnail);
