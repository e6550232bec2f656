/* Passes PETSc's events, stages and flops on to <instr/instr.h>.
 *
 * Up to version 3.19, PETSc begins and ends an event through two function pointers. Ours go there,
 * and call those that -log_view or the program has set. Names come from the calls that register
 * them, so no structure of PETSc's is needed, and one library fits all its configurations. PETSc's
 * logging is for one thread, so there is no lock. */
#include "common/arithmetic.h"
#include "common/map.h"
#include "measurement/api/interface.h"
#include "measurement/api/job.h"
#include "wrappers/support/module.h"

#include <dlfcn.h>
#include <errno.h>

enum { PETSC_ERR_LIB = 76, DEEPEST_STAGE = 128 };

typedef int handler(int event, int thread, void *a, void *b, void *c, void *d);

/* PETSc's variables. All are NULL if its logging is not observed. */
static handler **begin_hook, **end_hook;
static const double *total_flops;

static handler *chained_begin, *chained_end;
static struct instr_map events, stages; /* our handles, by PETSc's numbers */
static double flops_logged;
static int open_stages[DEEPEST_STAGE];
static unsigned stage_depth;
static struct instr_map pauses; /* see pause_key */

static void *handle_of(const struct instr_map *handles, int number)
{
    const uint64_t *found = instr_map_find(handles, (uint64_t)number);
    return found ? (void *)(uintptr_t)*found : NULL;
}

static void keep_handle(struct instr_map *handles, int number, const void *handle)
{
    int saved_errno = errno;
    uint64_t *slot = instr_map_try_slot(handles, (uint64_t)number);
    if (slot)
        *slot = (uintptr_t)handle;
    errno = saved_errno;
}

/* PetscLogFlops is inline and only adds to a total, so that is read at every change of region. */
static void log_new_flops(void)
{
    INSTR_OWN_ARITHMETIC;
    if (*total_flops > flops_logged)
        instr_log_flops(*total_flops - flops_logged);
    flops_logged = *total_flops;
}

/* A preconditioner's setup pauses some events, in the present stage. The hooks are still called. */
static uint64_t pause_key(int event)
{
    int stage = stage_depth ? open_stages[(stage_depth - 1) % DEEPEST_STAGE] : 0;
    return (uint64_t)stage << 32 | (uint32_t)event;
}

static void change_pauses(int event, int change)
{
    int saved_errno = errno;
    uint64_t *count = instr_map_try_slot(&pauses, pause_key(event));
    if (count)
        *count += (uint64_t)change;
    errno = saved_errno;
}

static instr_event *unless_paused(int event)
{
    const uint64_t *count = instr_map_find(&pauses, pause_key(event));
    return count && *count ? NULL : handle_of(&events, event);
}

static int begin_event(int event, int thread, void *a, void *b, void *c, void *d)
{
    int error = chained_begin ? chained_begin(event, thread, a, b, c, d) : 0;
    log_new_flops();
    instr_event_begin(unless_paused(event));
    return error;
}

static int end_event(int event, int thread, void *a, void *b, void *c, void *d)
{
    log_new_flops();
    instr_event_end_overlapping(unless_paused(event));
    return chained_end ? chained_end(event, thread, a, b, c, d) : 0;
}

static void take_hooks(void)
{
    if (!total_flops || *begin_hook == begin_event)
        return;
    chained_begin = *begin_hook;
    chained_end = *end_hook;
    *begin_hook = begin_event;
    *end_hook = end_event;
}

#define UNSUPPORTED \
    "PETSc's events are not recorded: that needs a version up to 3.19, built with logging"

static void note_unsupported(void)
{
    instr_note(UNSUPPORTED ".");
}

__attribute__((constructor)) static void find_variables(void)
{
    if (instr_mode() == INSTR_MODE_OFF || !dlsym(RTLD_DEFAULT, "PetscInitialize"))
        return;
    begin_hook = (handler **)dlsym(RTLD_DEFAULT, "PetscLogPLB");
    end_hook = (handler **)dlsym(RTLD_DEFAULT, "PetscLogPLE");
    if (begin_hook && end_hook && !dlsym(RTLD_DEFAULT, "PetscLogHandlerCreate"))
        total_flops = dlsym(RTLD_DEFAULT, "petsc_TotalFlops");
    if (total_flops)
        return;
    instr_say_once(UNSUPPORTED);
    instr_at_exit(note_unsupported);
}

/* Child processes inherit this library. One that loads PETSc privately, as Python does, must still
 * reach the real functions. */
static void *real_function(void **known, const char *name, const void *caller)
{
    if (!*known)
        *known = dlsym(RTLD_NEXT, name);
    Dl_info module;
    if (!*known && dladdr(caller, &module))
        *known = module_symbol_from(module.dli_fname, name);
    return *known;
}

#define CALL_REAL(name, ...)                                      \
    ({                                                            \
        static void *known;                                       \
        real_function(&known, #name, __builtin_return_address(0)) \
            ? ((__typeof__(name) *)known)(__VA_ARGS__)            \
            : PETSC_ERR_LIB;                                      \
    })

/* NOLINTBEGIN(readability-identifier-naming) */

INSTR_EXPORT int PetscLogEventRegister(const char *name, int class_id, int *event)
{
    int error = CALL_REAL(PetscLogEventRegister, name, class_id, event);
    if (total_flops && !error)
        keep_handle(&events, *event, instr_event_register(name));
    return error;
}

INSTR_EXPORT int PetscLogEventDeactivatePush(int event)
{
    if (total_flops)
        change_pauses(event, 1);
    return CALL_REAL(PetscLogEventDeactivatePush, event);
}

INSTR_EXPORT int PetscLogEventDeactivatePop(int event)
{
    if (total_flops)
        change_pauses(event, -1);
    return CALL_REAL(PetscLogEventDeactivatePop, event);
}

INSTR_EXPORT int PetscLogStageRegister(const char *name, int *stage)
{
    int error = CALL_REAL(PetscLogStageRegister, name, stage);
    if (total_flops && !error)
        keep_handle(&stages, *stage, instr_stage_register(name));
    return error;
}

/* PetscInitialize pushes the main stage, which is the summary's own and gets no region. */
INSTR_EXPORT int PetscLogStagePush(int stage)
{
    int error = CALL_REAL(PetscLogStagePush, stage);
    if (!total_flops || error)
        return error;
    log_new_flops();
    open_stages[stage_depth % DEEPEST_STAGE] = stage;
    if (stage_depth++ == 0) {
        keep_handle(&stages, stage, instr_stage_register("Main Stage"));
        take_hooks();
    } else {
        instr_stage_push(handle_of(&stages, stage));
    }
    return 0;
}

INSTR_EXPORT int PetscLogStagePop(void)
{
    if (stage_depth > 1) {
        log_new_flops();
        instr_stage_pop();
        stage_depth--;
    }
    return CALL_REAL(PetscLogStagePop);
}

/* With no handlers, PETSc switches its logging off, and may free what its events look at. */
INSTR_EXPORT int PetscLogSet(handler *begin, handler *end)
{
    int error = CALL_REAL(PetscLogSet, begin, end);
    if (begin && end)
        take_hooks();
    return error;
}

INSTR_EXPORT int PetscFinalize(void)
{
    if (total_flops)
        log_new_flops();
    int error = CALL_REAL(PetscFinalize);
    stage_depth = 0;
    return error;
}

/* NOLINTEND(readability-identifier-naming) */
