// Times a page of cube-viewer in Chromium, and prints lines of NAME MILLISECONDS.
//
// Every time ends when the frame after the answer starts, so layout and painting count.

import { pathToFileURL } from 'node:url';
import { LAPTOP, launch, noBrowser } from '../tests/viewer/browser.mjs';

const CLICKS_PER_TREE = 10;

/** Runs in the page before its own code. */
function addStopwatch() {
  window.whenDrawn = () =>
    new Promise((resolve) => {
      const check = () => {
        if (!document.querySelector('.shell[aria-busy="false"]')) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
      };
      const observer = new MutationObserver(check);
      observer.observe(document, { subtree: true, attributeFilter: ['aria-busy'] });
    });
  window.firstScreen = window.whenDrawn();
  const onClick = ({ timeStamp }) => {
    window.answer = window.whenDrawn().then((time) => time - timeStamp);
  };
  addEventListener('click', onClick, { capture: true });
}

async function open(browser, url) {
  const page = await browser.newPage({ viewport: LAPTOP });
  await page.addInitScript(addStopwatch);
  await page.goto(url, { waitUntil: 'commit' });
  return { page, firstScreen: await page.evaluate(() => window.firstScreen) };
}

async function timeClick(page, locator) {
  await locator.click();
  return page.evaluate(() => window.answer);
}

/** Selects and expands nodes of each tree in turn, so that most clicks need values not yet seen. */
async function timeClicks(page) {
  const times = [await timeClick(page, page.getByRole('tab', { name: 'Explore' }))];
  for (let i = 0; i < CLICKS_PER_TREE; i++) {
    for (const place of ['metric', 'call', 'system']) {
      const rows = page.locator(`[data-place=${place}] .row:not(.zero)`);
      const row = rows.nth(i % Math.min(8, await rows.count()));
      times.push(await timeClick(page, row.locator('.name')));
      times.push(await timeClick(page, row.locator('.twisty')));
    }
  }
  for (const name of ['Flat profile', 'Flame graph', 'Distribution', 'Topology']) {
    times.push(await timeClick(page, page.getByRole('tab', { name })));
  }
  return times.sort((a, b) => a - b);
}

if (noBrowser) {
  console.error(noBrowser);
  process.exit(1);
}
const [small, large] = process.argv.slice(2).map((path) => pathToFileURL(path).href);
const browser = await launch();
const floor = await open(browser, small);
await floor.page.close();
const { page, firstScreen } = await open(browser, large);
await page.waitForLoadState('load', { timeout: 120_000 });
const loaded = await page.evaluate(() => performance.now());
const clicks = await timeClicks(page);
await browser.close();
const figures = {
  floor: floor.firstScreen,
  first: firstScreen,
  loaded,
  median: clicks[clicks.length >> 1],
  slowest: clicks.at(-1),
};
for (const [name, milliseconds] of Object.entries(figures)) console.log(name, milliseconds);
