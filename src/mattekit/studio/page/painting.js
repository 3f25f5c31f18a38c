// One picture's selection, and the order of the edits to it.
//
// An edit is a function from a step to the next. Those that ask the server take time, so all edits wait in one line
// and join the history in the order in which they were made. Strokes show at once, wherever they stand in the line.

import { BLANK, LABEL, REMOVE, SHEER, drawSegment, floodFill, labelsIn, looks, missingFrom } from "./cells.js";
import { advanced, difference, patched, startingAt, stepped } from "./history.js";
import { reporting } from "./messages.js";
import { eachRun, toRuns, zipRuns } from "./runs.js";
import { state, update, whileBusy } from "./state.js";

export class Painting {
  #settled; // the history without the line
  #line = []; // of {change} and {ask, words, controller}
  #stroke = null; // under the hand: {path, radius, value}

  /** `onChange` hears of each new history. */
  constructor({ width, height }, history, onChange) {
    Object.assign(this, { width, height, onChange, cells: new Uint8Array(width * height) });
    this.#settled = this.history = history;
    this.#load(this.step);
  }

  get step() {
    return this.history.step;
  }

  /** The edits that wait for the server. */
  get waiting() {
    return this.#line.filter((edit) => edit.ask);
  }

  get isBlank() {
    return this.labels.size === 1 && this.labels.has(BLANK);
  }

  get missing() {
    return missingFrom(this.labels);
  }

  /** Set some of the step's fields. */
  set(fields) {
    this.#add({ change: (step) => ({ ...step, ...fields }) });
  }

  /**
   * An edit that the server works out: `ask(step, signal)` gives the fields that change, and `words` say what it does.
   * With `first`, its answer is where the history begins.
   */
  request(edit) {
    this.#add({ ...edit, controller: new AbortController() });
  }

  fill(x, y, value) {
    this.#paint((step) => floodFill(this, looks(step), x, y, value));
  }

  beginStroke(point, radius, value) {
    this.#stroke = { path: [point], radius, value };
  }

  extendStroke(point) {
    const { path, radius, value } = this.#stroke;
    drawSegment(this, path.at(-1), point, radius, value);
    path.push(point);
    update({ dabs: state.dabs + 1 });
  }

  endStroke({ keep }) {
    const stroke = this.#stroke;
    this.#stroke = null;
    if (!keep) return this.#advance();
    // Glass must be painted across its edge, so that brush leaves the background out.
    const spares = (stroke.value & LABEL) === SHEER ? REMOVE : null;
    this.#paint(() => this.#draw(stroke), spares);
  }

  /** Takes back the last thing done, even if it is still waiting. */
  undo() {
    if (this.#line.length) this.#line.pop().controller?.abort();
    else this.#settled = stepped(this.#settled, "undo");
    this.#advance();
  }

  redo() {
    if (!this.#line.length) this.#settled = stepped(this.#settled, "redo");
    this.#advance();
  }

  /** Give up those of the waiting edits that `which` picks. */
  stopWaiting(which = () => true) {
    const dropped = this.waiting.filter(which);
    for (const edit of dropped) edit.controller.abort();
    this.#line = this.#line.filter((edit) => !dropped.includes(edit));
    this.#advance();
  }

  /** Go on from another history, which already holds this one's work. */
  adopt(history) {
    this.#settled = history;
    this.#advance();
  }

  /** Pixels with the label `spares` stay as they were. */
  #paint(paint, spares = null) {
    this.#add({
      change: (step) => {
        this.#load(step);
        paint(step);
        const runs = toRuns(this.cells);
        return { ...step, runs: spares ? zipRuns(step.runs, runs, (old, now) => ((old & LABEL) === spares ? old : now)) : runs };
      },
    });
  }

  #draw({ path, radius, value }) {
    path.forEach((point, index) => index && drawSegment(this, path[index - 1], point, radius, value));
  }

  #add(edit) {
    this.#line.push(edit);
    this.#advance();
  }

  #advance() {
    const apply = (history, { change }) => (change ? advanced(history, change(history.step)) : history);
    while (this.#line[0]?.change) this.#settled = apply(this.#settled, this.#line.shift());
    this.history = this.#line.reduce(apply, this.#settled);
    this.#load(this.step);
    if (this.#stroke) this.#draw(this.#stroke);
    if (this.#line.length && !this.#line[0].sent) this.#send(this.#line[0]);
    update({ revision: state.revision + 1, dabs: state.dabs + 1 });
    this.onChange(this);
  }

  async #send(edit) {
    edit.sent = true;
    const asked = this.#settled.step;
    const work = async (signal) => {
      const fields = await edit.ask(asked, signal);
      signal.throwIfAborted();
      const step = patched(this.#settled.step, difference(asked, { ...asked, ...fields }));
      const begins = edit.first && !this.#settled.undo.length;
      this.#settled = begins ? startingAt(step) : advanced(this.#settled, step);
    };
    await reporting("edit", () => whileBusy(edit.words, work, edit.controller));
    if (this.#line[0] !== edit) return;
    this.#line.shift();
    this.#advance();
  }

  #load(step) {
    this.labels = labelsIn(step);
    eachRun(step.runs, (value, start, end) => this.cells.fill(value, start, end));
  }
}
