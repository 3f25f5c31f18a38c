// Draws what is not in the picture: the guide's tints, waiting clicks, the box and the brush's outline.
// Each function takes a context whose units are the stage's CSS pixels.

import { toStage } from "./camera.js";
import { KEEP, LABEL, REMOVE, SHEER, UNKNOWN, looks } from "./cells.js";
import { state } from "./state.js";

const style = getComputedStyle(document.documentElement);
const colourOf = (label) => style.getPropertyValue(`--${label}`).trim();

const TINTS = new Uint32Array(LABEL + 1);
const BORDERS = new Uint32Array(LABEL + 1); // solid, since a tint alone is lost on a picture of its own colour
for (const [value, label, opacity, brightness] of [
  [KEEP, "keep", 0.2, 1],
  [UNKNOWN, "unknown", 0.36, 1],
  [SHEER, "sheer", 0.3, 1],
  [REMOVE, "remove", 0.66, 0.4],
]) {
  const channels = colourOf(label).match(/\w\w/g).map((digits) => parseInt(digits, 16));
  new Uint8Array(TINTS.buffer).set([...channels.map((channel) => channel * brightness), opacity * 255], 4 * value);
  new Uint8Array(BORDERS.buffer).set([...channels, 230], 4 * value);
}

const tints = new OffscreenCanvas(1, 1);
let tinted = [];

/** Sample the cells once for each pixel of the stage, so that the cost is the same for any picture. */
function tint(across, down) {
  const { camera, painting } = state;
  const { cells, width, height } = painting;
  const look = looks(painting.step);
  const snapped = (offset) => Math.round(offset * devicePixelRatio) / devicePixelRatio; // as the picture is
  const under = (count, offset) =>
    Int32Array.from({ length: count }, (_, index) => Math.floor((index + 0.5 - snapped(offset)) / camera.scale));
  const [columns, rows] = [under(across, camera.x), under(down, camera.y)];
  const first = columns.findIndex((column) => column >= 0);
  const last = columns.findLastIndex((column) => column < width);
  const image = new ImageData(across, down);
  const pixels = new Uint32Array(image.data.buffer);
  for (let y = 0; y < down; y++) {
    if (rows[y] < 0 || rows[y] >= height) continue;
    const [row, rowAbove] = [rows[y] * width, Math.max(rows[y - 1] ?? rows[y], 0) * width];
    let left = look[cells[row + columns[first]] & LABEL];
    for (let x = first; x <= last; x++) {
      const here = look[cells[row + columns[x]] & LABEL];
      const neighbour = left === here ? look[cells[rowAbove + columns[x]] & LABEL] : left;
      pixels[y * across + x] = neighbour === here ? TINTS[here] : BORDERS[Math.max(here, neighbour)];
      left = here;
    }
  }
  Object.assign(tints, { width: across, height: down }).getContext("2d").putImageData(image, 0, 0);
}

export function drawGuide(context, across, down) {
  const wanted = [state.painting, state.dabs, state.camera, across, down];
  if (wanted.some((value, index) => value !== tinted[index])) tint(across, down);
  tinted = wanted;
  context.drawImage(tints, 0, 0);
}

/** Stroke the path so that it shows on any colour. */
function outline(context, colour = "#fff") {
  for (const [strokeStyle, lineWidth] of [["#0009", 3], [colour, 1.25]]) {
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  }
}

/** `prompts` are anything with a `box`, or with a `point` and whether it `adds`. */
export function drawPrompts(context, prompts) {
  for (const { box, point, adds } of prompts) {
    context.beginPath();
    if (box) {
      const [[left, top], [right, bottom]] = [toStage(box.slice(0, 2)), toStage(box.slice(2))];
      context.rect(left, top, right - left, bottom - top);
      outline(context);
    } else if (point) {
      const [x, y] = toStage(point.map((value) => value + 0.5));
      context.arc(x, y, 8, 0, 2 * Math.PI);
      Object.assign(context, { fillStyle: colourOf(adds ? "keep" : "remove") }).fill();
      outline(context);
      context.fillStyle = "#111";
      context.fillRect(x - 4, y - 1, 8, 2);
      if (adds) context.fillRect(x - 1, y - 4, 2, 8);
    }
  }
}

export function drawBrush(context) {
  context.beginPath();
  context.arc(...state.pointer, (state.brush * state.camera.scale) / 2, 0, 2 * Math.PI);
  outline(context, colourOf(state.label));
}
