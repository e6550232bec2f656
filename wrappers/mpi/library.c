#include "wrappers/mpi/library.h"

#include "common/path.h"
#include "common/text.h"
#include "common/variables.h"
#include "measurement/api/job.h"
#include "trace/format/unseen.h"
#include "wrappers/mpi/callers.h"
#include "wrappers/mpi/offers.h"
#include "wrappers/support/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

struct abi {
    const char *title, *option;
    const char *mark; /* a symbol that its mpi.h refers to, and the other's does not */
};

static const struct abi open_mpi = {"Open MPI", "openmpi", "ompi_mpi_comm_world"};
static const struct abi mpich = {"MPICH", "mpich", "MPIR_Dup_fn"};

#ifdef OPEN_MPI
static const struct abi *const own_abi = &open_mpi, *const other_abi = &mpich;
struct instr_mpi_predefined instr_mpi_predefined;
#else
static const struct abi *const own_abi = &mpich, *const other_abi = &open_mpi;
#endif

struct instr_mpi_settings instr_mpi_settings;

/* A handle of the MPI library, once one was found. */
static void *library;

static bool has_large_counts;

/* The definition that the program would have reached without the adapter. */
static void *find_elsewhere(const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    return address ? address : module_symbol_anywhere(name);
}

static void find_predefined(void *handle)
{
#ifdef OPEN_MPI
    /* A program may hold copies of these variables, which the library then uses too. */
#define X(name) instr_mpi_predefined.name = dlsym(RTLD_DEFAULT, #name) ?: dlsym(handle, #name);
    INSTR_MPI_PREDEFINED(X)
#undef X
#else
    (void)handle;
#endif
}

static void read_settings(void)
{
    instr_mpi_settings.callers = callers_wanted();
    bool has_queries = instr_variable_is(INSTR_VAR_MPI_QUERIES, "on");
    instr_mpi_settings.unwanted = has_queries ? 0 : INSTR_MPI_QUERY;
    instr_mpi_settings.wanted =
        instr_mode() == INSTR_MODE_OFF ? INSTR_MPI_ESSENTIAL : INSTR_MPI_ANY;
}

static void note_mismatch(void)
{
    instr_note(INSTR_UNSEEN "the program's MPI calls, since its MPI does not have the ABI of %s. "
                            "Their time counts as computation.",
               own_abi->title);
}

static void explain_mismatch(void *handle, const char *path, bool is_standard_abi)
{
    if (instr_mode() == INSTR_MODE_OFF)
        return;
    instr_at_exit(note_mismatch);
    if (is_standard_abi)
        instr_say_once("MPI calls are not recorded: the program uses MPI's standard ABI (%s), for "
                       "which instr has no adapter. Build it for the library's own ABI",
                       path);
    else if (dlsym(handle, other_abi->mark))
        instr_say_once("MPI calls are not recorded: this is the adapter for %s, but the program "
                       "uses %s (%s). With an instr built for %s, rebuild the program or use "
                       "`instr run --mpi=%s`",
                       own_abi->title, other_abi->title, path, other_abi->title, other_abi->option);
    else
        instr_say_once("MPI calls are not recorded: %s is neither Open MPI nor MPICH", path);
}

/* Threads may race through this; they all store the same values. */
static void *find_library(void)
{
    void *handle = __atomic_load_n(&library, __ATOMIC_ACQUIRE);
    if (handle)
        return handle;

    /* No adapter defines this one. */
    void *address = find_elsewhere("PMPI_Comm_rank");
    Dl_info place;
    if (!address || !dladdr(address, &place))
        return NULL;
    handle = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    /* The standard fixes this name. */
    bool is_standard_abi = instr_starts_with(instr_path_base(place.dli_fname), "libmpi_abi.");
    if (!is_standard_abi && dlsym(handle, own_abi->mark)) {
        find_predefined(handle);
        has_large_counts = instr_mpi_is_offered("PMPI_Type_get_envelope_c");
        read_settings();
    } else {
        explain_mismatch(handle, place.dli_fname, is_standard_abi);
    }
    __atomic_store_n(&library, handle, __ATOMIC_RELEASE);
    return handle;
}

static void *find(const char *name)
{
    void *handle = find_library();
    if (name[0] != 'P') /* Fortran */
        return find_elsewhere(name);
    void *address = handle ? dlsym(handle, name) : NULL;
    /* Serial stand-ins for MPI have no profiling interface. */
    return address ? address : find_elsewhere(name + 1);
}

static int answer_no(int *flag)
{
    *flag = 0;
    return MPI_SUCCESS;
}

void *instr_mpi_look_up(struct instr_mpi_symbol *symbol)
{
    int saved_errno = errno;
    void *address = find(symbol->name);
    dlerror(); /* the program must not see our failed searches */
    errno = saved_errno;
    if (address) {
        __atomic_store_n(&symbol->address, address, __ATOMIC_RELEASE);
        return address;
    }

    /* Libraries that can do without MPI look for these, and find ours. */
    if (strcmp(symbol->name, "PMPI_Initialized") == 0 ||
        strcmp(symbol->name, "PMPI_Finalized") == 0)
        return (void *)answer_no;
    instr_say("the program calls %s, but has loaded no MPI library that defines it",
              symbol->name + (symbol->name[0] == 'P'));
    _exit(127);
}

uint64_t instr_mpi_sizes[INSTR_MPI_SIZE_SLOTS];

/* With MPI 4, the older query is an error for a type that was made with large counts. */
static bool is_predefined(MPI_Datatype type)
{
    int combiner = MPI_UNDEFINED;
    if (has_large_counts) {
        MPI_Count unused;
        PMPI_AS(int (*)(MPI_Datatype, MPI_Count *, MPI_Count *, MPI_Count *, MPI_Count *, int *),
                Type_get_envelope_c)(type, &unused, &unused, &unused, &unused, &combiner);
    } else {
        int unused;
        PMPI(Type_get_envelope)(type, &unused, &unused, &unused, &combiner);
    }
    return combiner == MPI_COMBINER_NAMED;
}

uint64_t instr_mpi_ask_size(MPI_Datatype type, uint64_t *slot)
{
    MPI_Count size = 0;
    PMPI(Type_size_x)(type, &size);
    if (size <= 0)
        return 0;
    uint64_t entry = INSTR_MPI_KEY(type) << INSTR_MPI_SIZE_BITS;
    if (__atomic_load_n(slot, __ATOMIC_RELAXED) != entry && size >> INSTR_MPI_SIZE_BITS == 0)
        __atomic_store_n(slot, entry | (is_predefined(type) ? (uint64_t)size : 0),
                         __ATOMIC_RELAXED);
    return (uint64_t)size;
}
