// The linked trees, on a result in which call node c has (c + 1)(r + 1) seconds on rank r.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { inflateSync } from 'node:zlib';
import { Result } from '#viewer/model/result.js';
import { settled } from './browser.mjs';
import { Viewer, makePage, makeResult } from './driver.mjs';

const OPTIONS = 'Sort, hide and expand';

function loadPage(path) {
  const html = readFileSync(path, 'latin1');
  return Result.load(async (name) => {
    const start = html.indexOf('>', html.indexOf(`id="part-${name}"`)) + 1;
    return inflateSync(Buffer.from(html.slice(start, html.indexOf('<', start)), 'base64'));
  });
}

export default function trees() {
  const path = makePage(makeResult('names'));
  const open = (t, more = '') => Viewer.open(t, path, `page=explore&call.open=0${more}`);
  const texts = async (viewer, place) => (await viewer.rows(place)).map(({ text }) => text);

  test('a collapsed node includes its children, and an expanded one does not', async (t) => {
    const viewer = await Viewer.open(t, path, 'page=explore');
    assert.deepEqual(await viewer.lines('call'), ['main 30.0 s']);
    assert.deepEqual(await texts(viewer, 'system'), ['–', '–', '10.0 s', '20.0 s']);
    await viewer.toggle('call', 'main');
    assert.deepEqual(await texts(viewer, 'call'), ['3.00 s', '6.00 s', '9.00 s', '12.0 s']);
    assert.deepEqual(await texts(viewer, 'system'), ['–', '–', '1.00 s', '2.00 s']);
    await viewer.toggle('system', 'node 0');
    assert.deepEqual(await texts(viewer, 'system'), ['–', '3.00 s']);
    await viewer.toggle('metric', 'Time');
    assert.deepEqual(await texts(viewer, 'call'), ['–', '0', '0', '0']);
  });

  test('a large page groups like locations, says so, and keeps the one that stands out', async (t) => {
    const page = makePage(makeResult('wide'));
    const viewer = await Viewer.open(t, page, 'page=overview');
    await viewer.page.getByText('locations that stand out most have their own values').waitFor();
    const result = await loadPage(page);
    const time = result.findMetric('time');
    const odd = await result.byLocation(time, [{ cnode: 1, withCallees: false }]);
    assert.deepEqual([odd[76], odd[77], odd[78], result.groupMark(77)], [0, 100, 0, '']);
    assert.match(result.groupMark(2000), /^ \(mean of \d+\)$/);
    const all = await result.byLocation(time, [{ cnode: 0, withCallees: true }]);
    const total = result.byCnode(time).reduce((a, b) => a + b);
    assert.ok(Math.abs(all.reduce((a, b) => a + b) / total - 1) < 1e-12);
  });

  test('several nodes add up, and collapsing moves the selection to the parent', async (t) => {
    const viewer = await open(t);
    await viewer.select('call', '=cmd()', { modifiers: ['Control'] });
    assert.deepEqual(await texts(viewer, 'system'), ['–', '–', '4.00 s', '8.00 s']);
    assert.equal(await viewer.panel('call').getByRole('status').textContent(), '12.0000 s · 40.0%');
    await viewer.toggle('call', 'main');
    assert.deepEqual(await texts(viewer, 'system'), ['–', '–', '10.0 s', '20.0 s']);
    await viewer.select('metric', 'work', { modifiers: ['Control'] });
    assert.deepEqual(await viewer.selected('metric'), ['work'], 'units do not mix');
  });

  test('percentages are of the total, the selection or the largest peer', async (t) => {
    const viewer = await open(t, '&call.selected=2');
    const expected = {
      total: ['10.0%', '20.0%'],
      selection: ['33.3%', '66.7%'],
      peer: ['50.0%', '100.0%'],
    };
    for (const [mode, values] of Object.entries(expected)) {
      await viewer.choose('system', 'Values', mode);
      assert.deepEqual((await texts(viewer, 'system')).slice(2), values);
    }
    const [first, second] = (await viewer.rows('system')).slice(2);
    assert.notEqual(first.colour, second.colour);
  });

  test('ratios, minima and maxima are formed after aggregation', async (t) => {
    const viewer = await Viewer.open(t, path, 'page=explore');
    const metrics = ['Time 30.0 s', 'work 30', 'least 1', 'most 8', 'rate 0.375'];
    assert.deepEqual(await viewer.lines('metric'), metrics);
    const expected = { rate: ['0.250', '0.500'], least: ['1', '2'], most: ['4', '8'] };
    for (const [metric, values] of Object.entries(expected)) {
      await viewer.select('metric', metric);
      assert.deepEqual((await texts(viewer, 'system')).slice(2), values);
    }
    await viewer.select('metric', 'rate');
    assert.match(await viewer.panel('help').textContent(), /Formula: work \/ cycles/);
  });

  test('sorting, hiding, searching and the flat profile', async (t) => {
    const viewer = await open(t);
    await viewer.choose('call', 'Sort', 'value', OPTIONS);
    assert.deepEqual(await texts(viewer, 'call'), ['3.00 s', '12.0 s', '9.00 s', '6.00 s']);
    await viewer.panel('call').getByRole('searchbox').fill('END_MARKER');
    await viewer.press('Enter');
    assert.match((await viewer.selected('call'))[0], /^void solver::apply/);
    await viewer.tab('Flat profile');
    assert.deepEqual(await texts(viewer, 'call'), ['12.0 s', '9.00 s', '6.00 s', '3.00 s']);
    await viewer.select('call', '=cmd()');
    assert.deepEqual(await texts(viewer, 'system'), ['–', '–', '3.00 s', '6.00 s']);
    await viewer.tab('Call tree');
    await viewer.toggle('metric', 'Time');
    await viewer.choose('call', 'Hide', '0', OPTIONS);
    assert.equal((await viewer.rows('call')).length, 2, 'the selection and its caller stay');
  });

  test('the keyboard alone reaches the trees, the themes and the help', async (t) => {
    const viewer = await Viewer.open(t, path);
    const { page } = viewer;
    const tree = page.getByRole('tree', { name: 'Call tree' });
    await viewer.press('2');
    for (
      let presses = 0;
      !(await tree.evaluate((it) => it === document.activeElement));
      presses++
    ) {
      assert.ok(presses < 30, 'Tab reaches the call tree');
      await page.keyboard.press('Tab');
    }
    await viewer.press('ArrowRight', 'ArrowDown', 'Shift+ArrowDown');
    assert.deepEqual(await texts(viewer, 'system'), ['–', '–', '5.00 s', '10.0 s']);
    await viewer.press('Control+ArrowDown', ' ');
    assert.deepEqual(await texts(viewer, 'system'), ['–', '–', '9.00 s', '18.0 s']);
    await viewer.press('ArrowLeft', 'ArrowLeft', 'h');
    assert.match((await viewer.selected('call'))[0], /^void solver::apply/);

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await viewer.press('t', '?');
    assert.notEqual(await background(), light);
    assert.ok(await page.getByRole('dialog').isVisible());
  });

  test('the fragment restores the view, and a damaged one does no harm', async (t) => {
    const viewer = await open(t);
    const { page } = viewer;
    await viewer.select('metric', 'work');
    await viewer.select('call', '=cmd()');
    await viewer.choose('system', 'Values', 'peer');
    const trees = () => Promise.all(['metric', 'call', 'system'].map((at) => viewer.rows(at)));
    const before = await trees();
    await page.waitForURL(/system\.mode=peer/);
    await page.reload();
    await settled(page);
    assert.deepEqual(await trees(), before);

    await page.goto(`${page.url().split('#')[0]}#page=explore&call=x&call.selected=9-99999999999`);
    await page.reload();
    await settled(page);
    assert.deepEqual(await viewer.lines('call'), ['main 30.0 s']);
  });

  test('a tree 3,000 deep has only the rows in sight, and they are readable', async (t) => {
    const viewer = await Viewer.open(t, makePage(makeResult('deep')), 'page=explore');
    assert.deepEqual(await viewer.lines('call'), ['recurse 3,000 s']);
    await viewer.panel('call').getByRole('tree').focus();
    await viewer.press('*', 'End');
    const rows = await viewer.rows('call');
    assert.ok(rows.length < 50);
    assert.deepEqual([rows.at(-1).depth, rows.at(-1).selected], [2999, true]);
    assert.ok((await viewer.panel('call').locator('.name').last().boundingBox()).width > 30);
  });
}
