// Every view, in the order of its tab. To add one, write its module and name it here.

import { distribution } from '#viewer/views/distribution.js';
import { explore } from '#viewer/views/explore.js';
import { flame } from '#viewer/views/flame.js';
import { help } from '#viewer/views/help.js';
import { lines } from '#viewer/views/lines.js';
import { matrix } from '#viewer/views/matrix.js';
import { offload } from '#viewer/views/offload.js';
import { overview } from '#viewer/views/overview.js';
import { roofline } from '#viewer/views/roofline.js';
import { scaling } from '#viewer/views/scaling.js';
import { source } from '#viewer/views/source.js';
import { timeline } from '#viewer/views/timeline.js';
import { topology } from '#viewer/views/topology.js';
import { callTree, flatProfile, metricTree, systemTree } from '#viewer/views/trees.js';

/**
 * @typedef {object} View
 * @property {string} id names it in the fragment and in saved files
 * @property {string} title
 * @property {'page' | 'metric' | 'call' | 'system' | 'help' | 'source'} place a page of its own,
 *   or a tab in that panel of the Explore page
 * @property {(result: import('#viewer/model/result.js').Result) => boolean} [available]
 * @property {(session: import('#viewer/model/session.js').Session) => ViewContent} create
 *
 * @typedef {object} ViewContent
 * @property {HTMLElement} element
 * @property {() => void | Promise<void>} update called after each change while the view is shown
 * @property {import('#viewer/ui/plot.js').Plot} [plot] can be saved as SVG and PNG
 * @property {() => import('#viewer/model/csv.js').Table} [table] can be saved as CSV
 */

/** @type {View[]} */
export const views = [
  overview,
  explore(() => views),
  timeline,
  lines,
  roofline,
  offload,
  scaling,
  metricTree,
  callTree,
  flatProfile,
  flame,
  systemTree,
  distribution,
  matrix,
  topology,
  help,
  source,
];
