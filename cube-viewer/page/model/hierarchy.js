// The shape of a tree, and how values add up along it.

/** @typedef {'sum' | 'min' | 'max'} Aggregation */

/**
 * For minima and maxima, 0 means that there is no value.
 * @param {Aggregation} aggregation
 * @param {number} a
 * @param {number} b
 */
export function combine(aggregation, a, b) {
  if (aggregation === 'sum' || a === 0 || b === 0) return a + b;
  return aggregation === 'min' ? Math.min(a, b) : Math.max(a, b);
}

/** @param {Iterable<number>} values */
export function largestMagnitude(values) {
  let largest = 0;
  for (const value of values) if (Math.abs(value) > largest) largest = Math.abs(value);
  return largest;
}

/** @param {Iterable<number>} values */
export function sumOfMagnitudes(values) {
  let sum = 0;
  for (const value of values) sum += Math.abs(value);
  return sum;
}

/** Nodes are numbered from 0, each after its parent. No walk recurses: call trees can be deep. */
export class Hierarchy {
  /**
   * @param {number[]} parents -1 for a root
   * @param {(node: number) => boolean} [isListed] others are nobody's child, and no root
   */
  constructor(parents, isListed = () => true) {
    this.parents = parents;
    this.size = parents.length;
    this.depths = new Int32Array(this.size);
    /** @type {number[]} */
    this.roots = [];
    /** @type {number[][]} */
    this.children = parents.map(() => []);
    parents.forEach((parent, node) => {
      if (parent >= 0) this.depths[node] = this.depths[parent] + 1;
      if (isListed(node)) (parent < 0 ? this.roots : this.children[parent]).push(node);
    });
  }

  /** @param {number} node */
  has(node) {
    return Number.isInteger(node) && node >= 0 && node < this.size;
  }

  /**
   * From the root down to `node`, inclusive.
   * @param {number} node
   */
  pathTo(node) {
    const path = [];
    for (let at = node; at >= 0; at = this.parents[at]) path.push(at);
    return path.reverse();
  }

  /** @param {number} node */
  rootOf(node) {
    return this.pathTo(node)[0];
  }

  /**
   * `node` and all below it.
   * @param {number} node
   */
  subtree(node) {
    const nodes = [node];
    for (const next of nodes) for (const child of this.children[next]) nodes.push(child);
    return nodes;
  }

  /**
   * Each node's value together with those below it.
   * @param {Float64Array} own
   * @param {Aggregation} aggregation
   */
  accumulate(own, aggregation) {
    const totals = own.slice();
    for (let node = this.size - 1; node > 0; node--) {
      const parent = this.parents[node];
      if (parent >= 0) totals[parent] = combine(aggregation, totals[parent], totals[node]);
    }
    return totals;
  }
}
