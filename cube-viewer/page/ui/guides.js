// Axes, legends and messages for scenes.

import { niceTicks, tickLabels } from '#viewer/model/format.js';

/** @import { Scale } from '#viewer/model/scale.js' */
/** @import { Box, Scene } from '#viewer/ui/scene.js' */

/** @typedef {{low: number, high: number}} Range */

const RAMP = { width: 120, height: 8, steps: 30 };

/**
 * Labels under `box`, and grid lines through it. Returns the x of a value.
 * @param {Scene} scene
 * @param {Box} box
 * @param {Range} range
 * @param {string} unit
 */
export function horizontalAxis(scene, box, { low, high }, unit) {
  const place = (/** @type {number} */ value) => box.x + ((value - low) / (high - low)) * box.width;
  const ticks = niceTicks(low, high, box.width / 66);
  tickLabels(ticks, unit).forEach((label, i) => {
    const x = place(ticks[i]);
    const half = scene.measure(label) / 2;
    scene.rect({ x, y: box.y, width: 1, height: box.height + 4 }, { fill: scene.colours.line });
    scene.text(Math.min(x, scene.width - half - 2), box.y + box.height + 14, label, {
      align: 'center',
    });
  });
  return place;
}

/**
 * Labels left of `box`, and grid lines through it. Returns the y of a value.
 * @param {Scene} scene
 * @param {Box} box
 * @param {Range} range
 * @param {string} unit
 */
export function verticalAxis(scene, box, { low, high }, unit) {
  const place = (/** @type {number} */ value) =>
    box.y + ((high - value) / (high - low)) * box.height;
  const ticks = niceTicks(low, high, box.height / 36);
  tickLabels(ticks, unit).forEach((label, i) => {
    const y = place(ticks[i]);
    scene.rect({ x: box.x, y, width: box.width, height: 1 }, { fill: scene.colours.line });
    scene.text(box.x - 8, y, label, { align: 'end' });
  });
  return place;
}

/**
 * A colour ramp, centred at the foot of the scene.
 * @param {Scene} scene
 * @param {Scale} scale
 * @param {string} low
 * @param {string} high
 */
export function scaleLegend(scene, scale, low, high) {
  const x = (scene.width - RAMP.width) / 2;
  const y = scene.height - 18;
  const width = RAMP.width / RAMP.steps;
  for (let step = 0; step < RAMP.steps; step++) {
    const along = step / (RAMP.steps - 1);
    const box = { x: x + step * width, y: y - RAMP.height / 2, width, height: RAMP.height };
    scene.rect(box, { fill: scale.colour(scale.signed ? 2 * along - 1 : along) });
  }
  scene.text(x - 8, y, low, { align: 'end' });
  scene.text(x + RAMP.width + 8, y, high, { room: x - 16 });
}

/**
 * Coloured squares with names, in a row from (x, y). Returns the x after them.
 * @param {Scene} scene
 * @param {number} x
 * @param {number} y
 * @param {[colour: string, name: string][]} entries
 */
export function keyLegend(scene, x, y, entries) {
  let left = x;
  for (const [colour, name] of entries) {
    scene.rect({ x: left, y: y - 5, width: 10, height: 10 }, { fill: colour });
    scene.text(left + 15, y, name);
    left += scene.measure(name) + 32;
  }
  return left;
}

/**
 * Says why there is no picture.
 * @param {Scene} scene
 * @param {string} text
 */
export function emptyNote(scene, text) {
  const style = { size: 13, room: scene.width - 24 };
  scene.text(scene.width / 2, scene.height / 2, text, { ...style, align: 'center' });
}
