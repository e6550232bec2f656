// The selected value on a Cartesian topology.

import { AXES, foldGrid, parseRoles } from '#viewer/model/grid.js';
import { largestMagnitude } from '#viewer/model/hierarchy.js';
import { inkOn } from '#viewer/model/scale.js';
import { Setting, menu } from '#viewer/ui/controls.js';
import { h } from '#viewer/ui/dom.js';
import { emptyNote, scaleLegend } from '#viewer/ui/guides.js';
import { Plot } from '#viewer/ui/plot.js';
import { scaleOf } from '#viewer/ui/theme.js';
import { groupName, highlighted, selecting } from '#viewer/views/locations.js';
import { sideBySide, stacked } from '#viewer/views/topology-layouts.js';

/** @import { Grid } from '#viewer/model/grid.js' */
/** @import { Session } from '#viewer/model/session.js' */
/** @import { Scene } from '#viewer/ui/scene.js' */
/** @import { CellPainter } from '#viewer/views/topology-layouts.js' */

const AXIS_TITLES = { x: 'Across', y: 'Down', z: 'Planes' };
const START_ANGLES = { turn: 25, tilt: 18 };
const DEGREES_PER_PIXEL = 0.3;
const LISTED_SLICES = 4096;

class TopologyView {
  /** @type {{key: string, grid: Grid, values: Float64Array} | null} */
  shown = null;

  /** @param {Session} session */
  constructor(session) {
    this.session = session;
    const { topologies } = session.result.definitions;
    /** @type {[string, string][]} */
    const names = topologies.map(({ name, dimensions }, i) => [
      String(i),
      `${name || 'Grid'} (${dimensions.map(({ size }) => size).join('×')})`,
    ]);
    this.choice = new Setting(session, 'topology.id', 'Topology', names);
    this.layout = new Setting(session, 'topology.layout', 'Layout', [
      ['flat', 'Flat'],
      ['stacked', '3-D'],
    ]);
    this.origin = new Setting(session, 'topology.from', 'Colours', [
      ['zero', 'From zero'],
      ['least', 'From minimum'],
    ]);
    this.plot = new Plot('Topology', {
      drag: (dx, dy) => this.#rotate(dx, dy),
      reset: () => session.set({ 'topology.turn': '', 'topology.tilt': '' }),
    });
    this.choice.element.classList.add('spring');
    const dimensions = menu('options', 'Slice and fold', () => [
      ...this.#roleControls(),
      !session.result.isDifference && h('label', {}, 'Colours', this.origin.element),
    ]);
    const toolbar = h(
      'div',
      { class: 'toolbar' },
      this.choice.element,
      this.layout.element,
      dimensions,
    );
    this.element = h('div', { class: 'view' }, toolbar, this.plot.element);
  }

  get topology() {
    return this.session.result.definitions.topologies[Number(this.choice.value)];
  }

  get #rolesKey() {
    return `topology.axes${this.choice.value}`;
  }

  get #roles() {
    return parseRoles(this.topology, this.session.get(this.#rolesKey));
  }

  get #angles() {
    return {
      turn: this.session.getNumber('topology.turn', START_ANGLES.turn),
      tilt: Math.max(2, Math.min(90, this.session.getNumber('topology.tilt', START_ANGLES.tilt))),
    };
  }

  async update() {
    const breakdown = await this.session.byLocation();
    this.choice.update();
    this.layout.update();
    this.origin.update();
    const key = [this.choice.value, ...this.#roles].join();
    const grid = key === this.shown?.key ? this.shown.grid : foldGrid(this.topology, this.#roles);
    const values = breakdown.over(grid.cells.map((cell) => cell.locations));
    this.shown = { key, grid, values };
    this.plot.show((scene) => this.#draw(scene, grid, values));
  }

  table() {
    const { grid, values } = this.shown ?? { grid: { cells: [] }, values: [] };
    const names = this.topology.dimensions.map((_, i) => this.#dimensionName(i));
    const rows = grid.cells.map(({ coordinates, locations }, i) => [
      ...coordinates,
      groupName(this.session, locations),
      values[i],
    ]);
    return [[...names, 'location', 'value'], ...rows];
  }

  /** @param {number} index */
  #dimensionName(index) {
    return this.topology.dimensions[index].name || `Dimension ${index}`;
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  #rotate(dx, dy) {
    const { turn, tilt } = this.#angles;
    this.session.set({
      'topology.layout': 'stacked',
      'topology.turn': ((turn - dx * DEGREES_PER_PIXEL) % 360).toFixed(1),
      'topology.tilt': (tilt + dy * DEGREES_PER_PIXEL).toFixed(1),
    });
  }

  #roleControls() {
    return this.topology.dimensions.map(({ size }, i) => {
      const slices = Array.from({ length: Math.min(size, LISTED_SLICES) }, (_, index) =>
        h('option', { value: index }, `Slice ${index}`),
      );
      const axes = AXES.map((axis) => h('option', { value: axis }, AXIS_TITLES[axis]));
      const select = h('select', {}, ...axes, ...slices);
      select.value = String(this.#roles[i]);
      select.addEventListener('change', () => {
        const roles = this.#roles.map((role, other) => (other === i ? select.value : role));
        this.session.set({ [this.#rolesKey]: roles.join('.') });
      });
      return h('label', {}, h('span', { class: 'clip' }, this.#dimensionName(i)), select);
    });
  }

  /** @param {Grid} grid */
  #caption(grid) {
    const name = (/** @type {number} */ i) =>
      this.#dimensionName(i) + (this.topology.dimensions[i].periodic ? ' (periodic)' : '');
    const axes = AXES.filter((axis) => grid[axis].members.length > 0).map(
      (axis) => `${AXIS_TITLES[axis]}: ${grid[axis].members.map(name).join(' × ')}`,
    );
    const slices = this.#roles.flatMap((role, i) =>
      typeof role === 'number' ? [`${this.#dimensionName(i)} = ${role}`] : [],
    );
    return [...axes, ...slices].join(' · ');
  }

  /**
   * @param {Scene} scene
   * @param {Grid} grid
   * @param {Float64Array} values one for each cell
   */
  #draw(scene, grid, values) {
    const { session } = this;
    if (grid.cells.length === 0) return emptyNote(scene, 'No location lies in this slice.');
    const scale = scaleOf(session);
    const largest = largestMagnitude(values);
    const fromLeast = this.origin.value === 'least' && !scale.signed;
    const least = fromLeast ? values.reduce((a, b) => Math.min(a, b)) : 0;
    const selected = highlighted(session);
    const marker = { stroke: scene.colours.accent, width: 2 };
    /** @type {(() => void)[]} */
    const onTop = [];
    /** @type {CellPainter} */
    const drawCell = (cell, box, outline) => {
      const value = values[cell.index];
      const fill = scale.colour((value - least) / (largest - least));
      if (outline) scene.polygon(outline, { fill, stroke: fill, width: 0.5 });
      else scene.rect(box, { fill });
      if (!outline && box.width >= 54) {
        const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
        scene.text(x, y, session.format(value), { align: 'center', fill: inkOn(fill) });
      }
      if (cell.locations.some((location) => selected.has(location))) {
        onTop.push(() => (outline ? scene.polygon(outline, marker) : scene.rect(box, marker)));
      }
      const where = () =>
        `${groupName(session, cell.locations)} at (${cell.coordinates.join(', ')})`;
      const activate = selecting(session, cell.locations);
      scene.marks.push({ box, outline, tip: () => [where(), session.format(value)], activate });
    };
    const area = { x: 16, y: 26, width: scene.width - 32, height: scene.height - 66 };
    if (this.layout.value === 'stacked') stacked(scene, area, grid, this.#angles, drawCell);
    else sideBySide(scene, area, grid, drawCell);
    for (const draw of onTop) draw();
    scene.text(scene.width / 2, 13, this.#caption(grid), { align: 'center', room: area.width });
    scaleLegend(
      scene,
      scale,
      session.format(scale.signed ? -largest : least),
      session.format(largest),
    );
  }
}

/** @type {import('#viewer/views/index.js').View} */
export const topology = {
  id: 'topology',
  title: 'Topology',
  place: 'system',
  available: (result) => result.definitions.topologies.length > 0,
  create: (session) => new TopologyView(session),
};
