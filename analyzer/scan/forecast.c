#include "analyzer/scan/forecast.h"

#include "common/terminal.h"

#include <stdatomic.h>

/* Peak memory for each byte of the scan's records, and for each call path of a location: measured
 * on the shapes of bench/analyzer.sh, which give 1.4 to 2 for the first. A process under mpirun
 * needs somewhat more than its share. */
static const double FOR_RECORDS = 1.8, FOR_A_PATH = 330, WHEN_SHARED = 1.25;
static const double FOR_ITSELF = 16 << 20, FOR_MPI = 48 << 20;
static const double ENOUGH_SCANNED = 0.02;

#define bytes_of(vec) ((vec)->count * instr_vec_item_size(vec))

struct forecast forecast_new(const struct analysis *analysis)
{
    double events = 0;
    each_held_location (i, analysis)
        events += (double)analysis->trace->locations[i].event_count;
    return (struct forecast){analysis, events, 0, 0};
}

/* A new string. */
static char *remedy_for(const struct analysis *analysis, double needed)
{
    double holders = exchange_size(analysis->share.exchange);
    double room = (double)memory_limit() - FOR_MPI;
    double wanted = fmax(holders + 1, ceil(WHEN_SHARED * holders * needed / room));
    return room > 0 && wanted <= analysis->trace->process_count
               ? instr_format("`mpirun -n %.0f` would do, with that much for each process", wanted)
               : instr_strdup("More memory would help, or a run with a smaller INSTR_BUDGET");
}

static void warn(const struct analysis *analysis, double needed)
{
    char *remedy = remedy_for(analysis, needed);
    instr_say(
        "the analysis needs about %s%s, and has %s. It tries with files in %s, which is slower. %s",
        instr_bytes_text(FOR_ITSELF + needed).text, is_shared(analysis) ? " in each process" : "",
        instr_bytes_text((double)memory_limit()).text, memory_directory(), remedy);
    free(remedy);
}

void forecast_add(struct forecast *forecast, uint32_t index)
{
    static atomic_bool has_warned;
    const struct analysis *analysis = forecast->analysis;
    const struct process *process = &analysis->processes[index];
    const struct instr_trace_process *threads = &analysis->trace->processes[index];
    uint64_t events = 0, paths = 0;
    uint64_t records = bytes_of(&process->sends) + bytes_of(&process->receives) +
                       bytes_of(&process->arrivals) + bytes_of(&process->handoffs);
    for (uint32_t i = threads->first_location;
         i < threads->first_location + threads->location_count; i++) {
        const struct location *location = &analysis->locations[i];
        events += analysis->trace->locations[i].event_count;
        paths += location->paths.count;
        records += bytes_of(&location->calls) + bytes_of(&location->slices);
    }
    double bytes = (double)(forecast->bytes +=
                            (uint64_t)(FOR_RECORDS * (double)records + FOR_A_PATH * (double)paths));
    double share = (double)(forecast->scanned += events) / fmax(1, forecast->events);
    if (share < ENOUGH_SCANNED ||
        (is_shared(analysis) ? FOR_MPI : FOR_ITSELF) + bytes / share <= (double)memory_limit())
        return;
    memory_expect_shortage();
    if (exchange_rank(analysis->share.exchange) == 0 && !atomic_exchange(&has_warned, true))
        warn(analysis, bytes / share);
}
