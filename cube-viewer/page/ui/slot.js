// A place on the page that shows one of several views, chosen by tabs.

import { Tabs } from '#viewer/ui/controls.js';
import { failure, h } from '#viewer/ui/dom.js';
import { saveMenu } from '#viewer/ui/save.js';

/** @import { Session } from '#viewer/model/session.js' */
/** @import { View, ViewContent } from '#viewer/views/index.js' */

export class Slot {
  /** @type {Map<View, ViewContent>} views are created when first shown */
  #contents = new Map();

  /**
   * @param {Session} session
   * @param {string} place also the setting that names the view shown
   * @param {View[]} views of all places
   */
  constructor(session, place, views) {
    this.session = session;
    this.place = place;
    this.views = views.filter(
      (view) => view.place === place && (view.available?.(session.result) ?? true),
    );
    this.tabs = new Tabs(
      `${place} views`,
      this.views.map(({ id, title }) => [id, title]),
      (id) => session.set({ [place]: id }, place === 'page'),
    );
    this.save = saveMenu(() => ({ id: this.view.id, content: this.#content() }));
    this.body = h('div', { class: 'slot', role: 'tabpanel' });
  }

  get view() {
    return this.views.find(({ id }) => id === this.session.get(this.place)) ?? this.views[0];
  }

  #content() {
    const content = this.#contents.get(this.view) ?? this.view.create(this.session);
    this.#contents.set(this.view, content);
    return content;
  }

  /** A view that fails, as on a damaged member, says so and leaves the others working. */
  async update() {
    const { view } = this;
    this.tabs.update(view.id);
    this.body.dataset.view = view.id;
    try {
      const content = this.#content();
      if (this.body.firstChild !== content.element) this.body.replaceChildren(content.element);
      this.save.hidden = !content.plot && !content.table;
      this.body.classList.add('waiting');
      await content.update();
    } catch (error) {
      if (this.view === view) this.body.replaceChildren(failure(error));
    } finally {
      this.body.classList.remove('waiting');
    }
  }
}
