#include "analyzer/share/summons.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Fewer events than this take under 100 MiB, and less time than it takes to talk about them. */
enum { EVENTS_OF_A_PROCESS = 400000 };

static bool has_summoned;

bool summons_await(struct exchange *exchange, struct summons *summons)
{
    has_summoned = true;
    exchange_broadcast(exchange, 0, summons, sizeof *summons);
    if (*summons->anchor && exchange_is_shared(exchange) && summons->processes < exchange->size)
        exchange->narrow(exchange, summons->processes);
    return *summons->anchor && exchange->rank < exchange->size;
}

void summons_dismiss(struct exchange *exchange)
{
    if (!has_summoned)
        summons_await(exchange, &(struct summons){0});
}

static int useful_processes(const struct instr_trace *trace, int processes, bool uses_all)
{
    double events = 0;
    for (uint32_t i = 0; i < trace->location_count; i++)
        events += (double)trace->locations[i].event_count;
    double wanted = uses_all || events == 0 ? processes : ceil(events / EVENTS_OF_A_PROCESS);
    return (int)fmax(1, fmin(wanted, fmin(processes, trace->process_count)));
}

int summons_issue(struct exchange *exchange, const struct instr_trace *trace, bool is_private,
                  bool uses_all, struct instr_error *err)
{
    struct summons summons = {
        .processes = is_private ? 1 : useful_processes(trace, exchange->size, uses_all)};
    if (*trace->anchor == '/' || !getcwd(summons.directory, sizeof summons.directory))
        snprintf(summons.directory, sizeof summons.directory, "/");
    snprintf(summons.anchor, sizeof summons.anchor, "%s", trace->anchor);
    summons_await(exchange, &summons);
    return exchange_agree(exchange, 0, err);
}

struct instr_trace *summons_follow(const struct exchange *exchange, const struct summons *summons)
{
    struct instr_error err;
    struct instr_trace *trace = NULL;
    if (chdir(summons->directory) == 0)
        trace = instr_trace_open(summons->anchor, &err);
    else
        instr_error_set(&err, summons->directory, 0, "%s", strerror(errno));
    if (!trace)
        instr_error_set(&err, NULL, 0, "on process %d of the analysis: %s", exchange->rank,
                        err.text);
    if (exchange_agree(exchange, trace ? 0 : -1, &err) == 0)
        return trace;
    instr_trace_close(trace);
    return NULL;
}
