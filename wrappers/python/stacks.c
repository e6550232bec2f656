#include "wrappers/python/stacks.h"

#include "common/map.h"
#include "common/text.h"
#include "measurement/api/define.h"
#include "measurement/api/job.h"
#include "measurement/api/room.h"
#include "trace/format/script.h"
#include "wrappers/python/interpreter.h"

#include <unistd.h>

enum {
    MOST_SHOWN = 64,     /* the outermost of a stack */
    MOST_FRAMES = 16384, /* a longer chain may be a circle */
    MOST_KNOWN = 65536,
    BUCKETS = 8192,
};

/* A function, or a stack with the place in its innermost function. It never changes. */
struct known {
    const struct known *next;
    uint64_t key;
    struct instr_region *function; /* NULL if it is not shown */
    struct instr_callers callers;
    struct instr_region *regions[];
};

/* Not a registry: a call looks up each of its frames, and that tree makes it a quarter dearer. */
static const struct known *_Atomic buckets[BUCKETS];
static atomic_uint known_count;

static inline const struct known *find(uint64_t key)
{
    const struct known *known = atomic_load_explicit(&buckets[key % BUCKETS], memory_order_acquire);
    while (known && known->key != key)
        known = known->next;
    return known;
}

static bool is_full(void)
{
    return atomic_load_explicit(&known_count, memory_order_relaxed) >= MOST_KNOWN;
}

static struct known *new_known(uint64_t key, size_t regions)
{
    if (atomic_fetch_add(&known_count, 1) == MOST_KNOWN - 1)
        instr_note("A script had over %d different Python functions and stacks. Further ones are "
                   "not shown.",
                   MOST_KNOWN);
    struct known *known = instr_allocate(sizeof *known + regions * sizeof(struct instr_region *));
    if (known)
        known->key = key;
    return known;
}

/* Two threads may add the same. That does no harm, since equal regions are one. */
static void publish(struct known *known)
{
    const struct known *_Atomic *bucket = &buckets[known->key % BUCKETS];
    known->next = atomic_load(bucket);
    while (!atomic_compare_exchange_weak(bucket, &known->next, known)) {
    }
}

struct walk {
    struct python_memory *memory;
    uintptr_t innermost_frame;
    size_t skipped;                /* frames, at the inner end */
    struct instr_region **regions; /* NULL, or gets those that are shown, the innermost first */

    size_t count;
    uint64_t key, offset;
    struct python_code innermost, code; /* of those that are shown, and of the latest frame */
};

/* As in Python's tracebacks. Code without a line is the interpreter's own. */
static bool is_shown(const char *file, uint32_t line)
{
    return line > 0 && !instr_starts_with(file, "<frozen importlib") &&
           !instr_starts_with(file, "<frozen runpy");
}

/* The analyzer, which copies the source, may run in another directory. */
static const char *absolute(const char *file, char *path, size_t size)
{
    if (file[0] == '/' || access(file, F_OK) != 0 || !getcwd(path, size) ||
        strlen(path) + strlen(file) + 2 > size)
        return file;
    stpcpy(stpcpy(path + strlen(path), "/"), file);
    return path;
}

static void learn_function(void *data)
{
    struct walk *walk = data;
    const struct python_code *code = &walk->code;
    char name[512], file[PATH_MAX], path[PATH_MAX];
    if (!python_read_text(walk->memory, code->name, name, sizeof name) ||
        !python_read_text(walk->memory, code->file, file, sizeof file))
        return;
    struct known *known = new_known(code->identity, 0);
    if (!known)
        return;
    if (is_shown(file, code->first_line)) {
        struct instr_region_def region = {
            .name = name,
            .file = absolute(file, path, sizeof path),
            .begin_line = code->first_line,
            .end_line = python_read_lines(walk->memory, code, UINT64_MAX).highest,
            .role = INSTR_ROLE_FUNCTION,
            .paradigm = INSTR_PARADIGM_SAMPLING,
            .description = INSTR_SCRIPT_FUNCTION,
        };
        known->function = instr_region_new(&region, INSTR_REGION_NEVER_THROTTLE);
    }
    publish(known);
}

static inline bool add_frame(struct walk *walk, const struct python_frame *frame)
{
    if (!python_read_code(walk->memory, frame->code, &walk->code))
        return false;
    const struct known *known = find(walk->code.identity);
    if (!known && !is_full()) {
        instr_call_with_room(learn_function, walk);
        known = find(walk->code.identity);
    }
    if (!known || !known->function)
        return known != NULL;
    if (walk->count == 0) {
        walk->innermost = walk->code;
        walk->offset = frame->offset;
        walk->key = instr_hash(walk->code.identity + frame->offset + 1);
    }
    walk->key = instr_hash(walk->key ^ (uintptr_t)known->function);
    if (walk->regions)
        walk->regions[walk->count] = known->function;
    walk->count++;
    return true;
}

/* Looks at no more than MOST_SHOWN frames, but counts all. Returns their number, or -1. */
static long walk_frames(struct walk *walk)
{
    size_t depth = 0, steps = 0;
    struct python_frame frame;
    walk->count = 0;
    for (uintptr_t at = walk->innermost_frame; at; at = frame.outer) {
        if (++steps > MOST_FRAMES || !python_read_frame(walk->memory, at, &frame))
            return -1;
        if (frame.code && depth++ - walk->skipped < MOST_SHOWN && !add_frame(walk, &frame))
            return -1;
    }
    return (long)depth;
}

static void learn_stack(void *data)
{
    struct walk walk = *(const struct walk *)data;
    struct instr_region *regions[MOST_SHOWN];
    walk.regions = regions;
    struct known *known =
        walk_frames(&walk) >= 0 && walk.count ? new_known(walk.key, walk.count) : NULL;
    if (!known)
        return;
    for (size_t i = 0; i < walk.count; i++)
        known->regions[i] = regions[walk.count - 1 - i];
    uint32_t line = python_read_lines(walk.memory, &walk.innermost, walk.offset).line;
    known->callers = (struct instr_callers){
        walk.count, known->regions,
        instr_site_new(regions[0]->file, line ? line : walk.innermost.first_line)};
    publish(known);
}

bool python_find_callers(struct python_memory *memory, const struct instr_callers **callers)
{
    struct walk walk;
    walk.memory = memory;
    walk.innermost_frame = python_innermost_frame(memory);
    walk.skipped = 0;
    walk.regions = NULL;
    long depth = walk_frames(&walk);
    if (depth > MOST_SHOWN) {
        walk.skipped = (size_t)depth - MOST_SHOWN;
        depth = walk_frames(&walk);
    }
    *callers = NULL;
    if (depth < 0 || walk.count == 0)
        return depth >= 0 || is_full();
    const struct known *known = find(walk.key);
    if (!known && !is_full()) {
        instr_call_with_room(learn_stack, &walk);
        known = find(walk.key);
    }
    *callers = known ? &known->callers : NULL;
    return known || is_full();
}
