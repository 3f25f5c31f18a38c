// Keeps painting twice. The browser's copy outlives a server that is down, and the server's copy
// outlives a change of browser or port. The later one is restored.

import { request, run } from "./api.js";
import { lane } from "./lane.js";
import { reporting } from "./messages.js";
import { state, watch } from "./state.js";

const VERSION = 1;
const KEPT_STEPS = 10; // of undo and of redo
const SETTLE_MS = 400; // leaves the server to the preview first

const settled = (operation) =>
  new Promise((resolve, reject) => {
    operation.onsuccess = operation.oncomplete = () => resolve(operation.result);
    operation.onerror = operation.onabort = () =>
      reject(new Error(`This browser cannot keep a copy of your work: ${operation.error?.message}`));
  });

let database;
await reporting("browser", async () => {
  const opening = indexedDB.open("mattekit", VERSION);
  opening.onupgradeneeded = () => opening.result.createObjectStore("records");
  database = await settled(opening);
});

const read = (key) => database && settled(database.transaction("records").objectStore("records").get(key));

function write(records) {
  if (!database) return;
  reporting("browser", () => {
    const transaction = database.transaction("records", "readwrite");
    for (const [key, value] of Object.entries(records)) transaction.objectStore("records").put(value, key);
    transaction.commit(); // now, in case the page is about to close
    return settled(transaction);
  });
}

export async function lastOpened() {
  const last = await read("picture");
  return last && { file: last.file, inThisRun: last.run === run };
}

export function rememberOpened(file) {
  write({ picture: { file, run } });
}

/** The history of a picture that has been painted on before, if it has. */
export async function savedHistory({ id }) {
  const copies = [await read(id), await (await request(`paintings/${id}`)).json()].filter(Boolean);
  const [latest] = copies.sort((a, b) => b.time - a.time);
  if (!latest) return null;
  if (latest.version !== VERSION) throw new Error("This picture was painted in a later mattekit: upgrade to open it.");
  const history = await read("history");
  return history?.id === id && history.time === latest.time ? history : { steps: [latest.step], position: 0 };
}

const unsent = new Map();

const send = lane("server copy", async () => {
  for (const [id, record] of unsent) {
    await request(`paintings/${id}`, { json: record, method: "PUT" });
    if (unsent.get(id) === record) unsent.delete(id);
  }
});

// Also on opening, which brings whichever copy was behind up to date.
watch(["revision", "painting"], () => {
  if (!state.painting || state.painting.steps.every((step) => step === state.painting.blank)) return;
  const { id } = state.picture;
  const { step, steps, position } = state.painting;
  const time = Date.now();
  const first = Math.max(position - KEPT_STEPS, 0);
  const record = { version: VERSION, time, step };
  const history = { id, time, steps: steps.slice(first, position + KEPT_STEPS + 1), position: position - first };
  write({ [id]: record, history });
  unsent.set(id, record);
  send(SETTLE_MS);
});
