/* Finds the work that made others wait, in the call tree. */
#include "analyzer/findings/findings.h"

#include "analyzer/findings/sampled.h"
#include "analyzer/findings/script.h"

#include <math.h>

/* Shares of the waiting. A cause explains at least the first; its scope holds the second. */
static const double CONVINCING = 0.15, NEARLY_ALL = 0.75;

bool has_working_callees(const struct analysis *analysis, uint32_t path)
{
    for (uint32_t i = path + 1; i < analysis->tree.items[path].end; i++) {
        if (is_work(analysis, i) && analysis->tree.items[i].host != path)
            return true;
    }
    return false;
}

bool team_has_tasks(const struct analysis *analysis, uint32_t path)
{
    const struct call_path *tree = analysis->tree.items;
    while (tree[path].in_parallel && analysis->traits[tree[path].region].kind != REGION_PARALLEL)
        path = tree[path].parent;
    for (uint32_t i = path + 1; tree[path].in_parallel && i < tree[path].end; i = tree[i].end) {
        unsigned role = region_of(analysis->trace, tree[i].region)->role;
        if (role == INSTR_ROLE_TASK || role == INSTR_ROLE_TASK_UNTIED)
            return true;
    }
    return false;
}

static uint32_t program_of(const struct analysis *analysis, uint32_t path)
{
    while (path > 0 && analysis->tree.items[path].region != NONE)
        path = analysis->tree.items[path].parent;
    return path;
}

bool crosses_programs(const struct finding *finding, const struct analysis *analysis)
{
    return finding->cause.path != NONE &&
           program_of(analysis, finding->cause.path) != program_of(analysis, finding->loss.path);
}

/* Leaves only the blame of work. Returns the library call with the most if those had more. */
static uint32_t set_calls_aside(const struct analysis *analysis, double *blame)
{
    double sums[2] = {0, 0}, most = 0;
    uint32_t call = NONE;
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        sums[is_work(analysis, i)] += blame[i];
        if (is_work(analysis, i))
            continue;
        if (blame[i] > most) {
            most = blame[i];
            call = i;
        }
        blame[i] = 0;
    }
    return sums[false] > sums[true] ? call : NONE;
}

double blame_within(const struct analysis *analysis, const double *blame, uint32_t path)
{
    double sum = 0;
    for (uint32_t i = path; i < analysis->tree.items[path].end; i++)
        sum += blame[i];
    return sum;
}

static double blame_covered(const struct analysis *analysis, const double *blame,
                            const struct cause *cause)
{
    double sum = 0;
    for (uint32_t i = cause->path; i < analysis->tree.items[cause->path].end; i++)
        sum += cause_covers(analysis, cause, i) ? blame[i] : 0;
    return sum;
}

static bool awaits_device(const struct analysis *analysis, uint32_t path)
{
    return instr_catalog_within(analysis->tree.items[path].time_class, METRIC_ACCELERATOR_API) ||
           instr_starts_with(analysis_path_name(analysis, path), "!$omp target");
}

/* The deepest path that holds most of the blame. If that is so general that the wait itself lies
 * below it, the single path with the most says more. */
void cause_locate(struct finding *finding, const struct analysis *analysis)
{
    struct cause *cause = &finding->cause;
    double *blame = finding->suspect.blame, ticks = finding->loss.ticks;
    /* Of a lock's holders, only the last is blamed. */
    if (wait_states[finding->loss.metric].rule == RULE_WHILE_HELD)
        ticks = fmax(1, blame_within(analysis, blame, 0));
    cause->call = set_calls_aside(analysis, blame);
    if (cause->call != NONE || blame_within(analysis, blame, 0) < CONVINCING * ticks)
        return;

    uint32_t path = cause->scope = deepest_holder(analysis, blame, NEARLY_ALL);
    if (path_holds(analysis, path, finding->loss.path))
        path = deepest_holder(analysis, blame, 0.5);
    if (path_holds(analysis, path, finding->loss.path)) {
        for (uint32_t i = 0; i < analysis->tree.count; i++)
            path = blame[i] > blame[path] ? i : path;
        cause->is_own = has_working_callees(analysis, path);
    }
    /* Ranks can share out the work of their devices, but a team cannot. */
    if (awaits_device(analysis, path) && instr_catalog_within(finding->loss.metric, METRIC_OMP)) {
        cause->call = path;
        cause->scope = NONE;
        return;
    }
    path = sampled_choose_cause(finding, analysis, path, CONVINCING * ticks);
    cause->path = script_choose_cause(finding, analysis, path);
    cause->share = blame_covered(analysis, blame, cause) / ticks;
    cause->path = cause->share >= CONVINCING ? cause->path : NONE;
}
