// Run-length coding: [value, length, value, length, …] in row order. History, storage and requests all use it.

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

/** The runs of `combine(a, b)` at each pixel of two pictures of one size. */
export function zipRuns(first, second, combine) {
  const runs = [];
  let [index, end] = [0, second[1]];
  eachRun(first, (a, start, stop) => {
    while (start < stop) {
      if (start === end) end += second[(index += 2) + 1];
      const [value, length] = [combine(a, second[index]), Math.min(stop, end) - start];
      if (runs.at(-2) === value) runs[runs.length - 1] += length;
      else runs.push(value, length);
      start += length;
    }
  });
  return runs;
}
