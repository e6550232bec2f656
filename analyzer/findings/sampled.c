#include "analyzer/findings/sampled.h"

#include "analyzer/findings/words.h"
#include "common/path.h"
#include "common/terminal.h"

#include <math.h>

enum instr_metric sampled_metric(const struct result *result)
{
    return result->ids[METRIC_SAMPLED_COMP] == CUBE_NONE ? METRIC_COMP : METRIC_SAMPLED_COMP;
}

static const struct instr_trace_region *region_at(const struct analysis *analysis, uint32_t path)
{
    return region_of(analysis->trace, analysis->tree.items[path].region);
}

/* Nobody would look for the fault there. */
static bool is_runtime(const struct analysis *analysis, uint32_t path)
{
    const struct instr_trace_region *region = region_at(analysis, path);
    return strcmp(region->name, INSTR_UNKNOWN_CALLERS) == 0 ||
           instr_starts_with_one_of(instr_path_base(region->file),
                                    "libc.so libc-2. libm.so libm-2. libmvec. libpthread ld-linux "
                                    "libstdc++. libc++. libgcc_s. libgfortran. [vdso]");
}

/* The evidence on a path, with the sampled paths below it unless `is_own`. */
static struct evidence evidence_on(const struct finding *finding, const struct analysis *analysis,
                                   uint32_t path, bool is_own)
{
    uint32_t host = is_sampled(analysis, path) ? analysis->tree.items[path].host : path;
    struct evidence sum = {0};
    instr_vec_each (line, &finding->suspect.evidence)
        if (line->path == path || (!is_own && analysis->tree.items[line->path].host == host &&
                                   path_holds(analysis, path, line->path)))
            evidence_add(&sum, line->evidence);
    return sum;
}

uint32_t sampled_choose_cause(struct finding *finding, const struct analysis *analysis,
                              uint32_t path, double enough)
{
    if (!is_sampled(analysis, path))
        return path;
    struct cause *cause = &finding->cause;
    const double *blame = finding->suspect.blame;
    uint32_t host = analysis->tree.items[path].host, chosen = path;
    while (chosen != host && is_runtime(analysis, chosen))
        chosen = analysis->tree.items[chosen].parent;
    /* Blame also stays with a function when none of its callees has enough samples. */
    struct evidence own = evidence_on(finding, analysis, path, true);
    cause->is_own &= chosen == path && blame[path] >= enough && 2 * own.excess >= blame[path] &&
                     evidence_is_significant(own, evidence_on(finding, analysis, host, false));
    while (!cause->is_own && chosen != host && blame_within(analysis, blame, chosen) < enough)
        chosen = analysis->tree.items[chosen].parent;
    if (chosen == host)
        cause->is_own = has_working_callees(analysis, host);
    if (path_holds(analysis, chosen, cause->scope))
        cause->scope = chosen;
    return chosen;
}

void sampled_add_caller(struct instr_text *text, const struct analysis *analysis, uint32_t path)
{
    if (!is_sampled(analysis, path))
        return;
    uint32_t caller = analysis->tree.items[path].parent;
    bool is_function = analysis->tree.items[caller].region != NONE &&
                       region_is_user_code(region_at(analysis, caller)) &&
                       region_at(analysis, caller)->role == INSTR_ROLE_FUNCTION;
    bool is_stripped = region_at(analysis, path)->role != INSTR_ROLE_FUNCTION;
    const char *label = analysis_path_label(analysis, caller);
    if (is_function && strcmp(label, "main") != 0 && !strstr(label, "+0x") &&
        !(is_stripped && instr_ends_with(analysis_path_label(analysis, path), label))) {
        instr_text_add(text, ", called from ");
        words_add_region(text, analysis, caller, true);
        instr_text_add(text, ",");
    } else if (is_stripped) {
        instr_text_add(text, ",");
    }
}

static void add_line(struct instr_text *text, json_t *object, const struct instr_trace *trace,
                     uint32_t site)
{
    const struct instr_trace_callsite *line = &trace->callsites[site];
    instr_text_printf(text, "most of the difference is at %s:%u", instr_path_base(line->file),
                      line->line);
    json_object_set_new(
        object, "hottest_line",
        json_pack("{so si}", "file", instr_json_text(line->file), "line", line->line));
}

void evidence_describe(struct instr_text *text, json_t *object, const struct instr_trace *trace,
                       double samples, uint32_t site)
{
    json_object_set_new(object, "samples", json_integer((json_int_t)samples));
    instr_text_printf(text, " This is an estimate from %s samples", instr_count_text(samples).text);
    if (site != NONE) {
        instr_text_add(text, "; ");
        add_line(text, object, trace, site);
    }
    instr_text_add(text, ".");
}

/* The line with over half of the cause's excess, or NONE. Adds up `all` of its evidence. */
static uint32_t find_line(const struct finding *finding, const struct analysis *analysis,
                          struct evidence *all)
{
    const struct cause *cause = &finding->cause;
    struct evidence *lines = instr_alloc(analysis->trace->callsite_count + 1, sizeof *lines);
    uint32_t best = 0;
    instr_vec_each (line, &finding->suspect.evidence) {
        if (!cause_covers(analysis, cause, line->path))
            continue;
        evidence_add(all, line->evidence);
        if (line->site != NONE)
            evidence_add(&lines[line->site], line->evidence);
    }
    for (uint32_t i = 1; i < analysis->trace->callsite_count; i++)
        best = lines[i].excess > lines[best].excess ? i : best;
    bool stands_out =
        2 * lines[best].excess > fmax(all->excess, cause->share * finding->loss.ticks) &&
        evidence_is_significant(lines[best], *all);
    free(lines);
    return stands_out ? best : NONE;
}

void sampled_add_evidence(struct instr_text *text, json_t *object, const struct finding *finding,
                          const struct analysis *analysis)
{
    struct evidence all = {0};
    uint32_t site = finding->suspect.evidence.count ? find_line(finding, analysis, &all) : NONE;
    if (is_sampled(analysis, finding->cause.path) && all.samples >= FEWEST_SAMPLES) {
        evidence_describe(text, object, analysis->trace, all.samples, site);
    } else if (site != NONE) {
        instr_text_printf(text, " By %s samples, ", instr_count_text(all.samples).text);
        add_line(text, object, analysis->trace, site);
        instr_text_add(text, ".");
    }
}
