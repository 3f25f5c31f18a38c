// What the server is asked to make. The stage and the export both ask through here, so they cannot differ.

import { read } from "./database.js";
import { state } from "./state.js";

export const isClear = () => ["vivid", "checker"].includes(state.backdrop);

export const backdropColour = () => ({ black: "#000000", white: "#ffffff", colour: state.colour })[state.backdrop];

/** Everything but the picture's own step that decides an output. `kind` is cutout, composite, matte or trimap. */
export function lookOf(kind) {
  const { backdrop, scene, shadow, frame, across, down, margin } = state;
  if (kind === "trimap") return { kind };
  const framing = frame === "whole" ? null : { size: frame === "size" ? [across, down] : null, margin: margin / 100 };
  if (kind === "matte") return { kind, framing };
  const behind = backdrop === "picture" ? { scene: scene.id } : { colour: backdropColour() };
  return { kind: "cutout", framing, shadow, ...(kind === "composite" && behind) };
}

export const lookOnStage = () => lookOf(state.view === "matte" ? "matte" : isClear() ? "cutout" : "composite");

/** The plates of this visit, by id. The browser's store has the earlier ones. */
export const plates = new Map();

/** A request's options for a step: its body, and the pictures that it names. */
export async function asking(step, { method = state.method, ...others } = {}, scene = state.scene) {
  const pictures = others.look?.scene ? [scene] : [];
  if (step.plate) {
    const file = plates.get(step.plate) ?? (await read(`plate/${step.plate}`));
    if (!file) throw new Error("This picture’s empty plate was chosen in another browser. Choose it again, or remove it.");
    pictures.push({ file });
  }
  return { json: { step, method, ...others }, pictures };
}
