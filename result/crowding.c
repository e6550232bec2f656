#include "result/crowding.h"

#include "common/ranges.h"
#include "common/text.h"
#include "common/vec.h"

#include <math.h>
#include <sched.h>
#include <sys/param.h>

enum { MOST_RANGES = 6 };

/* A thread counts as a rival if it was awake for this much of the time that the other waited. */
static const double RIVAL = 0.25;
/* A quota was the limit if this much of it was used. */
static const double EXHAUSTED = 0.7;

typedef struct {
    cpu_set_t parts[INSTR_MOST_CORES / CPU_SETSIZE];
} core_set;

/* Some threads of one host, and the cores that they may use. */
struct crowd {
    core_set cores;
    bool *members;
    uint32_t threads, processes;
    uint32_t most_threads; /* in one process */
    bool has_unseen;       /* threads without a location, whose number is an estimate */
    double running;
};

enum reach { WITHIN_CORES, ON_CORES, ON_HOST };

static core_set cores_of(const struct instr_trace_location *location)
{
    core_set set = {0};
    const char *rest = location->cores.affinity;
    for (struct instr_range range; instr_range_next(&rest, &range);)
        for (uint32_t core = range.first; core <= range.last && core < INSTR_MOST_CORES; core++)
            CPU_SET_S(core, sizeof set, set.parts);
    return set;
}

static uint32_t count_cores(const core_set *set)
{
    return (uint32_t)CPU_COUNT_S(sizeof *set, set->parts);
}

static bool is_reached(const core_set *own, const core_set *other, enum reach reach)
{
    core_set common;
    CPU_AND_S(sizeof common, common.parts, own->parts, other->parts);
    return reach == ON_HOST || (count_cores(&common) > 0 &&
                                (reach == ON_CORES || count_cores(&common) == count_cores(other)));
}

static void gather_process(struct crowd *crowd, const struct instr_trace *trace,
                           const struct instr_trace_process *process,
                           const struct instr_trace_location *victim, enum reach reach)
{
    core_set own = cores_of(victim);
    uint32_t threads = 0;
    double seen = 0, longest = 1;
    for (uint32_t i = process->first_location;
         i < process->first_location + process->location_count; i++) {
        const struct instr_core_use *use = &trace->locations[i].cores;
        seen += (double)use->running;
        core_set other = cores_of(&trace->locations[i]);
        if (use->waiting == INSTR_UNKNOWN_WAIT || !is_reached(&own, &other, reach) ||
            (double)use->running + (double)use->waiting < RIVAL * (double)victim->cores.waiting)
            continue;
        CPU_OR_S(sizeof other, crowd->cores.parts, crowd->cores.parts, other.parts);
        crowd->members[i] = true;
        longest = fmax(longest, (double)use->running);
        threads++;
    }
    if (threads == 0)
        return;
    /* Threads that the run does not show are taken to be like the busiest that it does. */
    double unseen = fmin(INSTR_MOST_CORES, ((double)process->placement.running - seen) / longest);
    if (unseen >= 0.5) {
        threads += (uint32_t)round(unseen);
        crowd->has_unseen = true;
    }
    crowd->threads += threads;
    crowd->processes++;
    crowd->most_threads = MAX(crowd->most_threads, threads);
    crowd->running += fmax(seen, (double)process->placement.running);
}

static struct crowd gather(const struct instr_trace *trace,
                           const struct instr_trace_location *victim, enum reach reach)
{
    struct crowd crowd = {.members = instr_alloc(trace->location_count, sizeof(bool))};
    for (uint32_t i = 0; i < trace->process_count; i++)
        if (trace->processes[i].node == trace->processes[victim->process].node)
            gather_process(&crowd, trace, &trace->processes[i], victim, reach);
    return crowd;
}

static bool is_crowded(const struct crowd *crowd)
{
    return crowd->threads > count_cores(&crowd->cores);
}

static void add_cores(struct instr_text *text, const core_set *set)
{
    INSTR_VEC(uint32_t) cores = {0};
    for (uint32_t core = 0; core < INSTR_MOST_CORES; core++)
        if (CPU_ISSET_S(core, sizeof *set, set->parts))
            instr_vec_push(&cores, core);
    instr_text_add_ranges(text, "core", cores.items, cores.count, MOST_RANGES);
    instr_vec_free(&cores);
}

/* "ranks 0-3", "4 threads of rank 0" or "2 threads". */
static void add_crowd(struct instr_text *text, const struct instr_trace *trace,
                      const struct crowd *crowd)
{
    bool names_threads = crowd->threads > crowd->processes || trace->mpi_size == 0 ||
                         trace->location_count > trace->process_count;
    if (names_threads)
        instr_text_printf(text, "%s%u thread%s%s", crowd->has_unseen ? "about " : "",
                          crowd->threads, crowd->threads == 1 ? "" : "s",
                          trace->mpi_size ? " of " : "");
    INSTR_VEC(uint32_t) ranks = {0};
    for (uint32_t i = 0; trace->mpi_size && i < trace->location_count; i++) {
        uint32_t rank = trace->processes[trace->locations[i].process].rank;
        if (crowd->members[i] && (ranks.count == 0 || instr_vec_last(&ranks) != rank))
            instr_vec_push(&ranks, rank);
    }
    if (ranks.count > 0)
        instr_text_add_ranges(text, "rank", ranks.items, ranks.count, MOST_RANGES);
    instr_vec_free(&ranks);
}

static bool is_launcher(const struct instr_placement *placement, const char *name)
{
    return placement->launcher && strcmp(placement->launcher, name) == 0;
}

/* The options that give each rank `threads` cores, and put `ranks` on a node unless that is 0. */
static bool add_options(struct instr_text *text, const struct instr_placement *placement,
                        const char *before, uint32_t threads, uint32_t ranks)
{
    if (is_launcher(placement, "openmpi")) {
        instr_text_printf(text,
                          ranks ? "%s`mpirun --map-by ppr:%u:node" : "%s`mpirun --map-by slot",
                          before, ranks);
        instr_text_printf(text, ":PE=%u --bind-to core`", threads);
    } else if (is_launcher(placement, "mpich")) {
        instr_text_printf(text, ranks ? "%s`mpiexec -ppn %u" : "%s`mpiexec", before, ranks);
        instr_text_printf(text, " -bind-to core:%u`", threads);
    } else if (is_launcher(placement, "slurm")) {
        instr_text_printf(text, ranks ? "%s`srun --ntasks-per-node=%u" : "%s`srun", before, ranks);
        instr_text_printf(text, " --cpus-per-task=%u --cpu-bind=cores`", threads);
    } else {
        return false;
    }
    return true;
}

static void advise_fewer(struct instr_text *text, const struct instr_placement *placement,
                         const struct crowd *host)
{
    uint32_t cores = (uint32_t)placement->host_cores;
    uint32_t threads = MIN(host->most_threads, cores), ranks = cores / threads;
    if (host->processes <= cores) {
        instr_text_printf(text, "Start fewer threads, as with OMP_NUM_THREADS=%u, or ",
                          cores / host->processes);
        instr_text_add(text, host->most_threads > cores ? "use a host with more cores"
                                                        : "use more nodes");
    } else {
        instr_text_add(text, "Start fewer ranks, or use more nodes");
    }
    if (host->processes > cores || host->most_threads <= cores)
        add_options(text, placement, ": ", threads, ranks);
    if (host->processes > cores && host->most_threads > cores)
        instr_text_printf(text, ", and set OMP_NUM_THREADS=%u", threads);
    instr_text_add(text, ".");
}

static void advise_binding(struct instr_text *text, const struct instr_placement *placement,
                           const struct crowd *host)
{
    const char *pinning = placement->pinning && host->most_threads > 1 ? placement->pinning : "";
    uint32_t threads = host->most_threads;
    if (host->processes > 0 && placement->host_cores >= host->processes)
        threads = MIN(threads, placement->host_cores / host->processes);
    instr_text_add(text, "Give each thread a core of its own");
    add_options(text, placement, ": ", threads, 0);
    instr_text_add(text, ".");
    if (host->threads > placement->host_cores && threads < host->most_threads)
        instr_text_printf(text, " Start fewer threads, as with OMP_NUM_THREADS=%u.", threads);
    if (instr_starts_with(pinning, "OMP_"))
        instr_text_add(text, " Set OMP_PLACES=cores and OMP_PROC_BIND=spread.");
    else if (*pinning)
        instr_text_printf(text, " Replace %s by OMP_PLACES=cores and OMP_PROC_BIND=spread.",
                          pinning);
    instr_text_add(text, " Widen any taskset, numactl or cpuset that the program runs under.");
}

/* Returns the crowd that it speaks of. */
static struct crowd *explain(const struct instr_trace *trace,
                             const struct instr_trace_location *victim, struct crowd crowds[],
                             struct instr_text *cause, struct instr_text *advice)
{
    const struct instr_trace_process *process = &trace->processes[victim->process];
    const struct instr_placement *placement = &process->placement;
    const char *host_name = trace->nodes[process->node].name;
    struct crowd *host = &crowds[ON_HOST];
    struct crowd *near = &crowds[is_crowded(&crowds[WITHIN_CORES]) ? WITHIN_CORES : ON_CORES];
    uint32_t cores = (uint32_t)placement->host_cores;

    double quota = (double)placement->quota / 1000;
    if (quota > 0 && quota < MIN(host->threads, count_cores(&host->cores)) &&
        host->running >= EXHAUSTED * quota * (double)victim->cores.waiting) {
        instr_text_printf(cause, "A CPU quota allows the time of %g core%s for ", quota,
                          quota == 1 ? "" : "s");
        add_crowd(cause, trace, host);
        instr_text_printf(cause, " on %s.", host_name);
        instr_text_printf(advice,
                          "Raise the quota of the container or control group, as with `docker run "
                          "--cpus=%u`.",
                          host->threads);
        return host;
    }
    bool spares_cores =
        is_crowded(near) && count_cores(&host->cores) < cores && host->processes <= cores;
    if (cores > 0 && host->threads > cores && !spares_cores) {
        instr_text_printf(cause, "Host %s has %u core%s for ", host_name, cores,
                          cores == 1 ? "" : "s");
        add_crowd(cause, trace, host);
        instr_text_add(cause, ".");
        advise_fewer(advice, placement, host);
        return host;
    }
    if (is_crowded(near)) {
        instr_text_add(cause, "Pinning confines ");
        add_crowd(cause, trace, near);
        instr_text_add(cause, " to ");
        add_cores(cause, &near->cores);
        instr_text_printf(cause, cores ? " of %s, which has %u cores." : " of %s.", host_name,
                          cores);
        advise_binding(advice, placement, host);
        return near;
    }
    instr_text_printf(cause, "Something else probably used the cores of %s", host_name);
    if (near->threads > 0) {
        instr_text_add(cause, ": the job had only ");
        add_crowd(cause, trace, near);
        instr_text_add(cause, " on ");
        add_cores(cause, &near->cores);
    }
    instr_text_add(cause, ".");
    instr_text_add(advice,
                   is_launcher(placement, "slurm")
                       ? "Ask for whole nodes, with `sbatch --exclusive`, and measure again."
                       : "Look for other busy processes with `top`, and measure again "
                         "without them.");
    if (near->threads > 1) /* the kernel may have left them on one core */
        instr_text_add(advice, " If that does not help, pin each thread to a core of its own.");
    return near->threads > 0 ? near : host;
}

struct crowding crowding_explain(const struct instr_trace *trace, uint32_t location)
{
    struct crowd crowds[ON_HOST + 1];
    for (enum reach reach = 0; reach <= ON_HOST; reach++)
        crowds[reach] = gather(trace, &trace->locations[location], reach);
    struct instr_text cause = {0}, advice = {0};
    const struct crowd *chosen =
        explain(trace, &trace->locations[location], crowds, &cause, &advice);
    for (enum reach reach = 0; reach <= ON_HOST; reach++)
        if (&crowds[reach] != chosen)
            free(crowds[reach].members);
    return (struct crowding){instr_text_take(&cause), instr_text_take(&advice), chosen->members};
}

void crowding_free(struct crowding *crowding)
{
    free(crowding->cause);
    free(crowding->advice);
    free(crowding->involved);
}
