/* Does known amounts of work: the main thread touches 1,000 pages and a second thread 300. With
 * -DWITH_SDE it also counts 12 hits and 5 misses as PAPI's software-defined events. */
#include <instr/topology.h>

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef WITH_SDE
#include <sde_lib.h>
#endif

#define PROBED __attribute__((noinline))

static volatile long long hits, misses;
static instr_topology *grid;

PROBED void touch(long pages)
{
    long size = sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, pages * size, MADV_NOHUGEPAGE);
    for (long page = 0; page < pages; page++)
        memory[page * size] = 1;
}

PROBED void miss(void)
{
    misses += 5;
    hits += 2;
}

PROBED void look_up(void)
{
    hits += 10;
    miss();
}

PROBED void nap(void)
{
    for (int i = 0; i < 20; i++)
        usleep(1000);
}

PROBED void *worker(void *unused)
{
    instr_topology_place(grid, (int[]){2, 1});
    touch(300);
    return unused;
}

int main(void)
{
#ifdef WITH_SDE
    papi_handle_t library = papi_sde_init("Cache");
    int mode = PAPI_SDE_RO | PAPI_SDE_DELTA;
    papi_sde_register_counter(library, "hits", mode, PAPI_SDE_long_long, (void *)&hits);
    papi_sde_register_counter(library, "misses", mode, PAPI_SDE_long_long, (void *)&misses);
#endif
    grid = instr_topology_create("Tiles", 2, (int[]){3, 2}, (int[]){1, 0});
    instr_topology_place(grid, (int[]){0, 1});
    touch(1000);
    look_up();
    nap();
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    printf("%lld hits\n", hits);
    return 0;
}
