// Errors and notices, shown over the stage. Each topic has at most one, so repeats neither pile up nor blink.

import { element, fromTemplate } from "./dom.js";

const NOTICE_MS = 7000;
const LASTING = ["connection", "browser", "saving"]; // true of any picture
const shown = new Map();

export function dismiss(topic) {
  shown.get(topic)?.remove();
  shown.delete(topic);
}

export function dismissThePictures() {
  for (const topic of shown.keys()) if (!LASTING.includes(topic)) dismiss(topic);
}

function show(topic, words, kind) {
  if (shown.get(topic)?.textContent === words) return shown.get(topic);
  dismiss(topic);
  const message = fromTemplate("message");
  message.classList.add(kind);
  message.setAttribute("role", kind === "error" ? "alert" : "status");
  message.querySelector("p").textContent = words;
  message.querySelector("button").addEventListener("click", () => dismiss(topic));
  element("messages").append(message);
  shown.set(topic, message);
  return message;
}

export function notify(words) {
  const message = show(words, words, "notice");
  setTimeout(() => shown.get(words) === message && dismiss(words), NOTICE_MS);
}

export const warn = (topic, words) => show(topic, words, "warning");

export const wasCancelled = (error) => error.name === "AbortError";

export function complain(topic, error) {
  if (!wasCancelled(error)) show(error.topic ?? topic, error.message, "error");
}

/** Run `work`, and show its failure until it next succeeds. */
export async function reporting(topic, work) {
  try {
    await work();
    dismiss(topic);
  } catch (error) {
    complain(topic, error);
  }
}
