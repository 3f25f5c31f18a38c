// Files that come in: the picture, a guide for it, and a scene to put behind the cut-out.

import { layer, request, requestFor, sending, settings, upload } from "./api.js";
import { fit } from "./camera.js";
import { fromGreys } from "./cells.js";
import { element, onFile } from "./dom.js";
import { notify, reporting } from "./messages.js";
import { Painting } from "./painting.js";
import { cancelDrag } from "./pointers.js";
import { state, update, whileBusy } from "./state.js";
import { lastOpened, rememberOpened, savedHistory } from "./storage.js";

const OVERVIEW_PIXELS = 2e6;
const BRUSHES_ACROSS = 28;

let latest;

function overview(picture) {
  const { width, height } = picture;
  const scale = Math.min(Math.sqrt(OVERVIEW_PIXELS / (width * height)), 1);
  return layer(picture, "photo", { region: [0, 0, width, height], scale });
}

const reading = (file, work) => reporting("file", () => whileBusy(`Opening ${file.name}`, work));

function openPicture(chosen) {
  latest = chosen;
  return reading(chosen, async () => {
    sending(chosen);
    // A copy, since a chosen file becomes unreadable once it changes on disk.
    const file = new File([await chosen.arrayBuffer()], chosen.name);
    const picture = await upload(file);
    const [photo, history] = await Promise.all([overview(picture), savedHistory(picture)]);
    if (latest !== chosen) return;
    cancelDrag();
    const painting = new Painting(picture, history);
    const brush = Math.ceil(Math.max(picture.width, picture.height) / BRUSHES_ACROSS);
    const tool = painting.isBlank && state.canSelect ? "select" : "brush";
    const cleared = { photoDetail: null, preview: null, detail: null, asked: null };
    update({ ...cleared, picture, painting, photo, brush, tool, label: "keep", view: "guide" });
    fit();
    rememberOpened(file);
    if (!painting.isBlank) notify("Your painting on this picture is as you left it.");
  });
}

function loadGuide(kind, file) {
  const { picture, painting } = state;
  return reading(file, async () => {
    const [query, options] = sending(file);
    const { runs } = await (await requestFor(picture, `guides/${kind}?${query}`, options)).json();
    if (state.painting !== painting) return;
    update({ asked: null, tool: "brush" });
    painting.replace(fromGreys(runs));
  });
}

function openScene(file) {
  return reading(file, async () => {
    const scene = await upload(file);
    update({ scene: { ...scene, ...(await overview(scene)) }, backdrop: "picture", view: "cutout" });
  });
}

/** After a reload, the picture that was open. Otherwise the one named on the command line, or the last one. */
export async function openFirstPicture() {
  const last = await lastOpened();
  if (settings.argument && !last?.inThisRun) {
    await openPicture(new File([await (await request("argument")).blob()], settings.argument));
  } else if (last) {
    await openPicture(last.file);
  }
}

onFile("picture-file", openPicture);
onFile("trimap-file", (file) => loadGuide("trimap", file));
onFile("mask-file", (file) => loadGuide("mask", file));
onFile("scene-file", openScene);

document.addEventListener("paste", ({ clipboardData }) => {
  if (clipboardData.files.length) openPicture(clipboardData.files[0]);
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
  if (event.dataTransfer.files.length) openPicture(event.dataTransfer.files[0]);
});
