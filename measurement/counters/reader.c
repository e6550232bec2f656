#include "measurement/counters/reader.h"

#include "measurement/counters/kernel.h"
#include "measurement/counters/library.h"
#include "trace/format/encode.h"

#include <pthread.h>
#include <time.h>

/* PAPI needs an event set for each component. */
struct event_set {
    int handle;
    bool is_shared;
    size_t count;
    uint8_t positions[INSTR_MAX_COUNTERS];
};

struct instr_counter_reader {
    const struct instr_counter *counters;
    size_t count;
    bool needs_usage, needs_clock;
    uint64_t last[INSTR_MAX_COUNTERS];
    bool has_value[INSTR_MAX_COUNTERS];
    size_t set_count;
    struct event_set sets[];
};

/* PAPI keeps one baseline for a software-defined event, and starting a set on any thread resets it
 * for all. So the threads share one set of those. Readers that are open at once have one list. */
static struct {
    pthread_mutex_t lock;
    int handle;
    size_t users;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int open_shared(const int *codes, size_t count, int *handle, struct instr_error *why)
{
    pthread_mutex_lock(&shared.lock);
    int rc = shared.users > 0 ? 0 : instr_papi_open(codes, count, &shared.handle, why);
    shared.users += rc == 0;
    *handle = shared.handle;
    pthread_mutex_unlock(&shared.lock);
    return rc;
}

static int read_shared(long long *values)
{
    pthread_mutex_lock(&shared.lock);
    int rc = instr_papi_read(shared.handle, values);
    pthread_mutex_unlock(&shared.lock);
    return rc;
}

static void close_shared(void)
{
    pthread_mutex_lock(&shared.lock);
    if (--shared.users == 0)
        instr_papi_close(shared.handle);
    pthread_mutex_unlock(&shared.lock);
}

static bool in_component(const struct instr_counter *counter, int component)
{
    return !counter->kernel && counter->component == component;
}

/* Opens the set of this counter's component, unless an earlier counter has. */
static int open_set(struct instr_counter_reader *reader, size_t first, struct instr_error *why)
{
    struct event_set *set = &reader->sets[reader->set_count];
    int codes[INSTR_MAX_COUNTERS];
    for (size_t i = 0; i < reader->count; i++) {
        if (!in_component(&reader->counters[i], reader->counters[first].component))
            continue;
        if (i < first)
            return 0;
        codes[set->count] = reader->counters[i].code;
        set->positions[set->count++] = (uint8_t)i;
    }
    set->is_shared = reader->counters[first].software_defined;
    if ((set->is_shared ? open_shared : instr_papi_open)(codes, set->count, &set->handle, why) < 0)
        return -1;
    reader->set_count++;
    return 0;
}

struct instr_counter_reader *instr_reader_open(const struct instr_counter *counters, size_t count,
                                               struct instr_error *why)
{
    if (count > INSTR_MAX_COUNTERS) {
        instr_fail(why, NULL, 0, "a run takes at most %d counters", INSTR_MAX_COUNTERS);
        return NULL;
    }
    struct instr_counter_reader *reader = calloc(1, sizeof *reader + count * sizeof *reader->sets);
    if (!reader) {
        instr_fail(why, NULL, 0, "out of memory");
        return NULL;
    }
    reader->counters = counters;
    reader->count = count;
    for (size_t i = 0; i < count; i++) {
        const struct instr_kernel_counter *kernel = counters[i].kernel;
        reader->has_value[i] = kernel != NULL;
        reader->needs_usage |= kernel && kernel->extract;
        reader->needs_clock |= kernel && !kernel->extract;
        if (!kernel && open_set(reader, i, why) < 0) {
            instr_reader_close(reader);
            return NULL;
        }
    }
    return reader;
}

static inline bool read_set(struct instr_counter_reader *reader, const struct event_set *set)
{
    long long values[INSTR_MAX_COUNTERS];
    if ((set->is_shared ? read_shared(values) : instr_papi_read(set->handle, values)) != 0)
        return false;
    for (size_t i = 0; i < set->count; i++) {
        size_t position = set->positions[i];
        /* PAPI gives -1 for a software-defined event that is not registered. */
        if (values[i] == -1 && reader->counters[position].software_defined)
            continue;
        reader->last[position] = (uint64_t)values[i];
        reader->has_value[position] = true;
    }
    return true;
}

/* The system calls are made here and not deeper: where the kernel clears the return predictor, each
 * frame above one costs a misprediction. */
bool instr_reader_read(struct instr_counter_reader *reader, uint64_t *values)
{
    for (size_t i = 0; i < reader->set_count; i++)
        read_set(reader, &reader->sets[i]);
    struct rusage usage;
    struct timespec ran = {0};
    if ((reader->needs_usage && getrusage(RUSAGE_THREAD, &usage) != 0) ||
        (reader->needs_clock && clock_gettime(CLOCK_THREAD_CPUTIME_ID, &ran) != 0))
        return false;
    for (size_t i = 0; i < reader->count; i++) {
        const struct instr_kernel_counter *kernel = reader->counters[i].kernel;
        if (!kernel)
            values[i] = reader->last[i];
        else if (kernel->extract)
            values[i] = kernel->extract(&usage);
        else
            values[i] = (uint64_t)ran.tv_sec * 1000000000 + (uint64_t)ran.tv_nsec;
    }
    return true;
}

bool instr_reader_has_value(const struct instr_counter_reader *reader, size_t counter)
{
    return reader->has_value[counter];
}

void instr_reader_close(struct instr_counter_reader *reader)
{
    for (size_t i = 0; i < reader->set_count; i++) {
        if (reader->sets[i].is_shared)
            close_shared();
        else
            instr_papi_close(reader->sets[i].handle);
    }
    free(reader);
}

void instr_reader_end_thread(struct instr_counter_reader *reader)
{
    /* The shared set may belong to this thread, and must outlive it. */
    bool shares = false;
    for (size_t i = 0; i < reader->set_count; i++)
        shares |= reader->sets[i].is_shared;
    instr_reader_close(reader);
    if (!shares)
        instr_papi_end_thread();
}

bool instr_counters_fit(const struct instr_counter *counters, size_t count, struct instr_error *why)
{
    struct instr_counter_reader *reader = instr_reader_open(counters, count, why);
    if (!reader)
        return false;
    /* Some kernels accept a set that they cannot schedule, and then fail to read it. */
    bool fits = true;
    for (size_t i = 0; i < reader->set_count; i++)
        fits = fits && read_set(reader, &reader->sets[i]);
    if (!fits)
        instr_fail(why, NULL, 0, "the kernel cannot schedule them together");
    instr_reader_close(reader);
    return fits;
}
