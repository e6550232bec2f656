#include "analyzer/explain/what_if.h"

#include "analyzer/explain/replay.h"
#include "common/suggest.h"
#include "common/text.h"

#include <math.h>
#include <strings.h>

static const char *const kind_words[] = {
    [WHAT_IF_BALANCE] = "balance", [WHAT_IF_SPEEDUP] = "speedup", [WHAT_IF_THREADS] = "parallelize",
    [WHAT_IF_NO_WAIT] = "nowait",  [WHAT_IF_NETWORK] = "network",
};

#define FORMS \
    "balance=REGION, speedup=REGION:FACTOR, parallelize=REGION, nowait=REGION or network=ideal"

static int parse_factor(struct what_if *what_if, const char *text, struct instr_error *err)
{
    /* Region names hold colons too. */
    char *colon = strrchr(what_if->region, ':');
    if (colon && strcasecmp(colon + 1, "inf") == 0)
        what_if->factor = INFINITY;
    else if (!colon || !instr_parse_double(colon + 1, &what_if->factor) || what_if->factor < 1e-6)
        return instr_fail(err, NULL, 0, "'%s' needs a positive factor, as in speedup=solve:2",
                          text);
    *colon = '\0';
    return 0;
}

static int parse_kind(struct what_if *what_if, const char *word, struct instr_error *err)
{
    struct instr_suggestion suggestion = {.typed = word};
    for (what_if->kind = 0; what_if->kind < INSTR_COUNT(kind_words); what_if->kind++) {
        if (strcasecmp(word, kind_words[what_if->kind]) == 0)
            return 0;
        instr_suggest(&suggestion, kind_words[what_if->kind]);
    }
    return instr_fail(err, NULL, 0, "'%s' is not " FORMS "%s", word,
                      instr_suggestion_text(&suggestion));
}

int what_if_parse(struct what_if *what_if, const char *text, struct instr_error *err)
{
    *what_if = (struct what_if){0};
    size_t length = strcspn(text, "=");
    char *word = instr_strndup(text, length);
    int rc = parse_kind(what_if, word, err);
    free(word);
    if (rc < 0)
        return -1;

    const char *value = text[length] ? text + length + 1 : "";
    if (!*value || (what_if->kind == WHAT_IF_NETWORK && strcasecmp(value, "ideal") != 0))
        return instr_fail(err, NULL, 0, "'%s' is not " FORMS, text);
    if (what_if->kind == WHAT_IF_NETWORK)
        return 0;
    what_if->region = instr_strdup(value);
    return what_if->kind == WHAT_IF_SPEEDUP ? parse_factor(what_if, text, err) : 0;
}

char *what_if_text(const struct what_if *what_if)
{
    const char *value = what_if->region ? what_if->region : "ideal";
    if (what_if->kind == WHAT_IF_SPEEDUP)
        return instr_format("speedup=%s:%g", value, what_if->factor);
    return instr_format("%s=%s", kind_words[what_if->kind], value);
}

static bool uses_network(enum instr_metric time_class)
{
    return instr_catalog_within(time_class, METRIC_MPI_COMMUNICATION) ||
           instr_catalog_within(time_class, METRIC_MPI_SYNCHRONIZATION);
}

/* Changing a function changes the computation in it and below it, but not the library calls. */
static void change_path(const struct what_if *what_if, const struct call_path *path, bool is_named,
                        uint32_t threads, struct path_change *change)
{
    bool is_work = is_named || path->time_class == METRIC_COMP;
    switch (what_if->kind) {
    case WHAT_IF_BALANCE:
        change->is_balanced = is_work;
        break;
    case WHAT_IF_SPEEDUP:
        change->slice_factor = is_work ? 1 / what_if->factor : 1;
        change->call_factor = is_named ? 1 / what_if->factor : 1;
        break;
    case WHAT_IF_THREADS:
        change->slice_factor = is_work && !path->in_parallel ? 1.0 / threads : 1;
        break;
    case WHAT_IF_NO_WAIT:
        change->ignores_links = true;
        break;
    case WHAT_IF_NETWORK:
        change->slice_factor = change->call_factor = uses_network(path->time_class) ? 0 : 1;
        break;
    }
}

static struct path_change *find_changes(const struct what_if *what_if,
                                        const struct analysis *analysis)
{
    struct path_change *changes = instr_alloc(analysis->tree.count, sizeof *changes);
    uint32_t threads = analysis_largest_pool(analysis);
    uint32_t end = what_if->kind == WHAT_IF_NETWORK ? analysis->tree.count : 0;
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        const struct call_path *path = &analysis->tree.items[i];
        bool is_named = what_if->region && what_if_names(what_if->region, analysis, i);
        if (is_named && path->end > end)
            end = path->end;
        changes[i] = (struct path_change){.slice_factor = 1, .call_factor = 1};
        if (i < end)
            change_path(what_if, path, is_named, threads, &changes[i]);
    }
    return changes;
}

/* Work that only a few locations do is shared with their idle peers: all the threads if it lies in
 * a parallel region or on some worker, else the masters. */
static uint32_t count_sharers(const struct analysis *analysis, const struct scenario *scenario,
                              const double *totals)
{
    bool on_threads = false;
    for (size_t i = 0; i < analysis->tree.count; i++)
        on_threads |= scenario->changes[i].is_balanced && analysis->tree.items[i].in_parallel;
    uint32_t busy = 0;
    for (uint32_t i = 0; i < analysis->trace->location_count; i++) {
        busy += totals[i] > 0;
        on_threads |= totals[i] > 0 && !is_master(analysis, i);
    }
    uint32_t peers = on_threads ? analysis->thread_count : analysis->master_count;
    return 2 * busy > peers ? busy : peers;
}

static void plan_balance(const struct analysis *analysis, struct scenario *scenario)
{
    uint32_t count = analysis->trace->location_count;
    double *totals = instr_alloc(count, sizeof *totals), sum = 0;
    INSTR_VEC(double) sums = {0};
    bool is_regular = true;
    for (uint32_t i = 0; i < count; i++) {
        const struct location *location = &analysis->locations[i];
        size_t stretches = 0, expected = sums.count;
        for (uint32_t call = 1; is_thread(analysis, i) && call < location->calls.count; call++) {
            double ticks = (double)balanced_ticks(scenario, location, call);
            if (ticks == 0)
                continue;
            if (stretches == sums.count)
                instr_vec_push(&sums, 0.0);
            sums.items[stretches++] += ticks;
            totals[i] += ticks;
        }
        is_regular &= stretches == 0 || expected == 0 || stretches == expected;
        sum += totals[i];
    }

    double sharers = count_sharers(analysis, scenario, totals);
    if (is_regular && sums.count > 0) {
        instr_vec_each (mean, &sums)
            *mean /= sharers;
        scenario->stretch_means = sums.items;
        free(totals);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        totals[i] = totals[i] > 0 ? sum / sharers / totals[i] : 1;
    scenario->total_factors = totals;
    instr_vec_free(&sums);
}

static bool changes_slices(const struct analysis *analysis, const struct scenario *scenario)
{
    for (size_t i = 0; i < analysis->tree.count; i++) {
        if (scenario->changes[i].is_balanced || scenario->changes[i].slice_factor != 1)
            return true;
    }
    return false;
}

struct prediction what_if_predict(const struct what_if *what_if, const struct analysis *analysis)
{
    struct scenario scenario = {.changes = find_changes(what_if, analysis)};
    scenario.changes_slices = changes_slices(analysis, &scenario);
    if (what_if->kind == WHAT_IF_BALANCE)
        plan_balance(analysis, &scenario);
    struct prediction prediction = replay(analysis, &scenario);
    free(scenario.changes);
    free(scenario.stretch_means);
    free(scenario.total_factors);
    return prediction;
}
