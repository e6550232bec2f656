// The sampled lines, hottest first, beside the source of the chosen one.

import * as format from '#viewer/model/format.js';
import { shareOf, sharesByLine } from '#viewer/model/samples.js';
import { CodeList, shareCell } from '#viewer/ui/code-list.js';
import { h } from '#viewer/ui/dom.js';
import { VirtualList } from '#viewer/ui/virtual-list.js';

/** @import { SampledLine, Samples } from '#viewer/model/samples.js' */
/** @import { Session } from '#viewer/model/session.js' */
/** @import { SourceFile } from '#viewer/ui/code-list.js' */

const { baseName, formatCount, formatPercent, formatValue, shortName } = format;

const NOTABLE_LOSS = 0.01;
const ROW_HEIGHT = 24;
const LINES_ABOVE = 12;
const CHOICE = 'lines.at';

/**
 * @param {Samples} samples
 * @param {SampledLine} line
 */
function namesOf(samples, line) {
  const { name, binary } = samples.functions[line.function];
  return { name, binary: samples.binaries[binary].path };
}

/** @param {Samples} samples */
function basisOf(samples) {
  const time = formatValue(samples.seconds, 'sec');
  const text = `${formatCount(samples.samples, 'sample')} in ${time} of processor time`;
  const lost = samples.lost_seconds / samples.seconds;
  return lost >= NOTABLE_LOSS ? `${text}, of which ${formatPercent(lost)} has no place` : text;
}

class LinesView {
  /** @type {Samples | null} */
  #samples = null;
  #chosen = -1;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    const onkeydown = (/** @type {KeyboardEvent} */ event) => this.#move(event);
    const props = { class: 'tree', role: 'listbox', 'aria-label': 'Sampled lines', onkeydown };
    this.list = new VirtualList(props, ROW_HEIGHT, (first, end) => this.#drawRows(first, end));
    this.code = new CodeList();
    this.basis = h('div', { class: 'source-heading' });
    this.name = h('div', { class: 'full-name' });
    this.note = h('p', { class: 'empty' });
    const heading = h('div', { class: 'source-heading' }, this.name);
    this.element = h(
      'div',
      { class: 'lines' },
      h('section', { class: 'panel' }, this.basis, this.list.element),
      h('section', { class: 'panel' }, heading, this.code.element, this.note),
    );
  }

  async update() {
    const { result } = this.session;
    /** @type {SourceFile[]} */
    const files = (await result.member('sources'))?.files ?? [];
    /** @type {Samples} */
    const samples = await result.member('samples');
    const fileOf = (/** @type {SampledLine} */ { file, line }) =>
      files.find(({ path }) => line && path === file);
    const wanted = this.session.getNumber(CHOICE, -1);
    const chosen = samples.lines[wanted] ? wanted : Math.max(0, samples.lines.findIndex(fileOf));
    if (chosen === this.#chosen) return;
    this.#samples = samples;
    this.#chosen = chosen;
    this.basis.textContent = basisOf(samples);
    this.list.resize(samples.lines.length);
    this.list.reveal(chosen);
    this.list.draw();
    const line = samples.lines.at(chosen);
    this.#showSource(samples, line, line && fileOf(line));
  }

  /** @returns {import('#viewer/model/csv.js').Table} */
  table() {
    const samples = this.#samples;
    const rows = (samples?.lines ?? []).map((row) => {
      const { name, binary } = namesOf(/** @type {Samples} */ (samples), row);
      return [row.file ?? '', row.line ?? '', name, binary, row.samples, row.seconds];
    });
    return [['file', 'line', 'function', 'binary', 'samples', 'seconds'], ...rows];
  }

  /**
   * @param {Samples} samples
   * @param {SampledLine | undefined} row
   * @param {SourceFile | undefined} file
   */
  #showSource(samples, row, file) {
    this.code.element.hidden = !file;
    this.note.hidden = Boolean(file);
    if (!row) {
      this.note.textContent = 'The run was too short for a sample.';
      return;
    }
    const { name, binary } = namesOf(samples, row);
    this.name.textContent = row.line ? `${name} at ${row.file}:${row.line}` : name;
    this.note.textContent = row.line
      ? `This page does not hold ${row.file}.`
      : `${baseName(binary)} gives no line for this code.`;
    const line = row.line ?? 0;
    if (file)
      this.code.show(file, { line, end: line }, sharesByLine(samples, file.path), LINES_ABOVE);
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    if (this.#samples?.lines[this.#chosen + step])
      this.session.set({ [CHOICE]: this.#chosen + step });
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  #drawRows(first, end) {
    const samples = this.#samples;
    if (!samples) return [];
    return samples.lines.slice(first, end).map((row, i) => {
      const { name, binary } = namesOf(samples, row);
      const place = row.file ? `${baseName(row.file)}:${row.line ?? '?'}` : `(${baseName(binary)})`;
      const onclick = () => this.session.set({ [CHOICE]: first + i });
      const isChosen = first + i === this.#chosen;
      return h(
        'div',
        { class: 'sampled-line', role: 'option', 'aria-selected': isChosen, onclick },
        shareCell(shareOf(samples, row), shareOf(samples, samples.lines[0])),
        h('span', { class: 'time' }, formatValue(row.seconds, 'sec')),
        h('code', { title: row.file ?? binary }, place),
        h('span', { class: 'function', title: name }, shortName(name)),
      );
    });
  }
}

/** @type {import('#viewer/views/index.js').View} */
export const lines = {
  id: 'lines',
  title: 'Lines',
  place: 'page',
  available: (result) => result.hasMember('samples'),
  create: (session) => new LinesView(session),
};
