// The page in Chromium. The tests are in several files, and share one browser.

import { after, test } from 'node:test';
import { noBrowser } from './browser.mjs';

if (noBrowser) {
  test('the page in a browser', { skip: noBrowser });
} else {
  const { finish } = await import('./driver.mjs');
  const suites = await Promise.all(
    ['trees', 'numbers', 'findings', 'plots', 'roofline', 'offload', 'scaling', 'safety'].map(
      (name) => import(`./${name}.mjs`),
    ),
  );
  after(finish);
  for (const suite of suites) suite.default();
}
