// Buttons, menus, tabs and the legend.

import { fill, h, icon } from '#viewer/ui/dom.js';

/** @import { Scale } from '#viewer/model/scale.js' */
/** @import { Session } from '#viewer/model/session.js' */
/** @import { Child } from '#viewer/ui/dom.js' */

/** @typedef {[value: string, title: string][]} Choices */

/**
 * @param {Parameters<typeof icon>[0]} name
 * @param {string} label
 * @param {() => void} onclick
 */
export function iconButton(name, label, onclick) {
  return h('button', { class: 'tool', title: label, 'aria-label': label, onclick }, icon(name));
}

/**
 * A button that opens `content`. Pressing a button inside, Escape or leaving closes it again.
 * @param {Parameters<typeof icon>[0]} name
 * @param {string} label
 * @param {() => Child[]} content
 */
export function menu(name, label, content) {
  const items = h('div', { class: 'menu-items', tabindex: -1 });
  const opener = h('summary', { class: 'tool', title: label, 'aria-label': label }, icon(name));
  const element = h('details', { class: 'menu' }, opener, items);
  const close = () => {
    element.open = false;
    opener.focus();
  };
  opener.addEventListener('click', () => fill(items, content()));
  items.addEventListener('click', ({ target }) => target instanceof HTMLButtonElement && close());
  element.addEventListener('keydown', (event) => event.key === 'Escape' && close());
  element.addEventListener('focusout', ({ relatedTarget }) => {
    if (!(relatedTarget instanceof Node && element.contains(relatedTarget))) element.open = false;
  });
  return element;
}

/** A drop-down list for one of the session's settings. The first choice is the default. */
export class Setting {
  /**
   * @param {Session} session
   * @param {string} key
   * @param {string} label
   * @param {Choices} choices
   */
  constructor(session, key, label, choices) {
    this.session = session;
    this.key = key;
    this.choices = choices;
    const options = choices.map(([value, title]) => h('option', { value }, title));
    this.element = h('select', { 'aria-label': label, title: label }, ...options);
    this.element.addEventListener('change', () => session.set({ [key]: this.element.value }));
    this.update();
  }

  get value() {
    const chosen = this.session.get(this.key);
    return (this.choices.find(([value]) => value === chosen) ?? this.choices[0])[0];
  }

  update() {
    this.element.value = this.value;
  }
}

/** One stop for the Tab key; the arrows move between the tabs. */
export class Tabs {
  /**
   * @param {string} label
   * @param {Choices} choices
   * @param {(value: string) => void} choose
   */
  constructor(label, choices, choose) {
    this.choices = choices;
    this.buttons = choices.map(([value, title]) =>
      h('button', { role: 'tab', onclick: () => choose(value) }, title),
    );
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!step) return;
      const at = this.buttons.findIndex((button) => button === event.target);
      const next = this.buttons.at((at + step) % choices.length);
      next?.focus();
      next?.click();
    };
    const props = { class: 'tabs', role: 'tablist', 'aria-label': label, onkeydown };
    this.element = h('div', props, ...this.buttons);
  }

  /** @param {string} chosen */
  update(chosen) {
    this.buttons.forEach((button, i) => {
      const isChosen = this.choices[i][0] === chosen;
      button.setAttribute('aria-selected', String(isChosen));
      button.tabIndex = isChosen ? 0 : -1;
    });
  }
}

/**
 * @param {Scale} scale
 * @param {string} meaning what 100% stands for
 */
export function legend(scale, meaning) {
  const ramp = h('span', { class: 'ramp' });
  ramp.style.background = `linear-gradient(to right, ${scale.stops.join(', ')})`;
  const [low, high] = scale.signed ? ['− less', '+ more'] : ['0', `100% ${meaning}`];
  return h('span', { class: 'legend' }, low, ramp, h('span', { class: 'clip' }, high));
}
