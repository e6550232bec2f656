/* The sieve, on any bytes as events: what it writes, it reads again to the end. Then the same bytes
 * as a tail that `instr recover` finds. */
#include "common/alloc.h"
#include "common/path.h"
#include "common/temporary.h"
#include "trace/format/wire.h"
#include "trace/seal/tails.h"
#include "trace/windows/sieve.h"
#include "trace/windows/tail.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { ROOM = 1 << 20 };

static enum instr_region_class class_of(void *unused, uint32_t region)
{
    (void)unused;
    return INSTR_CLASS_PLAIN + region % INSTR_CLASS_PINNED;
}

static size_t sift(const uint8_t *events, size_t size, uint64_t length, uint8_t *out)
{
    struct instr_sink sink = {out, ROOM, .dir = NULL};
    struct instr_sieve sieve = {
        {.length = length, .ticks_per_nanosecond = 0x1p36, .level = 20, .has_grid = true},
        &sink,
        class_of,
        .context = NULL};
    if (instr_sieve_feed(&sieve, (struct instr_stream){events, events + size, 0}) == 0)
        instr_gap_write(&sieve, &sink);
    instr_sieve_free(&sieve);

    struct instr_stream written = {out, out + sink.used, 0};
    for (struct instr_raw_event event; instr_stream_next(&written, &event);)
        continue;
    if (sink.used == sink.size && written.at != written.end)
        abort();
    return sink.used;
}

static void write_file(const char *directory, const char *name, const void *bytes, size_t size)
{
    char *path = instr_path_join(directory, name);
    FILE *file = fopen(path, "w");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
    free(path);
}

static void recover(const uint8_t *data, size_t size)
{
    static char *scratch;
    scratch = scratch ? scratch : instr_temporary_directory("instr-fuzz", NULL);
    struct instr_tail *tail = instr_alloc(1, sizeof *tail + size);
    *tail = (struct instr_tail){
        .version = INSTR_TAIL_VERSION, .generation = 1, .file_size = data[0], .size = size};
    memcpy(tail->magic, INSTR_TAIL_MAGIC, sizeof tail->magic);
    memcpy(data[0] % 4 ? tail + 1 : tail, data, size);
    char *directory = instr_path_join(scratch, "process");
    mkdir(directory, 0777);
    write_file(directory, "0.windows1", data, size);
    write_file(directory, "0.tail", tail, sizeof *tail + size);
    bool is_damaged = false;
    instr_tails_join(directory, &is_damaged, NULL);
    instr_path_remove_tree(directory);
    free(directory);
    free(tail);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t once[ROOM + INSTR_WIRE_SLACK], twice[ROOM + INSTR_WIRE_SLACK];
    uint8_t *events = memcpy(instr_alloc(size + INSTR_WIRE_SLACK, 1), data, size);
    sift(once, sift(events, size, 1000, once), 10, twice);
    free(events);
    if (size > 0)
        recover(data, size);
    return 0;
}
