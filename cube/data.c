#include "cube/data.h"

#include "common/alloc.h"
#include "cube/tasks.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

struct decoder {
    struct cube *cube;
    const struct cube_layout *layout;
    cube_id metric;
    const struct cube_value_type *type;
    size_t row_size;
    bool big_endian;
    uint32_t row_count;
    const unsigned char *positions; /* NULL for a dense index */
    size_t invalid_values;
};

static inline uint64_t load(const struct decoder *decoder, const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;
    if (size == sizeof value) {
        memcpy(&value, bytes, sizeof value);
        bool host_is_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
        return decoder->big_endian == host_is_big ? value : __builtin_bswap64(value);
    }
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[decoder->big_endian ? i : size - 1 - i];
    return value;
}

static bool has_magic(const struct cube_tar_entry *entry, const char *magic)
{
    return entry->size >= strlen(magic) && memcmp(entry->data, magic, strlen(magic)) == 0;
}

static uint32_t position_of(const struct decoder *decoder, uint32_t row)
{
    return decoder->positions ? (uint32_t)load(decoder, decoder->positions + 4 * (size_t)row, 4)
                              : row;
}

/* This and the functions like it return what is wrong, or NULL. */
static const char *read_index(struct decoder *decoder, const struct cube_tar_entry *index,
                              bool has_rows)
{
    if (index->size < CUBE_INDEX_HEADER_SIZE || !has_magic(index, CUBE_INDEX_MAGIC))
        return "not an index";
    const unsigned char *one = index->data + strlen(CUBE_INDEX_MAGIC);
    decoder->big_endian = one[0] == 0;
    if (load(decoder, one, 4) != 1)
        return "unknown byte order";

    unsigned format = index->data[CUBE_INDEX_HEADER_SIZE - 1];
    decoder->row_count = decoder->layout->row_count;
    if (format == CUBE_INDEX_DENSE)
        return NULL;
    if (format != CUBE_INDEX_SPARSE)
        return "unknown index format";

    size_t words = (index->size - CUBE_INDEX_HEADER_SIZE) / 4;
    decoder->row_count = 0;
    if (words == 0) /* CubeLib leaves out a count of 0 */
        return index->size == CUBE_INDEX_HEADER_SIZE && !has_rows ? NULL : "truncated";
    decoder->row_count = (uint32_t)load(decoder, index->data + CUBE_INDEX_HEADER_SIZE, 4);
    decoder->positions = index->data + CUBE_INDEX_HEADER_SIZE + 4;
    if (decoder->row_count >= words)
        return "truncated";
    for (uint32_t row = 0; row < decoder->row_count; row++) {
        if (position_of(decoder, row) >= decoder->layout->row_count)
            return "lists a row beyond the call tree";
        if (row > 0 && position_of(decoder, row) <= position_of(decoder, row - 1))
            return "its rows are not in ascending order";
    }
    return NULL;
}

static inline double decode_cell(struct decoder *decoder, const unsigned char *cell)
{
    const struct cube_value_type *type = decoder->type;
    if (type->kind == CUBE_UNSIGNED)
        return (double)load(decoder, cell, type->size);
    if (type->kind == CUBE_SIGNED) {
        uint64_t sign = UINT64_C(1) << (8 * type->size - 1);
        return (double)(int64_t)((load(decoder, cell, type->size) ^ sign) - sign);
    }
    uint64_t bits = load(decoder, cell + type->offset, sizeof bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    if (fabs(value) < DBL_MAX)
        return value;
    /* Cube leaves the extreme in a minimum or maximum that never had a value. */
    decoder->invalid_values += type->aggregation == CUBE_SUM;
    return 0;
}

static void decode_row(struct decoder *decoder, uint32_t row, const unsigned char *cells)
{
    const struct cube_layout *layout = decoder->layout;
    const cube_id *order = layout->metrics[decoder->metric].inclusive ? layout->inclusive_rows
                                                                      : layout->exclusive_rows;
    cube_id cnode = order[position_of(decoder, row)];
    if (cnode == CUBE_NONE)
        return;
    double *values = cube_writable_row(decoder->cube, decoder->metric, cnode);
    for (uint32_t column = 0; column < decoder->cube->location_count; column++)
        values[layout->columns[column]] =
            decode_cell(decoder, cells + (size_t)column * decoder->type->size);
    cube_pack_row(decoder->cube, decoder->metric, cnode);
    cube_share_equal_row(decoder->cube, decoder->metric, cnode);
}

static const char *read_plain(struct decoder *decoder, const unsigned char *rows, size_t size)
{
    if (size / decoder->row_size < decoder->row_count)
        return "holds fewer rows than its index lists";
    for (uint32_t row = 0; row < decoder->row_count; row++)
        decode_row(decoder, row, rows + row * decoder->row_size);
    return NULL;
}

static const char *read_compressed(struct decoder *decoder, const unsigned char *data, size_t size)
{
    enum { WORD = 8, ENTRY = 3 * WORD };
    uint64_t count = size < WORD ? UINT64_MAX : load(decoder, data, WORD);
    if (size < WORD || count > (size - WORD) / ENTRY)
        return "truncated";
    const unsigned char *table = data + WORD, *streams = table + count * ENTRY;
    size_t streams_size = size - (size_t)(streams - data), used = 0;

    const char *fault = NULL;
    unsigned char *cells = instr_alloc(decoder->row_size, 1);
    for (const unsigned char *entry = table; entry < streams && !fault; entry += ENTRY) {
        uint64_t row = load(decoder, entry, WORD) / decoder->row_size;
        uint64_t start = load(decoder, entry + WORD, WORD);
        uint64_t length = load(decoder, entry + 2 * WORD, WORD);
        uLongf unpacked = decoder->row_size;
        if (length == 0)
            continue;
        /* Counting the bytes used keeps rows from sharing one stream to fill the memory. */
        if (row >= decoder->row_count || length > streams_size - used ||
            start > streams_size - length)
            fault = "a compressed row lies outside it";
        else if (uncompress(cells, &unpacked, streams + start, length) != Z_OK ||
                 unpacked != decoder->row_size)
            fault = "a compressed row is damaged";
        else
            decode_row(decoder, (uint32_t)row, cells);
        used += length;
    }
    free(cells);
    return fault;
}

static const char *read_data(struct decoder *decoder, const struct cube_tar_entry *data)
{
    size_t plain = strlen(CUBE_DATA_MAGIC), compressed = strlen(CUBE_COMPRESSED_MAGIC);
    if (has_magic(data, CUBE_DATA_MAGIC))
        return read_plain(decoder, data->data + plain, data->size - plain);
    if (has_magic(data, CUBE_COMPRESSED_MAGIC))
        return read_compressed(decoder, data->data + compressed, data->size - compressed);
    return "not a data member";
}

static bool has_rows(const struct cube_tar_entry *data)
{
    return has_magic(data, CUBE_DATA_MAGIC) && data->size > strlen(CUBE_DATA_MAGIC);
}

/* Sums the rows of a node's children into `sum`. Returns false if they have none. */
static bool sum_callees(const struct cube *cube, cube_id metric, cube_id cnode, double *sum)
{
    bool any = false;
    for (cube_id child = cube->cnodes[cnode].links.first_child; child != CUBE_NONE;
         child = cube->cnodes[child].links.next_sibling) {
        CUBE_ROW(row, cube, metric, child);
        for (cube_id location = 0; row && location < cube->location_count; location++)
            sum[location] = any ? sum[location] + row[location] : row[location];
        any = any || row;
    }
    return any;
}

/* Parents come first, so a node's children are still inclusive when its turn comes. */
static void make_exclusive(struct cube *cube, cube_id metric)
{
    /* What is left below this share of the inclusive value is the writer's rounding. */
    double noise = cube->metrics[metric].integer ? 0 : 1e-14;
    double *callees = instr_alloc(cube->location_count, sizeof *callees);
    for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++) {
        if (!sum_callees(cube, metric, cnode, callees))
            continue;
        double *row = cube_writable_row(cube, metric, cnode);
        for (cube_id location = 0; location < cube->location_count; location++) {
            double own = row[location] - callees[location];
            row[location] = fabs(own) <= noise * fabs(row[location]) ? 0 : own;
        }
        cube_pack_row(cube, metric, cnode);
    }
    free(callees);
}

int cube_data_read(struct cube *cube, const struct cube_layout *layout, cube_id metric,
                   const struct cube_tar_entry *index, const struct cube_tar_entry *data,
                   const char *path, struct instr_error *err)
{
    const struct cube_stored_metric *stored = &layout->metrics[metric];
    const char *name = cube->metrics[metric].name;
    struct decoder decoder = {
        .cube = cube,
        .layout = layout,
        .metric = metric,
        .type = stored->type,
        .row_size = (size_t)stored->type->size * cube->location_count,
    };
    const char *fault = read_index(&decoder, index, has_rows(data));
    if (fault)
        return instr_fail(err, path, 0, "%s (metric %s): %s", index->name, name, fault);
    fault = read_data(&decoder, data);
    if (fault)
        return instr_fail(err, path, 0, "%s (metric %s): %s", data->name, name, fault);

    if (stored->inclusive)
        make_exclusive(cube, metric);
    cube_count_tasks_once(cube, metric, stored->inclusive);
    if (decoder.invalid_values)
        cube_add_note(cube, "metric %s: %zu values are not numbers, and count as 0", name,
                      decoder.invalid_values);
    return 0;
}
