/* Turns the call trees that a run in profile mode left into profile.cubex. */
#pragma once

#include "trace/seal/recover.h"

int result_write_profile(const struct instr_run *run, const char *path, struct instr_error *err);
