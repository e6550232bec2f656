/* Rows of values. Most of a wide row is zero, or the same for all threads of a rank, so it is kept
 * as RUNS for as long as those take less room than its cells. */
#include "cube/cube.h"

#include "common/alloc.h"

#include <stdlib.h>
#include <string.h>

enum { NARROW = 16, FIRST_RUNS = 2 };

struct run {
    uint32_t first, count;
    double value;
};

/* Runs that overlap are combined, in their order. */
struct cube_row {
    uint32_t count, room;  /* of runs; without room, the cells follow instead */
    uint32_t other_owners; /* metrics often have the same row as their parent */
    bool is_ordered;       /* each run lies after the one before */
    bool is_divided;
    struct run runs[];
};

static double *cells_of(const struct cube_row *row)
{
    return (double *)row->runs;
}

static size_t most_runs(const struct cube *cube)
{
    return cube->band.count <= NARROW ? 0
                                      : cube->band.count * sizeof(double) / sizeof(struct run) / 2;
}

static struct cube_row *row_new(const struct cube *cube, size_t room)
{
    struct cube_row *row = instr_alloc(
        1, sizeof *row + (room ? room * sizeof *row->runs : cube->band.count * sizeof(double)));
    row->room = (uint32_t)room;
    row->is_ordered = true;
    return row;
}

static size_t size_of(const struct cube *cube, const struct cube_row *row)
{
    return row->room ? row->count * sizeof *row->runs : cube->band.count * sizeof(double);
}

void cube_release_row(struct cube_row *row)
{
    if (row && row->other_owners > 0)
        row->other_owners--;
    else
        free(row);
}

static void make_own(const struct cube *cube, struct cube_row **slot)
{
    struct cube_row *shared = *slot;
    if (!shared || shared->other_owners == 0)
        return;
    *slot = memcpy(row_new(cube, shared->room), shared, sizeof *shared + size_of(cube, shared));
    (*slot)->other_owners = 0;
    shared->other_owners--;
}

static void unpack(const struct cube_row *row, enum cube_aggregation aggregation, double *zeros)
{
    for (const struct run *run = row->runs; run < row->runs + row->count; run++)
        for (uint32_t i = run->first; i < run->first + run->count; i++)
            zeros[i] =
                row->is_ordered ? run->value : cube_combine(aggregation, zeros[i], run->value);
}

const double *cube_metric_row(const struct cube *cube, const struct cube_metric *metric,
                              cube_id cnode, double **room)
{
    const struct cube_row *row = cnode < metric->row_slots ? metric->rows[cnode] : NULL;
    if (!row || !row->room)
        return row ? cells_of(row) : NULL;
    *room = *room ? memset(*room, 0, cube->band.count * sizeof **room)
                  : instr_alloc(cube->band.count, sizeof **room);
    unpack(row, metric->aggregation, *room);
    return *room;
}

static struct cube_row **slot_of(struct cube *cube, cube_id metric, cube_id cnode)
{
    struct cube_metric *m = &cube->metrics[metric];
    if (cnode >= m->row_slots) {
        uint32_t slots = cube->cnode_count;
        if (slots / 2 < m->row_slots || slots <= cnode)
            slots = 2 * cnode + 1;
        m->rows = (struct cube_row **)instr_realloc((void *)m->rows, slots, sizeof(void *));
        memset((void *)(m->rows + m->row_slots), 0, (slots - m->row_slots) * sizeof(void *));
        m->row_slots = slots;
    }
    return &m->rows[cnode];
}

double *cube_writable_row(struct cube *cube, cube_id metric, cube_id cnode)
{
    struct cube_row **slot = slot_of(cube, metric, cnode);
    make_own(cube, slot);
    struct cube_row *packed = *slot;
    if (packed && !packed->room)
        return cells_of(packed);
    *slot = row_new(cube, 0);
    if (packed)
        unpack(packed, cube->metrics[metric].aggregation, cells_of(*slot));
    free(packed);
    return cells_of(*slot);
}

/* Stops after `most` + 1. Without `runs`, it only counts them. */
static size_t find_runs(const double *cells, uint32_t count, size_t most, struct run *runs)
{
    size_t found = 0;
    for (uint32_t i = 0, end; i < count && found <= most; i = end) {
        for (end = i + 1; end < count && cells[end] == cells[i];)
            end++;
        if (cells[i] != 0 && runs)
            runs[found] = (struct run){i, end - i, cells[i]};
        found += cells[i] != 0;
    }
    return found;
}

void cube_pack_row(struct cube *cube, cube_id metric, cube_id cnode)
{
    const double *cells = cube_writable_row(cube, metric, cnode);
    size_t count = find_runs(cells, cube->band.count, most_runs(cube), NULL);
    if (count > most_runs(cube))
        return;
    struct cube_row *packed = count ? row_new(cube, count) : NULL;
    if (packed)
        packed->count = (uint32_t)find_runs(cells, cube->band.count, count, packed->runs);
    cube_clear_row(cube, metric, cnode);
    *slot_of(cube, metric, cnode) = packed;
}

void cube_clear_row(struct cube *cube, cube_id metric, cube_id cnode)
{
    struct cube_metric *m = &cube->metrics[metric];
    if (cnode < m->row_slots) {
        cube_release_row(m->rows[cnode]);
        m->rows[cnode] = NULL;
    }
}

/* Returns false if the row would take too much room. */
static bool add_run(const struct cube *cube, struct cube_row **slot,
                    enum cube_aggregation aggregation, cube_id location, double value)
{
    struct cube_row *row = *slot;
    struct run *last = row->count ? &row->runs[row->count - 1] : NULL;
    if (last && last->count > 1 && last->first + last->count == location + 1) {
        value = cube_combine(aggregation, last->value, value);
        if (!row->is_ordered || row->count >= most_runs(cube))
            return false;
        last->count--;
    }
    if (last && last->count == 1 && last->first == location) {
        last->value = cube_combine(aggregation, last->value, value);
    } else if (last && last->first + last->count == location && last->value == value) {
        last->count++;
    } else {
        if (row->count >= most_runs(cube))
            return false;
        row->is_ordered &= !last || last->first + last->count <= location;
        if (row->count == row->room) {
            row->room += row->room / 4 + FIRST_RUNS;
            *slot = row = instr_realloc(row, 1, sizeof *row + row->room * sizeof *row->runs);
        }
        row->runs[row->count++] = (struct run){location, 1, value};
    }
    return true;
}

void cube_add_value(struct cube *cube, cube_id metric, cube_id cnode, cube_id location,
                    double value)
{
    if (value == 0)
        return;
    enum cube_aggregation aggregation = cube->metrics[metric].aggregation;
    struct cube_row **slot = slot_of(cube, metric, cnode);
    location -= cube->band.first;
    make_own(cube, slot);
    if (!*slot)
        *slot = row_new(cube, most_runs(cube) ? FIRST_RUNS : 0);
    if ((*slot)->room && add_run(cube, slot, aggregation, location, value))
        return;
    double *cell = &cube_writable_row(cube, metric, cnode)[location];
    *cell = cube_combine(aggregation, *cell, value);
}

double cube_value(const struct cube *cube, cube_id metric, cube_id cnode, cube_id location)
{
    if (!cube_has_row(cube, metric, cnode))
        return 0;
    const struct cube_row *row = cube->metrics[metric].rows[cnode];
    location -= cube->band.first;
    if (!row->room)
        return cells_of(row)[location];
    uint32_t low = 0, high = row->count;
    while (row->is_ordered && high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(row->runs[middle].first <= location ? &low : &high) = middle;
    }
    double value = 0;
    for (const struct run *run = row->runs + low; run < row->runs + high; run++)
        if (location - run->first < run->count)
            value = cube_combine(cube->metrics[metric].aggregation, value, run->value);
    return value;
}

/* In the order of the locations, so that a total does not depend on how its row is kept. */
double cube_row_total(const struct cube *cube, cube_id metric, cube_id cnode)
{
    if (!cube_has_row(cube, metric, cnode))
        return 0;
    enum cube_aggregation aggregation = cube->metrics[metric].aggregation;
    const struct cube_row *row = cube->metrics[metric].rows[cnode];
    double total = 0;
    if (row->room && row->is_ordered) {
        for (const struct run *run = row->runs; run < row->runs + row->count; run++)
            for (uint32_t i = 0; i < run->count; i++)
                total = cube_combine(aggregation, total, run->value);
        return total;
    }
    CUBE_ROW(cells, cube, metric, cnode);
    for (cube_id location = 0; cells && location < cube->band.count; location++)
        total = cube_combine(aggregation, total, cells[location]);
    return total;
}

static const struct cube_row *ordered_runs(const struct cube *cube, cube_id metric, cube_id cnode)
{
    const struct cube_row *row =
        cube_has_row(cube, metric, cnode) ? cube->metrics[metric].rows[cnode] : NULL;
    return row && row->room && row->is_ordered ? row : NULL;
}

struct exact cube_row_sum(const struct cube *cube, cube_id metric, cube_id cnode)
{
    struct exact sum = {0};
    const struct cube_row *row = ordered_runs(cube, metric, cnode);
    for (uint32_t i = 0; row && i < row->count; i++)
        exact_add(&sum, exact_of(row->runs[i].value), row->runs[i].count);
    if (row)
        return sum;
    CUBE_ROW(cells, cube, metric, cnode);
    for (cube_id location = 0; cells && location < cube->band.count; location++)
        exact_add(&sum, exact_of(cells[location]), 1);
    return sum;
}

void cube_divide_row(struct cube *cube, cube_id metric, cube_id cnode, double divisor)
{
    if (!cube_has_row(cube, metric, cnode))
        return;
    if (!cube->metrics[metric].rows[cnode]->is_ordered)
        cube_pack_row(cube, metric, cnode);
    struct cube_row *row = cube->metrics[metric].rows[cnode];
    if (!row || row->is_divided)
        return;
    row->is_divided = true;
    for (uint32_t i = 0; row->room && i < row->count; i++)
        row->runs[i].value /= divisor;
    for (uint32_t i = 0; !row->room && i < cube->band.count; i++)
        cells_of(row)[i] /= divisor;
}

void cube_add_row(struct cube *cube, cube_id metric, const struct cube *other, cube_id source,
                  cube_id cnode)
{
    if (!cube_has_row(other, source, cnode))
        return;
    if (!cube_has_row(cube, metric, cnode)) {
        struct cube_row *row = other->metrics[source].rows[cnode];
        row->other_owners++;
        *slot_of(cube, metric, cnode) = row;
        return;
    }
    CUBE_ROW(more, other, source, cnode);
    double *cells = cube_writable_row(cube, metric, cnode);
    for (uint32_t i = 0; more && i < cube->band.count; i++)
        cells[i] += more[i];
    cube_pack_row(cube, metric, cnode);
}

void cube_share_equal_row(struct cube *cube, cube_id metric, cube_id cnode)
{
    cube_id parent = cube->metrics[metric].parent;
    if (!cube_has_row(cube, metric, cnode) || !cube_has_row(cube, parent, cnode))
        return;
    const struct cube_row *own = cube->metrics[metric].rows[cnode],
                          *other = cube->metrics[parent].rows[cnode];
    if (!own->room != !other->room || size_of(cube, own) != size_of(cube, other) ||
        !own->is_ordered || !other->is_ordered ||
        memcmp((const void *)own->runs, (const void *)other->runs, size_of(cube, own)) != 0)
        return;
    cube_clear_row(cube, metric, cnode);
    cube_add_row(cube, metric, cube, parent, cnode);
}

size_t cube_row_runs(const struct cube *cube, cube_id metric, cube_id cnode)
{
    CUBE_ROW(cells, cube, metric, cnode);
    const struct cube_location *locations = cube->locations + cube->band.first;
    size_t runs = 0;
    for (cube_id i = 0; cells && i < cube->band.count; i++)
        runs += cells[i] != 0 && (i == 0 || cells[i] != cells[i - 1] ||
                                  locations[i].process != locations[i - 1].process);
    return runs;
}

bool cube_row_is_zero(const struct cube *cube, cube_id metric, cube_id cnode)
{
    const struct cube_row *row = ordered_runs(cube, metric, cnode);
    if (row && row->count > 0 && row->runs->value != 0)
        return false;
    CUBE_ROW(cells, cube, metric, cnode);
    return !cells || find_runs(cells, cube->band.count, 0, NULL) == 0;
}

void cube_add_row_to(const struct cube *cube, cube_id metric, cube_id cnode, double factor,
                     double *sums)
{
    CUBE_ROW(cells, cube, metric, cnode);
    for (cube_id location = 0; cells && location < cube->band.count; location++)
        sums[cube->band.first + location] += factor * cells[location];
}
