// The page's arithmetic and text, without a browser.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { toCsv } from '#viewer/model/csv.js';
import * as format from '#viewer/model/format.js';
import { defaultRoles, foldGrid, parseRoles } from '#viewer/model/grid.js';
import { Hierarchy } from '#viewer/model/hierarchy.js';
import { Scale } from '#viewer/model/scale.js';
import { wholeRun } from '#viewer/model/tracks.js';
import { TreeState } from '#viewer/model/tree-state.js';
import { selectedItems } from '#viewer/model/values.js';

/** Whole numbers below a bound, the same in every run. */
function seeded(seed) {
  let state = seed;
  return (bound) => (state = (state * 48271) % 2147483647) % bound;
}

test('values get three digits and a fitting unit', () => {
  const cases = [
    [0.012345, 'sec', '12.3 ms'],
    [0.99996, 'sec', '1.00 s'],
    [99.96, 'sec', '100 s'],
    [86400.4, 'sec', '86,400 s'],
    [-3e-11, 'sec', '−0.0300 ns'],
    [1e-20, 'sec', '1.00e-11 ns'],
    [999, 'bytes', '999 B'],
    [999999, 'bytes', '1.00 MB'],
    [123456, 'occ', '123,456'],
    [2 ** 64, 'occ', '18,447 P'],
    [0.5, '', '0.500'],
    [NaN, 'sec', 'n/a'],
  ];
  for (const [value, unit, text] of cases) assert.equal(format.formatValue(value, unit), text);
  assert.equal(format.formatValue(1234.5678, 'sec', { digits: 6, signed: true }), '+1,234.57 s');
  assert.equal(format.formatPercent(1e-9), '<0.1%');
});

test('the ticks of an axis are round, and their labels differ at any zoom', () => {
  const labels = (low, high) => format.tickLabels(format.niceTicks(low, high, 4), 'sec');
  assert.deepEqual(labels(0, 2), ['0', '500 ms', '1 s', '1.5 s', '2 s']);
  assert.deepEqual(labels(90, 130), ['90 s', '100 s', '110 s', '120 s', '130 s']);
  for (let width = 1; width > 1e-7; width /= 3) {
    const close = labels(12.3456, 12.3456 + width);
    assert.ok(close.length > 0 && new Set(close).size === close.length, `${close}`);
  }
});

test('a long name keeps its function, and operators are no brackets', () => {
  const type = 'std::map<std::string, std::vector<std::pair<int, double>>>';
  assert.equal(format.shortName('int main(int, char**)'), 'int main(int, char**)');
  assert.equal(format.shortName(`${type}::operator<<(int)`), 'std::map<…>::operator<<(int)');
  assert.equal(format.shortName(`${type}::operator()()`), 'std::map<…>::operator()()');
  assert.equal(format.shortName('<'.repeat(5000)).length, 120);
});

test('CSV quotes what it must, and disarms formulas but not numbers', () => {
  const row = ['=a', '+b', '-c', '@d', ' =e', -1, 'x,"y"', 'main;=f', NaN];
  assert.equal(toCsv([row]), `'=a,'+b,'-c,'@d,' =e,-1,"x,""y""","main;=f",\n`);
});

test('lightness changes steadily along each scale', () => {
  const lightness = (colour) =>
    [0.2126, 0.7152, 0.0722].reduce((sum, weight, i) => {
      return sum + weight * (parseInt(colour.slice(1 + 2 * i, 3 + 2 * i), 16) / 255) ** 2.2;
    }, 0);
  for (const [theme, direction] of Object.entries({ light: -1, dark: 1 })) {
    for (const [signed, sign] of [
      [false, 1],
      [true, 1],
      [true, -1],
    ]) {
      const at = (step) => lightness(new Scale(theme, signed).colour((sign * step) / 20));
      for (let step = 0; step < 20; step++) assert.ok(direction * (at(step + 1) - at(step)) > 0);
    }
  }
});

test('whatever is opened and selected, the rows add up and nothing counts twice', () => {
  const random = seeded(5);
  const parents = Array.from({ length: 60 }, (_, node) => (node < 2 ? -1 : random(node)));
  const state = new TreeState(new Hierarchy(parents));
  const own = Float64Array.from(parents, () => 1 + random(9));
  const values = { own, total: state.tree.accumulate(own, 'sum') };
  const add = (numbers) => numbers.reduce((a, b) => a + b, 0);
  const actions = [
    (node) => state.toggleSelected(node),
    (node) => state.collapse(node),
    (node) => state.open.add(node),
    (node) => state.select([state.openHotPath(values, node)]),
  ];
  for (let step = 0; step < 2000; step++) {
    const { rows } = state.visibleRows(null, () => true);
    assert.equal(add(rows.map((node) => state.shown(values, node))), add(own));
    assert.ok([...state.selected].every((node) => rows.includes(node)));
    const items = selectedItems(
      state,
      parents.map((_, node) => [node]),
    );
    assert.equal(new Set(items).size, items.length);
    assert.deepEqual(
      format.fromRanges(format.toRanges(items), 60),
      items.sort((a, b) => a - b),
    );
    actions[random(actions.length)](rows[random(rows.length)]);
  }
});

test('folding gives every point of a grid a cell of its own', () => {
  const sizes = [3, 1, 2, 4, 2, 3];
  const locations = [...Array(144).keys()];
  const coordinates = locations.flatMap((location) =>
    sizes.map(
      (size, i) => Math.floor(location / sizes.slice(0, i).reduce((a, b) => a * b, 1)) % size,
    ),
  );
  const topology = { dimensions: sizes.map((size) => ({ size })), locations, coordinates };
  const { x, y, z, cells } = foldGrid(topology, defaultRoles(topology));
  assert.equal(x.length * y.length * z.length, 144);
  assert.equal(new Set(cells.map((cell) => `${cell.x} ${cell.y} ${cell.z}`)).size, 144);
  assert.equal(foldGrid(topology, parseRoles(topology, '2.7.what')).cells.length, 48);
});

test('on the timeline, time outside every region is computation and not measurement', () => {
  const regions = [
    { name: 'app', paradigm: 'measurement', role: 'artificial' },
    { name: 'TRACE BUFFER FLUSH', paradigm: 'measurement', role: 'artificial' },
    { name: 'MPI_Recv', paradigm: 'mpi', role: 'point2point' },
  ];
  const result = {
    cnodes: [{ parent: -1 }, { parent: 0 }, { parent: 0 }],
    region: (cnode) => regions[cnode],
    callName: (cnode) => regions[cnode].name,
  };
  const lanes = [{ location: 0, runs: [0, 1, 1, 1, 2, 1] }];
  const [{ blocks }] = wholeRun(result, { begin: 0, end: 3, samples: 3, lanes }).tracks;
  assert.deepEqual(
    blocks.map(({ activity }) => activity.kind),
    ['user', 'overhead', 'mpi'],
  );
});
