/* cases NAME [COUNT]: one way to use descriptors. Each says what must be counted. */
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* NOLINTBEGIN(clang-analyzer-*,bugprone-signal-handler,bugprone-unsafe-functions) */

#define FUNCTION __attribute__((noinline)) static void

static char data[1 << 16];
static long count;

static int create(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);
}

static void put(int fd, size_t size)
{
    assert(write(fd, data, size) == (ssize_t)size);
}

FUNCTION emit(FILE *out, long value)
{
    fwrite(&value, sizeof value, 1, out);
    assert(!ferror(out));
}

/* 8 bytes COUNT times to stream.dat, and 3 bytes a twentieth as often to each of two files. */
FUNCTION tiny(void)
{
    FILE *out = fopen("stream.dat", "w");
    int fds[] = {create("left.dat"), create("right.dat")};
    for (long i = 0; i < count; i++) {
        emit(out, i);
        if (i % 10 == 0)
            put(fds[i / 10 % 2], 3);
    }
    fclose(out);
}

/* Nothing. */
FUNCTION others(void)
{
    int ends[2];
    assert(pipe(ends) == 0);
    put(ends[1], 10);
    assert(read(ends[0], data, 10) == 10 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    put(ends[1], 10);
    put(open("/dev/null", O_WRONLY), 10);
    put(memfd_create("memory", 0), 10);
    assert(mkfifo("fifo", 0600) == 0 && symlink("/proc/self/status", "link") == 0);
    put(open("fifo", O_RDWR), 10);
    assert(read(open("link", O_RDONLY), data, 10) == 10);
    assert(fgets(data, 10, fopen("/sys/devices/system/cpu/online", "r")));
    char *text;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    fprintf(memory, "%d", 1);
    fclose(memory);
    fflush(NULL);
    assert(open("absent", O_RDONLY) < 0 && write(-1, data, 1) < 0 && write(999, data, 1) < 0);
}

/* 1 + 2 + 4 bytes to one.dat, and 8 + 16 to two.dat. All others go to pipes. */
FUNCTION reuse(void)
{
    int ends[2], later[2], fd = create("one.dat"), other = create("two.dat");
    assert(pipe(ends) == 0);
    put(fd, 1);
    int copy = fcntl(fd, F_DUPFD, 100);
    put(copy, 2);
    dup2(ends[1], fd);
    put(fd, 1000);
    dup2(copy, fd);
    put(fd, 4);
    dup3(other, fd, 0);
    put(fd, 8);
#if __GLIBC_PREREQ(2, 34)
    closefrom(copy);
    assert(fcntl(ends[1], F_DUPFD, 100) == copy);
    put(copy, 1000);
#endif
    syscall(SYS_close, fd);
    assert(pipe(later) == 0 && later[0] == fd);
    put(later[1], 1000);
    assert(read(fd, data, 1000) == 1000 && rename("two.dat", "renamed") == 0);
    usleep(120000);
    put(other, 16);
    syscall(SYS_dup3, ends[1], other, 0);
    usleep(120000);
    put(other, 1000);
}

/* 1 + 2 + 4 bytes to parent.dat. The forked child has 8 there, in a run of its own. */
FUNCTION in_child(int fd)
{
    put(fd, 8);
    close(fd);
}

FUNCTION children(void)
{
    int fd = create("parent.dat");
    put(fd, 1);
    if (vfork() == 0) {
        dup2(create("child.dat"), fd);
        put(fd, 1000);
        close(fd);
        _exit(0);
    }
    wait(NULL);
    put(fd, 2);
    if (fork() == 0) {
        in_child(fd);
        exit(0);
    }
    wait(NULL);
    put(fd, 4);
}

static int shared_fd;

static void *write_until_cancelled(void *unused)
{
    for (;;)
        put(shared_fd, 1);
    return unused;
}

__attribute__((no_instrument_function)) static void write_in_handler(int signal)
{
    (void)signal;
    int saved = errno, fd = open("handler.dat", O_WRONLY | O_CREAT | O_APPEND, 0644);
    put(fd, 1);
    close(fd);
    errno = saved;
}

/* COUNT bytes to main.dat, while a signal handler opens files. A thread is cancelled in write. */
FUNCTION disturbed(void)
{
    pthread_t thread;
    void *result;
    shared_fd = create("thread.dat");
    pthread_create(&thread, NULL, write_until_cancelled, NULL);
    usleep(5000);
    pthread_cancel(thread);
    assert(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);

    signal(SIGALRM, write_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    feclearexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    int fd = create("main.dat");
    for (long i = 0; i < count; i++) {
        put(fd, 1);
        free(malloc((size_t)i % 5000));
    }
    close(fd);
    assert(errno == EDOM && !fetestexcept(FE_ALL_EXCEPT));
    assert(close(fd) < 0 && errno == EBADF);
    signal(SIGALRM, SIG_IGN);
}

static void *add_lines(void *stream)
{
    for (long i = 0; i < count; i++)
        fputs("ab\n", stream);
    return NULL;
}

/* Three threads each write 3 bytes COUNT times to shared.txt. */
FUNCTION shared(void)
{
    FILE *stream = fopen("shared.txt", "w");
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, add_lines, stream);
    add_lines(stream);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    fclose(stream);
}

/* COUNT lines of 10 bytes. */
FUNCTION print(void)
{
    for (long i = 0; i < count; i++)
        printf("%9ld\n", i);
}

/* 5 bytes, which must outlive the process. */
FUNCTION killed(void)
{
    put(create("last.dat"), 5);
    raise(SIGKILL);
}

/* One byte to each of COUNT files. */
FUNCTION many(void)
{
    for (long i = 0; i < count; i++) {
        char path[32];
        snprintf(path, sizeof path, "part%ld", i);
        int fd = create(path);
        put(fd, 1);
        close(fd);
        unlink(path);
    }
}

static _Alignas(4096) unsigned char stack[1 << 16];

static void *use_file(void *top)
{
    *(unsigned char **)top = __builtin_frame_address(0);
    memset(stack, 0xa5, (size_t)(*(unsigned char **)top - stack) - 128);
    int fd = create("stack.dat");
    for (int i = 0; i < 20; i++)
        put(fd, 1);
    close(fd);
    size_t untouched = 0;
    while (stack[untouched] == 0xa5)
        untouched++;
    return (void *)(*(unsigned char **)top - stack - untouched);
}

/* Prints the bytes of stack that some calls take. */
FUNCTION depth(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    void *top, *used;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    pthread_create(&thread, &attributes, use_file, &top);
    pthread_join(thread, &used);
    printf("%ld\n", (long)used);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"tiny", tiny},           {"others", others}, {"reuse", reuse},
                 {"children", children},   {"print", print},   {"killed", killed},
                 {"disturbed", disturbed}, {"many", many},     {"depth", depth},
                 {"shared", shared}};
    count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}

/* NOLINTEND(clang-analyzer-*,bugprone-signal-handler,bugprone-unsafe-functions) */
