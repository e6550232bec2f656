/* What a program built with --instr-memory did to memory: see docs/formats/memory.md.
 *
 * A region's figures include its callees, and the OpenMP teams that it forked. A recursive call is
 * part of the outermost one. Within a team, each thread's visit is a call, as in a profile;
 * but the distinct bytes of a loop that the whole team runs count once for each fork. */
#pragma once

#include "common/error.h"
#include "common/vec.h"

#include <stdint.h>
#include <stdio.h>

enum footprint_kind {
    FOOTPRINT_FUNCTION,
    FOOTPRINT_LOOP,       /* one that --instr-loops makes a region */
    FOOTPRINT_INNER_LOOP, /* any other: it has counts and a dependence, but no distinct bytes */
};

/** In rising order of harm. */
enum footprint_dependence {
    FOOTPRINT_UNKNOWN,     /* the run did not look, or no call made two iterations */
    FOOTPRINT_INDEPENDENT, /* no iteration read what an earlier one wrote */
    FOOTPRINT_REDUCTION,   /* only to add to it, or the like: the order does not matter */
    FOOTPRINT_ANTI,        /* one overwrites what an earlier one read: it needs a second array */
    FOOTPRINT_CARRIED,     /* a true recurrence */
};

/** How an access lies to the previous one of the same instruction. */
enum footprint_stride {
    FOOTPRINT_SAME,
    FOOTPRINT_UNIT,
    FOOTPRINT_STRIDED,
    FOOTPRINT_IRREGULAR,
    FOOTPRINT_STRIDE_COUNT
};

/** Every byte counts once in the last five. */
struct footprint_figures {
    uint64_t accesses;
    uint64_t traffic;    /* bytes loaded and stored, with repeats */
    uint64_t flops;      /* a multiply-add is two; a call of libm is one */
    uint64_t operations; /* all work, with the flops and the accesses */
    uint64_t read, written;
    uint64_t touched; /* read or written: what has to fit */
    uint64_t in;      /* read before the region wrote them */
    uint64_t out;     /* written, and neither freed nor on its own stack */
};

/** An instruction that accesses memory. */
struct footprint_place {
    char *variable; /* "" if unknown, as is `file` */
    char *file;
    uint32_t line;
};

struct footprint_address {
    uint64_t address; /* in one of the processes */
    uint64_t accesses;
    struct footprint_place place;
};

struct footprint_region {
    char *name, *file; /* as in a profile; `file` is "" if unknown */
    uint32_t line;
    enum footprint_kind kind;
    char *function;     /* for a loop: the function in which it first ran, or "" */
    uint32_t processes; /* that entered it */
    bool in_team;       /* its calls were made by the threads of OpenMP teams */
    uint64_t calls, iterations;
    uint64_t math_calls;   /* of exp, pow, sin and the like */
    uint64_t unseen_calls; /* of code without probes, whose accesses are missing */
    uint64_t strides[FOOTPRINT_STRIDE_COUNT];

    /* Summed over all calls of all processes: what moves if each call copies its data. */
    struct footprint_figures total;
    /* The same, but a byte counts once in a process: what moves if data stays on the device. */
    struct footprint_figures whole;
    uint64_t most_touched;            /* the greatest `whole.touched` of one process */
    struct footprint_figures largest; /* the call that touched most */
    INSTR_VEC(struct footprint_figures) first_calls; /* of the first process that entered it */

    /* For a function, these four are those of `main_loop`. Without one, it is UNKNOWN. */
    enum footprint_dependence dependence;
    struct footprint_place cause; /* the access that makes it a REDUCTION or worse */
    bool needs_private;           /* iterations overwrite the same temporary */
    bool overwrites_result;       /* or the same bytes with no read between: the last one wins */
    const struct footprint_region *main_loop; /* the outermost loop within that did most work */
    /* Operations that could run at once if every loop within that is not ANTI or CARRIED ran in
     * parallel: about 1 for Gauss-Seidel, large for a time loop around a Jacobi sweep. 0 if
     * unknown. */
    double parallelism;

    INSTR_VEC(struct footprint_address) hot; /* with over 2% of the accesses, most first */
};

struct footprint_run {
    char *path; /* as given */
    char *program, *command;
    uint32_t processes;
    uint32_t missing; /* processes that died before they wrote their figures */
    bool is_full;     /* all looked for hot addresses and dependences */
    uint64_t shadow;  /* the bytes that the measurement took, in all processes */
    INSTR_VEC(struct footprint_region) regions; /* by falling `total.operations` */
};

/** Whether `path` is the directory of a memory run, or the file in it. */
bool footprint_is_run(const char *path);

/** Loads such a path. There is nothing to free after a failure. */
int footprint_load(struct footprint_run *run, const char *path, struct instr_error *err);

/** The same from an open file, for which `name` stands in messages. */
int footprint_read(struct footprint_run *run, FILE *in, const char *name, struct instr_error *err);

void footprint_free(struct footprint_run *run);

/** Finds a profile's region, or returns NULL. Among several of that name, `file` and `line` decide;
 *  they may be NULL and 0. */
const struct footprint_region *footprint_find(const struct footprint_run *run, const char *name,
                                              const char *file, uint32_t line);

/** How often a call accesses each byte that it touches, on average; 0 if it touches none. */
static inline double footprint_reuse(const struct footprint_region *region)
{
    return region->total.touched ? (double)region->total.traffic / (double)region->total.touched
                                 : 0;
}

/** "function", "loop" or "inner loop". */
const char *footprint_kind_name(enum footprint_kind kind);

/** "unknown", "independent", "reduction", "anti" or "carried". */
const char *footprint_dependence_name(enum footprint_dependence dependence);
