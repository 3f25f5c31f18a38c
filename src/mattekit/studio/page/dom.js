export const element = (id) => document.getElementById(id);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** Call `use` with the file that someone picks, even if it is the same file as last time. */
export function onFile(id, use) {
  const input = element(id);
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = "";
    if (file) use(file);
  });
}
