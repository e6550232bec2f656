// A result as the page sees it: definitions, trees, and the stored values.

import { Hierarchy, combine } from '#viewer/model/hierarchy.js';
import { RowStore } from '#viewer/model/rows.js';

/** @import { Aggregation } from '#viewer/model/hierarchy.js' */
/** @import { PartReader } from '#viewer/model/parts.js' */

/**
 * cube-viewer/definitions.c writes these.
 *
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} title
 * @property {string} unit
 * @property {string} description
 * @property {number} parent
 * @property {Aggregation | 'ratio'} aggregation
 * @property {number} numerator
 * @property {number} denominator
 * @property {boolean} hidden
 * @property {Record<string, string>} attrs
 * @property {{cnodes: number[], rows: number[], totals: (number | null)[]}} own
 *   the call paths that have values, each with its row and that row's total
 * @property {{cnodes: number[], rows: number[]}} subtrees rows that cover a whole subtree
 *
 * @typedef {{name: string, file: string, begin: number, end: number, paradigm: string,
 *   role: string, throttled: boolean, demangled?: string}} Region
 * @typedef {{parent: number, region: number, file: string, line: number,
 *   parameters?: Record<string, string>}} Cnode
 * @typedef {{name: string, kind: string, parent: number}} SystemNode
 * @typedef {{name: string, rank: number, node: number}} Process
 * @typedef {{name: string, type: string, thread: number, process: number}} Location
 * @typedef {{name: string, size: number, periodic: boolean}} Dimension
 * @typedef {{name: string, dimensions: Dimension[], locations: number[],
 *   coordinates: number[]}} Topology
 *
 * @typedef {object} Definitions
 * @property {string[]} files one name, or the two of a difference
 * @property {Record<string, string>} attrs
 * @property {string[]} notes
 * @property {string[]} members "findings" for instr.findings.json, and so on
 * @property {Metric[]} metrics
 * @property {Region[]} regions
 * @property {Cnode[]} cnodes
 * @property {SystemNode[]} nodes
 * @property {Process[]} processes
 * @property {Location[]} locations
 * @property {Topology[]} topologies
 * @property {number} rowsPerChunk
 * @property {number[]} [columns] by location, if some share a column that holds their mean
 */

/** @typedef {{cnode: number, withCallees: boolean}} CallTerm */
/** @typedef {{name: string, rank: number, locations: number[]}} SystemEntry */

/** @param {Uint8Array} bytes */
function parseJson(bytes) {
  return JSON.parse(new TextDecoder().decode(bytes));
}

/**
 * Machines and nodes, then processes, then threads. A process stands for its only thread.
 * @param {Definitions} definitions
 */
function buildSystem({ nodes, processes, locations }) {
  const parents = [...nodes.map((node) => node.parent), ...processes.map(({ node }) => node)];
  /** @type {SystemEntry[]} */
  const entries = [
    ...nodes.map(({ name }) => ({ name, rank: -1, locations: [] })),
    ...processes.map(({ name, rank }) => ({ name, rank, locations: [] })),
  ];
  const threadCounts = new Int32Array(processes.length);
  for (const { process } of locations) threadCounts[process]++;
  const entryOfLocation = locations.map(({ name, process }, location) => {
    if (threadCounts[process] === 1) {
      entries[nodes.length + process].locations.push(location);
      return nodes.length + process;
    }
    parents.push(nodes.length + process);
    return entries.push({ name, rank: -1, locations: [location] }) - 1;
  });
  return { tree: new Hierarchy(parents), entries, entryOfLocation };
}

/**
 * The flat profile: each region that was called, with its call paths as children.
 * @param {Cnode[]} cnodes
 */
function buildFlat(cnodes) {
  /** @type {Map<number, number>} */
  const entryOfRegion = new Map();
  for (const { region } of cnodes) {
    if (!entryOfRegion.has(region)) entryOfRegion.set(region, entryOfRegion.size);
  }
  const regions = [...entryOfRegion.keys()];
  const parents = cnodes.map(({ region }) => entryOfRegion.get(region) ?? -1);
  return { tree: new Hierarchy([...regions.map(() => -1), ...parents]), regions };
}

export class Result {
  /** @type {Map<string, Promise<any>>} */
  #members = new Map();
  /** @type {Map<number, {own: Map<number, number>, subtrees: Map<number, number>}>} */
  #rowIndex = new Map();

  /** @param {PartReader} readPart */
  static async load(readPart) {
    return new Result(parseJson(await readPart('definitions')), readPart);
  }

  /**
   * @param {Definitions} definitions
   * @param {PartReader} readPart
   */
  constructor(definitions, readPart) {
    const { metrics, cnodes, locations } = definitions;
    this.definitions = definitions;
    this.readPart = readPart;
    this.metrics = metrics;
    this.cnodes = cnodes;
    this.locations = locations;
    /** The file's name, or the two of a difference. */
    this.names = definitions.files;
    this.isDifference = definitions.attrs['instr.signed'] === 'true';
    this.metricTree = new Hierarchy(
      metrics.map((m) => m.parent),
      (id) => !metrics[id].hidden,
    );
    this.callTree = new Hierarchy(cnodes.map((cnode) => cnode.parent));
    this.system = buildSystem(definitions);
    this.flat = buildFlat(cnodes);
    this.columns = definitions.columns ?? locations.map((_, location) => location);
    /** @type {number[]} */
    this.columnSizes = [];
    for (const column of this.columns) this.columnSizes[column] = 0;
    for (const column of this.columns) this.columnSizes[column]++;
    this.rows = new RowStore(readPart, this.columnSizes.length, definitions.rowsPerChunk);
  }

  /**
   * What follows the name of a location that shows its group's mean; else "".
   * @param {number} location
   */
  groupMark(location) {
    const size = this.columnSizes[this.columns[location]];
    return size > 1 ? ` (mean of ${size})` : '';
  }

  /** @param {string} name such as "findings" */
  hasMember(name) {
    return this.definitions.members.includes(name);
  }

  /**
   * The parsed instr.NAME.json, or null if the result has none.
   * @param {string} name
   * @returns {Promise<any>}
   */
  member(name) {
    if (!this.hasMember(name)) return Promise.resolve(null);
    const member = this.#members.get(name) ?? this.readPart(`member-${name}`).then(parseJson);
    this.#members.set(name, member);
    return member;
  }

  /**
   * The id of a metric, or -1.
   * @param {string | undefined} name
   */
  findMetric(name) {
    return this.metrics.findIndex((metric) => metric.name === name);
  }

  /** Time, or else the first metric. */
  mainMetric() {
    const time = this.findMetric('time');
    return time >= 0 ? time : (this.metricTree.roots[0] ?? 0);
  }

  /** @param {number} cnode */
  region(cnode) {
    return this.definitions.regions[this.cnodes[cnode].region];
  }

  /** @param {number} cnode */
  callName(cnode) {
    const { name, demangled = name } = this.region(cnode);
    return demangled + this.storedName(cnode).slice(name.length);
  }

  /**
   * The same, but mangled if the result has it so.
   * @param {number} cnode
   */
  storedName(cnode) {
    const parameters = Object.entries(this.cnodes[cnode].parameters ?? {});
    const suffix = parameters.map(([key, value]) => ` [${key}=${value}]`).join('');
    return this.region(cnode).name + suffix;
  }

  /**
   * As `instr dump` writes it.
   * @param {number} cnode
   */
  callPath(cnode) {
    return this.callTree
      .pathTo(cnode)
      .map((node) => this.storedName(node))
      .join(';');
  }

  /** @param {number} location */
  rank(location) {
    return this.definitions.processes[this.locations[location].process].rank;
  }

  /**
   * "Rank 3", or "Rank 3.1" for one of several threads.
   * @param {number} location
   */
  locationName(location) {
    const { thread, type, name } = this.locations[location];
    const alone = this.system.entries[this.system.entryOfLocation[location]].rank >= 0;
    if (type !== 'thread') return `Rank ${this.rank(location)} ${name}`;
    if (!alone && this.definitions.processes.length === 1) return `Thread ${thread}`;
    return `Rank ${this.rank(location)}${alone ? '' : `.${thread}`}`;
  }

  /**
   * How a metric that has stored values combines them.
   * @param {number} metric
   */
  aggregation(metric) {
    const { aggregation } = this.metrics[metric];
    return aggregation === 'ratio' ? 'sum' : aggregation;
  }

  /**
   * A stored metric by call path, over all locations and without callees.
   * @param {number} metric
   */
  byCnode(metric) {
    const { cnodes, totals } = this.metrics[metric].own;
    const values = new Float64Array(this.cnodes.length);
    cnodes.forEach((cnode, i) => (values[cnode] = totals[i] ?? NaN));
    return values;
  }

  /**
   * A stored metric by location, over some call paths.
   * @param {number} metric
   * @param {CallTerm[]} terms
   */
  async byLocation(metric, terms) {
    const aggregation = this.aggregation(metric);
    const values = new Float64Array(this.columnSizes.length);
    const addRow = async (/** @type {number} */ id) => {
      const row = await this.rows.row(id);
      for (let i = 0; i < row.length; i++) values[i] = combine(aggregation, values[i], row[i]);
    };
    await Promise.all(this.#rowsCovering(metric, terms).map(addRow));
    if (!this.definitions.columns) return values;
    return Float64Array.from(this.columns, (column) => values[column]);
  }

  /**
   * @param {number} metric
   * @param {CallTerm[]} terms
   */
  #rowsCovering(metric, terms) {
    const { own, subtrees } = this.#indexOf(metric);
    const rows = [];
    const pending = [...terms];
    for (const { cnode, withCallees } of pending) {
      const whole = withCallees ? subtrees.get(cnode) : undefined;
      const row = whole ?? own.get(cnode);
      if (row !== undefined) rows.push(row);
      if (!withCallees || whole !== undefined) continue;
      for (const child of this.callTree.children[cnode])
        pending.push({ cnode: child, withCallees });
    }
    return rows;
  }

  /** @param {number} metric */
  #indexOf(metric) {
    const toMap = (/** @type {{cnodes: number[], rows: number[]}} */ { cnodes, rows }) =>
      new Map(cnodes.map((cnode, i) => [cnode, rows[i]]));
    const { own, subtrees } = this.metrics[metric];
    const index = this.#rowIndex.get(metric) ?? { own: toMap(own), subtrees: toMap(subtrees) };
    this.#rowIndex.set(metric, index);
    return index;
  }
}
