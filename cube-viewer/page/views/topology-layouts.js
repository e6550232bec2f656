// Two ways to put a grid on the screen: its planes side by side, or stacked in space.

/** @import { Grid, GridCell } from '#viewer/model/grid.js' */
/** @import { Box, Point, Scene } from '#viewer/ui/scene.js' */

/**
 * Each layout draws its frames and labels, and calls `drawCell` back to front.
 * @typedef {(cell: GridCell, box: Box, outline?: Point[]) => void} CellPainter
 */

const LARGEST_CELL = 72;
const PLANE_GAP = 12;
const LABEL_HEIGHT = 18;
/** The distance between stacked planes, as a share of a plane's longer side. */
const PLANE_DISTANCE = 0.42;
/** A tall stack is widened by up to this factor, to use the room beside it. */
const WIDEST_STRETCH = 2;

/** @param {Grid} grid */
function planesOf({ cells }) {
  /** @type {Map<number, GridCell[]>} */
  const planes = new Map();
  for (const cell of cells.toSorted((a, b) => a.z - b.z)) {
    if (!planes.has(cell.z)) planes.set(cell.z, []);
    planes.get(cell.z)?.push(cell);
  }
  return [...planes.values()];
}

/**
 * @param {Grid} grid
 * @param {GridCell[]} plane
 */
function planeLabel(grid, [cell]) {
  return grid.z.members.map((i) => cell.coordinates[i]).join(',');
}

/**
 * The number of columns that gives the largest cells.
 * @param {Box} area
 * @param {{across: number, down: number, count: number}} planes
 */
function bestTiling(area, { across, down, count }) {
  let best = { columns: 1, step: -Infinity };
  for (let columns = 1; columns <= count; columns++) {
    const rows = Math.ceil(count / columns);
    const wide = (area.width + PLANE_GAP) / columns - PLANE_GAP;
    const high = area.height / rows - LABEL_HEIGHT;
    const step = Math.min(LARGEST_CELL, wide / across, high / down);
    if (step >= best.step) best = { columns, step };
  }
  return { columns: best.columns, step: Math.max(0.5, best.step) };
}

/**
 * @param {Scene} scene
 * @param {Box} area
 * @param {Grid} grid
 * @param {CellPainter} drawCell
 */
export function sideBySide(scene, area, grid, drawCell) {
  const planes = planesOf(grid);
  // One long row reads better wrapped, like text.
  const isRow = grid.y.length === 1 && grid.x.length > 16;
  const across = isRow ? 2 ** Math.ceil(Math.log2(grid.x.length) / 2) : grid.x.length;
  const down = isRow ? Math.ceil(grid.x.length / across) : grid.y.length;
  const { columns, step } = bestTiling(area, { across, down, count: planes.length });
  const [width, height] = [across * step, down * step];
  const left = area.x + (area.width - columns * (width + PLANE_GAP) + PLANE_GAP) / 2;
  const spare = area.height - Math.ceil(planes.length / columns) * (height + LABEL_HEIGHT);
  const size = step > 7 ? step - 1 : step;
  planes.forEach((plane, i) => {
    const x = left + (i % columns) * (width + PLANE_GAP);
    const y = area.y + spare / 2 + Math.floor(i / columns) * (height + LABEL_HEIGHT) + LABEL_HEIGHT;
    if (grid.z.length > 1) scene.text(x, y - 7, planeLabel(grid, plane), { size: 10, room: width });
    scene.rect({ x, y, width, height }, { stroke: scene.colours.line });
    for (const cell of plane) {
      const [column, row] = isRow
        ? [cell.x % across, Math.floor(cell.x / across)]
        : [cell.x, cell.y];
      drawCell(cell, { x: x + column * step, y: y + row * step, width: size, height: size });
    }
  });
}

/** @param {Point[]} points */
function boundsOf(points) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

/**
 * @param {Scene} scene
 * @param {Box} area
 * @param {Grid} grid
 * @param {{turn: number, tilt: number}} angles in degrees; a tilt of 90 looks straight down
 * @param {CellPainter} drawCell
 */
export function stacked(scene, area, grid, angles, drawCell) {
  const [turn, tilt] = [angles.turn, angles.tilt].map((degrees) => (degrees * Math.PI) / 180);
  const distance = PLANE_DISTANCE * Math.max(grid.x.length, grid.y.length);
  /** @type {(x: number, y: number, z: number) => Point} */
  const project = (x, y, z) => [
    x * Math.cos(turn) - y * Math.sin(turn),
    (x * Math.sin(turn) + y * Math.cos(turn)) * Math.sin(tilt) + z * distance * Math.cos(tilt),
  ];
  /** @type {(x: number, y: number, z: number, wide: number, deep: number) => Point[]} */
  const corners = (x, y, z, wide, deep) =>
    [
      [0, 0],
      [wide, 0],
      [wide, deep],
      [0, deep],
    ].map(([dx, dy]) => project(x + dx, y + dy, z));
  const frame = (/** @type {number} */ z) => corners(0, 0, z, grid.x.length, grid.y.length);
  const bounds = boundsOf([...frame(0), ...frame(grid.z.length - 1)]);
  const zoom = Math.min(
    LARGEST_CELL,
    (area.width - 40) / bounds.width,
    area.height / bounds.height,
  );
  const wideZoom = Math.min(WIDEST_STRETCH * zoom, (area.width - 40) / bounds.width);
  /** @type {(point: Point) => Point} */
  const toScreen = ([x, y]) => [
    area.x + area.width / 2 + (x - bounds.x - bounds.width / 2) * wideZoom,
    area.y + area.height / 2 + (y - bounds.y - bounds.height / 2) * zoom,
  ];
  for (const plane of planesOf(grid).reverse()) {
    for (const cell of plane) {
      const outline = corners(cell.x, cell.y, cell.z, 1, 1).map(toScreen);
      drawCell(cell, boundsOf(outline), outline);
    }
    const edge = frame(plane[0].z).map(toScreen);
    const [x, y] = edge.reduce((a, b) => (b[0] < a[0] ? b : a));
    scene.polygon(edge, { stroke: scene.colours.faint });
    if (zoom * distance * Math.cos(tilt) > 10) {
      scene.text(x - 6, y, planeLabel(grid, plane), { align: 'end', size: 10 });
    }
  }
}
