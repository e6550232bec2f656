// The page of the linked trees: a panel for each place, any of which can fill the page.

import { iconButton } from '#viewer/ui/controls.js';
import { fill, h, icon } from '#viewer/ui/dom.js';
import { Slot } from '#viewer/ui/slot.js';

/** @import { Session } from '#viewer/model/session.js' */
/** @import { View } from '#viewer/views/index.js' */

const PLACES = ['metric', 'call', 'system', 'help', 'source'];

/**
 * @param {Session} session
 * @param {string} place
 * @param {View[]} views
 */
function panel(session, place, views) {
  const slot = new Slot(session, place, views);
  const isWide = () => session.get('wide') === place;
  const widen = iconButton('widen', 'Fill the page', () =>
    session.set({ wide: isWide() ? '' : place }),
  );
  const heading = h('div', { class: 'heading' }, slot.tabs.element, slot.save, widen);
  const element = h('section', { class: 'panel', 'data-place': place }, heading, slot.body);
  return {
    element,
    /** @param {boolean} anyWide */
    update(anyWide) {
      element.hidden = anyWide && !isWide();
      if (widen.getAttribute('aria-pressed') !== String(isWide())) {
        widen.setAttribute('aria-pressed', String(isWide()));
        fill(widen, [icon(isWide() ? 'narrow' : 'widen')]);
      }
      return element.hidden ? undefined : slot.update();
    },
  };
}

/**
 * @param {() => View[]} allViews
 * @returns {View}
 */
export function explore(allViews) {
  return {
    id: 'explore',
    title: 'Explore',
    place: 'page',
    create(session) {
      const panels = PLACES.map((place) => panel(session, place, allViews()));
      const element = h('div', { class: 'explore' }, ...panels.map((each) => each.element));
      return {
        element,
        async update() {
          const sources = await session.result.member('sources');
          element.classList.toggle('without-source', !sources?.files?.length);
          const anyWide = PLACES.includes(session.get('wide'));
          element.classList.toggle('wide', anyWide);
          await Promise.all(panels.map((each) => each.update(anyWide)));
        },
      };
    },
  };
}
