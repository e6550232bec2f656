/* Turns the call trees that a run in profile mode left into profile.cubex. */
#pragma once

#include "trace/seal/recover.h"

/** Fits `write_profile` of struct instr_recover_options. */
int instr_write_profile(const struct instr_run *run, const char *path, struct instr_error *err);
