/* Gives the measurement the counters that INSTR_METRICS names. */
#include "measurement/record/counter_source.h"

#include "common/input.h"
#include "common/variables.h"
#include "measurement/api/define.h"
#include "measurement/api/job.h"
#include "measurement/counters/reader.h"
#include "measurement/counters/wish.h"
#include "trace/format/encode.h"

#include <stdatomic.h>

enum { MAX_RECORDED_SPEC = 60000 };

static instr_counter_list chosen;
static struct instr_counter_def definitions[INSTR_MAX_COUNTERS];
/* Software-defined events that no thread has seen a value of, as bits. */
static _Atomic uint64_t unseen;
_Static_assert(INSTR_MAX_COUNTERS <= 64, "one bit for each counter");

static void say(const char *message)
{
    instr_say_once("%s", message);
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
        if (instr_counters_fit(counters->items, kept + 1, &why))
            kept++;
        else
            instr_say_once("counter %s is left out: it does not fit with those before it (%s); "
                           "`instr counters run` measures them in several runs",
                           counters->items[kept].name, why.text);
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
        unseen |= (uint64_t)counter->software_defined << i;
    }
    const char *path = instr_variable_text(INSTR_VAR_METRICS_SPEC);
    if (path && chosen.count > 0)
        record_spec(path);
    instr_at_exit(at_exit);
    return chosen.count;
}

struct instr_counter_reader *instr_counters_start(void)
{
    if (chosen.count == 0)
        return NULL;
    struct instr_error why;
    struct instr_counter_reader *reader = instr_reader_open(chosen.items, chosen.count, &why);
    if (!reader)
        instr_say_once("a thread goes without counters (%s)", why.text);
    return reader;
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
}
