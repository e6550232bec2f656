// The selected metric as a flame graph, callers on top. A box is as wide as the value of its call
// path with all callees, and coloured by its own.

import { formatPercent, shortName } from '#viewer/model/format.js';
import { largestMagnitude } from '#viewer/model/hierarchy.js';
import { inkOn } from '#viewer/model/scale.js';
import { callTreeValues } from '#viewer/model/values.js';
import { h } from '#viewer/ui/dom.js';
import { emptyNote, scaleLegend } from '#viewer/ui/guides.js';
import { Plot } from '#viewer/ui/plot.js';
import { scaleOf } from '#viewer/ui/theme.js';

/** @import { Hierarchy } from '#viewer/model/hierarchy.js' */
/** @import { Session } from '#viewer/model/session.js' */
/** @import { Scene } from '#viewer/ui/scene.js' */

const MARGIN = 12;
const LEGEND_HEIGHT = 36;
const ROW_HEIGHT = 24;
const NARROWEST = 0.7;

/**
 * The boxes, with x and width in pixels. `focus` and its callers fill the width.
 * @param {Hierarchy} tree
 * @param {Float64Array} weights of the subtrees
 * @param {number} focus or -1
 * @param {number} width
 */
function layOut(tree, weights, focus, width) {
  const tops = focus < 0 ? tree.roots : [focus];
  const pixels = width / tops.reduce((sum, cnode) => sum + weights[cnode], 0);
  /** @type {{cnode: number, x: number, width: number}[]} */
  const boxes = [];
  const place = (/** @type {number[]} */ siblings, /** @type {number} */ left) => {
    let x = left;
    for (const cnode of siblings.toSorted((a, b) => weights[b] - weights[a])) {
      if (!(weights[cnode] * pixels >= NARROWEST)) return;
      boxes.push({ cnode, x, width: weights[cnode] * pixels });
      x += weights[cnode] * pixels;
    }
  };
  place(tops, 0);
  for (const box of boxes) place(tree.children[box.cnode], box.x);
  const callers = tree.pathTo(focus).slice(0, -1);
  return [...callers.map((cnode) => ({ cnode, x: 0, width })), ...boxes];
}

/**
 * @param {Scene} scene
 * @param {Session} session
 */
function draw(scene, session) {
  const { result } = session;
  const tree = result.callTree;
  if (session.metric.aggregation !== 'sum') {
    return emptyNote(scene, 'This metric does not add up, so it has no flame graph.');
  }
  const { own, total } = callTreeValues(session.byCallPath());
  // In a difference, gains and losses both take room.
  const weights = tree.accumulate(own.map(Math.abs), 'sum');
  const asked = session.getNumber('flame.focus', -1);
  const focus = weights[asked] > 0 ? asked : -1;
  const boxes = layOut(tree, weights, focus, scene.width - 2 * MARGIN);
  if (boxes.length === 0) return emptyNote(scene, 'This metric is zero everywhere.');

  const whole = tree.roots.reduce((sum, root) => sum + weights[root], 0);
  const rows = 1 + largestMagnitude(boxes.map(({ cnode }) => tree.depths[cnode]));
  const height = Math.min(ROW_HEIGHT, (scene.height - MARGIN - LEGEND_HEIGHT) / rows);
  const largest = largestMagnitude(own);
  const scale = scaleOf(session);
  for (const { cnode, x, width } of boxes) {
    const y = MARGIN + tree.depths[cnode] * height;
    const box = {
      x: MARGIN + x,
      y,
      width: Math.max(1, width - 1),
      height: Math.max(1, height - 1),
    };
    const fill = scale.colour(own[cnode] / largest);
    const name = shortName(result.callName(cnode));
    scene.rect(box, { fill });
    if (session.trees.call.selected.has(cnode)) {
      scene.rect(box, { stroke: scene.colours.accent, width: 2 });
    }
    const style = { fill: inkOn(fill), size: 12, room: width - 10 };
    if (height >= 13) scene.text(box.x + 5, y + height / 2, name, style);
    scene.marks.push({
      box,
      tip: () => [
        name,
        `${session.format(total[cnode])} with callees · ${formatPercent(weights[cnode] / whole)}`,
        `${session.format(own[cnode])} of its own`,
        'Double-click to zoom in',
      ],
      activate() {
        session.trees.call.select([cnode]);
        session.changed();
      },
      enter: () => session.set({ 'flame.focus': tree.parents[cnode] < 0 ? '' : cnode }),
    });
  }
  const low = scale.signed ? session.format(-largest) : '0';
  scaleLegend(scene, scale, low, `${session.format(largest)} of its own`);
}

/** @type {import('#viewer/views/index.js').View} */
export const flame = {
  id: 'flame',
  title: 'Flame graph',
  place: 'call',
  create(session) {
    const { result } = session;
    const plot = new Plot('Flame graph', { reset: () => session.set({ 'flame.focus': '' }) });
    return {
      element: h('div', { class: 'view' }, plot.element),
      plot,
      update: () => plot.show((scene) => draw(scene, session)),
      table() {
        const { own, total } = callTreeValues(session.byCallPath());
        const rows = [...own.keys()].map((cnode) => [
          result.callPath(cnode),
          own[cnode],
          total[cnode],
        ]);
        return [['callpath', 'exclusive', 'inclusive'], ...rows];
      },
    };
  },
};
