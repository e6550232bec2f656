#include "measurement/sampling/log.h"

#include "measurement/api/job.h"
#include "measurement/process/settings.h"
#include "measurement/record/live.h"
#include "measurement/record/regions.h"
#include "measurement/record/storage.h"

#include <sys/mman.h>

enum { FIRST_SIZE = 16 << 10, MOST_DOUBLINGS = 6 };

static struct instr_stack_segment *segment_of(const struct instr_part *part)
{
    return (struct instr_stack_segment *)(part + 1);
}

static struct instr_stack_record *records_of(const struct instr_part *part)
{
    return (struct instr_stack_record *)(segment_of(part) + 1);
}

struct instr_stack_log *instr_stack_log_new(bool has_callers)
{
    struct instr_unwinder *unwinder = instr_unwinder_new();
    struct instr_stack_log *log = unwinder ? instr_pages_new(sizeof *log) : NULL;
    if (log)
        *log = (struct instr_stack_log){unwinder, .has_callers = has_callers, .is_early = true};
    return log;
}

/* Samples must not be the reason why a recording stops. */
enum { PART_OF_MAX_SIZE = 8 };

static struct instr_part *new_live_part(const struct instr_stack_log *log, size_t size)
{
    uint64_t end = atomic_load(&instr_process.stack_log_size) + size;
    bool is_modest = end <= instr_settings()->max_size / PART_OF_MAX_SIZE;
    struct instr_part *part = !is_modest || instr_storage_take(size, end)
                                  ? NULL
                                  : instr_live_add(log->thread, size, SIZE_MAX);
    if (!part)
        return NULL;
    *segment_of(part) = (struct instr_stack_segment){
        .version = INSTR_STACK_LOG_VERSION,
        .thread = log->thread,
        .offset = atomic_fetch_add(&instr_process.stack_log_size, part->size),
        .has_callers = log->has_callers,
    };
    memcpy(segment_of(part)->magic, INSTR_STACK_LOG_MAGIC, sizeof segment_of(part)->magic);
    atomic_store(&part->kind, INSTR_PART_STACKS);
    return part;
}

static struct instr_part *new_early_part(size_t size)
{
    struct instr_part *part = instr_pages_new(size);
    if (part)
        part->size = size;
    return part;
}

static void give_up(struct instr_stack_log *log)
{
    log->is_full = true;
    if (!log->is_early)
        instr_note("The call stacks of some threads end early: there was no more room for them.");
}

static void publish(struct instr_part *part, size_t count)
{
    __atomic_store_n(&segment_of(part)->count, segment_of(part)->count + (uint32_t)count,
                     __ATOMIC_RELEASE);
}

void instr_stack_log_attach(struct instr_stack_log *log, uint32_t thread)
{
    log->thread = thread;
    log->is_early = false;
    for (uint32_t i = 0; i < log->part_count; i++) {
        struct instr_part *early = log->parts[i], *part = new_live_part(log, early->size);
        if (!part) {
            log->part_count = i;
            give_up(log);
            return;
        }
        size_t count = segment_of(early)->count;
        memcpy(records_of(part), records_of(early), count * sizeof *records_of(part));
        publish(log->parts[i] = part, count);
        munmap(early, early->size);
    }
}

/* The part that has room for so many more records, or NULL. */
static struct instr_part *part_with_room(struct instr_stack_log *log, size_t count)
{
    struct instr_part *part = log->part_count ? log->parts[log->part_count - 1] : NULL;
    if (part &&
        (char *)(records_of(part) + segment_of(part)->count + count) <= (char *)part + part->size)
        return part;
    size_t size = (size_t)FIRST_SIZE
                  << (log->part_count < MOST_DOUBLINGS ? log->part_count : MOST_DOUBLINGS);
    if (log->part_count == sizeof log->parts / sizeof *log->parts)
        return NULL;
    part = log->is_early ? new_early_part(size) : new_live_part(log, size);
    if (part)
        log->parts[log->part_count++] = part;
    return part;
}

static void append(struct instr_stack_log *log, struct instr_stack_record record, const char *text)
{
    size_t size = text ? record.number : 0, count = 1 + (size + sizeof record - 1) / sizeof record;
    struct instr_part *part = log->is_full ? NULL : part_with_room(log, count);
    if (!part) {
        if (!log->is_full)
            give_up(log);
        return;
    }
    struct instr_stack_record *next = records_of(part) + segment_of(part)->count;
    *next = record;
    if (text)
        memcpy(next + 1, text, size);
    publish(part, count);
}

/* Appends the record unless it is known by `key`. */
static uint32_t number_of(struct instr_stack_log *log, uint64_t key, uint32_t *count,
                          struct instr_stack_record record, const char *text)
{
    const uint64_t *known = instr_map_find(&log->known, key);
    if (known)
        return (uint32_t)*known;
    record.number = text ? strlen(text) + 1 : record.number;
    append(log, record, text);
    instr_pages_map_add(&log->known, key, *count);
    return (*count)++;
}

void instr_stack_log_add(struct instr_stack_log *log, const struct instr_stack_trace *trace,
                         struct instr_stack_record sample)
{
    sample.kind = INSTR_LOG_SAMPLE;
    sample.frame = trace->is_cut ? INSTR_FRAME_CUT : INSTR_FRAME_START;
    for (unsigned i = trace->count; i-- > 0;) {
        const struct instr_traced_frame *frame = &trace->frames[i];
        uint32_t module =
            number_of(log, (uintptr_t)frame->path, &log->module_count,
                      (struct instr_stack_record){.kind = INSTR_LOG_MODULE}, frame->path);
        struct instr_stack_record record = {INSTR_LOG_FRAME, .number = module,
                                            .frame = sample.frame, .address = frame->address};
        uint64_t key = instr_key_with((uint64_t)module << 32 | sample.frame, frame->address);
        sample.frame = INSTR_FIRST_FRAME + number_of(log, key, &log->frame_count, record, NULL);
    }
    append(log, sample, NULL);
    log->sample_count++;
}
