/* guest SCENARIO: an ordinary program that looks at the state of its own process. It is built with
 * a wrapper compiler, and also without, to see what is right. */
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <instr/instr.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define UNPROBED __attribute__((noinline, no_instrument_function))

static volatile int sink, rounds = 3;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static APART void work(void)
{
    for (int i = 0; i < rounds; i++)
        sink++;
}

/* Enough for several chunks, a warning, an allocation, and a sum that needs rounding. */
static APART void all_kinds(void)
{
    for (int i = 0; i < 40000; i++)
        work();
    instr_event *event = instr_event_register("event");
    instr_event_begin(event);
    instr_log_flops(0.1);
    instr_log_flops(1e17);
    instr_log_bytes(__builtin_nan(""));
    instr_event_end(event);
    instr_stage_pop();
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
}

enum { STACK_SIZE = 48 << 10, PAINT = 0xa5 };
static char *stack;

static UNPROBED void *on_painted_stack(void *depth)
{
    char *top = __builtin_frame_address(0), *lowest = stack;
    for (volatile char *at = stack; at < top - 128; at++)
        *at = (char)PAINT;
    all_kinds();
    while (*lowest == (char)PAINT)
        lowest++;
    *(long *)depth = top - lowest;
    return NULL;
}

/* Prints how much stack the first events of the process take. The thread must wait for the mutex.
 */
static UNPROBED int stack_depth(void)
{
    long depth = 0;
    pthread_t thread;
    pthread_attr_t attributes;
    stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK_SIZE);
    pthread_mutex_lock(&mutex);
    pthread_create(&thread, &attributes, on_painted_stack, &depth);
    usleep(200000);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    return printf("%ld\n", depth) < 0;
}

static UNPROBED int first_stack_depth(void)
{
    enum { SPAN = 64 << 10 };
    long depth = 0;
    stack = (char *)__builtin_frame_address(0) - SPAN;
    on_painted_stack(&depth);
    return printf("%ld\n", depth) < 0;
}

static int state(void)
{
    int flags_at_start = fetestexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    all_kinds();
    int error = errno, flags = fetestexcept(FE_ALL_EXCEPT), traps = fegetexcept();
    sigset_t blocked, pending;
    stack_t alternate;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    sigpending(&pending);
    sigaltstack(NULL, &alternate);
    printf("flags %d %d, traps %d, rounding %d, errno %d\n", flags_at_start, flags, traps,
           fegetround(), error);
    printf("no signal blocked %d, none pending %d, signal stack %d\n", sigisemptyset(&blocked),
           sigisemptyset(&pending), alternate.ss_flags);
    printf("no child %d, next descriptor %d\n", wait(NULL) < 0 && errno == ECHILD, dup(0));
    return 0;
}

/* The first event comes while the pipe is open, so a helper could inherit it. */
static UNPROBED int pipe_ends(void)
{
    int ends[2];
    char byte;
    if (pipe2(ends, O_NONBLOCK) < 0)
        return 1;
    work();
    close(ends[1]);
    return (int)read(ends[0], &byte, 1);
}

static int replaces_streams(void)
{
    work();
    close(STDERR_FILENO);
    if (open("results", O_WRONLY | O_CREAT, 0666) != STDERR_FILENO ||
        !freopen("table", "w", stdout))
        return 1;
    all_kinds();
    return write(STDERR_FILENO, "own\n", 4) != 4;
}

static int loses_reader(void)
{
    while (access("reader-gone", F_OK) != 0)
        usleep(1000);
    all_kinds();
    return 0;
}

/* Takes every descriptor for a file of its own, whatever was there. */
static int takes_descriptors(void)
{
    all_kinds();
    int own = open("results", O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (own < 0)
        return 1;
    for (int fd = own + 1; fd < 256 - 8; fd++)
        dup2(own, fd);
    close(own + 1);
    close(own + 2);
    close(own + 3);
    all_kinds();
    return 0;
}

static int becomes_daemon(void)
{
    work();
    if (daemon(1, 0) < 0)
        return 1;
    work();
    work();
    return 0;
}

/* Works until the file `stop` appears. */
static int waits(void)
{
    all_kinds();
    close(creat("ready", 0666));
    while (access("stop", F_OK) != 0)
        usleep(10000);
    all_kinds();
    return 0;
}

UNPROBED int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*play)(void);
    } scenarios[] = {
        {"stack", stack_depth},
        {"first-stack", first_stack_depth},
        {"state", state},
        {"pipe", pipe_ends},
        {"streams", replaces_streams},
        {"reader", loses_reader},
        {"descriptors", takes_descriptors},
        {"daemon", becomes_daemon},
        {"waits", waits},
    };
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(arguments[1], scenarios[i].name) == 0)
            return scenarios[i].play();
    return 2;
}
