// The metric, call, flat and system trees. Each shows what is selected in those to its left.

import { baseName, formatPercent, shortName } from '#viewer/model/format.js';
import { sumOfMagnitudes } from '#viewer/model/hierarchy.js';
import { selectedItems } from '#viewer/model/values.js';
import { TreeView } from '#viewer/ui/tree-view.js';

/** @import { Session } from '#viewer/model/session.js' */
/** @import { Breakdown } from '#viewer/model/values.js' */
/** @import { TreeNumbers } from '#viewer/ui/tree-view.js' */
/** @import { View } from '#viewer/views/index.js' */

const ALL_MODES = ['absolute', 'total', 'selection', 'peer'];
const EXACT_DIGITS = 6;

/**
 * What 100% of a metric's tree is: its root's value. In a difference gains and losses cancel, so
 * there it is the sum of their sizes.
 * @param {Session} session
 * @param {number} metric
 */
function totalOf({ result, metricValues }, metric) {
  const root = result.metricTree.rootOf(metric);
  const { metrics } = result;
  if (metrics[metric].aggregation !== 'sum') return null;
  const id = metrics[root].aggregation === 'sum' ? root : metric;
  return result.isDifference ? sumOfMagnitudes(result.byCnode(id)) : metricValues.total[id];
}

/**
 * The largest magnitude among each node's peers.
 * @param {Float64Array} totals
 * @param {(node: number) => number} peerGroup
 */
function largestPeer(totals, peerGroup) {
  const largest = new Map();
  totals.forEach((total, node) => {
    const group = peerGroup(node);
    largest.set(group, Math.max(largest.get(group) ?? 0, Math.abs(total)));
  });
  return (/** @type {number} */ node) => largest.get(peerGroup(node));
}

/**
 * @param {Session} session
 * @param {'call' | 'flat' | 'system'} id
 * @param {Breakdown} breakdown
 * @returns {TreeNumbers}
 */
function linkedNumbers(session, id, breakdown) {
  const state = session.trees[id];
  const { depths, parents } = state.tree;
  const values = breakdown.along(state.tree, session.groups[id]);
  const peer = largestPeer(values.total, (node) => (id === 'system' ? depths : parents)[node]);
  const summed = session.metric.aggregation === 'sum';
  const signed = session.result.isDifference;
  const total = totalOf(session, session.trees.metric.current);
  const whole = signed ? sumOfMagnitudes(breakdown.items) : breakdown.total();
  const selection = summed ? whole : null;
  const items = selectedItems(state, session.groups[id]);
  const [selected] = breakdown.over([items]);
  const share = summed && whole !== 0 ? ` · ${formatPercent(selected / whole, signed)}` : '';
  return {
    values,
    unit: () => session.metric.unit,
    whole: (mode, node) => (mode === 'peer' ? peer(node) : mode === 'total' ? total : selection),
    colourMode: id === 'system' || !summed ? 'peer' : 'selection',
    selection: items.length > 0 ? session.format(selected, EXACT_DIGITS) + share : '',
  };
}

/**
 * Whether its computation is an estimate from call-stack samples.
 * @param {Session['result']} result
 * @param {number} cnode
 */
function isSampled(result, cnode) {
  return (
    result.region(cnode).paradigm === 'sampling' &&
    result.metrics.some(({ name }) => name === 'stack_samples')
  );
}

/**
 * @param {Session} session
 * @param {number} cnode
 */
function callDetail({ result }, cnode) {
  const { file, line } = result.cnodes[cnode];
  if (result.region(cnode).throttled) return 'throttled';
  if (isSampled(result, cnode)) return 'sampled';
  return file && line > 0 ? `${baseName(file)}:${line}` : '';
}

/** @type {View} */
export const metricTree = {
  id: 'metrics',
  title: 'Metrics',
  place: 'metric',
  create(session) {
    const { metrics } = session.result;
    /** @type {Map<number, number | null>} */
    const totals = new Map();
    const whole = (/** @type {number} */ metric) => {
      if (!totals.has(metric)) totals.set(metric, totalOf(session, metric));
      return totals.get(metric) ?? null;
    };
    return new TreeView(session, {
      id: 'metric',
      label: 'Metrics',
      modes: ['absolute', 'total'],
      name: (metric) => metrics[metric].title,
      keywords: (metric) => metrics[metric].name,
      detail: (metric) => ('instr.partial' in metrics[metric].attrs ? 'partial' : ''),
      numbers: () => ({
        values: session.metricValues,
        unit: (metric) => metrics[metric].unit,
        whole: (_, metric) => whole(metric),
        colourMode: 'total',
        selection: session.format(session.byCallPath().total(), EXACT_DIGITS),
      }),
    });
  },
};

/** @type {View} */
export const callTree = {
  id: 'calls',
  title: 'Call tree',
  place: 'call',
  create: (session) =>
    new TreeView(session, {
      id: 'call',
      label: 'Call tree',
      modes: ALL_MODES,
      name: (cnode) => session.result.callName(cnode),
      storedName: (cnode) => session.result.storedName(cnode),
      detail: (cnode) => callDetail(session, cnode),
      numbers: () => linkedNumbers(session, 'call', session.byCallPath()),
    }),
};

/** @type {View} */
export const flatProfile = {
  id: 'flat',
  title: 'Flat profile',
  place: 'call',
  create(session) {
    const { result } = session;
    const { regions } = result.flat;
    const caller = (/** @type {number} */ cnode) => {
      const { parent } = result.cnodes[cnode];
      return parent < 0 ? 'as a root' : `from ${shortName(result.callName(parent))}`;
    };
    return new TreeView(session, {
      id: 'flat',
      label: 'Flat profile',
      modes: ALL_MODES,
      sortByValue: true,
      name: (node) => {
        if (node >= regions.length) return caller(node - regions.length);
        const { name, demangled = name } = result.definitions.regions[regions[node]];
        return demangled;
      },
      detail: (node) => (node < regions.length ? '' : callDetail(session, node - regions.length)),
      numbers: () => linkedNumbers(session, 'flat', session.byCallPath()),
    });
  },
};

/** @type {View} */
export const systemTree = {
  id: 'system',
  title: 'System',
  place: 'system',
  create: (session) =>
    new TreeView(session, {
      id: 'system',
      label: 'System tree',
      modes: ALL_MODES,
      name: (node) => {
        const { name, locations } = session.result.system.entries[node];
        return name + (locations.length > 0 ? session.result.groupMark(locations[0]) : '');
      },
      numbers: async () => linkedNumbers(session, 'system', await session.byLocation()),
    }),
};
