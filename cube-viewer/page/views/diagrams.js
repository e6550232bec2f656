// A small time-line sketch of each wait state.

import { svg } from '#viewer/ui/dom.js';

/**
 * Times run from 0 to 100. A lane computes until its call, and again after it. `wait` is the part
 * of the call that the metric counts; it starts with the call unless it gives its own start.
 * @typedef {{who: string, call: string, from: number, to: number, wait?: number[]}} Lane
 * @typedef {{lanes: Lane[], arrows: [from: number, at: number, to: number, until: number][],
 *   kind?: string}} Diagram
 */

const WIDTH = 300;
const LABEL_WIDTH = 58;
const LANE = { height: 17, gap: 9 };

/**
 * The second lane waits for the first.
 * @param {[who: string, call: string]} late
 * @param {[who: string, call: string]} early
 * @param {string} [kind]
 * @returns {Diagram}
 */
function pair([lateWho, lateCall], [earlyWho, earlyCall], kind) {
  const lanes = [
    { who: lateWho, call: lateCall, from: 62, to: 88 },
    { who: earlyWho, call: earlyCall, from: 12, to: 88, wait: [62] },
  ];
  return { lanes, arrows: [[0, 63, 1, 70]], kind };
}

/**
 * All wait for the last to arrive.
 * @param {string} call
 * @param {{who?: string, kind?: string, waiters?: number[], last?: string}} [options]
 * @returns {Diagram}
 */
function gathering(call, { who = 'Rank', kind, waiters = [0, 2], last = `${who} 1` } = {}) {
  const lanes = [12, 60, 30].map((from, i) => {
    const waits = waiters.includes(i);
    const to = waits || i === 1 ? 92 : from + 26;
    return { who: i === 1 ? last : `${who} ${i}`, call, from, to, wait: waits ? [60] : undefined };
  });
  return { lanes, arrows: waiters.map((lane) => [1, 61, lane, 67]), kind };
}

/**
 * Some leave later than the first.
 * @param {string} call
 * @returns {Diagram}
 */
function completion(call) {
  const lanes = [50, 88, 70].map((to, i) => {
    return { who: `Rank ${i}`, call, from: 14, to, wait: i > 0 ? [50, to] : undefined };
  });
  return { lanes, arrows: [] };
}

/**
 * The second lane waits until the first lets go.
 * @param {string} who
 * @param {string} call
 * @param {string} kind
 * @returns {Diagram}
 */
function contention(who, call, kind) {
  const lanes = [
    { who: `${who} 0`, call: 'Release', from: 40, to: 66 },
    { who: `${who} 1`, call, from: 12, to: 76, wait: [66] },
  ];
  return { lanes, arrows: [[0, 65, 1, 70]], kind };
}

/** @type {Diagram} */
const WRONG_ORDER = {
  lanes: [
    { who: 'Sent first', call: 'Send', from: 4, to: 24 },
    { who: 'Receiver', call: 'Recv', from: 26, to: 92, wait: [62] },
    { who: 'Sent last', call: 'Send', from: 62, to: 82 },
  ],
  arrows: [
    [0, 22, 1, 88],
    [2, 63, 1, 70],
  ],
};

/** @type {Diagram} */
const IDLE = {
  lanes: [0, 1, 2].map((i) => {
    const wait = i > 0 ? [75] : undefined;
    return { who: `Thread ${i}`, call: i > 0 ? 'Idle' : '', from: 25, to: i > 0 ? 75 : 25, wait };
  }),
  arrows: [],
  kind: 'openmp',
};

/** @type {[RegExp, Diagram][]} by a metric's unique name; the first match counts */
const DIAGRAMS = [
  [/^mpi_(latesender_wo|lswo_)/, WRONG_ORDER],
  [/^mpi_latesender$/, pair(['Sender', 'Send'], ['Receiver', 'Recv'])],
  [/^mpi_latereceiver$/, pair(['Receiver', 'Recv'], ['Sender', 'Send'])],
  [/^mpi_probe_wait$/, pair(['Sender', 'Send'], ['Receiver', 'Probe'])],
  [/^mpi_polling(_wait)?$/, pair(['Sender', 'Send'], ['Receiver', 'Test, Test, Test'])],
  [/^mpi_nonblocking_collective_wait$/, pair(['Rank 0', 'Ibarrier'], ['Rank 1', 'Wait'])],
  [/^mpi_barrier_wait$/, gathering('Barrier')],
  [/^mpi_wait_nxn$/, gathering('Allreduce')],
  [/^mpi_wait_alltoallv$/, gathering('Alltoallv')],
  [/^mpi_init_wait$/, gathering('Init')],
  [/^mpi_finalize_wait$/, gathering('Finalize')],
  [/^mpi_latebroadcast$/, gathering('Bcast', { last: 'Root' })],
  [/^mpi_earlyreduce$/, gathering('Reduce', { waiters: [0] })],
  [/^mpi_earlyscan$/, gathering('Scan', { waiters: [2] })],
  [/^mpi_barrier_completion$/, completion('Barrier')],
  [/^mpi_nxn_completion$/, completion('Allreduce')],
  [/^mpi_init_completion$/, completion('Init')],
  [/^mpi_rma_wait_at_create$/, gathering('Win_create')],
  [/^mpi_rma_wait_at_free$/, gathering('Win_free')],
  [/^mpi_rma_(wait_at|early)_fence$/, gathering('Win_fence')],
  [/^mpi_rma_sync_late_post$/, pair(['Target', 'Win_post'], ['Origin', 'Win_start'])],
  [/^mpi_rma_comm_late_post$/, pair(['Target', 'Win_post'], ['Origin', 'Put'])],
  [/^mpi_rma_(early_wait|late_complete)$/, pair(['Origin', 'Complete'], ['Target', 'Win_wait'])],
  [/^mpi_rma_.*_wait_for_progress$/, pair(['Target', 'Any call'], ['Origin', 'Win_unlock'])],
  [/^mpi_rma_.*_lock_competition$/, contention('Rank', 'Win_lock', 'mpi')],
  [/^omp_[ei]barrier_wait$/, gathering('Barrier', { who: 'Thread', kind: 'openmp' })],
  [/^omp_lock_contention_critical$/, contention('Thread', 'Critical', 'openmp')],
  [/^omp_lock_contention_api$/, contention('Thread', 'omp_set_lock', 'openmp')],
  [/^omp_ordered$/, contention('Thread', 'Ordered', 'openmp')],
  [/^omp_task_?wait$/, pair(['Thread 0', 'Task ends'], ['Thread 1', 'Taskwait'], 'openmp')],
  [/^omp_(idle_threads|limited_parallelism)$/, IDLE],
  [/^pthread_lock_contention_mutex_lock$/, contention('Thread', 'mutex_lock', 'pthread')],
  [/^pthread_lock_contention_conditional$/, contention('Thread', 'cond_wait', 'pthread')],
  [/^pthread_join_wait$/, pair(['Thread 1', 'Exit'], ['Thread 0', 'Join'], 'pthread')],
];

const xOf = (/** @type {number} */ time) => LABEL_WIDTH + (time / 100) * (WIDTH - LABEL_WIDTH);
const yOf = (/** @type {number} */ lane) => lane * (LANE.height + LANE.gap);

/**
 * @param {Lane} lane
 * @param {number} index
 */
function drawLane({ who, call, from, to, wait }, index) {
  const y = yOf(index);
  const middle = y + LANE.height / 2;
  const bar = (/** @type {string} */ name, /** @type {number[]} */ [begin, end]) =>
    svg('rect', {
      class: name,
      x: xOf(begin),
      y,
      width: xOf(end) - xOf(begin),
      height: LANE.height,
    });
  return [
    svg('text', { class: 'who', x: 0, y: middle }, who),
    bar('work', [0, 100]),
    bar('call', [from, to]),
    wait && bar('wait', [from, ...wait].slice(-2)),
    svg('text', { x: xOf(from) + 7, y: middle }, call),
  ];
}

/** @param {Diagram['arrows'][0]} arrow */
function drawArrow([from, at, to, until]) {
  const down = to > from;
  const [x0, y0] = [xOf(at), yOf(from) + (down ? LANE.height : 0)];
  const [x1, y1] = [xOf(until), yOf(to) + (down ? 4 : LANE.height - 4)];
  const turn = (Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI;
  return svg(
    'g',
    { class: 'arrow' },
    svg('path', { d: `M${x0} ${y0}L${x1} ${y1}` }),
    svg('path', { d: 'M0 0l-5 -2v4z', transform: `translate(${x1} ${y1}) rotate(${turn})` }),
  );
}

/** @param {{name: string, title: string}} metric */
export function diagramOf({ name, title }) {
  const diagram = DIAGRAMS.find(([pattern]) => pattern.test(name))?.[1];
  if (!diagram) return null;
  const props = {
    class: `diagram ${diagram.kind ?? 'mpi'}`,
    viewBox: `0 0 ${WIDTH} ${yOf(diagram.lanes.length) - LANE.gap}`,
    role: 'img',
    'aria-label': `Sketch of ${title}: the orange stretch is what the metric counts`,
  };
  return svg('svg', props, ...diagram.lanes.flatMap(drawLane), ...diagram.arrows.map(drawArrow));
}
