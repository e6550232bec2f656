// The selected call path's full name, and its source at the right line.

import { baseName } from '#viewer/model/format.js';
import { fill, h } from '#viewer/ui/dom.js';
import { VirtualList } from '#viewer/ui/virtual-list.js';

/** @import { Result } from '#viewer/model/result.js' */
/** @import { Session } from '#viewer/model/session.js' */

/** @typedef {{path: string, first_line: number, text: string}} SourceFile */
/** @typedef {{at: string, title: string, file: string, line: number, end: number}} Position */

const LINE_HEIGHT = 19;
const LINES_ABOVE = 3;

const KEYWORDS =
  'auto|bool|break|call|case|char|class|const|continue|contains|default|do|double|else|end|enum|' +
  'extern|float|for|function|goto|if|implicit|inline|int|integer|long|module|namespace|program|' +
  'real|return|short|sizeof|static|struct|subroutine|switch|template|then|typedef|typename|' +
  'unsigned|use|using|void|while';
const WORDS = String.raw`(?<string>"(?:[^"\\]|\\.)*")|(?<keyword>\b(?:${KEYWORDS})\b|^\s*#\s*\w+)`;
const C_COMMENT = String.raw`//.*|/\*.*?(?:\*/|$)|^\s*\*(?: .*|/|$)`;
const C_TOKENS = new RegExp(`(?<comment>${C_COMMENT})|${WORDS}`, 'g');
const FORTRAN_TOKENS = new RegExp(`(?<comment>!(?!\\$).*)|${WORDS}`, 'gi');

/**
 * A line with its comments, strings and keywords set apart. It looks at no other line.
 * @param {string} line
 * @param {RegExp} tokens
 */
function highlight(line, tokens) {
  const pieces = [];
  let done = 0;
  for (const match of line.matchAll(tokens)) {
    const [kind] = Object.entries(match.groups ?? {}).find(([, text]) => text) ?? [];
    pieces.push(line.slice(done, match.index), h('span', { class: kind }, match[0]));
    done = match.index + match[0].length;
  }
  return [...pieces, line.slice(done)];
}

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
  /** @type {{position: Position, firstLine: number, lines: string[]} | null} */
  shown = null;
  #key = '';

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.name = h('div', { class: 'full-name', tabindex: 0 });
    this.places = h('div', { class: 'places' });
    this.note = h('p', { class: 'empty' });
    const props = { class: 'code', 'aria-label': 'Source code' };
    this.list = new VirtualList(props, LINE_HEIGHT, (first, end) => this.#drawLines(first, end));
    const heading = h('div', { class: 'source-heading' }, this.name, this.places);
    this.element = h('div', { class: 'view' }, heading, this.list.element, this.note);
  }

  async update() {
    const { session } = this;
    const { result } = session;
    /** @type {SourceFile[]} */
    const files = (await result.member('sources'))?.files ?? [];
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
    this.#showFile(position, position && fileOf(position));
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
   */
  #showFile(position, file) {
    this.list.element.hidden = !file;
    this.note.hidden = Boolean(file);
    this.note.textContent = position
      ? `This page does not hold ${position.file}.`
      : 'The result gives no source position for this call path.';
    if (!position || !file) return;
    const lines = file.text.replace(/\n$/, '').split('\n');
    this.shown = { position, firstLine: file.first_line, lines };
    this.list.resize(lines.length);
    this.list.scrollTo((position.line - file.first_line - LINES_ABOVE) * LINE_HEIGHT);
    this.list.draw();
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  #drawLines(first, end) {
    if (!this.shown) return [];
    const { position, firstLine, lines } = this.shown;
    const tokens = /\.(f\d*|for|ftn|fpp|cuf)$/i.test(position.file) ? FORTRAN_TOKENS : C_TOKENS;
    return lines.slice(first, end).map((text, i) => {
      const number = firstLine + first + i;
      const gutter = h('span', { class: 'number' }, String(number));
      const line = h('div', { class: 'line' }, gutter, h('span', {}, ...highlight(text, tokens)));
      line.classList.toggle('here', number === position.line);
      line.classList.toggle('inside', number >= position.line && number <= position.end);
      return line;
    });
  }
}

/** @type {import('#viewer/views/index.js').View} */
export const source = {
  id: 'source',
  title: 'Source',
  place: 'source',
  create: (session) => new SourceView(session),
};
