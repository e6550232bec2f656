/* libgomp's tasks. Each runs inside a function of ours, which finds the real one in a header that
 * libgomp copies along with the task's data. So a task owns no memory of ours, and may be
 * discarded.
 */
#include "wrappers/omp/gomp.h"

#include "measurement/api/event.h"
#include "wrappers/omp/task.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The arguments of GOMP_task and GOMP_taskloop. */
enum { BODY, DATA, COPY, SIZE, ALIGNMENT };
enum { TASK_FLAGS = 6 };
enum { LOOP_FLAGS = 5, LOOP_START = 8 };

enum { IS_UNTIED = 1, HAS_NO_GROUP = 1 << 11, HAS_REDUCTION = 1 << 12, IS_DETACHED = 1 << 13 };

struct header {
    /* Stand in for the first words of the data. libgomp writes a detached task's event to the
     * first, or a chunk's bounds to the first two, and reads a loop's reductions from the third. */
    gomp_word words[3];
    void (*body)(void *);
    const struct omp_construct *construct;
    struct omp_task_id id; /* in a loop, that of the chunk at `start` */
    gomp_word start;
    uint32_t offset;  /* of the data */
    uint32_t written; /* how many of the words */
};

/* What libgomp is given if the data has a function that copies it. */
struct original {
    struct header header;
    void (*copy)(void *to, void *from);
    void *data;
};

static void take_words(void *data, const struct header *header)
{
    for (uint32_t i = 0; i < header->written; i++)
        memcpy((gomp_word *)data + i, &header->words[i], sizeof *header->words);
}

static bool is_chunk(const struct header *header)
{
    return header->construct->kind == OMP_TASKLOOP;
}

static void run_task(void *copy)
{
    const struct header *header = copy;
    void *data = (char *)copy + header->offset;
    take_words(data, header);

    const struct omp_construct *construct = header->construct;
    struct omp_thread *thread = omp_thread();
    if (thread) {
        bool is_named = !is_chunk(header) || header->words[0] == header->start;
        omp_task_enter(thread, construct, is_chunk(header) ? construct->part : construct->region,
                       is_named ? header->id : omp_task_new(thread), instr_now());
    }
    header->body(data);
    thread = thread ? omp_thread() : NULL;
    const struct omp_frame *task = thread ? omp_enclosing(thread, OMP_FRAME_TASK) : NULL;
    if (task)
        omp_task_end(thread, task);
}

static void copy_task(void *to, void *from)
{
    const struct original *original = from;
    *(struct header *)to = original->header;
    if (!is_chunk(&original->header))
        take_words(original->data, &original->header);
    original->copy((char *)to + original->header.offset, original->data);
}

/* Data that libgomp copies by itself gets no function for that, since libgomp treats such tasks
 * differently: it never discards them, and may put all of a loop's on the stack. */
static void pass_with_data(struct gomp_call *call, const struct header *header)
{
    _Alignas(16) char small[192];
    gomp_word *arguments = call->arguments;
    size_t size = arguments[SIZE] + header->offset, alignment = arguments[ALIGNMENT];
    void *block = small;
    if (size > sizeof small || alignment > 16) {
        int saved_errno = errno;
        if (posix_memalign(&block, alignment, size) != 0)
            block = NULL;
        errno = saved_errno;
    }
    if (block) {
        *(struct header *)block = *header;
        if (arguments[SIZE] > 0)
            memcpy((char *)block + header->offset, (void *)arguments[DATA], arguments[SIZE]);
        arguments[BODY] = (gomp_word)run_task;
        arguments[DATA] = (gomp_word)block;
        arguments[SIZE] = size;
    }
    gomp_pass(call);
    if (block != small) {
        int saved_errno = errno;
        free(block);
        errno = saved_errno;
    }
}

static void pass_with_header(struct gomp_call *call, struct original *original)
{
    gomp_word *arguments = call->arguments;
    struct header *header = &original->header;
    if (arguments[ALIGNMENT] < _Alignof(struct header))
        arguments[ALIGNMENT] = _Alignof(struct header);
    header->body = (void (*)(void *))arguments[BODY];
    header->offset =
        (uint32_t)((sizeof *header + arguments[ALIGNMENT] - 1) & -arguments[ALIGNMENT]);
    if (!arguments[COPY]) {
        pass_with_data(call, header);
        return;
    }
    original->copy = (void (*)(void *, void *))arguments[COPY];
    original->data = (void *)arguments[DATA];
    arguments[BODY] = (gomp_word)run_task;
    arguments[DATA] = (gomp_word)original;
    arguments[COPY] = (gomp_word)copy_task;
    arguments[SIZE] += header->offset;
    gomp_pass(call);
}

gomp_word gomp_task(struct gomp_call *call)
{
    gomp_word flags = call->arguments[TASK_FLAGS];
    enum omp_kind kind = flags & IS_UNTIED ? OMP_UNTIED_TASK : OMP_TASK;
    struct omp_thread *thread = gomp_thread_for(call, OMP_TASK);
    const struct omp_construct *construct =
        thread && !gomp_rewritten(thread, OMP_UNTIED_TASK)
            ? gomp_construct_of_body(thread, call->arguments[BODY], kind)
            : NULL;
    if (!construct)
        return gomp_pass(call);

    uint64_t time = instr_now();
    omp_push(thread, OMP_FRAME_CONSTRUCT, construct, instr_enter(construct->part, time, NULL));
    pass_with_header(call, &(struct original){.header = {.construct = construct,
                                                         .id = omp_task_create(thread, time),
                                                         .written = flags & IS_DETACHED &&
                                                                    call->arguments[DATA]}});
    gomp_leave(kind);
    return 0;
}

/* The body of these may call code that was not rewritten, so only the first call is theirs. */
static bool is_rewrittens_call(struct omp_thread *thread, enum omp_kind kind)
{
    struct omp_frame *frame = gomp_rewritten(thread, kind);
    if (!frame || frame->has_called)
        return false;
    frame->has_called = true;
    return true;
}

/* One call creates the tasks and waits for them. That is nearly all waiting, since libgomp queues
 * only a few dozen for each thread. */
gomp_word gomp_taskloop(struct gomp_call *call)
{
    gomp_word flags = call->arguments[LOOP_FLAGS], body = call->arguments[BODY];
    struct omp_thread *thread = gomp_thread(call->runtime);
    if (!thread || is_rewrittens_call(thread, OMP_TASKLOOP))
        return gomp_pass(call);
    const struct omp_construct *construct = gomp_construct_of_body(thread, body, OMP_TASKLOOP);
    if (!construct)
        return gomp_pass(call);

    bool has_group = !(flags & HAS_NO_GROUP);
    if (has_group)
        omp_enter(thread, gomp_construct_of_body(thread, body, OMP_TASKGROUP));
    omp_enter(thread, construct);
    struct original original = {.header = {.construct = construct,
                                           .id = omp_task_create(thread, 0),
                                           .start = call->arguments[LOOP_START],
                                           .written = 2}};
    if (flags & HAS_REDUCTION)
        original.header.words[2] = ((const gomp_word *)call->arguments[DATA])[2];
    if (has_group) {
        omp_leave(thread, OMP_TASKLOOP);
        omp_enter(thread, gomp_construct_of_body(thread, body, OMP_TASKWAIT));
    }
    pass_with_header(call, &original);
    gomp_leave(has_group ? OMP_TASKGROUP : OMP_TASKLOOP);
    return 0;
}

gomp_word gomp_taskwait(struct gomp_call *call)
{
    struct omp_thread *thread = gomp_thread_for(call, OMP_TASKWAIT);
    if (!thread)
        return gomp_pass(call);
    omp_enter(thread, gomp_construct(thread, call, OMP_TASKWAIT));
    gomp_word result = gomp_pass(call);
    gomp_leave(OMP_TASKWAIT);
    return result;
}

gomp_word gomp_taskgroup_start(struct gomp_call *call)
{
    struct omp_thread *thread = gomp_thread(call->runtime);
    if (thread && !is_rewrittens_call(thread, OMP_TASKGROUP))
        omp_enter(thread, gomp_construct(thread, call, OMP_TASKGROUP));
    return gomp_pass(call);
}

/* The wait is set apart from the group's body. */
gomp_word gomp_taskgroup_end(struct gomp_call *call)
{
    struct omp_thread *thread = gomp_thread(call->runtime);
    const struct omp_frame *group = thread ? omp_find(thread, OMP_TASKGROUP) : NULL;
    if (!group || !group->construct || gomp_is_rewritten(group))
        return gomp_pass(call);
    omp_enter(thread, omp_recent_construct(thread, group->construct->address, OMP_TASKWAIT));
    gomp_word result = gomp_pass(call);
    gomp_leave(OMP_TASKGROUP);
    return result;
}
