// Builds elements. Strings always become text nodes or attribute values, never markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Props */

const SVG = 'http://www.w3.org/2000/svg';

/** Paths on a 16 × 16 grid. */
const ICONS = {
  flame:
    'M8 1.8c.4 2.6 4.2 4.3 4.2 8.2a4.2 4.2 0 0 1-8.4 0c0-1.5.7-2.6 1.6-3.5' +
    '.2 1 .6 1.6 1.2 1.9C6.4 5.8 6.6 3.6 8 1.8z',
  options: 'M2.5 4.5h11M4.5 8h7M6.5 11.5h3',
  save: 'M8 2.5v7.5M5 7.2l3 3 3-3M3 13.2h10',
  widen: 'M9.5 3H13v3.5M6.5 13H3V9.5M13 3L9.3 6.7M3 13l3.7-3.7',
  narrow: 'M13 6.5H9.5V3M3 9.5h3.5V13M9.5 6.5L13.2 2.8M6.5 9.5l-3.7 3.7',
  theme: 'M13.3 9.6A5.6 5.6 0 0 1 6.4 2.7a5.6 5.6 0 1 0 6.9 6.9z',
  keys: 'M1.8 4.2h12.4v7.6H1.8zM5.5 9.6h5M4.5 6.8h.01M8 6.8h.01M11.5 6.8h.01',
  plus: 'M8 3.5v9M3.5 8h9',
  minus: 'M3.5 8h9',
  arrow: 'M3 8h10M9 4l4 4-4 4',
};

/**
 * @template {Element} E
 * @param {E} element
 * @param {Props} props attributes, and listeners such as `onclick`
 */
function withProps(element, props) {
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === 'function') element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  element.replaceChildren(fragment);
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Props} [props]
 * @param {Child[]} children
 */
export function h(tag, props = {}, ...children) {
  const element = withProps(document.createElement(tag), props);
  if (children.length > 0) fill(element, children);
  return element;
}

/**
 * @param {string} tag
 * @param {Props} props
 * @param {Child[]} children
 */
export function svg(tag, props, ...children) {
  const element = withProps(document.createElementNS(SVG, tag), props);
  fill(element, children);
  return element;
}

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const path = svg('path', { d: ICONS[name] });
  return svg('svg', { class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': true }, path);
}

/** @param {unknown} error */
export function failure(error) {
  const reason = error instanceof Error ? error.message : String(error);
  return h('p', { class: 'empty', role: 'alert' }, `This cannot be shown. ${reason}`);
}
