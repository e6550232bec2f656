// Numbers and names as text.

const MINUS = '−';
const LONG_NAME = 60;
const LONGEST_NAME = 120;

/** @typedef {[factor: number, suffix: string][]} Steps */

/** @type {Steps} */
const SECONDS = [
  [1, 's'],
  [1e-3, 'ms'],
  [1e-6, 'µs'],
  [1e-9, 'ns'],
];
/** @type {Steps} */
const BYTES = [
  [1e15, 'PB'],
  [1e12, 'TB'],
  [1e9, 'GB'],
  [1e6, 'MB'],
  [1e3, 'kB'],
  [1, 'B'],
];
/** @type {Steps} */
const COUNTS = [
  [1e15, 'P'],
  [1e12, 'T'],
  [1e9, 'G'],
  [1e6, 'M'],
  [1, ''],
];

const grouped = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

/**
 * @param {number} magnitude
 * @param {number} digits significant ones; all before the point are kept
 */
function digitsOf(magnitude, digits) {
  if (magnitude >= 1e15 || magnitude < 1e-4) return magnitude.toExponential(digits - 1);
  const rounded = Number(magnitude.toPrecision(digits));
  if (rounded >= 10 ** (digits - 1)) return grouped.format(magnitude);
  const [whole, fraction] = rounded.toPrecision(digits).split('.');
  return `${grouped.format(Number(whole))}.${fraction}`;
}

/**
 * @param {number} value
 * @param {boolean} signed
 */
function signOf(value, signed) {
  if (value < 0) return MINUS;
  return signed ? '+' : '';
}

/**
 * "12.3 ms", "4.10 kB", "1,234".
 * @param {number} value
 * @param {string} unit the metric's
 * @param {{signed?: boolean, digits?: number}} [options]
 */
export function formatValue(value, unit, { signed = false, digits = 3 } = {}) {
  if (!Number.isFinite(value)) return 'n/a';
  if (value === 0) return '0';
  const magnitude = Math.abs(value);
  const steps = unit === 'sec' ? SECONDS : unit === 'bytes' ? BYTES : COUNTS;
  const rounded = Number(magnitude.toPrecision(digits));
  const [factor, suffix] = steps.find(([step]) => rounded >= step) ?? steps[steps.length - 1];
  const whole = factor === 1 && unit !== 'sec' && Number.isInteger(magnitude);
  const number = whole ? grouped.format(magnitude) : digitsOf(magnitude / factor, digits);
  return `${signOf(value, signed)}${number} ${suffix}`.trimEnd();
}

/**
 * @param {number} fraction
 * @param {boolean} [signed]
 */
export function formatPercent(fraction, signed = false) {
  if (!Number.isFinite(fraction)) return 'n/a';
  if (fraction === 0) return '0';
  const percent = Math.abs(fraction) * 100;
  return `${signOf(fraction, signed)}${percent < 0.05 && !signed ? '<0.1' : percent.toFixed(1)}%`;
}

/**
 * "1 rank", "4,096 ranks".
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${grouped.format(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * Runs of consecutive numbers, such as "1-3" and "7".
 * @param {Iterable<number>} numbers
 */
export function toRanges(numbers) {
  /** @type {[number, number][]} */
  const runs = [];
  for (const number of [...numbers].sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last && number === last[1] + 1) last[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([from, to]) => (from === to ? `${from}` : `${from}-${to}`));
}

/**
 * The inverse of toRanges(), leaving out what is malformed or not below `limit`.
 * @param {string[]} ranges
 * @param {number} limit
 */
export function fromRanges(ranges, limit) {
  const numbers = new Set();
  for (const range of ranges) {
    const match = /^(\d+)(?:-(\d+))?$/.exec(range);
    if (!match) continue;
    const last = Math.min(Number(match[2] ?? match[1]), limit - 1);
    for (let number = Number(match[1]); number <= last; number++) numbers.add(number);
  }
  return /** @type {number[]} */ ([...numbers]);
}

/**
 * Replaces the contents of the outermost brackets by an ellipsis.
 * @param {string} name
 * @param {string} open
 * @param {string} close
 */
function foldBrackets(name, open, close) {
  let folded = '';
  let depth = 0;
  for (let i = 0; i < name.length; i++) {
    const inOperator = /operator[<>-]?$/.test(name.slice(Math.max(0, i - 9), i));
    if (name[i] === open && !inOperator) {
      if (depth++ === 0) folded += name[i + 1] === close ? open : `${open}…`;
    } else if (name[i] === close && depth > 0 && !inOperator) {
      if (--depth === 0) folded += close;
    } else if (depth === 0) {
      folded += name[i];
    }
  }
  return depth === 0 ? folded : name;
}

/**
 * Drops template arguments, then parameters, then the middle of a long name.
 * @param {string} name
 */
export function shortName(name) {
  let short = name;
  if (short.length > LONG_NAME) short = foldBrackets(short, '<', '>');
  if (short.length > LONG_NAME) short = foldBrackets(short, '(', ')');
  if (short.length <= LONGEST_NAME) return short;
  return `${short.slice(0, LONGEST_NAME / 2 - 1)}…${short.slice(-LONGEST_NAME / 2)}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}

/**
 * Round numbers between `low` and `high`, about `count` of them.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
export function niceTicks(low, high, count) {
  const rough = (high - low) / Math.max(1, count);
  if (!(rough > 0 && Number.isFinite(rough))) return [low];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, i) => (first + i) * step);
}

/**
 * Labels for niceTicks(), with just enough digits to tell them apart.
 * @param {number[]} ticks
 * @param {string} unit
 */
export function tickLabels(ticks, unit) {
  const step = ticks.length > 1 ? ticks[1] - ticks[0] : Infinity;
  return ticks.map((tick) => {
    const needed = Math.ceil(Math.log10(Math.abs(tick) / step)) + 1;
    const digits = Math.min(12, Math.max(3, needed || 0));
    return formatValue(tick, unit, { digits }).replace(/\.?0+(?= |$)/, (zeros, at, text) =>
      text.slice(0, at + 1).includes('.') ? '' : zeros,
    );
  });
}
