// Builds a case and runs its twins, until a pair of runs was not disturbed.

import { execFile } from 'node:child_process';
import { copyFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PROGRAM } from './generate.mjs';
import { WAYS } from './ways.mjs';

// Shares of the flawed twin's run time.
const LEAST_GAIN = 0.2;
const STRETCH = 0.05;
const FLAWLESS_STRETCH = 0.03;

// A run that the machine held up is repeated as it is. Overhead that keeps coming back needs
// longer sleeps, and so new runs of both twins.
const PACES = [1, 2, 4];
const TRIES_AT_A_PACE = 2;
const MOST_DOUBTS = 8;

/** This machine cannot give the case a fair run. */
export class Unmeasured extends Error {}

async function run([command, ...args], cwd, variables = {}) {
  const env = { ...process.env, ...variables };
  const running = promisify(execFile)(command, args, {
    cwd,
    env,
    timeout: 180_000,
    maxBuffer: 1 << 26,
  });
  running.child.stdin.end();
  return (await running).stdout;
}

export async function analyse(trace, result, ...options) {
  return JSON.parse(
    await run(['pattern-analyzer', trace, '--json', '--no-source', '-o', result, ...options]),
  );
}

function findMpi(name) {
  const [compiler, launcher] = ['MPICC', 'MPIRUN'].map(
    (tool) => process.env[`${name.toUpperCase()}_${tool}`],
  );
  if (compiler === undefined) throw new Error('source tests/env.sh of the build first');
  if (!compiler) throw new Unmeasured(`this build has no ${name}`);
  return { name, compiler, launcher };
}

async function runTwin(directory, expected, twin, pace) {
  const trace = join(directory, twin);
  rmSync(trace, { recursive: true, force: true });
  const launch = [
    findMpi(expected.mpi).launcher,
    '-n',
    expected.ranks,
    ...WAYS[expected.way].prefix,
  ];
  const output = await run([...launch, `./${PROGRAM}`, twin, pace], directory, {
    INSTR_DIR: trace,
    OMP_WAIT_POLICY: 'passive',
    KMP_BLOCKTIME: '0',
    KMP_LOCK_KIND: 'futex',
    OMPI_MCA_mpi_yield_when_idle: expected.planned ? '1' : '0',
  });
  const result = join(directory, 'scratch.cubex');
  // One host has one clock, and a repair would make the truth depend on the analyzer.
  const seconds = (await analyse(trace, result, '--no-clock-repair')).summary.work_time;
  rmSync(result);
  const most = (word) =>
    Math.max(
      ...[...output.matchAll(RegExp(`${word} (\\S+)`, 'g'))].map((match) => Number(match[1])),
    );
  const { planned } = expected;
  // A delay beside the critical path leaves the run time as it is, but not what a replay predicts.
  const heldUp = most(planned ? 'overslept' : 'off-core');
  if (!Number.isFinite(heldUp)) throw new Error(`the program did not report: ${output}`);
  return { seconds, heldUp, offPlan: planned ? Math.abs(seconds - pace * planned[twin]) : 0 };
}

const percent = (share) => `${Math.round(100 * share)}%`;

/** Returns the twins' run times, or adds to `doubts` why they do not count. Ignores findings. */
async function runAtPace(directory, expected, pace, doubts) {
  const isFlawless = expected.cause.shows === 'nothing';
  const measured = { pace };
  const twins = isFlawless ? ['flawed'] : ['flawed', 'fixed'];
  for (let tries = 0; twins.length;) {
    if (tries === TRIES_AT_A_PACE || doubts.length >= MOST_DOUBTS) return null;
    const { seconds, heldUp, offPlan } = await runTwin(directory, expected, twins[0], pace);
    measured[twins[0]] = seconds;
    const limit = (isFlawless ? FLAWLESS_STRETCH : STRETCH) * measured.flawed;
    if (heldUp > limit) {
      doubts.push(`held up ${percent(heldUp / measured.flawed)}`);
    } else if (offPlan <= limit) {
      twins.shift();
    } else {
      doubts.push(`off plan ${percent(offPlan / measured.flawed)}`);
      tries++;
    }
  }
  const gain = 1 - measured.fixed / measured.flawed;
  if (isFlawless || gain >= LEAST_GAIN) return measured;
  doubts.push(`gained only ${percent(gain)}`);
  return null;
}

/** Leaves the source and the traces in `directory`, and returns the run times. */
export async function measure(directory, { source, expected }, leastSeconds) {
  const way = WAYS[expected.way];
  const mpi = findMpi(expected.mpi);
  await run([way.compiler, '--version']).catch(() => {
    throw new Unmeasured(`${way.compiler} is not installed`);
  });
  writeFileSync(join(directory, `${PROGRAM}.c`), source);
  copyFileSync(new URL('planted.h', import.meta.url), join(directory, 'planted.h'));
  const threads = expected.threads > 1 ? ['-fopenmp'] : [];
  await run(
    [
      ...way.build(mpi),
      ...threads,
      '-Wl,--export-dynamic-symbol=sched_yield',
      `${PROGRAM}.c`,
      '-o',
      PROGRAM,
    ],
    directory,
  );

  const doubts = [];
  const first = expected.planned ? Math.max(1, leastSeconds / expected.planned.flawed) : 1;
  for (const pace of PACES.map((factor) => factor * first)) {
    const measured = await runAtPace(directory, expected, pace, doubts);
    if (measured) return { ...measured, doubts };
  }
  throw new Unmeasured(doubts.join(', '));
}
