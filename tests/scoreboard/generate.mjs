// Makes a case from a seed and its number: the source of both twins, and what was planted there.

import { CALLS } from './calls.mjs';
import { FLAWS } from './flaws.mjs';
import { Random, upTo } from './random.mjs';
import { block, define, number, worker } from './source.mjs';
import { WAYS } from './ways.mjs';

export const PROGRAM = 'app';

const RANKS = [2, 2, 2, 3, 4, 4, 5, 6, 7, 8, 8, 12, 16, 16];
const THREADS = [1, 1, 1, 1, 2, 3, 4, 8, 16, 32];
const SMALL = 4; // ranks, and threads of each

// Shares of the planned run time.
const LEAST_GAIN = 0.27;
const RIVAL_LEAD = 0.03;

/** Each key as often as its weight says. All come once before any comes again. */
function byWeight(table) {
  const keys = Object.keys(table);
  const rounds = upTo(Math.max(...keys.map((key) => table[key].weight)));
  return rounds.flatMap((round) => keys.filter((key) => table[key].weight > round));
}

const ROUND = byWeight(FLAWS);
export const kindOf = (index) => ROUND[(index - 1) % ROUND.length];

function drawJob(random, flaw, small) {
  const fitting = (sizes) => sizes.filter((size) => !small || size <= SMALL);
  const ranks = random.pick(fitting(flaw.ranks ?? RANKS));
  const threads = random.pick(fitting(flaw.threads ?? THREADS));
  return {
    ranks,
    threads,
    steps: flaw.steps
      ? random.pick(flaw.steps)
      : random.integer(2, small || ranks * threads > 32 ? 3 : 6),
    way: random.pick(byWeight(WAYS)),
    // MPICH's ranks spin while they wait, so each needs a core.
    mpi: ranks === 2 && !small ? random.pick(['openmpi', 'mpich']) : 'openmpi',
  };
}

/** Balanced functions that leave the fix its gain. A hybrid job needs one, to use its threads. */
function drawDecoys(random, job, planted) {
  const gain = planted.flawed - planted.fixed;
  const room = gain ? gain / LEAST_GAIN - planted.flawed : planted.flawed;
  if (room < 0.1 * planted.flawed) return null;
  const count = random.pick([job.threads > 1 ? 1 : 0, 1, 2, 2]);
  return upTo(count).map(() => ({
    name: random.name(),
    units: (room * random.between(0.3, 1)) / count,
    first: random.pick([true, false]),
  }));
}

function write(random, job, planted, decoys, unit) {
  const call = CALLS[planted.call];
  const late = planted.late ?? [0];
  const root =
    call.root === 'late' ? late[0] : (upTo(job.ranks).find((rank) => !late.includes(rank)) ?? 0);
  const meeting = call.body && random.name();
  const visits = (first) =>
    decoys
      .filter((decoy) => decoy.first === first)
      .map(({ name, units }) => `${name}(${number(units)});`);
  const loop = `for (int step = 0; step < ${job.steps}; step++)`;
  const parts = [
    `#define THREADS ${job.threads}\n#define UNIT ${number(unit)}\n#define ROOT ${root}\n#include "planted.h"`,
    call.globals,
    ...decoys.map(({ name }) => worker(name, random, job.threads > 1)),
    planted.code,
    meeting && define(meeting, 'void', call.body),
    block(
      'int main(int argc, char **argv)',
      'start(argc, argv);',
      call.before,
      planted.setUp,
      block(loop, visits(true), planted.step, visits(false), meeting && `${meeting}();`),
      call.after,
      'return finish();',
    ),
  ];
  return `${parts.flat().filter(Boolean).join('\n\n')}\n`;
}

function linesOf(source, name) {
  const all = source.split('\n');
  const first = all.findIndex((line) => line.startsWith(`FUNCTION ${name}(`));
  return [first + 1, all.indexOf('}', first) + 1];
}

/** The region that holds the flawed work, and otherwise only work that is balanced and parallel. */
function regionOf(name, job, planted) {
  const way = WAYS[job.way];
  if (way.seesFunctions) return name;
  return planted.inTeam ? '!$omp parallel' : PROGRAM;
}

export function generate(seed, index, small = false, way = undefined) {
  const kind = kindOf(index);
  const flaw = FLAWS[kind];
  const turn = upTo(index - 1).filter((earlier) => kindOf(earlier + 1) === kind).length;
  const inTurn = (list) => {
    const usable = list.filter((item) => !small || !CALLS[item]?.mpi);
    return usable[(seed + turn) % usable.length];
  };
  for (let draw = 0; ; draw++) {
    const random = new Random(`${seed} ${index} ${draw}`);
    const job = { ...drawJob(random, flaw, small), ...(way && { way }) };
    const name = random.name();
    const planted = flaw.plant({ ...job, random, name, inTurn });
    if ((CALLS[planted.call].mpi ?? job.mpi) !== job.mpi) continue;
    const decoys = drawDecoys(random, job, planted);
    if (!decoys) continue;
    const innocent = decoys.reduce((sum, decoy) => sum + decoy.units, 0);
    const step = planted.flawed + innocent;
    if (planted.fixed - (planted.rival ?? planted.flawed) > RIVAL_LEAD * step) continue;

    // Sleeps must outweigh what it takes to wake all those threads on two cores.
    const seconds = 0.25 + 0.025 * job.ranks + 0.003 * job.ranks * job.threads;
    const unit = planted.unit ?? seconds / job.steps / step;
    const planned = (units) => (units + innocent) * job.steps * unit;
    const source = write(random, job, planted, decoys, unit);
    const { seesFunctions } = WAYS[job.way];
    const expected = {
      seed,
      index,
      kind,
      about: planted.about,
      call: planted.call,
      ...job,
      planned: planted.unit
        ? null
        : { flawed: planned(planted.flawed), fixed: planned(planted.fixed) },
      cause: {
        shows: planted.shows ?? flaw.shows,
        function: name,
        lines: linesOf(source, name),
        atRoot: !seesFunctions && !planted.inTeam,
        ranks: planted.ranks,
        mayName: planted.mayName ?? [],
      },
      ...(planted.trend && { trend: planted.trend }),
      whatIf: planted.whatIf?.(regionOf(name, job, planted)),
    };
    return { source, expected };
  }
}
