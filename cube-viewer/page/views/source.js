// The selected call path's full name, and its source at the right line.

import { baseName } from '#viewer/model/format.js';
import { sharesByLine } from '#viewer/model/samples.js';
import { CodeList } from '#viewer/ui/code-list.js';
import { fill, h } from '#viewer/ui/dom.js';

/** @import { Result } from '#viewer/model/result.js' */
/** @import { Session } from '#viewer/model/session.js' */
/** @import { Samples } from '#viewer/model/samples.js' */
/** @import { SourceFile } from '#viewer/ui/code-list.js' */

/** @typedef {{at: string, title: string, file: string, line: number, end: number}} Position */

/**
 * Where a call path is defined and called. For a library call whose site is unknown, the nearest
 * caller that has a position stands in.
 * @param {Result} result
 * @param {number} cnode
 * @returns {Position[]}
 */
function positionsOf(result, cnode) {
  const definition = (/** @type {number} */ node, /** @type {string} */ title) => {
    const { file, begin, end } = result.region(node);
    return { at: title.toLowerCase(), title, file, line: begin, end };
  };
  const isKnown = (/** @type {Position} */ { file, line }) => file !== '' && line > 0;
  const { file, line } = result.cnodes[cnode];
  const site = { at: 'call', title: 'Call site', file, line, end: line };
  const callers = result.callTree.pathTo(cnode).slice(0, -1);
  const caller = callers.map((node) => definition(node, 'Caller')).findLast(isKnown);
  const from = isKnown(site) ? site : caller;
  return [definition(cnode, 'Definition'), ...(from ? [from] : [])].filter(isKnown);
}

class SourceView {
  #key = '';

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.name = h('div', { class: 'full-name', tabindex: 0 });
    this.places = h('div', { class: 'places' });
    this.note = h('p', { class: 'empty' });
    this.list = new CodeList();
    const heading = h('div', { class: 'source-heading' }, this.name, this.places);
    this.element = h('div', { class: 'view' }, heading, this.list.element, this.note);
  }

  async update() {
    const { session } = this;
    const { result } = session;
    /** @type {SourceFile[]} */
    const files = (await result.member('sources'))?.files ?? [];
    const samples = await result.member('samples');
    const fileOf = (/** @type {Position} */ { file }) => files.find(({ path }) => path === file);
    const cnode = session.currentCnode();
    const positions = cnode < 0 ? [] : positionsOf(result, cnode);
    const chosen = positions.find(({ at }) => at === session.get('source.at'));
    const position = chosen ?? positions.find(fileOf) ?? positions.at(0);
    const key = JSON.stringify([cnode, position]);
    if (key === this.#key) return;
    this.#key = key;
    this.name.textContent = cnode < 0 ? '' : result.callName(cnode);
    const hadFocus = this.places.contains(document.activeElement);
    const buttons = positions.map((each) => this.#placeButton(each, each === position));
    fill(this.places, buttons);
    if (hadFocus && position) buttons[positions.indexOf(position)].focus();
    this.#showFile(position, position && fileOf(position), samples);
  }

  /**
   * @param {Position} position
   * @param {boolean} isShown
   */
  #placeButton({ at, title, file, line }, isShown) {
    const onclick = () => this.session.set({ 'source.at': at });
    const props = { title: `${file}:${line}`, 'aria-pressed': isShown, onclick };
    return h('button', props, `${title} `, h('code', {}, `${baseName(file)}:${line}`));
  }

  /**
   * @param {Position | undefined} position
   * @param {SourceFile | undefined} file
   * @param {Samples | null} samples
   */
  #showFile(position, file, samples) {
    this.list.element.hidden = !file;
    this.note.hidden = Boolean(file);
    this.note.textContent = position
      ? `This page does not hold ${position.file}.`
      : 'The result gives no source position for this call path.';
    if (!position || !file) return;
    this.list.show(file, position, samples && sharesByLine(samples, file.path));
  }
}

/** @type {import('#viewer/views/index.js').View} */
export const source = {
  id: 'source',
  title: 'Source',
  place: 'source',
  create: (session) => new SourceView(session),
};
