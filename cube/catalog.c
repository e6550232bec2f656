#include "cube/catalog.h"

#include "common/error.h"

#include <fnmatch.h>
#include <string.h>

const struct instr_metric_info instr_catalog[METRIC_COUNT] = {
#define METRIC(id, name_, parent_, unit_, kind_, title_, meaning_, advice_) \
    [METRIC_##id] = {.name = (name_),                                       \
                     .title = (title_),                                     \
                     .meaning = (meaning_),                                 \
                     .advice = (advice_),                                   \
                     .parent = METRIC_##parent_,                            \
                     .unit = METRIC_IN_##unit_,                             \
                     .kind = METRIC_IS_##kind_},
#include "cube/catalog.def"
#undef METRIC
};

/* The first rule that fits a region decides. Each field is a shell pattern with ksh's groups. */
static const struct time_rule {
    const char *paradigm, *role, *name;
    enum instr_metric metric;
} time_rules[] = {
    {"mpi", "*", "MPI_@(Init|Init_thread|Initialized|Finalize|Finalized)", METRIC_MPI_INIT_EXIT},
    {"mpi", "*", "@(MPI_Session_@(init|finalize)|instr::join)", METRIC_MPI_INIT_EXIT},
    {"mpi", "*", "MPI_Comm_*_buffer?(_c)", METRIC_MPI},
    {"mpi", "*", "MPI_Win_@(fence|post|start|complete|wait|test)", METRIC_RMA_SYNC_ACTIVE},
    {"mpi", "*", "MPI_Win_@(lock*|unlock*|flush*|sync)", METRIC_RMA_SYNC_PASSIVE},
    {"mpi", "*", "MPI_Win_*", METRIC_MPI_MGMT_WIN},
    {"mpi", "*", "MPI_File_?(i)@(read|write)*_@(all|ordered)*", METRIC_MPI_IO_COLLECTIVE},
    {"mpi", "*", "MPI_File_?(i)@(read|write)*", METRIC_MPI_IO_INDIVIDUAL},
    {"mpi", "*", "MPI_File_*", METRIC_MPI_MGMT_FILE},
    {"mpi", "*", "MPI?(X)_@(Comm|Stream_comm|Intercomm|Cart|Graph|Dist_graph)_*",
     METRIC_MPI_MGMT_COMM},
    {"mpi", "*", "MPI_@(Wait|Test)?(all|any|some)", METRIC_MPI_P2P},
    {"mpi", "*", "MPI_Request_get_status*", METRIC_MPI_P2P},
    {"mpi", "barrier", "*", METRIC_MPI_SYNC_COLLECTIVE},
    {"mpi", "point2point", "*", METRIC_MPI_P2P},
    {"mpi", "@(one2all|all2one|all2all|other collective)", "*", METRIC_MPI_COLLECTIVE},
    {"mpi", "@(rma|atomic)", "*", METRIC_RMA_COMMUNICATION},
    {"mpi", "*", "*", METRIC_MPI},
    {"openmp", "barrier", "*", METRIC_OMP_EBARRIER},
    {"openmp", "implicit barrier", "*", METRIC_OMP_IBARRIER},
    {"openmp", "@(critical|atomic)", "*", METRIC_OMP_CRITICAL},
    {"openmp", "ordered", "*", METRIC_OMP_ORDERED},
    {"openmp", "task?( )wait", "*", METRIC_OMP_TASKWAIT},
    {"openmp", "task?( )create", "*", METRIC_OMP_TASK_CREATION},
    {"openmp", "flush", "*", METRIC_OMP_FLUSH},
    {"openmp", "*", "omp_*_lock*", METRIC_OMP_LOCK_API},
    {"pthread", "*", "pthread_@(mutex|spin|rwlock)_*", METRIC_PTHREAD_LOCK_API},
    {"pthread", "*", "pthread_cond_*", METRIC_PTHREAD_CONDITIONAL},
    {"pthread", "*", "pthread_barrier_*", METRIC_PTHREAD_SYNCHRONIZATION},
    {"pthread", "*", "pthread_*", METRIC_PTHREAD_MANAGEMENT},
    {"@(cuda|hip)", "*",
     "@(cu|cuda|hip)@(Init*|DriverGetVersion|@(Get|Set|Choose)Device*|Device@(Get|TotalMem|"
     "ComputeCapability|Primary|Reset|EnablePeer)*|Ctx@(Create|Destroy|EnablePeer)*|ThreadExit|"
     "@(Link|Library)*|Module@(Load|Unload|Get)*|@(Stream|Event|Array?(3D))@(Create|Destroy)*|"
     "GraphInstantiate*|?(Mem|Ext)?(Host)@(Alloc|Malloc|Free|Register|Unregister)*)",
     METRIC_ACCELERATOR_SETUP},
    {"opencl", "*",
     "cl@(Get@(Platform|Device)*|@(Create|Release|Unload)*|@(Build|Compile|Link)Program|"
     "SVM@(Alloc|Free))",
     METRIC_ACCELERATOR_SETUP},
    {"openacc", "*", "acc_@(init|shutdown|device_init|device_shutdown|malloc|free)?([@ ]*)",
     METRIC_ACCELERATOR_SETUP},
    {"@(cuda|hip|opencl|openacc)", "*", "*", METRIC_ACCELERATOR_API},
    {"*", "*", "!$omp @(offloading overhead|targetdatamap *)", METRIC_ACCELERATOR_API},
    {"measurement*", "*", "TRACE BUFFER FLUSH", METRIC_OVERHEAD},
};

static bool fits(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

enum instr_metric instr_catalog_time_class(const char *paradigm, const char *role, const char *name)
{
    /* Nearly every region of a large program is one of these. */
    if (strcmp(paradigm, "compiler") == 0 || strcmp(paradigm, "user") == 0)
        return METRIC_COMP;
    for (size_t i = 0; i < INSTR_COUNT(time_rules); i++) {
        const struct time_rule *rule = &time_rules[i];
        if (fits(rule->paradigm, paradigm) && fits(rule->role, role) && fits(rule->name, name))
            return rule->metric;
    }
    return METRIC_COMP;
}

enum instr_metric instr_catalog_find(const char *name)
{
    enum instr_metric metric = 0;
    while (metric < METRIC_COUNT && strcmp(instr_catalog[metric].name, name) != 0)
        metric++;
    return metric;
}

bool instr_catalog_within(enum instr_metric metric, enum instr_metric ancestor)
{
    while (metric != METRIC_NONE && metric != ancestor)
        metric = instr_catalog[metric].parent;
    return metric != METRIC_NONE;
}

const char *instr_catalog_unit(enum instr_metric metric)
{
    static const char *const words[] = {
        [METRIC_IN_SECONDS] = "sec",
        [METRIC_IN_COUNT] = "occ",
        [METRIC_IN_BYTES] = "bytes",
    };
    return words[instr_catalog[metric].unit];
}

cube_id instr_catalog_define(struct cube *cube, enum instr_metric metric)
{
    if (metric == METRIC_NONE)
        return CUBE_NONE;
    const struct instr_metric_info *info = &instr_catalog[metric];
    cube_id id = cube_find_metric(cube, info->name);
    if (id != CUBE_NONE)
        return id;

    struct cube_metric definition = {
        .name = info->name,
        .title = info->title,
        .unit = instr_catalog_unit(metric),
        .description = info->meaning,
        .parent = instr_catalog_define(cube, info->parent),
        .integer = info->unit != METRIC_IN_SECONDS,
    };
    id = cube_add_metric(cube, &definition);
    if (*info->advice)
        cube_set_attr(cube, &cube->metrics[id].attrs, CUBE_ATTR_ADVICE, info->advice);
    return id;
}

void instr_catalog_add(struct cube *cube, enum instr_metric metric, cube_id cnode, cube_id location,
                       double value)
{
    cube_id id = instr_catalog_define(cube, metric);
    for (; id != CUBE_NONE; id = cube->metrics[id].parent)
        cube_add_value(cube, id, cnode, location, value);
}
