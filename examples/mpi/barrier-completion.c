/* Barrier Completion: rank 1 stays in MPI_Barrier for 300 ms after the first rank has left. It
 * arrives first, and a signal then takes it away, as a noisy operating system would. */
#include <signal.h>
#include <sys/time.h>

#include "example.h"

/* The signal comes after one pause, and the last rank after two. */
enum { PAUSE = 100 };

UNSEEN static void stay_away(int signal_number)
{
    (void)signal_number;
    sleep_for(PAUSE + DELAY);
}

STEP static void synchronize(int rank)
{
    if (rank == 1) {
        struct itimerval once = {.it_value.tv_usec = PAUSE * 1000L};
        signal(SIGALRM, stay_away);
        setitimer(ITIMER_REAL, &once, NULL);
    } else {
        work(2 * PAUSE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    synchronize(start(&argc, &argv));
    MPI_Finalize();
    return 0;
}
