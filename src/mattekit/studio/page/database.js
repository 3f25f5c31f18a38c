// The browser's own store, which outlives the server.

import { complain, reporting } from "./messages.js";

const RECENT_FILES = 12;

const refusal = () => new Error("This browser cannot keep a copy of your work: its storage is full or switched off.");

const settled = (operation) =>
  new Promise((resolve, reject) => {
    operation.onsuccess = operation.oncomplete = () => resolve(operation.result);
    operation.onerror = operation.onabort = () => reject(refusal());
  });

let database;
try {
  const opening = indexedDB.open("mattekit", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore("records");
  database = await settled(opening);
} catch {
  complain("browser", refusal());
}

const records = () => database.transaction("records").objectStore("records");

export const read = async (key) => database && settled(records().get(key));

export async function readUnder(prefix) {
  return database ? settled(records().getAll(IDBKeyRange.bound(prefix, `${prefix}\uffff`))) : [];
}

/** All or nothing. A value of `null` deletes its key. */
export function write(changes) {
  if (!database) return;
  return reporting("browser", () => {
    const transaction = database.transaction("records", "readwrite");
    const store = transaction.objectStore("records");
    for (const [key, value] of Object.entries(changes)) value === null ? store.delete(key) : store.put(value, key);
    transaction.commit(); // now, in case the page is about to close
    return settled(transaction);
  });
}

export const recentFile = (id) => read(`file/${id}`);

/** Keep an open picture or background, so that a reload finds it. */
export async function rememberFile({ id, file }) {
  const recent = [...new Set([id, ...((await read("recent")) ?? [])])];
  const dropped = recent.splice(RECENT_FILES).map((old) => [`file/${old}`, null]);
  await write({ ...Object.fromEntries(dropped), [`file/${id}`]: file, recent });
}
