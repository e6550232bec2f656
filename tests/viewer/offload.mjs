// The verdict of `instr offload`, for planted times and footprints.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { BUILDDIR, Viewer, makePage, run, scratch } from './driver.mjs';

const STORED = join(process.env.SRCDIR, 'tests/product/stored');
const MARKUP = '<img src=x onerror=alert(1)>';

function makeProfile(name, lines) {
  const input = lines.map((line) => `0 0 ${line}\n`).join('');
  execFileSync(join(BUILDDIR, 'tests/offload/make-profile'), [name], { cwd: scratch, input });
}

/** Ten calls of dense(), each with 1e9 operations, 8 MB in and 2 MB out. */
function makeMemoryRun() {
  const one = [1, 1e7, 1e9, 1e9, 8e6, 2e6, 1e7, 8e6, 2e6];
  const region = {
    ...{ record: 'region', file: '', line: 0, function: '', in_team: false, calls: 10 },
    ...{ iterations: 1e4, math_calls: 0, unseen_calls: 0, strides: [0, 10, 0, 0], span: 1e4 },
    ...{ total: one.map((figure) => 10 * figure), whole: one, largest: one, first_calls: [one] },
    ...{ dependence: 'independent', needs_private: false, hot: [] },
  };
  const program = { program: 'app', command: './app' };
  const records = [
    { record: 'process', format: 'instr-memory', version: 1, ...program },
    { ...region, id: 0, name: 'loop @dense.c:1', kind: 'loop' },
    { ...region, id: 1, name: 'dense', kind: 'function', main_loop: 0 },
    { record: 'end', level: 'full', shadow: 0 },
  ];
  mkdirSync(join(scratch, 'memory-run'));
  const text = records.map((record) => `${JSON.stringify(record)}\n`).join('');
  writeFileSync(join(scratch, 'memory-run/memory.jsonl'), text);
}

export default function offload() {
  makeProfile('one.cubex', ['1 10 main;dense', `0.25 1 main;${MARKUP}`, '0.1 1 main;rest']);
  makeProfile('two.cubex', ['1 10 main;dense', `0.05 1 main;${MARKUP}`, '0.1 1 main;rest']);
  makeMemoryRun();
  const target = join(STORED, 'round-1.target');
  const inputs = ['one.cubex', 'two.cubex', 'memory-run'];
  run('instr', 'offload', ...inputs, '--target', target, '-o', 'offload.cubex');
  const page = makePage('offload.cubex');

  test('the offload page gives the verdict, the projection and the changes of rank', async (t) => {
    const viewer = await Viewer.open(t, page, 'page=offload');
    const texts = (selector) => viewer.page.locator(selector).allTextContents();
    assert.deepEqual(await texts('.candidate strong'), ['1. dense', `2. ${MARKUP}`, '3. rest']);
    assert.deepEqual(await texts('.answer'), ['Move it', 'Unknown', 'Unknown']);
    const figures = ['1.00×', '33.1×', '49.5×', '47.4×', '3.55×', '10.0 MB', '~4.26 kB', 'yes'];
    assert.deepEqual(await texts('.candidate dd'), figures);
    const rows = await texts('tbody tr');
    assert.ok(rows.includes('dense74.1%1.59×2.45×3.00×3.86×3.08×'), rows.join('\n'));
    assert.ok(rows.includes('rest32changes'), rows.join('\n'));
    assert.match((await viewer.save('CSV')).toString(), /\n1,"?dense"?,"?yes"?,0\.7407/);

    await viewer.click(viewer.page.locator('.candidate button'));
    assert.deepEqual(await viewer.selected('call'), ['dense']);
  });

  test('a stored offload report opens', async (t) => {
    const stored = gunzipSync(readFileSync(join(STORED, 'offload-1.cubex.gz')));
    writeFileSync(join(scratch, 'stored.cubex'), stored);
    const viewer = await Viewer.open(t, makePage('stored.cubex'), 'page=offload');
    assert.deepEqual(await viewer.page.locator('.answer').allTextContents(), [
      'Move it',
      'Unknown',
    ]);
  });
}
