/* Any bytes as a process's log of call stacks: all that is kept of them must be safe to follow. */
#include "trace/seal/stack_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { SLICE = 256, MOST_BLOCKS = 8 };

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void parse(const char *bytes, size_t size)
{
    struct instr_stack_log_contents log = {0};
    struct instr_error err;
    instr_stack_log_parse(&log, "fuzz", bytes, size, &err);
    instr_vec_each (thread, &log.threads) {
        instr_vec_each (path, &thread->modules)
            require(*path >= bytes && *path + strlen(*path) < bytes + size);
        for (size_t i = 0; i < thread->frames.count; i++)
            require(thread->frames.items[i].frame < INSTR_FIRST_FRAME + i &&
                    thread->frames.items[i].number < thread->modules.count);
        instr_vec_each (sample, &thread->samples)
            require(sample->frame < INSTR_FIRST_FRAME + thread->frames.count);
    }
    instr_stack_log_free(&log);
}

/* Segments lie far apart, so each slice of the input also becomes the start of a block. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parse((const char *)data, size);
    size_t blocks = size / SLICE < MOST_BLOCKS ? size / SLICE : MOST_BLOCKS;
    char *spread = instr_alloc(blocks + 1, INSTR_STACK_LOG_BLOCK);
    for (size_t i = 0; i < blocks; i++)
        memcpy(spread + i * INSTR_STACK_LOG_BLOCK, data + i * SLICE, SLICE);
    parse(spread, blocks * INSTR_STACK_LOG_BLOCK);
    free(spread);
    return 0;
}
