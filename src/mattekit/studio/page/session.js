// What a reload brings back. Each tab has its own, and a new tab starts from the one that changed last.

import { settings, token } from "./api.js";
import { state, update, watch } from "./state.js";

const VERSION = 1;
const CHOICES = ["tool", "label", "filling", "click", "method", "view", "backdrop", "colour", "compare", "split"];
const OUTPUT = ["shadow", "frame", "across", "down", "margin", "format"];
const run = token.slice(0, 6); // tells one run of the server from the next

/** A browser that blocks site data refuses even to name these. database.js tells the user so. */
function withStorage(use) {
  try {
    return use([sessionStorage, localStorage]);
  } catch {
    return null;
  }
}

const stored = withStorage(([tab, any]) => JSON.parse(tab.getItem("session") ?? any.getItem("session")));

/** {picture, item, scene, camera, brush, inThisRun}, or `null`. */
export const last = stored?.version === VERSION ? { ...stored, inThisRun: stored.run === run } : null;

if (last) update(last.choices);
if (!settings.methods.some(({ name }) => name === state.method)) update({ method: "auto" });

function save() {
  if (!state.picture) return;
  const { picture, item, scene, camera, brush } = state;
  const choices = Object.fromEntries([...CHOICES, ...OUTPUT].map((key) => [key, state[key]]));
  const session = { version: VERSION, run, choices, picture: picture.id, item: item?.name, scene: scene?.id, camera, brush };
  withStorage((storages) => storages.forEach((storage) => storage.setItem("session", JSON.stringify(session))));
}

watch([...CHOICES, ...OUTPUT, "picture", "scene", "brush"], save);
addEventListener("pagehide", save); // for the camera, which changes too often to watch
