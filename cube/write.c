#include "cube/io.h"

#include "common/alloc.h"
#include "common/output.h"
#include "common/variables.h"
#include "common/vec.h"
#include "cube/anchor.h"
#include "cube/tar.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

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

/* One metric's rows on their way to the file. */
struct writer {
    const struct cube *cube;
    const struct cube_layout *layout;
    cube_id metric;
    uint32_t *positions, count;
    union {
        double real;
        int64_t integer;
    } *cells;
    size_t row_size;
};

static void encode_row(const struct writer *writer, uint32_t number)
{
    const struct cube_layout *layout = writer->layout;
    bool real = layout->metrics[writer->metric].type->kind == CUBE_REAL;
    CUBE_ROW(row, writer->cube, writer->metric, layout->exclusive_rows[writer->positions[number]]);
    for (uint32_t column = 0; row && column < writer->cube->location_count; column++) {
        if (real)
            writer->cells[column].real = row[layout->columns[column]];
        else
            writer->cells[column].integer = (int64_t)row[layout->columns[column]];
    }
}

/* This and the next return false if the values do not fit in a member. */
static bool write_plain(FILE *out, const struct writer *writer)
{
    uint64_t size = strlen(CUBE_DATA_MAGIC) + (uint64_t)writer->count * writer->row_size;
    if (size > CUBE_TAR_MAX_SIZE)
        return false;
    write_header(out, writer->layout->metrics[writer->metric].number, "data", size);
    fputs(CUBE_DATA_MAGIC, out);
    for (uint32_t i = 0; i < writer->count; i++) {
        encode_row(writer, i);
        fwrite(writer->cells, writer->row_size, 1, out);
    }
    cube_tar_write_padding(out, size);
    return true;
}

static bool write_compressed(FILE *out, const struct writer *writer)
{
    struct entry {
        uint64_t plain_offset, offset, size;
    } *entries = instr_alloc(writer->count, sizeof *entries);
    INSTR_VEC(unsigned char) streams = {0};
    streams.items = instr_alloc(streams.capacity = CUBE_TAR_BLOCK, 1);
    z_stream stream = {0};
    if (deflateInit(&stream, Z_BEST_SPEED) != Z_OK)
        instr_out_of_memory();
    for (uint32_t i = 0; i < writer->count; i++) {
        encode_row(writer, i);
        deflateReset(&stream);
        stream.next_in = (unsigned char *)writer->cells;
        stream.avail_in = (uInt)writer->row_size;
        stream.avail_out = (uInt)deflateBound(&stream, writer->row_size);
        instr_vec_reserve(&streams, streams.count + stream.avail_out);
        stream.next_out = streams.items + streams.count;
        deflate(&stream, Z_FINISH);
        entries[i] = (struct entry){i * writer->row_size, streams.count, stream.total_out};
        streams.count += stream.total_out;
    }
    deflateEnd(&stream);

    uint64_t count = writer->count, size = strlen(CUBE_COMPRESSED_MAGIC) + sizeof count +
                                           count * sizeof *entries + streams.count;
    if (size % CUBE_TAR_BLOCK == 0) { /* see tar.h */
        instr_vec_push(&streams, 0);
        size++;
    }
    if (size <= CUBE_TAR_MAX_SIZE) {
        write_header(out, writer->layout->metrics[writer->metric].number, "data", size);
        fputs(CUBE_COMPRESSED_MAGIC, out);
        fwrite(&count, sizeof count, 1, out);
        fwrite(entries, sizeof *entries, count, out);
        fwrite(streams.items, 1, streams.count, out);
        cube_tar_write_padding(out, size);
    }
    instr_vec_free(&streams);
    free(entries);
    return size <= CUBE_TAR_MAX_SIZE;
}

static bool write_metric(FILE *out, const struct cube *cube, const struct cube_layout *layout,
                         cube_id metric, bool compresses)
{
    struct writer writer = {cube,
                            layout,
                            metric,
                            instr_alloc(layout->row_count, sizeof(uint32_t)),
                            .cells = instr_alloc(cube->location_count, sizeof *writer.cells),
                            .row_size = cube->location_count * sizeof *writer.cells};
    for (uint32_t position = 0; position < layout->row_count; position++)
        if (!cube_row_is_zero(cube, metric, layout->exclusive_rows[position]))
            writer.positions[writer.count++] = position;
    if (writer.count > 0)
        write_index(out, layout->metrics[metric].number, writer.positions, writer.count);
    bool fits = writer.count == 0 || (compresses ? write_compressed : write_plain)(out, &writer);
    free(writer.cells);
    free(writer.positions);
    return fits;
}

/* Some builds of CubeLib cannot read compressed rows, so those must save much. */
static bool saves_much(const struct cube *cube)
{
    enum { SMALL_FILE = 16 << 20, BYTES_OF_RUN = 12, BYTES_OF_ROW = 48, LEAST_FACTOR = 4 };
    double plain = 0, compressed = 0;
    for (cube_id metric = 0; metric < cube->metric_count; metric++)
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
            plain += cube_has_row(cube, metric, cnode)
                         ? (double)cube->location_count * sizeof(double)
                         : 0;
    for (cube_id metric = 0; metric < cube->metric_count && plain > SMALL_FILE; metric++)
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
            if (cube_has_row(cube, metric, cnode))
                compressed +=
                    BYTES_OF_ROW + BYTES_OF_RUN * (double)cube_row_runs(cube, metric, cnode);
    return plain > SMALL_FILE && plain > LEAST_FACTOR * compressed;
}

/* The anchor comes last, so that a file cut anywhere is seen to be incomplete. */
static int write_archive(FILE *out, const struct cube *cube, const char *path, bool compresses,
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
        if (!write_metric(out, cube, &layout, id, compresses))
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
    bool is_chosen = instr_variable_is(INSTR_VAR_COMPRESS, "auto") && saves_much(cube);
    if (write_archive(output.file, cube, path,
                      is_chosen || instr_variable_is(INSTR_VAR_COMPRESS, "on"), err) < 0) {
        instr_output_discard(&output);
        return -1;
    }
    if (is_chosen)
        instr_say("%s is compressed, which some builds of Cube cannot read; INSTR_COMPRESS=off "
                  "writes plain rows",
                  path);
    return instr_output_commit(&output, err);
}
