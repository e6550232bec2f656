// The frame around everything: title, pages, theme and the keys that work anywhere.

import { baseName } from '#viewer/model/format.js';
import { iconButton } from '#viewer/ui/controls.js';
import { h } from '#viewer/ui/dom.js';
import { Slot } from '#viewer/ui/slot.js';
import { prefersDark, themeOf } from '#viewer/ui/theme.js';

/** @import { Result } from '#viewer/model/result.js' */
/** @import { Session } from '#viewer/model/session.js' */
/** @import { View } from '#viewer/views/index.js' */

/** @type {[heading: string, keys: [string, string][]][]} */
const KEYS = [
  [
    'Anywhere',
    [
      ['1 2 3', 'Go to a page'],
      ['Tab', 'Go to the next control, tree or plot'],
      ['T', 'Light or dark'],
      ['?', 'This list'],
    ],
  ],
  [
    'In a tree',
    [
      ['↑ ↓', 'Select; with Shift, a range; with Ctrl, only move'],
      ['← →', 'Collapse or expand'],
      ['Space', 'Add to the selection, or take out'],
      ['*', 'Expand everything below'],
      ['H', 'Expand to the hot path'],
      ['/', 'Search; Enter goes to the next match'],
    ],
  ],
  [
    'In a plot',
    [
      ['← ↑ ↓ →', 'Move; with Shift, pan or rotate'],
      ['Enter', 'Select; with Shift, zoom in on it'],
      ['+ − 0', 'Zoom in, zoom out, show all'],
    ],
  ],
];

function keyboardHelp() {
  const sections = KEYS.flatMap(([heading, keys]) => [
    h('h3', {}, heading),
    h(
      'dl',
      {},
      ...keys.flatMap(([names, meaning]) => [
        h('dt', {}, ...names.split(' ').map((name) => h('kbd', {}, name))),
        h('dd', {}, meaning),
      ]),
    ),
  ]);
  const close = h('button', { class: 'button', onclick: () => dialog.close() }, 'Close');
  const props = { class: 'keys', 'aria-label': 'Keyboard' };
  const dialog = h('dialog', props, h('h2', {}, 'Keyboard'), ...sections, close);
  return dialog;
}

/** @param {Result} result */
function titleOf({ names, definitions: { attrs } }) {
  const [program] = (attrs['instr.command'] ?? '').split(' ');
  return names.length > 1 || !program ? names.join(' − ') : baseName(program);
}

export class Shell {
  #scheduled = false;
  #running = 0;

  /**
   * @param {Session} session
   * @param {View[]} views
   */
  constructor(session, views) {
    this.session = session;
    this.pages = new Slot(session, 'page', views);
    this.help = keyboardHelp();
    document.title = `${titleOf(session.result)} · instr`;
    const header = h(
      'header',
      { class: 'top' },
      h('span', { class: 'brand' }, 'instr'),
      h('span', { class: 'title clip' }, titleOf(session.result)),
      this.pages.tabs.element,
      h('span', { class: 'spring' }),
      this.pages.save,
      iconButton('theme', 'Light or dark (T)', () => this.#switchTheme()),
      iconButton('keys', 'Keyboard (?)', () => this.help.showModal()),
    );
    this.element = h('div', { class: 'shell' }, header, h('main', {}, this.pages.body), this.help);
    addEventListener('keydown', (event) => this.#key(event));
    prefersDark.addEventListener('change', () => this.update());
  }

  /** Redraws once for all the changes of this turn. The page is aria-busy until that is done. */
  update() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    this.#running++;
    this.element.setAttribute('aria-busy', 'true');
    queueMicrotask(async () => {
      this.#scheduled = false;
      document.documentElement.dataset.theme = themeOf(this.session);
      const focused = document.activeElement;
      await this.pages.update();
      if (focused && !focused.isConnected) this.#focusPage();
      if (--this.#running === 0) this.element.setAttribute('aria-busy', 'false');
    });
  }

  /** Gives the keyboard somewhere to go on from, when the page that had the focus is gone. */
  #focusPage() {
    const { body } = this.pages;
    const best =
      body.querySelector('[data-place=call] .tree') ?? body.querySelector('.plot, button');
    if (best instanceof HTMLElement) best.focus({ preventScroll: true });
  }

  #switchTheme() {
    this.session.set({ theme: themeOf(this.session) === 'dark' ? 'light' : 'dark' });
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const { key, target } = event;
    const typing = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
    if (typing || event.ctrlKey || event.metaKey || event.altKey || this.help.open) return;
    const page = this.pages.views[Number(key) - 1];
    if (page) this.session.set({ page: page.id }, true);
    else if (key.toLowerCase() === 't') this.#switchTheme();
    else if (key === '?') this.help.showModal();
  }
}
