/* The instruction mix of a result's routines, from the binaries that the result names.
 *
 * A routine is a function with its OpenMP bodies and the compiler's copies of it. An instruction
 * counts once for what it computes, once more if it loads and once more if it stores; a plain load
 * or store counts only as that. Shares are of the sum of these operations, and so add up to 1. */
#pragma once

#include "common/error.h"
#include "cube/cube.h"

/* X(identifier, name in target files and JSON, title). The four widths of a type are adjacent. */
#define MIX_CLASSES(X)                                         \
    X(INTEGER, "integer", "integer, scalar")                   \
    X(INTEGER_128, "integer_128", "integer, 128 bits")         \
    X(INTEGER_256, "integer_256", "integer, 256 bits")         \
    X(INTEGER_512, "integer_512", "integer, 512 bits")         \
    X(SINGLE, "single", "single, scalar")                      \
    X(SINGLE_128, "single_128", "single, 128 bits")            \
    X(SINGLE_256, "single_256", "single, 256 bits")            \
    X(SINGLE_512, "single_512", "single, 512 bits")            \
    X(DOUBLE, "double", "double, scalar")                      \
    X(DOUBLE_128, "double_128", "double, 128 bits")            \
    X(DOUBLE_256, "double_256", "double, 256 bits")            \
    X(DOUBLE_512, "double_512", "double, 512 bits")            \
    X(DIVIDE, "divide", "divide, square root")                 \
    X(TRANSCENDENTAL, "transcendental", "transcendental call") \
    X(LOAD, "load", "load")                                    \
    X(STORE, "store", "store")                                 \
    X(BRANCH, "branch", "branch")                              \
    X(CALL, "call", "call")                                    \
    X(MOVE, "move", "move, shuffle, convert")                  \
    X(OTHER, "other", "other")

enum mix_class {
#define X(id, name, title) MIX_##id,
    MIX_CLASSES(X)
#undef X
        MIX_CLASS_COUNT
};

static inline const char *mix_class_name(enum mix_class class)
{
#define X(id, name, title) name,
    static const char *const names[] = {MIX_CLASSES(X)};
#undef X
    return names[class];
}

/** In a static mix each instruction counts 1. In a sampled one, the seconds that were sampled in a
 *  basic block are spread evenly over its instructions: only ratios mean something there. */
struct mix_counts {
    double instructions;
    double operations; /* the sum of `classes` */
    double classes[MIX_CLASS_COUNT];
    double flops[MIX_CLASS_COUNT]; /* all lanes, and 2 for a fused multiply-add; none for a call */
    double bytes_loaded, bytes_stored;
};

static inline double mix_share(const struct mix_counts *counts, enum mix_class class)
{
    return counts->operations > 0 ? counts->classes[class] / counts->operations : 0;
}

/** Fewer samples than this give no sampled mix. */
enum { MIX_LEAST_SAMPLES = 10 };

/** The strings live as long as the reader. */
struct mix {
    const char *name;   /* of the routine */
    const char *binary; /* the path of the file that holds it, or NULL */
    struct mix_counts fixed, sampled;
    const char *why_no_static, *why_no_sampled; /* a clause; NULL if that mix is there */
    uint64_t samples;                           /* without those in system calls */
    double sampled_seconds;
    uint32_t bodies; /* the function, its OpenMP bodies and its copies */
};

/** The sampled mix if there is one, else the static one, else NULL. */
static inline const struct mix_counts *mix_best(const struct mix *mix)
{
    return !mix->why_no_sampled ? &mix->sampled : !mix->why_no_static ? &mix->fixed : NULL;
}

struct mix_reader;

/** Never NULL: what is missing, the decoder included, shows in each mix. `cube` must outlive it. */
struct mix_reader *mix_open(const struct cube *cube);
void mix_close(struct mix_reader *reader);

/** The mix of the region `id`: a function's, without its callees. A loop or an OpenMP construct
 * gets that of the instructions on its lines, or, if it names no range of lines, that of its
 * function. */
struct mix mix_of_region(struct mix_reader *reader, cube_id id);

/** `instr offload mix`; argv[0] is "mix". Returns the exit status. */
int mix_command(int argc, char **argv);
