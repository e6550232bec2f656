/* Rows are taken in batches. Each process gets some whole rows of a batch from the bands of all,
 * encodes them on its threads, and sends the bytes to the first. */
#include "cube/encode.h"

#include "common/alloc.h"
#include "common/mail.h"
#include "common/workers.h"

#include <sys/param.h>
#include <zlib.h>

enum { BATCH_BYTES = 8 << 20 };

union cell {
    double real;
    int64_t integer;
};

struct batch {
    const struct cube_encoding *encoding;
    uint32_t first, count; /* the rows of this process */
    struct mail bands;     /* their parts: from each process, one for each row */
    struct encoded {
        void *bytes;
        size_t size;
    } *rows;
};

static cube_id cnode_at(const struct cube_encoding *encoding, uint32_t row)
{
    return encoding->layout->exclusive_rows[encoding->positions[row]];
}

static void post_bands(struct batch *batch, uint32_t first, uint32_t end, uint32_t rows_of_each)
{
    const struct cube *cube = batch->encoding->cube;
    size_t size = cube->band.count * sizeof(double);
    for (uint32_t i = first; i < end; i++) {
        CUBE_ROW(row, cube, batch->encoding->metric, cnode_at(batch->encoding, i));
        void *room = mail_room(&batch->bands, (int)((i - first) / rows_of_each), size);
        if (row)
            memcpy(room, row, size);
        else
            memset(room, 0, size);
    }
    mail_deliver(&batch->bands, false);
}

static double *join_bands(const struct batch *batch, size_t index)
{
    double *row = instr_alloc(batch->encoding->cube->location_count, sizeof *row);
    char *next = (char *)row;
    for (size_t peer = 0, begin = 0; peer < (size_t)batch->bands.exchange->size;
         begin = batch->bands.ends[peer++]) {
        size_t size = (batch->bands.ends[peer] - begin) / batch->count;
        next = mempcpy(next, batch->bands.in.items + begin + index * size, size);
    }
    return row;
}

static struct encoded deflate_cells(struct encoded plain)
{
    uLongf size = compressBound(plain.size);
    void *stream = instr_realloc(NULL, size, 1);
    if (compress2(stream, &size, plain.bytes, plain.size, Z_BEST_SPEED) != Z_OK)
        instr_out_of_memory();
    free(plain.bytes);
    return (struct encoded){stream, size};
}

static void encode_row(void *context, size_t index)
{
    const struct batch *batch = context;
    const struct cube_encoding *encoding = batch->encoding;
    const struct cube *cube = encoding->cube;
    double *room = exchange_is_shared(cube->band.exchange) ? join_bands(batch, index) : NULL;
    const double *row = room ? room
                             : cube_metric_row(cube, &cube->metrics[encoding->metric],
                                               cnode_at(encoding, batch->first + index), &room);
    bool is_real = encoding->layout->metrics[encoding->metric].type->kind == CUBE_REAL;
    union cell *cells = instr_alloc(cube->location_count, sizeof *cells);
    for (uint32_t column = 0; row && column < cube->location_count; column++) {
        double value = row[encoding->layout->columns[column]];
        if (is_real)
            cells[column].real = value + 0.0; /* never -0, which a packed row would not keep */
        else
            cells[column].integer = (int64_t)value;
    }
    free(room);
    struct encoded plain = {cells, cube->location_count * sizeof *cells};
    batch->rows[index] = encoding->compresses ? deflate_cells(plain) : plain;
}

static void hand_over(const struct batch *batch, struct mail *mail,
                      void (*take)(void *context, const void *bytes, size_t size), void *context)
{
    for (const struct encoded *row = batch->rows; row < batch->rows + batch->count; row++) {
        if (exchange_rank(mail->exchange) == 0) {
            take(context, row->bytes, row->size);
        } else {
            mail_post(mail, 0, (uint64_t)row->size);
            memcpy(mail_room(mail, 0, roundup(row->size, sizeof(uint64_t))), row->bytes, row->size);
        }
        free(row->bytes);
    }
    mail_deliver(mail, false);
    for (size_t at = 0; at < mail->in.count;) {
        const uint64_t *size = (const uint64_t *)(mail->in.items + at);
        take(context, size + 1, *size);
        at += sizeof *size + roundup(*size, sizeof *size);
    }
}

void cube_encode_rows(const struct cube_encoding *encoding,
                      void (*take)(void *context, const void *bytes, size_t size), void *context)
{
    const struct exchange *exchange = encoding->cube->band.exchange;
    uint32_t peers = (uint32_t)exchange_size(exchange);
    size_t row_size = encoding->cube->location_count * sizeof(union cell);
    uint32_t rows_of_each = 1 + MIN(BATCH_BYTES / row_size, encoding->count) / peers;
    struct batch batch = {encoding, .bands = mail_new(exchange),
                          .rows = instr_alloc(rows_of_each, sizeof *batch.rows)};
    struct mail results = mail_new(exchange);
    bool uses_threads = peers == 1 && encoding->compresses;
    for (uint32_t first = 0, end; first < encoding->count; first = end) {
        end = MIN(encoding->count, first + peers * rows_of_each);
        batch.first = MIN(end, first + (uint32_t)exchange_rank(exchange) * rows_of_each);
        batch.count = MIN(end - batch.first, rows_of_each);
        if (peers > 1)
            post_bands(&batch, first, end, rows_of_each);
        workers_run(uses_threads ? workers_available() : 1, batch.count, encode_row, &batch);
        hand_over(&batch, &results, take, context);
    }
    mail_free(&results);
    mail_free(&batch.bands);
    free(batch.rows);
}
