// Zoom and pan.

import { clamp, element } from "./dom.js";
import { state, update } from "./state.js";

const MARGIN = 28;
const LARGEST = 32;
const ALWAYS_VISIBLE = 80; // so the picture cannot be pushed off the stage

const stage = element("stage");
let fitted = true;

export function toPicture([x, y]) {
  const { camera } = state;
  return [(x - camera.x) / camera.scale, (y - camera.y) / camera.scale];
}

export function toStage([x, y]) {
  const { camera } = state;
  return [x * camera.scale + camera.x, y * camera.scale + camera.y];
}

/** The whole pixels in view, and how many screen pixels show each. */
export function inView() {
  const { width, height } = state.picture;
  const [left, top] = toPicture([0, 0]).map((value) => Math.max(Math.floor(value), 0));
  const [right, bottom] = toPicture([stage.clientWidth, stage.clientHeight]).map(Math.ceil);
  const region = [left, top, Math.min(right, width), Math.min(bottom, height)];
  return { region, scale: Math.min(state.camera.scale * devicePixelRatio, 1) };
}

function fittingScale() {
  const room = (length) => Math.max(length - 2 * MARGIN, 1);
  const { width, height } = state.picture;
  return Math.min(room(stage.clientWidth) / width, room(stage.clientHeight) / height, LARGEST);
}

function place(x, y, scale) {
  const { width, height } = state.picture;
  const held = (offset, length, room) => {
    const visible = Math.min(ALWAYS_VISIBLE, length * scale);
    return clamp(offset, visible - length * scale, room - visible);
  };
  update({ camera: { x: held(x, width, stage.clientWidth), y: held(y, height, stage.clientHeight), scale } });
}

export function fit() {
  const scale = fittingScale();
  const { width, height } = state.picture;
  fitted = true;
  place((stage.clientWidth - width * scale) / 2, (stage.clientHeight - height * scale) / 2, scale);
}

export function panBy(dx, dy) {
  fitted = false;
  place(state.camera.x + dx, state.camera.y + dy, state.camera.scale);
}

export function zoomBy(factor, about = [stage.clientWidth / 2, stage.clientHeight / 2]) {
  const scale = clamp(state.camera.scale * factor, Math.min(fittingScale() / 2, actualScale()), LARGEST);
  const [x, y] = toPicture(about);
  fitted = false;
  place(about[0] - x * scale, about[1] - y * scale, scale);
}

/** 100%, as retouchers mean it: one pixel of the picture on one of the screen. */
export const actualScale = () => 1 / devicePixelRatio;

export const zoomToActual = () => zoomBy(actualScale() / state.camera.scale);

new ResizeObserver(() => state.picture && (fitted ? fit() : panBy(0, 0))).observe(stage);
