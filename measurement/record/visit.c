#include "measurement/record/visit.h"

#include "measurement/process/shelter.h"
#include "measurement/record/callers.h"
#include "measurement/record/counting.h"

#include <errno.h>

enum { FIRST_FRAME_COUNT = INSTR_PAGE / sizeof(struct instr_frame) };

bool instr_stack_create(struct instr_thread *thread)
{
    thread->frames = instr_pages_new(FIRST_FRAME_COUNT * sizeof *thread->frames);
    if (!thread->frames)
        return false;
    thread->deepest = FIRST_FRAME_COUNT - 1;
    thread->depth = INSTR_ROOT_DEPTH;
    thread->frames[INSTR_ROOT_DEPTH].is_protected = true;
    return true;
}

bool instr_stack_grow(struct instr_thread *thread)
{
    INSTR_SHELTERED(shelter);
    size_t count = thread->deepest + 1;
    struct instr_frame *frames =
        instr_pages_grow(thread->frames, count * sizeof *frames, 2 * count * sizeof *frames);
    if (!frames) {
        instr_process_stop(ENOMEM);
        return false;
    }
    thread->frames = frames;
    thread->deepest = 2 * count - 1;
    return true;
}

void instr_stack_close(struct instr_thread *thread, size_t depth, uint64_t time)
{
    while (thread->depth > depth && instr_visit_close(thread, time, NULL, 0)) {
    }
}

void instr_stack_inherit(struct instr_thread *thread, const struct instr_thread *parent)
{
    /* Every depth needs a frame for the tokens to stay right, even if its region is now off. */
    static struct instr_region stand_in = INSTR_REGION_INIT(
        "(open at the fork)", INSTR_ROLE_ARTIFICIAL, INSTR_PARADIGM_MEASUREMENT, 0, NULL, 0, 0);
    for (size_t depth = INSTR_ROOT_DEPTH + 1; depth <= instr_true_depth(parent); depth++) {
        const struct instr_frame *frame = &parent->frames[depth];
        struct instr_region *region = frame->descriptor;
        if (frame->known->is_parallel || !instr_region_register(region))
            region = &stand_in;
        struct instr_known_region *known = instr_region_register(region);
        if (!known || !instr_visit_open(thread, region, known, instr_now(), NULL, NULL, 0))
            return;
    }
}

void instr_write_visit_fully(struct instr_thread *thread, uint8_t kind, uint32_t region,
                             const struct instr_attribute *attributes, size_t count, size_t depth)
{
    uint64_t time = thread->last_time;
    struct instr_counting *counting = thread->counting;
    thread->depth_before = thread->depth;
    if (counting) {
        instr_counting_read(counting);
        uint8_t *end = instr_encode_metric(thread->next, time, counting->set, counting->values,
                                           counting->count);
        instr_accept_event(thread, end, thread->depth);
        time = INSTR_SAME_TIME;
    }
    struct instr_record record = {.kind = kind, .region = region};
    uint8_t *end = count ? instr_encode_attributed(thread->next, time, &record, attributes, count)
                         : instr_encode_record(thread->next, time, &record);
    instr_accept_event(thread, end, depth);
}

void instr_write_enter_fully(struct instr_thread *thread, const struct instr_callsite *callsite,
                             const struct instr_attribute *attributes, size_t count)
{
    struct instr_attribute all[INSTR_MAX_ATTRIBUTES];
    if (callsite) {
        for (size_t i = 0; i < count; i++)
            all[i] = attributes[i];
        all[count++] = instr_callsite_attribute(callsite->id);
        attributes = all;
    }
    size_t depth = thread->depth + 1;
    instr_write_visit_fully(thread, INSTR_RECORD_ENTER, thread->frames[depth].known->id, attributes,
                            count, depth);
}
