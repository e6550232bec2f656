// The page of `instr scaling -o`, for profiles in which one function does not scale.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { BUILDDIR, Viewer, makePage, run, scratch } from './driver.mjs';

const MARKUP = '<img src=x onerror=alert(1)>';

function makeProfile(threads) {
  const lines = Array.from({ length: threads }, (_, i) => [
    `${i % 4} ${i >> 2} ${16 / threads} 10 main;solve\n`,
    `${i % 4} ${i >> 2} 1 10 main;${MARKUP}\n`,
  ]);
  const [name, input] = [`on-${threads}.cubex`, lines.flat().join('')];
  execFileSync(join(BUILDDIR, 'tests/offload/make-profile'), [name], { cwd: scratch, input });
  return name;
}

export default function scaling() {
  test('the scaling page plots the study, and leads to the call path that loses', async (t) => {
    run('instr', 'scaling', ...[2, 4, 8, 16].map(makeProfile), '-o', 'study.cubex');
    const viewer = await Viewer.open(t, makePage('study.cubex'), 'page=scaling');
    const picture = (await viewer.save('SVG')).toString();
    for (const text of ['Strong scaling', '32', 'Lost on 16 threads', '875 ms, 43.8% of the run'])
      assert.ok(picture.includes(`>${text}`), text);
    assert.ok(!picture.includes('<img'));
    assert.match((await viewer.save('CSV')).toString(), /\n4,16,2,4\.5,/);

    const canvas = viewer.page.locator('canvas').first();
    const { width } = await canvas.boundingBox();
    await canvas.click({ position: { x: width - 100, y: 70 } });
    await viewer.page.waitForURL(/explore/);
    assert.deepEqual(await viewer.selected('call'), [MARKUP]);
  });
}
