/* Charges every byte of a trace's event files to a region. */
#include "tools/score/score.h"

#include "common/terminal.h"
#include "trace/format/encode.h"
#include "trace/read/walk.h"
#include "trace/seal/recover.h"

#include <math.h>

struct scan {
    struct score *score;
    double tick_seconds;
    struct instr_walker walker;
    double events, most_events; /* in all, and on one location */
};

static enum score_kind kind_of(const struct instr_trace_region *region)
{
    switch (region->paradigm) {
    case INSTR_PARADIGM_COMPILER:
        return SCORE_FUNCTION;
    case INSTR_PARADIGM_SAMPLING:
        return SCORE_CALLER;
    case INSTR_PARADIGM_USER:
        return SCORE_USER;
    case INSTR_PARADIGM_MPI:
        return SCORE_MPI;
    case INSTR_PARADIGM_OPENMP:
        return SCORE_OPENMP;
    case INSTR_PARADIGM_PTHREAD:
        return SCORE_PTHREAD;
    default:
        return region->role == INSTR_ROLE_FILE_IO || region->role == INSTR_ROLE_FILE_IO_METADATA
                   ? SCORE_IO
                   : SCORE_OTHER;
    }
}

static struct score_region *region_at(const struct scan *scan, uint32_t index)
{
    return &scan->score->regions.items[index];
}

/* A visit's value tells that it is known to lead to a parallel call. */
static void enter(void *context, struct instr_visit *visit)
{
    struct scan *scan = context;
    struct score_region *region = region_at(scan, visit->region);
    visit->value = false;
    region->visits += region->is_unwound; /* one for each call, however long it stays open */
    for (size_t i = visit->depth; score_is_parallel(region->kind) && i-- > 0;) {
        struct instr_visit *outer = &scan->walker.visits.items[i];
        if (outer->value++)
            break;
        if (region_at(scan, outer->region)->kind == SCORE_FUNCTION)
            region_at(scan, outer->region)->kind = SCORE_CALLER;
    }
}

static void leave(void *context, const struct instr_visit *visit)
{
    struct scan *scan = context;
    double seconds = (double)(visit->leave - visit->enter) * scan->tick_seconds;
    region_at(scan, visit->region)->visit_seconds += seconds;
    region_at(scan, visit->region)->own_seconds += seconds;
    if (visit->depth > 0)
        region_at(scan, visit[-1].region)->own_seconds -= seconds;
}

static bool is_of_team(const struct instr_record *record)
{
    return (record->kind >= INSTR_RECORD_THREAD_FORK &&
            record->kind <= INSTR_RECORD_THREAD_TEAM_END) ||
           (record->kind >= INSTR_RECORD_THREAD_TASK_CREATE &&
            record->kind <= INSTR_RECORD_THREAD_TASK_COMPLETE);
}

/* An Enter or Leave belongs to its region, and any other event to the one that is open. */
static void charge(struct scan *scan, const struct instr_event *event, uint64_t bytes)
{
    const struct instr_record *record = &event->record;
    uint64_t count = 1; /* 0 where an untied task goes on, or a sum is written */
    instr_event_attribute(event, INSTR_ATTRIBUTE_POLL_COUNT, &count);
    if (record->kind == INSTR_RECORD_ENTER && count > 0 &&
        !region_at(scan, record->region)->is_unwound)
        region_at(scan, record->region)->visits += scan->walker.is_in_gap ? (double)count : 1;
    if (scan->walker.is_in_gap && record->kind == INSTR_RECORD_ENTER && count > 1) {
        scan->score->has_gaps = true;
        enum { PAIR_BYTES = 24 }; /* of each visit that the gap stands for */
        region_at(scan, record->region)->events += 2 * (double)(count - 1);
        bytes += PAIR_BYTES * (count - 1);
    }

    struct score_region *owner = NULL;
    if (record->kind == INSTR_RECORD_ENTER || record->kind == INSTR_RECORD_LEAVE)
        owner = region_at(scan, record->region);
    else if (scan->walker.visits.count > 0)
        owner = region_at(scan, instr_vec_last(&scan->walker.visits).region);
    if (owner && is_of_team(record))
        owner->team_events++;
    *(owner ? &owner->events : &scan->score->other_events) += 1;
    *(owner ? &owner->bytes : &scan->score->other_bytes) += (double)bytes;
}

static int scan_location(struct scan *scan, const struct instr_trace *trace, uint32_t location,
                         struct instr_error *err)
{
    struct instr_walk walk = {0, UINT64_MAX, scan, enter, leave, .shows_gaps = true};
    if (instr_walker_open(&scan->walker, trace, location, walk, err) < 0)
        return -1;
    struct instr_event event;
    uint64_t offset = 0, bytes = 0, charged = 0, events = 0;
    int rc;
    while ((rc = instr_walker_next(&scan->walker, &event, err)) > 0) {
        uint64_t end = instr_decoder_offset(&scan->walker.decoder);
        /* What is longer than any event holds the unused end of a chunk. */
        bytes += end - offset > INSTR_MAX_EVENT_SIZE ? 0 : end - offset;
        offset = end;
        if (event.record.kind == INSTR_RECORD_METRIC) /* belongs to the event that follows */
            continue;
        charge(scan, &event, bytes);
        charged += bytes;
        events++;
        bytes = 0;
    }
    scan->score->other_bytes += (double)(instr_decoder_size(&scan->walker.decoder) - charged);
    scan->events += (double)events;
    scan->most_events = fmax(scan->most_events, (double)events);
    instr_walker_close(&scan->walker);
    return rc;
}

int score_read_trace(struct score *score, const char *path, struct instr_error *err)
{
    struct instr_trace *trace = instr_recover_and_open(path, &(struct instr_look){0}, err);
    if (!trace)
        return -1;
    score_describe_run(score, instr_trace_metadata(trace, INSTR_META_EVENT_COST),
                       instr_trace_metadata(trace, INSTR_META_SETTINGS));
    for (uint32_t i = 0; i < trace->process_count; i++)
        score->has_stopped |= trace->processes[i].ending == INSTR_ENDED_STOPPED;
    for (uint32_t i = 0; i < trace->region_count; i++) {
        const struct instr_trace_region *given = &trace->regions[i];
        struct score_region *region =
            score_add_region(score, given->name, given->canonical_name, given->file);
        region->kind = kind_of(given);
        region->throttled = given->throttled;
        region->is_unwound = given->paradigm == INSTR_PARADIGM_SAMPLING;
    }

    struct scan scan = {.score = score, .tick_seconds = 1 / (double)trace->ticks_per_second};
    struct instr_progress progress;
    instr_progress_begin(&progress, "Reading events", trace->location_count);
    int rc = 0;
    for (uint32_t i = 0; i < trace->location_count && rc == 0; i++) {
        rc = scan_location(&scan, trace, i, err);
        instr_progress_advance(&progress, 1);
    }
    instr_progress_end(&progress);
    if (scan.events > 0 && trace->length > 0)
        score->busiest_rate =
            scan.most_events / scan.events / (scan.tick_seconds * (double)trace->length);
    instr_trace_close(trace);
    return rc;
}
