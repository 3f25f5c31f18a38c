// What each tool does with a press. It returns a drag, {move, end, cancel}, whose points are on the stage.
// A drag that would make an edit has a `cancel`.

import { panBy, toPicture, zoomBy } from "./camera.js";
import { KEEP, PAINTED, REMOVE, SHEER, SOLID, UNKNOWN } from "./cells.js";
import { clamp } from "./dom.js";
import { correct } from "./selection.js";
import { state, update, watch } from "./state.js";

export const opposite = (label) => ({ keep: "remove", remove: "keep", add: "subtract", subtract: "add" })[label] ?? label;

const CLICK_TRAVEL = 6;
const SMALLEST_RADIUS = Math.SQRT1_2; // reaches a pixel's centre from anywhere
const PEN_ERASER = 32;

let lastPainted = null;
watch(["picture"], () => (lastPainted = null));

function valueFor(label, event) {
  const values = { keep: state.painting.step.transparent ? SOLID : KEEP, remove: REMOVE, unknown: UNKNOWN, sheer: SHEER };
  return PAINTED | (event.buttons & PEN_ERASER ? REMOVE : values[event.altKey ? opposite(label) : label]);
}

function pixelAt(point) {
  const [x, y] = toPicture(point).map(Math.floor);
  return x >= 0 && y >= 0 && x < state.picture.width && y < state.picture.height ? [x, y] : null;
}

function brush(start, event) {
  const { painting } = state;
  const from = event.shiftKey && lastPainted ? lastPainted : toPicture(start);
  const move = (point) => painting.extendStroke((lastPainted = toPicture(point)));
  const finish = (keep) => () => {
    painting.endStroke({ keep });
    update({ stroking: false });
  };
  painting.beginStroke(from, Math.max(state.brush / 2, SMALLEST_RADIUS), valueFor(state.label, event));
  update({ stroking: true });
  move(start);
  return { move, end: finish(true), cancel: finish(false) };
}

function fill(start, event) {
  const [pixel, value] = [pixelAt(start), valueFor(state.filling, event)];
  return { end: () => pixel && state.painting.fill(...pixel, value), cancel() {} };
}

function select(start, event) {
  const adds = event.altKey !== (state.click === "add");
  const cancel = () => update({ box: null });
  state.solving?.abort(); // so that the cores are free by the time the button comes up
  return {
    move(point) {
      if (!state.box && Math.hypot(point[0] - start[0], point[1] - start[1]) < CLICK_TRAVEL) return;
      const size = [state.picture.width, state.picture.height];
      const corner = (pick) =>
        toPicture([0, 1].map((axis) => pick(start[axis], point[axis]))).map((value, axis) =>
          clamp(Math.round(value), 0, size[axis] - 1),
        );
      update({ box: [...corner(Math.min), ...corner(Math.max)] });
    },
    end() {
      const { box } = state;
      cancel();
      if (box && box[0] < box[2] && box[1] < box[3]) correct({ box, adds });
      if (!box && pixelAt(start)) correct({ point: pixelAt(start), adds });
    },
    cancel,
  };
}

function hand(start) {
  let last = start;
  return {
    move(point) {
      panBy(point[0] - last[0], point[1] - last[1]);
      last = point;
    },
  };
}

function zoom(start, event) {
  return { end: () => zoomBy(event.altKey ? 1 / 2 : 2, start) };
}

export const TOOLS = { brush, fill, select, hand, zoom };
