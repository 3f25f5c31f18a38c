// Pictures that come in: one or a folder of them, and a scene to put behind the cut-out.

import { layer, request, settings, upload } from "./api.js";
import { wholeOf } from "./camera.js";
import { recentFile, rememberFile } from "./database.js";
import { element, onFiles } from "./dom.js";
import { dropped, inChosenFolder, itemOf } from "./files.js";
import { complain, dismissThePictures, notify, reporting } from "./messages.js";
import { cancelDrag } from "./pointers.js";
import { findSubject, loadGuide, loadPlate } from "./selection.js";
import { last } from "./session.js";
import { state, until, update, whileBusy } from "./state.js";
import { keptPainting, saved } from "./storage.js";

const OVERVIEW_PIXELS = 2e6;
const BRUSHES_ACROSS = 28;

let opening = null;

function overview(picture, signal) {
  const scale = Math.sqrt(OVERVIEW_PIXELS / (picture.width * picture.height));
  return layer(picture, "photo", { json: { region: wholeOf(picture), scale }, signal });
}

/** Let the edits that were asked for finish, so that none is lost. */
async function leave() {
  cancelDrag();
  state.painting?.stopWaiting((edit) => edit.first);
  await until(["revision"], () => !state.painting?.waiting.length);
}

/** `item` is {name, read}, where `read` gives the file. */
export function openItem(item) {
  opening?.abort();
  opening = new AbortController();
  const work = async (signal) => {
    const picture = await upload(await item.read(), { signal, quiet: true });
    const photo = await overview(picture, signal);
    await leave();
    const found = await saved(picture);
    signal.throwIfAborted();
    cancelDrag();
    dismissThePictures();
    const fresh = { camera: { ...state.camera, fitted: true }, brush: Math.ceil(Math.max(picture.width, picture.height) / BRUSHES_ACROSS) };
    const { camera, brush } = !state.picture && last?.picture === picture.id ? last : fresh;
    const cleared = { photoDetail: null, preview: null, exact: null };
    update({ ...cleared, picture, painting: keptPainting(picture, found), photo, item, camera, brush });
    if (found.history) notify("Your work on this picture is as you left it.");
    else findSubject({ first: true });
    for (const notice of [...picture.notices, ...found.notices]) notify(notice);
    await rememberFile(picture);
  };
  return reporting("file", () => whileBusy(`Opening ${item.name}`, work, opening));
}

function openItems(items, first = items[0]) {
  if (items.length > 1) update({ strip: items });
  return openItem(first);
}

const byName = (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true });

const openFiles = (files) => openItems(files.map(itemOf).sort(byName));

/** `finding` gives {items, hasFolder}. A folder takes the place of the last, even if it has only one picture. */
async function openFound(finding) {
  try {
    const { items, hasFolder } = await finding;
    if (!items.length) return hasFolder && notify("There are no pictures in that folder.");
    if (hasFolder) update({ strip: [] });
    openItems(items.sort(byName));
  } catch (error) {
    complain("file", error);
  }
}

function openScene(file, changes) {
  const work = async (signal) => {
    const scene = await upload(file, { signal });
    update({ scene: { ...scene, bitmap: (await overview(scene, signal)).bitmap }, backdrop: "picture", ...changes });
    await rememberFile(scene);
  };
  return reporting("file", () => whileBusy(`Opening ${file.name}`, work));
}

/** After a reload, the picture that was open. Otherwise the one named on the command line, or the last one. */
export async function openFirstPicture() {
  if (state.backdrop === "picture") {
    const scene = await recentFile(last.scene);
    update({ backdrop: "vivid" });
    if (scene) await openScene(scene);
  }
  const items = settings.pictures.map((name, index) => ({
    name,
    read: async () => new File([await (await request(`given/${index}`)).blob()], name.split("/").at(-1)),
  }));
  const file = last && (last.inThisRun || !items.length) && (await recentFile(last.picture));
  const listed = last?.inThisRun && items.length > 1 && items.find(({ name }) => name === last.item);
  if (file || items.length) await openItems(items, listed || (file ? itemOf(file) : items[0]));
}

onFiles("picture-file", openFiles);
onFiles("folder-file", (files) => openFound(inChosenFolder(files).then((items) => ({ items, hasFolder: true }))));
onFiles("trimap-file", ([file]) => loadGuide("trimap", file));
onFiles("mask-file", ([file]) => loadGuide("mask", file));
onFiles("plate-file", ([file]) => loadPlate(file));
onFiles("scene-file", ([file]) => openScene(file, { view: "cutout" }));

document.addEventListener("paste", ({ clipboardData }) => {
  if (clipboardData.files.length) openFiles([...clipboardData.files]);
});
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  element("drop").hidden = !event.dataTransfer.types.includes("Files");
});
document.addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) element("drop").hidden = true;
});
document.addEventListener("drop", (event) => {
  event.preventDefault();
  element("drop").hidden = true;
  openFound(dropped(event.dataTransfer));
});
