/* The classes of instructions that a mix counts, and for which a target gives weights. */
#pragma once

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
