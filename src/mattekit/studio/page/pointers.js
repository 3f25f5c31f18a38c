// Mouse, pen and touch on the stage. One pointer uses the tool; two fingers zoom and pan.

import { panBy, zoomBy } from "./camera.js";
import { clamp, element, hasMenuOpen } from "./dom.js";
import { state, update } from "./state.js";
import { TOOLS } from "./tools.js";

const MIDDLE_BUTTON = 1;
const RIGHT_BUTTON = 2;
const LINE_PIXELS = 16;

const [stage, canvas] = [element("stage"), element("canvas")];
const fingers = new Map();
let drag = null;

function position(event) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/** Returns whether an edit was under the hand. */
export function cancelDrag() {
  const cancel = drag?.cancel;
  drag = null;
  cancel?.();
  return Boolean(cancel);
}

function pinch(id, point) {
  const span = () => {
    const [[ax, ay], [bx, by]] = fingers.values();
    return { centre: [(ax + bx) / 2, (ay + by) / 2], length: Math.hypot(bx - ax, by - ay) || 1 };
  };
  const before = span();
  fingers.set(id, point);
  const after = span();
  panBy(after.centre[0] - before.centre[0], after.centre[1] - before.centre[1]);
  zoomBy(after.length / before.length, after.centre);
}

canvas.addEventListener("pointerdown", (event) => {
  if (!state.painting || event.button === RIGHT_BUTTON || hasMenuOpen()) return; // that press closes the menu
  const point = position(event);
  const touch = event.pointerType === "touch";
  if (drag && !drag.touch) return; // a palm beside the pen
  cancelDrag();
  canvas.setPointerCapture(event.pointerId);
  if (touch) fingers.set(event.pointerId, point);
  else fingers.clear();
  if (fingers.size > 1) return;
  const tool = state.spaceHeld || event.button === MIDDLE_BUTTON ? "hand" : state.tool;
  drag = { id: event.pointerId, touch, ...TOOLS[tool](point, event) };
});

canvas.addEventListener("pointermove", (event) => {
  const point = position(event);
  if (event.pointerType !== "touch") update({ pointer: point });
  if (fingers.has(event.pointerId)) {
    if (fingers.size > 1) pinch(event.pointerId, point);
    else fingers.set(event.pointerId, point);
  }
  if (drag?.id !== event.pointerId) return;
  for (const sample of [...(event.getCoalescedEvents?.() ?? []), event]) drag.move?.(position(sample));
});

for (const [type, outcome] of [["pointerup", "end"], ["pointercancel", "cancel"]]) {
  canvas.addEventListener(type, (event) => {
    fingers.delete(event.pointerId);
    if (drag?.id !== event.pointerId) return;
    const finished = drag;
    drag = null;
    finished[outcome]?.();
  });
}

canvas.addEventListener("pointerleave", () => update({ pointer: null }));
canvas.addEventListener("contextmenu", (event) => event.preventDefault());

canvas.addEventListener(
  "wheel",
  (event) => {
    if (!state.picture) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
    const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
    // A trackpad's pinch arrives as small turns of the wheel with Ctrl held.
    if (event.ctrlKey || event.metaKey || event.altKey) zoomBy(Math.exp(-clamp(dy, -25, 25) / 100), position(event));
    else panBy(-dx, -dy);
  },
  { passive: false },
);

const divider = element("divider");
divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
divider.addEventListener("pointermove", (event) => {
  if (!divider.hasPointerCapture(event.pointerId)) return;
  update({ split: clamp(position(event)[0] / stage.clientWidth, 0, 1) });
});
divider.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -0.02, ArrowRight: 0.02 }[event.key];
  if (step) update({ split: clamp(state.split + step, 0, 1) });
});
