/* Shares time out among the steps in which it lies. */
#include "analyzer/loop/loop.h"

struct tally tally_new(const struct loop *loop)
{
    return (struct tally){loop, instr_alloc(loop->steps.count + 1, sizeof(double)), .at = 0};
}

/* Times mostly come in order, so the search starts where the last one ended. */
void tally_add(struct tally *tally, instr_ticks from, instr_ticks to)
{
    const struct loop *loop = tally->loop;
    const struct loop_step *steps = loop->steps.items;
    tally->before += (double)ticks_between(from, ticks_min(to, loop->begin));
    tally->inside += (double)span_overlap((struct span){loop->begin, loop->end, 1}, from, to);
    tally->after += (double)ticks_between(ticks_max(from, loop->end), to);
    while (tally->at > 0 && steps[tally->at - 1].end > from)
        tally->at--;
    while (tally->at < loop->steps.count && steps[tally->at].end <= from)
        tally->at++;
    for (size_t i = tally->at; i < loop->steps.count && steps[i].begin < to; i++)
        tally->by_step[i] +=
            (double)ticks_between(ticks_max(from, steps[i].begin), ticks_min(to, steps[i].end));
}

void tally_share(struct tally *tally, const struct exchange *exchange)
{
    exchange_sum_real(exchange, tally->by_step, tally->loop->steps.count);
    exchange_sum_real(exchange, &tally->before, 1);
    exchange_sum_real(exchange, &tally->inside, 1);
    exchange_sum_real(exchange, &tally->after, 1);
}

/* The slices between two calls are in the order in which their paths were first entered. */
void tally_add_paths(struct tally *tally, const struct location *location, const bool *is_chosen)
{
    const struct path *paths = location->paths.items;
    tally->at = 0;
    for (uint32_t i = 1, k = 0; i < location->calls.count; i++) {
        const struct call *call = &location->calls.items[i];
        for (instr_ticks time = call[-1].leave; k < call->slices_end; k++) {
            struct slice slice = location->slices.items[k];
            if (is_chosen[paths[slice.path].global])
                tally_add(tally, time, time + slice.ticks);
            time += slice.ticks;
        }
        if (call->path != PATH_OUTSIDE && is_chosen[paths[call->path].global] &&
            !call->starts_thread)
            tally_add(tally, call->enter, call->leave);
    }
}
