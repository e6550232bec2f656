/* Tells ThreadSanitizer the order that libomp gives to threads, which it cannot see by itself.
 * This OMPT tool stands in front of ours, built with its entry point renamed. */
#include <omp-tools.h>
#include <stdlib.h>

void __tsan_acquire(void *address);
void __tsan_release(void *address);
ompt_start_tool_result_t *inner_start_tool(unsigned version, const char *runtime);

static ompt_set_callback_t set;
static ompt_callback_t inner[64];
static char forks, barriers;

#define PASS_ON(event, type, ...)     \
    if (inner[ompt_callback_##event]) \
    ((ompt_callback_##type##_t)inner[ompt_callback_##event])(__VA_ARGS__)

static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                              unsigned threads, int flags, const void *address)
{
    __tsan_acquire(&forks); /* libomp reuses the memory of `parallel` */
    PASS_ON(parallel_begin, parallel_begin, task, frame, parallel, threads, flags, address);
    __tsan_release(&forks);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                             ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    __tsan_acquire(&forks);
    PASS_ON(implicit_task, implicit_task, endpoint, parallel, task, size, index, flags);
    if (endpoint == ompt_scope_end)
        __tsan_release(&forks);
}

static void on_sync_region(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                           ompt_data_t *parallel, ompt_data_t *task, const void *address)
{
    if (endpoint == ompt_scope_end)
        __tsan_acquire(&barriers);
    PASS_ON(sync_region, sync_region, kind, endpoint, parallel, task, address);
    if (endpoint == ompt_scope_begin)
        __tsan_release(&barriers);
}

static void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                           int flags, int has_dependences, const void *address)
{
    __tsan_acquire(task);
    PASS_ON(task_create, task_create, parent, frame, task, flags, has_dependences, address);
    __tsan_release(task);
}

static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    __tsan_acquire(prior);
    __tsan_acquire(next ? next : prior);
    PASS_ON(task_schedule, task_schedule, prior, status, next);
    __tsan_release(next ? next : prior);
    __tsan_release(prior);
    __tsan_release(&barriers);
}

static ompt_set_result_t set_inner(ompt_callbacks_t event, ompt_callback_t callback)
{
    inner[event] = callback;
    return set(event, callback);
}

static ompt_interface_fn_t look_up_for_inner(const char *name)
{
    (void)name;
    return (ompt_interface_fn_t)set_inner;
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    set = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (!getenv("IS_REWRITTEN"))
        inner_start_tool(0, "")->initialize(look_up_for_inner, device, data);
    set(ompt_callback_parallel_begin, (ompt_callback_t)on_parallel_begin);
    set(ompt_callback_implicit_task, (ompt_callback_t)on_implicit_task);
    set(ompt_callback_sync_region, (ompt_callback_t)on_sync_region);
    set(ompt_callback_task_create, (ompt_callback_t)on_task_create);
    set(ompt_callback_task_schedule, (ompt_callback_t)on_task_schedule);
    return 1;
}

static void finalize(ompt_data_t *data)
{
    (void)data;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version;
    (void)runtime;
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    return &tool;
}
