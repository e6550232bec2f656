// Draws tracks against time, with messages, the critical path and waiting.

import { formatValue, shortName, tickLabels } from '#viewer/model/format.js';
import { largestMagnitude } from '#viewer/model/hierarchy.js';
import { inkOn, mix } from '#viewer/model/scale.js';
import { horizontalAxis, keyLegend } from '#viewer/ui/guides.js';

/** @import { Session } from '#viewer/model/session.js' */
/** @import { Activity, Block, Instance, Message, Pattern, Track, Tracks } from '#viewer/model/tracks.js' */
/** @import { Range } from '#viewer/ui/guides.js' */
/** @import { Box, Point, Scene } from '#viewer/ui/scene.js' */

/**
 * @typedef {object} Subject
 * @property {Tracks} data
 * @property {Range} range the times in sight
 * @property {string} patternTitle
 * @property {Pattern['over_time']} severity drawn above the tracks
 * @property {Instance} [instance] the wait to point out
 */

export const MARGIN = { left: 92, right: 20, top: 14, bottom: 58 };
const SEVERITY_HEIGHT = 76;
const TALLEST = { sampled: 84, row: 26 };
const SHADES = [0, 0.3, 0.15, 0.42];
/** @type {Record<string, string>} */
const KIND_TITLES = {
  user: 'Computation',
  mpi: 'MPI',
  openmp: 'OpenMP',
  pthread: 'POSIX threads',
  gpu: 'Accelerator',
  io: 'File I/O',
  overhead: 'Measurement',
};

/** @param {string} name */
function shadeOf(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = (hash * 31 + name.charCodeAt(i)) >>> 0;
  return SHADES[hash % SHADES.length];
}

export class TimelineDrawing {
  /** @type {Map<number, {y: number, height: number, rowHeight: number, track: Track}>} */
  #lanes = new Map();
  /** @type {Map<Activity, string>} */
  #colours = new Map();

  /**
   * @param {Scene} scene
   * @param {Session} session
   * @param {Subject} subject
   */
  constructor(scene, session, subject) {
    this.scene = scene;
    this.session = session;
    this.subject = subject;
    this.left = MARGIN.left;
    this.width = scene.width - MARGIN.left - MARGIN.right;
  }

  draw() {
    const { scene, subject } = this;
    const top = MARGIN.top + (subject.severity ? SEVERITY_HEIGHT : 0);
    const bottom = this.#placeLanes(top, scene.height - top - MARGIN.bottom);
    const area = { x: this.left, y: MARGIN.top, width: this.width, height: bottom - MARGIN.top };
    horizontalAxis(scene, area, subject.range, 'sec');
    this.#severity();
    this.#laneNames();
    for (const { track } of this.#lanes.values()) {
      if (subject.data.sampled) this.#sampledBlocks(track);
      else for (const block of track.blocks) this.#block(track.location, block);
    }
    this.#path();
    this.#messages((message) => !this.#endsTheWait(message), scene.colours.muted);
    this.#wait();
    this.#messages((message) => this.#endsTheWait(message), scene.colours.text);
    this.#legend(bottom + 42);
  }

  /** @param {number} time */
  #x(time) {
    const { low, high } = this.subject.range;
    return this.left + Math.max(0, Math.min(1, (time - low) / (high - low))) * this.width;
  }

  /**
   * @param {number} begin
   * @param {number} end
   */
  #inSight(begin, end) {
    return end >= this.subject.range.low && begin <= this.subject.range.high;
  }

  /** @param {number} time */
  #timeText(time) {
    const { low, high } = this.subject.range;
    return tickLabels([time, time + (high - low) / 1000], 'sec')[0];
  }

  /**
   * Returns the y below the last lane.
   * @param {number} top
   * @param {number} room
   */
  #placeLanes(top, room) {
    const { tracks, sampled } = this.subject.data;
    const rows = tracks.map(({ blocks }) => 1 + largestMagnitude(blocks.map(({ depth }) => depth)));
    const gapRows = sampled ? 0.14 : 0.8;
    const wanted = rows.reduce((sum, count) => sum + count + gapRows, 0);
    const step = Math.min(sampled ? TALLEST.sampled : TALLEST.row, room / wanted);
    const rowHeight = sampled && step < 6 ? step * (1 + gapRows) : step;
    let y = top;
    tracks.forEach((track, i) => {
      this.#lanes.set(track.location, { y, height: rows[i] * rowHeight, rowHeight, track });
      y += (rows[i] + gapRows) * step;
    });
    return y;
  }

  #laneNames() {
    const { scene, session, subject } = this;
    let free = -Infinity;
    for (const [location, { y, height }] of this.#lanes) {
      if (y + height / 2 < free) continue;
      free = y + height / 2 + (height < 13 ? 28 : 13);
      const bold = location === subject.instance?.location;
      const style = { room: this.left - 16, bold, fill: bold ? scene.colours.text : undefined };
      const name = session.result.locationName(location);
      scene.text(this.left - 10, y + height / 2, name, { ...style, align: 'end' });
    }
  }

  /** @param {Activity} activity */
  #colour(activity) {
    const { kinds, surface } = this.scene.colours;
    const base = Object.hasOwn(kinds, activity.kind) ? kinds[activity.kind] : kinds.user;
    const colour = this.#colours.get(activity) ?? mix(base, surface, shadeOf(activity.name));
    this.#colours.set(activity, colour);
    return colour;
  }

  /**
   * Of the blocks within one pixel, draws the one at its middle, so that each kind gets its fair
   * share of the picture.
   * @param {Track} track
   */
  #sampledBlocks({ location, blocks }) {
    for (const block of blocks) {
      if (Math.round(this.#x(block.begin)) < Math.round(this.#x(block.end))) {
        this.#block(location, block);
      }
    }
  }

  /**
   * @param {number} location
   * @param {Block} block
   */
  #boxOf(location, { begin, end, depth }) {
    const lane = this.#lanes.get(location);
    if (!lane || !this.#inSight(begin, end)) return null;
    const x = this.#x(begin);
    const height = lane.rowHeight - (this.subject.data.sampled || lane.rowHeight < 5 ? 0 : 1);
    return { x, y: lane.y + depth * lane.rowHeight, width: this.#x(end) - x, height };
  }

  /**
   * @param {number} location
   * @param {Block} block
   */
  #block(location, block) {
    const { scene, session } = this;
    const box = this.#boxOf(location, block);
    if (!box) return;
    const { activity, begin, end } = block;
    const { data } = this.subject;
    const fill = this.#colour(activity);
    scene.rect(!data.sampled && box.width > 4 ? { ...box, width: box.width - 1 } : box, { fill });
    if (box.height >= 13 && box.width > 30) {
      const style = { fill: inkOn(fill), room: box.width - 10 };
      scene.text(box.x + 5, box.y + box.height / 2, shortName(activity.name), style);
    }
    const isCut = begin <= data.begin || end >= data.end;
    const about = data.sampled ? 'about ' : isCut ? 'at least ' : '';
    const { cnode } = activity;
    scene.marks.push({
      box: { ...box, width: Math.max(2, box.width) },
      tip: () => [
        shortName(activity.name),
        `${session.result.locationName(location)} · ${about}${formatValue(end - begin, 'sec')}`,
        `${this.#timeText(begin)} to ${this.#timeText(end)}`,
        cnode === undefined ? '' : 'Double-click to show it in the trees',
      ],
      enter: cnode === undefined ? undefined : () => session.show({ cnode, locations: [location] }),
    });
  }

  /**
   * The innermost block of a location at a time, as a box.
   * @param {number} location
   * @param {number} time
   */
  #innermost(location, time) {
    const blocks = this.#lanes.get(location)?.track.blocks ?? [];
    const block = blocks.findLast(({ begin, end }) => begin <= time && time <= end);
    return block && this.#boxOf(location, block);
  }

  #wait() {
    const { scene } = this;
    const { instance, patternTitle } = this.subject;
    if (!instance) return;
    const { location, begin, seconds } = instance;
    const call = this.#innermost(location, begin + seconds / 2);
    if (!call || !this.#inSight(begin, begin + seconds)) return;
    const [x, right] = [this.#x(begin), this.#x(begin + seconds)];
    const { wait } = scene.colours;
    const label = `${patternTitle} · ${formatValue(seconds, 'sec')}`;
    scene.rect({ ...call, x, width: right - x }, { fill: wait });
    if (call.height < 13) return;
    const style = { fill: inkOn(wait), bold: true, room: right - x - 10 };
    scene.text(x + 5, call.y + call.height / 2, label, style);
  }

  #path() {
    const { scene } = this;
    const { path, sampled } = this.subject.data;
    /** @type {Point | null} */
    let last = null;
    for (const [location, begin, end] of path) {
      const lane = this.#lanes.get(location);
      if (!lane || !this.#inSight(begin, end)) {
        last = null;
        continue;
      }
      const y = sampled ? lane.y + lane.height - 1.5 : lane.y + 1;
      const [from, to] = [this.#x(begin), this.#x(end)];
      const stroke = scene.colours.text;
      if (last && !sampled) scene.segment(last, [from, y], { stroke, dashed: true });
      scene.segment([from, y], [to, y], { stroke, width: 3 });
      last = [to, y];
    }
  }

  /**
   * Whether this is the message whose late sending ended the wait.
   * @param {Message} message
   */
  #endsTheWait({ from, to, sent, received }) {
    const { instance } = this.subject;
    if (!instance) return false;
    const { location, cause, begin, seconds } = instance;
    const [end, slack] = [begin + seconds, seconds / 20];
    const arrives = to === location && from === cause?.location && Math.abs(sent - end) <= slack;
    return arrives && received >= end;
  }

  /**
   * @param {(message: Message) => boolean} isWanted
   * @param {string} colour
   */
  #messages(isWanted, colour) {
    const { scene, session } = this;
    const { low, high } = this.subject.range;
    const messages = this.subject.data.messages.filter(isWanted);
    for (const { from, to, sent, received, bytes, tag } of messages) {
      const [start, end] = [this.#innermost(from, sent), this.#innermost(to, received)];
      if (!start || !end || sent < low || received > high) continue;
      /** @type {Point} */
      const head = [this.#x(received), end.y + end.height / 2];
      scene.arrow([this.#x(sent), start.y + start.height / 2], head, colour);
      const name = (/** @type {number} */ location) => session.result.locationName(location);
      scene.marks.push({
        box: { x: head[0] - 5, y: head[1] - 5, width: 10, height: 10 },
        tip: () => [
          `Message from ${name(from)} to ${name(to)}`,
          `${formatValue(bytes, 'bytes')} · tag ${tag} · ${formatValue(received - sent, 'sec')}`,
        ],
      });
    }
  }

  /** How many locations were waiting at a time, on average within each bin. */
  #severity() {
    const { scene } = this;
    const { severity, patternTitle } = this.subject;
    if (!severity) return;
    const step = (severity.end - severity.begin) / severity.seconds.length;
    const most = largestMagnitude(severity.seconds);
    const [top, room] = [MARGIN.top + 20, SEVERITY_HEIGHT - 34];
    const heading = { bold: true, fill: scene.colours.text };
    scene.text(this.left + 6, MARGIN.top + 7, `${patternTitle}: locations waiting`, heading);
    scene.text(this.left - 10, top, String(Number((most / step).toPrecision(2))), { align: 'end' });
    scene.text(this.left - 10, top + room, '0', { align: 'end' });
    severity.seconds.forEach((seconds, i) => {
      const [begin, end] = [i, i + 1].map((edge) => severity.begin + edge * step);
      if (!(seconds > 0) || !this.#inSight(begin, end)) return;
      const height = (room * seconds) / most;
      /** @type {Box} */
      const box = { x: this.#x(begin), y: top, width: this.#x(end) - this.#x(begin), height: room };
      scene.rect({ ...box, y: top + room - height, height }, { fill: scene.colours.wait });
      const span = () => `${this.#timeText(begin)} to ${this.#timeText(end)}`;
      scene.marks.push({ box, tip: () => [`${formatValue(seconds, 'sec')} of waiting`, span()] });
    });
  }

  /** @param {number} y */
  #legend(y) {
    const { scene, subject } = this;
    const { kinds, wait, text } = scene.colours;
    const used = new Set([...this.#colours.keys()].map(({ kind }) => kind));
    /** @type {[string, string][]} */
    const entries = Object.keys(kinds)
      .filter((kind) => used.has(kind))
      .map((kind) => [kinds[kind], KIND_TITLES[kind]]);
    if (subject.instance || subject.severity) entries.push([wait, 'Waiting']);
    let x = keyLegend(scene, this.left, y, entries);
    if (subject.data.path.length > 0) {
      scene.segment([x, y], [x + 18, y], { stroke: text, width: 3 });
      scene.text(x + 24, y, 'Critical path');
      x += scene.measure('Critical path') + 42;
    }
    if (subject.data.messages.length > 0) {
      scene.arrow([x, y], [x + 18, y], text);
      scene.text(x + 24, y, 'Message');
    }
  }
}
