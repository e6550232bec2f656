// The colours in force, for what is drawn rather than styled. styles/base.css defines them.

import { Scale } from '#viewer/model/scale.js';

/** @import { Session } from '#viewer/model/session.js' */

export const prefersDark = matchMedia('(prefers-color-scheme: dark)');

/** @param {Session} session */
export function themeOf(session) {
  const chosen = session.get('theme', prefersDark.matches ? 'dark' : 'light');
  return chosen === 'dark' ? 'dark' : 'light';
}

/**
 * @param {Session} session
 * @param {boolean} [signed]
 */
export function scaleOf(session, signed = session.result.isDifference) {
  return new Scale(themeOf(session), signed);
}

export function palette() {
  const style = getComputedStyle(document.documentElement);
  const read = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
  return {
    font: style.fontFamily,
    surface: read('surface'),
    sunken: read('sunken'),
    line: read('line'),
    text: read('text'),
    muted: read('muted'),
    faint: read('faint'),
    accent: read('accent'),
    wait: read('wait'),
    /** @type {Record<string, string>} by kind of region */
    kinds: Object.fromEntries(
      ['user', 'mpi', 'openmp', 'pthread', 'gpu', 'io', 'overhead'].map((kind) => [
        kind,
        read(kind),
      ]),
    ),
  };
}

/** @typedef {ReturnType<typeof palette>} Palette */
