// The arithmetic of the linked trees: from the selections to the numbers shown.

import { combine } from '#viewer/model/hierarchy.js';

/** @import { Hierarchy } from '#viewer/model/hierarchy.js' */
/** @import { CallTerm, Result } from '#viewer/model/result.js' */
/** @import { TreeState, TreeValues } from '#viewer/model/tree-state.js' */

/**
 * A signed sum of metrics: each one's id and factor. A ratio, minimum or maximum stands alone.
 * @typedef {Map<number, number>} MetricTerms
 */

/** A difference this much smaller than its operands is rounding error. */
const NOISE = 1e-12;

/**
 * @param {Result} result
 * @param {number} a
 * @param {number} b
 */
export function canAdd({ metrics }, a, b) {
  const summed = metrics[a].aggregation === 'sum' && metrics[b].aggregation === 'sum';
  return summed && metrics[a].unit === metrics[b].unit;
}

/**
 * @param {Result} result
 * @param {Iterable<number>} metrics
 * @param {(metric: number) => boolean} [isOpen] an open metric leaves out its children
 * @returns {MetricTerms}
 */
export function metricTerms(result, metrics, isOpen = () => false) {
  const terms = new Map();
  const add = (/** @type {number} */ metric, /** @type {number} */ factor) => {
    const sum = (terms.get(metric) ?? 0) + factor;
    if (sum === 0) terms.delete(metric);
    else terms.set(metric, sum);
  };
  for (const metric of metrics) {
    add(metric, 1);
    if (!isOpen(metric)) continue;
    for (const child of result.metricTree.children[metric]) {
      if (canAdd(result, metric, child)) add(child, -1);
    }
  }
  return terms;
}

/**
 * The metrics whose stored values `terms` needs.
 * @param {Result} result
 * @param {MetricTerms} terms
 */
function operands(result, terms) {
  return [...terms.keys()].flatMap((id) => {
    const metric = result.metrics[id];
    return metric.aggregation === 'ratio' ? [metric.numerator, metric.denominator] : [id];
  });
}

/**
 * Evaluates `terms` element by element. `read` has aggregated already, so ratios come out right.
 * @param {Result} result
 * @param {MetricTerms} terms
 * @param {(metric: number) => Float64Array} read
 */
function evaluate(result, terms, read) {
  const [first] = terms.keys();
  const arrays = operands(result, terms).map(read);
  if (result.metrics[first].aggregation === 'ratio') {
    const [above, below] = arrays;
    return above.map((value, i) => (below[i] === 0 ? 0 : value / below[i]));
  }
  const factors = [...terms.values()];
  return arrays[0].map((_, i) => {
    let sum = 0;
    let magnitude = 0;
    for (let k = 0; k < arrays.length; k++) {
      sum += factors[k] * arrays[k][i];
      magnitude += Math.abs(arrays[k][i]);
    }
    return Math.abs(sum) < NOISE * magnitude ? 0 : sum;
  });
}

/** Some metrics' values by call path or by location, which can be gathered in any grouping. */
export class Breakdown {
  /**
   * @param {Result} result
   * @param {MetricTerms} terms
   * @param {(metric: number) => Float64Array} read a stored metric's value for each item
   */
  constructor(result, terms, read) {
    this.result = result;
    this.terms = terms;
    this.read = read;
    /** One value for each call path (without callees) or location. */
    this.items = evaluate(result, terms, read);
  }

  /**
   * One value for each group of items.
   * @param {number[][]} groups
   */
  over(groups) {
    return evaluate(this.result, this.terms, (metric) => this.#gather(metric, groups));
  }

  total() {
    return this.over([Array.from(this.items.keys())])[0];
  }

  /**
   * @param {Hierarchy} tree
   * @param {number[][]} groups the items that belong to each node itself
   * @returns {TreeValues}
   */
  along(tree, groups) {
    const accumulate = (/** @type {number} */ metric) =>
      tree.accumulate(this.#gather(metric, groups), this.result.aggregation(metric));
    return { own: this.over(groups), total: evaluate(this.result, this.terms, accumulate) };
  }

  /**
   * @param {number} metric
   * @param {number[][]} groups
   */
  #gather(metric, groups) {
    const aggregation = this.result.aggregation(metric);
    const values = this.read(metric);
    const gathered = new Float64Array(groups.length);
    groups.forEach((group, i) => {
      for (const item of group) gathered[i] = combine(aggregation, gathered[i], values[item]);
    });
    return gathered;
  }
}

/**
 * @param {Result} result
 * @param {MetricTerms} terms
 * @param {Float64Array[]} arrays one for each of the operands
 */
function breakdownOf(result, terms, arrays) {
  const ids = operands(result, terms);
  return new Breakdown(result, terms, (metric) => arrays[ids.indexOf(metric)]);
}

/**
 * @param {Result} result
 * @param {MetricTerms} terms
 */
export function byCallPath(result, terms) {
  const arrays = operands(result, terms).map((metric) => result.byCnode(metric));
  return breakdownOf(result, terms, arrays);
}

/**
 * @param {Result} result
 * @param {MetricTerms} terms
 * @param {CallTerm[]} calls
 */
export async function byLocation(result, terms, calls) {
  const reads = operands(result, terms).map((metric) => result.byLocation(metric, calls));
  return breakdownOf(result, terms, await Promise.all(reads));
}

/**
 * @param {Result} result
 * @returns {TreeValues}
 */
export function metricTreeValues(result) {
  const totals = result.metrics.map(({ own }, id) => {
    const aggregation = result.aggregation(id);
    let total = 0;
    for (const value of own.totals) total = combine(aggregation, total, value ?? NaN);
    return Float64Array.of(total);
  });
  const values = (/** @type {boolean} */ open) =>
    Float64Array.from(result.metrics.keys(), (id) => {
      return evaluate(
        result,
        metricTerms(result, [id], () => open),
        (m) => totals[m],
      )[0];
    });
  return { own: values(true), total: values(false) };
}

/**
 * @param {Breakdown} calls
 * @returns {TreeValues}
 */
export function callTreeValues(calls) {
  const { callTree, cnodes } = calls.result;
  return calls.along(
    callTree,
    cnodes.map((_, cnode) => [cnode]),
  );
}

/**
 * The items that the selected nodes stand for.
 * @param {TreeState} state
 * @param {number[][]} groups the items that belong to each node itself
 */
export function selectedItems(state, groups) {
  return [...state.selected]
    .flatMap((node) => (state.isOpen(node) ? [node] : state.tree.subtree(node)))
    .flatMap((node) => groups[node]);
}
