/* What `instr offload mix` needs of the reader beyond mix.h. */
#pragma once

#include "cube/samples.h"
#include "tools/offload/mix/mix.h"

/** All zeros if the run was not sampled. */
const struct cube_samples *mix_samples(const struct mix_reader *reader);

struct mix mix_of_sampled(struct mix_reader *reader, const struct cube_sampled_function *function);

/** Reads `path` in place of the run's binary of the same identity; fails if there is none. A result
 *  that names no binaries takes any. Call it before asking for a mix. */
int mix_use_binary(struct mix_reader *reader, const char *path, struct instr_error *err);

/** Whether a library is part of the measurement. */
bool mix_is_our_library(const char *path);
