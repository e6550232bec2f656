/* N x N Completion: one rank stays in MPI_Allreduce for 300 ms after the first has left, because
 * its reduction is slow. This shows where the library lets every rank reduce for itself, as Open
 * MPI and MPICH do on two ranks. */
#include "example.h"

static int own_rank;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI fixes the signature. */
UNSEEN static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    if (own_rank == 1)
        sleep_for(DELAY);
    for (int i = 0; i < *count; i++)
        ((int *)inout)[i] += ((const int *)in)[i];
}

STEP static void sum_up(void)
{
    int sum = 0;
    MPI_Op operation;
    MPI_Op_create(add, 1, &operation);
    MPI_Allreduce(&own_rank, &sum, 1, MPI_INT, operation, MPI_COMM_WORLD);
    MPI_Op_free(&operation);
}

int main(int argc, char **argv)
{
    own_rank = start(&argc, &argv);
    sum_up();
    MPI_Finalize();
    return 0;
}
