#include "tools/counters/plan.h"

#include "common/keys.h"

enum { MAX_TRIALS = 5000, MAX_STEPS = 1000000 };

struct planner {
    const struct instr_counter *counters;
    size_t count;
    instr_fit_test *fits;
    size_t *current, *best;
    size_t best_count;
    size_t steps;
    /* A trial opens real counters, so remember each answer. */
    struct instr_keys tried;
    INSTR_VEC(bool) answers;
    bool *members;
    struct instr_counter *set;
};

/* Whether `next` fits with the earlier counters of this run. */
static bool fits_in(struct planner *planner, size_t next, size_t run)
{
    size_t size = 0;
    for (size_t i = 0; i <= next; i++)
        planner->members[i] = i == next || planner->current[i] == run;
    uint32_t number = instr_keys_add(&planner->tried, planner->members, next + 1);
    if (number == planner->answers.count) {
        for (size_t i = 0; i <= next; i++)
            if (planner->members[i])
                planner->set[size++] = planner->counters[i];
        instr_vec_push(&planner->answers, planner->fits(planner->set, size));
    }
    return planner->answers.items[number];
}

static bool should_stop(const struct planner *planner, size_t used)
{
    bool has_plan = planner->best_count <= planner->count;
    return used >= planner->best_count ||
           (has_plan && (planner->answers.count > MAX_TRIALS || planner->steps > MAX_STEPS));
}

/* Branch and bound. The first plan found is the first-fit one. */
static void assign(struct planner *planner, size_t next, size_t used)
{
    planner->steps++;
    if (should_stop(planner, used))
        return;
    if (next == planner->count) {
        memcpy(planner->best, planner->current, next * sizeof *planner->best);
        planner->best_count = used;
        return;
    }
    for (size_t run = 0; run <= used && !should_stop(planner, used); run++) {
        if (run < used && !fits_in(planner, next, run))
            continue;
        planner->current[next] = run;
        assign(planner, next + 1, used + (run == used));
    }
}

size_t instr_plan_runs(const struct instr_counter *counters, size_t count, instr_fit_test *fits,
                       size_t *runs)
{
    struct planner planner = {
        .counters = counters,
        .count = count,
        .fits = fits,
        .current = instr_alloc(count, sizeof(size_t)),
        .best = runs,
        .best_count = count + 1,
        .members = instr_alloc(count, sizeof(bool)),
        .set = instr_alloc(count, sizeof *counters),
    };
    assign(&planner, 0, 0);
    instr_keys_free(&planner.tried);
    instr_vec_free(&planner.answers);
    free(planner.current);
    free(planner.members);
    free(planner.set);
    return planner.best_count;
}
