#include "trace/seal/stack_names.h"

#include <stdio.h>

#include "common/path.h"
#include "common/text.h"
#include "symbols/library.h"
#include "symbols/names.h"
#include "symbols/shorten.h"

/* Debug information takes up to seconds to read, so a system's library must have this many samples
 * in the first process that has any. */
enum { WORTH_LINES = 25 };

enum module_kind { MODULE_PLAIN, MODULE_SYSTEM, MODULE_OPENMP, MODULE_OURS };

/* A sampled file. Its index is that of its library among the run's. */
struct module {
    const char *path;
    enum module_kind kind;
    uint32_t index; /* among the run's modules; INSTR_NO_ID until it is opened */
    bool has_lines;
};

/* What lies at one address. */
struct spot {
    const char *symbol;     /* or NULL */
    uint32_t region, site;  /* or INSTR_NO_ID */
    uint32_t first_inlined; /* among the namer's; the outermost first */
    uint32_t inlined_count;
};

struct instr_stack_namer {
    struct instr_run *run;
    uint32_t process;
    uint32_t recorded_regions; /* the run had this many before */
    struct instr_keys paths;
    INSTR_VEC(struct module) modules;
    struct instr_map spot_of_key, frame_of_key, entrance_of_key;
    INSTR_VEC(struct spot) spots;
    instr_indices inlined;       /* regions */
    INSTR_VEC(uint64_t) samples; /* by the frame that was innermost */
};

/* One frame of a log. */
struct level {
    bool is_in_openmp;   /* the runtime is the nearest caller that is not ours */
    uint32_t own, inner; /* frames of the run: of its function, and with those inlined there */
    uint32_t site;       /* or INSTR_NO_ID */
    uint32_t module;     /* or INSTR_NO_ID */
    uint64_t address;
    const char *entrance; /* the last symbol that was passed since the stack came to this module */
};

static uint32_t frame_below(struct instr_stack_namer *namer, uint32_t parent,
                            enum instr_stack_frame_kind kind, uint32_t id)
{
    struct instr_stacks *stacks = &namer->run->stacks;
    const struct instr_stack_frame *caller = &stacks->frames.items[parent];
    if (parent && kind != INSTR_FRAME_FUNCTION && caller->kind == kind)
        return parent;
    uint64_t *frame = instr_map_slot(&namer->frame_of_key, (uint64_t)parent << 32 | id << 3 | kind);
    if (!*frame) {
        *frame = stacks->frames.count;
        instr_vec_push(&stacks->frames, {parent, kind, id});
    }
    return (uint32_t)*frame;
}

static uint32_t region_named(const struct instr_stack_namer *namer, const char *name,
                             const char *file)
{
    struct instr_region_def region = {
        .name = name, .file = file, .role = INSTR_ROLE_CODE, .paradigm = INSTR_PARADIGM_SAMPLING};
    return instr_run_add_region(namer->run, &region);
}

static enum module_kind kind_of(const char *path)
{
    const char *name = instr_path_base(path);
    if (instr_starts_with(name, "libinstr"))
        return MODULE_OURS;
    if (instr_starts_with_one_of(name, "libomp. libomp- libgomp. libgomp- libiomp5. libnvomp."))
        return MODULE_OPENMP;
    return instr_starts_with_one_of(name, "libc.so libc-2. libpthread ld-linux ld-2. [vdso]")
               ? MODULE_SYSTEM
               : MODULE_PLAIN;
}

static uint32_t add_module(struct instr_stack_namer *namer, const char *path)
{
    uint32_t number = instr_keys_add_string(&namer->paths, path);
    if (number < namer->modules.count)
        return number;
    path = instr_keys_string(&namer->paths, number);
    instr_vec_push(&namer->modules, {path, kind_of(path), INSTR_NO_ID, false});
    struct instr_stacks_library *library = instr_vec_add(&namer->run->stacks.libraries);
    char *name = instr_library_name(path);
    size_t length = strlen(path),
           skipped = length < sizeof library->file ? 0 : length + 1 - sizeof library->file;
    snprintf(library->name, sizeof library->name, "%s", name);
    snprintf(library->file, sizeof library->file, "%s", path + skipped);
    free(name);
    return number;
}

static struct module *opened(struct instr_stack_namer *namer, uint32_t number)
{
    struct module *module = &namer->modules.items[number];
    if (module->index != INSTR_NO_ID)
        return module;
    size_t known = namer->run->modules.count;
    struct instr_unifying unifying = {.run = namer->run, .process = namer->process};
    module->index = instr_unify_module(&unifying, module->path);
    module->has_lines = module->kind == MODULE_PLAIN &&
                        (module->index < known || !instr_starts_with(module->path, "/usr/lib") ||
                         namer->run->stacks.libraries.items[number].samples >= WORTH_LINES);
    return module;
}

/* Code that a system's header has inlined is the line that uses it. */
static void add_inlined(struct instr_stack_namer *namer, struct instr_module *code,
                        uint64_t address, struct spot *spot)
{
    struct instr_inlined calls[INSTR_MOST_INLINED];
    struct instr_code_place line = instr_module_find_line(code, address), use = {0};
    for (size_t i = 0, count = instr_module_find_inlined(code, address, calls); i < count; i++) {
        const struct instr_code_place *function = &calls[i].function;
        if (instr_symbol_is_outlined(function->symbol))
            continue;
        if (function->file && instr_file_is_system_header(function->file)) {
            use = use.file ? use : calls[i].call;
            continue;
        }
        use.file = NULL;
        instr_vec_push(&namer->inlined, instr_run_add_sampled(namer->run, function));
        spot->inlined_count++;
    }
    line = use.file ? use : line;
    if (line.file && line.line > 0)
        spot->site = instr_run_add_callsite(namer->run, line.file, line.line);
}

static struct spot spot_at(struct instr_stack_namer *namer, uint32_t number, uint64_t address)
{
    uint64_t key = instr_hash(instr_hash(number + 1) ^ address);
    const uint64_t *known = instr_map_find(&namer->spot_of_key, key);
    if (known)
        return namer->spots.items[*known];
    const struct module *module = opened(namer, number);
    struct instr_module *code = namer->run->modules.items[module->index].code;
    struct instr_code_place place = module->has_lines ? instr_module_find(code, address, true)
                                                      : instr_module_find_symbol(code, address);
    struct spot spot = {place.symbol, INSTR_NO_ID, INSTR_NO_ID, namer->inlined.count, 0};
    if (!place.file)
        place = (struct instr_code_place){place.symbol, .file = module->path};
    if (spot.symbol && !instr_symbol_is_outlined(spot.symbol) && module->kind != MODULE_OURS)
        spot.region = instr_run_add_sampled(namer->run, &place);
    if (module->has_lines)
        add_inlined(namer, code, address, &spot);
    *instr_map_slot(&namer->spot_of_key, key) = namer->spots.count;
    instr_vec_push(&namer->spots, spot);
    return spot;
}

static bool is_recorded_call(const struct instr_trace_region *region, const char *symbol)
{
    if (region->paradigm == INSTR_PARADIGM_MPI)
        return strcmp(symbol, region->name) == 0;
    return (region->role == INSTR_ROLE_FILE_IO || region->role == INSTR_ROLE_FILE_IO_METADATA) &&
           strstr(symbol, region->name);
}

static bool is_mpi_adapter(const struct instr_stack_namer *namer, uint32_t module)
{
    return instr_starts_with(instr_path_base(namer->modules.items[module].path), "libinstr-mpi");
}

/* Folded calls are not written where they happened, so only the stack shows that a sample lies in
 * one. Calls that the run has never recorded are work. */
static bool is_in_call(struct instr_stack_namer *namer, uint32_t module, uint64_t address)
{
    const char *name = instr_path_base(namer->modules.items[module].path);
    bool is_mpi = is_mpi_adapter(namer, module);
    if (!is_mpi && !instr_starts_with(name, "libinstr-io"))
        return false;
    const char *symbol = spot_at(namer, module, address).symbol;
    for (uint32_t i = 0; symbol && i < namer->recorded_regions; i++)
        if (is_recorded_call(&namer->run->trace->regions[i], symbol))
            return true;
    return is_mpi && !(symbol && strncasecmp(symbol, "MPI_", strlen("MPI_")) == 0);
}

static const struct instr_binary *binary_of(struct instr_stack_namer *namer, uint32_t module)
{
    return instr_run_binary(namer->run, opened(namer, module)->index);
}

/* An exported function that ends in a jump is gone from the stack, but its caller names it. */
static const char *find_entrance(struct instr_stack_namer *namer, const struct level *caller,
                                 uint32_t module)
{
    if (caller->module == module || caller->module == INSTR_NO_ID)
        return caller->entrance;
    uint64_t key =
        instr_hash(instr_hash((uint64_t)caller->module << 32 | module) ^ caller->address);
    const uint64_t *known = instr_map_find(&namer->entrance_of_key, key);
    if (known)
        return (const char *)(uintptr_t)*known;
    const struct instr_binary *binary = binary_of(namer, caller->module);
    const char *symbol =
        binary ? instr_binary_callee(binary, caller->address + 1, binary_of(namer, module)) : NULL;
    *instr_map_slot(&namer->entrance_of_key, key) = (uintptr_t)symbol;
    return symbol;
}

static bool is_recorded_caller(const struct instr_stack_namer *namer, uint32_t region)
{
    return region < namer->recorded_regions;
}

static uint32_t name_in_library(const struct instr_stack_namer *namer, const struct level *level)
{
    const char *library = namer->run->stacks.libraries.items[level->module].name;
    const char *path = namer->modules.items[level->module].path;
    if (!level->entrance || !*level->entrance)
        return region_named(namer, library, path);
    size_t length = strlen(level->entrance);
    bool is_fortran = level->entrance[0] != '_' && level->entrance[length - 1] == '_';
    char *function = instr_checked(instr_symbol_name(level->entrance, is_fortran));
    char *label = name_label(function), *name = instr_format("%s, in %s", library, label);
    uint32_t region = region_named(namer, name, path);
    free(name);
    free(label);
    free(function);
    return region;
}

/* A program is entered only once, so its functions are told apart by their addresses. The linker's
 * stubs are a part of the call, and get INSTR_NO_ID. */
static uint32_t name_stripped(struct instr_stack_namer *namer, const struct level *level)
{
    const struct module *module = opened(namer, level->module);
    const struct instr_binary *binary = binary_of(namer, level->module);
    if (binary && instr_binary_is_stub(binary, level->address))
        return INSTR_NO_ID;
    if (!binary || !instr_binary_routine_at(binary, level->address))
        return name_in_library(namer, level);
    struct instr_region_def routine = {
        .name = instr_run_stripped_name(namer->run, module->index, level->address),
        .file = module->path,
        .role = INSTR_ROLE_FUNCTION,
        .paradigm = INSTR_PARADIGM_SAMPLING};
    if (instr_path_is_library(module->path) &&
        !is_recorded_caller(namer, instr_run_find_region(namer->run, &routine)))
        return name_in_library(namer, level);
    return instr_run_add_region(namer->run, &routine);
}

/* The callers of MPI calls have no inlined functions between them, and must be the same nodes. */
static void name_code(struct instr_stack_namer *namer, const struct level *caller,
                      struct level *level)
{
    struct spot spot = spot_at(namer, level->module, level->address);
    bool is_called_back =
        caller->is_in_openmp && namer->modules.items[level->module].kind == MODULE_PLAIN;
    bool is_body = spot.symbol ? spot.region == INSTR_NO_ID : is_called_back;
    level->entrance = spot.symbol ? spot.symbol : find_entrance(namer, caller, level->module);
    uint32_t region = spot.symbol || is_body ? spot.region : name_stripped(namer, level);
    level->own = is_recorded_caller(namer, region) ? caller->own : caller->inner;
    if (is_body || is_called_back)
        level->own = frame_below(namer, level->own, INSTR_FRAME_BODY, 0);
    struct instr_stack_frame last = namer->run->stacks.frames.items[level->own];
    bool continues = !spot.symbol && last.kind == INSTR_FRAME_FUNCTION && last.id == region;
    if (region != INSTR_NO_ID && !continues)
        level->own = frame_below(namer, level->own, INSTR_FRAME_FUNCTION, region);
    level->inner = level->own;
    for (uint32_t i = 0; i < spot.inlined_count; i++)
        level->inner = frame_below(namer, level->inner, INSTR_FRAME_FUNCTION,
                                   namer->inlined.items[spot.first_inlined + i]);
    level->site = spot.site;
}

static struct level name_level(struct instr_stack_namer *namer, const struct level *caller,
                               uint32_t module, uint64_t address)
{
    struct level level = {false, caller->inner, caller->inner, INSTR_NO_ID, module, address, NULL};
    enum module_kind kind = namer->modules.items[module].kind;
    bool starts_thread =
        caller->inner == 0 && (caller->module == INSTR_NO_ID || kind == MODULE_SYSTEM);
    if (starts_thread || namer->run->stacks.frames.items[caller->inner].kind == INSTR_FRAME_CALL)
        return level;
    if (kind == MODULE_OURS || kind == MODULE_OPENMP) {
        bool is_call = is_in_call(namer, module, address);
        level.is_in_openmp = kind == MODULE_OPENMP || caller->is_in_openmp;
        level.own = level.inner = is_call
                                      ? frame_below(namer, 0, INSTR_FRAME_CALL, 0)
                                      : frame_below(namer, caller->inner, INSTR_FRAME_WRAPPER, 0);
    } else {
        name_code(namer, caller, &level);
    }
    return level;
}

static void name_thread(struct instr_stack_namer *namer, struct instr_logged_thread *thread,
                        const uint32_t *modules)
{
    struct level *levels = instr_alloc(INSTR_FIRST_FRAME + thread->frames.count, sizeof *levels);
    uint32_t unknown = frame_below(namer, 0, INSTR_FRAME_FUNCTION,
                                   region_named(namer, INSTR_UNKNOWN_CALLERS, NULL));
    levels[INSTR_FRAME_START] = (struct level){.site = INSTR_NO_ID, .module = INSTR_NO_ID};
    levels[INSTR_FRAME_CUT] = levels[INSTR_FRAME_START];
    levels[INSTR_FRAME_CUT].own = levels[INSTR_FRAME_CUT].inner = unknown;
    struct level *next = &levels[INSTR_FIRST_FRAME];
    instr_vec_each (frame, &thread->frames)
        *next++ = name_level(namer, &levels[frame->frame], modules[frame->number], frame->address);
    instr_vec_each (sample, &thread->samples) {
        const struct level *level = &levels[sample->frame];
        if (sample->frame < INSTR_FIRST_FRAME) /* nothing is known of it */
            sample->frame = frame_below(namer, 0, INSTR_FRAME_CALL, 0);
        else
            sample->frame = level->site == INSTR_NO_ID
                                ? level->inner
                                : frame_below(namer, level->inner, INSTR_FRAME_LINE, level->site);
        instr_vec_resize(&namer->samples, namer->run->stacks.frames.count);
        namer->samples.items[sample->frame]++;
    }
    free(levels);
}

/* A rank that waits spins in the C library or the kernel, which is not what a user is looking for.
 * So all time in MPI calls counts as one library. */
static void count_libraries(struct instr_stack_namer *namer,
                            const struct instr_logged_thread *thread, const uint32_t *modules)
{
    uint32_t *counted = instr_alloc(INSTR_FIRST_FRAME + thread->frames.count, sizeof *counted);
    uint32_t mpi = add_module(namer, "[MPI calls]"), *next = &counted[INSTR_FIRST_FRAME];
    counted[INSTR_FRAME_START] = counted[INSTR_FRAME_CUT] = add_module(namer, "[unknown]");
    instr_vec_each (frame, &thread->frames)
        *next++ = counted[frame->frame] == mpi || is_mpi_adapter(namer, modules[frame->number])
                      ? mpi
                      : modules[frame->number];
    instr_vec_each (sample, &thread->samples) {
        struct instr_stacks_library *library =
            &namer->run->stacks.libraries.items[counted[sample->frame]];
        library->samples++;
        library->microseconds += sample->number;
    }
    free(counted);
}

void instr_stack_namer_add(struct instr_stack_namer *namer, uint32_t process,
                           struct instr_stack_log_contents *log)
{
    namer->process = process;
    instr_vec_each (thread, &log->threads) {
        uint32_t *modules = instr_alloc(thread->modules.count, sizeof *modules);
        for (size_t i = 0; i < thread->modules.count; i++)
            modules[i] = add_module(namer, thread->modules.items[i]);
        count_libraries(namer, thread, modules);
        name_thread(namer, thread, modules);
        free(modules);
    }
}

struct instr_stack_namer *instr_stack_namer_new(struct instr_run *run)
{
    struct instr_stack_namer *namer = instr_alloc(1, sizeof *namer);
    *namer = (struct instr_stack_namer){run, .recorded_regions = run->trace->region_count};
    instr_vec_push(&run->stacks.frames, {0, INSTR_FRAME_WRAPPER, 0});
    return namer;
}

static void mark_rare(const struct instr_stack_namer *namer)
{
    struct instr_stack_frame *frames = namer->run->stacks.frames.items;
    struct tally {
        uint64_t samples;
        uint32_t last_stack; /* so that recursion counts once */
    } *tallies = instr_alloc(namer->run->trace->region_count, sizeof *tallies);
    for (uint32_t stack = 1; stack < namer->samples.count; stack++) {
        for (uint32_t at = stack; at > 0 && namer->samples.items[stack]; at = frames[at].parent) {
            if (frames[at].kind != INSTR_FRAME_FUNCTION ||
                tallies[frames[at].id].last_stack == stack)
                continue;
            tallies[frames[at].id].samples += namer->samples.items[stack];
            tallies[frames[at].id].last_stack = stack;
        }
    }
    instr_vec_each (frame, &namer->run->stacks.frames)
        if (frame->kind == INSTR_FRAME_FUNCTION &&
            tallies[frame->id].samples < INSTR_FEWEST_SAMPLES)
            frame->kind = INSTR_FRAME_RARE;
    free(tallies);
}

void instr_stack_namer_finish(struct instr_stack_namer *namer)
{
    mark_rare(namer);
    instr_vec_free(&namer->samples);
    instr_keys_free(&namer->paths);
    instr_vec_free(&namer->modules);
    instr_map_free(&namer->spot_of_key);
    instr_map_free(&namer->frame_of_key);
    instr_map_free(&namer->entrance_of_key);
    instr_vec_free(&namer->spots);
    instr_vec_free(&namer->inlined);
    free(namer);
}
