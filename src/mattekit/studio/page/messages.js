// Errors and notices, shown over the stage. Each topic has at most one, so repeats do not pile up.

import { element } from "./dom.js";

const NOTICE_MS = 7000;
const shown = new Map();

export function dismiss(topic) {
  shown.get(topic)?.remove();
  shown.delete(topic);
}

function show(topic, words, kind) {
  dismiss(topic);
  const message = element("message").content.firstElementChild.cloneNode(true);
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

export function complain(topic, error) {
  show(error.topic ?? topic, error.message, "error");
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
