/* killer SEED SIGNAL COUNTS PROGRAM...: starts the program, lets it begin counting in the file
 * COUNTS, and sends it the signal after a random time. Prints the two counts. */
#include "common/random.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Long enough for a few changes of chunk. */
enum { LONGEST_RUN_MICROSECONDS = 6000 };

int main(int count, char **arguments)
{
    if (count < 5)
        return 2;
    uint64_t state = strtoull(arguments[1], NULL, 10);
    int signal = (int)strtol(arguments[2], NULL, 10);
    int fd = open(arguments[3], O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0 || ftruncate(fd, 2 * sizeof(uint64_t)) < 0)
        return 1;
    const volatile uint64_t *counts = mmap(NULL, 2 * sizeof *counts, PROT_READ, MAP_SHARED, fd, 0);
    pid_t child = counts == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        execv(arguments[4], arguments + 4);
        _exit(1);
    }

    int status = 0;
    while (child > 0 && counts[0] == 0 && waitpid(child, &status, WNOHANG) == 0)
        usleep(50);
    if (child < 0 || counts[0] == 0)
        return 1;
    usleep((useconds_t)instr_random_below(&state, LONGEST_RUN_MICROSECONDS));
    kill(child, signal);
    waitpid(child, &status, 0);
    printf("%llu %llu\n", (unsigned long long)counts[0], (unsigned long long)counts[1]);
    return !WIFSIGNALED(status) || WTERMSIG(status) != signal;
}
