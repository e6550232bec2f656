#include "instrumenter/probes/selection.h"

#include <stdlib.h>
#include <string.h>

#include "common/error.h"
#include "common/path.h"
#include "symbols/names.h"

/* Straight-line code of this many operations runs about ten times as long as its probes. */
#define LARGE_FUNCTION 1000

/* Beyond this, the three operations that a plain copy would save are under 2% of the function. */
#define SHORT_FUNCTION 150

/* What a chain of tail calls may keep on the stack. */
#define TAIL_CALL_FRAMES 64
#define TAIL_CALL_BYTES (1 << 20)

static int set_functions(struct instr_selection *selection, const char *value,
                         struct instr_error *err)
{
    static const char *const names[] = {
        [INSTR_FUNCTIONS_AUTO] = "auto",
        [INSTR_FUNCTIONS_ALL] = "all",
        [INSTR_FUNCTIONS_NONE] = "none",
    };
    for (size_t i = 0; i < INSTR_COUNT(names); i++) {
        if (strcmp(value, names[i]) == 0) {
            selection->functions = (enum instr_functions)i;
            return 0;
        }
    }
    return instr_fail(err, NULL, 0, "functions is '%s'; expected auto, all or none", value);
}

static int set(struct instr_selection *selection, const char *key, const char *value,
               struct instr_error *err)
{
    if (strcmp(key, "functions") == 0)
        return set_functions(selection, value, err);
    if (strcmp(key, "loops") == 0) {
        selection->loops = true;
        return 0;
    }
    if (strcmp(key, "memory") == 0) {
        selection->memory = selection->loops = true;
        return 0;
    }
    if (strcmp(key, "filter") == 0) {
        instr_filter_free(selection->filter);
        selection->filter = instr_filter_load(value, err);
        return selection->filter ? 0 : -1;
    }
    if (strcmp(key, "digest") == 0) /* of the filter, for a compiler cache to see */
        return 0;
    return instr_fail(err, NULL, 0, "the instr plugin has no setting '%s'", key);
}

int instr_selection_set(struct instr_selection *selection, const char *key, const char *value)
{
    struct instr_error err;
    if (set(selection, key, value ? value : "", &err) == 0)
        return 0;
    instr_error_print(&err);
    return -1;
}

static bool is_filtered(const struct instr_selection *selection,
                        const struct instr_function_facts *function)
{
    if (!selection->filter)
        return false;
    char *origin = instr_symbol_origin(function->symbol);
    char *name = origin ? instr_symbol_name(origin, function->fortran) : NULL;
    bool excluded = name && instr_filter_excludes(selection->filter, name, origin, function->file);
    free(name);
    free(origin);
    return excluded;
}

bool instr_block_has_call(struct instr_block_facts block)
{
    /* As in `if (wrong) printf(...)`, which makes many an accessor look as if it might take long.
     */
    bool only_warns = block.is_conditional && block.prints && block.calls == 1;
    return block.calls > 0 && !only_warns;
}

static bool matters(const struct instr_function_facts *function)
{
    if (function->leads_to_parallel || strcmp(function->symbol, "main") == 0)
        return true;
    if (instr_symbol_is_internal(function->symbol))
        return false;
    return function->has_loop || function->has_call || function->size >= LARGE_FUNCTION;
}

bool instr_selects_function(const struct instr_selection *selection,
                            const struct instr_function_facts *function)
{
    /* The construct is the region. A node for its body would differ from compiler to compiler. */
    if (selection->functions == INSTR_FUNCTIONS_NONE || instr_symbol_is_outlined(function->symbol))
        return false;
    if (selection->functions == INSTR_FUNCTIONS_AUTO && !matters(function))
        return false;
    return !is_filtered(selection, function);
}

/* One that leads to MPI or OpenMP is hardly ever switched off. */
bool instr_wants_plain_copy(const struct instr_function_facts *function)
{
    return function->size <= SHORT_FUNCTION && !function->has_loop && !function->leads_to_parallel;
}

char *instr_select_loop(const struct instr_selection *selection,
                        const struct instr_function_facts *function, const char *file,
                        unsigned line)
{
    if (!selection->loops || !file || line == 0)
        return NULL;
    if (selection->functions != INSTR_FUNCTIONS_ALL && instr_file_is_internal(file))
        return NULL;
    if (is_filtered(selection, function))
        return NULL;

    char *name;
    if (asprintf(&name, "loop @%s:%u", instr_path_base(file), line) < 0)
        return NULL;
    if (instr_filter_excludes(selection->filter, name, NULL, file)) {
        free(name);
        return NULL;
    }
    return name;
}

bool instr_symbol_is_ours(const char *symbol)
{
#define USER(name) #name,
#define POMP(name) #name,
    static const char *const ours[] = {
#include "instrumenter/probes/calls.def"
    };
    for (size_t i = 0; i < INSTR_COUNT(ours); i++)
        if (*symbol == *ours[i] && strcmp(symbol, ours[i]) == 0)
            return true;
    return false;
}

unsigned instr_tail_call_depth(uint64_t frame_bytes)
{
    return frame_bytes > TAIL_CALL_BYTES / TAIL_CALL_FRAMES ? TAIL_CALL_BYTES / frame_bytes
                                                            : TAIL_CALL_FRAMES;
}
