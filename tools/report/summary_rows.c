/* Folds the call tree into stages and events.
 *
 * A call path belongs to its innermost stage, so the stages add up to the run. An event holds all
 * that happens inside it, and is counted once where it is nested in itself. */
#include "tools/report/summary.h"

#include "common/map.h"
#include "common/text.h"

#include <math.h>

/* A row while it is being added up. */
struct tally {
    enum summary_kind kind;
    const char *name;
    uint32_t stage; /* its index among the tallies */
    INSTR_VEC(cube_id) cnodes;
};

struct folding {
    const struct cube *cube;
    INSTR_VEC(struct tally) tallies;
    struct instr_map by_name;
    uint32_t *stage_of; /* by call node */
    double *cells;      /* by location, then column */
    uint32_t *rank_of;  /* by location; numbered without gaps */
    uint32_t rank_count;
};

enum { RUN_TALLY, MAIN_STAGE_TALLY };

static enum summary_kind kind_of(const struct cube *cube, cube_id cnode)
{
    const struct cube_region *region = &cube->regions[cube->cnodes[cnode].region];
    if (strcmp(region->paradigm, "user") != 0)
        return SUMMARY_RUN;
    return strcmp(region->description, "stage") == 0 ? SUMMARY_STAGE : SUMMARY_EVENT;
}

static uint32_t tally_for(struct folding *folding, enum summary_kind kind, uint32_t stage,
                          const char *name)
{
    uint64_t key = instr_hash(instr_hash_bytes(name, strlen(name)) ^ instr_hash(stage)) ^ kind;
    uint64_t *index = instr_map_slot(&folding->by_name, key);
    if (*index == 0) {
        uint32_t own = (uint32_t)folding->tallies.count;
        instr_vec_push(&folding->tallies,
                       (struct tally){kind, name, kind == SUMMARY_EVENT ? stage : own, {0}});
        *index = own + 1;
    }
    return (uint32_t)*index - 1;
}

static bool is_inside_itself(const struct folding *folding, cube_id cnode)
{
    const struct cube *cube = folding->cube;
    for (cube_id above = cube->cnodes[cnode].parent; above != CUBE_NONE;
         above = cube->cnodes[above].parent)
        if (kind_of(cube, above) == SUMMARY_EVENT &&
            folding->stage_of[above] == folding->stage_of[cnode] &&
            strcmp(cube_cnode_name(cube, above), cube_cnode_name(cube, cnode)) == 0)
            return true;
    return false;
}

static void assign(struct folding *folding, cube_id cnode)
{
    const struct cube *cube = folding->cube;
    const char *name = cube_cnode_name(cube, cnode);
    enum summary_kind kind = kind_of(cube, cnode);
    cube_id parent = cube->cnodes[cnode].parent;
    uint32_t stage = parent == CUBE_NONE ? MAIN_STAGE_TALLY : folding->stage_of[parent];
    if (kind == SUMMARY_STAGE)
        stage = tally_for(folding, SUMMARY_STAGE, 0, name);
    folding->stage_of[cnode] = stage;
    instr_vec_push(&folding->tallies.items[RUN_TALLY].cnodes, cnode);
    instr_vec_push(&folding->tallies.items[stage].cnodes, cnode);
    if (kind == SUMMARY_EVENT && !is_inside_itself(folding, cnode)) {
        uint32_t event = tally_for(folding, SUMMARY_EVENT, stage, name);
        instr_vec_push(&folding->tallies.items[event].cnodes, cnode);
    }
}

static void add_metric(struct folding *folding, enum summary_column column, const char *name,
                       cube_id cnode, double factor)
{
    const struct cube *cube = folding->cube;
    cube_id metric = cube_find_metric(cube, name);
    CUBE_ROW(row, cube, metric, cnode);
    for (cube_id location = 0; row && location < cube->location_count; location++)
        folding->cells[(size_t)location * SUMMARY_COLUMNS + column] += factor * row[location];
}

static bool is_reduction(const char *name)
{
    return instr_starts_with(name, "MPI_") &&
           (strcasestr(name, "reduce") || strcasestr(name, "scan")) && !strstr(name, "_local") &&
           !strstr(name, "_init");
}

static void add_own_values(struct folding *folding, cube_id cnode)
{
    add_metric(folding, SUMMARY_TIME, "time", cnode, 1);
    add_metric(folding, SUMMARY_TIME, "omp_idle_threads", cnode, -1);
    add_metric(folding, SUMMARY_FLOPS, "flops", cnode, 1);
    add_metric(folding, SUMMARY_MESSAGES, "comms_send", cnode, 1);
    add_metric(folding, SUMMARY_MESSAGES, "syncs_send", cnode, 1);
    add_metric(folding, SUMMARY_MESSAGE_BYTES, "bytes_sent", cnode, 1);
    if (is_reduction(cube_cnode_name(folding->cube, cnode)))
        add_metric(folding, SUMMARY_REDUCTIONS, "visits", cnode, 1);
}

static void add_locations(struct folding *folding, const struct tally *tally)
{
    const struct cube *cube = folding->cube;
    memset(folding->cells, 0, sizeof(double[SUMMARY_COLUMNS]) * cube->location_count);
    instr_vec_each (top, &tally->cnodes) {
        if (tally->kind != SUMMARY_RUN && kind_of(cube, *top) == tally->kind)
            add_metric(folding, SUMMARY_COUNT, "visits", *top, 1);
        if (tally->kind != SUMMARY_EVENT) {
            add_own_values(folding, *top);
            continue;
        }
        for (cube_id cnode = *top; cnode != CUBE_NONE; cnode = cube_next_cnode(cube, cnode, *top))
            add_own_values(folding, cnode);
    }
}

/* A rank's time is that of its busiest thread; all else is the sum of its threads. */
static struct summary_spread spread_of(const struct folding *folding, enum summary_column column)
{
    double *ranks = instr_alloc(folding->rank_count, sizeof *ranks);
    for (cube_id location = 0; location < folding->cube->location_count; location++) {
        double value = folding->cells[(size_t)location * SUMMARY_COLUMNS + column];
        double *rank = &ranks[folding->rank_of[location]];
        *rank = column == SUMMARY_TIME ? fmax(*rank, value) : *rank + value;
    }
    struct summary_spread spread = {0};
    for (uint32_t i = 0; i < folding->rank_count; i++) {
        spread.max = i ? fmax(spread.max, ranks[i]) : ranks[i];
        spread.min = i ? fmin(spread.min, ranks[i]) : ranks[i];
        spread.sum += ranks[i];
    }
    free(ranks);
    return spread;
}

static struct summary_row row_of(struct folding *folding, uint32_t index)
{
    const struct tally *tally = &folding->tallies.items[index];
    struct summary_row row = {
        .kind = tally->kind,
        .stage = folding->tallies.items[tally->stage].name,
        .event = tally->kind == SUMMARY_EVENT ? tally->name : "",
    };
    add_locations(folding, tally);
    for (int column = 0; column < SUMMARY_COLUMNS; column++)
        row.values[column] = spread_of(folding, column);
    if (index == RUN_TALLY || index == MAIN_STAGE_TALLY) { /* every rank starts in these */
        struct summary_spread *count = &row.values[SUMMARY_COUNT];
        *count = (struct summary_spread){count->max + 1, count->min + 1,
                                         count->sum + folding->rank_count};
    }
    return row;
}

/* A device is a process of its own, with the rank of its owner. */
static void number_ranks(struct folding *folding)
{
    struct instr_map numbers = {0};
    for (cube_id location = 0; location < folding->cube->location_count; location++) {
        uint64_t *number = instr_map_slot(&numbers, cube_location_rank(folding->cube, location));
        if (*number == 0)
            *number = ++folding->rank_count;
        folding->rank_of[location] = (uint32_t)*number - 1;
    }
    instr_map_free(&numbers);
}

static int longest_first(const void *left, const void *right)
{
    const struct summary_row *a = left, *b = right;
    int order = INSTR_COMPARE(b->values[SUMMARY_TIME].max, a->values[SUMMARY_TIME].max);
    return order ? order : strcmp(a->event, b->event);
}

static void add_stage(struct folding *folding, uint32_t stage, summary_rows *rows)
{
    instr_vec_push(rows, row_of(folding, stage));
    size_t first_event = rows->count;
    for (uint32_t i = stage + 1; i < folding->tallies.count; i++)
        if (folding->tallies.items[i].stage == stage)
            instr_vec_push(rows, row_of(folding, i));
    qsort(rows->items + first_event, rows->count - first_event, sizeof *rows->items, longest_first);
}

summary_rows summary_of(const struct cube *cube)
{
    struct folding folding = {
        .cube = cube,
        .stage_of = instr_alloc(cube->cnode_count, sizeof(uint32_t)),
        .cells = instr_alloc(cube->location_count, sizeof(double[SUMMARY_COLUMNS])),
        .rank_of = instr_alloc(cube->location_count, sizeof(uint32_t)),
    };
    number_ranks(&folding);
    tally_for(&folding, SUMMARY_RUN, 0, "");
    tally_for(&folding, SUMMARY_STAGE, 0, SUMMARY_MAIN_STAGE);
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
        assign(&folding, cnode);

    summary_rows rows = {0};
    for (uint32_t i = 0; i < folding.tallies.count; i++)
        if (folding.tallies.items[i].kind != SUMMARY_EVENT)
            add_stage(&folding, i, &rows);

    instr_vec_each (tally, &folding.tallies)
        instr_vec_free(&tally->cnodes);
    instr_vec_free(&folding.tallies);
    instr_map_free(&folding.by_name);
    free(folding.stage_of);
    free(folding.cells);
    free(folding.rank_of);
    return rows;
}
