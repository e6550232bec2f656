// Chromium for the viewer's tests and benchmark. CHROMIUM names one that is not on PATH.

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export const LAPTOP = { width: 1366, height: 768 };

const executablePath = [
  process.env.CHROMIUM ?? '',
  ...process.env.PATH.split(delimiter).flatMap((directory) =>
    ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(directory, name)),
  ),
].find(existsSync);

const playwright = await import('playwright-core').catch(() => null);

/** Why there is no browser to drive, or false. */
export const noBrowser =
  (!playwright && 'playwright-core is not installed: run npm ci') ||
  (!executablePath && 'Chromium is not installed');

export function launch() {
  return playwright.chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** Waits until the page has drawn all that it was asked to. */
export function settled(page) {
  return page.waitForFunction(() => document.querySelector('.shell[aria-busy="false"]'));
}
