#include "tools/offload/verdict.h"

#include "tools/offload/projection.h"

#include <math.h>

static const double LEAST_OWN_PART = 0.8; /* below it, a function mostly drives others */
static const double SAME_PART = 0.9;      /* a loop with this much of its parent is that parent */
static const double LEAST_SAVING = 0.05;  /* of the run, to be ranked ahead of larger candidates */
static const double UNKNOWN_FIT = 0.5, LEAST_FIT = 0.01;

const char *verdict_answer_name(enum answer answer)
{
    static const char *const names[] = {"yes", "not_as_is", "unknown", "no"};
    return names[answer];
}

const char *verdict_obstacle_name(enum obstacle obstacle)
{
    static const char *const names[] = {
        [OBSTACLE_NONE] = "none",
        [OBSTACLE_REDUCTION] = "reduction",
        [OBSTACLE_OUTER_LOOP] = "outer_loop",
        [OBSTACLE_RECURRENCE] = "recurrence",
        [OBSTACLE_COMMUNICATION] = "communication",
        [OBSTACLE_CAPACITY] = "capacity",
        [OBSTACLE_TRANSFER] = "transfer",
        [OBSTACLE_LAUNCH] = "launch",
        [OBSTACLE_KERNEL] = "kernel",
        [OBSTACLE_NOT_SEPARATE] = "not_separate",
        [OBSTACLE_NO_FOOTPRINT] = "no_footprint",
        [OBSTACLE_NO_DEPENDENCES] = "no_dependences",
    };
    return names[obstacle];
}

double candidate_factor(const struct candidate *candidate, double seconds)
{
    return candidate->facts.call.seconds / seconds;
}

double candidate_speedup(const struct candidate *candidate, double seconds)
{
    return amdahl_speedup(candidate->share.share, candidate_factor(candidate, seconds));
}

double candidate_break_even_size(const struct candidate *candidate)
{
    const struct growth_law *law = &candidate->facts.size;
    if (!law->is_known || !(law->exponent > 0))
        return NAN;
    return pow(candidate->prediction.break_even / law->factor, 1 / law->exponent);
}

/* Choosing the candidates. */

static cube_id region_of(const struct shares *shares, const struct candidate *candidate)
{
    return shares->cube->cnodes[candidate->cnode].region;
}

static bool is_below(const struct cube *cube, cube_id cnode, cube_id region)
{
    while ((cnode = cube->cnodes[cnode].parent) != CUBE_NONE)
        if (cube->cnodes[cnode].region == region)
            return true;
    return false;
}

static bool calls_mpi(const struct shares *shares, cube_id region)
{
    const struct cube *cube = shares->cube;
    for (cube_id top = shares->first_node[region]; top != CUBE_NONE; top = shares->next_node[top])
        for (cube_id at = top; at != CUBE_NONE && !shares->is_repeated[top];
             at = cube_next_cnode(cube, at, top))
            if (strcmp(cube->regions[cube->cnodes[at].region].paradigm, "mpi") == 0)
                return true;
    return false;
}

static bool is_entry_point(const struct cube *cube, cube_id cnode)
{
    const char *name = cube_cnode_name(cube, cnode);
    return cube->cnodes[cnode].parent == CUBE_NONE || strcmp(name, "main") == 0 ||
           strcmp(name, "MAIN__") == 0;
}

/* The share of the loops that lie directly in a region. */
static double share_of_loops(const struct shares *shares, cube_id region)
{
    const struct cube *cube = shares->cube;
    double share = 0;
    for (cube_id at = shares->first_node[region]; at != CUBE_NONE; at = shares->next_node[at])
        for (cube_id child = cube->cnodes[at].links.first_child; child != CUBE_NONE;
             child = cube->cnodes[child].links.next_sibling)
            if (shares->kinds[cube->cnodes[child].region] == NODE_LOOP)
                share += share_with_short_calls(shares, cube->cnodes[child].region, 0).share;
    return share;
}

static bool is_construct(const struct cube *cube, cube_id cnode, const char *role)
{
    const struct cube_region *region = &cube->regions[cube->cnodes[cnode].region];
    return strcmp(region->paradigm, "openmp") == 0 && strcmp(region->role, role) == 0;
}

static unsigned count_worksharing_loops(const struct cube *cube, cube_id parent)
{
    unsigned count = 0;
    for (cube_id child = cube->cnodes[parent].links.first_child; child != CUBE_NONE;
         child = cube->cnodes[child].links.next_sibling)
        count += is_construct(cube, child, "loop");
    return count;
}

/* A parallel region stands for its only worksharing loop. With several, each is a kernel. */
static bool has_stand_in(const struct cube *cube, cube_id cnode)
{
    cube_id parent = cube->cnodes[cnode].parent;
    if (is_construct(cube, cnode, "parallel"))
        return count_worksharing_loops(cube, cnode) > 1;
    return is_construct(cube, cnode, "loop") && parent != CUBE_NONE &&
           is_construct(cube, parent, "parallel") && count_worksharing_loops(cube, parent) == 1;
}

/* A callee that is too short to launch by itself would move with its caller. A region whose time
 * is mostly in longer ones only drives them, and at most its own code is a candidate. */
static bool take_row(struct candidate *candidate, const struct shares *shares,
                     const struct target *target, const struct projection_row *row,
                     double threshold)
{
    const struct cube *cube = shares->cube;
    cube_id region = cube->cnodes[row->cnode].region;
    *candidate = (struct candidate){.cnode = row->cnode,
                                    .region = &cube->regions[region],
                                    .share = row->share,
                                    .is_loop = shares->kinds[region] == NODE_LOOP};
    struct share own = share_with_short_calls(shares, region, model_least_call(target));
    bool is_program = is_entry_point(cube, row->cnode) && !candidate->is_loop &&
                      !evidence_is_blas(candidate->region);
    if (own.share >= LEAST_OWN_PART * row->share.share && !is_program)
        return true;
    candidate->is_own_code = true;
    candidate->share = share_of_own_code(shares, region);
    return candidate->share.share > 0 && candidate->share.share >= threshold &&
           share_of_loops(shares, region) < candidate->share.share / 2;
}

static const struct candidate *innermost_around(const struct verdict *verdict,
                                                const struct shares *shares,
                                                const struct candidate *inner)
{
    const struct candidate *found = NULL;
    instr_vec_each (outer, &verdict->candidates) {
        bool is_around = outer->region != inner->region && !outer->is_own_code &&
                         is_below(shares->cube, inner->cnode, region_of(shares, outer));
        if (is_around && (!found || outer->share.share <= found->share.share))
            found = outer;
    }
    return found;
}

static void add_candidates(struct verdict *verdict, const struct shares *shares,
                           const struct target *target, enum projection_unit unit, double threshold)
{
    projection_rows rows = projection_of(shares, unit, threshold);
    instr_vec_each (row, &rows) {
        struct candidate candidate;
        if (has_stand_in(shares->cube, row->cnode) ||
            !take_row(&candidate, shares, target, row, threshold))
            continue;
        const struct candidate *outer = innermost_around(verdict, shares, &candidate);
        if (outer && candidate.is_loop && candidate.share.share >= SAME_PART * outer->share.share)
            continue;
        candidate.name = projection_short_name(candidate.region);
        candidate.calls_mpi = calls_mpi(shares, region_of(shares, &candidate));
        instr_vec_push(&verdict->candidates, candidate);
    }
    instr_vec_free(&rows);
}

/* Judging one. */

static void add_score(struct verdict *verdict, struct candidate *candidate,
                      const struct target *target, const struct mix *mix)
{
    const struct mix_counts *counts = mix_best(mix);
    candidate->mix = !counts ? NULL : counts == &mix->sampled ? "sampled" : "static";
    candidate->fit = counts ? target_fit(target, counts) : NAN;
    candidate->score = candidate->share.share * candidate->fit;
    if (!counts && !verdict->why_no_mix && !evidence_is_blas(candidate->region))
        verdict->why_no_mix =
            instr_format("%s has no score: %s.", candidate->name, mix->why_no_static);
}

static double assumed_fit(const struct candidate *candidate)
{
    if (evidence_is_blas(candidate->region))
        return 1; /* the target's own library would run, and not this code */
    return isnan(candidate->fit) ? UNKNOWN_FIT : fmax(candidate->fit, LEAST_FIT);
}

static void decide(struct candidate *candidate, enum answer answer, enum obstacle obstacle)
{
    candidate->answer = answer;
    candidate->obstacle = obstacle;
}

static bool has_recurrence(const struct facts *facts)
{
    return facts->dependence == FOOTPRINT_CARRIED && !evidence_has_parallel_loops(facts->footprint);
}

static void judge_by_time(struct candidate *candidate, const struct target *target)
{
    const struct facts *facts = &candidate->facts;
    if (candidate->is_own_code)
        decide(candidate, ANSWER_UNKNOWN, OBSTACLE_NOT_SEPARATE);
    else if (has_recurrence(facts))
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_RECURRENCE);
    else if (facts->call.seconds < VERDICT_LEAST_GAIN * target->launch)
        decide(candidate, ANSWER_NO, OBSTACLE_LAUNCH);
    else
        decide(candidate, ANSWER_UNKNOWN, OBSTACLE_NO_FOOTPRINT);
}

/* The costs come first: no change to a dependence helps where the link or the launch is too slow.
 */
static void judge_by_prediction(struct candidate *candidate)
{
    const struct prediction *prediction = &candidate->prediction;
    enum footprint_dependence dependence = candidate->facts.dependence;
    double allowed = prediction->host / VERDICT_LEAST_GAIN;
    if (has_recurrence(&candidate->facts))
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_RECURRENCE);
    else if (prediction->launch + prediction->kernel > allowed)
        decide(candidate, ANSWER_NO,
               prediction->launch > prediction->kernel ? OBSTACLE_LAUNCH : OBSTACLE_KERNEL);
    else if (prediction->alone > allowed)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_TRANSFER);
    else if (!prediction->fits)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_CAPACITY);
    else if (candidate->calls_mpi)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_COMMUNICATION);
    else if (dependence == FOOTPRINT_CARRIED)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_OUTER_LOOP);
    else if (dependence == FOOTPRINT_REDUCTION)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_REDUCTION);
    else if (dependence == FOOTPRINT_UNKNOWN)
        decide(candidate, ANSWER_UNKNOWN, OBSTACLE_NO_DEPENDENCES);
    else
        decide(candidate, ANSWER_YES, OBSTACLE_NONE);
}

static void judge(struct candidate *candidate, const struct shares *shares,
                  const struct target *target, const struct evidence *evidence)
{
    if (!candidate->is_own_code) {
        candidate->facts = evidence_about(evidence, target, shares, region_of(shares, candidate),
                                          &candidate->share, assumed_fit(candidate));
        candidate->share.share *= candidate->facts.part_of_time;
        candidate->share.highest *= candidate->facts.part_of_time;
        candidate->share.seconds *= candidate->facts.part_of_time;
        candidate->share.calls *= candidate->facts.part_of_calls;
        candidate->score *= candidate->facts.part_of_time;
    }
    if (candidate_is_predicted(candidate)) {
        candidate->prediction = model_predict(target, &candidate->facts.call);
        judge_by_prediction(candidate);
    } else {
        judge_by_time(candidate, target);
    }
    candidate->reason = verdict_reason(candidate, target, evidence);
}

/* Ranking them. */

static double saving(const struct candidate *candidate, double seconds)
{
    return candidate->share.share * (1 - 1 / candidate_factor(candidate, seconds));
}

/* Higher is better. First comes what is predicted to pay, if need be after a routine change, by
 * the time saved; then what may pay, by score; then what does not. */
static double merit(const struct candidate *candidate)
{
    enum obstacle obstacle = candidate->obstacle;
    bool pays = obstacle == OBSTACLE_NONE || obstacle == OBSTACLE_REDUCTION ||
                obstacle == OBSTACLE_OUTER_LOOP || obstacle == OBSTACLE_COMMUNICATION ||
                obstacle == OBSTACLE_NO_DEPENDENCES;
    if (pays && saving(candidate, candidate->prediction.alone) >= LEAST_SAVING)
        return 2 + saving(candidate, candidate->prediction.alone);
    return (candidate->answer != ANSWER_NO) + candidate->share.share * assumed_fit(candidate);
}

static int best_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = INSTR_COMPARE(merit(b), merit(a));
    return order ? order : INSTR_COMPARE(a->cnode, b->cnode);
}

static void choose_region(const struct shares *shares, cube_id region, bool *is_chosen)
{
    for (cube_id at = shares->first_node[region]; at != CUBE_NONE; at = shares->next_node[at])
        is_chosen[at] = true;
}

/* Each recommended candidate is credited with the time that none before it has taken. */
static void combine(struct verdict *verdict, const struct shares *shares)
{
    bool *is_chosen = instr_alloc(shares->cube->cnode_count, sizeof *is_chosen);
    double covered = 0, saved = 0, saved_overlapped = 0;
    instr_vec_each (candidate, &verdict->candidates) {
        if (candidate->answer != ANSWER_YES)
            continue;
        choose_region(shares, region_of(shares, candidate), is_chosen);
        double together = share_of_set(shares, is_chosen).share;
        double added = (together - covered) * candidate->facts.part_of_time;
        covered = together;
        verdict->share += added;
        saved += added * (1 - 1 / candidate_factor(candidate, candidate->prediction.alone));
        saved_overlapped +=
            added * (1 - 1 / candidate_factor(candidate, candidate->prediction.overlapped));
    }
    verdict->speedup = 1 / (1 - saved);
    verdict->overlapped_speedup = 1 / (1 - saved_overlapped);
    free(is_chosen);
}

struct verdict verdict_of(const struct shares *shares, const struct target *target,
                          const struct evidence *evidence, double threshold)
{
    struct verdict verdict = {0};
    add_candidates(&verdict, shares, target, BY_FUNCTION, threshold);
    add_candidates(&verdict, shares, target, BY_LOOP, threshold);

    struct mix_reader *reader = mix_open(shares->cube);
    instr_vec_each (candidate, &verdict.candidates) {
        const struct candidate *outer = innermost_around(&verdict, shares, candidate);
        candidate->within = outer ? outer->region : NULL;
        struct mix mix = mix_of_region(reader, region_of(shares, candidate));
        add_score(&verdict, candidate, target, &mix);
        judge(candidate, shares, target, evidence);
    }
    mix_close(reader);

    instr_vec_sort(&verdict.candidates, best_first);
    combine(&verdict, shares);
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    instr_vec_each (candidate, &verdict->candidates) {
        free(candidate->name);
        free(candidate->reason);
    }
    instr_vec_free(&verdict->candidates);
    free(verdict->why_no_mix);
}
