// Choices that depend on nothing but a key.

import { createHash } from 'node:crypto';

export const upTo = (count) => Array.from({ length: count }, (_, i) => i);

const VERBS =
  'advect apply assemble blend build filter mix project refine relax scale smooth update';
const NOUNS = 'cells edges faces field fluxes forces grid halo mesh modes nodes pairs rows tiles';

export class Random {
  #drawn = 0;
  #names = new Set();

  constructor(key) {
    this.key = key;
  }

  between(low, high) {
    const bits = createHash('sha256')
      .update(`${this.key} ${this.#drawn++}`)
      .digest()
      .readUInt32BE();
    return low + (high - low) * (bits / 2 ** 32);
  }

  /** Includes both ends. */
  integer(low, high) {
    return Math.floor(this.between(low, high + 1));
  }

  pick(list) {
    return list[this.integer(0, list.length - 1)];
  }

  /** One, several or half of the numbers below `count`, in ascending order. */
  minority(count) {
    const half = Math.floor(count / 2);
    const size = Math.min(half, this.pick([1, 1, this.integer(2, 4), half]));
    const rest = upTo(count);
    const chosen = upTo(size).map(() => rest.splice(this.integer(0, rest.length - 1), 1)[0]);
    return chosen.sort((a, b) => a - b);
  }

  /** A function name that was not given out before. */
  name() {
    const name = `${this.pick(VERBS.split(' '))}_${this.pick(NOUNS.split(' '))}`;
    if (this.#names.has(name)) return this.name();
    this.#names.add(name);
    return name;
  }
}
