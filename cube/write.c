#include "cube/io.h"

#include "common/alloc.h"
#include "common/output.h"
#include "cube/anchor.h"
#include "cube/tar.h"

#include <stdlib.h>
#include <string.h>

static void write_text_member(FILE *out, const char *name, const char *data, size_t size)
{
    size_t extra = size > 0 && size % CUBE_TAR_BLOCK == 0; /* see tar.h */
    cube_tar_write_header(out, name, size + extra);
    fwrite(data, 1, size, out);
    fwrite("\n", 1, extra, out);
    cube_tar_write_padding(out, size + extra);
}

static void write_header(FILE *out, uint32_t number, const char *suffix, uint64_t size)
{
    char name[32];
    snprintf(name, sizeof name, "%u.%s", number, suffix);
    cube_tar_write_header(out, name, size);
}

static void write_index(FILE *out, uint32_t number, const uint32_t *positions, uint32_t count)
{
    const uint32_t byte_order = 1;
    const uint16_t version = 0;
    uint64_t size = CUBE_INDEX_HEADER_SIZE + sizeof count + count * sizeof *positions;
    write_header(out, number, "index", size);
    fputs(CUBE_INDEX_MAGIC, out);
    fwrite(&byte_order, sizeof byte_order, 1, out);
    fwrite(&version, sizeof version, 1, out);
    fputc(CUBE_INDEX_SPARSE, out);
    fwrite(&count, sizeof count, 1, out);
    fwrite(positions, sizeof *positions, count, out);
    cube_tar_write_padding(out, size);
}

static void write_rows(FILE *out, const struct cube *cube, const struct cube_layout *layout,
                       cube_id metric, const uint32_t *positions, uint32_t count)
{
    union {
        double real;
        int64_t integer;
    } *cells = instr_alloc(cube->location_count, sizeof *cells);
    bool real = layout->metrics[metric].type->kind == CUBE_REAL;
    for (uint32_t i = 0; i < count; i++) {
        const double *row = cube_row(cube, metric, layout->exclusive_rows[positions[i]]);
        for (uint32_t column = 0; column < cube->location_count; column++) {
            if (real)
                cells[column].real = row[layout->columns[column]];
            else
                cells[column].integer = (int64_t)row[layout->columns[column]];
        }
        fwrite(cells, sizeof *cells, cube->location_count, out);
    }
    free(cells);
}

/* Returns false if the values do not fit in a member. */
static bool write_metric(FILE *out, const struct cube *cube, const struct cube_layout *layout,
                         cube_id metric)
{
    uint32_t *positions = instr_alloc(layout->row_count, sizeof *positions);
    uint32_t count = 0;
    for (uint32_t position = 0; position < layout->row_count; position++)
        if (!cube_row_is_zero(cube, metric, layout->exclusive_rows[position]))
            positions[count++] = position;

    uint64_t size =
        strlen(CUBE_DATA_MAGIC) + (uint64_t)count * cube->location_count * sizeof(double);
    bool fits = size <= CUBE_TAR_MAX_SIZE;
    if (count > 0 && fits) {
        write_index(out, layout->metrics[metric].number, positions, count);
        write_header(out, layout->metrics[metric].number, "data", size);
        fputs(CUBE_DATA_MAGIC, out);
        write_rows(out, cube, layout, metric, positions, count);
        cube_tar_write_padding(out, size);
    }
    free(positions);
    return fits;
}

/* The anchor comes last, so that a file cut anywhere is seen to be incomplete. */
static int write_archive(FILE *out, const struct cube *cube, const char *path,
                         struct instr_error *err)
{
    struct cube_layout layout = {0};
    char *anchor = NULL;
    size_t anchor_size = 0;
    FILE *memory = instr_checked(open_memstream(&anchor, &anchor_size));
    cube_anchor_write(cube, &layout, memory);
    if (ferror(memory) || fclose(memory) != 0)
        instr_out_of_memory();

    int rc = 0;
    for (cube_id id = cube->metric_roots.first_child; id != CUBE_NONE && rc == 0;
         id = cube_next_metric(cube, id, CUBE_NONE))
        if (!write_metric(out, cube, &layout, id))
            rc = instr_fail(err, path, 0, "metric %s holds over 8 GiB of values",
                            cube->metrics[id].name);
    for (uint32_t i = 0; i < cube->member_count; i++)
        write_text_member(out, cube->members[i].name, cube->members[i].data, cube->members[i].size);
    write_text_member(out, CUBE_ANCHOR_NAME, anchor, anchor_size);
    cube_tar_write_end(out);
    free(anchor);
    cube_layout_free(&layout);
    return rc;
}

int cube_write(const struct cube *cube, const char *path, struct instr_error *err)
{
    if (cube->metric_count == 0 || cube->location_count == 0)
        return instr_fail(err, path, 0, "not written: the result has no %s",
                          cube->metric_count ? "location" : "metric");
    struct instr_output output;
    if (instr_output_open(&output, path, err) < 0)
        return -1;
    if (write_archive(output.file, cube, path, err) < 0) {
        instr_output_discard(&output);
        return -1;
    }
    return instr_output_commit(&output, err);
}
