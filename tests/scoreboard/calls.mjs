// The MPI calls in which ranks meet. `body` runs in each step, `before` and `after` once.
// ROOT is a late rank where `root` is 'late', and otherwise one that is on time.
// A call with `mpi` runs only under that one.

const ring =
  'MPI_Sendrecv(out, 8, MPI_DOUBLE, right, 0, in, 8, MPI_DOUBLE, left, 0, WORLD, MPI_STATUS_IGNORE);';
const send = 'MPI_Send(out, 8, MPI_DOUBLE, right, 0, WORLD);';
const receive = 'MPI_Recv(in, 8, MPI_DOUBLE, left, 0, WORLD, MPI_STATUS_IGNORE);';
const post = 'MPI_Request request;\nMPI_Irecv(in, 8, MPI_DOUBLE, left, 0, WORLD, &request);';
const wait = 'MPI_Wait(&request, MPI_STATUS_IGNORE);';
const open =
  'MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);';
const close = 'MPI_File_close(&file);';
const file = 'MPI_File file;';
const persistent = (make) => ({
  globals: 'MPI_Request standing;',
  before: `PERSISTENT(${make}, WORLD);`,
  body: 'MPI_Start(&standing);\nMPI_Wait(&standing, MPI_STATUS_IGNORE);',
  after: 'MPI_Request_free(&standing);',
});
const partitioned = (polling) => ({
  mpi: 'mpich',
  globals: 'MPI_Request ends[2];\nMPI_Status statuses[2];',
  before: `MPI_Precv_init(in, 2, 4, MPI_DOUBLE, left, 0, WORLD, MPI_INFO_NULL, &ends[0]);
MPI_Psend_init(out, 2, 4, MPI_DOUBLE, right, 0, WORLD, MPI_INFO_NULL, &ends[1]);`,
  body: `MPI_Startall(2, ends);\nMPI_Pready_range(0, 1, ends[1]);\n${polling}MPI_Waitall(2, ends, statuses);`,
  after: 'MPI_Request_free(&ends[0]);\nMPI_Request_free(&ends[1]);',
});

export const CALLS = {
  barrier: { body: 'MPI_Barrier(WORLD);' },
  allreduce: { body: 'MPI_Allreduce(out, in, 8, MPI_DOUBLE, MPI_SUM, WORLD);' },
  alltoall: { body: 'MPI_Alltoall(out, 2, MPI_DOUBLE, in, 2, MPI_DOUBLE, WORLD);' },
  bcast: { root: 'late', body: 'MPI_Bcast(out, 8, MPI_DOUBLE, ROOT, WORLD);' },
  reduce: { body: 'MPI_Reduce(out, in, 8, MPI_DOUBLE, MPI_SUM, ROOT, WORLD);' },
  gather: { body: 'MPI_Gather(out, 2, MPI_DOUBLE, in, 2, MPI_DOUBLE, ROOT, WORLD);' },
  scatter: {
    root: 'late',
    body: 'MPI_Scatter(out, 2, MPI_DOUBLE, in, 2, MPI_DOUBLE, ROOT, WORLD);',
  },
  scan: { body: 'MPI_Scan(out, in, 8, MPI_DOUBLE, MPI_SUM, WORLD);' },
  recv: { body: `${send}\n${receive}` },
  'recv-from-root': {
    root: 'late',
    body: `for (int to = 0; rank == ROOT && to < ranks; to++)
    if (to != ROOT)
        MPI_Send(out, 8, MPI_DOUBLE, to, 0, WORLD);
if (rank != ROOT)
    MPI_Recv(in, 8, MPI_DOUBLE, ROOT, 0, WORLD, MPI_STATUS_IGNORE);`,
  },
  ssend: { body: `${post}\nMPI_Ssend(out, 8, MPI_DOUBLE, right, 0, WORLD);\n${wait}` },
  'sendrecv-ring': { body: ring },
  'sendrecv-halo': {
    body: `int below = rank > 0 ? left : MPI_PROC_NULL, above = right > 0 ? right : MPI_PROC_NULL;
MPI_Sendrecv(out, LARGE, MPI_DOUBLE, above, 0, in, LARGE, MPI_DOUBLE, below, 0, WORLD, MPI_STATUS_IGNORE);
MPI_Sendrecv(out, LARGE, MPI_DOUBLE, below, 1, in, LARGE, MPI_DOUBLE, above, 1, WORLD, MPI_STATUS_IGNORE);`,
  },
  waitall: {
    body: `MPI_Request requests[4];
MPI_Status statuses[4];
MPI_Irecv(in, 8, MPI_DOUBLE, left, 0, WORLD, &requests[0]);
MPI_Irecv(in + 8, 8, MPI_DOUBLE, right, 1, WORLD, &requests[1]);
MPI_Isend(out, 8, MPI_DOUBLE, right, 0, WORLD, &requests[2]);
MPI_Isend(out, 8, MPI_DOUBLE, left, 1, WORLD, &requests[3]);
MPI_Waitall(4, requests, statuses);`,
  },
  probe: { body: `${send}\nMPI_Probe(left, 0, WORLD, MPI_STATUS_IGNORE);\n${receive}` },
  test: {
    body: `${post}\n${send}\nfor (int done = 0; !done;)\n    MPI_Test(&request, &done, MPI_STATUS_IGNORE);`,
  },
  iallreduce: {
    body: `MPI_Request request;\nMPI_Iallreduce(out, in, 8, MPI_DOUBLE, MPI_SUM, WORLD, &request);\n${wait}`,
  },
  ibcast: {
    root: 'late',
    body: `MPI_Request request;\nMPI_Ibcast(out, 8, MPI_DOUBLE, ROOT, WORLD, &request);\n${wait}`,
  },
  fence: {
    globals: 'MPI_Win window;\ndouble *exposed;',
    before:
      'MPI_Win_allocate(64, 8, MPI_INFO_NULL, WORLD, &exposed, &window);\nMPI_Win_fence(0, window);',
    body: 'MPI_Put(out, 8, MPI_DOUBLE, right, 0, 8, MPI_DOUBLE, window);\nMPI_Win_fence(0, window);',
    after: 'MPI_Win_free(&window);',
  },
  'comm-dup': { body: 'MPI_Comm copy;\nMPI_Comm_dup(WORLD, &copy);\nMPI_Comm_free(&copy);' },
  'comm-split': {
    body: 'MPI_Comm half;\nMPI_Comm_split(WORLD, rank % 2, rank, &half);\nMPI_Comm_free(&half);',
  },
  'file-open': { globals: file, body: `${open}\n${close}` },
  'file-write-all': {
    globals: file,
    before: open,
    body: 'MPI_File_write_at_all(file, 64 * rank, out, 8, MPI_DOUBLE, MPI_STATUS_IGNORE);',
    after: close,
  },
  'file-close': { globals: file, before: open, after: close },
  finalize: {},
  'allreduce-init': persistent('Allreduce, out, in, 8, MPI_DOUBLE, MPI_SUM'),
  'bcast-init': { root: 'late', ...persistent('Bcast, out, 8, MPI_DOUBLE, ROOT') },
  'large-count': { mpi: 'mpich', body: `${send.replace('Send', 'Send_c')}\n${receive}` },
  isendrecv: {
    mpi: 'mpich',
    body: `MPI_Request request;
MPI_Isendrecv(out, 8, MPI_DOUBLE, right, 0, in, 8, MPI_DOUBLE, left, 0, WORLD, &request);\n${wait}`,
  },
  partitioned: partitioned(''),
  parrived: partitioned('for (int done = 0; !done;)\n    MPI_Parrived(ends[0], 1, &done);\n'),
  'comm-from-group': {
    mpi: 'mpich',
    globals: 'MPI_Group all;',
    before: 'MPI_Comm_group(WORLD, &all);',
    body: `MPI_Comm made;
MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
MPI_Comm_free(&made);`,
  },
};
