#include "measurement/process/experiment.h"

#include "common/process.h"
#include "common/text.h"
#include "measurement/process/ending.h"
#include "measurement/process/family.h"
#include "measurement/process/process.h"
#include "measurement/process/settings.h"
#include "measurement/process/shelter.h"
#include "measurement/record/calibration.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A path under the working directory is shorter, and easier to read, without it. */
static const char *shortened(const char *path)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here) || !instr_starts_with(path, here) || path[strlen(here)] != '/')
        return path;
    return path + strlen(here) + 1;
}

static bool claim(char experiment[PATH_MAX])
{
    const struct instr_settings *settings = instr_settings();
    struct instr_wish wish = settings->wish;
    if (instr_process.parent[0])
        instr_wish_beneath(&wish, instr_process.parent, settings->program);

    int result = instr_experiment_claim(&wish, experiment);
    if (result < 0) {
        instr_say("cannot create %s: %s", shortened(wish.path), instr_error_text(errno));
        experiment[0] = '\0';
    } else if (result == INSTR_CLAIMED_INSIDE) {
        instr_say("%s holds other files; this run goes to %s", shortened(wish.path),
                  shortened(experiment));
    } else if (result == INSTR_CLAIMED_BESIDE) {
        struct stat taken;
        bool is_directory = stat(wish.path, &taken) == 0 && S_ISDIR(taken.st_mode);
        instr_say("%s %s goes to %s", shortened(wish.path),
                  is_directory ? "holds an earlier run; this one" : "is no directory; this run",
                  shortened(experiment));
    }
    return result >= 0;
}

static bool move_in(const char *experiment, uint32_t rank)
{
    struct instr_process *process = &instr_process;
    if (instr_process_dir_move(&process->dir, experiment, rank) < 0)
        return false;
    snprintf(process->experiment, sizeof process->experiment, "%s", experiment);
    atomic_store(&process->is_placed, true);
    instr_family_announce(instr_process_dir_path(&process->dir));
    return true;
}

bool instr_experiment_place(void)
{
    /* A rank that dies before MPI_Init leaves the claim to recovery, which sees all of them. */
    char experiment[PATH_MAX];
    if (!atomic_load(&instr_process.is_placed) && !atomic_load(&instr_process.is_rank) &&
        claim(experiment))
        move_in(experiment, 0);
    return atomic_load(&instr_process.is_placed);
}

const char *instr_experiment_shown_path(void)
{
    if (atomic_load(&instr_process.is_placed))
        return shortened(instr_process.experiment);
    return shortened(instr_process_dir_path(&instr_process.dir));
}

int instr_job_open(const char *name, int flags)
{
    if (instr_process_begin())
        return instr_process_dir_open(&instr_process.dir, name, flags);
    errno = ENOENT;
    return -1;
}

void instr_job_claim(char experiment[PATH_MAX])
{
    experiment[0] = '\0';
    if (!instr_process_begin())
        return;
    INSTR_SHELTERED(shelter);
    claim(experiment);
}

void instr_job_join(const char *experiment, uint32_t rank, uint32_t size)
{
    bool is_recording = instr_process_begin();
    INSTR_SHELTERED(shelter);
    instr_process.rank = rank;
    atomic_store(&instr_process.is_rank, true);
    if (!is_recording) {
        /* Before this point only the first rank could speak. */
        if (experiment[0] && instr_mode() != INSTR_MODE_OFF)
            instr_say("rank %u cannot record in %s", rank, experiment);
        return;
    }
    if (!experiment[0]) {
        instr_ending_abandon();
        return;
    }
    instr_process_journal(&(struct instr_definition){.kind = INSTR_DEF_RANK, .rank = {rank, size}});
    instr_calibration_add();
    if (!move_in(experiment, rank)) {
        instr_say("rank %u cannot move its files to %s: %s; INSTR_DIR must be on a file system "
                  "that all ranks share",
                  rank, experiment, instr_error_text(errno));
    }
}

void instr_job_finalize(void)
{
    atomic_store(&instr_process.is_finalized, true);
}

void instr_job_clock_offset(uint64_t time, int64_t offset, uint64_t deviation)
{
    instr_process_journal(&(struct instr_definition){.kind = INSTR_DEF_CLOCK_OFFSET,
                                                     .clock_offset = {time, offset, deviation}});
}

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

/* Returns an errno value. */
static int spawn_sealer(pid_t *pid)
{
    char *command = instr_settings()->sealer;
    char *arguments[6] = {"instr", "recover", "--at-exit"};
    size_t count = 3;
    if (instr_process.parent[0] && !atomic_load(&instr_process.is_rank))
        arguments[count++] = "--quiet";
    const char *directory = instr_experiment_shown_path();
    arguments[count] = directory[0] == '-' ? instr_process.experiment : (char *)directory;
    char **environment = sealer_environment();
    if (!command || !environment)
        return ENOMEM;

    *pid = instr_child_start(&(struct instr_child){arguments, command, .environment = environment});
    return *pid < 0 ? errno : 0;
}

/* The program has no child to be told about, unless it has one of its own. */
static void withdraw_child_signal(pid_t sealer)
{
    sigset_t child;
    siginfo_t info;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    if (sigtimedwait(&child, &info, &(struct timespec){0}) == SIGCHLD && info.si_pid != sealer)
        raise(SIGCHLD);
}

void instr_experiment_seal(void)
{
    pid_t pid;
    int error = spawn_sealer(&pid);
    if (error) {
        instr_say("cannot run %s: %s. Next: instr recover %s",
                  instr_settings()->sealer ? instr_settings()->sealer : "instr",
                  instr_error_text(error), instr_experiment_shown_path());
        return;
    }
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR) {
    }
    withdraw_child_signal(pid);
}
