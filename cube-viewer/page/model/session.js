// All that the user has chosen, and the values that follow from it. The URL's fragment holds it.

import { fromRanges, formatValue, toRanges } from '#viewer/model/format.js';
import { TreeState } from '#viewer/model/tree-state.js';
import * as values from '#viewer/model/values.js';

/** @import { CallTerm, Result } from '#viewer/model/result.js' */
/** @import { Breakdown } from '#viewer/model/values.js' */

/**
 * @typedef {{metric?: string, cnode?: number, ranks?: number[], locations?: number[],
 *   seconds?: number}} Target
 */

/** With more processes than this, the system tree starts with its nodes collapsed. */
const LISTED_PROCESSES = 256;

export class Session {
  /**
   * Everything but the trees' nodes. A view names its keys "VIEW.KEY".
   * @type {Map<string, string>}
   */
  settings = new Map();
  /** @type {(newPlace: boolean) => void} */
  onChange = () => {};
  /** @type {{key: string, breakdown: Promise<Breakdown>} | null} */
  #located = null;

  /** @param {Result} result */
  constructor(result) {
    this.result = result;
    this.metricValues = values.metricTreeValues(result);
    this.trees = {
      metric: new TreeState(result.metricTree),
      call: new TreeState(result.callTree),
      flat: new TreeState(result.flat.tree),
      system: new TreeState(result.system.tree),
    };
    const callGroups = result.cnodes.map((_, cnode) => [cnode]);
    /** The call paths or locations that belong to each node of a tree. */
    this.groups = {
      call: callGroups,
      flat: [...result.flat.regions.map(() => []), ...callGroups],
      system: result.system.entries.map((entry) => entry.locations),
    };
    this.restore('');
  }

  /** @param {boolean} [newPlace] whether the browser's Back button should undo the change */
  changed(newPlace = false) {
    this.onChange(newPlace);
  }

  /**
   * @param {string} key
   * @param {string} [fallback]
   */
  get(key, fallback = '') {
    return this.settings.get(key) ?? fallback;
  }

  /**
   * @param {string} key
   * @param {number} fallback
   */
  getNumber(key, fallback) {
    const number = parseFloat(this.get(key));
    return Number.isFinite(number) ? number : fallback;
  }

  /**
   * @param {Record<string, string | number>} settings an empty string restores the default
   * @param {boolean} [newPlace]
   */
  set(settings, newPlace = false) {
    for (const [key, value] of Object.entries(settings)) {
      if (value === '') this.settings.delete(key);
      else this.settings.set(key, String(value));
    }
    this.changed(newPlace);
  }

  /** The metric selected last. All selected ones share its unit. */
  get metric() {
    return this.result.metrics[this.trees.metric.current];
  }

  /**
   * A value of the selected metric.
   * @param {number} value
   * @param {number} [digits]
   */
  format(value, digits) {
    return formatValue(value, this.metric.unit, { signed: this.result.isDifference, digits });
  }

  metricTerms() {
    const state = this.trees.metric;
    return values.metricTerms(this.result, state.selected, (metric) => state.isOpen(metric));
  }

  /** @returns {CallTerm[]} */
  callTerms() {
    const { call, flat } = this.trees;
    if (this.get('call') === 'flat') {
      const cnodes = values.selectedItems(flat, this.groups.flat);
      return cnodes.map((cnode) => ({ cnode, withCallees: false }));
    }
    return [...call.selected].map((cnode) => ({ cnode, withCallees: !call.isOpen(cnode) }));
  }

  /** The call path selected last, or -1. */
  currentCnode() {
    const { call, flat } = this.trees;
    if (this.get('call') !== 'flat' || flat.current < 0) return call.current;
    const [entry = flat.current] = flat.tree.children[flat.current];
    return this.groups.flat[entry][0];
  }

  /** The selected metrics by call path. */
  byCallPath() {
    return values.byCallPath(this.result, this.metricTerms());
  }

  /**
   * The selected metrics and call paths by location. If the selection changes meanwhile, the
   * answer is for the new one.
   */
  async byLocation() {
    for (;;) {
      const asked = this.#locate();
      const breakdown = await asked;
      if (asked === this.#locate()) return breakdown;
    }
  }

  #locate() {
    const terms = this.metricTerms();
    const calls = this.callTerms();
    const key = JSON.stringify([[...terms], calls]);
    if (this.#located?.key !== key) {
      this.#located = { key, breakdown: values.byLocation(this.result, terms, calls) };
    }
    return this.#located.breakdown;
  }

  /** Empty if the selection is only an expanded machine or node. */
  selectedLocations() {
    return new Set(values.selectedItems(this.trees.system, this.groups.system));
  }

  /** @param {number[]} locations */
  selectLocations(locations) {
    const { entryOfLocation } = this.result.system;
    this.trees.system.select(locations.map((location) => entryOfLocation[location]));
  }

  /** @param {number[]} ranks */
  selectRanks(ranks) {
    const wanted = new Set(ranks);
    const { system } = this.trees;
    const { entries } = this.result.system;
    const nodes = [...entries.keys()].filter((node) => wanted.has(entries[node].rank));
    for (const node of nodes) system.open.delete(node);
    system.select(nodes);
  }

  /**
   * Goes to the trees, and selects what `target` names.
   * @param {Target} target
   */
  show({ metric: name, cnode = -1, ranks, locations, seconds }) {
    const { metric, call, system } = this.trees;
    const id = this.result.findMetric(name);
    if (id >= 0) {
      metric.select([id]);
      metric.open.delete(id);
    }
    if (call.tree.has(cnode)) {
      call.select([cnode]);
      if (seconds !== undefined) this.#openMetricToShow(seconds, cnode);
      // Show the call path's own value, unless all of it lies in the callees.
      if (this.byCallPath().items[cnode] !== 0) call.open.add(cnode);
      else call.open.delete(cnode);
    }
    if (locations?.length) this.selectLocations(locations);
    else if (ranks?.length) this.selectRanks(ranks);
    else system.select(system.tree.roots);
    this.set({ page: 'explore', call: '', wide: '', 'source.at': '' }, true);
  }

  /**
   * A finding may be about what a metric's children leave over, such as the transfer of messages
   * without the waiting for them. Expands the selected metric if that comes nearer its seconds.
   * @param {number} seconds
   * @param {number} cnode
   */
  #openMetricToShow(seconds, cnode) {
    const { current, open } = this.trees.metric;
    const error = () => Math.abs(this.byCallPath().items[cnode] - seconds);
    const whenCollapsed = error();
    open.add(current);
    if (error() >= whenCollapsed) open.delete(current);
  }

  #reset() {
    const { result, trees } = this;
    this.settings.clear();
    for (const state of Object.values(trees)) {
      state.open.clear();
      state.select(state.tree.roots.slice(0, 1));
    }
    trees.metric.select([result.mainMetric()]);
    trees.call.select(result.callTree.roots);
    const { nodes, processes } = result.definitions;
    nodes.forEach((node, id) => {
      if (processes.length <= LISTED_PROCESSES || node.parent < 0) trees.system.open.add(id);
    });
    if (processes.length === 1) trees.system.open.add(nodes.length);
  }

  /** The fragment, without its "#". */
  serialize() {
    const query = new URLSearchParams([...this.settings]);
    for (const [name, state] of Object.entries(this.trees)) {
      query.set(`${name}.selected`, toRanges(state.selected).join('.'));
      query.set(`${name}.open`, toRanges(state.open).join('.'));
    }
    return query.toString();
  }

  /**
   * Takes what it can from a fragment, which may be damaged or meant for another result.
   * @param {string} fragment
   */
  restore(fragment) {
    this.#reset();
    const query = new URLSearchParams(fragment);
    for (const [name, state] of Object.entries(this.trees)) {
      const take = (/** @type {string} */ key) => {
        const text = query.get(key);
        query.delete(key);
        return text === null ? null : fromRanges(text.split('.'), state.tree.size);
      };
      state.open = new Set(take(`${name}.open`) ?? state.open);
      const selected = take(`${name}.selected`);
      state.select(selected?.length ? selected : [...state.selected]);
    }
    this.keepMetricsAddable();
    this.settings = new Map(query);
  }

  /** Deselects the metrics that cannot be added to the one selected last. */
  keepMetricsAddable() {
    const state = this.trees.metric;
    const { current } = state;
    const addable = (/** @type {number} */ id) =>
      id === current || values.canAdd(this.result, id, current);
    state.select([...state.selected].filter(addable));
  }
}
