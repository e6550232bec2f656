/* EZTrace defines a region once for each process, and as a function of the user's whatever it is.
 * Only the names tell. */
#include "trace/read/reading.h"

#include <ctype.h>
#include <fnmatch.h>

#include "common/text.h"

#define OWN_REGION "EZTrace finalize"

/* The first that fits a name, in any case, decides. */
static const struct {
    const char *pattern;
    uint8_t paradigm, role;
} kinds[] = {
    {"MPI_?(I)barrier", INSTR_PARADIGM_MPI, INSTR_ROLE_BARRIER},
    {"MPI_?(I)@(bcast|scatter?(v))", INSTR_PARADIGM_MPI, INSTR_ROLE_COLL_ONE2ALL},
    {"MPI_?(I)@(reduce|gather?(v))", INSTR_PARADIGM_MPI, INSTR_ROLE_COLL_ALL2ONE},
    {"MPI_?(I)@(all@(gather|toall|reduce)|reduce_scatter)*", INSTR_PARADIGM_MPI,
     INSTR_ROLE_COLL_ALL2ALL},
    {"MPI_?(I)?(ex)scan", INSTR_PARADIGM_MPI, INSTR_ROLE_COLL_OTHER},
    {"MPI_@(*send*|*recv*|*probe|start?(all)|cancel)", INSTR_PARADIGM_MPI, INSTR_ROLE_POINT2POINT},
    {"MPI_@(put|get)", INSTR_PARADIGM_MPI, INSTR_ROLE_RMA},
    {"MPI_*", INSTR_PARADIGM_MPI, INSTR_ROLE_FUNCTION},
    {"OpenMP parallel", INSTR_PARADIGM_OPENMP, INSTR_ROLE_PARALLEL},
    {"OpenMP barrier", INSTR_PARADIGM_OPENMP, INSTR_ROLE_BARRIER},
    {"OpenMP implicit barrier", INSTR_PARADIGM_OPENMP, INSTR_ROLE_IMPLICIT_BARRIER},
    {"OpenMP task wait", INSTR_PARADIGM_OPENMP, INSTR_ROLE_TASK_WAIT},
    {"OpenMP *task create", INSTR_PARADIGM_OPENMP, INSTR_ROLE_TASK_CREATE},
    {"OpenMP @(for|loop)", INSTR_PARADIGM_OPENMP, INSTR_ROLE_LOOP},
    /* These only get or release a lock. "OpenMP critical" holds the user's work too. */
    {"OpenMP @(acquire mutex|* lock)", INSTR_PARADIGM_OPENMP, INSTR_ROLE_CRITICAL},
    {"OpenMP *", INSTR_PARADIGM_OPENMP, INSTR_ROLE_CODE},
    {"pthread_*", INSTR_PARADIGM_PTHREAD, INSTR_ROLE_WRAPPER},
    {"Working", INSTR_PARADIGM_USER, INSTR_ROLE_ARTIFICIAL}, /* the whole life of a thread */
    {OWN_REGION, INSTR_PARADIGM_MEASUREMENT, INSTR_ROLE_ARTIFICIAL},
};

/* A call from Fortran is named like its symbol, mpi_recv_. */
static const char *standard_name(struct instr_trace *trace, const char *name)
{
    if (!instr_starts_with(name, "mpi_") || strlen(name) <= strlen("mpi__") ||
        !instr_ends_with(name, "_"))
        return name;
    const char *rest = name + strlen("mpi_");
    return instr_trace_format(trace, "MPI_%c%.*s", toupper((unsigned char)*rest),
                              (int)strlen(rest) - 2, rest + 1);
}

/* The file of each is the program's name. */
static void classify(struct instr_trace_region *region)
{
    for (size_t i = 0; i < INSTR_COUNT(kinds); i++) {
        if (fnmatch(kinds[i].pattern, region->name, FNM_EXTMATCH | FNM_CASEFOLD) == 0) {
            region->paradigm = kinds[i].paradigm;
            region->role = kinds[i].role;
            region->file = "";
            return;
        }
    }
}

static void unite_regions(struct instr_reading *reading)
{
    struct instr_trace *trace = reading->trace;
    struct instr_keys names = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < trace->region_count; i++) {
        struct instr_trace_region region = trace->regions[i];
        region.name = region.canonical_name = standard_name(trace, region.name);
        region.description = "";
        uint32_t index = instr_keys_add_string(&names, region.name);
        if (index == count) {
            classify(&region);
            trace->regions[count++] = region;
        }
        instr_id_table_set(&trace->storage->ids[INSTR_SPACE_REGION], reading->region_ids.items[i],
                           index);
    }
    trace->region_count = count;
    instr_keys_free(&names);
}

static bool has_region(const struct instr_trace *trace, const char *pattern)
{
    for (uint32_t i = 0; i < trace->region_count; i++)
        if (fnmatch(pattern, trace->regions[i].name, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static void note_gaps(struct instr_trace *trace)
{
    if (has_region(trace, "MPI_@(Sendrecv*|Irecv|Probe)"))
        instr_append(trace->notes, trace->note_count,
                     "EZTrace leaves out the messages of MPI_Sendrecv, of probes and of many "
                     "non-blocking receives. Waiting for those counts as transfer.");
    if (has_region(trace, "OpenMP implicit task"))
        instr_append(trace->notes, trace->note_count,
                     "EZTrace's module ompt records no teams, so all time in a barrier counts as "
                     "waiting, without a cause. In a closing barrier, that includes the time until "
                     "the next parallel region.");
    else if (has_region(trace, "OpenMP Parallel"))
        instr_append(trace->notes, trace->note_count,
                     "EZTrace's module openmp sees the barriers inside a parallel region only "
                     "in a program built with eztrace_cc. Waiting that it does not see counts as "
                     "computation.");
}

void instr_reading_adapt_eztrace(struct instr_reading *reading)
{
    struct instr_trace *trace = reading->trace;
    for (uint32_t i = 0; i < trace->region_count && trace->version == 0; i++) {
        if (strcmp(trace->regions[i].name, OWN_REGION) != 0)
            continue;
        trace->is_eztrace = true;
        instr_append(trace->metadata, trace->metadata_count,
                     {INSTR_META_PROGRAM, trace->regions[i].file});
        unite_regions(reading);
        note_gaps(trace);
        return;
    }
}
