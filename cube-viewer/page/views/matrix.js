// Who sends to whom. With many ranks a cell stands for a block of them, and can be zoomed into.

import { formatCount, formatValue, niceTicks } from '#viewer/model/format.js';
import { largestMagnitude } from '#viewer/model/hierarchy.js';
import { inkOn } from '#viewer/model/scale.js';
import { Setting, iconButton } from '#viewer/ui/controls.js';
import { h } from '#viewer/ui/dom.js';
import { emptyNote, scaleLegend } from '#viewer/ui/guides.js';
import { Plot } from '#viewer/ui/plot.js';
import { scaleOf } from '#viewer/ui/theme.js';

/** @import { Session } from '#viewer/model/session.js' */
/** @import { Box, Scene } from '#viewer/ui/scene.js' */

/** @typedef {{ranks: number, pairs: number[][]}} Communication instr.communication.json */
/** @typedef {{sender: number, receiver: number, size: number}} Block a square of the matrix */
/** @typedef {{row: number, column: number, sums: number[]}} Cell */

/** In the order of a pair's numbers after the two ranks. */
const QUANTITIES = [
  { id: 'messages', unit: 'occ' },
  { id: 'bytes', unit: 'bytes' },
  { id: 'waiting', unit: 'sec' },
];
const MARGIN = { left: 58, top: 48, right: 18, bottom: 44 };
const SMALLEST_CELL = 4;
const LARGEST_CELL = 84;
const ZOOM_STEP = 4;

/**
 * @param {Communication} communication
 * @param {Block} block
 * @param {number} perCell ranks
 */
function gather({ pairs }, block, perCell) {
  /** @type {Map<number, Cell>} */
  const cells = new Map();
  for (const pair of pairs) {
    const [down, across] = [pair[0] - block.sender, pair[1] - block.receiver];
    if (down < 0 || across < 0 || down >= block.size || across >= block.size) continue;
    const [row, column] = [Math.floor(down / perCell), Math.floor(across / perCell)];
    const cell = cells.get(row * block.size + column) ?? { row, column, sums: [0, 0, 0] };
    cells.set(row * block.size + column, cell);
    for (let i = 0; i < cell.sums.length; i++) cell.sums[i] += pair[2 + i] ?? 0;
  }
  return [...cells.values()];
}

class MatrixView {
  /** @type {Communication} */
  data = { ranks: 0, pairs: [] };

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.quantity = new Setting(session, 'matrix.show', 'Quantity', [
      ['bytes', 'Bytes'],
      ['messages', 'Messages'],
      ['waiting', 'Waiting time'],
    ]);
    this.plot = new Plot('Communication matrix', { reset: () => this.#zoomOut() });
    this.out = iconButton('minus', 'Show all ranks (0)', () => this.#zoomOut());
    const hint = h('span', { class: 'hint clip' }, 'Point to point, whole run');
    const toolbar = h('div', { class: 'toolbar' }, this.quantity.element, hint, this.out);
    this.element = h('div', { class: 'view' }, toolbar, this.plot.element);
  }

  async update() {
    this.data = await this.session.result.member('communication');
    this.quantity.update();
    this.out.hidden = this.#block().size === this.data.ranks;
    this.plot.show((scene) => this.#draw(scene));
  }

  table() {
    return [['sender', 'receiver', 'messages', 'bytes', 'waiting_seconds'], ...this.data.pairs];
  }

  #zoomOut() {
    this.session.set({ 'matrix.sender': '', 'matrix.receiver': '', 'matrix.size': '' });
  }

  /** @returns {Block} */
  #block() {
    const { ranks } = this.data;
    /** @type {(key: string, low: number, high: number, fallback: number) => number} */
    const setting = (key, low, high, fallback) =>
      Math.round(Math.max(low, Math.min(high, this.session.getNumber(`matrix.${key}`, fallback))));
    const size = setting('size', 1, ranks, ranks);
    const [sender, receiver] = ['sender', 'receiver'].map((key) =>
      setting(key, 0, ranks - size, 0),
    );
    return { sender, receiver, size };
  }

  /** @param {Scene} scene */
  #draw(scene) {
    if (this.data.pairs.length === 0) return emptyNote(scene, 'No point-to-point messages.');
    const block = this.#block();
    const width = scene.width - MARGIN.left - MARGIN.right;
    const height = scene.height - MARGIN.top - MARGIN.bottom;
    const room = Math.max(SMALLEST_CELL, Math.min(width, height));
    // Ranks usually talk at strides that are powers of two, which other blocks would blur.
    const perCell = 2 ** Math.max(0, Math.ceil(Math.log2((block.size * SMALLEST_CELL) / room)));
    const count = Math.ceil(block.size / perCell);
    const step = Math.min(LARGEST_CELL, room / count);
    const side = step * count;
    const area = {
      x: MARGIN.left + (width - side) / 2,
      y: MARGIN.top + (height - side) / 2,
      width: side,
      height: side,
    };
    this.#frame(scene, area, block, step / perCell);

    const quantity = QUANTITIES.findIndex(({ id }) => id === this.quantity.value);
    const { unit } = QUANTITIES[quantity];
    const cells = gather(this.data, block, perCell);
    const largest = largestMagnitude(cells.map(({ sums }) => sums[quantity]));
    const scale = scaleOf(this.session, false);
    const size = step > 8 ? step - 1 : step;
    for (const { row, column, sums } of cells) {
      const box = { x: area.x + column * step, y: area.y + row * step, width: size, height: size };
      const fill = scale.colour(sums[quantity] / largest);
      scene.rect(box, { fill });
      if (step >= 56) {
        const label = formatValue(sums[quantity], unit);
        scene.text(box.x + size / 2, box.y + size / 2, label, {
          align: 'center',
          fill: inkOn(fill),
        });
      }
      const [sender, receiver] = [block.sender + row * perCell, block.receiver + column * perCell];
      scene.marks.push({ box, ...this.#actions({ sender, receiver, size: perCell }, sums, block) });
    }
    scaleLegend(scene, scale, '0', formatValue(largest, unit));
  }

  /**
   * @param {Scene} scene
   * @param {Box} area
   * @param {Block} block
   * @param {number} pixels for one rank
   */
  #frame(scene, area, block, pixels) {
    const heading = { align: /** @type {const} */ ('center'), fill: scene.colours.text };
    scene.rect(area, { fill: scene.colours.sunken });
    scene.text(area.x + area.width / 2, area.y - 32, 'Receiver', heading);
    scene.text(area.x - 44, area.y + area.height / 2, 'Sender', { ...heading, upright: true });
    const ticks = (/** @type {number} */ first) =>
      niceTicks(first, first + block.size - 1, area.width / 36).filter(Number.isInteger);
    for (const rank of ticks(block.receiver)) {
      const x = area.x + (rank - block.receiver + 0.5) * pixels;
      scene.text(x, area.y - 11, String(rank), { align: 'center' });
    }
    for (const rank of ticks(block.sender)) {
      const y = area.y + (rank - block.sender + 0.5) * pixels;
      scene.text(area.x - 6, y, String(rank), { align: 'end' });
    }
  }

  /**
   * @param {Block} cell
   * @param {number[]} sums
   * @param {Block} shown
   */
  #actions(cell, [messages, bytes, waiting], shown) {
    const { session } = this;
    const ranksFrom = (/** @type {number} */ first) =>
      Array.from({ length: Math.min(cell.size, this.data.ranks - first) }, (_, i) => first + i);
    const name = (/** @type {number} */ first) =>
      cell.size === 1 ? `rank ${first}` : `ranks ${first}-${ranksFrom(first).at(-1)}`;
    const size = Math.ceil(shown.size / ZOOM_STEP);
    return {
      tip: () => [
        `From ${name(cell.sender)} to ${name(cell.receiver)}`,
        `${formatCount(messages, 'message')} · ${formatValue(bytes, 'bytes')}`,
        waiting > 0 ? `${formatValue(waiting, 'sec')} of waiting` : '',
        cell.size > 1 ? 'Double-click to zoom in' : '',
      ],
      activate() {
        session.selectRanks([...ranksFrom(cell.sender), ...ranksFrom(cell.receiver)]);
        session.changed();
      },
      enter: () =>
        session.set({
          'matrix.sender': cell.sender - Math.floor((size - cell.size) / 2),
          'matrix.receiver': cell.receiver - Math.floor((size - cell.size) / 2),
          'matrix.size': size,
        }),
    };
  }
}

/** @type {import('#viewer/views/index.js').View} */
export const matrix = {
  id: 'matrix',
  title: 'Messages',
  place: 'system',
  available: (result) => result.hasMember('communication'),
  create: (session) => new MatrixView(session),
};
