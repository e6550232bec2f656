/* The main job's program. Each way of running in parallel has one wait of a known length:
 *   WITH_MPI      rank 1 waits 0.8 s in exchange(), since rank 0 is in prepare()
 *   OpenMP        on each rank, a thread waits 0.4 s at a barrier, since the other is in refine()
 *   WITH_THREADS  the main thread waits 0.6 s for a mutex, since another is in update() */
#include <pthread.h>
#include <time.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif

#define SLEEPS(name, milliseconds)                             \
    __attribute__((noinline)) void name(void)                  \
    {                                                          \
        struct timespec left = {0, (milliseconds) * 1000000L}; \
        while (nanosleep(&left, &left) != 0)                   \
            continue;                                          \
    }
SLEEPS(prepare, 800)
SLEEPS(refine, 400)
SLEEPS(update, 600)

#ifdef WITH_MPI
__attribute__((noinline)) int exchange(int rank)
{
    int value = rank == 0 ? 42 : 0;
    if (rank == 0)
        MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return value;
}
#endif

#ifdef WITH_THREADS
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_held;

static void *hold(void *unused)
{
    pthread_mutex_lock(&mutex);
    pthread_barrier_wait(&is_held);
    update();
    pthread_mutex_unlock(&mutex);
    return unused;
}

__attribute__((noinline)) void contend(void)
{
    pthread_t holder;
    pthread_barrier_init(&is_held, NULL, 2);
    pthread_create(&holder, NULL, hold, NULL);
    pthread_barrier_wait(&is_held);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    refine();
    pthread_join(holder, NULL);
}
#endif

int main(void)
{
    int rank = 0, value = 42;
#ifdef WITH_MPI
    int level;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
#endif
    if (rank == 0)
        prepare();
#ifdef WITH_MPI
    value = exchange(rank);
#endif
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 0)
            refine();
#pragma omp barrier
        __asm__ volatile("");
    }
#endif
#ifdef WITH_THREADS
    contend();
#endif
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return value != 42;
}
