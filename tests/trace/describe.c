/* Prints what the reader and the decoder make of a trace, a line for each thing, for tests to
 * search. Usage: describe TRACE [--events | --count] */
#include <inttypes.h>
#include <stdio.h>

#include "trace/read/decode.h"

static void print_group(const struct instr_trace *trace, uint32_t index)
{
    const struct instr_trace_group *group = &trace->groups[index];
    printf(" [%s", group->is_self ? "self" : "");
    for (uint32_t i = 0; i < group->size; i++)
        printf("%s%d", i ? " " : "", (int)group->locations[i]);
    printf("]");
}

static void print_system(const struct instr_trace *trace)
{
    for (uint32_t i = 0; i < trace->process_count; i++) {
        const struct instr_trace_process *process = &trace->processes[i];
        printf("process %u: rank %u '%s' on %s, ending %d code %d\n", i, process->rank,
               process->name, trace->nodes[process->node].name, process->ending,
               process->ending_code);
    }
    for (uint32_t i = 0; i < trace->location_count; i++) {
        const struct instr_trace_location *location = &trace->locations[i];
        printf("location %u: process %u thread %u type %d '%s'\n", i, location->process,
               location->thread, location->type, location->name);
    }
    for (uint32_t i = 0; i < trace->comm_count; i++) {
        const struct instr_trace_comm *comm = &trace->comms[i];
        printf("comm '%s' paradigm %d", comm->name, trace->groups[comm->group].paradigm);
        print_group(trace, comm->group);
        if (comm->other_group != INSTR_NO_ID)
            print_group(trace, comm->other_group);
        printf("\n");
    }
}

static void print_definitions(const struct instr_trace *trace)
{
    print_system(trace);
    for (uint32_t i = 0; i < trace->undefined_region; i++) {
        const struct instr_trace_region *region = &trace->regions[i];
        printf("region '%s' %s:%u%s\n", region->name, region->file, region->begin_line,
               region->throttled ? " throttled" : "");
    }
    for (uint32_t i = 0; i < trace->callsite_count; i++)
        printf("callsite %s:%u\n", trace->callsites[i].file, trace->callsites[i].line);
    for (uint32_t i = 0; i < trace->metadata_count; i++)
        printf("metadata %s=%s\n", trace->metadata[i].key, trace->metadata[i].value);
    for (uint32_t i = 0; i < trace->note_count; i++)
        printf("note %s\n", trace->notes[i]);
    for (uint32_t i = 0; i < trace->warning_count; i++)
        printf("warning %s\n", trace->warnings[i]);
}

static void print_event(const struct instr_trace *trace, uint32_t location,
                        const struct instr_event *event)
{
    unsigned kind = event->record.kind;
    const char *name = instr_record_name(kind);
    printf("%u %" PRIu64 " %s", location, event->time, name ? name : "OTHER");
    if (kind == INSTR_RECORD_ENTER || kind == INSTR_RECORD_LEAVE)
        printf(" %s", trace->regions[event->record.region].name);
    for (uint32_t i = 0; i < event->attribute_count; i++)
        printf(" %s=%" PRIu64, trace->attributes[event->attributes[i].id].name,
               event->attributes[i].value);
    printf("\n");
}

static int read_location(const struct instr_trace *trace, uint32_t location, bool prints,
                         uint64_t *count, struct instr_error *err)
{
    struct instr_decoder decoder;
    struct instr_event event;
    if (instr_decoder_open(&decoder, trace, location, err) < 0)
        return -1;
    int rc;
    for (; (rc = instr_decoder_next(&decoder, &event, err)) > 0; ++*count)
        if (prints)
            print_event(trace, location, &event);
    instr_decoder_close(&decoder);
    return rc;
}

int main(int argc, char **argv)
{
    struct instr_error err;
    struct instr_trace *trace = instr_trace_open(argc > 1 ? argv[1] : ".", &err);
    if (!trace)
        return instr_error_print(&err);
    int rc = 0;
    if (argc > 2) {
        bool prints = strcmp(argv[2], "--events") == 0;
        uint64_t count = 0;
        for (uint32_t i = 0; i < trace->location_count && rc == 0; i++)
            rc = read_location(trace, i, prints, &count, &err);
        if (!prints)
            printf("%" PRIu64 "\n", count);
    } else {
        print_definitions(trace);
    }
    instr_trace_close(trace);
    return rc < 0 ? instr_error_print(&err) : 0;
}
