#include "analyzer/findings/files.h"

#include "analyzer/explain/replay.h"
#include "analyzer/findings/words.h"
#include "common/path.h"
#include "common/terminal.h"

#include <math.h>

/* Any program opens a file or two. */
static const double LEAST_SECONDS = 0.01;
/* Of the group's time: what a habit must take, and what a rank must have to be alone. */
static const double MUCH = 0.4, NEARLY_ALL = 0.9;
/* Calls are a habit from these numbers on, for each rank that makes them. */
static const double MANY_SYNCS = 4, MANY_OPENS = 100, MANY_SMALL = 1000;
static const double SMALL_BYTES = 4096;

enum habit { HABIT_SYNCS, HABIT_OPENS, HABIT_SMALL_CALLS, HABIT_ONE_RANK, HABIT_VOLUME };

static const struct {
    const char *word, *remedy;
} habits[] = {
    [HABIT_SYNCS] = {"syncs", "Not syncing would save up to "},
    [HABIT_OPENS] = {"opens", "Opening less often would save up to "},
    [HABIT_SMALL_CALLS] = {"small_calls", "Large blocks would save up to "},
    [HABIT_ONE_RANK] = {"one_rank", "Sharing it among the ranks would save up to "},
    [HABIT_VOLUME] = {"volume", "Avoiding it would save up to "},
};

struct diagnosis {
    enum habit habit;
    enum instr_metric metric; /* of the calls that show it */
    struct group_use moved;   /* the reading or the writing, whichever takes longer */
    double calls;             /* that make the habit */
    uint32_t path;            /* with the most time in `metric` */
    uint32_t lone_location;   /* of the rank that does it for all others, or NONE */
};

static double *ticks_by_path(const struct analysis *analysis, const struct file_group *group,
                             enum instr_metric metric)
{
    double *ticks = instr_alloc(analysis->tree.count, sizeof *ticks);
    instr_vec_each (use, &group->uses)
        ticks[use->path] += instr_catalog_within(use->time_class, metric) ? use->ticks : 0;
    return ticks;
}

static uint32_t heaviest_path(const struct analysis *analysis, const struct file_group *group,
                              enum instr_metric metric)
{
    double *ticks = ticks_by_path(analysis, group, metric);
    uint32_t path = largest_of(ticks, analysis->tree.count);
    free(ticks);
    return path;
}

void files_add_by_location(const struct file_group *group, double *ticks)
{
    instr_vec_each (use, &group->uses)
        ticks[use->location] += use->ticks;
}

struct loss files_loss(const struct result *result, const struct file_group *group)
{
    const struct analysis *analysis = result->analysis;
    double *ticks = ticks_by_path(analysis, group, METRIC_IO);
    double *by_location = instr_alloc(analysis->trace->location_count, sizeof *by_location);
    files_add_by_location(group, by_location);
    struct loss loss = {
        .metric = METRIC_IO,
        .path = largest_of(ticks, analysis->tree.count),
        .scope = deepest_holder(analysis, ticks, NEARLY_ALL),
        .ticks = group->ticks,
        .longest = by_location[largest_of(by_location, analysis->trace->location_count)],
        .shared = NONE,
        .files = group,
    };
    loss.path_ticks = ticks[loss.path];
    for (uint32_t i = 0; loss.path_ticks < NEARLY_ALL * loss.ticks && i < analysis->tree.count; i++)
        loss.spread += ticks[i] > 0;
    instr_vec_each (use, &group->uses)
        if (!analysis->tree.items[use->path].in_parallel)
            loss.idle_ticks += analysis->locations[use->location].facts.workers * use->ticks;
    if (analysis_seconds(analysis, loss.longest) < LEAST_SECONDS)
        loss.longest = 0;
    free(by_location);
    free(ticks);
    return loss;
}

/* A new array of the group's share in each path's time. */
static double *shares_by_path(const struct analysis *analysis, const struct file_group *group,
                              enum instr_metric metric)
{
    double *shares = ticks_by_path(analysis, group, metric);
    double *all = instr_alloc(analysis->tree.count, sizeof *all);
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ARRAY(all, analysis->tree.count))
        each_held_location (i, analysis) {
            const struct paths *paths = analysis->paths[i];
            for (uint32_t k = PATH_ROOT + 1; k < paths->count; k++)
                all[paths->items[k].global] += (double)paths->items[k].time;
        }
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        shares[i] = fmin(1, shares[i] / fmax(1, all[i]));
    free(all);
    return shares;
}

bool files_hold_path(const struct analysis *analysis, const struct file_group *group, uint32_t path)
{
    double *shares = shares_by_path(analysis, group, METRIC_IO);
    bool holds = shares[path] >= MUCH;
    free(shares);
    return holds;
}

static bool is_named(const struct analysis *analysis, uint32_t path, const char *part)
{
    return strstr(analysis_path_name(analysis, path), part) != NULL;
}

static double count_named(const struct analysis *analysis, const struct file_group *group,
                          const char *part)
{
    double calls = 0;
    instr_vec_each (use, &group->uses)
        calls += is_named(analysis, use->path, part) ? use->calls : 0;
    return calls;
}

/* Also counts the ranks that use the group. */
static uint32_t find_lone_location(const struct analysis *analysis, const struct file_group *group,
                                   double *ranks)
{
    const struct instr_trace *trace = analysis->trace;
    double *ticks = instr_alloc(trace->process_count, sizeof *ticks);
    double *bytes = instr_alloc(trace->process_count, sizeof *bytes);
    instr_vec_each (use, &group->uses) {
        ticks[trace->locations[use->location].process] += use->ticks;
        bytes[trace->locations[use->location].process] += use->bytes;
    }
    for (uint32_t i = 0; i < trace->process_count; i++)
        *ranks += ticks[i] > 0;
    uint32_t most = largest_of(ticks, trace->process_count);
    bool is_alone = analysis->master_count > 1 && ticks[most] >= NEARLY_ALL * group->ticks &&
                    bytes[most] >= NEARLY_ALL * file_group_sum(group, METRIC_IO).bytes;
    free(bytes);
    free(ticks);
    return is_alone ? trace->processes[most].first_location : NONE;
}

static struct diagnosis diagnose(const struct analysis *analysis, const struct file_group *group)
{
    struct group_use reading = file_group_sum(group, METRIC_IO_READING),
                     writing = file_group_sum(group, METRIC_IO_WRITING),
                     syncing = file_group_sum(group, METRIC_IO_SYNC),
                     managing = file_group_sum(group, METRIC_IO_META);
    double ranks = 0, opens = count_named(analysis, group, "open");
    struct diagnosis found = {
        .moved = reading.ticks > writing.ticks + syncing.ticks ? reading : writing,
        .lone_location = find_lone_location(analysis, group, &ranks),
    };
    double transfers = found.moved.calls;
    if (found.moved.time_class == METRIC_IO_WRITING)
        transfers -= count_named(analysis, group, "fflush");

    found.habit = found.lone_location != NONE ? HABIT_ONE_RANK : HABIT_VOLUME;
    found.metric = METRIC_IO;
    if (syncing.ticks >= MUCH * group->ticks && syncing.calls >= MANY_SYNCS * ranks) {
        found.habit = HABIT_SYNCS;
        found.metric = METRIC_IO_SYNC;
        found.calls = syncing.calls;
    } else if (managing.ticks >= MUCH * group->ticks && opens >= MANY_OPENS * ranks) {
        found.habit = HABIT_OPENS;
        found.metric = METRIC_IO_META;
        found.calls = opens;
    } else if (transfers >= MANY_SMALL * ranks && found.moved.bytes <= SMALL_BYTES * transfers) {
        found.habit = HABIT_SMALL_CALLS;
        /* Seeks between small calls are a part of the habit. */
        found.metric = managing.ticks > found.moved.ticks ? METRIC_IO : found.moved.time_class;
        found.calls = transfers;
    }
    found.path = heaviest_path(analysis, group, found.metric);
    return found;
}

double files_gain(const struct analysis *analysis, const struct file_group *group)
{
    struct diagnosis found = diagnose(analysis, group);
    bool balances = found.habit == HABIT_ONE_RANK;
    double *shares = shares_by_path(analysis, group, found.metric);
    struct scenario scenario = {instr_alloc(analysis->tree.count, sizeof *scenario.changes),
                                .changes_slices = !balances};
    for (uint32_t i = 0; i < analysis->tree.count; i++)
        scenario.changes[i] = (struct path_change){.slice_factor = balances ? 1 : 1 - shares[i],
                                                   .call_factor = 1,
                                                   .is_balanced = balances && shares[i] > 0};
    double gain = analysis_ticks(analysis) - replay(analysis, &scenario).run_time;
    free(scenario.changes);
    free(shares);
    /* A path that is balanced may serve other files too. */
    double ranks = analysis->master_count;
    return fmax(0, balances ? fmin(gain, group->ticks * (ranks - 1) / ranks) : gain);
}

void files_add_name(struct instr_text *text, const struct file_group *group)
{
    instr_text_add(text, instr_path_base(group->path));
    if (group->file_count > 1)
        instr_text_printf(text, " and %s other file%s",
                          instr_count_text(group->file_count - 1).text,
                          group->file_count > 2 ? "s" : "");
}

void files_add_remedy(struct instr_text *text, const struct analysis *analysis,
                      const struct file_group *group)
{
    instr_text_add(text, habits[diagnose(analysis, group).habit].remedy);
}

static void add_habit(struct instr_text *text, const struct analysis *analysis,
                      const struct file_group *group, const struct diagnosis *found)
{
    bool reads = found->moved.time_class == METRIC_IO_READING;
    if (found->lone_location != NONE)
        instr_text_printf(text, "Rank %u alone ", rank_of(analysis, found->lone_location));
    else
        instr_text_add(text, "The program ");
    instr_text_printf(text, reads ? "reads %s from " : "writes %s to ",
                      instr_bytes_text(found->moved.bytes).text);
    files_add_name(text, group);
    struct instr_quantity calls = instr_count_text(found->calls),
                          each =
                              instr_bytes_text(round(found->moved.bytes / fmax(1, found->calls)));
    if (found->habit == HABIT_SYNCS)
        instr_text_printf(text, ", and calls %s in a loop: %s times, after %s on average",
                          analysis_path_label(analysis, found->path), calls.text, each.text);
    else if (found->habit == HABIT_OPENS)
        instr_text_printf(text, ", and opens a file for every %s: %s times", each.text, calls.text);
    else if (found->habit == HABIT_SMALL_CALLS)
        instr_text_printf(text, " in %s small %s, of %s on average", calls.text,
                          reads ? "reads" : "writes", each.text);
    else if (found->habit == HABIT_ONE_RANK)
        instr_text_printf(text, ", for all %u ranks", analysis->master_count);
    instr_text_add(text, ".");
}

static const char *advice_for(const struct analysis *analysis, const struct diagnosis *found)
{
    bool reads = found->moved.time_class == METRIC_IO_READING;
    if (found->habit == HABIT_ONE_RANK)
        return reads ? "Let each rank read its own part, with MPI-IO or parallel HDF5."
                     : "Let each rank write its own part, with MPI-IO, parallel HDF5 or a file of "
                       "its own. Or let the others go on meanwhile.";
    if (found->habit != HABIT_SMALL_CALLS)
        return instr_catalog[found->habit == HABIT_VOLUME ? found->moved.time_class : found->metric]
            .advice;
    if (is_named(analysis, found->path, "fflush"))
        return "Flush less often, so that the stream's buffer can fill.";
    if (is_named(analysis, found->path, "printf") || is_named(analysis, found->path, "scanf"))
        return "Much of this is converting numbers. Use a binary format, in large blocks.";
    if (reads)
        return "Read large blocks into a buffer, and take the pieces from there.";
    uint32_t site = analysis->tree.items[found->path].site;
    if (site != NONE && strstr(analysis->trace->callsites[site].file, "libstdc++"))
        return "Flush less often: std::endl writes each line by itself, but '\\n' does not.";
    return "Collect the pieces in a buffer, and write large blocks.";
}

void files_describe(json_t *finding, const struct result *result, const struct file_group *group)
{
    const struct analysis *analysis = result->analysis;
    struct diagnosis found = diagnose(analysis, group);
    json_t *cause = json_pack("{s:s, s:O}", "metric", instr_catalog[found.metric].name, "ranks",
                              json_object_get(finding, "ranks"));
    words_set_place(cause, result, found.path);
    struct instr_text text = {0};
    add_habit(&text, analysis, group, &found);
    words_set_text(cause, "text", &text);
    json_object_set_new(finding, "cause", cause);
    json_object_set_new(finding, "advice", json_string(advice_for(analysis, &found)));
    json_object_set_new(finding, "io",
                        json_pack("{s:o, s:s}", "path", instr_json_text(group->path), "habit",
                                  habits[found.habit].word));
}
