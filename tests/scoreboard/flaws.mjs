// The kinds of flaw. Of each round of cases a kind gets `weight`. It may narrow the job with `ranks`
// and `threads`, and give it more `steps`.
//
// plant() gets the job (ranks, threads, steps), `random`, a `name` for the flawed function, and
// inTurn(), which goes through a list from one case of the kind to the next. It returns:
//
//   about        the variant, in words
//   code, step   C definitions, and what main() does in each step
//   setUp        what main() does before the steps
//   trend        the kind of trend that the finding must give, and any step that it must name
//   inTeam       whether the flawed work lies in a parallel region
//   call, late   the key in CALLS that ends each step, and the ranks that come late to it
//   flawed, fixed  the units of run time that a step takes in each twin, on average
//   rival        the same after another fix of this function, which must not be the better one
//   unit         for a flaw that is not made of sleeps: roughly the seconds in a unit
//   ranks        the ranks that a finding must name; it may add those in `mayName`
//   whatIf       given the region of the flawed work, the --what-if that states the fix
//
// `shows` tells judge.mjs what a finding has to point at. plant() may return its own.

import { CALLS } from './calls.mjs';
import { upTo } from './random.mjs';
import { among, block, define, lines, number, worker } from './source.mjs';

const TEAM_SIZES = [2, 3, 4, 6, 8, 16, 32];
const ALL_CALLS = Object.keys(CALLS);
const MEETINGS = ['barrier', 'allreduce', 'alltoall', 'sendrecv-ring', 'waitall'];
const balance = (region) => `balance=${region}`;

/** In a hybrid job, a rank's work lies inside or outside parallel regions. */
function placeWork({ random, threads, name }) {
  const inTeam = threads > 1 && random.between(0, 1) < 0.5;
  const code = worker(name, random, inTeam);
  if (inTeam || threads === 1)
    return { inTeam, code, where: inTeam ? ', in a parallel region' : '' };
  return {
    inTeam,
    code,
    where: ', outside parallel regions',
    rival: 1 / threads,
    shows: 'serial work',
  };
}

function imbalance(job) {
  const { random, name, ranks, steps, inTurn } = job;
  const late = random.minority(ranks);
  const spike = random.between(0, 1) < 0.3 ? random.integer(0, steps - 1) : null;
  const base = random.pick([0.05, 0.2, 1 / 3, 0.5]);
  const excess = (1 - base) * (spike === null ? 1 : steps);
  const shared = late.length / ranks;
  const units = `${number(base)} + ${number(excess)} * (fixed ? ${number(shared)} : ${among(late, 'rank')})`;
  const work = placeWork(job);
  return {
    ...work,
    about: (spike === null ? 'steady' : 'one spike') + work.where,
    step: `${name}(${spike === null ? units : `step != ${spike} ? ${number(base)} : ${units}`});`,
    call: inTurn(ALL_CALLS),
    late,
    flawed: 1,
    fixed: base + (1 - base) * shared,
    ranks: late,
    whatIf: balance,
  };
}

const THREAD_BARRIERS = {
  'end of a parallel region': (work) => `#pragma omp parallel\n${work('omp_get_thread_num()')}`,
  'end of a loop': (work) =>
    block(
      '#pragma omp parallel',
      '#pragma omp for\nfor (int i = 0; i < THREADS; i++)',
      `    ${work('i')}`,
    ),
  'explicit barrier': (work) =>
    block('#pragma omp parallel', work('omp_get_thread_num()'), '#pragma omp barrier'),
};

function threadImbalance({ random, name, ranks, threads, inTurn }) {
  const late = random.pick([upTo(ranks), random.minority(ranks)]);
  const slow = random.minority(threads);
  const base = random.pick([0.05, 0.2, 1 / 3]);
  const mean = base + ((1 - base) * slow.length) / threads;
  const barrier = inTurn(Object.keys(THREAD_BARRIERS));
  const work = (thread) =>
    `work(even ? ${number(mean)} : ${among(slow, thread)} ? 1 : ${number(base)});`;
  return {
    about: `${slow.length} slow threads, ${barrier}`,
    code: define(name, 'int even', THREAD_BARRIERS[barrier](work)),
    step: `${name}(fixed || !${among(late, 'rank')});`,
    inTeam: true,
    call: random.pick(MEETINGS),
    late,
    flawed: 1,
    fixed: mean,
    ranks: late,
    whatIf: balance,
  };
}

const pipeline = (send) => (work) =>
  lines(
    'if (rank > 0)\n    MPI_Recv(in, 8, MPI_DOUBLE, left, 1, WORLD, MPI_STATUS_IGNORE);',
    `if (!fixed)\n    ${work}`,
    `if (right > 0)\n    ${send}(out, 8, MPI_DOUBLE, right, 1, WORLD);`,
  );
const turns = (call) => (work) =>
  block(
    'for (int turn = 0; turn < ranks; turn++)',
    `if (!fixed && turn == rank)\n    ${work}`,
    call,
  );

const ORDERS = [
  { about: 'a pipeline', waits: 'MPI_Recv', body: pipeline('MPI_Send') },
  { about: 'turns between barriers', waits: 'MPI_Barrier', body: turns('MPI_Barrier(WORLD);') },
  { about: 'a pipeline of synchronous sends', waits: 'MPI_Recv', body: pipeline('MPI_Ssend') },
  {
    about: 'turns between broadcasts',
    waits: 'MPI_Bcast',
    body: turns('MPI_Bcast(out, 8, MPI_DOUBLE, turn, WORLD);'),
  },
];

function serialisation({ random, name, ranks, threads, inTurn }) {
  const order = inTurn(ORDERS);
  const caller = random.name();
  const work = `${name}(${number(1 / ranks)});`;
  return {
    about: order.about,
    code: [
      worker(name, random, threads > 1),
      define(caller, 'void', `if (fixed)\n    ${work}`, order.body(work)),
    ],
    step: `${caller}();`,
    inTeam: threads > 1,
    call: random.pick(['barrier', 'allreduce', 'alltoall']), // or the steps would overlap
    flawed: 1,
    fixed: 1 / ranks,
    ranks: upTo(ranks - 1),
    mayName: [ranks - 1], // nobody's turn comes after the last
    whatIf: () => `nowait=${caller};${order.waits}`,
  };
}

function lateRoot(job) {
  const { random, name, ranks, inTurn } = job;
  const root = random.pick([0, random.integer(0, ranks - 1)]);
  const work = placeWork(job);
  return {
    ...work,
    about: `root ${root}${work.where}`,
    step: `if (fixed || rank == ${root})\n    ${name}(fixed ? ${number(1 / ranks)} : 1);`,
    call: inTurn(ALL_CALLS.filter((call) => CALLS[call].root === 'late')),
    late: [root],
    flawed: 1,
    fixed: 1 / ranks,
    ranks: [root],
    whatIf: balance,
  };
}

const LOCKS = [
  { region: '!$omp critical', around: (body) => block('#pragma omp critical', body) },
  {
    region: 'omp_set_lock',
    before: 'omp_lock_t lock;\nomp_init_lock(&lock);',
    around: (body) => lines('omp_set_lock(&lock);', body, 'omp_unset_lock(&lock);'),
    after: 'omp_destroy_lock(&lock);',
  },
  {
    region: 'pthread_mutex_lock',
    before: 'static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;',
    around: (body) => lines('pthread_mutex_lock(&mutex);', body, 'pthread_mutex_unlock(&mutex);'),
  },
];

function lock({ random, name, ranks, threads, inTurn }) {
  const late = random.pick([upTo(ranks), upTo(ranks), random.minority(ranks)]);
  const { region, before, around, after } = inTurn(LOCKS);
  const work = (condition) => `if (${condition})\n    work(${number(1 / threads)});`;
  return {
    about: region,
    code: define(
      name,
      'int locked',
      before,
      block('#pragma omp parallel', work('!locked'), around(work('locked'))),
      after,
    ),
    step: `${name}(!fixed && ${among(late, 'rank')});`,
    inTeam: true,
    call: random.pick(MEETINGS),
    late,
    flawed: 1,
    fixed: 1 / threads,
    ranks: late,
    whatIf: () => `nowait=${region}`,
  };
}

function serialSection({ random, name, ranks, threads }) {
  return {
    about: 'between parallel regions',
    code: define(
      name,
      'void',
      block('if (fixed)', `#pragma omp parallel\nwork(${number(1 / threads)});`),
      'else\n    work(1);',
    ),
    step: `${name}();`,
    inTeam: false,
    call: random.pick(MEETINGS),
    flawed: 1,
    fixed: 1 / threads,
    ranks: upTo(ranks),
    whatIf: (region) => `parallelize=${region}`,
  };
}

const send = 'MPI_Send(out, size, MPI_DOUBLE, right, 1, WORLD);';
const receive = 'MPI_Recv(in, size, MPI_DOUBLE, left, 1, WORLD, MPI_STATUS_IGNORE);';
const EXCHANGES = [
  { about: 'a stream', body: `if (rank == 0)\n    ${send}\nelse\n    ${receive}` },
  {
    about: 'MPI_Sendrecv',
    both: true,
    body: 'MPI_Sendrecv(out, size, MPI_DOUBLE, right, 1, in, size, MPI_DOUBLE, left, 1, WORLD, MPI_STATUS_IGNORE);',
  },
  {
    about: 'ping-pong',
    body: `if (rank == 0)\n    ${send}\n${receive}\nif (rank == 1)\n    ${send}`,
  },
  {
    about: 'MPI_Allreduce',
    both: true,
    body: 'MPI_Allreduce(out, in, size, MPI_DOUBLE, MPI_SUM, WORLD);',
  },
];

function messages({ random, name, inTurn }) {
  const { about, both, body } = inTurn(EXCHANGES);
  const count = 8192 * random.integer(1, 3);
  return {
    about,
    code: define(name, 'int size', block(`for (int i = 0; i < ${count} * pace; i += size)`, body)),
    step: `${name}(fixed ? LARGE : 1);`,
    inTeam: false,
    call: random.pick(['barrier', 'allreduce', 'finalize']),
    flawed: 1,
    fixed: 0,
    unit: count * 0.3e-6,
    ranks: both ? [0, 1] : [],
    mayName: [0, 1],
    whatIf: () => 'network=ideal',
  };
}

// A conversion of our own makes a real fprintf to a real file last as long as planned.
const SLOW_FILE = `#include <printf.h>

#define UNPROBED __attribute__((no_instrument_function)) static int

UNPROBED convert(FILE *file, const struct printf_info *info, const void *const *arguments)
{
    work(*(const double *)arguments[0]);
    return 0;
}

UNPROBED expect_double(const struct printf_info *info, size_t count, int *types, int *sizes)
{
    if (count > 0)
        types[0] = PA_DOUBLE;
    return 1;
}

static FILE *results;
static const char *volatile slow_format = "%W\\n";`;

function loneWriter({ random, name, ranks }) {
  const root = random.pick([0, random.integer(0, ranks - 1)]);
  return {
    about: `rank ${root} writes for all`,
    code: [
      SLOW_FILE,
      define(
        name,
        'double units',
        block(
          'if (!results)',
          "register_printf_specifier('W', convert, expect_double);",
          `results = fopen("${name}.out", "a");`,
        ),
        'fprintf(results, slow_format, units);',
      ),
    ],
    step: `if (fixed || rank == ${root})\n    ${name}(fixed ? ${number(1 / ranks)} : 1);`,
    inTeam: false,
    call: random.pick(MEETINGS),
    late: [root],
    flawed: 1,
    fixed: 1 / ranks,
    ranks: [root],
    whatIf: balance,
  };
}

/** An imbalance of one rank, whose excess in each step is `excess`, a C expression with mean 1. */
function overSteps({ random, name, ranks }, excess) {
  const late = [random.integer(0, ranks - 1)];
  const base = 0.05;
  const share = `(fixed ? ${number(1 / ranks)} : rank == ${late[0]})`;
  return {
    code: worker(name, random, false),
    step: `${name}(${number(base)} + ${number(1 - base)} * ${excess} * ${share});`,
    inTeam: false,
    call: random.pick(['barrier', 'allreduce', 'alltoall']),
    late,
    flawed: 1,
    fixed: base + (1 - base) / ranks,
    ranks: late,
    whatIf: balance,
  };
}

/** The set-up loses more than the steps, and stays in the twin. */
function heavySetUp(job) {
  const { random, steps, ranks } = job;
  const planted = overSteps(job, '1');
  const planner = random.name();
  const length = 1.1;
  return {
    ...planted,
    about: 'one rank plans for longer than all steps take',
    code: [planted.code, worker(planner, random, false)],
    setUp: `if (rank == ${random.integer(0, ranks - 1)})\n    ${planner}(${number(length * steps)});\nMPI_Barrier(WORLD);`,
    flawed: planted.flawed + length,
    fixed: planted.fixed + length,
    trend: { kind: 'steady' },
    whatIf: undefined, // without probes it would balance the set-up too
  };
}

function spike(job) {
  const step = job.random.integer(1, job.steps - 1);
  return {
    ...overSteps(job, `(step == ${step}) * ${job.steps}`),
    about: `in step ${step + 1}`,
    trend: { kind: 'spike', step: step + 1 },
  };
}

function drift(job) {
  return {
    ...overSteps(job, `step * ${number(2 / (job.steps - 1))}`),
    about: 'growing from nothing',
    trend: { kind: 'growing' },
  };
}

const OVER_STEPS = { weight: 1, shows: 'work', threads: [1], steps: [12, 16, 20] };

function flawless({ random, name, ranks, threads, inTurn }) {
  const slope = random.pick([0, 0.01]);
  return {
    about: slope ? 'uneven by 1%' : 'even',
    code: worker(name, random, threads > 1),
    step: `${name}(1 - ${number(slope / (ranks - 1))} * rank);`,
    call: inTurn(ALL_CALLS),
    flawed: 1,
    fixed: 1,
  };
}

export const FLAWS = {
  imbalance: { weight: 8, shows: 'work', plant: imbalance },
  'thread-imbalance': {
    weight: 2,
    shows: 'work',
    plant: threadImbalance,
    threads: TEAM_SIZES,
  },
  serialisation: { weight: 3, shows: 'work', plant: serialisation },
  'late-root': { weight: 2, shows: 'work', plant: lateRoot },
  lock: { weight: 2, shows: 'lock', plant: lock, threads: TEAM_SIZES },
  'serial-section': {
    weight: 2,
    shows: 'serial work',
    plant: serialSection,
    threads: TEAM_SIZES,
  },
  messages: { weight: 2, shows: 'messages', plant: messages, ranks: [2], threads: [1, 1, 2, 4] },
  flawless: { weight: 3, shows: 'nothing', plant: flawless },
  output: { weight: 1, shows: 'file', plant: loneWriter, threads: [1] },
  'set-up': { ...OVER_STEPS, plant: heavySetUp, ranks: [4, 6, 8] },
  spike: { ...OVER_STEPS, plant: spike },
  drift: { ...OVER_STEPS, plant: drift },
};
