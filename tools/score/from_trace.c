/* Charges every byte of a trace's event files to a region. */
#include "tools/score/score.h"

#include "common/terminal.h"
#include "trace/format/encode.h"
#include "trace/read/decode.h"
#include "trace/seal/recover.h"

struct frame {
    uint32_t region;
    uint64_t entered;
    bool leads_to_parallel;
};

struct scan {
    struct score *score;
    double tick_seconds;
    INSTR_VEC(struct frame) stack;
    uint32_t *open; /* by region: how often it is on the stack */
    uint64_t last_time, counter_bytes;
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
        return SCORE_OTHER;
    }
}

static struct score_region *region_at(const struct scan *scan, uint32_t index)
{
    return &scan->score->regions.items[index];
}

static void enter(struct scan *scan, uint32_t index, uint64_t time)
{
    if (score_is_parallel(region_at(scan, index)->kind)) {
        for (size_t i = scan->stack.count; i-- > 0;) {
            if (scan->stack.items[i].leads_to_parallel)
                break;
            struct score_region *caller = region_at(scan, scan->stack.items[i].region);
            scan->stack.items[i].leads_to_parallel = true;
            if (caller->kind == SCORE_FUNCTION)
                caller->kind = SCORE_CALLER;
        }
    }
    region_at(scan, index)->visits++;
    scan->open[index]++;
    instr_vec_push(&scan->stack, {index, time, false});
}

static uint32_t pop(struct scan *scan, uint64_t time)
{
    struct frame frame = scan->stack.items[--scan->stack.count];
    region_at(scan, frame.region)->visit_seconds +=
        (double)(time - frame.entered) * scan->tick_seconds;
    scan->open[frame.region]--;
    return frame.region;
}

/* Tasks and faulty traces do not nest: a Leave closes all down to its region, if that is open. */
static void leave(struct scan *scan, uint32_t index, uint64_t time)
{
    while (scan->open[index] > 0 && pop(scan, time) != index)
        continue;
}

static void follow(struct scan *scan, const struct instr_event *event, uint64_t bytes)
{
    unsigned kind = event->record.kind;
    struct score_region *owner = NULL;
    if (scan->stack.count > 0) {
        owner = region_at(scan, instr_vec_last(&scan->stack).region);
        owner->own_seconds += (double)(event->time - scan->last_time) * scan->tick_seconds;
    }
    scan->last_time = event->time;

    if (kind == INSTR_RECORD_METRIC) { /* belongs to the Enter or Leave that follows */
        scan->counter_bytes += bytes;
        return;
    }
    if (kind == INSTR_RECORD_ENTER || kind == INSTR_RECORD_LEAVE) {
        owner = region_at(scan, event->record.region);
        (kind == INSTR_RECORD_ENTER ? enter : leave)(scan, event->record.region, event->time);
    }
    *(owner ? &owner->events : &scan->score->other_events) += 1;
    *(owner ? &owner->bytes : &scan->score->other_bytes) += (double)(bytes + scan->counter_bytes);
    scan->counter_bytes = 0;
}

static int scan_location(struct scan *scan, const struct instr_trace *trace, uint32_t location,
                         struct instr_error *err)
{
    struct instr_decoder decoder;
    struct instr_event event;
    if (instr_decoder_open(&decoder, trace, location, err) < 0)
        return -1;
    uint64_t offset = 0;
    int rc;
    while ((rc = instr_decoder_next(&decoder, &event, err)) > 0) {
        uint64_t end = instr_decoder_offset(&decoder);
        /* What is longer than any event holds the unused end of a chunk. */
        uint64_t bytes = end - offset > INSTR_MAX_EVENT_SIZE ? 0 : end - offset;
        follow(scan, &event, bytes);
        scan->score->other_bytes += (double)(end - offset - bytes);
        offset = end;
    }
    while (scan->stack.count > 0)
        pop(scan, scan->last_time);
    scan->score->other_bytes +=
        (double)(instr_decoder_size(&decoder) - offset + scan->counter_bytes);
    scan->counter_bytes = 0;
    instr_decoder_close(&decoder);
    return rc;
}

int score_read_trace(struct score *score, const char *path, struct instr_error *err)
{
    char sealed[PATH_MAX];
    struct instr_trace *trace = NULL;
    if (instr_recover_if_needed(path, sealed, err) < 0 || !(trace = instr_trace_open(sealed, err)))
        return -1;
    score_set_event_cost(score, instr_trace_metadata(trace, INSTR_META_EVENT_COST));
    for (uint32_t i = 0; i < trace->region_count; i++) {
        const struct instr_trace_region *given = &trace->regions[i];
        struct score_region *region =
            score_add_region(score, given->name, given->canonical_name, given->file);
        region->kind = kind_of(given);
        region->throttled = given->throttled;
    }

    struct scan scan = {.score = score,
                        .tick_seconds = 1 / (double)trace->ticks_per_second,
                        .open = instr_alloc(trace->region_count, sizeof *scan.open)};
    struct instr_progress progress;
    instr_progress_begin(&progress, "Reading events", trace->location_count);
    int rc = 0;
    for (uint32_t i = 0; i < trace->location_count && rc == 0; i++) {
        rc = scan_location(&scan, trace, i, err);
        instr_progress_advance(&progress, 1);
    }
    instr_progress_end(&progress);
    instr_vec_free(&scan.stack);
    free(scan.open);
    instr_trace_close(trace);
    return rc;
}
