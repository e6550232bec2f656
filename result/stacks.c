#include "result/stacks.h"

#include "common/json.h"

#include <math.h>

static const struct instr_trace_region *region_at(const struct stack_placer *placer, uint32_t path)
{
    uint32_t region = placer->paths->items[path].region;
    return region == NONE ? NULL : region_of(placer->trace, region);
}

static bool is_function(const struct instr_trace_region *region)
{
    return region->role == INSTR_ROLE_FUNCTION && (region->paradigm == INSTR_PARADIGM_COMPILER ||
                                                   region->paradigm == INSTR_PARADIGM_SAMPLING);
}

static bool names_function(const struct instr_stack_frame *frame)
{
    return frame->kind == INSTR_FRAME_FUNCTION || frame->kind == INSTR_FRAME_RARE;
}

static const struct instr_stack_frame *frame_at(const struct stack_placer *placer, size_t depth)
{
    return &placer->stacks->frames.items[placer->chain.items[depth]];
}

/* The ways in which a stack can show where the host's own frames end. */
struct landmarks {
    const struct instr_trace_region *function; /* the innermost around the host, or NULL */
    bool is_parallel, is_wrapped;
};

static struct landmarks landmarks_of(const struct stack_placer *placer, uint32_t host)
{
    const struct instr_trace_region *region = region_at(placer, host);
    struct landmarks marks = {.is_wrapped = region && (strcmp(region->file, "BLAS") == 0 ||
                                                       strcmp(region->file, "LAPACK") == 0)};
    for (uint32_t at = host; (region = region_at(placer, at));
         at = placer->paths->items[at].parent) {
        marks.is_parallel |= region->role == INSTR_ROLE_PARALLEL;
        marks.function = marks.function || !is_function(region) ? marks.function : region;
    }
    return marks;
}

static bool is_landmark(const struct stack_placer *placer, struct landmarks marks, size_t depth)
{
    const struct instr_stack_frame *frame = frame_at(placer, depth);
    if (!names_function(frame))
        return frame->kind == INSTR_FRAME_BODY
                   ? marks.is_parallel
                   : frame->kind == INSTR_FRAME_WRAPPER && marks.is_wrapped;
    const struct instr_trace_region *region = &placer->trace->regions[frame->id];
    return marks.function && (strcmp(region->name, marks.function->name) == 0 ||
                              strcmp(region->canonical_name, marks.function->canonical_name) == 0);
}

/* How many frames of the chain, from the innermost, lie below the host. */
static size_t count_below(const struct stack_placer *placer, uint32_t host)
{
    struct landmarks marks = landmarks_of(placer, host);
    size_t count = placer->chain.count;
    for (size_t depth = 0; depth < count; depth++)
        if (is_landmark(placer, marks, depth))
            return depth;
    const struct instr_stack_frame *outermost = count ? frame_at(placer, count - 1) : NULL;
    bool is_cut = outermost && names_function(outermost) &&
                  strcmp(placer->trace->regions[outermost->id].name, INSTR_UNKNOWN_CALLERS) == 0;
    return is_cut || (!marks.function && !marks.is_parallel) ? count : 0;
}

static uint64_t child_name_key(uint32_t parent, const char *name)
{
    return instr_hash_bytes(name, strlen(name)) ^ instr_hash(parent);
}

static void list_probed_children(struct stack_placer *placer)
{
    *instr_map_slot(&placer->probed_children, 0) = true;
    for (uint32_t i = PATH_ROOT + 1; i < placer->paths->count; i++)
        if (region_at(placer, i)->paradigm == INSTR_PARADIGM_COMPILER)
            *instr_map_slot(&placer->probed_children, child_name_key(placer->paths->items[i].parent,
                                                                     region_at(placer, i)->name)) =
                true;
}

/* A function that is probed here was caught before its first probe or after its last. */
static bool is_probed_child(struct stack_placer *placer, uint32_t parent, uint32_t region)
{
    if (!placer->probed_children.has_zero)
        list_probed_children(placer);
    return instr_map_find(&placer->probed_children,
                          child_name_key(parent, placer->trace->regions[region].name));
}

static struct stack_place place_chain(struct stack_placer *placer, uint32_t host)
{
    struct paths *paths = placer->paths;
    size_t count = count_below(placer, host), innermost = 0;
    while (innermost < count && frame_at(placer, innermost)->kind != INSTR_FRAME_FUNCTION)
        innermost++;
    struct stack_place place = {host, NONE};
    for (size_t depth = count; depth-- > 0;) {
        const struct instr_stack_frame *frame = frame_at(placer, depth);
        if (frame->kind == INSTR_FRAME_LINE)
            place.site = frame->id;
        if (!names_function(frame))
            continue;
        if (depth < innermost || paths->items[place.path].depth >= MAX_PATH_DEPTH ||
            paths->count + 1 >= MAX_PATHS || is_probed_child(placer, place.path, frame->id))
            break;
        place.path = paths_child(paths, placer->traits, place.path, frame->id, NONE);
        paths->items[place.path].host = host;
    }
    return place;
}

struct stack_place stack_place(struct stack_placer *placer, uint32_t host, uint32_t frame)
{
    const struct instr_stack_frame *frames = placer->stacks->frames.items;
    const struct path *path = &placer->paths->items[host];
    if (host == PATH_OUTSIDE || path->time == 0 || frames[frame].kind == INSTR_FRAME_CALL ||
        (path->region != NONE && (placer->traits[path->region].time_class != METRIC_COMP ||
                                  placer->traits[path->region].kind == REGION_CALLER)))
        return (struct stack_place){NONE, NONE};
    uint64_t key = (uint64_t)host << 32 | frame;
    const uint64_t *known = instr_map_find(&placer->known, key);
    if (known)
        return (struct stack_place){*known >> 32, (uint32_t)*known};
    placer->chain.count = 0;
    for (; frame > 0 && placer->chain.count < MAX_PATH_DEPTH * 16; frame = frames[frame].parent)
        instr_vec_push(&placer->chain, frame);
    struct stack_place place = place_chain(placer, host);
    *instr_map_slot(&placer->known, key) = (uint64_t)place.path << 32 | place.site;
    return place;
}

void stack_placer_free(struct stack_placer *placer)
{
    instr_map_free(&placer->known);
    instr_map_free(&placer->probed_children);
    instr_vec_free(&placer->chain);
}

void stack_place_tallies(struct stack_placer *placer, const instr_stack_tallies *tallies,
                         const uint32_t *path_of, uint32_t node_count)
{
    struct paths *paths = placer->paths;
    struct sum {
        double running, unblocked;
    } *sums = instr_alloc(paths->count, sizeof *sums);
    double ticks_per_microsecond = (double)placer->trace->ticks_per_second / 1e6;
    for (int pass = 0; pass < 2; pass++) {
        instr_vec_each (tally, tallies) {
            uint32_t host = tally->node < node_count ? path_of[tally->node] : PATH_OUTSIDE;
            uint32_t path = stack_place(placer, host, tally->frame).path;
            if (path != NONE && pass == 0) {
                sums[host].running += (double)tally->microseconds;
                sums[host].unblocked += (double)tally->unblocked_microseconds;
            } else if (path != NONE) {
                double shared = fmin((double)paths->items[host].time,
                                     sums[host].unblocked * ticks_per_microsecond);
                paths_share(paths, host, path,
                            shared * (double)tally->microseconds / fmax(1, sums[host].running));
                paths->items[path].samples += tally->samples;
            }
        }
    }
    free(sums);
}

static int compare_longest(const void *left, const void *right)
{
    const struct instr_stacks_library *a = left, *b = right;
    return a->microseconds != b->microseconds ? INSTR_COMPARE(b->microseconds, a->microseconds)
                                              : strcmp(a->file, b->file);
}

json_t *stack_libraries_json(const struct instr_stacks *stacks)
{
    INSTR_VEC(struct instr_stacks_library) sorted = {0};
    instr_vec_each (library, &stacks->libraries)
        if (library->samples > 0)
            instr_vec_push(&sorted, *library);
    if (sorted.count == 0)
        return NULL;
    instr_vec_sort(&sorted, compare_longest);
    json_t *list = json_array();
    instr_vec_each (library, &sorted)
        json_array_append_new(
            list, json_pack("{so so sI sf}", "name", instr_json_text(library->name), "file",
                            instr_json_text(library->file), "samples", (json_int_t)library->samples,
                            "seconds", (double)library->microseconds / 1e6));
    instr_vec_free(&sorted);
    return json_pack("{si so}", "version", 1, "libraries", list);
}
