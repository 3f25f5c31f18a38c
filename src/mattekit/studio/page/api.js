// Requests to the server.

import { complain, dismiss, notify } from "./messages.js";

export const token = new URLSearchParams(location.search).get("token");
const FORBIDDEN = 403;
const GONE = 410;

export class ConnectionError extends Error {
  topic = "connection";
}

async function send(path, options) {
  try {
    return await fetch(`/api/${path}`, { ...options, headers: { ...options.headers, "X-Token": token } });
  } catch {
    options.signal?.throwIfAborted();
    throw new ConnectionError(
      "The studio is not answering. You can go on painting: everything is kept in this browser. " +
        "If the studio has stopped, start it again.",
    );
  }
}

export const noticesOf = (response) => JSON.parse(response.headers.get("X-Notices") ?? "[]");

/** `pictures` are those that the request names: the server holds only a few, so it may ask for them again. */
export async function request(path, { json, pictures = [], quiet = false, ...options } = {}) {
  if (json) {
    const headers = { "Content-Type": "application/json", ...options.headers };
    options = { method: "POST", ...options, headers, body: JSON.stringify(json) };
  }
  let response = await send(path, options);
  if (response.status === GONE && pictures.length) {
    for (const { file, passing } of pictures) await upload(file, { passing, quiet: true, signal: options.signal });
    response = await send(path, options);
  }
  const { status } = response;
  if (status === FORBIDDEN) throw Object.assign(new Error(await response.text()), { topic: "connection" });
  dismiss("connection");
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status });
  if (!quiet) noticesOf(response).forEach(notify);
  return response;
}

export function requestFor(picture, path, { pictures = [], ...options } = {}) {
  return request(`pictures/${picture.id}/${path}`, { ...options, pictures: [picture, ...pictures] });
}

export const settings = await request("settings").then(
  (response) => response.json(),
  (error) => {
    complain("connection", error);
    throw error;
  },
);

export function checkSize(file) {
  if (file.size > settings.upload_limit) {
    throw new Error(`${file.name} is over the studio's limit of ${settings.upload_limit / 2 ** 20} MiB.`);
  }
}

/** What to catch the browser's own error with. */
export const unreadable = (file) => () => {
  throw new Error(`${file.name} cannot be read. It may have been moved or changed.`);
};

/** A `passing` picture is needed only for a moment, and does not push out those being worked on. */
export async function upload(chosen, { passing = false, ...options } = {}) {
  checkSize(chosen);
  // A copy, since a chosen file becomes unreadable once it changes on disk.
  const bytes = await chosen.arrayBuffer().catch(unreadable(chosen));
  const file = new File([bytes], chosen.name);
  const query = new URLSearchParams({ name: file.name, passing });
  const response = await request(`pictures?${query}`, { method: "POST", body: file, ...options });
  return { ...(await response.json()), file, passing, notices: noticesOf(response) };
}

/** Pixels from the server, and where they lie. */
export async function layer(picture, path, options) {
  const response = await requestFor(picture, path, { quiet: true, ...options });
  const bitmap = await createImageBitmap(await response.blob());
  return { bitmap, ...JSON.parse(response.headers.get("X-Layer")) };
}
