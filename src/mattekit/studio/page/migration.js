// Paintings saved in an earlier format.

import { KEEP, LABEL, PAINTED, SHEER, SOLID } from "./cells.js";
import { advanced, startingAt, stepped } from "./history.js";

export const VERSION = 2;

/** Version 1 rewrote its cells when the object was called transparent. */
function fromFirstVersion({ runs, transparent }) {
  const now = transparent ? { [SHEER]: KEEP, [KEEP]: SOLID } : {};
  const relabelled = (value) => (value & PAINTED) | (now[value & LABEL] ?? value & LABEL);
  return { runs: runs.map((number, index) => (index & 1 ? number : relabelled(number))), transparent, edge: "auto", plate: null };
}

/** A saved record's history. Version 1 kept one step in the record, and the last picture's `steps` beside it. */
export function historyOf(record, beside = null) {
  if (record.version > VERSION) throw new Error("This picture was painted in a later mattekit: upgrade to open it.");
  if (record.version === VERSION) return { step: record.step, undo: record.undo, redo: record.redo };
  const { steps, position } = beside?.time === record.time ? beside : { steps: [record.step], position: 0 };
  const [first, ...later] = steps.map(fromFirstVersion);
  const whole = later.reduce(advanced, startingAt(first));
  return later.slice(position).reduce((history) => stepped(history, "undo"), whole);
}
