/* crowd LIMIT THREADS [LIMIT THREADS]...: for each pair, sets the limit of descriptors and has that
 * many further threads alive at once. They start in turn, and each touches 50 pages in user mode
 * and has the kernel touch 20. Prints how many descriptors count events meanwhile.
 * With -DWITH_MPI, each rank takes one pair. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { USER_PAGES = 50, KERNEL_PAGES = 20, MOST_THREADS = 64, MOST_DESCRIPTORS = 1024 };

static sem_t started, may_end;
static int zeros;

__attribute__((noinline)) void touch(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (USER_PAGES + KERNEL_PAGES) * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    memset(memory, 1, USER_PAGES * page);
    if (read(zeros, memory + USER_PAGES * page, KERNEL_PAGES * page) < 0)
        abort();
}

static void *work(void *unused)
{
    touch();
    sem_post(&started);
    sem_wait(&may_end);
    return unused;
}

static int count_event_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) {
        char path[32], target[64] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        count += readlink(path, target, sizeof target - 1) > 0 && strstr(target, "[perf_event]");
    }
    return count;
}

static void gather(char **pair)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = strtoul(pair[0], NULL, 10);
    long count = strtol(pair[1], NULL, 10);
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0 || count > MOST_THREADS)
        abort();
    pthread_t threads[MOST_THREADS];
    for (long i = 0; i < count; i++) {
        pthread_create(&threads[i], NULL, work, NULL);
        sem_wait(&started);
    }
    printf("%d\n", count_event_descriptors());
    for (long i = 0; i < count; i++)
        sem_post(&may_end);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    zeros = open("/dev/zero", O_RDONLY);
    sem_init(&started, 0, 0);
    sem_init(&may_end, 0, 0);
    touch();
#ifdef WITH_MPI
    int rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    gather(&argv[1 + 2 * rank]);
    MPI_Finalize();
#else
    for (int i = 1; i + 1 < argc; i += 2)
        gather(&argv[i]);
#endif
    return 0;
}
