// One of the linked trees with its search, options and legend. views/trees.js supplies the values.

import { formatPercent, formatValue } from '#viewer/model/format.js';
import { Setting, iconButton, legend, menu } from '#viewer/ui/controls.js';
import { fill, h } from '#viewer/ui/dom.js';
import { scaleOf } from '#viewer/ui/theme.js';
import { TreeList } from '#viewer/ui/tree-list.js';

/** @import { Session } from '#viewer/model/session.js' */
/** @import { TreeValues } from '#viewer/model/tree-state.js' */
/** @import { Choices } from '#viewer/ui/controls.js' */

/**
 * @typedef {object} TreeNumbers
 * @property {TreeValues} values
 * @property {(node: number) => string} unit
 * @property {(mode: string, node: number) => number | null} whole what 100% is; null if a
 *   percentage would mean nothing
 * @property {string} colourMode the percentage that colours absolute values
 * @property {string} selection the selected nodes' value in words
 *
 * @typedef {object} TreeSource
 * @property {keyof Session['trees']} id
 * @property {string} label
 * @property {string[]} modes
 * @property {boolean} [sortByValue]
 * @property {(node: number) => string} name
 * @property {(node: number) => string} [storedName] for the tip and for CSV, if it can differ
 * @property {(node: number) => string} [detail]
 * @property {(node: number) => string} [keywords] searched besides the name
 * @property {() => TreeNumbers | Promise<TreeNumbers>} numbers
 */

/** @type {Choices} */
const MODES = [
  ['absolute', 'Absolute'],
  ['total', '% of total'],
  ['selection', '% of selection'],
  ['peer', '% of peers'],
];
/** @type {Record<string, string>} */
const LEGENDS = { total: 'of total', selection: 'of selection', peer: 'of largest peer' };
/** @type {Choices} */
const ORDERS = [
  ['natural', 'As defined'],
  ['value', 'By value'],
  ['name', 'By name'],
];
/** @type {Choices} */
const THRESHOLDS = [
  ['none', 'Nothing'],
  ['0', 'Zeros'],
  ['0.001', 'Below 0.1%'],
  ['0.01', 'Below 1%'],
  ['0.05', 'Below 5%'],
];
const SEARCH_DELAY_MILLISECONDS = 250;

const collator = new Intl.Collator('en', { numeric: true });

export class TreeView {
  /** @type {TreeNumbers | null} */
  numbers = null;
  #searchTimer = 0;

  /**
   * @param {Session} session
   * @param {TreeSource} source
   */
  constructor(session, source) {
    const { id, label } = source;
    this.session = session;
    this.source = source;
    this.state = session.trees[id];
    const modes = MODES.filter(([mode]) => source.modes.includes(mode));
    const orders = source.sortByValue ? ORDERS.slice(1) : ORDERS;
    this.mode = new Setting(session, `${id}.mode`, 'Values', modes);
    this.order = new Setting(session, `${id}.sort`, 'Sort', orders);
    this.threshold = new Setting(session, `${id}.hide`, 'Hide', THRESHOLDS);
    this.list = new TreeList(id, label, this.state, () => this.#changed());
    this.search = this.#searchField();
    this.footer = h('div', { class: 'footer' });
    const toolbar = h(
      'div',
      { class: 'toolbar' },
      this.search,
      this.mode.element,
      iconButton('flame', 'Expand to the hot path (H)', () => this.#openHotPath()),
      menu('options', 'Sort, hide and expand', () => this.#options()),
    );
    this.element = h('div', { class: 'view' }, toolbar, this.list.element, this.footer);
    this.list.element.addEventListener('keydown', (event) => this.#key(event));
  }

  async update() {
    const numbers = await this.source.numbers();
    this.numbers = numbers;
    for (const setting of [this.mode, this.order, this.threshold]) setting.update();
    const scale = scaleOf(this.session);
    const mode = this.mode.value;
    const colourMode = mode === 'absolute' ? numbers.colourMode : mode;
    const matches = new Set(this.#matches());
    const { rows, hidden } = this.#visibleRows(numbers);
    this.list.show(rows, (node) => {
      const value = this.state.shown(numbers.values, node);
      return {
        name: this.source.name(node),
        tip: (this.source.storedName ?? this.source.name)(node),
        detail: this.source.detail?.(node) ?? '',
        text: this.#valueText(numbers, node),
        value,
        colour: scale.colour(value / this.#yardstick(numbers, colourMode, node)),
        matches: matches.has(node),
      };
    });
    const status = [
      this.search.value.trim() ? `${matches.size} found` : numbers.selection,
      hidden > 0 && `${hidden} hidden`,
    ];
    fill(this.footer, [
      h('span', { class: 'status', role: 'status' }, status.filter(Boolean).join(' · ')),
      legend(scale, LEGENDS[colourMode]),
    ]);
  }

  /** The rows on screen, with their absolute values. */
  table() {
    const { numbers, state, source } = this;
    if (!numbers) return [];
    const rows = this.list.nodes.map((node) => [
      state.tree
        .pathTo(node)
        .map(source.storedName ?? source.name)
        .join(';'),
      state.shown(numbers.values, node),
      numbers.values.own[node],
      numbers.values.total[node],
      numbers.unit(node),
    ]);
    return [['path', 'shown', 'exclusive', 'inclusive', 'unit'], ...rows];
  }

  /**
   * @param {TreeNumbers} numbers
   * @param {number} node
   */
  #valueText(numbers, node) {
    const signed = this.session.result.isDifference;
    const value = this.state.shown(numbers.values, node);
    if (value === 0 && this.state.isOpen(node)) return '–';
    const whole = this.mode.value === 'absolute' ? null : numbers.whole(this.mode.value, node);
    if (whole === null) return formatValue(value, numbers.unit(node), { signed });
    return formatPercent(value === 0 ? 0 : value / whole, signed);
  }

  /**
   * What a node is measured against for its colour and for hiding.
   * @param {TreeNumbers} numbers
   * @param {string} mode
   * @param {number} node
   */
  #yardstick(numbers, mode, node) {
    return numbers.whole(mode, node) ?? numbers.whole('peer', node) ?? NaN;
  }

  /** @param {TreeNumbers} numbers */
  #visibleRows(numbers) {
    const { name } = this.source;
    const { tree } = this.state;
    const size = (/** @type {number} */ node) => Math.abs(numbers.values.total[node]);
    /** @type {Record<string, (a: number, b: number) => number>} */
    const orders = {
      value: (a, b) => size(b) - size(a),
      name: (a, b) => collator.compare(name(a), name(b)),
    };
    const compare = orders[this.order.value] ?? null;
    if (this.threshold.value === 'none') return this.state.visibleRows(compare, () => true);
    // Gains and losses may cancel in a parent, so it stays if anything below it does.
    const largest = tree.accumulate(numbers.values.total.map(Math.abs), 'max');
    const limit = (/** @type {number} */ node) =>
      Number(this.threshold.value) * this.#yardstick(numbers, numbers.colourMode, node) || 0;
    return this.state.visibleRows(compare, (node) => largest[node] > limit(node));
  }

  #changed() {
    this.session.keepMetricsAddable();
    this.session.changed();
  }

  #openHotPath() {
    if (!this.numbers) return;
    const { values } = this.numbers;
    const size = (/** @type {number} */ node) => Math.abs(values.total[node]);
    // Metrics of different roots cannot be compared; call paths and locations can.
    const starts = this.source.id === 'metric' ? [...this.state.selected] : this.state.tree.roots;
    if (starts.length === 0) return;
    const start = starts.reduce((a, b) => (size(b) > size(a) ? b : a));
    this.state.select([this.state.openHotPath(values, start)]);
    this.#changed();
  }

  #options() {
    const { state } = this;
    const action = (/** @type {string} */ title, /** @type {() => void} */ act) => {
      const onclick = () => {
        act();
        this.#changed();
      };
      return h('button', { onclick }, title);
    };
    return [
      h('label', {}, 'Sort', this.order.element),
      h('label', {}, 'Hide', this.threshold.element),
      action('Expand all', () => state.tree.roots.forEach((root) => state.expandAll(root))),
      action('Collapse all', () => state.collapseAll()),
    ];
  }

  #searchField() {
    const oninput = () => {
      clearTimeout(this.#searchTimer);
      this.#searchTimer = setTimeout(() => this.#goToMatch(0), SEARCH_DELAY_MILLISECONDS);
    };
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (event.key === 'Enter') this.#goToMatch(event.shiftKey ? -1 : 1);
      else if (event.key === 'ArrowDown') this.list.element.focus();
    };
    const label = { placeholder: 'Search', 'aria-label': `Search: ${this.source.label}` };
    return h('input', { type: 'search', spellcheck: false, ...label, oninput, onkeydown });
  }

  /** The nodes that match the search, largest first. */
  #matches() {
    const { numbers, source } = this;
    const wanted = this.search.value.trim().toLowerCase();
    if (!wanted || !numbers) return [];
    const { tree } = this.state;
    const text = (/** @type {number} */ node) =>
      `${source.name(node)}\n${source.keywords?.(node) ?? ''}`.toLowerCase();
    const size = (/** @type {number} */ node) => Math.abs(numbers.values.total[node]);
    return tree.roots
      .flatMap((root) => tree.subtree(root))
      .filter((node) => text(node).includes(wanted))
      .sort((a, b) => size(b) - size(a));
  }

  /** @param {number} step 0 for the first match */
  #goToMatch(step) {
    clearTimeout(this.#searchTimer);
    const matches = this.#matches();
    const at = matches.indexOf(this.state.current);
    const match = matches.at(step === 0 || at < 0 ? 0 : (at + step) % matches.length);
    if (match !== undefined) this.state.select([match]);
    this.#changed();
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === '/') this.search.focus();
    else if (event.key.toLowerCase() === 'h') this.#openHotPath();
    else return;
    event.preventDefault();
  }
}
