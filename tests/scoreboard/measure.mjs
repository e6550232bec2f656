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

// Each attempt sleeps longer, so that a disturbance weighs less.
const PACES = [1, 1.5, 2.5, 4, 6];

/** This machine cannot give the case a fair run. */
export class Unmeasured extends Error {}

async function run([command, ...args], cwd, variables = {}) {
  const env = { ...process.env, ...variables };
  const running = promisify(execFile)(command, args, {
    cwd,
    env,
    timeout: 120_000,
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
  const seconds = (await analyse(trace, result)).summary.work_time;
  rmSync(result);
  const queued = Math.max(
    ...[...output.matchAll(/queued (\S+)/g)].map((match) => Number(match[1])),
  );
  return { seconds, queued };
}

const percent = (share) => `${Math.round(100 * share)}%`;

/** Returns the twins' run times, or why they do not count. It never looks at a finding. */
async function attempt(directory, expected, pace) {
  const { planned } = expected;
  const isFlawless = expected.cause.shows === 'nothing';
  const measured = { pace };
  for (const twin of isFlawless ? ['flawed'] : ['flawed', 'fixed']) {
    const { seconds, queued } = await runTwin(directory, expected, twin, pace);
    measured[twin] = seconds;
    const stretch = (planned ? seconds - pace * planned[twin] : queued) / measured.flawed;
    if (!(Math.abs(stretch) <= (isFlawless ? FLAWLESS_STRETCH : STRETCH)))
      return {
        doubt: `the ${twin} run was ${planned ? 'off its plan by' : 'without a core for'} ${percent(stretch)}`,
      };
  }
  const gain = 1 - measured.fixed / measured.flawed;
  return isFlawless || gain >= LEAST_GAIN
    ? { measured }
    : { doubt: `the fix gained only ${percent(gain)}` };
}

/** Leaves the source and the traces in `directory`, and returns the run times. */
export async function measure(directory, { source, expected }) {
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
  for (const pace of PACES) {
    const { measured, doubt } = await attempt(directory, expected, pace);
    if (measured) return { ...measured, doubts };
    doubts.push(doubt);
  }
  throw new Unmeasured(doubts.join('; '));
}
