// The timeline page: the whole run, and each pattern's worst instances in full detail.

import { formatCount, formatValue } from '#viewer/model/format.js';
import { aroundInstance, wholeRun } from '#viewer/model/tracks.js';
import { iconButton } from '#viewer/ui/controls.js';
import { fill, h } from '#viewer/ui/dom.js';
import { emptyNote } from '#viewer/ui/guides.js';
import { Plot } from '#viewer/ui/plot.js';
import { MARGIN, TimelineDrawing } from '#viewer/views/timeline-drawing.js';

/** @import { Session } from '#viewer/model/session.js' */
/** @import { Instance, Pattern, TimelineMember, Tracks } from '#viewer/model/tracks.js' */

const CLOSEST_ZOOM = 1e6;
const BUTTON_ZOOM = 2;

/**
 * @param {Session} session
 * @param {string} metric
 * @param {number | ''} index among the pattern's worst; '' for the whole run
 */
export function showInstance(session, metric, index) {
  const choice = { page: 'timeline', 'timeline.pattern': metric, 'timeline.instance': index };
  session.set({ ...choice, 'timeline.from': '', 'timeline.to': '' }, true);
}

class TimelineView {
  /** @type {Pattern[]} most severe first */
  patterns = [];
  /** @type {Tracks | null} */
  run = null;
  /** @type {Tracks | null} */
  shown = null;
  runNote = '';

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    this.plot = new Plot('Timeline', {
      drag: (dx) => this.#pan(dx),
      zoom: (factor, x) => this.#zoom(factor, (x - MARGIN.left) / this.#pixels),
      reset: () => this.#showAll(),
    });
    this.menu = h('nav', { class: 'panel instances', 'aria-label': 'Worst instances' });
    this.title = h('strong');
    this.note = h('span', { class: 'hint clip' });
    this.toTrees = h(
      'button',
      { class: 'button', onclick: () => this.#goToTrees() },
      'Show in the trees',
    );
    const heading = h(
      'div',
      { class: 'heading' },
      this.title,
      this.note,
      this.toTrees,
      iconButton('minus', 'Zoom out (−)', () => this.#zoom(1 / BUTTON_ZOOM, 0.5)),
      iconButton('plus', 'Zoom in (+)', () => this.#zoom(BUTTON_ZOOM, 0.5)),
      iconButton('widen', 'Show all (0)', () => this.#showAll()),
    );
    const panel = h('section', { class: 'panel' }, heading, this.plot.element);
    this.element = h('div', { class: 'timeline' }, this.menu, panel);
  }

  get #pattern() {
    const name = this.session.get('timeline.pattern');
    return this.patterns.find(({ metric }) => metric === name) ?? this.patterns.at(0);
  }

  /** @returns {Instance | undefined} */
  get #instance() {
    return this.#pattern?.worst[this.session.getNumber('timeline.instance', -1)];
  }

  get #pixels() {
    return this.plot.scene.width - MARGIN.left - MARGIN.right;
  }

  /** The times in sight. */
  get #range() {
    const { begin, end } = this.shown ?? { begin: 0, end: 1 };
    const low = Math.max(begin, this.session.getNumber('timeline.from', begin));
    const high = Math.min(end, this.session.getNumber('timeline.to', end));
    return high - low > (end - begin) / CLOSEST_ZOOM / 2
      ? { low, high }
      : { low: begin, high: end };
  }

  async update() {
    await this.#load();
    const [pattern, instance] = [this.#pattern, this.#instance];
    const data = instance?.window ? aroundInstance(instance.window) : this.run;
    const patternTitle = pattern ? this.#titleOf(pattern) : '';
    this.shown = data;
    this.#updateHeading(patternTitle, instance);
    const current = `${pattern?.metric ?? ''}/${instance ? pattern?.worst.indexOf(instance) : ''}`;
    for (const button of this.menu.querySelectorAll('button')) {
      button.setAttribute('aria-current', String(button.dataset.shows === current));
    }
    const severity = instance?.window ? undefined : pattern?.over_time;
    const range = this.#range;
    this.plot.show((scene) => {
      if (!data || !(data.end > data.begin)) return emptyNote(scene, 'There is nothing to draw.');
      new TimelineDrawing(scene, this.session, {
        data,
        range,
        patternTitle,
        severity,
        instance,
      }).draw();
    });
  }

  table() {
    const { result } = this.session;
    const { low, high } = this.#range;
    const rows = (this.shown?.tracks ?? []).flatMap(({ location, blocks }) =>
      blocks
        .filter(({ begin, end }) => end > low && begin < high)
        .map(({ begin, end, depth, activity }) => {
          const { thread } = result.locations[location];
          return [result.rank(location), thread, begin, end, depth, activity.name];
        }),
    );
    return [['rank', 'thread', 'begin', 'end', 'depth', 'region'], ...rows];
  }

  async #load() {
    const { result, metricValues } = this.session;
    /** @type {[TimelineMember | null, {patterns: Pattern[]} | null]} */
    const [timeline, instances] = await Promise.all([
      result.member('timeline'),
      result.member('instances'),
    ]);
    if (this.menu.firstChild) return;
    const severity = (/** @type {Pattern} */ { metric }) =>
      metricValues.total[result.findMetric(metric)] ?? 0;
    this.patterns = (instances?.patterns ?? []).toSorted((a, b) => severity(b) - severity(a));
    if (timeline) {
      const { begin, end, samples, lanes, locations } = timeline;
      const some = lanes.length < locations ? `, ${lanes.length} of ${locations} locations` : '';
      this.run = wholeRun(result, timeline);
      this.runNote = `sampled every ${formatValue((end - begin) / samples, 'sec')}${some}`;
    }
    const entries = this.patterns.flatMap((pattern) => this.#entries(pattern, severity(pattern)));
    const none = entries.length === 0 && h('p', { class: 'empty' }, 'No wait states.');
    fill(this.menu, [h('h2', {}, 'Wait states and their worst instances'), ...entries, none]);
  }

  /** @param {Pattern} pattern */
  #titleOf({ metric }) {
    const { result } = this.session;
    return result.metrics[result.findMetric(metric)]?.title ?? metric;
  }

  /**
   * @param {Pattern} pattern
   * @param {number} seconds
   */
  #entries(pattern, seconds) {
    const { session } = this;
    /** @type {(index: number | '', label: string, value: number, title?: string) => HTMLElement} */
    const entry = (index, label, value, title) => {
      const onclick = () => showInstance(session, pattern.metric, index);
      const kind = index === '' ? 'pattern' : 'instance';
      return h(
        'button',
        { class: kind, title, 'data-shows': `${pattern.metric}/${index}`, onclick },
        h('span', { class: 'clip' }, label),
        h('span', { class: 'value' }, formatValue(value, 'sec')),
      );
    };
    const count = pattern.count ? `${formatCount(pattern.count, 'instance')}; ` : '';
    return [
      entry('', this.#titleOf(pattern), seconds, `${count}show over the whole run`),
      ...pattern.worst.map(({ location, begin, seconds: waited }, i) =>
        entry(
          i,
          `${session.result.locationName(location)} at ${formatValue(begin, 'sec')}`,
          waited,
        ),
      ),
    ];
  }

  /**
   * @param {string} patternTitle
   * @param {Instance | undefined} instance
   */
  #updateHeading(patternTitle, instance) {
    const { result } = this.session;
    this.toTrees.hidden = !instance;
    this.title.textContent = instance?.window ? patternTitle : 'Whole run';
    this.note.textContent = this.runNote;
    if (!instance?.window) return;
    const where = `${result.locationName(instance.location)} in ${result.callName(instance.cnode)}`;
    const cut = instance.window.truncated ? '; the shortest events are left out' : '';
    this.note.textContent = where + cut;
  }

  #goToTrees() {
    const instance = this.#instance;
    if (!instance) return;
    const { cnode, location } = instance;
    this.session.show({ metric: this.#pattern?.metric, cnode, locations: [location] });
  }

  #showAll() {
    this.session.set({ 'timeline.from': '', 'timeline.to': '' });
  }

  /**
   * @param {number} low
   * @param {number} length
   */
  #look(low, length) {
    if (!this.shown) return;
    const { begin, end } = this.shown;
    const from = Math.max(begin, Math.min(end - length, low));
    this.session.set({ 'timeline.from': from, 'timeline.to': from + length });
  }

  /** @param {number} dx pixels */
  #pan(dx) {
    const { low, high } = this.#range;
    this.#look(low - (dx / this.#pixels) * (high - low), high - low);
  }

  /**
   * @param {number} factor
   * @param {number} around the share of the width that stays in place
   */
  #zoom(factor, around) {
    if (!this.shown) return;
    const whole = this.shown.end - this.shown.begin;
    const { low, high } = this.#range;
    const length = Math.min(whole, Math.max(whole / CLOSEST_ZOOM, (high - low) / factor));
    this.#look(low + around * (high - low - length), length);
  }
}

/** @type {import('#viewer/views/index.js').View} */
export const timeline = {
  id: 'timeline',
  title: 'Timeline',
  place: 'page',
  available: (result) => result.hasMember('timeline'),
  create: (session) => new TimelineView(session),
};
