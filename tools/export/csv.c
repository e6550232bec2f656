/* One row for each visit, end of a message, transfer and counter reading. */
#include "common/csv.h"
#include "tools/export/format.h"

#include <inttypes.h>

static void start(struct export_job *job)
{
    fputs("kind,rank,thread,begin,end,name,depth,peer,tag,value,message\n", job->out);
}

static void put_number(const struct export_job *job, int64_t value, int decimals)
{
    putc_unlocked(',', job->out);
    export_put_fixed(job->out, value, decimals);
}

/* Writes the columns up to the name. */
static void open_row(const struct export_job *job, const char *kind, uint32_t location,
                     uint64_t begin, uint64_t end, const char *name)
{
    fputs_unlocked(kind, job->out);
    put_number(job, export_rank(job, location), 0);
    put_number(job, job->trace->locations[location].thread, 0);
    put_number(job, export_nanoseconds(job, begin), 9);
    put_number(job, export_nanoseconds(job, end), 9);
    putc_unlocked(',', job->out);
    instr_csv_text(job->out, name);
}

static void leave(void *context, const struct instr_visit *visit)
{
    const struct export_job *job = context;
    open_row(job, "visit", visit->location, visit->enter, visit->leave,
             job->trace->regions[visit->region].name);
    put_number(job, visit->depth, 0);
    fputs_unlocked(",,,,\n", job->out);
}

/* The id's prefix keeps a spreadsheet from reading it as a number. */
static void message(const struct export_job *job, const struct export_message *end)
{
    open_row(job, end->is_send ? "send" : "receive", end->location, end->time, end->time,
             job->trace->comms[end->comm].name);
    fprintf(job->out, ",,%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",m%016" PRIx64 "\n",
            job->trace->processes[end->peer].rank, end->tag, end->bytes, end->id);
}

static void other(const struct export_job *job, uint32_t location, const struct instr_event *event)
{
    uint64_t bytes;
    if (export_transfer_bytes(&event->record, &bytes)) {
        open_row(job, "transfer", location, event->time, event->time,
                 instr_record_name(event->record.kind));
        fprintf(job->out, ",,,,%" PRIu64 ",\n", bytes);
    }
    for (uint32_t i = 0; event->record.kind == INSTR_RECORD_METRIC && i < event->value_count; i++) {
        open_row(job, "counter", location, event->time, event->time,
                 job->trace->counters[export_counter(job, event, i)].name);
        fprintf(job->out, ",,,,%.17g,\n", export_counter_value(job, event, i));
    }
}

const struct export_format export_csv = {
    .name = "csv",
    .start = start,
    .walk = {.leave = leave},
    .message = message,
    .other = other,
};
