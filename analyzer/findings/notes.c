/* Notes on how the measurement itself bears on the result. */
#include "analyzer/findings/notes.h"

#include "analyzer/findings/words.h"
#include "common/terminal.h"
#include "result/uncounted.h"

#include <stdarg.h>

enum { MOST_THROTTLED = 8, MANY_INSTANCES = 10000 };

static const double LARGE_OVERHEAD = 0.05, NOTABLE_OVERHEAD = 0.01, LONG_START = 0.2;
static const double TINY_SECONDS = 20e-6;

/* What a parallel region costs beyond its events: the cache lines that its threads pass each other.
 * A run cannot measure this by itself; the figure is from bench/overhead.sh on LULESH. */
static const double REGION_SECONDS = 0.8e-6;

void notes_add(struct notes *notes, bool is_warning, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    json_array_append_new(notes->list,
                          json_pack("{s:s, s:o}", "level", is_warning ? "warning" : "info", "text",
                                    instr_json_text(text)));
}

static void add_throttled(struct notes *notes, const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    struct instr_text names = {0};
    size_t count = 0;
    for (uint32_t i = 0; i < trace->region_count; i++) {
        if (!trace->regions[i].throttled || count++ >= MOST_THROTTLED)
            continue;
        instr_text_add(&names, count > 1 ? ", " : "");
        instr_text_add(&names, analysis->labels[i]);
    }
    if (count > MOST_THROTTLED)
        instr_text_printf(&names, " and %zu more", count - MOST_THROTTLED);
    if (count > 0)
        notes_add(notes, false,
                  "Throttled as frequent and short, and counted with their callers everywhere: %s.",
                  names.data);
    instr_text_free(&names);
}

/* Adds `factor` times each location's value to its `seconds`. */
static void add_costs(const struct result *result, enum instr_metric metric, cube_id path,
                      double factor, double *seconds)
{
    uint32_t count = result->analysis->trace->location_count;
    double *values = instr_alloc(count, sizeof *values);
    cube_location_totals(result->cube, result->ids[metric], path, path == CUBE_NONE, values);
    for (uint32_t i = 0; i < count; i++)
        seconds[i] += factor * values[i];
    free(values);
}

/* Polls, tiny calls on files and callers have far fewer events than visits. */
static double events_in_part(const struct analysis *analysis, uint32_t index)
{
    const struct location *location = &analysis->locations[index];
    if (!analysis->part.has_spans && !analysis->part.holds)
        return (double)location->facts.events;
    double events = 0;
    for (uint32_t id = PATH_ROOT; id < location->paths.count; id++) {
        const struct region_traits *traits = traits_of(analysis, location, id);
        if (!traits->polls && traits->kind != REGION_IO && traits->kind != REGION_CALLER)
            events +=
                (traits->kind == REGION_PLAIN ? 2 : 3) * (double)location->paths.items[id].visits;
    }
    return events;
}

/* The seconds that measuring took from the location that it held up most. Others wait for it. */
static double worst_overhead(const struct result *result, double event_seconds)
{
    const struct analysis *analysis = result->analysis;
    double *seconds = instr_alloc(analysis->trace->location_count, sizeof *seconds), worst = 0;
    add_costs(result, METRIC_OVERHEAD, CUBE_NONE, analysis_seconds(analysis, 1), seconds);
    for (uint32_t path = 0; path < analysis->tree.count; path++) {
        uint32_t region = analysis->tree.items[path].region;
        if (region != NONE && region_of(analysis->trace, region)->role == INSTR_ROLE_PARALLEL)
            add_costs(result, METRIC_VISITS, path, REGION_SECONDS, seconds);
    }
    each_held_location (i, analysis)
        worst = fmax(worst, seconds[i] + events_in_part(analysis, i) * event_seconds);
    free(seconds);
    exchange_max_real(analysis->share.exchange, &worst, 1);
    return worst;
}

static void add_overhead(struct notes *notes, const struct result *result,
                         const struct findings *findings)
{
    const struct analysis *analysis = result->analysis;
    const char *recorded = instr_trace_metadata(analysis->trace, INSTR_META_EVENT_COST);
    double cost_ns, run_time = analysis_seconds(analysis, analysis_ticks(analysis));
    if (!recorded || !instr_parse_double(recorded, &cost_ns) || run_time == 0)
        return;
    notes->overhead = fmin(1, worst_overhead(result, cost_ns * 1e-9) / run_time);
    double smallest =
        findings->count == 0
            ? 1
            : analysis_seconds(analysis, findings->items[findings->count - 1].gain) / run_time;
    struct instr_text share = {0};
    words_add_percent(&share, notes->overhead);
    if (notes->overhead >= LARGE_OVERHEAD ||
        (notes->overhead >= NOTABLE_OVERHEAD && 2 * notes->overhead >= smallest))
        notes_add(
            notes, true,
            "Measuring took about %s of the run on the busiest thread, which could change the "
            "findings. `instr score` says what would reduce it.",
            share.data);
    else if (notes->overhead >= NOTABLE_OVERHEAD)
        notes_add(notes, false, "Measuring took about %s of the run on the busiest thread.",
                  share.data);
    instr_text_free(&share);
}

struct instances {
    double count, ticks, visits; /* the last two with all that lies below */
    uint32_t commonest;          /* a path */
};

static struct instances count_instances(const struct result *result, bool of_tasks)
{
    const struct analysis *analysis = result->analysis;
    double *visits = result_by_path(result, METRIC_VISITS, false);
    double *all_visits = result_by_path(result, METRIC_VISITS, true);
    double *time = result_by_path(result, METRIC_EXECUTION, true);
    double tiny = TINY_SECONDS * (double)analysis->trace->ticks_per_second;
    struct instances instances = {.commonest = NONE};
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        uint32_t region = analysis->tree.items[i].region;
        unsigned role =
            region == NONE ? INSTR_ROLE_UNKNOWN : region_of(analysis->trace, region)->role;
        bool is_task = role == INSTR_ROLE_TASK || role == INSTR_ROLE_TASK_UNTIED;
        if (!(of_tasks ? is_task : role == INSTR_ROLE_PARALLEL) || time[i] >= tiny * visits[i])
            continue;
        instances.count += visits[i];
        instances.ticks += time[i];
        instances.visits += all_visits[i];
        if (instances.commonest == NONE || visits[i] > visits[instances.commonest])
            instances.commonest = i;
    }
    free(time);
    free(all_visits);
    free(visits);
    return instances;
}

static void add_tiny(struct notes *notes, const struct result *result, bool of_tasks)
{
    struct instances tiny = count_instances(result, of_tasks);
    if (tiny.count < MANY_INSTANCES || (3 * tiny.visits < result_total(result, METRIC_VISITS) &&
                                        3 * tiny.ticks < result_total(result, METRIC_EXECUTION)))
        return;
    struct instr_text place = {0};
    words_add_place(&place, result->analysis, tiny.commonest, false);
    notes_add(
        notes, false,
        "Tiny %s dominate the trace: threads ran %s of them, of %s on average, most in %s. "
        "They cannot be left out without losing the waits; larger ones would cost less to run "
        "and to measure.",
        of_tasks ? "tasks" : "parallel regions", instr_count_text(tiny.count).text,
        instr_seconds_text(analysis_seconds(result->analysis, tiny.ticks / tiny.count)).text,
        place.data);
    instr_text_free(&place);
}

static void add_task_caveat(struct notes *notes, const struct analysis *analysis)
{
    instr_vec_each (path, &analysis->tree) {
        unsigned role = path->region == NONE ? INSTR_ROLE_UNKNOWN
                                             : region_of(analysis->trace, path->region)->role;
        if (role == INSTR_ROLE_TASK || role == INSTR_ROLE_TASK_UNTIED) {
            notes_add(
                notes, false,
                "Gains and predictions keep each task on its thread, and know only the dependences "
                "that left a thread idle. With tasks they are rough.");
            return;
        }
    }
}

static void add_start(struct notes *notes, const struct result *result)
{
    const struct analysis *analysis = result->analysis;
    double *time = result_by_path(result, METRIC_TIME, false), starting = 0;
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        starting += analysis->tree.items[i].time_class == METRIC_MPI_INIT_EXIT ? time[i] : 0;
    free(time);
    double share = (starting - result_total(result, METRIC_FINALIZE_WAIT)) /
                   fmax(1, result_total(result, METRIC_TIME));
    if (share >= LONG_START)
        notes_add(
            notes, false,
            "Starting and ending MPI took %.0f%% of this short run. The efficiencies leave it out.",
            100 * share);
}

struct notes notes_collect(const struct result *result, const struct findings *findings,
                           bool has_predictions)
{
    struct notes notes = {.list = json_array(), .overhead = -1};
    notes_add_faults(&notes, result->analysis);
    uncounted_add_notes(result, notes.list);
    add_overhead(&notes, result, findings);
    notes_add_blind_spots(&notes, result);
    add_throttled(&notes, result->analysis);
    if (has_predictions || findings->count > 0)
        add_task_caveat(&notes, result->analysis);
    add_tiny(&notes, result, true);
    add_tiny(&notes, result, false);
    if (!notes.is_partial)
        add_start(&notes, result);
    return notes;
}
