#include "result/cores.h"

#include "common/json.h"
#include "result/crowding.h"
#include "result/members.h"

/* What a hypervisor or interrupts take from a running thread looks like sleep. */
static const double STOLEN = 0.15;
/* Of the run: less sleep than this says nothing. */
static const double LITTLE_SLEEP = 0.05;
/* Of the computation: how closely the time awake must match the time in the threads' runtime. */
static const double MATCH = 0.2;
static const double NOTABLE_WAIT = 0.2, NOTABLE_SECONDS = 0.1;

static double ticks_of(const struct instr_trace *trace, uint64_t nanoseconds)
{
    return round(1e-9 * (double)nanoseconds * (double)trace->ticks_per_second);
}

static json_t *thread_json(const struct instr_trace_location *location)
{
    const struct instr_core_use *use = &location->cores;
    json_t *thread =
        json_pack("{s:I, s:f, s:f}", "thread", (json_int_t)location->thread, "observed",
                  (double)use->observed / 1e9, "processor_time", (double)use->running / 1e9);
    if (use->waiting != INSTR_UNKNOWN_WAIT)
        instr_json_set_number(thread, "core_wait", (double)use->waiting / 1e9);
    instr_json_set_text(thread, "affinity", use->affinity);
    return thread;
}

static json_t *process_json(const struct instr_trace *trace,
                            const struct instr_trace_process *process)
{
    const struct instr_placement *placement = &process->placement;
    json_t *threads = json_array();
    for (uint32_t i = 0; i < process->location_count; i++)
        if (trace->locations[process->first_location + i].cores.observed)
            json_array_append_new(threads,
                                  thread_json(&trace->locations[process->first_location + i]));
    json_t *object = json_pack("{s:I, s:o, s:f}", "rank", (json_int_t)process->rank, "host",
                               instr_json_text(trace->nodes[process->node].name), "processor_time",
                               (double)placement->running / 1e9);
    if (placement->host_cores)
        instr_json_set_integer(object, "host_cores", placement->host_cores);
    if (placement->quota)
        instr_json_set_number(object, "quota", (double)placement->quota / 1e3);
    instr_json_set_text(object, "launcher", placement->launcher);
    json_object_set_new(object, "threads", threads);
    return object;
}

/* The root under which the location spent most time. */
static uint32_t root_of(const struct result *result, uint32_t location)
{
    const struct paths *paths = result->locations[location];
    const struct path *longest = &paths->items[PATH_ROOT];
    for (uint32_t i = PATH_ROOT + 1; i < paths->count; i++)
        longest = paths->items[i].time >= longest->time ? &paths->items[i] : longest;
    uint32_t root = longest->global;
    while (result->tree->items[root].parent != NONE)
        root = result->tree->items[root].parent;
    return root;
}

void cores_add(struct result *result)
{
    const struct instr_trace *trace = result->trace;
    bool knows_waits = false;
    cube_each_location (i, result->band) {
        const struct instr_core_use *use = &trace->locations[i].cores;
        if (use->observed)
            result_add(result, METRIC_PROCESSOR_TIME, root_of(result, i), i,
                       ticks_of(trace, use->running));
        knows_waits |= use->observed && use->waiting != INSTR_UNKNOWN_WAIT;
    }
    result_settle(result);
    if (exchange_any(result->band.exchange, knows_waits))
        result->ids[METRIC_CORE_WAIT] = instr_catalog_define(result->cube, METRIC_CORE_WAIT);
    cube_each_location (i, result->band) {
        const struct instr_core_use *use = &trace->locations[i].cores;
        if (use->observed && use->waiting != INSTR_UNKNOWN_WAIT)
            result_add(result, METRIC_CORE_WAIT, root_of(result, i), i,
                       ticks_of(trace, use->waiting));
    }
    result_settle(result);

    json_t *processes = json_array();
    for (uint32_t i = 0; exchange_rank(result->band.exchange) == 0 && i < trace->process_count; i++)
        if (trace->processes[i].placement.running)
            json_array_append_new(processes, process_json(trace, &trace->processes[i]));
    if (json_array_size(processes) > 0)
        members_store(result->cube, "instr.cores.json",
                      json_pack("{s:i, s:O}", "version", 1, "processes", processes));
    json_decref(processes);
}

struct core_times *cores_times(const struct instr_trace *trace, double least)
{
    struct core_times *times = instr_alloc(trace->location_count, sizeof *times);
    double waiting = 0;
    for (uint32_t i = 0; i < trace->location_count; i++) {
        const struct instr_core_use *use = &trace->locations[i].cores;
        if (!use->observed || use->waiting == INSTR_UNKNOWN_WAIT)
            continue;
        times[i] = (struct core_times){.observed = ticks_of(trace, use->observed),
                                       .running = ticks_of(trace, use->running),
                                       .waiting = ticks_of(trace, use->waiting)};
        waiting += times[i].waiting;
    }
    if (waiting >= least)
        return times;
    free(times);
    return NULL;
}

/* MPI is taken to spin. */
static double awake_outside_mpi(const struct core_times *thread)
{
    return thread->running + thread->waiting - thread->in_mpi;
}

static double time_in_runtime(const struct core_times *thread)
{
    return fmax(0, thread->observed - thread->computing - thread->in_mpi);
}

/* Threads that wait for each other may spin or sleep. If spinning would account for all the time
 * that a process's threads were awake, it is taken to. */
void cores_find_sleep(const struct instr_trace *trace, struct core_times *times)
{
    for (uint32_t i = 0; i < trace->process_count; i++) {
        struct core_times *first = &times[trace->processes[i].first_location],
                          *end = first + trace->processes[i].location_count;
        double mismatch = 0, computing = 0;
        for (const struct core_times *thread = first; thread < end; thread++) {
            mismatch += fabs(awake_outside_mpi(thread) - time_in_runtime(thread));
            computing += thread->computing;
        }
        for (struct core_times *thread = first; thread < end; thread++) {
            double spun = mismatch < MATCH * computing ? time_in_runtime(thread) : 0;
            double awake = awake_outside_mpi(thread) + STOLEN * thread->running - spun;
            thread->awake = fmax(0, fmin(thread->computing, awake));
        }
    }
}

bool cores_mostly_slept(const struct instr_trace *trace, const struct core_times *times,
                        const double *weights)
{
    double slept = 0, ran = 0, run_time = 0;
    for (uint32_t i = 0; i < trace->location_count; i++) {
        const struct core_times *thread = &times[i];
        run_time = fmax(run_time, thread->observed);
        if (thread->computing <= 0 || thread->running <= 0)
            continue;
        double awake = weights[i] * thread->awake / thread->computing;
        slept += weights[i] - awake;
        ran += awake * thread->running / (thread->running + thread->waiting);
    }
    return slept > ran && slept > LITTLE_SLEEP * run_time;
}

static void add_times(const struct result *result, uint32_t location, struct core_times *thread)
{
    instr_vec_each (path, result->locations[location]) {
        enum instr_metric time_class = result->tree->items[path->global].time_class;
        double ticks = fmax(0, (double)(int64_t)path->time);
        if (time_class == METRIC_COMP)
            thread->computing += ticks;
        else if (instr_catalog_within(time_class, METRIC_MPI) && time_class != METRIC_MPI_INIT_EXIT)
            thread->in_mpi += ticks;
    }
    thread->computing = fmin(thread->computing, fmax(0, thread->observed - thread->in_mpi));
}

/* A profile has no critical path. Each thread counts by its share of the computation instead. */
void cores_add_note(const struct result *result, json_t *notes)
{
    const struct instr_trace *trace = result->trace;
    double least = NOTABLE_SECONDS * (double)trace->ticks_per_second;
    struct core_times *times = result->tree->count > 0 ? cores_times(trace, least) : NULL;
    if (!times)
        return;
    double computing = 0, longest = 0, waiting = 0, observed = 0;
    for (uint32_t i = 0; i < trace->location_count; i++) {
        add_times(result, i, &times[i]);
        computing += times[i].computing;
        longest = fmax(longest, times[i].computing);
    }
    cores_find_sleep(trace, times);

    double *weights = instr_alloc(trace->location_count, sizeof *weights);
    uint32_t worst = 0;
    for (uint32_t i = 0; i < trace->location_count; i++) {
        double share = times[i].computing / fmax(1, computing);
        weights[i] = share * longest;
        waiting += share * times[i].waiting;
        observed += share * times[i].observed;
        if (weights[i] * times[i].waiting > weights[worst] * times[worst].waiting)
            worst = i;
    }
    if (waiting >= NOTABLE_WAIT * observed && waiting >= least &&
        !cores_mostly_slept(trace, times, weights)) {
        struct crowding crowding = crowding_explain(trace, worst);
        char *text =
            instr_format("Threads waited for a core for %.0f%% of their time, which the "
                         "times of this profile include. %s %s",
                         fmin(100, 100 * waiting / observed), crowding.cause, crowding.advice);
        json_array_append_new(
            notes, json_pack("{s:s, s:o}", "level", "warning", "text", instr_json_text(text)));
        free(text);
        crowding_free(&crowding);
    }
    free(weights);
    free(times);
}
