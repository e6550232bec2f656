#include "analyzer/explain/evidence.h"

#include "common/mail.h"

#include <math.h>

/* How the weight of a glimpse differs from that of the one before. */
struct step {
    uint32_t location, glimpse;
    struct exact change;
};

struct witness {
    const struct analysis *analysis;
    INSTR_VEC(struct step) steps;
    struct instr_map step_of_glimpse; /* 1 + an index */
};

struct witness *witness_new(const struct analysis *analysis)
{
    if (analysis->stacks.frames.count == 0)
        return NULL;
    struct witness *witness = instr_alloc(1, sizeof *witness);
    witness->analysis = analysis;
    return witness;
}

static void add_step(struct witness *witness, uint32_t location, uint32_t glimpse,
                     struct exact change, int sign)
{
    struct step *step =
        instr_map_item(&witness->step_of_glimpse, point_key((struct point){location, glimpse}),
                       &witness->steps, {location, glimpse, {0}});
    exact_add(&step->change, change, sign);
}

static void add_range(struct witness *witness, uint32_t location, struct glimpse_range range,
                      struct exact weight, int sign)
{
    if (range.first >= range.end)
        return;
    add_step(witness, location, range.first, weight, sign);
    add_step(witness, location, range.end, weight, -sign);
}

void witness_add(struct witness *witness, const struct lateness *lateness, double weight)
{
    if (!witness)
        return;
    add_range(witness, lateness->wait.cause.location, lateness->other_glimpses, exact_of(weight),
              1);
    add_range(witness, lateness->waiter, lateness->own_glimpses, exact_of(weight), -1);
}

void evidence_add(struct evidence *sum, struct evidence more)
{
    sum->excess += more.excess;
    sum->variance += more.variance;
    sum->samples += more.samples;
}

/* Samples are drawn from the whole, so a part that has nearly all of them varies little. */
bool evidence_is_significant(struct evidence part, struct evidence whole)
{
    if (part.samples < FEWEST_SAMPLES || part.excess <= 0)
        return false;
    double freedom = fmax(0, 1 - part.variance / whole.variance) + 1 / part.samples;
    return part.excess >= DEVIATIONS * sqrt(part.variance * freedom);
}

static void add_line(evidence_list *list, struct instr_map *index, struct line_evidence line)
{
    struct line_evidence *sum = instr_map_item(index, (uint64_t)line.path << 32 | line.site, list,
                                               {.path = line.path, .site = line.site});
    evidence_add(&sum->evidence, line.evidence);
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return a->location != b->location ? INSTR_COMPARE(a->location, b->location)
                                      : INSTR_COMPARE(a->glimpse, b->glimpse);
}

/* The steps are in order, and each location's add up to zero. */
static void add_testimonies(evidence_list *list, struct instr_map *index,
                            const struct analysis *analysis, const struct mail *steps)
{
    const double ROUNDING = 1e-9;
    struct exact sum = {0};
    uint32_t next = 0;
    mail_each (const struct step, step, steps) {
        const struct location *location = &analysis->locations[step->location];
        double weight = exact_value(sum);
        for (; fabs(weight) >= ROUNDING && next < step->glimpse; next++) {
            const struct glimpse *glimpse = &location->glimpses.items[next];
            double excess = weight * glimpse->ticks;
            add_line(list, index,
                     (struct line_evidence){location->paths.items[glimpse->path].global,
                                            glimpse->site,
                                            {excess, excess * excess, weight > 0}});
        }
        exact_add(&sum, step->change, 1);
        next = step->glimpse;
    }
}

/* Each process goes on with the list of the one before. */
static evidence_list collect(const struct witness *witness)
{
    const struct analysis *analysis = witness->analysis;
    struct mail mail = mail_new(analysis->share.exchange);
    instr_vec_each (step, &witness->steps)
        mail_post(&mail, holder_of(analysis, step->location), *step);
    mail_deliver(&mail, false);
    mail_sort(&mail, sizeof(struct step), compare_steps);
    evidence_list list = {0};
    for (int holder = 0; holder < exchange_size(mail.exchange); holder++) {
        if (holder == exchange_rank(mail.exchange)) {
            struct instr_map index = {0};
            for (size_t i = 0; i < list.count; i++)
                *instr_map_slot(&index, (uint64_t)list.items[i].path << 32 | list.items[i].site) =
                    i + 1;
            add_testimonies(&list, &index, analysis, &mail);
            instr_map_free(&index);
        }
        exchange_broadcast_vec(mail.exchange, holder, &list);
    }
    mail_free(&mail);
    return list;
}

/* From the top down. What the callees cannot claim stays with their caller. */
static void pass_blame_down(const call_tree *tree, const struct evidence *sums, double *blame)
{
    for (uint32_t path = 0; path < tree->count; path++) {
        double claimed = 0, available = blame[path];
        for (int pass = 0; pass < 2 && available > 0; pass++) {
            for (uint32_t i = path + 1; i < tree->items[path].end; i = tree->items[i].end) {
                uint32_t host = tree->items[i].host;
                if (host == NONE || !evidence_is_significant(sums[i], sums[host]))
                    continue;
                claimed += pass == 0 ? sums[i].excess : 0;
                double given = pass == 0 ? 0 : sums[i].excess * fmin(1, available / claimed);
                blame[i] += given;
                blame[path] = fmax(0, blame[path] - given);
            }
        }
    }
}

evidence_list witness_conclude(struct witness *witness, double *blame)
{
    if (!witness)
        return (evidence_list){0};
    const struct analysis *analysis = witness->analysis;
    evidence_list list = collect(witness);
    struct evidence *sums = instr_alloc(analysis->tree.count, sizeof *sums);
    instr_vec_each (line, &list)
        evidence_add(&sums[line->path], line->evidence);
    for (size_t i = analysis->tree.count; i-- > 0;)
        if (analysis->tree.items[i].host != NONE)
            evidence_add(&sums[analysis->tree.items[i].parent], sums[i]);
    pass_blame_down(&analysis->tree, sums, blame);
    free(sums);
    instr_map_free(&witness->step_of_glimpse);
    instr_vec_free(&witness->steps);
    free(witness);
    return list;
}
