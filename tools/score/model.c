/* The list of regions, and the filter that it suggests. */
#include "tools/score/score.h"

#include "common/filter.h"
#include "common/input.h"
#include "common/output.h"
#include "common/text.h"

#include <sys/stat.h>

/* A function with fewer visits costs too little to be worth losing. */
enum { MIN_FILTERED_VISITS = 1000 };

/* For runs that did not measure their own: a clock reading and a few stores. */
static const double USUAL_EVENT_SECONDS = 20e-9;

/* From here on, a smaller cost is worth the loss of a caller or of a region that the user named. */
static const double LARGE_OVERHEAD = 0.005, LARGE_TRACE_BYTES = 1 << 28;

static const char *keep(struct score *score, const char *text)
{
    return instr_keys_string(&score->texts, instr_keys_add_string(&score->texts, text));
}

struct score_region *score_add_region(struct score *score, const char *name,
                                      const char *mangled_name, const char *file)
{
    instr_vec_push(&score->regions, {.name = keep(score, name),
                                     .mangled_name = keep(score, mangled_name),
                                     .file = keep(score, file)});
    return &instr_vec_last(&score->regions);
}

void score_describe_run(struct score *score, const char *nanoseconds, const char *settings)
{
    double cost;
    if (nanoseconds && instr_parse_double(nanoseconds, &cost) && cost > 0)
        score->event_seconds = cost * 1e-9;
    score->has_queries = settings && strstr(settings, "INSTR_MPI_QUERIES=on");
    const char *filter = settings ? strstr(settings, "INSTR_FILTER=") : NULL;
    if (!filter)
        return;
    filter = strchr(filter, '=') + 1;
    const char *end = strstr(filter, " INSTR_");
    size_t length = end ? (size_t)(end - filter) : strlen(filter);
    if (length > 0)
        score->run_filter =
            instr_keys_string(&score->texts, instr_keys_add(&score->texts, filter, length));
}

double score_event_seconds(const struct score *score)
{
    return score->event_seconds > 0 ? score->event_seconds : USUAL_EVENT_SECONDS;
}

void score_free(struct score *score)
{
    instr_vec_free(&score->regions);
    instr_keys_free(&score->texts);
}

struct score_region score_kept(const struct score *score)
{
    struct score_region sum = {0};
    instr_vec_each (region, &score->regions) {
        sum.events += region->is_excluded ? region->team_events : region->events;
        sum.bytes += region->is_excluded ? 0 : region->bytes;
    }
    return sum;
}

bool score_is_costly(const struct score *score, double share)
{
    struct score_region kept = score_kept(score);
    return score->has_stopped || kept.bytes >= LARGE_TRACE_BYTES ||
           kept.events * score->busiest_rate * score_event_seconds(score) >= share;
}

static bool is_frequent_and_short(const struct score_region *region, double below_seconds)
{
    return score_is_filterable(region) && *region->name &&
           (region->throttled || (region->visits >= MIN_FILTERED_VISITS &&
                                  region->visit_seconds < below_seconds * region->visits));
}

static bool is_worth_filtering(const struct score *score, const struct score_region *region,
                               enum score_kind last_kind)
{
    return region->kind <= last_kind && is_frequent_and_short(region, score->below_seconds);
}

static void mark_up_to(struct score *score, enum score_kind last_kind)
{
    /* A pattern hits every region of that name, also where the name has a parameter list, so one
     * namesake that matters saves them all. */
    struct instr_keys kept = {0};
    instr_vec_each (region, &score->regions) {
        if (region->visits > 0 && !is_worth_filtering(score, region, last_kind)) {
            instr_keys_add_string(&kept, region->name);
            instr_keys_add(&kept, region->name, strcspn(region->name, "("));
        }
    }
    instr_vec_each (region, &score->regions)
        region->is_excluded = is_worth_filtering(score, region, last_kind) &&
                              instr_keys_find_string(&kept, region->name) == INSTR_NO_KEY;
    instr_keys_free(&kept);
}

void score_propose(struct score *score, double below_seconds)
{
    score->below_seconds = below_seconds;
    mark_up_to(score, SCORE_FUNCTION);
    if (!score_is_costly(score, LARGE_OVERHEAD))
        return;
    double events = score_kept(score).events;
    mark_up_to(score, SCORE_USER);
    if (2 * score_kept(score).events > events)
        mark_up_to(score, SCORE_FUNCTION);
}

/* What that filter took is not in the recording, and would come back without its rules. */
static void copy_run_filter(FILE *out, const char *path)
{
    struct stat file;
    struct instr_error ignored;
    bool is_file = stat(path, &file) == 0 && S_ISREG(file.st_mode);
    struct instr_filter *filter = is_file ? instr_filter_load(path, &ignored) : NULL;
    size_t size;
    char *rules = filter ? instr_read_file(path, (size_t)file.st_size, &size, &ignored) : NULL;
    if (rules)
        fprintf(out, "%s\n", rules);
    else
        instr_say("the run had INSTR_FILTER=%s, which is no filter here; add its rules to this one",
                  path);
    free(rules);
    instr_filter_free(filter);
}

int score_write_filter(const struct score *score, const char *path, struct instr_error *err)
{
    struct instr_output out;
    if (instr_output_open(&out, path, err) < 0)
        return -1;
    if (score->run_filter)
        copy_run_filter(out.file, score->run_filter);
    fputs("# Written by `instr score`: frequent, short regions.\n"
          "SCOREP_REGION_NAMES_BEGIN\n",
          out.file);
    instr_vec_each (region, &score->regions) {
        if (!region->is_excluded)
            continue;
        fputs("  EXCLUDE ", out.file);
        instr_filter_write_pattern(out.file, region->name);
        fprintf(out.file, "  # %.0f visits\n", region->visits);
    }
    fputs("SCOREP_REGION_NAMES_END\n", out.file);
    return instr_output_commit(&out, err);
}
