// What each tool does with a press. It returns a drag, {move, end, cancel}, whose points are on the stage.

import { panBy, toPicture, zoomBy } from "./camera.js";
import { LABELS } from "./cells.js";
import { clamp } from "./dom.js";
import { addPoint, setBox } from "./selection.js";
import { state, update, watch } from "./state.js";

export const OPPOSITE = { keep: "remove", remove: "keep", unknown: "unknown" };

const CLICK_TRAVEL = 6;
const SMALLEST_RADIUS = Math.SQRT1_2; // reaches a pixel's centre from anywhere
const INFLUENCE = 60; // how far around a stroke the matte is likely to change, in screen pixels
const PEN_ERASER = 32;

let lastPainted = null;
watch(["picture"], () => (lastPainted = null));

function labelFor(event) {
  if (event.buttons & PEN_ERASER) return LABELS.remove;
  return LABELS[event.altKey ? OPPOSITE[state.label] : state.label];
}

function pixelAt(point) {
  const [x, y] = toPicture(point).map(Math.floor);
  return x >= 0 && y >= 0 && x < state.picture.width && y < state.picture.height ? [x, y] : null;
}

function brush(start, event) {
  const { painting } = state;
  const label = labelFor(event);
  const radius = Math.max(state.brush / 2, SMALLEST_RADIUS);
  const path = [event.shiftKey && lastPainted ? lastPainted : toPicture(start)];
  const move = (point) => {
    path.push(toPicture(point));
    painting.draw(path.at(-2), path.at(-1), radius, label);
  };
  update({ stroking: true });
  move(start);
  return {
    move,
    end() {
      const reach = radius + INFLUENCE / state.camera.scale;
      const extent = (pick, offset) => [0, 1].map((axis) => pick(...path.map((point) => point[axis])) + offset);
      lastPainted = path.at(-1);
      painting.commit({}, [...extent(Math.min, -reach), ...extent(Math.max, reach)]);
      update({ stroking: false });
    },
    cancel() {
      painting.abandon();
      update({ stroking: false });
    },
  };
}

function fill(start, event) {
  const [pixel, label] = [pixelAt(start), labelFor(event)];
  return { end: () => pixel && state.painting.fill(...pixel, label) };
}

function select(start, event) {
  const subtract = event.altKey !== (state.click === "subtract");
  const cancel = () => update({ box: null });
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
      if (box && box[0] < box[2] && box[1] < box[3]) setBox(box);
      if (!box && pixelAt(start)) addPoint(pixelAt(start), subtract);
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
