/* The list of regions, and the filter that it suggests. */
#include "tools/score/score.h"

#include "common/filter.h"
#include "common/output.h"
#include "common/text.h"

/* A function with fewer visits costs too little to be worth losing. */
enum { MIN_FILTERED_VISITS = 1000 };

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

void score_set_event_cost(struct score *score, const char *nanoseconds)
{
    double cost;
    if (nanoseconds && instr_parse_double(nanoseconds, &cost) && cost > 0)
        score->event_seconds = cost * 1e-9;
}

void score_free(struct score *score)
{
    instr_vec_free(&score->regions);
    instr_keys_free(&score->texts);
}

static bool is_worth_filtering(const struct score_region *region, double below_seconds)
{
    return region->kind == SCORE_FUNCTION && *region->name &&
           (region->throttled || (region->visits >= MIN_FILTERED_VISITS &&
                                  region->visit_seconds < below_seconds * region->visits));
}

void score_propose(struct score *score, double below_seconds)
{
    /* A pattern hits every region of that name, also where the name has a parameter list, so one
     * namesake that matters saves them all. */
    struct instr_keys kept = {0};
    instr_vec_each (region, &score->regions) {
        if (region->visits > 0 && !is_worth_filtering(region, below_seconds)) {
            instr_keys_add_string(&kept, region->name);
            instr_keys_add(&kept, region->name, strcspn(region->name, "("));
        }
    }
    instr_vec_each (region, &score->regions)
        region->is_excluded = is_worth_filtering(region, below_seconds) &&
                              instr_keys_find_string(&kept, region->name) == INSTR_NO_KEY;
    instr_keys_free(&kept);
}

int score_write_filter(const struct score *score, const char *path, struct instr_error *err)
{
    struct instr_output out;
    if (instr_output_open(&out, path, err) < 0)
        return -1;
    fputs("# Written by `instr score`: frequent, short functions that lead to no MPI or OpenMP.\n"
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
