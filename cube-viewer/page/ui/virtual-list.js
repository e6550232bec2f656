// A scrolling list of equal rows, of which only those in sight exist.

import { h } from '#viewer/ui/dom.js';

const SPARE_ROWS = 4;

export class VirtualList {
  count = 0;
  /** A browser forgets the scroll position of an element that leaves the page. */
  #top = 0;

  /**
   * @param {import('#viewer/ui/dom.js').Props} props
   * @param {number} rowHeight in pixels
   * @param {(first: number, end: number) => HTMLElement[]} drawRows
   */
  constructor(props, rowHeight, drawRows) {
    this.rowHeight = rowHeight;
    this.drawRows = drawRows;
    this.content = h('div', { class: 'rows', role: 'presentation' });
    const onscroll = () => {
      if (this.element.clientHeight > 0) this.#top = this.element.scrollTop;
      this.draw();
    };
    this.element = h('div', { tabindex: 0, ...props, onscroll }, this.content);
    this.element.style.setProperty('--row', `${rowHeight}px`);
    new ResizeObserver(() => {
      this.#restoreScroll();
      this.draw();
    }).observe(this.element);
  }

  get rowsInSight() {
    return Math.max(1, Math.floor(this.element.clientHeight / this.rowHeight));
  }

  /** @param {number} count */
  resize(count) {
    this.count = count;
    if (count * this.rowHeight < this.#top) this.content.style.paddingTop = '0';
    this.content.style.height = `${count * this.rowHeight}px`;
    this.#restoreScroll();
  }

  #restoreScroll() {
    if (this.element.scrollTop === 0) this.element.scrollTop = this.#top;
  }

  /** @param {number} top in pixels */
  scrollTo(top) {
    this.element.scrollTop = top;
    this.#top = this.element.scrollTop;
  }

  draw() {
    const top = Math.floor(this.element.scrollTop / this.rowHeight);
    const first = Math.max(0, top - SPARE_ROWS);
    const end = Math.min(this.count, top + this.rowsInSight + SPARE_ROWS);
    this.content.style.paddingTop = `${first * this.rowHeight}px`;
    const rows = this.drawRows(first, Math.max(first, end));
    // Rows that stay are left in place, which spares the browser most of its work.
    const staying = new Set(/** @type {Element[]} */ (rows));
    for (const row of [...this.content.children]) if (!staying.has(row)) row.remove();
    let next = this.content.firstElementChild;
    for (const row of rows) {
      if (row === next) next = row.nextElementSibling;
      else this.content.insertBefore(row, next);
    }
  }

  /**
   * Scrolls as little as it can to a row nearby, and puts a distant one in the middle.
   * @param {number} index
   */
  reveal(index) {
    const { scrollTop, clientHeight } = this.element;
    const top = index * this.rowHeight;
    const nearest = Math.min(top, Math.max(scrollTop, top + this.rowHeight - clientHeight));
    const isFar = Math.abs(nearest - scrollTop) > 2 * this.rowHeight;
    this.scrollTo(isFar ? top - clientHeight / 2 : nearest);
  }
}
