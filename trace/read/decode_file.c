/* Opens a location's files, and moves the decoder's window over the events. */
#include "trace/read/decoder_state.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/input.h"
#include "common/path.h"
#include "trace/format/wire.h"

enum {
    /* Small enough to stay in the second-level cache between the copy and the parsing. */
    DEFAULT_WINDOW = 128 << 10,
    MIN_WINDOW = 256,
    /* What the inline path may read: a time, a kind, a size and four bytes of id. */
    FAST_EVENT_SIZE = INSTR_TIME_SIZE + 2 + 4,
    MAX_LOCAL_DEFINITIONS_SIZE = 1 << 30,
};

static struct instr_decoder_state *new_state(struct instr_decoder *decoder,
                                             const struct instr_trace *trace, const char *path)
{
    struct instr_decoder_state *state = instr_alloc(1, sizeof *state);
    state->trace = trace;
    state->path = instr_strdup(path);
    state->window_limit = DEFAULT_WINDOW;
    state->window = instr_alloc(1, INSTR_WIRE_SLACK);
    state->window_end = state->window;
    *decoder =
        (struct instr_decoder){.next = state->window, .fast_limit = state->window, .state = state};
    return state;
}

static int measure_file(struct instr_decoder_state *state, struct instr_error *err)
{
    struct stat file;
    if (stat(state->path, &file) < 0)
        return instr_fail(err, state->path, 0, "cannot open: %s", strerror(errno));
    if (!S_ISREG(file.st_mode))
        return instr_fail(err, state->path, 0, "not a regular file");
    state->file_size =
        (uint64_t)file.st_size > state->loan.size ? (uint64_t)file.st_size : state->loan.size;
    return 0;
}

int instr_decoder_open_file(struct instr_decoder *decoder, const struct instr_trace *trace,
                            const char *path, struct instr_loan loan, struct instr_error *err)
{
    struct instr_decoder_state *state = new_state(decoder, trace, path);
    state->loan = loan;
    state->ignores_global_ids = true;
    instr_local_definitions_parse(&state->local, trace, NULL, 0);
    if (measure_file(state, err) == 0)
        return 0;
    instr_decoder_close(decoder);
    return -1;
}

void instr_decoder_use_tables(struct instr_decoder *decoder)
{
    struct instr_decoder_state *state = decoder->state;
    struct instr_id_table *table = &state->local.ids[INSTR_SPACE_REGION];
    const struct instr_id_table *global = &state->trace->storage->ids[INSTR_SPACE_REGION];
    if (table->small.count == 0 && table->large.count == 0 && !state->ignores_global_ids) {
        decoder->regions = global->small.items;
        decoder->region_count = (uint32_t)global->small.count;
    } else {
        /* A sparse table leaves out the ids that stay the same. */
        for (size_t id = 0; id < table->small.count && !state->ignores_global_ids; id++)
            if (table->small.items[id] == INSTR_NO_ID)
                table->small.items[id] = instr_id_table_get(global, id);
        decoder->regions = table->small.items;
        decoder->region_count = (uint32_t)table->small.count;
    }
    decoder->clock = state->local.clock.items[0];
}

/* The file is optional in OTF2, but without it these writers' ids would name the wrong things. */
static bool needs_local_definitions(const struct instr_trace *trace)
{
    return trace->version > 0 || instr_starts_with(trace->creator, "Score-P");
}

static int load_local_definitions(struct instr_decoder_state *state, const char *path,
                                  struct instr_error *err)
{
    char *bytes = NULL;
    size_t size = 0;
    if (needs_local_definitions(state->trace) || instr_path_exists(path)) {
        bytes = instr_read_file(path, MAX_LOCAL_DEFINITIONS_SIZE, &size, err);
        if (!bytes)
            return -1;
        bytes = instr_realloc(bytes, size + INSTR_WIRE_SLACK, 1);
        memset(bytes + size, 0, INSTR_WIRE_SLACK);
    }
    const char *cause =
        instr_local_definitions_parse(&state->local, state->trace, (uint8_t *)bytes, size);
    free(bytes);
    return cause ? instr_fail(err, path, 0, "%s", cause) : 0;
}

int instr_decoder_open(struct instr_decoder *decoder, const struct instr_trace *trace,
                       uint32_t location, struct instr_error *err)
{
    const char *archive = trace->storage->archive;
    uint64_t id = trace->locations[location].id;
    char *events = instr_format("%s/%" PRIu64 ".evt", archive, id);
    char *definitions = instr_format("%s/%" PRIu64 ".def", archive, id);
    struct instr_decoder_state *state = new_state(decoder, trace, events);
    if (trace->storage->loans)
        state->loan = trace->storage->loans[location];
    int rc = measure_file(state, err) < 0 ? -1 : load_local_definitions(state, definitions, err);
    if (rc == 0)
        instr_decoder_use_tables(decoder);
    else
        instr_decoder_close(decoder);
    free(events);
    free(definitions);
    return rc;
}

void instr_decoder_close(struct instr_decoder *decoder)
{
    struct instr_decoder_state *state = decoder->state;
    if (!state)
        return;
    instr_local_definitions_free(&state->local);
    instr_vec_free(&state->attributes);
    instr_vec_free(&state->values);
    free(state->window);
    free(state->path);
    free(state);
    decoder->state = NULL;
    decoder->next = decoder->fast_limit = NULL;
}

void instr_decoder_limit_window(struct instr_decoder *decoder, size_t bytes)
{
    decoder->state->window_limit = bytes < MIN_WINDOW ? MIN_WINDOW : bytes;
}

uint64_t instr_decoder_size(const struct instr_decoder *decoder)
{
    return decoder->state->file_size;
}

static uint64_t offset_of_next(const struct instr_decoder *decoder)
{
    return decoder->state->window_offset + (uint64_t)(decoder->next - decoder->state->window);
}

uint64_t instr_decoder_offset(const struct instr_decoder *decoder)
{
    const struct instr_decoder_state *state = decoder->state;
    return state->failure || state->finished ? state->event_offset : offset_of_next(decoder);
}

const char *instr_decoder_path(const struct instr_decoder *decoder)
{
    return decoder->state->path;
}

int instr_decoder_fail(struct instr_decoder *decoder, const char *cause, struct instr_error *err)
{
    struct instr_decoder_state *state = decoder->state;
    state->failure = cause ? INSTR_DECODER_DAMAGED : INSTR_DECODER_CUT;
    decoder->fast_limit = state->window;
    if (!cause)
        return instr_fail(err, state->path, 0, "cut short: no whole event follows byte %" PRIu64,
                          state->event_offset);
    return instr_fail(err, state->path, 0, "unreadable from byte %" PRIu64 ": %s",
                      state->event_offset, cause);
}

/* Returns the bytes read, which are fewer if the file has shrunk, or -1. */
static ssize_t read_range(const char *path, uint8_t *buffer, size_t size, uint64_t offset)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    size_t done = 0;
    ssize_t got = 0;
    while (done < size && (got = pread(fd, buffer + done, size - done, (off_t)(offset + done)))) {
        if (got < 0 && errno != EINTR)
            break;
        done += got > 0 ? (size_t)got : 0;
    }
    int saved_errno = errno;
    close(fd);
    errno = saved_errno;
    return got < 0 ? -1 : (ssize_t)done;
}

static int load_window(struct instr_decoder *decoder, uint64_t offset, uint64_t wanted,
                       struct instr_error *err)
{
    struct instr_decoder_state *state = decoder->state;
    uint64_t end = state->chunk_end < state->file_size ? state->chunk_end : state->file_size;
    uint64_t size = wanted > state->window_limit ? wanted : state->window_limit;
    if (size > end - offset)
        size = end - offset;
    if (size > state->window_capacity) {
        free(state->window);
        state->window = instr_realloc(NULL, size + INSTR_WIRE_SLACK, 1);
        state->window_capacity = size;
    }
    /* A loan ends with a chunk, or with the file. */
    bool is_lent = offset < state->loan.size;
    ssize_t got = read_range(is_lent ? state->loan.path : state->path, state->window, size, offset);
    state->window_offset = offset;
    state->window_end = state->window + (got < 0 ? 0 : got);
    decoder->next = decoder->fast_limit = state->window;
    if (got < 0) {
        state->failure = INSTR_DECODER_UNREADABLE;
        return instr_fail(err, is_lent ? state->loan.path : state->path, 0, "cannot read: %s%s",
                          strerror(errno), is_lent ? "; if the run has just ended, try again" : "");
    }
    memset(state->window + got, 0, INSTR_WIRE_SLACK);
    return 0;
}

static void allow_inline_path(struct instr_decoder *decoder)
{
    const struct instr_decoder_state *state = decoder->state;
    if (!state->big_endian && state->window_end - state->window > FAST_EVENT_SIZE)
        decoder->fast_limit = state->window_end - FAST_EVENT_SIZE;
}

int instr_decoder_fill(struct instr_decoder *decoder, uint64_t wanted, struct instr_error *err)
{
    const struct instr_decoder_state *state = decoder->state;
    uint64_t loaded = state->window_offset + (uint64_t)(state->window_end - state->window);
    if (loaded >= state->chunk_end || loaded >= state->file_size)
        return 0;
    if (load_window(decoder, offset_of_next(decoder), wanted, err) < 0)
        return -1;
    allow_inline_path(decoder);
    return 0;
}

int instr_decoder_next_chunk(struct instr_decoder *decoder, struct instr_error *err)
{
    struct instr_decoder_state *state = decoder->state;
    uint64_t start = state->chunk_end;
    if (start + INSTR_CHUNK_HEADER_SIZE > state->file_size)
        return instr_decoder_fail(decoder, NULL, err);
    state->chunk_end += state->trace->storage->event_chunk_size;
    if (load_window(decoder, start, 0, err) < 0)
        return -1;
    struct instr_wire wire = {.at = decoder->next, .end = state->window_end};
    if (*wire.at == INSTR_MARK_END_OF_CHUNK) /* allocated, but never begun */
        return instr_decoder_fail(decoder, NULL, err);
    if (!instr_get_chunk_header(&wire))
        return instr_decoder_fail(decoder, "expected the start of an OTF2 chunk", err);
    state->big_endian = wire.big_endian;
    decoder->next = wire.at;
    allow_inline_path(decoder);
    return 0;
}

struct instr_decoder_position instr_decoder_tell(const struct instr_decoder *decoder)
{
    return (struct instr_decoder_position){instr_decoder_offset(decoder), decoder->time};
}

int instr_decoder_seek(struct instr_decoder *decoder, struct instr_decoder_position position,
                       struct instr_error *err)
{
    struct instr_decoder_state *state = decoder->state;
    uint64_t chunk_size = state->trace->storage->event_chunk_size;
    state->finished = false;
    state->failure = INSTR_DECODING;
    state->event_offset = position.offset;
    state->clock_segment = 0;
    decoder->clock = state->local.clock.items[0];
    decoder->time = position.time;
    if (position.offset > state->file_size)
        return instr_decoder_fail(decoder, NULL, err);

    /* The chunk's header gives the byte order. */
    state->chunk_end = position.offset ? (position.offset - 1) / chunk_size * chunk_size : 0;
    if (instr_decoder_next_chunk(decoder, err) < 0)
        return -1;
    if (position.offset > offset_of_next(decoder) &&
        load_window(decoder, position.offset, 0, err) < 0)
        return -1;
    allow_inline_path(decoder);
    return 0;
}
