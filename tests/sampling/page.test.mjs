// The samples in Chromium.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { noBrowser, settled } from '../viewer/browser.mjs';

const hasLines = /define HAVE_LIBDW/.test(readFileSync(join(process.env.BUILDDIR, 'config.h')));
const skip = noBrowser || (!hasLines && 'this build has no libdw');

const { Viewer, assertShows, finish, makePage, parseCsv, run } = skip
  ? {}
  : await import('../viewer/driver.mjs');
after(() => finish?.());

test('each line shows its share beside the source', { skip }, async (t) => {
  const source = join(process.env.SRCDIR, 'tests/sampling/shares.c');
  run('instr-cc', '-O1', '-g', '-pthread', source, '-o', 'shares', '-ldl');
  run('env', 'INSTR_SAMPLE=1000', 'INSTR_MODE=profile', 'INSTR_DIR=run', './shares');
  const table = parseCsv(run('instr', 'report', 'run', '--lines', '--format', 'csv'));
  const seconds = table.slice(1).map((row) => Number(row.at(-1)));
  const total = seconds.reduce((a, b) => a + b);

  const viewer = await Viewer.open(t, makePage('run'), 'page=lines');
  const { page } = viewer;
  const expectLine = async (mark, index) => {
    await settled(page);
    const line = page.locator('.line', { hasText: mark });
    assert.match(await line.getAttribute('class'), /here/);
    assertShows(await line.locator('.sampled').textContent(), seconds[index] / total, mark);
  };
  await expectLine('/* long */', 0);
  await page.locator('.sampled-line').nth(1).click();
  await expectLine('/* short */', 1);
  await page.keyboard.press('ArrowUp');
  await expectLine('/* long */', 0);
  assert.deepEqual(parseCsv((await viewer.save('CSV')).toString()), table);

  await page.getByRole('tab', { name: 'Explore' }).click();
  await settled(page);
  await page.locator('[data-place=call] .row').first().click();
  for (const key of ['ArrowRight', 'ArrowDown']) {
    await page.keyboard.press(key);
    await settled(page);
  }
  const cell = page.locator('.line', { hasText: '/* long */' }).locator('.sampled');
  assertShows(await cell.textContent(), seconds[0] / total, 'in the Source panel');
});

test('a function that only samples have found is marked', { skip }, async (t) => {
  run('tar', '-xzf', join(process.env.SRCDIR, 'tests/product/stored/stacks-1.tar.gz'));
  run('pattern-analyzer', 'stacks-1');
  const viewer = await Viewer.open(t, makePage('stacks-1'), 'page=explore');
  const rows = viewer.page.locator('[data-place=call] .row');
  await rows.first().click();
  await viewer.press('ArrowRight');
  assert.match(await rows.filter({ hasText: 'inner' }).textContent(), /sampled/);
  assert.doesNotMatch(await rows.filter({ hasText: 'end' }).textContent(), /sampled/);
});
