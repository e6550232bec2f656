// Times a page of cube-viewer in Chromium, and prints lines of NAME MILLISECONDS.
//
// Every time ends when the frame after the answer starts, so layout and painting count.

import { pathToFileURL } from 'node:url';
import { LAPTOP, launch, noBrowser } from '../tests/viewer/browser.mjs';

const ROWS_PER_TREE = 10;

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

/** Clicks the match number `index` of `selector`, or the last if there are fewer. */
async function timeClick(page, selector, index) {
  const middle = await page.evaluate(
    ([wanted, at]) => {
      const matches = [...document.querySelectorAll(wanted)];
      const box = (matches[at] ?? matches.at(-1)).getBoundingClientRect();
      return [box.x + box.width / 2, box.y + box.height / 2];
    },
    [selector, index],
  );
  await page.mouse.click(...middle);
  return page.evaluate(() => window.answer);
}

/** Goes down each tree, expanding and selecting, so that most clicks need values not yet seen. */
async function timeClicks(page) {
  const times = [await timeClick(page, '.top [role=tab]', 1)];
  for (let row = 0; row < ROWS_PER_TREE; row++) {
    for (const place of ['metric', 'call', 'system']) {
      times.push(await timeClick(page, `[data-place=${place}] .twisty`, row));
      times.push(await timeClick(page, `[data-place=${place}] .name`, row + 1));
    }
  }
  times.push(await timeClick(page, '[data-place=metric] .twisty', 0));
  for (const place of ['call', 'system']) {
    for (const tab of [1, 2])
      times.push(await timeClick(page, `[data-place=${place}] [role=tab]`, tab));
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
