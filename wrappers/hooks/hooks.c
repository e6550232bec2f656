/* The hooks of -finstrument-functions, for a compiler that no plugin fits. They do at run time what
 * a plugin does at compile time: find the function's descriptor, and keep its token. */
#include "common/lock.h"
#include "common/map.h"
#include "common/vec.h"
#include "measurement/api/define.h"
#include "measurement/api/location.h"
#include "measurement/api/room.h"
#include "wrappers/hooks/symbols.h"

#include <pthread.h>
#include <stdatomic.h>

#define EXPORTED __attribute__((visibility("default")))

struct frame {
    const void *function;
    instr_token token;
};

struct thread {
    INSTR_VEC(struct frame) frames;
    struct instr_map regions; /* by function; a copy of the shared ones, read without a lock */
    uint32_t unloads;         /* the count at which that holds */
};

static _Thread_local struct {
    struct thread *state;
    bool busy; /* in a hook: a signal handler, or the program's own malloc, is not recorded */
} self __attribute__((tls_model("initial-exec")));

static instr_lock lock;
static pthread_key_t thread_end;
static bool has_thread_end;

static void forget_thread(void *state)
{
    struct thread *thread = state;
    self.busy = true;
    self.state = NULL;
    instr_vec_free(&thread->frames);
    instr_map_free(&thread->regions);
    free(thread);
    self.busy = false;
}

static void before_fork(void)
{
    self.busy = true;
    instr_lock_take(&lock);
}

static void after_fork(void)
{
    instr_lock_drop(&lock);
    self.busy = false;
}

__attribute__((constructor)) static void start(void)
{
    has_thread_end = pthread_key_create(&thread_end, forget_thread) == 0;
    pthread_atfork(before_fork, after_fork, after_fork);
}

/* Makes room for one more frame, and gives the function a slot, unless memory runs out. */
static void prepare(void *function)
{
    if (!self.state && (self.state = calloc(1, sizeof *self.state)) && has_thread_end)
        pthread_setspecific(thread_end, self.state);
    struct thread *thread = self.state;
    if (!thread || !instr_vec_try_reserve(&thread->frames, thread->frames.count + 1))
        return;
    if (thread->unloads != instr_unload_count())
        instr_map_free(&thread->regions);
    thread->unloads = instr_unload_count();

    uint64_t *slot = instr_map_try_slot(&thread->regions, (uintptr_t)function);
    instr_lock_take(&lock);
    if (slot)
        *slot = (uintptr_t)instr_describe_function(function);
    instr_lock_drop(&lock);
}

/* NULL unless the thread is prepared for the function. */
static inline const uint64_t *slot_of(const void *function)
{
    const struct thread *thread = self.state;
    bool is_ready = thread && thread->frames.count < thread->frames.capacity &&
                    thread->unloads == instr_unload_count();
    return is_ready ? instr_map_find(&thread->regions, (uintptr_t)function) : NULL;
}

static void set_busy(bool busy)
{
    atomic_signal_fence(memory_order_seq_cst);
    self.busy = busy;
    atomic_signal_fence(memory_order_seq_cst);
}

EXPORTED void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)call_site;
    if (self.busy)
        return;
    set_busy(true);
    const uint64_t *slot = slot_of(function);
    if (!slot && !instr_inside_measurement()) {
        instr_call_with_room(prepare, function);
        slot = slot_of(function);
    }
    if (slot) {
        struct instr_region *region = (struct instr_region *)(uintptr_t)*slot;
        bool on = region && !__atomic_load_n(&region->off, __ATOMIC_RELAXED);
        self.state->frames.items[self.state->frames.count++] =
            (struct frame){function, on ? instr_probe_enter(region) : 0};
    }
    set_busy(false);
}

EXPORTED void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)call_site;
    struct thread *thread = self.state;
    if (self.busy || !thread)
        return;
    set_busy(true);
    /* The frames above the function's own were skipped by longjmp or an exception. */
    size_t depth = thread->frames.count;
    while (depth > 0 && thread->frames.items[depth - 1].function != function)
        depth--;
    while (depth > 0 && thread->frames.count >= depth) {
        instr_token token = thread->frames.items[--thread->frames.count].token;
        if (token)
            instr_probe_exit(token);
    }
    set_busy(false);
}
