// A Cartesian topology of any number of dimensions, sliced and folded onto three axes.

/** @import { Topology } from '#viewer/model/result.js' */

/**
 * What becomes of a dimension: it runs along an axis, or only the slice at an index is shown.
 * Dimensions on one axis are folded: the later runs inside the earlier.
 * @typedef {'x' | 'y' | 'z' | number} Role
 * @typedef {{x: number, y: number, z: number, coordinates: number[], locations: number[]}} GridCell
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
  /** @type {Map<string, GridCell>} */
  const cells = new Map();
  locations.forEach((location, point) => {
    const coordinates = topology.coordinates.slice(
      point * roles.length,
      (point + 1) * roles.length,
    );
    if (roles.some((role, i) => typeof role === 'number' && role !== coordinates[i])) return;
    const along = (/** @type {typeof x} */ { members }) =>
      members.reduce((position, i) => position * dimensions[i].size + coordinates[i], 0);
    const key = coordinates.join();
    if (!cells.has(key)) {
      cells.set(key, { x: along(x), y: along(y), z: along(z), coordinates, locations: [] });
    }
    cells.get(key)?.locations.push(location);
  });
  return { x, y, z, cells: [...cells.values()] };
}

/** @typedef {ReturnType<typeof foldGrid>} Grid */
