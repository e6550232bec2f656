/* What would reduce the cost that a filter leaves. */
#include "tools/score/score.h"

#include "common/terminal.h"

#include <math.h>

/* Well below where the analyzer warns, since that also counts what threads cost each other. */
static const double NOTABLE_OVERHEAD = 0.001;

enum source { OWN_REGIONS, UNWOUND_CALLERS, MPI, OPENMP, PTHREAD, OTHER, SOURCE_COUNT };

static const struct {
    const char *name, *remedy;
} sources[SOURCE_COUNT] = {
    [OWN_REGIONS] = {"the program's own regions",
                     "To drop some, name them in the filter, or build their files with "
                     "--instr-functions=none."},
    [UNWOUND_CALLERS] = {"the callers of MPI calls",
                         "No filter applies to them. `instr run --callers 0` leaves them out."},
    [MPI] = {"MPI calls",
             "No filter applies to them. Make fewer calls, or measure without MPI and its waits: "
             "rebuild with --instr-compiler=mpicc (or mpicxx, mpifort) --instr-mpi=none, or use "
             "`instr run --mpi none`."},
    [OPENMP] = {"OpenMP constructs",
                "No filter applies to them. Make them fewer and larger, or measure without OpenMP "
                "and its waits: rebuild with --instr-omp=none, or set OMP_TOOL=disabled for `instr "
                "run`."},
    [PTHREAD] = {"calls of POSIX threads",
                 "No filter applies to them. Only fewer waits and fewer new threads reduce them."},
    [OTHER] = {"calls of other libraries",
               "No filter applies to them. If they are BLAS or LAPACK, run without --blas."},
};

static enum source source_of(const struct score_region *region)
{
    if (score_is_filterable(region))
        return OWN_REGIONS;
    return region->is_unwound              ? UNWOUND_CALLERS
           : region->kind == SCORE_MPI     ? MPI
           : region->kind == SCORE_OPENMP  ? OPENMP
           : region->kind == SCORE_PTHREAD ? PTHREAD
                                           : OTHER;
}

/* The least --below that would add most of the remaining events to the filter, or 0. */
static double better_threshold(const struct score *score)
{
    for (int exponent = 0; exponent <= 4; exponent++) {
        double microseconds = pow(10, exponent), events = 0;
        instr_vec_each (region, &score->regions)
            if (!region->is_excluded && score_is_frequent_and_short(region, microseconds * 1e-6))
                events += region->events - region->team_events;
        if (microseconds * 1e-6 > score->below_seconds * 1.01 &&
            2 * events >= score_kept(score).events)
            return microseconds;
    }
    return 0;
}

void score_print_remedies(const struct score *score)
{
    if (!score_is_costly(score, NOTABLE_OVERHEAD))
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
        double below = source == OWN_REGIONS ? better_threshold(score) : 0;
        char remedy[64];
        snprintf(remedy, sizeof remedy, "With --below %.0f, the filter takes most of them.", below);
        instr_print_paragraph(stdout, "Of the events that remain, %.0f%% are %s. %s%s",
                              100 * events[source] / all, sources[source].name,
                              source == MPI && score->has_queries
                                  ? "INSTR_MPI_QUERIES=off drops the local queries among them. "
                                  : "",
                              below > 0 ? remedy : sources[source].remedy);
    }
    printf("INSTR_MODE=profile writes no trace, but saves no time.\n");
}
