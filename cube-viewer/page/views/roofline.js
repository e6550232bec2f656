// Each region's flop rate against its intensity, under the limits of the machine.

import { formatCount, formatPercent, formatValue, shortName } from '#viewer/model/format.js';
import { h } from '#viewer/ui/dom.js';
import { Plot } from '#viewer/ui/plot.js';

/** @import { Session } from '#viewer/model/session.js' */
/** @import { Box, Point, Scene } from '#viewer/ui/scene.js' */

/**
 * @typedef {{callpath: string, cnode: number, cores: number, seconds: number, peak: number,
 *   bandwidth: number, intensity: number, rate: number, bound: number, share: number,
 *   limit: string}} Region
 * @typedef {{processor: string, cores: number, regions: Region[],
 *   bandwidths: {name: string, one: number, all: number}[]}} Roofline
 */

const MARGIN = { left: 76, top: 64, right: 40, bottom: 52 };
const LISTED = 12;
const LIST_WIDTH = 360;
const RADIUS = 9;

/** @param {number} perSecond */
function giga(perSecond) {
  return String(Number((perSecond / 1e9).toPrecision(3)));
}

/**
 * The powers of ten around some values.
 * @param {number[]} values
 */
function decadesAround(values) {
  const low = Math.floor(Math.log10(Math.min(...values)) - 0.1);
  const high = Math.ceil(Math.log10(Math.max(...values)) + 0.1);
  return { low, high, ticks: Array.from({ length: high - low + 1 }, (_, i) => 10 ** (low + i)) };
}

class Drawing {
  /**
   * The roofs are those of the cores that ran the longest region.
   * @param {Scene} scene
   * @param {Session} session
   * @param {Roofline} roofline
   */
  constructor(scene, session, roofline) {
    this.scene = scene;
    this.session = session;
    this.roofline = roofline;
    const { regions } = roofline;
    this.longest = regions[0];
    const { peak, bandwidth } = this.longest;
    this.xs = decadesAround([peak / bandwidth, ...regions.map((region) => region.intensity)]);
    this.ys = decadesAround([peak, ...regions.map((region) => region.rate)]);
    /** @type {Box} */
    this.area = {
      x: MARGIN.left,
      y: MARGIN.top,
      width: scene.width - MARGIN.left - MARGIN.right - Math.min(LIST_WIDTH, scene.width / 3),
      height: scene.height - MARGIN.top - MARGIN.bottom,
    };
  }

  draw() {
    const { scene, roofline, longest } = this;
    const title = `Roofline for ${formatCount(longest.cores, 'core')}`;
    scene.text(MARGIN.left, 22, title, { size: 15, bold: true, fill: scene.colours.text });
    scene.text(MARGIN.left, 42, roofline.processor, { size: 12, room: this.area.width });
    this.#grid();
    for (const { name, one, all } of roofline.bandwidths.slice(0, -1))
      this.#roof(name, longest.cores === 1 ? one : (all * longest.cores) / roofline.cores, true);
    this.#roof('memory', longest.bandwidth, false);
    const [right, top] = this.#at(10 ** this.xs.high, longest.peak);
    scene.text(right - 6, top - 10, `peak ${giga(longest.peak)} GFlop/s`, { align: 'end' });
    // The longest regions come last, so that they lie on top.
    for (let i = roofline.regions.length - 1; i >= 0; i--) this.#region(roofline.regions[i], i);
  }

  /**
   * @param {number} intensity
   * @param {number} rate
   * @returns {Point}
   */
  #at(intensity, rate) {
    const { area, xs, ys } = this;
    return [
      area.x + (area.width * (Math.log10(intensity) - xs.low)) / (xs.high - xs.low),
      area.y + (area.height * (ys.high - Math.log10(rate))) / (ys.high - ys.low),
    ];
  }

  #grid() {
    const { scene, area, xs, ys } = this;
    const paint = { stroke: scene.colours.sunken };
    const [bottom, top] = [10 ** ys.low, 10 ** ys.high];
    const [left, right] = [10 ** xs.low, 10 ** xs.high];
    for (const tick of xs.ticks) {
      const [x, y] = this.#at(tick, bottom);
      scene.segment([x, y], this.#at(tick, top), paint);
      scene.text(x, y + 14, String(Number(tick.toPrecision(1))), { align: 'center' });
    }
    for (const tick of ys.ticks) {
      const [x, y] = this.#at(left, tick);
      scene.segment([x, y], this.#at(right, tick), paint);
      scene.text(x - 8, y, giga(tick), { align: 'end' });
    }
    const middle = { align: /** @type {const} */ ('center'), size: 12 };
    scene.text(area.x + area.width / 2, area.y + area.height + 36, 'Flops per byte', middle);
    scene.text(22, area.y + area.height / 2, 'GFlop/s', { ...middle, upright: true });
  }

  /**
   * @param {string} name
   * @param {number} bandwidth
   * @param {boolean} isCache
   */
  #roof(name, bandwidth, isCache) {
    const { scene, xs, ys } = this;
    const { peak } = this.longest;
    const [start, ridge] = [Math.max(10 ** xs.low, 10 ** ys.low / bandwidth), peak / bandwidth];
    if (start >= ridge) return;
    const stroke = isCache ? scene.colours.muted : scene.colours.text;
    const points = [this.#at(start, start * bandwidth), this.#at(ridge, peak)];
    const end = isCache ? peak / this.longest.bandwidth : 10 ** xs.high;
    scene.line([...points, this.#at(end, peak)], {
      stroke,
      width: isCache ? 1 : 2,
      dashed: isCache,
    });
    const [x, y] = points[0];
    scene.text(x + 30, y - 4, `${name} ${giga(bandwidth)} GB/s`, { fill: stroke });
  }

  /**
   * @param {Region} region
   * @param {number} place in the order of time
   */
  #region(region, place) {
    const { scene, session, area } = this;
    const fill = region.limit === 'memory' ? scene.colours.kinds.mpi : scene.colours.wait;
    const where =
      region.cores === this.longest.cores ? '' : ` on ${formatCount(region.cores, 'core')}`;
    const summary = `${giga(region.rate)} GFlop/s${where}, ${formatPercent(region.share)} of the ${region.limit} bound`;
    const names = region.callpath.split(';').map(shortName);
    const behaviour = {
      tip: () => [
        names.join(' › '),
        summary,
        `${region.intensity.toPrecision(3)} flops per byte`,
        `${formatValue(region.seconds, 'sec')} on ${formatCount(region.cores, 'core')}`,
      ],
      activate: () => session.show({ metric: 'time', cnode: region.cnode }),
    };

    const isListed = place < LISTED && (place + 1) * 44 < area.height;
    const label = isListed ? String(place + 1) : '';
    const box = this.#dot(this.#at(region.intensity, region.rate), fill, label);
    scene.marks.push({ box, ...behaviour });
    if (!isListed) return;

    const [x, y] = [area.x + area.width + 40, area.y + 10 + place * 44];
    const room = scene.width - x - 36;
    this.#dot([x, y], fill, label);
    const style = { size: 12, bold: true, fill: scene.colours.text, room };
    scene.text(x + 20, y, names.slice(-2).join(' › '), style);
    scene.text(x + 20, y + 17, summary, { room });
    scene.marks.push({ box: { x: x - 14, y: y - 13, width: room + 36, height: 40 }, ...behaviour });
  }

  /**
   * @param {Point} middle
   * @param {string} fill
   * @param {string} label
   * @returns {Box}
   */
  #dot([x, y], fill, label) {
    const { scene } = this;
    const radius = label ? RADIUS : RADIUS / 2;
    /** @type {(_: unknown, i: number) => Point} */
    const corner = (_, i) => [
      x + radius * Math.cos((i * Math.PI) / 12),
      y + radius * Math.sin((i * Math.PI) / 12),
    ];
    scene.polygon(Array.from({ length: 24 }, corner), { fill, stroke: scene.colours.surface });
    scene.text(x, y + 0.5, label, { align: 'center', bold: true, fill: scene.colours.surface });
    return { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius };
  }
}

/** @type {(keyof Region)[]} */
const COLUMNS = ['callpath', 'cores', 'seconds', 'intensity', 'rate', 'bound', 'share', 'limit'];

/** @type {import('#viewer/views/index.js').View} */
export const roofline = {
  id: 'roofline',
  title: 'Roofline',
  place: 'page',
  available: (result) => result.hasMember('roofline'),
  create(session) {
    const plot = new Plot('Roofline');
    /** @type {Region[]} */
    let regions = [];
    return {
      element: h('div', { class: 'view' }, plot.element),
      plot,
      async update() {
        /** @type {Roofline} */
        const member = await session.result.member('roofline');
        ({ regions } = member);
        plot.show((scene) => new Drawing(scene, session, member).draw());
      },
      table: () => [COLUMNS, ...regions.map((region) => COLUMNS.map((column) => region[column]))],
    };
  },
};
