// Makes results and pages with the installed commands, and operates a page as a user would.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { LAPTOP, launch, settled } from './browser.mjs';

export const { SHARED, BUILDDIR, EXAMPLES, STAGE_LIB } = process.env;
export const noShared = !existsSync(SHARED) && 'the shared material is not beside the checkout';
export const scratch = mkdtempSync(join(tmpdir(), 'instr-viewer-'));

export function run(command, ...args) {
  const options = { cwd: scratch, maxBuffer: 1 << 28, timeout: 120_000, stdio: 'pipe' };
  return execFileSync(command, args, options).toString();
}

export function makeResult(kind) {
  run(join(BUILDDIR, 'tests/viewer/make-result'), kind, `${kind}.cubex`);
  return `${kind}.cubex`;
}

let pageCount = 0;

/** Returns the page's path. */
export function makePage(...args) {
  const page = join(scratch, `${pageCount++}.html`);
  run('cube-viewer', ...args, '-o', page);
  return page;
}

export function parseCsv(text) {
  const rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\n]*))([,\n])/gy)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? plain);
    if (end === '\n') rows.push([]);
  }
  return rows.slice(0, -1);
}

/** The rows of `instr dump`. */
export function dump(file) {
  return parseCsv(run('instr', 'dump', file, '--csv'))
    .slice(1)
    .map(([metric, path, rank, thread, value]) => {
      return { metric, path, rank: Number(rank), thread: Number(thread), value: Number(value) };
    });
}

export function sum(rows) {
  return rows.reduce((total, { value }) => total + value, 0);
}

const FACTORS = {
  '%': 0.01,
  ms: 1e-3,
  µs: 1e-6,
  ns: 1e-9,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  P: 1e15,
};

/** Asserts that a number on screen, such as "12.3 ms", is `expected` rounded to its digits. */
export function assertShows(text, expected, what = '', slack = 0) {
  const plain = text.replace(/^–$/, '0').replace('−', '-').replaceAll(',', '');
  const match = /^([+-]?)(<?)(\d+\.?(\d*)(?:e([+-]\d+))?) ?(%|[mµn]s|[kMGTP]?)[sB]?$/.exec(plain);
  assert.ok(match, `${what}: "${text}" is no number`);
  const [, sign, isBound, digits, decimals, exponent = 0, suffix] = match;
  const factor = FACTORS[suffix] ?? 1;
  const shown = isBound ? 0 : Number(sign + digits) * factor;
  const step = digits === '0' ? 0 : 10 ** (exponent - decimals.length) * factor;
  const allowed = step / 2 + 1e-9 * Math.abs(expected) + slack;
  assert.ok(Math.abs(shown - expected) <= allowed, `${what}: shows ${text}, expected ${expected}`);
}

let browser;
let tab;
let blank;

export async function finish() {
  await browser?.close();
  rmSync(scratch, { recursive: true });
}

/** One tab serves all tests, which saves most of their time. */
async function theTab() {
  if (tab) return tab;
  browser = await launch();
  tab = await browser.newPage({ viewport: LAPTOP });
  tab.setDefaultTimeout(30_000);
  return tab;
}

export class Viewer {
  /** The test `t` fails if the page throws, logs an error or asks for anything but itself. */
  static async open(t, path, fragment = '') {
    const page = await theTab();
    const faults = [];
    await page.goto('about:blank');
    const url = pathToFileURL(path).href;
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('console', (message) => faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
    t.after(() => {
      for (const event of ['pageerror', 'console', 'request']) page.removeAllListeners(event);
      assert.deepEqual(faults, []);
    });
    await page.goto(`${url}#${fragment}`);
    await settled(page);
    return new Viewer(page);
  }

  constructor(page) {
    this.page = page;
  }

  /** Runs a function in a blank tab, for what the page's own policy forbids. */
  async elsewhere(work, argument) {
    blank ??= await browser.newPage();
    return blank.evaluate(work, argument);
  }

  panel(place) {
    return this.page.locator(`[data-place=${place}]`);
  }

  row(place, name) {
    return this.panel(place).locator('.row', { has: this.page.getByText(name, { exact: true }) });
  }

  async click(locator, options) {
    await locator.first().click(options);
    await settled(this.page);
  }

  tab(name) {
    return this.click(this.page.getByRole('tab', { name, exact: true }));
  }

  select(place, name, options) {
    return this.click(this.row(place, name).locator('.name'), options);
  }

  toggle(place, name) {
    return this.click(this.row(place, name).locator('.twisty'));
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await settled(this.page);
    }
  }

  /** Sets a drop-down list, opening the menu that holds it if one is named. */
  async choose(place, label, option, menu) {
    if (menu) await this.panel(place).getByTitle(menu).click();
    await this.panel(place).getByLabel(label).and(this.page.locator('select')).selectOption(option);
    if (menu) await this.panel(place).getByTitle(menu).click();
    await settled(this.page);
  }

  /** The rows of a tree that exist, which are those in sight. */
  rows(place) {
    return this.panel(place)
      .locator('.row')
      .evaluateAll((rows) =>
        rows.map((row) => ({
          name: row.querySelector('.name').title,
          text: row.querySelector('.value').textContent,
          colour: row.querySelector('.swatch').style.background,
          depth: row.ariaLevel - 1,
          open: row.ariaExpanded === 'true',
          selected: row.ariaSelected === 'true',
        })),
      );
  }

  /** "name value" for each row. */
  async lines(place) {
    return (await this.rows(place)).map(({ name, text }) => `${name.slice(0, 9)} ${text}`);
  }

  async selected(place) {
    return (await this.rows(place)).filter((row) => row.selected).map((row) => row.name);
  }

  /** The bytes of what the Save menu gives, in a panel or else on the page. */
  async save(format, place) {
    const scope = place ? this.panel(place) : this.page.locator('.top');
    await scope.getByTitle('Save').click();
    const download = this.page.waitForEvent('download');
    await scope.getByRole('button', { name: `Save as ${format}` }).click();
    return readFileSync(await (await download).path());
  }

  async table(place) {
    return parseCsv((await this.save('CSV', place)).toString()).slice(1);
  }

  /** The lines of the tip after some keys in the plot. */
  async tip(scope, ...keys) {
    await scope.locator('.plot').focus();
    await this.press(...keys);
    return scope.locator('.tip div').allTextContents();
  }
}
