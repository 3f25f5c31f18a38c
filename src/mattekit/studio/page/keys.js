// The keyboard. Where Photoshop or its Select and Mask has a key for something, this is the same key.

import { act } from "./actions.js";
import { state, update } from "./state.js";

const PLAIN = {
  w: "select",
  b: "brush",
  e: "removeBrush",
  g: "fill",
  h: "hand",
  z: "zoom",
  1: "keep",
  2: "unknown",
  3: "remove",
  x: "swap",
  "[": "smaller",
  "]": "larger",
  f: "nextView",
  v: "showGuide",
  k: "showMatte",
  y: "showCutout",
  a: "onBlack",
  t: "onWhite",
  p: "compare",
  "?": "help",
  escape: "cancel",
};

const WITH_COMMAND = {
  z: "undo",
  y: "redo",
  o: "open",
  s: "exportCutout",
  0: "fit",
  1: "actualSize",
  "=": "zoomIn",
  "+": "zoomIn",
  "-": "zoomOut",
};

/** Space presses a control that was reached by keyboard. After a click, or over the picture, it pans. */
const pans = (event) => state.pointer || !event.target.matches("button, input, select");

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === " " && pans(event)) {
    event.preventDefault();
    document.activeElement.blur();
    return update({ spaceHeld: true });
  }
  // Many layouts type the brackets with AltGr, which Windows reports as Ctrl and Alt.
  const command = (event.ctrlKey || event.metaKey) && !event.altKey;
  const name = command && event.shiftKey && key === "z" ? "redo" : (command ? WITH_COMMAND : PLAIN)[key];
  if (!name) return;
  if (key !== "escape") event.preventDefault();
  act(name);
});

document.addEventListener("keyup", (event) => event.key === " " && update({ spaceHeld: false }));
window.addEventListener("blur", () => update({ spaceHeld: false }));
