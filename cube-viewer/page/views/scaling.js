// The study of `instr scaling -o`: run time and efficiencies by size, and the call paths that lose.

import { formatPercent, formatValue } from '#viewer/model/format.js';
import { h } from '#viewer/ui/dom.js';
import { Plot } from '#viewer/ui/plot.js';

/** @import { Session } from '#viewer/model/session.js' */
/** @import { Box, Point, Scene } from '#viewer/ui/scene.js' */

/**
 * instr.scaling.json, as docs/formats/results.md describes it.
 * @typedef {{ranks: number, threads: number, seconds: number, ideal_seconds: number,
 *   speedup: number, global: number, load_balance: number, communication: number,
 *   computation_scalability: number}} Size
 * @typedef {{labels: string[], cnode?: number, kind: string, seconds: number, share: number,
 *   cause?: string}} Loss
 * @typedef {{threads: number, seconds: number, low: number, high: number}} Projection
 * @typedef {{scaling: string, sizes: Size[], losses: Loss[],
 *   projection: Projection | {threads: number, refusal: string}}} Study
 */

const LEFT = 84;
const LIST_WIDTH = 360;
const ROW = 44;
const MARK = 4;

/** @type {[key: keyof Size, title: string, colour: string][]} */
const EFFICIENCIES = [
  ['global', 'Global', 'overhead'],
  ['load_balance', 'Load balance', 'openmp'],
  ['communication', 'Communication', 'mpi'],
  ['computation_scalability', 'Computation scalability', 'user'],
];

/** @type {(keyof Size)[]} */
const COLUMNS = ['ranks', 'threads', 'seconds', 'speedup', ...EFFICIENCIES.map(([key]) => key)];

const time = (/** @type {number} */ seconds) => formatValue(seconds, 'sec');

class Drawing {
  /**
   * @param {Scene} scene
   * @param {Session} session
   * @param {Study} study
   */
  constructor(scene, session, study) {
    this.scene = scene;
    this.session = session;
    this.study = study;
    this.projection = 'seconds' in study.projection ? study.projection : null;
    this.threads = [...study.sizes, ...(this.projection ? [this.projection] : [])].map(
      ({ threads }) => threads,
    );
    this.width = scene.width - LEFT - 40 - Math.min(LIST_WIDTH, scene.width / 3);
  }

  draw() {
    const { scene, study, width } = this;
    const height = (scene.height - 190) / 2;
    const title = `${study.scaling === 'weak' ? 'Weak' : 'Strong'} scaling`;
    scene.text(LEFT, 22, title, { size: 15, bold: true, fill: scene.colours.text });
    const outlook =
      'refusal' in study.projection
        ? `No projection: ${study.projection.refusal}.`
        : 'The last point is a projection, with its range.';
    scene.text(LEFT, 42, `The dashed line is perfect scaling. ${outlook}`, { room: width });
    this.#times({ x: LEFT, y: 64, width, height });
    this.#efficiencies({ x: LEFT, y: 134 + height, width, height });
    scene.text(LEFT + width / 2, scene.height - 18, 'Threads', { align: 'center', size: 12 });
    this.#losses(LEFT + width + 40);
  }

  /** @param {number} threads */
  #x(threads) {
    const [first, last] = [this.threads[0], this.threads[this.threads.length - 1]];
    return LEFT + 12 + ((this.width - 24) * Math.log(threads / first)) / Math.log(last / first);
  }

  /**
   * @param {Box} area
   * @param {[y: number, label: string][]} levels
   */
  #grid(area, levels) {
    const { scene } = this;
    const paint = { stroke: scene.colours.sunken };
    for (const threads of this.threads) {
      const x = this.#x(threads);
      scene.segment([x, area.y], [x, area.y + area.height], paint);
      scene.text(x, area.y + area.height + 14, String(threads), { align: 'center' });
    }
    for (const [y, label] of levels) {
      scene.segment([area.x, y], [area.x + area.width, y], paint);
      scene.text(area.x - 8, y, label, { align: 'end' });
    }
  }

  /**
   * @param {Point} middle
   * @param {string} fill
   * @param {string[]} tip
   */
  #mark([x, y], fill, tip) {
    const box = { x: x - MARK, y: y - MARK, width: 2 * MARK, height: 2 * MARK };
    this.scene.rect(box, { fill });
    this.scene.marks.push({ box, tip: () => tip });
  }

  /** @param {Box} area */
  #times(area) {
    const { scene, projection } = this;
    const { sizes } = this.study;
    const { accent, muted } = scene.colours;
    const all = sizes.flatMap((size) => [size.seconds, size.ideal_seconds]);
    if (projection) all.push(projection.low, projection.high);
    const [low, high] = [Math.min(...all) / 1.15, Math.max(...all) * 1.15];
    /** @type {(threads: number, seconds: number) => Point} */
    const at = (threads, seconds) => [
      this.#x(threads),
      area.y + (area.height * Math.log(high / seconds)) / Math.log(high / low),
    ];
    const levels = [0.1, 0.37, 0.63, 0.9].map((share) => low * (high / low) ** share);
    this.#grid(
      area,
      levels.map((seconds) => [at(1, seconds)[1], time(seconds)]),
    );
    const ideal = sizes.map((size) => at(size.threads, size.ideal_seconds));
    const points = sizes.map((size) => at(size.threads, size.seconds));
    scene.line(ideal, { stroke: muted, dashed: true });
    scene.line(points, { stroke: accent, width: 2 });
    for (const [i, { threads, seconds, speedup }] of sizes.entries())
      this.#mark(points[i], accent, [
        `${threads} threads`,
        time(seconds),
        `Speed-up ${speedup.toFixed(2)}`,
      ]);
    if (!projection) return;
    const { threads, seconds } = projection;
    const range = `${time(projection.low)} to ${time(projection.high)}`;
    scene.segment(points[points.length - 1], at(threads, seconds), { stroke: accent });
    scene.segment(at(threads, projection.low), at(threads, projection.high), {
      stroke: muted,
      width: 3,
    });
    this.#mark(at(threads, seconds), muted, [
      `${threads} threads, projected`,
      time(seconds),
      range,
    ]);
  }

  /** @param {Box} area */
  #efficiencies(area) {
    const { scene } = this;
    const { sizes } = this.study;
    const top = Math.max(1, ...sizes.flatMap((size) => EFFICIENCIES.map(([key]) => size[key])));
    const yOf = (/** @type {number} */ share) => area.y + area.height * (1 - share / top);
    this.#grid(
      area,
      [0, 0.25, 0.5, 0.75, 1].map((share) => [yOf(share), `${100 * share}%`]),
    );
    let x = area.x;
    for (const [key, title, kind] of EFFICIENCIES) {
      const colour = scene.colours.kinds[kind];
      /** @type {Point[]} */
      const points = sizes.map((size) => [this.#x(size.threads), yOf(size[key])]);
      scene.line(points, { stroke: colour, width: 2 });
      for (const [i, size] of sizes.entries())
        this.#mark(points[i], colour, [
          title,
          `${formatPercent(size[key])} on ${size.threads} threads`,
        ]);
      scene.rect({ x, y: area.y - 24, width: 2 * MARK, height: 2 * MARK }, { fill: colour });
      scene.text(x + 12, area.y - 20, title, { room: area.x + area.width - x });
      x += 32 + scene.measure(title);
    }
  }

  /** @param {number} x */
  #losses(x) {
    const { scene, session } = this;
    const { losses, sizes } = this.study;
    const room = scene.width - x - 16;
    const bold = { size: 12, bold: true, fill: scene.colours.text, room };
    const heading = losses.length > 0 ? 'Lost' : 'No call path loses 1%';
    scene.text(x, 22, `${heading} on ${sizes[sizes.length - 1].threads} threads`, {
      ...bold,
      size: 15,
    });
    for (const [i, { labels, cnode, kind, seconds, share, cause }] of losses.entries()) {
      const y = 64 + i * ROW;
      const summary = `${time(seconds)}, ${formatPercent(share)} of the run, mostly to ${kind.replace('_', ' ')}`;
      scene.text(x, y, labels.slice(-2).join(' › '), bold);
      scene.text(x, y + 17, summary, { room });
      scene.marks.push({
        box: { x: x - 6, y: y - 13, width: room + 12, height: ROW - 4 },
        tip: () => [labels.join(' › '), summary, ...(cause ? [cause] : [])],
        activate: () => session.show({ metric: 'time', cnode }),
      });
    }
  }
}

/** @type {import('#viewer/views/index.js').View} */
export const scaling = {
  id: 'scaling',
  title: 'Scaling',
  place: 'page',
  available: (result) => result.hasMember('scaling'),
  create(session) {
    const plot = new Plot('Scaling');
    /** @type {Size[]} */
    let sizes = [];
    return {
      element: h('div', { class: 'view' }, plot.element),
      plot,
      async update() {
        /** @type {Study} */
        const study = await session.result.member('scaling');
        ({ sizes } = study);
        plot.show((scene) => new Drawing(scene, session, study).draw());
      },
      table: () => [COLUMNS, ...sizes.map((size) => COLUMNS.map((column) => size[column]))],
    };
  },
};
