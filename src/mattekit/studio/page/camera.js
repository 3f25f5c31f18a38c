// Zoom and pan.

import { clamp, element } from "./dom.js";
import { state, update, watch } from "./state.js";

const MARGIN = 28;
const LARGEST = 32;
const ALWAYS_VISIBLE = 80; // so the picture cannot be pushed off the stage

const stage = element("stage");

export function toPicture([x, y]) {
  const { camera } = state;
  return [(x - camera.x) / camera.scale, (y - camera.y) / camera.scale];
}

export function toStage([x, y]) {
  const { camera } = state;
  return [x * camera.scale + camera.x, y * camera.scale + camera.y];
}

/** What is on the stage: the picture, or the frame round its subject. Its pixel is the picture's × scale + (x, y). */
export const sheet = () => (state.view !== "guide" && state.exact ? state.exact : state.photo).sheet;

/** A region of a sheet, in the picture's pixels. */
export const onPicture = (region, { x, y, scale }) => region.map((value, side) => (value - (side & 1 ? y : x)) / scale);

export const wholeOf = ({ width, height }) => [0, 0, width, height];

const bounds = () => onPicture(wholeOf(sheet()), sheet());

/** The stage and `beyond` pixels round it, in the picture's pixels; and how many of the screen's show each of those. */
export function inView(beyond = 0) {
  const region = [...toPicture([-beyond, -beyond]), ...toPicture([stage.clientWidth + beyond, stage.clientHeight + beyond])];
  return { region, scale: state.camera.scale * devicePixelRatio };
}

function fittingScale() {
  const room = (length) => Math.max(length - 2 * MARGIN, 1);
  const [left, top, right, bottom] = bounds();
  return Math.min(room(stage.clientWidth) / (right - left), room(stage.clientHeight) / (bottom - top), LARGEST);
}

function place(x, y, scale, fitted = false) {
  const [left, top, right, bottom] = bounds().map((value) => value * scale);
  const held = (offset, start, end, room) => {
    const visible = Math.min(ALWAYS_VISIBLE, end - start);
    return clamp(offset, visible - end, room - visible - start);
  };
  update({ camera: { x: held(x, left, right, stage.clientWidth), y: held(y, top, bottom, stage.clientHeight), scale, fitted } });
}

export function fit() {
  const scale = fittingScale();
  const [left, top, right, bottom] = bounds();
  place((stage.clientWidth - (left + right) * scale) / 2, (stage.clientHeight - (top + bottom) * scale) / 2, scale, true);
}

export const panBy = (dx, dy) => place(state.camera.x + dx, state.camera.y + dy, state.camera.scale);

export function zoomBy(factor, about = [stage.clientWidth / 2, stage.clientHeight / 2]) {
  const scale = clamp(state.camera.scale * factor, Math.min(fittingScale() / 2, actualScale()), LARGEST * sheet().scale);
  const [x, y] = toPicture(about);
  place(about[0] - x * scale, about[1] - y * scale, scale);
}

/** 100%, as retouchers mean it: one pixel of the export on one of the screen. */
export const actualScale = () => sheet().scale / devicePixelRatio;

export const zoomToActual = () => zoomBy(actualScale() / state.camera.scale);

const settle = () => state.picture && (state.camera.fitted ? fit() : panBy(0, 0));

let shape;
watch(["picture", "view", "exact"], () => {
  const before = shape;
  shape = state.picture && state.picture.id + JSON.stringify(sheet());
  if (shape !== before) settle();
});

new ResizeObserver(settle).observe(stage);

// A window that moves to another screen keeps its size, but not its pixels.
(function followDensity() {
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", followDensity, { once: true });
  settle();
})();
