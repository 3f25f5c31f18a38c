// Files that are chosen, dropped or pasted, as items: {name, read}, where `read` gives the file.

import { request, unreadable } from "./api.js";

export const itemOf = (file) => ({ name: file.name, read: async () => file });

/** Those of a folder's items that the command would take for its pictures. */
async function picturesAmong(items) {
  const wanted = await (await request("listing", { json: items.map(({ name }) => name) })).json();
  return wanted.map((index) => items[index]);
}

export function inChosenFolder(files) {
  return picturesAmong(files.map((file) => ({ ...itemOf(file), name: file.webkitRelativePath.replace(/^[^/]*\//, "") })));
}

async function under(folder, prefix) {
  const [reader, items] = [folder.createReader(), []];
  const nextEntries = () => new Promise(reader.readEntries.bind(reader)).catch(unreadable(folder));
  for (let some; (some = await nextEntries()).length; ) {
    for (const entry of some) {
      const name = prefix + entry.name;
      const read = () => new Promise(entry.file.bind(entry)).catch(unreadable(entry));
      items.push(entry.isDirectory ? await under(entry, `${name}/`) : { name, read });
    }
  }
  return items.flat();
}

/** {items, hasFolder}. As for the command, a folder among several things is a subfolder. */
export async function dropped(dataTransfer) {
  // These can be asked for only before the first `await`.
  const things = [...dataTransfer.items]
    .filter(({ kind }) => kind === "file")
    .map((item) => ({ file: item.getAsFile(), entry: item.webkitGetAsEntry() }));
  const itemsOf = async ({ file, entry }) =>
    entry?.isDirectory ? picturesAmong(await under(entry, things.length > 1 ? `${entry.name}/` : "")) : itemOf(file);
  return { items: (await Promise.all(things.map(itemsOf))).flat(), hasFolder: things.some(({ entry }) => entry?.isDirectory) };
}
