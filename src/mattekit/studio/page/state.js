// What the page knows. Modules change it through `update` and hear of changes through `watch`.

export const state = {
  picture: null, // {id, width, height, file}
  painting: null, // its Painting
  revision: 0, // counts finished edits, undos and redos
  dabs: 0, // counts changes to the painting's cells, finished or not
  camera: { x: 0, y: 0, scale: 1 }, // screen = picture × scale + (x, y), in CSS pixels

  tool: "brush", // select, brush, fill, hand or zoom
  label: "keep", // what the brush and the bucket lay down
  click: "add", // what a click of the select tool does: add or subtract
  brush: 40, // diameter in the picture's pixels
  method: "auto",
  canSelect: false,

  view: "guide", // guide, matte or cutout
  backdrop: "checker", // checker, black, white, colour or picture
  colour: "#2f6f8f",
  scene: null, // the picture behind the cut-out: {id, width, height, file, bitmap}
  compare: false,
  split: 0.5, // where the before-and-after slider stands, across the stage

  // Layers are {bitmap, region: [left, top, right, bottom]}; results also carry the edition they answer.
  photo: null,
  photoDetail: null,
  preview: null,
  detail: null,

  pointer: null, // [x, y] on the stage
  spaceHeld: false,
  stroking: false,
  box: null, // the box being dragged
  asked: null, // clicks whose selection has not arrived yet
  busy: [], // what is being waited for, in words
};

const watchers = [];

export function watch(keys, callback) {
  watchers.push({ keys, callback });
}

export function update(changes) {
  Object.assign(state, changes);
  for (const { keys, callback } of watchers) {
    if (keys.some((key) => key in changes)) callback();
  }
}

export async function whileBusy(words, work) {
  const entry = { words };
  update({ busy: [...state.busy, entry] });
  try {
    return await work();
  } finally {
    update({ busy: state.busy.filter((other) => other !== entry) });
  }
}
