#include "cube-viewer/rows.h"

#include "common/json.h"
#include "common/terminal.h"
#include "cube-viewer/parts.h"

enum {
    VALUES_PER_CHUNK = 4096,
    ROWS_PER_SUBTREE = 6, /* a subtree that would need more gets a row of its own */
};

/* One metric's subtrees. */
struct subtrees {
    const double **rows;      /* by call node; NULL for most */
    const double *const *own; /* likewise, without callees */
    uint32_t *cost;           /* how many rows cover the node's subtree */
};

void viewer_rows_init(struct viewer_rows *rows, const struct cube *cube,
                      const struct viewer_groups *groups)
{
    uint32_t fitting = VALUES_PER_CHUNK / groups->count;
    *rows = (struct viewer_rows){cube, groups, .rows_per_chunk = fitting ? fitting : 1};
}

/* Returns the number of the stored row with these values, storing a copy if there is none. */
static size_t store(struct viewer_rows *rows, const double *row)
{
    size_t size = rows->groups->count * sizeof *row;
    uint64_t *known = instr_map_slot(&rows->by_hash, instr_hash_bytes(row, size));
    if (*known && memcmp((const void *)rows->rows.items[*known - 1], (const void *)row, size) == 0)
        return *known - 1;
    instr_vec_push(&rows->rows, memcpy(instr_alloc(size, 1), row, size));
    *known = rows->rows.count;
    return *known - 1;
}

static double *sum_subtree(const struct viewer_rows *rows, cube_id metric, cube_id top,
                           const struct subtrees *subtrees)
{
    const struct cube *cube = rows->cube;
    enum cube_aggregation aggregation = cube->metrics[metric].aggregation;
    double *sum = instr_alloc(rows->groups->count, sizeof *sum);
    INSTR_VEC(cube_id) pending = {0};
    instr_vec_push(&pending, top);
    while (pending.count > 0) {
        cube_id cnode = pending.items[--pending.count];
        const double *whole = subtrees->rows[cnode];
        const double *row = whole ? whole : subtrees->own[cnode];
        for (uint32_t i = 0; row && i < rows->groups->count; i++)
            sum[i] = cube_combine(aggregation, sum[i], row[i]);
        cube_id child = whole ? CUBE_NONE : cube->cnodes[cnode].links.first_child;
        for (; child != CUBE_NONE; child = cube->cnodes[child].links.next_sibling) {
            if (subtrees->cost[child] > 0)
                instr_vec_push(&pending, child);
        }
    }
    instr_vec_free(&pending);
    return sum;
}

static void append_integer(json_t *object, const char *key, size_t value)
{
    json_array_append_new(json_object_get(object, key), json_integer((json_int_t)value));
}

static json_t *add_subtrees(struct viewer_rows *rows, cube_id metric, const double *const *own)
{
    const struct cube *cube = rows->cube;
    json_t *index = json_pack("{s:[], s:[]}", "cnodes", "rows");
    struct subtrees subtrees = {
        .rows = (const double **)instr_alloc(cube->cnode_count, sizeof *subtrees.rows),
        .own = own,
        .cost = instr_alloc(cube->cnode_count, sizeof *subtrees.cost),
    };
    for (cube_id cnode = cube->cnode_count; cnode-- > 0;) {
        subtrees.cost[cnode] += cube_has_row(cube, metric, cnode);
        if (subtrees.cost[cnode] > ROWS_PER_SUBTREE) {
            double *sum = sum_subtree(rows, metric, cnode, &subtrees);
            size_t number = store(rows, sum);
            free(sum);
            subtrees.rows[cnode] = rows->rows.items[number];
            subtrees.cost[cnode] = 1;
            append_integer(index, "cnodes", cnode);
            append_integer(index, "rows", number);
        }
        if (cube->cnodes[cnode].parent != CUBE_NONE)
            subtrees.cost[cube->cnodes[cnode].parent] += subtrees.cost[cnode];
    }
    free((void *)subtrees.rows);
    free(subtrees.cost);
    return index;
}

/* Fills `own`, by call node, with the stored rows. */
static json_t *add_own(struct viewer_rows *rows, cube_id metric, const double **own)
{
    const struct cube *cube = rows->cube;
    json_t *index = json_pack("{s:[], s:[], s:[]}", "cnodes", "rows", "totals");
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
        if (cube_row_is_zero(cube, metric, cnode))
            continue;
        append_integer(index, "cnodes", cnode);
        double *row = viewer_groups_fold(rows->groups, cube, metric, cnode);
        size_t number = store(rows, row);
        free(row);
        own[cnode] = rows->rows.items[number];
        append_integer(index, "rows", number);
        double total = cube_row_total(cube, metric, cnode);
        json_array_append_new(json_object_get(index, "totals"), instr_json_number(total));
    }
    return index;
}

void viewer_rows_add_metric(struct viewer_rows *rows, cube_id metric, json_t *definition)
{
    const double **own = (const double **)instr_alloc(rows->cube->cnode_count, sizeof *own);
    json_object_set_new(definition, "own", add_own(rows, metric, own));
    json_object_set_new(definition, "subtrees", add_subtrees(rows, metric, own));
    free((void *)own);
}

/* Puts the lowest byte of every value first, then the next of each, and so on: like bytes
 * together deflate far better. */
static void split_byte_planes(const double *const *rows, size_t row_count, size_t row_length,
                              unsigned char *planes)
{
    size_t count = row_count * row_length;
    for (size_t row = 0; row < row_count; row++) {
        for (size_t i = 0; i < row_length; i++) {
            uint64_t bits;
            memcpy(&bits, &rows[row][i], sizeof bits);
            for (size_t plane = 0; plane < sizeof bits; plane++)
                planes[plane * count + row * row_length + i] = (unsigned char)(bits >> 8 * plane);
        }
    }
}

static void write_chunk(const struct viewer_rows *rows, size_t chunk, unsigned char *planes,
                        FILE *out)
{
    size_t first = chunk * rows->rows_per_chunk, left = rows->rows.count - first;
    size_t count = left < rows->rows_per_chunk ? left : rows->rows_per_chunk;
    size_t length = rows->groups->count;
    split_byte_planes(rows->rows.items + first, count, length, planes);
    char name[32];
    snprintf(name, sizeof name, "%zu", chunk);
    viewer_write_part(out, "rows-", name, planes, count * length * sizeof(double), true);
}

void viewer_rows_write(const struct viewer_rows *rows, FILE *out)
{
    size_t chunks = (rows->rows.count + rows->rows_per_chunk - 1) / rows->rows_per_chunk;
    unsigned char *planes =
        instr_alloc((size_t)rows->rows_per_chunk * rows->groups->count, sizeof(double));
    struct instr_progress progress;
    instr_progress_begin(&progress, "Writing the page", chunks);
    for (size_t chunk = 0; chunk < chunks && !ferror(out); chunk++) {
        write_chunk(rows, chunk, planes, out);
        instr_progress_advance(&progress, 1);
    }
    instr_progress_end(&progress);
    free(planes);
}

void viewer_rows_free(struct viewer_rows *rows)
{
    instr_vec_each (row, &rows->rows)
        free((void *)*row);
    instr_vec_free(&rows->rows);
    instr_map_free(&rows->by_hash);
}
