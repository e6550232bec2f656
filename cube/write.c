#include "cube/io.h"

#include "common/alloc.h"
#include "common/output.h"
#include "common/variables.h"
#include "common/vec.h"
#include "cube/encode.h"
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

struct archive {
    const struct cube *cube;
    FILE *out; /* NULL on all processes but the first */
    struct cube_layout layout;
    bool compresses;
};

struct entry {
    uint64_t plain_offset, offset, size;
};

/* One metric's rows on their way to the file. */
struct member {
    FILE *out;
    uint64_t row_size;
    INSTR_VEC(struct entry) entries;
    INSTR_VEC(unsigned char) streams;
};

static void take_plain(void *context, const void *bytes, size_t size)
{
    fwrite(bytes, 1, size, ((struct member *)context)->out);
}

static void take_compressed(void *context, const void *bytes, size_t size)
{
    struct member *member = context;
    struct entry entry = {member->entries.count * member->row_size, member->streams.count, size};
    instr_vec_push(&member->entries, entry);
    instr_vec_reserve(&member->streams, member->streams.count + size + 1);
    memcpy(member->streams.items + member->streams.count, bytes, size);
    member->streams.count += size;
}

/* This and the next return false if the values do not fit in a member. */
static bool write_plain(FILE *out, const struct cube_encoding *encoding)
{
    uint64_t size = strlen(CUBE_DATA_MAGIC) +
                    (uint64_t)encoding->count * encoding->cube->location_count * sizeof(double);
    if (size > CUBE_TAR_MAX_SIZE)
        return false;
    if (out) {
        write_header(out, encoding->layout->metrics[encoding->metric].number, "data", size);
        fputs(CUBE_DATA_MAGIC, out);
    }
    cube_encode_rows(encoding, take_plain, &(struct member){.out = out});
    if (out)
        cube_tar_write_padding(out, size);
    return true;
}

static bool write_compressed(FILE *out, const struct cube_encoding *encoding)
{
    struct member member = {.row_size = encoding->cube->location_count * sizeof(double)};
    cube_encode_rows(encoding, take_compressed, &member);
    uint64_t count = member.entries.count, size = strlen(CUBE_COMPRESSED_MAGIC) + sizeof count +
                                                  count * sizeof(struct entry) +
                                                  member.streams.count;
    if (size % CUBE_TAR_BLOCK == 0) { /* see tar.h */
        instr_vec_push(&member.streams, 0);
        size++;
    }
    if (out && member.entries.items && member.streams.items && size <= CUBE_TAR_MAX_SIZE) {
        write_header(out, encoding->layout->metrics[encoding->metric].number, "data", size);
        fputs(CUBE_COMPRESSED_MAGIC, out);
        fwrite(&count, sizeof count, 1, out);
        fwrite(member.entries.items, sizeof(struct entry), count, out);
        fwrite(member.streams.items, 1, member.streams.count, out);
        cube_tar_write_padding(out, size);
    }
    instr_vec_free(&member.streams);
    instr_vec_free(&member.entries);
    return !exchange_any(encoding->cube->band.exchange, size > CUBE_TAR_MAX_SIZE);
}

static bool write_metric(const struct archive *archive, cube_id metric)
{
    const struct cube *cube = archive->cube;
    const struct cube_layout *layout = &archive->layout;
    bool *has_values = instr_alloc(layout->row_count, sizeof *has_values);
    for (uint32_t i = 0; i < layout->row_count; i++)
        has_values[i] = !cube_row_is_zero(cube, metric, layout->exclusive_rows[i]);
    exchange_merge(cube->band.exchange, has_values, layout->row_count);

    uint32_t *positions = instr_alloc(layout->row_count, sizeof *positions), count = 0;
    for (uint32_t i = 0; i < layout->row_count; i++)
        if (has_values[i])
            positions[count++] = i;
    if (count > 0 && archive->out)
        write_index(archive->out, layout->metrics[metric].number, positions, count);
    struct cube_encoding encoding = {cube, layout, metric, positions, count, archive->compresses};
    bool fits = count == 0 ||
                (archive->compresses ? write_compressed : write_plain)(archive->out, &encoding);
    free(positions);
    free(has_values);
    return fits;
}

static double plain_size(const struct cube *cube)
{
    double rows = 0;
    bool *has_values = instr_alloc(cube->cnode_count, sizeof *has_values);
    for (cube_id metric = 0; metric < cube->metric_count; metric++) {
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
            has_values[cnode] = !cube_row_is_zero(cube, metric, cnode);
        exchange_merge(cube->band.exchange, has_values, cube->cnode_count);
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
            rows += has_values[cnode];
    }
    free(has_values);
    return rows * cube->location_count * sizeof(double);
}

/* Some builds of CubeLib cannot read compressed rows, so those must save much. */
static bool saves_much(const struct cube *cube)
{
    enum { SMALL_FILE = 16 << 20, BYTES_OF_RUN = 12, BYTES_OF_ROW = 48, LEAST_FACTOR = 4 };
    double plain = plain_size(cube);
    if (plain <= SMALL_FILE)
        return false;
    uint64_t runs = 0;
    for (cube_id metric = 0; metric < cube->metric_count; metric++)
        for (cube_id cnode = 0; cnode < cube->cnode_count; cnode++)
            runs += cube_row_runs(cube, metric, cnode);
    exchange_sum(cube->band.exchange, &runs, 1);
    double rows = plain / cube->location_count / sizeof(double);
    return plain > LEAST_FACTOR * (BYTES_OF_ROW * rows + BYTES_OF_RUN * (double)runs);
}

/* The anchor comes last, so that a file cut anywhere is seen to be incomplete. */
static int write_archive(struct archive *archive, const char *path, struct instr_error *err)
{
    const struct cube *cube = archive->cube;
    char *anchor = NULL;
    size_t anchor_size = 0;
    FILE *memory = instr_checked(archive->out ? open_memstream(&anchor, &anchor_size)
                                              : fopencookie(NULL, "w", (cookie_io_functions_t){0}));
    cube_anchor_write(cube, &archive->layout, memory);
    if ((ferror(memory) | fclose(memory)) && archive->out)
        instr_out_of_memory();

    int rc = 0;
    for (cube_id id = cube->metric_roots.first_child; id != CUBE_NONE && rc == 0;
         id = cube_next_metric(cube, id, CUBE_NONE))
        if (!write_metric(archive, id))
            rc = instr_fail(err, path, 0, "metric %s holds over 8 GiB of values",
                            cube->metrics[id].name);
    if (archive->out) {
        for (uint32_t i = 0; i < cube->member_count; i++)
            write_text_member(archive->out, cube->members[i].name, cube->members[i].data,
                              cube->members[i].size);
        write_text_member(archive->out, CUBE_ANCHOR_NAME, anchor, anchor_size);
        cube_tar_write_end(archive->out);
    }
    free(anchor);
    cube_layout_free(&archive->layout);
    return rc;
}

int cube_write(const struct cube *cube, const char *path, struct instr_error *err)
{
    if (cube->metric_count == 0 || cube->location_count == 0)
        return instr_fail(err, path, 0, "not written: the result has no %s",
                          cube->metric_count ? "location" : "metric");
    const struct exchange *exchange = cube->band.exchange;
    bool writes = exchange_rank(exchange) == 0;
    struct instr_output output = {0};
    if (exchange_agree(exchange, writes ? instr_output_open(&output, path, err) : 0, err) < 0)
        return -1;
    bool is_chosen =
        exchange_any(exchange, writes && instr_variable_is(INSTR_VAR_COMPRESS, "auto")) &&
        saves_much(cube);
    bool is_asked = exchange_any(exchange, writes && instr_variable_is(INSTR_VAR_COMPRESS, "on"));
    struct archive archive = {cube, output.file, .compresses = is_chosen || is_asked};
    int rc = write_archive(&archive, path, err);
    if (writes && rc < 0)
        instr_output_discard(&output);
    if (writes && rc == 0 && is_chosen)
        instr_say("%s is compressed, which some builds of Cube cannot read; INSTR_COMPRESS=off "
                  "writes plain rows",
                  path);
    return exchange_agree(exchange, writes && rc == 0 ? instr_output_commit(&output, err) : rc,
                          err);
}
