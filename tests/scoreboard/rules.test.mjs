// The generator's range and the judge's rules, without running a program.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { CALLS } from './calls.mjs';
import { FLAWS } from './flaws.mjs';
import { generate } from './generate.mjs';
import { judge } from './judge.mjs';
import { upTo } from './random.mjs';
import { WAYS } from './ways.mjs';

const made = upTo(300).map((i) => generate(1, i + 1));
const cases = made.map(({ expected }) => expected);

test('a seed and a number give one program', () => {
  assert.deepEqual(generate(1, 77), made[76]);
  assert.notEqual(generate(2, 77).source, made[76].source);
  assert.equal(new Set(made.map(({ source }) => source)).size, 300);
});

test('300 cases hold each flaw, call, way and size', () => {
  const seen = (key, among = cases) => new Set(among.map((expected) => expected[key]));
  assert.deepEqual(
    seen('kind', cases.slice(0, Object.keys(FLAWS).length)),
    new Set(Object.keys(FLAWS)),
  );
  for (const kind of ['imbalance', 'flawless']) {
    const ofKind = cases.filter((expected) => expected.kind === kind);
    assert.deepEqual(seen('call', ofKind), new Set(Object.keys(CALLS)));
    assert.deepEqual(seen('way', ofKind), new Set(Object.keys(WAYS)));
  }
  assert.ok(seen('ranks').has(2) && seen('threads').has(1) && seen('mpi').has('mpich'));
  assert.ok(cases.some(({ ranks, threads }) => ranks === 16 && threads === 32));
});

test('each planned fix gains a fifth or more', () => {
  for (const { planned, kind } of cases.filter(({ planned }) => planned))
    assert.ok(
      kind === 'flawless' ? planned.fixed === planned.flawed : planned.fixed < 0.8 * planned.flawed,
    );
});

function verdict(planted, findings, predictions) {
  const cause = {
    shows: 'work',
    function: 'mix',
    lines: [10, 14],
    ranks: [1, 2],
    mayName: [],
    ...planted,
  };
  return judge({ cause, measured: { flawed: 2, fixed: 1.2 } }, { findings, predictions });
}

const gain = { seconds: 0.8 };
const loss = (callpath, ranks = [1, 2]) => ({ callpath, ranks, gain });
const wait = (callpath, ranks = [1, 2]) => ({
  ...loss('app;main;swap;MPI_Recv', [0]),
  cause: { callpath, ranks },
});
const good = wait('app;main;mix');
const team = '!$omp parallel @app.c:12';
const inTeam = `app;main;mix;${team}`;
const lock = { shows: 'lock' };
const messages = { shows: 'messages' };
const serial = { shows: 'serial work' };

for (const [name, fault, planted, ...findings] of [
  ['the planted function', undefined, {}, good],
  ['its parallel region', undefined, {}, wait(`app;${team}`)],
  ['no finding', 'silent', {}],
  ['the right finding in second place', 'cause', {}, wait('app;main;decoy'), good],
  ['a name that only begins alike', 'cause', {}, wait('app;main;mix_rows')],
  ['another parallel region', 'cause', {}, wait('app;!$omp parallel @app.c:15')],
  ['a barrier in the function', 'cause', {}, wait(`${inTeam};!$omp implicit barrier @app.c:12`)],
  ['a wait without a cause', 'cause', {}, loss('app;main;mix')],
  ['main, where functions are seen', 'cause', {}, wait('app;main')],
  ['the root, where they are not', undefined, { atRoot: true }, wait('app')],
  ['an MPI call, where they are not', 'cause', { atRoot: true }, wait('app;main;MPI_File_open')],
  ['too few ranks', 'ranks', {}, wait('app;main;mix', [1])],
  ['too many ranks', 'ranks', {}, wait('app;main;mix', [1, 2, 3])],
  ['the last rank of a chain', undefined, { mayName: [3] }, wait('app;main;mix', [1, 2, 3])],
  ['a gain that is 9% off', undefined, {}, { ...good, gain: { seconds: 0.98 } }],
  ['a gain that is 11% too high', 'gain', {}, { ...good, gain: { seconds: 1.02 } }],
  ['a gain that is 11% too low', 'gain', {}, { ...good, gain: { seconds: 0.58 } }],
  ['no gain', 'gain', {}, { ...good, gain: undefined }],
  ['idle threads in the function', undefined, serial, loss('app;main;mix')],
  [
    'idle threads with another cause',
    'cause',
    serial,
    { ...wait('app;main;decoy'), callpath: 'app;main;mix' },
  ],
  ['the lock', undefined, lock, loss(`${inTeam};omp_set_lock`)],
  ['the function, but not its lock', 'cause', lock, wait(inTeam)],
  ['the small messages', undefined, messages, loss('app;main;mix;MPI_Send')],
  ['other messages', 'cause', messages, loss('app;main;swap;MPI_Send')],
  ['silence on a flawless program', undefined, { shows: 'nothing' }],
  ['a finding in a flawless program', 'alarm', { shows: 'nothing' }, good],
])
  test(`the judge ${fault ? 'rejects' : 'accepts'} ${name}`, () => {
    assert.equal(verdict(planted, findings).fault, fault);
  });

test('a fix that is predicted to gain nothing has the wrong sign', () => {
  assert.equal(verdict({}, [good], [gain]).wrongSigns.length, 0);
  assert.equal(verdict({}, [good], [{ seconds: -0.7 }]).wrongSigns.length, 1);
  assert.equal(verdict({}, [{ ...good, gain: { seconds: 0 } }], [gain]).wrongSigns.length, 1);
});
