#include "cube/doubts.h"

#include "common/terminal.h"
#include "common/text.h"
#include "cube/catalog.h"
#include "cube/counters.h"

#include <fnmatch.h>
#include <math.h>

/* Counters are read one after the other, so a short region is always off by a little. What is wrong
 * must amount to this share of the metric. */
static const double NOTABLE = 0.01;

/* The widest cores complete about ten instructions in a cycle. */
static const double HIGHEST_IPC = 16;

/* By how much `part` exceeds `factor` times `whole`, summed over the cells in which it does. */
struct excess {
    double sum, magnitude; /* the second is that of all cells of `part` */
    double largest;
    cube_id cnode, location; /* of the largest */
    double part, whole;      /* there */
};

static void add_excess(void *item, const void *later)
{
    struct excess *all = item, first = *all, more = *(const struct excess *)later;
    if (more.largest > first.largest || (more.largest == first.largest && more.cnode < first.cnode))
        *all = more;
    all->sum = first.sum + more.sum;
    all->magnitude = first.magnitude + more.magnitude;
}

/* Without a `whole`, it is by how much `part` lies below zero. */
static struct excess excess_of(const struct cube *cube, cube_id part, cube_id whole, double factor)
{
    struct excess excess = {0};
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
        CUBE_ROW(row, cube, part, cnode);
        CUBE_ROW(limits, cube, row ? whole : CUBE_NONE, cnode);
        for (cube_id i = 0; row && i < cube->band.count; i++) {
            double limit = limits ? limits[i] : 0;
            double over = whole == CUBE_NONE ? -row[i] : row[i] - factor * fmax(0, limit);
            excess.magnitude += fabs(row[i]);
            excess.sum += over > 0 ? over : 0;
            if (over > excess.largest)
                excess = (struct excess){excess.sum,           excess.magnitude, over, cnode,
                                         cube->band.first + i, row[i],           limit};
        }
    }
    exchange_combine(cube->band.exchange, &excess, 1, sizeof excess, add_excess);
    return excess;
}

static bool is_counted(const struct cube_metric *metric)
{
    return cube_attr(&metric->attrs, CUBE_ATTR_COUNTER) ||
           cube_attr(&metric->attrs, CUBE_ATTR_ORIGIN) || instr_starts_with(metric->name, "PAPI_");
}

/* A formula of the user's that is in no tree, such as hits less misses, may have either sign. So
 * may the metrics of other tools and the amounts that a program logs. */
static bool is_never_negative(const struct cube_metric *metric)
{
    const char *origin = cube_attr(&metric->attrs, CUBE_ATTR_ORIGIN);
    if (metric->aggregation != CUBE_SUM || metric->hidden)
        return false;
    if (origin && strcmp(origin, "computed") == 0)
        return metric->parent != CUBE_NONE || metric->links.first_child != CUBE_NONE;
    return is_counted(metric) || instr_catalog_find(metric->name) != METRIC_NONE;
}

/* Other tools do not mark their differences, but no run has fewer than one visit. */
static bool is_difference(const struct cube *cube)
{
    cube_id visits = cube_find_metric(cube, "visits");
    if (cube_attr(&cube->attrs, CUBE_ATTR_SIGNED))
        return true;
    if (visits == CUBE_NONE || cube->metrics[visits].aggregation != CUBE_SUM)
        return false;
    struct excess negative = excess_of(cube, visits, CUBE_NONE, 0);
    return negative.sum > 0 || negative.magnitude == 0;
}

static bool is_named(const struct cube_metric *metric, const char *pattern)
{
    return fnmatch(pattern, metric->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool counts_instructions(const struct cube_metric *metric)
{
    return is_named(metric,
                    "@(INSTRUCTION|*_INSTRUCTIONS|INSTRUCTIONS|PAPI_TOT_INS|INST_RETIRED*)");
}

static bool counts_cycles(const struct cube_metric *metric)
{
    return is_named(metric, "@(?(perf__|CPU_)CYCLES|PAPI_TOT_CYC|CYCLES_NOT_IN_HALT|CPU_CLK_UNH*)");
}

/* What a ratio means is known only by its name, or by those of its operands. */
struct bound {
    cube_id part, whole;
    double factor; /* 0 if there is none */
    const char *reason;
};

static struct bound bound_of(const struct cube *cube, const struct cube_metric *ratio)
{
    static const char *const too_fast = "no processor completes that many instructions in a cycle";
    const struct cube_metric *above = &cube->metrics[ratio->numerator],
                             *below = &cube->metrics[ratio->denominator];
    if (!is_counted(above) || !is_counted(below))
        return (struct bound){0};
    if (is_named(ratio, "IPC") || (counts_instructions(above) && counts_cycles(below)))
        return (struct bound){ratio->numerator, ratio->denominator, HIGHEST_IPC, too_fast};
    if (is_named(ratio, "CPI") || (counts_cycles(above) && counts_instructions(below)))
        return (struct bound){ratio->denominator, ratio->numerator, HIGHEST_IPC, too_fast};
    if (is_named(ratio, "*@(MISS|HIT)?(_)@(RATE|RATIO)"))
        return (struct bound){ratio->numerator, ratio->denominator, 1, "a share cannot exceed 1"};
    return (struct bound){0};
}

struct search {
    const struct cube *cube;
    cube_namer *namer;
    cube_doubts found;
};

static const char *title_of(const struct cube *cube, cube_id metric)
{
    return cube->metrics[metric].title + (*cube->metrics[metric].title == '~');
}

static struct instr_quantity amount_text(const struct cube_metric *metric, double value)
{
    return strcmp(metric->unit, "sec") == 0 ? instr_seconds_text(value) : instr_count_text(value);
}

/* Takes over `what`. */
static void add_doubt(struct search *search, struct cube_doubt doubt, char *what,
                      const struct excess *excess, const char *reason)
{
    const struct cube *cube = search->cube;
    char *region = search->namer(cube_cnode_name(cube, excess->cnode));
    struct instr_text text = {0};
    instr_text_printf(&text, "%s %s in %s", title_of(cube, doubt.metric), what, region);
    if (cube->process_count > 1)
        instr_text_printf(&text, " on rank %u", cube_location_rank(cube, excess->location));
    instr_text_printf(&text, ", which is suspect: %s.", reason);
    if (is_counted(&cube->metrics[doubt.metric]))
        instr_text_add(&text, " The counters may not count what their names say, or come from runs "
                              "that differ.");
    doubt.text = instr_text_take(&text);
    instr_vec_push(&search->found, doubt);
    free(region);
    free(what);
}

static bool is_notable(const struct excess *excess)
{
    return excess->sum > NOTABLE * excess->magnitude;
}

static void check_ratio(struct search *search, cube_id id)
{
    const struct cube_metric *ratio = &search->cube->metrics[id];
    struct bound bound = bound_of(search->cube, ratio);
    if (bound.factor == 0)
        return;
    struct excess excess = excess_of(search->cube, bound.part, bound.whole, bound.factor);
    if (!is_notable(&excess))
        return;
    double value =
        bound.part == ratio->numerator ? excess.part / excess.whole : excess.whole / excess.part;
    add_doubt(search, (struct cube_doubt){id, {bound.part, bound.whole}, NULL},
              isfinite(value) ? instr_format("is %.4g", value) : instr_strdup("has no bound"),
              &excess, bound.reason);
}

/* A rounding error in a tiny part is measured against the whole. */
static void check_sum(struct search *search, cube_id id)
{
    const struct cube *cube = search->cube;
    const struct cube_metric *metric = &cube->metrics[id];
    struct excess excess = excess_of(cube, id, CUBE_NONE, 0);
    double noise = metric->parent == CUBE_NONE || excess.magnitude == 0
                       ? 0
                       : 1e-6 * fabs(cube_total(cube, metric->parent));
    exchange_sum_real(cube->band.exchange, &noise, 1);
    if (is_notable(&excess) && excess.sum > noise) {
        add_doubt(search, (struct cube_doubt){id, {CUBE_NONE, CUBE_NONE}, NULL},
                  instr_format("is -%s", amount_text(metric, -excess.part).text), &excess,
                  "it cannot be negative");
        return;
    }
    if (metric->parent == CUBE_NONE || !is_never_negative(&cube->metrics[metric->parent]) ||
        cube_attr(&cube->metrics[metric->parent].attrs, CUBE_ATTR_PARTIAL))
        return;
    excess = excess_of(cube, id, metric->parent, 1);
    if (is_notable(&excess) && excess.sum > noise)
        add_doubt(search, (struct cube_doubt){id, {metric->parent, CUBE_NONE}, NULL},
                  instr_format("is %s against %s of %s", amount_text(metric, excess.part).text,
                               amount_text(metric, excess.whole).text,
                               title_of(cube, metric->parent)),
                  &excess, "a part cannot exceed its whole");
}

cube_doubts cube_find_doubts(const struct cube *cube, cube_namer *namer, bool only_counted)
{
    struct search search = {cube, namer, {0}};
    if (!only_counted && is_difference(cube))
        return search.found;
    for (cube_id id = 0; id < cube->metric_count; id++) {
        if (only_counted && instr_catalog_find(cube->metrics[id].name) != METRIC_NONE)
            continue;
        if (cube->metrics[id].aggregation == CUBE_RATIO)
            check_ratio(&search, id);
        else if (is_never_negative(&cube->metrics[id]))
            check_sum(&search, id);
    }
    return search.found;
}

void cube_doubts_free(cube_doubts *doubts)
{
    instr_vec_each (doubt, doubts)
        free(doubt->text);
    instr_vec_free(doubts);
}

void cube_note_doubts(struct cube *cube, cube_namer *namer)
{
    cube_doubts doubts = cube_find_doubts(cube, namer, false);
    instr_vec_each (doubt, &doubts)
        cube_add_note(cube, "%s", doubt->text);
    cube_doubts_free(&doubts);
}

/* The trees show a counter under an alias, and keep it under its own name too. */
static bool are_one(const struct cube *cube, cube_id id, cube_id other)
{
    if (id == other || other == CUBE_NONE)
        return id == other;
    const char *counter = cube_attr(&cube->metrics[id].attrs, CUBE_ATTR_COUNTER);
    const char *formula = cube_attr(&cube->metrics[other].attrs, CUBE_ATTR_FORMULA);
    return counter && formula && strcmp(counter, formula) == 0;
}

bool cube_is_doubtful(const struct cube *cube, cube_id metric)
{
    cube_doubts doubts = cube_find_doubts(cube, instr_strdup, false);
    bool is_doubtful = false;
    instr_vec_each (doubt, &doubts)
        is_doubtful |= are_one(cube, metric, doubt->metric) ||
                       are_one(cube, metric, doubt->operands[0]) ||
                       are_one(cube, metric, doubt->operands[1]);
    cube_doubts_free(&doubts);
    return is_doubtful;
}
