// The plots, on 1,024 ranks whose time is 100 / (10 + squared distance from (5, 2, 6)).

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Viewer, makePage, makeResult } from './driver.mjs';

const timeAt = (x, y, z) => 100 / (10 + (x - 5) ** 2 + (y - 2) ** 2 + (z - 6) ** 2);

/** Whether a saved SVG parses, and its texts and the boxes of its rectangles. */
function inspectSvg(viewer, bytes) {
  const inspect = (text) => {
    const picture = new DOMParser().parseFromString(text, 'image/svg+xml');
    const all = (tag) => [...picture.getElementsByTagName(tag)];
    return {
      isValid: all('parsererror').length === 0,
      texts: all('text').map((element) => element.textContent),
      widths: all('rect').map((element) => Number(element.getAttribute('width'))),
    };
  };
  return viewer.elsewhere(inspect, bytes.toString());
}

export default function plots() {
  const torus = makePage(makeResult('torus'));
  const open = (t, view) => Viewer.open(t, torus, `page=explore&system=${view}`);

  test('every cell of an 8 x 8 x 16 torus is in sight, and can be picked', async (t) => {
    const viewer = await open(t, 'topology');
    const { isValid, widths } = await inspectSvg(viewer, await viewer.save('SVG', 'system'));
    assert.ok(isValid);
    assert.ok(widths.filter((width) => width >= 8 && width < 20).length >= 1024);
    const keys = ['ArrowRight', 'ArrowRight', 'ArrowDown', 'ArrowDown', 'Enter'];
    const tip = await viewer.tip(viewer.panel('system'), ...keys);
    assert.deepEqual(tip, ['Rank 160 at (1, 2, 0)', `${timeAt(1, 2, 0).toFixed(2)} s`]);
    await viewer.tab('System');
    assert.deepEqual(await viewer.selected('system'), ['Rank 160']);
  });

  test('a topology can be sliced, rotated and folded', async (t) => {
    const viewer = await open(t, 'topology');
    await viewer.choose('system', /^z/, 'Slice 6', 'Slice and fold');
    const slice = await viewer.table('system');
    assert.equal(slice.length, 64);
    for (const [x, y, z, , value] of slice) assert.equal(Number(value), timeAt(x, y, z));

    await viewer.choose('system', 'Topology', '1');
    const folded = await inspectSvg(viewer, await viewer.save('SVG', 'system'));
    assert.ok(folded.texts.includes('Across: a × d · Down: b × e · Planes: c'), `${folded.texts}`);
    await viewer.tip(viewer.panel('system'), 'Shift+ArrowRight');
    const first = await viewer.save('PNG', 'system');
    await viewer.tip(viewer.panel('system'), 'Shift+ArrowRight');
    assert.equal(first.subarray(1, 4).toString(), 'PNG');
    assert.ok(!first.equals(await viewer.save('PNG', 'system')));
  });

  test('the distribution gives the extremes', async (t) => {
    const viewer = await open(t, 'distribution');
    const { texts } = await inspectSvg(viewer, await viewer.save('SVG', 'system'));
    assert.equal(texts[texts.indexOf('Maximum') + 1], '10.0 s');
    assert.equal(texts[texts.indexOf('Minimum') + 1], `${(1000 * timeAt(0, 7, 15)).toFixed(0)} ms`);
  });

  test('the matrix sums blocks of ranks, and zooms in to single ones', async (t) => {
    const viewer = await open(t, 'matrix');
    const [block, amount] = await viewer.tip(viewer.panel('system'), 'ArrowRight');
    const size = 1 + Number(/^From ranks 0-(\d+) to ranks/.exec(block)[1]);
    assert.ok(size > 1 && /^\d+ messages · /.test(amount), `${block}: ${amount}`);
    await viewer.page.goto(
      `${viewer.page.url().split('#')[0]}#page=explore&system=matrix&matrix.size=4`,
    );
    await viewer.panel('system').getByTitle('Show all ranks').waitFor();
    await viewer.panel('system').locator('.plot').blur();
    const pair = await viewer.tip(viewer.panel('system'), 'ArrowRight');
    assert.deepEqual(pair, ['From rank 0 to rank 1', '2 messages · 100 B']);
  });

  test('a flame graph is as wide as its values, and selects in the call tree', async (t) => {
    const viewer = await Viewer.open(t, makePage(makeResult('names')), 'page=explore&call=flame');
    const { isValid, widths, texts } = await inspectSvg(viewer, await viewer.save('SVG', 'call'));
    assert.ok(isValid && texts.includes('=cmd()'));
    const [, root, , ...children] = widths.slice(0, 6).map((width) => width + 1);
    assert.deepEqual(
      children.map((width) => Math.round((30 * width) / root)),
      [12, 9, 6],
    );
    const tip = await viewer.tip(viewer.panel('call'), 'ArrowDown', 'ArrowDown', 'Enter');
    assert.deepEqual(tip.slice(0, 2), ['=cmd()', '9.00 s with callees · 30.0%']);
    assert.deepEqual((await viewer.lines('system')).slice(2), ['Rank 0 3.00 s', 'Rank 1 6.00 s']);
  });
}
