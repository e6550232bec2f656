/* Unifies modules, regions and call sites, and names those that a journal gives as addresses. */
#include "trace/seal/run.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "common/path.h"
#include "symbols/names.h"
#include "symbols/object.h"
#include "trace/format/layout.h"

/* File servers round their times. */
enum { MTIME_SLACK_SECONDS = 2 };

static bool has_changed(const struct instr_unifying *unifying, const char *path)
{
    char *journal = instr_format("%s/" INSTR_PROCESSES_DIR "/%u/" INSTR_JOURNAL_FILE,
                                 unifying->run->directory, unifying->process);
    struct stat file, written = {0};
    stat(journal, &written);
    free(journal);
    return stat(path, &file) == 0 && file.st_mtime > written.st_mtime + MTIME_SLACK_SECONDS;
}

char *instr_unify_compiler(const struct instr_unifying *unifying, const char *binaries)
{
    const char *space = binaries ? strchr(binaries, ' ') : NULL;
    char *program = space ? instr_strndup(space + 1, strcspn(space + 1, "\n")) : NULL;
    char *name = program && !has_changed(unifying, program) ? instr_object_compiler(program) : NULL;
    free(program);
    return name;
}

uint32_t instr_unify_module(struct instr_unifying *unifying, const char *path)
{
    struct instr_run *run = unifying->run;
    uint32_t index;
    if (!path)
        return INSTR_NO_ID;
    if (!instr_run_is_new(run, INSTR_DEF_MODULE, path, strlen(path), &index))
        return index;
    bool is_stale = has_changed(unifying, path);
    instr_vec_push(&run->modules, {.code = is_stale ? NULL : instr_module_open(path)});
    if (is_stale)
        instr_run_note(run, instr_trace_format(run->trace,
                                               "%s has changed since the run, so places in it are "
                                               "given as addresses.",
                                               path));
    return index;
}

/* Also stores the path of the address's module, or "". */
static struct instr_module *module_of(const struct instr_unifying *unifying,
                                      struct instr_code_address address, const char **path)
{
    struct instr_run *run = unifying->run;
    uint32_t index = instr_unifying_map(unifying, INSTR_DEF_MODULE, address.module);
    *path = index == INSTR_NO_ID ? "" : instr_keys_string(&run->distinct[INSTR_DEF_MODULE], index);
    return index == INSTR_NO_ID ? NULL : run->modules.items[index].code;
}

const struct instr_binary *instr_run_binary(struct instr_run *run, uint32_t index)
{
    struct instr_run_module *module = &run->modules.items[index];
    if (module->code && !module->has_opened_binary)
        module->binary =
            instr_binary_open(instr_keys_string(&run->distinct[INSTR_DEF_MODULE], index), NULL);
    module->has_opened_binary = true;
    return module->binary;
}

static const char *readable_name(struct instr_run *run, const char *symbol, bool fortran)
{
    const char *kept = instr_trace_text(run->trace, symbol);
    uint64_t *known = instr_map_slot(&run->names, (uintptr_t)kept << 1 | fortran);
    if (!*known) {
        char *name = instr_checked(instr_symbol_name(kept, fortran));
        *known = (uintptr_t)instr_trace_text(run->trace, name);
        free(name);
    }
    return (const char *)(uintptr_t)*known;
}

static const char *bare_address(struct instr_run *run, const char *module, uint64_t offset)
{
    return instr_trace_format(run->trace, "%s%s0x%" PRIx64, instr_path_base(module),
                              *module ? "+" : "", offset);
}

const char *instr_run_stripped_name(struct instr_run *run, uint32_t module, uint64_t offset)
{
    if (module == INSTR_NO_ID)
        return bare_address(run, "", offset);
    const struct instr_binary *binary = instr_run_binary(run, module);
    const struct instr_routine *routine = binary ? instr_binary_routine_at(binary, offset) : NULL;
    return bare_address(run, instr_keys_string(&run->distinct[INSTR_DEF_MODULE], module),
                        routine ? routine->bodies.items[0].address : offset);
}

static void name_function(struct instr_unifying *unifying, struct instr_region_def *region)
{
    struct instr_run *run = unifying->run;
    const char *module;
    struct instr_module *code = module_of(unifying, region->address, &module);
    /* A caller that has jumped to libgomp is known only by its region's body. */
    uint64_t offset = region->paradigm == INSTR_PARADIGM_SAMPLING
                          ? instr_module_find_origin(code, region->address.offset)
                          : region->address.offset;
    struct instr_code_place place = instr_module_find(code, offset, true);
    region->file = place.file ? place.file : module;
    region->begin_line = place.file ? place.line : 0;
    region->end_line = 0;
    region->mangled_name = place.symbol;
    region->name =
        place.symbol
            ? readable_name(run, place.symbol, place.is_fortran)
            : instr_run_stripped_name(
                  run, instr_unifying_map(unifying, INSTR_DEF_MODULE, region->address.module),
                  region->address.offset);
}

static void name_construct(struct instr_unifying *unifying, struct instr_region_def *region)
{
    struct instr_run *run = unifying->run;
    const char *module, *kind = region->name ? region->name : "";
    struct instr_code_place place = instr_module_find(module_of(unifying, region->address, &module),
                                                      region->address.offset, false);
    if (place.is_fortran && strcmp(kind, "!$omp for") == 0)
        kind = "!$omp do";
    if (place.file && place.line > 0)
        region->name = instr_trace_format(run->trace, "%s @%s:%u", kind,
                                          instr_path_base(place.file), place.line);
    else if (place.symbol)
        region->name = instr_trace_format(run->trace, "%s @%s+0x%" PRIx64, kind,
                                          readable_name(run, place.symbol, place.is_fortran),
                                          place.offset_in_symbol);
    else
        region->name = instr_trace_format(run->trace, "%s @%s", kind,
                                          bare_address(run, module, region->address.offset));
    region->mangled_name = NULL;
    region->file = place.file ? place.file : module;
    region->begin_line = region->end_line = place.line;
}

static struct instr_trace_region unified_region(struct instr_trace *trace,
                                                const struct instr_region_def *region)
{
    bool is_mangled = region->mangled_name && *region->mangled_name;
    return (struct instr_trace_region){
        .name = instr_trace_text(trace, region->name),
        .canonical_name = instr_trace_text(trace, is_mangled ? region->mangled_name : region->name),
        .description = instr_trace_text(trace, region->description),
        .file = instr_trace_text(trace, region->file),
        .begin_line = region->begin_line,
        .end_line = region->end_line,
        .role = (uint8_t)region->role,
        .paradigm = (uint8_t)region->paradigm,
    };
}

/* The symbol is left out: a function's clones, and a constructor's variants, are one region. */
struct region_key {
    uint64_t name, file, description, begin_line, end_line, role, paradigm;
};

static struct region_key key_of(const struct instr_trace_region *region)
{
    return (struct region_key){
        (uintptr_t)region->name, (uintptr_t)region->file, (uintptr_t)region->description,
        region->begin_line,      region->end_line,        region->role,
        region->paradigm};
}

uint32_t instr_run_find_region(struct instr_run *run, const struct instr_region_def *region)
{
    struct instr_trace_region unified = unified_region(run->trace, region);
    struct region_key key = key_of(&unified);
    return instr_keys_find(&run->distinct[INSTR_DEF_REGION], &key, sizeof key);
}

uint32_t instr_run_add_region(struct instr_run *run, const struct instr_region_def *region)
{
    struct instr_trace_region unified = unified_region(run->trace, region);
    struct region_key key = key_of(&unified);
    uint32_t index;
    if (instr_run_is_new(run, INSTR_DEF_REGION, &key, sizeof key, &index))
        instr_append(run->trace->regions, run->trace->region_count, unified);
    return index;
}

uint32_t instr_run_add_sampled(struct instr_run *run, const struct instr_code_place *function)
{
    struct instr_region_def region = {
        .name = readable_name(run, function->symbol, function->is_fortran),
        .mangled_name = function->symbol,
        .file = function->file,
        .begin_line = function->line,
        .role = INSTR_ROLE_FUNCTION,
        .paradigm = INSTR_PARADIGM_SAMPLING,
    };
    return instr_run_add_region(run, &region);
}

uint32_t instr_unify_region(struct instr_unifying *unifying, const struct instr_region_def *given)
{
    struct instr_region_def region = *given;
    if (region.naming == INSTR_NAME_FUNCTION) {
        name_function(unifying, &region);
    } else if (region.naming == INSTR_NAME_CONSTRUCT) {
        name_construct(unifying, &region);
    } else if (region.name && region.name[0] == '_' && region.paradigm == INSTR_PARADIGM_COMPILER) {
        region.mangled_name = region.mangled_name ? region.mangled_name : region.name;
        region.name = readable_name(unifying->run, region.name, false);
    }
    return instr_run_add_region(unifying->run, &region);
}

uint32_t instr_run_add_callsite(struct instr_run *run, const char *file, uint32_t line)
{
    struct instr_trace_callsite unified = {instr_trace_text(run->trace, file), line};
    uint64_t key[] = {(uintptr_t)unified.file, unified.line};
    uint32_t index;
    if (instr_run_is_new(run, INSTR_DEF_CALLSITE, key, sizeof key, &index))
        instr_append(run->trace->callsites, run->trace->callsite_count, unified);
    return index;
}

uint32_t instr_unify_callsite(struct instr_unifying *unifying,
                              const struct instr_callsite_def *site)
{
    struct instr_code_place place = {.file = site->file, .line = site->line};
    const char *module;
    if (!site->file)
        place = instr_module_find_line(module_of(unifying, site->address, &module),
                                       site->address.offset);
    return instr_run_add_callsite(unifying->run, place.file, place.line);
}
