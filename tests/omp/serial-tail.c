/* Workers idle for 300 ms between regions of different sizes, and for 300 ms after the last. */
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static void serial(void)
{
    usleep(300000);
}

__attribute__((noinline)) static void team_of(int threads)
{
#pragma omp parallel num_threads(threads)
    usleep(omp_get_thread_num() == 3 ? 200000 : 1000);
}

int main(int argc, char **argv)
{
    (void)argv;
    team_of(4);
    team_of(2);
    serial();
    team_of(3);
    team_of(2);
    serial();
    if (argc > 1)
        abort();
    return 0;
}
