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

/* Leaves the event's object open. */
static void open_event(const struct export_job *job, char phase, uint32_t location,
                       int64_t nanoseconds)
{
    fputs_unlocked(",\n{\"ph\":\"", job->out);
    putc_unlocked(phase, job->out);
    fputs_unlocked("\",\"ts\":", job->out);
    export_put_fixed(job->out, nanoseconds, 3);
    put_owner(job, location);
}

static void put_name(const struct export_job *job, const char *kind, uint32_t location,
                     const char *name)
{
    char *text = quoted(name);
    open_event(job, 'M', location, 0);
    fprintf(job->out, ",\"name\":\"%s\",\"args\":{\"name\":%s}}", kind, text);
    free(text);
}

struct names {
    char **regions, **counters;
};

static void start(struct export_job *job)
{
    const struct instr_trace *trace = job->trace;
    struct names *names = job->state = instr_alloc(1, sizeof *names);
    names->regions = (char **)instr_alloc(trace->region_count, sizeof *names->regions);
    for (uint32_t i = 0; i < trace->region_count; i++)
        names->regions[i] = quoted(trace->regions[i].name);
    names->counters = (char **)instr_alloc(trace->counter_count, sizeof *names->counters);
    for (uint32_t i = 0; i < trace->counter_count; i++)
        names->counters[i] = quoted(trace->counters[i].name);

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

static void enter(void *context, struct instr_visit *visit)
{
    const struct export_job *job = context;
    const struct names *names = job->state;
    open_event(job, 'B', visit->location, export_nanoseconds(job, visit->enter));
    fputs_unlocked(",\"cat\":\"", job->out);
    fputs_unlocked(region_activity_word(&job->trace->regions[visit->region]), job->out);
    fputs_unlocked("\",\"name\":", job->out);
    fputs_unlocked(names->regions[visit->region], job->out);
    putc_unlocked('}', job->out);
}

static void leave(void *context, const struct instr_visit *visit)
{
    const struct export_job *job = context;
    open_event(job, 'E', visit->location, export_nanoseconds(job, visit->leave));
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
    const struct names *names = job->state;
    for (uint32_t i = 0; i < event->value_count; i++) {
        double value = export_counter_value(job, event, i);
        if (!isfinite(value))
            continue;
        open_event(job, 'C', location, export_nanoseconds(job, event->time));
        fprintf(job->out, ",\"name\":%s,\"args\":{\"thread %" PRIu32 "\":%.17g}}",
                names->counters[export_counter(job, event, i)],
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
    struct names *names = job->state;
    fputs("\n]}\n", job->out);
    for (uint32_t i = 0; i < job->trace->region_count; i++)
        free(names->regions[i]);
    for (uint32_t i = 0; i < job->trace->counter_count; i++)
        free(names->counters[i]);
    free((void *)names->regions);
    free((void *)names->counters);
    free(names);
}

const struct export_format export_perfetto = {
    .name = "perfetto",
    .start = start,
    .walk = {.enter = enter, .leave = leave},
    .message = message,
    .other = other,
    .finish = finish,
};
