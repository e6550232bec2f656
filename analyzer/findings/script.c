#include "analyzer/findings/script.h"

#include "analyzer/findings/sampled.h"
#include "trace/format/script.h"

#include <math.h>

static const struct instr_trace_region *region_at(const struct analysis *analysis, uint32_t path)
{
    uint32_t region = path == NONE ? NONE : analysis->tree.items[path].region;
    return region == NONE ? NULL : region_of(analysis->trace, region);
}

bool script_is_function(const struct analysis *analysis, uint32_t path)
{
    const struct instr_trace_region *region = region_at(analysis, path);
    return region && region->paradigm == INSTR_PARADIGM_SAMPLING &&
           strcmp(region->description, INSTR_SCRIPT_FUNCTION) == 0;
}

static bool is_samples(const struct analysis *analysis, uint32_t path)
{
    uint32_t region = analysis->tree.items[path].region;
    return region != NONE && analysis->traits[region].kind == REGION_SAMPLES;
}

/* Python's own modules and installed packages; or code without a file, such as "<string>". */
static bool is_library(const char *file)
{
    return file[0] == '<' || strstr(file, "/site-packages/") || strstr(file, "/dist-packages/") ||
           strstr(file, "/lib/python3.") || strstr(file, "/lib64/python3.");
}

static bool is_users_function(const struct analysis *analysis, uint32_t path)
{
    return script_is_function(analysis, path) && !is_library(region_at(analysis, path)->file);
}

static bool is_significant(double excess, double samples)
{
    return excess >= FEWEST_SAMPLES && excess >= DEVIATIONS * sqrt(samples);
}

struct support {
    double samples, estimated, measured; /* the last two are ticks of work */
};

static struct support support_on(const struct analysis *analysis, uint32_t location,
                                 uint32_t within)
{
    struct support found = {0};
    const struct paths *paths = &analysis->locations[location].paths;
    for (uint32_t k = PATH_ROOT; k < paths->count; k++) {
        const struct path *path = &paths->items[k];
        if (!path_holds(analysis, within, path->global))
            continue;
        if (is_samples(analysis, path->global))
            found.samples += (double)path->visits;
        else if (script_is_function(analysis, path->global))
            found.estimated += (double)path->time;
        else if (is_work(analysis, path->global))
            found.measured += (double)path->time;
    }
    return found;
}

bool script_supports(const struct analysis *analysis, uint32_t path, double excess)
{
    if (!script_is_function(analysis, path))
        return true;
    struct support most = {0};
    double least_measured = INFINITY;
    exchange_in_turn (analysis->share.exchange, EXCHANGE_ONE(most), EXCHANGE_ONE(least_measured))
        each_held_location (i, analysis) {
            struct support own = support_on(analysis, i, path);
            if (own.estimated + own.measured > most.estimated + most.measured)
                most = own;
            if (is_master(analysis, i))
                least_measured = fmin(least_measured, own.measured);
        }
    return most.estimated <= excess / 4 || most.measured - least_measured >= excess / 2 ||
           is_significant(fmin(1, excess / most.estimated) * most.samples, most.samples);
}

/* Leaves a library's functions, BLAS calls and blocking, but not for a function that waits too. */
static uint32_t users_side(const struct analysis *analysis, uint32_t path, uint32_t wait)
{
    const struct call_path *tree = analysis->tree.items;
    uint32_t entry = path;
    while (!is_users_function(analysis, entry) &&
           script_is_function(analysis, tree[entry].parent) &&
           !path_holds(analysis, tree[entry].parent, wait))
        entry = tree[entry].parent;
    /* A program that is installed as a package is all library. */
    return is_users_function(analysis, entry) || is_users_function(analysis, tree[entry].parent)
               ? entry
               : path;
}

uint32_t script_choose_cause(struct finding *finding, const struct analysis *analysis,
                             uint32_t path)
{
    struct cause *cause = &finding->cause;
    const double *blame = finding->suspect.blame;
    double per_blame = finding->loss.longest / finding->loss.ticks;
    uint32_t chosen = users_side(analysis, path, finding->loss.path);
    for (;; chosen = analysis->tree.items[chosen].parent) {
        cause->is_own &= chosen == path;
        double blamed = cause->is_own ? blame[chosen] : blame_within(analysis, blame, chosen);
        if (analysis->tree.items[chosen].parent == NONE ||
            script_supports(analysis, chosen, blamed * per_blame))
            break;
    }
    if (chosen != path && path_holds(analysis, chosen, cause->scope))
        cause->scope = chosen;
    return chosen;
}

/* Adds up the culprits' samples by line, in the user's functions, and how many more they are than
 * those of the other sampled threads. Both are means. */
struct line {
    double samples, excess;
};

static void tally_lines(const struct cause *cause, const struct analysis *analysis,
                        struct line *lines, struct line *all)
{
    double threads[2] = {0, 0};
    for (uint32_t i = 0; i < analysis->trace->location_count; i++)
        threads[cause->culprits[i]] += is_master(analysis, i);
    exchange_in_turn (analysis->share.exchange,
                      EXCHANGE_ARRAY(lines, analysis->trace->callsite_count), EXCHANGE_ONE(*all))
        each_held_location (i, analysis) {
            const struct paths *paths = &analysis->locations[i].paths;
            for (uint32_t k = PATH_ROOT + 1; is_master(analysis, i) && k < paths->count; k++) {
                const struct path *path = &paths->items[k];
                uint32_t function = paths->items[path->parent].global;
                if (!is_samples(analysis, path->global) || !cause_covers(analysis, cause, function))
                    continue;
                double mean = (double)path->visits / threads[cause->culprits[i]];
                struct line part = {cause->culprits[i] ? mean : 0,
                                    cause->culprits[i] ? mean : -mean};
                all->samples += cause->culprits[i] ? (double)path->visits : 0;
                all->excess += part.excess;
                if (path->site != NONE && is_users_function(analysis, function)) {
                    lines[path->site].samples += part.samples;
                    lines[path->site].excess += part.excess;
                }
            }
        }
}

void script_add_evidence(struct instr_text *text, json_t *object, const struct cause *cause,
                         const struct analysis *analysis)
{
    const struct instr_trace *trace = analysis->trace;
    struct line *lines = instr_alloc(trace->callsite_count + 1, sizeof *lines), all = {0};
    tally_lines(cause, analysis, lines, &all);
    uint32_t best = 0;
    for (uint32_t i = 1; i < trace->callsite_count; i++)
        best = lines[i].excess > lines[best].excess ? i : best;
    bool stands_out = 2 * lines[best].excess > all.excess &&
                      is_significant(lines[best].excess, lines[best].samples);
    if (all.samples >= FEWEST_SAMPLES)
        evidence_describe(text, object, trace, all.samples, stands_out ? best : NONE);
    free(lines);
}

void script_drop_doubtful(const struct result *result, double *by_region)
{
    const struct analysis *analysis = result->analysis;
    double *visits = result_by_path(result, METRIC_VISITS, false);
    double *samples = instr_alloc(result->cube->region_count, sizeof *samples);
    for (uint32_t i = 1; i < analysis->tree.count; i++)
        if (is_samples(analysis, i) && analysis->tree.items[i].parent != NONE)
            samples[result->cube->cnodes[analysis->tree.items[i].parent].region] += visits[i];
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        uint32_t region = result->cube->cnodes[i].region;
        if (script_is_function(analysis, i) && samples[region] < FEWEST_SAMPLES)
            by_region[region] = 0;
    }
    free(samples);
    free(visits);
}
