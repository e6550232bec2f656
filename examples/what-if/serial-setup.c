/* Each rank assembles its matrix on one thread, and only solves on all. Two ranks of three threads.
 * --what-if parallelize=assemble */
#include "example.h"

#include <mpi.h>

enum { THREADS = 3 };

STEP static void assemble(bool is_threaded)
{
    if (!is_threaded) {
        busy(THREADS * 250);
        return;
    }
#pragma omp parallel num_threads(THREADS)
    busy(250);
}

STEP static void solve(void)
{
#pragma omp parallel num_threads(THREADS)
    busy(350);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    assemble(is_fixed(argc, argv));
    MPI_Barrier(MPI_COMM_WORLD);
    solve();
    return MPI_Finalize();
}
