// The trimap as the page holds it: one byte a pixel, at the picture's full size.

export const BLANK = 0; // not marked yet. It counts as unknown, but has no tint, and a fill stops at its edge
export const REMOVE = 1;
export const UNKNOWN = 2;
export const KEEP = 3;
export const SHEER = 4; // kept until the object was called transparent, and unknown while it is
export const LABEL = 7; // the bits that hold one of the above
export const PAINTED = 8; // set by hand, so a new selection leaves it alone

export const LABELS = { keep: KEEP, unknown: UNKNOWN, remove: REMOVE };

const GREYS = [128, 0, 128, 255, 128];
const FROM_GREY = { 0: REMOVE, 128: UNKNOWN, 255: KEEP };

/** Runs are [value, length, value, length, …] in row order. History, storage and requests all use them. */
export function toRuns(cells) {
  const runs = [];
  const words = new Uint32Array(cells.buffer, 0, cells.length >> 2);
  for (let start = 0, end = 0; start < cells.length; start = end) {
    const value = cells[start];
    while (end & 3 && end < cells.length && cells[end] === value) end++;
    if (!(end & 3)) {
      let word = end >> 2;
      while (word < words.length && words[word] === value * 0x01010101) word++;
      end = word << 2;
    }
    while (end < cells.length && cells[end] === value) end++;
    runs.push(value, end - start);
  }
  return runs;
}

export function eachRun(runs, visit) {
  for (let index = 0, start = 0; index < runs.length; start += runs[index + 1], index += 2) {
    visit(runs[index], start, start + runs[index + 1]);
  }
}

export const mapRuns = (runs, change) => runs.map((number, index) => (index & 1 ? number : change(number)));
export const toGreys = (runs) => mapRuns(runs, (value) => GREYS[value & LABEL]);
export const fromGreys = (runs) => mapRuns(runs, (grey) => FROM_GREY[grey]);

/** Set every pixel whose centre is within `radius` of the segment. The shape is convex: one span a row. */
export function drawSegment({ cells, width, height }, [ax, ay], [bx, by], radius, value) {
  const length = Math.hypot(bx - ax, by - ay) || 1;
  const [nx, ny] = [((ay - by) / length) * radius, ((bx - ax) / length) * radius];
  const last = Math.min(Math.ceil(Math.max(ay, by) + radius), height);
  for (let row = Math.max(Math.floor(Math.min(ay, by) - radius), 0); row < last; row++) {
    const y = row + 0.5;
    const crossings = [];
    for (const [cx, cy] of [[ax, ay], [bx, by]]) {
      const half = Math.sqrt(radius ** 2 - (y - cy) ** 2);
      if (half >= 0) crossings.push(cx - half, cx + half);
    }
    for (const side of [1, -1]) {
      const along = (y - ay - side * ny) / (by - ay);
      if (along >= 0 && along <= 1) crossings.push(ax + side * nx + along * (bx - ax));
    }
    const left = Math.max(Math.ceil(Math.min(...crossings) - 0.5), 0);
    const right = Math.min(Math.floor(Math.max(...crossings) - 0.5) + 1, width);
    if (left < right) cells.fill(value, row * width + left, row * width + right);
  }
}

/** Set the connected area that has the same label as the pixel at (x, y). */
export function floodFill({ cells, width }, x, y, value) {
  const seeds = [y * width + x];
  const label = cells[seeds[0]] & LABEL;
  if (label === (value & LABEL)) return;
  while (seeds.length) {
    let left = seeds.pop();
    if ((cells[left] & LABEL) !== label) continue;
    const rowStart = left - (left % width);
    let right = left;
    while (left > rowStart && (cells[left - 1] & LABEL) === label) left--;
    while (right < rowStart + width && (cells[right] & LABEL) === label) right++;
    cells.fill(value, left, right);
    for (const step of [-width, width]) {
      if (left + step < 0 || left + step >= cells.length) continue;
      for (let index = left + step, inside = false; index < right + step; index++) {
        const matches = (cells[index] & LABEL) === label;
        if (matches && !inside) seeds.push(index);
        inside = matches;
      }
    }
  }
}
