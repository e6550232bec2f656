#include "tools/offload/evidence.h"

#include "common/text.h"
#include "tools/offload/join.h"

#include <fnmatch.h>
#include <math.h>

enum { MATH_CALL_OPERATIONS = 20 }; /* a polynomial and a range reduction, as in exp or sin */

const char *evidence_arguments(const char *command)
{
    return command + strcspn(command, " ");
}

void evidence_choose_run(struct evidence *evidence, const struct shares *shares, bool is_same_size)
{
    const char *command = cube_attr(&shares->cube->attrs, CUBE_ATTR_COMMAND);
    int best = -1;
    for (size_t i = 0; i < evidence->run_count; i++) {
        const struct footprint_run *run = &evidence->runs[i];
        bool is_same = command && run->processes == shares->ranks &&
                       strcmp(evidence_arguments(command), evidence_arguments(run->command)) == 0;
        int merit = 2 * is_same + run->is_full;
        if (merit < best)
            continue;
        best = merit;
        evidence->run = run;
        evidence->likeness = is_same ? SAME_PROBLEM : is_same_size ? SAME_SIZE : OTHER_PROBLEM;
    }
}

static void add_growth(struct facts *facts, const struct evidence *evidence)
{
    double *sizes = instr_alloc(evidence->run_count, sizeof *sizes);
    bool has_sizes = growth_guess_sizes(evidence->runs, evidence->run_count, sizes);
    struct growth growth =
        growth_of(evidence->runs, has_sizes ? sizes : NULL, evidence->run_count, facts->footprint);
    free(sizes);
    facts->knows_growth = growth.work_by_moved.is_known && growth.work_by_moved.exponent > 0;
    if (facts->knows_growth) {
        facts->call.exponent = growth.work_by_moved.exponent;
        facts->size = growth.moved;
    }
}

/* `calls` are those of all processes. */
static void take_figures(struct facts *facts, double calls)
{
    const struct footprint_region *region = facts->footprint;
    const struct footprint_figures *total = &region->total;
    struct call *call = &facts->call;
    facts->source = FROM_MEMORY_RUN;
    call->operations = fmax((double)total->operations, (double)total->flops) / calls +
                       MATH_CALL_OPERATIONS * (double)region->math_calls / calls;
    call->in = (double)total->in / calls;
    call->out = (double)total->out / calls;
    call->resident = ((double)region->whole.in + (double)region->whole.out) / calls;
    call->streamed = ((double)total->read + (double)total->written) / calls;
    call->footprint = fmax((double)region->largest.touched, (double)total->touched / calls);
    call->irregular = (double)region->strides[FOOTPRINT_IRREGULAR] / calls;

    /* The threads of a team each make a part of a construct's call, side by side. */
    double parts = fmax((double)region->calls / calls, 1);
    if (region->parallelism > 0)
        call->parallelism = region->parallelism * parts;

    /* A loop that must run in order stays on the host, and launches the loops within it. */
    const struct footprint_region *loop = evidence_main_loop(region);
    if (evidence_is_in_order(region->dependence) && evidence_has_parallel_loops(region) &&
        loop->calls > 0)
        call->launches = fmax((double)loop->iterations / (double)loop->calls, 1);
}

/* Whether a call lasts longer than even a cache miss for each counted operation would explain. */
static bool is_mostly_unseen(const struct footprint_region *region, double calls, double seconds)
{
    const double slowest_operation = 100e-9, slowest_byte = 1e-9;
    double explained = (double)region->total.operations * slowest_operation +
                       (double)region->total.traffic * slowest_byte;
    return region->unseen_calls > 0 && seconds * calls > explained;
}

static void from_memory_run(struct facts *facts, const struct evidence *evidence,
                            const struct shares *shares, cube_id id, const struct share *share)
{
    const struct cube_region *region = &shares->cube->regions[id];
    bool is_construct = strcmp(region->paradigm, "openmp") == 0;
    facts->footprint = join_region(evidence->run, shares, id);
    if (!facts->footprint)
        return;
    facts->dependence = facts->footprint->dependence;
    double calls = (double)facts->footprint->calls;
    if (is_construct)
        calls = evidence->likeness == SAME_PROBLEM ? share->calls * facts->footprint->processes
                                                   : calls / share->threads;
    if (evidence->likeness == OTHER_PROBLEM || !(calls > 0) ||
        facts->footprint->kind == FOOTPRINT_INNER_LOOP || facts->footprint->total.operations == 0)
        return;
    facts->is_unseen = is_mostly_unseen(facts->footprint, calls, facts->call.seconds);
    if (facts->is_unseen)
        return;
    take_figures(facts, calls);
    add_growth(facts, evidence);
}

void evidence_add_kernels(struct facts *facts, const struct evidence *evidence,
                          const struct shares *shares, cube_id region, const struct share *share)
{
    if (facts->source != FROM_MEMORY_RUN)
        return;
    struct kernels kernels = join_kernels(evidence->run, shares, region);
    facts->call.launches = fmax(facts->call.launches, kernels.launches / share->calls);
    facts->call.streamed = fmax(facts->call.streamed, kernels.streamed / share->calls);
}

bool evidence_is_blas(const struct cube_region *region)
{
    return strcmp(region->file, "BLAS") == 0 || strcmp(region->file, "LAPACK") == 0;
}

/* The operands' bytes count an updated one twice, and so are what goes in and comes out. Since
 * they are not told apart, an overlap gains nothing from the link's second direction. */
static void set_blas_work(struct call *call, double flops, double bytes)
{
    call->operations = flops;
    call->streamed = call->footprint = bytes;
    call->in = bytes - 1;
    call->out = 1; /* some result comes back, and pays the latency */
}

static double region_sum(const struct shares *shares, const char *metric_name, cube_id region)
{
    const struct cube *cube = shares->cube;
    cube_id metric = cube_find_metric(cube, metric_name);
    double sum = 0;
    for (cube_id at = shares->first_node[region]; metric != CUBE_NONE && at != CUBE_NONE;
         at = shares->next_node[at])
        sum += cube_row_total(cube, metric, at);
    return sum;
}

/* A mean hides a few large calls among many small ones. Keeps those that gain by themselves. */
static void keep_large_calls(struct facts *facts, const blas_recording *recording,
                             const struct target *target, const char *routine)
{
    struct blas_calls all = {0}, kept = {.size = INFINITY}, largest = {0};
    instr_vec_each (group, recording) {
        if (strcmp(group->routine, routine) != 0)
            continue;
        all.calls += group->calls;
        all.seconds += group->seconds;
        largest = group->bytes > largest.bytes ? *group : largest;
        struct call call = facts->call;
        call.seconds = group->seconds / group->calls;
        set_blas_work(&call, group->flops, group->bytes);
        if (model_predict(target, &call).alone >= call.seconds)
            continue;
        kept.size = fmin(kept.size, group->size);
        kept.calls += group->calls;
        kept.seconds += group->seconds;
        kept.flops += group->calls * group->flops;
        kept.bytes += group->calls * group->bytes;
    }
    if (kept.calls > 0 && kept.calls < all.calls) {
        facts->part_of_time = kept.seconds / all.seconds;
        facts->part_of_calls = kept.calls / all.calls;
        facts->least_size = kept.size;
        facts->call.seconds *= facts->part_of_time / facts->part_of_calls;
        set_blas_work(&facts->call, kept.flops / kept.calls, kept.bytes / kept.calls);
    }
    facts->call.footprint = fmax(facts->call.footprint, largest.bytes);
    if (facts->call.exponent > 1 && largest.size > 0)
        facts->size = (struct growth_law){
            .is_known = true, .factor = largest.bytes / pow(largest.size, 2), .exponent = 2};
}

/* Products of matrices and factorisations do n^3 work on n^2 data; the rest is linear. */
static double blas_exponent(const struct cube_region *region)
{
    bool is_cubic = fnmatch("*@(mm|sm|rk|r2k|trf|qrf|sv)", region->name, FNM_EXTMATCH) == 0 &&
                    (strcmp(region->file, "LAPACK") == 0 || !instr_ends_with(region->name, "sv"));
    return is_cubic ? 1.5 : 1;
}

static void from_blas(struct facts *facts, const struct evidence *evidence,
                      const struct target *target, const struct shares *shares, cube_id region)
{
    double calls = region_sum(shares, "visits", region);
    double bytes = region_sum(shares, "memory_bytes", region);
    if (!(calls > 0 && bytes > calls))
        return;
    facts->source = FROM_BLAS;
    facts->dependence = FOOTPRINT_INDEPENDENT; /* the device's own library has the routine */
    facts->knows_growth = true;
    facts->call.exponent = blas_exponent(&shares->cube->regions[region]);
    set_blas_work(&facts->call, region_sum(shares, "flops", region) / calls, bytes / calls);
    keep_large_calls(facts, evidence->blas, target, shares->cube->regions[region].name);
}

struct facts evidence_about(const struct evidence *evidence, const struct target *target,
                            const struct shares *shares, cube_id region, const struct share *share,
                            double fit)
{
    struct facts facts = {.part_of_time = 1, .part_of_calls = 1};
    facts.call = (struct call){
        .seconds = share_of_one_call(shares, share),
        .parallelism = INFINITY,
        .launches = 1,
        .resident = NAN,
        .exponent = 1,
        .fit = fit,
        .threads = share->threads,
        .sharers = evidence->ranks_per_device,
    };
    if (isnan(facts.call.seconds))
        return facts;
    if (evidence_is_blas(&shares->cube->regions[region]))
        from_blas(&facts, evidence, target, shares, region);
    else if (evidence->run)
        from_memory_run(&facts, evidence, shares, region, share);
    return facts;
}
