// Keeps painting, so that nothing ever overwrites work that it has not seen.
//
// The server holds each picture's history, with a tag. An edit is first a draft in the browser, which notes the tag and
// the step that it set out from. The server takes it only under that tag. Otherwise another tab or browser came between,
// and the two are merged. Drafts that never reached the server are merged in when the picture is next opened.

import { noticesOf, request } from "./api.js";
import { read, readUnder, write } from "./database.js";
import { advanced, blankStep, merged, startingAt } from "./history.js";
import { lane } from "./lane.js";
import { dismiss, notify } from "./messages.js";
import { VERSION, historyOf } from "./migration.js";
import { Painting } from "./painting.js";

const SETTLE_MS = 400; // leaves the server to the preview first
const CHANGED_SINCE = 412;

async function onServer({ id, width, height }) {
  const response = await request(`paintings/${id}?pixels=${width * height}`, { quiet: true });
  return { tag: response.headers.get("ETag"), record: await response.json(), notices: noticesOf(response) };
}

/** A picture's history with all its drafts, or `null`; what the server has of it; and the drafts' keys. */
export async function saved(picture) {
  const { id } = picture;
  const drafts = (await readUnder(`draft/${id}/`)).sort((a, b) => a.time - b.time);
  const [{ tag, record, notices }, own, steps] = await Promise.all([onServer(picture), read(id), read("history")]);
  const beside = steps?.id === id ? steps : null;
  const sent = record && historyOf(record, beside);
  let history = sent;
  // The server's file is lost, or this copy is from version 1, which had no drafts.
  if (own && !(own.time <= record?.time)) {
    const copy = historyOf(own, beside);
    history = sent ? advanced(sent, copy.step) : copy;
  }
  for (const draft of drafts) {
    const follows = !history || (history === sent && draft.base.tag === tag);
    history = follows ? historyOf(draft) : merged(draft.base.step, historyOf(draft), history);
  }
  return { history, sent, tag, notices, drafts: drafts.map(({ key }) => key) };
}

const unsent = new Set();

/** Sends one painting's histories on their way. */
class Keeper {
  constructor(picture, { history, sent, tag, drafts }) {
    this.picture = picture;
    this.key = `draft/${picture.id}/${crypto.randomUUID()}`;
    this.painting = new Painting(picture, history ?? startingAt(blankStep(picture)), () => this.keep());
    this.base = { tag, step: (sent ?? this.painting.history).step };
    this.kept = sent;
    const absorbed = Object.fromEntries(drafts.map((key) => [key, null]));
    if (history === sent) write(absorbed);
    else this.draft(absorbed);
  }

  keep() {
    const { history } = this.painting;
    // The subject as it was found is nobody's work, but is what the first edit sets out from.
    if (!this.kept && !history.undo.length && !history.redo.length) this.base.step = history.step;
    else if (history !== this.kept) this.draft();
  }

  draft(others = {}) {
    const { key, base, painting } = this;
    this.kept = painting.history;
    write({ ...others, [key]: { version: VERSION, time: Date.now(), key, base, ...this.kept } });
    unsent.add(this);
    sendAll(SETTLE_MS);
  }

  async send() {
    const { picture, painting, kept } = this;
    const record = { version: VERSION, time: Date.now(), ...kept };
    try {
      const headers = { "If-Match": this.base.tag };
      const response = await request(`paintings/${picture.id}`, { json: record, method: "PUT", headers });
      this.base = { tag: response.headers.get("ETag"), step: kept.step };
    } catch (error) {
      if (error.status !== CHANGED_SINCE) throw error;
      const { tag, record: other } = await onServer(picture);
      const [from, theirs] = [this.base.step, other && historyOf(other)];
      this.base = { tag, step: theirs?.step ?? from };
      if (theirs) {
        painting.adopt(merged(from, painting.history, theirs));
        notify(`${picture.file.name} was also painted elsewhere. It now has both sets of changes.`);
      }
      return this.draft();
    }
    if (this.kept !== kept) return this.draft();
    unsent.delete(this);
    await write({ [this.key]: null, [picture.id]: record });
  }
}

const sendAll = lane("saving", async () => {
  for (const keeper of [...unsent]) await keeper.send();
  dismiss("saving");
});

/** The picture's painting, which saves itself from now on. `found` is what `saved` gave. */
export const keptPainting = (picture, found) => new Keeper(picture, found).painting;
