/* What would reduce the cost that a filter leaves. */
#include "tools/score/score.h"

#include "common/terminal.h"

#include <math.h>

/* Well below where the analyzer warns, since that also counts what threads cost each other. */
static const double NOTABLE_OVERHEAD = 0.001;

enum source {
    FUNCTIONS,
    USER_REGIONS,
    BLAS,
    UNWOUND_CALLERS,
    MPI,
    OPENMP,
    PTHREAD,
    FILES,
    OTHER,
    SOURCE_COUNT
};

static const struct {
    const char *name, *remedy;
} sources[SOURCE_COUNT] = {
    [FUNCTIONS] = {"the program's functions",
                   "To drop some, name them in the filter, or build their files with "
                   "--instr-functions=none."},
    [USER_REGIONS] = {"regions that the program named",
                      "To drop some, name them in the filter, and run with INSTR_FILTER."},
    [BLAS] = {"BLAS and LAPACK calls",
              "To drop some, name them in the filter, and run with INSTR_FILTER. `instr run` "
              "without --blas drops all."},
    [UNWOUND_CALLERS] = {"the callers of MPI calls",
                         "No filter applies to them. `instr run --callers 0` leaves them out."},
    [MPI] = {"MPI calls",
             "No filter applies to them. Make fewer calls, or measure each rank by itself, without "
             "MPI and its waits: rebuild with --instr-compiler=mpicc (or mpicxx, mpifort) "
             "--instr-mpi=none, or only sample, with `INSTR_SAMPLE=250 instr run --mpi none`."},
    [OPENMP] = {"OpenMP constructs",
                "No filter applies to them. Make them fewer and larger, or measure without OpenMP "
                "and its waits: rebuild with --instr-omp=none, or set OMP_TOOL=disabled for `instr "
                "run`, and INSTR_SAMPLE=250 to still see where the time goes."},
    [PTHREAD] = {"calls of POSIX threads",
                 "No filter applies to them. Only fewer waits and fewer new threads reduce them."},
    [FILES] = {"calls on files", "No filter applies to them. INSTR_IO=off leaves them out."},
    [OTHER] = {"of accelerators, or the measurement's own", "No filter applies to them."},
};

static enum source source_of(const struct score_region *region)
{
    if (region->kind == SCORE_USER)
        return strcmp(region->file, "BLAS") == 0 || strcmp(region->file, "LAPACK") == 0
                   ? BLAS
                   : USER_REGIONS;
    if (score_is_filterable(region))
        return FUNCTIONS;
    return region->is_unwound              ? UNWOUND_CALLERS
           : region->kind == SCORE_MPI     ? MPI
           : region->kind == SCORE_OPENMP  ? OPENMP
           : region->kind == SCORE_PTHREAD ? PTHREAD
           : region->kind == SCORE_IO      ? FILES
                                           : OTHER;
}

/* The least --below whose proposal would take most of the remaining events, or 0. */
static double better_threshold(const struct score *score)
{
    struct score trial = *score;
    trial.regions = (__typeof__(trial.regions)){0};
    instr_vec_each (region, &score->regions)
        instr_vec_push(&trial.regions, *region);
    double found = 0;
    for (int exponent = 0; exponent <= 4 && found == 0; exponent++) {
        score_propose(&trial, pow(10, exponent) * 1e-6);
        if (2 * score_kept(&trial).events <= score_kept(score).events)
            found = pow(10, exponent);
    }
    instr_vec_free(&trial.regions);
    return found;
}

/* A recording that ran out of room needs no other remedy if the filter leaves a tenth of it. */
static bool needs_remedy(const struct score *score)
{
    double bytes = 0;
    instr_vec_each (region, &score->regions)
        bytes += region->bytes;
    struct score whole = *score;
    whole.has_stopped &= 10 * score_kept(score).bytes > bytes;
    return score_is_costly(&whole, NOTABLE_OVERHEAD);
}

void score_print_remedies(const struct score *score)
{
    if (score->has_stopped)
        instr_print_paragraph(stdout,
                              "The recording stopped early, so all this is about its beginning. To "
                              "score the whole run, repeat it with INSTR_MODE=profile.");
    if (!needs_remedy(score))
        return;
    double events[SOURCE_COUNT] = {0}, all = score_kept(score).events, most = 0;
    instr_vec_each (region, &score->regions) {
        events[OPENMP] += region->team_events;
        if (!region->is_excluded)
            events[source_of(region)] += region->events - region->team_events;
    }
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        most = fmax(most, events[source]);
    for (enum source source = 0; source < SOURCE_COUNT && all > 0; source++) {
        if (2 * events[source] < most)
            continue;
        double below = source <= BLAS ? better_threshold(score) : 0;
        char remedy[80];
        snprintf(remedy, sizeof remedy,
                 "With --below %.0f, the proposed filter takes most of them.", below);
        instr_print_paragraph(stdout, "Of the events that remain, %.0f%% are %s. %s%s",
                              100 * events[source] / all, sources[source].name,
                              source == MPI && score->has_queries
                                  ? "INSTR_MPI_QUERIES=off drops the local queries among them. "
                                  : "",
                              below > 0 ? remedy : sources[source].remedy);
    }
    printf("INSTR_MODE=profile writes no trace, but saves no time.\n");
}
