// What the selected metric means, and what to try.

import { fill, h } from '#viewer/ui/dom.js';
import { diagramOf } from '#viewer/views/diagrams.js';

/** @import { Metric, Result } from '#viewer/model/result.js' */

/** @type {Record<string, string>} */
const UNITS = { sec: 'seconds', occ: 'count' };

/**
 * @param {Result} result
 * @param {Metric} metric
 */
function formulaOf({ metrics }, metric) {
  const given = metric.attrs['instr.formula'];
  if (given || metric.aggregation !== 'ratio') return given;
  return `${metrics[metric.numerator].name} / ${metrics[metric.denominator].name}`;
}

/** @type {import('#viewer/views/index.js').View} */
export const help = {
  id: 'about',
  title: 'About the metric',
  place: 'help',
  create(session) {
    const element = h('div', { class: 'about', tabindex: 0 });
    const note = (/** @type {string} */ label, /** @type {Node | string | undefined} */ text) =>
      text && h('p', {}, h('b', {}, `${label} `), text);
    return {
      element,
      update() {
        const { metric, result } = session;
        const formula = formulaOf(result, metric);
        const unit = UNITS[metric.unit] ?? metric.unit;
        fill(element, [
          h('h3', {}, metric.title),
          h('p', {}, metric.description),
          diagramOf(metric),
          note('Try:', metric.attrs['instr.advice']),
          note('Formula:', formula && h('code', {}, formula)),
          note('Partial:', metric.attrs['instr.partial']),
          h('p', { class: 'unique' }, h('code', {}, metric.name), unit && ` · ${unit}`),
        ]);
      },
    };
  },
};
