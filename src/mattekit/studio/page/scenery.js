// Draws the picture's layers. Each function takes a lens, {context, x, y, scale}, which puts the picture's
// pixel p at p × scale + (x, y) among the screen's own pixels.

import { wholeOf } from "./camera.js";
import { backdropColour, isClear } from "./outputs.js";
import { state } from "./state.js";

const CHECK = 8;
// Few subjects are magenta, so a hole shows on it at a glance. Grey is for judging colour.
const CHECKS = { vivid: ["#ff4fd8", "#e62ebd"], checker: ["#9b9b9b", "#7f7f7f"] };

/** A region of a sheet as [x, y, width, height] on whole pixels of the screen, where nothing is resampled at 100%. */
export function onScreen(lens, sheet, region = wholeOf(sheet)) {
  const zoom = lens.scale / sheet.scale;
  const origin = [lens.x - sheet.x * zoom, lens.y - sheet.y * zoom].map(Math.round);
  const [left, top, right, bottom] = region.map((value, side) => origin[side & 1] + Math.round(value * zoom));
  return [left, top, right - left, bottom - top];
}

/** Draw only inside a rectangle of the screen, and outside another. */
export function clipped({ context }, inside, outside, draw) {
  context.save();
  for (const hole of outside ? [null, outside] : [null]) {
    context.beginPath();
    context.rect(...inside);
    if (hole) context.rect(...hole);
    context.clip("evenodd");
  }
  draw();
  context.restore();
}

function cover({ context }, style) {
  context.fillStyle = style;
  context.fillRect(0, 0, context.canvas.width, context.canvas.height);
}

function drawLayer(lens, { bitmap, sheet, region }) {
  // From 200%, real pixels are shown square, as a retoucher needs them.
  lens.context.imageSmoothingEnabled = lens.scale / sheet.scale < 1.999 || bitmap.width < region[2] - region[0];
  lens.context.drawImage(bitmap, ...onScreen(lens, sheet, region));
}

function drawChecks(lens, [light, dark]) {
  const side = Math.round(CHECK * devicePixelRatio);
  const tile = { context: new OffscreenCanvas(2 * side, 2 * side).getContext("2d") };
  cover(tile, light);
  tile.context.fillStyle = dark;
  for (const corner of [0, side]) tile.context.fillRect(corner, corner, side, side);
  cover(lens, lens.context.createPattern(tile.context.canvas, "repeat"));
}

function drawBackdrop(lens, sheet) {
  const { backdrop, scene } = state;
  if (isClear()) return drawChecks(lens, CHECKS[backdrop]);
  cover(lens, backdropColour() ?? "#fff");
  if (backdrop !== "picture") return;
  const { width, height } = scene.bitmap;
  const scale = Math.min(width / sheet.width, height / sheet.height);
  const [across, down] = [sheet.width * scale, sheet.height * scale];
  lens.context.drawImage(scene.bitmap, (width - across) / 2, (height - down) / 2, across, down, ...onScreen(lens, sheet));
}

/** Draw a coarse layer and a finer one of part of it, so that only one of them shows at each place. */
function drawStack(lens, sheet, coarse, fine, drawOne) {
  const sharp = fine && onScreen(lens, fine.sheet, fine.region);
  clipped(lens, onScreen(lens, sheet), sharp, () => drawOne(coarse));
  if (!fine) return;
  clipped(lens, sharp, null, () => {
    drawOne(fine);
    if (fine.hole) clipped(lens, onScreen(lens, coarse.sheet, fine.hole), null, () => drawOne(coarse));
  });
}

export function drawPhoto(lens) {
  drawStack(lens, state.photo.sheet, state.photo, state.photoDetail, (layer) => {
    drawChecks(lens, CHECKS.checker);
    drawLayer(lens, layer);
  });
}

export function drawCutout(lens, sheet, preview, exact = null) {
  drawStack(lens, sheet, preview, exact, (layer) => {
    drawBackdrop(lens, sheet);
    drawLayer(lens, layer);
  });
}

const mattes = new WeakMap();

/** A cut-out's alpha, in white. */
function whitened(bitmap) {
  if (!mattes.has(bitmap)) {
    const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
    context.drawImage(bitmap, 0, 0);
    context.globalCompositeOperation = "source-in";
    cover({ context }, "#fff");
    mattes.set(bitmap, context.canvas);
  }
  return mattes.get(bitmap);
}

export function drawMatte(lens, sheet, preview, exact = null) {
  drawStack(lens, sheet, { ...preview, bitmap: whitened(preview.bitmap) }, exact, (layer) => {
    cover(lens, "#000");
    drawLayer(lens, layer);
  });
}

/** Fill a small canvas with the whole of a preview. */
export function drawSmall(canvas, preview, draw) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  const context = Object.assign(canvas, { width, height }).getContext("2d");
  if (!preview) return;
  const { sheet } = preview;
  const scale = Math.min(width / sheet.width, height / sheet.height);
  context.imageSmoothingQuality = "high";
  draw({ context, x: (width - sheet.width * scale) / 2, y: (height - sheet.height * scale) / 2, scale }, sheet, preview);
}
