/* The interface between code that was compiled with --instr-memory and libinstr-footprint.
 *
 * Such code calls nothing in <instr/probe.h>, but uses its descriptors and tokens in the same way.
 * Every function here is thread-safe, preserves errno and never throws. One that interrupts
 * another, in a signal handler, does nothing. */
#ifndef INSTR_MEMORY_PROBE_H
#define INSTR_MEMORY_PROBE_H

#include <instr/probe.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The role of a loop that is no region in a profile. */
#define INSTR_MEMORY_ROLE_INNER_LOOP 255

/** How a value that is loaded goes back to its address, if it goes nowhere else. Updates of one
 *  kind may happen in any order. */
enum instr_memory_update {
    INSTR_UPDATE_NONE,
    INSTR_UPDATE_SUM,
    INSTR_UPDATE_PRODUCT,
    INSTR_UPDATE_AND,
    INSTR_UPDATE_OR,
    INSTR_UPDATE_XOR,
    INSTR_UPDATE_CHOICE, /* a minimum, a maximum, or the last that met a condition */
    INSTR_UPDATE_ATOMIC,
};

/** One writable descriptor for each instruction that accesses memory. */
struct instr_memory_site {
    __UINT32_TYPE__ id; /* zero at first; the library's own */
    __UINT32_TYPE__ line;
    __UINT32_TYPE__ update;      /* an enum instr_memory_update */
    const char *variable, *file; /* null: unknown */
};

/** An access that every iteration of a loop makes, `step` bytes further each time. */
struct instr_memory_sweep {
    struct instr_memory_site *site;
    const void *start;
    __INTPTR_TYPE__ step;
    __UINT32_TYPE__ size, writes;
};

/** The words of instr_memory_work, which instrumented code keeps up itself. */
enum instr_memory_work {
    INSTR_WORK_OPERATIONS,
    INSTR_WORK_FLOPS,
    INSTR_WORK_MATH_CALLS,
    /* A call adds one to both of these. A function that has probes takes that back. */
    INSTR_WORK_UNSEEN_CALLS,
    INSTR_WORK_CALLING,
    INSTR_WORK_COUNT
};

struct instr_memory_team;

#pragma GCC visibility push(default)

extern __thread __UINT64_TYPE__ instr_memory_work[INSTR_WORK_COUNT]
    __attribute__((tls_model("initial-exec")));

/** Enters a function whose local variables lie below `frame`. */
instr_token instr_memory_enter(struct instr_region *region, const void *frame);

/** `carried` is null, or a variable that goes from one iteration to the next in a register. */
instr_token instr_memory_enter_loop(struct instr_region *region, struct instr_memory_site *carried);

/** Begins an iteration of the loop that returned `token`, which is not 0. */
void instr_memory_iterate(instr_token token);

void instr_memory_exit(instr_token token);
instr_token instr_memory_mark(void);
void instr_memory_unwind(instr_token mark);

/** A size of 0 is no access. */
void instr_memory_read(struct instr_memory_site *site, const void *address, __SIZE_TYPE__ size);
void instr_memory_write(struct instr_memory_site *site, const void *address, __SIZE_TYPE__ size);

/** Faster, for a site whose accesses all have that size. */
void instr_memory_read_4(struct instr_memory_site *site, const void *address);
void instr_memory_read_8(struct instr_memory_site *site, const void *address);
void instr_memory_write_4(struct instr_memory_site *site, const void *address);
void instr_memory_write_8(struct instr_memory_site *site, const void *address);

/** Offers sweeps, in the order of the body, as their loop begins. If it writes, they must be all of
 *  its accesses. Returns 0 if it still has to report them, and its iterations, one by one. */
int instr_memory_sweep(const struct instr_memory_sweep *sweeps, __SIZE_TYPE__ count,
                       __SIZE_TYPE__ iterations, instr_token loop);

/** After an allocation, which may have failed, and before a block is freed. */
void instr_memory_allocate(const void *block, __SIZE_TYPE__ size);
void instr_memory_free(const void *block);

/** Around the fork of an OpenMP team. Null stands for a team that is not measured. */
struct instr_memory_team *instr_memory_fork(void);
void instr_memory_join(struct instr_memory_team *team);

/** On each of the team's threads, before its share of the work. instr_memory_exit ends that. */
instr_token instr_memory_enter_team(struct instr_memory_team *team);

/** Before a barrier of the team. */
void instr_memory_barrier(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
