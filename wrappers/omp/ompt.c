/* Starts the OMPT tool, and places its events in the program. */
#include "wrappers/omp/ompt.h"

#include "common/variables.h"
#include "measurement/api/job.h"
#include "wrappers/omp/observer.h"
#include "wrappers/omp/pinning.h"
#include "wrappers/support/module.h"

static struct address_range runtime_code;

const struct omp_construct *ompt_construct(struct omp_thread *thread, const void *address,
                                           enum omp_kind kind)
{
    if (!address || range_holds(runtime_code, address)) {
        const struct omp_frame *frame = omp_innermost(thread);
        if (frame && frame->construct)
            address = frame->construct->address;
    }
    if (!address)
        address = (const void *)(runtime_code.begin + 1);
    return omp_recent_construct(thread, address, kind);
}

bool ompt_is_in_runtime(const void *address)
{
    return range_holds(runtime_code, address);
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    (void)device;
    (void)data;
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    if (!set)
        return 0;

    struct dl_phdr_info runtime;
    /* A runtime that is linked into the program has no range of its own. */
    if (module_holding((const void *)set, &runtime) && runtime.dlpi_name[0])
        runtime_code = module_range(&runtime);
    if (instr_variable_is(INSTR_VAR_ON_LIBOMP, "on"))
        instr_note("This GCC program ran on libomp. GCC compiles static loops and master "
                   "constructs without a call to the runtime, so they are unseen.");

    ompt_observe_regions(set);
    ompt_observe_tasks(set);
    ompt_observe_mutexes(set);
    atomic_store(&omp_observer, OMP_OBSERVER_OMPT);
    return 1;
}

/* The measurement ends by itself, before or after the runtime. */
static void finalize(ompt_data_t *data)
{
    (void)data;
}

INSTR_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version;
    (void)runtime;
    omp_undo_pinning_by_libgomp();
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};
    return instr_mode() == INSTR_MODE_OFF || omp_is_left_to_pomp() ? NULL : &tool;
}
