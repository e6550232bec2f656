/* Gives the measurement the counters that INSTR_METRICS names. */
#include "measurement/record/counter_source.h"

#include "common/input.h"
#include "common/variables.h"
#include "measurement/api/define.h"
#include "measurement/api/job.h"
#include "measurement/counters/reader.h"
#include "measurement/counters/wish.h"
#include "trace/format/encode.h"
#include "common/thread_id.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_RECORDED_SPEC = 60000 };

/* The counters take at most this part of the descriptors that the program may open. */
enum { DESCRIPTOR_DIVISOR = 4 };

static instr_counter_list chosen;
static struct instr_counter_def definitions[INSTR_MAX_COUNTERS];
/* Software-defined events that no thread has seen a value of, as bits. */
static _Atomic uint64_t unseen;
_Static_assert(INSTR_MAX_COUNTERS <= 64, "one bit for each counter");

static unsigned descriptors_per_thread;
static atomic_ulong counting_threads = 1; /* the main thread has its share even before it starts */

static void say(const char *message)
{
    instr_say_once("%s", message);
    instr_note("INSTR_METRICS: %s.", message);
}

static void load_spec(struct instr_spec *spec)
{
    struct instr_error err;
    if (instr_spec_load(spec, instr_variable_text(INSTR_VAR_METRICS_SPEC), &err) == 0)
        return;
    instr_say_once("%s; using the built-in specification", err.text);
    if (instr_spec_load(spec, NULL, &err) < 0)
        *spec = (struct instr_spec){0};
}

/* Keeps, in order, each counter that fits with those before it. */
static void keep_those_that_fit(instr_counter_list *counters)
{
    struct instr_error why;
    if (instr_counters_fit(counters->items, counters->count, &why))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < counters->count; i++) {
        counters->items[kept] = counters->items[i];
        if (instr_counters_fit(counters->items, kept + 1, &why)) {
            kept++;
            continue;
        }
        instr_say_once("counter %s is left out: it does not fit with those before it (%s); "
                       "`instr counters run` measures them in several runs",
                       counters->items[kept].name, why.text);
        instr_note("Counter %s was not measured: it does not fit with those before it.",
                   counters->items[kept].name);
    }
    counters->count = kept;
}

/* The analysis may run elsewhere, so the run carries the user's specification. */
static void record_spec(const char *path)
{
    size_t size;
    char *text = instr_read_file(path, MAX_RECORDED_SPEC, &size, NULL);
    if (text)
        instr_define(&(struct instr_definition){.kind = INSTR_DEF_METADATA,
                                                .metadata = {"metrics_spec", text}});
    free(text);
}

static void at_exit(void)
{
    for (size_t i = 0; i < chosen.count; i++) {
        if (!(atomic_load(&unseen) >> i & 1))
            continue;
        instr_say_once("counter %s was not measured: the program never registered it",
                       chosen.items[i].name);
        instr_note("Counter %s was not measured: the program never registered it.",
                   chosen.items[i].name);
    }
}

size_t instr_counters_select(const struct instr_counter_def **counters)
{
    *counters = definitions;
    const char *list = instr_variable_text(INSTR_VAR_METRICS);
    if (!list)
        return 0;

    struct instr_spec spec;
    load_spec(&spec);
    struct instr_counter_wish wish = {.spec = &spec, .report = say};
    instr_counter_wish_add(&wish, list);
    instr_spec_free(&spec);
    chosen = wish.counters;
    keep_those_that_fit(&chosen);

    for (size_t i = 0; i < chosen.count; i++) {
        const struct instr_counter *counter = &chosen.items[i];
        definitions[i] = (struct instr_counter_def){
            .name = counter->name,
            .description = counter->description,
            .unit = counter->unit,
            .source = counter->kernel ? INSTR_COUNTER_RUSAGE : INSTR_COUNTER_PAPI,
            .mode = INSTR_COUNTER_ACCUMULATED,
        };
        descriptors_per_thread += counter->descriptors;
        unseen |= (uint64_t)counter->software_defined << i;
    }
    const char *path = instr_variable_text(INSTR_VAR_METRICS_SPEC);
    if (path && chosen.count > 0)
        record_spec(path);
    instr_at_exit(at_exit);
    return chosen.count;
}

static bool needs_share(void)
{
    return descriptors_per_thread > 0 && instr_thread_id() != getpid();
}

/* The limit is read each time, since programs change it. */
static int take_share(struct instr_error *why)
{
    struct rlimit limit;
    if (!needs_share())
        return 0;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        limit.rlim_cur = 0;
    unsigned long most = limit.rlim_cur / DESCRIPTOR_DIVISOR / descriptors_per_thread;
    for (unsigned long now = counting_threads; now < most;)
        if (atomic_compare_exchange_weak(&counting_threads, &now, now + 1))
            return 0;
    return instr_fail(why, NULL, 0,
                      "counters may take a quarter of the %lu file descriptors, and these need %u "
                      "on each thread; set `ulimit -n` to %u times the threads of a process",
                      (unsigned long)limit.rlim_cur, descriptors_per_thread,
                      DESCRIPTOR_DIVISOR * descriptors_per_thread);
}

static void return_share(void)
{
    if (needs_share())
        counting_threads--;
}

static void go_without(const char *cause)
{
    static atomic_bool is_recorded;
    instr_say_once("some threads go without counters: %s", cause);
    if (!atomic_exchange(&is_recorded, true))
        instr_define(&(struct instr_definition){.kind = INSTR_DEF_METADATA,
                                                .metadata = {INSTR_META_UNCOUNTED, cause}});
}

struct instr_counter_reader *instr_counters_start(void)
{
    if (chosen.count == 0)
        return NULL;
    struct instr_error why;
    if (take_share(&why) == 0) {
        struct instr_counter_reader *reader = instr_reader_open(chosen.items, chosen.count, &why);
        if (reader)
            return reader;
        return_share();
    }
    go_without(why.text);
    return NULL;
}

bool instr_counters_read(struct instr_counter_reader *reader, uint64_t *values)
{
    for (uint64_t bits = atomic_load_explicit(&unseen, memory_order_relaxed); bits;
         bits &= bits - 1)
        if (instr_reader_has_value(reader, (size_t)__builtin_ctzll(bits)))
            unseen &= ~(bits & -bits);
    return instr_reader_read(reader, values);
}

void instr_counters_stop(struct instr_counter_reader *reader)
{
    instr_reader_end_thread(reader);
    return_share();
}
