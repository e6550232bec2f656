/* Which process of the analysis holds which of the trace's. */
#include "analyzer/model.h"

#include "common/workers.h"

/* Declared counts may be wrong, which only makes the shares uneven. */
static double weight_of(const struct instr_trace *trace, uint32_t process)
{
    const struct instr_trace_process *definition = &trace->processes[process];
    double events = 1;
    for (uint32_t i = 0; i < definition->location_count; i++)
        events += (double)trace->locations[definition->first_location + i].event_count;
    return events;
}

static uint32_t first_location_of(const struct instr_trace *trace, uint32_t process)
{
    return process < trace->process_count ? trace->processes[process].first_location
                                          : trace->location_count;
}

/* Neighbouring ranks talk most, so each holder gets one stretch of them. None is empty. */
struct share share_of_trace(const struct instr_trace *trace, const struct exchange *exchange)
{
    uint32_t holders = (uint32_t)exchange_size(exchange), next = 0;
    uint32_t *bounds = instr_alloc((size_t)holders + 1, sizeof *bounds);
    double total = 0, taken = 0;
    for (uint32_t i = 0; i < trace->process_count; i++)
        total += weight_of(trace, i);
    for (uint32_t holder = 1; holder < holders; holder++) {
        do
            taken += weight_of(trace, next++);
        while (next + holders - holder < trace->process_count &&
               taken + weight_of(trace, next) / 2 <= total * holder / holders);
        bounds[holder] = next;
    }
    bounds[holders] = trace->process_count;
    uint32_t first = bounds[exchange_rank(exchange)], end = bounds[exchange_rank(exchange) + 1];
    uint32_t location = first_location_of(trace, first);
    return (struct share){exchange,
                          bounds,
                          first,
                          end,
                          {location, first_location_of(trace, end) - location, exchange}};
}

int holder_of_process(const struct analysis *analysis, uint32_t process)
{
    int low = 0, high = exchange_size(analysis->share.exchange) - 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (analysis->share.bounds[middle + 1] <= process)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct shifted_work {
    void (*work)(void *context, size_t index);
    void *context;
    size_t first;
};

static void run_shifted(void *context, size_t index)
{
    const struct shifted_work *shifted = context;
    shifted->work(shifted->context, shifted->first + index);
}

void analysis_run_locations(const struct analysis *analysis,
                            void (*work)(void *context, size_t index), void *context)
{
    workers_run(analysis->jobs, analysis->share.band.count, run_shifted,
                &(struct shifted_work){work, context, analysis->share.band.first});
}

void analysis_run_processes(const struct analysis *analysis,
                            void (*work)(void *context, size_t index), void *context)
{
    const struct share *share = &analysis->share;
    workers_run(analysis->jobs, share->end_process - share->first_process, run_shifted,
                &(struct shifted_work){work, context, share->first_process});
}

struct point near_point(struct analysis *analysis, struct point point)
{
    if (holds_location(analysis, point.location) || point.location == NONE)
        return point;
    if (analysis->far.count == UINT32_MAX)
        instr_out_of_memory();
    instr_vec_push(&analysis->far, point);
    return (struct point){point.location, analysis->far.count - 1};
}
