// The rows of a tree, and what the mouse and the keyboard do to them.

import { shortName } from '#viewer/model/format.js';
import { h } from '#viewer/ui/dom.js';
import { VirtualList } from '#viewer/ui/virtual-list.js';

/** @import { TreeState } from '#viewer/model/tree-state.js' */

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} tip
 * @property {string} detail
 * @property {string} text the value as shown
 * @property {number} value
 * @property {string} colour
 * @property {boolean} matches the search
 */

const ROW_HEIGHT = 24;
const INDENT = 14;
/** Beyond this depth the rows in sight move left together, so that names stay readable. */
const DEEPEST_INDENT = 12;

export class TreeList {
  /** @type {number[]} */
  nodes = [];
  /** @type {((node: number) => Row) | null} */
  describe = null;
  /** The row that the keyboard acts on. */
  cursor = -1;
  /** Where a range selected with Shift starts. */
  anchor = -1;
  #revealed = -1;
  /** @type {Map<string, HTMLElement>} the rows in sight, by all that they show */
  #drawn = new Map();

  /**
   * @param {string} id
   * @param {string} label
   * @param {TreeState} state
   * @param {() => void} changed
   */
  constructor(id, label, state, changed) {
    this.id = id;
    this.state = state;
    this.changed = changed;
    const props = {
      class: 'tree',
      role: 'tree',
      'aria-label': label,
      'aria-multiselectable': true,
      onclick: (/** @type {MouseEvent} */ event) => this.#click(event),
      onkeydown: (/** @type {KeyboardEvent} */ event) => this.#key(event),
    };
    this.list = new VirtualList(props, ROW_HEIGHT, (first, end) => this.#drawRows(first, end));
    this.element = this.list.element;
  }

  /**
   * @param {number[]} nodes
   * @param {(node: number) => Row} describe
   */
  show(nodes, describe) {
    this.nodes = nodes;
    this.describe = describe;
    this.list.resize(nodes.length);
    const { current, selected } = this.state;
    const selectedElsewhere = current !== this.#revealed && !selected.has(this.cursor);
    if (selectedElsewhere || !nodes.includes(this.cursor)) {
      this.cursor = this.anchor = nodes.find((node) => selected.has(node)) ?? current;
      this.list.reveal(nodes.indexOf(this.cursor));
    }
    this.#revealed = current;
    this.element.setAttribute('aria-activedescendant', `${this.id}-row-${this.cursor}`);
    this.list.draw();
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  #drawRows(first, end) {
    const { describe } = this;
    if (!describe) return [];
    const nodes = this.nodes.slice(first, end);
    const deepest = Math.max(0, ...nodes.map((node) => this.state.tree.depths[node]));
    const shift = Math.max(0, deepest - DEEPEST_INDENT);
    const before = this.#drawn;
    this.#drawn = new Map();
    for (const node of nodes) {
      const row = describe(node);
      const flags = [this.state.selected.has(node), this.state.isOpen(node), node === this.cursor];
      const key = [node, row.text, row.colour, row.matches, shift, ...flags].join();
      this.#drawn.set(key, before.get(key) ?? this.#drawRow(node, row, shift));
    }
    return [...this.#drawn.values()];
  }

  /**
   * @param {number} node
   * @param {Row} row
   * @param {number} shift
   */
  #drawRow(node, row, shift) {
    const { state } = this;
    const depth = state.tree.depths[node];
    const isParent = state.tree.children[node].length > 0;
    const swatch = h('span', { class: 'swatch' });
    swatch.style.background = row.value === 0 ? 'none' : row.colour;
    const element = h(
      'div',
      {
        id: `${this.id}-row-${node}`,
        class: 'row',
        role: 'treeitem',
        'aria-level': depth + 1,
        'aria-selected': state.selected.has(node),
        'aria-expanded': isParent ? state.isOpen(node) : undefined,
        'data-node': node,
      },
      h('span', { class: 'twisty' }),
      swatch,
      h('span', { class: 'name', title: row.tip }, shortName(row.name)),
      h('span', { class: 'detail' }, row.detail),
      h('span', { class: 'value' }, row.text),
    );
    element.classList.toggle('zero', row.value === 0 && !state.isOpen(node));
    element.classList.toggle('cursor', node === this.cursor);
    element.classList.toggle('match', row.matches);
    element.style.paddingLeft = `${4 + Math.max(0, depth - shift) * INDENT}px`;
    return element;
  }

  /** @param {number} node */
  #toggle(node) {
    if (this.state.isOpen(node)) this.state.collapse(node);
    else this.state.open.add(node);
  }

  /**
   * @param {number} node
   * @param {boolean} extend from the anchor
   */
  #select(node, extend) {
    this.cursor = node;
    if (!extend || !this.nodes.includes(this.anchor)) this.anchor = node;
    const [from, to] = [this.nodes.indexOf(this.anchor), this.nodes.indexOf(node)];
    const range = this.nodes.slice(Math.min(from, to), Math.max(from, to) + 1);
    this.state.select(from <= to ? range : range.reverse());
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const target = /** @type {Element} */ (event.target);
    const row = target.closest('.row');
    if (!row) return;
    const node = Number(row.getAttribute('data-node'));
    if (target.closest('.twisty') || event.detail === 2) {
      this.#toggle(node);
    } else if (event.ctrlKey || event.metaKey) {
      this.cursor = this.anchor = node;
      this.state.toggleSelected(node);
    } else {
      this.#select(node, event.shiftKey);
    }
    this.changed();
  }

  /**
   * The row that a key moves to, if it is such a key.
   * @param {string} key
   * @returns {number | undefined}
   */
  #destination(key) {
    const { state, cursor, nodes } = this;
    const at = nodes.indexOf(cursor);
    if (key === 'ArrowLeft' && !state.isOpen(cursor)) {
      return state.tree.parents[cursor] < 0 ? cursor : state.tree.parents[cursor];
    }
    const index = {
      ArrowUp: at - 1,
      ArrowDown: at + 1,
      ArrowRight: state.isOpen(cursor) ? at + 1 : undefined,
      PageUp: at - this.list.rowsInSight,
      PageDown: at + this.list.rowsInSight,
      Home: 0,
      End: nodes.length,
    }[key];
    return index === undefined ? index : nodes[Math.max(0, Math.min(nodes.length - 1, index))];
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    if (this.cursor < 0 || event.altKey) return;
    const destination = this.#destination(event.key);
    if (destination !== undefined) {
      if (event.ctrlKey || event.metaKey) this.cursor = destination;
      else this.#select(destination, event.shiftKey);
      this.list.reveal(this.nodes.indexOf(destination));
    } else if (['ArrowLeft', 'ArrowRight', 'Enter'].includes(event.key)) {
      this.#toggle(this.cursor);
    } else if (event.key === ' ') {
      this.state.toggleSelected(this.cursor);
    } else if (event.key === '*') {
      this.state.expandAll(this.cursor);
    } else {
      return;
    }
    event.preventDefault();
    this.changed();
  }
}
