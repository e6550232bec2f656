#include "analyzer/explain/what_if.h"

#include "analyzer/explain/replay.h"
#include "common/suggest.h"
#include "common/text.h"

#include <math.h>
#include <strings.h>

static const char *const kind_words[] = {
    [WHAT_IF_BALANCE] = "balance",        [WHAT_IF_SPEEDUP] = "speedup",
    [WHAT_IF_THREADS] = "parallelize",    [WHAT_IF_NO_WAIT] = "nowait",
    [WHAT_IF_NO_TRANSFER] = "notransfer", [WHAT_IF_NETWORK] = "network",
};

#define OWN ":self"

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
    return instr_fail(err, NULL, 0, "'%s' is not " WHAT_IF_FORMS "%s", word,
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
        return instr_fail(err, NULL, 0, "'%s' is not " WHAT_IF_FORMS, text);
    if (what_if->kind == WHAT_IF_NETWORK)
        return 0;
    what_if->region = instr_strdup(value);
    if (what_if->kind == WHAT_IF_SPEEDUP && parse_factor(what_if, text, err) < 0)
        return -1;
    what_if->is_own =
        instr_ends_with(what_if->region, OWN) && !instr_ends_with(what_if->region, ":" OWN);
    if (what_if->is_own)
        what_if->region[strlen(what_if->region) - strlen(OWN)] = '\0';
    return 0;
}

char *what_if_text(const struct what_if *what_if)
{
    const char *value = what_if->region ? what_if->region : "ideal";
    const char *own = what_if->is_own ? OWN : "";
    if (what_if->kind == WHAT_IF_SPEEDUP)
        return instr_format("speedup=%s%s:%g", value, own, what_if->factor);
    return instr_format("%s=%s%s", kind_words[what_if->kind], value, own);
}

static bool uses_network(enum instr_metric time_class)
{
    return instr_catalog_within(time_class, METRIC_MPI_COMMUNICATION) ||
           instr_catalog_within(time_class, METRIC_MPI_SYNCHRONIZATION);
}

bool what_if_is_work(enum instr_metric time_class)
{
    return time_class == METRIC_COMP || instr_catalog_within(time_class, METRIC_ACCELERATOR_API);
}

/* Changing a function changes the computation in it and below it, but not the library calls. */
static void change_path(const struct what_if *what_if, const struct call_path *path, bool is_named,
                        uint32_t threads, struct path_change *change)
{
    bool is_work = is_named || path->time_class == METRIC_COMP;
    switch (what_if->kind) {
    case WHAT_IF_BALANCE:
        change->is_balanced = is_named || what_if_is_work(path->time_class) ||
                              instr_catalog_within(path->time_class, METRIC_IO);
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
    case WHAT_IF_NO_TRANSFER:
        change->drops_loop = instr_catalog_within(path->time_class, METRIC_MPI_P2P);
        change->slice_factor = change->call_factor = change->drops_loop ? 0 : 1;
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
    bool *is_changed = instr_alloc(analysis->tree.count, sizeof *is_changed);
    uint32_t threads = analysis_largest_pool(analysis);
    uint32_t end = what_if->kind == WHAT_IF_NETWORK ? analysis->tree.count : 0;
    for (uint32_t i = 0; i < analysis->tree.count; i++) {
        const struct call_path *path = &analysis->tree.items[i];
        bool is_named = what_if->region && what_if_names(what_if->region, analysis, i);
        if (is_named && path->end > end)
            end = what_if->is_own ? i + 1 : path->end;
        changes[i] = (struct path_change){.slice_factor = 1, .call_factor = 1};
        is_changed[i] = i < end || (path->host != NONE && is_changed[path->host]);
        if (is_changed[i])
            change_path(what_if, path, is_named, threads, &changes[i]);
    }
    free(is_changed);
    return changes;
}

static bool changes_slices(const struct analysis *analysis, const struct scenario *scenario)
{
    for (size_t i = 0; i < analysis->tree.count; i++) {
        if (scenario->changes[i].slice_factor != 1)
            return true;
    }
    return false;
}

struct prediction what_if_predict(const struct what_if *what_if, const struct analysis *analysis)
{
    struct scenario scenario = {.changes = find_changes(what_if, analysis)};
    scenario.changes_slices = changes_slices(analysis, &scenario);
    struct prediction prediction = replay(analysis, &scenario);
    free(scenario.changes);
    return prediction;
}
