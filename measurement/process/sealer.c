#include "measurement/process/sealer.h"

#include "common/clock.h"
#include "common/streams.h"
#include "common/text.h"
#include "measurement/process/experiment.h"
#include "measurement/process/helper.h"
#include "measurement/process/process.h"
#include "measurement/process/settings.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The sealer itself waits up to 30 s for other ranks, and as long for a lock. */
enum { PATIENCE_SECONDS = 90, MILLISECONDS_PER_RANK = 20 };

/* Another thread may take the signal of the sealer's end, so the pauses start short. */
enum { FIRST_PAUSE_MICROSECONDS = 500, LONGEST_PAUSE_MICROSECONDS = 200000 };

/* The program's environment without the preloaded libraries, which would measure the sealer. */
static char **sealer_environment(void)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **list = (char **)instr_pages_new((count + 1) * sizeof *list);
    for (size_t i = 0, kept = 0; list && i < count; i++)
        if (!instr_starts_with(environ[i], "LD_PRELOAD="))
            list[kept++] = environ[i];
    return list;
}

static pid_t start(void)
{
    char *arguments[5] = {"instr-sealer", "--at-exit"};
    size_t count = 2;
    if (instr_process.parent[0] && !atomic_load(&instr_process.is_rank))
        arguments[count++] = "--quiet";
    const char *directory = instr_experiment_shown_path();
    arguments[count] = directory[0] == '-' ? instr_process.experiment : (char *)directory;

    int errors = instr_stream_is_original(STDERR_FILENO) ? STDERR_FILENO : -1;
    int output = instr_stream_is_original(STDOUT_FILENO) ? STDOUT_FILENO : errors;
    struct instr_helper sealer = {instr_settings()->sealer,
                                  arguments,
                                  sealer_environment(),
                                  {-1, output, errors},
                                  .is_detached = false};
    errno = ENOMEM;
    return sealer.path && sealer.environment ? instr_helper_start(&sealer) : -1;
}

static instr_signal_set bit_of(int number)
{
    return (instr_signal_set)1 << (number - 1);
}

/* Others, such as that of a timer, stay held: without us the program would be gone by now. */
static instr_signal_set signals_to_stop(instr_signal_set blocked)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};
    instr_signal_set set = 0;
    for (size_t i = 0; i < INSTR_COUNT(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            set |= bit_of(numbers[i]);
    }
    return set & ~blocked;
}

static long take_signal(instr_signal_set set, long microseconds, siginfo_t *info)
{
    return syscall(SYS_rt_sigtimedwait, &set, info,
                   &(struct timespec){.tv_nsec = microseconds * 1000}, sizeof set);
}

/* Returns whether it has ended. The program is told of no child, unless it has one of its own. */
static bool await(pid_t sealer, instr_signal_set stops)
{
    uint64_t deadline = instr_monotonic_nanoseconds() / 1000000 +
                        PATIENCE_SECONDS * UINT64_C(1000) +
                        (uint64_t)instr_process.job_size * MILLISECONDS_PER_RANK;
    bool has_ended = false, owes_signal = false;
    long pause = FIRST_PAUSE_MICROSECONDS, number = 0;
    while (!has_ended && (number <= 0 || number == SIGCHLD) &&
           instr_monotonic_nanoseconds() / 1000000 < deadline) {
        has_ended = syscall(SYS_wait4, sealer, NULL, WNOHANG, NULL) != 0;
        siginfo_t info;
        number = take_signal(stops | bit_of(SIGCHLD), has_ended ? 0 : pause, &info);
        owes_signal |= number == SIGCHLD && info.si_pid != sealer;
        pause += pause < LONGEST_PAUSE_MICROSECONDS ? pause / 4 : 0;
    }
    if (owes_signal)
        raise(SIGCHLD);
    if (number > 0 && number != SIGCHLD)
        raise((int)number);
    return has_ended;
}

void instr_sealer_run(instr_signal_set blocked)
{
    pid_t sealer = start();
    if (sealer < 0)
        instr_say("cannot run %s: %s. Next: instr recover %s",
                  instr_settings()->sealer ? instr_settings()->sealer : "instr-sealer",
                  instr_error_text(errno), instr_experiment_shown_path());
    else if (!await(sealer, signals_to_stop(blocked)))
        instr_say(
            "the program ends before its result is written. If none appears: instr recover %s",
            instr_experiment_shown_path());
}
