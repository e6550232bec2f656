/* What is known of a candidate's work and data: from memory runs, or from the sizes of BLAS calls.
 */
#pragma once

#include "tools/offload/memory/footprint.h"
#include "tools/offload/memory/growth.h"
#include "tools/offload/model/model.h"
#include "tools/offload/model/share.h"

/** The program's calls of one BLAS routine with the same arguments, in a recording. */
struct blas_calls {
    char routine[32];
    double size, calls, seconds; /* the last is for all the calls */
    double flops, bytes;         /* of one */
};

typedef INSTR_VEC(struct blas_calls) blas_recording;

/** Reads a database of `instr blas record`. */
int blas_recording_load(blas_recording *recording, const char *path, struct instr_error *err);

/** What there is besides one result. The runs and the recording are borrowed. */
struct evidence {
    const struct footprint_run *runs;
    size_t run_count;
    const struct footprint_run *run; /* the one that goes with the result, or NULL */
    enum {
        OTHER_PROBLEM, /* only its dependences apply */
        SAME_SIZE,     /* so the user says: its figures for each call apply */
        SAME_PROBLEM,  /* the command lines and the numbers of ranks agree */
    } likeness;
    const blas_recording *blas;
    double ranks_per_device;
};

/** What follows the program in a command line. The build that probes memory may have another name.
 */
const char *evidence_arguments(const char *command);

/** Sets `run` and `likeness`. */
void evidence_choose_run(struct evidence *evidence, const struct shares *shares, bool is_same_size);

/** What the evidence says of one region. */
struct facts {
    enum { FROM_TIME_ALONE, FROM_MEMORY_RUN, FROM_BLAS } source;
    struct call call;                         /* only its seconds, from time alone */
    const struct footprint_region *footprint; /* may be of another problem; or NULL */
    enum footprint_dependence dependence;
    bool is_unseen;         /* its time is mostly in code that the memory run did not see */
    bool knows_growth;      /* else the work is taken to grow as the data does */
    struct growth_law size; /* bytes moved against the problem's size */
    /* Where a recording shows that only some calls are large enough, `call` is their mean. */
    double part_of_time, part_of_calls, least_size;
};

/** `share` is the region's, and `fit` that of its instructions. */
struct facts evidence_about(const struct evidence *evidence, const struct target *target,
                            const struct shares *shares, cube_id region, const struct share *share,
                            double fit);

/** For a region that drives others: each call of a kernel within is a launch, and streams its data
 *  from the target's memory again. */
void evidence_add_kernels(struct facts *facts, const struct evidence *evidence,
                          const struct shares *shares, cube_id region, const struct share *share);

bool evidence_is_blas(const struct cube_region *region);

/** The loop that the region's dependence is of. */
static inline const struct footprint_region *
evidence_main_loop(const struct footprint_region *region)
{
    return region->kind == FOOTPRINT_FUNCTION && region->main_loop ? region->main_loop : region;
}

/** Whether a loop's iterations cannot run side by side as they are written. */
static inline bool evidence_is_in_order(enum footprint_dependence dependence)
{
    return dependence == FOOTPRINT_ANTI || dependence == FOOTPRINT_CARRIED;
}

/** Whether enough of its work, or its main loop's, could run in parallel to be worth launching. */
static inline bool evidence_has_parallel_loops(const struct footprint_region *region)
{
    enum { ENOUGH = 64 };
    return region->parallelism >= ENOUGH || evidence_main_loop(region)->parallelism >= ENOUGH;
}
