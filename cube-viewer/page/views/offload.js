// Which routines are worth an accelerator: the report that `instr offload -o` puts in a result.

import { formatCount, formatPercent, formatValue, shortName } from '#viewer/model/format.js';
import { fill, h } from '#viewer/ui/dom.js';
import { cardHead, figureList, notesSection, positionText, section } from '#viewer/ui/sheet.js';

/** @import { Session } from '#viewer/model/session.js' */

/**
 * instr.offload.json, as docs/formats/offload.md describes it.
 * @typedef {{share: number, speedup_at: Record<string, number | null>,
 *   factor_for_goal: number | null}} Share
 * @typedef {Share & {name: string, file?: string, line?: number, cnode: number,
 *   callpath: string}} Row
 * @typedef {{seconds: number, factor: number, speedup: number}} Case
 * @typedef {{bytes_moved: number, measured_seconds: number, launch_seconds: number,
 *   transfer_seconds: number, kernel_seconds: number, alone: Case, overlapped: Case,
 *   resident?: Case, break_even_bytes?: number | null, work_exponent?: number,
 *   host_seconds: number, fits: boolean}} Prediction
 * @typedef {Row & {rank: number, within?: string, score?: number, mix?: string, verdict: string,
 *   obstacle: string, reason: string, prediction?: Prediction}} Candidate
 * @typedef {{path: string, seconds: number, projection: Row[], candidates: Candidate[],
 *   selection?: Share & {names: string[]}, notes: string[],
 *   recommended: {share: number, speedup: number, overlapped_speedup: number}}} Input
 * @typedef {{target: {name: string, description?: string}, goal: number, by: string,
 *   inputs: Input[], rankings: {name: string, ranks: (number | null)[], changes: boolean}[]}} Report
 */

/** @type {Record<string, string>} */
const ANSWERS = { yes: 'Move it', not_as_is: 'Not as it is', unknown: 'Unknown', no: 'Leave it' };
const FACTORS = ['2', '5', '10', 'inf'];

/** @param {number | null} factor null stands for infinity */
function times(factor) {
  if (factor === null) return '∞';
  return factor < 0.005 ? '<0.01×' : `${factor.toFixed(factor < 10 ? 2 : factor < 100 ? 1 : 0)}×`;
}

/**
 * One call today and on the target, to the same scale.
 * @param {Prediction} prediction
 */
function callBars(prediction) {
  const { measured_seconds: today, alone } = prediction;
  const part = (/** @type {string} */ name, /** @type {number} */ seconds) => {
    const bar = h('span', { class: name, title: `${name}: ${formatValue(seconds, 'sec')}` });
    bar.style.width = `${(100 * seconds) / Math.max(today, alone.seconds)}%`;
    return bar;
  };
  const parts = [
    part('launch', prediction.launch_seconds),
    part('transfer', prediction.transfer_seconds),
    part('kernel', prediction.kernel_seconds),
  ];
  return h(
    'div',
    { class: 'call-bars' },
    h('small', {}, 'A call today'),
    h('span', { class: 'stack' }, part('today', today)),
    h('span', { class: 'value' }, formatValue(today, 'sec')),
    h('small', {}, 'On the target'),
    h('span', { class: 'stack' }, ...parts),
    h('span', { class: 'value' }, formatValue(alone.seconds, 'sec')),
  );
}

/** @param {Prediction} prediction */
function predictionFigures(prediction) {
  const { alone, overlapped, resident, break_even_bytes: even } = prediction;
  const roughly = prediction.work_exponent === undefined ? '~' : '';
  const breakEven = even ? roughly + formatValue(Math.ceil(even), 'bytes') : 'never';
  return figureList([
    ["Host's cores", times(prediction.measured_seconds / prediction.host_seconds)],
    ['Alone', times(alone.factor)],
    ['Overlapped', times(overlapped.factor)],
    ['Data resident', resident && times(resident.factor)],
    ['Program', times(alone.speedup)],
    ['Moves', even !== undefined && formatValue(Math.round(prediction.bytes_moved), 'bytes')],
    ['Break-even', even !== undefined && breakEven],
    ['Fits', prediction.fits ? 'yes' : 'no'],
  ]);
}

/**
 * @param {Session} session
 * @param {Candidate} candidate
 */
function candidateCard(session, candidate) {
  const { name, within, score, mix, verdict, cnode, prediction } = candidate;
  const details = [
    positionText(candidate),
    within && `part of ${shortName(within)}`,
    score !== undefined && `score ${score.toFixed(3)} by the ${mix} mix`,
  ];
  const what = [
    h('strong', {}, `${candidate.rank}. ${shortName(name)}`),
    h('small', {}, details.filter(Boolean).join(' · ')),
  ];
  const answer = h(
    'span',
    { class: 'answer', 'data-verdict': verdict },
    ANSWERS[verdict] ?? verdict,
  );
  const onclick = () => session.show({ metric: 'time', cnode });
  const head = cardHead({ title: name, onclick }, candidate.share, what, answer);
  const body = h(
    'div',
    { class: 'case' },
    h('p', {}, candidate.reason),
    prediction && callBars(prediction),
    prediction && predictionFigures(prediction),
  );
  return h('article', { class: 'card candidate' }, head, body);
}

/**
 * @param {string[]} titles
 * @param {string[][]} rows each starts with a name
 */
function grid(titles, rows) {
  const line = (/** @type {string[]} */ [name, ...cells]) =>
    h(
      'tr',
      {},
      h('th', { title: name }, shortName(name)),
      ...cells.map((text) => h('td', {}, text)),
    );
  const head = h('tr', {}, ...titles.map((title) => h('th', {}, title)));
  const table = h('table', {}, h('thead', {}, head), h('tbody', {}, ...rows.map(line)));
  return h('div', { class: 'card list' }, table);
}

/** @param {Report} report */
function projectionSection({ inputs: [{ projection, selection }], goal, by }) {
  const cells = (/** @type {Share} */ row) => [
    formatPercent(row.share),
    ...FACTORS.map((factor) => times(row.speedup_at[factor])),
    row.factor_for_goal === null ? 'none can' : times(row.factor_for_goal),
  ];
  const rows = projection.map((row) => [
    by === 'callpath' ? row.callpath.split(';').slice(-2).join(' › ') : row.name,
    ...cells(row),
  ]);
  if (selection) rows.push([selection.names.join(' + '), ...cells(selection)]);
  const titles = ['', 'Share', 'At 2×', 'At 5×', 'At 10×', 'At most', `${goal}× needs`];
  return section("The program's speed-up if one part ran faster", grid(titles, rows));
}

/** @param {Report} report */
function rankingSection({ inputs, rankings }) {
  const rows = rankings.map(({ name, ranks, changes }) => [
    name,
    ...ranks.map((rank) => String(rank ?? '–')),
    changes ? 'changes' : '',
  ]);
  const titles = ['', ...inputs.map(({ path }) => shortName(path)), ''];
  return rows.length > 0 && section('Rank by input', grid(titles, rows));
}

/** @param {Report} report */
function headline({ target, inputs: [{ seconds, candidates, recommended }] }) {
  const count = candidates.filter(({ verdict }) => verdict === 'yes').length;
  const any = recommended.share > 0;
  return h(
    'header',
    {},
    h('div', {}, h('h1', {}, `Target: ${target.name}`), h('small', {}, target.description)),
    figureList([
      ['Run time', formatValue(seconds, 'sec')],
      ['Recommended', any && formatCount(count, 'candidate')],
      ['Their share', any && formatPercent(recommended.share)],
      ['Speed-up', any && times(recommended.speedup)],
      ['With overlap', any && times(recommended.overlapped_speedup)],
    ]),
  );
}

/**
 * @param {Session} session
 * @param {Report} report
 */
function sheet(session, report) {
  const [{ candidates, notes }] = report.inputs;
  const keys = ['launch', 'transfer', 'kernel'].map((part) => h('span', { class: part }, part));
  const legend =
    candidates.some(({ prediction }) => prediction) && h('span', { class: 'parts' }, ...keys);
  const cards = candidates.map((candidate) => candidateCard(session, candidate));
  const none = h('p', { class: 'card healthy' }, 'No routine computes for long enough.');
  return h(
    'div',
    { class: 'sheet' },
    headline(report),
    h('section', {}, h('h2', {}, 'Candidates', legend), ...(cards.length > 0 ? cards : [none])),
    h(
      'div',
      {},
      projectionSection(report),
      rankingSection(report),
      notesSection(notes.map((text) => ({ text }))),
    ),
  );
}

/** @param {Candidate[]} candidates */
function table(candidates) {
  const titles = 'rank name verdict share score factor overlapped_factor speedup reason';
  const rows = candidates.map(({ rank, name, verdict, share, score, prediction, reason }) => [
    rank,
    name,
    verdict,
    share,
    score ?? '',
    prediction?.alone.factor ?? '',
    prediction?.overlapped.factor ?? '',
    prediction?.alone.speedup ?? '',
    reason,
  ]);
  return [titles.split(' '), ...rows];
}

/** @type {import('#viewer/views/index.js').View} */
export const offload = {
  id: 'offload',
  title: 'Offload',
  place: 'page',
  available: (result) => result.hasMember('offload'),
  create(session) {
    const element = h('div', { class: 'overview offload' });
    /** @type {Candidate[]} */
    let candidates = [];
    return {
      element,
      table: () => table(candidates),
      async update() {
        /** @type {Report} */
        const report = await session.result.member('offload');
        [{ candidates }] = report.inputs;
        if (!element.firstChild) fill(element, [sheet(session, report)]);
      },
    };
  },
};
