#include "measurement/process/process.h"

#include "measurement/api/clock.h"
#include "measurement/api/define.h"
#include "measurement/api/sampling.h"
#include "measurement/interpose/signals.h"
#include "measurement/process/binaries.h"
#include "measurement/process/ending.h"
#include "measurement/process/experiment.h"
#include "measurement/process/family.h"
#include "measurement/process/settings.h"
#include "measurement/process/shelter.h"
#include "measurement/record/calibration.h"
#include "measurement/record/counting.h"
#include "measurement/record/hold.h"
#include "measurement/record/live.h"
#include "measurement/record/storage.h"
#include "measurement/record/thread.h"
#include "measurement/record/throttle.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct instr_process instr_process;

/* These outlive a fork. */
static uint64_t generation;
static bool has_given_up;
static atomic_bool is_constructed;

enum { STATE_SIZE = sizeof instr_process - 2 * (size_t)INSTR_PAGE_MARGIN };

static void forget_parent(void)
{
    int saved_errno = errno;
    memset((char *)&instr_process + INSTR_PAGE_MARGIN, 0, STATE_SIZE);
    instr_process_dir_close_slots(0);
    errno = saved_errno;
}

static void prepare_for_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parent);
    /* _Fork and clone run no handlers. */
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t state = (uintptr_t)&instr_process + INSTR_PAGE_MARGIN, start = state & -page;
    if (page <= INSTR_PAGE + INSTR_PAGE_MARGIN)
        madvise((void *)start, state + STATE_SIZE - start, MADV_WIPEONFORK);
}

bool instr_process_is_ready(void)
{
    return atomic_load_explicit(&is_constructed, memory_order_relaxed) ||
           (instr_this_thread && environ);
}

/* What needs the heap or the original environment, and so cannot wait for the first event. */
static void prepare(void *unused)
{
    (void)unused;
    static atomic_bool is_prepared;
    if (instr_mode() == INSTR_MODE_OFF || atomic_exchange(&is_prepared, true))
        return;
    instr_clock_start();
    instr_family_prepare();
    instr_binaries_prepare();
    instr_threads_prepare();
    instr_hold_prepare();
    prepare_for_forks();
}

__attribute__((constructor)) static void construct(void)
{
    atomic_store(&is_constructed, true);
    instr_call_with_room(prepare, NULL);
}

const char *instr_error_text(int error)
{
    if (error == INSTR_ERROR_MAX_SIZE)
        return "INSTR_MAX_SIZE is reached";
    if (error == INSTR_ERROR_REMOVED)
        return "the run's directory was removed";
    if (error == INSTR_ERROR_ADOPTS)
        return "the program would become the parent of our helper";
    if (error == ENOSPC)
        return "the disk is full";
#if __GLIBC_PREREQ(2, 32)
    const char *text = strerrordesc_np(error);
#else
    const char *text = error >= 0 && error < _sys_nerr ? _sys_errlist[error] : NULL;
#endif
    return text ? text : "unknown error";
}

/* Staging happens beside the directory, so this would otherwise come out only at the end. One that
 * holds a result is passed over, and need not be writable. */
static bool is_read_only_target(const struct instr_wish *wish)
{
    if (wish->numbered || access(wish->path, W_OK) == 0 || (errno != EACCES && errno != EROFS))
        return false;
    return !instr_is_sealed(wish->path);
}

static int open_files(const struct instr_settings *settings)
{
    struct instr_process *process = &instr_process;
    if (settings->wish_errno)
        return settings->wish_errno;
    if (is_read_only_target(&settings->wish))
        return EACCES;
    instr_process_dir_take_slots(&process->dir);
    if (instr_process_dir_create(&process->dir, &settings->wish) < 0)
        return errno;
    if (instr_journal_open(&process->journal, &process->dir, process->is_profile,
                           process->parent[0]) < 0) {
        int error = errno;
        instr_process_dir_discard(&process->dir);
        return error;
    }
    atomic_store(&process->has_journal, true);
    return 0;
}

static void say_decisions(const struct instr_settings *settings)
{
    instr_info("recording a %s of %s; the clock is %s, at %.4g GHz",
               instr_process.is_profile ? "profile" : "trace", settings->program,
               instr_clock_name(), (double)instr_ticks_per_second() / 1e9);
    instr_info("events are kept %s", instr_process.is_mapped
                                         ? "in a mapped file, which survives SIGKILL"
                                         : "in memory, which a helper process copies to the files");
    instr_info("throttling is %s", settings->throttles ? "on" : "off");
}

static bool begin_recording(const struct instr_settings *settings)
{
    struct instr_process *process = &instr_process;
    process->pid = getpid();
    process->is_profile = settings->mode == INSTR_MODE_PROFILE;
    process->parent_token = instr_family_find_parent(process->parent);
    if (!process->parent[0])
        instr_settings_complain();

    int error = open_files(settings);
    if (error) {
        instr_say_once("cannot record in %s: %s; the program runs on unmeasured",
                       settings->wish.path[0] ? settings->wish.path : "this directory",
                       instr_error_text(error));
        return false;
    }
    process->is_mapped = instr_storage_should_map();
    instr_live_open();
    instr_calibration_begin();
    instr_ending_prepare();
    instr_settings_journal();
    instr_binaries_journal();
    instr_family_announce(instr_process_dir_path(&process->dir), process->dir.token);
    instr_counting_select();
    instr_signals_watch();
    instr_sampling_begin();
    instr_calibration_add();
    instr_throttle_prepare();
    say_decisions(settings);
    return true;
}

static void start(void)
{
    prepare(NULL);
    const struct instr_settings *settings = instr_settings();
    instr_process.is_forked = generation != 0;
    generation += INSTR_GENERATION_STEP;
    if (settings->mode == INSTR_MODE_OFF || has_given_up || !begin_recording(settings))
        has_given_up = true;
    atomic_fetch_or(&instr_process.gate, generation | (has_given_up ? INSTR_GATE_ENDED : 0));
}

static void start_once(void *unused)
{
    (void)unused;
    instr_lock_take(&instr_process.start_lock);
    if (!instr_generation(instr_gate()))
        start();
    instr_lock_drop(&instr_process.start_lock);
}

bool instr_process_begin(void)
{
    if (!instr_generation(instr_gate()) && instr_process_is_ready() &&
        instr_this_thread != &instr_sheltered_thread)
        instr_call_with_room(start_once, NULL);
    return atomic_load(&instr_process.has_journal);
}

bool instr_process_is_recording(void)
{
    uint64_t gate = instr_gate();
    return instr_generation(gate) && !(gate & INSTR_GATE_ENDED) && instr_process.pid == getpid();
}

struct entry {
    const struct instr_definition *definition;
    uint32_t id;
};

static void append(void *data)
{
    struct entry *entry = data;
    entry->id = instr_journal_append(&instr_process.journal, entry->definition);
    if (entry->id == INSTR_NO_ID)
        instr_process_stop(errno);
}

uint32_t instr_process_journal(const struct instr_definition *definition)
{
    struct entry entry = {definition, INSTR_NO_ID};
    if (atomic_load(&instr_process.has_journal))
        instr_call_with_room(append, &entry);
    return entry.id;
}

void instr_process_describe(const char *key, const char *value)
{
    instr_process_journal(
        &(struct instr_definition){.kind = INSTR_DEF_METADATA, .metadata = {key, value}});
}

/* What lets the next run record to its end, if this one ran out of room; or NULL. */
static const char *more_room(int error)
{
    if (error == INSTR_ERROR_MAX_SIZE)
        return "raise INSTR_MAX_SIZE";
    if (error == EFBIG)
        return "raise `ulimit -f`";
    return error == ENOSPC || error == EDQUOT ? "set INSTR_DIR to a disk with more room" : NULL;
}

static void tell_of_stop(void *error)
{
    int number = *(int *)error;
    if ((number == ENOENT || number == ESTALE) && instr_experiment_is_gone())
        number = INSTR_ERROR_REMOVED;
    const char *cause = instr_error_text(number);
    struct instr_end_def end = {.how = INSTR_ENDED_STOPPED, .time = instr_process.stop_time};
    instr_process_journal(&(struct instr_definition){.kind = INSTR_DEF_END, .end = end});
    char remedy[160] = "";
    if (more_room(number))
        snprintf(remedy, sizeof remedy, ". To record a whole run, %s%s", more_room(number),
                 instr_process.is_profile ? "" : ", or record less: `instr score` says how");
    instr_note("Recording stopped before the program ended: %s%s.", cause, remedy);
    instr_say_once("recording has stopped: %s. %s program runs on%s", cause,
                   number == INSTR_ERROR_REMOVED ? "The" : "What was recorded is kept, and the",
                   remedy);
}

void instr_process_stop(int error)
{
    uint64_t never = 0;
    atomic_compare_exchange_strong(&instr_process.stop_time, &never, instr_now());
    if (!(atomic_fetch_or(&instr_process.gate, INSTR_GATE_STOPPED) & INSTR_GATE_STOPPED))
        instr_call_with_room(tell_of_stop, &error);
}

uint32_t instr_define(const struct instr_definition *definition)
{
    if (!instr_process_begin() || instr_gate() & INSTR_GATE_STOPPED)
        return INSTR_NO_ID;
    return instr_process_journal(definition);
}

void *instr_allocate(size_t size)
{
    INSTR_SHELTERED(shelter);
    instr_lock_take(&instr_process.lock);
    void *block = instr_arena_take(&instr_process.arena, size);
    instr_lock_drop(&instr_process.lock);
    return block;
}
