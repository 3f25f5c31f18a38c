// Files that go out, at full resolution.

import { requestFor } from "./api.js";
import { toGreys } from "./cells.js";
import { element } from "./dom.js";
import { notify, reporting } from "./messages.js";
import { backdropColour } from "./scenery.js";
import { state, whileBusy } from "./state.js";

const DOWNLOAD_MS = 60_000;

export const canExport = (kind) =>
  kind === "trimap"
    ? !state.painting.isBlank
    : !state.painting.missing && (kind !== "composite" || state.backdrop !== "checker");

function download(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

export async function exportAs(kind) {
  if (!canExport(kind)) return notify("Mark something to keep and something to remove first.");
  const { picture, painting, method, scene, backdrop } = state;
  const format = element("format").value;
  const name = `${picture.file.name.replace(/(.)\.[^.]*$/, "$1")}-${kind}.${format}`;
  const json = { runs: toGreys(painting.step.runs), method, format, kind: kind === "composite" ? "cutout" : kind };
  if (kind === "composite") {
    Object.assign(json, backdrop === "picture" ? { scene: scene.id } : { colour: backdropColour() });
  }
  const work = async () => {
    const response = await requestFor(picture, "export", { json, pictures: json.scene ? [scene] : [] });
    download(await response.blob(), name);
    notify(`Exported ${name}`);
  };
  await reporting("export", () => whileBusy("Exporting at full size", work));
}
