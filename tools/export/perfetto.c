/* The Trace Event Format in JSON, which Perfetto, chrome://tracing and speedscope open. */
#include "common/json.h"
#include "result/regions.h"
#include "tools/export/format.h"

#include <inttypes.h>

/* Returns `text` as a JSON string, for the caller to free. */
static char *quoted(const char *text)
{
    json_t *string = instr_json_text(text);
    char *json = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    if (!json)
        instr_out_of_memory();
    return json;
}

/* Perfetto takes 0 for the kernel's idle task, and thread ids for unique across processes. */
static void put_owner(const struct export_job *job, uint32_t location)
{
    fputs_unlocked(",\"pid\":", job->out);
    uint32_t process = job->trace->locations[location].process;
    export_put_fixed(job->out, 1 + (int64_t)job->trace->processes[process].first_location, 0);
    fputs_unlocked(",\"tid\":", job->out);
    export_put_fixed(job->out, 1 + (int64_t)location, 0);
}

/* Leaves the event's object open. The time is in microseconds, with so many decimals. */
static void open_finely(const struct export_job *job, char phase, uint32_t location, int64_t time,
                        int decimals)
{
    fputs_unlocked(",\n{\"ph\":\"", job->out);
    putc_unlocked(phase, job->out);
    fputs_unlocked("\",\"ts\":", job->out);
    export_put_fixed(job->out, time, decimals);
    put_owner(job, location);
}

static void open_event(const struct export_job *job, char phase, uint32_t location,
                       int64_t nanoseconds)
{
    open_finely(job, phase, location, nanoseconds, 3);
}

static void put_name(const struct export_job *job, const char *kind, uint32_t location,
                     const char *name)
{
    char *text = quoted(name);
    open_event(job, 'M', location, 0);
    fprintf(job->out, ",\"name\":\"%s\",\"args\":{\"name\":%s}}", kind, text);
    free(text);
}

struct state {
    char **regions, **counters; /* their names, quoted */
    struct {
        uint32_t location;
        char phase;
        int64_t steps;
    } last; /* the latest begin or end of a visit */
};

static void start(struct export_job *job)
{
    const struct instr_trace *trace = job->trace;
    struct state *state = job->state = instr_alloc(1, sizeof *state);
    state->regions = (char **)instr_alloc(trace->region_count, sizeof *state->regions);
    for (uint32_t i = 0; i < trace->region_count; i++)
        state->regions[i] = quoted(trace->regions[i].name);
    state->counters = (char **)instr_alloc(trace->counter_count, sizeof *state->counters);
    for (uint32_t i = 0; i < trace->counter_count; i++)
        state->counters[i] = quoted(trace->counters[i].name);

    /* With one event written, each later one can start with its comma. */
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"name\":\"exporter\",\"args\":{\"name\":\"instr export\"}}",
          job->out);
    for (uint32_t i = 0; i < trace->location_count; i++) {
        const struct instr_trace_location *location = &trace->locations[i];
        if (!job->wanted[location->process])
            continue;
        if (i == trace->processes[location->process].first_location)
            put_name(job, "process_name", i, trace->processes[location->process].name);
        put_name(job, "thread_name", i, location->name);
    }
}

/* speedscope sorts begins and ends apart, and must guess their order where one of each has the same
 * time. So the later one moves on by a step, which is too small to show. It also ignores an end
 * without its begin's name. */
static void open_edge(const struct export_job *job, char phase, const struct instr_visit *visit,
                      uint64_t tick)
{
    enum { STEPS_PER_NANOSECOND = 100, STEP_DECIMALS = 5 };
    struct state *state = job->state;
    int64_t time = export_nanoseconds(job, tick), steps;
    bool is_tied = !__builtin_mul_overflow(time, STEPS_PER_NANOSECOND, &steps) &&
                   state->last.phase && state->last.location == visit->location &&
                   steps < state->last.steps + (phase != state->last.phase);
    if (is_tied) {
        steps = state->last.steps + (phase != state->last.phase);
        open_finely(job, phase, visit->location, steps, STEP_DECIMALS);
    } else {
        open_event(job, phase, visit->location, time);
    }
    state->last.location = visit->location;
    state->last.phase = phase;
    state->last.steps = steps;
    fputs_unlocked(",\"name\":", job->out);
    fputs_unlocked(state->regions[visit->region], job->out);
}

static void enter(void *context, struct instr_visit *visit)
{
    const struct export_job *job = context;
    open_edge(job, 'B', visit, visit->enter);
    fputs_unlocked(",\"cat\":\"", job->out);
    fputs_unlocked(region_activity_word(&job->trace->regions[visit->region]), job->out);
    fputs_unlocked("\"}", job->out);
}

static void leave(void *context, const struct instr_visit *visit)
{
    const struct export_job *job = context;
    open_edge(job, 'E', visit, visit->leave);
    putc_unlocked('}', job->out);
}

/* A flow binds to the slice that is open at its time. A receive often has the very tick of its
 * call's end, and may be written after it, so it goes one nanosecond earlier. */
static void message(const struct export_job *job, const struct export_message *end)
{
    if (!job->wanted[end->peer])
        return;
    int64_t time = export_nanoseconds(job, end->time) - !end->is_send;
    open_event(job, end->is_send ? 's' : 'f', end->location, time);
    fprintf(job->out,
            ",\"bp\":\"e\",\"cat\":\"mpi\",\"name\":\"message\",\"id\":\"0x%" PRIx64
            "\",\"args\":{\"bytes\":%" PRIu64 ",\"tag\":%" PRIu32 "}}",
            end->id, end->bytes, end->tag);
}

static void put_counters(const struct export_job *job, uint32_t location,
                         const struct instr_event *event)
{
    const struct state *state = job->state;
    for (uint32_t i = 0; i < event->value_count; i++) {
        double value = export_counter_value(job, event, i);
        if (!isfinite(value))
            continue;
        open_event(job, 'C', location, export_nanoseconds(job, event->time));
        fprintf(job->out, ",\"name\":%s,\"args\":{\"thread %" PRIu32 "\":%.17g}}",
                state->counters[export_counter(job, event, i)],
                job->trace->locations[location].thread, value);
    }
}

static void other(const struct export_job *job, uint32_t location, const struct instr_event *event)
{
    uint64_t bytes;
    if (event->record.kind == INSTR_RECORD_METRIC) {
        put_counters(job, location, event);
    } else if (export_transfer_bytes(&event->record, &bytes)) {
        open_event(job, 'i', location, export_nanoseconds(job, event->time));
        fprintf(job->out, ",\"s\":\"t\",\"name\":\"%s\",\"args\":{\"bytes\":%" PRIu64 "}}",
                instr_record_name(event->record.kind), bytes);
    }
}

static void finish(struct export_job *job)
{
    struct state *state = job->state;
    fputs("\n]}\n", job->out);
    for (uint32_t i = 0; i < job->trace->region_count; i++)
        free(state->regions[i]);
    for (uint32_t i = 0; i < job->trace->counter_count; i++)
        free(state->counters[i]);
    free((void *)state->regions);
    free((void *)state->counters);
    free(state);
}

const struct export_format export_perfetto = {
    .name = "perfetto",
    .start = start,
    .walk = {.enter = enter, .leave = leave},
    .message = message,
    .other = other,
    .finish = finish,
};
