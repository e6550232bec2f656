// The numbers on screen against `instr dump`, for the files of Score-P and Scalasca.

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { settled } from './browser.mjs';
import { SHARED, Viewer, assertShows, dump, makePage, noShared, run, sum } from './driver.mjs';

/** How a metric of these files aggregates, if not by its sum. */
const EXTREMES = {
  min_time: Math.min,
  max_time: Math.max,
  MINDOUBLE: Math.min,
  MAXDOUBLE: Math.max,
};

function aggregate(metric, rows) {
  const extreme = EXTREMES[metric];
  return extreme && rows.length
    ? rows.map(({ value }) => value).reduce((a, b) => extreme(a, b))
    : sum(rows);
}

/** The call tree's rows against the dump. Siblings of one name are one path there, so are skipped. */
async function checkCalls(viewer, metric, cells) {
  const stack = [];
  const inSight = await viewer.rows('call');
  const firstRoot = inSight.findIndex(({ depth }) => depth === 0);
  const rows = inSight.slice(firstRoot).map((row) => {
    stack[row.depth] = row.name;
    return { ...row, path: stack.slice(0, row.depth + 1).join(';') };
  });
  const within = ({ path, open }) =>
    cells.filter((cell) => cell.path === path || (!open && cell.path.startsWith(`${path};`)));
  const distinct = rows.filter((row) => rows.filter(({ path }) => path === row.path).length === 1);
  assert.ok(distinct.length > 0);
  for (const row of distinct) {
    assertShows(row.text, aggregate(metric, within(row)), `${metric} at ${row.path}`);
  }
  return { rows: distinct, within };
}

async function checkLocations(viewer, metric, cells) {
  const closed = (await viewer.rows('system')).filter(({ open }) => !open);
  assert.ok(closed.length > 0);
  for (const [row, { name, text }] of closed.entries()) {
    const rank = /(?:Rank|Process) (\d+)$/i.exec(name)?.[1];
    // In a run of one process, the rows are its threads.
    const own = cells.filter((cell) => (rank ? cell.rank === Number(rank) : cell.thread === row));
    assertShows(text, aggregate(metric, own), `${metric} on ${name}`);
  }
}

/** Selects `count` rows of the metric tree in turn by the keyboard, and checks all three trees. */
export async function checkAgainstDump(viewer, file, count) {
  const all = dump(file);
  await viewer.panel('metric').getByRole('tree').focus();
  await viewer.press('Home');
  for (let i = 0; i < count; i++) {
    const metric = await viewer.panel('help').locator('.unique code').textContent();
    const cells = all.filter((cell) => cell.metric === metric);
    const chosen = (await viewer.rows('metric')).find(({ selected }) => selected);
    assertShows(chosen.text, aggregate(metric, cells), metric);
    const { rows, within } = await checkCalls(viewer, metric, cells);
    const selected = rows.filter((row) => row.selected);
    if (selected.length === 1 && rows.filter(({ depth }) => depth === 0).length === 1) {
      await checkLocations(viewer, metric, within(selected[0]));
    }
    await viewer.press('ArrowDown');
  }
}

function sharedFiles() {
  const cubes = readdirSync(join(SHARED, 'cubes')).filter((name) => name.endsWith('.cubex'));
  const analysed = ['p2p', 'hybrid', 'lulesh'].map((name) => `oracle/${name}/scalasca.cubex`);
  return [...cubes.map((name) => `cubes/${name}`), ...analysed];
}

export default function numbers() {
  if (noShared) return test('the files of Score-P and Scalasca', { skip: noShared });

  for (const name of sharedFiles()) {
    test(`the trees agree with instr dump on ${name}`, async (t) => {
      const file = join(SHARED, name);
      const viewer = await Viewer.open(
        t,
        makePage(file),
        'page=explore&call.open=0&call.selected=1',
      );
      await checkAgainstDump(viewer, file, 4);
    });
  }

  test('an expanded metric leaves out its children, on every location', async (t) => {
    const file = join(SHARED, 'oracle/lulesh/scalasca.cubex');
    const viewer = await Viewer.open(t, makePage(file), 'page=explore&system=distribution');
    await viewer.panel('metric').getByRole('searchbox').fill('mpi_point2point');
    await viewer.press('Enter', 'ArrowDown', 'ArrowRight');
    const signs = { mpi_point2point: 1, mpi_latesender: -1, mpi_latereceiver: -1 };
    const cells = dump(file)
      .filter(({ metric }) => metric in signs)
      .map((cell) => ({ ...cell, value: signs[cell.metric] * cell.value }));
    assert.ok(sum(cells) > 0);
    await checkCalls(viewer, 'point-to-point', cells);
    const table = await viewer.table('system');
    assert.equal(table.length, 16);
    for (const [rank, thread, value] of table.map((row) => row.map(Number))) {
      const expected = sum(cells.filter((cell) => cell.rank === rank && cell.thread === thread));
      assert.ok(Math.abs(value - expected) < 1e-9, `${rank}.${thread}: ${value}, not ${expected}`);
    }
  });

  test('two files show their difference, with gain and loss by sign and colour', async (t) => {
    const files = [1, 2].map((n) => join(SHARED, `cubes/mapflow-counters-${n}.cubex`));
    run('instr', 'diff', ...files, '-o', 'difference.cubex');
    const viewer = await Viewer.open(t, makePage(...files));
    assert.match(await viewer.page.locator('h1').textContent(), RegExp(basename(files[1])));
    await viewer.page.goto(`${viewer.page.url().split('#')[0]}#page=explore&call.open=0-1`);
    await viewer.panel('call').waitFor();
    await settled(viewer.page);
    await checkAgainstDump(viewer, 'difference.cubex', 2);
    await viewer.select('metric', 'Time');
    await viewer.choose('call', 'Values', 'peer');
    const large = (await viewer.rows('call')).filter(({ text }) => /^[+−]\d\d/.test(text));
    assert.ok(large.length > 0);
    for (const { text, colour } of large) {
      const [red, , blue] = colour.match(/\d+/g).map(Number);
      assert.equal(red > blue, text.startsWith('+'), `${text} in ${colour}`);
    }
  });
}
