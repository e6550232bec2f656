/* Aggregates of values, and walks of the trees. */
#include "cube/cube.h"

#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"

static double quotient(double numerator, double denominator)
{
    return denominator == 0 ? 0 : numerator / denominator;
}

static double stored_total(const struct cube *cube, cube_id metric)
{
    double total = 0;
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
        total = cube_combine(cube->metrics[metric].aggregation, total,
                             cube_row_total(cube, metric, cnode));
    return total;
}

double cube_total(const struct cube *cube, cube_id metric)
{
    const struct cube_metric *m = &cube->metrics[metric];
    if (m->aggregation == CUBE_RATIO)
        return quotient(stored_total(cube, m->numerator), stored_total(cube, m->denominator));
    return stored_total(cube, metric);
}

/* Divides `values` by `divisors`, and frees those. */
static void divide(double *values, double *divisors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = quotient(values[i], divisors[i]);
    free(divisors);
}

static void stored_cnode_totals(const struct cube *cube, cube_id metric, bool with_callees,
                                double *out)
{
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
        out[cnode] = cube_row_total(cube, metric, cnode);
    for (cube_id cnode = cube->cnode_count; with_callees && cnode-- > 0;) {
        cube_id parent = cube->cnodes[cnode].parent;
        if (parent != CUBE_NONE)
            out[parent] = cube_combine(cube->metrics[metric].aggregation, out[parent], out[cnode]);
    }
}

void cube_cnode_totals(const struct cube *cube, cube_id metric, bool with_callees, double *out)
{
    const struct cube_metric *m = &cube->metrics[metric];
    if (m->aggregation != CUBE_RATIO) {
        stored_cnode_totals(cube, metric, with_callees, out);
        return;
    }
    double *divisors = instr_alloc(cube->cnode_count, sizeof *divisors);
    stored_cnode_totals(cube, m->numerator, with_callees, out);
    stored_cnode_totals(cube, m->denominator, with_callees, divisors);
    divide(out, divisors, cube->cnode_count);
}

void cube_gather_totals(struct cube *cube)
{
    const struct exchange *exchange = cube->band.exchange;
    double *totals = instr_alloc(cube->cnode_count, sizeof *totals);
    for (cube_id metric = 0; exchange_is_shared(exchange) && metric < cube->metric_count;
         metric++) {
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
            totals[cnode] = exchange->rank > 0 ? cube_row_total(cube, metric, cnode) : 0;
        exchange_sum_real(exchange, totals, cube->cnode_count);
        for (cube_id cnode = 0; exchange->rank == 0 && cnode < cube->cnode_count; cnode++)
            cube_add_value(cube, metric, cnode, 0, totals[cnode]);
    }
    free(totals);
}

static void stored_location_totals(const struct cube *cube, cube_id metric, cube_id top,
                                   bool with_callees, double *out)
{
    enum cube_aggregation aggregation = cube->metrics[metric].aggregation;
    memset(out, 0, cube->location_count * sizeof *out);
    cube_id cnode = top == CUBE_NONE ? cube->cnode_roots.first_child : top;
    for (; cnode != CUBE_NONE; cnode = cube_next_cnode(cube, cnode, top)) {
        CUBE_ROW(row, cube, metric, cnode);
        for (cube_id i = 0, at = cube->band.first; row && i < cube->band.count; i++, at++)
            out[at] = cube_combine(aggregation, out[at], row[i]);
        if (top != CUBE_NONE && !with_callees)
            break;
    }
}

void cube_location_totals(const struct cube *cube, cube_id metric, cube_id cnode, bool with_callees,
                          double *out)
{
    const struct cube_metric *m = &cube->metrics[metric];
    if (m->aggregation != CUBE_RATIO) {
        stored_location_totals(cube, metric, cnode, with_callees, out);
        return;
    }
    double *divisors = instr_alloc(cube->location_count, sizeof *divisors);
    stored_location_totals(cube, m->numerator, cnode, with_callees, out);
    stored_location_totals(cube, m->denominator, cnode, with_callees, divisors);
    divide(out, divisors, cube->location_count);
}

/* The three trees are arrays of different structs, each with `parent` and `links`. */
#define DEFINE_WALK(function, array)                                   \
    cube_id function(const struct cube *cube, cube_id id, cube_id top) \
    {                                                                  \
        if (cube->array[id].links.first_child != CUBE_NONE)            \
            return cube->array[id].links.first_child;                  \
        for (; id != top; id = cube->array[id].parent)                 \
            if (cube->array[id].links.next_sibling != CUBE_NONE)       \
                return cube->array[id].links.next_sibling;             \
        return CUBE_NONE;                                              \
    }

DEFINE_WALK(cube_next_cnode, cnodes)
DEFINE_WALK(cube_next_metric, metrics)
DEFINE_WALK(cube_next_system_node, system_nodes)

cube_id cube_root_metric(const struct cube *cube, cube_id metric)
{
    while (cube->metrics[metric].parent != CUBE_NONE)
        metric = cube->metrics[metric].parent;
    return metric;
}

char *cube_callpath(const struct cube *cube, cube_id cnode, const char *separator)
{
    size_t gap = strlen(separator);
    size_t length = cube->cnodes[cnode].links.depth * gap;
    for (cube_id at = cnode; at != CUBE_NONE; at = cube->cnodes[at].parent)
        length += strlen(cube_cnode_name(cube, at));

    char *path = instr_alloc(length + 1, 1);
    char *end = path + length;
    for (cube_id at = cnode; at != CUBE_NONE; at = cube->cnodes[at].parent) {
        const char *name = cube_cnode_name(cube, at);
        size_t after = at == cnode ? 0 : gap;
        end -= strlen(name) + after;
        mempcpy(mempcpy(end, name, strlen(name)), separator, after);
    }
    return path;
}
