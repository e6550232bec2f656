/* The beginning and the end of the run, and of each thread's part in it. */
#include "wrappers/footprint/state.h"

#include "common/stack.h"
#include "common/variables.h"
#include "measurement/api/define.h"
#include "measurement/api/job.h"
#include "measurement/api/location.h"
#include "trace/format/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static struct thread new_thread = {.state = THREAD_NEW};
struct thread no_thread = {.state = THREAD_BUSY};

__thread struct thread *own_thread __attribute__((tls_model("initial-exec"))) = &new_thread;
__thread uint64_t instr_memory_work[INSTR_WORK_COUNT] __attribute__((tls_model("initial-exec")));
bool run_is_full;

static struct {
    instr_lock lock; /* guards all this */
    enum { RUN_NEW, RUN_MEASURING, RUN_OVER } phase;
    pthread_key_t key;
    uint32_t thread_count;
    struct thread *spare_threads;
} run;

static void end_thread(void *unused)
{
    (void)unused;
    struct thread *thread = own_thread == &no_thread ? NULL : thread_seize();
    if (!thread)
        return;
    frames_close(thread, 0);
    own_thread = &no_thread;
    instr_lock_take(&run.lock);
    thread->next_spare = run.spare_threads;
    run.spare_threads = thread;
    instr_lock_drop(&run.lock);
}

static void end_run(void)
{
    if (run.phase != RUN_MEASURING)
        return;
    /* A signal handler that calls exit may have interrupted a probe, which holds locks. */
    if (own_thread != &no_thread && own_thread->state == THREAD_BUSY)
        return;
    int saved_errno = errno;
    if (own_thread != &new_thread)
        end_thread(NULL);
    own_thread = &no_thread;
    regions_check_choice();
    if (pool_has_failed()) {
        instr_say_once("there was not enough memory to keep the footprints; try "
                       "INSTR_MEMORY=footprint, INSTR_MEMORY_REGIONS or a smaller problem");
    } else {
        int fd = instr_job_open(INSTR_MEMORY_PART, O_WRONLY | O_CREAT | O_TRUNC);
        bool is_written = fd >= 0 && output_write(fd);
        if ((fd >= 0 && close(fd) < 0) || !is_written)
            instr_say_once("cannot write the footprints: %s", strerror(errno));
    }
    errno = saved_errno;
}

/* The locks may be held by threads that the child lacks. */
static void stop_in_child(void)
{
    instr_lock_drop(&run.lock);
    run.phase = RUN_OVER;
    own_thread = &no_thread;
}

static bool begin_run(void)
{
    static struct instr_region event = INSTR_REGION_INIT(
        "memory run", INSTR_PROBE_ROLE_CODE, INSTR_PROBE_PARADIGM_COMPILER, 0, NULL, 0, 0);
    /* The measurement library notes this itself, unless we were loaded by dlopen. */
    const struct instr_definition fact = {.kind = INSTR_DEF_METADATA,
                                          .metadata = {INSTR_META_MEMORY_RUN, "on"}};
    if (instr_define(&fact) == INSTR_NO_ID)
        return false;
    /* A process without any event leaves no experiment. */
    instr_probe_exit(instr_probe_enter(&event));
    run_is_full = instr_variable_is(INSTR_VAR_MEMORY, "full");
    regions_prepare();
    return pthread_key_create(&run.key, end_thread) == 0 &&
           pthread_atfork(NULL, NULL, stop_in_child) == 0 && instr_at_exit(end_run);
}

static struct thread *take_thread(void)
{
    struct thread *thread = run.spare_threads;
    if (thread) {
        run.spare_threads = thread->next_spare;
        return thread;
    }
    _Static_assert(sizeof *thread > POOL_LARGEST_SMALL, "there is no pool yet");
    thread = pool_take(NULL, sizeof *thread);
    if (!thread || !(thread->frames = pool_take(NULL, DEEPEST_FRAME * sizeof *thread->frames)))
        return NULL;
    thread->state = THREAD_BUSY;
    thread->number = run.thread_count++;
    return thread;
}

static void find_stack(struct thread *thread)
{
    struct instr_stack_bounds stack = instr_find_own_stack();
    thread->stack_begin = stack.begin;
    thread->stack_end = thread->lowest_stack = stack.end;
}

struct thread *thread_adopt(void)
{
    /* The program's own malloc may have probes, and be called by us. */
    if (instr_inside_measurement())
        return NULL;
    own_thread = &no_thread;
    int saved_errno = errno;
    instr_lock_take(&run.lock);
    if (run.phase == RUN_NEW)
        run.phase = begin_run() ? RUN_MEASURING : RUN_OVER;
    struct thread *thread = run.phase == RUN_MEASURING ? take_thread() : NULL;
    instr_lock_drop(&run.lock);
    if (thread) {
        find_stack(thread);
        pthread_setspecific(run.key, thread);
        own_thread = thread;
    }
    errno = saved_errno;
    return thread;
}
