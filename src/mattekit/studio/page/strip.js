// A folder's pictures, cut out one by one in idle moments. The doubtful ones move to the front.

import { ConnectionError, layer, upload } from "./api.js";
import { element, fromTemplate } from "./dom.js";
import { blankStep } from "./history.js";
import { lane } from "./lane.js";
import { notify } from "./messages.js";
import { openItem } from "./opening.js";
import { asking } from "./outputs.js";
import { progress } from "./results.js";
import { drawCutout, drawSmall } from "./scenery.js";
import { subjectOf } from "./selection.js";
import { state, until, update, watch } from "./state.js";
import { saved } from "./storage.js";

const THUMBNAIL = 192;
const list = element("pictures");

/** An item's picture, with the step that it would open on. */
export async function prepared(item, signal) {
  const picture = await upload(await item.read(), { passing: true, quiet: true, signal });
  const { history, notices } = await saved(picture);
  for (const notice of notices) notify(`${item.name}: ${notice}`);
  if (history) return { picture, step: history.step, doubt: null };
  const { runs, doubt } = await subjectOf(picture, "auto", signal);
  return { picture, step: { ...blankStep(picture), runs }, doubt };
}

async function portray(item, { bitmap, sheet, region }) {
  const resizeWidth = Math.ceil((THUMBNAIL * bitmap.width) / Math.max(bitmap.width, bitmap.height));
  item.preview = { sheet, region, bitmap: await createImageBitmap(bitmap, { resizeWidth, resizeQuality: "medium" }) };
  draw(item);
}

const draw = (item) => drawSmall(item.button.querySelector("canvas"), item.preview, drawCutout);

const isIdle = () =>
  !state.busy.length && !state.stroking && !state.solving && !(state.painting && progress() === "old");

const survey = lane("strip", async () => {
  for (let item; (item = state.strip.find(({ seen }) => !seen)); ) {
    await until(["busy", "stroking", "solving", "preview"], isIdle);
    try {
      const { picture, step, doubt } = await prepared(item);
      if (item !== state.item) await portray(item, await layer(picture, "preview", await asking(step, { method: "auto" })));
      item.doubt = doubt;
    } catch (error) {
      if (error instanceof ConnectionError || error.topic) throw error;
      item.doubt = error.message;
    }
    item.seen = true;
    update({ strip: state.strip.toSorted((a, b) => Boolean(b.doubt) - Boolean(a.doubt)) });
  }
});

function render() {
  const { strip } = state;
  element("strip").hidden = !strip.length;
  for (const [index, item] of strip.entries()) {
    if (!item.button) {
      item.button = fromTemplate("item");
      item.button.querySelector("span").textContent = item.name;
      item.button.addEventListener("click", () => openItem(item));
    }
    item.button.classList.toggle("doubtful", Boolean(item.doubt));
    Object.assign(item.button, { title: item.doubt ?? item.name, ariaCurrent: item === state.item });
    if (list.children[index] !== item.button) list.insertBefore(item.button, list.children[index] ?? null);
  }
  while (list.children.length > strip.length) list.lastChild.remove();
  const [seen, doubtful] = ["seen", "doubt"].map((key) => strip.filter((item) => item[key]).length);
  element("strip-count").textContent = seen < strip.length ? `${seen} of ${strip.length}…` : `${strip.length} pictures`;
  element("strip-doubts").textContent = doubtful ? `${doubtful} to check` : "";
}

/** The picture so many places along the strip, if there is one. */
export const neighbour = (places) => state.strip[state.strip.indexOf(state.item) + places];

watch(["strip"], () => {
  render();
  survey();
});
watch(["item"], () => {
  render();
  state.item.button?.scrollIntoView({ block: "nearest", inline: "nearest" });
});
watch(["preview"], () => state.preview && state.item.button && portray(state.item, state.preview));
watch(["backdrop", "colour", "scene"], () => state.strip.forEach(draw));
