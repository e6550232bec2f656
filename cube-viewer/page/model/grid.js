// A Cartesian topology of any number of dimensions, sliced and folded onto three axes.

/** @import { Topology } from '#viewer/model/result.js' */

/**
 * What becomes of a dimension: it runs along an axis, or only the slice at an index is shown.
 * Dimensions on one axis are folded: the later runs inside the earlier.
 * @typedef {'x' | 'y' | 'z' | number} Role
 * @typedef {{index: number, x: number, y: number, z: number, coordinates: number[],
 *   locations: number[]}} GridCell
 */

export const AXES = /** @type {const} */ (['x', 'y', 'z']);

/**
 * The first dimensions that have any extent go on x, y and z; each further one is folded into the
 * axis that is shortest so far.
 * @param {Topology} topology
 * @returns {Role[]}
 */
export function defaultRoles({ dimensions }) {
  const lengths = { x: 1, y: 1, z: 1 };
  return dimensions.map(({ size }) => {
    const axis = AXES.reduce((a, b) => (lengths[b] < lengths[a] ? b : a));
    lengths[axis] *= size;
    return axis;
  });
}

/**
 * Roles as the fragment has them, such as "x.y.3". What does not fit gets its default.
 * @param {Topology} topology
 * @param {string} text
 * @returns {Role[]}
 */
export function parseRoles(topology, text) {
  const words = text.split('.');
  return defaultRoles(topology).map((fallback, i) => {
    const isIndex = /^\d+$/.test(words[i]) && Number(words[i]) < topology.dimensions[i].size;
    return isIndex ? Number(words[i]) : (AXES.find((axis) => axis === words[i]) ?? fallback);
  });
}

/**
 * The occupied cells, and for each axis its length and the dimensions on it.
 * @param {Topology} topology
 * @param {Role[]} roles
 */
export function foldGrid(topology, roles) {
  const { dimensions, locations } = topology;
  const [x, y, z] = AXES.map((axis) => {
    const members = [...roles.keys()].filter((i) => roles[i] === axis && dimensions[i].size > 1);
    return { members, length: members.reduce((product, i) => product * dimensions[i].size, 1) };
  });
  /** @type {(axis: typeof x, coordinates: number[]) => number} */
  const along = ({ members }, coordinates) =>
    members.reduce((position, i) => position * dimensions[i].size + coordinates[i], 0);
  const sliced = [...roles.keys()].filter((i) => typeof roles[i] === 'number');
  /** @type {Map<number, GridCell>} */
  const cells = new Map();
  locations.forEach((location, point) => {
    const first = point * roles.length;
    const coordinates = topology.coordinates.slice(first, first + roles.length);
    if (sliced.some((i) => roles[i] !== coordinates[i])) return;
    const cell = {
      index: cells.size,
      x: along(x, coordinates),
      y: along(y, coordinates),
      z: along(z, coordinates),
      coordinates,
      locations: [location],
    };
    const place = (cell.z * y.length + cell.y) * x.length + cell.x;
    const occupant = cells.get(place);
    if (occupant) occupant.locations.push(location);
    else cells.set(place, cell);
  });
  return { x, y, z, cells: [...cells.values()] };
}

/** @typedef {ReturnType<typeof foldGrid>} Grid */
