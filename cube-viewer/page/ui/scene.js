// A picture as a list of shapes, painted on a canvas for the screen and PNG, or written as SVG.

import { svg } from '#viewer/ui/dom.js';
import { palette } from '#viewer/ui/theme.js';

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {[x: number, y: number]} Point
 * @typedef {{fill?: string, stroke?: string, width?: number, dashed?: boolean}} Paint
 * @typedef {{fill?: string, align?: 'start' | 'center' | 'end', size?: number, bold?: boolean,
 *   room?: number, upright?: boolean}} TextStyle `room` is the width to shorten the text to
 * @typedef {{kind: 'rect', box: Box, paint: Paint}
 *   | {kind: 'path', points: Point[], closed: boolean, paint: Paint}
 *   | {kind: 'text', x: number, y: number, text: string, fill: string, size: number,
 *      weight: number, align: 'start' | 'center' | 'end', upright: boolean}} Shape
 *
 * @typedef {object} Mark a part of the picture that answers the pointer and the keyboard
 * @property {Box} box
 * @property {Point[]} [outline] if it does not fill the box
 * @property {() => string[]} tip a heading, then further lines
 * @property {(event: MouseEvent | KeyboardEvent) => void} [activate]
 * @property {() => void} [enter] on a double click or Shift+Enter
 */

const DASHES = [3, 3];

/** @param {HTMLCanvasElement} canvas */
function contextOf(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
}

const ruler = contextOf(document.createElement('canvas'));

/** Characters that XML forbids would make a saved SVG unreadable. */
// eslint-disable-next-line no-control-regex
const NOT_IN_XML = /[\x00-\x1f\ud800-\udfff\ufffe\uffff]/gu;

export class Scene {
  /** @type {Shape[]} */
  shapes = [];
  /** @type {Mark[]} later ones lie on top */
  marks = [];
  colours = palette();

  /**
   * @param {number} width
   * @param {number} height
   */
  constructor(width, height) {
    this.width = width;
    this.height = height;
  }

  /**
   * @param {Box} box
   * @param {Paint} paint
   */
  rect(box, paint) {
    this.shapes.push({ kind: 'rect', box, paint });
  }

  /**
   * @param {Point[]} points
   * @param {Paint} paint
   */
  line(points, paint) {
    this.shapes.push({ kind: 'path', points, closed: false, paint });
  }

  /**
   * @param {Point} from
   * @param {Point} to
   * @param {Paint} paint
   */
  segment(from, to, paint) {
    this.line([from, to], paint);
  }

  /**
   * @param {Point[]} points
   * @param {Paint} paint
   */
  polygon(points, paint) {
    this.shapes.push({ kind: 'path', points, closed: true, paint });
  }

  /**
   * @param {Point} from
   * @param {Point} to
   * @param {string} colour
   */
  arrow(from, to, colour) {
    const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
    /** @type {(turn: number) => Point} */
    const barb = (turn) => [to[0] - 7 * Math.cos(angle + turn), to[1] - 7 * Math.sin(angle + turn)];
    this.line([from, to], { stroke: colour, width: 1.1 });
    this.polygon([to, barb(0.42), barb(-0.42)], { fill: colour });
  }

  /**
   * @param {string} text
   * @param {TextStyle} [style]
   */
  measure(text, { size = 11, bold = false } = {}) {
    ruler.font = `${bold ? 600 : 400} ${size}px ${this.colours.font}`;
    return ruler.measureText(text).width;
  }

  /**
   * @param {number} x
   * @param {number} y of the text's middle
   * @param {string} text
   * @param {TextStyle} [style]
   */
  text(x, y, text, style = {}) {
    const { fill = this.colours.muted, align = 'start', size = 11, upright = false } = style;
    const weight = style.bold ? 600 : 400;
    const fitted = this.#shorten(text.replace(NOT_IN_XML, '\ufffd'), style);
    if (fitted)
      this.shapes.push({ kind: 'text', x, y, text: fitted, fill, size, weight, align, upright });
  }

  /**
   * @param {string} text
   * @param {TextStyle} style
   */
  #shorten(text, style) {
    const { room } = style;
    if (room === undefined) return text;
    if (room < 8) return '';
    const width = this.measure(text, style);
    if (width <= room) return text;
    const letters = [...text];
    for (let kept = Math.floor((letters.length * room) / width); kept >= 3; kept--) {
      const short = `${letters.slice(0, kept).join('')}…`;
      if (this.measure(short, style) <= room) return short;
    }
    return '';
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} zoom device pixels to a pixel of the scene
   */
  paint(canvas, zoom) {
    canvas.width = Math.max(1, Math.round(this.width * zoom));
    canvas.height = Math.max(1, Math.round(this.height * zoom));
    const context = contextOf(canvas);
    context.fillStyle = this.colours.surface;
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.scale(zoom, zoom);
    context.textBaseline = 'middle';
    context.lineJoin = 'round';
    for (const shape of this.shapes) {
      if (shape.kind === 'text') paintText(context, shape, this.colours.font);
      else if (shape.kind === 'rect') paintRect(context, shape.box, shape.paint, zoom);
      else paintPath(context, shape.points, shape.closed, shape.paint);
    }
  }

  toSvg() {
    const { width, height, colours } = this;
    const root = svg(
      'svg',
      { width, height, viewBox: `0 0 ${width} ${height}`, 'font-family': colours.font },
      svg('rect', { width, height, fill: colours.surface }),
    );
    for (const shape of this.shapes) root.append(shapeToSvg(shape));
    return new XMLSerializer().serializeToString(root);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Extract<Shape, {kind: 'text'}>} shape
 * @param {string} font
 */
function paintText(context, shape, font) {
  context.save();
  context.translate(shape.x, shape.y);
  if (shape.upright) context.rotate(-Math.PI / 2);
  context.font = `${shape.weight} ${shape.size}px ${font}`;
  context.textAlign = shape.align;
  context.fillStyle = shape.fill;
  context.fillText(shape.text, 0, 0);
  context.restore();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Paint} paint
 */
function useStroke(context, { stroke = '', width = 1, dashed = false }) {
  context.strokeStyle = stroke;
  context.lineWidth = width;
  context.setLineDash(dashed ? DASHES : []);
}

/**
 * Edges go on whole device pixels, so that neighbours show no seams.
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {Paint} paint
 * @param {number} zoom
 */
function paintRect(context, box, paint, zoom) {
  const x = Math.round(box.x * zoom) / zoom;
  const y = Math.round(box.y * zoom) / zoom;
  const width = Math.max(1 / zoom, Math.round((box.x + box.width) * zoom) / zoom - x);
  const height = Math.max(1 / zoom, Math.round((box.y + box.height) * zoom) / zoom - y);
  if (paint.fill) {
    context.fillStyle = paint.fill;
    context.fillRect(x, y, width, height);
  }
  if (paint.stroke) {
    useStroke(context, paint);
    context.strokeRect(x, y, width, height);
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point[]} points
 * @param {boolean} closed
 * @param {Paint} paint
 */
function paintPath(context, points, closed, paint) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  if (closed) context.closePath();
  if (paint.fill) {
    context.fillStyle = paint.fill;
    context.fill();
  }
  if (paint.stroke) {
    useStroke(context, paint);
    context.stroke();
  }
}

/** @param {number} position */
function rounded(position) {
  return Math.round(position * 100) / 100;
}

/** @param {Shape} shape */
function shapeToSvg(shape) {
  if (shape.kind === 'text') {
    const props = {
      transform:
        `translate(${rounded(shape.x)} ${rounded(shape.y)})` +
        (shape.upright ? ' rotate(-90)' : ''),
      fill: shape.fill,
      'font-size': shape.size,
      'font-weight': shape.weight,
      'text-anchor': shape.align === 'center' ? 'middle' : shape.align,
      'dominant-baseline': 'central',
    };
    return svg('text', props, shape.text);
  }
  const paint = {
    fill: shape.paint.fill ?? 'none',
    stroke: shape.paint.stroke,
    'stroke-width': shape.paint.width,
    'stroke-dasharray': shape.paint.dashed ? DASHES.join(' ') : undefined,
  };
  if (shape.kind === 'rect') {
    const sides = Object.entries(shape.box).map(([name, value]) => [name, rounded(value)]);
    return svg('rect', { ...Object.fromEntries(sides), ...paint });
  }
  const points = shape.points.map((point) => point.map(rounded).join(',')).join(' ');
  return svg(shape.closed ? 'polygon' : 'polyline', { points, ...paint });
}
