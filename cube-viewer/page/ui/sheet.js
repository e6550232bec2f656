// The pieces of the pages that read as a report: the Overview and the Offload page.

import { baseName, formatPercent } from '#viewer/model/format.js';
import { h, icon } from '#viewer/ui/dom.js';

/** @import { Child, Props } from '#viewer/ui/dom.js' */

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function section(title, ...children) {
  return h('section', {}, h('h2', {}, title), ...children);
}

/** @param {{level?: string, text: string}[]} notes */
export function notesSection(notes) {
  const items = notes.map(({ level, text }) =>
    h('li', { class: level === 'warning' ? 'warning' : '' }, text),
  );
  return items.length > 0 && section('Notes', h('ul', { class: 'card notes' }, ...items));
}

/** @param {[string, Child][]} figures those without a value are left out */
export function figureList(figures) {
  const known = figures.filter(([, value]) => value);
  const items = known.map(([name, value]) => h('div', {}, h('dt', {}, name), h('dd', {}, value)));
  return h('dl', { class: 'figures' }, ...items);
}

/** @param {{file?: string, line?: number}} place */
export function positionText({ file, line }) {
  return file && baseName(file) + (line ? `:${line}` : '');
}

/**
 * The button at the head of a card.
 * @param {Props} props
 * @param {number} share
 * @param {Child[]} what
 * @param {Child} [verdict]
 */
export function cardHead(props, share, what, verdict) {
  return h(
    'button',
    { class: 'symptom', ...props },
    h('span', { class: 'share' }, formatPercent(share)),
    h('span', { class: 'what' }, ...what),
    verdict,
    icon('arrow'),
  );
}
