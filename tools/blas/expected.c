#include "tools/blas/expected.h"

#include "common/variables.h"
#include "cube/io.h"
#include "trace/read/reader.h"

#include <string.h>

/* The adapter defines a routine's region at its first call, with one of these for a file. */
static bool is_routine(const char *file)
{
    return strcmp(file, "BLAS") == 0 || strcmp(file, "LAPACK") == 0;
}

static bool profile_lacks_calls(const char *path)
{
    struct instr_error ignored;
    struct cube *cube = cube_read(path, &ignored);
    if (!cube)
        return false;
    bool has_calls = false;
    for (cube_id id = 0; id < cube->region_count; id++)
        has_calls |= is_routine(cube->regions[id].file);
    cube_free(cube);
    return !has_calls;
}

static bool trace_lacks_calls(const char *anchor)
{
    struct instr_error ignored;
    struct instr_trace *trace = instr_trace_open(anchor, &ignored);
    if (!trace)
        return false;
    bool has_calls = false;
    for (uint32_t i = 0; i < trace->region_count; i++)
        has_calls |= is_routine(trace->regions[i].file);
    instr_trace_close(trace);
    return !has_calls;
}

void blas_say_if_none_recorded(const char *result, bool is_profile)
{
    if (instr_variable_is(INSTR_VAR_EXPECTS_BLAS, "on") &&
        (is_profile ? profile_lacks_calls(result) : trace_lacks_calls(result)))
        instr_say("no BLAS or LAPACK call was recorded: the program made none, or its library is "
                  "linked statically or has renamed symbols. `instr blas profile -- PROGRAM` says "
                  "which");
}
