#include "wrappers/pthread/strangers.h"

#include "common/clock.h"
#include "common/next_symbol.h"
#include "common/path.h"
#include "common/text.h"
#include "measurement/api/job.h"
#include "measurement/api/location.h"
#include "trace/format/unseen.h"
#include "wrappers/support/module.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* The tables are fixed, since this may run inside malloc. Further threads go unwatched. */
enum { MOST_LIBRARIES = 16, MOST_THREADS = 256, LONGEST_NAME = 48 };

/* Times are whole nanoseconds, since floating point would raise the program's flags. */

/* A pool's thread may spin this long before it first sleeps, without having had any work. */
static const uint64_t IDLE_TIME = 250000000;

/* A library's other threads matter if together they computed for a tenth of the run. */
enum { NOTABLE_PART = 10 };

enum state { FREE, TAKEN, READY };

struct library {
    _Atomic enum state state;
    char name[LONGEST_NAME];
    bool is_libgomp, is_libomp;
    atomic_bool has_unseen;
    _Atomic uint64_t busy_time; /* of those threads */
};

struct stranger {
    _Atomic enum state state;
    atomic_bool has_location;
    _Atomic clockid_t clock;
    struct library *_Atomic library;
    void *(*routine)(void *);
    void *argument;
};

static struct library libraries[MOST_LIBRARIES];
static struct stranger strangers[MOST_THREADS];
static _Atomic pid_t process;
static uint64_t start;

__attribute__((constructor)) static void note_start(void)
{
    start = instr_monotonic_nanoseconds();
}

static bool take(_Atomic enum state *state, enum state from)
{
    return atomic_compare_exchange_strong(state, &from, TAKEN);
}

static void count(const struct stranger *stranger)
{
    if (stranger->has_location)
        return;
    struct timespec used = {0};
    clock_gettime(stranger->clock, &used);
    uint64_t time = (uint64_t)used.tv_sec * 1000000000U + (uint64_t)used.tv_nsec;
    stranger->library->has_unseen = true;
    if (time > IDLE_TIME)
        stranger->library->busy_time += time;
}

/* The text holds no figure, so that the notes of all ranks are one. */
static void note_unseen(void)
{
    if (process != getpid()) /* the threads are a parent's */
        return;
    for (size_t i = 0; i < MOST_THREADS; i++)
        if (take(&strangers[i].state, READY))
            count(&strangers[i]);
    uint64_t notable = (instr_monotonic_nanoseconds() - start) / NOTABLE_PART;
    for (const struct library *library = libraries; library < libraries + MOST_LIBRARIES;
         library++) {
        if (library->state != READY)
            continue;
        if ((library->is_libgomp || library->is_libomp) && !module_observes_runtimes() &&
            !module_any_is_rewritten())
            instr_note(INSTR_UNSEEN
                       "the OpenMP constructs, because of --instr-omp=none or OMP_TOOL. "
                       "Their waits count as computation, and their threads may be missing.");
        else if (library->is_libgomp && library->has_unseen)
            instr_note(INSTR_UNSEEN "some OpenMP constructs that ran on libgomp, whose calls could "
                                    "not be redirected. Their waits count as computation, and "
                                    "their threads are missing. Rebuild that code with instr-cc.");
        else if (library->busy_time > notable)
            instr_note(INSTR_UNSEEN "the threads that %s started, although they were busy. Waiting "
                                    "for them counts as computation. INSTR_SAMPLE=1000 shows what "
                                    "they run.",
                       library->name);
    }
}

/* NULL for one whose threads are not the program's work: MPI's may poll for the whole run. */
static struct library *library_of(const void *caller)
{
    struct dl_phdr_info module;
    if (!module_holding(caller, &module) || module_defines(&module, "malloc"))
        return NULL;
    const char *name = *module.dlpi_name ? instr_path_base(module.dlpi_name) : "the program";
    if (instr_starts_with_one_of(name, "libinstr libmpi libopen- libpmix libuc libfabric libpsm "
                                       "mca_") ||
        instr_mode() == INSTR_MODE_OFF)
        return NULL;
    for (struct library *library = libraries; library < libraries + MOST_LIBRARIES; library++) {
        if (library->state == READY && strncmp(library->name, name, LONGEST_NAME - 1) == 0)
            return library;
        if (!take(&library->state, FREE))
            continue;
        snprintf(library->name, sizeof library->name, "%s", name);
        library->is_libomp = module_defines(&module, "__kmpc_fork_call");
        library->is_libgomp = module_defines(&module, "GOMP_parallel") && !library->is_libomp;
        library->state = READY;
        return library;
    }
    return NULL;
}

static void end_stranger(void *data)
{
    struct stranger *stranger = data;
    instr_location_watch(NULL);
    if (!take(&stranger->state, READY))
        return;
    int saved_errno = errno;
    count(stranger);
    errno = saved_errno;
    stranger->state = FREE;
}

static void *run_stranger(void *data)
{
    struct stranger *stranger = data;
    clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
    pthread_getcpuclockid(pthread_self(), &clock);
    stranger->clock = clock;
    stranger->has_location = false;
    instr_location_watch(&stranger->has_location);
    stranger->state = READY;

    void *result;
    pthread_cleanup_push(end_stranger, stranger);
    result = stranger->routine(stranger->argument);
    pthread_cleanup_pop(1);
    return result;
}

static struct stranger *new_stranger(const void *caller)
{
    struct library *library =
        instr_is_relocated() && !instr_inside_measurement() ? library_of(caller) : NULL;
    if (!library)
        return NULL;
    pid_t first = 0;
    if (atomic_compare_exchange_strong(&process, &first, getpid()))
        instr_at_exit(note_unseen);
    for (size_t i = 0; i < MOST_THREADS; i++) {
        if (take(&strangers[i].state, FREE)) {
            strangers[i].library = library;
            return &strangers[i];
        }
    }
    return NULL;
}

int strangers_create(instr_thread_maker *create, const void *caller, pthread_t *id,
                     const pthread_attr_t *attributes, void *(*routine)(void *), void *argument)
{
    int saved_errno = errno;
    struct stranger *stranger = new_stranger(caller);
    errno = saved_errno;
    if (!stranger)
        return instr_sampling_create_thread(create, id, attributes, routine, argument);
    stranger->routine = routine;
    stranger->argument = argument;
    int rc = instr_sampling_create_thread(create, id, attributes, run_stranger, stranger);
    if (rc != 0)
        stranger->state = FREE;
    return rc;
}
