// How the selected value is spread over the locations: one by one, and as a histogram.

import { formatCount } from '#viewer/model/format.js';
import { mix } from '#viewer/model/scale.js';
import { h } from '#viewer/ui/dom.js';
import { emptyNote, horizontalAxis, verticalAxis } from '#viewer/ui/guides.js';
import { Plot } from '#viewer/ui/plot.js';
import { groupName, highlighted, locationsInOrder, selecting } from '#viewer/views/locations.js';

/** @import { Session } from '#viewer/model/session.js' */
/** @import { Box, Scene } from '#viewer/ui/scene.js' */

const LEFT = 66;
const RIGHT = 22;
const FIGURES_HEIGHT = 64;
const BOX_PLOT_HEIGHT = 26;
const WIDEST_BAR = 44;
const BINS = { fewest: 10, most: 30 };
/** Values closer than this are equal but for rounding. */
const ALIKE = 1e-9;

/** @param {Float64Array} values */
function statisticsOf(values) {
  const sorted = values.toSorted();
  const quantile = (/** @type {number} */ share) => {
    const position = share * (sorted.length - 1);
    const below = sorted[Math.floor(position)];
    return below + (sorted[Math.ceil(position)] - below) * (position % 1);
  };
  const [least, lower, median, upper, most] = [0, 0.25, 0.5, 0.75, 1].map(quantile);
  const mean = sorted.reduce((sum, value) => sum + value, 0) / sorted.length;
  return { least, lower, median, upper, most, mean };
}

class Drawing {
  /**
   * @param {Scene} scene
   * @param {Session} session
   * @param {Float64Array} values
   */
  constructor(scene, session, values) {
    this.scene = scene;
    this.session = session;
    this.values = values;
    this.statistics = statisticsOf(values);
    this.highlighted = highlighted(session);
    const { least, most } = this.statistics;
    this.range = { low: Math.min(0, least), high: Math.max(0, most) };
  }

  draw() {
    const { scene, range } = this;
    if (!(range.high > range.low)) return emptyNote(scene, 'The selection is zero everywhere.');
    const height = (scene.height - FIGURES_HEIGHT) / 2;
    /** @type {(title: string, top: number) => Box} */
    const part = (title, top) => {
      scene.text(16, top + 12, title, { size: 12, bold: true, fill: scene.colours.text });
      return { x: LEFT, y: top + 34, width: scene.width - LEFT - RIGHT, height: height - 68 };
    };
    this.#figures();
    this.#bars(part('By location', FIGURES_HEIGHT));
    this.#histogram(part('Locations by value', FIGURES_HEIGHT + height));
  }

  /**
   * @param {number[]} locations
   * @param {number} value whose sign counts in a difference
   */
  #colour(locations, value) {
    const { kinds, wait, surface } = this.scene.colours;
    const colour = this.session.result.isDifference && value > 0 ? wait : kinds.mpi;
    const stands = this.highlighted.size === 0 || locations.some((at) => this.highlighted.has(at));
    return stands ? colour : mix(colour, surface, 0.6);
  }

  #figures() {
    const { scene, session } = this;
    const { least, median, mean, most } = this.statistics;
    const figures = { Minimum: least, Median: median, Mean: mean, Maximum: most };
    const step = Math.min(140, (scene.width - 32) / 4);
    Object.entries(figures).forEach(([name, value], i) => {
      scene.text(16 + i * step, 20, name);
      const style = { size: 15, bold: true, fill: scene.colours.text };
      scene.text(16 + i * step, 39, session.format(value), style);
    });
  }

  /**
   * Where locations share a bar, its pale part spans their least to their greatest value.
   * @param {Box} area
   */
  #bars(area) {
    const { scene, session, values } = this;
    const yOf = verticalAxis(scene, area, this.range, session.metric.unit);
    const order = locationsInOrder(session);
    const perBar = Math.ceil(order.length / Math.max(1, area.width / 2));
    const step = area.width / Math.ceil(order.length / perBar);
    const width = step < 5 ? step : Math.min(WIDEST_BAR, step * 0.8);
    const labelEvery = Math.ceil(76 / step);
    for (let bar = 0; bar * perBar < order.length; bar++) {
      const group = order.slice(bar * perBar, (bar + 1) * perBar);
      const [least, most] = [Math.min, Math.max].map((pick) =>
        pick(...group.map((at) => values[at])),
      );
      const x = area.x + (bar + 0.5) * step;
      /** @type {(low: number, high: number, fill: string) => void} */
      const stretch = (low, high, fill) => {
        const [top, bottom] = [yOf(Math.max(0, high)), yOf(Math.min(0, low))];
        if (bottom > top)
          scene.rect({ x: x - width / 2, y: top, width, height: bottom - top }, { fill });
      };
      const fill = this.#colour(group, least + most);
      if (least < most) stretch(least, most, mix(fill, scene.colours.surface, 0.5));
      stretch(most, least, fill);
      if (bar % labelEvery === 0 && x < scene.width - 34) {
        const name = session.result.locationName(group[0]);
        scene.text(x, area.y + area.height + 14, name, { align: 'center', room: 72 });
      }
      const range = [...new Set([least, most])].map((value) => session.format(value));
      scene.marks.push({
        box: { ...area, x: x - step / 2, width: step },
        tip: () => [groupName(session, group), range.join(' to ')],
        activate: selecting(session, group),
      });
    }
    const y = yOf(this.statistics.mean);
    scene.segment([area.x, y], [area.x + area.width, y], {
      stroke: scene.colours.text,
      dashed: true,
    });
    scene.text(area.x + area.width, area.y - 22, '- - mean', { align: 'end' });
  }

  /** @param {Box} area */
  #histogram(area) {
    const { scene, session, values } = this;
    const { least, most } = this.statistics;
    const range = most - least > ALIKE * Math.abs(most) ? { low: least, high: most } : this.range;
    const xOf = horizontalAxis(scene, area, range, session.metric.unit);
    const length = Math.min(BINS.most, Math.max(BINS.fewest, Math.ceil(values.length / 3)));
    /** @type {number[][]} */
    const bins = Array.from({ length }, () => []);
    const binWidth = (range.high - range.low) / bins.length;
    values.forEach((value, location) => {
      bins[Math.min(bins.length - 1, Math.floor((value - range.low) / binWidth))]?.push(location);
    });
    const fullest = Math.max(...bins.map((bin) => bin.length));
    const room = area.height - BOX_PLOT_HEIGHT;
    const bottom = area.y + area.height;
    scene.text(area.x - 8, bottom - room, String(fullest), { align: 'end' });
    scene.text(area.x - 8, bottom, '0', { align: 'end' });
    bins.forEach((bin, i) => {
      if (bin.length === 0) return;
      const [from, to] = [i, i + 1].map((edge) => range.low + edge * binWidth);
      const height = Math.max(2, (room * bin.length) / fullest);
      const box = { x: xOf(from), y: bottom - height, width: xOf(to) - xOf(from) - 1, height };
      scene.rect(box, { fill: this.#colour(bin, from + to) });
      scene.marks.push({
        box: { ...box, y: bottom - room, height: room },
        tip: () => [
          formatCount(bin.length, 'location'),
          `${session.format(from)} to ${session.format(to)}`,
        ],
        activate: selecting(session, bin),
      });
    });
    this.#boxPlot(xOf, area.y + 9);
  }

  /**
   * @param {(value: number) => number} xOf
   * @param {number} y
   */
  #boxPlot(xOf, y) {
    const { scene } = this;
    const { least, lower, median, upper, most } = this.statistics;
    const { muted, sunken, text } = scene.colours;
    scene.segment([xOf(least), y], [xOf(most), y], { stroke: muted });
    const box = { x: xOf(lower), y: y - 6, width: xOf(upper) - xOf(lower), height: 12 };
    scene.rect(box, { fill: sunken, stroke: muted });
    scene.segment([xOf(median), y - 6], [xOf(median), y + 6], { stroke: text, width: 2 });
  }
}

/** @type {import('#viewer/views/index.js').View} */
export const distribution = {
  id: 'distribution',
  title: 'Distribution',
  place: 'system',
  available: (result) => result.locations.length > 1,
  create(session) {
    const { result } = session;
    const plot = new Plot('Distribution over locations');
    /** @type {Float64Array} */
    let values = new Float64Array();
    return {
      element: h('div', { class: 'view' }, plot.element),
      plot,
      async update() {
        values = (await session.byLocation()).items;
        plot.show((scene) => new Drawing(scene, session, values).draw());
      },
      table: () => [
        ['rank', 'thread', 'value'],
        ...locationsInOrder(session).map((at) => [
          result.rank(at),
          result.locations[at].thread,
          values[at],
        ]),
      ],
    };
  },
};
