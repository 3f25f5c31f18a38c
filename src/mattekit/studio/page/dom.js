export const element = (id) => document.getElementById(id);

export const fromTemplate = (id) => element(id).content.firstElementChild.cloneNode(true);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Call `use` with the files that someone picks, even if they are the same as last time. */
export function onFiles(id, use) {
  const input = element(id);
  input.addEventListener("change", () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) use(files);
  });
}

/** Whether a menu, a list or the colour picker is open. */
export const hasMenuOpen = () => Boolean(document.querySelector(":is(:popover-open, select:open, input:open)"));
