// The whole run and the window around an instance, in the one form that the timeline draws.
// docs/formats/results.md describes the members that they come from.

/** @import { Region, Result } from '#viewer/model/result.js' */

/**
 * @typedef {[location: number, begin: number, end: number]} PathSegment
 * @typedef {{from: number, to: number, sent: number, received: number, bytes: number,
 *   tag: number}} Message
 * @typedef {{begin: number, end: number, lanes: {location: number, runs: number[]}[],
 *   samples: number, locations: number, critical_path?: PathSegment[]}} TimelineMember
 * @typedef {{begin: number, end: number, truncated: boolean, messages: Message[],
 *   regions: {name: string, kind: string}[], lanes: {location: number, visits: number[][]}[],
 *   critical_path: PathSegment[]}} InstanceWindow
 * @typedef {{cnode: number, location: number, begin: number, seconds: number,
 *   cause?: {location: number}, window?: InstanceWindow}} Instance
 * @typedef {{metric: string, count?: number, worst: Instance[],
 *   over_time?: {begin: number, end: number, seconds: number[]}}} Pattern
 *
 * @typedef {{name: string, kind: string, cnode?: number}} Activity
 * @typedef {{begin: number, end: number, depth: number, activity: Activity}} Block
 * @typedef {{location: number, blocks: Block[]}} Track
 * @typedef {object} Tracks
 * @property {number} begin
 * @property {number} end
 * @property {Track[]} tracks
 * @property {Message[]} messages
 * @property {PathSegment[]} path
 * @property {boolean} sampled times are only as exact as the timeline's steps
 */

const WAITING_ROLES = [
  'barrier',
  'implicit barrier',
  'critical',
  'atomic',
  'ordered',
  'taskwait',
  'flush',
  'wrapper',
];

/**
 * As region_activity_word() in result/regions.c.
 * @param {Region} region
 */
function kindOf({ paradigm, role }) {
  if (['mpi', 'pthread', 'io'].includes(paradigm)) return paradigm;
  if (paradigm === 'openmp' && WAITING_ROLES.includes(role)) return paradigm;
  if (['cuda', 'hip', 'openacc', 'opencl'].includes(paradigm)) return 'gpu';
  return paradigm === 'measurement' ? 'overhead' : 'user';
}

/**
 * @param {Result} result
 * @param {TimelineMember} timeline
 * @returns {Tracks}
 */
export function wholeRun(result, { begin, end, samples, lanes, critical_path: path = [] }) {
  const activities = result.cnodes.map(({ parent }, cnode) => {
    // The root stands for the program: without function probes, all its computation lies there.
    const region = result.region(cnode);
    const kind = parent < 0 && region.role === 'artificial' ? 'user' : kindOf(region);
    return { name: result.callName(cnode), kind, cnode };
  });
  const timeOf = (/** @type {number} */ step) => begin + ((end - begin) * step) / samples;
  const tracks = lanes.map(({ location, runs }) => {
    const blocks = [];
    for (let i = 0, step = 0; i < runs.length; step += runs[i + 1], i += 2) {
      const activity = activities[runs[i]];
      if (!activity) continue;
      blocks.push({ begin: timeOf(step), end: timeOf(step + runs[i + 1]), depth: 0, activity });
    }
    return { location, blocks };
  });
  tracks.sort(
    (a, b) => result.rank(a.location) - result.rank(b.location) || a.location - b.location,
  );
  return { begin, end, tracks, messages: [], path, sampled: true };
}

/**
 * @param {InstanceWindow} window
 * @returns {Tracks}
 */
export function aroundInstance({ begin, end, regions, lanes, messages, critical_path: path }) {
  const tracks = lanes.map(({ location, visits }) => {
    const blocks = visits.map(([region, depth, enter, leave]) => {
      return { begin: enter, end: leave, depth, activity: regions[region] };
    });
    return { location, blocks: blocks.sort((a, b) => a.begin - b.begin || a.depth - b.depth) };
  });
  return { begin, end, tracks, messages, path, sampled: false };
}
