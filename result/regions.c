#include "result/regions.h"

#include "common/alloc.h"
#include "common/text.h"

#include <fnmatch.h>
#include <string.h>

static const char *const paradigm_words[] = {
    [INSTR_PARADIGM_USER] = "user",         [INSTR_PARADIGM_COMPILER] = "compiler",
    [INSTR_PARADIGM_OPENMP] = "openmp",     [INSTR_PARADIGM_MPI] = "mpi",
    [INSTR_PARADIGM_CUDA] = "cuda",         [INSTR_PARADIGM_MEASUREMENT] = "measurement",
    [INSTR_PARADIGM_PTHREAD] = "pthread",   [INSTR_PARADIGM_SHMEM] = "shmem",
    [INSTR_PARADIGM_OPENACC] = "openacc",   [INSTR_PARADIGM_OPENCL] = "opencl",
    [INSTR_PARADIGM_SAMPLING] = "sampling", [INSTR_PARADIGM_HIP] = "hip",
    [INSTR_PARADIGM_KOKKOS] = "kokkos",
};

static const char *const role_words[] = {
    [INSTR_ROLE_FUNCTION] = "function",
    [INSTR_ROLE_WRAPPER] = "wrapper",
    [INSTR_ROLE_LOOP] = "loop",
    [INSTR_ROLE_CODE] = "code",
    [INSTR_ROLE_PARALLEL] = "parallel",
    [INSTR_ROLE_SECTIONS] = "sections",
    [INSTR_ROLE_SECTION] = "section",
    [INSTR_ROLE_WORKSHARE] = "workshare",
    [INSTR_ROLE_SINGLE] = "single",
    [INSTR_ROLE_SINGLE_SBLOCK] = "single sblock",
    [INSTR_ROLE_MASTER] = "master",
    [INSTR_ROLE_CRITICAL] = "critical",
    [INSTR_ROLE_CRITICAL_SBLOCK] = "critical sblock",
    [INSTR_ROLE_ATOMIC] = "atomic",
    [INSTR_ROLE_BARRIER] = "barrier",
    [INSTR_ROLE_IMPLICIT_BARRIER] = "implicit barrier",
    [INSTR_ROLE_FLUSH] = "flush",
    [INSTR_ROLE_ORDERED] = "ordered",
    [INSTR_ROLE_ORDERED_SBLOCK] = "ordered sblock",
    [INSTR_ROLE_TASK] = "task",
    [INSTR_ROLE_TASK_CREATE] = "task create",
    [INSTR_ROLE_TASK_WAIT] = "taskwait",
    [INSTR_ROLE_COLL_ONE2ALL] = "one2all",
    [INSTR_ROLE_COLL_ALL2ONE] = "all2one",
    [INSTR_ROLE_COLL_ALL2ALL] = "all2all",
    [INSTR_ROLE_COLL_OTHER] = "other collective",
    [INSTR_ROLE_FILE_IO] = "file io",
    [INSTR_ROLE_POINT2POINT] = "point2point",
    [INSTR_ROLE_RMA] = "rma",
    [INSTR_ROLE_DATA_TRANSFER] = "data transfer",
    [INSTR_ROLE_ARTIFICIAL] = "artificial",
    [INSTR_ROLE_THREAD_CREATE] = "thread create",
    [INSTR_ROLE_THREAD_WAIT] = "thread wait",
    [INSTR_ROLE_TASK_UNTIED] = "task untied",
    [INSTR_ROLE_ALLOCATE] = "allocate",
    [INSTR_ROLE_DEALLOCATE] = "deallocate",
    [INSTR_ROLE_REALLOCATE] = "reallocate",
    [INSTR_ROLE_FILE_IO_METADATA] = "file io metadata",
};

const char *region_paradigm_word(const struct instr_trace_region *region)
{
    bool known = region->paradigm < INSTR_COUNT(paradigm_words) && paradigm_words[region->paradigm];
    return known ? paradigm_words[region->paradigm] : "unknown";
}

const char *region_role_word(const struct instr_trace_region *region)
{
    bool known = region->role < INSTR_COUNT(role_words) && role_words[region->role];
    return known ? role_words[region->role] : "unknown";
}

const char *region_activity_word(const struct instr_trace_region *region)
{
    switch (region->paradigm) {
    case INSTR_PARADIGM_MPI:
        return "mpi";
    case INSTR_PARADIGM_OPENMP: {
        /* The bodies of constructs are the user's work. */
        uint8_t role = region->role;
        bool waits = role == INSTR_ROLE_BARRIER || role == INSTR_ROLE_IMPLICIT_BARRIER ||
                     role == INSTR_ROLE_CRITICAL || role == INSTR_ROLE_ATOMIC ||
                     role == INSTR_ROLE_ORDERED || role == INSTR_ROLE_TASK_WAIT ||
                     role == INSTR_ROLE_FLUSH || role == INSTR_ROLE_WRAPPER;
        return waits ? "openmp" : "user";
    }
    case INSTR_PARADIGM_PTHREAD:
        return "pthread";
    case INSTR_PARADIGM_CUDA:
    case INSTR_PARADIGM_HIP:
    case INSTR_PARADIGM_OPENACC:
    case INSTR_PARADIGM_OPENCL:
        return "gpu";
    case INSTR_PARADIGM_MEASUREMENT:
        return "overhead";
    default:
        return "user";
    }
}

bool region_is_user_code(const struct instr_trace_region *region)
{
    switch (region->paradigm) {
    case INSTR_PARADIGM_UNKNOWN:
    case INSTR_PARADIGM_USER:
    case INSTR_PARADIGM_COMPILER:
    case INSTR_PARADIGM_SAMPLING:
        return region->role != INSTR_ROLE_ARTIFICIAL;
    default:
        return false;
    }
}

/* Whether an MPI function is one of `stems`, in any of its forms. */
#define IS_NAMED(region, stems) \
    (fnmatch("MPI?(X)_@(" stems ")?(_c)", (region)->name, FNM_EXTMATCH) == 0)

static bool is_persistent_collective(const struct instr_trace_region *region)
{
    return region->role != INSTR_ROLE_POINT2POINT && region->role != INSTR_ROLE_FUNCTION &&
           IS_NAMED(region, "*_init");
}

static void classify_mpi(const struct instr_trace_region *region, struct region_traits *traits)
{
    traits->kind = REGION_MPI;
    if (IS_NAMED(region, "Init?(_thread)|Session_init"))
        traits->kind = REGION_MPI_INIT;
    if (IS_NAMED(region, "Finalize|Session_finalize"))
        traits->kind = REGION_MPI_FINALIZE;
    traits->is_of_session = IS_NAMED(region, "Session_@(init|finalize)");
    traits->is_loose =
        IS_NAMED(region, "Comm_free|@(Comm|Win)_set_info") || is_persistent_collective(region);
    if (traits->is_loose ||
        IS_NAMED(region, "Comm_@(create?(?(_from)_group)|dup?(_with_info)|split?(_type)|accept|"
                         "?(dis)connect|join|spawn?(_multiple)|agree|shrink)") ||
        IS_NAMED(region, "Intercomm_@(create?(_from_groups)|merge)|Cart_@(create|sub)|Graph_create|"
                         "Dist_graph_create?(_adjacent)|Stream_comm_create*") ||
        IS_NAMED(region, "File_@(open|close|sync|preallocate|seek_shared|"
                         "set_@(view|size|info|atomicity))") ||
        IS_NAMED(region, "File_?(i)@(read|write)?(_at)_@(all|ordered)?(_begin)"))
        traits->kind = REGION_MPI_MEETING;
    traits->exchanges = IS_NAMED(region, "Sendrecv?(_replace)");
    traits->buffers = IS_NAMED(region, "@(B|Ib)send");
    traits->drains_buffer =
        IS_NAMED(region, "Buffer_@(detach|?(i)flush)|@(Comm|Session)_@(detach|?(i)flush)_buffer");
    traits->polls = IS_NAMED(region, "Test*|I?(m)probe|Win_test|Request_*|Parrived");
    traits->has_partition = IS_NAMED(region, "Pready*|Parrived");
    traits->awaits_receiver = IS_NAMED(region, "Send|Ssend|Wait|Waitany|Waitall|Waitsome");
    traits->among_neighbours = IS_NAMED(region, "@(N|In)eighbor_*");
}

static uint32_t plain_form_of(const struct instr_trace *trace, uint32_t index)
{
    const struct instr_trace_region *region = region_of(trace, index);
    if (region->paradigm != INSTR_PARADIGM_MPI || !instr_ends_with(region->name, "_c"))
        return index;
    size_t length = strlen(region->name) - strlen("_c");
    for (uint32_t i = 0; i < trace->region_count; i++) {
        const struct instr_trace_region *other = &trace->regions[i];
        if (other->paradigm == INSTR_PARADIGM_MPI &&
            strncmp(other->name, region->name, length) == 0 && !other->name[length])
            return i;
    }
    return index;
}

static struct region_traits classify(const struct instr_trace_region *region)
{
    struct region_traits traits = {0};
    traits.time_class = instr_catalog_time_class(region_paradigm_word(region),
                                                 region_role_word(region), region->name);
    /* Some tools record that a critical section was got only inside its block. */
    traits.waits_as =
        region->role == INSTR_ROLE_CRITICAL_SBLOCK ? METRIC_OMP_CRITICAL : traits.time_class;
    if (region->throttled)
        traits.kind = REGION_THROTTLED;
    else if (region->paradigm == INSTR_PARADIGM_MPI)
        classify_mpi(region, &traits);
    else if (region->role == INSTR_ROLE_PARALLEL)
        traits.kind = REGION_PARALLEL;
    else if (traits.time_class == METRIC_OMP_EBARRIER || traits.time_class == METRIC_OMP_IBARRIER)
        traits.kind = REGION_OMP_BARRIER;
    else if (traits.time_class == METRIC_OMP_TASKWAIT)
        traits.kind = REGION_OMP_TASKWAIT;
    return traits;
}

const struct instr_trace_region *region_of(const struct instr_trace *trace, uint32_t region)
{
    static const struct instr_trace_region flush = {
        .name = "TRACE BUFFER FLUSH",
        .canonical_name = "TRACE BUFFER FLUSH",
        .description = "",
        .file = "",
        .role = INSTR_ROLE_ARTIFICIAL,
        .paradigm = INSTR_PARADIGM_MEASUREMENT,
    };
    return region == trace->region_count ? &flush : &trace->regions[region];
}

struct region_traits *region_classify_all(const struct instr_trace *trace)
{
    struct region_traits *traits = instr_alloc(trace->region_count + 1, sizeof *traits);
    for (uint32_t i = 0; i <= trace->region_count; i++) {
        traits[i] = classify(region_of(trace, i));
        traits[i].plain_form = plain_form_of(trace, i);
    }
    for (uint32_t i = 0; i < trace->region_count; i++)
        if (instr_trace_is_caller(trace, i))
            traits[i].kind = REGION_CALLER;
        else if (trace->is_eztrace && trace->regions[i].paradigm == INSTR_PARADIGM_MEASUREMENT)
            traits[i].kind = REGION_UNNESTED;
    return traits;
}
