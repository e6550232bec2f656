// What is open and selected in one tree. A selected node is never inside a collapsed one, so no
// value is counted twice.

/** @import { Hierarchy } from '#viewer/model/hierarchy.js' */

/** @typedef {{own: Float64Array, total: Float64Array}} TreeValues */

/** The hot path goes on while one child holds this much of its parent. */
const HOT_SHARE = 0.3;

export class TreeState {
  /** @type {Set<number>} */
  open = new Set();
  /** @type {Set<number>} */
  selected = new Set();

  /** @param {Hierarchy} tree */
  constructor(tree) {
    this.tree = tree;
  }

  /** The node selected last, or -1. */
  get current() {
    return [...this.selected].at(-1) ?? -1;
  }

  /** @param {number} node */
  isOpen(node) {
    return this.open.has(node) && this.tree.children[node].length > 0;
  }

  /**
   * A collapsed node includes its children; an expanded one does not.
   * @param {TreeValues} values
   * @param {number} node
   */
  shown(values, node) {
    return this.isOpen(node) ? values.own[node] : values.total[node];
  }

  /** @param {number[]} nodes */
  select(nodes) {
    this.selected = new Set(nodes.filter((node) => this.tree.has(node)));
    for (const node of this.selected) {
      for (const ancestor of this.tree.pathTo(node).slice(0, -1)) this.open.add(ancestor);
    }
  }

  /**
   * Adds a node to the selection or takes it out, unless it is the last.
   * @param {number} node
   */
  toggleSelected(node) {
    if (!this.selected.has(node)) this.select([...this.selected, node]);
    else if (this.selected.size > 1) this.selected.delete(node);
  }

  /** @param {number} node */
  collapse(node) {
    this.open.delete(node);
    const inside = this.tree.subtree(node).filter((below) => this.selected.delete(below));
    if (inside.length > 0) this.selected.add(node);
  }

  /** @param {number} node */
  expandAll(node) {
    for (const below of this.tree.subtree(node)) this.open.add(below);
  }

  collapseAll() {
    for (const root of this.tree.roots) this.collapse(root);
    this.open.clear();
  }

  /**
   * Opens the way from `node` to where most of its value lies, and returns that node.
   * @param {TreeValues} values
   * @param {number} node
   */
  openHotPath(values, node) {
    const size = (/** @type {number} */ id) => Math.abs(values.total[id]);
    for (let at = node; ;) {
      const children = this.tree.children[at];
      if (children.length === 0 || size(at) === 0) return at;
      this.open.add(at);
      const hottest = children.reduce((a, b) => (size(b) > size(a) ? b : a));
      if (size(hottest) < HOT_SHARE * size(at) || size(hottest) < Math.abs(values.own[at])) {
        return at;
      }
      at = hottest;
    }
  }

  /**
   * The rows on screen, and how many subtrees `keep` left out. The selection always stays.
   * @param {((a: number, b: number) => number) | null} compare orders siblings
   * @param {(node: number) => boolean} keep
   */
  visibleRows(compare, keep) {
    const pinned = new Set([...this.selected].flatMap((node) => this.tree.pathTo(node)));
    const rows = [];
    /** @type {number[]} */
    const pending = [];
    let hidden = 0;
    const enqueue = (/** @type {number[]} */ siblings) => {
      const kept = siblings.filter((node) => pinned.has(node) || keep(node));
      hidden += siblings.length - kept.length;
      for (const node of (compare ? kept.sort(compare) : kept).reverse()) pending.push(node);
    };
    enqueue(this.tree.roots);
    for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
      rows.push(node);
      if (this.open.has(node)) enqueue(this.tree.children[node]);
    }
    return { rows, hidden };
  }
}
