/* The instruction mix of a result's routines, from the binaries that the result names.
 *
 * A routine is a function with its OpenMP bodies and the compiler's copies of it. An instruction
 * counts once for what it computes, once more if it loads and once more if it stores; a plain load
 * or store counts only as that. Shares are of the sum of these operations, and so add up to 1. */
#pragma once

#include "common/error.h"
#include "cube/cube.h"
#include "tools/offload/model/classes.h"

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
