/* Counts the instructions of one routine. */
#pragma once

#include "cube/samples.h"
#include "symbols/binary.h"
#include "tools/offload/mix/mix.h"

/** Part of a function: the lines of `part`. Code inlined from outside `whole` goes with the
 *  instruction before it. */
struct mix_lines {
    const struct cube_region *part, *whole;
};

/** Adds to the counts, samples and bodies of `mix`. `samples` and `lines` may be NULL. */
void mix_count(struct mix *mix, const struct instr_binary *binary,
               const struct instr_routine *routine, const struct cube_sampled_binary *samples,
               const struct mix_lines *lines);

/** What was sampled from `address` up to `end`. `samples` may be NULL. */
struct cube_weight mix_weight_between(const struct cube_sampled_binary *samples, uint64_t address,
                                      uint64_t end);
