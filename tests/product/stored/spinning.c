/* The program of the stored runs with call stacks. `inner` has no probe, and takes 0.2 s. With an
 * argument, the program is then killed. */
#include <signal.h>
#include <time.h>

__attribute__((noinline, no_instrument_function)) static void inner(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int turn = 0; turn < 300000; turn++) {
        }
}

__attribute__((noinline)) static void end(int is_killed)
{
    if (is_killed)
        raise(SIGKILL);
}

int main(int argc, char **argv)
{
    (void)argv;
    inner();
    end(argc > 1);
    return 0;
}
