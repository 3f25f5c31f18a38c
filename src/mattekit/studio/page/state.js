// What the page knows. Modules change it through `update` and hear of changes through `watch`.

export const state = {
  picture: null, // {id, width, height, file}
  painting: null, // its Painting
  revision: 0, // counts edits, undos and redos
  dabs: 0, // counts changes to the painting's cells, finished or not
  camera: { x: 0, y: 0, scale: 1, fitted: true }, // stage = picture × scale + (x, y), in CSS pixels
  strip: [], // a folder's pictures: {name, read, seen, doubt}
  item: null, // the one of them that is open

  tool: "select", // select, brush, fill, hand or zoom
  label: "keep", // what the brush lays down: keep, remove, unknown or sheer
  filling: "keep", // and what the bucket does
  click: "add", // what the select tool does: add or subtract
  brush: 40, // diameter in the picture's pixels
  method: "auto",

  view: "cutout", // guide, matte or cutout
  backdrop: "vivid", // vivid or checker, which are clear; black, white, colour or picture
  colour: "#2f6f8f",
  scene: null, // the picture behind the cut-out: {id, width, height, file, bitmap}
  compare: false,
  split: 0.5, // where the before-and-after slider stands, across the stage

  shadow: false,
  frame: "whole", // whole, crop or size
  across: 2000,
  down: 2000,
  margin: 5, // per cent
  format: "png",
  everyPicture: false,
  exporting: false,

  // A layer is {bitmap, sheet, region}: `region` is [left, top, right, bottom] in the pixels of its sheet, which is the
  // picture itself or a frame round the subject. Results also carry the step, method and look that they answer.
  photo: null,
  photoDetail: null,
  preview: null,
  exact: null,
  solving: null, // the AbortController of the work at full size
  halted: false, // that work was cancelled, or failed

  pointer: null, // [x, y] on the stage
  spaceHeld: false,
  stroking: false,
  box: null, // the box being dragged
  busy: [], // what is being waited for: {words, controller}
};

const watchers = new Set();

export function watch(keys, callback) {
  const watcher = { keys, callback };
  watchers.add(watcher);
  return () => watchers.delete(watcher);
}

export function update(changes) {
  Object.assign(state, changes);
  for (const { keys, callback } of watchers) {
    if (keys.some((key) => key in changes)) callback();
  }
}

export async function until(keys, holds) {
  while (!holds()) {
    let stop;
    await new Promise((resolve) => (stop = watch(keys, resolve)));
    stop();
  }
}

/** Show `words` beside a Cancel button while `work(signal, say)` runs. `say` changes the words. */
export async function whileBusy(words, work, controller = new AbortController()) {
  const task = { words, controller };
  const say = (next) => {
    task.words = next;
    update({ busy: state.busy });
  };
  update({ busy: [...state.busy, task] });
  try {
    return await work(controller.signal, say);
  } finally {
    update({ busy: state.busy.filter((other) => other !== task) });
  }
}
