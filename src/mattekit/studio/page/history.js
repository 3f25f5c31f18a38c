// A picture's history, as values that never change.
//
// A step is {runs, transparent, edge, plate}. A history is {step, undo, redo}, whose two lists hold patches.
// A patch is a step with only what differs: its runs say SAME elsewhere, so a stroke's is small.

import { BLANK, PAINTED } from "./cells.js";
import { eachRun, zipRuns } from "./runs.js";

const SAME = 255;
const MOST_PATCHES = 200;
const MOST_NUMBERS = 2e6; // in all patches together, since each edit saves them all

export const blankStep = ({ width, height }) => ({
  runs: [BLANK, width * height],
  transparent: false,
  edge: "auto",
  plate: null,
});

export const startingAt = (step) => ({ step, undo: [], redo: [] });

export function difference(from, to) {
  const settings = Object.entries(to).filter(([key, value]) => key !== "runs" && value !== from[key]);
  return { ...Object.fromEntries(settings), runs: zipRuns(from.runs, to.runs, (a, b) => (a === b ? SAME : b)) };
}

export function patched(step, patch) {
  return { ...step, ...patch, runs: zipRuns(step.runs, patch.runs, (a, b) => (b === SAME ? a : b)) };
}

const changesNothing = ({ runs, ...settings }) => runs.length === 2 && runs[0] === SAME && !Object.keys(settings).length;

export function advanced(history, step) {
  const back = difference(step, history.step);
  if (changesNothing(back)) return history;
  const undo = [...history.undo, back].slice(-MOST_PATCHES);
  let numbers = undo.reduce((sum, { runs }) => sum + runs.length, 0);
  while (undo.length > 1 && numbers > MOST_NUMBERS) numbers -= undo.shift().runs.length;
  return { step, undo, redo: [] };
}

/** `way` is "undo" or "redo". */
export function stepped(history, way) {
  const back = way === "undo" ? "redo" : "undo";
  if (!history[way].length) return history;
  const step = patched(history.step, history[way].at(-1));
  return { step, [way]: history[way].slice(0, -1), [back]: [...history[back], difference(step, history.step)] };
}

/** Both sides' changes since the step `base`, as one more step of theirs. Where both changed a pixel, paint wins, then mine. */
export function merged(base, mine, theirs) {
  const [own, other] = [difference(base, mine.step), difference(base, theirs.step)];
  const rank = (value) => (value === SAME ? 0 : value & PAINTED ? 2 : 1);
  const runs = zipRuns(own.runs, other.runs, (a, b) => (rank(a) >= rank(b) ? a : b));
  return advanced(theirs, patched(base, { ...other, ...own, runs }));
}

/** [left, top, right, bottom] round the pixels that differ. It is everything if a setting differs. */
export function changedArea(from, to, { width, height }) {
  const { runs, ...settings } = difference(from, to);
  if (Object.keys(settings).length) return [0, 0, width, height];
  let [left, top, right, bottom] = [width, height, 0, 0];
  eachRun(runs, (value, start, end) => {
    if (value === SAME) return;
    const [first, last] = [Math.floor(start / width), Math.floor((end - 1) / width)];
    left = Math.min(left, first === last ? start % width : 0);
    right = Math.max(right, first === last ? end - last * width : width);
    [top, bottom] = [Math.min(top, first), last + 1];
  });
  return left < right ? [left, top, right, bottom] : null;
}
