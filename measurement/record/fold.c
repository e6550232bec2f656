#include "measurement/record/fold.h"

#include "measurement/process/shelter.h"
#include "measurement/record/callers.h"
#include "measurement/record/files.h"
#include "measurement/record/script.h"
#include "measurement/record/throttle.h"

enum {
    MOST_PATHS = 256,
    REGION_BITS = 1024,
    /* Bounds what a timeline misplaces, and what a kill loses. */
    LONGEST_FOLD_MICROSECONDS = 100000,
    /* After this long without a poll, the loop is over. */
    LONGEST_PAUSE_MICROSECONDS = 2000,
    /* Longer visits are few enough to be written, and worth seeing. */
    LONGEST_VISIT_MICROSECONDS = 50,
    /* A call on a file is tiny below both of these. So many in a row make a loop. */
    TINY_BYTES = 32 << 10,
    TINY_MICROSECONDS = 1000,
    TINY_IN_A_ROW = 8,
    /* Among calls that are not timed, one in so many looks at the clock. */
    UNTIMED_IN_A_ROW = 1024,
    RECENT_PATHS = 64,
};

struct path {
    struct instr_known_region *known;
    const struct instr_callsite *callsite;
    const struct instr_callers *callers;
    struct instr_io_file *file; /* `descriptor` is then that of a struct instr_io_function */
    struct instr_region *descriptor;
    const void *caller;
    uint64_t bytes;
    uint64_t count, ticks; /* the ticks of the visits that have ended */
    uint64_t entered;      /* of the one that has not, or 0 */
    uint64_t end;          /* while it is being written */
    uint16_t parent, child, sibling;
    bool is_poll;
};

struct instr_fold {
    uint64_t longest_fold, longest_pause, longest_visit, longest_tiny; /* in ticks */
    uint64_t deadline, last_poll, last_time;
    uint64_t last_tiny, tiny_in_a_row;
    uint16_t path_count, open_path;
    bool has_polls;
    uint8_t recent[RECENT_PATHS]; /* by a hash of caller and file: the path that they had last */
    size_t written_depth; /* while a path is open: the frames above this are not written yet */
    /* The regions, by a hash, whose latest visit in this loop was short. Only those are folded, so
     * a kill still finds the thread in whatever it went on to do. */
    uint64_t short_regions[REGION_BITS / 64];
    struct path paths[MOST_PATHS]; /* the first stands for the innermost written visit */
};

static uint64_t ticks_between(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

/* Writing. */

/* Unlinks the next child. One that is open comes last. */
static struct path *take_child(struct instr_fold *fold, struct path *parent)
{
    uint16_t *link = &parent->child;
    if (*link && fold->paths[*link].entered && fold->paths[*link].sibling)
        link = &fold->paths[*link].sibling;
    struct path *child = *link ? &fold->paths[*link] : NULL;
    if (child)
        *link = child->sibling;
    return child;
}

/* So that the visits end when the last of them really did. */
static uint64_t start_of(const struct instr_fold *fold)
{
    uint64_t end = fold->last_time, length = 0;
    for (unsigned i = fold->paths[0].child; i; i = fold->paths[i].sibling) {
        length += fold->paths[i].ticks;
        end = fold->paths[i].entered ? fold->paths[i].entered : end;
    }
    return ticks_between(length, end);
}

/* Readers take the polls' time from their caller, so the visit comes after that time. */
static void write_polls(struct instr_thread *thread, const struct path *path, uint64_t time)
{
    const struct instr_attribute sums[] = {
        {INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, path->count},
        {INSTR_ATTRIBUTE_POLL_TICKS, INSTR_TYPE_UINT64, path->ticks},
    };
    instr_token callers = instr_callers_open(thread, path->callers, time, path->count);
    time += path->ticks;
    if (instr_visit_open(thread, path->descriptor, path->known, time, path->callsite, sums, 2))
        instr_visit_close(thread, time, NULL, 0);
    instr_callers_keep(thread, callers);
}

static void write_file_calls(struct instr_thread *thread, const struct path *path, uint64_t time)
{
    struct instr_file_calls calls = {(struct instr_io_function *)path->descriptor,
                                     path->known,
                                     path->callsite,
                                     path->file,
                                     path->count,
                                     path->bytes,
                                     path->ticks,
                                     path->callers};
    if (path->count > 0)
        instr_file_calls_write(thread, &calls, time);
}

static bool write_enter(struct instr_thread *thread, const struct path *path, uint64_t time)
{
    struct instr_attribute visits = {INSTR_ATTRIBUTE_POLL_COUNT, INSTR_TYPE_UINT64, path->count};
    instr_callers_close(thread);
    instr_token token = instr_visit_open(thread, path->descriptor, path->known, time, NULL, &visits,
                                         path->count > 1);
    if (token && path->entered)
        thread->frames[token].entered = path->entered;
    return token;
}

/* The stack agrees with the file after each event, should a signal handler end the process here. An
 * open visit begins earlier, by the length of those that it stands for. */
static void write_paths(struct instr_thread *thread, struct instr_fold *fold)
{
    uint64_t time = start_of(fold);
    struct path *parent = fold->paths;
    if (fold->open_path)
        thread->depth = fold->written_depth;
    fold->path_count = fold->open_path = 0;
    for (;;) {
        struct path *path = take_child(fold, parent);
        if (!path) {
            if (parent == fold->paths || parent->entered)
                return;
            instr_callers_close(thread);
            instr_visit_close(thread, time = parent->end, NULL, 0);
            parent = &fold->paths[parent->parent];
        } else if (path->is_poll) {
            write_polls(thread, path, time);
            time += path->ticks;
        } else if (path->file) {
            write_file_calls(thread, path, time);
            time += path->ticks;
        } else {
            time = path->entered ? ticks_between(path->ticks, path->entered) : time;
            if (!write_enter(thread, path, time))
                return;
            path->end = time + path->ticks;
            parent = path;
        }
    }
}

static void write_fold(struct instr_thread *thread)
{
    if (thread->fold && thread->fold->path_count)
        write_paths(thread, thread->fold);
}

/* A poll writes the spans before it, so those that wait are later than all folded polls. */
void instr_fold_settle(struct instr_thread *thread, uint64_t time)
{
    write_fold(thread);
    if (instr_script_has_spans(thread))
        instr_script_write(thread, time);
}

static void end_loop(struct instr_thread *thread, uint64_t time)
{
    instr_fold_settle(thread, time);
    thread->is_polling = false;
}

static void before_other_event(void *data, bool is_last)
{
    (void)data;
    (void)is_last;
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_LOOK);
    if (!thread)
        return;
    end_loop(thread, UINT64_MAX);
    instr_callers_close(thread);
    instr_thread_release(thread);
}

void instr_fold_defer(struct instr_thread *thread)
{
    instr_thread_defer(thread, INSTR_ADAPTER_MPI, before_other_event, NULL);
}

/* Adding up. */

static __attribute__((cold)) struct instr_fold *new_fold(void)
{
    INSTR_SHELTERED(shelter);
    struct instr_fold *fold = instr_pages_new(sizeof *fold);
    if (!fold)
        return NULL;
    uint64_t rate = instr_ticks_per_second();
    fold->longest_fold = rate * LONGEST_FOLD_MICROSECONDS / 1000000;
    fold->longest_pause = rate * LONGEST_PAUSE_MICROSECONDS / 1000000;
    fold->longest_visit = rate * LONGEST_VISIT_MICROSECONDS / 1000000;
    fold->longest_tiny = rate * TINY_MICROSECONDS / 1000000;
    return fold;
}

static struct path *path_of(struct instr_thread *thread, struct instr_known_region *known,
                            const struct instr_callsite *callsite,
                            const struct instr_callers *callers, struct instr_io_file *file,
                            uint64_t time)
{
    struct instr_fold *fold = thread->fold;
    if (fold->path_count == MOST_PATHS - 1)
        write_fold(thread);
    if (fold->path_count == 0) {
        fold->paths[0].child = 0;
        fold->deadline = time + fold->longest_fold;
    }
    uint16_t *link = &fold->paths[fold->open_path].child;
    for (; *link; link = &fold->paths[*link].sibling) {
        struct path *path = &fold->paths[*link];
        if (path->known == known && path->callsite == callsite && path->callers == callers &&
            path->file == file)
            return path;
    }
    struct path *path = &fold->paths[++fold->path_count];
    *path = (struct path){known, callsite, callers, file, .parent = fold->open_path};
    atomic_signal_fence(memory_order_release);
    *link = fold->path_count;
    return path;
}

/* Never before the latest event, folded or not. */
static uint64_t advance(struct instr_thread *thread, uint64_t time)
{
    struct instr_fold *fold = thread->fold;
    time = time > thread->last_time ? time : thread->last_time;
    return fold->last_time = time > fold->last_time ? time : fold->last_time;
}

/* Another adapter's hook has events to write that come before any of ours. */
static bool has_other_hooks(const struct instr_thread *thread)
{
    bool has_any = false;
    for (size_t i = 0; i < INSTR_ADAPTER_COUNT; i++)
        has_any |= i != INSTR_ADAPTER_MPI && thread->deferred[i].hook;
    return has_any;
}

/* A forked child records no MPI call. */
static struct instr_thread *claim_for_call(void)
{
    struct instr_thread *thread = instr_own_thread();
    if (INSTR_UNLIKELY(instr_process.is_forked) ||
        (INSTR_UNLIKELY(instr_generation(instr_thread_key(thread) ^ instr_gate())) &&
         instr_thread_is_inherited(thread)))
        return NULL;
    return instr_thread_claim(INSTR_TO_BEGIN);
}

static bool begin_loop(struct instr_thread *thread)
{
    if (!thread->fold && !(thread->fold = new_fold()))
        return false;
    if (has_other_hooks(thread))
        instr_thread_run_hooks(thread, false);
    memset(thread->fold->short_regions, 0, sizeof thread->fold->short_regions);
    thread->fold->has_polls = false;
    instr_fold_defer(thread);
    return thread->is_polling = true;
}

void instr_fold_poll(struct instr_region *region, const void *caller,
                     const struct instr_callers *callers, uint64_t start, uint64_t end)
{
    struct instr_thread *thread = claim_for_call();
    if (!thread)
        return;
    if (INSTR_UNLIKELY(instr_script_has_spans(thread)))
        instr_fold_settle(thread, start);
    caller = instr_call_site(callers, caller);
    struct instr_known_region *known = instr_region_resolve(thread, region);
    if (known && (thread->is_polling || begin_loop(thread))) {
        struct instr_fold *fold = thread->fold;
        struct path *path =
            path_of(thread, known, instr_callsite_of(thread, caller), callers, NULL, end);
        instr_throttle_protect_open(thread);
        start = advance(thread, start);
        fold->last_poll = advance(thread, end);
        path->descriptor = region;
        path->is_poll = fold->has_polls = true;
        path->count++;
        path->ticks += fold->last_poll - start;
        if (end > fold->deadline)
            write_fold(thread);
    }
    instr_thread_release(thread);
}

bool instr_is_polling(void)
{
    const struct instr_thread *thread = instr_own_thread();
    return thread->is_polling && thread->fold->has_polls;
}

/* Calls on files. */

static uint8_t *recent_path(struct instr_fold *fold, const void *caller,
                            const struct instr_io_file *file)
{
    return &fold->recent[instr_hash((uintptr_t)caller ^ (uintptr_t)file) % RECENT_PATHS];
}

static void add_file_call(struct instr_thread *thread, struct path *path, uint64_t bytes,
                          uint64_t start, uint64_t end)
{
    struct instr_fold *fold = thread->fold;
    path->count++;
    path->bytes += bytes;
    if (!end)
        return;
    start = advance(thread, start);
    fold->last_tiny = fold->last_poll = advance(thread, end);
    path->ticks += fold->last_poll - start;
}

/* A call on its own is written at once, so that it keeps its time and survives a kill. */
static bool is_in_loop(struct instr_thread *thread, const struct instr_io_function *function,
                       uint64_t bytes, uint64_t start, uint64_t end)
{
    struct instr_fold *fold = thread->fold;
    if (start > fold->last_tiny + (thread->is_polling ? fold->longest_fold : fold->longest_pause))
        fold->tiny_in_a_row = 0;
    fold->last_tiny = end;
    return function->effect < INSTR_IO_OPENS && bytes < TINY_BYTES &&
           end < start + fold->longest_tiny && ++fold->tiny_in_a_row > TINY_IN_A_ROW;
}

static void place_file_call(struct instr_thread *thread, struct instr_file_calls *call,
                            const void *caller, uint64_t start)
{
    struct instr_fold *fold = thread->fold;
    uint64_t end = start + call->ticks;
    if (instr_script_has_spans(thread))
        instr_fold_settle(thread, start);
    if (!is_in_loop(thread, call->function, call->bytes, start, end)) {
        instr_thread_run_hooks(thread, false);
        start = start > thread->last_time ? start : thread->last_time;
        call->ticks = ticks_between(start, end);
        instr_file_calls_write(thread, call, start);
        if (thread->idle_callers)
            instr_fold_defer(thread);
        return;
    }
    if (!thread->is_polling)
        begin_loop(thread);
    struct path *path =
        path_of(thread, call->known, call->callsite, call->callers, call->file, end);
    path->descriptor = &call->function->region;
    path->caller = caller;
    *recent_path(fold, caller, call->file) = (uint8_t)(path - fold->paths);
    add_file_call(thread, path, call->bytes, start, end);
    if (end > fold->deadline)
        write_fold(thread);
}

static __attribute__((noinline)) void record_generally(struct instr_io_function *function,
                                                       const void *caller,
                                                       const struct instr_callers *callers,
                                                       struct instr_io_file *file, uint64_t bytes,
                                                       uint64_t start, uint64_t end)
{
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_PROBE);
    if (!thread)
        return;
    if (!end)
        start = end = instr_now();
    if (has_other_hooks(thread))
        instr_thread_run_hooks(thread, false);
    struct instr_file_calls call = {function, .file = file, 1, bytes, ticks_between(start, end)};
    if (instr_file_call_is_programs(thread, caller) &&
        (thread->fold || (thread->fold = new_fold())) &&
        (call.known = instr_region_resolve(thread, &function->region))) {
        caller = instr_call_site(callers, caller);
        call.callers = callers;
        call.callsite = instr_callsite_of(thread, caller);
        place_file_call(thread, &call, caller, start);
    }
    instr_thread_release(thread);
}

/* The path of a call that only repeats one of this loop, or NULL. */
INSTR_INLINE struct path *repeated_path(struct instr_thread *thread,
                                        const struct instr_io_function *function,
                                        const void *caller, const struct instr_io_file *file)
{
    if (!thread->is_polling || has_other_hooks(thread) || instr_script_has_spans(thread))
        return NULL;
    struct instr_fold *fold = thread->fold;
    unsigned index = *recent_path(fold, caller, file);
    struct path *path = &fold->paths[index];
    return index <= fold->path_count && path->caller == caller && path->file == file &&
                   path->descriptor == &function->region && path->parent == fold->open_path
               ? path
               : NULL;
}

void instr_io_record(struct instr_io_function *function, const void *caller,
                     struct instr_io_file *file, uint64_t bytes, uint64_t start, uint64_t end)
{
    /* Each stack of a script has a site of its own, so that tells its paths apart too. */
    const struct instr_callers *callers =
        instr_script_read && instr_location_exists() ? instr_script_callers(start) : NULL;
    const void *site = instr_call_site(callers, caller);
    struct instr_thread *thread = instr_this_thread;
    if (INSTR_LIKELY(instr_thread_activity(thread) == INSTR_IDLE)) {
        instr_thread_set_activity(thread, INSTR_BUSY);
        uint64_t key =
            instr_thread_key(thread) & ~(uint64_t)(INSTR_KEY_GENERAL | INSTR_KEY_DEFERRED);
        struct path *path =
            instr_gate() == key ? repeated_path(thread, function, site, file) : NULL;
        const struct instr_fold *fold = thread->fold;
        bool is_folded = path && bytes < TINY_BYTES &&
                         (end ? end < fold->deadline && end < fold->last_tiny + fold->longest_tiny
                              : path->count % UNTIMED_IN_A_ROW != 0);
        if (is_folded)
            add_file_call(thread, path, bytes, start, end);
        instr_thread_set_activity(thread, INSTR_IDLE);
        if (is_folded)
            return;
    }
    record_generally(function, caller, callers, file, bytes, start, end);
}

/* The probes. */

static bool was_short(const struct instr_fold *fold, const struct instr_known_region *known)
{
    return fold->short_regions[known->id % REGION_BITS / 64] >> known->id % 64 & 1;
}

static void judge_visit(struct instr_fold *fold, const struct instr_known_region *known,
                        uint64_t ticks)
{
    uint64_t *word = &fold->short_regions[known->id % REGION_BITS / 64];
    uint64_t bit = UINT64_C(1) << known->id % 64;
    *word = ticks < fold->longest_visit && !known->is_parallel ? *word | bit : *word & ~bit;
}

/* A profile needs no folding of visits, and counters could not be told apart by it. */
static struct instr_thread *claim_for_probe(uint64_t *time)
{
    struct instr_thread *thread = instr_thread_claim(INSTR_TO_PROBE);
    if (!thread)
        return NULL;
    if (thread->is_polling && !instr_process.is_profile && !thread->counting &&
        !has_other_hooks(thread) && !instr_script_has_spans(thread) &&
        (*time = instr_now()) < thread->fold->last_poll + thread->fold->longest_pause) {
        instr_callers_close(thread);
        return thread;
    }
    instr_thread_release(thread);
    return NULL;
}

static instr_token open_visit(struct instr_thread *thread, struct instr_region *region,
                              struct instr_known_region *known, uint64_t time)
{
    struct instr_fold *fold = thread->fold;
    if (!was_short(fold, known) || thread->depth == thread->deepest ||
        fold->path_count == MOST_PATHS - 1) {
        write_fold(thread);
        instr_callers_close(thread);
        return instr_visit_open(thread, region, known, time, NULL, NULL, 0);
    }
    struct path *path = path_of(thread, known, NULL, NULL, NULL, time);
    path->descriptor = region;
    path->count++;
    path->entered = advance(thread, time);
    instr_prepare_frame(thread, region, known, path->entered, NULL, false);
    if (!fold->open_path)
        fold->written_depth = thread->depth;
    atomic_signal_fence(memory_order_release);
    fold->open_path = (uint16_t)(path - fold->paths);
    atomic_signal_fence(memory_order_release);
    return ++thread->depth;
}

instr_token instr_fold_enter(struct instr_region *region)
{
    uint64_t time;
    struct instr_thread *thread = claim_for_probe(&time);
    if (!thread)
        return 0;
    struct instr_known_region *known = instr_region_resolve(thread, region);
    instr_token token = known ? open_visit(thread, region, known, time) : 0;
    instr_thread_release(thread);
    return token;
}

static void close_visit(struct instr_thread *thread, uint64_t time)
{
    struct instr_fold *fold = thread->fold;
    size_t depth = thread->depth;
    uint64_t ticks = ticks_between(thread->frames[depth].entered, time);
    judge_visit(fold, thread->frames[depth].known, ticks);
    if (fold->open_path) {
        struct path *path = &fold->paths[fold->open_path];
        path->ticks += advance(thread, time) - path->entered;
        path->entered = 0;
        thread->depth--;
        atomic_signal_fence(memory_order_release);
        fold->open_path = path->parent;
    } else {
        write_fold(thread);
        instr_callers_close(thread);
        instr_visit_close(thread, time, NULL, 0);
    }
    const struct instr_frame *frame = &thread->frames[depth];
    if (!atomic_load_explicit(&frame->known->is_protected, memory_order_relaxed))
        instr_throttle_add(thread, frame, ticks);
}

bool instr_fold_exit(instr_token token)
{
    uint64_t time;
    struct instr_thread *thread = claim_for_probe(&time);
    if (!thread)
        return false;
    bool is_innermost = token == thread->depth;
    if (is_innermost)
        close_visit(thread, time);
    instr_thread_release(thread);
    return is_innermost;
}

/* The calls that are written, when they have callers. */

instr_token instr_enter_callers(const struct instr_callers *callers, uint64_t time)
{
    struct instr_thread *thread = claim_for_call();
    if (!thread)
        return 0;
    if (has_other_hooks(thread))
        instr_thread_run_hooks(thread, false);
    end_loop(thread, time);
    instr_thread_defer(thread, INSTR_ADAPTER_MPI, NULL, NULL);
    instr_token token = instr_callers_open(thread, callers, time, 1);
    instr_thread_release(thread);
    return token;
}

void instr_leave_callers(instr_token token)
{
    struct instr_thread *thread = token ? instr_thread_claim(INSTR_TO_LOOK) : NULL;
    if (!thread)
        return;
    if (instr_callers_keep(thread, token))
        instr_fold_defer(thread);
    instr_thread_release(thread);
}
