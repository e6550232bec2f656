// Our own results, end to end: from a finding to its source line, its cause and its timeline.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BUILDDIR, EXAMPLES, SHARED, STAGE_LIB, Viewer } from './driver.mjs';
import { assertShows, dump, makePage, noShared, run, sum } from './driver.mjs';
import { checkAgainstDump } from './numbers.mjs';

const noMpi =
  !existsSync(join(STAGE_LIB, 'libinstr-mpi-openmpi.so')) && 'this build has no Open MPI adapter';

function analyse(trace, result) {
  const report = JSON.parse(run('pattern-analyzer', trace, '-o', result, '--json'));
  return { report, result, path: makePage(result) };
}

let example;

/** Rank 1 waits 300 ms in MPI_Recv for rank 0. */
function lateSender() {
  if (example) return example;
  run('instr-cc', '-O2', join(EXAMPLES, 'mpi/late-sender.c'), '-o', 'app');
  run('env', 'INSTR_DIR=run', 'OMPI_MCA_mpi_yield_when_idle=1', 'mpirun', '-n', '2', './app');
  return (example = analyse('run', 'run/analysis.cubex'));
}

function ownExample() {
  const options = { skip: noMpi };
  const card = (viewer) => viewer.page.locator('.finding', { hasText: 'Late Sender' });
  const findingIn = (report) => report.findings.find(({ metric }) => metric === 'mpi_latesender');

  test(
    'one click on a finding shows its source line, and one more its cause',
    options,
    async (t) => {
      const { report, path } = lateSender();
      const viewer = await Viewer.open(t, path);
      const { page } = viewer;
      const finding = findingIn(report);
      const lineAt = ({ file, line }) => line + readFileSync(file, 'utf8').split('\n')[line - 1];
      const shownLine = () => page.locator('.line.here').textContent();
      assertShows(await card(viewer).locator('.share').textContent(), finding.share);
      assert.ok((await card(viewer).textContent()).includes(finding.text));
      const efficiency = await page.locator('.efficiency .value').first().textContent();
      assertShows(efficiency, report.efficiencies[0].value);

      await viewer.click(card(viewer).locator('.symptom'));
      assert.deepEqual(await viewer.selected('metric'), ['Late Sender']);
      assert.deepEqual(await viewer.selected('call'), ['MPI_Recv']);
      assert.deepEqual(await viewer.selected('system'), ['MPI Rank 1']);
      assert.equal(await shownLine(), lineAt(finding));
      assert.match(await shownLine(), /MPI_Recv\(/);
      assert.equal(await viewer.panel('help').getByRole('img').count(), 1);

      await page.goBack();
      await viewer.click(card(viewer).getByRole('button', { name: finding.cause.text }));
      assert.deepEqual(await viewer.selected('system'), ['MPI Rank 0']);
      assert.equal(await shownLine(), lineAt(finding.cause));
    },
  );

  test(
    'the page of a small example is under 500 KB, and agrees with the dump',
    options,
    async (t) => {
      const { path, result } = lateSender();
      assert.ok(statSync(path).size < 500_000, `${statSync(path).size} bytes`);
      await checkAgainstDump(await Viewer.open(t, path, 'page=explore'), result, 6);
    },
  );

  test(
    'the worst instance shows the wait, the message and the path, and zooms',
    options,
    async (t) => {
      const { path, result } = lateSender();
      const viewer = await Viewer.open(t, path);
      const { page } = viewer;
      await viewer.click(card(viewer).getByRole('button', { name: 'timeline' }));
      const picture = (await viewer.save('SVG')).toString();
      for (const text of ['Late Sender · ', 'Critical path', 'Message', 'MPI_Recv']) {
        assert.ok(picture.includes(`>${text}`), text);
      }
      const receives = (await viewer.table()).filter((row) => row[5] === 'MPI_Recv');
      const longest = Math.max(...receives.map(([, , begin, end]) => end - begin));
      const all = sum(
        dump(result).filter((c) => c.metric === 'time' && c.path.endsWith('MPI_Recv')),
      );
      assert.ok(longest > 0.05 && longest <= all + 1e-9, `${longest} of ${all}`);

      const range = async (...keys) => {
        const before = page.url();
        await viewer.tip(page.locator('.timeline'), ...keys);
        await page.waitForURL((url) => url.href !== before);
        const query = new URLSearchParams(new URL(page.url()).hash.slice(1));
        return ['from', 'to'].map((key) => Number(query.get(`timeline.${key}`)));
      };
      const [[from, to], [closerFrom, closerTo]] = [await range('+'), await range('+')];
      assert.ok(from < closerFrom && closerTo < to);
      const [movedFrom, movedTo] = await range('Shift+ArrowRight');
      assert.ok(movedFrom > closerFrom);
      assert.ok(Math.abs(movedTo - movedFrom - (closerTo - closerFrom)) < 1e-9);
    },
  );
}

async function checkSeconds(t, trace, name) {
  const { report, path } = analyse(trace, `${name}.cubex`);
  const viewer = await Viewer.open(t, path);
  assert.ok(report.findings.length > 0);
  for (const [i, { seconds, text }] of report.findings.entries()) {
    await viewer.click(viewer.page.locator('.symptom').nth(i));
    const row = (await viewer.rows('call')).find(({ selected }) => selected);
    assertShows(row.text, seconds, text);
    await viewer.press('1');
  }
}

function scorePTraces() {
  const options = { skip: noShared };

  for (const name of ['collectives', 'hybrid']) {
    test(`every finding in ${name} selects the very seconds that it names`, options, (t) =>
      checkSeconds(t, join(SHARED, 'oracle', name), name),
    );
  }

  test('a finding about transfer selects its seconds without the waiting', (t) => {
    const script = `0: 0 +main +work 20 - +MPI_Send send:1:0 - -
      1: 0 +main +MPI_Recv 100 recv:0:0 - -`.replace(/^ +/gm, '');
    const writer = join(BUILDDIR, 'tests/analyzer/write-trace');
    run('bash', '-c', '"$0" transfer <<<"$1"', writer, script);
    return checkSeconds(t, 'transfer', 'transfer');
  });

  test('the timeline and the matrix agree with the dump', options, async (t) => {
    const { path, result, report } = analyse(join(SHARED, 'oracle/pipeline'), 'pipeline.cubex');
    const cells = dump(result);
    const viewer = await Viewer.open(t, path, 'page=timeline');
    const step = report.summary.wall_time / 4096;
    const blocks = (await viewer.table()).filter((row) => row[5] === 'MPI_Recv');
    const sampled = blocks.reduce((total, [, , begin, end]) => total + (end - begin), 0);
    const exact = sum(cells.filter((c) => c.metric === 'time' && c.path.endsWith('MPI_Recv')));
    assert.ok(
      exact > 0 && Math.abs(sampled - exact) < step * blocks.length,
      `${sampled}, ${exact}`,
    );

    await viewer.press('2');
    await viewer.tab('Messages');
    const bytes = (await viewer.table('system')).map((row) => ({ value: Number(row[3]) }));
    assert.equal(sum(bytes), sum(cells.filter(({ metric }) => metric === 'bytes_sent')));
  });

  test('each Late Sender window holds the message that ended its wait', options, () => {
    const { result } = analyse(join(SHARED, 'oracle/lulesh'), 'lulesh.cubex');
    const { patterns } = JSON.parse(run('tar', '-xOf', result, 'instr.instances.json'));
    const { worst } = patterns.find(({ metric }) => metric === 'mpi_latesender');
    assert.equal(worst.length, 5);
    for (const { location, cause, begin, seconds, window } of worst) {
      const ends = ({ from, to, sent }) =>
        from === cause.location && to === location && Math.abs(sent - begin - seconds) < 1e-4;
      assert.ok(window.messages.some(ends), `at ${begin}`);
      assert.ok(window.messages.every(({ sent, received }) => sent <= received));
    }
  });
}

/** Rank 0 plans for a second. Then rank 1 is 10 ms late in each of 20 steps. */
function stepsAndParts() {
  test('the overview tells the steps from the set-up', async (t) => {
    const rank = (id) => {
      const steps = Array.from({ length: 20 }, (_, step) => {
        const begin = 1000 + 20 * step;
        return `+solve ${begin + 10 + 10 * id} - +MPI_Allreduce begin ${begin + 20} end:allreduce -`;
      });
      const plan = id === 0 ? '+plan 1000 -' : '';
      return `${id}: 0 +main ${plan} +MPI_Barrier begin 1000 end:barrier - ${steps.join(' ')} -`;
    };
    const writer = join(BUILDDIR, 'tests/analyzer/write-trace');
    run('bash', '-c', '"$0" steps <<<"$1"', writer, `${rank(0)}\n${rank(1)}`);
    const { page } = await Viewer.open(t, analyse('steps', 'steps.cubex').path);
    assert.match(await page.locator('.figures').first().textContent(), /Set-up1.*20 steps400/);
    const [first, second] = await page.locator('.finding').allTextContents();
    assert.match(first, /^25.*WhenSteady: about 10.0 ms/);
    assert.match(second, /WhenIn the set-up/);
  });

  test('the page of a part says so', async (t) => {
    run('pattern-analyzer', 'steps', '--step', '3-4', '-o', 'part.cubex');
    const part = await Viewer.open(t, makePage('part.cubex'));
    assert.match(
      await part.page.locator('header', { has: part.page.locator('.figures') }).textContent(),
      /Only steps 3 to 4This part40/,
    );
  });
}

export default function findings() {
  stepsAndParts();
  ownExample();
  scorePTraces();
}
