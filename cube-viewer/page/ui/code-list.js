// A source file with line numbers and, for a sampled run, each line's share of the time.

import { formatPercent } from '#viewer/model/format.js';
import { h } from '#viewer/ui/dom.js';
import { VirtualList } from '#viewer/ui/virtual-list.js';

/** @typedef {{path: string, first_line: number, text: string}} SourceFile */
/** @typedef {{line: number, end: number}} Span */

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
const PYTHON_KEYWORDS =
  'and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|' +
  'global|if|import|in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield';
const PYTHON_STRING = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const PYTHON_TOKENS = new RegExp(
  String.raw`(?<comment>#.*)|(?<string>${PYTHON_STRING})|(?<keyword>\b(?:${PYTHON_KEYWORDS})\b)`,
  'g',
);

/** @param {string} path */
function tokensOf(path) {
  if (/\.py$/i.test(path)) return PYTHON_TOKENS;
  return /\.(f\d*|for|ftn|fpp|cuf)$/i.test(path) ? FORTRAN_TOKENS : C_TOKENS;
}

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
 * A percentage over a bar, which is full at `largest`.
 * @param {number | undefined} share
 * @param {number} largest
 */
export function shareCell(share, largest) {
  if (!share) return h('span', { class: 'sampled' });
  const title = 'Share of the sampled processor time';
  const cell = h('span', { class: 'sampled', title }, formatPercent(share));
  cell.style.setProperty('--filled', `${(100 * share) / largest}%`);
  return cell;
}

export class CodeList extends VirtualList {
  /** @type {((first: number, end: number) => HTMLElement[])} */
  #drawLines = () => [];

  constructor() {
    const props = { class: 'code', 'aria-label': 'Source code' };
    super(props, LINE_HEIGHT, (first, end) => this.#drawLines(first, end));
  }

  /**
   * @param {SourceFile} file
   * @param {Span} span is marked, and scrolled to
   * @param {Map<number, number> | null} shares by line number
   * @param {number} [linesAbove]
   */
  show(file, span, shares, linesAbove = LINES_ABOVE) {
    const lines = file.text.replace(/\n$/, '').split('\n');
    const tokens = tokensOf(file.path);
    const largest = [...(shares?.values() ?? [])].reduce((a, b) => Math.max(a, b), 0);
    this.#drawLines = (first, end) =>
      lines.slice(first, end).map((text, i) => {
        const number = file.first_line + first + i;
        const line = h(
          'div',
          { class: 'line' },
          shares && shareCell(shares.get(number), largest),
          h('span', { class: 'number' }, String(number)),
          h('span', {}, ...highlight(text, tokens)),
        );
        line.classList.toggle('here', number === span.line);
        line.classList.toggle('inside', number >= span.line && number <= span.end);
        return line;
      });
    this.resize(lines.length);
    this.scrollTo((span.line - file.first_line - linesAbove) * LINE_HEIGHT);
    this.draw();
  }
}
