// Draws the picture's layers. Each function takes a context whose units are the picture's pixels.

import { state } from "./state.js";

const CHECK = 8;

const checks = new OffscreenCanvas(2 * CHECK, 2 * CHECK);
{
  const context = checks.getContext("2d");
  context.fillStyle = "#9b9b9b";
  context.fillRect(0, 0, 2 * CHECK, 2 * CHECK);
  context.fillStyle = "#7f7f7f";
  for (const corner of [0, CHECK]) context.fillRect(corner, corner, CHECK, CHECK);
}

export const backdropColour = () => ({ black: "#000000", white: "#ffffff", colour: state.colour })[state.backdrop];

const rectangle = ([left, top, right, bottom]) => [left, top, right - left, bottom - top];

function cover(context, style) {
  context.fillStyle = style;
  context.fillRect(0, 0, state.picture.width, state.picture.height);
}

function drawLayer(context, { bitmap, region }) {
  // Past 200%, real pixels are shown square, as a retoucher needs them.
  context.imageSmoothingEnabled = context.getTransform().a < 2 || bitmap.width < region[2] - region[0];
  context.drawImage(bitmap, ...rectangle(region));
}

/** Draw a coarse layer and a finer one of part of it, so that only one of them shows at each place. */
function drawStack(context, coarse, fine, drawOne) {
  drawOne(coarse);
  if (!fine) return;
  context.save();
  const toScreen = context.getTransform();
  const onWholePixels = ([left, top, right, bottom]) => {
    const corners = [{ x: left, y: top }, { x: right, y: bottom }].map((point) => toScreen.transformPoint(point));
    return rectangle(corners.flatMap(({ x, y }) => [Math.round(x), Math.round(y)]));
  };
  context.resetTransform();
  for (const hole of [null, ...(fine.holes ?? [])]) {
    context.beginPath();
    context.rect(...onWholePixels(fine.region));
    if (hole) context.rect(...onWholePixels(hole));
    context.clip("evenodd");
  }
  context.setTransform(toScreen);
  drawOne(fine);
  context.restore();
}

function drawChecks(context) {
  const pattern = context.createPattern(checks, "repeat");
  pattern.setTransform(context.getTransform().inverse().scale(devicePixelRatio));
  cover(context, pattern);
}

function drawBackdrop(context) {
  const { backdrop, scene, picture } = state;
  if (backdrop === "checker") return drawChecks(context);
  if (backdrop !== "picture") return cover(context, backdropColour());
  const { width, height } = scene.bitmap;
  const scale = Math.min(width / picture.width, height / picture.height);
  const [across, down] = [picture.width * scale, picture.height * scale];
  context.imageSmoothingEnabled = true;
  const source = [(width - across) / 2, (height - down) / 2, across, down];
  context.drawImage(scene.bitmap, ...source, 0, 0, picture.width, picture.height);
}

export function drawPhoto(context) {
  drawStack(context, state.photo, state.photoDetail, (layer) => {
    drawChecks(context);
    drawLayer(context, layer);
  });
}

export function drawCutout(context, detail) {
  drawStack(context, state.preview, detail, (layer) => {
    drawBackdrop(context);
    drawLayer(context, layer);
  });
}

const mattes = new WeakMap();

/** The cut-out's alpha, in white. */
function whitened(bitmap) {
  if (!mattes.has(bitmap)) {
    const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");
    context.drawImage(bitmap, 0, 0);
    context.globalCompositeOperation = "source-in";
    context.fillStyle = "#fff";
    context.fillRect(0, 0, bitmap.width, bitmap.height);
    mattes.set(bitmap, context.canvas);
  }
  return mattes.get(bitmap);
}

export function drawMatte(context, detail) {
  drawStack(context, state.preview, detail, ({ bitmap, region }) => {
    cover(context, "#000");
    drawLayer(context, { bitmap: whitened(bitmap), region });
  });
}
