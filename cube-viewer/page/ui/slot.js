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

  #content(view = this.view) {
    const content = this.#contents.get(view) ?? view.create(this.session);
    this.#contents.set(view, content);
    return content;
  }

  /**
   * Draws a view once out of sight, so that the first click on it finds its code compiled, its
   * fonts loaded and its values unpacked.
   * @param {string} id
   */
  async rehearse(id) {
    const view = this.views.find((each) => each.id === id);
    if (!view || this.#contents.has(view)) return;
    const content = this.#content(view);
    const stage = h('div', { class: 'slot offstage' }, content.element);
    this.body.after(stage);
    await Promise.allSettled([content.update()]); // a failure is shown when the view is
    stage.remove();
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
