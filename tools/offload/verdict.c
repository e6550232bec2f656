#include "tools/offload/verdict.h"

#include "tools/offload/model/projection.h"

#include <math.h>

static const double LEAST_OWN_PART = 0.8; /* below it, a function mostly drives others */
static const double SAME_PART = 0.9;      /* a loop with this much of its parent is that parent */
static const double LEAST_SAVING = 0.05;  /* of the run, to be ranked ahead of larger candidates */
static const double DRIVER_WEIGHT = 1e-6;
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
        [OBSTACLE_ANTI] = "anti",
        [OBSTACLE_OVERWRITE] = "overwrite",
        [OBSTACLE_COMMUNICATION] = "communication",
        [OBSTACLE_CAPACITY] = "capacity",
        [OBSTACLE_DRIVER] = "driver",
        [OBSTACLE_TRANSFER] = "transfer",
        [OBSTACLE_LAUNCH] = "launch",
        [OBSTACLE_KERNEL] = "kernel",
        [OBSTACLE_NOT_SEPARATE] = "not_separate",
        [OBSTACLE_NO_FOOTPRINT] = "no_footprint",
        [OBSTACLE_NO_DEPENDENCES] = "no_dependences",
        [OBSTACLE_UNSEEN_CALLS] = "unseen_calls",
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

static bool drives_others(const struct shares *shares, const struct target *target, cube_id region,
                          double share)
{
    return share_with_short_calls(shares, region, model_least_call(target)).share <
           LEAST_OWN_PART * share;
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
    bool is_program = is_entry_point(cube, row->cnode) && !candidate->is_loop &&
                      !evidence_is_blas(candidate->region);
    if (!drives_others(shares, target, region, row->share.share) && !is_program)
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
                         !outer->is_driver &&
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

static bool is_one_chain(const struct facts *facts)
{
    return evidence_is_in_order(facts->dependence) &&
           !evidence_has_parallel_loops(facts->footprint);
}

static enum obstacle obstacle_of_order(const struct facts *facts)
{
    return facts->dependence == FOOTPRINT_ANTI ? OBSTACLE_ANTI : OBSTACLE_RECURRENCE;
}

static void judge_by_time(struct candidate *candidate, const struct target *target)
{
    const struct facts *facts = &candidate->facts;
    if (candidate->is_own_code)
        decide(candidate, ANSWER_UNKNOWN, OBSTACLE_NOT_SEPARATE);
    else if (is_one_chain(facts))
        decide(candidate, ANSWER_NOT_AS_IS, obstacle_of_order(&candidate->facts));
    else if (facts->call.seconds < MODEL_LEAST_GAIN * target->launch)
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
    const struct footprint_region *footprint = candidate->facts.footprint;
    double allowed = prediction->host / MODEL_LEAST_GAIN;
    if (is_one_chain(&candidate->facts))
        decide(candidate, ANSWER_NOT_AS_IS, obstacle_of_order(&candidate->facts));
    else if (prediction->launch + prediction->kernel > allowed)
        decide(candidate, ANSWER_NO,
               prediction->launch > prediction->kernel ? OBSTACLE_LAUNCH : OBSTACLE_KERNEL);
    else if (prediction->alone > allowed)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_TRANSFER);
    else if (!prediction->fits)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_CAPACITY);
    else if (candidate->calls_mpi)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_COMMUNICATION);
    else if (candidate->is_driver && candidate->facts.call.launches > 1)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_DRIVER);
    else if (evidence_is_in_order(dependence))
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_OUTER_LOOP);
    else if (footprint && footprint->overwrites_result)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_OVERWRITE);
    else if (dependence == FOOTPRINT_REDUCTION)
        decide(candidate, ANSWER_NOT_AS_IS, OBSTACLE_REDUCTION);
    else if (dependence == FOOTPRINT_UNKNOWN)
        decide(candidate, ANSWER_UNKNOWN, OBSTACLE_NO_DEPENDENCES);
    else if (footprint && evidence_main_loop(footprint)->unseen_calls > 0)
        decide(candidate, ANSWER_UNKNOWN, OBSTACLE_UNSEEN_CALLS);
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
    if (candidate->is_driver)
        evidence_add_kernels(&candidate->facts, evidence, shares, region_of(shares, candidate),
                             &candidate->share);
    if (candidate_is_predicted(candidate)) {
        candidate->prediction = model_predict(target, &candidate->facts.call);
        judge_by_prediction(candidate);
    } else {
        judge_by_time(candidate, target);
    }
}

/* Regions that are judged whole, because the user or another candidate's advice names them. */

struct court {
    struct verdict *verdict;
    const struct shares *shares;
    const struct target *target;
    const struct evidence *evidence;
    struct mix_reader *reader;
};

static struct candidate *find_candidate(const struct court *court, cube_id region)
{
    instr_vec_each (candidate, &court->verdict->candidates)
        if (region_of(court->shares, candidate) == region)
            return candidate;
    return NULL;
}

static void score_and_judge(const struct court *court, struct candidate *candidate)
{
    const struct candidate *outer = innermost_around(court->verdict, court->shares, candidate);
    candidate->within = outer ? outer->region : NULL;
    if (!candidate->is_driver) { /* whose own instructions say nothing of its work */
        struct mix mix = mix_of_region(court->reader, region_of(court->shares, candidate));
        add_score(court->verdict, candidate, court->target, &mix);
    }
    judge(candidate, court->shares, court->target, court->evidence);
}

/* Returns the candidate for all of a region, which replaces one for its own code. Unless the user
 * chose it, none is added without a prediction. Pointers to other candidates become invalid. */
static struct candidate *add_whole(const struct court *court, cube_id cnode, bool is_chosen)
{
    const struct shares *shares = court->shares;
    cube_id region = shares->cube->cnodes[cnode].region;
    struct candidate *place = find_candidate(court, region);
    if (place && !place->is_own_code)
        return place;
    struct candidate whole = {.cnode = cnode,
                              .region = &shares->cube->regions[region],
                              .name = projection_short_name(&shares->cube->regions[region]),
                              .share = share_of_region(shares, region),
                              .is_loop = shares->kinds[region] == NODE_LOOP,
                              .calls_mpi = calls_mpi(shares, region),
                              .fit = NAN,
                              .score = NAN};
    whole.is_driver = !is_chosen || drives_others(shares, court->target, region, whole.share.share);
    score_and_judge(court, &whole);
    if (!is_chosen && !candidate_is_predicted(&whole)) {
        free(whole.name);
        return NULL;
    }
    if (!place)
        place = instr_vec_add(&court->verdict->candidates);
    free(place->name);
    *place = whole;
    return place;
}

static void add_chosen(const struct court *court, const bool *is_chosen)
{
    const struct shares *shares = court->shares;
    for (cube_id region = 0; region < shares->cube->region_count; region++)
        if (is_chosen[region] && shares->kinds[region] <= NODE_LOOP)
            add_whole(court, shares->first_node[region], true)->is_chosen = true;
}

/* The nearest call path around a candidate whose one call makes several of it. */
static cube_id repeating_caller(const struct shares *shares, const struct candidate *candidate)
{
    const struct cube *cube = shares->cube;
    double calls = share_of_path(shares, candidate->cnode).calls;
    for (cube_id at = cube->cnodes[candidate->cnode].parent; at != CUBE_NONE;
         at = cube->cnodes[at].parent) {
        cube_id region = cube->cnodes[at].region;
        if (shares->kinds[region] == NODE_FUNCTION && is_entry_point(cube, at))
            break;
        if (shares->kinds[region] <= NODE_LOOP && &cube->regions[region] != candidate->region &&
            2 * share_of_path(shares, at).calls <= calls)
            return at;
    }
    return CUBE_NONE;
}

/* What a launch or the link holds back may pay as a part of its caller. */
static void add_drivers(const struct court *court)
{
    size_t count = court->verdict->candidates.count;
    for (size_t i = 0; i < count; i++) {
        const struct candidate *inner = &court->verdict->candidates.items[i];
        if (inner->is_driver ||
            (inner->obstacle != OBSTACLE_LAUNCH && inner->obstacle != OBSTACLE_TRANSFER))
            continue;
        cube_id caller = repeating_caller(court->shares, inner);
        const struct candidate *driver =
            caller == CUBE_NONE ? NULL : add_whole(court, caller, false);
        court->verdict->candidates.items[i].driver = driver ? driver->region : NULL;
    }
}

/* Ranking them. */

static double saving(const struct candidate *candidate, double seconds)
{
    return candidate->share.share * (1 - 1 / candidate_factor(candidate, seconds));
}

/* Whether it is predicted to pay, if need be after a routine change. */
static bool pays(const struct candidate *candidate)
{
    return candidate_is_predicted(candidate) && candidate->prediction.fits &&
           !is_one_chain(&candidate->facts) &&
           candidate->prediction.alone * MODEL_LEAST_GAIN <= candidate->prediction.host &&
           saving(candidate, candidate->prediction.alone) >= LEAST_SAVING;
}

/* Higher is better. First comes what pays, by the time saved; then what may pay, by score; then
 * what does not. A driver takes more work to port than any kernel, so it follows those of its
 * group. */
static double merit(const struct candidate *candidate)
{
    double weight = candidate->is_driver ? DRIVER_WEIGHT : 1;
    if (pays(candidate))
        return 2 + weight * saving(candidate, candidate->prediction.alone);
    return (candidate->answer != ANSWER_NO) +
           weight * candidate->share.share * assumed_fit(candidate);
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
                          const struct evidence *evidence, double threshold, const bool *is_chosen)
{
    struct verdict verdict = {0};
    add_candidates(&verdict, shares, target, BY_FUNCTION, threshold);
    add_candidates(&verdict, shares, target, BY_LOOP, threshold);

    struct court court = {&verdict, shares, target, evidence, mix_open(shares->cube)};
    instr_vec_each (candidate, &verdict.candidates)
        score_and_judge(&court, candidate);
    add_chosen(&court, is_chosen);
    add_drivers(&court);
    mix_close(court.reader);
    instr_vec_each (candidate, &verdict.candidates)
        candidate->reason = verdict_reason(candidate, target, evidence);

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
