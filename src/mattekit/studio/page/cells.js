// The selection as the page holds it: one byte a pixel, at the picture's full size. cells.py reads the same values.

export const BLANK = 0; // not marked yet. It counts as unknown, but has no tint, and a fill stops at its edge
export const REMOVE = 1;
export const UNKNOWN = 2;
export const KEEP = 3; // unknown too while the object is called transparent
export const SHEER = 4; // unknown, and a part of the subject
export const SOLID = 5; // kept, even in a transparent object
export const INNER = 6; // unknown, just inside the selection's outline
export const OUTER = 7; // unknown, just outside it
export const LABEL = 7; // the bits that hold one of the above
export const PAINTED = 8; // set by hand, so a click elsewhere leaves it alone

/** For each label, the one that it looks like. */
export const looks = ({ transparent }) => [BLANK, REMOVE, UNKNOWN, transparent ? SHEER : KEEP, SHEER, KEEP, UNKNOWN, UNKNOWN];

export const labelsIn = ({ runs }) => new Set(runs.filter((_, index) => !(index & 1)).map((value) => value & LABEL));

/** What must still be marked, beside these labels, before a matte means anything: "keep", "remove" or nothing. */
export function missingFrom(labels) {
  if (!labels.has(BLANK)) return null;
  if (![KEEP, SHEER, SOLID].some((label) => labels.has(label))) return "keep";
  return labels.has(REMOVE) ? null : "remove";
}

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

/** Set the connected area that looks like the pixel at (x, y). */
export function floodFill({ cells, width }, look, x, y, value) {
  const seeds = [y * width + x];
  const area = look[cells[seeds[0]] & LABEL];
  if (area === look[value & LABEL]) return;
  const matches = (index) => look[cells[index] & LABEL] === area;
  while (seeds.length) {
    let left = seeds.pop();
    if (!matches(left)) continue;
    const rowStart = left - (left % width);
    let right = left;
    while (left > rowStart && matches(left - 1)) left--;
    while (right < rowStart + width && matches(right)) right++;
    cells.fill(value, left, right);
    for (const step of [-width, width]) {
      if (left + step < 0 || left + step >= cells.length) continue;
      for (let index = left + step, inside = false; index < right + step; index++) {
        const wasInside = inside;
        inside = matches(index);
        if (inside && !wasInside) seeds.push(index);
      }
    }
  }
}
