// Awkward names stay text, and damaged members spoil nothing else.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { Viewer, makePage, makeResult } from './driver.mjs';

const MARKUP = "</script><img src=x onerror=document.title='hit'>";

export default function safety() {
  const result = makeResult('names');
  const path = makePage(result);

  test('markup in a region, file, host, note or source line stays text', async (t) => {
    const viewer = await Viewer.open(t, path);
    const { page } = viewer;
    const assertText = async (...locators) => {
      for (const locator of locators) assert.ok((await locator.textContent()).includes(MARKUP));
      assert.equal(await page.locator('img').count(), 0);
      assert.notEqual(await page.title(), 'hit');
    };
    await assertText(page.locator('.symptom'), page.locator('.notes'));
    await viewer.click(page.locator('.symptom'));
    await viewer.select('metric', 'work');
    await assertText(...['call', 'system', 'help'].map((place) => viewer.panel(place)));
    await assertText(page.locator('.line.here'));
    await viewer.tab('Flame graph');
    assert.ok(!(await viewer.save('SVG', 'call')).includes('<img'));
  });

  test('a name that looks like a formula stays text in CSV', async (t) => {
    const viewer = await Viewer.open(t, path);
    assert.equal((await viewer.table())[0][5], "'=cmd()");
    await viewer.tab('Explore');
    await viewer.tab('Flat profile');
    assert.deepEqual((await viewer.table('call'))[1], ["'=cmd()", '9', '0', '9', 'sec']);
  });

  test('a 2,000-character name is shortened, and can be read in full', async (t) => {
    const viewer = await Viewer.open(t, path, 'page=explore&call.open=0');
    await viewer.select('call', 'void solver::apply<…>(int)');
    const full = await viewer.page.locator('.full-name').textContent();
    assert.ok(full.length > 2000 && full.endsWith('end_marker>(int)'));
    assert.ok(await viewer.page.evaluate(() => document.body.scrollWidth <= innerWidth));
  });

  test('members that are damaged or too new are named, and the rest works', async (t) => {
    const viewer = await Viewer.open(t, path);
    const notes = await viewer.page.locator('.notes').textContent();
    assert.match(notes, /instr\.communication\.json is left out: .* version 1/);
    assert.match(notes, /instr\.instances\.json is left out: line \d/);
    await viewer.tab('Timeline');
    assert.match(await viewer.page.getByRole('alert').textContent(), /cannot be shown/);
    await viewer.tab('Explore');
    assert.deepEqual(await viewer.lines('call'), ['main 30.0 s']);
  });

  test('a page that was cut short in copying shows no wrong number', async (t) => {
    const cut = `${path}.cut.html`;
    writeFileSync(cut, readFileSync(path).subarray(0, -40));
    const viewer = await Viewer.open(t, cut, 'page=explore');
    assert.match(await viewer.panel('system').textContent(), /The page is incomplete/);
  });

  test('--no-source leaves the source out of the page', async (t) => {
    const bare = makePage(result, '--no-source');
    assert.ok(readFileSync(path).includes('part-member-sources'));
    assert.ok(!readFileSync(bare).includes('part-member-sources'));
    const viewer = await Viewer.open(t, bare, 'page=explore&call.selected=1');
    assert.match(await viewer.panel('source').textContent(), /does not hold/);
  });
}
