/* The multiplicative efficiency model of the POP centre of excellence. */
#include "analyzer/explain/explain.h"

#include "analyzer/explain/what_if.h"
#include "analyzer/part.h"

#include <math.h>

/* Of the threads' busy time. Less I/O gets no factor of its own, and lowers Communication. */
static const double NOTABLE_IO = 0.005;

/* The useful time of some locations. */
struct usage {
    double sum, max, count;
};

static void use(struct usage *usage, double ticks)
{
    usage->sum += ticks;
    usage->max = fmax(usage->max, ticks);
    usage->count++;
}

/* How much of a stretch lies between MPI_Init and MPI_Finalize. A thread may run through either. */
static inline double working_share(const struct analysis *analysis, uint32_t index,
                                   instr_ticks begin, instr_ticks end)
{
    if (begin >= analysis->work_begin && end <= analysis->work_end)
        return part_chosen_share(analysis, index, begin, end);
    instr_ticks from = ticks_max(begin, analysis->work_begin),
                to = ticks_min(end, analysis->work_end);
    return from < to ? part_chosen_share(analysis, index, from, to) * (double)(to - from) /
                           (double)(end - begin)
                     : 0;
}

/* A location's time by path, while the work went on. */
static void add_work(const struct analysis *analysis, uint32_t index, double *ticks)
{
    const struct location *location = &analysis->locations[index];
    for (uint32_t i = PATH_ROOT; i < location->paths.count; i++) {
        const struct path *path = &location->paths.items[i];
        if (traits_of(analysis, location, i)->time_class != METRIC_MPI_INIT_EXIT)
            ticks[i] = (double)(analysis->has_only_totals ? path->time : path->folded_work);
    }
    for (uint32_t i = location->facts.init_call + 1; i < location->calls.count; i++) {
        const struct call *call = &location->calls.items[i];
        double share = working_share(analysis, index, call[-1].leave, call->enter);
        for (uint32_t k = call[-1].slices_end; k < call->slices_end; k++)
            ticks[location->slices.items[k].path] +=
                share * (double)location->slices.items[k].ticks;
        if (i == location->facts.finalize_call)
            break;
        ticks[call->path] += working_share(analysis, index, call->enter, call->leave) *
                             (double)(call->leave - call->enter);
    }
}

struct usages {
    struct usage computing, busy; /* of threads: without file I/O, and with it */
    struct usage ranks;
};

struct own_usage {
    double computing, in_io, outside_mpi;
};

struct survey {
    const struct analysis *analysis;
    struct own_usage *all; /* by location */
};

static void survey_location(void *context, size_t index)
{
    const struct survey *survey = context;
    const struct analysis *analysis = survey->analysis;
    const struct location *location = &analysis->locations[index];
    double *ticks = instr_alloc(location->paths.count, sizeof *ticks);
    add_work(analysis, index, ticks);
    double computing = 0, in_io = 0, outside_mpi = 0;
    for (uint32_t i = PATH_ROOT; i < location->paths.count; i++) {
        if (!part_holds(analysis, index, i))
            continue;
        enum instr_metric time_class = traits_of(analysis, location, i)->time_class;
        if (time_class == METRIC_COMP)
            computing += fmax(0, ticks[i] - location_value(location, METRIC_OMP_FORK, i) -
                                     location_value(location, METRIC_OMP_MANAGEMENT, i));
        if (instr_catalog_within(time_class, METRIC_IO))
            in_io += ticks[i];
        if (!instr_catalog_within(time_class, METRIC_MPI))
            outside_mpi += ticks[i];
    }
    free(ticks);
    survey->all[index] = (struct own_usage){computing, in_io, outside_mpi};
}

static struct usages find_usages(const struct analysis *analysis)
{
    uint32_t count = analysis->trace->location_count;
    struct own_usage *all = instr_alloc(count, sizeof *all);
    analysis_run_locations(analysis, survey_location, &(struct survey){analysis, all});
    exchange_merge(analysis->share.exchange, all, count * sizeof *all);
    struct usages usages = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!is_thread(analysis, i) || analysis->locations[i].facts.events == 0)
            continue;
        use(&usages.computing, all[i].computing);
        use(&usages.busy, all[i].computing + all[i].in_io);
        if (is_master(analysis, i))
            use(&usages.ranks, all[i].outside_mpi);
    }
    free(all);
    return usages;
}

static double fraction(double part, double whole)
{
    return whole > 0 ? fmin(1, part / whole) : 1;
}

static void add(struct efficiencies *list, struct efficiency efficiency)
{
    list->items[list->count++] = efficiency;
}

static void add_network_factors(struct efficiencies *list, const struct analysis *analysis,
                                const struct usage *usage, const char *parent)
{
    if (analysis->has_only_totals)
        return;
    struct what_if ideal = {.kind = WHAT_IF_NETWORK};
    double actual = analysis_work(analysis);
    double best = fmin(actual, fmax(usage->max, what_if_predict(&ideal, analysis).work_time));
    add(list, (struct efficiency){"serialisation", "Serialisation", parent,
                                  "Below 1, ranks would still wait for each other on an instant "
                                  "network, because they take turns.",
                                  fraction(usage->max, best)});
    add(list, (struct efficiency){"transfer", "Transfer", parent,
                                  "The run time on an instant network, over the real one.",
                                  fraction(best, actual)});
}

static void add_hybrid_factors(struct efficiencies *list, const struct analysis *analysis,
                               const struct usage *ranks, double elapsed)
{
    double overall_balance = list->items[1].value, overall = overall_balance * list->items[2].value;
    double balance = fraction(ranks->sum / ranks->count, ranks->max);
    double communication = fraction(ranks->max, elapsed), mpi = balance * communication;
    if (mpi == 0 || overall_balance == 0)
        return;
    add(list, (struct efficiency){"mpi_parallel", "MPI parallel efficiency", "parallel",
                                  "The share of the ranks' time spent outside MPI.", mpi});
    add(list,
        (struct efficiency){"mpi_load_balance", "MPI load balance", "mpi_parallel",
                            "The average rank's time outside MPI, over the largest.", balance});
    add(list,
        (struct efficiency){"mpi_communication", "MPI communication", "mpi_parallel",
                            "The largest time outside MPI, over the run time.", communication});
    add_network_factors(list, analysis, ranks, "mpi_communication");
    add(list, (struct efficiency){"omp_parallel", "OpenMP parallel efficiency", "parallel",
                                  "The parallel efficiency, over that of MPI.", overall / mpi});
    add(list, (struct efficiency){"omp_load_balance", "OpenMP load balance", "omp_parallel",
                                  "The load balance, over that of MPI. It can exceed 1.",
                                  overall_balance / balance});
    add(list, (struct efficiency){"omp_communication", "OpenMP communication", "omp_parallel",
                                  "The communication efficiency, over that of MPI.",
                                  overall / overall_balance / communication});
}

struct efficiencies explain_efficiencies(const struct analysis *analysis)
{
    struct usages usages = find_usages(analysis);
    double without_io = fraction(usages.computing.sum, usages.busy.sum);
    bool has_io = without_io < 1 - NOTABLE_IO;
    struct usage threads = has_io ? usages.busy : usages.computing, ranks = usages.ranks;
    struct efficiencies list = {0};
    double elapsed = analysis_work(analysis);
    if (threads.count < 2 || elapsed == 0)
        return list;

    double balance = fraction(threads.sum / threads.count, threads.max);
    double communication = fraction(threads.max, elapsed);
    add(&list, (struct efficiency){"parallel", "Parallel efficiency", NULL,
                                   "The share of all threads' time spent computing.",
                                   balance * communication * (has_io ? without_io : 1)});
    add(&list,
        (struct efficiency){
            "load_balance", "Load balance", "parallel",
            has_io ? "The average thread's time in computation and file I/O, over the largest."
                   : "The average thread's computing time, over the largest.",
            balance});
    add(&list, (struct efficiency){
                   "communication", "Communication", "parallel",
                   has_io ? "The largest time in computation and file I/O, over the run time."
                          : "The largest computing time, over the run time.",
                   communication});
    if (ranks.count > 1 && threads.count > ranks.count)
        add_hybrid_factors(&list, analysis, &ranks, elapsed);
    else if (ranks.count > 1)
        add_network_factors(&list, analysis, &threads, "communication");
    if (has_io)
        add(&list,
            (struct efficiency){"file_io", "File I/O", "parallel",
                                "The time in computation, over that in computation and file I/O.",
                                without_io});
    return list;
}
