#include "measurement/record/counting.h"

#include "common/stack.h"
#include "measurement/api/room.h"
#include "measurement/record/counter_source.h"

#include <errno.h>

static uint32_t counter_set, counter_count;

void instr_counting_select(void)
{
    counter_count = 0;
    if (instr_process.is_forked)
        return;
    const struct instr_counter_def *counters;
    uint32_t count = (uint32_t)instr_counters_select(&counters);
    if (count == 0)
        return;

    uint32_t ids[INSTR_MAX_COUNTERS];
    for (uint32_t i = 0; i < count; i++)
        ids[i] = instr_process_journal(
            &(struct instr_definition){.kind = INSTR_DEF_COUNTER, .counter = counters[i]});
    counter_set = instr_process_journal(
        &(struct instr_definition){.kind = INSTR_DEF_COUNTER_SET, .counter_set = {count, ids}});
    counter_count = counter_set == INSTR_NO_ID ? 0 : count;
}

/* PAPI takes several KiB of the stack for a reading. */
static void find_deep_stack(struct instr_counting *counting)
{
    enum { ENOUGH = 64 << 10 };
    struct instr_stack_bounds stack = instr_find_own_stack();
    counting->deep_begin = stack.begin + ENOUGH;
    counting->deep_end = stack.end;
}

void instr_counting_start(struct instr_thread *thread)
{
    /* A location has counters in all its events or in none. */
    bool has_gone_without = !thread->counting && (thread->events || thread->tree.header);
    struct instr_counter_reader *reader =
        counter_count && !has_gone_without ? instr_counters_start() : NULL;
    if (!reader)
        return;
    if (!thread->counting)
        thread->counting = instr_pages_new(sizeof *thread->counting);
    struct instr_counting *counting = thread->counting;
    if (!counting) {
        instr_counters_stop(reader);
        return;
    }
    counting->set = counter_set;
    counting->count = counter_count;
    counting->reader = reader;
    find_deep_stack(counting);

    uint64_t first[INSTR_MAX_COUNTERS] = {0};
    if (thread->events || thread->tree.header) {
        instr_counters_read(reader, first);
        for (uint32_t i = 0; i < counter_count; i++)
            counting->before[i] = counting->values[i] - first[i];
    }
}

void instr_counting_stop(struct instr_thread *thread)
{
    if (thread->counting && thread->counting->reader) {
        instr_counters_stop(thread->counting->reader);
        thread->counting->reader = NULL;
    }
}

static __attribute__((noinline)) void read_values(void *data)
{
    struct instr_counting *counting = data;
    int saved_errno = errno;
    uint64_t values[INSTR_MAX_COUNTERS];
    if (instr_counters_read(counting->reader, values))
        for (uint32_t i = 0; i < counting->count; i++)
            counting->values[i] = counting->before[i] + values[i];
    errno = saved_errno;
}

void instr_counting_read(struct instr_counting *counting)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (!counting->reader)
        return;
    if (here >= counting->deep_begin && here < counting->deep_end)
        read_values(counting);
    else
        instr_call_with_room(read_values, counting);
}
