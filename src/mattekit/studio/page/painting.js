// One picture's guide and its history. A step is {runs, prompts, transparent}, and never changes.

import { BLANK, KEEP, LABEL, PAINTED, REMOVE, SHEER } from "./cells.js";
import { drawSegment, eachRun, floodFill, mapRuns, toRuns } from "./cells.js";
import { state, update } from "./state.js";

export const NO_PROMPTS = { points: [], not_points: [], box: null };

const MOST_STEPS = 200;
const MOST_NUMBERS = 30e6; // in all steps together, since a speckled guide has long run lists

const relabel = (runs, from, to) =>
  mapRuns(runs, (value) => ((value & LABEL) === from ? (value & PAINTED) | to : value));

export class Painting {
  constructor({ width, height }, history) {
    Object.assign(this, { width, height, cells: new Uint8Array(width * height) });
    this.blank = { runs: [BLANK, width * height], prompts: NO_PROMPTS, transparent: false };
    this.steps = history?.steps ?? [this.blank];
    this.position = history?.position ?? 0;
    this.#load();
  }

  get step() {
    return this.steps[this.position];
  }

  get canUndo() {
    return this.position > 0;
  }

  get canRedo() {
    return this.position < this.steps.length - 1;
  }

  get hasGaps() {
    return this.labels.has(BLANK);
  }

  /** What must still be marked before a matte means anything: "keep", "remove" or nothing. */
  get missing() {
    if (!this.hasGaps) return null;
    if (!this.labels.has(KEEP) && !this.labels.has(SHEER)) return "keep";
    return this.labels.has(REMOVE) ? null : "remove";
  }

  get isBlank() {
    return this.labels.size === 1 && this.hasGaps;
  }

  /** Part of a stroke. It joins the history at `commit`, or goes away at `abandon`. */
  draw(from, to, radius, label) {
    drawSegment(this, from, to, radius, label | PAINTED);
    update({ dabs: state.dabs + 1 });
  }

  abandon() {
    this.#load();
    update({ dabs: state.dabs + 1 });
  }

  /** `touched` is a region that holds all that changed, if that is known. */
  commit(changes = {}, touched = null) {
    const step = { ...this.step, runs: changes.runs ?? toRuns(this.cells), ...changes };
    const { runs } = this.step;
    const same = step.runs.length === runs.length && step.runs.every((number, index) => number === runs[index]);
    if (same && !Object.keys(changes).length) return;
    this.steps = [...this.steps.slice(0, this.position + 1), step].slice(-MOST_STEPS);
    const size = () => this.steps.reduce((sum, { runs }) => sum + runs.length, 0);
    while (this.steps.length > 2 && size() > MOST_NUMBERS) this.steps.shift();
    this.#goTo(this.steps.length - 1, touched);
  }

  fill(x, y, label) {
    floodFill(this, x, y, label | PAINTED);
    this.commit();
  }

  /** Lay a selection under whatever was painted by hand. */
  select(runs, prompts) {
    const { cells } = this;
    eachRun(this.#asSeen(runs), (value, start, end) => {
      for (let index = start; index < end; index++) if (!(cells[index] & PAINTED)) cells[index] = value;
    });
    this.commit({ prompts });
  }

  replace(runs) {
    this.commit({ runs: this.#asSeen(runs), prompts: NO_PROMPTS });
  }

  setTransparent(transparent) {
    const [from, to] = transparent ? [KEEP, SHEER] : [SHEER, KEEP];
    this.commit({ runs: relabel(this.step.runs, from, to), transparent });
  }

  clear() {
    this.commit(this.blank);
  }

  undo() {
    if (this.canUndo) this.#goTo(this.position - 1);
  }

  redo() {
    if (this.canRedo) this.#goTo(this.position + 1);
  }

  #asSeen(runs) {
    return this.step.transparent ? relabel(runs, KEEP, SHEER) : runs;
  }

  #load() {
    this.labels = new Set();
    eachRun(this.step.runs, (value, start, end) => {
      this.cells.fill(value, start, end);
      this.labels.add(value & LABEL);
    });
  }

  #goTo(position, touched = null) {
    Object.assign(this, { position, touched });
    this.#load();
    update({ revision: state.revision + 1, dabs: state.dabs + 1 });
  }
}
