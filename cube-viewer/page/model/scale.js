// Colour scales. Lightness changes steadily along each, and the two signs are blue and orange, so
// they can be read with any kind of colour blindness.

/** @typedef {'light' | 'dark'} Theme */

const LEVELS = 200;
const SEQUENTIAL = {
  light: ['#efebdd', '#f9d68a', '#f29a4e', '#d2554f', '#8e2a6b', '#3b1a5c'],
  dark: ['#2b2a3a', '#592d75', '#a43a76', '#e0635a', '#f8a55c', '#fbe9a6'],
};
const DIVERGING = {
  light: ['#1558a6', '#6ea8dc', '#eeeeec', '#f2a65e', '#b34a08'],
  dark: ['#8cc4ff', '#3573b5', '#2c2f36', '#b5641f', '#ffb86b'],
};

/** @param {string} colour as #rrggbb */
function channels(colour) {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

/**
 * @param {string} from
 * @param {string} to
 * @param {number} share of `to`
 */
export function mix(from, to, share) {
  const target = channels(to);
  const mixed = channels(from).map((value, i) => Math.round(value + (target[i] - value) * share));
  return `#${mixed.map((value) => value.toString(16).padStart(2, '0')).join('')}`;
}

/**
 * Black or white, whichever is easier to read on `background`.
 * @param {string} background
 */
export function inkOn(background) {
  const [red, green, blue] = channels(background);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 140 ? '#16181d' : '#ffffff';
}

export class Scale {
  /** @type {string[]} by level, as far as they were needed */
  #colours = [];

  /**
   * @param {Theme} theme
   * @param {boolean} signed
   */
  constructor(theme, signed) {
    this.signed = signed;
    this.stops = (signed ? DIVERGING : SEQUENTIAL)[theme];
  }

  /** @param {number} fraction from 0, or from -1 if signed, to 1 */
  colour(fraction) {
    const known = Number.isFinite(fraction) ? fraction : 0;
    const along = this.signed ? (known + 1) / 2 : Math.abs(known);
    const level = Math.round(Math.min(1, Math.max(0, along)) * LEVELS);
    return (this.#colours[level] ??= this.#colourAt(level / LEVELS));
  }

  /** @param {number} along from 0 to 1 */
  #colourAt(along) {
    const position = along * (this.stops.length - 1);
    const below = Math.min(Math.floor(position), this.stops.length - 2);
    return mix(this.stops[below], this.stops[below + 1], position - below);
  }
}
