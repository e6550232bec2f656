/* mixed STEPS: some of everything that can be open, or under way, when a window begins or ends. */
#include <instr/instr.h>

#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline)) void
#define WORLD MPI_COMM_WORLD

static int rank, other;
static double out[64], in[64], exposed[8];

FUNCTION work(int rounds)
{
    for (volatile int i = 0; i < rounds; i++)
        continue;
    instr_log_flops(rounds);
}

FUNCTION team(void)
{
#pragma omp parallel for num_threads(2) schedule(static)
    for (int i = 0; i < 4; i++)
        work(500 * i);
}

FUNCTION first_caller(void)
{
    team();
    work(1);
}

FUNCTION second_caller(void)
{
    team();
    team();
    work(1);
}

FUNCTION split(int depth)
{
    work(100);
    for (int half = 0; half < 2 && depth > 0; half++) {
#pragma omp task
        split(depth - 1);
    }
#pragma omp taskwait
}

FUNCTION tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp master
    split(3);
}

FUNCTION long_team(int rounds)
{
#pragma omp parallel num_threads(2)
    for (int i = 0; i < rounds; i++) {
#pragma omp critical
        work(200);
#pragma omp barrier
    }
}

static void *helper(void *unused)
{
    work(2000);
    return unused;
}

FUNCTION thread(void)
{
    pthread_t id;
    pthread_create(&id, NULL, helper, NULL);
    pthread_join(id, NULL);
}

/* The receive and the reduction are under way for a whole step. */
FUNCTION communicate(int step, MPI_Comm copy, MPI_Win window, MPI_Request *pending)
{
    static double partial, total;
    MPI_Status statuses[2];
    MPI_Send(out, step % 3, MPI_DOUBLE, other, step, WORLD);
    MPI_Waitall(2, pending, statuses);
    MPI_Irecv(in, 64, MPI_DOUBLE, other, step + 1, WORLD, &pending[0]);
    MPI_Iallreduce(&partial, &total, 1, MPI_DOUBLE, MPI_SUM, copy, &pending[1]);
    MPI_Bcast(out, 8, MPI_DOUBLE, step % 2, WORLD);
    MPI_Put(out, 2, MPI_DOUBLE, other, 0, 2, MPI_DOUBLE, window);
    MPI_Win_fence(0, window);
}

FUNCTION save(const int *files, int step)
{
    static char block[1 << 14];
    if (pwrite(files[step % 2], block, sizeof block - (size_t)step % 2, 0) < 0)
        abort();
}

int main(int argc, char **argv)
{
    int provided, steps = (int)strtol(argv[1], NULL, 10);
    MPI_Comm copy;
    MPI_Win window;
    MPI_Status statuses[2];
    MPI_Request pending[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    other = !rank;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Win_create(exposed, sizeof exposed, 8, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    int files[2] = {open("even", O_WRONLY | O_CREAT, 0666), open("odd", O_WRONLY | O_CREAT, 0666)};
    MPI_Irecv(in, 64, MPI_DOUBLE, other, 0, WORLD, &pending[0]);
    for (int step = 0; step < steps; step++) {
        first_caller();
        second_caller();
        tasks();
        thread();
        communicate(step, copy, window, pending);
        save(files, step);
    }
    long_team(10 * steps);
    MPI_Send(out, 0, MPI_DOUBLE, other, steps, WORLD);
    MPI_Waitall(2, pending, statuses);
    MPI_Win_free(&window);
    MPI_Finalize();
    return 0;
}
