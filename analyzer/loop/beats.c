/* Finds the call that marks a thread's steps.
 *
 * Every MPI call, parallel region and barrier that recurs has a RHYTHM. Loops nest, so there are
 * several: of the output, of the steps, of a solver's iterations. */
#include "analyzer/loop/marks.h"

#include "common/quantile.h"

#include <math.h>

enum {
    LONGEST_BURST = 32,
    SHORT_LOOP = 24,
    SAMPLED = 255,      /* intervals that a judgement looks at */
    IRREGULAR = 4,      /* times the median interval */
    SMALL_COMPANY = 8,  /* of call paths; a checkpoint or a line of output has no more */
    INNER_RATIO = 5,    /* fewer rounds of an inner loop are the stages of one step */
    WARM_UP_DIVISOR = 5 /* a warm-up has at most this part of the steps */
};

static const double NEARLY_ALL = 0.8;

struct rhythm {
    uint32_t path, burst;
    struct occurrence *calls; /* those that the trace shows */
    size_t seen;
    uint64_t total, skipped, beats;
    instr_ticks first, last; /* the middles of the gaps in which it is called */
    double covered;          /* the ticks that its regular intervals take */
    size_t company;          /* the rhythms with as many beats, give or take one */
    double owned;            /* those in its calls and in the work before them */
};

struct listener {
    const struct analysis *analysis;
    const struct location *location;
    const bool *is_allowed;
    instr_ticks *worked; /* by call: the time between calls up to there */
    struct occurrence *occurrences;
    INSTR_VEC(struct rhythm) rhythms;
};

static const struct region_traits *traits_at(const struct listener *listener, uint32_t path)
{
    return traits_of(listener->analysis, listener->location, path);
}

static bool is_mpi(const struct listener *listener, uint32_t path)
{
    return instr_catalog_within(traits_at(listener, path)->time_class, METRIC_MPI);
}

static bool can_mark(const struct listener *listener, uint32_t path)
{
    enum region_kind kind = traits_at(listener, path)->kind;
    return (is_mpi(listener, path) || kind == REGION_PARALLEL || kind == REGION_OMP_BARRIER) &&
           (!listener->is_allowed ||
            listener->is_allowed[listener->location->paths.items[path].global]);
}

static instr_ticks enter_of(const struct listener *listener, struct occurrence occurrence)
{
    return listener->location->calls.items[occurrence.call].enter;
}

/* Whether the trace shows all from the call at `index` to the one `ahead` later. */
static bool is_unbroken(const struct rhythm *rhythm, size_t index, size_t ahead)
{
    return index + ahead < rhythm->seen &&
           rhythm->calls[index + ahead].ordinal - rhythm->calls[index].ordinal == ahead;
}

/* A halo exchange is a few calls with little work between them, and then much. A window may be too
 * short for the whole round, whose mean length must serve then. */
static bool comes_in_bursts(const struct listener *listener, const struct rhythm *rhythm,
                            uint32_t burst)
{
    unsigned tried = 0, fitting = 0;
    size_t stride = 1 + rhythm->seen / burst / SAMPLED;
    for (size_t i = 0; i < rhythm->seen; i++) {
        bool is_whole = is_unbroken(rhythm, i, burst);
        if (rhythm->calls[i].ordinal % burst != 0 ||
            !(is_whole || (rhythm->last > rhythm->first && is_unbroken(rhythm, i, burst - 1))))
            continue;
        struct occurrence first = rhythm->calls[i], last = rhythm->calls[i + burst - 1];
        const instr_ticks *worked = listener->worked;
        fitting += is_whole ? 3 * (worked[last.call] - worked[first.call]) <
                                  worked[rhythm->calls[i + burst].call] - worked[first.call]
                            : 3 * (enter_of(listener, last) - enter_of(listener, first)) <
                                  (rhythm->last - rhythm->first) / (rhythm->total / burst);
        tried++;
        i += stride * burst - 1;
    }
    return tried > 0 && fitting >= NEARLY_ALL * tried;
}

/* People write a checkpoint every fifth or tenth step, which looks the same. */
static uint32_t find_burst(const struct listener *listener, const struct rhythm *rhythm)
{
    for (uint32_t burst = LONGEST_BURST; burst > 1; burst--) {
        if (rhythm->total % burst == 0 && burst % 5 != 0 && rhythm->total / burst >= FEWEST_STEPS &&
            comes_in_bursts(listener, rhythm, burst))
            return burst;
    }
    return 1;
}

/* Of the beat that begins at `index`; negative if none does, or the trace lacks the next. */
static double interval_at(const struct listener *listener, const struct rhythm *rhythm,
                          size_t index)
{
    if (rhythm->calls[index].ordinal % rhythm->burst != 0 ||
        !is_unbroken(rhythm, index, rhythm->burst))
        return -1;
    return (double)(enter_of(listener, rhythm->calls[index + rhythm->burst]) -
                    enter_of(listener, rhythm->calls[index]));
}

static double find_covered(const struct listener *listener, const struct rhythm *rhythm)
{
    double sample[2 * SAMPLED], sum = 0;
    size_t count = 0, intervals = 0, stride = 1 + rhythm->seen / rhythm->burst / SAMPLED;
    for (size_t i = 0; i < rhythm->seen && count < INSTR_COUNT(sample); i++) {
        double interval = interval_at(listener, rhythm, i);
        if (interval >= 0 && intervals++ % stride == 0)
            sample[count++] = interval;
    }
    if (count == 0)
        return (double)ticks_between(rhythm->first, rhythm->last);
    double longest = IRREGULAR * instr_quantile(sample, count, 0.5);
    for (size_t i = 0; i < rhythm->seen; i++) {
        double interval = interval_at(listener, rhythm, i);
        sum += interval >= 0 && interval <= longest ? interval : 0;
    }
    return sum / (double)intervals * (double)rhythm->beats;
}

/* Sorts the calls from `floor` on by path. */
static struct rhythm *gather(struct listener *listener, uint32_t floor)
{
    const struct location *location = listener->location;
    struct rhythm *all = instr_alloc(location->paths.count, sizeof *all);
    for (uint32_t i = floor; i < location->calls.count; i++)
        all[location->calls.items[i].path].seen += call_recurs(&location->calls.items[i]);
    struct occurrence *next = listener->occurrences;
    for (uint32_t path = 0; path < location->paths.count; path++) {
        size_t room = all[path].seen;
        all[path] = (struct rhythm){.path = path, .calls = next};
        next += room;
    }
    const struct missed_calls *missed = location->missed.items;
    for (uint32_t i = 1; i < location->calls.count; i++) {
        const struct call *call = &location->calls.items[i];
        for (; missed != instr_vec_end(&location->missed) && missed->gap <= i; missed++) {
            struct rhythm *unseen = &all[missed->path];
            *(i < floor ? &unseen->skipped : &unseen->total) += missed->count;
            unseen->last = call->enter + (call->leave - call->enter) / 2;
            unseen->first = unseen->first ? unseen->first : unseen->last;
        }
        struct rhythm *rhythm = &all[call->path];
        if (!call_recurs(call))
            continue;
        if (i < floor) {
            rhythm->skipped++;
            continue;
        }
        rhythm->calls[rhythm->seen++] = (struct occurrence){i, rhythm->total++};
        rhythm->owned += (double)(call->leave - call[-1].leave);
    }
    return all;
}

static int compare_outermost(const void *left, const void *right)
{
    const struct rhythm *a = left, *b = right;
    return a->beats != b->beats ? INSTR_COMPARE(a->beats, b->beats)
                                : INSTR_COMPARE(a->path, b->path);
}

static void listen_from(struct listener *listener, uint32_t floor)
{
    struct rhythm *all = gather(listener, floor);
    double work =
        (double)ticks_between(listener->analysis->work_begin, listener->analysis->work_end);
    listener->rhythms.count = 0;
    for (uint32_t path = PATH_ROOT + 1; path < listener->location->paths.count; path++) {
        struct rhythm *rhythm = &all[path];
        /* Gaps count the barriers of a team of one too, which are no calls. */
        if (rhythm->total < FEWEST_STEPS || !can_mark(listener, path) ||
            (rhythm->seen == 0 && traits_at(listener, path)->kind == REGION_OMP_BARRIER))
            continue;
        rhythm->burst = find_burst(listener, rhythm);
        rhythm->beats = rhythm->total / rhythm->burst;
        rhythm->covered = fmin(find_covered(listener, rhythm), work);
        if (rhythm->covered > 0)
            instr_vec_push(&listener->rhythms, *rhythm);
    }
    instr_vec_sort(&listener->rhythms, compare_outermost);
    const struct rhythm *low = listener->rhythms.items, *high = low,
                        *end = instr_vec_end(&listener->rhythms);
    instr_vec_each (rhythm, &listener->rhythms) {
        while (low->beats + 1 < rhythm->beats)
            low++;
        while (high < end && high->beats <= rhythm->beats + 1)
            high++;
        rhythm->company = high - low;
    }
    free(all);
}

/* Whether `inner` is called equally often in nearly every interval of `outer`. */
static bool has_fixed_count(const struct rhythm *outer, const struct rhythm *inner)
{
    double counts[SAMPLED];
    size_t count = 0, at = 0;
    for (size_t i = 0; is_unbroken(outer, i, outer->burst) && count < SAMPLED; i += outer->burst) {
        while (at < inner->seen && inner->calls[at].call < outer->calls[i].call)
            at++;
        size_t first = at;
        while (at < inner->seen && inner->calls[at].call < outer->calls[i + outer->burst].call)
            at++;
        counts[count++] = (double)(at - first);
    }
    if (count == 0) /* the windows are too short */
        return inner->beats % outer->beats <= 1 || inner->beats % (outer->beats - 1) <= 1;
    double usual = instr_quantile(counts, count, 0.5);
    size_t fitting = 0;
    for (size_t i = 0; i < count; i++)
        fitting += counts[i] == usual;
    return usual > 0 && (double)fitting >= NEARLY_ALL * (double)count;
}

/* Whether a function with a probe holds the inner loop, and is called once in an outer round. */
static bool is_enclosed(const struct listener *listener, const struct rhythm *outer,
                        const struct rhythm *inner)
{
    const struct path *paths = listener->location->paths.items;
    for (uint32_t at = paths[inner->path].parent; at > PATH_ROOT; at = paths[at].parent) {
        if (traits_at(listener, at)->kind != REGION_CALLER &&
            path_all_visits(&paths[at]) + 1 >= outer->beats &&
            path_all_visits(&paths[at]) <= outer->beats + 1)
            return true;
    }
    return false;
}

/* Whether another loop as long runs before or after it in each outer round, as a backward sweep
 * follows a forward one. Steps have no such twin. */
static bool has_twin(const struct listener *listener, const struct rhythm *inner)
{
    if (!is_unbroken(inner, 0, 3 * (size_t)inner->burst))
        return false;
    uint32_t from = inner->calls[inner->burst].call, to = inner->calls[3 * inner->burst].call;
    instr_vec_each (other, &listener->rhythms) {
        size_t at = 0;
        if (fabs((double)other->beats / (double)inner->beats - 1) > 0.1 ||
            2 * other->covered < inner->covered || other->seen == 0 ||
            other->calls[0].call > inner->calls[inner->seen / 2].call ||
            other->calls[other->seen - 1].call < inner->calls[inner->seen / 2].call)
            continue;
        while (at < other->seen && other->calls[at].call < from)
            at++;
        if (at == other->seen || other->calls[at].call > to)
            return true;
    }
    return false;
}

static bool has_mpi(const struct listener *listener, const struct rhythm *level)
{
    instr_vec_each (rhythm, &listener->rhythms)
        if (rhythm->beats + 1 >= level->beats && rhythm->beats <= level->beats + 1 &&
            is_mpi(listener, rhythm->path))
            return true;
    return false;
}

/* What happens every so many steps has a rhythm of its own, around theirs. A solver's iterations
 * are inside theirs: they vary in number, and a function of the step holds them. */
static bool holds_the_steps(const struct listener *listener, const struct rhythm *outer,
                            const struct rhythm *inner)
{
    if (inner->beats < INNER_RATIO * (outer->beats - 1) || inner->covered < 0.3 * outer->covered)
        return false;
    if (outer->company > SMALL_COMPANY &&
        outer->company > (inner->company > SMALL_COMPANY ? 2 : 1) * inner->company)
        return false;
    /* Parallel regions repeat within a step, for each zone or material. */
    if (!is_mpi(listener, inner->path) &&
        (has_mpi(listener, outer) || inner->covered < NEARLY_ALL * outer->covered))
        return false;
    if (inner->covered < NEARLY_ALL * outer->covered && has_twin(listener, inner))
        return false;
    bool is_inside = is_enclosed(listener, outer, inner);
    if (has_fixed_count(outer, inner))
        return !is_inside ||
               inner->covered >= (listener->analysis->has_gaps ? 0.5 : 0.9) * outer->covered;
    return !is_inside && inner->covered >= NEARLY_ALL * outer->covered;
}

/* Of those that qualify, the one that most call paths share wins. */
static const struct rhythm *find_level(const struct listener *listener)
{
    double most = 0;
    instr_vec_each (rhythm, &listener->rhythms)
        most = fmax(most, rhythm->covered);
    const struct rhythm *level = NULL, *outermost = NULL;
    instr_vec_each (rhythm, &listener->rhythms) {
        if (rhythm->covered < 0.7 * most ||
            (outermost && rhythm->beats >= INNER_RATIO * (outermost->beats - 1)))
            continue;
        outermost = outermost ? outermost : rhythm;
        level = !level || rhythm->company > level->company ? rhythm : level;
    }
    for (const struct rhythm *inner = level; inner;) {
        level = inner;
        inner = NULL;
        instr_vec_each (rhythm, &listener->rhythms)
            if ((!inner || rhythm->company > inner->company) &&
                holds_the_steps(listener, level, rhythm))
                inner = rhythm;
    }
    return level;
}

static bool has_beats(const struct rhythm *rhythm, const struct rhythm *level, uint64_t beats)
{
    return rhythm->beats == beats && 4 * rhythm->covered >= level->covered;
}

/* Some calls are left out in the first step, and some are made once more in the set-up. */
static uint64_t vote(const struct listener *listener, const struct rhythm *level)
{
    enum { WEIGHT_OF_TIME = 20 };
    uint64_t best = level->beats;
    double most = 0;
    for (uint64_t beats = level->beats - 1; beats <= level->beats + 1; beats++) {
        double votes = 0;
        instr_vec_each (rhythm, &listener->rhythms)
            if (has_beats(rhythm, level, beats))
                votes += 1 + WEIGHT_OF_TIME * rhythm->owned / level->covered;
        best = votes > most ? beats : best;
        most = fmax(most, votes);
    }
    return best;
}

/* Ranks agree on MPI calls more than on parallel regions. */
static int rank_as_mark(const struct listener *listener, const struct rhythm *rhythm)
{
    return 2 * (rhythm->seen > 0) + is_mpi(listener, rhythm->path);
}

/* The first call of a step. */
static const struct rhythm *choose(const struct listener *listener)
{
    const struct rhythm *level = find_level(listener), *best = NULL;
    uint64_t beats = level ? vote(listener, level) : 0;
    instr_vec_each (rhythm, &listener->rhythms) {
        if (!level || !has_beats(rhythm, level, beats))
            continue;
        int lead = best ? rank_as_mark(listener, rhythm) - rank_as_mark(listener, best) : 1;
        if (lead > 0 ||
            (lead == 0 && rhythm->seen > 0 && rhythm->calls[0].call < best->calls[0].call))
            best = rhythm;
    }
    return best;
}

/* A benchmark takes a step or two, meets in a barrier, and only then starts its clock. Returns
 * that barrier's call, or 0. */
static uint32_t end_of_warm_up(const struct listener *listener, const struct rhythm *rhythm)
{
    const struct location *location = listener->location;
    size_t last = rhythm->beats / WARM_UP_DIVISOR * rhythm->burst;
    for (uint32_t i = rhythm->calls[last < rhythm->seen ? last : 0].call; i > rhythm->calls[0].call;
         i--) {
        const struct call *call = &location->calls.items[i];
        const struct path *path = &location->paths.items[call->path];
        if (call_recurs(call) && path_all_visits(path) == 1 &&
            traits_at(listener, call->path)->time_class == METRIC_MPI_SYNC_COLLECTIVE)
            return i;
    }
    return 0;
}

/* Two or three real steps are too few for a rhythm, so a short loop inside each can look like the
 * main one. Then some other call divides it evenly, and much of the work lies between its rounds.
 */
static bool is_inside_few_steps(const struct listener *listener, const struct rhythm *rhythm)
{
    const struct location *location = listener->location;
    const struct analysis *analysis = listener->analysis;
    if (rhythm->beats > SHORT_LOOP || rhythm->seen == 0 ||
        rhythm->covered >=
            NEARLY_ALL * (double)ticks_between(analysis->work_begin, analysis->work_end))
        return false;
    for (uint32_t i = rhythm->calls[0].call; i < rhythm->calls[rhythm->seen - 1].call; i++) {
        const struct call *call = &location->calls.items[i];
        uint64_t visits = path_all_visits(&location->paths.items[call->path]);
        if (call_recurs(call) && visits > 1 && visits < FEWEST_STEPS && rhythm->beats % visits == 0)
            return true;
    }
    return false;
}

/* A barrier between a program's phases recurs too, but most of its rounds have calls of their own.
 */
static bool divides_phases(const struct listener *listener, const struct rhythm *rhythm)
{
    const struct location *location = listener->location;
    size_t singular = 0;
    for (size_t k = 1; k < rhythm->seen && rhythm->beats <= SHORT_LOOP; k++) {
        uint32_t i = rhythm->calls[k - 1].call;
        while (i < rhythm->calls[k].call &&
               !(call_recurs(&location->calls.items[i]) &&
                 path_all_visits(&location->paths.items[location->calls.items[i].path]) == 1))
            i++;
        singular += i < rhythm->calls[k].call;
    }
    return 2 * singular > rhythm->beats;
}

struct beat beat_find(const struct analysis *analysis, uint32_t index, const bool *is_allowed)
{
    const struct location *location = &analysis->locations[index];
    struct listener listener = {analysis, location, is_allowed,
                                .worked = instr_alloc(location->calls.count, sizeof(instr_ticks))};
    listener.occurrences = instr_alloc(location->calls.count, sizeof *listener.occurrences);
    for (uint32_t i = 1; i < location->calls.count; i++) {
        const struct call *call = &location->calls.items[i];
        listener.worked[i] = listener.worked[i - 1] + ticks_between(call[-1].leave, call->enter);
    }
    listen_from(&listener, 1);
    const struct rhythm *best = choose(&listener);
    uint32_t floor = best && best->seen > 0 ? end_of_warm_up(&listener, best) : 0;
    if (floor > 0) {
        listen_from(&listener, floor);
        best = choose(&listener);
    }
    struct beat beat = {.path = NONE};
    if (best &&
        (is_allowed || !(is_inside_few_steps(&listener, best) || divides_phases(&listener, best))))
        beat = (struct beat){location->paths.items[best->path].global, best->burst, best->skipped,
                             best->beats};
    instr_vec_free(&listener.rhythms);
    free(listener.occurrences);
    free(listener.worked);
    return beat;
}
