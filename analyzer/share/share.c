#include "analyzer/share/share.h"

int share_check_trace(const struct analysis *analysis, struct instr_error *err)
{
    const struct instr_trace *trace = analysis->trace;
    uint64_t own[] = {trace->location_count, trace->process_count, trace->region_count,
                      trace->comm_count,     trace->counter_count, trace->attribute_count,
                      trace->begin,          trace->length,        analysis->stacks.frames.count},
             first[INSTR_COUNT(own)];
    exchange_broadcast(analysis->share.exchange, 0, memcpy(first, own, sizeof own), sizeof own);
    int rc = memcmp(first, own, sizeof own) == 0
                 ? 0
                 : instr_fail(err, trace->anchor, 0,
                              "is another trace on the host of process %d of the analysis",
                              exchange_rank(analysis->share.exchange));
    return exchange_agree(analysis->share.exchange, rc, err);
}

static void share_facts(struct analysis *analysis)
{
    if (!is_shared(analysis))
        return;
    INSTR_VEC(struct known {
        struct location_facts facts;
        uint32_t master;
    })
    all = {0};
    each_held_location (i, analysis)
        instr_vec_push(&all, {analysis->locations[i].facts, analysis->paths[i]->master});
    exchange_join(analysis->share.exchange, &all);
    for (size_t i = 0; i < all.count; i++) {
        analysis->locations[i].facts = all.items[i].facts;
        analysis->paths[i]->master = all.items[i].master;
    }
    instr_vec_free(&all);
}

/* Gives all the short lists at `field` of each location or process, of which some are held. */
#define share_lists(analysis, owners, field, first, end)                      \
    do {                                                                      \
        INSTR_VEC(struct {                                                    \
            uint32_t owner;                                                   \
            __typeof__(*(owners)->field.items) item;                          \
        })                                                                    \
        all_ = {0};                                                           \
        for (uint32_t i_ = (first); is_shared(analysis) && i_ < (end); i_++)  \
            instr_vec_each (item_, &(owners)[i_].field)                       \
                instr_vec_push(&all_, {i_, *item_});                          \
        exchange_join((analysis)->share.exchange, &all_);                     \
        instr_vec_each (entry_, &all_)                                        \
            if (entry_->owner < (first) || entry_->owner >= (end))            \
                instr_vec_push(&(owners)[entry_->owner].field, entry_->item); \
        instr_vec_free(&all_);                                                \
    } while (0)

#define share_process_lists(analysis, field)                                             \
    share_lists(analysis, (analysis)->processes, field, (analysis)->share.first_process, \
                (analysis)->share.end_process)

void share_scan(struct analysis *analysis)
{
    share_facts(analysis);
    share_process_lists(analysis, damage);
    bool *is_refused = instr_alloc(analysis->trace->process_count, sizeof *is_refused);
    each_held_process (i, analysis)
        is_refused[i] = analysis->processes[i].facts.is_refused;
    exchange_merge(analysis->share.exchange, is_refused, analysis->trace->process_count);
    for (uint32_t i = 0; i < analysis->trace->process_count; i++)
        if (is_refused[i])
            analysis->processes[i].facts.is_refused = true;
    free(is_refused);
}

static void add_fault(void *item, const void *later)
{
    struct fault *sum = item;
    if (sum->count == 0)
        *sum = *(const struct fault *)later;
    else
        sum->count += ((const struct fault *)later)->count;
}

static void share_stands(struct analysis *analysis)
{
    struct cube_band band = analysis->share.band;
    share_lists(analysis, analysis->locations, awaited, band.first, band.first + band.count);
    share_process_lists(analysis, unmatched_sends);
    share_process_lists(analysis, held_locks);
}

void share_matches(struct analysis *analysis)
{
    const struct exchange *exchange = analysis->share.exchange;
    share_facts(analysis);
    bool has_damaged_stacks = false, has_stands = false;
    each_held_process (i, analysis) {
        for (enum fault_kind kind = 0; kind < FAULT_COUNT; kind++)
            add_fault(&analysis->faults[kind], &analysis->processes[i].facts.faults[kind]);
        has_damaged_stacks |= analysis->processes[i].facts.has_damaged_stacks;
    }
    exchange_combine(exchange, analysis->faults, FAULT_COUNT, sizeof(struct fault), add_fault);
    analysis->has_damaged_stacks = exchange_any(exchange, has_damaged_stacks);
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        has_stands |= analysis->locations[i].facts.stand.path != PATH_OUTSIDE;
    if (has_stands)
        share_stands(analysis);
}
