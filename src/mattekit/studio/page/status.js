// Says what to do next, what is being waited for, and whether the stage shows the export.

import { element, fromTemplate } from "./dom.js";
import { progress } from "./results.js";
import { state, watch } from "./state.js";

function nextStep() {
  const { painting, tool } = state;
  if (!painting?.missing || painting.waiting.length) return "";
  if (painting.missing === "remove") {
    return tool === "fill" ? "Now fill the outside with Remove" : "Now mark some background with Remove, or press Find the edge";
  }
  if (tool === "select") return "Click the subject, or drag a box round it";
  return tool === "fill" ? "Fill the inside of your outline with Keep" : "Mark the inside of the subject with Keep";
}

watch(["painting", "revision", "tool"], () => (element("next").textContent = nextStep()));

const pills = new Map();

watch(["busy"], () => {
  for (const [task, pill] of pills) if (!state.busy.includes(task) && pills.delete(task)) pill.remove();
  for (const task of state.busy) {
    if (!pills.has(task)) {
      pills.set(task, element("tasks").appendChild(fromTemplate("task")));
      pills.get(task).querySelector("button").addEventListener("click", () => task.controller.abort());
    }
    pills.get(task).querySelector(".words").textContent = `${task.words}…`;
  }
  element("stage").ariaBusy = state.busy.length > 0;
});

watch(["preview", "exact", "solving", "halted", "revision", "method", "camera", "view"], () => {
  if (!state.picture) return;
  const shows = progress();
  const [exact, halted] = [shows === "exact", shows !== "exact" && state.halted];
  const pill = element("fidelity");
  pill.hidden = shows === "photo" || state.view === "guide";
  pill.dataset.state = exact ? "exact" : halted ? "halted" : "working";
  pill.querySelector(".words").textContent = exact ? "Done: exactly as exported" : halted ? "Preview only" : "Preview. Finishing…";
  Object.assign(pill.querySelector("button"), { hidden: exact, textContent: halted ? "Finish" : "Cancel" });
});
