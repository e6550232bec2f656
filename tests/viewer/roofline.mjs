// The roofline of kernels whose bounds are published.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { BUILDDIR, Viewer, makePage, run } from './driver.mjs';

export default function roofline() {
  run(join(BUILDDIR, 'tests/machine/make-kernels'), 'kernels.cubex');
  const machine = join(process.env.SRCDIR, 'tests/machine/published.json');
  const page = makePage('kernels.cubex', '--machine', machine);

  test('the roofline gives each kernel its share of the bound', async (t) => {
    const viewer = await Viewer.open(t, page, 'page=roofline');
    const picture = (await viewer.save('SVG')).toString();
    for (const text of ['memory 6 GB/s', 'peak 20 GFlop/s', 'on 1 core, 78.4% of the memory bound'])
      assert.ok(picture.includes(text), text);
    assert.match(
      (await viewer.save('CSV')).toString(),
      /"main;csr",1,2,0\.125,500000000,637500000,/,
    );
  });
}
