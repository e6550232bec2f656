#include "measurement/process/experiment.h"

#include "common/launcher.h"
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
    if (instr_process.parent[0] &&
        instr_process_dir_is_at(instr_process.parent, instr_process.parent_token))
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

static bool move_in(void)
{
    struct instr_process *process = &instr_process;
    if (instr_process_dir_move(&process->dir, process->experiment, process->rank) < 0)
        return false;
    atomic_store(&process->is_placed, true);
    instr_family_announce(instr_process_dir_path(&process->dir), process->dir.token);
    return true;
}

bool instr_experiment_is_gone(void)
{
    const struct instr_process_dir *dir = &instr_process.dir;
    return !instr_process_dir_is_at(instr_process_dir_path(dir), dir->token) && errno == ENOENT;
}

bool instr_experiment_place(bool may_claim)
{
    struct instr_process *process = &instr_process;
    if (atomic_load(&process->is_placed))
        return true;
    if (may_claim && !atomic_load(&process->is_rank))
        claim(process->experiment);
    return process->experiment[0] && move_in();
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
        return instr_process_dir_open(&instr_process.dir, INSTR_NO_SLOT, name, flags).fd;
    errno = ENOENT;
    return -1;
}

static void become_rank(uint32_t rank, uint32_t size)
{
    instr_process.rank = rank;
    instr_process.job_size = size;
    atomic_store(&instr_process.is_rank, true);
    instr_process_journal(&(struct instr_definition){.kind = INSTR_DEF_RANK, .rank = {rank, size}});
}

void instr_job_expect(void)
{
    struct instr_launcher launcher = instr_launcher();
    int rank = launcher.rank < 0 ? 0 : launcher.rank;
    if (instr_process_begin() && !atomic_load(&instr_process.is_rank))
        become_rank((uint32_t)rank, (uint32_t)(launcher.size > rank ? launcher.size : rank + 1));
}

static void claim_for_job(void *data)
{
    struct instr_job *job = data;
    job->token = instr_process.dir.token;
    claim(job->experiment);
}

void instr_job_claim(struct instr_job *job)
{
    job->experiment[0] = '\0';
    if (instr_process_begin())
        instr_call_with_room(claim_for_job, job);
}

static void enter_experiment(void *data)
{
    const struct instr_job *job = data;
    if (!atomic_load(&instr_process.has_journal)) {
        /* Before this point only the first rank could speak. */
        if (instr_mode() != INSTR_MODE_OFF)
            instr_say("rank %u cannot record in %s", instr_process.rank, job->experiment);
        return;
    }

    instr_process_journal(
        &(struct instr_definition){.kind = INSTR_DEF_JOB, .job = {job->token, job->experiment}});
    instr_calibration_add();
    snprintf(instr_process.experiment, sizeof instr_process.experiment, "%s", job->experiment);
    if (!move_in())
        instr_say("rank %u cannot move its files to %s: %s. It records in %s; if that is on a disk "
                  "of its own, copy it beside the experiment and run `instr recover`",
                  instr_process.rank, job->experiment, instr_error_text(errno),
                  instr_process_dir_path(&instr_process.dir));
}

void instr_job_join(const struct instr_job *job, uint32_t rank, uint32_t size)
{
    bool is_recording = instr_process_begin();
    become_rank(rank, size);
    if (job->experiment[0])
        instr_call_with_room(enter_experiment, (void *)job);
    else if (is_recording)
        instr_ending_abandon();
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
