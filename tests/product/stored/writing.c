/* The program of the stored runs with file I/O. It writes 1,000 times 8 bytes and then 65,536 to
 * out.dat. With an argument, it is then killed. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

static char data[65536];

int main(int argc, char **argv)
{
    (void)argv;
    int fd = creat("out.dat", 0644), failures = 0;
    for (int i = 0; i < 1000; i++)
        failures += write(fd, data, 8) < 0;
    failures += write(fd, data, sizeof data) < 0;
    close(fd);
    if (argc > 1)
        raise(SIGKILL);
    return failures;
}
