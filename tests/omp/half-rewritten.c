/* Compiled twice, with HALF as `rewritten` and as `plain`. Each half calls the other in its region,
 * and the rewritten one holds a lock that the plain one wants. */
#include <omp.h>
#include <unistd.h>

#define PASTE(a, b) a##_##b
#define NAME(half, name) PASTE(half, name)

void rewritten_orphans(void), plain_orphans(void), rewritten_hold(void), plain_hold(void);
void plain_region(void (*orphans)(void));

static volatile int sink;

void NAME(HALF, orphans)(void)
{
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 4; i++)
        sink = i;
#pragma omp single
    sink = 1;
#pragma omp taskgroup
    {
#pragma omp task
        sink = 2;
    }
#pragma omp task
    sink = 3;
}

void NAME(HALF, hold)(void)
{
#pragma omp critical(shared)
    usleep(100000);
}

void NAME(HALF, region)(void (*orphans)(void))
{
#pragma omp parallel num_threads(2)
    orphans();
}

#ifdef WITH_MAIN
int main(void)
{
    for (int i = 0; i < 5; i++) {
        rewritten_region(plain_orphans);
        plain_region(rewritten_orphans);
    }
#pragma omp parallel num_threads(2)
    (omp_get_thread_num() ? plain_hold : rewritten_hold)();
    return 0;
}
#endif
