#include "trace/seal/stack_log.h"

/* Returns the size of the record with its text, or 0 if it makes no sense. */
static size_t add_record(struct instr_logged_thread *thread, const char *bytes, size_t size)
{
    struct instr_stack_record record;
    memcpy(&record, bytes, sizeof record);
    const char *text = bytes + sizeof record;
    if (record.frame >= INSTR_FIRST_FRAME + thread->frames.count)
        return 0;
    switch (record.kind) {
    case INSTR_LOG_MODULE:
        if (record.number == 0 || record.number > size - sizeof record || text[record.number - 1])
            return 0;
        instr_vec_push(&thread->modules, text);
        return (record.number + 2 * sizeof record - 1) / sizeof record * sizeof record;
    case INSTR_LOG_FRAME:
        if (record.number >= thread->modules.count)
            return 0;
        instr_vec_push(&thread->frames, record);
        return sizeof record;
    case INSTR_LOG_SAMPLE:
        instr_vec_push(&thread->samples, record);
        return sizeof record;
    default:
        return 0;
    }
}

/* Moves `*at` past the segment, or to the place of its fault. */
static const char *add_segment(struct instr_stack_log_contents *log, struct instr_map *threads,
                               const char *bytes, size_t size, size_t *at)
{
    struct instr_stack_segment segment;
    memcpy(&segment, bytes + *at, sizeof segment);
    if (!segment.magic[0]) { /* a gap, or a segment that a kill cut short */
        *at += 1;
        return NULL;
    }
    if (memcmp(segment.magic, INSTR_STACK_LOG_MAGIC, sizeof segment.magic) != 0 ||
        segment.offset != *at)
        return "is no log of call stacks";
    if (segment.version != INSTR_STACK_LOG_VERSION)
        return "was written by a later version of instr";
    uint64_t *number = instr_map_slot(threads, segment.thread);
    if (!*number) {
        instr_vec_push(&log->threads, {.thread = segment.thread});
        *number = log->threads.count;
    }
    log->lacks_callers |= !segment.has_callers;
    *at += sizeof segment;
    size_t end = *at + (size_t)segment.count * sizeof(struct instr_stack_record);
    if (end > size)
        return "is cut short";
    for (size_t used; *at < end; *at += used)
        if (!(used = add_record(&log->threads.items[*number - 1], bytes + *at, end - *at)))
            return "is damaged";
    return NULL;
}

static size_t next_block(size_t at)
{
    return (at + INSTR_STACK_LOG_BLOCK - 1) / INSTR_STACK_LOG_BLOCK * INSTR_STACK_LOG_BLOCK;
}

/* The keeper may have written records that their segment does not count yet. */
static bool starts_segment(const char *bytes, size_t at)
{
    return at == 0 || memcmp(bytes + at, INSTR_STACK_LOG_MAGIC, strlen(INSTR_STACK_LOG_MAGIC)) == 0;
}

int instr_stack_log_parse(struct instr_stack_log_contents *log, const char *name, const char *bytes,
                          size_t size, struct instr_error *err)
{
    struct instr_map threads = {0};
    const char *fault = NULL;
    size_t at = 0;
    while (!fault && (at = next_block(at)) + sizeof(struct instr_stack_segment) <= size) {
        if (starts_segment(bytes, at))
            fault = add_segment(log, &threads, bytes, size, &at);
        else
            at++;
    }
    instr_map_free(&threads);
    return fault ? instr_fail(err, name, 0, "%s at byte %zu", fault, at) : 0;
}

void instr_stack_log_free(struct instr_stack_log_contents *log)
{
    instr_vec_each (thread, &log->threads) {
        instr_vec_free(&thread->modules);
        instr_vec_free(&thread->frames);
        instr_vec_free(&thread->samples);
    }
    instr_vec_free(&log->threads);
}
