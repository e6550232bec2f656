/* idles after|inside: runs a parallel region twice, makes the file `ready`, and hangs: after the
 * second, or on the master inside it. */
#include <fcntl.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

static __attribute__((noinline)) void hang(void)
{
    close(creat("ready", 0666));
    sleep(60);
}

static __attribute__((noinline)) void step(int hangs)
{
#pragma omp parallel num_threads(2)
    if (hangs && omp_get_thread_num() == 0)
        hang();
    else
        usleep(1000);
}

int main(int count, char **arguments)
{
    step(0);
    step(count > 1 && strcmp(arguments[1], "inside") == 0);
    hang();
    return 0;
}
