/* io-calls CALL PATH COUNT: prints the thread's processor time for one call, in nanoseconds. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double nanoseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

#define REPEAT(name, call)               \
    if (strcmp(argv[1], name) == 0)      \
        for (long i = 0; i < count; i++) \
    failures += (call) < 0

int main(int argc, char **argv)
{
    FILE *out = argc == 4 ? fopen(argv[2], "w") : NULL;
    if (!out)
        return 2;
    long count = strtol(argv[3], NULL, 10), failures = 0;
    int fd = fileno(out);
    double start = nanoseconds();
    REPEAT("fputc", fputc('x', out));
    REPEAT("fwrite", (long)fwrite(&i, sizeof i, 1, out) - 1);
    REPEAT("fprintf", fprintf(out, "%g\n", 0.37 * (double)i));
    REPEAT("write", write(fd, &i, sizeof i));
    REPEAT("open", close(open(argv[2], O_RDONLY)));
    printf("%.1f\n", (nanoseconds() - start) / (double)count);
    return fclose(out) != 0 || failures > 0;
}
