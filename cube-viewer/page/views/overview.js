// The first page: what the run was, how efficient, and what to do about it.

import {
  baseName,
  formatCount,
  formatPercent,
  formatValue,
  shortName,
  toRanges,
} from '#viewer/model/format.js';
import { sumOfMagnitudes } from '#viewer/model/hierarchy.js';
import { byCallPath, metricTerms } from '#viewer/model/values.js';
import { fill, h, icon } from '#viewer/ui/dom.js';
import { cardHead, figureList, notesSection, positionText, section } from '#viewer/ui/sheet.js';
import { showInstance } from '#viewer/views/timeline.js';

/** @import { Pattern } from '#viewer/model/tracks.js' */
/** @import { Session } from '#viewer/model/session.js' */
/** @import { Child } from '#viewer/ui/dom.js' */

/**
 * instr.findings.json, as docs/formats/results.md describes it.
 * @typedef {{metric?: string, cnode?: number, ranks?: number[], function?: string, file?: string,
 *   label?: string, line?: number, text?: string}} Place
 * @typedef {Place & {title: string, seconds: number, share: number, advice?: string,
 *   cause?: Place, gain?: {seconds: number, share: number, text?: string}, stage?: string,
 *   steps_share?: number, trend?: {text?: string}}} Finding
 * @typedef {{name: string, title: string, value: number, parent?: string,
 *   meaning?: string}} Efficiency
 * @typedef {{summary?: Record<string, any>, efficiencies?: Efficiency[], findings?: Finding[],
 *   part?: {text: string},
 *   loop?: {steps: number, setup_time?: number, steps_time?: number, end_time?: number},
 *   predictions?: {what_if: string, wall_time: number, share: number}[],
 *   files?: {path: string, count: number, seconds: number, calls: number, bytes_read: number,
 *     bytes_written: number}[],
 *   notes?: {level: string, text: string}[]}} Report
 */

const STAGES = new Map([
  ['set-up', 'In the set-up, before the steps.'],
  ['end', 'At the end, after the steps.'],
]);
const LISTED_CALL_PATHS = 8;
const LISTED_RANGES = 6;
/** The POP centre's limit for an acceptable efficiency. */
const GOOD_EFFICIENCY = 0.8;

/**
 * @param {number} fraction
 * @param {string} [tone]
 */
function meter(fraction, tone = '') {
  const bar = h('span', { class: tone });
  bar.style.width = `${Math.min(1, Math.abs(fraction) || 0) * 100}%`;
  return h('span', { class: 'meter', 'aria-hidden': true }, bar);
}

/** @param {number[]} ranks */
function ranksText(ranks) {
  const ranges = toRanges(ranks);
  if (ranges.length > LISTED_RANGES) return formatCount(ranks.length, 'rank');
  return `rank${ranks.length > 1 ? 's' : ''} ${ranges.join(', ')}`;
}

/** @param {Place} place */
function placeText(place) {
  const ranks = place.ranks?.length && ranksText(place.ranks);
  return [positionText(place), ranks].filter(Boolean).join(' · ');
}

/**
 * @param {string} text
 * @param {() => void} onclick
 */
function link(text, onclick) {
  return h('button', { class: 'link', onclick }, text, icon('arrow'));
}

/**
 * @param {Session} session
 * @param {Finding} finding
 * @param {Pattern[]} patterns
 */
function worstInstanceLink(session, { metric, cnode }, patterns) {
  const worst = patterns.find((pattern) => pattern.metric === metric)?.worst ?? [];
  const index = worst.findIndex((instance) => instance.cnode === cnode && instance.window);
  if (!metric || index < 0 || !session.result.hasMember('timeline')) return null;
  const { location, seconds } = worst[index];
  const text = `${session.result.locationName(location)} waited ${formatValue(seconds, 'sec')}`;
  return link(`${text} in one go. See it on the timeline.`, () =>
    showInstance(session, metric, index),
  );
}

/**
 * @param {Session} session
 * @param {Finding} finding
 * @param {Pattern[]} patterns
 */
function findingCard(session, finding, patterns) {
  const { cause, gain, advice } = finding;
  const props = { title: finding.text, onclick: () => session.show(finding) };
  const symptom = cardHead(props, finding.steps_share ?? finding.share, [
    h('strong', {}, finding.title),
    finding.function && ' in ',
    finding.function && h('code', {}, finding.label ?? shortName(finding.function)),
    h('small', {}, [formatValue(finding.seconds, 'sec'), placeText(finding)].join(' · ')),
  ]);
  /** @type {[string, Child][]} */
  const facts = [
    // The text says more than the head: who waited for whom, idle threads, or the size of messages.
    ['What', finding.text],
    ['Cause', cause && link(cause.text ?? '', () => session.show(cause))],
    ['When', STAGES.get(finding.stage ?? '') ?? finding.trend?.text],
    ['Gain', gain && (gain.text ?? `About ${formatPercent(gain.share)} of the run time.`)],
    ['Try', advice],
    ['Worst', worstInstanceLink(session, finding, patterns)],
  ];
  return h('article', { class: 'card finding' }, symptom, factList(facts));
}

/** @param {[string, Child][]} facts those without a value are left out */
function factList(facts) {
  const known = facts.filter(([, value]) => value);
  const rows = known.flatMap(([name, value]) => [h('dt', {}, name), h('dd', {}, value)]);
  return known.length > 0 && h('dl', { class: 'facts' }, ...rows);
}

/**
 * @param {Session} session
 * @param {Report} report
 * @param {Pattern[]} patterns
 */
function findingsSection(session, { findings, summary }, patterns) {
  // Totals alone cannot show that a run is healthy.
  if (!findings || (findings.length === 0 && summary?.healthy === undefined)) return null;
  const verdict = summary?.healthy
    ? 'This run is healthy. No waiting is worth a finding.'
    : 'No single loss stands out.';
  const none = h('p', { class: 'card healthy' }, verdict);
  const cards = findings.map((finding) => findingCard(session, finding, patterns));
  return section('Findings', ...(cards.length > 0 ? cards : [none]));
}

/** @param {Report} report */
function predictionSection({ predictions = [] }) {
  const rows = predictions.map(({ what_if: change, wall_time: time, share }) =>
    h(
      'div',
      { class: 'ranked' },
      h('code', { class: 'clip', title: change }, change),
      h(
        'small',
        { class: 'value' },
        `${share < 0 ? 'costs' : 'saves'} ${formatPercent(Math.abs(share))}`,
      ),
      h('span', { class: 'value' }, formatValue(time, 'sec')),
    ),
  );
  return (
    rows.length > 0 && section('Predicted run time', h('div', { class: 'card list' }, ...rows))
  );
}

/** @param {Report} report */
function filesSection({ files = [] }) {
  const rows = files.map(({ path, count, seconds, calls, bytes_read, bytes_written }) => {
    const others = count > 1 && h('small', {}, ` and ${formatValue(count - 1, 'occ')} more`);
    const moved = [
      `${formatValue(bytes_read, 'bytes')} read`,
      `${formatValue(bytes_written, 'bytes')} written`,
      formatCount(calls, 'call'),
    ];
    return h(
      'div',
      { class: 'ranked', title: `${path}: ${moved.join(', ')}` },
      h('span', { class: 'clip' }, baseName(path), others),
      h('small', { class: 'value' }, formatValue(bytes_read + bytes_written, 'bytes')),
      h('span', { class: 'value' }, formatValue(seconds, 'sec')),
    );
  });
  return rows.length > 0 && section('Files', h('div', { class: 'card list' }, ...rows));
}

/** @param {Efficiency[]} efficiencies */
function efficiencySection(efficiencies) {
  const depths = new Map();
  const rows = efficiencies.map(({ name, title, value, parent, meaning }) => {
    depths.set(name, (depths.get(parent) ?? -1) + 1);
    const label = h('span', { class: 'clip' }, title);
    label.style.paddingLeft = `${depths.get(name) * 14}px`;
    const bar = meter(value, value < GOOD_EFFICIENCY ? 'poor' : '');
    const props = { class: 'ranked efficiency', title: meaning };
    return h('div', props, label, bar, h('span', { class: 'value' }, formatPercent(value)));
  });
  return rows.length > 0 && section('Efficiency', h('div', { class: 'card list' }, ...rows));
}

/**
 * The call paths with the most of the main metric; in a difference, those that changed most.
 * @param {Session} session
 */
function rankings({ result }) {
  const metric = result.mainMetric();
  const { items } = byCallPath(result, metricTerms(result, [metric]));
  const ranked = (/** @type {string} */ title, /** @type {number} */ sign) => {
    const cnodes = [...items.keys()].filter((cnode) => sign * items[cnode] > 0);
    cnodes.sort((a, b) => sign * (items[b] - items[a]));
    return { title, cnodes: cnodes.slice(0, LISTED_CALL_PATHS) };
  };
  const { title } = result.metrics[metric];
  const first = result.names.length > 1 ? result.names[0] : 'the first run';
  const lists = result.isDifference
    ? [ranked(`More ${title} in ${first}`, 1), ranked(`Less ${title} in ${first}`, -1)]
    : [ranked(`${title} by call path`, 1)];
  return { metric: result.metrics[metric], items, lists };
}

/** @param {Session} session */
function rankingSections(session) {
  const { result } = session;
  const { metric, items, lists } = rankings(session);
  const whole = sumOfMagnitudes(items);
  const signed = result.isDifference;
  const row = (/** @type {number} */ cnode) => {
    const { parent } = result.cnodes[cnode];
    const value = items[cnode];
    const name = result.callName(cnode);
    const caller = parent >= 0 && h('small', {}, ` in ${shortName(result.callName(parent))}`);
    return h(
      'button',
      { class: 'ranked', title: name, onclick: () => session.show({ metric: metric.name, cnode }) },
      h('span', { class: 'clip' }, shortName(name), caller),
      meter(value / whole, signed && value > 0 ? 'poor' : ''),
      h('span', { class: 'value' }, formatValue(value, metric.unit, { signed })),
    );
  };
  return lists
    .filter(({ cnodes }) => cnodes.length > 0)
    .map(({ title, cnodes }) =>
      section(title, h('div', { class: 'card list' }, ...cnodes.map(row))),
    );
}

/**
 * @param {Report['loop']} loop
 * @returns {[string, string][]}
 */
function loopFigures(loop) {
  if (!loop?.steps) return [];
  return [
    ['Set-up', formatValue(loop.setup_time ?? 0, 'sec')],
    [formatCount(loop.steps, 'step'), formatValue(loop.steps_time ?? 0, 'sec')],
    ['End', formatValue(loop.end_time ?? 0, 'sec')],
  ];
}

/**
 * @param {Session} session
 * @param {Report} report
 */
function headline({ result, metricValues }, { summary = {}, part, loop }) {
  const { processes, locations } = result.definitions;
  const main = result.mainMetric();
  const { title, unit } = result.metrics[main];
  const signed = result.isDifference;
  const count = (/** @type {number} */ number) => formatValue(number, 'occ');
  const ranks = new Set(processes.map(({ rank }) => rank)).size;
  const figures = figureList([
    [part ? 'This part' : 'Run time', summary.wall_time && formatValue(summary.wall_time, 'sec')],
    ...(part ? [] : loopFigures(loop)),
    [`${title}, all locations`, formatValue(metricValues.total[main], unit, { signed })],
    ['Ranks', count(ranks)],
    ['Locations', locations.length !== ranks && count(locations.length)],
    ['Events', summary.events && count(summary.events)],
  ]);
  const name = summary.program ? baseName(summary.program) : result.names.join(' − ');
  return h(
    'header',
    {},
    h(
      'h1',
      {},
      name,
      part && h('span', { class: 'badge' }, `Only ${part.text}`),
      summary.partial && h('span', { class: 'badge' }, 'Partial result'),
    ),
    figures,
  );
}

/**
 * @param {Session} session
 * @param {Report} report
 */
function runSection({ result }, { summary = {} }) {
  const { attrs } = result.definitions;
  const fact = (/** @type {string} */ key) => attrs[`instr.${key}`] ?? summary[key]?.toString();
  const facts = factList([
    ['Command', fact('command')],
    ['Date', fact('date')?.replace(/T(.*)Z$/, ' $1 UTC')],
    ['Hosts', fact('hosts')],
    ['Compiler', fact('compiler')],
    ['Settings', fact('settings')],
    ['Derived by', fact('operation')],
    ['Written by', attrs.Creator],
  ]);
  return facts && section('Run', h('div', { class: 'card' }, facts));
}

/**
 * @param {Session} session
 * @param {Report} report
 */
function table(session, { findings }) {
  const { result } = session;
  if (!findings?.length) {
    const { metric, items, lists } = rankings(session);
    const cnodes = lists.flatMap((list) => list.cnodes);
    const paths = cnodes.map((cnode) => [result.callPath(cnode), items[cnode]]);
    return [['callpath', metric.name], ...paths];
  }
  const rows = findings.map((finding) => [
    finding.metric ?? '',
    result.callPath(finding.cnode ?? -1),
    toRanges(finding.ranks ?? []).join(' '),
    finding.seconds,
    finding.share,
    finding.cause?.text ?? '',
    finding.gain?.seconds ?? '',
  ]);
  return [['metric', 'callpath', 'ranks', 'seconds', 'share', 'cause', 'gain_seconds'], ...rows];
}

/** @type {import('#viewer/views/index.js').View} */
export const overview = {
  id: 'overview',
  title: 'Overview',
  place: 'page',
  create(session) {
    const element = h('div', { class: 'overview' });
    /** @type {Report} */
    let report = {};
    return {
      element,
      table: () => table(session, report),
      async update() {
        report = (await session.result.member('findings')) ?? {};
        const { patterns = [] } = (await session.result.member('instances')) ?? {};
        if (element.firstChild) return;
        const left = [
          findingsSection(session, report, patterns),
          predictionSection(report),
          ...rankingSections(session),
          filesSection(report),
        ];
        const notes = session.result.definitions.notes.map((text) => ({ text }));
        const right = [
          efficiencySection(report.efficiencies ?? []),
          notesSection([...(report.notes ?? []), ...notes]),
          runSection(session, report),
        ];
        const columns = [h('div', {}, ...left), h('div', {}, ...right)];
        fill(element, [h('div', { class: 'sheet' }, headline(session, report), ...columns)]);
      },
    };
  },
};
