// Files that go out, at full resolution.

import { request, requestFor, token } from "./api.js";
import { labelsIn, missingFrom } from "./cells.js";
import { notify, reporting, wasCancelled } from "./messages.js";
import { asking, isClear, lookOf } from "./outputs.js";
import { state, until, update, whileBusy } from "./state.js";
import { prepared } from "./strip.js";

const DOWNLOAD_MS = 60_000;
const MOST_NAMED = 5;
const UNMARKED = "Mark something to keep and something to remove first.";

const isBatch = () => state.everyPicture && state.strip.length > 0;

/** Why a kind of file cannot be exported now, if it cannot. */
export function whyNoExport(kind) {
  const { painting, format, exporting } = state;
  if (exporting) return "An export is already under way.";
  if (kind === "composite" && isClear()) return "Choose a colour or a picture as the background first.";
  if (kind === "cutout" && format === "jpg") return "JPEG cannot be clear: export a composite, or choose another format.";
  if (["matte", "trimap"].includes(kind) && format === "psd") return "A PSD holds a cut-out’s layers: choose another format.";
  if (isBatch() || painting.waiting.length) return null;
  return (kind === "trimap" ? painting.isBlank : painting.missing) && UNMARKED;
}

const download = (href, name) => Object.assign(document.createElement("a"), { href, download: name }).click();

const stemOf = (name) => name.replace(/(.)\.[^./]*$/, "$1");

async function exportOne(kind, exportStep, { picture, painting, format }) {
  const response = await exportStep(picture, painting.step);
  const [href, name] = [URL.createObjectURL(await response.blob()), `${stemOf(picture.file.name)}-${kind}.${format}`];
  download(href, name);
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  notify(`Exported ${name}`);
}

/** One picture's failure does not stop the rest. */
async function exportEvery(kind, exportStep, { strip, format }, signal, say) {
  const archive = await (await request("archive", { method: "POST", signal })).json();
  const failures = [];
  for (const [index, item] of strip.entries()) {
    say(`Exporting ${index + 1} of ${strip.length}`);
    const shared = strip.some((other) => other !== item && stemOf(other.name) === stemOf(item.name));
    try {
      const { picture, step } = await prepared(item, signal);
      if (kind !== "trimap" && missingFrom(labelsIn(step))) throw new Error(UNMARKED);
      await exportStep(picture, step, { archive, name: `${shared ? item.name : stemOf(item.name)}.${format}` });
    } catch (error) {
      if (wasCancelled(error) || error.topic) throw error;
      failures.push(error.message.includes(item.name) ? error.message : `${item.name}: ${error.message}`);
    }
  }
  const done = `Exported ${strip.length - failures.length} of ${strip.length} pictures.`;
  if (failures.length < strip.length) download(`/api/archive/${archive}?token=${token}`, `${kind}s.zip`);
  const others = failures.length > MOST_NAMED ? [`And ${failures.length - MOST_NAMED} more.`] : [];
  if (failures.length) throw new Error([done, ...failures.slice(0, MOST_NAMED), ...others].join("\n"));
  notify(done);
}

export async function exportAs(kind) {
  const [chosen, look, exporter] = [{ ...state }, lookOf(kind), isBatch() ? exportEvery : exportOne];
  const { painting, method, format, scene } = chosen;
  const work = async (signal, say) => {
    await until(["revision"], () => !painting.waiting.length);
    const exportStep = async (picture, step, into = {}) =>
      requestFor(picture, "export", { ...(await asking(step, { method, look, format, ...into }, scene)), signal });
    await exporter(kind, exportStep, chosen, signal, say);
  };
  update({ exporting: true });
  await reporting("export", () => whileBusy("Exporting", work));
  update({ exporting: false });
}
