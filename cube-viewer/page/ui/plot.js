// Shows a scene, and gives its marks to the pointer and to the keyboard alike.

import { fill, h } from '#viewer/ui/dom.js';
import { Scene } from '#viewer/ui/scene.js';

/** @import { Box, Mark, Point } from '#viewer/ui/scene.js' */

/**
 * @typedef {object} Gestures
 * @property {(dx: number, dy: number) => void} [drag] also Shift with an arrow key
 * @property {(factor: number, x: number) => void} [zoom] the wheel, + and -; above 1 is closer
 * @property {() => void} [reset] the 0 key
 */

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_DRAG_PIXELS = 40;
const KEY_ZOOM = 1.6;
const DRAG_STARTS_PIXELS = 4;

/**
 * @param {Box} box
 * @returns {Point}
 */
function middleOf({ x, y, width, height }) {
  return [x + width / 2, y + height / 2];
}

/**
 * @param {Mark} mark
 * @param {Point} point
 */
function covers({ box, outline }, [x, y]) {
  if (x < box.x || x > box.x + box.width || y < box.y || y > box.y + box.height) return false;
  if (!outline) return true;
  const sides = outline.map(([x0, y0], i) => {
    const [x1, y1] = outline[(i + 1) % outline.length];
    return Math.sign((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0));
  });
  return !(sides.includes(1) && sides.includes(-1));
}

/**
 * The nearest mark in a direction, favouring those straight ahead.
 * @param {Mark[]} marks
 * @param {Mark} from
 * @param {Point} direction
 */
function neighbour(marks, from, [dx, dy]) {
  const [x, y] = middleOf(from.box);
  let nearest = from;
  let least = Infinity;
  for (const mark of marks) {
    const [mx, my] = middleOf(mark.box);
    const ahead = (mx - x) * dx + (my - y) * dy;
    const aside = dx ? 100 * Math.abs(my - y) : Math.max(0, Math.abs(mx - x) - mark.box.width / 2);
    if (ahead > 0.01 && ahead + 3 * aside < least) [nearest, least] = [mark, ahead + 3 * aside];
  }
  return nearest;
}

export class Plot {
  /** @type {((scene: Scene) => void) | null} */
  #draw = null;
  /** @type {Mark | undefined} */
  #mark;
  /** @type {{at: Point, dragging: boolean} | null} */
  #press = null;
  scene = new Scene(0, 0);

  /**
   * @param {string} label
   * @param {Gestures} [gestures]
   */
  constructor(label, gestures = {}) {
    this.gestures = gestures;
    this.canvas = h('canvas');
    this.ring = h('div', { class: 'ring', hidden: '' });
    this.tip = h('div', { class: 'tip', role: 'status', hidden: '' });
    const props = { class: 'plot', tabindex: 0, role: 'application', 'aria-label': label };
    this.element = h('div', props, this.canvas, this.ring, this.tip);
    this.#listen();
    new ResizeObserver(() => {
      const { clientWidth, clientHeight } = this.element;
      if (clientWidth !== this.scene.width || clientHeight !== this.scene.height) this.#paint();
    }).observe(this.element);
  }

  /** @param {(scene: Scene) => void} draw is called again when the size changes */
  show(draw) {
    this.#draw = draw;
    this.#paint();
  }

  #paint() {
    const { clientWidth, clientHeight } = this.element;
    if (!this.#draw || clientWidth === 0) return;
    const pointed = this.#mark && middleOf(this.#mark.box);
    this.scene = new Scene(clientWidth, clientHeight);
    this.#draw(this.scene);
    this.scene.paint(this.canvas, devicePixelRatio);
    this.#point(pointed && this.#markAt(pointed));
  }

  /** @param {Point} point */
  #markAt(point) {
    return this.scene.marks.findLast((mark) => covers(mark, point));
  }

  /**
   * @param {MouseEvent} event
   * @returns {Point}
   */
  #position(event) {
    const { left, top } = this.element.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  /**
   * @param {Mark | undefined} mark
   * @param {Point} [near] where the tip goes
   */
  #point(mark, near) {
    this.#mark = mark;
    this.tip.hidden = this.ring.hidden = !mark;
    this.element.style.cursor = mark?.activate ? 'pointer' : this.gestures.drag ? 'grab' : '';
    if (!mark) return;
    const { x, y, width, height } = mark.box;
    const pixels = { left: x, top: y, width, height };
    for (const [side, at] of Object.entries(pixels)) this.ring.style.setProperty(side, `${at}px`);
    fill(
      this.tip,
      mark.tip().map((line) => line && h('div', {}, line)),
    );
    const origin = this.element.getBoundingClientRect();
    const [tipX, tipY] = near ?? middleOf(mark.box);
    const left = Math.min(origin.left + tipX + 14, innerWidth - this.tip.offsetWidth - 8);
    const below = origin.top + tipY + 18;
    const fits = below + this.tip.offsetHeight < innerHeight;
    this.tip.style.left = `${Math.max(0, left)}px`;
    this.tip.style.top = `${Math.max(0, fits ? below : below - this.tip.offsetHeight - 32)}px`;
  }

  #listen() {
    const { element } = this;
    element.addEventListener('pointerdown', (event) => {
      if (event.button !== 0) return;
      this.#press = { at: this.#position(event), dragging: false };
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener('pointermove', (event) => this.#move(this.#position(event)));
    element.addEventListener('pointercancel', () => (this.#press = null));
    element.addEventListener('click', (event) => {
      const dragged = this.#press?.dragging;
      this.#press = null;
      if (!dragged) this.#markAt(this.#position(event))?.activate?.(event);
    });
    element.addEventListener('dblclick', (event) => this.#markAt(this.#position(event))?.enter?.());
    element.addEventListener('pointerleave', () => this.#point(undefined));
    element.addEventListener('blur', () => this.#point(undefined));
    element.addEventListener('keydown', (event) => this.#key(event) && event.preventDefault());
    element.addEventListener('wheel', (event) => this.#wheel(event), { passive: false });
  }

  /** @param {Point} at */
  #move(at) {
    const press = this.#press;
    if (!press || !this.gestures.drag) {
      this.#point(this.#markAt(at), at);
      return;
    }
    const [dx, dy] = [at[0] - press.at[0], at[1] - press.at[1]];
    if (!press.dragging && Math.hypot(dx, dy) < DRAG_STARTS_PIXELS) return;
    this.#press = { at, dragging: true };
    this.#point(undefined);
    this.gestures.drag(dx, dy);
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    const { zoom, drag } = this.gestures;
    if (!zoom) return;
    event.preventDefault();
    this.#point(undefined);
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) drag?.(-event.deltaX, 0);
    else zoom(Math.exp(-event.deltaY / 400), this.#position(event)[0]);
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether the key meant something
   */
  #key(event) {
    const { drag, zoom, reset } = this.gestures;
    const { marks, width } = this.scene;
    const mark = this.#mark;
    const arrow = ARROWS[event.key];
    const x = mark ? middleOf(mark.box)[0] : width / 2;
    if (event.altKey || (event.key !== 'Enter' && (event.ctrlKey || event.metaKey))) return false;
    if (arrow && event.shiftKey) drag?.(-arrow[0] * KEY_DRAG_PIXELS, -arrow[1] * KEY_DRAG_PIXELS);
    else if (arrow) this.#point(mark ? neighbour(marks, mark, arrow) : marks[0]);
    else if (event.key === 'Enter' && event.shiftKey) mark?.enter?.();
    else if (event.key === 'Enter') mark?.activate?.(event);
    else if (event.key === '+' || event.key === '=') zoom?.(KEY_ZOOM, x);
    else if (event.key === '-') zoom?.(1 / KEY_ZOOM, x);
    else if (event.key === '0') reset?.();
    else return false;
    return true;
  }
}
