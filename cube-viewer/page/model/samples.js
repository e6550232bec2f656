// The flat profile of INSTR_SAMPLE. docs/formats/results.md describes its member.

/**
 * @typedef {{samples: number, seconds: number}} Weight
 * @typedef {Weight & {file?: string, line?: number, function: number}} SampledLine
 * @typedef {Weight & {hz: number, lost_seconds: number, binaries: {path: string}[],
 *   functions: (Weight & {name: string, binary: number})[], lines: SampledLine[]}} Samples
 */

/**
 * @param {Samples} samples
 * @param {Weight} part
 */
export function shareOf(samples, part) {
  return samples.seconds > 0 ? part.seconds / samples.seconds : 0;
}

/**
 * Each line's share of the whole run, over all the functions that it was inlined into.
 * @param {Samples} samples
 * @param {string} path
 */
export function sharesByLine(samples, path) {
  /** @type {Map<number, number>} */
  const shares = new Map();
  for (const row of samples.lines) {
    if (row.file === path && row.line)
      shares.set(row.line, (shares.get(row.line) ?? 0) + shareOf(samples, row));
  }
  return shares;
}
