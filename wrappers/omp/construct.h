/* The OpenMP constructs of a program, and the regions that stand for each. */
#pragma once

#include "instr/probe.h"
#include "measurement/api/define.h"
#include "wrappers/support/lock.h"

enum omp_kind {
    OMP_PARALLEL,
    OMP_TEAMS,
    OMP_FOR,
    OMP_DO,
    OMP_SECTIONS,
    OMP_SINGLE,
    OMP_WORKSHARE,
    OMP_DISTRIBUTE,
    OMP_SECTION,
    OMP_MASTER,
    OMP_BARRIER,
    OMP_IMPLICIT_BARRIER,
    OMP_CRITICAL,
    OMP_ATOMIC,
    OMP_FLUSH,
    OMP_ORDERED,
    OMP_TASK,
    OMP_UNTIED_TASK,
    OMP_TASKWAIT,
    OMP_TASKGROUP,
    OMP_TASKLOOP,
    OMP_USER_REGION,
    OMP_LOCK_FUNCTION,
    OMP_KIND_COUNT
};

/** Lives as long as the process. A region that its kind does not have is NULL. */
struct omp_construct {
    struct registry_entry entry;
    enum omp_kind kind;
    struct instr_region *region;
    struct instr_region *barrier; /* the implicit one at its end */
    struct instr_region *part;    /* the sblock; a task's creation; a taskloop's tasks */
    struct lock *lock;            /* of a rewritten critical section */
    const void *address;          /* where the runtime was called; NULL if it was rewritten */
    uint32_t number;              /* for OMPT: of a task, or 0 if there are too many */
    _Atomic uint32_t unloads;     /* the count at which the regions fit the address */
    atomic_bool has_no_barrier;   /* for libgomp: a `single` that proved to have `nowait` */
};

enum { OMP_TASK_NUMBER_BITS = 18 };

/** Whether no library has been unloaded since its regions were looked up. */
static inline bool omp_construct_is_current(const struct omp_construct *construct)
{
    return atomic_load_explicit(&construct->unloads, memory_order_acquire) == instr_unload_count();
}

static inline bool omp_shares_work(enum omp_kind kind)
{
    return kind >= OMP_FOR && kind <= OMP_DISTRIBUTE;
}

/** The construct that a site of <instr/pomp.h> describes. A `length` of SIZE_MAX means a
 *  C string. NULL if the site is not understood, or when out of memory. */
const struct omp_construct *omp_construct_of_site(const char *site, size_t length);

/** The construct of that kind whose call into the runtime returns to `address`, or NULL. */
const struct omp_construct *omp_construct_at(const void *address, enum omp_kind kind);

/** The task construct with that `number`. */
const struct omp_construct *omp_task_construct(uint32_t number);
