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
  4: "sheer",
  r: "unknownBrush",
  x: "swap",
  "[": "smaller",
  "]": "larger",
  f: "nextView",
  v: "showGuide",
  k: "showMatte",
  y: "showCutout",
  a: "onBlack",
  t: "onWhite",
  m: "onClear",
  p: "compare",
  arrowleft: "panLeft",
  arrowright: "panRight",
  arrowup: "panUp",
  arrowdown: "panDown",
  pageup: "previous",
  pagedown: "next",
  "?": "help",
  escape: "cancel",
};

const WITH_COMMAND = {
  z: "undo",
  y: "redo",
  o: "open",
  s: "export",
  0: "fit",
  1: "actualSize",
  "=": "zoomIn",
  "+": "zoomIn",
  "-": "zoomOut",
};

const REPEATING = /^(undo|redo|smaller|larger|zoom.+|pan.+)$/;

const isTyping = (target) => target.matches("select, input[type=number]");
const isSliding = (target, key) => /^(arrow|page)/.test(key) && target.matches("input[type=range], [role=slider]");

/** A layout for another script has no Z, so its letters go by their place on the keyboard. */
const keyOf = ({ key, code }) => (/^(?!\p{Script=Latin})\p{L}$/u.test(key) ? code.replace(/^Key/, "") : key).toLowerCase();

let reachedByKeyboard = false;
addEventListener("pointerdown", () => (reachedByKeyboard = false), true);

/** Space presses the control that has the focus. Over the picture it pans instead, unless Tab put the focus there. */
const pans = ({ target }) => !target.matches("button, input, select, summary") || (state.pointer && !reachedByKeyboard);

document.addEventListener("keydown", (event) => {
  const key = keyOf(event);
  if (key === "tab") reachedByKeyboard = true;
  // Many layouts type the brackets with AltGr, which Windows reports as Ctrl and Alt.
  const command = (event.ctrlKey || event.metaKey) && !event.altKey;
  if (!command && (isTyping(event.target) || isSliding(event.target, key))) return;
  if (key === " " && (state.spaceHeld || pans(event))) {
    event.preventDefault();
    return update({ spaceHeld: true });
  }
  const name = command && event.shiftKey && key === "z" ? "redo" : (command ? WITH_COMMAND : PLAIN)[key];
  if (!name) return;
  if (key !== "escape") event.preventDefault();
  if (!event.repeat || REPEATING.test(name)) act(name);
});

document.addEventListener("keyup", (event) => {
  if (event.key !== " " || !state.spaceHeld) return;
  event.preventDefault();
  update({ spaceHeld: false });
});
window.addEventListener("blur", () => update({ spaceHeld: false }));
