// The ways to build and measure a program, and what each lets the analyzer see.

// The Clang that belongs to the libomp which configure found.
const COMMANDS = { gcc: 'gcc', clang: process.env.CLANG ?? 'clang' };

const rebuilt = (compiler) => ({
  compiler: COMMANDS[compiler],
  seesFunctions: true,
  build: (mpi) => ['instr-cc', `--instr-compiler=${compiler}`, `--instr-mpi=${mpi.name}`, '-O2'],
  prefix: [],
});

const plain = (compiler) => ({
  compiler: COMMANDS[compiler],
  seesFunctions: false,
  build: (mpi) => [
    'env',
    `OMPI_CC=${COMMANDS[compiler]}`,
    `MPICH_CC=${COMMANDS[compiler]}`,
    mpi.compiler,
    '-g',
  ],
  prefix: ['instr', 'run', '--'],
});

export const WAYS = {
  gcc: { weight: 2, ...rebuilt('gcc') },
  clang: { weight: 2, ...rebuilt('clang') },
  'run-gcc': { weight: 1, ...plain('gcc') },
  'run-clang': { weight: 1, ...plain('clang') },
};
