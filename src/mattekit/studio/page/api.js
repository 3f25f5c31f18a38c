// Requests to the server.

import { complain, dismiss, notify } from "./messages.js";

const token = new URLSearchParams(location.search).get("token");
const FORBIDDEN = 403;
const GONE = 410;

/** Tells one run of the server from the next. */
export const run = token.slice(0, 6);

export class ConnectionError extends Error {
  topic = "connection";
}

async function send(path, options) {
  try {
    return await fetch(`/api/${path}`, { ...options, headers: { ...options.headers, "X-Token": token } });
  } catch {
    throw new ConnectionError(
      "The studio is not answering. You can go on painting: everything is kept in this browser. " +
        "If mattekit studio has stopped, start it again.",
    );
  }
}

/** `pictures` are those that the request names: the server holds only a few, so it may ask for them again. */
export async function request(path, { json, pictures = [], quiet = false, ...rest } = {}) {
  const options = json
    ? { method: "POST", body: JSON.stringify(json), headers: { "Content-Type": "application/json" }, ...rest }
    : rest;
  let response = await send(path, options);
  if (response.status === GONE && pictures.length) {
    for (const picture of pictures) await upload(picture.file);
    response = await send(path, options);
  }
  if (response.status === FORBIDDEN) throw Object.assign(new Error(await response.text()), { topic: "connection" });
  dismiss("connection");
  if (!response.ok) throw new Error(await response.text());
  if (!quiet) JSON.parse(response.headers.get("X-Notices") ?? "[]").forEach(notify);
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

/** The query and the options that send a file. */
export function sending(file) {
  if (file.size > settings.upload_limit) {
    throw new Error(`${file.name} is over the studio's limit of ${settings.upload_limit / 2 ** 20} MiB.`);
  }
  return [new URLSearchParams({ name: file.name }), { method: "POST", body: file }];
}

export async function upload(file) {
  const [query, options] = sending(file);
  return { ...(await (await request(`pictures?${query}`, options)).json()), file };
}

/** A picture from the server, and the part of the photograph that it covers. */
export async function layer(picture, path, json) {
  const response = await requestFor(picture, path, { json, quiet: true });
  const bitmap = await createImageBitmap(await response.blob());
  return { bitmap, region: JSON.parse(response.headers.get("X-Region")) };
}
