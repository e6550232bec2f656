// Measures generated programs, or takes a kept corpus, and scores the analyzer on the PATH.

import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { FLAWS } from './flaws.mjs';
import { generate, kindOf } from './generate.mjs';
import { judge } from './judge.mjs';
import { analyse, measure, Unmeasured } from './measure.mjs';
import { upTo } from './random.mjs';
import { WAYS } from './ways.mjs';

const USAGE = `usage: scoreboard.mjs [--seed N] [--way WAY] [--small] [--seconds S] [--keep DIR] [--cases N|N-M] [--kind KIND]
       scoreboard.mjs --judge DIR [--cases N|N-M] [--kind KIND]`;
const GOAL = 0.98;
const EXIT = { met: 0, missed: 1, failed: 2, incomplete: 3 };
const FAULTS = ['silent', 'cause', 'ranks', 'trend', 'gain', 'alarm', 'refused'];

function readOptions() {
  const text = { type: 'string' };
  const { values } = parseArgs({
    options: {
      seed: text,
      seconds: text,
      cases: text,
      kind: text,
      way: text,
      keep: text,
      judge: text,
      small: { type: 'boolean' },
    },
  });
  const { seed = '1', seconds = '0', cases = values.judge ? '1-999999' : '1-300', kind } = values;
  const [, first, last = first] = cases.match(/^([1-9]\d{0,5})(?:-(\d{1,6}))?$/) ?? [];
  if (
    !first ||
    !/^\d+$/.test(seed) ||
    !(seconds >= 0 && seconds <= 20) ||
    (values.judge && (values.keep || values.seed || values.small || values.way))
  )
    throw new Error(USAGE);
  if (kind && !Object.hasOwn(FLAWS, kind))
    throw new Error(`the kinds are: ${Object.keys(FLAWS).join(', ')}`);
  if (values.way && !Object.hasOwn(WAYS, values.way))
    throw new Error(`the ways are: ${Object.keys(WAYS).join(', ')}`);
  return {
    ...values,
    seed: Number(seed),
    seconds: Number(seconds),
    first: Number(first),
    last: Number(last),
  };
}

const readCase = (directory) => JSON.parse(readFileSync(join(directory, 'expected.json')));

async function examine(directory, expected, scratch) {
  if (!expected.measured) return { expected };
  const analysed = (...options) =>
    analyse(join(directory, 'flawed'), join(scratch, `${expected.index}.cubex`), ...options);
  const complaint = (error) => {
    if (error.code === 'ENOENT') throw new Error('pattern-analyzer is not on the PATH');
    return error.stderr?.trim().split('\n').at(-1) || error.message;
  };
  let miss;
  try {
    const report = await analysed(...(expected.whatIf ? ['--what-if', expected.whatIf] : [])).catch(
      (error) => {
        miss = `${expected.whatIf} is refused: ${complaint(error)}`;
        return analysed();
      },
    );
    const verdict = judge(expected, report);
    return { expected, ...verdict, miss: miss ?? verdict.miss };
  } catch (error) {
    return { expected, fault: 'refused', why: complaint(error), wrongSigns: [] };
  }
}

function printVerdict({ expected, fault, why, wrongSigns = [], miss }) {
  const { index, kind, about, call, ranks, threads, way, mpi, measured, unmeasured } = expected;
  const remarks = [
    unmeasured ? `UNMEASURED: ${unmeasured}` : fault ? `WRONG ${fault}: ${why}` : 'right',
    ...wrongSigns.map((sign) => `WRONG SIGN: ${sign}`),
    miss && `what-if: ${miss}`,
    measured?.doubts.length && `runs repeated: ${measured.doubts.length}`,
  ];
  console.log(
    `${index} ${kind} (${about}; ${call}; ${ranks}x${threads} ${way} ${mpi}) ${remarks.filter(Boolean).join(' | ')}`,
  );
}

/** Measures a case, unless the directory holds it already. */
async function record(directory, { seed, small, way, seconds }, index) {
  const made = generate(seed, index, small, way);
  if (existsSync(join(directory, 'expected.json'))) {
    const { measured, unmeasured, ...kept } = readCase(directory);
    if (JSON.stringify(kept) !== JSON.stringify(made.expected))
      throw new Error(`${directory} holds another case`);
    if (!unmeasured) return { ...kept, measured };
  }
  const expected = { ...made.expected };
  try {
    expected.measured = await measure(directory, made, seconds);
  } catch (error) {
    if (!(error instanceof Unmeasured))
      throw new Error(`case ${index}: ${error.message}`, { cause: error });
    expected.unmeasured = error.message;
  }
  writeFileSync(join(directory, 'expected.json'), `${JSON.stringify(expected, null, 2)}\n`);
  return expected;
}

async function measureAll(options, scratch) {
  const verdicts = [];
  for (let index = options.first; index <= options.last; index++) {
    if (options.kind && kindOf(index) !== options.kind) continue;
    const directory = resolve(options.keep ?? scratch, String(index));
    mkdirSync(directory, { recursive: true });
    verdicts.push(await examine(directory, await record(directory, options, index), scratch));
    printVerdict(verdicts.at(-1));
    if (!options.keep) rmSync(directory, { recursive: true });
  }
  return verdicts;
}

async function judgeAll({ judge: corpus, first, last, kind }, scratch) {
  const queue = readdirSync(corpus)
    .filter(
      (name) => name >= first && name <= last && existsSync(join(corpus, name, 'expected.json')),
    )
    .map((name) => [join(corpus, name), readCase(join(corpus, name))])
    .filter(([, expected]) => !kind || expected.kind === kind);
  const verdicts = [];
  const drain = async () => {
    while (queue.length) verdicts.push(await examine(...queue.pop(), scratch));
  };
  await Promise.all(upTo(availableParallelism()).map(drain));
  verdicts.sort((a, b) => a.expected.index - b.expected.index).forEach(printVerdict);
  return verdicts;
}

function printTable(title, keyOf, verdicts) {
  const row = (name, ...cells) =>
    console.log(name.padEnd(18) + cells.map((cell) => String(cell).padStart(8)).join(''));
  console.log();
  row(title, 'cases', 'right', ...FAULTS, 'sign');
  for (const key of new Set(verdicts.map(keyOf))) {
    const group = verdicts.filter((verdict) => keyOf(verdict) === key);
    const counts = [undefined, ...FAULTS].map(
      (fault) => group.filter((verdict) => verdict.fault === fault).length,
    );
    row(key, group.length, ...counts, group.flatMap((verdict) => verdict.wrongSigns).length);
  }
}

function summarise(all) {
  if (!all.length) throw new Error('there is no such case');
  const verdicts = all.filter(({ expected }) => expected.measured);
  const right = verdicts.filter(({ fault }) => !fault).length;
  const signs = verdicts.flatMap(({ wrongSigns }) => wrongSigns).length;
  if (verdicts.length > 1) {
    printTable('Kind', ({ expected }) => expected.kind, verdicts);
    printTable('Way', ({ expected }) => expected.way, verdicts);
  }
  const score = verdicts.length ? ` (${((100 * right) / verdicts.length).toFixed(1)}%)` : '';
  console.log(
    `\nRight: ${right} of ${verdicts.length}${score}. Wrong signs: ${signs}. Unmeasured: ${all.length - verdicts.length}.`,
  );
  if (right < GOAL * verdicts.length || signs) return EXIT.missed;
  return verdicts.length < all.length ? EXIT.incomplete : EXIT.met;
}

const scratch = mkdtempSync(join(tmpdir(), 'instr-scoreboard-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(EXIT.failed));
try {
  const options = readOptions();
  process.exitCode = summarise(await (options.judge ? judgeAll : measureAll)(options, scratch));
} catch (error) {
  console.error(`scoreboard: ${error.message}`);
  process.exitCode = EXIT.failed;
}
