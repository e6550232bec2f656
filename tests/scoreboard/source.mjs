// Pieces of C.

const indent = (text) => text.replace(/^(?!#)(?=.)/gm, '    ');

export const lines = (...parts) => parts.flat().filter(Boolean).join('\n');
export const block = (head, ...body) => `${head}\n{\n${indent(lines(...body))}\n}`;
export const define = (name, parameters, ...body) =>
  block(`FUNCTION ${name}(${parameters})`, ...body);
export const number = (value) => value.toPrecision(5);

/** The condition that `variable` is one of `members`, which are below 32. */
export const among = (members, variable) =>
  `AMONG(0x${members.reduce((mask, member) => mask + 2 ** member, 0).toString(16)}U, ${variable})`;

const TEAMS = [
  '#pragma omp parallel\nwork(units);',
  '#pragma omp parallel for\nfor (int i = 0; i < THREADS; i++)\n    work(units);',
];

/** A function of `units` that works that long: on each thread, or on the calling one alone. */
export const worker = (name, random, inTeam) =>
  define(name, 'double units', inTeam ? random.pick(TEAMS) : 'work(units);');
